"""Turn a network that was trained elsewhere, on our Gymnasium environments, into weights."""

import importlib.metadata
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

from nopeek_env.bots.weights import Weights, check_layers
from nopeek_env.core.arrays import Float32s
from nopeek_env.core.errors import InputError
from nopeek_env.games.golf import observation as golf_observation
from nopeek_env.games.no_peek import observation as no_peek_observation
from nopeek_env.games.no_peek.engine.position import MAX_PLAYERS

# Readers need torch, so like bots they live outside this package. Each is named after a suffix.
READER_GROUP = "nopeek.network_readers"
_LAYOUTS = {"no_peek": no_peek_observation.LAYOUTS, "golf": golf_observation.LAYOUTS}


class Network(NamedTuple):
    layers: list[tuple[Float32s, Float32s]]  # A matrix (inputs, outputs) and a bias each.
    activation: str
    masked: bool  # Whether it learnt with illegal actions masked.


def convert(archive: Path, game: str, rules: Any) -> Weights:
    """An archive does not say which rules it was trained under, so the caller does."""
    readers = importlib.metadata.entry_points(group=READER_GROUP, name="zip")
    if not readers:
        raise InputError("the reader of .zip archives is not registered: install nopeek-env again")
    try:
        return weights_of(next(iter(readers)).load()(archive), game, rules, archive.name)
    except InputError as error:
        raise InputError(f"{archive}: {error}") from None


def weights_of(network: Network, game: str, rules: Any, source: str) -> Weights:
    layers = check_layers(network.layers)
    inputs, outputs = len(layers[0][0]), len(layers[-1][1])
    fitting = [each for each in _LAYOUTS[game].values() if each.size(rules.num_players) == inputs]
    if not fitting:
        advice = " or ".join(_options_that_fit(inputs, game)) or "it on this package's environment"
        verb = "pass" if advice.startswith("--") else "train"
        raise InputError(
            f"its {inputs} inputs fit no {game} observation at {rules.num_players} seats: "
            f"{verb} {advice}"
        )
    if outputs != rules.num_actions:
        raise InputError(
            f"it has {outputs} actions, and these rules have {rules.num_actions}: "
            "pass the rules that it was trained under, bet_sizes above all"
        )
    return Weights(
        layers,
        activation=network.activation,
        game=game,
        kind="policy",
        observation=fitting[0].name,
        layout=fitting[0].signature,
        rules=[rules.as_dict()],
        command=f"nopeek convert {source}",
        masked=network.masked,
    )


def _options_that_fit(inputs: int, asked: str) -> Iterator[str]:
    for game, layouts in _LAYOUTS.items():
        for layout in layouts.values():
            seats = [each for each in range(2, MAX_PLAYERS + 1) if layout.size(each) == inputs]
            words = [f"--game {game}"] * (game != asked)
            if seats:
                yield " ".join(words + [f"--players {seats[0]}"] * (len(seats) == 1))
