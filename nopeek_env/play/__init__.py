"""People against bots: the game behind `nopeek play` and `nopeek serve`."""
