"""The shipped bots and the code that trains them. Get a bot with `nopeek_env.load_bot`."""
