"""What a run goes on from: its last checkpoint, or the earlier weights that `init` names."""

import hashlib
import io
import json
import re
import zipfile
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import msgspec
import numpy as np

from nopeek_agents.ppo import PPOBot
from nopeek_env.bots.loading import load_bot
from nopeek_env.bots.policy import PolicyBot
from nopeek_env.bots.runs import CHECKPOINT_FILE, CHECKPOINT_VERSION, POLICY_FILE, Point, best_run
from nopeek_env.bots.specs import is_installed
from nopeek_env.bots.weights import ACTIVATIONS, Layers, Weights
from nopeek_env.core.errors import InputError, require_extra
from nopeek_env.core.files.documents import damaged, version_of

if TYPE_CHECKING:
    from sb3_contrib.common.maskable.policies import MaskableActorCriticPolicy

    from nopeek_agents.training.settings import RunSettings

POLICY_FILES, MODEL_FILE = (POLICY_FILE, "last.npz"), "model.zip"
State = dict[str, Any]  # A policy's `state_dict`.


class TrainingCheckpoint(msgspec.Struct):
    """All that a run needs to go on, as tensors and plain values: loading runs no code."""

    steps: int
    networks: State
    optimizer: dict[str, object]
    snapshots: list[State]  # The league's, the latest last.
    best: State
    history: list[Point]
    own_parts: list[str] = []  # The classes that were passed to `train`, which it needs again.
    # As text, since tensors fit any activation. None where an older format does not say.
    activation: str | None = None
    policy_kwargs: dict[str, str] | None = None

    def as_bytes(self) -> bytes:
        import torch

        data = io.BytesIO()  # Writing to a file, torch would bury the cause of a failure.
        torch.save(msgspec.structs.asdict(self) | {"format_version": CHECKPOINT_VERSION}, data)
        return data.getvalue()

    @classmethod
    def load(cls, folder: Path) -> "TrainingCheckpoint":
        import torch

        path = folder / CHECKPOINT_FILE
        if not path.is_file():
            raise InputError(f"{folder} holds no {CHECKPOINT_FILE}, so nothing was trained there")
        try:
            document = torch.load(path, map_location="cpu", weights_only=True)
            version = version_of(document, CHECKPOINT_VERSION)
            if version == 1:  # It kept only the layers that play.
                document["best"], *document["snapshots"] = (
                    document["networks"] | actor_state(layers)
                    for layers in (document["best"], *document["snapshots"])
                )
            if version == 2:
                note = model_notes(folder).get("policy_kwargs", {}).get("activation_fn", "")
                named = re.fullmatch(r"<class '.*\.(\w+)'>", note)
                document["activation"] = named and named[1]
            return msgspec.convert(document, cls)
        except InputError as error:
            raise InputError(f"{path}: {error}") from None
        except Exception as error:  # torch has many ways to say so.
            raise damaged(path, type(error).__name__) from None


def model_notes(folder: Path) -> dict[str, Any]:
    """What SB3 wrote as plain JSON in the run's model.zip, if that can be read."""
    try:
        with zipfile.ZipFile(folder / MODEL_FILE) as archive:
            return dict(json.loads(archive.read("data")))
    except Exception:  # zipfile, its codecs and json each have errors of their own.
        return {}


def described(value: object) -> str:
    """An option of the policy, in words that are the same in any process."""
    if isinstance(value, dict):
        return str({str(name): described(value[name]) for name in sorted(value, key=str)})
    if isinstance(value, list | tuple):
        return f"[{', '.join(map(described, value))}]"
    return getattr(value, "__name__", None) or re.sub(r" at 0x\w+", "", repr(value))


def actor_state(layers: Layers) -> State:
    """The layers of a weights file, under the names that `MlpPolicy` has for them."""
    hidden = [f"mlp_extractor.policy_net.{2 * depth}" for depth in range(len(layers) - 1)]
    state: State = {}
    for name, (matrix, bias) in zip([*hidden, "action_net"], layers, strict=True):
        state |= {f"{name}.weight": matrix.T, f"{name}.bias": bias}
    return state


class Start(NamedTuple):
    state: State
    observation: str
    hidden: list[int]
    activation_fn: str  # Its name, in lower case.
    code: Sequence[str] = ()  # The classes of a run that takes code to play.

    @property
    def activation(self) -> str:
        """For the setting. Any other has to come in `policy_kwargs`."""
        return self.activation_fn if self.activation_fn in ACTIVATIONS else "relu"

    @property
    def network(self) -> str:
        return "seats" if "features_extractor.strengths.0.weight" in self.state else "mlp"

    @property
    def has_critic(self) -> bool:
        return "value_net.weight" in self.state

    @property
    def digest(self) -> str:
        numbers = b"".join(np.asarray(self.state[name]).tobytes() for name in sorted(self.state))
        return hashlib.sha256(self.activation_fn.encode() + numbers).hexdigest()[:16]

    def load_into(
        self, policy: "MaskableActorCriticPolicy", observation: str, own_parts: list[str]
    ) -> None:
        import torch

        if self.code and not own_parts:
            raise InputError(
                f"init was trained with {' and '.join(self.code)}: give train() the same"
            )
        own = policy.state_dict()
        actor = {name for name in own if "value_net" not in name}
        fits = all(
            name in own and own[name].shape == each.shape for name, each in self.state.items()
        )
        if not (fits and actor <= self.state.keys() and observation == self.observation):
            raise InputError(
                f"init does not fit this network: it has hidden layers of {self.hidden} on "
                f"{self.observation!r}, and {len(self.state['action_net.bias'])} actions"
            )
        if (activation := described(policy.activation_fn).lower()) != self.activation_fn:
            raise InputError(
                f"init has the activation {self.activation_fn}, and its weights would play "
                f"differently under {activation}"
            )
        given = {name: torch.as_tensor(each) for name, each in self.state.items()}
        policy.load_state_dict(own | given)


def find_start(init: str, settings: "RunSettings") -> Start:
    """A run gives its best checkpoint, critic included, and a folder of seeds its best seed's."""
    if Path(init).is_dir() and not is_installed(init):
        require_extra("train", "torch")
        folder = best_run(Path(init))
        run, saved = type(settings).load(folder), TrainingCheckpoint.load(folder)
        if run.game != settings.game:
            raise InputError(f"init: {folder} learnt {run.game}, not {settings.game}")
        activation = (saved.activation or run.activation).lower()
        code = [] if (folder / POLICY_FILE).exists() else saved.own_parts
        # `policy_kwargs` may have overridden the setting.
        biases = (name for name in saved.best if re.fullmatch(r".*\.policy_net\.\d+\.bias", name))
        hidden = [len(saved.best[name]) for name in biases]
        return Start(saved.best, run.observation, hidden, activation, code)
    bot = load_bot(init, game=settings.game)
    if isinstance(bot, PPOBot) and settings.table_rules[0].as_dict().get("stack"):
        bot = bot.at_table_stakes
    if not (isinstance(bot, PolicyBot) and isinstance(bot.weights, Weights)):
        raise InputError(f"init: {init} has no policy network to start from: give a .npz or a run")
    weights = bot.weights
    hidden = [len(bias) for _, bias in weights.layers[:-1]]
    return Start(actor_state(weights.layers), weights.observation, hidden, weights.activation)
