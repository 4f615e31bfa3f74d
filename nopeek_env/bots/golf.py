"""A base for Golf bots that decide in batches, and the bot that plays a file of weights."""

import abc
import dataclasses

import numpy as np

from nopeek_env.bots.policy import warn_if_untrained
from nopeek_env.bots.weights import Weights
from nopeek_env.core.arrays import Ints
from nopeek_env.core.errors import InputError
from nopeek_env.core.seeding import check_seed
from nopeek_env.games.golf.engine import dealing
from nopeek_env.games.golf.engine.position import NUM_ACTIONS
from nopeek_env.games.golf.observation import find_layout
from nopeek_env.games.golf.rules import GolfRules
from nopeek_env.games.golf.table import GolfTable, GolfTables


class GolfBot(abc.ABC):
    """Write `act_batch`, and get `act` and a private random `generator` with it."""

    _made_for = "golf"

    def __init__(self, seed: int | None = None) -> None:
        self.reseed(seed)

    def reseed(self, seed: int | None) -> None:
        self.generator = np.random.default_rng(check_seed(seed))

    @abc.abstractmethod
    def act_batch(self, tables: GolfTables) -> Ints:
        """An action for the seat to act at each table."""

    def act(self, table: GolfTable) -> int:
        if not isinstance(table, GolfTable):
            raise InputError(f"{type(self).__name__} plays Golf, and this is not a Golf table")
        if table.to_act is None:
            raise InputError("nobody is to act at this table")
        return int(self.act_batch(GolfTables.of([table]))[0])


class GolfPolicyBot(GolfBot):
    """Plays the legal action that a trained network rates highest."""

    def __init__(self, weights: Weights, name: str) -> None:
        super().__init__()
        try:
            self._layout = find_layout(weights.observation)
            self._trained_for = [GolfRules(**each) for each in weights.rules]
        except InputError as error:
            raise InputError(f"{name}: {error}") from None
        inputs = {self._layout.size(rules.num_players) for rules in self._trained_for}
        shape = weights.layout, {weights.num_inputs}, len(weights.layers[-1][1])
        if shape != (self._layout.signature, inputs, NUM_ACTIONS):
            raise InputError(
                f"{name} does not match Golf's {self._layout.name!r} layout or actions"
            )
        self.weights, self._name = weights, name
        self._checked: set[GolfRules] = set()

    def act_batch(self, tables: GolfTables) -> Ints:
        if tables.rules not in self._checked:
            self._check_rules(tables.rules)
        with np.errstate(over="ignore", invalid="ignore"):
            ratings = np.nan_to_num(self.weights.forward(tables.observe(self._layout.name)))
        offered = tables.action_mask | (not self.weights.masked)
        best: Ints = np.where(offered, ratings, -np.inf).argmax(axis=1)
        if not self.weights.masked:
            dealing.nearest_legal(tables.records(), np.arange(len(best)), best.copy(), best)
        return best

    def _check_rules(self, rules: GolfRules) -> None:
        trained = self._trained_for[0]
        if self._layout.size(rules.num_players) != self.weights.num_inputs:
            raise InputError(
                f"{self._name} reads the grids of {trained.num_players} players, not of "
                f"{rules.num_players}"
            )
        # Holes are independent, so their number makes no difference to good play.
        warn_if_untrained(self._name, self.weights, dataclasses.replace(rules, holes=trained.holes))
        self._checked.add(rules)
