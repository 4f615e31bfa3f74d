"""A review of each bot on a ladder, for its section of the ladder's page."""

import warnings
from pathlib import Path

from nopeek_env.arena.job import Job
from nopeek_env.arena.playing.blocks import playing
from nopeek_env.arena.seating import one_against_the_rest
from nopeek_env.arena.settings import ContestSettings
from nopeek_env.arena.storage.ladder_file import Ladder
from nopeek_env.bots.entrants import enter
from nopeek_env.core.display.progress import showing_progress
from nopeek_env.core.errors import InputError, not_for, whole_number
from nopeek_env.core.rules import BaseRules
from nopeek_env.games.no_peek.rules import Rules
from nopeek_env.history.reading import parse_hand
from nopeek_env.solver.reviewing.reports import review_page
from nopeek_env.solver.reviewing.review import review

MAX_HANDS, MISTAKES = 100_000, 3


def check_request(rules: BaseRules, hands: int, page: Path | None) -> None:
    whole_number("--review", hands, 1, MAX_HANDS)
    if not isinstance(rules, Rules):
        raise not_for(rules.game, "a review", "it has no solver")
    if page is None:
        raise InputError("--review adds to a page: give --html FILE too")


def sections(folder: Path, hands: int, workers: int, scheduler: str | None) -> dict[str, str]:
    """HTML by name. All play the same deals against `equilibrium`, and faults are forgiven."""
    ladder, found = Ladder.read(folder), dict[str, str]()
    rules, seating = ladder.played_rules(), one_against_the_rest(ladder.played_rules().num_players)
    # There is no budget, which is for entries and might fail the opponent.
    settings = ContestSettings(workers=workers, scheduler=scheduler, save_hands=folder)
    settings = ladder.settings(settings).but(on_fault="fold", budget=settings.budget)
    jobs = []
    for name in ladder.bots:
        opponent = "equilibrium" + " (opponent)" * (name == "equilibrium")
        field = ladder.entrant(name, folder), *enter({opponent: "equilibrium"}, "a review")
        jobs.append(Job(rules, field, seating, settings))
    work = [(job, list(job.blocks(0, job.rotations_for(hands)))) for job in jobs]
    with (
        playing(work, settings) as played,
        showing_progress(True) as show,
        warnings.catch_warnings(),
    ):
        warnings.filterwarnings("ignore", "equilibrium was not trained")  # The review says so.
        for name, (_, blocks) in zip(ladder.bots, work, strict=True):
            show("reviewing the bots", len(found) / len(jobs))
            recorded = [parse_hand(line) for _ in blocks for line in next(played).lines]
            reviewed = review(recorded, player=name, mistakes=MISTAKES, seed=ladder.seed)
            found[name] = review_page(reviewed, as_section=True)
    return found
