"""The pots, who can win or has won each, and the chips that go back because nobody matched them."""

import dataclasses
from collections.abc import Sequence

from nopeek_env.core.display.words import YOU, does, listed
from nopeek_env.games.no_peek.engine import table_stakes
from nopeek_env.games.no_peek.table import Table


@dataclasses.dataclass(frozen=True)
class Pot:
    name: str
    chips: int
    seats: tuple[int, ...]  # Its contenders, or its winners once the hand is over.
    whose: str  # The same in words.
    uncalled: bool = False  # Then it is no pot, but chips that go back to their one seat.

    @property
    def sentence(self) -> str:
        return f"{self.name} {self.chips:,}: {self.whose}"


def pots_of(table: Table, names: Sequence[str]) -> tuple[Pot, ...]:
    """The main pot first, and no uncalled chips. An open bet makes no pot of its own."""
    position, floor, pots = table.records()[0], 0, list[Pot]()
    _, uncalled = _unmatched(table)
    while floor < position["stake"] - uncalled:
        floor, chips, contenders = table_stakes.pot_above(position, floor, not table.is_over)
        if floor == position["stake"]:
            chips -= uncalled
        chosen = table_stakes.best_of(position, contenders) if table.is_over else contenders
        seats = tuple(seat for seat in range(len(names)) if chosen >> seat & 1)
        whose = listed([names[seat] for seat in seats])
        if table.is_over:
            whose = does(whose, "win") if len(seats) == 1 else f"{whose} split it"
        pots.append(Pot("Side pot" if pots else "Main pot", chips, seats, whose))
    return tuple(pots)


def returned(table: Table, names: Sequence[str]) -> tuple[Pot, ...]:
    """The uncalled chips, if there are any."""
    seat, chips = _unmatched(table)
    owner = YOU.lower() if names[seat] == YOU else names[seat]
    return (Pot("Uncalled", chips, (seat,), f"returned to {owner}", True),) if chips else ()


def _unmatched(table: Table) -> tuple[int, int]:
    """The seat that has put in most, and how much of that nobody has matched or still can."""
    position, committed = table.records()[0], table.committed
    seat = committed.index(max(committed))
    matched = max(
        table_stakes.reach(position, other) if live else committed[other]
        for other, live in enumerate(table.live)
        if other != seat
    )
    return seat, committed[seat] - matched
