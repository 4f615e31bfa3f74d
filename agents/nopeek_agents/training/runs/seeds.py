"""Train several seeds, here or on a Dask cluster, and put an interval across them."""

import dataclasses
import tempfile
import threading
from collections.abc import Callable
from concurrent.futures import Future
from pathlib import Path

import cloudpickle
import numpy as np

from nopeek_agents.training.checkpoint import MODEL_FILE, POLICY_FILES, TrainingCheckpoint
from nopeek_agents.training.runs.folder import Files, RunFolder, read_files, write_files
from nopeek_agents.training.runs.logs import LOGS, print_checkpoint
from nopeek_agents.training.runs.results import Baseline, Result
from nopeek_agents.training.runs.scoring import check_ladder_entries
from nopeek_agents.training.settings import RunSettings, SettingsT
from nopeek_env.arena.playing.cluster import connected, first_done, submit
from nopeek_env.arena.results import curves
from nopeek_env.bots.runs import CHECKPOINT_FILE, SETTINGS_FILE, Point, kept, worst_case
from nopeek_env.core.files.writing import claim_folder, removing_if_unused

_ONE_AT_A_TIME = threading.Lock()  # A Dask worker's threads share torch's generator.


def train_seeds(train: Callable[[SettingsT], Result], settings: SettingsT) -> Result:
    """Each seed is a run of its own, in a folder within this one."""
    folder, outline = RunFolder(settings), curves.Outline.of(settings)

    def here(run: SettingsT) -> SettingsT:
        """After a cluster's work, all that is left to do here is the report."""
        return dataclasses.replace(run, device="cpu", max_rounds=0) if settings.scheduler else run

    def one(seed: int, path: Path) -> SettingsT:
        begun = (path / SETTINGS_FILE).exists()
        return dataclasses.replace(
            settings, seed=seed, seeds=1, scheduler=None, out=str(path), resume=begun
        )

    with folder.held():
        paths = curves.seed_folders(folder.path, outline)
        seeds = {path: one(seed, path) for seed, path in paths.items()}
        trained = {path: _steps_in(path) for path in seeds}
        # A stage with no training, on a copy of the seed that is furthest on, shows any mistake.
        trial = here(seeds[max(seeds, key=trained.__getitem__)])
        _, tried = _play(train, trial, _luggage(folder, trial), 0)
        if settings.ladder:
            check_ladder_entries(settings, trained, tried.policy is not None)

        folder.begin()
        if settings.scheduler is not None:
            _train_on_cluster(train, folder, list(seeds.values()), settings.scheduler)
        runs = {}
        for run in seeds.values():
            _begin(folder, run)
            runs[run.seed] = train(here(dataclasses.replace(run, resume=True)))
        history = curves.mean_history([run.history for run in runs.values()])
        if history:
            curve = curves.Curve(folder.path.name, history, len(runs))
            curves.draw([curve], outline, folder.path / "curve.png")

    baselines: list[Baseline] = []
    for rows in zip(*(run.baselines for run in runs.values()), strict=True):
        mean, margin = curves.across_seeds([row["mean"] for row in rows])
        baselines.append(rows[0] | {"mean": mean, "ci95": [mean - margin, mean + margin]})
    result = dataclasses.replace(
        max(runs.values(), key=lambda run: worst_case(kept(run.history))[0] if history else 0),
        folder=folder.path,
        steps_per_second=float(np.mean([run.steps_per_second for run in runs.values()])),
        history=history,
        baselines=baselines,
        seeds=runs,
    )
    result.save()
    return result


def _steps_in(path: Path) -> int:
    return TrainingCheckpoint.load(path).steps if (path / CHECKPOINT_FILE).exists() else 0


def _begin(folder: RunFolder, run: RunSettings) -> None:
    """A seed meets the same bots as the others, however late it starts."""
    path = Path(str(run.out))
    if not (path / SETTINGS_FILE).exists():
        with removing_if_unused(path):
            claim_folder(path)
            write_files(path, folder.beginning(run))


def _luggage(folder: RunFolder, run: RunSettings) -> Files:
    """All that a seed needs to go on somewhere else."""
    path, files = Path(str(run.out)), folder.beginning(run)
    if (path / CHECKPOINT_FILE).exists():
        files[CHECKPOINT_FILE] = TrainingCheckpoint.load(path).as_bytes()
    return files


def _train_on_cluster(
    train: Callable[[SettingsT], Result], folder: RunFolder, runs: list[SettingsT], address: str
) -> None:
    """A task is one stage. The folder travels with it, so workers need share no disk with us."""
    with connected(address) as client:
        pending: dict[Future[tuple[Files, Point]], tuple[SettingsT, int]] = {}

        def go_on(run: SettingsT, stages: int) -> None:
            if stages != run.max_rounds and _steps_in(Path(str(run.out))) < run.steps:
                task = cloudpickle.dumps((train, run, _luggage(folder, run)))
                pending[submit(client, _play_stage, task)] = run, stages + 1

        for run in runs:
            _begin(folder, run)
            go_on(run, 0)
        while pending:
            future = first_done(client, pending)
            run, stages = pending.pop(future)
            files, point = future.result()
            write_files(Path(str(run.out)), files)
            print_checkpoint(point, run, f"seed {run.seed}:")
            go_on(run, stages)


def _play_stage(task: bytes) -> tuple[Files, Point]:
    """Its files come in the order in which a run writes them."""
    train, settings, luggage = cloudpickle.loads(task)
    with _ONE_AT_A_TIME:
        files, run = _play(train, settings, luggage, 1)
    logs = [name for name in files if name.startswith(LOGS)]
    names = (*logs, CHECKPOINT_FILE, *POLICY_FILES, "curve.png", MODEL_FILE)
    return {name: files[name] for name in names if name in files}, run.history[-1]


def _play(
    train: Callable[[SettingsT], Result], settings: SettingsT, files: Files, stages: int
) -> tuple[Files, Result]:
    """In a scratch folder that starts with these files."""
    with tempfile.TemporaryDirectory() as scratch:
        write_files(Path(scratch), files)
        hands = 0 if stages else min(settings.final_hands, 2)  # Enough to try the baselines.
        brief = dataclasses.replace(settings, ladder=None, final_hands=hands, progress=False)
        run = train(dataclasses.replace(brief, out=scratch, resume=True, max_rounds=stages))
        return read_files(Path(scratch)), run
