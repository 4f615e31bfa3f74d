"""Scores come from the arena, as any match's do, and owe nothing to training's shortcuts."""

import enum
import math
from typing import Any, NamedTuple

from nopeek_agents.training.settings import RunSettings
from nopeek_env import arena, load_bot, solver
from nopeek_env.bots.base import decisions
from nopeek_env.core.errors import InputError, not_for
from nopeek_env.core.seeding import Purpose, streams
from nopeek_env.games import DEFAULT_GAME, game_of


class Use(enum.IntEnum):
    """Each has seeds of its own."""

    LEARNING, CHOOSING, REPORTING = range(3)


class Score(NamedTuple):
    mean: float  # Higher is better.
    margin: float  # Half the width of the 95% interval.


def seed_for(settings: RunSettings, use: Use, *path: int) -> int:
    return int(streams(settings.seed, Purpose.TRAINING, 1, int(use), *path)[0])


def check(bot: Any, settings: RunSettings, yardstick: str) -> None:
    """Refuse now a score that could not be had once the training was done."""
    rivals = {each: load_bot(each, 0, settings.game) for each in (yardstick, *settings.baselines)}
    playing = [] if settings.exploitability else [yardstick]
    playing += settings.baselines if settings.final_hands else []
    for rules in settings.table_rules:
        dealer = game_of(rules).dealer(rules, 1)
        dealer.reset(0)
        for rival in playing:
            try:
                decisions(rivals[rival], dealer.tables(dealer.every_table), rules.num_actions)
            except InputError as error:
                raise InputError(f"{rival} cannot play here: {error}") from None
    if settings.exploitability:
        if settings.game != DEFAULT_GAME:
            raise not_for(settings.game, "exploitability", "the game is too large to solve")
        score_checkpoint(bot, settings, yardstick)


def score_checkpoint(bot: Any, settings: RunSettings, yardstick: str) -> Score:
    """Against the yardstick, or by exploitability, negated. The deals are the same each time."""
    if settings.exploitability:
        found = [solver.exploit(bot, rules, exact=True) for rules in settings.table_rules]
        return Score(-max(each.exploitability for each in found), 0.0)
    options = {"hands": settings.eval_hands, "seed": seed_for(settings, Use.CHOOSING)}
    played = [arena.match(bot, yardstick, each, **options) for each in settings.table_rules]
    margin = math.hypot(*(each.margin for each in played))
    return Score(sum(each.mean for each in played) / len(played), margin / len(played))


def play_baselines(bot: Any, settings: RunSettings) -> list[dict[str, Any]]:
    """On deals that played no part in choosing the policy."""
    options, rows = {"hands": settings.final_hands, "seed": seed_for(settings, Use.REPORTING)}, []
    for rules in settings.table_rules if settings.final_hands else ():
        for rival in settings.baselines:
            played = arena.match(bot, rival, rules, **options)
            table = {"players": rules.num_players, "opponent": rival}
            rows.append(table | {"mean": played.mean, "ci95": list(played.ci95)})
    return rows
