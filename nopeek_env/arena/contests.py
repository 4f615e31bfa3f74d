"""Run a match, a tournament or freeze-outs from start to finish."""

import contextlib
import dataclasses
import json
import os
import warnings
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import TypeVar, Unpack

import msgspec

from nopeek_env.arena.intake import admitted, field_of
from nopeek_env.arena.job import Job, resolved
from nopeek_env.arena.playing.blocks import playing
from nopeek_env.arena.results.base import FORMAT_VERSION, ContestResult, from_dict
from nopeek_env.arena.results.freezeouts import FreezeoutResult, with_bounded_intervals
from nopeek_env.arena.results.leaderboard import CSV_MARK, PAGE_MARK
from nopeek_env.arena.results.matches import MatchResult, TournamentResult
from nopeek_env.arena.seating import all_against_all, one_against_the_rest, rotating
from nopeek_env.arena.settings import MAX_HANDS, ContestSettings, MatchOptions, RunOptions
from nopeek_env.arena.storage.checkpoints import CHECKPOINT, Store
from nopeek_env.arena.storage.ladder_file import COPIES, LADDER, SET_ASIDE, WEIGHTS
from nopeek_env.arena.tallies import rotations_in
from nopeek_env.bots.conduct import LeftOut
from nopeek_env.bots.entrants import BotOrSpec, Entrant, enter
from nopeek_env.core.display.progress import showing_progress
from nopeek_env.core.errors import InputError, MissingExtraError, not_for, whole_number
from nopeek_env.core.files.documents import read_document
from nopeek_env.core.files.writing import check_output, resumable, write_texts
from nopeek_env.core.keywords import shows_options
from nopeek_env.core.rules import BaseRules
from nopeek_env.games.no_peek import sessions
from nopeek_env.games.no_peek.engine.position import MAX_PLAYERS
from nopeek_env.games.no_peek.rules import Rules
from nopeek_env.history.hand import GAME as GAME_WITH_HISTORIES

MAX_BOTS = 32
MATCH_HANDS = 10_000
TOURNAMENT_HANDS_A_BOT = 5_000
FREEZEOUT_GAMES = 1_000
FREEZEOUT_PRESET = "table_stakes"
# `precision` waits for both, as a few quiet deals would give a narrow interval by luck.
LEAST_DEALS = 1_000
LEAST_ROTATIONS = 50
RESULTS, LEADERBOARD, REPORT = "results.json", "leaderboard.csv", "report.html"
_MARKS = {LEADERBOARD: CSV_MARK, REPORT: PAGE_MARK}
_COMMANDS = {MatchResult: "match", TournamentResult: "tournament", FreezeoutResult: "freezeout"}

Found = TypeVar("Found", MatchResult, TournamentResult, FreezeoutResult)


@shows_options(ContestSettings)
def match(
    a: BotOrSpec, b: BotOrSpec, rules: str | BaseRules = "classic", **options: Unpack[MatchOptions]
) -> MatchResult:
    """Play `a` in each seat in turn, with `b` in the rest, on the same deals.

    A bot is an object with `act(table)`, or anything that `load_bot` takes. `rules` is a
    preset's name, `Rules` or `GolfRules`. The options are those of `nopeek match`.
    """
    rules, settings = resolved(rules), ContestSettings(**options)
    job = Job(rules, enter([a, b], "a match"), one_against_the_rest(rules.num_players), settings)
    return _run(MatchResult, job, settings, MATCH_HANDS)


@shows_options(ContestSettings)
def tournament(
    bots: Iterable[BotOrSpec] | Mapping[str, BotOrSpec],
    rules: str | BaseRules = "classic",
    **options: Unpack[MatchOptions],
) -> TournamentResult:
    """Rank bots: by a round robin if the rules seat two, and otherwise at mixed tables.

    `bots` is a list, which may have folders of entries, or a mapping from names to bots. The rest
    is as for `match`, but with a folder `on_fault` is by default "fold".
    """
    rules, settings = resolved(rules), ContestSettings(**options)
    field = field_of(bots, "a tournament", [*filter(None, [settings.out])])
    if field.folders:
        settings = settings.but(on_fault=options.get("on_fault", "fold"))
        check_destinations(settings.out, settings.save_hands)
    entrants, left_out = admitted(field, rules, settings)
    _check_size(entrants, "a tournament", left_out)
    job = Job(rules, entrants, all_against_all(len(entrants), rules.num_players), settings)
    return _run(TournamentResult, job, settings, TOURNAMENT_HANDS_A_BOT * len(entrants), left_out)


@shows_options(ContestSettings)
def freezeout(
    bots: Iterable[BotOrSpec] | Mapping[str, BotOrSpec],
    rules: str | BaseRules = FREEZEOUT_PRESET,
    *,
    games: int | None = None,
    hands: int = sessions.HANDS,
    ante_doubles_every: int = 10,
    **options: Unpack[RunOptions],
) -> FreezeoutResult:
    """Play `games` freeze-outs, each to the last chip or for at most `hands` hands.

    The rules need a stack. With a preset's name, each bot gets one seat. `precision` is for the
    shares of wins, and the rest is as for `tournament`.
    """
    entrants, settings = enter(bots, "a freeze-out"), ContestSettings(**options)
    _check_size(entrants, "a freeze-out")
    rules = freezeout_rules(rules, len(entrants)) if isinstance(rules, str) else resolved(rules)
    if not isinstance(rules, Rules):
        raise not_for(rules.game, "a freeze-out", "it has no chips")
    if not rules.stack:
        raise InputError("a freeze-out needs a stack: use table_stakes, or set stack=100")
    settings.hands = None if games is None else whole_number("games", games, 1, MAX_HANDS)
    checked = sessions.Sessions(rules, 1, hands, ante_doubles_every)
    limits = {"hands": checked.hands, "ante_doubles_every": checked.doubles_every}
    job = Job(rules, entrants, rotating(len(entrants), rules.num_players), settings)
    return _run(
        FreezeoutResult, dataclasses.replace(job, session=limits), settings, FREEZEOUT_GAMES
    )


def freezeout_rules(preset: str, bots: int) -> Rules:
    """A seat for each bot, unless the preset sets its own number or they would not fit."""
    rules = Rules.from_preset(preset)
    is_free = rules.num_players == Rules.num_players and 2 <= bots <= MAX_PLAYERS
    return dataclasses.replace(rules, num_players=bots) if is_free else rules


def _check_size(
    entrants: Sequence[Entrant], contest: str, left_out: Sequence[LeftOut] = ()
) -> None:
    if not 2 <= len(entrants) <= MAX_BOTS:
        reasons = "".join(f"\n{each.name} is left out: {each.reason}" for each in left_out)
        raise InputError(f"{contest} takes 2 to {MAX_BOTS} bots, not {len(entrants)}{reasons}")


def _run(
    kind: type[Found],
    job: Job,
    settings: ContestSettings,
    default_hands: int,
    left_out: tuple[LeftOut, ...] = (),
) -> Found:
    if job.settings.save_hands and job.rules.game != GAME_WITH_HISTORIES:
        raise not_for(job.rules.game, "saving hands", "it has no history format")
    out, precision = settings.out, settings.precision
    rotations = job.rotations_for(settings.hands or (MAX_HANDS if precision else default_hands))
    check_destinations(out, settings.save_hands)
    store = Store(job, settings, _COMMANDS[kind])
    with resumable(out, CHECKPOINT, "a run to resume") if out else contextlib.nullcontext():
        store.load()
        result = _finished(kind, store, settings, rotations)
        if result is None and store.is_cut_off_at(rotations):
            result = _result(kind, store)
        is_new = result is None
        if result is None:
            if out and kind is TournamentResult:
                check_destinations(out, None, out / LEADERBOARD, out / REPORT)
            with store.adding(rotations):
                _play(kind, store, settings, rotations)
            result = _result(kind, store)
        else:
            store.warn_of_differences()
        if isinstance(result, TournamentResult) and result.left_out != left_out:
            result, is_new = dataclasses.replace(result, left_out=left_out), True
        if out:
            _write_results(result, out, is_new)
    if precision and result.margin > precision:
        gave = f"{result.length:,} {job.scoring.episodes} gave ±{result.margin:.3g}"
        warnings.warn(f"{gave}, not ±{precision:g}", stacklevel=3)
    return result


def _result(kind: type[Found], store: Store) -> Found:
    job = store.job
    specs = {entrant.name: entrant.spec for entrant in job.entrants}
    evidence = tuple(each.asking(specs.get(each.bot), job.rules.game) for each in store.evidence)
    return dataclasses.replace(kind.of(job, store.tally), evidence=evidence)


def _finished(
    kind: type[Found], store: Store, settings: ContestSettings, rotations: int
) -> Found | None:
    """The stored result, if it is all that was asked for. No bot is needed to read it."""
    job, done = store.job, store.most_rotations
    if not (settings.out and 0 < done <= rotations):
        return None
    try:
        stored = read_document(settings.out / RESULTS, dict[str, object], FORMAT_VERSION)
        result = from_dict(kind, stored, job.rules)
        is_whole = result.length == done * job.rotation_size and result.margin > 0
        if isinstance(result, FreezeoutResult) and store.stored_version < 3:
            result = with_bounded_intervals(result, job, store.tally)
    except (ValueError, TypeError, ArithmeticError, msgspec.ValidationError):
        return None  # It can be made again from the checkpoint.
    if is_whole and done >= _rotations_needed(job, settings, rotations, done, result.margin):
        return result
    return None


def _play(kind: type[Found], store: Store, settings: ContestSettings, rotations: int) -> None:
    job = store.job

    def done_and_needed() -> tuple[int, int]:
        done = rotations_in(store.tally)
        margin = kind.of(job, store.tally).margin if settings.precision and done > 1 else 0
        return done, _rotations_needed(job, settings, rotations, done, margin)

    done, needed = done_and_needed()
    work = [(job, job.blocks(done, rotations))]
    with playing(work, settings) as blocks, showing_progress(settings.progress) as progress:
        while done < needed:
            hands = f"{done * job.rotation_size:,} of {needed * job.rotation_size:,}"
            progress(f"{hands} {job.scoring.episodes}", done / needed)
            store.add(next(blocks))
            done, needed = done_and_needed()


def _rotations_needed(
    job: Job, settings: ContestSettings, rotations: int, done: int, margin: float
) -> int:
    """How long the run will be, as far as can be told. It is over once they are played."""
    if settings.precision is None:
        return rotations
    least = max(LEAST_ROTATIONS, -(-LEAST_DEALS // job.seating.num_deals))
    if done < least:
        return min(least, rotations)
    excess = margin / settings.precision
    return done if excess <= 1 else int(min(rotations, done * min(excess, 1e9) ** 2 + 1))


def check_destinations(
    out: Path | None,
    save_hands: Path | None,
    csv: Path | None = None,
    html: Path | None = None,
) -> None:
    """Refuse now what would fail, or replace the wrong file, once the hands were played."""
    out = out and out.resolve()
    kept = CHECKPOINT, RESULTS, LEADERBOARD, REPORT, LADDER, SET_ASIDE, WEIGHTS, COPIES
    owners = {out / name: name for name in kept} if out else {}
    for kind, file in (("hands", save_hands), (LEADERBOARD, csv), (REPORT, html)):
        if file is None or (kind == "hands" and not out and file.is_fifo()):
            continue
        path = file.resolve()
        if owners.setdefault(path, kind) != kind or path == out:
            raise InputError(f"cannot write {file}: give each output a file of its own")
        if file.exists() and not file.is_file():
            raise InputError(f"cannot write {file}: it is not a plain file")
        if kind != "hands" or not file.exists():  # A resumed run knows its own hands.
            check_output(file, _MARKS.get(kind), out)


def _write_results(result: ContestResult, out: Path, is_new: bool) -> None:
    """The JSON goes last, as it marks the run as finished."""
    texts = {}
    if isinstance(result, TournamentResult):
        for name, text in (LEADERBOARD, result.to_csv), (REPORT, result.to_html):
            if is_new or (os.access(out, os.W_OK) and not (out / name).exists()):
                try:
                    texts[out / name] = text()
                except MissingExtraError as error:
                    warnings.warn(f"there is no {name}, as {error}", stacklevel=4)
    if is_new:
        texts[out / RESULTS] = json.dumps(result.as_dict(), indent=2) + "\n"
    write_texts(texts)
