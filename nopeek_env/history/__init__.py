"""Hand histories: JSON Lines, one versioned hand a line. See docs/reference/formats.md."""

from nopeek_env.history.hand import Hand
from nopeek_env.history.reading import read_hands
from nopeek_env.history.writing import HandWriter

__all__ = ["Hand", "HandWriter", "read_hands"]
