"""All that the arena needs from a game: a block of tables to step, and words for the results.

A game joins by writing a `Game` and its `Room`, as `no_peek.py` does. `contests._game` picks it.
"""

from typing import Any, NamedTuple, Protocol

from nopeek_env.core.arrays import Floats, Ints


class Style(NamedTuple):
    """A column that describes how a bot plays: a share from 0 to 1, or else a mean."""

    name: str
    meaning: str
    is_share: bool = True

    def figure(self, value: float, places: int = 1) -> str:
        return f"{value:.{places}%}" if self.is_share else f"{value:.{places + 1}f}"


class Outcome(NamedTuple):
    """Arrays by table and seat. A table's results add up to 0, and higher is better."""

    raw: Floats
    adjusted: Floats  # The same mean as `raw`, with less noise.
    style: dict[str, tuple[Any, Any]]  # By style: how often it happened, and how often it could.


class Room(Protocol):
    """Tables that each play one hand. `tables` is an array of distinct table numbers."""

    @property
    def to_act(self) -> Ints:
        """By table; -1 where the hand is over."""

    def view(self, tables: Ints) -> Any:
        """What bots see: a batch that yields single tables and has an `action_mask`."""

    def fallback(self, tables: Ints) -> Ints:
        """The legal actions that stand in for a bot at fault."""

    def play(self, tables: Ints, actions: Ints) -> None: ...

    def outcome(self) -> Outcome: ...

    def recipe(self, table: int) -> list[str]:
        """Lines of Python that bring an `env` to this table's present position."""

    def record(self, table: int, players: list[str]) -> str:
        """A finished hand as a line of a history file."""


class Game(Protocol):
    """A game under one set of rules. It is pickled for workers."""

    name: str  # As `load_bot` knows it.
    title: str
    unit: str  # Such as "chips a hand".
    episodes: str  # What `hands` counts.
    styles: tuple[Style, ...]
    block_size: int  # Tables played at once: about a second's work. Results depend on it.
    rules: Any  # A dataclass with `num_players` and `as_dict()`.
    action_names: tuple[str, ...]
    least_swing: float  # However alike the hands so far, one may differ by this much.

    def deal(self, deals: Ints, luck: Ints) -> Room:
        """A table for each stream. Tables with equal `deals` streams get the same cards."""
