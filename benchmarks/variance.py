"""How many times fewer hands a match needs than plain dealing, and the gain per CPU-second.

Plain dealing gives every hand fresh cards and counts chips. It is batched like a match, and the
bot takes each seat equally often.
"""

import argparse
import time

import numpy as np

from measuring import margin_of_mean, met
from nopeek_env import Rules, arena, load_bot
from nopeek_env.games.no_peek.dealer import Dealer

TARGET = 25
BATCH = 1020


def plain_margin(a: str, b: str, rules: Rules, hands: int, seed: int) -> float:
    """Half the width of the 95% interval."""
    dealer, results = Dealer(rules, BATCH), []
    bots = load_bot(a, seed), load_bot(b, seed + 1)
    seats = dealer.every_table % rules.num_players
    dealer.seed(seed)
    for _ in range(hands // BATCH):
        dealer.deal(dealer.every_table)
        while not dealer.over.all():
            for bot, is_a in zip(bots, (True, False), strict=True):
                tables = np.flatnonzero(~dealer.over & ((dealer.to_act == seats) == is_a))
                if len(tables):
                    dealer.play(tables, bot.act_batch(dealer.tables(tables)))
        results.append(dealer.results(dealer.every_table)[dealer.every_table, seats])
    return margin_of_mean(results)


def compare(a: str, b: str, rules: Rules, hands: int, seed: int) -> None:
    started = time.process_time()
    plain = plain_margin(a, b, rules, hands, seed)
    halfway = time.process_time()
    match = arena.match(a, b, rules, hands=hands, seed=seed)
    cost = (time.process_time() - halfway) / (halfway - started)
    duplicate, adjusted = match.raw_ci95[1] - match.raw_mean, match.margin
    fewer = (plain / adjusted) ** 2
    print(
        f"{a} against {b}, {match.hands:,} hands: ±{plain:.3f} plain, ±{duplicate:.3f} on "
        f"duplicate deals, ±{adjusted:.3f} with luck removed too\n"
        f"  {fewer:.1f} times fewer hands (target {TARGET}: "
        f"{met(fewer >= TARGET)}), each at {cost:.2f} times the CPU time: "
        f"{fewer / cost:.1f} times the gain per CPU-second"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--hands", type=int, default=60 * BATCH)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--preset", default="classic")
    options = parser.parse_args()
    rules = Rules.from_preset(options.preset)
    plain_margin("heuristic", "equity", rules, BATCH, 0)  # Load the compiled code.
    arena.match("heuristic", "equity", rules, hands=12)
    for bot in ("heuristic", "caller"):
        compare(bot, "equity", rules, max(1, options.hands // BATCH) * BATCH, options.seed)


if __name__ == "__main__":
    main()
