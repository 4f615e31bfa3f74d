"""Play a trained policy with NumPy alone."""

import warnings

import numpy as np

from nopeek_env.bots.base import DeterministicBot
from nopeek_env.bots.weights import Weights
from nopeek_env.core.engine.arrays import Ints
from nopeek_env.core.errors import InputError
from nopeek_env.core.rules import BaseRules, resolve_rules
from nopeek_env.core.tables import BaseTables
from nopeek_env.games import find_game

_LOWEST = np.finfo(np.float32).min  # A legal action wins even if the network overflows.


class UntrainedRulesWarning(UserWarning):
    """A bot is playing under rules that it was not trained for."""


def untrained_rules(weights: Weights, rules: BaseRules) -> list[str]:
    """How the rules differ from the nearest that the weights were trained under, as field=value."""
    actual = rules.as_dict()
    fields = [field for field in actual if field not in rules.strategy_ignores]
    defaults = type(rules)().as_dict()
    differences = (
        [f"{field}={actual[field]!r}" for field in fields if trained[field] != actual[field]]
        for trained in (defaults | each for each in weights.rules)
    )
    return min(differences, key=len)


def warn_if_untrained(name: str, differences: list[str]) -> None:
    if differences:
        message = f"{name} was not trained for {', '.join(differences)}, and may play poorly"
        warnings.warn(message, UntrainedRulesWarning, stacklevel=2)


def check_purpose(name: str, weights: Weights, game: str, kind: str) -> None:
    if (weights.game, weights.kind) != (game, kind):
        raise InputError(
            f"{name} holds a {weights.kind} network for {weights.game}, not a {kind} for {game}"
        )


class PolicyBot(DeterministicBot):
    """Plays the legal action that a trained network rates highest, in the game that it learnt."""

    def __init__(self, weights: Weights, name: str, game: str | None = None) -> None:
        super().__init__()
        check_purpose(name, weights, game or weights.game, "policy")
        try:
            self._made_for, self._game = weights.game, find_game(weights.game)
            trained = [resolve_rules(self._game.rules, each, {}) for each in weights.rules]
            layout = self._game.layout(weights.observation, trained[0])
        except InputError as error:
            raise InputError(f"{name}: {error}") from None
        sizes = {layout.size(each.num_players) for each in trained}
        if weights.layout != layout.signature or sizes != {weights.num_inputs}:
            raise InputError(f"{name} does not match the {layout.name!r} observation layout")
        if len(weights.layers[-1][1]) != trained[0].num_actions:
            raise InputError(f"{name} does not match its rules' number of actions")
        self.weights, self._name, self._trained = weights, name, trained
        self.layout = layout.with_run_outs(weights.run_outs)
        self._checked: set[BaseRules] = set()

    def act_batch(self, tables: BaseTables) -> Ints:
        self._check_rules(tables.rules)
        legal = tables.action_mask | (not self.weights.masked)
        if not self.weights.open_folds:
            self._game.hide_open_folds(legal)
        inputs = tables.observe(self.layout).astype(np.float32, copy=False)
        with np.errstate(over="ignore", invalid="ignore"):
            scores = self.weights.forward(inputs)
        # Under other bet sizes, it keeps to the actions that it knows.
        known = min(scores.shape[1], legal.shape[1])
        scores = np.where(legal[:, :known], np.fmax(scores[:, :known], _LOWEST), -np.inf)
        best: Ints = scores.argmax(axis=1)
        return best if self.weights.masked else tables.nearest_legal(best)

    def _check_rules(self, rules: BaseRules) -> None:
        if rules in self._checked:
            return
        if self.layout.size(rules.num_players) != self.weights.num_inputs:
            raise InputError(
                f"{self._name} reads the cards of {self._trained[0].num_players} players, "
                f"so it cannot play at a table of {rules.num_players}"
            )
        warn_if_untrained(self._name, untrained_rules(self.weights, rules))
        self._checked.add(rules)
