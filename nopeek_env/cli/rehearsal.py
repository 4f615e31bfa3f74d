"""Use each part of the package briefly, so that all its compiled code is in the cache."""

import contextlib
import dataclasses
import itertools
import warnings
from collections.abc import Callable
from typing import Any

import gymnasium

from nopeek_env import Rules, arena, env, hand_strength, session_env, solver
from nopeek_env.core.errors import InputError
from nopeek_env.core.rules import BaseRules
from nopeek_env.envs.batch import BatchEnv
from nopeek_env.games import game_of
from nopeek_env.games.golf.rules import GolfRules
from nopeek_env.solver.described_table import Description, described_table
from nopeek_env.solver.values.network import shared_network
from nopeek_env.solver.values.samples import Sampler

_TINY = Rules(num_players=2, cards_per_player=2, num_ranks=3, num_suits=2, max_raises=1)
_STAKES = Rules.from_preset("table_stakes", num_players=3)


def _environments(rules: BaseRules, identifier: str) -> None:
    game = game_of(rules)
    for observation, reward in itertools.product(game.layouts, game.dealer.rewards):
        options: Any = {"rules": rules, "observation": observation, "reward": reward}
        batch = BatchEnv(2, **options)
        batch.step(batch.reset(0).action_mask.argmax(axis=1))
        batch.reset(0, {"tables": batch.tables})
        batch.tables.observe(observation)

        lone = env(**options)
        lone.reset(0)
        for _ in lone.agent_iter():
            seen, _, has_ended, _, _ = lone.last()
            _read(lone.table)
            lone.step(None if has_ended else int(seen["action_mask"].argmax()))

    tables = batch.tables
    game.table.of_dict(rules, tables[0].as_dict())
    while not (tables := tables.after(tables.nearest_legal([0, 0]))).is_chance.all():
        tables = tables.sample()
    tables.sample()
    tables.after_card(tables.outcomes().argmax(axis=1))
    tables[0].after_card(tables[0].outcomes()[0][0])
    _read(tables)
    _read(game.table.start(rules))  # type: ignore[attr-defined]
    gymnasium.make_vec(identifier, 2, rules=rules).reset(seed=0)


def _read(tables: object) -> None:
    """Every property that has a value at these tables."""
    for name in dir(tables):
        with contextlib.suppress(InputError):
            getattr(tables, name)


def _no_peek() -> None:
    for rules in (Rules(), _STAKES):
        _environments(rules, "NoPeek-v0")
    session = session_env(_STAKES, "ansi")
    session.reset(0)
    session.render()
    hand_strength("As")
    table = described_table(_STAKES, Description(["As", "Kd", "-"], pot=5, to_call=2))
    table.equity()
    arena.tournament(["equity", "ppo", "random"], _STAKES, hands=6)


def _golf() -> None:
    _environments(rules := GolfRules(holes=1), "Golf-v0")
    arena.tournament(["lookahead", "heuristic", "ppo"], rules, hands=6)


def _solver() -> None:
    for rules in (_TINY, dataclasses.replace(_TINY, stack=6, all_in_bet=True)):
        solver.solve(rules)
        solver.exploit("caller", rules, mistakes=1)
        solver.upper_bound("caller", rules, paths=10)
    solver.exploit("caller", _TINY, exact=False, deals=100, hands=100, mistakes=1)
    solver.upper_bound("caller", "heads_up", paths=10)
    solver.review("caller", Rules(num_players=3, cards_per_player=4), hands=3)
    Sampler([Rules()], 8, 0).next_round(shared_network())


PARTS: dict[str, Callable[[], None]] = {"solver": _solver, "no_peek": _no_peek, "golf": _golf}


def rehearse(part: str) -> None:
    with warnings.catch_warnings(action="ignore"):
        PARTS[part]()
