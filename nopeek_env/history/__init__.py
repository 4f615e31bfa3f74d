"""Hand histories: JSON Lines, one versioned hand a line. See docs/reference/formats.md.

    with HandWriter(path) as writer:                    # refuses a file that holds anything
        writer.write(Hand.of(table, players, actions))  # a finished Table, names by seat, ints

A worker process can return `hand.to_line()` strings, for its parent to pass to `write_lines`.
"""

from nopeek_env.history.hand import Hand
from nopeek_env.history.reading import read_hands
from nopeek_env.history.writing import HandWriter

__all__ = ["Hand", "HandWriter", "read_hands"]
