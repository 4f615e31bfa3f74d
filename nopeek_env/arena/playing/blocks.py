"""Play one block of rotations."""

import contextlib
import random
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from nopeek_env.arena.job import Block, Job
from nopeek_env.arena.playing.clock import Clock
from nopeek_env.arena.playing.freezeouts import Freezeouts
from nopeek_env.arena.playing.probing import record_play
from nopeek_env.arena.playing.referee import MAX_BATCH, Referee, Stalls
from nopeek_env.arena.tallies import Tally, tally_of
from nopeek_env.core.engine.arrays import Ints
from nopeek_env.core.match_tables import MatchTables
from nopeek_env.core.seeding import Purpose, streams
from nopeek_env.games import game_of
from nopeek_env.history import Hand


class Played(NamedTuple):
    names: tuple[str, ...]
    tally: Tally
    lines: list[str]  # For the history file, if there is one. Of a probe, its record.


def play_block(job: Job, block: Block, clock: Clock, stalls: Stalls) -> Played:
    def drawn(purpose: Purpose, indices: Ints) -> Ints:
        return streams(job.seed, purpose, indices.max() + 1, block.number)[indices]

    seating, names = job.seating, tuple(entrant.name for entrant in job.entrants)
    if job.probe is not None:
        with _global_generators_seeded(0), clock.running():
            return Played(names, {}, [record_play(job, job.probe, clock, stalls)])
    lineups = seating.draw(block.rotations, int(drawn(Purpose.SEATS, np.arange(1))[0]))
    by_table = lineups.reshape(-1, lineups.shape[2])
    rotations = block.skipped + np.arange(block.rotations)
    deals = (rotations[:, None] * seating.num_deals + seating.deals).ravel()
    seeds = drawn(Purpose.BOTS, block.skipped * (len(names) + 1) + np.arange(len(names) + 1))
    with _global_generators_seeded(int(seeds[0])), clock.running():
        if job.session:
            games = Freezeouts(job, by_table, drawn(Purpose.DEALS, deals))
            referee = Referee(job, games, seeds[1:], clock, stalls)
            games.play_out(referee, int(seeds[0]))
            tally, lines = games.tally(), [line for game in games.lines for line in game]
        else:
            # A deal's tables share their run-outs too, so sampling errors cancel between seats.
            cards = drawn(Purpose.DEALS, deals), drawn(Purpose.LUCK, deals)
            tables = game_of(job.rules).match_tables(job.rules, *cards)
            referee = Referee(job, tables, seeds[1:], clock, stalls)
            _play_out(tables, by_table, referee)
            tally = tally_of(job, block, lineups, tables.outcome())
            lines = _history(tables, by_table, names) if job.records else []
    return Played(names, tally | {"faults": referee.faults.astype(np.float64)}, lines)


def _play_out(match: MatchTables, lineups: Ints, referee: Referee) -> None:
    """Deals repeat here, so no bot is told of a finished hand."""
    while len(tables := np.flatnonzero((seats := match.dealer.to_act) >= 0)):
        due = lineups[tables, seats[tables]]
        actions = np.empty(len(tables), np.int64)
        for bot, player in enumerate(referee.bots):
            own = np.flatnonzero(due == bot)
            for start in range(0, len(own), MAX_BATCH):
                part = own[start : start + MAX_BATCH]
                actions[part] = referee.ask(bot, player, tables[part])
        match.play(tables, actions)


def _history(match: MatchTables, lineups: Ints, names: tuple[str, ...]) -> list[str]:
    hands = (
        Hand.of(match.dealer.table(table), [names[bot] for bot in bots], match.actions_at(table))
        for table, bots in enumerate(lineups.tolist())
    )
    return [hand.to_line() for hand in hands]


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
