"""Hand histories: JSON Lines, one versioned hand a line. See docs/reference/formats.md."""

from nopeek_env.history.hand import Hand, Move
from nopeek_env.history.reading import read_hands
from nopeek_env.history.writing import HandWriter

__all__ = ["Hand", "HandWriter", "Move", "read_hands"]
