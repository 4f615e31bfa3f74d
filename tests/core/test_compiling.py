"""The cache of compiled code never serves stale code, and is never needed."""

import dis
import importlib
import inspect
import json
import os
import runpy
import shutil
import subprocess
import sys
import types
from pathlib import Path

import pytest
from numba.core import caching

import nopeek_agents
import nopeek_env
from nopeek_env.core.engine import cache, compiled
from solver_helpers import nopeek

FUNCTION = """from nopeek_env.core.engine.compiled import compiled
{}
@compiled
def value():
    return {}
"""


@pytest.fixture
def project(tmp_path):
    """A caller that reaches a rule in another folder, by way of a helper."""
    package = tmp_path / "nopeek_toy"
    (package / "engine").mkdir(parents=True)
    (package / "__init__.py").touch()
    (package / "engine/rule.py").write_text(FUNCTION.format("", 1))
    (package / "points.py").write_text("TEN = 10")
    imports = "from nopeek_toy.engine import (\n    rule,\n)\nfrom nopeek_toy.points import TEN"
    (package / "helper.py").write_text(FUNCTION.format(imports, "rule.value() + TEN"))
    (package / "top.py").write_text(
        FUNCTION.format("from nopeek_toy import helper", "helper.value()")
    )
    return tmp_path


def run(project, script="from nopeek_toy import top; print(top.value())", **variables):
    inherited = {name: value for name, value in os.environ.items() if "NUMBA" not in name}
    command = [sys.executable, "-B", "-c", script]
    done = subprocess.run(
        command, cwd=project, env=inherited | variables, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
    return int(done.stdout), done.stderr


def test_the_cache_is_used_until_a_callee_changes(project):
    value, said = run(project)
    assert (value, said.count("compiling")) == (11, 1)
    assert run(project) == (11, "")
    (project / "nopeek_toy/engine/rule.py").write_text(FUNCTION.format("", 2))
    assert run(project)[0] == 12
    (project / "nopeek_toy/points.py").write_text("TEN = 20")
    assert run(project)[0] == 22


def test_a_damaged_cache_is_compiled_again(project):
    run(project)
    damaged = list(project.rglob("*.nb[ic]"))
    for file in damaged:
        file.write_bytes(file.read_bytes()[:40])
    assert damaged
    assert run(project)[0] == 11
    assert run(project) == (11, "")


def test_old_code_under_a_fresh_index_is_not_run(project):
    """As when an upgrade's first run stops between numba's two writes."""
    run(project)
    old_code = {file: file.read_bytes() for file in project.rglob("*.nbc")}
    (project / "nopeek_toy/engine/rule.py").write_text(FUNCTION.format("", 2))
    run(project)
    for file, code in old_code.items():
        file.write_bytes(code)
    assert run(project)[0] == 12


def test_the_package_works_with_nowhere_to_write(tmp_path):
    install = tmp_path / "nopeek_env"
    caches = shutil.ignore_patterns("__pycache__")
    shutil.copytree(Path(nopeek_env.__file__).parent, install, ignore=caches)
    # A file in a folder's place stops even root, whom permissions would not.
    for source in install.rglob("*.py"):
        (source.parent / "__pycache__").touch()
    (home := tmp_path / "home").touch()
    script = (
        "from nopeek_env import *\n"
        "print(Table.start(Rules(num_players=4, ante=3)).pot)"  # This compiles one small function.
    )
    homes = dict.fromkeys(("HOME", "XDG_CACHE_HOME", "LOCALAPPDATA"), str(home))
    value, said = run(tmp_path, script, **homes)
    assert value == 12
    assert "NUMBA_CACHE_DIR" in said


def compiled_functions():
    for package in (nopeek_env, nopeek_agents):
        root = Path(package.__file__).parent
        for source in root.rglob("*.py"):
            text = source.read_text(encoding="utf-8")
            assert "njit" not in text or source.samefile(compiled.__file__), source
            if "engine.compiled" in text:
                importlib.import_module(
                    ".".join(source.relative_to(root.parent).with_suffix("").parts)
                )
    return [kernel.function for kernel in compiled.KERNELS.values()]


def files_reached(function):
    """Where the compiled functions, and the project's modules, that it names are kept."""
    for instruction in dis.get_instructions(function):
        if instruction.opname == "LOAD_GLOBAL":
            value = function.__globals__.get(instruction.argval)
            if isinstance(value, types.FunctionType) and value in compiled.KERNELS:
                yield Path(inspect.getfile(value.__wrapped__))
            elif isinstance(value, types.ModuleType) and value.__name__.startswith("nopeek"):
                yield Path(value.__file__)


def test_the_cache_watches_every_file_that_compiled_code_calls():
    functions = compiled_functions()
    assert len(functions) > 30
    for function in functions:
        watched = cache.sources_of(Path(inspect.getfile(function)))
        assert set(files_reached(function)) <= watched, function


def test_code_compiled_apart_is_found_by_a_cached_caller_and_raises_through_it(project):
    (project / "nopeek_toy/engine/rule.py").write_text(
        "import numba\nfrom nopeek_env.core.engine.compiled import apart\n"
        "@apart(numba.int64(numba.int64))\n"
        "def double(number):\n    assert number\n    return 2 * number\n"
    )
    (project / "nopeek_toy/top.py").write_text(
        "from nopeek_toy.engine import rule\nfrom nopeek_env.core.engine.compiled import compiled\n"
        "@compiled\ndef value(number):\n    return 1 + rule.double(number)\n"
    )
    script = (
        "from nopeek_toy import top\n"
        "try:\n    top.value(0)\nexcept AssertionError:\n    print(top.value(3))"
    )
    assert run(project, script)[0] == 7
    assert run(project, script) == (7, "")


def test_the_command_compiles_ahead_or_says_why_not(monkeypatch):
    assert json.loads(nopeek("compile", "golf", "--json").stdout)["parts"] == ["golf"]
    with pytest.raises(ValueError, match="Did you mean 'golf'"):
        nopeek("compile", "gulf")
    monkeypatch.setattr(cache, "cache_for", lambda _: cache._NoCache())
    with pytest.raises(ValueError, match="set NUMBA_CACHE_DIR"):
        nopeek("compile")


def test_turning_the_compiler_off_is_refused_by_name():
    command = [sys.executable, "-m", "nopeek_env", "solve", "--preset", "mini"]
    variables = os.environ | {"NUMBA_DISABLE_JIT": "1"}
    done = subprocess.run(command, env=variables, capture_output=True, text=True)
    assert (done.returncode, done.stderr.count("\n")) == (2, 1)
    assert "NUMBA_DISABLE_JIT" in done.stderr


def test_a_numba_without_a_method_that_we_replace_is_refused_by_name(monkeypatch):
    monkeypatch.delattr(caching.IndexDataCacheFile, "_load_index")
    with pytest.raises(ValueError, match=r"cannot extend numba \d.*_load_index"):
        runpy.run_path(cache.__file__)


def test_a_numba_that_would_ignore_our_cache_files_is_refused_by_name(monkeypatch):
    usual = caching.Cache.__init__

    def renaming(self, function):
        usual(self, function)
        self._files = vars(self).pop("_cache_file")

    monkeypatch.setattr(caching.Cache, "__init__", renaming)
    with pytest.raises(ValueError, match=r"cannot extend numba \d.*_cache_file"):
        cache.cache_for(lambda: 1)
