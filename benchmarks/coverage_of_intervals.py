"""How often a match's 95% interval covers the exact value, on the `mini` preset.

The exact value comes from playing every deal. Suits never matter in `mini`, so a deal is a
sequence of ranks, weighted by the ways to suit it. That needs bots that do not play at random.
"""

import argparse
import itertools
import math

import numpy as np

from measuring import margin_of_mean, met
from nopeek_env import Rules, arena, load_bot
from nopeek_env.core.cards import parse_card
from nopeek_env.games.no_peek.dealer import Dealer

MINI = Rules.from_preset("mini")
TARGET = (0.93, 0.97)
CASES = (
    ("heuristic", "caller", {"hands": 200}),
    ("heuristic", "caller", {"hands": 2000}),
    ("heuristic", "maniac", {"hands": 2000}),
    ("heuristic", "maniac", {"precision": 0.06}),
)


def every_deal() -> tuple[list[list[int]], list[int]]:
    """The cards dealt, and how many real deals each row stands for."""
    by_rank = {card[0]: [parse_card(c) for c in MINI.deck if c[0] == card[0]] for card in MINI.deck}
    deals, weights = [], []
    for ranks in itertools.product(by_rank, repeat=MINI.num_players * MINI.cards_per_player):
        if ways := math.prod(math.perm(MINI.num_suits, ranks.count(rank)) for rank in by_rank):
            deals.append([by_rank[rank][ranks[:at].count(rank)] for at, rank in enumerate(ranks)])
            weights.append(ways)
    return deals, weights


def exact_value(a: str, b: str) -> float:
    deals, weights = every_deal()
    dealer, bots, values = Dealer(MINI, len(deals)), (load_bot(a), load_bot(b)), []
    for seat in range(2):
        dealer.deals["cards"][:, : len(deals[0])] = deals
        dealer.deals["stacked"] = len(deals[0])
        dealer.deal(dealer.every_table)
        while not dealer.over.all():
            for bot, own in zip(bots, (seat, 1 - seat), strict=True):
                if len(tables := np.flatnonzero(dealer.to_act == own)):
                    dealer.play(tables, bot.act_batch(dealer.tables(tables)))
        values.append(np.average(dealer.results(dealer.every_table)[:, seat], weights=weights))
    return float(np.mean(values))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=1000)
    runs = parser.parse_args().runs
    for case, (a, b, length) in enumerate(CASES):
        truth = exact_value(a, b)
        seeds = range(case * runs, (case + 1) * runs)
        matches = [arena.match(a, b, MINI, seed=seed, **length) for seed in seeds]
        covered = np.mean([each.ci95[0] <= truth <= each.ci95[1] for each in matches])
        raw = np.mean([each.raw_ci95[0] <= truth <= each.raw_ci95[1] for each in matches])
        means = [each.mean for each in matches]
        verdict = met(TARGET[0] <= covered <= TARGET[1])
        print(
            f"{a} against {b}, {length}, {np.mean([each.hands for each in matches]):,.0f} hands: "
            f"exactly {truth:+.4f}, on average {np.mean(means):+.4f} "
            f"± {margin_of_mean(means):.4f}\n"
            f"  covered in {covered:.1%} of {runs:,} runs (target 93 to 97%: {verdict}); "
            f"the raw interval in {raw:.1%}",
            flush=True,
        )


if __name__ == "__main__":
    main()
