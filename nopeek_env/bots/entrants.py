"""One record of a bot as it was given: its name, its spec with any arguments, and its identity."""

import copy
import dataclasses
import hashlib
import os
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Never, Self, TypeAlias

from nopeek_env.bots.base import Bot, check_game, is_bot
from nopeek_env.bots.loading import load_spec
from nopeek_env.bots.specs import Spec, parse_spec
from nopeek_env.core.display.words import YOU
from nopeek_env.core.errors import InputError, quoted
from nopeek_env.core.tables import BaseTable

# Every game's bots are `Bot[Never]`. Which game one plays is checked when it is made.
BotOrSpec: TypeAlias = Bot[Never] | str | os.PathLike[str]


@dataclasses.dataclass(frozen=True)
class Entrant:
    """It pickles, so any process can make its own copy of the bot."""

    name: str
    spec: Spec | None = None
    digest: str = ""  # Of its file, if it is pinned to one.
    bot: Bot[BaseTable] | None = None  # Given in place of a spec.
    is_entry: bool = False  # It has passed a check, so a failure to load is its own fault.

    @classmethod
    def of(cls, given: object) -> Self:
        """With a short name, for people: `Class` for `bot.py:Class`, `policy` for `policy.npz`."""
        if isinstance(given, type):
            name = given.__name__
            raise InputError(f"{name} is not a bot but a class: pass a bot, as in {name}()")
        if is_bot(given):
            return cls(type(given).__name__, bot=given)
        if not isinstance(given, str | os.PathLike):
            raise InputError(
                f"{quoted(given)} is not a bot, nor a name, file.py:Class or policy.npz"
            )
        spec = parse_spec(given)
        own = spec.attribute or (Path(spec.source).stem if spec.file else spec.source)
        name = spec.given_name or own + spec.arguments
        return cls(f"{name} (bot)" if name == YOU else name, spec)

    @classmethod
    def pinned(cls, spec: Spec, name: str, is_entry: bool = False) -> Self:
        """The same bot from any working folder, and refused if its file changes."""
        return cls(name, spec.absolute(), file_digest(spec.file), is_entry=is_entry)

    def make(self, game: str, seed: int | None, reseed: bool, alone: bool) -> Bot[BaseTable]:
        """A named bot gets `seed`. An object gets it if `reseed`, and is copied to be `alone`."""
        if self.spec is not None:
            bot = load_spec(self.spec, seed, game)
            if self.digest and file_digest(self.spec.file) != self.digest:
                raise InputError(f"{self.spec.file} is not the file that this run started with")
            return bot
        assert self.bot is not None
        check_game(self.bot, game)
        try:
            bot = copy.deepcopy(self.bot) if alone else self.bot
        except Exception as error:
            raise InputError(
                f"{self.name} has saw_hand, so each game needs a copy of it ({error}): "
                "give file.py:Class or module:Class"
            ) from None
        if reseed and callable(method := getattr(bot, "reseed", None)):
            method(seed)
        return bot

    def without_folder(self, text: str) -> str:
        """For text that may be published: where the bot is kept is its host's business."""
        file = self.spec and self.spec.file
        for folder in (file.resolve().parent, file.absolute().parent) if file else ():
            text = text.replace(f"{folder}{os.sep}", "")
        return text

    def storable_spec(self) -> Spec:
        if self.spec is None:
            raise InputError(
                f"a stored run has to load its bots again: give {self.name} as a name, "
                "file.py:Class, module:Class or policy.npz"
            )
        return self.spec


def enter(bots: Iterable[object] | Mapping[str, object], contest: str) -> tuple[Entrant, ...]:
    """Pinned entrants, named as they were given or by a mapping. A repeated name gets a number."""
    if isinstance(bots, str) or not isinstance(bots, Iterable):
        raise InputError(f"{contest} takes a list of bots, or a mapping from names to bots")
    if isinstance(bots, Mapping):
        entrants = [dataclasses.replace(_entered(bots[name]), name=str(name)) for name in bots]
    else:
        entrants = [_entered(bot) for bot in bots]
    named: dict[str, Entrant] = {}
    for entrant in entrants:
        name, number = entrant.name, 1
        while name in named:
            number += 1
            name = f"{entrant.name} #{number}"
        named[name] = dataclasses.replace(entrant, name=name)
    return tuple(named.values())


def _entered(given: object) -> Entrant:
    entrant = Entrant.of(given)
    return Entrant.pinned(entrant.spec, entrant.spec.name) if entrant.spec else entrant


def file_digest(path: Path | None) -> str:
    if path is None or not os.path.isfile(path) or not os.access(path, os.R_OK):
        return ""  # Loading the bot will give the reason.
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()[:16]
