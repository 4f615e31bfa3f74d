"""A hand one card or one action at a time. Each step goes through the kernel."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from nopeek_env.core.errors import InputError, quoted
from nopeek_env.games.no_peek.actions import action_names
from nopeek_env.games.no_peek.render.scene import awaits_up_card
from nopeek_env.games.no_peek.table import Table
from nopeek_env.history.hand import Hand


class Step(NamedTuple):
    """A card turned, or an action played. The up-card belongs to no seat."""

    before: Table
    after: Table
    seat: int | None
    card: str | None = None
    action: int | None = None


def turn_cards(table: Table, up_card: str | None, cards: Sequence[Sequence[str]]) -> Iterator[Step]:
    """The steps from `table` to the next decision or the end, given each seat's cards."""
    while table.is_chance:
        seat, card = None, up_card
        if not awaits_up_card(table):
            seat, turned = table.turner, len(table.showing[table.turner])
            card = cards[seat][turned] if turned < len(cards[seat]) else None
        if card is None and seat is None:
            raise InputError("the rules call for an up-card, but up_card names none")
        if card is None:
            raise InputError(f"seat {seat} must turn another card, but cards lists no more")
        before, table = table, table.after_card(card)
        yield Step(before, table, seat, card)


def steps_of(hand: Hand) -> list[Step]:
    """Every step of a hand. One that could not have been played is an error that says why."""
    if hand.up_card and not hand.rules.up_card:
        raise InputError(f"up_card is {hand.up_card}, but the rules have no up-card")
    steps = list(turn_cards(Table.start(hand.rules), hand.up_card, hand.cards))
    if steps[-1].after.is_over:
        raise InputError("nobody gets to act on this deal, so it would have been dealt again")
    for number, (seat, action) in enumerate(hand.actions, 1):
        table = steps[-1].after
        _check_move(table, number, seat, action)
        steps.append(Step(table, table.after(action), seat, action=action))
        steps += turn_cards(steps[-1].after, hand.up_card, hand.cards)

    table = steps[-1].after
    if not table.is_over:
        raise InputError(f"the actions stop while seat {table.to_act} is still to act")
    for seat, (turned, listed) in enumerate(zip(table.showing, hand.cards, strict=True)):
        if len(listed) > len(turned):
            raise InputError(f"seat {seat} never gets to turn {listed[len(turned)]}")
    return steps


def _check_move(table: Table, number: int, seat: int, action: int) -> None:
    names = action_names(table.rules)
    if table.is_over:
        raise InputError(f"action {number} comes after the hand is over")
    if seat != table.to_act:
        raise InputError(
            f"action {number} is by seat {quoted(seat)}, but seat {table.to_act} is to act"
        )
    if action not in table.legal_actions:
        legal = ", ".join(names[each] for each in table.legal_actions)
        raise InputError(f"action {number}: seat {seat} may not {names[action]}, only {legal}")
