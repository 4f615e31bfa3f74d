"""Play blocks of rotations."""

import contextlib
import functools
from collections.abc import Callable, Generator, Iterable, Iterator
from typing import NamedTuple

import numpy as np

from nopeek_env.arena.job import Block, Job
from nopeek_env.arena.playing.freezeouts import Freezeouts
from nopeek_env.arena.playing.scheduling import running
from nopeek_env.arena.settings import ContestSettings
from nopeek_env.arena.tallies import CONDUCT, Tally, tally_of
from nopeek_env.bots.clock import Clock
from nopeek_env.bots.conduct import Fault
from nopeek_env.bots.driving import play_bots
from nopeek_env.bots.hosting import global_generators_seeded
from nopeek_env.bots.referee import NO_ACTION, Referee
from nopeek_env.core.engine.arrays import Ints
from nopeek_env.core.match_tables import MatchTables
from nopeek_env.core.seeding import Purpose, streams
from nopeek_env.core.tables import BaseTable
from nopeek_env.games import game_of
from nopeek_env.games.no_peek.table import Table
from nopeek_env.history import Hand


class Played(NamedTuple):
    names: tuple[str, ...]
    tally: Tally
    lines: list[str]  # For the history file, if there is one.
    evidence: list[Fault]


def playing(
    work: Iterable[tuple[Job, Iterable[Block]]], settings: ContestSettings
) -> contextlib.closing[Generator[Played, None, None]]:
    """Each job's blocks, in order. The workers stop when the `with` block ends."""
    parts = ((functools.partial(_play_block, job), blocks) for job, blocks in work)
    return running(parts, settings.workers, settings.scheduler, settings.timeout)


class Seated(NamedTuple):
    """A block, ready to play. Arrays have a row for each table."""

    referees: list[Referee]
    lineups: Ints  # The bot in each seat.
    deals: Ints  # Counted from the block's first.
    cards: Ints
    luck: Ints  # A deal's tables share their run-outs too, so sampling errors cancel between seats.
    seed: int


@contextlib.contextmanager
def seated(job: Job, block: Block, clock: Clock) -> Iterator[Seated]:
    def drawn(purpose: Purpose, indices: Ints) -> Ints:
        return streams(job.settings.seed, purpose, indices.max() + 1, block.number)[indices]

    seating, bots = job.seating, len(job.entrants)
    lineups = seating.draw(block.rotations, int(drawn(Purpose.SEATS, np.arange(1))[0]))
    rotations = block.skipped + np.arange(block.rotations)
    deals = (rotations[:, None] * seating.num_deals + seating.deals).ravel()
    seeds = drawn(Purpose.BOTS, block.skipped * (bots + 1) + np.arange(bots + 1))
    own_seed, *bot_seeds = seeds.tolist()
    referee = functools.partial(
        Referee,
        reseed=True,
        clock=clock,
        timeout=job.settings.timeout,
        budget=job.settings.budget,
        forgives=job.settings.on_fault == "fold",
    )
    with global_generators_seeded(own_seed):
        referees = [
            referee(bot, job.rules.game, seed)
            for bot, seed in zip(job.entrants, bot_seeds, strict=True)
        ]
        cards, luck = drawn(Purpose.DEALS, deals), drawn(Purpose.LUCK, deals)
        yield Seated(referees, lineups.reshape(len(deals), -1), deals, cards, luck, own_seed)
    for each in referees:
        each.close_account()


def _play_block(job: Job, block: Block, clock: Clock) -> Played:
    names = tuple(entrant.name for entrant in job.entrants)
    with seated(job, block, clock) as (referees, lineups, _, cards, luck, seed):
        if job.session:
            games = Freezeouts(job, lineups, cards, referees, seed)
            play_bots(games.due, functools.partial(ask, games), games.play)
            tally, lines = games.tally(), [line for game in games.lines for line in game]
        else:
            match = game_of(job.rules).match_tables(job.rules, cards, luck)
            play_match(match, lineups, referees, functools.partial(ask, match))
            by_rotation = lineups.reshape(block.rotations, job.rotation_size, -1)
            tally = tally_of(job, block, by_rotation, match.outcome())
            lines = list(_history(match, lineups, names)) if job.settings.save_hands else []
    for name in CONDUCT:
        tally[name] = np.array([getattr(each.conduct, name) for each in referees], np.float64)
    evidence = [fault for each in referees for fault in each.conduct.evidence]
    return Played(names, tally, lines, evidence)


def play_match(
    match: MatchTables,
    lineups: Ints,
    referees: list[Referee],
    decide: Callable[[Referee, Ints], Ints],
) -> None:
    """Deals repeat here, so no bot is told of a finished hand."""

    def due() -> list[tuple[Referee, Ints]]:
        tables = np.flatnonzero((seats := match.dealer.to_act) >= 0)
        bots = lineups[tables, seats[tables]]
        return [(referees[bot], tables[bots == bot]) for bot in np.bincount(bots).nonzero()[0]]

    play_bots(due, decide, match.play)


def ask(match: MatchTables | Freezeouts, referee: Referee, tables: Ints) -> Ints:
    """A fault gets the recipe that repeats it, and if it is forgiven the game's stand-in."""

    def recipe_for(position: BaseTable) -> str:
        table = next(each for each in tables if match.dealer.table(each) == position)
        return "\n".join(["import nopeek_env", *match.recipe(table)])

    referee.recipe_for = recipe_for
    actions = referee.actions(match.dealer.tables(tables))
    referee.recipe_for = None
    if referee.conduct.faults:
        return np.where(actions == NO_ACTION, match.fallback(tables), actions)
    return actions


def _history(match: MatchTables, lineups: Ints, names: tuple[str, ...]) -> Iterator[str]:
    for number, bots in enumerate(lineups.tolist()):
        table = match.dealer.table(number)
        assert isinstance(table, Table)  # No other game has histories.
        yield Hand.of(table, [names[bot] for bot in bots], match.actions_at(number)).to_line()
