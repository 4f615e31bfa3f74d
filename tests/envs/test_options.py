"""The options that an editor and help() show are those that the environments take."""

import inspect
import pydoc
import typing
from functools import partial

import pytest

import nopeek_env
from nopeek_env.envs.sb3 import GolfVecEnv, NoPeekVecEnv
from nopeek_env.envs.session import SingleSessionEnv
from nopeek_env.envs.single import SingleEnv
from nopeek_env.envs.vector import TablesVectorEnv
from nopeek_env.games import GAMES, find_game
from nopeek_env.games.golf.rules import GolfFields
from nopeek_env.games.no_peek.rules import RulesFields
from nopeek_env.golf import GolfBatchEnv, GolfRules

MAKERS = [
    *(nopeek_env.env, nopeek_env.golf_env, nopeek_env.parallel_env, nopeek_env.session_env),
    *(nopeek_env.BatchEnv, GolfBatchEnv, NoPeekVecEnv, GolfVecEnv),
    *(SingleEnv, TablesVectorEnv, SingleSessionEnv),
]


@pytest.mark.parametrize(
    ("keywords", "rules"), [(RulesFields, nopeek_env.Rules), (GolfFields, GolfRules)]
)
def test_the_typed_keywords_are_the_fields_of_the_rules(keywords, rules):
    assert tuple(keywords.__annotations__) == rules.__match_args__


def test_the_typed_choices_are_those_of_the_games():
    shown, games = inspect.signature(SingleEnv).parameters, [find_game(name) for name in GAMES]
    rewards, names = (typing.get_args(shown[name].annotation)[0] for name in ("reward", "game"))
    assert typing.get_args(names) == GAMES
    assert set(typing.get_args(rewards)) == {each for game in games for each in game.dealer.rewards}
    for game in games:
        assert typing.get_args(shown["observation"].annotation) == tuple(game.layouts)


@pytest.mark.parametrize("maker", MAKERS)
def test_help_lists_the_options_and_each_default_is_accepted(maker):
    shown = inspect.signature(maker).parameters
    assert "num_players: int" in pydoc.plain(pydoc.render_doc(maker))
    assert "options" not in shown
    assert shown["observation"].default == "cards"

    counts = [2 for each in shown.values() if each.default is each.empty]
    defaults = {
        name: each.default
        for name, each in shown.items()
        if isinstance(each.default, int | str | None)
    }
    make = partial(maker, *counts)
    assert make(**defaults).rules == make().rules
    with pytest.raises(ValueError, match="Did you mean 'num_players'"):
        make(num_playrs=3)


def test_help_shows_each_environments_own_default():
    makers = nopeek_env.env, nopeek_env.parallel_env, GolfBatchEnv, NoPeekVecEnv
    shown = [inspect.signature(each).parameters["illegal_action"].default for each in makers]
    assert shown == ["raise", "nearest", "raise", "nearest"]
