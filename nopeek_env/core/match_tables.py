"""What a match needs from a game beyond its dealer: how to score it, and words for the results."""

import abc
from typing import Generic, NamedTuple

import numpy as np
from typing_extensions import TypeVar

from nopeek_env.core.dealer import BaseDealer
from nopeek_env.core.engine.arrays import Flags, Floats, Ints
from nopeek_env.core.rules import BaseRules

RulesT = TypeVar("RulesT", bound=BaseRules, default=BaseRules)
Counts = Ints | Floats | Flags


class Style(NamedTuple):
    """A column that describes how a bot plays: a share from 0 to 1, or else a mean."""

    name: str
    meaning: str
    is_share: bool = True

    def figure(self, value: float) -> str:
        return f"{value:.1%}" if self.is_share else f"{value:.2f}"


class Scoring(NamedTuple):
    unit: str  # Such as "chips a hand".
    episodes: str  # What `hands` counts.
    styles: tuple[Style, ...]
    block_size: int  # Tables played at once: about a second's work. Results depend on it.
    least_swing: float  # However alike the hands so far, one may differ by this much.


class Outcome(NamedTuple):
    """Arrays by table and seat. A table's results add up to 0, and higher is better."""

    raw: Floats
    adjusted: Floats  # The same mean as `raw`, with the luck removed.
    style: dict[str, tuple[Counts, Counts]]  # How often each happened, and how often it could.


def changed_rules(rules: BaseRules) -> dict[str, object]:
    """The fields that are not at their defaults."""
    usual = type(rules).from_preset().as_dict()
    return {name: value for name, value in rules.as_dict().items() if value != usual.get(name)}


class MatchTables(abc.ABC, Generic[RulesT]):
    """Tables that each play one episode. Those with equal `deals` streams get the same cards."""

    def __init__(self, rules: RulesT, deals: Ints, luck: Ints) -> None:
        self.dealer = self._dealt(rules, deals, luck)
        self._counts = np.zeros((len(deals), rules.num_players, rules.num_actions), np.int64)

    def play(self, tables: Ints, actions: Ints) -> None:
        self._counts[tables, self.dealer.to_act[tables], actions] += 1
        self.dealer.play(tables, actions)

    def actions_at(self, table: int) -> list[int]:
        return [action for _, action in self.dealer.history(table)]

    def recipe(self, table: int) -> list[str]:
        """Lines of Python that set `table` to this one's present position."""
        changed = changed_rules(self.dealer.rules).items()
        options = ", ".join(f"{key}={value!r}" for key, value in changed)
        return [
            *self._deal_recipe(table, options),
            f"for action in {self.actions_at(table)}: env.step(action)",
            "table = env.unwrapped.table",
        ]

    @staticmethod
    @abc.abstractmethod
    def scoring(rules: RulesT) -> Scoring: ...

    @abc.abstractmethod
    def fallback(self, tables: Ints) -> Ints:
        """The legal actions that stand in for a bot at fault."""

    @abc.abstractmethod
    def outcome(self) -> Outcome: ...

    @abc.abstractmethod
    def _deal_recipe(self, table: int, options: str) -> list[str]:
        """Lines of Python that make an `env` with these keywords, dealt as this table was."""

    @abc.abstractmethod
    def _dealt(self, rules: RulesT, deals: Ints, luck: Ints) -> BaseDealer: ...
