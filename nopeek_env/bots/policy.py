"""Play a trained policy, without torch."""

import numbers
import warnings
from typing import Generic, Protocol

import numpy as np
from typing_extensions import TypeVar

from nopeek_env.bots.base import DeterministicBot, require_decisions
from nopeek_env.bots.weights import Metadata, Weights
from nopeek_env.core.engine.arrays import Float32s, Floats, Ints
from nopeek_env.core.errors import InputError, quoted
from nopeek_env.core.layout import Layout
from nopeek_env.core.rules import BaseRules, resolve_rules
from nopeek_env.core.tables import BaseTables
from nopeek_env.games import find_game

MAX_TEMPERATURE = 1_000_000
_HIGHEST = np.finfo(np.float32).max  # A legal action wins even if the network overflows.


class UntrainedRulesWarning(UserWarning):
    """A bot is playing under rules that it was not trained for."""


def untrained_rules(metadata: Metadata, rules: BaseRules) -> list[str]:
    """How the rules differ from the nearest that the weights were trained under, as field=value."""
    actual = rules.as_dict()
    fields = [field for field in actual if field not in rules.strategy_ignores]
    defaults = type(rules)().as_dict()
    differences = (
        [f"{field}={actual[field]!r}" for field in fields if trained[field] != actual[field]]
        for trained in (defaults | each for each in metadata.rules)
    )
    return min(differences, key=len, default=[])


def warn_if_untrained(name: str, differences: list[str]) -> None:
    if differences:
        message = f"{name} was not trained for {', '.join(differences)}, and may play poorly"
        warnings.warn(message, UntrainedRulesWarning, stacklevel=2)


def check_purpose(name: str, metadata: Metadata, game: str, kind: str) -> None:
    if (metadata.game, metadata.kind) != (game, kind):
        raise InputError(
            f"{name} holds a {metadata.kind} network for {metadata.game}, not a {kind} for {game}"
        )


class Network(Protocol):
    """A policy's weights, from a file of either kind, and what they were made for."""

    @property
    def metadata(self) -> Metadata: ...

    @property
    def sizes(self) -> tuple[int | None, int | None]:
        """Of its input and its output, where it states them."""

    def forward(self, inputs: Float32s) -> Float32s: ...


NetworkT = TypeVar("NetworkT", bound=Network, default=Weights)


class PolicyBot(DeterministicBot, Generic[NetworkT]):
    """Plays the legal action that a network scores highest, in the game that it learnt.

    With a `temperature` above 0, it draws from the softmax of the scores over that.
    """

    def __init__(
        self,
        weights: NetworkT,
        name: str,
        game: str | None = None,
        seed: int | None = None,
        temperature: float = 0.0,
    ) -> None:
        super().__init__(seed)
        metadata = weights.metadata
        check_purpose(name, metadata, game or metadata.game, "policy")
        is_number = isinstance(temperature, numbers.Real) and not isinstance(temperature, bool)
        if not (is_number and 0 <= temperature <= MAX_TEMPERATURE):
            raise InputError(
                f"temperature must be from 0 to {MAX_TEMPERATURE:,}, not {quoted(temperature)}"
            )
        try:
            self._made_for, self._game = metadata.game, find_game(metadata.game)
            self._trained = [resolve_rules(self._game.rules, each, {}) for each in metadata.rules]
            layout = self._game.layout(
                metadata.observation, (*self._trained, self._game.rules())[0]
            )
        except InputError as error:
            raise InputError(f"{name}: {error}") from None
        for rules in self._trained:
            (inputs, outputs), size = weights.sizes, layout.size(rules.num_players)
            if metadata.layout != layout.signature or inputs not in (size, None):
                raise InputError(f"{name} does not match the {layout.name!r} observation layout")
            if outputs not in (self._trained[0].num_actions, None):
                raise InputError(f"{name} does not match its rules' number of actions")
        self.weights, self._name, self._metadata = weights, name, metadata
        self.layout, self.temperature = layout.with_run_outs(metadata.run_outs), float(temperature)
        self._checked: set[BaseRules] = set()

    def act_batch(self, tables: BaseTables) -> Ints:
        scores = self._scores(tables)
        if self.temperature:
            scores = scores + self.temperature * self.generator.gumbel(size=scores.shape)
        best: Ints = scores.argmax(axis=1)
        return best if self._metadata.masked else tables.nearest_legal(best)

    def probabilities(self, tables: BaseTables) -> Floats:
        """The chance of each action, a row for each table."""
        chances = np.zeros((len(tables), tables.rules.num_actions))
        certain = tables.is_over | (not self.temperature)
        chances[certain, self.act_batch(tables[certain])] = 1
        if len(rows := np.flatnonzero(~certain)):
            require_decisions(deciding := tables[rows])
            with np.errstate(over="ignore"):
                odds = np.exp(self._scores(deciding) / self.temperature)
            for action, column in enumerate((odds / odds.sum(axis=1, keepdims=True)).T):
                chances[rows, deciding.nearest_legal(np.full(len(rows), action))] += column
        return chances

    def _scores(self, tables: BaseTables) -> Floats:
        """Less the best one's, and -inf for an action that it would not play."""
        rules, layout = tables.rules, self.layout
        if not self._trained:  # A file from elsewhere reads whatever these rules show.
            layout = self._game.layout(layout.name, rules)
        self._check_rules(rules, layout)
        legal = tables.action_mask | (not self._metadata.masked)
        if not self._metadata.open_folds:
            self._game.hide_open_folds(legal)
        with np.errstate(over="ignore", invalid="ignore"):
            found = self.weights.forward(tables.observe(layout).astype(np.float32, copy=False))
        if found.shape[1] != (expected := (*self._trained, rules)[0].num_actions):
            raise InputError(f"{self._name} scores {found.shape[1]} actions, not {expected}")
        # Under other bet sizes, it keeps to the actions that it knows.
        known = min(found.shape[1], legal.shape[1])
        finite = np.fmin(np.fmax(found[:, :known], -_HIGHEST), _HIGHEST).astype(np.float64)
        scores = np.where(legal[:, :known], finite, -np.inf)
        below_best: Floats = scores - scores.max(axis=1, keepdims=True)
        return below_best

    def _check_rules(self, rules: BaseRules, layout: Layout) -> None:
        if rules in self._checked:
            return
        size, trained = layout.size(rules.num_players), self._trained
        if trained and size != layout.size(trained[0].num_players):
            raise InputError(
                f"{self._name} reads the cards of {trained[0].num_players} players, "
                f"so it cannot play at a table of {rules.num_players}"
            )
        if self.weights.sizes[0] not in (size, None):
            raise InputError(
                f"{self._name} takes {self.weights.sizes[0]} numbers, but {layout.name!r} has "
                f"{size} under these rules"
            )
        warn_if_untrained(self._name, untrained_rules(self._metadata, rules))
        self._checked.add(rules)
