"""The kinds of value that a setting may have, and how each is read from a flag or a file."""

import os
import re
import typing
from collections.abc import Callable, Mapping, Sequence
from typing import Annotated, Literal, Protocol, TypeVar

import msgspec
import numpy as np
from msgspec import Meta

from nopeek_env.bots.specs import split_specs
from nopeek_env.core.errors import InputError, one_of, quoted
from nopeek_env.core.rules import BaseRules

MAX_SHARE = 1e9
_FACTORS = {"constant": [1.0], "linear": [1.0, 0.0]}
SHAPES = (*_FACTORS, "cosine")

Held = TypeVar("Held", covariant=True)
Given = TypeVar("Given", contravariant=True)


class Parsed(Protocol[Held, Given]):
    """Tells a type checker that a setting holds one type, and that its keyword takes others."""

    def __get__(self, settings: object, owner: object) -> Held: ...

    def __set__(self, settings: object, given: Given) -> None: ...


def whole(low: int, high: int) -> Meta:
    return Meta(ge=low, le=high, title="N", description=f"a whole number from {low:,} to {high:,}")


def _numbers(value: object) -> object:
    if isinstance(value, str):
        return re.findall(r"[^\s,x\[\]]+", value)
    return [value] if isinstance(value, int) else value


def _table_sizes(value: object) -> object:
    span = re.fullmatch(r"\s*([0-9])\s*[-–]\s*([0-9])\s*", value) if type(value) is str else None
    return list(range(int(span[1]), int(span[2]) + 1)) if span else _numbers(value)


def _names(value: object) -> object:
    return list(filter(None, split_specs(value))) if isinstance(value, str) else value


def _assignments(value: object) -> object:
    if isinstance(value, Mapping):
        return [f"{field}={each}" for field, each in value.items()]
    return [value] if isinstance(value, str) else value


def _shares(value: object) -> object:
    if isinstance(value, Mapping):
        return {_plain(name): share for name, share in value.items()}
    texts = value if isinstance(value, list) else [value]
    if not all(isinstance(text, str) for text in texts):
        return value
    shares: dict[str, float] = {}
    for text in filter(None, split_specs(",".join(map(str, texts)))):
        weighted = re.fullmatch(r"(.+?)\s*=\s*(-?[0-9]+\.?[0-9]*|\.[0-9]+)", text)
        name, share = (weighted[1], float(weighted[2])) if weighted else (text, 1.0)
        shares[name] = shares.get(name, 0.0) + share
    if not shares:
        raise InputError("opponents names no bot")
    return shares


def _schedule(value: object) -> object:
    if isinstance(value, str) and not re.search("[0-9]", value):
        return one_of("schedule", value.strip().lower(), SHAPES)
    return _numbers(value)


def _home(value: object) -> object:
    """No shell expands ~ in a file, in Python, or after --out=."""
    return os.path.expanduser(value.strip()) if isinstance(value, str) else value


def _typed_as(parse: Callable[[object], object], metavar: str, description: str) -> Meta:
    return Meta(title=metavar, description=description, extra={"parse": parse})


_PLAIN: dict[object, Meta] = {
    bool: Meta(description="true or false"),
    str: Meta(title="NAME", description="text"),
}
_NUMBER = Meta(title="NUMBER", description="a number")
_NOT_EMPTY = Meta(min_length=1)
_PathOrName = str | os.PathLike[str]
_Numbers = int | str | Sequence[int]
_Rules = BaseRules | Mapping[str, object]

Steps = Annotated[int, whole(1, 10**12)]
Fraction = Annotated[float, Meta(ge=0, le=1, title="FRACTION", description="a number from 0 to 1")]
Positive = Annotated[float, Meta(gt=0, le=1e9, title="NUMBER", description="a number above 0")]
Weight = Annotated[float, Meta(ge=0, le=1e9, title="NUMBER", description="a number from 0 up")]
Activation = Annotated[Literal["tanh", "relu"], Meta(title="tanh|relu", description="tanh or relu")]
Network = Annotated[Literal["mlp", "seats"], Meta(title="mlp|seats", description="mlp or seats")]
Optimizer = Annotated[Literal["soap", "adam"], Meta(title="soap|adam", description="soap or adam")]
_Widths = Annotated[
    list[Annotated[int, Meta(ge=1, le=1024)]],
    Meta(max_length=8),
    _typed_as(_numbers, "WIDTHS", "up to 8 whole numbers from 1 to 1,024, such as 64,64"),
]
_TableSizes = Annotated[
    list[int], _NOT_EMPTY, _typed_as(_table_sizes, "SIZES", "whole numbers, such as 6, 2,6 or 2-7")
]
_Location = Annotated[str, _typed_as(_home, "DIR", "text")]
_Names = Annotated[list[str], _typed_as(_names, "BOTS", "comma-separated bots")]
_Assignments = Annotated[list[str], _typed_as(_assignments, "FIELD=VALUE", "a list of FIELD=VALUE")]
_Shares = Annotated[
    dict[str, Annotated[float, Meta(gt=0, le=MAX_SHARE)]],
    _NOT_EMPTY,
    _typed_as(_shares, "BOTS", "bots by name or file, each with a share above 0"),
]
_Schedule = Annotated[
    Literal["constant", "linear", "cosine"] | Annotated[list[Weight], _NOT_EMPTY],
    _typed_as(_schedule, "SCHEDULE", f"{', '.join(SHAPES)} or some factors, such as 0,1,1,0"),
]

Widths = Parsed[_Widths, _Numbers]
TableSizes = Parsed[_TableSizes | None, _Numbers | None]
Location = Parsed[_Location | None, _PathOrName | None]
Name = Parsed[str, _PathOrName]
OptionalName = Parsed[str | None, _PathOrName | None]
Names = Parsed[_Names, Sequence[_PathOrName]]
Assignments = Parsed[_Assignments | None, Sequence[str] | Mapping[str, object] | None]
Shares = Parsed[_Shares, _PathOrName | Sequence[_PathOrName] | Mapping[str, float]]
Schedule = Parsed[_Schedule, str | Sequence[float]]
RulesSource = Parsed[object, _PathOrName | _Rules | Sequence[_Rules] | None]


def scheduled(value: float, schedule: str | list[float], share_done: float) -> float:
    """`linear` and `cosine` fall to zero. Factors are spaced evenly over the run, and joined up."""
    if schedule == "cosine":
        return value * float(np.cos(np.pi * share_done / 2) ** 2)
    factors = _FACTORS[schedule] if isinstance(schedule, str) else schedule
    return value * float(np.interp(share_done, np.linspace(0, 1, len(factors)), factors))


def check_peak_rate(rate: float, schedule: str | list[float]) -> None:
    if isinstance(schedule, list) and (peak := rate * max(schedule)) > 1:
        raise InputError(
            f"learning_rate_schedule lists factors, which take learning_rate from {rate:g} to "
            f"{peak:g}: it may be at most 1"
        )


def check_device(name: str) -> str:
    import torch

    if name == "auto":
        return name
    try:
        torch.zeros(1, device=name).cpu()
    except Exception as error:  # Each missing backend fails in its own way.
        reason = str(error).strip().splitlines()[0][:200]
        raise InputError(f"torch cannot use the device {quoted(name)}: {reason}") from None
    return name


def checked(name: str, annotation: object, given: object) -> object:
    """A value as the setting's annotation has it. Text is read as a flag's would be."""
    value, (kind, optional, meta) = _plain(given), parts_of(annotation)
    if kind is object:
        return given
    if optional and (value is None or (isinstance(value, str) and value.strip().lower() == "none")):
        return None
    if meta.extra:
        value = meta.extra["parse"](value)
    try:
        return msgspec.convert(value.strip() if type(value) is str else value, kind, strict=False)
    except (msgspec.ValidationError, UnicodeError):
        raise InputError(f"{name} must be {meta.description}, not {quoted(given)}") from None


def parts_of(annotation: object) -> tuple[object, bool, Meta]:
    """The type that a setting holds, whether it may be None instead, and how it is described."""
    if typing.get_origin(annotation) is Parsed:
        annotation = typing.get_args(annotation)[0]
    if optional := type(None) in typing.get_args(annotation):
        annotation = typing.get_args(annotation)[0]
    if described := getattr(annotation, "__metadata__", None):
        return annotation, optional, described[-1]
    return annotation, optional, _PLAIN.get(annotation, _NUMBER)


def _plain(value: object) -> object:
    """What sweeps pass from Python: paths, tuples, ranges and NumPy's numbers."""
    if isinstance(value, np.ndarray | np.generic):
        return value.tolist()
    if isinstance(value, list | tuple | range):
        return [_plain(each) for each in value[:10_000]]
    return os.fspath(value) if isinstance(value, os.PathLike) else value
