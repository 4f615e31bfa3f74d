"""The PettingZoo environment."""

import numpy as np
import pettingzoo
import pytest
from pettingzoo.test import api_test, seed_test

import nopeek_env
from core_helpers import EVERY_OPTION, play, shown, stacked
from nopeek_env import Action
from nopeek_env.core.errors import InputError

# The checker warns of every masked environment that is not on its own list.
pytestmark = pytest.mark.filterwarnings("ignore::UserWarning:pettingzoo")


@pytest.mark.parametrize("players", range(2, 8))
def test_api_test_and_seed_test_pass(players):
    api_test(nopeek_env.env(num_players=players), num_cycles=200)
    seed_test(lambda: nopeek_env.env(num_players=players), num_cycles=200)


@pytest.mark.parametrize("preset", ["baseball", EVERY_OPTION], ids=["baseball", "every_option"])
def test_api_test_passes_with_features_and_luck_removed(preset):
    api_test(nopeek_env.env(preset, observation="features", reward="luck_free"), num_cycles=200)


@pytest.mark.skipif(not hasattr(pettingzoo, "make"), reason="needs PettingZoo 1.27")
def test_it_is_registered():
    env = pettingzoo.make("aec", "nopeek/no_peek-v0", num_players=4)
    env.reset(seed=0)
    assert env.agents == ["player_0", "player_1", "player_2", "player_3"]
    assert env.unwrapped.table.pot == 4


def test_players_who_are_out_are_skipped_and_all_are_paid_at_the_end():
    env = stacked("Kh 2c", "As 2d", "5c 6d")
    moves = iter([Action.BET, Action.FOLD, Action.CALL, Action.CHECK, Action.CHECK])
    turns = []
    for agent in env.agent_iter():
        _, reward, terminated, truncated, _ = env.last()
        assert not truncated
        turns.append((int(agent[-1]), reward, terminated))
        env.step(None if terminated else next(moves))
        if env.table.is_over and not terminated:
            assert all(env.terminations.values())
    assert turns == [(0, 0, 0), (1, 0, 0), (2, 0, 0), (0, 4, 1), (1, -1, 1), (2, -3, 1)]


def test_luck_free_rewards_reach_each_agent_once_through_last():
    env = nopeek_env.env(num_players=3, reward="luck_free")
    env.reset(seed=0)
    collected, paid = dict.fromkeys(env.agents, 0.0), dict.fromkeys(env.agents, 0.0)
    for agent in env.agent_iter():
        _, reward, terminated, _, _ = env.last()
        collected[agent] += reward
        env.step(None if terminated else Action.CALL if env.table.to_call else Action.BET)
        for each, reward in env.rewards.items():
            paid[each] += reward
    assert collected == pytest.approx(paid)
    assert max(paid.values()) > 0.01


def test_masks_are_zero_off_turn_and_offer_a_check_once_the_hand_is_over():
    env = stacked("Kh 2c", "As 2d")
    masks = [env.observe(agent)["action_mask"].tolist() for agent in env.agents]
    assert masks == [[1, 1, 0, 0, 1], [0, 0, 0, 0, 0]]
    play(env, "fold")
    assert env.last()[0]["action_mask"].tolist() == [1, 0, 0, 0, 0]


def test_state_is_the_view_from_seat_zero():
    env = stacked("Kh 2c", "As 2d", observation="features")
    assert env.state_space.contains(env.state())
    assert np.array_equal(env.state(), stacked("Kh 2c", "As 2d").last()[0]["observation"])


def test_text_rendering_shows_the_turned_cards(capsys):
    text = stacked("Kh 2c", "As 2d", render_mode="ansi").render()
    assert "Kh" in text or "K♥" in text
    stacked("Kh 2c", "As 2d", render_mode="human")
    assert "K" in capsys.readouterr().out


@pytest.mark.parametrize("action", [np.int8(1), np.uint64(1), np.array(1), Action.BET, 1])
def test_any_kind_of_integer_is_an_action(action):
    env = stacked("Kh 2c", "As 2d")
    env.step(action)
    assert env.table.to_call == 2


@pytest.mark.parametrize("mode", ["raise", "nearest"])
@pytest.mark.parametrize("action", [-1, 5, 2**70, 1.0, "bet", None, True, [1], np.array([1, 1])])
def test_what_is_not_an_action_raises_and_changes_nothing(action, mode):
    env = stacked("Kh 2c", "As 2d", illegal_action=mode)
    before = env.table
    with pytest.raises((ValueError, TypeError), match="0 to 4"):
        env.step(action)
    assert (env.table, env.agent_selection) == (before, "player_0")


def test_a_masked_action_is_refused_with_the_legal_ones():
    with pytest.raises(InputError, match=r"2 \(call\).* 0 \(check\), 1 \(bet\), 4 \(fold\)"):
        play(stacked("Kh 2c", "As 2d"), "call")


@pytest.mark.parametrize(
    ("earlier", "asked", "played"),
    [
        ("", "call", "check"),
        ("", "raise", "bet"),
        ("", "6", "5"),
        ("", "fold", "check"),
        ("bet", "check", "call"),
        ("bet", "bet", "raise"),
        ("bet", "5", "6"),
        ("5", "raise", "6"),  # Too small a raise becomes the smallest legal one.
        ("bet raise", "raise", "call"),
        ("bet raise", "bet", "call"),
    ],
)
def test_nearest_plays_the_closest_legal_action_and_flags_it(earlier, asked, played):
    options = {"bet_sizes": (2, 5), "max_raises": 1, "open_fold": False}
    env, strict = (
        stacked("Kh 2c", "As 2d", illegal_action=mode, **options) for mode in ("nearest", "raise")
    )
    actor = f"player_{play(env, earlier).to_act}"
    assert not any(info["illegal_action"] for info in env.infos.values())
    assert play(env, asked) == play(strict, f"{earlier} {played}")
    assert env.infos[actor]["illegal_action"]


@pytest.mark.parametrize(
    "attempt",
    [
        lambda env: env.step(0),
        lambda env: env.last(),
        lambda env: env.observe("player_0"),
        lambda env: env.state(),
        lambda env: env.render(),
        lambda env: env.table,
        lambda env: next(iter(env.agent_iter())),
    ],
)
def test_use_before_reset_is_refused(attempt):
    with pytest.raises(RuntimeError, match=r"call reset\(\)"):
        attempt(nopeek_env.env(render_mode="ansi"))


def test_a_step_after_the_end_is_refused():
    env = stacked("Kh 2c", "As 2d")
    final = play(env, "fold")
    with pytest.raises(InputError, match="the hand is over"):
        env.step(Action.CHECK)
    env.step(None)
    env.step(None)
    with pytest.raises(RuntimeError, match=r"call reset\(\)"):
        env.step(None)
    assert env.table == final


def test_a_stack_may_be_typed_loosely_and_lasts_one_hand():
    env = nopeek_env.env(num_players=2, cards_per_player=2, up_card=True)
    env.reset(seed=0, options={"deal": ["10H, k♥", ("2c", "3C")], "stock": "4d", "unknown": 1})
    assert (shown(env.table), env.table.up_card) == (["Th", ""], "4d")
    env.reset()
    assert (shown(env.table), env.table.up_card) != (["Th", ""], "4d")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"options": {"deal": ["Kh Qc", "Kh Qd"]}}, "Kh is repeated"),
        ({"options": {"deal": ["Kh Qc", "As Qd"], "stock": "As"}}, "As is repeated"),
        ({"options": {"deal": ["Kh Qc", "As"]}}, "seat 1 has 1 card"),
        ({"options": {"deal": ["Kh Qc"]}}, "1 pile.* for 2 players"),
        ({"options": {"deal": ["Kh Qc", "As Zd"]}}, "'Zd' is not a card"),
        ({"options": {"deal": ["Kh Qc", "As 2d"]}}, "2d is not in a deck of 5 ranks"),
        ({"options": {"deal": "Kh Qc As Qd"}}, "a list of piles"),
        ({"options": {"stock": "Kh"}}, "needs a 'deal'"),
        ({"options": ["Kh"]}, "must be a dict"),
        ({"seed": 5, "options": {"deal": ["Kh Qc", "As Qd"], "stock": "Ad"}}, "nobody would get"),
        ({"seed": -1}, "seed must be"),
        ({"seed": 1.5}, "seed must be"),
    ],
)
def test_a_bad_reset_names_the_cause_and_changes_nothing(arguments, message):
    env, untouched = (
        stacked("Kh Qc", "As Qd", stock="Td", num_ranks=5, up_card=True) for _ in "ab"
    )
    with pytest.raises(InputError, match=message):
        env.reset(**arguments)
    assert play(env, "bet call") == play(untouched, "bet call")
    env.reset()
    untouched.reset()
    assert env.table == untouched.table


@pytest.mark.parametrize(
    ("options", "suggestion"),
    [
        ({"preset": "basebal"}, "baseball"),
        ({"players": 3}, "num_players"),
        ({"observation": "feature"}, "features"),
        ({"reward": "luckfree"}, "luck_free"),
        ({"illegal_action": "near"}, "nearest"),
        ({"render_mode": "rgb"}, "rgb_array"),
    ],
)
def test_an_unknown_name_suggests_the_nearest(options, suggestion):
    with pytest.raises(InputError, match=f"Did you mean '{suggestion}'"):
        nopeek_env.env(**options)


def test_a_mistyped_environment_option_suggests_it_too():
    with pytest.raises(InputError, match="Did you mean 'observation'"):
        nopeek_env.env(observations="features")
