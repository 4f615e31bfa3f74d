"""Whether matches would be sharper for their cost if values, and not equity alone, removed luck.

After each challenge this takes off the implied value that came, less its mean over some fresh
challenges. The real challenge and the fresh ones are alike in distribution, so that has mean zero
for any value function. It is on top of what a match does today: duplicate deals, and equity.
"""

import argparse
import time

import numpy as np

from nopeek_env import Rules, Tables, load_bot
from nopeek_env.core.dealer import RUN_OUTS
from nopeek_env.games.no_peek.dealer import Dealer
from nopeek_env.solver.values import endings, round_search
from nopeek_env.solver.values.network import shared_network

SAMPLING = endings.Sampling(run_outs=2048, shuffles=32)
CHUNK = 512


def implied_values(tables: Tables) -> np.ndarray:
    """By seat: its value under best play, less `equity * pot - chips put in`."""
    implied = np.zeros((len(tables), tables.rules.num_players))
    going_on = np.flatnonzero(~tables.is_over)
    for rows in np.split(going_on, range(CHUNK, len(going_on), CHUNK)):
        part, each = tables[rows], np.arange(len(rows))
        positions, best = part.records(), np.empty(len(rows), np.int64)
        found = endings.describe(positions, SAMPLING)
        values = np.zeros((len(rows), tables.rules.num_actions, implied.shape[1]))
        estimates = found.row_of, found.equities, shared_network().implied_values(found)
        round_search.search_all(
            positions, *estimates, round_search.NO_MISTAKES, False, best, values
        )
        equities = found.equities[found.row_of[each, positions["live"]], : implied.shape[1]]
        implied[rows] = values[each, best] - equities * part.pot[:, None] + part.committed
    return implied


def play(names: list[str], rules: Rules, deals: int, seed: int) -> tuple[np.ndarray, ...]:
    """The first bot's plain and luck-free results by seat and deal, and each challenge it met."""
    bots, plain, luck_free, met = [load_bot(name, seed) for name in names], [], [], {}
    for seat in range(rules.num_players):
        dealer = Dealer(rules, deals, RUN_OUTS)
        dealer.reset(seed)
        while not dealer.over.all():
            for bot, is_first in zip(bots, (True, False), strict=True):
                rows = np.flatnonzero(~dealer.over & ((dealer.to_act == seat) == is_first))
                if len(rows):
                    tables = dealer.tables(rows)
                    actions = bot.act_batch(tables)
                    dealer.play(rows, actions)
                    closed = tables.after(actions)
                    for row in np.flatnonzero(closed.is_chance & closed.live[:, seat]):
                        key = rows[row], closed[row], dealer.table(rows[row])
                        met.setdefault(key, np.zeros(rules.num_players))[seat] = 1
        plain.append(dealer.results(dealer.every_table)[:, seat])
        luck_free.append(dealer.standings(dealer.every_table)[:, seat])
    return np.array(plain), np.array(luck_free), met


def fresh_challenges(due: Tables, deals: np.ndarray, seed: int) -> Tables:
    """Turned from a second shuffle of each deal, so that its seatings share their noise too."""
    decks = np.random.default_rng(seed).random((deals.max() + 1, 52))
    positions = due.records()
    while len(rows := np.flatnonzero(Tables(positions).is_chance)):
        tables = Tables(positions.take(rows))
        cards = np.where(tables.unseen, decks[deals[rows]], -1).argmax(axis=1)
        positions[rows] = tables.after_card(cards).records()
    return Tables(positions)


def implied_luck(met: dict, deals: int, fresh: int, seed: int) -> np.ndarray:
    """By deal. A challenge that the bot met in every live seat cancels, and is skipped."""
    keys = [key for key, seats in met.items() if seats.sum() < sum(key[1].live)]
    rows, before, after = zip(*keys, strict=True)
    due = Tables.of(before)
    draws = (fresh_challenges(due, np.array(rows), seed * fresh + draw) for draw in range(fresh))
    expected = sum(map(implied_values, draws)) / fresh
    luck = (implied_values(Tables.of(after)) - expected) * [met[key] for key in keys]
    return np.bincount(rows, luck.mean(axis=1), deals)


def compare(names: list[str], rules: Rules, deals: int, seed: int) -> None:
    implied_luck(play(names, rules, 8, seed)[2], 8, 1, seed)  # Load the compiled code.
    started = time.process_time()
    plain, luck_free, met = play(names, rules, deals, seed)
    playing, today = time.process_time() - started, luck_free.mean(axis=0)
    print(f"{' against '.join(names)}, {plain.size:,} hands at {rules.num_players} seats")
    print(f"  equity: {plain.var() / len(plain) / today.var():.0f} times fewer hands than plain")
    for fresh in (2, 8) if rules.num_players > 2 else (2, 8, 32):
        started = time.process_time()
        luck = implied_luck(met, deals, fresh, seed)
        cost, gain = (
            1 + (time.process_time() - started) / playing,
            today.var() / (today - luck).var(),
        )
        print(
            f"  values, {fresh} fresh: {gain:.2f} times fewer again, at {cost:.2f} times the CPU "
            f"time: {gain / cost:.2f} per CPU-second. Mean taken off: "
            f"{luck.mean():+.4f} ± {1.96 * luck.std() / deals**0.5:.4f}"
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--bots", nargs=2, default=["expert", "ppo"])
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    for players, deals in {2: 4000, 6: 120}.items():
        compare(options.bots, Rules(num_players=players), deals, options.seed)


if __name__ == "__main__":
    main()
