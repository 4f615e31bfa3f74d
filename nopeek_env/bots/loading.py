"""Make a bot from its name, its file, `module:Class`, its weights, its folder or its command."""

import contextlib
import dataclasses
import functools
import importlib
import importlib.metadata
import inspect
import operator
import os
from collections.abc import Callable, Iterator
from pathlib import Path
from types import ModuleType
from typing import TYPE_CHECKING, Any, Literal, cast, overload

from nopeek_env.bots.base import BatchingBot, Bot, MixingBot, ValuingBot, check_game, is_bot
from nopeek_env.bots.hosting import WorkingFolder
from nopeek_env.bots.importing import import_file
from nopeek_env.bots.onnx_files import load_onnx
from nopeek_env.bots.policy import PolicyBot
from nopeek_env.bots.processes import ProcessBot
from nopeek_env.bots.specs import Spec, parse_spec
from nopeek_env.bots.weights import Weights, load_weights
from nopeek_env.core.display.words import listed
from nopeek_env.core.errors import InputError, one_of, quoted, unknown
from nopeek_env.core.seeding import check_seed
from nopeek_env.core.tables import BaseTable
from nopeek_env.games import DEFAULT_GAME, GAMES, bot_group

if TYPE_CHECKING:
    from nopeek_env.games.golf.table import GolfTable, GolfTables
    from nopeek_env.games.no_peek.table import Table
    from nopeek_env.games.no_peek.tables import Tables

_PLAYERS_OF_VALUES = {"value": "expert", "equilibrium": "equilibrium"}
_moved_on_import: dict[str, str] = {}  # Working folders by module, as each is imported only once.


@functools.cache
def installed_bots(game: str = DEFAULT_GAME) -> dict[str, importlib.metadata.EntryPoint]:
    """Shipped bots and plug-ins alike are entry points."""
    found = importlib.metadata.entry_points(group=bot_group(one_of("game", game, GAMES)))
    return {entry.name: entry for entry in sorted(found, key=lambda entry: entry.name)}


# A shipped bot's name says what it offers. Any other bot is only sure to have `act`.
@overload
def load_bot(
    spec: Literal["equilibrium", "expert"],
    seed: int | None = None,
    game: Literal["no_peek"] = "no_peek",
) -> "ValuingBot[Table, Tables]": ...
@overload
def load_bot(
    spec: Literal["caller", "heuristic", "maniac", "optimal", "ppo", "random"],
    seed: int | None = None,
    game: Literal["no_peek"] = "no_peek",
) -> "MixingBot[Table, Tables]": ...
@overload
def load_bot(
    spec: Literal["equity"], seed: int | None = None, game: Literal["no_peek"] = "no_peek"
) -> "BatchingBot[Table, Tables]": ...
@overload
def load_bot(
    spec: str | os.PathLike[str], seed: int | None = None, game: Literal["no_peek"] = "no_peek"
) -> "Bot[Table]": ...
@overload
def load_bot(
    spec: Literal["heuristic", "lookahead", "ppo", "random"],
    seed: int | None = None,
    *,
    game: Literal["golf"],
) -> "BatchingBot[GolfTable, GolfTables]": ...
@overload
def load_bot(
    spec: str | os.PathLike[str], seed: int | None = None, game: str = ...
) -> Bot[Any]: ...
def load_bot(
    spec: str | os.PathLike[str], seed: int | None = None, game: str = DEFAULT_GAME
) -> object:
    """Make a new bot. Its class gets `seed` if it has such a parameter, and the spec leaves it out.

    Python and commands are trusted, and run with your permissions. A `.npz` or `.onnx` is not.
    """
    return load_spec(parse_spec(spec), check_seed(seed), one_of("game", game, GAMES))


def check_adviser(spec: str, game: str = DEFAULT_GAME) -> None:
    """Refuse a mistyped adviser at once. An installed one is not loaded until it is asked."""
    if spec not in installed_bots(game):
        load_bot(spec, game=game)


def load_spec(spec: Spec, seed: int | None, game: str) -> Bot[BaseTable]:
    if spec.is_command:
        return ProcessBot(spec.attribute or "", spec.folder, game, seed)
    if spec.file and spec.is_weights:
        return _from_file(spec, spec.file, seed, game)
    bot = _made(spec, seed, game)
    if not is_bot(bot):
        raise InputError(f"{spec} is not a bot: it has no act(table) method")
    check_game(bot, game)
    return bot


def _from_file(spec: Spec, file: Path, seed: int | None, game: str) -> Bot[BaseTable]:
    (values, options), is_onnx = spec.values(), file.suffix.lower() == ".onnx"
    if values:
        raise InputError(f"{file} takes its arguments by name, as in {file}(temperature=1)")
    for name in options:
        one_of(f"argument of {file}", name, ["temperature", "seed", *["observation"] * is_onnx])
    given = cast(dict[str, Any], {"seed": seed} | options)
    if is_onnx:
        network = load_onnx(file, game, given.pop("observation", None))
        return cast(Bot[BaseTable], PolicyBot(network, str(file), game, **given))
    return weights_bot(load_weights(file), str(file), game, **given)


def _made(spec: Spec, seed: int | None, game: str) -> object:
    (factory, folder), (values, keywords) = _find_factory(spec, game), spec.values()
    with _blaming(f"the bot {spec} could not be made"), folder:
        bot = factory(*values, **_seed_argument(factory, seed, len(values)) | keywords)
    folder.keep_for(bot)
    return bot


def weights_bot(
    weights: Weights,
    name: str,
    game: str = DEFAULT_GAME,
    seed: int | None = None,
    temperature: float = 0.0,
) -> Bot[BaseTable]:
    """A policy plays itself. A value network is played by the shipped bot that its kind names."""
    player = installed_bots(game).get(_PLAYERS_OF_VALUES.get(weights.kind, ""))
    if player is None:
        return cast(Bot[BaseTable], PolicyBot(weights, name, game, seed, temperature))
    if temperature:
        raise InputError(f"{name} is a value network, and only a policy takes a temperature")
    try:
        bot: Bot[BaseTable] = player.load()(weights=dataclasses.replace(weights, kind="value"))
    except InputError as error:
        raise InputError(f"{name}: {error}") from None
    return bot


def _seed_argument(
    factory: Callable[..., object], seed: int | None, positional: int
) -> dict[str, object]:
    try:
        parameters = inspect.signature(factory).parameters
    except ValueError:  # Some built-in classes have no signature.
        return {}
    wanted = parameters.get("seed")
    if wanted is None or (seed is None and wanted.default is not wanted.empty):
        return {}
    is_given = wanted.kind != wanted.KEYWORD_ONLY and "seed" in list(parameters)[:positional]
    return {} if is_given else {"seed": seed}


def _find_factory(spec: Spec, game: str) -> tuple[Callable[..., object], WorkingFolder]:
    source, name = spec.source, spec.attribute
    if name is None and not spec.file:
        installed = installed_bots(game)
        entry = installed.get(source) or installed.get(source.lower())
        if entry is None:
            raise _unknown_bot(source, game)
        source, name = entry.module, entry.attr
    if spec.file and not os.path.isfile(spec.file):
        raise InputError(f"the bot's file {source} does not exist")
    with _blaming(f"cannot import the bot {spec}"), WorkingFolder(spec.folder) as folder:
        module = import_file(spec.file) if spec.file else importlib.import_module(source)
    if folder.path:
        _moved_on_import[module.__name__] = folder.path
    name = name or _only_bot_in(module, source)
    try:
        factory = operator.attrgetter(name)(module)
    except AttributeError:
        bots = [key for key, value in vars(module).items() if is_bot(value)]
        raise unknown(f"class in {source}", name, bots) from None
    return factory, WorkingFolder(_moved_on_import.get(module.__name__))


def _only_bot_in(module: ModuleType, file: str) -> str:
    """The name of its bot's class. One that it imports, or builds another on, gives way."""
    classes = {name: each for name, each in vars(module).items() if isinstance(each, type)}
    classes = {
        name: each
        for name, each in classes.items()
        if hasattr(each, "act") and not inspect.isabstract(each)
    }
    own = {name: each for name, each in classes.items() if each.__module__ == module.__name__}
    classes = own or {
        name: each for name, each in classes.items() if not each.__module__.startswith("nopeek_env")
    }
    bases = {base for each in classes.values() for base in each.__mro__[1:]}
    names = ["Bot"] if "Bot" in own and own["Bot"] not in bases else []
    names = names or [*{each: name for name, each in classes.items() if each not in bases}.values()]
    if not names:
        raise InputError(f"{file} has no bot: it needs a class with an act(table) method")
    if len(names) > 1:
        raise InputError(
            f"{file} has several bots, {listed(names)}: call one of them Bot, or name it, "
            f"as in {file}:{names[0]}"
        )
    return names[0]


def _unknown_bot(name: str, game: str) -> InputError:
    if name.lower().endswith(".zip"):
        return InputError(f"convert the archive first: nopeek convert {name} policy.npz")
    if os.sep in name:
        return InputError(
            f"unknown bot {quoted(name)}: it is no folder, nor a .py, .npz or .onnx file"
        )
    for other in GAMES:
        if name.lower() in installed_bots(other):
            return InputError(
                f"unknown bot {quoted(name)} for {game}: it plays {other} (--game {other}). "
                f"Choose from: {', '.join(installed_bots(game))}"
            )
    return unknown("bot", name, installed_bots(game))


@contextlib.contextmanager
def _blaming(problem: str) -> Iterator[None]:
    try:
        yield
    except InputError:
        raise
    except (Exception, SystemExit) as error:
        raise InputError(f"{problem}: {type(error).__name__}: {error}") from error
