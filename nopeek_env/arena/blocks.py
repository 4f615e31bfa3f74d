"""Play one block of rounds."""

import contextlib
import random
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from nopeek_env.arena.clock import Clock
from nopeek_env.arena.job import Block, Job
from nopeek_env.arena.referee import Referee, Stalls
from nopeek_env.arena.tallies import Tally, contest_tally, pairing_tally
from nopeek_env.core.arrays import Ints
from nopeek_env.core.seeding import Purpose, streams
from nopeek_env.games import game_of
from nopeek_env.history import Hand


class Played(NamedTuple):
    names: tuple[str, ...]
    tally: Tally
    lines: list[str]  # For the history file, if there is one.


def play_block(job: Job, block: Block, clock: Clock, stalls: Stalls) -> Played:
    def drawn(purpose: Purpose, indices: Ints) -> Ints:
        return streams(job.seed, purpose, indices.max() + 1, block.number)[indices]

    seating, names = job.seating, tuple(entrant.name for entrant in job.entrants)
    lineups = seating.draw(block.rounds, int(drawn(Purpose.SEATS, np.arange(1))[0]))
    by_table = lineups.reshape(-1, lineups.shape[2])
    rounds = block.skipped + np.arange(block.rounds)
    deals = (rounds[:, None] * seating.num_deals + seating.deals).ravel()
    # A deal's tables share their run-outs too, so that sampling errors cancel between seats.
    tables = game_of(job.rules).match_tables(
        job.rules, drawn(Purpose.DEALS, deals), drawn(Purpose.LUCK, deals)
    )
    seeds = drawn(Purpose.BOTS, block.skipped * (len(names) + 1) + np.arange(len(names) + 1))
    with _global_generators_seeded(int(seeds[0])), clock.running():
        referee = Referee(job, tables, seeds[1:], clock, stalls)
        referee.play_out(by_table)

    if seating.kind == "pairing":
        tally = pairing_tally(job, block, tables.outcome())
    else:
        tally = contest_tally(job, lineups, tables.outcome())
    hands = (
        Hand.of(tables.dealer.table(table), [names[bot] for bot in bots], tables.actions_at(table))
        for table, bots in enumerate(by_table.tolist() if job.records else ())
    )
    tally["faults"] = referee.faults.astype(np.float64)
    return Played(names, tally, [hand.to_line() for hand in hands])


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
