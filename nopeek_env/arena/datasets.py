"""Write decisions as Parquet, a row each: from a history, or from bots as they play."""

import collections
import contextlib
import dataclasses
import functools
import itertools
import json
import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any, BinaryIO, NamedTuple, Unpack

import numpy as np

from nopeek_env.arena.job import Block, Job, resolved
from nopeek_env.arena.playing.blocks import ask, play_match, seated
from nopeek_env.arena.playing.scheduling import running
from nopeek_env.arena.seating import Seating, all_against_all
from nopeek_env.arena.settings import ContestSettings, PlayOptions, check_path
from nopeek_env.bots.base import is_certain, states_probabilities
from nopeek_env.bots.clock import Clock
from nopeek_env.bots.entrants import BotOrSpec, Entrant, enter
from nopeek_env.bots.referee import Referee
from nopeek_env.core.display.progress import showing_progress
from nopeek_env.core.engine.arrays import Floats, Ints
from nopeek_env.core.errors import InputError, one_of, require_extra
from nopeek_env.core.files.writing import check_output, locked, replacing
from nopeek_env.core.rules import BaseRules
from nopeek_env.core.seeding import Purpose, streams
from nopeek_env.core.tables import BaseTables
from nopeek_env.games import game_of
from nopeek_env.history.dealing import could_share_a_deal, dealt_again
from nopeek_env.history.hand import Hand
from nopeek_env.history.reading import history_file, whole_hands

FORMAT_VERSION = 1
HANDS, MAX_BOTS = 10_000, 32
_HANDS_AT_ONCE = 512
_QUICKLY = {  # With cheap bots, writing the observations takes longer than the play.
    "compression": "lz4",
    "use_dictionary": ["player"],
    "write_statistics": ["hand", "deal"],
    "write_batch_size": 65_536,
}
Columns = dict[str, Any]  # Arrays, each with a row for each decision.


class Written(NamedTuple):
    hands: int
    rows: int


class _Part(NamedTuple):
    """Some hands that share their rules."""

    rules: BaseRules
    columns: Columns


@dataclasses.dataclass(frozen=True)
class _Request:
    observation: str
    teacher: Entrant | None
    settings: ContestSettings

    def recorder(self, rules: BaseRules, clock: Clock, number: int) -> "_Recorder":
        seed, teacher = int(streams(self.settings.seed, Purpose.SEARCH, 1, number)[0]), None
        if self.teacher:
            limit = self.settings.timeout
            teacher = Referee(self.teacher, rules.game, seed, clock=clock, timeout=limit)
            if not callable(getattr(teacher.bot, "action_values", None)):
                raise InputError(f"a teacher needs action_values, and {teacher.name} has none")
        return _Recorder(self.observation, teacher)


@dataclasses.dataclass
class _Recorder:
    observation: str
    teacher: Referee | None
    steps: list[Columns] = dataclasses.field(default_factory=list)
    positions: list[BaseTables] = dataclasses.field(default_factory=list)

    def add(self, numbers: Ints, tables: BaseTables, actions: Ints, chances: Floats) -> None:
        step = {"table": numbers, "action": actions, "probability": chances}
        if self.teacher:  # Now, while a search remembers this round's equities.
            step["action_values"] = self.teacher.by_action("action_values", tables)
        self.steps.append(step)
        self.positions.append(tables)

    def columns(self, by_table: Columns, by_seat: Columns) -> Columns:
        """Hand by hand, and each hand's decisions in order."""
        joined = {name: np.concatenate([s[name] for s in self.steps]) for name in self.steps[0]}
        order = joined["table"].argsort(kind="stable")
        tables = type(self.positions[0]).join(self.positions)[order]
        found = {name: column[order] for name, column in joined.items()}
        numbers, seats = found.pop("table"), tables.to_act
        found |= {name: column[numbers] for name, column in by_table.items()}
        found |= {name: column[numbers, seats] for name, column in by_seat.items()}
        seen = tables.observe(self.observation)
        return found | {"seat": seats, "observation": seen, "action_mask": tables.action_mask}


def dataset(
    source: BotOrSpec | Sequence[BotOrSpec] | Mapping[str, BotOrSpec],
    out: str | os.PathLike[str],
    rules: str | BaseRules | None = None,
    *,
    observation: str = "cards",
    teacher: BotOrSpec | None = None,
    hands: int | None = None,
    seed: int = 0,
    **options: Unpack[PlayOptions],
) -> Written:
    """Write a history's decisions, or those of bots, to a new file, as `nopeek dataset` does."""
    require_extra("datasets", "pyarrow")
    for name in options:
        one_of(
            "option",
            name,
            ("observation", "teacher", "hands", "seed", *PlayOptions.__annotations__),
        )
    settings, path = ContestSettings(hands=hands, seed=seed, **options), check_path("out", out)
    is_several = isinstance(source, Sequence | Mapping) and not isinstance(source, str)
    given: Any = source if is_several else [source]
    histories = list(filter(None, map(history_file, () if isinstance(given, Mapping) else given)))
    if histories and (len(given) > 1 or rules is not None):
        raise InputError("a history has its own players and rules: give it alone")
    one_of("observation", observation, game_of(rules).layouts)
    request = _Request(observation, enter([teacher], "a dataset")[0] if teacher else None, settings)
    check_output(path)

    work: Any
    if histories:
        recorded = itertools.islice(whole_hands(histories[0], []), settings.hands)
        work = functools.partial(_replay, request), _numbered(recorded)
    else:
        job, hands = _job(given, resolved(rules), settings), settings.hands or HANDS
        blocks = job.blocks(0, -(-hands // job.rotation_size))
        work = functools.partial(_play, request, job, hands), blocks
    with (
        locked(path),
        replacing(path) as file,
        running([work], settings.workers, settings.scheduler, settings.timeout) as batches,
    ):
        return _write(file, batches, observation, hands, settings.progress)


def _job(bots: Iterable[BotOrSpec], rules: BaseRules, settings: ContestSettings) -> Job:
    entrants, seats = enter(bots, "a dataset"), rules.num_players
    if not 1 <= len(entrants) <= MAX_BOTS:
        raise InputError(f"a dataset takes a history, or 1 to {MAX_BOTS} bots")
    alone = Seating("match", np.zeros((1, seats), np.int64), np.zeros(1, np.int64))
    seating = all_against_all(len(entrants), seats) if len(entrants) > 1 else alone
    return Job(rules, entrants, seating, settings)


def _play(request: _Request, job: Job, hands: int, block: Block, clock: Clock) -> list[_Part]:
    with seated(job, block, clock) as (referees, lineups, deals, cards, luck, _):
        recorder = request.recorder(job.rules, clock, block.number)
        earlier = block.number * job.block_rotations
        numbers = earlier * job.rotation_size + np.arange(len(deals))
        wanted = numbers < hands
        match = game_of(job.rules).match_tables(job.rules, cards[wanted], luck[wanted])

        def decide(referee: Referee, rows: Ints) -> Ints:
            tables, actions = match.dealer.tables(rows), ask(match, referee, rows)
            chances = np.full(len(rows), 1.0 if is_certain(referee.bot) else np.nan)
            if states_probabilities(referee.bot) and not referee.conduct.faults:
                chances = referee.probabilities(tables)[np.arange(len(rows)), actions]
            recorder.add(rows, tables, actions, chances)
            return actions

        play_match(match, lineups, referees, decide)
    if not recorder.steps:
        return []
    outcome, names = match.outcome(), np.array([_storable(e.name) for e in job.entrants], object)
    by_seat = {
        "player": names[lineups],
        "result": outcome.raw,
        "luck_free_result": outcome.adjusted,
    }
    by_table = {"hand": numbers, "deal": earlier * job.seating.num_deals + deals}
    return [_Part(job.rules, recorder.columns(by_table, by_seat))]


def _numbered(hands: Iterable[Hand]) -> Iterator[list[tuple[int, int, Hand]]]:
    """Each with its number and its deal's. A contest writes a deal's hands one after another."""
    batch, deal, last = [], -1, None
    for number, hand in enumerate(hands):
        deal, last = deal + (last is None or not could_share_a_deal(last, hand)), hand
        batch.append((number, deal, hand))
        if len(batch) == _HANDS_AT_ONCE:
            yield batch
            batch = []
    yield from [batch] if batch else []


def _replay(request: _Request, batch: list[tuple[int, int, Hand]], clock: Clock) -> list[_Part]:
    by_rules, parts = collections.defaultdict(list), []
    for each in batch:
        if each[2].actions:
            by_rules[each[2].rules].append(each)
    for rules, alike in by_rules.items():
        numbers, deals, hands = zip(*alike, strict=True)
        seed = int(streams(request.settings.seed, Purpose.LUCK, 1, numbers[0])[0])
        dealer, recorder = dealt_again(hands, seed), request.recorder(rules, clock, numbers[0])
        for turn in range(max(len(hand.actions) for hand in hands)):
            rows = np.flatnonzero(~dealer.over)
            actions = np.array([hands[row].actions[turn][1] for row in rows])
            recorder.add(rows, dealer.tables(rows), actions, np.full(len(rows), np.nan))
            dealer.play(rows, actions)
        by_seat = {
            "player": np.array([[*map(_storable, hand.players)] for hand in hands], object),
            "result": dealer.results(dealer.every_table),
            "luck_free_result": dealer.standings(dealer.every_table),
        }
        by_table = {"hand": np.array(numbers), "deal": np.array(deals)}
        parts.append(_Part(rules, recorder.columns(by_table, by_seat)))
    return parts


def _storable(name: str) -> str:
    """JSON and file names can hold half a character, which Parquet cannot."""
    return name.encode(errors="replace").decode()


def _write(
    file: BinaryIO,
    batches: Iterator[list[_Part]],
    observation: str,
    hands: int | None,
    progress: bool,
) -> Written:
    """A batch at a time, as one row group."""
    import pyarrow
    import pyarrow.parquet

    writer, written = None, Written(0, 0)
    with contextlib.ExitStack() as stack, showing_progress(progress) as show:
        for parts in filter(None, batches):
            rows = pyarrow.concat_tables(map(_as_arrow, parts))
            rows = rows.sort_by("hand") if len(parts) > 1 else rows
            if writer is None:
                schema = rows.schema.with_metadata({"nopeek": _notes(parts[0].rules, observation)})
                writer = stack.enter_context(
                    pyarrow.parquet.ParquetWriter(file, schema, **_QUICKLY)
                )
            writer.write_table(rows)
            written = Written(rows["hand"][-1].as_py() + 1, written.rows + len(rows))
            show(f"{written.hands:,} hands", written.hands / hands if hands else 0)
    if writer is None:
        raise InputError("there are no decisions to write")
    return written


def _notes(rules: BaseRules, observation: str) -> str:
    signature = game_of(rules).layout(observation, rules).signature
    notes = {"format_version": FORMAT_VERSION, "game": rules.game, "rules": rules.as_dict()}
    return json.dumps(notes | {"observation": observation, "layout": signature})


def _as_arrow(part: _Part) -> Any:
    import pyarrow

    def lists(rows: Any, kind: type[np.generic]) -> Any:
        """Of any length, as a history's tables may differ in size."""
        ends = np.arange(0, rows.size + 1, rows.shape[1], dtype=np.int32)
        return pyarrow.ListArray.from_arrays(ends, rows.astype(kind, copy=False).ravel())

    found, seen = part.columns, part.columns["observation"]
    columns = {name: found[name] for name in ("hand", "deal", "seat")} | {
        "player": pyarrow.array(found["player"], pyarrow.string()),
        "observation": lists(seen, np.int32 if seen.dtype.kind == "i" else np.float32),
        "action_mask": lists(found["action_mask"], np.int8),
        "action": found["action"],
        "probability": pyarrow.array(found["probability"], mask=np.isnan(found["probability"])),
        **{name: found[name] for name in ("result", "luck_free_result")},
    }
    if "action_values" in found:
        values = np.where(found["action_mask"], found["action_values"], np.nan)
        columns["action_values"] = lists(values, np.float32)
    return pyarrow.table(columns)
