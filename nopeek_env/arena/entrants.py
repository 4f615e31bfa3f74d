"""The bots in a contest: their names, and how any process gets its own copy."""

import dataclasses
import hashlib
import importlib.util
import os
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from nopeek_env.bots.loading import MAX_SPEC_LENGTH, check_game, installed_bots, load_bot
from nopeek_env.core.errors import InputError, quoted


@dataclasses.dataclass(frozen=True)
class Entrant:
    name: str
    spec: str | None = None  # What `load_bot` takes, with any path made absolute.
    file: Path | None = None
    digest: str = ""  # Of `file`.
    bot: Any = None  # Given in place of a spec.

    def fresh(self, seed: int, game: str) -> Any:
        """A bot whose play depends on `seed`, and on no earlier block."""
        if self.spec is None:
            check_game(self.bot, game)
            if callable(getattr(self.bot, "reseed", None)):
                self.bot.reseed(seed)
            return self.bot
        bot = load_bot(self.spec, seed, game)
        if self.file and _digest(self.file) != self.digest:
            raise InputError(f"{self.file} is not the file that this run started with")
        return bot

    def fingerprint(self, game: str) -> str:
        """Changes with the bot's own source file, weights or release."""
        if self.spec is None:
            raise InputError(
                f"a run with out= has to load its bots again to resume: give {self.name} as a "
                "name, file.py:Class, module:Class or policy.npz"
            )
        if self.file:
            return f"{_class_name(self.spec)}@{self.digest}"
        entry = installed_bots(game).get(self.spec) or installed_bots(game).get(self.spec.lower())
        target = entry.value if entry else self.spec
        try:
            found = importlib.util.find_spec(target.rpartition(":")[0])
        except Exception:  # Loading the bot will give the reason.
            found = None
        release = entry.dist.version if entry and entry.dist else ""  # It may bring new weights.
        return f"{target}@{release}@{_digest(Path(found.origin)) if found and found.origin else ''}"


def enter(bots: Iterable[Any] | Mapping[str, Any]) -> tuple[Entrant, ...]:
    """Entrants with distinct names. A mapping gives the names."""
    if isinstance(bots, Mapping):
        entrants = [dataclasses.replace(_entrant(bots[name]), name=str(name)) for name in bots]
    else:
        entrants = [_entrant(bot) for bot in bots]
    named: dict[str, Entrant] = {}
    for entrant in entrants:
        name, copy = entrant.name, 1
        while name in named:
            copy += 1
            name = f"{entrant.name} #{copy}"
        named[name] = dataclasses.replace(entrant, name=name)
    return tuple(named.values())


def _entrant(bot: Any) -> Entrant:
    if isinstance(bot, type):
        raise InputError(f"{bot.__name__} is a class: pass a bot, as in {bot.__name__}()")
    if callable(getattr(bot, "act", None)):
        return Entrant(type(bot).__name__, bot=bot)
    text = os.fspath(bot) if isinstance(bot, str | os.PathLike) else None
    if not isinstance(text, str) or len(text) > MAX_SPEC_LENGTH or "\0" in text:
        raise InputError(f"{quoted(bot)} is not a bot, nor a name, file.py:Class or policy.npz")
    text = text.strip()
    suffix = _class_name(text)
    source = text.removesuffix(suffix)
    if not source.lower().endswith(".py" if suffix else ".npz"):
        return Entrant(text, text)
    file = Path(os.path.abspath(os.path.expanduser(source)))
    return Entrant(text, f"{file}{suffix}", file, _digest(file))


def _class_name(spec: str) -> str:
    """The closing ":Class", if there is one."""
    is_weights = spec.lower().endswith(".npz")
    return "" if is_weights or ":" not in spec else spec[spec.rindex(":") :]


def _digest(path: Path) -> str:
    if not os.path.isfile(path) or not os.access(path, os.R_OK):
        return ""  # Loading the bot will give the reason.
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()[:16]
