"""Any network as a policy, in an ONNX file. Playing one reads no other file, and needs no torch."""

import contextlib
import copy
import functools
import logging
import os
import warnings
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from nopeek_env.bots.policy import PolicyBot
from nopeek_env.bots.weights import FORMAT_VERSION, MAX_BYTES, MAX_RUN_OUTS, TOO_LARGE, Metadata
from nopeek_env.core.dealer import RUN_OUTS
from nopeek_env.core.engine.arrays import Float32s
from nopeek_env.core.errors import InputError, check_switch, quoted, require_extra, whole_number
from nopeek_env.core.files.documents import parse_document, reading
from nopeek_env.core.files.writing import check_output, replacing
from nopeek_env.core.rules import BaseRules, resolve_rules
from nopeek_env.games import game_of

if TYPE_CHECKING:
    import torch

KEY = "nopeek"  # Of our metadata in the file.
MAX_WORKING_BYTES = 2**30
_BATCH = 1024
# Others hold operators that load code or name files.
_DOMAINS = ("", "ai.onnx", "ai.onnx.ml")
_TRIAL_TABLES = 16
AnyRules = BaseRules | str | Mapping[str, object]


class OnnxNetwork:
    """`observation` and `game` describe a file that was exported by something else."""

    def __init__(self, data: bytes, name: str, game: str, observation: str | None = None) -> None:
        require_extra("onnx", "onnx", "onnxruntime")
        self._given, self._name, model = (data, name, game, observation), name, _checked(data)
        notes = {each.key: each.value for each in model.metadata_props}
        if KEY in notes:
            self.metadata = parse_document(notes[KEY], Metadata, FORMAT_VERSION)
            if observation not in (None, own := self.metadata.observation):
                raise InputError(f"it was saved for the observation {own!r}, not {observation!r}")
        elif observation is None:
            raise InputError(
                f"""it does not say what it reads: name it as '{name}(observation="cards")'"""
            )
        else:
            self.metadata = Metadata("", game, "policy", observation, "", "", [], open_folds=True)
        with _explaining("ONNX Runtime cannot load it"):
            self._session = _session(model.SerializeToString())
            inputs, outputs = self._session.get_inputs(), self._session.get_outputs()
        if len(inputs) != 1 or len(inputs[0].shape) != 2 or not outputs:
            shapes = ", ".join(str(each.shape) for each in inputs) or "none"
            raise InputError(f"it must have one input, of shape (tables, numbers), not {shapes}")
        self._input, self._output = inputs[0].name, outputs[0].name
        kind = inputs[0].type.removeprefix("tensor(").removesuffix(")")
        self._dtype = {"float": "float32", "double": "float64"}.get(kind, kind)
        rows, numbers = (size if isinstance(size, int) else None for size in inputs[0].shape)
        self._rows = None if rows is None else whole_number("its batch size", rows, 1, 2**16)
        self.sizes = numbers, None

    def __reduce__(self) -> tuple[object, ...]:
        return OnnxNetwork, self._given

    def forward(self, inputs: Float32s) -> Float32s:
        size, parts = self._rows or _BATCH, []
        for start in range(0, len(inputs), size):
            rows = inputs[start : start + size]
            batch = np.resize(rows, (size, rows.shape[1])) if self._rows else rows
            with _explaining(f"{self._name} cannot be run"):
                (found,) = self._session.run(
                    [self._output], {self._input: batch.astype(self._dtype)}
                )
                scores = np.asarray(found, np.float32)
            if scores.ndim != 2 or len(scores) != len(batch):
                raise InputError(
                    f"{self._name} must give scores of shape ({len(batch)}, actions) for "
                    f"{len(batch)} tables, not {scores.shape}"
                )
            parts.append(scores[: len(rows)])
        if not np.isfinite(joined := np.concatenate(parts)).all():
            raise InputError(f"{self._name} gave scores that are not finite (NaN or infinity)")
        return joined


def load_onnx(path: Path, game: str, observation: str | None = None) -> OnnxNetwork:
    with reading(path, "weights file") as data:
        return OnnxNetwork(data, str(path), game, observation)


def _checked(data: bytes) -> Any:
    import onnx

    if len(data) > MAX_BYTES:
        raise InputError(TOO_LARGE)
    with _explaining("not a whole ONNX file; it is truncated or damaged"):
        model = onnx.ModelProto.FromString(data)
        model.DiscardUnknownFields()
    if not model.HasField("graph"):
        raise InputError("not an ONNX file: it has no graph")
    own, waiting = {(each.domain, each.name) for each in model.functions}, [model]
    while waiting:
        part = waiting.pop()
        if isinstance(part, onnx.TensorProto) and (part.external_data or part.data_location):
            raise InputError("it keeps weights in another file: export it with external_data=False")
        is_foreign = isinstance(part, onnx.NodeProto) and part.domain not in _DOMAINS
        if is_foreign and ((part.domain, part.op_type) not in own or "microsoft" in part.domain):
            raise InputError(f"its operator {quoted(part.op_type)} is not standard ONNX")
        for field, value in part.ListFields():
            if field.message_type:
                waiting += value if isinstance(value, Sequence) else [value]
    return model


@functools.cache
def _runtime() -> Any:
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # It is read on import.
    import onnxruntime

    onnxruntime.disable_telemetry_events()
    arena, default = (
        onnxruntime.OrtAllocatorType.ORT_ARENA_ALLOCATOR,
        onnxruntime.OrtMemType.DEFAULT,
    )
    onnxruntime.create_and_register_allocator(
        onnxruntime.OrtMemoryInfo("Cpu", arena, 0, default),
        onnxruntime.OrtArenaCfg({"max_mem": MAX_WORKING_BYTES}),
    )
    return onnxruntime


def _session(data: bytes) -> Any:
    options = _runtime().SessionOptions()
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    options.log_severity_level = 4  # Its errors reach us as exceptions.
    options.add_session_config_entry("session.load_model_format", "ONNX")
    options.add_session_config_entry("session.use_env_allocators", "1")
    return _runtime().InferenceSession(
        data,
        options,
        ["CPUExecutionProvider"],
        read_config_from_model=False,
        disabled_optimizers={"ConstantFolding"},  # It would work outside the limit on memory.
    )


@contextlib.contextmanager
def _explaining(problem: str) -> Iterator[None]:
    try:
        yield
    except Exception as error:  # protobuf, torch and the runtime each have errors of their own.
        cause = error.__cause__ or error
        reason = str(cause).strip().partition("\n")[0][:300]
        raise InputError(f"{problem} ({type(cause).__name__}: {reason})") from error


def save_policy(
    path: str | os.PathLike[str],
    network: "torch.nn.Module",
    observation: str = "cards",
    rules: AnyRules | Sequence[AnyRules] = "classic",
    *,
    open_folds: bool = True,
    run_outs: int = RUN_OUTS,
) -> None:
    """Write a torch module as a `.onnx` bot, in a new file or over an earlier one.

    The module takes a batch of observations, as float32, and gives a score for each action. The
    bot plays the best legal one, and with `open_folds=False` never folds when it could check.
    `run_outs` are behind each equity that it sees.
    """
    file = Path(os.path.expanduser(path))
    if file.suffix.lower() != ".onnx":
        raise InputError(f"a policy's file has to end in .onnx, and {file} does not")
    check_output(file, rb"(?s)\A.{0,4}\x12\x0anopeek-env")
    data = exported(network, observation, rules, open_folds, run_outs)
    with replacing(file) as output:
        output.write(data)


def exported(
    network: "torch.nn.Module", observation: str, rules: object, open_folds: bool, run_outs: int
) -> bytes:
    """The file's bytes, once it has been seen to score some real tables as the module does."""
    require_extra("onnx", "onnx", "onnxruntime", "onnxscript")
    _runtime()  # Before torch's exporter can import it.
    import torch

    listed = list(rules) if isinstance(rules, list | tuple) and rules else [rules]
    game = game_of(listed[0])
    mix = [resolve_rules(game.rules, each, {}) for each in listed]
    layout = game.layout(observation, mix[0])
    metadata = Metadata(
        *("", game.name, "policy", observation, layout.signature, "save_policy"),
        [each.as_dict() for each in mix],
        check_switch("open_folds", open_folds),
        run_outs=whole_number("run_outs", run_outs, 1, MAX_RUN_OUTS),
    )
    if not isinstance(network, torch.nn.Module):
        raise InputError(f"save_policy takes a torch module, not {quoted(network)}")
    (dealer := game.dealer(mix[0], _TRIAL_TABLES)).reset(0)
    tables = dealer.tables(dealer.every_table)
    rows = torch.as_tensor(tables.observe(layout), dtype=torch.float32)
    with _explaining(f"the network cannot read {observation!r}, of shape {tuple(rows.shape)}"):
        module = copy.deepcopy(network).cpu().float().eval()
        with torch.no_grad():
            expected = module(rows)
    shape, wanted = (
        getattr(expected, "shape", type(expected).__name__),
        (len(rows), mix[0].num_actions),
    )
    if shape != wanted:
        raise InputError(f"the network must give a score for each action, {wanted}, not {shape}")

    with _explaining("torch cannot export the network"), _quietly():
        batch = ({0: torch.export.Dim("tables")},)
        program = torch.onnx.export(module, (rows[:4],), dynamic_shapes=batch, verbose=False)
        model = program.model_proto  # type: ignore[union-attr]
    for node in model.graph.node:
        del node.metadata_props[:]  # Stack traces, with the paths of the user's files.
    model.producer_name = "nopeek-env"
    model.metadata_props.add(key=KEY, value=metadata.as_json())
    data: bytes = model.SerializeToString()
    saved = OnnxNetwork(data, "the network", game.name)
    PolicyBot(saved, "the network").act_batch(tables)
    tolerance = 1e-3 * (1 + float(expected.abs().max()))
    if not np.allclose(saved.forward(rows.numpy()), expected.numpy(), 0, tolerance):
        raise InputError("once exported, the network gives other scores: is its forward random?")
    return data


@contextlib.contextmanager
def _quietly() -> Iterator[None]:
    """The exporter remarks on torchvision, and on its own deprecations."""
    logger = logging.getLogger("torch.onnx")
    level = logger.level
    logger.setLevel(logging.ERROR)
    try:
        with warnings.catch_warnings(action="ignore"):
            yield
    finally:
        logger.setLevel(level)
