"""Find the entries in a folder, and the bot in an entry that is itself a folder."""

import collections
import os
import re
import warnings
from collections.abc import Collection
from pathlib import Path

from nopeek_env.bots.runs import CHECKPOINT_FILE, ONNX_FILE, POLICY_FILE, SETTINGS_FILE, policy_file
from nopeek_env.core.display.words import listed, printable
from nopeek_env.core.errors import InputError

WEIGHTS_SUFFIXES = (".npz", ".onnx")
MAIN_FILES = ("bot.py", "main.py")
MAX_FILES, MAX_BYTES = 2000, 256 * 2**20  # In one entry.
_RUNS_WEIGHTS = {POLICY_FILE, ONNX_FILE, "last.npz"}
_DEFINES_A_BOT = re.compile(rb"\bdef +act(_batch)?\b")


def is_run(folder: Path) -> bool:
    """Whether it is a training run, or holds just a policy under the name that a run gives it."""
    names = {path.name for path in _listed(folder) if _may_be_a_bot(path)}
    has_code = any(name.lower().endswith(".py") for name in names)
    is_marked = any((folder / name).is_file() for name in (SETTINGS_FILE, CHECKPOINT_FILE))
    if (folder / SETTINGS_FILE).is_file() and (folder / CHECKPOINT_FILE).is_file():
        return True
    has_seeds = any(folder.glob(f"seed-[0-9]*/{CHECKPOINT_FILE}"))
    return has_seeds or (is_marked and not has_code) or (bool(names) and names <= _RUNS_WEIGHTS)


def entries_in(folder: Path, outputs: Collection[Path] = ()) -> dict[str, Path]:
    """By name. `outputs` are the command's own files and folders, which are no entries."""
    own = {each for path in outputs for each in (path.resolve(), *path.resolve().parents)}
    paths = [path for path in _listed(folder) if path.resolve() not in own]
    if others := [printable(path.name) for path in paths if not _may_be_a_bot(path)]:
        more = [f"{len(others) - 10} more"] * (len(others) > 10)
        warnings.warn(f"not entries, in {folder}: {listed([*others[:10], *more])}", stacklevel=2)
    stems = {
        path: path.name if path.is_dir() else path.stem for path in filter(_may_be_a_bot, paths)
    }
    if not stems:
        raise InputError(f"{folder} holds no entries: no .py, .npz or .onnx file, and no folder")
    counts = collections.Counter(stems.values())
    return {
        printable(stem if counts[stem] == 1 else path.name): path for path, stem in stems.items()
    }


def main_file(folder: Path) -> Path:
    """The module that has its bot, or else its weights."""
    if is_run(folder):
        return policy_file(folder)
    files = {path.name.lower(): path for path in _listed(folder) if path.is_file()}
    modules = [path for name, path in files.items() if name.endswith(".py")]
    found = (
        [files[name] for name in MAIN_FILES if name in files][:1]
        or [path for path in modules if _DEFINES_A_BOT.search(path.read_bytes())]
        or [files[name] for name in (POLICY_FILE, ONNX_FILE) if name in files][:1]
        or [path for name, path in files.items() if name.endswith(WEIGHTS_SUFFIXES)]
        or modules
    )
    if len(found) == 1:
        return found[0]
    if found:
        some = listed([path.name for path in found[:6]])
        raise InputError(f"the folder {folder} has {some}: put its bot in {MAIN_FILES[0]}")
    raise InputError(f"the folder {folder} holds no {POLICY_FILE}, {ONNX_FILE} or {MAIN_FILES[0]}")


def unwrapped(entry: Path) -> Path:
    """Unpacking an archive often leaves a folder that holds just the entry's own."""
    inside = _listed(entry) if entry.is_dir() else []
    is_wrapped = len(inside) == 1 and inside[0].is_dir() and not inside[0].is_symlink()
    return unwrapped(inside[0]) if is_wrapped else entry


def files_of(entry: Path) -> list[Path]:
    """All that its bot can need: a folder's files if it has code, and otherwise the one file."""
    if not entry.is_dir():
        files = [entry]
    elif (main := main_file(entry)).suffix.lower() in WEIGHTS_SUFFIXES:
        files = [main]
    else:
        files = []
        for parent, folders, names in os.walk(entry):
            folders[:] = sorted(filter(_is_shown, folders))
            files += filter(Path.is_file, (Path(parent, name) for name in sorted(names)))
            if len(files) > MAX_FILES:
                raise InputError(f"it has over {MAX_FILES:,} files")
        files = [file for file in files if not file.name.startswith(".")]
    if sum(file.stat().st_size for file in files) > MAX_BYTES:
        raise InputError(f"it is larger than {MAX_BYTES // 2**20} MiB")
    return files


def _listed(folder: Path) -> list[Path]:
    return sorted(path for path in folder.iterdir() if _is_shown(path.name))


def _is_shown(name: str) -> bool:
    """Not what editors, Python and archivers leave about, such as .git or __MACOSX."""
    return not name.startswith((".", "__"))


def _may_be_a_bot(path: Path) -> bool:
    return path.is_dir() or path.suffix.lower() in (".py", *WEIGHTS_SUFFIXES)
