"""The one decorator that compiles a function, and the cache that keeps it between runs."""

import contextlib
import functools
import hashlib
import inspect
import sys
import threading
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
from numba.core import caching

Function = TypeVar("Function", bound=Callable[..., Any])

ENGINE_FOLDER = Path(__file__).parent
_announced = threading.Event()


@functools.cache
def _folder_digest(folder: Path) -> bytes:
    digest = hashlib.sha256()
    for source in sorted(folder.glob("*.py")):
        digest.update(source.read_bytes())
    return digest.digest()


class _SourceKeyedCache(caching.FunctionCache):  # type: ignore[misc]
    """Goes stale when any source in the engine, or beside the function, changes.

    numba checks the function's own file alone, so a caller would keep a callee's old code.
    Compiled code may therefore use only the engine and its own folder.
    """

    def __init__(self, function: Callable[..., Any]) -> None:
        super().__init__(function)
        own_folder = Path(inspect.getfile(function)).parent
        bounds_checked = numba.config.BOUNDSCHECK
        stamp = (_folder_digest(ENGINE_FOLDER), _folder_digest(own_folder), bounds_checked)
        self._cache_file = caching.IndexDataCacheFile(
            self.cache_path, self._impl.filename_base, stamp
        )

    def load_overload(self, signature: Any, context: Any) -> Any:
        loaded = super().load_overload(signature, context)
        if loaded is None:
            _announce("it is kept for later runs")
        return loaded

    def save_overload(self, signature: Any, result: Any) -> None:
        with contextlib.suppress(OSError):  # A full disk costs only a later compile.
            super().save_overload(signature, result)


class _NoCache(caching.NullCache):  # type: ignore[misc]
    def load_overload(self, signature: Any, context: Any) -> None:
        _announce("set NUMBA_CACHE_DIR to a writable folder to keep it")


def _announce(remark: str) -> None:
    if not _announced.is_set():
        _announced.set()
        print(f"nopeek: compiling the engine, which takes a moment; {remark}", file=sys.stderr)


def _widened(argument_types: Iterable[Any]) -> tuple[Any, ...]:
    """Pass every integer as int64, or each literal and field width compiles its own copy."""
    return tuple(
        numba.int64 if isinstance(each, numba.types.Integer) else numba.types.unliteral(each)
        for each in argument_types
    )


def _compile(function: Function, **options: Any) -> Function:
    dispatcher = numba.njit(nogil=True, error_model="numpy", no_cfunc_wrapper=True, **options)(
        function
    )
    resolve_call = dispatcher.get_call_template
    dispatcher.get_call_template = lambda types, keywords: resolve_call(_widened(types), keywords)
    try:
        dispatcher._cache = _SourceKeyedCache(function)
    except RuntimeError:  # numba found nowhere writable.
        dispatcher._cache = _NoCache()
    return cast(Function, dispatcher)


def compiled(function: Function) -> Function:
    """Compile on first call, release the GIL, and cache the result on disk where possible."""
    return _compile(function)


def inlined(function: Function) -> Function:
    """Like `compiled`, for a small function in a hot loop: callers absorb its machine code."""
    return _compile(function, forceinline=True)
