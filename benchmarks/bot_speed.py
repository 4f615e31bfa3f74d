"""Milliseconds that each shipped bot takes for a decision, in a batch at tables of its own kind."""

import time

from nopeek_env import BatchEnv, load_bot

TABLES, STEPS = 256, 60


def milliseconds(name: str, players: int) -> float:
    env, bot, thinking = BatchEnv(TABLES, num_players=players), load_bot(name, seed=0), 0.0
    env.reset(seed=0)
    env.step(bot.act_batch(env.tables))  # Compile.
    for _ in range(STEPS):
        tables, started = env.tables, time.process_time()
        actions = bot.act_batch(tables)
        thinking += time.process_time() - started
        env.step(actions)
    return 1000 * thinking / (TABLES * STEPS)


if __name__ == "__main__":
    for bot_name in ("heuristic", "equity", "ppo", "expert", "equilibrium"):
        taken = (f"{milliseconds(bot_name, seats):.4f} ms at {seats} seats" for seats in (2, 6))
        print(f"{bot_name}: {', '.join(taken)}")
