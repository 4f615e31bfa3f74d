"""What a run comes to."""

import dataclasses
from pathlib import Path
from typing import Any

from rich.console import Console
from rich.table import Column, Table

from nopeek_env.bots.runs import Point


@dataclasses.dataclass(frozen=True)
class Result:
    """For several seeds, the figures are means, and the rest is from the seed that scored best."""

    folder: Path
    bot: Any  # The best checkpoint, for `arena`.
    policy: Path | None  # Its weights, unless it takes code to play.
    model: Any  # The MaskablePPO, as training left it.
    steps: int
    steps_per_second: float
    history: list[Point]
    baselines: list[dict[str, Any]]
    unit: str
    entered: str | None  # Its name on the ladder.
    seeds: dict[int, "Result"] = dataclasses.field(default_factory=dict)

    def as_dict(self) -> dict[str, Any]:
        figures = ("steps", "steps_per_second", "history", "baselines", "entered")
        found = {"policy": self.policy and str(self.policy)}
        found |= {name: getattr(self, name) for name in figures}
        seeds = [{"seed": seed} | run.as_dict() for seed, run in self.seeds.items()]
        return found | {"seeds": seeds} if seeds else found

    def __str__(self) -> str:
        each = f" for each of {len(self.seeds)} seeds" if self.seeds else ""
        best = self.policy or f"in {self.folder}, and needs its own code to play"
        lines = [
            f"Trained {self.steps:,} steps{each}, at {self.steps_per_second:,.0f} a second.",
            f"The best policy is {best}",
        ]
        if self.entered:
            lines.append(f"It is on the ladder as {self.entered}")
        if self.baselines:
            lines += ["", f"On fresh deals, in {self.unit}:", self._table()]
        return "\n".join(lines)

    def _table(self) -> str:
        players, mean = Column("players", justify="right"), Column("mean", justify="right")
        interval = "95% interval across seeds" if self.seeds else "95% interval"
        table = Table(players, "against", mean, interval, box=None, pad_edge=False)
        for row in self.baselines:
            low, high = row["ci95"]
            figures = f"{row['mean']:+.2f}", f"{low:+.2f} to {high:+.2f}"
            table.add_row(str(row["players"]), row["opponent"], *figures)
        console = Console(color_system=None, markup=False, emoji=False, width=200)
        with console.capture() as captured:
            console.print(table)
        return "\n".join(line.rstrip() for line in captured.get().splitlines())
