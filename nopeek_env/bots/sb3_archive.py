"""Turn the policy network of a Stable-Baselines3 archive into weights, and run none of its code.

An archive's settings are JSON, with a pickle and a readable note for each object. No pickle
is ever loaded. Tensors are read with `weights_only=True`.
"""

import base64
import contextlib
import io
import json
import pickletools
import re
import warnings
import zipfile
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple, TypedDict

import msgspec
import numpy as np

from nopeek_env.bots.weights import (
    ACTIVATIONS,
    MAX_BYTES,
    MAX_LAYERS,
    Layers,
    RunOuts,
    Weights,
    check_layers,
)
from nopeek_env.core.engine.arrays import Float32s
from nopeek_env.core.errors import InputError, quoted, require_extra
from nopeek_env.core.layout import Layout
from nopeek_env.core.rules import BaseRules
from nopeek_env.games import GAMES, find_game, game_of

_MAX_UNPACKED_BYTES = 4 * MAX_BYTES  # The archive holds a critic, and observations too.
_MOST_SEATS = 10
_LAYER = re.compile(r"(mlp_extractor\.policy_net|q_net\.q_net)\.(\d{1,4})\.weight")
_NOT_FOR_PLAY = ("mlp_extractor.value_net.", "value_net.", "q_net_target.")
_ACTOR_CRITICS = ("stable_baselines3.common.policies", "sb3_contrib.common.maskable.policies")
_DQN = "stable_baselines3.dqn.policies"
NOTES = "nopeek"  # The model's attribute in which train/ppo.py leaves its `Notes`.


class Notes(TypedDict):
    """How a model was trained and should play, which its network does not show."""

    game: str
    rules: list[dict[str, object]]
    open_folds: bool
    run_outs: RunOuts
    wrapped: bool  # Whether its observations went through code of the user's own.


class Network(NamedTuple):
    layers: Layers
    activation: str
    masked: bool  # Whether it learnt with illegal actions masked.
    notes: Notes | None = None


def read_network(path: Path) -> Network:
    """The network of PPO, MaskablePPO, A2C, TRPO or DQN with `MlpPolicy`."""
    require_extra("train", "torch")
    try:
        with zipfile.ZipFile(path) as archive:
            settings = json.loads(_member(archive, "data"))
            tensors = _member(archive, "policy.pth")
        family = settings["policy_class"]["__module__"]
        options = dict(settings.get("policy_kwargs", {}))
        notes = msgspec.convert(settings.get(NOTES), Notes | None)
        has_original = settings.get("_last_original_obs") is not None
        last = settings.get("_last_obs")
        normalised = has_original and last and _is_normalised(last[":serialized:"])
    except InputError:
        raise
    except OSError as error:
        raise InputError(f"cannot read it: {error.strerror or error}") from None
    except Exception as error:  # zipfile, its codecs and json each have errors of their own.
        raise InputError(f"not a whole Stable-Baselines3 archive ({quoted(error)})") from None

    if family not in (*_ACTOR_CRITICS, _DQN):
        raise InputError(
            f"its policy is from {quoted(family)}; only the MlpPolicy of PPO, MaskablePPO, A2C, "
            "TRPO or DQN converts"
        )
    if "FlattenExtractor" not in str(options.get("features_extractor_class", "FlattenExtractor")):
        raise InputError("it has a features extractor of its own, which is code")
    if notes and notes["wrapped"]:
        raise InputError("its observations went through a wrapper, which is code")
    network = Network(
        _layers(_arrays(tensors)),
        _activation(options.get("activation_fn"), "relu" if family == _DQN else "tanh"),
        masked="maskable" in family,
        notes=notes,
    )
    if normalised:
        warnings.warn(
            "its observations went through VecNormalize, whose statistics are not in the archive: "
            "the converted bot will play differently",
            stacklevel=2,
        )
    return network


def _is_normalised(last_observation: str) -> bool:
    """Every observation of ours holds a 1, until it is normalised.

    A copy of the original is no proof, since DQN keeps one in any case.
    """
    pickled = base64.b64decode(last_observation)
    parts = [argument for _, argument, _ in pickletools.genops(pickled)]  # Listed, not run.
    data = max((part for part in parts if isinstance(part, bytes | bytearray)), key=len)
    return "f4" in parts and not (np.frombuffer(data, np.float32) == 1).any()


def _member(archive: zipfile.ZipFile, name: str) -> bytes:
    """Also from a folder, as an archive that was unpacked and zipped again has one."""
    found = [each for each in archive.infolist() if each.filename.rpartition("/")[2] == name]
    if len(found) != 1:
        raise InputError(f"not one Stable-Baselines3 model: it has {len(found)} files named {name}")
    _check_size(found[0].file_size)
    with archive.open(found[0]) as file:
        return file.read(found[0].file_size + 1)


def _check_size(size: int) -> None:
    if size > _MAX_UNPACKED_BYTES:
        raise InputError(f"too large: it may unpack to {_MAX_UNPACKED_BYTES // 2**20} MiB at most")


def _arrays(data: bytes) -> dict[str, Float32s]:
    import torch

    try:
        with zipfile.ZipFile(io.BytesIO(data)) as inner:
            _check_size(sum(each.file_size for each in inner.infolist()))
        state = torch.load(io.BytesIO(data), map_location="cpu", weights_only=True)
        _check_size(sum(4 * each.numel() for each in state.values()))
        return {str(key): np.array(each.float().numpy(force=True)) for key, each in state.items()}
    except InputError:
        raise
    except Exception:  # torch's own message advises turning the safeguard off.
        raise InputError("its policy.pth is damaged, or holds more than tensors") from None


def _layers(arrays: dict[str, Float32s]) -> Layers:
    hidden = sorted((int(found[2]), found[1]) for found in map(_LAYER.fullmatch, arrays) if found)
    names = [f"{part}.{place}" for place, part in hidden]
    names += ["action_net"] * ("action_net.weight" in arrays)
    wanted = {f"{name}.{part}" for name in names for part in ("weight", "bias")}
    found = {key for key in arrays if not key.startswith(_NOT_FOR_PLAY)}
    # Every second module is an activation, which has no tensors.
    alternates = [place for place, _ in hidden] == list(range(0, 2 * len(hidden), 2))
    if wanted != found or not alternates or not 0 < len(names) <= MAX_LAYERS:
        odd = f": it has {quoted(min(found - wanted))}" if found - wanted else ""
        raise InputError(f"its network is not a stack of 1 to {MAX_LAYERS} linear layers{odd}")
    return [(arrays[f"{name}.weight"].T.copy(), arrays[f"{name}.bias"]) for name in names]


def _activation(note: object, default: str) -> str:
    """From a note such as "<class 'torch.nn.modules.activation.ReLU'>"."""
    if note is None:
        return default
    name = str(note).removeprefix("<class 'torch.nn.modules.activation.").removesuffix("'>")
    if name.lower() not in ACTIVATIONS:
        raise InputError(f"its activation is {quoted(name)}; only Tanh and ReLU convert")
    return name.lower()


def weights_of(network: Network, trained_under: Sequence[BaseRules], source: str) -> Weights:
    """Only an archive from train/ppo.py says which rules it learnt, so the caller gives them."""
    layers, rules = check_layers(network.layers), trained_under[0]
    inputs, outputs, game = len(layers[0][0]), len(layers[-1][1]), game_of(rules)
    fitting = _layouts_that_fit(inputs, rules)
    if not fitting:
        advice = " or ".join(_options_that_fit(inputs, game.name))
        raise InputError(
            f"its {inputs} inputs fit no {game.name} observation at {rules.num_players} seats: "
            + (f"pass {advice}" if advice else "give the rules that it was trained under")
        )
    if outputs != rules.num_actions:
        raise InputError(
            f"it has {outputs} actions, and these rules have {rules.num_actions}: "
            "pass the rules that it was trained under, bet_sizes above all"
        )
    notes = network.notes
    return Weights(
        layers,
        activation=network.activation,
        game=game.name,
        kind="policy",
        observation=fitting[0].name,
        layout=fitting[0].signature,
        rules=[each.as_dict() for each in trained_under],
        command=f"nopeek convert {source}",
        masked=network.masked,
        open_folds=notes["open_folds"] if notes else Weights.open_folds,
        run_outs=notes["run_outs"] if notes else Weights.run_outs,
    )


def _layouts_that_fit(inputs: int, rules: BaseRules) -> list[Layout]:
    game = game_of(rules)
    layouts = (game.layout(name, rules) for name in game.layouts)
    return [layout for layout in layouts if layout.size(rules.num_players) == inputs]


def _options_that_fit(inputs: int, asked: str) -> Iterator[str]:
    for game in map(find_game, GAMES):
        seats = []
        for players in range(2, _MOST_SEATS):
            with contextlib.suppress(InputError):  # The game does not seat so many.
                seats += [players] * bool(_layouts_that_fit(inputs, game.rules(players)))
        words = [f"--game {game.name}"] * (game.name != asked)
        if seats:
            yield " ".join(words + [f"--players {seats[0]}"] * (len(seats) == 1))
