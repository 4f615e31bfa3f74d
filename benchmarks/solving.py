"""Time exact solutions, each in a new process, and check them against play.

    python benchmarks/solving.py [--five RANKS] [--hands 4000000]

`--five 13` adds five cards each from the whole deck, which takes minutes and about 4 GB.
"""

import argparse
import multiprocessing
import resource
import sys
import time

import numpy as np

from measuring import margin_of_mean, met
from nopeek_env import Rules, load_bot
from nopeek_env.games.no_peek.dealer import Dealer
from nopeek_env.solver import solve

MINI = Rules.from_preset("mini")
TABLES = 100_000


def cost(rules: Rules) -> tuple[float, float, float]:
    """The value, the CPU seconds once compiled, and the process's peak memory in MB."""
    solve(Rules(num_players=2, cards_per_player=1))
    started = time.process_time()
    value = solve(rules, progress=True).value
    seconds, peak = time.process_time() - started, resource.getrusage(resource.RUSAGE_SELF)
    return value, seconds, peak.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)


def self_play(rules: Rules, hands: int) -> tuple[float, float]:
    """Seat 0's plain chips a hand between two `optimal` bots, and the 95% margin."""
    dealer, bot, results = Dealer(rules, TABLES), load_bot("optimal"), []
    for seed in range(max(1, hands // TABLES)):
        dealer.reset(seed)
        while len(playing := dealer.every_table[~dealer.over]):
            dealer.play(playing, bot.act_batch(dealer.tables(playing)))
        results.append(dealer.results(dealer.every_table)[:, 0])
    chips = np.concatenate(results)
    return chips.mean(), margin_of_mean(chips)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--five", type=int, metavar="RANKS", help="add five cards each")
    parser.add_argument("--hands", type=int, default=4_000_000, help="of self-play; 0 for none")
    options = parser.parse_args()

    games = [("mini", MINI, 2), *((f"52 cards, {n} each", Rules(2, n), 60) for n in (3, 4))]
    if options.five:
        games.append((f"{4 * options.five} cards, 5 each", Rules(2, 5, options.five), None))
    cost(MINI)  # Compiling would count towards a worker's memory.
    for name, rules, target in games:
        with multiprocessing.get_context("spawn").Pool(1) as pool:
            value, seconds, megabytes = pool.apply(cost, [rules])
        verdict = f"  (target {target} s: {met(seconds < target)})" if target else ""
        print(f"{name}: {value:+.7f} in {seconds:.3f} s and {megabytes:,.0f} MB{verdict}")

    for name, rules, _ in games[:2] if options.hands else ():
        mean, margin = self_play(rules, options.hands)
        error = (mean - solve(rules).value) / margin
        print(f"{name}, self-play: {mean:+.4f} ± {margin:.4f}, {error:+.2f} margins from the value")


if __name__ == "__main__":
    main()
