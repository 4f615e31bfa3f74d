"""Train several seeds, here or on a Dask cluster, and put an interval across them."""

import dataclasses
import tempfile
import threading
from collections.abc import Callable
from pathlib import Path
from typing import Any

import cloudpickle
import numpy as np

from nopeek_agents.training.checkpoint import CHECKPOINT_FILE, Checkpoint, Point, kept
from nopeek_agents.training.console import Display
from nopeek_agents.training.curve import Curve, across_seeds, draw, mean_history, seed_folders
from nopeek_agents.training.folder import folder_for, holding
from nopeek_agents.training.result import Result
from nopeek_agents.training.settings import SETTINGS_FILE, RunSettings
from nopeek_env.arena.cluster import connected, first_done, submit
from nopeek_env.core.files import replacing, writing

Train = Callable[[Any], Result]
Files = dict[str, bytes]  # By their paths within a run's folder.

_ONE_AT_A_TIME = threading.Lock()  # A Dask worker's threads share torch's generator.


def train_seeds(train: Train, settings: RunSettings) -> Result:
    """Each seed is a run of its own, in a folder within this one."""
    folder = folder_for(settings)
    folders = seed_folders(folder, settings)

    # After a cluster's work, all that is left to do here is the report.
    here: dict[str, Any] = {"device": "cpu", "max_rounds": 0} if settings.scheduler else {}

    def one(seed: int) -> RunSettings:
        begun = (folders[seed] / SETTINGS_FILE).exists()
        alone: dict[str, Any] = {"seeds": 1, "scheduler": None, "resume": begun}
        return dataclasses.replace(settings, seed=seed, out=str(folders[seed]), **alone)

    if not settings.resume:
        with tempfile.TemporaryDirectory() as scratch:  # A mistake should leave nothing behind.
            trial: dict[str, Any] = here | {
                "out": scratch,
                "max_rounds": 0,
                "final_hands": 0,
                "progress": False,
            }
            train(dataclasses.replace(one(settings.seed), resume=False, **trial))
    with holding(folder, settings):
        settings.save(folder)
        if settings.scheduler is not None:
            _train_on_cluster(train, [one(seed) for seed in folders], settings.scheduler)
        runs = {seed: train(dataclasses.replace(one(seed), **here)) for seed in folders}
        history = mean_history([run.history for run in runs.values()])
        draw([Curve(folder.name, history, len(runs))], settings, folder / "curve.png")

    baselines = []
    for rows in zip(*(run.baselines for run in runs.values()), strict=True):
        mean, margin = across_seeds([row["mean"] for row in rows])
        baselines.append(rows[0] | {"mean": mean, "ci95": [mean - margin, mean + margin]})
    return dataclasses.replace(
        max(runs.values(), key=lambda run: kept(run.history)["score"]),
        folder=folder,
        steps_per_second=float(np.mean([run.steps_per_second for run in runs.values()])),
        history=history,
        baselines=baselines,
        seeds=runs,
    )


def _train_on_cluster(train: Train, runs: list[RunSettings], address: str) -> None:
    """A task is one round. The folder travels with it, so workers need share no disk with us."""
    with connected(address) as client:
        pending: dict[Any, tuple[RunSettings, int]] = {}

        def go_on(run: RunSettings, rounds: int) -> None:
            folder, files = Path(str(run.out)), {}
            if (folder / CHECKPOINT_FILE).exists():
                if Checkpoint.load(folder).steps >= run.steps:
                    return
                files = {
                    name: (folder / name).read_bytes() for name in (SETTINGS_FILE, CHECKPOINT_FILE)
                }
            if rounds != run.max_rounds:
                task = cloudpickle.dumps((train, run, files))
                pending[submit(client, _play_round, task)] = run, rounds + 1

        for run in runs:
            go_on(run, 0)
        while pending:
            future = first_done(client, pending)
            run, rounds = pending.pop(future)
            files, point = future.result()
            for name in sorted(files, key=lambda name: name == CHECKPOINT_FILE):
                _write(Path(str(run.out), name), files[name])
            Display(run).print(point, f"seed {run.seed}:")
            go_on(run, rounds)


def _play_round(task: bytes) -> tuple[Files, Point]:
    train, settings, files = cloudpickle.loads(task)
    with _ONE_AT_A_TIME, tempfile.TemporaryDirectory() as scratch:
        for name, content in files.items():
            _write(Path(scratch, name), content)
        brief = {"ladder": None, "max_rounds": 1, "final_hands": 0, "progress": False}
        run = train(dataclasses.replace(settings, out=scratch, resume=bool(files), **brief))
        written = (path for path in Path(scratch).rglob("*") if path.is_file())
        files = {path.relative_to(scratch).as_posix(): path.read_bytes() for path in written}
    return files, run.history[-1]


def _write(path: Path, content: bytes) -> None:
    with writing(path.parent):
        path.parent.mkdir(parents=True, exist_ok=True)
    with replacing(path) as file:
        file.write(content)
