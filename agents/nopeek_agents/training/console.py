"""Run a trainer at a terminal: a progress bar, a line a checkpoint, and the closing report."""

from pathlib import Path
from typing import Any

import torch
from rich.console import Console
from rich.progress import Progress, TimeElapsedColumn
from threadpoolctl import threadpool_limits

from nopeek_agents.training.ppo import Trainer
from nopeek_agents.training.settings import Settings
from nopeek_env.cli.running import print_json
from nopeek_env.core.files import claim_folder, locked


def run_training(settings: Settings, folder: Path, resume: bool, json: bool) -> None:
    """Writes nothing until the settings, and any checkpoint, are known to work."""
    # The networks are tiny, so threads gain more on equity; idle ones here would spin.
    torch.set_num_threads(1)
    torch.distributions.Distribution.set_default_validate_args(False)
    console = Console(stderr=True, markup=False, highlight=False, soft_wrap=True)
    with threadpool_limits(1):
        trainer = Trainer(settings)
        if not resume:
            claim_folder(folder, ", or add --resume to go on with the run in it")
        with locked(folder):
            _train(trainer, folder, console)
        with console.status("Playing the baselines on fresh deals"):
            rows = trainer.report()

    speed = trainer.steps_done / sum(point["seconds"] for point in trainer.history)
    summary = {
        "policy": str(folder / "policy.npz"),
        "steps": trainer.steps_done,
        "steps_per_second": speed,
        "history": trainer.history,
        "baselines": rows,
    }
    if json:
        print_json(summary)
    else:
        _print_summary(summary, trainer.game.unit)


def _train(trainer: Trainer, folder: Path, console: Console) -> None:
    columns = (*Progress.get_default_columns(), TimeElapsedColumn())
    with Progress(*columns, console=console) as progress:
        bar, told = progress.add_task("Training", total=trainer.settings.steps), 0

        def show() -> None:
            nonlocal told
            progress.update(bar, completed=trainer.steps_done)
            for point in trainer.history[told:]:
                console.print(f"{point['steps']:>12,} steps: {_described(trainer, point)}")
            told = len(trainer.history)

        trainer.train(folder, show)
        show()


def _described(trainer: Trainer, point: dict[str, float]) -> str:
    if trainer.settings.exploitability:
        return f"exploitability {-point['score']:.4f}"
    return f"{point['score']:+.2f} ± {point['margin']:.2f} against {trainer.game.yardstick}"


def _print_summary(summary: dict[str, Any], unit: str) -> None:
    print(f"Trained {summary['steps']:,} steps, at {summary['steps_per_second']:,.0f} a second.")
    print(f"The best policy is {summary['policy']}")
    if summary["baselines"]:
        print(f"\nOn fresh deals, in {unit}:")
        print(f"{'players':>7}  {'against':<10} {'mean':>7}  95% interval")
    for row in summary["baselines"]:
        low, high = row["ci95"]
        print(
            f"{row['players']:>7}  {row['opponent']:<10} {row['mean']:>+7.2f}"
            f"  {low:+.2f} to {high:+.2f}"
        )
