"""How `caller`, `maniac`, `heuristic`, `equity` and `random` decide, in compiled code."""

import numpy as np

from nopeek_env.core.dealer import RUN_OUTS
from nopeek_env.core.engine.arrays import Floats, Ints, Record, Records
from nopeek_env.core.engine.bits import count_bits, every_seat, has_bit, lowest_bit
from nopeek_env.core.engine.compiled import compiled, inlined
from nopeek_env.core.engine.rng import draw_card
from nopeek_env.games.no_peek.engine import equity, feature_view, kernel, table_stakes
from nopeek_env.games.no_peek.engine.position import CALL, CHECK, FOLD, MAX_PLAYERS
from nopeek_env.games.no_peek.engine.ranking import CATEGORY_SHIFT

# The last two are for training. `SHOWN_EQUITY + n` is `equity` playing from the n run-outs behind
# the `features` observation, which serve a whole betting round.
CALLER, MANIAC, HEURISTIC, EQUITY, RANDOM, SHOWN_EQUITY = range(6)

# Exact equities are sums of fractions, so one that meets a threshold may miss it by rounding.
_ROUNDING = 1e-12

# `heuristic` counts hands in steps: nothing, a pair, two pair, trips, a straight, and so on.
CARDS_PER_STEP = 4  # About this many face-down cards improve a hand by one step.
CARDS_PER_STEP_WITH_WILDS = 2
CLEAR_LEAD = 0.75
HOPELESS = 1.5
BIG_POT = 20  # In calls.


@compiled
def decide_all(
    strategy: int, memo: Records, positions: Records, seeds: Ints, actions: Ints
) -> None:
    equities = np.empty(MAX_PLAYERS)
    for table in range(len(positions)):
        actions[table] = decide(strategy, positions[table], seeds[table], memo, equities)


@compiled
def decide(strategy: int, position: Record, seed: int, memo: Records, equities: Floats) -> int:
    if strategy == CALLER:
        return kernel.passive_action(position)
    if strategy == RANDOM:
        return draw_card(seed, kernel.legal_actions(position))
    if strategy == MANIAC:
        return _smallest_wager(position)
    if strategy == HEURISTIC:
        return _by_rules_of_thumb(position)
    if strategy == EQUITY:
        first = equity.first_to_turn(position)
        equity.estimate(position, position.live, first, RUN_OUTS, seed, equities)
    else:
        feature_view.recall_equity(position, position.live, strategy - SHOWN_EQUITY, memo, equities)
    return _by_equity(position, equities[position.to_act])


@compiled
def _smallest_wager(position: Record) -> int:
    """Or a check or call, if none is legal. A fraction of the pot can be less than a fixed size."""
    wagers = kernel.legal_actions(position) & ~(1 << CHECK | 1 << CALL | 1 << FOLD)
    smallest = lowest_bit(wagers) if wagers else kernel.passive_action(position)
    while wagers:
        if kernel.cost(position, lowest_bit(wagers)) < kernel.cost(position, smallest):
            smallest = lowest_bit(wagers)
        wagers &= wagers - 1
    return smallest


@inlined
def _by_equity(position: Record, share: float) -> int:
    if share > 1 / count_bits(position.live) + _ROUNDING:
        return _smallest_wager(position)
    price = kernel.price(position, position.to_act)
    pot_odds = price / (table_stakes.winnable(position, position.to_act) + price)
    return FOLD if share < pot_odds - _ROUNDING else kernel.passive_action(position)


@inlined
def _promise(position: Record, seat: int) -> float:
    per_step = CARDS_PER_STEP_WITH_WILDS if position.rules.wild_cards else CARDS_PER_STEP
    return float((position.strength[seat] >> CATEGORY_SHIFT) + position.cards_left[seat] / per_step)


@inlined
def _by_rules_of_thumb(position: Record) -> int:
    seat, margin = position.to_act, np.inf
    for rival in every_seat(position):
        if rival != seat and has_bit(position.live, rival):
            margin = min(margin, _promise(position, seat) - _promise(position, rival))
    leads, price = position.leader == seat, kernel.price(position, seat)

    # Bet the lead while nobody promises more, and raise only when well ahead.
    if (leads and margin >= 0 and price == 0) or margin >= CLEAR_LEAD:
        return _smallest_wager(position)
    # Don't pay to chase a hand that is out of reach, though a big pot is worth a stretch.
    stretch = position.pot >= BIG_POT * price
    is_hopeless = price > 0 and not leads and margin <= -HOPELESS - stretch
    return FOLD if is_hopeless else kernel.passive_action(position)
