"""Draw a run's learning curve."""

from pathlib import Path

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import EngFormatter, LogLocator

from nopeek_env.core.files import replacing


def draw_curve(history: list[dict[str, float]], label: str, falling: bool, path: Path) -> None:
    """`falling` draws the negated scores on a log scale, as suits exploitability."""
    steps, scores, margins = (
        np.array([point[key] for point in history]) for key in ("steps", "score", "margin")
    )
    figure = Figure(figsize=(6.4, 3.6), dpi=110, layout="constrained")
    axes = figure.subplots()
    values = -scores if falling else scores
    axes.plot(steps, values, marker="o", markersize=4)
    best = scores.argmax()
    axes.plot(steps[best], values[best], "*", markersize=13, label="kept as policy.npz")
    if falling:
        axes.set_yscale("log", nonpositive="mask")
        axes.yaxis.set_major_locator(LogLocator(subs=(1, 2, 5)))
        axes.yaxis.set_major_formatter("{x:g}")
        axes.minorticks_off()
    else:
        axes.fill_between(
            steps, scores - margins, scores + margins, alpha=0.2, label="95% interval"
        )
        axes.axhline(0, color="grey", linewidth=0.8)
    axes.set(xlabel="decisions trained on", ylabel=label, xlim=(0, None))
    axes.xaxis.set_major_formatter(EngFormatter(sep=""))
    axes.grid(alpha=0.3)
    axes.legend()
    with replacing(path) as file:
        figure.savefig(file, format="png")
