"""The bots in a contest: their names, and how any process gets its own copy."""

import copy
import dataclasses
import hashlib
import os
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from nopeek_env.bots.base import check_game
from nopeek_env.bots.loading import load_bot
from nopeek_env.bots.specs import Spec, parse_spec
from nopeek_env.core.errors import InputError, quoted


@dataclasses.dataclass(frozen=True)
class Entrant:
    name: str
    spec: Spec | None = None  # With any path made absolute.
    digest: str = ""  # Of its file, if it has one.
    bot: Any = None  # Given in place of a spec.

    def fresh(self, seed: int, game: str, alone: bool) -> Any:
        """A bot whose play depends on `seed`. One given as an object is copied to be `alone`."""
        if self.spec is None:
            check_game(self.bot, game)
            try:
                bot = copy.deepcopy(self.bot) if alone else self.bot
            except Exception as error:
                raise InputError(
                    f"{self.name} has saw_hand, so each game needs a copy of it ({error}): "
                    "give file.py:Class or module:Class"
                ) from None
            if callable(getattr(bot, "reseed", None)):
                bot.reseed(seed)
            return bot
        bot = load_bot(str(self.spec), seed, game)
        if file_digest(self.spec.file) != self.digest:
            raise InputError(f"{self.spec.file} is not the file that this run started with")
        return bot

    def storable_spec(self) -> Spec:
        if self.spec is None:
            raise InputError(
                f"a stored run has to load its bots again: give {self.name} as a name, "
                "file.py:Class, module:Class or policy.npz"
            )
        return self.spec


def enter(bots: Iterable[Any] | Mapping[str, Any], contest: str) -> tuple[Entrant, ...]:
    """Entrants with distinct names: a repeated one gets a number. A mapping gives the names."""
    if isinstance(bots, str) or not isinstance(bots, Iterable):
        raise InputError(f"{contest} takes a list of bots, or a mapping from names to bots")
    if isinstance(bots, Mapping):
        entrants = [dataclasses.replace(_entrant(bots[name]), name=str(name)) for name in bots]
    else:
        entrants = [_entrant(bot) for bot in bots]
    named: dict[str, Entrant] = {}
    for entrant in entrants:
        name, number = entrant.name, 1
        while name in named:
            number += 1
            name = f"{entrant.name} #{number}"
        named[name] = dataclasses.replace(entrant, name=name)
    return tuple(named.values())


def _entrant(bot: Any) -> Entrant:
    if isinstance(bot, type):
        raise InputError(f"{bot.__name__} is a class: pass a bot, as in {bot.__name__}()")
    if callable(getattr(bot, "act", None)):
        return Entrant(type(bot).__name__, bot=bot)
    if not isinstance(bot, str | os.PathLike):
        raise InputError(f"{quoted(bot)} is not a bot, nor a name, file.py:Class or policy.npz")
    spec = parse_spec(bot)
    return Entrant(spec.name, spec.absolute(), file_digest(spec.file))


def file_digest(path: Path | None) -> str:
    if path is None or not os.path.isfile(path) or not os.access(path, os.R_OK):
        return ""  # Loading the bot will give the reason.
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()[:16]
