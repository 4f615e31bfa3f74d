"""Time exact solutions, each in a new process, and check them against play.

    python benchmarks/solving.py [--five RANKS] [--hands 4000000] [--responses]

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
from nopeek_env.solver import exploit, solve

MINI = Rules.from_preset("mini")
MINI_THREE = Rules.from_preset("mini_three")
BOTS = ("optimal", "ppo", "heuristic", "caller", "maniac", "random")
TABLES = 100_000


def measure(rules: Rules, bot: str | None) -> float:
    return exploit(bot, rules, exact=True).exploitability if bot else solve(rules).value


def cost(rules: Rules, bot: str | None = None) -> tuple[float, float, float]:
    """Seat 0's value or the bot's exploitability, CPU seconds once compiled, and peak MB."""
    measure(Rules(rules.num_players, 1, num_ranks=2, max_raises=0), bot)
    started = time.process_time()
    value = measure(rules, bot)
    seconds, peak = time.process_time() - started, resource.getrusage(resource.RUSAGE_SELF)
    return value, seconds, peak.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)


def report(name: str, rules: Rules, target: float | None, bot: str | None = None) -> None:
    with multiprocessing.get_context("spawn").Pool(1) as pool:
        value, seconds, megabytes = pool.apply(cost, [rules, bot])
    verdict = f"  (target {target} s: {met(seconds < target)})" if target else ""
    print(f"{name}: {value:+.7f} in {seconds:.3f} s and {megabytes:,.0f} MB{verdict}", flush=True)


def self_play(rules: Rules, hands: int) -> tuple[float, float]:
    """Seat 0's plain chips a hand among `optimal` bots, and the 95% margin."""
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
    parser.add_argument("--responses", action="store_true", help="add exact best responses")
    options = parser.parse_args()

    games = [("mini", MINI, 2), ("mini_three", MINI_THREE, 2)]
    games += [(f"52 cards, {n} each", Rules(2, n), 60) for n in (3, 4)]
    games += [("52 cards, 2 each, 3 seats", Rules(3, 2), 60)]
    if options.five:
        games.append((f"{4 * options.five} cards, 5 each", Rules(2, 5, options.five), None))
    for rules in (MINI, MINI_THREE):  # Compiling would count towards a worker's memory.
        cost(rules)
    for game in games:
        report(*game)
    for bot in BOTS if options.responses else ():
        for name, rules, _ in games[:2]:
            report(f"{name}, exploitability of {bot}", rules, None, bot)

    for name, rules, _ in games[:3] if options.hands else ():
        mean, margin = self_play(rules, options.hands)
        error = (mean - solve(rules).value) / margin
        print(f"{name}, self-play: {mean:+.4f} ± {margin:.4f}, {error:+.2f} margins from the value")


if __name__ == "__main__":
    main()
