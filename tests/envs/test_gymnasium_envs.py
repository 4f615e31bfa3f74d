"""One learner against bots: Gymnasium's environment and vector environment, and SB3's."""

import gymnasium
import numpy as np
import pytest
from gymnasium.error import ResetNeeded
from gymnasium.utils.env_checker import check_env
from gymnasium.vector import AutoresetMode

from core_helpers import EVERY_OPTION, pick_actions
from nopeek_env import Action, Rules
from nopeek_env.core.errors import InputError

ID = "nopeek_env:NoPeek-v0"
CHECK, BET, CALL, RAISE, FOLD = Action
SAME_STEP, NEXT_STEP = AutoresetMode.SAME_STEP, AutoresetMode.NEXT_STEP
VARIETY = {
    "defaults": {},
    "features": {"preset": "baseball", "observation": "features", "reward": "luck_free"},
    "every_option": {"preset": EVERY_OPTION, "opponents": ["random", "maniac", "heuristic"]},
}


class Always:
    def __init__(self, action):
        self.action, self.seats = action, set()

    def act(self, table):
        self.seats.add(table.to_act)
        return self.action


def make(**options):
    return gymnasium.make(ID, **options).unwrapped


def need_sb3():
    pytest.importorskip("sb3_contrib", reason="needs the train extra")


def make_sb3(count, **options):
    need_sb3()
    from nopeek_env.envs.sb3 import NoPeekVecEnv

    return NoPeekVecEnv(count, **options)


@pytest.mark.parametrize("name", VARIETY)
def test_gymnasiums_checker_passes(name):
    check_env(make(**VARIETY[name]), skip_render_check=name != "defaults")


@pytest.mark.parametrize("name", VARIETY)
def test_sb3s_checker_passes(name):
    need_sb3()
    from stable_baselines3.common.env_checker import check_env as sb3_check_env

    sb3_check_env(make(**VARIETY[name]))


@pytest.mark.parametrize("players", range(2, 8))
def test_gymnasiums_checker_passes_at_every_table_size(players):
    check_env(make(num_players=players), skip_render_check=True)


@pytest.mark.parametrize("rules", [Rules(), EVERY_OPTION], ids=["classic", "every_option"])
def test_the_learners_return_is_its_own_chip_change_in_every_seat(rules):
    generator = np.random.default_rng(0)
    for seat in range(rules.num_players):
        env = make(preset=rules, opponents="random", seat=seat)
        for seed in range(8):
            (_, info), total, done = env.reset(seed=seed), 0, False
            while not done:
                assert info["seat"] == seat
                assert env.table.to_act in (seat, None)
                assert np.array_equal(env.action_masks(), info["action_mask"])
                _, reward, done, _, info = env.step(pick_actions(info["action_mask"], generator))
                total += reward
            assert total == env.table.results[seat]


def test_a_list_of_opponents_sits_clockwise_from_the_learners_left():
    bots = [Always(CHECK) for _ in range(3)]
    env = make(num_players=4, opponents=bots, seat=2)
    env.reset(seed=0)
    env.step(CHECK)
    assert [bot.seats for bot in bots] == [{3}, {0}, {1}]


def test_the_seat_is_drawn_afresh_for_each_hand():
    env = make(opponents="caller", num_players=3)
    env.reset(seed=0)
    assert {env.reset()[1]["seat"] for _ in range(40)} == {0, 1, 2}


@pytest.mark.parametrize("reward", ["chips", "luck_free"])
def test_a_learner_who_never_gets_to_act_is_offered_a_lone_check_that_pays(reward):
    env = make(num_players=2, cards_per_player=1, seat=1, opponents=Always(FOLD), reward=reward)
    _, info = env.reset(options={"deal": [["8h"], ["2c"]]})  # An eight is even money: no luck.
    assert info["action_mask"].tolist() == [1, 0, 0, 0, 0]
    _, paid, done, _, info = env.step(CHECK)
    assert (paid, done, info["illegal_action"]) == (pytest.approx(1), True, False)


@pytest.mark.parametrize("count", [1, 2])
def test_a_learner_who_busts_against_the_up_card_is_offered_it_too(count):
    options = {"num_players": 3, "cards_per_player": 1, "up_card": True, "seat": 0}
    env = gymnasium.make_vec(ID, count, **options)
    _, info = env.reset(options={"deal": [["2c"], ["As"], ["3c"]], "stock": ["Kd"]})
    assert info["action_mask"].tolist() == [[1, 0, 0, 0, 0]] * count
    _, rewards, done, _, info = env.step([BET] * count)
    assert (rewards.tolist(), done.all(), info["illegal_action"].all()) == ([-1] * count, 1, 1)


def test_a_masked_action_is_replaced_by_default_and_refused_on_request():
    env = make(seat=0, opponents="caller")
    env.reset(seed=0)
    assert env.step(RAISE)[4]["illegal_action"]
    assert env.table.committed == (3,) * 6

    for seat, opponents in ((0, "caller"), (5, Always(FOLD))):
        strict = make(seat=seat, opponents=opponents, illegal_action="raise")
        strict.reset(seed=0)
        before = strict.table
        with pytest.raises(InputError, match=r"the legal actions are 0 \(check\)"):
            strict.step(RAISE)
        assert strict.table == before
        assert not strict.step(CHECK)[4]["illegal_action"]


@pytest.mark.parametrize("action", [5, -1, 0.0, None])
def test_what_is_not_an_action_raises_even_under_nearest(action):
    env = make()
    env.reset(seed=0)
    with pytest.raises((ValueError, TypeError), match="0 to 4"):
        env.step(action)


def test_a_step_before_reset_or_after_the_end_is_refused():
    env = make(seat=0)
    with pytest.raises(ResetNeeded):
        env.step(CHECK)
    env.reset(seed=0)
    assert env.step(np.array(FOLD))[1:3] == (-1, True)
    with pytest.raises(ResetNeeded):
        env.step(CHECK)
    with pytest.raises(ResetNeeded):
        gymnasium.make_vec(ID, 2).step([0, 0])


def test_the_sb3_vec_env_refuses_a_step_before_reset():
    with pytest.raises(RuntimeError, match=r"call reset\(\)"):
        make_sb3(2).step(np.zeros(2, int))


def test_an_opponents_illegal_action_is_an_error_that_names_it():
    with pytest.raises(InputError, match=r"the bot Always played illegally: .* is not legal"):
        make(seat=1, opponents=Always(CALL)).reset(seed=0)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"opponents": "equty"}, "Did you mean 'equity'"),
        ({"opponents": ["caller", "caller"]}, "each of the 5 other seats, not 2"),
        ({"opponents": []}, "each of the 5 other seats, not 0"),
        ({"opponents": Always}, "not a bot but a class"),
        ({"opponent": "caller"}, "Did you mean 'opponents'"),
        ({"seat": 6}, "seat must be a whole number from 0 to 5"),
        ({"preset": []}, "at least one"),
        ({"preset": ["classic", "heads_up"]}, "features"),
    ],
)
def test_bad_options_are_refused(options, message):
    with pytest.raises(InputError, match=message):
        make(**options)


def test_mixed_rules_must_share_their_actions():
    with pytest.raises(InputError, match="bet sizes"):
        gymnasium.make_vec(ID, 2, preset=[Rules(), Rules(bet_sizes=(1, 2))])


def test_tables_of_mixed_sizes_pay_each_learner_its_own_ante():
    mix = [Rules(num_players=2, ante=1), Rules(num_players=7, ante=3)]
    env = gymnasium.make_vec(ID, 40, preset=mix, observation="features", opponents="caller")
    seats = env.reset(seed=0)[1]["seat"]
    assert (seats[::2].max(), seats[1::2].max() > 1) == (1, True)
    assert env.step([FOLD] * 40)[1].tolist() == [-1, -3] * 20


def episodes(env, count):
    """What a single environment gives a learner who plays its last legal action but a fold."""
    played = []
    for episode in range(count):
        (observation, info), done = env.reset(seed=None if episode else 3), False
        while not done:
            action = info["action_mask"][:4].nonzero()[0][-1]
            before = observation
            observation, reward, done, _, info = env.step(action)
            played.append((before, action, reward, done, observation))
    return played


# A table's cards never depend on its neighbours, but seats and random bots share a generator.
BATCHES = [
    (1, {"opponents": "random", "reward": "luck_free"}),
    (3, {"num_players": 3, "seat": 1, "opponents": "heuristic"}),
]


def test_a_seeded_reset_also_resets_the_seat_and_the_opponents():
    env = make(opponents="random")
    np.testing.assert_equal(episodes(env, 5), episodes(env, 5))


@pytest.mark.parametrize("mode", [NEXT_STEP, SAME_STEP])
@pytest.mark.parametrize(("count", "options"), BATCHES)
def test_the_vector_environment_equals_the_single_one(mode, count, options):
    env = gymnasium.make_vec(ID, count, autoreset_mode=mode, **options)
    assert env.metadata["autoreset_mode"] == mode
    observations, info = env.reset(seed=3)
    for before, action, reward, done, after in episodes(make(**options), 6):
        assert np.array_equal(observations[0], before)
        assert observations in env.observation_space
        assert np.array_equal(env.unwrapped.action_masks(), info["action_mask"])
        observations, rewards, ended, truncated, info = env.step(np.full(count, action))
        assert (rewards[0], ended[0], truncated.any()) == (pytest.approx(reward), done, False)
        if done:
            final = info["final_obs"] if mode == SAME_STEP else observations
            # Only a lone table plays on once the learner is out.
            assert count > 1 or np.array_equal(final[0], after)
        if done and mode == SAME_STEP:
            assert np.array_equal(info["_final_obs"], ended)
            assert np.array_equal(info["final_info"]["_seat"], ended)
        elif done:
            observations, rewards, ended, _, info = env.step(np.full(count, RAISE))
            assert (rewards[0], ended[0], info["illegal_action"][0]) == (0, False, False)


def test_gymnasiums_vector_wrappers_count_the_same_returns():
    env = gymnasium.make_vec(ID, 8, opponents="caller", num_players=2)
    env = gymnasium.wrappers.vector.RecordEpisodeStatistics(env)
    env.reset(seed=0)
    for _ in range(6):
        env.step(np.full(8, FOLD))
    assert list(env.return_queue) == [-1] * 24


def test_an_unknown_autoreset_mode_is_refused():
    with pytest.raises(InputError, match="autoreset_mode"):
        gymnasium.make_vec(ID, 2, autoreset_mode="never")


@pytest.mark.parametrize(("count", "options"), BATCHES)
def test_the_sb3_vec_env_equals_the_single_one(count, options):
    env = make_sb3(count, **options)
    env.seed(3)
    observations = env.reset()
    for before, action, reward, done, after in episodes(make(**options), 6):
        assert env.env_method("action_masks")[0][action]
        kept = observations
        observations, rewards, ended, infos = env.step(np.full(count, action))
        assert np.array_equal(kept[0], before)  # SB3 keeps the arrays that it is given.
        assert (rewards[0], ended[0]) == (pytest.approx(reward, abs=1e-4), done)
        assert ["terminal_observation" in info for info in infos] == ended.tolist()
        if done and count == 1:
            assert np.array_equal(infos[0]["terminal_observation"], after)


def test_sb3_finds_the_masks_through_its_wrappers():
    need_sb3()
    from sb3_contrib.common.maskable.utils import get_action_masks, is_masking_supported
    from stable_baselines3.common.vec_env import VecMonitor

    env = VecMonitor(make_sb3(4, seat=0, opponents="caller"))
    env.reset()
    assert is_masking_supported(env)
    assert get_action_masks(env).tolist() == [[True, True, False, False, True]] * 4
    assert [info["episode"]["r"] for info in env.step(np.full(4, FOLD))[3]] == [-1] * 4
