"""Play random legal actions under random rules, and check the invariants at every decision.

    python benchmarks/endurance.py [--decisions 100000000] [--seed 0]

The checks are plain NumPy and share no code with the engine. A failure names the invariant, the
rules, the seed and the table.
"""

import argparse
import dataclasses
import random
import time
from collections import Counter
from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray
from rich.console import Console
from rich.progress import Progress

from nopeek_env import Action, BatchEnv, Rules, Tables
from nopeek_env.core.cards import RANKS
from nopeek_env.core.dealer import Step
from nopeek_env.games.no_peek.rules import MAX_CHIPS, MAX_RAISES, PRESETS, SWITCHES

Array = NDArray[Any]
Checks = Iterator[tuple[str, Array]]  # An invariant, and where it holds; tables on the last axis.


def random_rules(generator: random.Random) -> Rules:
    """Now and then a preset, and otherwise any legal mix of options, out to the limits."""
    if generator.random() < 0.1:
        return Rules.from_preset(generator.choice(list(PRESETS)))
    while True:
        num_ranks = generator.choice([13, generator.randint(2, 13)])
        most_chips = generator.choice([10, MAX_CHIPS])
        wild_ranks, bonus_ranks = (
            "".join(generator.choices(RANKS[-num_ranks:], k=generator.choice([0, 0, 1, 2, 4, 30])))
            for _ in range(2)
        )
        stack = generator.choice([0, generator.randint(2, 40 * most_chips)])
        fractions = generator.sample([0.1, 1 / 3, 0.5, 0.7, 1, 2], generator.randint(0, 4))
        try:
            return Rules(
                stack=stack,
                min_stack=generator.randint(0, stack) // generator.choice([1, 8]),
                pot_bets=sorted(fractions) if stack else (),
                num_players=generator.randint(2, 7),
                cards_per_player=generator.randint(1, 7),
                num_ranks=num_ranks,
                num_suits=generator.choice([4, generator.randint(1, 4)]),
                ante=generator.randint(1, most_chips),
                bet_sizes=tuple(
                    sorted(generator.sample(range(1, most_chips + 1), generator.randint(1, 8)))
                ),
                max_raises=generator.choice([0, 1, 2, 3, 4, MAX_RAISES]),
                wild_ranks=wild_ranks,
                bonus_ranks=bonus_ranks,
                **{name: generator.random() < 0.5 for name in SWITCHES},
            )
        except ValueError:
            continue


class Snapshot:
    """The tables' fields, by seat and then by table: NumPy is quickest that way round."""

    def __init__(self, tables: Tables) -> None:
        def by_seat(values: Array) -> Array:
            return np.ascontiguousarray(values.T[: tables.rules.num_players])

        positions = tables.records()
        self.live, self.committed = by_seat(tables.live), by_seat(tables.committed)
        self.cards_left, self.strengths = by_seat(tables.cards_left), by_seat(tables.strengths)
        self.showing, self.unseen = by_seat(positions["showing"]), positions["unseen"].copy()
        self.stock_left = positions["stock_left"].astype(np.int64)
        self.pot, self.to_call = tables.pot, tables.to_call
        self.behind, self.costs = by_seat(tables.behind), tables.costs
        self.leader, self.to_act = tables.leader, tables.to_act
        self.actor = np.arange(len(self.live))[:, None] == self.to_act


def position_checks(rules: Rules, now: Snapshot) -> Checks:
    shown = np.bitwise_or.reduce(now.showing)
    unseen = np.bitwise_count(now.unseen)
    yield "no card is in two places", (now.showing.sum(0) == shown) & (shown & now.unseen == 0)
    yield "no card is lost", np.bitwise_count(shown) + unseen + rules.up_card == len(rules.deck)
    yield "unseen cards are face down", unseen == now.cards_left.sum(0) + now.stock_left
    yield "no pile is overdrawn", (now.cards_left >= 0) & (now.stock_left >= 0)
    yield "the pot is what was put in", now.pot == now.committed.sum(0)
    short = now.committed.max(0) - (now.committed * now.actor).sum(0)
    behind = np.where(now.actor, now.behind, 0).sum(0)
    yield "the price levels the chips, or takes all", now.to_call == np.minimum(short, behind)
    yield "nobody puts in more than a stack", now.behind >= 0
    yield "an all-in never acts", behind > 0
    yield "a decision has two live players", now.live.sum(0) >= 2
    yield "a live player is to act", (now.live & now.actor).any(0)

    live_strengths = now.strengths * now.live
    best = live_strengths.max(0)
    leading = (live_strengths == best) & (best > 0)
    if rules.stack:  # A beaten or equal hand may stay in for a side pot.
        is_leader = np.arange(len(leading))[:, None] == now.leader
        yield "the best live hand leads", (leading & is_leader).any(0) == (best > 0)
        return
    yield "the best live hand leads", now.leader == np.where(best > 0, leading.argmax(0), -1)
    yield "only split_ties allows a tie", (leading.sum(0) <= 1) | rules.split_ties
    yield "a beaten player with no cards is out", leading | ~now.live | (now.cards_left > 0)


def offer_checks(env: BatchEnv, now: Snapshot, step: Step) -> Checks:
    mask, facing_bet = np.ascontiguousarray(step.action_mask.T) == 1, now.to_call > 0
    bets = mask[[Action.BET, *range(5, len(mask), 2)]]
    raises = mask[[Action.RAISE, *range(6, len(mask), 2)]]
    yield "the seat observed is to act", step.seat == now.to_act
    yield "check needs no bet to face", mask[Action.CHECK] != facing_bet
    yield "bet needs no bet to face", bets <= ~facing_bet
    yield "call needs a bet to face", mask[Action.CALL] == facing_bet
    yield "raise needs a bet to face", raises <= facing_bet
    if env.rules.stack:
        wagers = np.sort(now.costs[:, [Action.BET, *range(3, len(mask))]].T, axis=0)
        yield "no two wagers cost the same", (wagers[:-1] < wagers[1:]) | (wagers[1:] == 0)
    else:
        yield (
            "every bet is open, and larger raises stay so",
            np.vstack([bets | facing_bet, raises[:-1] <= raises[1:]]),
        )
    yield "fold follows open_fold", mask[Action.FOLD] == (facing_bet | env.rules.open_fold)
    space, rows = env.observation_space, step.observation
    yield "observations lie in their space", ((space.low <= rows) & (rows <= space.high)).T


def step_checks(
    rules: Rules, before: Snapshot, actions: Array, now: Snapshot, step: Step, for_chips: bool
) -> Checks:
    folded, cost = actions == Action.FOLD, before.costs[np.arange(len(actions)), actions]
    if not rules.stack:
        sizes = np.array([0, rules.bet_sizes[0], 0, rules.bet_sizes[0], 0])
        sizes = np.append(sizes, np.repeat(rules.bet_sizes[1:], 2)).astype(np.int64)
        yield "a wager adds its size", cost == ~folded * (before.to_call + sizes[actions])
    committed = before.committed + before.actor * cost
    all_in = before.behind == before.actor * cost
    stayed, done = before.live & ~(before.actor & folded), step.done
    yield "an action costs its price", now.committed == np.where(done, rules.ante, committed)
    yield "nobody comes back in", (now.live <= stayed) | done
    yield "turned cards stay turned", (before.showing & ~now.showing == 0) | done
    yield "hands only improve", (now.strengths >= before.strengths) | done
    yield (
        "cards are turned with the chips level",
        ((now.unseen == before.unseen) | done | (committed == committed.max(0)) | ~stayed | all_in),
    )

    rewards, tolerance = np.ascontiguousarray(step.rewards.T), 1e-9 * committed.sum(0)
    yield "chips are conserved", abs(rewards.sum(0)) <= tolerance
    if for_chips:
        winnings = rewards + committed
        winners = winnings > tolerance
        share = committed.sum(0) / np.maximum(winners.sum(0), 1)
        yield "chips are paid at the end", (rewards == 0) | done
        if rules.stack:
            within_reach = np.minimum(committed[:, None], committed).sum(1)
            yield "whole chips are paid", winnings == winnings.round()
            yield (
                "nobody wins chips that they did not match",
                ~done | (winnings <= within_reach * stayed),
            )
            yield "nobody loses more than they put in", winnings >= 0
            return
        yield (
            "live players share the pot evenly",
            ~done | ((abs(winnings - share * winners) <= tolerance) & (winners <= stayed)),
        )
        yield "only split_ties shares a pot", ~done | (winners.sum(0) == 1) | rules.split_ties


class InvariantError(Exception):
    pass


def enforce(checks: Checks, tables: Tables) -> None:
    for invariant, holds in checks:
        if not holds.all():
            table = int(np.argwhere(~holds)[0, -1])
            raise InvariantError(f"{invariant}: not so at table {table}, {tables[table]}")


@dataclasses.dataclass(frozen=True)
class Stretch:
    """Some play under one set of rules. Its repr is all that is needed to run it again."""

    rules: Rules
    seed: int
    tables: int
    steps: int
    fold_weight: float  # Rare folds make deep hands.
    for_chips: bool

    def run(self) -> Counter[str]:
        options = {} if self.for_chips else {"observation": "features", "reward": "luck_free"}
        env = BatchEnv(self.tables, self.rules, **options)
        rules, generator = self.rules, np.random.default_rng(self.seed)
        step, now = env.reset(self.seed), Snapshot(env.tables)
        weights = np.ones((rules.num_actions, 1))
        weights[Action.FOLD] = self.fold_weight
        # A round follows a new card, and each seat acts once between wagers, full or not.
        longest_hand = (
            len(rules.deck) * rules.num_players * (rules.max_raises + 2 + rules.num_players)
        )
        length, hands = np.zeros(self.tables, np.int64), 0
        for _ in range(self.steps):
            running = np.cumsum(np.ascontiguousarray(step.action_mask.T) * weights, axis=0)
            actions = (running <= generator.random(self.tables) * running[-1]).sum(0)
            step, tables = env.step(actions), env.tables
            before, now = now, Snapshot(tables)
            length = np.where(step.done, 0, length + 1)
            hands += int(step.done.sum())
            enforce(position_checks(rules, now), tables)
            enforce(offer_checks(env, now, step), tables)
            enforce(step_checks(rules, before, actions, now, step, self.for_chips), tables)
            enforce(iter([("every hand ends", length < longest_hand)]), tables)
        return Counter(decisions=self.tables * self.steps, hands=hands, stretches=1)


def endure(decisions: int, seed: int, tables: int = 1024) -> Iterator[Counter[str]]:
    """The running totals after each stretch, until `decisions` are made."""
    generator, totals = random.Random(seed), Counter[str]()
    while totals["decisions"] < decisions:
        for_chips = generator.random() < 0.8
        stretch = Stretch(
            random_rules(generator),
            seed=generator.getrandbits(32),
            tables=tables if for_chips else max(1, tables // 32),  # Equity costs far more.
            steps=generator.choice([50, 100, 400]),
            fold_weight=generator.choice([0.01, 0.1, 1.0]),
            for_chips=for_chips,
        )
        try:
            totals += stretch.run()
        except Exception as error:
            error.add_note(f"in {stretch}")
            raise
        yield totals


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--decisions", type=int, default=100_000_000)
    parser.add_argument("--seed", type=int, default=0)
    arguments, started, totals = parser.parse_args(), time.process_time(), Counter[str]()
    with Progress(console=Console(stderr=True), transient=True) as progress:
        task = progress.add_task("Playing", total=arguments.decisions)
        for totals in endure(arguments.decisions, arguments.seed):
            progress.update(task, completed=totals["decisions"])
    print(
        f"Every invariant held over {totals['decisions']:,} decisions: {totals['hands']:,} hands "
        f"under {totals['stretches']:,} random draws of the rules, "
        f"in {time.process_time() - started:.0f} CPU-seconds."
    )


if __name__ == "__main__":
    main()
