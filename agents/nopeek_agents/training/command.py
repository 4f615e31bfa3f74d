"""The command line of train/ppo.py and `nopeek-train`."""

import dataclasses
import itertools
import os
import re
import shlex
import sys
from pathlib import Path
from typing import Annotated, Any

import typer
from typer import Option

from nopeek_agents.training.settings import Settings, sized_for
from nopeek_env.cli.options import Json, Preset, RuleAssignments, RulesFile
from nopeek_env.cli.running import new_app, run
from nopeek_env.core.errors import InputError, quoted, require_extra

app = new_app()
_MAY_CHANGE_ON_RESUME = ("steps", "final_hands", "device", "threads")


def _option(metavar: str, help_text: str) -> Any:
    return Option(metavar=metavar, help=help_text, show_default=False)


@app.command()
def train(
    preset: Preset = None,
    rules: RulesFile = None,
    players: Annotated[
        str | None, _option("N", "Seats at the table, or several sizes at once: 2-7, or 2,6.")
    ] = None,
    rule: RuleAssignments = None,
    game: Annotated[str | None, _option("NAME", "no_peek (the default) or golf.")] = None,
    opponents: Annotated[
        list[str] | None,
        _option(
            "BOTS",
            "Bots parted by commas, each with an optional share: equity=3,self,past. "
            "self is the current policy, past its snapshots, and league (the default) "
            "a mix of both with the baselines.",
        ),
    ] = None,
    steps: Annotated[int | None, _option("N", "Decisions to train on.")] = None,
    seed: Annotated[int | None, _option("N", "A seed repeats a run. [default: 0]")] = None,
    out: Annotated[
        Path | None, _option("DIR", "A new or empty folder. [default: runs/ppo-N]")
    ] = None,
    resume: Annotated[bool, Option("--resume", help="Go on with the run in --out.")] = False,
    device: Annotated[str | None, _option("NAME", "For torch. [default: cpu]")] = None,
    threads: Annotated[int | None, _option("N", "CPU threads. [default: up to 4]")] = None,
    observation: Annotated[str | None, _option("NAME", "features or cards.")] = None,
    reward: Annotated[str | None, _option("NAME", "luck_free, or chips (points in Golf).")] = None,
    hidden: Annotated[str | None, _option("WIDTHS", "Layer widths, such as 64,64.")] = None,
    tables: Annotated[int | None, _option("N", "Tables played at once.")] = None,
    learning_rate: Annotated[float | None, _option("X", "At the start; it falls to 0.")] = None,
    entropy: Annotated[float | None, _option("X", "The entropy bonus, likewise.")] = None,
    checkpoint_steps: Annotated[int | None, _option("N", "Score and save this often.")] = None,
    eval_hands: Annotated[int | None, _option("N", "Hands that score a checkpoint.")] = None,
    final_hands: Annotated[
        int | None, _option("N", "Hands against each baseline at the end; 0 for none.")
    ] = None,
    exploitability: Annotated[
        bool | None,
        Option("--exploitability", help="Score checkpoints by exact exploitability (small games)."),
    ] = None,
    json: Json = False,
) -> None:
    """Train a bot with PPO, and print how it does against the baselines."""
    given = {name: value for name, value in locals().items() if value is not None}
    require_extra("train", "torch", "sb3_contrib", "tensorboard", "matplotlib", "threadpoolctl")
    from nopeek_agents.training.games import find_game

    if resume and out is None:
        raise InputError("--resume needs --out DIR, the folder of the run to go on with")
    folder = out or _new_folder()
    saved = Settings.load(folder / "settings.json") if resume else None
    chosen = find_game(game or (saved.game if saved else "no_peek"))

    asked = {
        each.name: given[each.name] for each in dataclasses.fields(Settings) if each.name in given
    }
    if not saved or preset or rules or players or rule:
        asked["rules"] = [chosen.rules(preset, rules, size, rule) for size in _sizes(players)]
    if not saved or opponents:
        asked["opponents"] = _shares(opponents or ["league"], chosen.league)
    if hidden is not None:
        asked["hidden"] = _numbers("--hidden", hidden)
    settings = _resumed(saved, asked) if saved else _new_settings(chosen.defaults, asked)

    from nopeek_agents.training.console import run_training

    try:
        run_training(settings, folder, resume, json)
    except KeyboardInterrupt:
        if (folder / "settings.json").exists():
            advice = f"--resume --out {shlex.quote(str(folder))}"
            print(f"Interrupted. Go on from the last checkpoint with {advice}", file=sys.stderr)
        raise typer.Exit(130) from None


def _new_settings(defaults: dict[str, Any], asked: dict[str, Any]) -> Settings:
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    common: dict[str, Any] = {
        "game": "no_peek",
        "seed": 0,
        "exploitability": False,
        "device": "cpu",
        "threads": min(cores or 1, 4),
        "command": shlex.join(["python", "train/ppo.py", *sys.argv[1:]]),
    }
    common |= sized_for((defaults | asked)["steps"])
    return Settings(**common | defaults | asked)


def _resumed(saved: Settings, asked: dict[str, Any]) -> Settings:
    for name, value in asked.items():
        if name not in _MAY_CHANGE_ON_RESUME and value != getattr(saved, name):
            raise InputError(
                f"cannot resume with other {name}: the run has {getattr(saved, name)}, not {value}"
            )
    return dataclasses.replace(saved, **asked)


def _new_folder() -> Path:
    folders = (Path("runs", f"ppo-{number}") for number in itertools.count(1))
    return next(folder for folder in folders if not folder.exists())


def _numbers(flag: str, text: str) -> list[int]:
    if not re.fullmatch(r"\s*[0-9]{1,9}([\s,x]+[0-9]{1,9})*\s*", text):
        raise InputError(f"{flag} takes whole numbers parted by commas, not {quoted(text)}")
    return [int(number) for number in re.findall("[0-9]+", text)]


def _sizes(text: str | None) -> list[int | None]:
    if text is None:
        return [None]
    span = re.fullmatch(r"\s*([0-9])\s*[-–]\s*([0-9])\s*", text)
    if span and span[1] <= span[2]:
        return list(range(int(span[1]), int(span[2]) + 1))
    return list(dict.fromkeys(_numbers("--players", text)))


def _shares(texts: list[str], league: dict[str, float]) -> dict[str, float]:
    shares: dict[str, float] = {}
    for text in filter(None, map(str.strip, ",".join(texts).split(","))):
        weighted = re.fullmatch(r"(.+?)\s*=\s*(-?[0-9]+\.?[0-9]*|\.[0-9]+)", text)
        name, share = (weighted[1], float(weighted[2])) if weighted else (text, 1.0)
        members = league if name == "league" else {name: 1.0}
        for member, part in members.items():
            shares[member] = shares.get(member, 0.0) + share * part / sum(members.values())
    if not shares:
        raise InputError("--opponents names no bot")
    return shares


def main() -> None:
    run(app)
