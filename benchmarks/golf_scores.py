"""Each Golf bot's score against itself, and its lead over three `heuristic` or `lookahead` bots."""

import argparse

import numpy as np

from measuring import margin_of_mean
from nopeek_env import arena, load_bot
from nopeek_env.golf import GolfBatchEnv, GolfRules

RULES = GolfRules(holes=1)
RIVALS = ("heuristic", "lookahead")


def against_itself(spec: str, holes: int, seed: int) -> tuple[float, float]:
    """Each table's first hole is one sample: counting later ones would favour short holes."""
    batch, bot = GolfBatchEnv(holes, RULES, observation="features"), load_bot(spec, seed, "golf")
    batch.reset(seed)
    scores = np.full(holes, np.nan)
    while (waiting := np.isnan(scores)).any():
        step = batch.step(bot.act_batch(batch.tables))
        scores[waiting & step.done] = step.scores[waiting & step.done].mean(axis=1)
    return scores.mean(), margin_of_mean(scores)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("bots", nargs="*", default=["random", *RIVALS, "ppo"])
    parser.add_argument("--holes", type=int, default=20_000)
    parser.add_argument("--seed", type=int, default=2027)
    options = parser.parse_args()
    for bot in options.bots:
        points, margin = against_itself(bot, options.holes, options.seed)
        figures = [f"{points:.2f} ± {margin:.2f} points a hole against itself"]
        for rival in (each for each in RIVALS if each != bot):
            match = arena.match(bot, rival, RULES, hands=options.holes, seed=options.seed)
            figures.append(f"{match.mean:+.2f} ± {match.margin:.2f} on {rival}")
        print(f"{bot}: {', '.join(figures)}", flush=True)


if __name__ == "__main__":
    main()
