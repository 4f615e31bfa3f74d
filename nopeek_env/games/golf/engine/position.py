"""The record of all that is public at one Golf table. It holds no face-down card.

Fields go widest first and leave no padding, so equal positions are equal bytes.
"""

import numpy as np

from nopeek_env.core.cards import NUM_CARDS

MAX_PLAYERS = 4
COLUMNS = 3
SLOTS = 2 * COLUMNS  # The top row from left to right, then the bottom row.
OPENING_CARDS = 2
FACE_DOWN = -1

POINTS = np.array([-2, 3, 4, 5, 6, 7, 8, 9, 10, 10, 10, 0, 1])  # By rank, deuce first.

# Phases. The first four wait for an action, or for the card that it turns. SCORING waits for the
# cards still face down, and DEALING for a hole's first discard.
OPENING, DRAWING, DREW_STOCK, TOOK_DISCARD, SCORING, DEALING, OVER = range(7)

# An action below SLOTS names a slot: to turn up in the opening, and later to swap into.
DRAW_STOCK, TAKE_DISCARD, DISCARD, NUM_ACTIONS = range(SLOTS, SLOTS + 4)

RULES = np.dtype(
    [
        ("holes", np.int16),
        ("max_turns", np.int16),
        ("num_players", np.int8),
        ("last_turns", np.bool_),
        ("unused", np.int16),
    ],
    align=True,
)

POSITION = np.dtype(
    [
        ("rules", RULES),
        ("unseen", np.int64),  # Cards that nobody has seen this hole.
        ("restocked", np.int64),  # The cards in a remade stock, which were all seen as discards.
        ("totals", np.int32, (MAX_PLAYERS,)),
        ("scores", np.int16, (MAX_PLAYERS,)),  # Of the last hole scored.
        ("holes_played", np.int16),
        ("turns", np.int16),  # Finished this hole, by all players together.
        ("stock_left", np.int16),
        ("num_discards", np.int16),
        ("grids", np.int8, (MAX_PLAYERS, SLOTS)),
        ("scored_grids", np.int8, (MAX_PLAYERS, SLOTS)),  # Of the last hole scored.
        ("discards", np.int8, (NUM_CARDS,)),  # Bottom card first.
        ("phase", np.int8),
        ("first_seat", np.int8),
        ("to_act", np.int8),
        ("went_out", np.int8),  # The first to have six cards up.
        ("held", np.int8),
        # While a card is due: whose it is, and its slot or DRAW_STOCK. Otherwise NOBODY and 0.
        ("due_seat", np.int8),
        ("due_slot", np.int8),
        ("unused", np.int8, (5,)),
    ],
    align=True,
)
