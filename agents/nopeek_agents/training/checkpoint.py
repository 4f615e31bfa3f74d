"""All that a run needs in order to go on, as tensors and plain values: loading runs no code."""

import io
import json
import re
import zipfile
from pathlib import Path
from typing import Any

import msgspec

from nopeek_env.bots.runs import CHECKPOINT_FILE, POLICY_FILE, Point
from nopeek_env.core.errors import InputError, quoted

FORMAT_VERSION = 3
POLICY_FILES, MODEL_FILE = (POLICY_FILE, "last.npz"), "model.zip"
State = dict[str, Any]  # A policy's `state_dict`.


class Checkpoint(msgspec.Struct):
    steps: int
    networks: State
    optimizer: dict[str, Any]
    snapshots: list[State]  # The league's, the latest last.
    best: State
    history: list[Point]
    own_parts: list[str] = []  # The classes that were passed to `train`, which it needs again.
    # As text, since tensors fit any activation. None where an older format does not say.
    activation: str | None = None
    policy_kwargs: dict[str, str] | None = None

    def as_bytes(self) -> bytes:
        import torch

        data = io.BytesIO()  # Writing to a file, torch would bury the cause of a failure.
        torch.save(msgspec.structs.asdict(self) | {"format_version": FORMAT_VERSION}, data)
        return data.getvalue()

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
            if version == 2:
                note = model_notes(folder).get("policy_kwargs", {}).get("activation_fn", "")
                named = re.fullmatch(r"<class '.*\.(\w+)'>", note)
                document["activation"] = named and named[1]
            if version in range(1, FORMAT_VERSION + 1):
                return msgspec.convert(document, cls)
        except Exception as error:  # torch has many ways to say so.
            raise InputError(f"{path} is damaged ({type(error).__name__})") from None
        raise InputError(
            f"{path} has format_version {quoted(version)}, "
            f"and this release reads up to {FORMAT_VERSION}"
        )


def model_notes(folder: Path) -> dict[str, Any]:
    """What SB3 wrote as plain JSON in the run's model.zip, if that can be read."""
    try:
        with zipfile.ZipFile(folder / MODEL_FILE) as archive:
            return dict(json.loads(archive.read("data")))
    except Exception:  # zipfile, its codecs and json each have errors of their own.
        return {}


def described(value: object) -> str:
    """An option of the policy, in words that are the same in any process."""
    if isinstance(value, dict):
        return str({str(name): described(value[name]) for name in sorted(value, key=str)})
    if isinstance(value, list | tuple):
        return f"[{', '.join(map(described, value))}]"
    return getattr(value, "__name__", None) or re.sub(r" at 0x\w+", "", repr(value))


def actor_state(layers: list[tuple[Any, Any]]) -> State:
    """The layers of a weights file, under the names that `MlpPolicy` has for them."""
    hidden = [f"mlp_extractor.policy_net.{2 * depth}" for depth in range(len(layers) - 1)]
    state: State = {}
    for name, (matrix, bias) in zip([*hidden, "action_net"], layers, strict=True):
        state |= {f"{name}.weight": matrix.T, f"{name}.bias": bias}
    return state
