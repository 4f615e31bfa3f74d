"""Sessions: chips carry over, the deal moves, antes rise, and places are fair."""

import copy

import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env
from pettingzoo.test import api_test, seed_test

import nopeek_env
from nopeek_env import Action, Rules, load_bot
from nopeek_env.games.no_peek.sessions import Sessions

pytestmark = pytest.mark.rules
SHORT = {"num_players": 4, "cards_per_player": 3, "stack": 12}
ALL_IN = 9


def played_out(env, bot, seed, **options):
    """Each finished hand with its players, and each player's rewards added up."""
    env.reset(seed=seed, options=options or None)
    hands, totals = env.finished_hands, dict.fromkeys(env.agents, 0.0)
    for agent in env.agent_iter():
        observation, reward, terminated, _, _ = env.last()
        assert env.observation_space(agent).contains(observation)
        totals[agent] += reward
        env.step(None if terminated else bot.act(env.table))
        hands += [] if terminated else env.finished_hands
    return hands, list(totals.values())


@pytest.mark.parametrize("observation", ["cards", "features", "compact"])
@pytest.mark.parametrize("payout", ["at_once", "own_turn"])
def test_chips_carry_over_and_the_deal_moves_to_the_next_player_with_chips(observation, payout):
    env = nopeek_env.session_env(
        observation=observation, payout=payout, ante_doubles_every=2, **SHORT
    )
    for seed in range(4):
        hands, totals = played_out(env, load_bot("heuristic"), seed)
        chips, first = np.full(4, 12.0), 0
        for number, (hand, players) in enumerate(hands):
            assert players == tuple(each for each in np.roll(range(4), -first) if chips[each])
            assert hand.stacks == tuple(chips[list(players)])
            assert hand.rules.ante == min(2 ** (number // 2), 64) == hand.rules.bet_sizes[0] / 2
            chips[list(players)] += hand.results
            first = next(each for each in (*players[1:], players[0]) if chips[each])
        assert sorted(chips) == [0, 0, 0, 48]
        assert payout == "own_turn" or totals == (chips - 12).tolist()


def test_a_session_without_a_stack_seats_everyone_until_its_last_hand():
    env = nopeek_env.session_env("classic", num_players=3, hands=4)
    hands, totals = played_out(env, load_bot("random", seed=0), 0)
    assert [players for _, players in hands] == [(0, 1, 2), (1, 2, 0), (2, 0, 1), (0, 1, 2)]
    assert sum(totals) == 0


def test_later_exits_and_then_larger_stacks_are_placed_higher():
    rules = Rules.from_preset("table_stakes", num_players=5, cards_per_player=1)
    sessions = Sessions(rules, 1)
    sessions.reset(0, {"deal": ["As", "2c", "3c", "4c", "5c"], "stacks": [50, 5, 9, 5, 20]})
    for action in (ALL_IN, Action.CALL, Action.CALL, Action.CALL, Action.FOLD):
        sessions.play_one(action)
    assert sessions.chips.tolist() == [[70, 0, 0, 0, 19]]
    assert sessions.places().tolist() == [[[1, 1], [4, 5], [3, 3], [4, 5], [2, 2]]]
    assert sessions.players.tolist() == [[4, 0, -1, -1, -1]]
    while sessions.to_act[0] >= 0:
        sessions.play_one(load_bot("maniac").act(sessions.table(0)))
    assert sorted(sessions.info()["places"][0]) == [1, 2, 3, 4.5, 4.5]
    assert sessions.info()["places"][0, 2] == 3


def test_an_observation_keeps_its_shape_and_tells_of_the_session():
    env = nopeek_env.session_env(
        num_players=3, cards_per_player=1, hands=10, ante_doubles_every=4, observation="compact"
    )
    env.reset(options={"deal": ["As", "2c", "3c"], "stacks": [50, 5, 20]})
    assert env.observe("player_1")["observation"][-10:].tolist() == [1, 10, 4, 1, 1, 1, 0, 0, 0, 0]
    for action in (ALL_IN, Action.CALL, Action.FOLD):
        env.step(action)
    assert (env.agent_selection, list(env.rewards.values())) == ("player_2", [6, -5, -1])
    seen = env.observe("player_0")["observation"]
    assert seen[-10:].tolist() == [1, 9, 3, 1, 0, 1, 0, 0, 0, 0]
    heads_up = nopeek_env.Tables.of([env.table]).observe("compact", seat=1)[0]
    np.testing.assert_equal(seen[seen != 0][:-5], heads_up[heads_up != 0])
    assert not env.observe("player_1")["action_mask"].any()


@pytest.mark.filterwarnings("ignore::UserWarning")
def test_the_libraries_checkers_pass():
    api_test(nopeek_env.session_env(hands=5, **SHORT), 200)
    seed_test(lambda: nopeek_env.session_env(hands=5, **SHORT), 100)
    check_env(
        gymnasium.make("NoPeekSession-v0", hands=5, **SHORT).unwrapped, skip_render_check=True
    )


class Watcher:
    def __init__(self):
        self.seen = []

    def act(self, table):
        return Action.CALL if table.to_call else Action.CHECK

    def saw_hand(self, hand, players):
        self.seen.append((hand, players))


@pytest.mark.parametrize("doubles_every", [0, 1])
def test_a_learner_is_paid_its_chips_and_bots_see_each_hand_once(doubles_every):
    bot = load_bot("maniac")
    for seed in range(8):
        watcher = Watcher()
        options = SHORT | {"hands": 6, "ante_doubles_every": doubles_every}
        env = gymnasium.make(
            "NoPeekSession-v0", opponents=watcher, illegal_action="raise", **options
        )
        _, info = env.reset(seed=seed, options={"stacks": [1, 12, 12, 3]})
        start, total, terminated = [1, 12, 12, 3][info["player"]], 0, False
        while not terminated:
            table = env.unwrapped.table
            action = (
                bot.act(table) if info["action_mask"].sum() > 1 else info["action_mask"].argmax()
            )
            _, reward, terminated, _, info = env.step(action)
            total += reward
        assert total == info["chips"][info["player"]] - start
        assert len(watcher.seen) == info["hands_played"] <= 6
        assert watcher.seen[0][1] == (0, 1, 2, 3)


def test_each_session_makes_each_named_bot_afresh():
    env = gymnasium.make("NoPeekSession-v0", opponents="caller", **SHORT).unwrapped
    made = []
    for _ in range(2):
        env.reset()
        made += [each.bot for each in env._opponents.referees]
    assert len(set(map(id, made))) == 6


def test_a_copy_plays_on_alike():
    env = nopeek_env.session_env(**SHORT)
    env.reset(seed=0)
    twin, bot = copy.deepcopy(env), load_bot("heuristic")
    assert played_out(env, bot, None) == played_out(twin, bot, None)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"preset": "classic", "ante_doubles_every": 5}, "ante_doubles_every needs a stack"),
        ({"hands": 0}, "hands must be"),
        ({"preset": "baseball", "rules": Rules()}, "not both"),
        ({"game": "golf"}, "a session does not apply to Golf"),
    ],
)
def test_impossible_sessions_are_refused(options, cause):
    with pytest.raises(ValueError, match=cause):
        nopeek_env.session_env(**options)
