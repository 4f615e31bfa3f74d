"""Play one block of rounds, and boil it down to sums."""

import contextlib
import random
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from nopeek_env.arena.clock import Clock
from nopeek_env.arena.game import Outcome
from nopeek_env.arena.job import Block, Job
from nopeek_env.arena.referee import Referee, Stalls
from nopeek_env.arena.statistics import power_sums
from nopeek_env.core.arrays import Floats, Ints
from nopeek_env.core.seeding import Purpose, streams

# Sums that add up across blocks. `empty_tally` lists them.
Tally = dict[str, Floats]


class Played(NamedTuple):
    tally: Tally
    lines: list[str]  # For the history file, if there is one.


def empty_tally(job: Job) -> Tally:
    bots = len(job.entrants)
    shapes = {
        "adjusted": (5, bots),  # Power sums of each bot's mean result in a round.
        "raw": (5, bots),
        "lead": (5, bots, bots),  # Of one bot's mean less another's.
        "versus": (5, bots, bots),  # Of the head-to-head results.
        "adjusted_hands": (5, bots),  # Of single hands' results.
        "raw_hands": (5, bots),
        "style": (len(job.game.styles), 2, bots),
        "faults": (bots,),
    }
    return {name: np.zeros(shape) for name, shape in shapes.items()}


def rounds_in(tally: Tally) -> int:
    return int(tally["adjusted"][0, 0])


def play_block(job: Job, block: Block, clock: Clock, stalls: Stalls) -> Played:
    def drawn(purpose: Purpose, count: int) -> Ints:
        return streams(job.seed, purpose, count, block.number)

    seating = job.seating
    lineups = seating.draw(block.rounds, int(drawn(Purpose.SEATS, 1)[0]))
    by_table = lineups.reshape(-1, lineups.shape[2])
    # A deal's tables share their run-outs too, so that sampling errors cancel between seats.
    deals = (np.arange(block.rounds)[:, None] * seating.num_deals + seating.deals).ravel()
    count = block.rounds * seating.num_deals
    room = job.game.deal(drawn(Purpose.DEALS, count)[deals], drawn(Purpose.LUCK, count)[deals])
    seeds = drawn(Purpose.BOTS, len(job.entrants) + 1)
    with _global_generators_seeded(int(seeds[0])), clock.running():
        referee = Referee(job, room, seeds[1:], clock, stalls)
        referee.play_out(by_table)

    tally = _tally(job, lineups, room.outcome()) | {"faults": referee.faults.astype(np.float64)}
    recorded = enumerate(by_table.tolist() if job.records else ())
    lines = [room.record(table, [job.entrants[b].name for b in bots]) for table, bots in recorded]
    return Played(tally, lines)


def _tally(job: Job, lineups: Ints, outcome: Outcome) -> Tally:
    bots = len(job.entrants)
    rounds, tables, seats = lineups.shape
    slots = (np.arange(rounds * tables).repeat(seats) * bots) + lineups.ravel()

    def by_bot(by_seat: Floats) -> Floats:
        """Totals by round, table and bot."""
        totals = np.bincount(slots, np.ravel(by_seat), rounds * tables * bots)
        return np.asarray(totals, np.float64).reshape(rounds, tables, bots)

    seated = by_bot(np.ones(lineups.shape))
    tally, means = {}, {}
    for name, results in (("raw", outcome.raw), ("adjusted", outcome.adjusted)):
        means[name] = by_bot(results).sum(axis=1) / seated.sum(axis=1)
        tally[name] = power_sums(means[name])
        hands = (results.ravel()[lineups.ravel() == bot] for bot in range(bots))
        tally[f"{name}_hands"] = np.stack([power_sums(each) for each in hands], axis=1)
    tally["lead"] = power_sums(means["adjusted"][:, :, None] - means["adjusted"][:, None, :])

    present, at_table = np.sign(seated), by_bot(outcome.adjusted) / np.maximum(seated, 1)
    shared = np.einsum("rti,rtj->rij", present, present)
    versus = np.einsum("rti,rtj->rij", at_table, present) / shared
    tally["versus"] = power_sums(versus if seats == 2 else versus - versus.swapaxes(1, 2))

    counts = (outcome.style[style.name] for style in job.game.styles)
    tally["style"] = np.array([[by_bot(part).sum(axis=(0, 1)) for part in each] for each in counts])
    return tally


@contextlib.contextmanager
def _global_generators_seeded(seed: int) -> Iterator[None]:
    """For bots that draw from `random` or `np.random`. The caller's states are put back."""
    states = random.getstate(), np.random.get_state()
    random.seed(seed)
    np.random.seed(divmod(seed, 2**32))
    try:
        yield
    finally:
        random.setstate(states[0])
        np.random.set_state(states[1])
