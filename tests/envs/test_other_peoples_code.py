"""What wrappers and training libraries expect, in either game."""

import gymnasium
import numpy as np
import pytest
from gymnasium.envs.registration import EnvSpec
from gymnasium.vector import AutoresetMode
from pettingzoo.test import api_test, parallel_api_test, parallel_seed_test
from pettingzoo.utils import TerminateIllegalWrapper
from stable_baselines3 import DQN, PPO
from stable_baselines3.common.vec_env import DummyVecEnv, VecNormalize

import nopeek_env
from core_helpers import ROOT
from nopeek_env import Action, BatchEnv, Rules, load_bot
from nopeek_env.envs.sb3 import GolfVecEnv, NoPeekVecEnv
from nopeek_env.golf import GolfRules

OPTIONS = {"no_peek": {"num_players": 3}, "golf": {"num_players": 3, "holes": 2, "max_turns": 3}}
IDS = {"no_peek": "NoPeek-v0", "golf": "Golf-v0"}
VEC_ENVS = {"no_peek": NoPeekVecEnv, "golf": GolfVecEnv}
both_games = pytest.mark.parametrize("game", OPTIONS)


def last_legal(masks):
    return masks.shape[-1] - 1 - masks[..., ::-1].argmax(axis=-1)


@both_games
@pytest.mark.parametrize("ending", ["terminations", "truncations"])
@pytest.mark.parametrize("everyone", [True, False])
def test_a_wrapper_can_end_an_episode(game, ending, everyone):
    env = nopeek_env.env(game=game, **OPTIONS[game])
    env.reset(seed=0)
    getattr(env, ending).update(dict.fromkeys(env.agents if everyone else ["player_0"], True))
    assert env.last()[2:4] == (ending == "terminations", ending == "truncations")
    for _ in env.agent_iter(3):
        assert any(env.last()[2:4])
        env.step(None)
    assert env.agents == []


@both_games
def test_pettingzoos_own_wrapper_ends_an_episode_at_an_illegal_move(game):
    env = TerminateIllegalWrapper(nopeek_env.env(game=game), illegal_reward=-1)
    env.reset(seed=0)
    env.step(int(env.last()[0]["action_mask"].argmin()))
    rewards = {}
    for agent in env.agent_iter(10):
        rewards[agent] = env.last()[1]
        env.step(None)
    assert (rewards.pop("player_0"), set(rewards.values()), env.agents) == (-1, {0}, [])


@both_games
@pytest.mark.parametrize("reward", [None, "luck_free"])
def test_own_turn_pays_each_seat_its_whole_result_on_its_own_steps(game, reward):
    bot, options = (
        load_bot("heuristic", game=game),
        OPTIONS[game] | {"game": game, "reward": reward},
    )
    usual, own = nopeek_env.env(**options), nopeek_env.env(payout="own_turn", **options)
    for seed in range(10):
        usual.reset(seed=seed), own.reset(seed=seed)
        expected, credited, closed = np.zeros(3), np.zeros(3), []
        while not usual.table.is_over:
            usual.step(bot.act(usual.table))
            expected += list(usual.rewards.values())
        while not any(own.terminations.values()):
            seat, over = own.table.to_act, own.table.is_over
            closed += [seat] * over
            assert not over or own.last()[0]["action_mask"].sum() == 1
            own.step(bot.act(own.table))
            credited[seat] += own.rewards.pop(f"player_{seat}")
            assert not any(own.rewards.values())
        assert closed == [0, 1, 2]
        assert own.history == usual.history
        np.testing.assert_allclose(credited, expected, atol=1e-9)


@both_games
@pytest.mark.filterwarnings("ignore::UserWarning")
def test_pettingzoos_checkers_pass(game):
    options = OPTIONS[game] | {"game": game}
    api_test(nopeek_env.env(payout="own_turn", observation="compact", **options))
    parallel_api_test(nopeek_env.parallel_env(**options))
    parallel_seed_test(lambda: nopeek_env.parallel_env(**options))


@both_games
def test_the_parallel_api_plays_the_same_game_and_ignores_seats_off_turn(game):
    options, bot = OPTIONS[game] | {"game": game}, load_bot("heuristic", game=game)
    turns, parallel = nopeek_env.env(**options), nopeek_env.parallel_env(**options)
    turns.reset(seed=2)
    observations, infos = parallel.reset(seed=2)
    totals = np.zeros(3)
    while parallel.agents:
        assert [agent for agent in infos if infos[agent]["to_act"]] == [turns.agent_selection]
        assert all(each["action_mask"].any() for each in observations.values())
        actions = dict.fromkeys(parallel.agents, 4) | {turns.agent_selection: bot.act(turns.table)}
        observations, rewards, terminations, _, infos = parallel.step(actions)
        turns.step(bot.act(turns.table))
        totals += list(rewards.values())
    assert all(terminations.values())
    assert tuple(totals) == turns.table.results
    parallel.reset()
    with pytest.raises(ValueError, match="player_0 is to act, but has no action"):
        parallel.step({"player_1": 0})


@both_games
@pytest.mark.parametrize("count", [None, 3])
def test_np_random_seed_replays_an_unseeded_run(game, count):
    def run(seed):
        options = OPTIONS[game] | {"opponents": "random"}
        make = gymnasium.make_vec if count else gymnasium.make
        env = make(IDS[game], **options, **({"num_envs": count} if count else {}))
        return [env.reset(seed=seed), env.reset(), env.reset()], env.np_random_seed

    unseeded, seed = run(None)
    np.testing.assert_equal(run(seed)[0], unseeded)
    assert seed != run(None)[1]


@pytest.mark.parametrize(
    "bot", ["expert", "equity", f"{ROOT}/agents/examples/search_bot.py:SearchBot"]
)
def test_a_bot_can_make_the_lone_check(bot):
    env = gymnasium.make(
        "NoPeek-v0", preset="heads_up", seat=1, opponents=Folder(), illegal_action="raise"
    )
    env.reset(seed=0)
    table = env.unwrapped.table
    assert (table.is_over, table.to_act, table.legal_actions) == (True, 1, (Action.CHECK,))
    assert env.step(load_bot(bot).act(table))[1:3] == (1, True)
    assert env.unwrapped.table == table.after(Action.CHECK)


class Folder:
    def act(self, table):
        return Action.FOLD


@both_games
@pytest.mark.parametrize("mode", list(AutoresetMode))
def test_the_vector_env_agrees_with_gymnasiums_own(game, mode):
    options = OPTIONS[game] | {"opponents": "heuristic", "max_episode_steps": 3}
    ours = gymnasium.make_vec(IDS[game], 4, autoreset_mode=mode, **options)
    theirs = gymnasium.make_vec(IDS[game], 4, "sync", {"autoreset_mode": mode}, **options)

    def check(method, *arguments, **keywords):
        own, expected = (
            getattr(env, method)(*arguments, **{k: v.copy() for k, v in keywords.items()})
            for env in (ours, theirs)
        )
        # A lone table plays on once its learner is out, so final observations differ.
        going = slice(None) if method == "reset" else ~own[2]
        going = going if method != "reset" else keywords.get("options", {}).get("reset_mask", going)
        np.testing.assert_equal(own[0][going], expected[0][going])
        np.testing.assert_equal(own[1:-1], expected[1:-1])
        return own

    check("reset", seed=[5, 9, 5, 1])
    truncations = 0
    for step in range(40):
        *_, terminated, truncated, _ = check("step", ours.action_masks().argmax(axis=1))
        truncations += truncated.sum()
        ended = terminated | truncated
        if mode == AutoresetMode.DISABLED and ended.any():
            with pytest.raises(gymnasium.error.ResetNeeded, match="reset_mask"):
                ours.step(np.zeros(4, int))
            seeds = {"seed": [step, None, 3, 4]} if step % 2 else {}
            check("reset", options={"reset_mask": ended}, **seeds)
    assert truncations


def test_a_reset_mask_leaves_the_other_tables_alone():
    env = gymnasium.make_vec("NoPeek-v0", 3)
    before, _ = env.reset(seed=0)
    after, info = env.reset(seed=1, options={"reset_mask": np.array([False, True, False])})
    assert (before == after).all(axis=1).tolist() == [True, False, True]
    assert info["_seat"].tolist() == [False, True, False]
    with pytest.raises(ValueError, match="3 booleans"):
        env.reset(options={"reset_mask": [1]})
    with pytest.raises(ValueError, match="2 seeds, for 3"):
        env.reset(seed=[1, 2])


@both_games
def test_the_vec_env_gives_the_infos_of_sb3s_own(game):
    options = OPTIONS[game] | {"opponents": "heuristic"}
    ours = VEC_ENVS[game](1, **options)
    theirs = DummyVecEnv([lambda: gymnasium.make(IDS[game], **options).unwrapped])
    ours.seed(3), theirs.seed(3)
    np.testing.assert_equal(ours.reset(), theirs.reset())
    for _ in range(30):
        np.testing.assert_equal(ours.reset_infos, theirs.reset_infos)
        for name in ("rules", "table", "history"):
            assert ours.get_attr(name) == theirs.get_attr(name)
        actions = last_legal(ours.action_masks())
        own, expected = ours.step(actions), theirs.step(actions)
        own[3][0].setdefault("TimeLimit.truncated", False)
        np.testing.assert_equal(own, expected)


def test_set_attr_works_or_raises():
    env = NoPeekVecEnv(4, "heads_up", opponents="caller", seat=0)
    env.reset()
    env.set_attr("opponents", Folder())
    assert env.step(np.full(4, Action.BET))[1].tolist() == [1] * 4
    env.set_attr("seat", 1)
    env.reset()
    assert [info["seat"] for info in env.reset_infos] == [1] * 4
    env.set_attr("label", "mine", indices=[2])
    assert env.get_attr("label", 2) == ["mine"]
    for name, indices in [("rules", None), ("ante", None), ("reward", None), ("opponents", [0])]:
        with pytest.raises(AttributeError, match=name):
            env.set_attr(name, "caller", indices)
    with pytest.raises(AttributeError, match="label"):
        env.get_attr("label")


def test_each_table_gets_its_own_options():
    env = NoPeekVecEnv(3, num_players=2, cards_per_player=1, seat=0)
    env.set_options([{"deal": ["Kh", "2c"]}, {}, {"deal": ["5d", "2c"]}])
    env.reset()
    assert [table.showing[0] for table in env.get_attr("table", [0, 2])] == [("Kh",), ("5d",)]


@both_games
@pytest.mark.parametrize("reward", [None, "luck_free"])
def test_copy_false_reuses_its_arrays_and_changes_no_number(game, reward):
    options = OPTIONS[game] | {"game": game, "observation": "compact", "reward": reward}
    fresh, reused = BatchEnv(8, **options), BatchEnv(8, copy=False, **options)
    step, first = fresh.reset(seed=0), reused.reset(seed=0)
    for _ in range(60):
        actions = last_legal(step.action_mask)
        step, again = fresh.step(actions), reused.step(actions)
        np.testing.assert_equal(again, step)
        assert all(each is old for each, old in zip(again, first, strict=True))


def test_a_golf_table_shows_the_scored_cards_of_the_hole_before():
    env = nopeek_env.golf_env(num_players=2, holes=2, max_turns=1, illegal_action="nearest")
    deal = ["Ac Qc 5c 7c 9c Jc", "Ad 3d 5d 7d 9d Jd"]
    env.reset(seed=0, options={"deal": deal})
    assert env.table.scored_grids == ((None,) * 6,) * 2
    while not env.table.holes_played:
        env.step(8)
    assert [" ".join(grid) for grid in env.table.scored_grids] == deal
    assert env.table.grids == ((None,) * 6,) * 2


def test_the_parallel_api_flags_an_illegal_action_once():
    env = nopeek_env.parallel_env(num_players=3)
    env.reset(seed=0)
    flags = [
        env.step(dict.fromkeys(env.agents, action))[4] for action in (Action.CALL, Action.CHECK)
    ]
    assert [infos["player_0"]["illegal_action"] for infos in flags] == [True, False]


def test_tables_of_unlike_stakes_are_not_mixed():
    with pytest.raises(ValueError, match="like stakes"):
        NoPeekVecEnv(2, [nopeek_env.Rules(), nopeek_env.Rules(stack=100)])


STAKES = Rules.from_preset("table_stakes", num_players=2, pot_bets=(1 / 3, 1))


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("NoPeek-v0", {"preset": STAKES}),
        ("NoPeek-v0", {"rules": Rules(num_players=3, wild_ranks="39"), "max_raises": 1}),
        ("NoPeek-v0", {"preset": [Rules(max_raises=0), "classic"]}),
        ("NoPeek-v0", {"bet_sizes": np.array([2, 5]), "seat": np.int64(1)}),
        ("Golf-v0", {"rules": GolfRules(num_players=2, holes=1)}),
        ("NoPeekSession-v0", {"preset": STAKES, "hands": 3}),
        ("NoPeekSession-v0", {"rules": STAKES}),
    ],
)
@pytest.mark.parametrize("make", [gymnasium.make, gymnasium.make_vec])
def test_an_environment_is_rebuilt_from_its_spec_as_json(name, options, make):
    env = make(name, opponents="random", **options)
    twin = make(EnvSpec.from_json(env.spec.to_json()))
    assert twin.observation_space == env.observation_space
    np.testing.assert_equal(twin.reset(seed=1), env.reset(seed=1))


@both_games
@pytest.mark.parametrize("mode", AutoresetMode)
def test_a_spec_as_json_keeps_the_autoreset_mode(game, mode):
    envs = gymnasium.make_vec(IDS[game], 2, autoreset_mode=mode)
    twin = gymnasium.make_vec(EnvSpec.from_json(envs.spec.to_json()))
    assert (twin.metadata["autoreset_mode"], twin.num_envs) == (mode, 2)


@pytest.mark.parametrize("observation", ["cards", "compact"])
def test_the_space_for_a_list_of_presets_holds_each_ones_observations(observation):
    mix = [Rules(num_players=2, max_raises=raises) for raises in (0, 8)]
    envs = gymnasium.make_vec(
        "NoPeek-v0", 2, preset=mix, observation=observation, opponents="maniac"
    )
    assert (
        envs.single_observation_space
        == BatchEnv(1, mix[1], observation=observation).observation_space
    )
    envs.reset(seed=0)
    for _ in range(30):
        assert envs.step([Action.RAISE] * 2)[0] in envs.observation_space


def in_a_dummy(name):
    return lambda **options: DummyVecEnv([lambda: gymnasium.make(name, **options)] * 2)


@pytest.mark.parametrize(
    "make",
    [
        lambda **options: NoPeekVecEnv(2, **options),
        lambda **options: GolfVecEnv(2, **options),
        *map(in_a_dummy, ["NoPeek-v0", "NoPeekSession-v0"]),
    ],
)
def test_normalised_observations_are_never_cut_to_integers(make):
    def model(envs):
        return PPO("MlpPolicy", envs, n_steps=4, batch_size=8, n_epochs=1, seed=0)

    refused, envs = (
        VecNormalize(make(observation="compact", opponents="random")) for _ in range(2)
    )
    with pytest.raises(ValueError, match="would cut what VecNormalize gives it to integers"):
        model(refused).learn(8)
    envs.observation_space = gymnasium.spaces.Box(-10, 10, envs.observation_space.shape)
    assert (model(envs).learn(8).rollout_buffer.observations % 1).any()


def test_learners_that_store_compact_observations_as_they_come_are_not_refused():
    envs = NoPeekVecEnv(2, observation="compact", opponents="random")
    on_policy = PPO("MlpPolicy", VecNormalize(envs, norm_obs=False), n_steps=4, batch_size=8)
    off_policy = DQN("MlpPolicy", VecNormalize(envs), buffer_size=16)
    assert on_policy.learn(8).num_timesteps == off_policy.learn(8).num_timesteps == 8
