"""Is one setting of the trainer better than another? Seeds and cards both count as chance."""

import itertools
import math
import os
import warnings
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple, Unpack

import msgspec
import numpy as np
import scipy

from nopeek_env.arena.job import Block, Job, scoring_of
from nopeek_env.arena.playing.blocks import playing
from nopeek_env.arena.results.curves import Outline, across_seeds, begun_seeds
from nopeek_env.arena.seating import one_against_the_rest
from nopeek_env.arena.settings import ContestSettings, PlayOptions, check_path
from nopeek_env.bots.entrants import BotOrSpec, enter
from nopeek_env.bots.runs import history_of, policy_file, read_stored
from nopeek_env.core.display import figures
from nopeek_env.core.display.figures import Interval
from nopeek_env.core.display.progress import showing_progress
from nopeek_env.core.display.terminal import table
from nopeek_env.core.display.words import printable
from nopeek_env.core.engine.arrays import Floats
from nopeek_env.core.errors import InputError, one_of
from nopeek_env.core.rules import BaseRules, resolve_rules
from nopeek_env.games import find_game

HANDS = 12_000
_LEAST_BLOCKS = 20  # Of deals. Each is one sample of the cards.
_NO_SETTING = ("seed", "seeds", "command", "rules", "threads", "final_hands", "baselines")


class SeedScore(msgspec.Struct):
    seed: int
    steps: int
    mean: float
    ci95: Interval  # For the cards alone.


class SettingScore(msgspec.Struct):
    name: str
    seeds: int
    mean: float
    ci95: Interval | None  # None with one seed.
    by_seed: list[SeedScore]


class Difference(msgspec.Struct):
    """`a` less `b`."""

    a: str
    b: str
    mean: float
    ci95: Interval | None


class Comparison(msgspec.Struct):
    unit: str
    opponent: str
    hands: int  # For each seed.
    runs: list[SettingScore]
    differences: list[Difference]
    settings: dict[str, list[object]]  # Those that differ, with each run's value.

    @property
    def verdict(self) -> str:
        found = [
            f"{' is better than '.join((each.a, each.b)[::side])}."
            for each in self.differences
            if each.ci95 and (side := figures.sign(each.ci95))
        ]
        if lone := [each.name for each in self.runs if each.seeds == 1]:
            found.append(
                "With one seed, it cannot tell settings apart, as seeds differ by chance: "
                f"train {' and '.join(lone)} again with --seeds 3 or more."
            )
        return " ".join(found) or ("No difference is clear." if self.differences else "")

    def as_dict(self) -> dict[str, object]:
        return {**msgspec.to_builtins(self), "verdict": self.verdict}

    def __str__(self) -> str:
        places = figures.decimals(seed.ci95 for run in self.runs for seed in run.by_seed)

        def shown(score: SettingScore | SeedScore | Difference) -> tuple[str, str]:
            interval = figures.ends(score.ci95, places) if score.ci95 else "unknown"
            return figures.signed(score.mean, places), interval

        rows = []
        for run in self.runs:
            rows.append((run.name, f"{run.seeds} seed{'s' * (run.seeds > 1)}", *shown(run)))
            rows += [(f"  seed {s.seed}", f"{s.steps:,} steps", *shown(s)) for s in run.by_seed]
        parts = [
            f"Against {printable(self.opponent)}, on the same {self.hands:,} fresh hands, in "
            f"{self.unit}. A seed's interval counts the cards, and a setting's the seeds too.",
            table(("run", "", "mean", "95% interval"), rows, left=2).plain,
        ]
        if gaps := [(f"{each.a} less {each.b}", *shown(each)) for each in self.differences]:
            parts.append(table(("difference", "mean", "95% interval"), gaps).plain)
            unlike = [(name, *map(str, values)) for name, values in self.settings.items()]
            headings = "setting", *(run.name for run in self.runs)
            changed = table(headings, unlike, left=len(headings), max_width=40).plain
            parts.append(changed if unlike else "Their settings are the same.")
        return "\n\n".join(filter(None, [*parts, printable(self.verdict)]))


class _Run(NamedTuple):
    fields: dict[str, object]
    rules: list[BaseRules]
    seeds: dict[int, Path]


def compare_runs(
    runs: Iterable[str | os.PathLike[str]],
    *,
    opponent: BotOrSpec | None = None,
    hands: int = HANDS,
    seed: int = 0,
    **options: Unpack[PlayOptions],
) -> Comparison:
    """Score every seed's policy in these folders on the same deals, as `nopeek runs` does."""
    for name in options:
        one_of("option", name, ("opponent", "hands", "seed", *PlayOptions.__annotations__))
    settings = ContestSettings(hands=hands, seed=seed, **options)
    folders = [
        check_path("a run", each)
        for each in ([runs] if isinstance(runs, str | os.PathLike) else runs)
    ]
    if not folders or len({each.resolve() for each in folders}) < len(folders):
        raise InputError("give one or more runs' folders, each once")
    read = {str(folder): _read(folder) for folder in folders}
    (first_name, first), *others = read.items()
    for name, run in others:
        if set(run.rules) != set(first.rules):
            raise InputError(
                f"{first_name} and {name} learnt under different rules, so no score compares them"
            )
    rival = find_game(first.rules[0].game).opponent if opponent is None else opponent
    policies = [policy_file(folder) for run in read.values() for folder in run.seeds.values()]
    means, played = _play(policies, rival, first.rules, settings)
    ends = np.cumsum([len(run.seeds) for run in read.values()])
    scores = dict(zip(read, np.split(means, ends[:-1]), strict=True))

    rows = []
    for name, run in read.items():
        by_seed = [
            SeedScore(number, history_of(folder)[-1]["steps"], float(own.mean()), _for_cards(own))
            for (number, folder), own in zip(run.seeds.items(), scores[name], strict=True)
        ]
        rows.append(SettingScore(name, len(by_seed), *estimate(scores[name]), by_seed))
    pairs = itertools.combinations(read, 2)
    names = dict.fromkeys(name for run in read.values() for name in run.fields)
    values = {name: [run.fields.get(name) for run in read.values()] for name in names}
    return Comparison(
        scoring_of(first.rules[0]).unit,
        enter([rival], "a comparison")[0].name,
        played,
        rows,
        [Difference(a, b, *estimate(scores[a], scores[b])) for a, b in pairs],
        {n: v for n, v in values.items() if n not in _NO_SETTING and v.count(v[0]) < len(v)},
    )


def _read(folder: Path) -> _Run:
    def build(fields: dict[str, object], _: object) -> _Run:
        outline = msgspec.convert(fields, Outline)
        listed = msgspec.convert(fields.get("rules"), list[dict[str, object]])
        rules = [resolve_rules(find_game(outline.game).rules, each, {}) for each in listed]
        if not rules:
            raise InputError("it names no rules")
        seeds = begun_seeds(folder, outline)
        if len(seeds) < outline.seeds:
            warnings.warn(f"only {len(seeds)} of the seeds in {folder} have begun", stacklevel=2)
        return _Run(fields, rules, seeds)

    return read_stored(folder, build)


def _play(
    policies: list[Path], rival: BotOrSpec, mix: list[BaseRules], settings: ContestSettings
) -> tuple[Floats, int]:
    """Means by policy and block of deals, over the table sizes; and the hands for each policy."""
    hands, fields = settings.hands or HANDS, [enter([each, rival], "a match") for each in policies]
    count = max(_LEAST_BLOCKS, -(-hands // len(mix) // scoring_of(mix[0]).block_size))
    rotations = {rules: -(-hands // (len(mix) * count * rules.num_players)) for rules in mix}
    work = (
        (
            Job(rules, field, one_against_the_rest(rules.num_players), settings),
            [Block(number, rotations[rules], 0) for number in range(count)],
        )
        for field in fields
        for rules in mix
    )
    means = np.empty((len(fields), len(mix), count))
    with playing(work, settings) as blocks, showing_progress(settings.progress) as show:
        for index, played in enumerate(blocks):
            means.flat[index] = played.tally["adjusted"][1, 0] / played.tally["adjusted"][0, 0]
            show("scoring the seeds", index / means.size)
    return means.mean(axis=1), count * sum(n * rules.num_players for rules, n in rotations.items())


def _for_cards(blocks: Floats) -> Interval:
    margin = max(across_seeds(blocks.tolist())[1], 1e-6)
    return float(blocks.mean() - margin), float(blocks.mean() + margin)


def estimate(scores: Floats, less: Floats | None = None) -> tuple[float, Interval | None]:
    """The mean of `scores[seed, block]`, perhaps less that of others on the same blocks.

    Seeds and blocks are both random effects. The spread of the seeds' means misses what a block
    does to all seeds alike, so that is added. The degrees of freedom are Satterthwaite's.
    """
    groups = [scores] if less is None else [scores, -less]
    by_block = np.sum([each.mean(axis=0) for each in groups], axis=0)
    if min(map(len, groups)) < 2:
        return float(by_block.mean()), None
    parts = [(each.mean(axis=1).var(ddof=1) / len(each), len(each) - 1) for each in groups]
    counted = sum(
        (each - each.mean(axis=0)).var(axis=1, ddof=1).sum() / (len(each) - 1) / len(each)
        for each in groups
    )
    parts.append((max(by_block.var(ddof=1) - counted, 0) / len(by_block), len(by_block) - 1))
    mean, variance = float(by_block.mean()), sum(part for part, _ in parts)
    if not variance:
        return mean, (mean, mean)
    freedom = variance**2 / sum(part**2 / count for part, count in parts)
    # A few seeds may agree by luck, which must not earn them the blocks' degrees of freedom.
    freedom = min(freedom, sum(len(each) - 1 for each in groups))
    margin = float(scipy.special.stdtrit(freedom, 0.975)) * math.sqrt(variance)
    return mean, (mean - margin, mean + margin)
