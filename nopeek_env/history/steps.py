"""Replay a recorded hand step by step, and say what is wrong with one that cannot be."""

from nopeek_env.core.errors import InputError, quoted
from nopeek_env.games.no_peek.steps import Step, turn_cards
from nopeek_env.games.no_peek.table import Table
from nopeek_env.history.hand import Hand


def steps_of(hand: Hand) -> list[Step]:
    """Every step of a hand. One that could not have been played is an error that says why."""
    if hand.up_card and not hand.rules.up_card:
        raise InputError(f"up_card is {hand.up_card}, but the rules have no up-card")
    start = Table.start(hand.rules, hand.stacks, in_session=True)
    steps = list(turn_cards(start, hand.up_card, hand.cards))
    if steps[-1].after.is_over and not hand.stacks:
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
    names = table.rules.action_names
    if table.is_over:
        raise InputError(f"action {number} comes after the hand is over")
    if seat != table.to_act:
        raise InputError(
            f"action {number} is by seat {quoted(seat)}, but seat {table.to_act} is to act"
        )
    if action not in table.legal_actions:
        legal = ", ".join(names[each] for each in table.legal_actions)
        raise InputError(f"action {number}: seat {seat} may not {names[action]}, only {legal}")
