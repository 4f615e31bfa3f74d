"""Spell out the command that plays again what a bot played before it changed."""

import contextlib
import itertools
import shlex
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path

from nopeek_env.arena.job import Job
from nopeek_env.arena.settings import TERMS, ContestSettings
from nopeek_env.bots.entrants import Entrant, enter
from nopeek_env.core.display.words import listed
from nopeek_env.core.errors import InputError, quoted
from nopeek_env.core.rules import BaseRules
from nopeek_env.games import DEFAULT_GAME, game_of

_PLAY_OPTIONS = "workers", "scheduler", *TERMS


class ChangedBotError(InputError):
    """Going on would mix the results of two strengths of one bot."""


def have_changed(names: Sequence[str]) -> str:
    bots = listed([quoted(name) for name in names])
    return f"the bot {bots} has changed" if len(names) == 1 else f"the bots {bots} have changed"


def ladder_command(
    folder: Path,
    given: Iterable[Entrant | Path],
    dropped: Iterable[str],
    settings: ContestSettings,
    terms: Mapping[str, object],
) -> str:
    """It also does what the refused command asked for. A path is a folder of entries."""
    typed = (str(each) if isinstance(each, Path) else _as_typed(each) for each in given)
    words = [str(folder), *filter(None, typed)]
    words += [f"--drop={name}" for name in dropped]
    words += _flags(settings, "hands", "workers", "scheduler")
    words += [word for name, value in terms.items() for word in (_flag(name), str(value))]
    return shlex.join(["nopeek", "ladder", *words, "--replay"])


def contest_command(command: str, job: Job, out: Path) -> str:
    """Every figure of a contest depends on each bot, so all is played again, in a new folder."""
    settings, folder = job.settings, out if out.name not in ("", "..") else out.resolve()
    numbered = (folder.with_name(f"{folder.name}-{number}") for number in itertools.count(2))
    new = next(each for each in numbered if not each.exists())
    words = [_as_typed(each) or str(each.spec) for each in job.entrants]
    words += _rules_flags(job.rules, names_preset=bool(job.session))
    if settings.hands:
        words += ["--games" if job.session else "--hands", str(settings.hands)]
    for name, limit in job.session.items():
        words += [_flag(name), str(limit)]
    words += [*_flags(settings, "precision", "seed", *_PLAY_OPTIONS), "--out", str(new)]
    if settings.save_hands:
        words += ["--save-hands", str(new / settings.save_hands.name)]
    return shlex.join(["nopeek", command, *words])


def _as_typed(entrant: Entrant) -> str | None:
    """None for a name that only Python can give, such as one with a slash."""
    for text in entrant.name, f"{entrant.name}={entrant.spec}":
        with contextlib.suppress(InputError):
            (read,) = enter([text], "a command")
            if (read.name, str(read.spec)) == (entrant.name, str(entrant.spec)):
                return text
    return None


def _flag(option: str) -> str:
    return f"--{option.replace('_', '-')}"


def _flags(settings: ContestSettings, *options: str) -> Iterator[str]:
    """Those that differ from Python's defaults and from the command's."""
    usual = ContestSettings(), ContestSettings(workers=1)
    for option in options:
        if (value := getattr(settings, option)) not in [getattr(each, option) for each in usual]:
            yield from (_flag(option), str(value))


def _rules_flags(rules: BaseRules, names_preset: bool) -> list[str]:
    """By the nearest preset. A freeze-out has its own default preset and seats, so names both."""
    game, fields = game_of(rules), rules.as_dict()

    def from_preset(preset: str | None) -> list[str]:
        usual = game.rules.from_preset(preset, **game.contest_defaults).as_dict()
        words = ["--preset", preset] if preset else []
        for name, value in fields.items():
            if name == "num_players" and (names_preset or value != usual[name]):
                words += ["--players", str(value)]
            elif value != usual[name]:
                text = ",".join(map(str, value)) if isinstance(value, list) else value
                words += ["--rule", f"{name}={text}"]
        return words

    presets = [*game.rules.presets] if names_preset else [None, *game.rules.presets]
    nearest = min(map(from_preset, presets), key=len)
    return nearest if game.name == DEFAULT_GAME else ["--game", game.name, *nearest]
