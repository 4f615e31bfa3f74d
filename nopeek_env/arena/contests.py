"""Run a match or a tournament from start to finish."""

import contextlib
import json
import os
import warnings
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any, TypeVar

import msgspec

from nopeek_env.arena import results
from nopeek_env.arena.documents import read_document, write_text
from nopeek_env.arena.entrants import enter
from nopeek_env.arena.job import MAX_HANDS, Job, Settings, resolved
from nopeek_env.arena.ladder_file import LADDER
from nopeek_env.arena.results import MatchResult, TournamentResult
from nopeek_env.arena.scheduling import playing
from nopeek_env.arena.scores import score
from nopeek_env.arena.seating import all_against_all, one_against_the_rest
from nopeek_env.arena.storage import CHECKPOINT, Store
from nopeek_env.arena.tallies import rounds_in
from nopeek_env.core.errors import InputError, MissingExtraError, not_for
from nopeek_env.core.files import claim_folder, locked, resumable
from nopeek_env.core.progress import showing_progress
from nopeek_env.history.hand import GAME as GAME_WITH_HISTORIES

MAX_BOTS = 32
MATCH_HANDS = 10_000
TOURNAMENT_HANDS_A_BOT = 5_000
# `precision` waits for both, as a few quiet deals would give a narrow interval by luck.
LEAST_DEALS = 1_000
LEAST_ROUNDS = 50
RESULTS, LEADERBOARD, REPORT = "results.json", "leaderboard.csv", "report.html"

Found = TypeVar("Found", MatchResult, TournamentResult)


def match(a: Any, b: Any, rules: Any = "classic", **options: Any) -> MatchResult:
    """Play `a` in each seat in turn, with `b` in the rest, on the same deals.

    A bot is an object with `act(table)`, or anything that `load_bot` takes. `rules` is a
    preset's name, `Rules` or `GolfRules`. The options are `hands`, `seed`, `precision`, `workers`,
    `scheduler`, `out`, `save_hands`, `on_fault`, `timeout` and `progress`.
    """
    rules, settings = resolved(rules), Settings(**options)
    job = Job.of(rules, enter([a, b]), one_against_the_rest(rules.num_players), settings)
    return _run(MatchResult, job, settings, MATCH_HANDS)


def tournament(
    bots: Iterable[Any] | Mapping[str, Any], rules: Any = "classic", **options: Any
) -> TournamentResult:
    """Rank bots: by a round robin if the rules seat two, and otherwise at mixed tables.

    `bots` is a list, or a mapping from names to bots. The rest is as for `match`.
    """
    rules, settings = resolved(rules), Settings(**options)
    if isinstance(bots, str) or not isinstance(bots, Iterable):
        raise InputError("a tournament takes a list of bots, or a mapping from names to bots")
    entrants = enter(bots)
    if not 2 <= len(entrants) <= MAX_BOTS:
        raise InputError(f"a tournament takes 2 to {MAX_BOTS} bots, not {len(entrants)}")
    job = Job.of(rules, entrants, all_against_all(len(entrants), rules.num_players), settings)
    return _run(TournamentResult, job, settings, TOURNAMENT_HANDS_A_BOT * len(entrants))


def _run(kind: type[Found], job: Job, settings: Settings, default_hands: int) -> Found:
    if job.records and job.rules.game != GAME_WITH_HISTORIES:
        raise not_for(job.rules.game, "saving hands", "it has no history format")
    out, precision = settings.out, settings.precision
    rounds = job.rounds_for(settings.hands or (MAX_HANDS if precision else default_hands))
    check_destinations(out, settings.save_hands)
    store = Store(job, settings)
    with _holding(out):
        store.load()
        result = _finished(kind, store, settings, rounds)
        is_new = result is None
        if result is None:
            with store.adding(rounds):
                _play(store, settings, rounds)
            result = kind.of(store.job, store.tally)
        else:
            store.warn_of_differences()
        if out:
            _write_results(result, out, is_new)
    if precision and _margin(result) > precision:
        gave = f"{result.hands:,} {job.scoring.episodes} gave ±{_margin(result):.3g}"
        warnings.warn(f"{gave}, not ±{precision:g}", stacklevel=3)
    return result


@contextlib.contextmanager
def _holding(out: Path | None) -> Iterator[None]:
    if out and not (out / CHECKPOINT).exists():
        claim_folder(out, ", or one with a run to resume")
    with contextlib.ExitStack() as stack:
        if out:
            stack.enter_context(resumable("run the same command again"))
            stack.enter_context(locked(out))
        yield


def _finished(kind: type[Found], store: Store, settings: Settings, rounds: int) -> Found | None:
    """The stored result, if it is all that was asked for. No bot is needed to read it."""
    job, done = store.job, store.most_rounds
    if not (settings.out and 0 < done <= rounds):
        return None
    try:
        stored = read_document(settings.out / RESULTS, dict[str, Any], results.FORMAT_VERSION)
        result = msgspec.convert(stored | {"rules": job.rules}, kind)
        is_whole = result.hands == done * job.round_size and _margin(result) > 0
    except (ValueError, msgspec.ValidationError):  # It can be made again from the checkpoint.
        return None
    is_enough = is_whole and done >= _rounds_needed(job, settings, rounds, done, _margin(result))
    return result if is_enough else None


def _play(store: Store, settings: Settings, rounds: int) -> None:
    job = store.job

    def done_and_needed() -> tuple[int, int]:
        done, margin = rounds_in(store.tally), 0.0
        if settings.precision and done > 1:
            bots = range(1 if job.seating.kind == "match" else len(job.entrants))
            margin = _widest(score(job, store.tally, bot) for bot in bots)
        return done, _rounds_needed(job, settings, rounds, done, margin)

    done, needed = done_and_needed()
    work = [(job, job.blocks(done, rounds))]
    with playing(work, settings) as blocks, showing_progress(settings.progress) as progress:
        while done < needed:
            hands = f"{done * job.round_size:,} of {needed * job.round_size:,}"
            progress(f"{hands} {job.scoring.episodes}", done / needed)
            store.add(next(blocks))
            done, needed = done_and_needed()


def _rounds_needed(job: Job, settings: Settings, rounds: int, done: int, margin: float) -> int:
    """How long the run will be, as far as can be told. It is over once they are played."""
    if settings.precision is None:
        return rounds
    least = max(LEAST_ROUNDS, -(-LEAST_DEALS // job.seating.num_deals))
    if done < least:
        return min(least, rounds)
    excess = margin / settings.precision
    return done if excess <= 1 else int(min(rounds, done * min(excess, 1e9) ** 2 + 1))


def _margin(result: MatchResult | TournamentResult) -> float:
    """The half-width that `precision` is about: the first bot's in a match, else the widest."""
    return _widest([result] if isinstance(result, MatchResult) else result.leaderboard)


def _widest(scores: Iterable[Any]) -> float:
    return float(max(each.ci95[1] - each.mean for each in scores))


def check_destinations(
    out: Path | None,
    save_hands: Path | None,
    csv: Path | None = None,
    html: Path | None = None,
) -> None:
    """Refuse now what would fail, or overwrite another output, once the hands were played."""
    out = out and out.resolve()
    kept = CHECKPOINT, RESULTS, LEADERBOARD, REPORT, LADDER
    owners = {out / name: name for name in kept} if out else {}
    for kind, file in (("hands", save_hands), (LEADERBOARD, csv), (REPORT, html)):
        if file is None or (kind == "hands" and not out and file.is_fifo()):
            continue
        path = file.resolve()
        if owners.setdefault(path, kind) != kind or path == out:
            raise InputError(f"cannot write {file}: give each output a file of its own")
        if file.exists() and not file.is_file():
            raise InputError(f"cannot write {file}: it is not a plain file")
        if path.parent != out and not (path.parent.is_dir() and os.access(path.parent, os.W_OK)):
            raise InputError(f"cannot write {file}: {path.parent} is not a writable folder")


def _write_results(result: MatchResult | TournamentResult, out: Path, is_new: bool) -> None:
    """The JSON goes last, as it marks the run as finished."""
    if isinstance(result, TournamentResult):
        for name, text in (LEADERBOARD, result.to_csv), (REPORT, result.to_html):
            if is_new or (os.access(out, os.W_OK) and not (out / name).exists()):
                try:
                    write_text(out / name, text())
                except MissingExtraError as error:
                    warnings.warn(f"there is no {name}, as {error}", stacklevel=4)
    if is_new:
        write_text(out / RESULTS, json.dumps(result.as_dict(), indent=2) + "\n")
