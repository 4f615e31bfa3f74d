"""One bot against another, on duplicate deals with the luck removed."""

import dataclasses
import os
from typing import Any

import numpy as np

from nopeek_env.bots.base import legal_decisions
from nopeek_env.bots.loading import load_bot
from nopeek_env.dealer import Dealer
from nopeek_env.engine.equity import RUN_OUTS
from nopeek_env.errors import whole_number
from nopeek_env.rules import Rules, resolve_rules
from nopeek_env.seeding import Purpose, streams

BLOCK_DEALS = 256


@dataclasses.dataclass(frozen=True)
class MatchResult:
    hands: int
    mean: float
    ci95: tuple[float, float]
    raw_mean: float
    raw_ci95: tuple[float, float]


def match(
    a: Any, b: Any, rules: Rules | str = "classic", *, hands: int = 10_000, seed: int = 0
) -> MatchResult:
    """Seat `a` in each seat in turn, and `b` in the rest. Results are `a`'s chips a hand."""
    rules = resolve_rules(rules, {})
    seats = rules.num_players
    deals = max(2, -(-whole_number("hands", hands, 1, 10**12) // seats))
    bots = [
        load_bot(bot, int(bot_seed)) if isinstance(bot, str | os.PathLike) else bot
        for bot, bot_seed in zip((a, b), streams(seed, Purpose.BOTS, 2), strict=True)
    ]
    adjusted: list[Any] = []
    raw: list[Any] = []
    for block, start in enumerate(range(0, deals, BLOCK_DEALS)):
        count = min(BLOCK_DEALS, deals - start)
        dealer = Dealer(rules, count * seats, RUN_OUTS)
        dealer.set_streams(
            streams(seed, Purpose.DEALS, count, block).repeat(seats),
            streams(seed, Purpose.LUCK, count * seats, block),
        )
        tables = dealer.every_table
        dealer.deal(tables)
        while not dealer.over.all():
            for side, bot in enumerate(bots):
                due = tables[~dealer.over & ((dealer.to_act != tables % seats) == side)]
                if len(due):
                    dealer.play(due, legal_decisions(bot, dealer, due))
        for samples, chips in ((adjusted, dealer.standings), (raw, dealer.results)):
            samples.append(chips(tables)[tables, tables % seats].reshape(count, seats).mean(1))
    return MatchResult(deals * seats, *_interval(adjusted), *_interval(raw))


def _interval(blocks: list[Any]) -> tuple[float, tuple[float, float]]:
    samples = np.concatenate(blocks)
    mean, half = float(samples.mean()), float(1.96 * samples.std(ddof=1) / len(samples) ** 0.5)
    return mean, (mean - half, mean + half)
