"""Show in `help()` the keywords that a type checker reads from `**options: Unpack[...]`."""

import collections
import functools
import inspect
import operator
from collections.abc import Callable
from typing import TypeVar, Unpack, get_args, get_origin, get_overloads

Function = TypeVar("Function", bound=Callable[..., object])


class _Unstated:
    """Stands for a default that depends on other options, as a field's does on the preset."""

    def __repr__(self) -> str:
        return "..."


def shows_options(*defaults_from: Callable[..., object]) -> Callable[[Function], Function]:
    """List each option in the function's signature, in place of `**options`. Calls are unchanged.

    An option's default is that of the first of `defaults_from` that has one for it.
    """
    defaults = {
        name: parameter.default
        for source in reversed(defaults_from)
        for name, parameter in inspect.signature(source).parameters.items()
        if parameter.default is not parameter.empty
    }

    def decorate(function: Function) -> Function:
        signature, types = inspect.signature(function), _types_taken_by(function)
        named = [
            each.replace(annotation=types.pop(each.name, each.annotation))
            for each in signature.parameters.values()
            if each.kind != each.VAR_KEYWORD
        ]
        keyword = functools.partial(inspect.Parameter, kind=inspect.Parameter.KEYWORD_ONLY)
        options = [
            keyword(name, default=defaults.get(name, _Unstated()), annotation=annotation)
            for name, annotation in types.items()
        ]
        vars(function)["__signature__"] = signature.replace(parameters=named + options)
        return function

    return decorate


def _types_taken_by(function: Callable[..., object]) -> dict[str, object]:
    """By keyword: what any of its overloads takes."""
    taken = collections.defaultdict(list)
    for form in get_overloads(function) or [function]:
        for name, annotation in form.__annotations__.items():
            origin: object = get_origin(annotation)
            if origin is Unpack:
                for option, kind in get_args(annotation)[0].__annotations__.items():
                    taken[option].append(kind)
            elif name not in ("self", "return"):
                taken[name].append(annotation)
    return {name: functools.reduce(operator.or_, kinds) for name, kinds in taken.items()}
