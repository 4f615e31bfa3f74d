"""Play a trained policy with NumPy alone."""

import warnings
from pathlib import Path
from typing import Any

import numpy as np

from nopeek_env.bots.base import Bot, DeterministicBot
from nopeek_env.bots.loading import installed_bots
from nopeek_env.bots.weights import Weights, load_weights
from nopeek_env.core.arrays import Ints
from nopeek_env.core.errors import InputError
from nopeek_env.games.no_peek.engine import stepping
from nopeek_env.games.no_peek.engine.position import CHECK, FOLD
from nopeek_env.games.no_peek.observation import find_layout, sharpened
from nopeek_env.games.no_peek.rules import Rules
from nopeek_env.games.no_peek.tables import Tables

_LOWEST = np.finfo(np.float32).min  # A legal action wins even if the network overflows.


class UntrainedRulesWarning(UserWarning):
    """A bot is playing under rules that it was not trained for."""


def warn_if_untrained(name: str, weights: Weights, rules: Any) -> None:
    actual = rules.as_dict()
    differences = min(
        ([key for key in actual if each.get(key) != actual[key]] for each in weights.rules), key=len
    )
    if differences:
        listed = ", ".join(f"{key}={actual[key]!r}" for key in differences)
        message = f"{name} was not trained for {listed}, and may play poorly"
        warnings.warn(message, UntrainedRulesWarning, stacklevel=2)


def check_purpose(name: str, weights: Weights, game: str, kind: str) -> None:
    if (weights.game, weights.kind) != (game, kind):
        raise InputError(
            f"{name} holds a {weights.kind} network for {weights.game}, not a {kind} for {game}"
        )


class PolicyBot(DeterministicBot):
    """Plays the legal action that a trained network rates highest."""

    def __init__(self, weights: Weights, name: str) -> None:
        super().__init__()
        check_purpose(name, weights, "no_peek", "policy")
        try:
            layout = find_layout(weights.observation)
            sizes = {layout.size(Rules(**each).num_players) for each in weights.rules}
        except InputError as error:
            raise InputError(f"{name}: {error}") from None
        if weights.layout != layout.signature or sizes != {weights.num_inputs}:
            raise InputError(f"{name} does not match the {layout.name!r} observation layout")
        if len(weights.layers[-1][1]) != Rules(**weights.rules[0]).num_actions:
            raise InputError(f"{name} does not match its rules' number of actions")
        self.weights, self._name = weights, name
        self.layout = sharpened(layout, weights.run_outs)
        self._checked: set[Rules] = set()

    def act_batch(self, tables: Tables) -> Ints:
        self._check_rules(tables.rules)
        legal = tables.action_mask.astype(np.bool_) | (not self.weights.masked)
        if not self.weights.open_folds:
            legal[:, FOLD] &= ~legal[:, CHECK]
        with np.errstate(over="ignore", invalid="ignore"):
            scores = self.weights.forward(tables._observe(self.layout))
        # Under other bet sizes, it keeps to the actions that it knows.
        known = min(scores.shape[1], legal.shape[1])
        scores = np.where(legal[:, :known], np.fmax(scores[:, :known], _LOWEST), -np.inf)
        best: Ints = scores.argmax(axis=1)
        if not self.weights.masked:
            stepping.nearest_legal(tables.records(), np.arange(len(best)), best.copy(), best)
        return best

    def _check_rules(self, rules: Rules) -> None:
        if rules in self._checked:
            return
        if self.layout.size(rules.num_players) != self.weights.num_inputs:
            raise InputError(
                f"{self._name} reads the cards of {self.weights.rules[0].get('num_players')} "
                f"players, so it cannot play at a table of {rules.num_players}"
            )
        warn_if_untrained(self._name, self.weights, rules)
        self._checked.add(rules)


def load_policy(path: Path, game: str) -> Bot:
    weights = load_weights(path)
    if (weights.kind, game) == ("value", "no_peek"):  # From train/expert.py.
        try:
            expert: Bot = installed_bots(game)["expert"].load()(weights=weights)
        except InputError as error:
            raise InputError(f"{path}: {error}") from None
        return expert
    check_purpose(str(path), weights, game, "policy")
    if game == "golf":
        from nopeek_env.bots.golf import GolfPolicyBot

        return GolfPolicyBot(weights, str(path))
    return PolicyBot(weights, str(path))
