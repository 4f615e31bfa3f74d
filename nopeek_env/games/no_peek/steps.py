"""A hand one card or one action at a time. Each step goes through the kernel."""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from nopeek_env.core.errors import InputError
from nopeek_env.core.prompts import Happening
from nopeek_env.games.no_peek.table import Table


class HandStep(NamedTuple):
    """A card turned, or an action played. The up-card belongs to no seat."""

    before: Table
    after: Table
    seat: int | None
    card: str | None = None
    action: int | None = None


def turn_cards(
    table: Table, up_card: str | None, cards: Sequence[Sequence[str]]
) -> Iterator[HandStep]:
    """The steps from `table` to the next decision or the end, given each seat's cards."""
    while table.is_chance:
        seat, card = table.challenger, up_card
        if seat is not None:
            turned = len(table.showing[seat])
            card = cards[seat][turned] if turned < len(cards[seat]) else None
        if card is None and seat is None:
            raise InputError("the rules call for an up-card, but up_card names none")
        if card is None:
            raise InputError(f"seat {seat} must turn another card, but cards lists no more")
        before, table = table, table.after_card(card)
        yield HandStep(before, table, seat, card)


def steps_in(moves: Iterable[Happening]) -> list[HandStep]:
    steps = []
    for after, before, action in moves:
        if action is None:
            table = Table.start(after.rules, after.stacks, in_session=True)
        else:
            table = before.after(action)
            steps.append(HandStep(before, table, before.to_act, action=action))
        steps += turn_cards(table, after.up_card, after.showing)
    return steps
