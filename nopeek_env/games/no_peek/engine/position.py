"""The record of all that is public at one table. It holds no face-down card.

Fields go widest first and leave no padding, so equal positions are equal bytes.
"""

import numpy as np

from nopeek_env.core.cards import NUM_CARDS

MAX_PLAYERS = 7
MAX_BET_SIZES = 8

# Phases. The first two wait for a card, the third for an action.
UP_CARD, TURNING, BETTING, OVER = range(4)

# Further bet sizes add a bet and a raise each: see `kernel.wager`.
CHECK, BET, CALL, RAISE, FOLD = range(5)

RULES = np.dtype(
    [
        ("deck", np.int64),
        ("wild_cards", np.int64),
        ("bonus_cards", np.int64),
        ("ante", np.int32),
        ("chip_unit", np.int32),  # What 1.0 stands for in an observation.
        ("bet_sizes", np.int16, (MAX_BET_SIZES,)),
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
        ("stake", np.int32),  # What a seat must have committed to stay in.
        ("up_strength", np.int32),  # The up-card's strength until it is beaten, then 0.
        ("live", np.int16),  # This and the next two are sets of seats.
        ("folded", np.int16),
        ("yet_to_act", np.int16),
        ("place", np.int8, (NUM_CARDS,)),  # How deep in its pile each showing card lay.
        ("cards_left", np.int8, (MAX_PLAYERS,)),
        ("stock_left", np.int8),
        ("up_card", np.int8),
        ("phase", np.int8),
        ("leader", np.int8),
        ("turner", np.int8),  # Who is turning cards, or last did.
        ("to_act", np.int8),
        ("bets", np.int8),  # Bets and raises so far this round.
        ("min_size", np.int8),  # Index in `bet_sizes` of the round's last bet or raise.
        ("unused", np.int8, (3,)),
    ],
    align=True,
)
