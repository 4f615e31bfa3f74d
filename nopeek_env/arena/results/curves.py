"""The learning curves of training runs and of their seeds, as figures and as pictures."""

import io
import os
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

import msgspec
import numpy as np
import scipy

from nopeek_env.bots.runs import CHECKPOINT_FILE, Point, history_of, kept, read_stored
from nopeek_env.core.errors import InputError, one_of, require_extra
from nopeek_env.core.files.writing import check_output, replacing
from nopeek_env.games import find_game

# By kind of picture, what marks ours: their size, or the label of an axis.
_MARKS = {
    ".png": rb"(?s)\A.{12}IHDR\0\0\x02\xc0\0\0\x01\x8c.{,80}Matplotlib",
    ".svg": rb"decisions trained on",
    ".pdf": rb"/MediaBox \[ 0 0 460\.8 259\.2 \]",
}


class Outline(msgspec.Struct):
    """The few settings that a curve needs, whichever recipe stored them."""

    game: str
    seed: int
    exploitability: bool
    seeds: int = 1
    yardstick: str = ""

    @classmethod
    def of(cls, settings: object) -> "Outline":
        return msgspec.convert(settings, cls, from_attributes=True)


class Curve(NamedTuple):
    name: str
    history: list[Point]
    seeds: int = 1


def unit_of(settings: Outline) -> str:
    game = find_game(settings.game)
    return game.match_tables.scoring(game.rules()).unit


def seed_folders(folder: Path, settings: Outline) -> dict[int, Path]:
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


def begun_seeds(folder: Path, settings: Outline) -> dict[int, Path]:
    """Those that have a checkpoint. A run of one seed is its own folder."""
    seeds = seed_folders(folder, settings).items() if settings.seeds > 1 else ()
    begun = {seed: each for seed, each in seeds if (each / CHECKPOINT_FILE).exists()}
    return begun or {settings.seed: folder}


def as_csv(history: list[Point]) -> str:
    columns = ["steps", "seconds", "score", "margin", "conceded", "conceded_margin"]
    columns = [name for name in columns if all(name in point for point in history)]
    rows = [columns, *([str(dict(point)[name]) for name in columns] for point in history)]
    return "".join(",".join(row) + "\n" for row in rows)


def check_picture(out: str | os.PathLike[str]) -> Path:
    require_extra("train", "matplotlib")
    picture = Path(os.path.expanduser(out))
    check_output(picture, _MARKS[one_of("kind of picture", picture.suffix.lower(), _MARKS)])
    return picture


def plot(runs: Iterable[str | os.PathLike[str]], out: str | os.PathLike[str]) -> Path:
    """Draw the runs in these folders together, as a .png, .svg or .pdf."""
    curves, measures, picture = [], {}, check_picture(out)
    for given in [runs] if isinstance(runs, str | os.PathLike) else runs:
        folder = Path(os.path.expanduser(given))
        settings = read_stored(folder, lambda fields, _: msgspec.convert(fields, Outline))
        begun = begun_seeds(folder, settings).values()
        history = mean_history([history_of(each) for each in begun])
        curves.append(Curve(str(Path(given)), history, len(begun)))
        measures[_measure(settings)] = settings
    if len(measures) != 1:
        raise InputError(f"give runs that were scored alike, not by: {'; '.join(measures)}")
    draw(curves, settings, picture)
    return picture


def _measure(settings: Outline) -> str:
    rival = settings.yardstick or find_game(settings.game).opponent
    measure = "exploitability" if settings.exploitability else f"against {rival}"
    return f"{measure}, {unit_of(settings)}"


def draw(curves: list[Curve], settings: Outline, path: Path) -> None:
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
    title = "with 95% intervals" if banded else None
    figure.legend(lines, labels, title=title, loc="outside upper center", frameon=False)
    figure.savefig(picture := io.BytesIO(), format=path.suffix.lower()[1:])
    with replacing(path) as file:
        file.write(picture.getbuffer())
