"""Scores come from the arena, as any match's do, and owe nothing to training's shortcuts."""

import enum
import itertools
import math
import warnings
from collections.abc import Callable
from pathlib import Path

from nopeek_agents.training.runs.results import Baseline
from nopeek_agents.training.settings import RunSettings
from nopeek_env import Rules, arena, solver
from nopeek_env.arena.ladders import check_room, names_of
from nopeek_env.bots.entrants import BotOrSpec
from nopeek_env.bots.policy import UntrainedRulesWarning
from nopeek_env.bots.referee import Referee
from nopeek_env.bots.runs import Scores, policy_file
from nopeek_env.core.display.progress import showing_progress
from nopeek_env.core.errors import InputError, not_for
from nopeek_env.core.rules import BaseRules
from nopeek_env.core.seeding import Purpose, streams
from nopeek_env.games import game_of

_SEARCHERS = ("expert", "equilibrium")
# A search takes far longer than a policy's decision, so it plays this many times fewer hands.
_FEWER_IN_ONE_SEAT = 4


class Use(enum.IntEnum):
    """Each has seeds of its own."""

    LEARNING, CHOOSING, REPORTING = range(3)


def seed_for(settings: RunSettings, use: Use, *path: int) -> int:
    return int(streams(settings.seed, Purpose.TRAINING, 1, int(use), *path)[0])


def check(bot: BotOrSpec, settings: RunSettings, locate: Callable[[str], str]) -> None:
    """Refuse now a score that could not be had once the training was done."""
    judges = [locate(each) for each in (settings.yardstick, settings.exploiter) if each]
    rivals = {each: Referee(each, settings.game, 0) for each in (*judges, *settings.baselines)}
    playing = [] if settings.exploitability else judges
    playing += settings.baselines if settings.final_hands else []
    for rules in settings.table_rules:
        dealer = game_of(rules).dealer(rules, 1)
        dealer.reset(0)
        for rival in playing:
            rivals[rival].actions(dealer.tables(dealer.every_table))
    if settings.exploitability:
        score_checkpoint(bot, settings, locate)


def score_checkpoint(bot: BotOrSpec, settings: RunSettings, locate: Callable[[str], str]) -> Scores:
    """What it wins from the yardstick and concedes to the exploiter; or minus exploitability."""
    if settings.exploitability:
        worst = max(_exploitability(bot, each) for each in settings.table_rules)
        return Scores(score=-worst, margin=0.0)
    score, margin = _winnings(bot, locate(settings.yardstick), settings.eval_hands, settings)
    scores = Scores(score=score, margin=margin)
    if settings.exploiter:
        hands = max(settings.eval_hands // _FEWER_IN_ONE_SEAT, 2)
        conceded = _winnings(locate(settings.exploiter), bot, hands, settings)
        scores["conceded"], scores["conceded_margin"] = conceded
    return scores


def _winnings(
    bot: BotOrSpec, others: BotOrSpec, hands: int, settings: RunSettings
) -> tuple[float, float]:
    """The mean over table sizes, on the same deals at every checkpoint, and its margin."""
    seed = seed_for(settings, Use.CHOOSING)
    # `check` has given any such warning already.
    with warnings.catch_warnings(action="ignore", category=UntrainedRulesWarning):
        played = [
            arena.match(bot, others, rules, hands=hands, seed=seed)
            for rules in settings.table_rules
        ]
    margin = math.hypot(*(each.margin for each in played))
    return sum(each.mean for each in played) / len(played), margin / len(played)


def _exploitability(bot: BotOrSpec, rules: BaseRules) -> float:
    if not isinstance(rules, Rules):
        raise not_for(rules.game, "exploitability", "the game is too large to solve")
    return solver.exploit(bot, rules, exact=True).exploitability


def play_baselines(bot: BotOrSpec, settings: RunSettings) -> list[Baseline]:
    """On deals that played no part in choosing the policy."""
    hands, seed = settings.final_hands, seed_for(settings, Use.REPORTING)
    matches = list(itertools.product(settings.table_rules, settings.baselines)) if hands else []
    rows: list[Baseline] = []
    with showing_progress(settings.progress) as show:
        for rules, rival in matches:
            show("Playing the baselines on fresh deals", len(rows) / len(matches))
            fewer = 2 * (rules.num_players - 1) if rival in _SEARCHERS else 1
            played = arena.match(bot, rival, rules, hands=-(-hands // fewer), seed=seed)
            rows.append(
                Baseline(
                    players=rules.num_players,
                    opponent=rival,
                    mean=played.mean,
                    ci95=list(played.ci95),
                    folding=-rules.ante if isinstance(rules, Rules) else None,
                )
            )
    return rows


def check_ladder_entries(
    settings: RunSettings, trained: dict[Path, int], has_weights: bool
) -> None:
    """Refuse now what the ladder would refuse at the end. `trained` has each run's steps so far."""
    if not has_weights:
        raise InputError("a ladder keeps weights files, and this policy takes code to play")
    if settings.standings.rules not in settings.table_rules:
        raise InputError(f"the ladder {settings.ladder} has other rules: leave them to it")
    rollout = settings.tables * settings.n_steps  # Training stops at the end of one.
    names = [
        _ladder_name(run, settings.steps + (steps - settings.steps) % rollout)
        for run, steps in trained.items()
        if steps < settings.steps
    ]
    if names:
        check_room(Path(str(settings.ladder)), names, resuming=settings.resume)


def enter_on_ladder(settings: RunSettings, run: Path, steps: int) -> str | None:
    """Returns its name there. If the ladder refuses it after all, the run is still reported."""
    folder, policy = Path(str(settings.ladder)), policy_file(run)
    try:
        # It may be there already, named by another path to its folder.
        earlier = (name for name in names_of(folder, policy) if name.endswith(f"@{steps}"))
        name = next(earlier, _ladder_name(run, steps))
        arena.ladder(folder, {name: policy}, progress=settings.progress)
    except (ValueError, OSError) as error:
        message = f"{run} was not entered on the ladder: {error}. --resume tries again"
        warnings.warn(message, stacklevel=2)
        return None
    return name


def _ladder_name(run: Path, steps: int) -> str:
    """A run that later goes further is another bot, so its name has the steps."""
    return f"{run.relative_to(run.anchor).as_posix()[-60:]}@{steps}"
