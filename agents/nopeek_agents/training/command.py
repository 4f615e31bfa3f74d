"""The command line of a recipe: a flag for each of its settings, and a TOML file of the same."""

import argparse
import dataclasses
import functools
import os
import shlex
import sys
import threading
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from nopeek_agents.training.kinds import parts_of
from nopeek_agents.training.runs.results import Result
from nopeek_agents.training.settings import ByGame, RunSettings, SettingsT
from nopeek_env.arena.results.curves import plot
from nopeek_env.cli.running import hosting_bots, print_json, run
from nopeek_env.core.errors import unknown
from nopeek_env.core.files.documents import reading
from nopeek_env.core.files.toml_files import parse_toml

_REPEATABLE = ("rule", "opponents")

Field = dataclasses.Field[object]


def run_command(kind: type[SettingsT], train: Callable[[SettingsT], Result]) -> None:
    def command() -> None:
        flags = _read_flags(kind)
        config, as_json, folders = (flags.pop(name, None) for name in ("config", "json", "plot"))
        if folders:
            picture = plot(folders, flags.get("out", "curves.png"))
            if as_json:
                print_json({"plot": str(picture)})
            else:
                print(f"Wrote {picture}")
            return
        given = _read_config(kind, config) if config else {}
        if "rule" in flags:  # Each sets one rule, so those of the file still hold.
            flags["rule"] = [*(given.get("rule") or ()), *flags["rule"]]
        given |= flags | {"command": shlex.join(["python", "train/ppo.py", *sys.argv[1:]])}
        with hosting_bots():
            result = train(settings := kind(**given))
        if as_json:
            print_json(result.as_dict())
        else:
            print(result)
        done = (run for run in result.seeds.values() or [result] if run.steps >= settings.steps)
        if settings.ladder and not all(run.entered for run in done):
            sys.exit(2)  # A warning has said why.

    threading.excepthook = _unless_from_tensorboard
    try:
        run(command)
    except KeyboardInterrupt as interrupt:
        print("Interrupted.", *getattr(interrupt, "__notes__", ()), file=sys.stderr)
        sys.exit(130)
    sys.exit(0)


def _unless_from_tensorboard(failure: threading.ExceptHookArgs) -> None:
    """Its writer fails on a thread, and then again where the run reports it."""
    if not type(failure.thread).__module__.startswith("tensorboard."):
        threading.__excepthook__(failure)


def _read_flags(kind: type[RunSettings]) -> dict[str, Any]:
    """Those that were typed, as text."""
    parser = argparse.ArgumentParser(
        usage="%(prog)s [--config FILE] [--SETTING VALUE]...",
        description="Train a bot with PPO, and print how it does against the baselines.",
        argument_default=argparse.SUPPRESS,
        allow_abbrev=False,
    )
    parser.add_argument("--config", metavar="FILE", help="Settings in TOML. Flags win.")
    parser.add_argument("--json", action="store_true", help="Print JSON alone on standard output.")
    parser.add_argument(
        "--plot", metavar="RUN", nargs="+", help="Train nothing: draw these runs in --out FILE.png."
    )
    for field, metavar in flags_of(kind):
        if heading := field.metadata.get("heading"):
            group = parser.add_argument_group(heading)
        name, text = kind.names()[field.name], help_for(field).replace("%", "%%")
        add = functools.partial(group.add_argument, flag_for(field.name), dest=name, help=text)
        if metavar:
            add(action="append" if name in _REPEATABLE else "store", metavar=metavar)
        else:
            add(action=argparse.BooleanOptionalAction)

    found, others = parser.parse_known_args([_hyphenated(word) for word in sys.argv[1:]])
    if others:
        flags = map(flag_for, (*kind.names(), "config", "json", "plot"))
        raise unknown("flag", others[0].partition("=")[0], flags)
    return vars(found)


def flags_of(kind: type[RunSettings]) -> Iterator[tuple[Field, str | None]]:
    """Each setting that is a flag, and the name of its value. A switch has none."""
    for field in dataclasses.fields(kind):
        _, _, meta = parts_of(kind.annotations()[kind.names()[field.name]])
        if field.name != "command":
            yield field, field.metadata.get("metavar") or meta.title


def flag_for(name: str) -> str:
    return f"--{name.replace('_', '-')}"


def _hyphenated(word: str) -> str:
    """--gae_lambda, as Stable-Baselines3 spells it, is --gae-lambda."""
    flag, equals, value = word.partition("=")
    return flag.replace("_", "-") + equals + value if word.startswith("--") else word


def help_for(field: Field) -> str:
    if "same_as" in field.metadata:
        return f"The same as {flag_for(field.metadata['same_as'])}."
    default, text = field.metadata.get("default", field.default), field.metadata.get("help", "")
    if isinstance(default, ByGame):
        default = "; ".join(f"{value} for {game}" for game, value in default.items())
    shown = default is not None and default is not False and not callable(default)
    return f"{text} [default: {default}]" if shown else str(text)


def _read_config(kind: type[RunSettings], file: str) -> dict[str, Any]:
    with reading(Path(os.path.expanduser(file)), "settings file") as data:
        return kind.parse(parse_toml(data, "settings file"))
