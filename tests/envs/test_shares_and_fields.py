"""Shares of opponents, an observation's named fields, and building batches of tables."""

import gymnasium
import numpy as np
import pytest

from nopeek_env import Action, BatchEnv, Rules, Table, Tables, split_observation
from nopeek_env.golf import GolfRules

STAKES = Rules.from_preset("table_stakes", num_players=3)


def test_each_seat_is_drawn_for_each_hand_by_the_shares():
    shares = {"maniac": 1, "caller": 3, "random": 0}
    envs = gymnasium.make_vec("NoPeek-v0", 3000, num_players=3, seat=2, opponents=shares)
    for seed in (0, None):
        envs.reset(seed=seed)
        hands = [each for each in envs.unwrapped.history if each[0][0] == 0]
        wagers = np.isin([[each[0][1], each[1][1]] for each in hands], [Action.BET, Action.RAISE])
        assert wagers.mean(axis=0) == pytest.approx([0.25, 0.25], abs=0.03)
        assert wagers.all(axis=1).mean() == pytest.approx(1 / 16, abs=0.02)


@pytest.mark.parametrize("name", ["NoPeek-v0", "Golf-v0", "NoPeekSession-v0"])
def test_shares_replay_from_a_seed_and_a_spec(name):
    env = gymnasium.make(name, opponents={"random": 1, "heuristic": 2})
    again = gymnasium.make(gymnasium.envs.registration.EnvSpec.from_json(env.spec.to_json()))
    for seed in range(4):
        np.testing.assert_equal(env.reset(seed=seed), again.reset(seed=seed))


@pytest.mark.parametrize(
    "shares", [{}, {"caller": 0}, {"caller": -1}, {"caller": np.nan}, {"caller": "a"}]
)
def test_impossible_shares_are_refused(shares):
    with pytest.raises(ValueError, match="share"):
        gymnasium.make("NoPeek-v0", opponents=shares)


@pytest.mark.parametrize("observation", ["cards", "features", "compact"])
@pytest.mark.parametrize("rules", [Rules(3), STAKES, GolfRules()], ids=["plain", "stakes", "golf"])
def test_the_named_fields_are_views_that_cover_an_observation_once(observation, rules):
    rows = 0 * BatchEnv(2, rules, observation=observation).reset(seed=0).observation
    for field in split_observation(rows, observation, rules).values():
        field += 1
    assert (rows == 1).all()
    with pytest.raises(ValueError, match="numbers under these rules"):
        split_observation(rows[:, 1:], observation, rules)


def test_a_batch_is_started_and_joined_and_shows_its_cards():
    started = Tables.start(STAKES, 2)
    assert list(started) == [Table.start(STAKES)] * 2
    joined = Tables.join([started.after_card([12, 13]), started[:1].sample(0)])
    assert np.argwhere(joined.showing[:2]).tolist() == [[0, 0, 12], [1, 0, 13]]
    fields = split_observation(joined.observe("cards", seat=0), "cards", STAKES)
    np.testing.assert_array_equal(fields["seats.showing"], joined.showing)
    with pytest.raises(ValueError, match="the same rules"):
        Tables.join([started, Tables.start(Rules(), 1)])
