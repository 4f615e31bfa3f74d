"""All that a run needs in order to go on, as tensors and plain values: loading runs no code."""

import io
from pathlib import Path
from typing import Any, TypedDict

import msgspec

from nopeek_env.core.errors import InputError, quoted
from nopeek_env.core.files import replacing

FORMAT_VERSION = 2
CHECKPOINT_FILE = "checkpoint.pt"
State = dict[str, Any]  # A policy's `state_dict`.


class Point(TypedDict):
    """One checkpoint on the learning curve."""

    steps: int
    seconds: float  # Spent learning since the last one.
    score: float  # Higher is better.
    margin: float  # Half the width of its 95% interval.


def kept(history: list[Point]) -> Point:
    """The latest checkpoint that is not clearly worse than another.

    The highest score alone would often be an early policy's luck.
    """
    highest = max(point["score"] for point in history)
    return next(each for each in reversed(history) if each["score"] + each["margin"] >= highest)


class Checkpoint(msgspec.Struct):
    steps: int
    networks: State
    optimizer: dict[str, Any]
    snapshots: list[State]  # The league's, the latest last.
    best: State
    history: list[Point]
    own_parts: list[str] = []  # The classes that were passed to `train`, which it needs again.

    def save(self, folder: Path) -> None:
        import torch

        data = io.BytesIO()  # Writing to a file, torch would bury the cause of a failure.
        torch.save(msgspec.structs.asdict(self) | {"format_version": FORMAT_VERSION}, data)
        with replacing(folder / CHECKPOINT_FILE) as file:
            file.write(data.getbuffer())

    @classmethod
    def load(cls, folder: Path) -> "Checkpoint":
        import torch

        path = folder / CHECKPOINT_FILE
        if not path.is_file():
            raise InputError(f"{folder} holds no {CHECKPOINT_FILE}, so nothing was trained there")
        try:
            document = torch.load(path, map_location="cpu", weights_only=True)
            version = document["format_version"]
            if version == 1:  # It kept only the layers that play.
                document["best"], *document["snapshots"] = (
                    document["networks"] | actor_state(layers)
                    for layers in (document["best"], *document["snapshots"])
                )
            if version in (1, FORMAT_VERSION):
                return msgspec.convert(document, cls)
        except Exception as error:  # torch has many ways to say so.
            raise InputError(f"{path} is damaged ({type(error).__name__})") from None
        raise InputError(
            f"{path} has format_version {quoted(version)}, "
            f"and this release reads up to {FORMAT_VERSION}"
        )


def actor_state(layers: list[tuple[Any, Any]]) -> State:
    """The layers of a weights file, under the names that `MlpPolicy` has for them."""
    hidden = [f"mlp_extractor.policy_net.{2 * depth}" for depth in range(len(layers) - 1)]
    state: State = {}
    for name, (matrix, bias) in zip([*hidden, "action_net"], layers, strict=True):
        state |= {f"{name}.weight": matrix.T, f"{name}.bias": bias}
    return state
