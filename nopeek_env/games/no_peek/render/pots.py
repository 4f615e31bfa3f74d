"""The pots that all-ins divide the chips into, and who can win or has won each."""

import dataclasses
from collections.abc import Sequence

from nopeek_env.core.words import does, listed
from nopeek_env.games.no_peek.engine import table_stakes
from nopeek_env.games.no_peek.table import Table


@dataclasses.dataclass(frozen=True)
class Pot:
    name: str
    chips: int
    seats: tuple[int, ...]  # Its contenders, or its winners once the hand is over.
    whose: str  # The same in words.
    uncalled: bool

    @property
    def sentence(self) -> str:
        return f"{self.name} {self.chips:,}: {self.whose}"


def pots_of(table: Table, names: Sequence[str]) -> tuple[Pot, ...]:
    """The main pot first; none unless there are several. An open bet makes no pot of its own."""
    position, floor, pots = table.records()[0], 0, list[Pot]()
    while table.stacks and floor < position["stake"]:
        ceiling, chips, contenders = table_stakes.pot_above(position, floor, not table.is_over)
        chosen = table_stakes.best_of(position, contenders) if table.is_over else contenders
        seats = tuple(seat for seat in range(len(names)) if chosen >> seat & 1)
        uncalled = table.is_over and bool(pots) and chips == ceiling - floor
        name, whose = "Side pot" if pots else "Main pot", listed([names[seat] for seat in seats])
        if uncalled:
            name, whose = "Uncalled", does(whose, "take") + " it back"
        elif table.is_over:
            whose = does(whose, "win") if len(seats) == 1 else f"{whose} split it"
        pots.append(Pot(name, chips, seats, whose, uncalled))
        floor = ceiling
    return tuple(pots) if len(pots) > 1 else ()
