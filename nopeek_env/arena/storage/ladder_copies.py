"""A ladder's own copies of weights files and entries, which are named after their contents."""

import hashlib
import re
import shutil
from pathlib import Path

from nopeek_env.arena.storage.ladder_file import COPIES, LADDER, SET_ASIDE, WEIGHTS, Ladder
from nopeek_env.bots.entrants import Entrant, file_digest
from nopeek_env.bots.entries import files_of
from nopeek_env.bots.specs import Spec
from nopeek_env.core.display.words import printable
from nopeek_env.core.errors import InputError
from nopeek_env.core.files.writing import replacing, writing


def kept_spec(entrant: Entrant) -> Spec:
    """Weights play from the ladder's own copy, which is named from its folder."""
    spec = entrant.storable_spec()
    copy = f"{WEIGHTS}/{entrant.digest}{Path(spec.source).suffix.lower()}"
    return spec.moved_to(copy) if spec.is_weights else spec


def keep_weights(entrant: Entrant, folder: Path) -> None:
    spec, copy = entrant.storable_spec(), folder / kept_spec(entrant).source
    if spec.is_weights and file_digest(copy) != entrant.digest:
        with writing(copy.parent):
            copy.parent.mkdir(exist_ok=True)
        with open(spec.source, "rb") as original, replacing(copy) as file:
            shutil.copyfileobj(original, file)
            if file_digest(spec.file) != entrant.digest:
                raise InputError(f"{spec.file} is not the file that this run started with")


def keep_entry(entry: Path, folder: Path) -> str:
    """Copy a file or a folder, and return its spec. The same contents have the same place."""
    files, top = files_of(entry), Path(printable(entry.name))
    if entry.is_dir():  # Weights alone go at the top, from however deep in a run.
        places = [top / (each.relative_to(entry) if files[1:] else each.name) for each in files]
    contents = dict(
        zip(places if entry.is_dir() else [top], map(Path.read_bytes, files), strict=True)
    )
    digests = [
        (place.as_posix(), hashlib.sha256(data).digest()) for place, data in contents.items()
    ]
    home = Path(COPIES, hashlib.sha256(ascii(digests).encode()).hexdigest()[:16])
    for place, data in contents.items():
        copy = folder / home / place
        if not (copy.is_file() and copy.read_bytes() == data):
            with writing(copy.parent):
                copy.parent.mkdir(parents=True, exist_ok=True)
            with replacing(copy) as file:
                file.write(data)
    return (home / top).as_posix()


def copies_in(folder: Path) -> set[Path]:
    """Ours are named after their contents, which tells them from a user's files."""
    weights = {path for path in (folder / WEIGHTS).glob("*.*") if path.stem == file_digest(path)}
    entries = (folder / COPIES).glob("*/")
    return weights | {path for path in entries if re.fullmatch("[0-9a-f]{16}", path.name)}


def remove_unused_copies(folder: Path, spared: set[Path]) -> None:
    """Those that the ladder on disk does not name."""
    members = Ladder.read(folder).bots.values() if (folder / LADDER).exists() else ()
    for copy in copies_in(folder) - spared:
        if any(copy.name in member.spec for member in members):
            continue
        if copy.is_dir():
            shutil.rmtree(copy, ignore_errors=True)
        else:
            copy.unlink(missing_ok=True)


def left_by_a_first_command(folder: Path) -> set[Path]:
    """What a folder may hold before it has a ladder, after a failure or a kill."""
    own, copies = {folder / SET_ASIDE}, copies_in(folder)
    for kept in (folder / WEIGHTS, folder / COPIES):
        if kept.is_dir() and set(kept.glob("*")) <= copies | set(kept.glob(".*.partial")):
            own.add(kept)
    return own
