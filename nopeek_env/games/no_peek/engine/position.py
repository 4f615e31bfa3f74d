"""The record of all that is public at one table. It holds no face-down card.

The fields leave no padding, so equal positions are equal bytes. Those that only table stakes
use lie at the two ends, out of the way of the cache.
"""

import numpy as np

from nopeek_env.core.cards import NUM_CARDS

MAX_PLAYERS = 7
MAX_BET_SIZES = 8  # Fixed ones, and as many fractions of the pot.
MAX_STACK = 1_000_000
MAX_CHIPS_IN_PLAY = MAX_PLAYERS * MAX_STACK  # One seat can come to hold them all.

# Phases. The first two wait for a card, the third for an action.
UP_CARD, TURNING, BETTING, OVER = range(4)

# Further bet sizes add a bet and a raise each: see `kernel.wager`.
CHECK, BET, CALL, RAISE, FOLD = range(5)


RULES = np.dtype(
    [
        ("pot_bet_tops", np.uint16, (MAX_BET_SIZES,)),  # Fractions, so that rounding is exact.
        ("pot_bet_bottoms", np.uint16, (MAX_BET_SIZES,)),
        ("min_stack", np.int32),
        ("num_pot_bets", np.int8),
        ("all_in_bet", np.bool_),
        ("num_sizes", np.int16),  # Of all three kinds.
        ("bet_sizes", np.int32, (MAX_BET_SIZES,)),
        ("deck", np.int64),
        ("wild_cards", np.int64),
        ("bonus_cards", np.int64),
        ("ante", np.int32),
        ("chip_unit", np.int32),  # What 1.0 stands for in an observation.
        ("stack", np.int64),
        ("num_bet_sizes", np.int8),
        ("num_players", np.int8),
        ("cards_per_player", np.int8),
        ("max_raises", np.int8),
        ("bet_after_bust", np.bool_),
        ("open_fold", np.bool_),
        ("split_ties", np.bool_),
        ("up_card", np.bool_),
    ],
    align=True,
)

POSITION = np.dtype(
    [
        ("rules", RULES),
        ("showing", np.int64, (MAX_PLAYERS,)),
        ("unseen", np.int64),
        ("strength", np.int32, (MAX_PLAYERS,)),
        ("committed", np.int32, (MAX_PLAYERS,)),
        ("pot", np.int32),
        ("stake", np.int32),  # The most that a live seat has put in.
        ("up_strength", np.int32),  # The up-card's strength until it is beaten, then 0.
        ("live", np.int16),  # This and the next four are sets of seats.
        ("folded", np.int16),
        ("yet_to_act", np.int16),
        ("acted", np.int16),  # This round. Kept only with a stack.
        ("exhausted", np.int16),  # Those with no card left to turn.
        ("cards_left", np.int8, (MAX_PLAYERS,)),
        ("tie_order", np.int8, (MAX_PLAYERS,)),  # Of equal hands, the lowest got there first.
        ("stock_left", np.int8),
        ("up_card", np.int8),
        ("phase", np.int8),
        ("leader", np.int8),
        ("turner", np.int8),  # Who is turning cards, or last did.
        ("to_act", np.int8),
        ("bets", np.int8),  # Full bets and raises so far this round.
        ("min_size", np.int8),  # With no stack: the index in `bet_sizes` of the last of them.
        ("holder", np.int8, (NUM_CARDS,)),  # Of each showing card: 1 + its seat,
        ("place", np.int8, (NUM_CARDS,)),  # and how deep in the pile it lay.
        ("unused", np.int8, (4,)),
        ("last_full_wager", np.int32),  # With a stack: its chips, or else the smallest bet's.
        ("stacks", np.int32, (MAX_PLAYERS,)),  # What each seat started with.
    ],
    align=True,
)
