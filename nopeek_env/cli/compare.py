"""`nopeek match`."""

import dataclasses
from typing import Annotated

from typer import Option

from nopeek_env.cli import options
from nopeek_env.cli.running import print_json


def match(
    a: str,
    b: str,
    hands: Annotated[int, Option(metavar="N", help="Hands to play.")] = 10_000,
    preset: options.Preset = None,
    rules_file: options.RulesFile = None,
    players: options.Players = None,
    rule: options.RuleAssignments = None,
    seed: options.Seed = 0,
    json: options.Json = False,
) -> None:
    """Play bot A in each seat in turn, with bot B in the rest."""
    from nopeek_env import arena
    from nopeek_env.rules_file import build_rules

    rules = build_rules(preset, rules_file, players, rule)
    result = arena.match(a, b, rules, hands=hands, seed=seed)
    if json:
        print_json(dataclasses.asdict(result))
    else:
        low, high = result.ci95
        print(f"{a} against {b}: {result.mean:+.3f} chips a hand ({low:+.3f} to {high:+.3f})")
