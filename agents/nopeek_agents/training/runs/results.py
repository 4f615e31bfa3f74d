"""What a run comes to: its `Result`, and the learning curves of runs and of their seeds."""

import dataclasses
import io
import os
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple, TypedDict

import msgspec
import numpy as np
import scipy

from nopeek_agents.training.checkpoint import TrainingCheckpoint
from nopeek_agents.training.settings import RunSettings, read_stored
from nopeek_env.bots.runs import CHECKPOINT_FILE, Point, kept
from nopeek_env.core.display.figures import ends, signed
from nopeek_env.core.display.terminal import table
from nopeek_env.core.errors import InputError, one_of, require_extra
from nopeek_env.core.files.writing import check_output, replacing
from nopeek_env.games import find_game

if TYPE_CHECKING:
    from sb3_contrib import MaskablePPO

    from nopeek_env.bots.base import MixingBot
    from nopeek_env.core.tables import BaseTable, BaseTables

# By kind of picture, what marks ours: their size, or the label of an axis.
_MARKS = {
    ".png": rb"(?s)\A.{12}IHDR\0\0\x02\xc0\0\0\x01\x8c.{,80}Matplotlib",
    ".svg": rb"decisions trained on",
    ".pdf": rb"/MediaBox \[ 0 0 460\.8 259\.2 \]",
}


class Baseline(TypedDict):
    """The policy's result against one bot, at one table size."""

    players: int
    opponent: str
    mean: float
    ci95: list[float]
    folding: int | None  # The result of folding every hand, in a game that has folds.


@dataclasses.dataclass(frozen=True)
class Result:
    """For several seeds, the figures are means, and the rest is from the seed that scored best."""

    folder: Path
    bot: "MixingBot[BaseTable, BaseTables]"  # The best checkpoint, for `arena`.
    policy: Path | None  # Its weights, unless it takes code to play.
    model: "MaskablePPO"  # As training left it.
    steps: int
    steps_per_second: float
    history: list[Point]
    baselines: list[Baseline]
    unit: str
    entered: str | None  # Its name on the ladder.
    seeds: dict[int, "Result"] = dataclasses.field(default_factory=dict)

    @property
    def warnings(self) -> list[str]:
        """A sentence for each baseline against which it does worse than folding every hand."""
        return [
            f"At {row['players']} seats it {'loses' if row['ci95'][1] < folding else 'may lose'} "
            f"more to {row['opponent']} than folding every hand would: "
            f"{signed(row['mean'], 2)}, against {signed(folding, 2)}."
            for row in self.baselines
            if (folding := row["folding"]) is not None and row["mean"] < folding
        ]

    def as_dict(self) -> dict[str, object]:
        figures = ("steps", "steps_per_second", "history", "baselines", "warnings", "entered")
        found: dict[str, object] = {"policy": self.policy and str(self.policy)}
        found |= {name: getattr(self, name) for name in figures}
        seeds = [{"seed": seed} | run.as_dict() for seed, run in self.seeds.items()]
        return found | {"seeds": seeds} if seeds else found

    def __str__(self) -> str:
        each = f" for each of {len(self.seeds)} seeds" if self.seeds else ""
        counts = sorted({run.steps for run in self.seeds.values()} or {self.steps})
        steps = f"{counts[0]:,} to {counts[-1]:,}" if len(counts) > 1 else f"{counts[0]:,}"
        best = self.policy or f"in {self.folder}, and needs its own code to play"
        lines = [
            f"Trained {steps} steps{each}, at {self.steps_per_second:,.0f} a second.",
            f"The best policy is {best}",
        ]
        if self.entered:
            lines.append(f"It is on the ladder as {self.entered}")
        if self.baselines:
            lines += ["", f"On fresh deals, in {self.unit}:", self._table()]
        if self.warnings:
            lines += ["", *self.warnings]
        return "\n".join(lines)

    def _table(self) -> str:
        interval = "95% interval across seeds" if self.seeds else "95% interval"
        rows = []
        for row in self.baselines:
            low, high = row["ci95"]
            figures = signed(row["mean"], 2), ends((low, high), 2)
            rows.append((str(row["players"]), row["opponent"], *figures))
        return table(("players", "against", "mean", interval), rows, left=2).plain


class _Outline(msgspec.Struct):
    """The few settings that a curve needs, whichever recipe stored them."""

    game: str
    seed: int
    exploitability: bool
    seeds: int = 1
    yardstick: str = ""


class Curve(NamedTuple):
    name: str
    history: list[Point]
    seeds: int = 1


def unit_of(settings: RunSettings | _Outline) -> str:
    game = find_game(settings.game)
    return game.match_tables.scoring(game.rules()).unit


def seed_folders(folder: Path, settings: RunSettings | _Outline) -> dict[int, Path]:
    seeds = range(settings.seed, settings.seed + settings.seeds)
    return {seed: folder / f"seed-{seed}" for seed in seeds}


def across_seeds(values: Sequence[float]) -> tuple[float, float]:
    """The mean, and half the width of its 95% interval, by Student's t."""
    t = scipy.stats.t.ppf(0.975, len(values) - 1)
    return float(np.mean(values)), float(t * scipy.stats.sem(values))


def mean_history(histories: list[list[Point]]) -> list[Point]:
    """At the steps at which every seed has a checkpoint."""
    if len(histories) == 1:
        return histories[0]
    by_steps = [{point["steps"]: point for point in history} for history in histories]
    means = []
    for steps in sorted(set.intersection(*map(set, by_steps))):
        points = [each[steps] for each in by_steps]
        score, margin = across_seeds([point["score"] for point in points])
        seconds = float(np.mean([point["seconds"] for point in points]))
        mean = Point(steps=steps, seconds=seconds, score=score, margin=margin)
        if "conceded" in points[0]:
            conceded = across_seeds([point["conceded"] for point in points])
            mean["conceded"], mean["conceded_margin"] = conceded
        means.append(mean)
    return means


def plot(runs: Iterable[str | os.PathLike[str]], out: str | os.PathLike[str]) -> Path:
    """Draw the runs in these folders together, as a .png, .svg or .pdf."""
    require_extra("train", "torch", "matplotlib")
    curves, measures, picture = [], {}, Path(os.path.expanduser(out))
    check_output(picture, _MARKS[one_of("kind of picture", picture.suffix.lower(), _MARKS)])
    for given in [runs] if isinstance(runs, str | os.PathLike) else runs:
        folder = Path(os.path.expanduser(given))
        settings = read_stored(folder, lambda fields, _: msgspec.convert(fields, _Outline))
        parts = seed_folders(folder, settings).values() if settings.seeds > 1 else [folder]
        begun = [each for each in parts if (each / CHECKPOINT_FILE).exists()] or [folder]
        history = mean_history([TrainingCheckpoint.load(each).history for each in begun])
        curves.append(Curve(str(Path(given)), history, len(begun)))
        measures[_measure(settings)] = settings
    if len(measures) != 1:
        raise InputError(f"give runs that were scored alike, not by: {'; '.join(measures)}")
    draw(curves, settings, picture)
    return picture


def _measure(settings: RunSettings | _Outline) -> str:
    rival = settings.yardstick or find_game(settings.game).opponent
    measure = "exploitability" if settings.exploitability else f"against {rival}"
    return f"{measure}, {unit_of(settings)}"


def draw(curves: list[Curve], settings: RunSettings | _Outline, path: Path) -> None:
    from matplotlib.figure import Figure
    from matplotlib.ticker import EngFormatter, LogLocator

    figure = Figure(figsize=(6.4, 3.6), dpi=110, layout="constrained")
    axes, lines, labels = figure.subplots(), [], []
    sign = -1 if settings.exploitability else 1
    for name, history, seeds in curves:
        steps, scores, margins = np.array(
            [(point["steps"], sign * point["score"], point["margin"]) for point in history]
        ).T
        lines += axes.plot(steps, scores, marker="o", markersize=4)
        labels.append(name.replace("$", r"\$") + (f", mean of {seeds} seeds" if seeds > 1 else ""))
        colour = lines[-1].get_color()
        axes.fill_between(steps, scores - margins, scores + margins, color=colour, alpha=0.2, lw=0)
        if len(curves) == seeds == 1:
            best = history.index(kept(history))
            lines += axes.plot(steps[best], scores[best], "*", markersize=13)
            labels.append("kept as the policy")
    if settings.exploitability:
        axes.set_yscale("log")
        axes.yaxis.set_major_locator(LogLocator(subs=(1, 2, 5)))
        axes.yaxis.set_major_formatter("{x:g}")
        axes.minorticks_off()
    else:
        axes.axhline(0, color="grey", linewidth=0.8)
    axes.set(xlabel="decisions trained on", ylabel=_measure(settings), xlim=(0, None))
    axes.xaxis.set_major_formatter(EngFormatter(sep=""))
    axes.grid(alpha=0.3)
    banded = any(point["margin"] for curve in curves for point in curve.history)
    axes.legend(lines, labels, title="with 95% intervals" if banded else None)
    figure.savefig(picture := io.BytesIO(), format=path.suffix.lower()[1:])
    with replacing(path) as file:
        file.write(picture.getbuffer())
