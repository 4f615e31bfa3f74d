"""Small training runs."""

import sys

import numpy as np
import pytest

from nopeek_agents.training import Settings, ppo
from nopeek_agents.training.checkpoint import TrainingCheckpoint

TINY = {
    "preset": "mini",
    "steps": 3072,
    "tables": 32,
    "checkpoint_steps": 1024,
    "n_steps": 16,
    "batch_size": 256,
    "hidden": 8,
    "opponents": "equity,self,past,random",
    "exploiter": "none",
    "eval_hands": 20,
    "final_hands": 0,
    "threads": 1,
}


def tiny(out=None, **changes):
    return Settings(**TINY | {"out": out, "progress": False} | changes)


def flags(**changes):
    return [f"--{name}={value}" for name, value in (TINY | changes).items() if value is not None]


@pytest.fixture
def command(monkeypatch, capsys, tmp_path):
    """Runs the command here, and returns its exit code, its output and its messages."""
    monkeypatch.chdir(tmp_path)

    def run(*words):
        monkeypatch.setattr(sys, "argv", ["ppo.py", *map(str, words)])
        with pytest.raises(SystemExit) as stopped:
            ppo.main()
        return stopped.value.code, *capsys.readouterr()

    return run


def learnt(folder):
    """All that a run has learnt, without its timings."""
    saved = TrainingCheckpoint.load(folder)
    states = (saved.networks, saved.best, *saved.snapshots)
    return {
        "states": [{name: np.array(each.tolist()) for name, each in s.items()} for s in states],
        "scores": [(point["steps"], point["score"]) for point in saved.history],
    }


def contents(folder):
    paths = (path for path in folder.rglob("*") if path.name != ".lock")
    return {path: path.is_dir() or path.read_bytes() for path in paths}
