"""All that a run needs in order to go on, as tensors and plain values: loading runs no code."""

import dataclasses
from pathlib import Path
from typing import Any

import torch

from nopeek_env.core.arrays import Float32s
from nopeek_env.core.errors import InputError, quoted
from nopeek_env.core.files import replacing

FORMAT_VERSION = 1
Layers = list[tuple[Float32s, Float32s]]


@dataclasses.dataclass
class Checkpoint:
    steps: int
    networks: dict[str, Any]
    optimizer: dict[str, Any]
    snapshots: list[Layers]  # The league's frozen policies, the latest last.
    best: Layers
    history: list[dict[str, float]]  # Each checkpoint's steps, seconds, score and margin.

    def save(self, path: Path) -> None:
        document = vars(self) | {
            "format_version": FORMAT_VERSION,
            "snapshots": [_converted(each, torch.from_numpy) for each in self.snapshots],
            "best": _converted(self.best, torch.from_numpy),
        }
        with replacing(path) as file:
            torch.save(document, file)

    @classmethod
    def load(cls, path: Path) -> "Checkpoint":
        try:
            document = torch.load(path, map_location="cpu", weights_only=True)
            version = document.pop("format_version")
            if version == FORMAT_VERSION:
                snapshots = [_converted(each, torch.Tensor.numpy) for each in document["snapshots"]]
                best = _converted(document["best"], torch.Tensor.numpy)
                return cls(**document | {"snapshots": snapshots, "best": best})
        except Exception as error:  # torch has many ways to say so.
            raise InputError(f"{path} is damaged ({type(error).__name__})") from None
        raise InputError(
            f"{path} has format_version {quoted(version)}, and this release reads {FORMAT_VERSION}"
        )


def _converted(layers: Any, convert: Any) -> Any:
    return [(convert(matrix), convert(bias)) for matrix, bias in layers]
