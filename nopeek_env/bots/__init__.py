"""What a bot is, how one is found, and the bots that are only a file of weights."""
