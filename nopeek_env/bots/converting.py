"""Turn a network that was trained elsewhere, on our environments, into weights."""

import contextlib
from collections.abc import Iterator, Sequence

from nopeek_env.bots.sb3_archive import Network
from nopeek_env.bots.weights import Weights, check_layers
from nopeek_env.core.errors import InputError
from nopeek_env.core.layout import Layout
from nopeek_env.core.rules import BaseRules
from nopeek_env.games import GAMES, find_game, game_of

_MOST_SEATS = 10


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
