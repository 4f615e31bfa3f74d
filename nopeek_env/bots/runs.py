"""Read a training run's folder without torch: its settings, its scores and its policy."""

import os
import pickle
import zipfile
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, NotRequired, TypedDict, TypeVar

import msgspec

from nopeek_env.core.errors import InputError
from nopeek_env.core.files.documents import read_document, version_of

POLICY_FILE, CHECKPOINT_FILE = "policy.npz", "checkpoint.pt"
ONNX_FILE, SETTINGS_FILE = "policy.onnx", "settings.json"
CHECKPOINT_VERSION, SETTINGS_VERSION = 3, 4
_SOME = msgspec.Meta(min_length=1)
Value = TypeVar("Value")
_Count = Annotated[int, msgspec.Meta(ge=1)]


class Scores(TypedDict):
    score: float  # Higher is better.
    margin: float  # Half the width of its 95% interval.
    # What the run's exploiter wins from a table of this checkpoint, if it has one.
    conceded: NotRequired[float]
    conceded_margin: NotRequired[float]
    judges: NotRequired[str]  # Present once an upgrade has changed the yardstick or the exploiter.


class Point(Scores):
    """One checkpoint on the learning curve."""

    steps: int
    seconds: float  # Spent learning since the last one.


def worst_case(point: Point) -> tuple[float, float]:
    """The lower of a checkpoint's score and minus what it concedes, with that one's margin."""
    results = [(point["score"], point["margin"])]
    if "conceded" in point:
        results.append((-point["conceded"], point["conceded_margin"]))
    return min(results)


def kept(history: list[Point]) -> Point:
    """The latest checkpoint that is not clearly worse than another.

    The highest score alone would often be an early policy's luck. An exploiter plays few hands,
    and wild ones against a beginner, so there a result counts only by the foot of its interval.
    """
    judges = history[-1].get("judges", "")
    results = [(each, *worst_case(each)) for each in history if each.get("judges", "") == judges]
    bar = max(mean - margin if "conceded" in point else mean for point, mean, margin in results)
    return next(point for point, mean, margin in reversed(results) if mean + margin >= bar)


def best_run(folder: Path) -> Path:
    """In a folder of seeds, the one whose policy scored best. Any other folder is its own."""
    seeds = [each.parent for each in folder.glob(f"seed-[0-9]*/{CHECKPOINT_FILE}")]
    if not seeds or (folder / CHECKPOINT_FILE).exists():
        return folder
    return max(sorted(seeds, key=lambda seed: (len(seed.name), seed.name)), key=_score)


def policy_file(folder: Path) -> Path:
    run = best_run(folder)
    for name in (POLICY_FILE, ONNX_FILE):
        if (run / name).is_file():
            return run / name
    reason = "it is not a training run, or has not reached its first checkpoint"
    if (run / CHECKPOINT_FILE).exists():
        reason = "its policy needs its own code to play, or the run was cut off and can resume"
    raise InputError(f"the folder {run} holds no {POLICY_FILE} or {ONNX_FILE}: {reason}")


def _score(run: Path) -> float:
    return worst_case(kept(history_of(run)))[0]


def history_of(run: Path) -> list[Point]:
    if not (run / CHECKPOINT_FILE).is_file():
        raise InputError(f"{run} holds no {CHECKPOINT_FILE}, so nothing was trained there")
    path = run / CHECKPOINT_FILE
    try:
        with zipfile.ZipFile(path) as archive:
            (name,) = (each for each in archive.namelist() if each.endswith("/data.pkl"))
            with archive.open(name) as file:
                fields = _PlainValues(file).load()
        version_of(fields, CHECKPOINT_VERSION)
        history: list[Point] = msgspec.convert(fields["history"], Annotated[list[Point], _SOME])
        return history
    except InputError as error:
        raise InputError(f"cannot read the scores in {path}: {error}") from None
    except Exception as error:  # zipfile and pickle each have many ways to say so.
        raise InputError(f"cannot read the scores in {path} ({type(error).__name__})") from None


class _PlainValues(pickle.Unpickler):
    """Imports and runs nothing: each object in the file, such as a tensor, becomes a blank."""

    def find_class(self, module: str, name: str) -> type:
        return _Blank

    def persistent_load(self, pid: object) -> None:
        return None


class _Blank(dict[object, object]):
    def __init__(self, *_: object) -> None:
        pass

    def __setstate__(self, _: object) -> None:
        pass


def read_stored(
    folder: str | os.PathLike[str], build: Callable[[dict[str, object], dict[str, str]], Value]
) -> Value:
    """Make something of a run's settings, in today's format, and its inputs' digests."""
    path = Path(os.path.expanduser(folder), SETTINGS_FILE)
    if not path.is_file():
        raise InputError(f"there is no run in {folder}: it has no {SETTINGS_FILE}")
    document = read_document(path, dict[str, object], SETTINGS_VERSION)
    try:
        inputs = msgspec.convert(document.pop("inputs", {}), dict[str, str])  # Since format 3.
        document = {"exploiter": None, "network": "mlp"} | document  # Since format 4.
        is_first = document.pop("format_version") == 1
        return build(_from_format_1(document) if is_first else document, inputs)
    except (InputError, msgspec.ValidationError) as error:
        raise InputError(f"cannot read {path}: {error}") from None


class _Format1(msgspec.Struct):
    tables: _Count
    rollout_steps: _Count
    minibatches: _Count
    epochs: _Count
    entropy: float


def _from_format_1(document: dict[str, object]) -> dict[str, object]:
    """Under today's names, with what that format's recipe fixed spelt out."""
    old = msgspec.convert(document, _Format1)
    return {name: value for name, value in document.items() if not hasattr(old, name)} | {
        "tables": old.tables,
        "n_steps": old.rollout_steps,
        "batch_size": max(2, -(-old.tables * old.rollout_steps // old.minibatches)),
        "n_epochs": old.epochs,
        "ent_coef": old.entropy,
        "activation": "tanh",
        "optimizer": "adam",
        "target_kl": None,
        "run_outs": 256,
    }
