"""Replay a recorded hand step by step, and say what is wrong with one that cannot be."""

from collections.abc import Sequence

from nopeek_env.core.errors import InputError, quoted, unknown
from nopeek_env.games.no_peek.render.words import true_names
from nopeek_env.games.no_peek.steps import HandStep, turn_cards
from nopeek_env.games.no_peek.table import Table
from nopeek_env.history.hand import Hand


def steps_of(hand: Hand, moves: Sequence[tuple[int, str]] | None = None) -> list[HandStep]:
    """Every step of a hand. One that could not have been played is an error that says why.

    `moves` stand in for its actions, each as a seat and any true name for what it did.
    """
    if moves is None:
        names = hand.rules.action_names
        moves = [(seat, names[action]) for seat, action in hand.actions]
    if hand.up_card and not hand.rules.up_card:
        raise InputError(f"up_card is {hand.up_card}, but the rules have no up-card")
    start = Table.start(hand.rules, hand.stacks, in_session=True)
    steps = list(turn_cards(start, hand.up_card, hand.cards))
    if steps[-1].after.is_over and not hand.stacks:
        raise InputError("nobody gets to act on this deal, so it would have been dealt again")
    for number, (seat, name) in enumerate(moves, 1):
        table = steps[-1].after
        action = _action_named(table, number, seat, name)
        steps.append(HandStep(table, table.after(action), seat, action=action))
        steps += turn_cards(steps[-1].after, hand.up_card, hand.cards)

    table = steps[-1].after
    if not table.is_over:
        raise InputError(f"the actions stop while seat {table.to_act} is still to act")
    for seat, (turned, listed) in enumerate(zip(table.showing, hand.cards, strict=True)):
        if len(listed) > len(turned):
            raise InputError(f"seat {seat} never gets to turn {listed[len(turned)]}")
    return steps


def _action_named(table: Table, number: int, seat: int, name: str) -> int:
    if table.is_over:
        raise InputError(f"action {number} comes after the hand is over")
    if seat != table.to_act:
        raise InputError(
            f"action {number} is by seat {quoted(seat)}, but seat {table.to_act} is to act"
        )
    names, name = table.rules.action_names, " ".join(name.lower().split())
    legal = {names[action]: int(action) for action in table.legal_actions}
    if (action := (legal if name in legal else true_names(table)).get(name)) is not None:
        return action
    if name.partition(" ")[0] not in (each.partition(" ")[0] for each in names):
        raise InputError(f"action {number}: {unknown('action', name, names)}")
    raise InputError(f"action {number}: seat {seat} may not {name[:80]}, only {', '.join(legal)}")
