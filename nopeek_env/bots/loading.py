"""Find a bot by its name, by `file.py:Class` or `module:Class`, or by the path of its weights."""

import functools
import hashlib
import importlib
import importlib.metadata
import inspect
import os
import sys
from pathlib import Path
from types import ModuleType
from typing import TYPE_CHECKING, Any

from nopeek_env.core.errors import InputError, quoted, unknown

if TYPE_CHECKING:
    from nopeek_env.bots.base import Bot

BOT_GROUPS = {"no_peek": "nopeek.bots", "golf": "nopeek.golf_bots"}
MAX_SPEC_LENGTH = 1024


@functools.cache
def installed_bots(game: str = "no_peek") -> dict[str, importlib.metadata.EntryPoint]:
    """Shipped bots and plug-ins alike are entry points."""
    found = importlib.metadata.entry_points(group=BOT_GROUPS[game])
    return {entry.name: entry for entry in sorted(found, key=lambda entry: entry.name)}


def load_bot(spec: str | os.PathLike[str], seed: int | None = None, game: str = "no_peek") -> "Bot":
    """Make a new bot. Its class gets `seed` if it has a parameter of that name.

    A Python bot is trusted code and runs with your permissions. A `.npz` file is only numbers.
    """
    from nopeek_env.core.seeding import check_seed

    seed = check_seed(seed)
    if game not in BOT_GROUPS:
        raise unknown("game", game, BOT_GROUPS)
    text = os.fspath(spec) if isinstance(spec, str | os.PathLike) else None
    if not isinstance(text, str) or len(text) > MAX_SPEC_LENGTH or not _could_be_path(text):
        raise InputError(f"{quoted(spec)} is not a bot's name, file.py:Class or policy.npz")
    text = text.strip()
    if text.lower().endswith(".npz"):
        from nopeek_env.bots.policy import load_policy

        return load_policy(Path(os.path.expanduser(text)), game)

    factory = _find_factory(text, game)
    try:
        bot: Bot = factory(**_seed_argument(factory, seed))
    except InputError:
        raise
    except (Exception, SystemExit) as error:
        raise InputError(f"the bot {text} could not be made: {_described(error)}") from error
    if not callable(getattr(bot, "act", None)):
        raise InputError(f"{text} is not a bot: it has no act(table) method")
    check_game(bot, game)
    return bot


def check_game(bot: object, game: str) -> None:
    """Refuse a bot whose base class is the other game's. Any other bot may play either."""
    made_for = getattr(type(bot), "_made_for", game)
    if made_for != game:
        raise InputError(f"{type(bot).__name__} is a bot for {made_for}, not for {game}")


def _could_be_path(text: str) -> bool:
    try:
        return b"\0" not in os.fsencode(text)
    except UnicodeError:
        return False


def _seed_argument(factory: Any, seed: int | None) -> dict[str, int | None]:
    try:
        parameter = inspect.signature(factory).parameters.get("seed")
    except ValueError:  # Some built-in classes have no signature.
        return {}
    if parameter is None or (seed is None and parameter.default is not parameter.empty):
        return {}
    return {"seed": seed}


def _find_factory(text: str, game: str) -> Any:
    installed = installed_bots(game)
    entry = installed.get(text) or installed.get(text.lower())
    if entry:
        source, name = entry.module, entry.attr
    elif text.lower().endswith(".py"):
        raise InputError(f"name the bot's class too, as in {text}:MyBot")
    elif text.lower().endswith(".zip"):
        raise InputError(f"convert the archive first: nopeek convert {text} policy.npz")
    elif ":" in text:
        source, _, name = text.rpartition(":")
    else:
        raise _unknown_bot(text, game)

    try:
        is_file = source.lower().endswith(".py")
        module = _import_file(source) if is_file else importlib.import_module(source)
    except InputError:
        raise
    except (Exception, SystemExit) as error:
        raise InputError(f"cannot import the bot {text}: {_described(error)}") from error
    try:
        return functools.reduce(getattr, name.split("."), module)
    except AttributeError:
        bots = [key for key, value in vars(module).items() if callable(getattr(value, "act", None))]
        raise unknown(f"class in {source}", name, bots) from None


def _unknown_bot(name: str, game: str) -> InputError:
    for other in BOT_GROUPS:
        if name.lower() in installed_bots(other):
            choices = ", ".join(installed_bots(game))
            return InputError(
                f"unknown bot {quoted(name)} for {game}: it plays {other} (--game {other}). "
                f"Choose from: {choices}"
            )
    return unknown("bot", name, installed_bots(game))


def _import_file(source: str) -> ModuleType:
    path = Path(os.path.expanduser(source)).resolve()
    if not path.is_file():
        raise InputError(f"the bot's file {source} does not exist")
    code = path.read_bytes()
    # Named by place and content: two files called bot.py stay apart, and an edit is seen.
    name = "nopeek_bot_" + hashlib.sha256(bytes(path) + code).hexdigest()[:16]
    if name not in sys.modules:
        module = sys.modules[name] = ModuleType(name)
        module.__file__ = str(path)
        if str(path.parent) not in sys.path:
            sys.path.append(str(path.parent))  # So that it can import its neighbours.
        try:
            exec(compile(code, path, "exec", dont_inherit=True), vars(module))
        except BaseException:
            del sys.modules[name]
            raise
    return sys.modules[name]


def _described(error: BaseException) -> str:
    return f"{type(error).__name__}: {error}"
