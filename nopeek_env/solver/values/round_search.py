"""Search the rest of a betting round, with each player doing what is best for that player."""

from typing import NamedTuple

import numpy as np

from nopeek_env.core.engine.arrays import Float32s, Floats, Ints, Record, Records
from nopeek_env.core.engine.bits import count_bits, every_seat, has_bit, lowest_bit
from nopeek_env.core.engine.compiled import compiled, inlined
from nopeek_env.games.no_peek.engine import kernel, table_stakes
from nopeek_env.games.no_peek.engine.position import BET, BETTING, FOLD, MAX_PLAYERS, OVER, POSITION
from nopeek_env.solver.values.endings import KNOTS, has_big_bets, measure_pot

MAX_WAGERS_AHEAD = 4
_MAX_DEPTH = MAX_PLAYERS * (MAX_WAGERS_AHEAD + MAX_PLAYERS + 1) + 1  # Short all-ins come extra.
# Below the root, a fold or a call this many bets from break-even is taken for granted,
_CLEAR_MARGIN = 0.5
# and only the two best hands bet, if they have this much of a fair share of equity.
_WORTH_A_WAGER = 0.8
_INDIFFERENT = 1e-9
# Among equal actions a favourite takes the largest wager, whose worth rests least on a guess.
_BOLDNESS = 1e-7


class OpponentModel(NamedTuple):
    """How far the other players are expected to fall short of their best play."""

    naivety: float  # The chance, at each decision, that one goes by pot odds alone.
    # In a crowd, the weight of the case that all just call a wager, and none would have made it.
    # Without it a strong hand leaves the betting to others, who often do not oblige.
    passivity: float


NO_MISTAKES = OpponentModel(naivety=0.0, passivity=0.0)


@compiled
def search_all(
    positions: Records,
    row_of: Ints,
    equities: Floats,
    implied: Float32s,
    opponents: OpponentModel,
    values: Floats,
) -> None:
    for table, root in enumerate(positions):
        legal = kernel.legal_actions(root)
        search(root, legal, row_of[table], equities, implied, opponents, values[table])


@compiled
def search(
    root: Record,
    tried: int,
    row_of: Ints,
    equities: Floats,
    implied: Float32s,
    opponents: OpponentModel,
    values: Floats,
) -> int:
    """The best of a set of actions. Fills in `values[action, seat]`, for the whole hand."""
    line = np.empty(_MAX_DEPTH + 1, POSITION)
    best_values = np.empty((_MAX_DEPTH + 1, MAX_PLAYERS))
    naive_values = np.empty((_MAX_DEPTH + 1, MAX_PLAYERS))
    untried, trying = np.empty(_MAX_DEPTH, np.int64), np.empty(_MAX_DEPTH, np.int64)
    naive = np.zeros(_MAX_DEPTH + 1, np.int64)  # A set of one action, or of none.
    players, depth, best_action = root.rules.num_players, 0, -1
    line[0] = root
    untried[0] = tried
    best_values[0, root.to_act] = -np.inf

    while untried[0] or depth:
        if untried[depth]:
            trying[depth] = lowest_bit(untried[depth])
            untried[depth] &= untried[depth] - 1
            line[depth + 1] = line[depth]
            position = line[depth + 1]
            kernel.act(position, trying[depth])
            depth += 1
            row, naive[depth] = row_of[position.live], 0
            if position.phase == BETTING:
                if opponents.naivety > 0 and position.to_act != root.to_act:
                    naive[depth] = 1 << _by_pot_odds(position, root, equities[row, position.to_act])
                likely = _likely_actions(position, root, equities, implied, row_of)
                untried[depth] = likely | naive[depth]
                best_values[depth, position.to_act] = -np.inf
                continue
            closing_values(position, row_of, equities, implied, best_values[depth])

        found = best_values[depth]
        if naive[depth]:
            for seat in range(players):
                found[seat] += opponents.naivety * (naive_values[depth, seat] - found[seat])
        depth -= 1
        if has_bit(naive[depth], trying[depth]):
            for seat in range(players):
                naive_values[depth, seat] = found[seat]
        mover, live = line[depth].to_act, count_bits(line[depth].live)
        if kernel.is_wager(trying[depth]):
            if_called = equities[row_of[line[depth].live], mover] * live - 1
            wager = line[depth + 1].stake - line[depth].stake
            found[mover] += _BOLDNESS * if_called * wager
            if live > 2 and depth == 0:
                wager = min(wager, kernel.largest_bet(root))
                found[mover] += opponents.passivity * if_called * wager
        if depth == 0:
            for seat in range(players):
                values[trying[0], seat] = found[seat]
        if found[mover] > best_values[depth, mover] + _INDIFFERENT:
            for seat in range(players):
                best_values[depth, seat] = found[seat]
            if depth == 0:
                best_action = trying[0]
    return best_action


@inlined
def closing_values(
    position: Record, row_of: Ints, equities: Floats, implied: Float32s, values: Floats
) -> None:
    """Each seat's expected result, if the round closes with the chips as they lie."""
    row, (place, unit) = row_of[position.live], measure_pot(position, position.pot)
    for seat in every_seat(position):
        values[seat] = -position.committed[seat]
        if position.phase == OVER:
            values[seat] = kernel.result(position, seat)
        elif has_bit(position.live, seat):
            values[seat] += share_of_pots(position, seat, row_of, equities)
            values[seat] += unit * _at_place(implied, row, seat, place)


@inlined
def _at_place(implied: Float32s, row: int, seat: int, place: float) -> float:
    knot = min(int(place), KNOTS - 2)
    below, above = implied[row, seat, knot], implied[row, seat, knot + 1]
    return float(below + (place - knot) * (above - below))


@inlined
def share_of_pots(position: Record, seat: int, row_of: Ints, equities: Floats) -> float:
    """A live seat's equity in the main pot and in each side pot, among that pot's contenders."""
    if not position.rules.stack:
        return float(equities[row_of[position.live], seat] * position.pot)
    share = 0.0
    ceiling, chips, contenders = table_stakes.pot_above(position, 0, True)
    while has_bit(contenders, seat):
        share += chips * (equities[row_of[contenders], seat] if contenders != 1 << seat else 1.0)
        ceiling, chips, contenders = table_stakes.pot_above(position, ceiling, True)
    return share


@inlined
def _winnings(position: Record, pot: int, equities: Floats, implied: Float32s, row: int) -> float:
    """Roughly what the seat to act would take, net of later bets, if all stayed to this pot."""
    seat, (place, unit) = position.to_act, measure_pot(position, pot)
    return float(equities[row, seat] * pot + unit * _at_place(implied, row, seat, place))


@inlined
def _largest_wager(position: Record) -> int:
    """Or a check or call, if no wager is legal."""
    return kernel.nearest_legal(position, kernel.wager(position.rules.num_sizes - 1, False))


@inlined
def sensible_actions(position: Record) -> int:
    """Legal actions, less open folds and all sizes but the smallest and the largest."""
    wanted = 1 << kernel.passive_action(position) | kernel.facing_bet(position) << FOLD
    return wanted | 1 << kernel.nearest_legal(position, BET) | 1 << _largest_wager(position)


@inlined
def _wagers_ahead(position: Record, root: Record) -> int:
    within_sight: int = root.bets + MAX_WAGERS_AHEAD - position.bets
    return min(within_sight, kernel.bets_left(position))


@inlined
def _by_pot_odds(position: Record, root: Record, equity: float) -> int:
    """What a player does who gives no thought to later rounds."""
    if equity * count_bits(position.live) > 1 and _wagers_ahead(position, root):
        return kernel.nearest_legal(position, BET)
    price = kernel.price(position, position.to_act)
    pot = table_stakes.winnable(position, position.to_act)
    return FOLD if equity * (pot + price) < price else kernel.passive_action(position)


@inlined
def _likely_actions(
    position: Record, root: Record, equities: Floats, implied: Float32s, row_of: Ints
) -> int:
    """Prune the tree: a full table has hundreds of thousands of lines, nearly all absurd."""
    seat, live, bet = position.to_act, count_bits(position.live), kernel.largest_bet(position)
    row = row_of[position.live]
    stay = 1 << kernel.passive_action(position)
    actions = sensible_actions(position)
    wagers_ahead = _wagers_ahead(position, root)
    if live == 2:
        return actions if wagers_ahead else actions & (stay | 1 << FOLD)

    better_hands, pot, all_in = 0, position.pot, False
    for other in every_seat(position):
        better_hands += (equities[row, other], other) > (equities[row, seat], seat)
        pot += kernel.price(position, other)
        all_in |= has_bit(position.live, other) and position.stacks[other] < position.stake
    likely = stay | 1 << FOLD
    if wagers_ahead and better_hands < 2 and equities[row, seat] * live > _WORTH_A_WAGER:
        likely |= 1 << _largest_wager(position)
    if kernel.facing_bet(position) and not (all_in and position.rules.stack):
        price, more = kernel.price(position, seat), wagers_ahead * bet
        if_called = _winnings(position, pot, equities, implied, row) - price
        if_capped = _winnings(position, pot + live * more, equities, implied, row)
        margin = _CLEAR_MARGIN * (max(bet, price) if position.rules.stack else bet)
        # A big bet can drive out the players whose calls would have made the odds.
        if min(if_called, if_capped - price - more) > margin and not has_big_bets(position):
            likely &= ~(1 << FOLD)
        elif if_called < -margin:
            likely = 1 << FOLD
    return actions & likely
