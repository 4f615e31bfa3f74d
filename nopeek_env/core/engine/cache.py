"""Keep compiled code between runs, for as long as all the source behind it is the same."""

import contextlib
import functools
import hashlib
import inspect
import operator
import pickle
import re
import sys
import threading
from collections.abc import Callable
from pathlib import Path
from types import ModuleType

import numba
from numba.core import caching

from nopeek_env.core.errors import InputError

_OWN_IMPORT = re.compile(r"^from (nopeek_[\w.]+) import (\([^)]*\)|.*)", re.MULTILINE)
_announced = threading.Event()
# By symbol, what must be called before any code that names the symbol is loaded.
LINKERS: dict[str, Callable[[], None]] = {}


def require_parts(owner: object, *names: str) -> None:
    """We replace private parts of numba. Were one renamed, stale code could run unnoticed."""
    try:
        operator.attrgetter(*names)(owner)
    except AttributeError as error:
        raise InputError(
            f"nopeek-env cannot extend numba {numba.__version__} ({error}): "
            "install the version of numba in its constraints.txt"
        ) from None


require_parts(
    caching,
    *(f"IndexDataCacheFile.{name}" for name in ("save", "load", "_load_index")),
    *(f"FunctionCache.{name}" for name in ("save_overload", "load_overload", "cache_path")),
    "NullCache.load_overload",
)


@functools.cache
def _imported_by(source: Path) -> frozenset[Path]:
    """The project's files that this one imports at its top."""
    found = set()
    for module, names in _OWN_IMPORT.findall(source.read_text(encoding="utf-8")):
        package, *parts = module.split(".")
        path = Path(inspect.getfile(sys.modules[package])).parent.joinpath(*parts)
        submodules = map(path.joinpath, re.findall(r"\w+", names))
        found |= {each.with_suffix(".py") for each in (path, *submodules)}
    return frozenset(filter(Path.is_file, found))


def sources_of(source: Path) -> set[Path]:
    """Every file whose functions or constants the code in `source` can reach."""
    reached, fresh = set[Path](), {source}
    while fresh:
        reached |= fresh
        fresh = {each for file in fresh for each in _imported_by(file)} - reached
    return reached


@functools.cache
def _digest(source: Path) -> bytes:
    return hashlib.sha256(b"".join(sorted(map(Path.read_bytes, sources_of(source))))).digest()


def enclosed_modules(function: Callable[..., object]) -> list[ModuleType]:
    """Compiled code may close over a module, as the loops that serve any game's kernel do."""
    enclosed = (cell.cell_contents for cell in function.__closure__ or ())
    return [each for each in enclosed if isinstance(each, ModuleType)]


def _stamp(function: Callable[..., object]) -> bytes:
    sources: list[Callable[..., object] | ModuleType] = [function, *enclosed_modules(function)]
    return b"".join(_digest(Path(inspect.getfile(each))) for each in sources)


class _CheckedFiles(caching.IndexDataCacheFile):  # type: ignore[misc]
    """Keeps with each piece of code what it was compiled from, and trusts nothing else.

    numba writes its index before the code, and reuses file names. After an interruption, or
    beside another process, a fresh index can name old code, or that of another signature.
    """

    def save(self, key: object, code: object) -> None:
        super().save(key, (self._source_stamp, key, code))

    def load(self, key: object) -> object:
        try:
            stamp, saved_key, code = super().load(key)
        except Exception:  # Absent, or damaged in any of pickle's many ways.
            return None
        if (stamp, saved_key) != (self._source_stamp, key):
            return None
        content = pickle.dumps(code)
        for symbol, link in LINKERS.items():
            if symbol.encode() in content:
                link()
        return code

    def _load_index(self) -> object:
        try:
            return super()._load_index()
        except Exception:
            return {}


class _SourceKeyedCache(caching.FunctionCache):  # type: ignore[misc]
    """Goes stale when the function's file changes, or any that it imports, however indirectly.

    numba checks the function's own file alone, so a caller would keep a callee's old code.
    Import what compiled code uses from the module that defines it, never through a package.
    """

    def __init__(self, function: Callable[..., object]) -> None:
        super().__init__(function)
        require_parts(self, "_impl.filename_base", "_cache_file._source_stamp")
        stamp = _stamp(function)
        name = self._impl.filename_base + (".checked" if numba.config.BOUNDSCHECK else "")
        self._cache_file = _CheckedFiles(self.cache_path, name, stamp)

    def load_overload(self, signature: object, context: object) -> object:
        loaded = super().load_overload(signature, context)
        if loaded is None:
            _announce("it is kept for later runs")
        return loaded

    def save_overload(self, signature: object, result: object) -> None:
        with contextlib.suppress(OSError):  # A full disk costs only a later compile.
            super().save_overload(signature, result)


class _NoCache(caching.NullCache):  # type: ignore[misc]
    def load_overload(self, signature: object, context: object) -> None:
        _announce("set NUMBA_CACHE_DIR to a writable folder to keep it")


def _announce(remark: str) -> None:
    if not _announced.is_set():
        _announced.set()
        print(f"nopeek: compiling the engine, which takes a moment; {remark}", file=sys.stderr)


def cache_for(function: Callable[..., object]) -> object:
    try:
        return _SourceKeyedCache(function)
    except RuntimeError:  # numba found nowhere writable.
        return _NoCache()


def has_room() -> bool:
    return not isinstance(cache_for(has_room), _NoCache)
