"""Run a recorded hand through the kernel in one call."""

from collections.abc import Sequence

import numpy as np

from nopeek_env.core.cards import CARD_NAMES, NUM_CARDS
from nopeek_env.core.engine.arrays import NO_CARD, Ints, Records
from nopeek_env.core.engine.bits import count_bits, has_bit
from nopeek_env.core.engine.compiled import compiled
from nopeek_env.games.no_peek.engine import kernel
from nopeek_env.games.no_peek.engine.position import BETTING, OVER, UP_CARD
from nopeek_env.games.no_peek.rules import Rules
from nopeek_env.games.no_peek.rules_record import blank_positions
from nopeek_env.games.no_peek.table import Table

_NUMBERS = {name: card for card, name in enumerate(CARD_NAMES)}


def rerun(
    rules: Rules,
    stacks: Sequence[int] | None,
    up_card: str | None,
    cards: Sequence[Sequence[str]],
    actions: Sequence[int],
) -> tuple[Table, list[int]] | None:
    """The final table and the seat behind each action; None unless they make one whole hand."""
    piles = np.full((rules.num_players, NUM_CARDS + 1), NO_CARD, np.int64)
    for seat, pile in enumerate(cards):
        piles[seat, : len(pile)] = [_NUMBERS[name] for name in pile]
    positions = blank_positions(rules, 1)
    if stacks:
        positions["stacks"][0, : len(stacks)] = stacks
    seats = np.empty(len(actions), np.int64)
    first_card = NO_CARD if up_card is None else _NUMBERS[up_card]
    if _play_out(positions, first_card, piles, np.array(actions, np.int64), seats):
        return Table(positions.tobytes()), seats.tolist()
    return None


@compiled
def _play_out(positions: Records, up_card: int, piles: Ints, actions: Ints, seats: Ints) -> bool:
    position = positions[0]
    kernel.start_hand(position)
    if (position.phase == UP_CARD) != (up_card != NO_CARD):
        return False
    played = 0
    while position.phase != OVER:
        if position.phase == BETTING:
            if played == len(actions) or not 0 <= actions[played] < 63:
                return False
            if not has_bit(kernel.legal_actions(position), actions[played]):
                return False
            seats[played] = position.to_act
            kernel.act(position, actions[played])
            played += 1
            continue
        card = up_card
        if position.phase != UP_CARD:
            card = piles[position.turner, count_bits(position.showing[position.turner])]
        if card == NO_CARD or not has_bit(position.unseen, card):
            return False
        kernel.turn_card(position, card)
    for seat in range(len(piles)):
        if piles[seat, count_bits(position.showing[seat])] != NO_CARD:
            return False
    return played == len(actions) and (played > 0 or position.rules.stack > 0)
