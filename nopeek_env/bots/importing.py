"""Import a bot's file so that it finds its own neighbours, whatever other bots' are called.

A bot's folder goes at the end of `sys.path`. If a module in it has the name of one that another
folder supplies, as with two `helper.py`, the folder also becomes a package of its own, and its
code gets an `__import__` that looks there first. That holds for imports inside functions too.
"""

import builtins
import functools
import hashlib
import importlib
import importlib.machinery
import importlib.util
import os
import pkgutil
import sys
from collections.abc import Mapping, Sequence
from pathlib import Path
from types import ModuleType

_LIBRARIES = {"site-packages", "dist-packages"}


def import_file(path: Path) -> ModuleType:
    path = path.resolve()
    code = path.read_bytes()
    # Named by place and content: two files called bot.py stay apart, and an edit is seen.
    name = _unique_name("nopeek_bot", bytes(path) + code)
    if name in sys.modules:
        return sys.modules[name]
    folder = str(path.parent)
    if folder not in sys.path:
        sys.path.append(folder)
    module = sys.modules[name] = ModuleType(name)
    module.__file__ = str(path)
    package = _private_package(path.parent)
    if package:
        vars(module)["__builtins__"] = package.builtins
    search_order = sys.path.copy()
    try:
        exec(compile(code, path, "exec", dont_inherit=True), vars(module))
    except BaseException:
        del sys.modules[name]
        raise
    finally:
        if package:  # A bot that puts its folder first would get other bots' later imports.
            sys.path[:] = search_order + [each for each in sys.path if each not in search_order]
    return module


class _PrivatePackage:
    """A folder's modules, under a name that no other folder's have. It is their finder too."""

    def __init__(self, folder: Path, own: set[str]) -> None:
        self._name, self._own = _unique_name("nopeek_folder", bytes(folder)), own
        self.builtins = vars(builtins) | {"__import__": self._import}
        self._importlib = ModuleType("importlib")
        vars(self._importlib).update(
            __getattr__=functools.partial(getattr, importlib), import_module=self._import_module
        )
        spec = importlib.machinery.ModuleSpec(self._name, None, is_package=True)
        spec.submodule_search_locations = [str(folder)]
        sys.modules[self._name] = importlib.util.module_from_spec(spec)
        sys.meta_path.insert(0, self)

    def find_spec(
        self, name: str, path: Sequence[str] | None, target: object = None
    ) -> importlib.machinery.ModuleSpec | None:
        if not name.startswith(f"{self._name}."):
            return None
        spec = importlib.machinery.PathFinder.find_spec(name, path)
        if spec and isinstance(spec.loader, importlib.machinery.SourceFileLoader):
            spec.loader = _Loader(name, spec.loader.path, self.builtins)
        return spec

    def _import_module(self, name: str, package: str | None = None) -> ModuleType:
        is_own = name.partition(".")[0] in self._own
        return importlib.import_module(f"{self._name}.{name}" if is_own else name, package)

    def _import(
        self,
        name: str,
        globals: Mapping[str, object] | None = None,
        locals: Mapping[str, object] | None = None,
        fromlist: Sequence[str] = (),
        level: int = 0,
    ) -> ModuleType:
        top = name.partition(".")[0]
        if level or top not in self._own:
            module = builtins.__import__(name, globals, locals, fromlist, level)
            return self._importlib if module is importlib else module
        module = builtins.__import__(f"{self._name}.{name}", globals, locals, fromlist)
        return module if fromlist else self._import_module(top)


class _Loader(importlib.machinery.SourceFileLoader):
    def __init__(self, name: str, path: str, own_builtins: Mapping[str, object]) -> None:
        super().__init__(name, path)
        self._builtins = own_builtins

    def exec_module(self, module: ModuleType) -> None:
        vars(module)["__builtins__"] = self._builtins
        super().exec_module(module)


@functools.cache
def _private_package(folder: Path) -> _PrivatePackage | None:
    importlib.invalidate_caches()
    modules = {each.name for each in pkgutil.iter_modules([str(folder)])}
    subfolders = {each.name for each in os.scandir(folder) if os.path.isdir(each)}
    places = {}
    for name in filter(str.isidentifier, (modules | subfolders) - sys.stdlib_module_names):
        spec = None if name.startswith(("__", "nopeek_")) else _plain_import(name)
        # As ever, a bare folder hides no real module, and a neighbour hides no installed library.
        if spec and (name in modules or spec.origin is None):
            place = Path(next(iter(spec.submodule_search_locations or [spec.origin or ""])))
            if not _LIBRARIES & set(place.parts):
                places[name] = place.parent.resolve()
    return _PrivatePackage(folder, set(places)) if set(places.values()) - {folder} else None


def _plain_import(name: str) -> importlib.machinery.ModuleSpec | None:
    try:
        return importlib.util.find_spec(name)
    except ValueError:  # A module that was made by hand.
        return None


def _unique_name(prefix: str, content: bytes) -> str:
    return f"{prefix}_{hashlib.sha256(content).hexdigest()[:16]}"
