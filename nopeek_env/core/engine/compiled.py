"""The decorators that compile a function.

numba would optimise every function, make machine code for it, and do both again within each of its
callers. Here only a function that Python calls gets either, once, with all that it calls in turn.
"""

import contextlib
import functools
import gc
from collections.abc import Callable, Iterator
from typing import Any, TypeVar, cast

import numba
from llvmlite import binding, ir
from numba.core import cgutils, codegen, compiler, registry
from numba.extending import lower_builtin, type_callable

from nopeek_env.core.engine.cache import LINKERS, cache_for, enclosed_modules, require_parts
from nopeek_env.core.errors import InputError

Function = TypeVar("Function", bound=Callable[..., object])
Types = tuple[Any, ...]  # numba's, of a function's arguments.

_OPTIONS = {"error_model": "numpy", "no_cfunc_wrapper": True}

if numba.config.DISABLE_JIT:
    raise InputError(
        "NUMBA_DISABLE_JIT is set, but nopeek-env's engine runs only when compiled: unset it"
    )
require_parts(
    codegen, "JITCodeLibrary._optimize_final_module", "JITCodeLibrary._finalize_final_module"
)


class _Unoptimised(codegen.JITCodeLibrary):  # type: ignore[misc]
    """Holds a function only for its callers to absorb."""

    def _optimize_final_module(self) -> None:
        pass

    def _finalize_final_module(self) -> None:
        self._finalized = True


class Kernel:
    """A function's compiled forms, each made when it is first needed."""

    def __init__(self, function: Callable[..., object], is_inlined: bool) -> None:
        for module in enclosed_modules(function):  # Its files and symbols are named after this.
            function.__qualname__ += f".{module.__name__}"
        self.function, self._is_inlined = function, is_inlined
        self.parts: dict[Types, Any] = {}

    @functools.cached_property
    def dispatcher(self) -> Any:
        """What Python calls."""
        dispatcher = numba.njit(nogil=True, **_OPTIONS)(self.function)
        require_parts(dispatcher, "_cache", "compile")
        dispatcher._cache = cache_for(self.function)
        dispatcher.compile = _without_collecting()(dispatcher.compile)
        return dispatcher

    def unchecked(self, *arguments: object) -> Any:
        """Twice as quick to call, as it trusts all arguments to have the types of the first."""
        vars(self)["unchecked"] = self.dispatcher.compile(tuple(map(numba.typeof, arguments)))
        return self.unchecked(*arguments)

    def signature(self, *types: Any) -> Any:
        """Integers are passed as int64, or each width would compile its own copy.

        A function of int16 alone keeps them, for loops that vectorise at that width.
        """
        if set(types) != {numba.int16}:
            types = tuple(
                numba.int64
                if isinstance(each, numba.types.Integer)
                else numba.types.unliteral(each)
                for each in types
            )
        if types not in self.parts:
            cpu, flags = registry.cpu_target, compiler.Flags()
            options = {
                "nopython": True,
                "no_cpython_wrapper": True,
                "forceinline": self._is_inlined,
            }
            cpu.options.parse_as_flags(flags, _OPTIONS | options)
            flags.no_compile = True
            library = _Unoptimised(cpu.target_context.codegen(), self.function.__name__)
            self.parts[types] = compiler.compile_extra(
                cpu.typing_context,
                cpu.target_context,
                self.function,
                types,
                None,
                flags,
                {},
                library,
            )
        return self.parts[types].signature

    def call(
        self, context: Any, builder: ir.IRBuilder, signature: Any, arguments: object
    ) -> object:
        part = self.parts[signature.args]
        context.add_linking_libs([part.library])
        return context.call_internal(builder, part.fndesc, signature, arguments)


class _KernelApart(Kernel):
    def __init__(self, function: Callable[..., object], signature: Any) -> None:
        super().__init__(function, False)
        self._signature, self._symbol = (
            signature,
            f"apart.{function.__module__}.{function.__name__}",
        )
        self._link = LINKERS[self._symbol] = functools.cache(self._define_symbol)

    def signature(self, *types: Any) -> Any:
        return self._signature

    def call(
        self, context: Any, builder: ir.IRBuilder, signature: Any, arguments: object
    ) -> object:
        self._link()
        convention, types = context.call_conv, (signature.return_type, signature.args)
        kind = convention.get_function_type(*types)
        callee = cgutils.get_or_insert_function(builder.module, kind, self._symbol)
        status, result = convention.call_function(builder, callee, *types, arguments)
        with cgutils.if_unlikely(builder, status.is_error):
            convention.return_status_propagate(builder, status)
        return result

    def _define_symbol(self) -> None:
        made = self.dispatcher.get_compile_result(self._signature)
        address = made.library.get_pointer_to_function(made.fndesc.llvm_func_name)
        binding.add_symbol(self._symbol, address)


KERNELS: dict[Callable[..., object], Kernel] = {}  # By what the decorators gave for each.


@contextlib.contextmanager
def _without_collecting() -> Iterator[None]:
    """The compiler makes millions of objects, and keeps most."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()


def _stand_in(function: Function, kernel: Kernel) -> Function:
    """A plain function that runs the kernel, whether Python or compiled code calls it."""
    like_function = functools.wraps(function)
    stand_in = like_function(lambda *arguments: kernel.dispatcher(*arguments))
    type_callable(stand_in)(lambda _: like_function(lambda *types: kernel.signature(*types)))
    lower_builtin(stand_in, numba.types.VarArg(numba.types.Any))(kernel.call)
    KERNELS[stand_in] = kernel
    return cast(Function, stand_in)


def compiled(function: Function) -> Function:
    """Compile on first call, release the GIL, and cache the result on disk where possible."""
    return _stand_in(function, Kernel(function, False))


def inlined(function: Function) -> Function:
    """Like `compiled`, for a small function in a hot loop: it is never left as a call."""
    return _stand_in(function, Kernel(function, True))


def apart(signature: object) -> Callable[[Function], Function]:
    """Like `compiled`, for heavy code with many callers: they share one copy, called by name."""
    return lambda function: _stand_in(function, _KernelApart(function, signature))
