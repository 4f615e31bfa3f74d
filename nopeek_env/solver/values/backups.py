"""One step of backward induction along real deals: the targets that the value network fits."""

import numpy as np

from nopeek_env.core.engine.arrays import Floats, Ints, Records
from nopeek_env.core.engine.bits import every_seat, has_bit
from nopeek_env.core.engine.compiled import compiled
from nopeek_env.core.engine.rng import blend
from nopeek_env.games.no_peek.engine import dealing, equity, kernel
from nopeek_env.games.no_peek.engine.position import BETTING, CHECK, FOLD, MAX_PLAYERS, POSITION
from nopeek_env.solver.values.endings import POT_KNOTS
from nopeek_env.solver.values.round_search import NO_MISTAKES, search, sensible_actions

_RUN_OUTS = 512
_MOST_ACTIONS = 64  # A set of actions is one word.


@compiled
def add_round_values(
    positions: Records, row_of: Ints, equities: Floats, implied: Floats, targets: Floats
) -> None:
    """Add what each live seat makes beyond `equity * pot` from the round about to start.

    `targets` is by table, seat and pot, in bets.
    """
    supposed, values = np.empty(1, POSITION), np.empty((_MOST_ACTIONS, MAX_PLAYERS))
    for table in range(len(positions)):
        supposed[0] = positions[table]
        position = supposed[0]
        bet, row = kernel.largest_bet(position), row_of[table, position.live]
        for knot in range(len(POT_KNOTS)):
            position.pot = POT_KNOTS[knot] * bet
            tried = sensible_actions(position)
            best = search(position, tried, row_of[table], equities, implied, NO_MISTAKES, values)
            for seat in every_seat(position):
                if has_bit(position.live, seat):
                    taken = values[best, seat] + position.committed[seat]
                    gained = taken - equities[row, seat] * position.pot
                    targets[table, seat, knot] += gained / bet


@compiled
def play_next_challenge(
    positions: Records, deals: Records, survivors: Ints, targets: Floats, turned: Floats
) -> None:
    """Fold all but the survivors, turn one challenge, and note their equities in `turned`.

    Equity counts a tie as a share, but a challenger who ties goes bust: `targets` gets the change.
    """
    without_tie = np.empty(MAX_PLAYERS)
    for table in range(len(positions)):
        position, seats, with_tie = positions[table], survivors[table], turned[table]
        while position.phase == BETTING:
            kernel.act(position, CHECK if has_bit(seats, position.to_act) else FOLD)
        challenger = position.turner
        dealing.turn_challenge(position, deals[table])
        stream = blend(equity.public_key(position), 1)
        equity.estimate(position, seats, challenger, _RUN_OUTS, stream, with_tie)
        if equity.contenders(position, seats) != position.live:
            equity.estimate(position, position.live, challenger, _RUN_OUTS, stream, without_tie)
            for seat in range(MAX_PLAYERS):
                for knot in range(len(POT_KNOTS)):
                    change = without_tie[seat] - with_tie[seat]
                    targets[table, seat, knot] += change * POT_KNOTS[knot]
