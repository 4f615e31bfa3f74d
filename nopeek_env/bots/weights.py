"""The weights file: a small network and what it was made for, as a `.npz` with no pickle."""

import dataclasses
import io
import json
import math
import zipfile
from pathlib import Path
from typing import Annotated, Any

import msgspec
import numpy as np
from numpy.typing import NDArray

from nopeek_env.core.dealer import RUN_OUTS
from nopeek_env.core.engine.arrays import Float32s
from nopeek_env.core.errors import InputError, one_of
from nopeek_env.core.files.documents import parse_document, reading
from nopeek_env.core.files.writing import replacing

FORMAT_VERSION = 1
MAX_BYTES = 64 * 2**20  # Packed or unpacked.
MAX_LAYERS = 32
MAX_RUN_OUTS = 16_384
ACTIVATIONS = ("tanh", "relu")
TOO_LARGE = f"too large: weights may take at most {MAX_BYTES // 2**20} MiB"
RunOuts = Annotated[int, msgspec.Meta(ge=1, le=MAX_RUN_OUTS)]
Layers = list[tuple[Float32s, Float32s]]  # A matrix (inputs, outputs) and a bias each.
Array = NDArray[np.generic]


@dataclasses.dataclass(frozen=True, eq=False)
class Weights:
    layers: Layers
    activation: str
    game: str
    kind: str  # "policy", "value", or "equilibrium": a value network that that bot plays.
    observation: str
    layout: str  # The signature of that observation's fields.
    rules: list[dict[str, object]]  # Each set of rules that it was trained under.
    command: str
    open_folds: bool = True  # False if training never let it fold with no bet to face.
    masked: bool = True  # False if it learnt that an illegal choice becomes the nearest legal one.
    run_outs: int = RUN_OUTS  # Behind the equities that a No Peek policy sees when it plays.

    @property
    def num_inputs(self) -> int:
        return int(self.layers[0][0].shape[0])

    @property
    def sizes(self) -> tuple[int, int]:
        return self.num_inputs, len(self.layers[-1][1])

    @property
    def metadata(self) -> "Metadata":
        return Metadata(**{name: getattr(self, name) for name in Metadata.__struct_fields__})

    def forward(self, inputs: Float32s) -> Float32s:
        values = inputs
        for depth, (matrix, bias) in enumerate(self.layers, 1):
            values = values @ matrix
            values += bias
            if depth < len(self.layers) and self.activation == "tanh":
                np.tanh(values, out=values)
            elif depth < len(self.layers):
                np.maximum(values, 0, out=values)
        return values

    def save(self, path: Path) -> None:
        text = self.metadata.as_json()
        arrays: dict[str, Any] = {"metadata": np.array(text)} | _named(self.layers)
        np.savez_compressed(archive := io.BytesIO(), **arrays)
        with replacing(path) as file:
            file.write(archive.getbuffer())


class Metadata(msgspec.Struct):
    """What a network was made for. `Weights` describes each field."""

    activation: str
    game: str
    kind: str
    observation: str
    layout: str
    command: str
    rules: Annotated[list[dict[str, object]], msgspec.Meta(min_length=1)]
    open_folds: bool
    masked: bool = True
    run_outs: RunOuts = RUN_OUTS

    def as_json(self) -> str:
        return json.dumps({"format_version": FORMAT_VERSION} | msgspec.structs.asdict(self))


def check_layers(layers: Layers) -> Layers:
    """Refuse layers now that `load_weights` would refuse once they were saved."""
    if sum(matrix.nbytes + bias.nbytes for matrix, bias in layers) > MAX_BYTES - 2**16:
        raise InputError(TOO_LARGE)
    return _read_layers(_named(layers))


def _named(layers: Layers) -> dict[str, Array]:
    arrays: dict[str, Array] = {}
    for depth, (matrix, bias) in enumerate(layers):
        arrays |= {f"weight_{depth}": matrix, f"bias_{depth}": bias}
    return arrays


def load_weights(path: Path) -> Weights:
    """Read a weights file, or refuse it with the reason."""
    with reading(path, "weights file") as data:
        return parse_weights(data)


def parse_weights(data: bytes) -> Weights:
    arrays = _read_arrays(data)
    metadata = _read_metadata(arrays.pop("metadata", None))
    return Weights(_read_layers(arrays), **msgspec.structs.asdict(metadata))


def _read_arrays(data: bytes) -> dict[str, Array]:
    too_large = InputError(TOO_LARGE)
    if len(data) > MAX_BYTES:
        raise too_large
    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            members = archive.infolist()
            if sum(member.file_size for member in members) > MAX_BYTES:
                raise too_large
            if len(members) > 2 * MAX_LAYERS + 1:
                raise InputError(f"too many arrays: a network has at most {MAX_LAYERS} layers")
            arrays = {}
            for member in members:
                with archive.open(member) as file:
                    content = file.read(member.file_size + 1)
                arrays[member.filename.removesuffix(".npy")] = _read_array(content)
            return arrays
    except InputError:
        raise
    except Exception as error:  # zipfile, its codecs and NumPy each have errors of their own.
        raise InputError(f"not a whole .npz file; it is truncated or damaged ({error})") from None


def _read_array(content: bytes) -> Array:
    """Check the header first: NumPy would allocate whatever size it claims."""
    file = io.BytesIO(content)
    old_header = np.lib.format.read_magic(file) == (1, 0)
    formats = np.lib.format
    read_header = formats.read_array_header_1_0 if old_header else formats.read_array_header_2_0
    shape, _, dtype = read_header(file)
    if dtype.hasobject:
        raise InputError("it holds pickled objects, which are never loaded")
    if math.prod(shape) * dtype.itemsize != len(content) - file.tell():
        raise InputError("an array is truncated, or is not the size that it claims")
    return np.lib.format.read_array(io.BytesIO(content), allow_pickle=False)


def _read_metadata(array: Array | None) -> Metadata:
    if array is None or array.dtype.kind != "U" or array.shape != ():
        raise InputError("not a nopeek weights file: it has no metadata")
    try:
        # NumPy's own conversion lets through code points past Unicode's, which crash later.
        text = array.astype(array.dtype.newbyteorder("<")).tobytes().decode("utf-32-le")
    except UnicodeError:
        raise InputError("its metadata is damaged") from None
    metadata = parse_document(text.rstrip("\0"), Metadata, FORMAT_VERSION)
    one_of("activation", metadata.activation, ACTIVATIONS)
    return metadata


def _read_layers(arrays: dict[str, Array]) -> Layers:
    layers: Layers = []
    for depth in range(max(1, (len(arrays) + 1) // 2)):
        matrix, bias = (_read_floats(arrays, f"{part}_{depth}") for part in ("weight", "bias"))
        fits = matrix.ndim == 2 and matrix.size and bias.shape == matrix.shape[1:]
        if not fits or (layers and len(layers[-1][1]) != len(matrix)):
            raise InputError(
                f"layer {depth} has mismatched shapes, {matrix.shape} and {bias.shape}"
            )
        layers.append((matrix, bias))
    return layers


def _read_floats(arrays: dict[str, Array], name: str) -> Float32s:
    if name not in arrays or arrays[name].dtype.kind != "f":
        raise InputError(f"the array {name} is missing, or does not hold floats")
    with np.errstate(over="ignore", invalid="ignore"):
        values: Float32s = arrays[name].astype(np.float32)
    if not np.isfinite(values).all():
        raise InputError(f"the array {name} holds non-finite numbers (NaN or infinity)")
    return values
