"""Read how a user names a bot: `[NAME=]SPEC`, where a class may take literal arguments.

    equity    policy.npz    runs/ppo-1    bot.py:Tight    tight=package.module:Tight(margin=0.1)
    bot.py    alice/    exec:node bot.js

Arguments are parsed, and never evaluated.
"""

import ast
import dataclasses
import functools
import importlib.metadata
import os
import re
import warnings
from pathlib import Path
from typing import Self

from nopeek_env.bots.entries import WEIGHTS_SUFFIXES, is_run, main_file
from nopeek_env.core.errors import InputError, quoted
from nopeek_env.games import GAMES, bot_group

MAX_SPEC_LENGTH = 1024
COMMAND = "exec"
_COMMAND = re.compile(rf"\s*(?:(?!{COMMAND}:)([^/\\(]+?)\s*=\s*)?{COMMAND}:(.*)", re.DOTALL)
_OPENS_ARGUMENTS = re.compile(r"(?<=\w)\(")


@dataclasses.dataclass(frozen=True)
class Spec:
    """A bot as it was given. `str` gives it back without its name."""

    source: str  # An installed bot's name, a module, or a file.
    attribute: str | None = None  # What follows the colon.
    arguments: str = ""  # With their parentheses.
    given_name: str | None = None
    folder: str | None = None  # That it works in: a command's, or that of a bot that is a folder.

    def __str__(self) -> str:
        if self.folder and not self.is_command:
            return f"{self.folder}{self.arguments}"
        colon = "" if self.attribute is None else ":"
        return f"{self.source}{colon}{self.attribute or ''}{self.arguments}"

    @property
    def name(self) -> str:
        return self.given_name or str(self)

    @property
    def is_command(self) -> bool:
        """Then `attribute` is the command."""
        return self.source == COMMAND and self.attribute is not None

    @property
    def is_weights(self) -> bool:
        return self.attribute is None and self.source.lower().endswith(WEIGHTS_SUFFIXES)

    @property
    def file(self) -> Path | None:
        is_file = self.is_weights or self.source.lower().endswith(".py")
        return Path(os.path.expanduser(self.source)) if is_file else None

    def moved_to(self, file: str | Path) -> Self:
        """The same class and arguments, in another file."""
        return dataclasses.replace(self, source=str(file))

    def absolute(self) -> Self:
        """The same bot, from any working folder."""
        if self.is_command:
            return dataclasses.replace(self, folder=self.folder or os.getcwd())
        return self.moved_to(os.path.abspath(self.file)) if self.file else self

    def values(self) -> tuple[list[object], dict[str, object]]:
        """The positional and the keyword arguments, as new objects."""
        call = _call(self.arguments or "()")
        try:
            if call is None or len({each.arg for each in call.keywords}) < len(call.keywords):
                raise ValueError
            keywords = {each.arg or "": ast.literal_eval(each.value) for each in call.keywords}
            if "" in keywords:
                raise ValueError
            return [ast.literal_eval(each) for each in call.args], keywords
        except (ValueError, TypeError, OverflowError, RecursionError):
            raise InputError(
                f"cannot read the arguments in {quoted(str(self))}: give each once, as a Python "
                "literal, as in Bot(margin=0.1, bluffs=True, style='tight')"
            ) from None


def parse_spec(given: object) -> Spec:
    """Text that names an existing file or folder is always a spec, whatever signs it holds.

    A folder becomes its weights file or its main module, under the folder's name.
    """
    text = os.fspath(given) if isinstance(given, str | os.PathLike) else None
    if not isinstance(text, str) or len(text) > MAX_SPEC_LENGTH or not _could_be_path(text):
        raise InputError(f"{quoted(given)} is not a bot's name, file.py:Class or policy.npz")
    if command := _COMMAND.fullmatch(text):
        return Spec(COMMAND, command[2].strip(), given_name=command[1])
    # A name has no folder, class or arguments in it. It may hold "=", as in a sweep's "lr=0.1".
    head = re.split(r"[/\\]|\.py:|\w\(", text, maxsplit=1, flags=re.IGNORECASE)[0]
    signs = [at for at, letter in enumerate(head) if letter == "="]
    for name, rest in (None, text), *((text[:at].strip(), text[at + 1 :]) for at in signs):
        spec = _folder_in(rest, name) or _unnamed(rest, name)
        if spec.file and os.path.isfile(spec.file):
            break
    if spec.given_name is not None and not (spec.given_name and spec.source):
        raise InputError(f"{quoted(text)} is not NAME=BOT, as in mine=bot.py:MyBot")
    spec.values()
    return spec


def split_specs(text: str) -> list[str]:
    """A comma-separated list. Commas inside parentheses do not split."""
    parts, depth, quote = [""], 0, ""
    for letter in text:
        if quote:
            quote = "" if letter == quote else quote
        elif depth and letter in "'\"":
            quote = letter
        elif letter in "()":
            depth = max(0, depth + (1 if letter == "(" else -1))
        elif letter == "," and not depth:
            parts.append("")
            continue
        parts[-1] += letter
    return [part.strip() for part in parts]


@functools.lru_cache(maxsize=256)
def is_installed(name: str) -> bool:
    """Such a name means the bot, whatever folders there are: `./ppo` is the folder."""
    groups = (importlib.metadata.entry_points(group=bot_group(game)) for game in GAMES)
    return any(group.names & {name, name.lower()} for group in groups)


def holds_entries(given: object) -> Path | None:
    """The folder, if `given` is one that is no training run."""
    text = os.fspath(given) if isinstance(given, str | os.PathLike) else None
    if (
        not isinstance(text, str)
        or is_installed(text)
        or not os.path.isdir(os.path.expanduser(text))
    ):
        return None
    return None if is_run(folder := Path(os.path.expanduser(text))) else folder


def _folder_in(text: str, name: str | None) -> Spec | None:
    text = text.strip()
    path, opening, rest = text.rpartition("(")
    if os.path.isdir(os.path.expanduser(text)) or not _call(opening + rest):
        path = text
    folder = os.path.expanduser(path)
    if not os.path.isdir(folder) or is_installed(path):
        return None
    # Absolute, so that its spec reads alike whatever the folder is called.
    file, name = (
        os.path.abspath(main_file(Path(folder))),
        text.rstrip("/") if name is None else name,
    )
    works_in = os.path.abspath(folder) if file.lower().endswith(".py") else None
    return Spec(file, None, text.removeprefix(path), name, works_in)


def _unnamed(text: str, name: str | None = None) -> Spec:
    text = text.strip()
    if text.lower().endswith((".py", *WEIGHTS_SUFFIXES)):
        return Spec(text, given_name=name)
    # A path may hold parentheses too, so take the first from which the rest reads as arguments.
    starts = [found.start() for found in _OPENS_ARGUMENTS.finditer(text)]
    path_end = text.lower().rfind(".py:")
    starts = [at for at in starts if _call(text[at:])] or [at for at in starts if at > path_end]
    start = min(starts, default=len(text))
    text, arguments = text[:start], text[start:]
    source, colon, attribute = text.rpartition(":")
    if not colon or text.lower().endswith((".py", ".zip", *WEIGHTS_SUFFIXES)):
        return Spec(text, None, arguments, name)
    return Spec(source, attribute, arguments, name)


def _call(arguments: str) -> ast.Call | None:
    try:
        with warnings.catch_warnings(action="ignore"):  # Of backslashes in a Windows path.
            call = ast.parse(f"bot{arguments}", mode="eval").body
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return None
    return call if isinstance(call, ast.Call) and isinstance(call.func, ast.Name) else None


def _could_be_path(text: str) -> bool:
    try:
        return b"\0" not in os.fsencode(text)
    except UnicodeError:
        return False
