"""Run a match or a tournament from start to finish."""

import contextlib
import json
import os
import warnings
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import Any, TypeVar

from nopeek_env.arena import results
from nopeek_env.arena.blocks import Tally, rounds_in
from nopeek_env.arena.entrants import Entrant, enter
from nopeek_env.arena.game import Game
from nopeek_env.arena.golf import Golf
from nopeek_env.arena.job import MAX_HANDS, Block, Job, Settings
from nopeek_env.arena.no_peek import NoPeek
from nopeek_env.arena.scheduling import play_blocks
from nopeek_env.arena.seating import Seating, all_against_all, one_against_the_rest
from nopeek_env.arena.storage import CHECKPOINT, Store
from nopeek_env.core.errors import InputError, MissingExtraError, not_for_golf
from nopeek_env.core.files import replacing
from nopeek_env.core.progress import showing_progress
from nopeek_env.games.golf.rules import GolfRules
from nopeek_env.games.no_peek.rules import resolve_rules

MAX_BOTS = 32
MATCH_HANDS = 10_000
TOURNAMENT_HANDS_A_BOT = 5_000
# `precision` waits for both, as a few quiet deals would give a narrow interval by luck.
LEAST_DEALS = 1_000
LEAST_ROUNDS = 50
RESULTS, LEADERBOARD, REPORT = "results.json", "leaderboard.csv", "report.html"

Found = TypeVar("Found", bound=results.Result)


def match(a: Any, b: Any, rules: Any = "classic", **options: Any) -> results.MatchResult:
    """Play `a` in each seat in turn, with `b` in the rest, on the same deals.

    A bot is an object with `act(table)`, or anything that `load_bot` takes. `rules` is a
    preset's name, `Rules` or `GolfRules`. The options are `hands`, `seed`, `precision`, `workers`,
    `scheduler`, `out`, `save_hands`, `on_fault`, `timeout` and `progress`.
    """
    game, settings = _game(rules, options), Settings(**options)
    seating = one_against_the_rest(game.rules.num_players)
    return _run(game, enter([a, b]), seating, settings, MATCH_HANDS, results.match_result)


def tournament(
    bots: Iterable[Any] | Mapping[str, Any], rules: Any = "classic", **options: Any
) -> results.TournamentResult:
    """Rank bots: by a round robin if the rules seat two, and otherwise at mixed tables.

    `bots` is a list, or a mapping from names to bots. The rest is as for `match`.
    """
    game, settings = _game(rules, options), Settings(**options)
    if isinstance(bots, str) or not isinstance(bots, Iterable):
        raise InputError("a tournament takes a list of bots, or a mapping from names to bots")
    entrants = enter(bots)
    if not 2 <= len(entrants) <= MAX_BOTS:
        raise InputError(f"a tournament takes 2 to {MAX_BOTS} bots, not {len(entrants)}")
    seating = all_against_all(len(entrants), game.rules.num_players)
    hands = TOURNAMENT_HANDS_A_BOT * len(entrants)
    return _run(game, entrants, seating, settings, hands, results.tournament_result)


def _game(rules: Any, options: dict[str, Any]) -> Game:
    """The one place that knows which games there are."""
    if not isinstance(rules, GolfRules):
        return NoPeek(resolve_rules(rules, {}))
    if options.get("save_hands") is not None:
        raise not_for_golf("saving hands", "it has no history format")
    return Golf(rules)


def _run(
    game: Game,
    entrants: tuple[Entrant, ...],
    seating: Seating,
    settings: Settings,
    default_hands: int,
    conclude: Callable[[Job, Tally], Found],
) -> Found:
    forgives, records = settings.on_fault == "fold", settings.save_hands is not None
    job = Job(game, entrants, seating, settings.seed, settings.timeout, forgives, records)
    hands = settings.hands or (MAX_HANDS if settings.precision else default_hands)
    rounds = max(2, -(-hands // job.round_size))  # An interval needs two samples.
    check_destinations(settings.out, settings.save_hands)
    store = Store(job, settings.out, settings.save_hands)
    with store.opened(rounds):
        _play(job, settings, store, rounds)
        result = conclude(job, store.tally)
        if settings.out:
            _write_results(result, settings.out)
    margin = results.widest_margin(job, store.tally)
    if settings.precision and margin > settings.precision:
        message = (
            f"{result.hands:,} {game.episodes} gave ±{margin:.3g}, not ±{settings.precision:g}"
        )
        warnings.warn(message, stacklevel=3)
    return result


def _play(job: Job, settings: Settings, store: Store, rounds: int) -> None:
    def rounds_needed() -> int:
        """How long the run will be, as far as can be told. It is over once they are played."""
        done = rounds_in(store.tally)
        if settings.precision is None:
            return rounds
        least = max(LEAST_ROUNDS, -(-LEAST_DEALS // job.seating.num_deals))
        if done < least:
            return min(least, rounds)
        excess = results.widest_margin(job, store.tally) / settings.precision
        return done if excess <= 1 else int(min(rounds, done * min(excess, 1e9) ** 2 + 1))

    size, first = job.block_rounds, rounds_in(store.tally)
    if first >= rounds_needed():
        return
    blocks = (Block(at // size, min(size, rounds - at)) for at in range(first, rounds, size))
    playing = play_blocks(job, blocks, settings.workers, settings.scheduler)
    with contextlib.closing(playing), showing_progress(settings.progress) as progress:

        def show(done: int, total: int) -> None:
            progress(f"{done:,} of {total:,} {job.game.episodes}", done / total)

        show(first * job.round_size, rounds_needed() * job.round_size)
        for played in playing:
            store.add(played)
            done, needed = rounds_in(store.tally), rounds_needed()
            if done >= needed:
                return
            show(done * job.round_size, needed * job.round_size)


def check_destinations(
    out: Path | None, save_hands: Path | None, csv: Path | None = None, html: Path | None = None
) -> None:
    """Refuse now what would fail, or overwrite another output, once the hands were played."""
    out = out and out.resolve()
    kinds = (CHECKPOINT, RESULTS, LEADERBOARD, REPORT)
    owners = {out / name: name for name in kinds} if out else {}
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


def _write_results(result: results.Result, out: Path) -> None:
    write_text(out / RESULTS, json.dumps(result.as_dict(), indent=2) + "\n")
    if isinstance(result, results.TournamentResult):
        write_text(out / LEADERBOARD, result.to_csv())
        try:
            write_text(out / REPORT, result.to_html())
        except MissingExtraError as error:
            warnings.warn(f"there is no {REPORT}, as {error}", stacklevel=4)


def write_text(path: Path, text: str) -> None:
    """Spreadsheets take a CSV file for UTF-8 only if it starts with a byte-order mark."""
    with replacing(path.resolve()) as file:
        file.write(
            text.encode("utf-8-sig" if path.suffix.lower() == ".csv" else "utf-8", "replace")
        )
