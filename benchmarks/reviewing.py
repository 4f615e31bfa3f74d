"""How far reviews can be trusted, and how fast they are. Name some parts to run only those.

classic, table_stakes: ppo's 20 costliest mistakes, played out again on fresh cards by the
    `equilibrium` bot in a `BatchEnv`, apart from a review's own play-outs.
solved: the prices from play-outs, against the solver's.
matches: what a review says that a bot earned, against a match.
names: a history with 20,000 names, against one with two.
"""

import argparse
import dataclasses
import functools
import json
import time
import warnings

import numpy as np

from measuring import met
from nopeek_env import BatchEnv, Rules, Table, Tables, arena, load_bot
from nopeek_env.arena.settings import ContestSettings
from nopeek_env.core.engine.arrays import Floats
from nopeek_env.solver import endgame, review
from nopeek_env.solver.reviewing import reports
from nopeek_env.solver.reviewing.review import entered, play_hands
from nopeek_env.solver.values.network import Outcomes, ValueNetwork

PLAY_OUTS, COSTLIEST = 768, 20


def play_on(table: Table, action: int, seed: int) -> Floats:
    """The mover's luck-free rewards from here. A seed deals the same cards after any action."""
    env, bot = BatchEnv(PLAY_OUTS, table.rules, reward="luck_free"), load_bot("equilibrium")
    env.reset(seed=seed, options={"table": table})
    step = env.step(np.full(PLAY_OUTS, action))
    total, playing = step.rewards[:, table.to_act].astype(float), ~step.done
    while (playing := playing & env.tables.live[:, table.to_act]).any():
        actions = step.action_mask.argmax(axis=1)
        actions[playing] = bot.act_batch(env.tables[np.flatnonzero(playing)])
        step = env.step(actions)
        total += step.rewards[:, table.to_act] * playing
        playing &= ~step.done
    return total


def costliest(preset: str, options: argparse.Namespace) -> None:
    started = time.process_time()
    found = review(options.bot, preset, hands=300, mistakes=COSTLIEST, seed=options.seed)
    print(f"300 hands of {preset}, reviewed in {time.process_time() - started:.0f} CPU-seconds")
    print(f"  {found.spot_check}")
    samples = np.array(
        [
            play_on(each.table, each.best, seed) - play_on(each.table, each.played, seed)
            for seed, each in enumerate(found.mistakes, options.seed + 1)
        ]
    )
    costs, errors = samples.mean(axis=1), samples.std(axis=1, ddof=1) / np.sqrt(PLAY_OUTS)
    real, price = (costs > errors + 1e-6).sum(), np.mean([each.cost for each in found.mistakes])
    print(f"  {real} of {len(costs)} cost more than their standard error: {met(real >= 17)}")
    off = costs.mean() / price - 1
    print(
        f"  priced at {price:.2f} chips each, and played out again, {costs.mean():.2f} "
        f"({off:+.0%}): {met(abs(off) <= 0.2)}"
    )


class Unsure(ValueNetwork):
    """It calls no value exact, so that every mistake is played out, and to the end."""

    def outcomes(self, tables: Tables) -> Outcomes:
        return super().outcomes(tables)._replace(exact=np.zeros(len(tables), np.bool_))


def solved(options: argparse.Namespace) -> None:
    games = {
        "mini": Rules.from_preset("mini"),
        "mini with stacks": Rules.from_preset("mini", stack=8, all_in_bet=True),
        "mini_three": Rules.from_preset("mini_three"),
    }
    for name, rules in games.items():
        hands, seed = 100, options.seed
        found = review("random", rules, hands=hands, mistakes=hands, network=Unsure(), seed=seed)
        mistakes = found.mistakes
        values = endgame(Tables.of(each.table for each in mistakes), 1e8).values
        exact = [
            row[each.best] - row[each.played] for row, each in zip(values, mistakes, strict=True)
        ]
        lows, highs = np.array([each.ci95 for each in mistakes]).T
        print(
            f"{name}: {len(exact)} mistakes priced at {np.mean((lows + highs) / 2):.3f}, and "
            f"solved at {np.mean(exact):.3f}. The intervals hold "
            f"{((lows <= exact) & (exact <= highs)).sum()}."
        )


def matches(options: argparse.Namespace) -> None:
    for players in options.players:
        rules = Rules.from_preset(options.preset, num_players=players)
        for bot in options.bots:
            hands, opponent, seed = options.hands, options.opponent, options.seed
            found = review(bot, rules, opponent=opponent, hands=hands, mistakes=0, seed=seed)
            own, other = sorted(found.players, key=lambda player: player.name != bot)
            match = arena.match(bot, opponent, rules, hands=options.match_hands, seed=seed + 1)
            off = own.earned / match.mean - 1
            print(
                f"{bot} against {opponent}, {players} seats: earned {own.earned:+.3f} "
                f"± {own.earned_ci95[1] - own.earned:.3f}, and a match gives {match.mean:+.3f} "
                f"± {match.margin:.3f} ({off:+.0%}): {met(abs(off) <= 0.15)}. "
                f"The losses are {own.lost_per_hand:.3f} and {other.lost_per_hand:.3f}."
            )


def names(options: argparse.Namespace) -> None:
    settings = ContestSettings(seed=options.seed)
    rules = Rules.from_preset("mini")  # Its hands are quick, so that they hide no cost of names.
    two = list(play_hands(entered("caller", "heuristic"), rules, 10_000, settings))
    many = [
        dataclasses.replace(hand, players=(f"{number}a", f"{number}b"))
        for number, hand in enumerate(two)
    ]
    for label, hands in {"2": two, "20,000": many}.items():
        started = time.process_time()
        found = review(hands)
        list(reports.review_text(found))
        json.dumps(reports.review_json(found), indent=2)
        print(f"10,000 hands of mini, {label} names: {time.process_time() - started:.1f} s")


PARTS = {
    "classic": functools.partial(costliest, "classic"),
    "table_stakes": functools.partial(costliest, "table_stakes"),
    "solved": solved,
    "matches": matches,
    "names": names,
}


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("parts", nargs="*", metavar="PART", help=", ".join(PARTS))
    parser.add_argument("--bot", default="ppo", help="whose costliest mistakes to play out")
    parser.add_argument("--seed", type=int, default=2026)
    matching = parser.add_argument_group("for matches")
    matching.add_argument("--preset", default="classic")
    matching.add_argument("--players", type=int, nargs="+", default=[6])
    matching.add_argument("--bots", nargs="+", default=["ppo", "heuristic", "caller"])
    matching.add_argument("--opponent", default="equity")
    matching.add_argument("--hands", type=int, default=3000)
    matching.add_argument("--match-hands", type=int, default=30_000)
    options = parser.parse_args()
    if unknown := set(options.parts) - set(PARTS):
        parser.error(f"there is no part {unknown.pop()}")
    warnings.filterwarnings("ignore", ".* was not trained")
    review("ppo", "heads_up", hands=10, mistakes=0)  # Load the compiled code.
    for part in options.parts or PARTS:
        started = time.process_time()
        PARTS[part](options)
        print(f"({part} took {time.process_time() - started:.0f} CPU-seconds)", flush=True)


if __name__ == "__main__":
    main()
