"""What a run comes to: its `Result`, which it also leaves in its folder."""

import dataclasses
import json
import os
from pathlib import Path
from typing import TYPE_CHECKING, TypedDict

from nopeek_env.arena.results.curves import as_csv
from nopeek_env.bots.runs import Point
from nopeek_env.core.display.figures import ends, signed
from nopeek_env.core.display.terminal import table
from nopeek_env.core.files.writing import write_texts

if TYPE_CHECKING:
    from sb3_contrib import MaskablePPO

    from nopeek_env.bots.base import MixingBot
    from nopeek_env.core.tables import BaseTable, BaseTables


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

    def as_dict(self, within: Path | None = None) -> dict[str, object]:
        figures = ("steps", "steps_per_second", "history", "baselines", "warnings", "entered")
        policy = self.policy.relative_to(within) if self.policy and within else self.policy
        found: dict[str, object] = {"policy": policy and str(policy)}
        found |= {name: getattr(self, name) for name in figures}
        seeds = [{"seed": seed} | run.as_dict(within) for seed, run in self.seeds.items()]
        return found | {"seeds": seeds} if seeds else found

    def save(self) -> None:
        """Leave the report and the curve in the folder, if they are new and it is writable."""
        report = json.dumps({"format_version": 1} | self.as_dict(self.folder), indent=2)
        texts = {"report.json": report + "\n", "curve.csv": as_csv(self.history)}
        if self.history and os.access(self.folder, os.W_OK):
            paths = {self.folder / name: text for name, text in texts.items()}
            write_texts({path: text for path, text in paths.items() if not _holds(path, text)})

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


def _holds(path: Path, text: str) -> bool:
    return path.is_file() and path.read_text("utf-8-sig", "replace") == text
