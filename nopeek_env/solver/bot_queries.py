"""Ask a bot what it would do, and check that its answers can be relied on."""

import contextlib
import functools
import os
from collections.abc import Callable, Iterator
from typing import Any, TypeAlias

import numpy as np

from nopeek_env.bots.base import DeterministicBot, decisions, speaks_for_act
from nopeek_env.bots.hosting import calling
from nopeek_env.bots.loading import load_bot
from nopeek_env.bots.policy import PolicyBot
from nopeek_env.core.actions import illegal_action
from nopeek_env.core.cards import NUM_CARDS
from nopeek_env.core.display.words import printable
from nopeek_env.core.engine.arrays import Floats, Ints, Records
from nopeek_env.core.errors import InputError, quoted
from nopeek_env.core.layout import Layout
from nopeek_env.games.no_peek.tables import Tables

BATCH = 8192
_SECOND_ASKS = 512  # For each batch.
_MOST_REPEATS = 32
_ROUNDING = 1e-5  # Enough for probabilities in single precision.

# Gives the chance of each action at each position.
Policy: TypeAlias = Callable[[Records], Floats]


class MixedStrategyError(Exception):
    """The bot gave two answers to one question."""


class UsesCardOrderError(Exception):
    """The bot's answer changed with the order in which the cards were turned."""


def bot_from(spec: Any, seed: int) -> Any:
    """A bot, given one or anything that `load_bot` takes."""
    if isinstance(spec, str | os.PathLike):
        return load_bot(spec, seed)
    if isinstance(spec, type) or not callable(getattr(spec, "act", None)):
        raise InputError(f"{quoted(spec)} is not a bot, nor a name, file.py:Class or policy.npz")
    return spec


def sole_input(bot: Any) -> Layout | None:
    """The observation that alone decides the bot's play, if that is certain."""
    methods = ("act", "act_batch", "probabilities")
    unchanged = all(getattr(type(bot), name, None) is getattr(PolicyBot, name) for name in methods)
    return bot.layout if unchanged else None


def policy_of(bot: Any) -> Policy:
    return functools.partial(ask, bot)


def averaged(bot: Any, repeats: int) -> Policy:
    """Estimates the chances of a bot that mixes its actions, from several answers."""

    def ask_often(positions: Records) -> Floats:
        answers = ask(bot, positions.repeat(repeats))
        chances: Floats = answers.reshape(len(positions), repeats, -1).mean(axis=1)
        return chances

    return ask_often


def spot_checked(bot: Any, reorder: bool, generator: np.random.Generator) -> Policy:
    """Puts some questions twice, perhaps with the cards reordered. Raises if an answer changes."""

    def ask_twice(positions: Records) -> Floats:
        answers, count = ask(bot, positions), len(positions)
        # Each of a few many times, or a sample of many.
        again = np.resize(generator.permutation(count), min(_SECOND_ASKS, _MOST_REPEATS * count))
        _ask_again(bot, positions.take(again), answers[again], reorder, generator)
        return answers

    return ask_twice


@contextlib.contextmanager
def _blaming(bot: Any) -> Iterator[None]:
    try:
        yield
    except (Exception, SystemExit) as error:
        kind = "" if isinstance(error, InputError) else f"{type(error).__name__}: "
        reason = printable(f"{kind}{str(error)[:500]}")
        raise InputError(f"the bot {type(bot).__name__} failed: {reason}") from error


def states_probabilities(bot: Any) -> bool:
    """Whether the bot has `probabilities`, and no subclass has changed its play since."""
    kind: Any = type(bot)
    if not speaks_for_act(kind, "probabilities"):
        return False
    if kind.probabilities is DeterministicBot.probabilities:
        return False  # They add nothing to its actions.
    owners = [vars(ancestor) for ancestor in kind.__mro__]
    return "probabilities" in next(
        owner for owner in owners if "probabilities" in owner or "act_batch" in owner
    )


def legal_actions_of(bot: Any, positions: Records) -> Ints:
    tables = Tables(positions.copy())
    legal = tables.action_mask
    with _blaming(bot):
        actions = decisions(bot, tables, tables.rules.num_actions)
    allowed = legal[np.arange(len(tables)), actions]
    if not allowed.all():
        row = int(allowed.argmin())
        table, names = tables[row], tables.rules.action_names
        where = f" for the bot {type(bot).__name__} at {table}"
        raise illegal_action(actions[row], table.legal_actions, names, where)
    return actions


def ask(bot: Any, positions: Records) -> Floats:
    """The chance of each action as the bot states it, or else 1 for the action that it plays."""
    tables = Tables(positions.copy())
    if not states_probabilities(bot):
        return np.eye(tables.rules.num_actions)[legal_actions_of(bot, positions)]
    legal = tables.action_mask
    with _blaming(bot), calling(bot):
        chances = np.asarray(bot.probabilities(tables), np.float64)
    fault = f"the probabilities of the bot {type(bot).__name__} must"
    if chances.shape != legal.shape:
        raise InputError(f"{fault} have shape {legal.shape}, not {chances.shape}")
    kept = chances * legal
    sound = (chances >= 0).all(axis=1) & (np.abs(kept.sum(axis=1) - 1) <= _ROUNDING)
    sound &= np.abs(chances.sum(axis=1) - 1) <= _ROUNDING
    if not sound.all():
        row = int(sound.argmin())
        raise InputError(
            f"{fault} share 1 among the legal actions, "
            f"but are {chances[row].tolist()} at {tables[row]}"
        )
    normalised: Floats = kept / kept.sum(axis=1, keepdims=True)
    return normalised


def _ask_again(
    bot: Any, positions: Records, answers: Floats, reorder: bool, generator: np.random.Generator
) -> None:
    varied = _reordered(positions, generator) if reorder else positions
    changed = np.abs(ask(bot, varied) - answers).max(axis=1) > _ROUNDING
    for row in np.nonzero(changed)[0][:_MOST_REPEATS]:
        pair = np.concatenate([positions[[row]], varied[[row]]], dtype=positions.dtype)
        again = ask(bot, pair.repeat(_MOST_REPEATS)).reshape(2, _MOST_REPEATS, -1)
        steady = np.ptp(again, axis=1).max() <= _ROUNDING
        if steady and np.ptp(again, axis=0).max() > _ROUNDING:
            raise UsesCardOrderError
        # A network's near tie can fall either way in batches of different sizes.
        if not (steady and states_probabilities(bot)):
            raise MixedStrategyError


def _reordered(positions: Records, generator: np.random.Generator) -> Records:
    varied = positions.copy()
    for seat in range(2):
        held = positions["showing"][:, [seat]] >> np.arange(NUM_CARDS) & 1 == 1
        places = np.where(held, generator.random(held.shape), 2).argsort(axis=1).argsort(axis=1)
        varied["place"][held] = places[held]
    return varied
