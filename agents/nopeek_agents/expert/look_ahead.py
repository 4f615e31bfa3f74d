"""Search the rest of a betting round, with each player doing what is best for that player."""

import numpy as np

from nopeek_agents.expert.leaves import POT_KNOTS
from nopeek_env.engine import kernel
from nopeek_env.engine.bits import count_bits, has_bit, lowest_bit
from nopeek_env.engine.compiled import compiled, inlined
from nopeek_env.engine.position import (
    BETTING,
    FOLD,
    MAX_PLAYERS,
    OVER,
    POSITION,
    Floats,
    Ints,
    Record,
    Records,
)

MAX_WAGERS_AHEAD = 4
_MAX_DEPTH = MAX_PLAYERS * (MAX_WAGERS_AHEAD + 1) + 1
# Below the root, a fold or a call this many bets from break-even is taken for granted,
_CLEAR_MARGIN = 0.5
# and only the two best hands bet, if they have this much of a fair share of equity.
_WORTH_A_WAGER = 0.8
_INDIFFERENT = 1e-9


@compiled
def best_actions(
    positions: Records, row_of: Ints, equities: Floats, premiums: Floats, actions: Ints
) -> None:
    values = np.empty(MAX_PLAYERS)
    for table in range(len(positions)):
        actions[table] = search(positions[table], row_of[table], equities, premiums, values)


@compiled
def search(root: Record, row_of: Ints, equities: Floats, premiums: Floats, values: Floats) -> int:
    """The best action. Fills in what each seat can then expect from the whole hand."""
    line = np.empty(_MAX_DEPTH + 1, POSITION)
    best_values = np.empty((_MAX_DEPTH + 1, MAX_PLAYERS))
    untried, trying = np.empty(_MAX_DEPTH, np.int64), np.empty(_MAX_DEPTH, np.int64)
    players, depth, best_action = root.rules.num_players, 0, -1
    line[0] = root
    untried[0] = _sensible_actions(root)
    best_values[0, root.to_act] = -np.inf

    while untried[0] or depth:
        if untried[depth]:
            trying[depth] = lowest_bit(untried[depth])
            untried[depth] &= untried[depth] - 1
            line[depth + 1] = line[depth]
            position = line[depth + 1]
            kernel.act(position, trying[depth])
            depth += 1
            if position.phase == BETTING:
                row = row_of[position.live]
                untried[depth] = _likely_actions(position, root, equities, premiums, row)
                best_values[depth, position.to_act] = -np.inf
                continue
            for seat in range(players):
                value = kernel.result(position, seat)
                if position.phase != OVER and has_bit(position.live, seat):
                    row = row_of[position.live]
                    won = _winnings(position, seat, position.pot, equities, premiums, row)
                    value = won - position.committed[seat]
                best_values[depth, seat] = value

        depth -= 1
        mover = line[depth].to_act
        if best_values[depth + 1, mover] > best_values[depth, mover] + _INDIFFERENT:
            for seat in range(players):
                best_values[depth, seat] = best_values[depth + 1, seat]
            if depth == 0:
                best_action = trying[0]
    for seat in range(players):
        values[seat] = best_values[0, seat]
    return best_action


@inlined
def largest_bet(position: Record) -> int:
    return position.rules.bet_sizes[position.rules.num_bet_sizes - 1]  # type: ignore[no-any-return]


@inlined
def _winnings(
    position: Record, seat: int, pot: int, equities: Floats, premiums: Floats, row: int
) -> float:
    """What a survivor can expect to take, net of later bets, if the round ends with this pot."""
    bet = largest_bet(position)
    bets, knot = min(max(pot / bet, POT_KNOTS[0]), POT_KNOTS[-1]), 1
    while POT_KNOTS[knot] < bets:
        knot += 1
    below, above = premiums[row, seat, knot - 1], premiums[row, seat, knot]
    along = (bets - POT_KNOTS[knot - 1]) / (POT_KNOTS[knot] - POT_KNOTS[knot - 1])
    return equities[row, seat] * pot + bet * (below + along * (above - below))  # type: ignore[no-any-return]


@inlined
def _sensible_actions(position: Record) -> int:
    """Legal actions, less open folds and all sizes but the smallest and the largest."""
    facing_bet = position.bets > 0
    wanted = 1 << kernel.passive_action(position) | facing_bet << FOLD
    wanted |= 1 << kernel.wager(position.min_size, facing_bet)
    wanted |= 1 << kernel.wager(position.rules.num_bet_sizes - 1, facing_bet)
    return kernel.legal_actions(position) & wanted


@inlined
def _likely_actions(
    position: Record, root: Record, equities: Floats, premiums: Floats, row: int
) -> int:
    """Prune the tree: a full table has hundreds of thousands of lines, nearly all absurd."""
    seat, live, bet = position.to_act, count_bits(position.live), largest_bet(position)
    stay = 1 << kernel.passive_action(position)
    actions = _sensible_actions(position)
    wagers_ahead = min(root.bets + MAX_WAGERS_AHEAD - position.bets, kernel.bets_left(position))
    if live == 2:
        return actions if wagers_ahead else actions & (stay | 1 << FOLD)

    better_hands, pot = 0, position.pot
    for other in range(position.rules.num_players):
        better_hands += (equities[row, other], other) > (equities[row, seat], seat)
        pot += kernel.price(position, other)
    likely = stay | 1 << FOLD
    if wagers_ahead and better_hands < 2 and equities[row, seat] * live > _WORTH_A_WAGER:
        likely |= 1 << kernel.wager(position.rules.num_bet_sizes - 1, position.bets > 0)
    if position.bets > 0:
        price, more = kernel.price(position, seat), wagers_ahead * bet
        if_called = _winnings(position, seat, pot, equities, premiums, row) - price
        if_capped = _winnings(position, seat, pot + live * more, equities, premiums, row)
        if min(if_called, if_capped - price - more) > _CLEAR_MARGIN * bet:
            likely &= ~(1 << FOLD)
        elif if_called < -_CLEAR_MARGIN * bet:
            likely = 1 << FOLD
    return actions & likely
