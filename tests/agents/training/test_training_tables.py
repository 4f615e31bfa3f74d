"""Training's shortcuts give what the engine, and Stable-Baselines3's own buffer, would."""

import numpy as np
import pytest
import torch
from sb3_contrib import MaskablePPO
from stable_baselines3.common.buffers import RolloutBuffer
from stable_baselines3.common.callbacks import BaseCallback
from stable_baselines3.common.vec_env import VecNormalize

from nopeek_agents.training.rollouts.buffer import SeatBuffer
from nopeek_agents.training.rollouts.env import League, TrainingEnv
from nopeek_agents.training.rollouts.shared_equity import SharedEquityDealer, covers
from nopeek_env import Action, Rules, load_bot
from nopeek_env.envs.opponents import LEARNER
from nopeek_env.games.no_peek.dealer import Dealer
from nopeek_env.golf import GolfRules
from training_helpers import tiny

pytestmark = pytest.mark.rules
RULES = {
    "classic": Rules(),
    "seven_seats": Rules(num_players=7, split_ties=True, up_card=True),
    "flushes": Rules(num_players=3, num_suits=2, cards_per_player=6),
    "mini": Rules.from_preset("mini"),
    "baseball": Rules.from_preset("baseball"),
    "stakes": (STAKES := Rules.from_preset("table_stakes", num_players=4, stack=30, min_stack=3)),
}


@pytest.mark.parametrize("rules", RULES.values(), ids=RULES)
def test_shared_equity_averages_to_the_engines_after_bets_and_folds(rules):
    copies, bot = 200, load_bot("random", seed=3)
    dealer = SharedEquityDealer([rules], copies, 256, 1)
    tables, checked = dealer.every_table, 0
    dealer.set_streams(
        np.full(copies, 12345), np.random.default_rng(0).integers(2**63, size=copies)
    )
    dealer.deal(tables)
    while checked < 25:
        if dealer.over[0]:
            dealer.deal(tables)
        one = dealer.tables(tables[:1])
        expected = one.equity(50_000)[0, one.to_act[0]]
        assert dealer.equity_to_act(tables).mean() == pytest.approx(expected, abs=0.012)
        dealer.play(tables, bot.act_batch(one).repeat(copies))
        checked += 1


@pytest.mark.parametrize(("rules", "name"), [(Rules(4), "heuristic"), (STAKES, "random")])
def test_shared_rewards_are_the_environments_luck_free_ones_but_for_sampling(rules, name):
    totals = []
    for dealer in (SharedEquityDealer([rules], 1500, 256, 1), Dealer(rules, 1500, 256)):
        dealer.reset(7)
        bot = load_bot(name, seed=1)
        while len(tables := np.flatnonzero(~dealer.over)):
            dealer.play(tables, bot.act_batch(dealer.tables(tables)))
        totals.append(dealer.collect(dealer.every_table, dealer.over))
    shared, own = totals
    np.testing.assert_allclose(shared.sum(axis=1), 0, atol=1e-6)
    assert np.corrcoef(shared.ravel(), own.ravel())[0, 1] > 0.85
    assert (abs((shared - own).mean(axis=0)) < 4 * (shared - own).std(axis=0) / 1500**0.5).all()


@pytest.mark.parametrize("rules", [Rules(), STAKES])
def test_shared_features_are_the_environments_but_for_sampling(rules):
    dealer, bot = SharedEquityDealer([rules], 300, 256, 1), load_bot("random", seed=1)
    dealer.reset(1)
    for _ in range(3):
        dealer.play(dealer.every_table, bot.act_batch(dealer.tables(dealer.every_table)))
        dealer.deal(np.flatnonzero(dealer.over))
    tables = dealer.tables(dealer.every_table)
    rows, masks = dealer.features(dealer.every_table)
    np.testing.assert_array_equal(masks, tables.action_mask)
    errors = abs(rows - tables.observe("features"))
    assert np.median(errors, axis=0).max() < 0.2  # Some fields magnify equity eightfold.
    assert max(errors[:, 0].mean(), errors.mean()) < 0.04


def test_rules_that_the_shortcut_does_not_cover_are_left_to_the_dealer():
    assert [name for name, rules in RULES.items() if not covers(rules)] == ["mini"]
    assert not covers(Rules(num_players=7, bonus_ranks="4"))
    assert not covers(GolfRules())


def test_the_league_seats_its_members_by_their_shares():
    league = League(tiny(opponents="caller=3,self"), alike=0.5, explore=0, locate=str)
    league.reseed(0)
    line_up = league.line_up(np.full(20_000, 5), 6) == LEARNER
    assert line_up.any(axis=1).all()
    assert line_up.mean(axis=0) == pytest.approx([0.2 + 0.8 / 4] * 5 + [0], abs=0.01)
    assert (line_up.sum(axis=1) == 5).mean() == pytest.approx(0.5 / 4 + 0.5 / 4**4, abs=0.01)


class Recorder(BaseCallback):
    def _on_training_start(self):
        self.steps = []

    def _on_step(self):
        env = self.training_env.unwrapped
        self.steps.append((env.movers, env.rewards_by_seat, self.locals["dones"]))
        return True


def training_env(**changes):
    settings = tiny(preset=None, **changes)
    league = League(settings, 0.5, 0, str)
    league.beginner = None
    return TrainingEnv(settings, league, lambda rules: 1, 64)


def rollout(opponents, wrap=lambda env: env, observation="features", **options):
    env = training_env(players=3, opponents=opponents, observation=observation)
    buffer = {
        "rollout_buffer_class": SeatBuffer,
        "rollout_buffer_kwargs": {"env": env, "emphasis": lambda tables: 2},
    }
    model = MaskablePPO("MlpPolicy", wrap(env), 0.0, 24, 768, 1, seed=0, **buffer, **options)
    return model.learn(1, callback=(recorder := Recorder())), recorder.steps


def test_with_one_seat_the_advantages_are_sb3s_own():
    model, steps = rollout("heuristic", gamma=0.9, gae_lambda=0.7)
    ours = model.rollout_buffer
    theirs = RolloutBuffer(24, model.observation_space, model.action_space, "cpu", 0.7, 0.9, 32)
    theirs.values, theirs.episode_starts = ours.values, ours.episode_starts
    theirs.rewards = np.array([paid[np.arange(32), movers] for movers, paid, _ in steps])
    with torch.no_grad():
        last_values = model.policy.predict_values(torch.as_tensor(model._last_obs))
    theirs.compute_returns_and_advantage(last_values, steps[-1][2])
    np.testing.assert_allclose(ours.advantages, 2 * theirs.advantages, atol=1e-4)
    np.testing.assert_allclose(ours.returns, theirs.returns, atol=1e-4)


def test_in_self_play_each_decision_is_credited_with_its_own_seats_chips():
    model, steps = rollout("self", gamma=1.0, gae_lambda=1.0)
    movers, paid, done = map(np.array, zip(*steps, strict=True))
    assert set(movers[:, 0]) == {0, 1, 2}
    finished = np.argwhere(done[::-1].cumsum(axis=0)[::-1])
    assert len(finished) > 300
    for step, table in finished:
        end = step + done[step:, table].argmax()
        to_come = paid[step : end + 1, table, movers[step, table]].sum()
        assert model.rollout_buffer.returns[step, table] == pytest.approx(to_come, abs=1e-3)


def test_a_vec_env_wrapper_that_changes_rewards_is_refused_and_not_ignored():
    with pytest.raises(ValueError, match="cannot change rewards"):
        rollout("self", VecNormalize)


def test_a_vec_env_wrapper_that_changes_observations_is_refused():
    with pytest.raises(ValueError, match="cannot change observations"):
        rollout("self", lambda env: VecNormalize(env, norm_reward=False), "compact")


def test_observations_keep_to_the_space_under_every_set_of_rules():
    mix = [Rules(2, max_raises=0, bet_sizes=(2,)), Rules(2, max_raises=8, bet_sizes=(10_000,))]
    env = training_env(rules=mix, opponents="maniac", observation="compact", reward="chips")
    env.seed(0)
    seen = [env.reset()]
    for _ in range(8):
        seen.append(env.step(np.full(32, Action.RAISE))[0])
    assert np.max(seen) > 2**15
    assert all(map(env.observation_space.contains, np.concatenate(seen)))


def test_an_episodes_return_is_the_sum_of_its_rewards():
    model, steps = rollout("heuristic")
    totals, lengths, expected = np.zeros(32), np.zeros(32), []
    for movers, paid, done in steps:
        totals, lengths = totals + paid[np.arange(32), movers], lengths + 1
        expected += zip(totals[done], lengths[done], strict=True)
        totals[done] = lengths[done] = 0
    assert len(expected) > 32
    np.testing.assert_allclose(model.env.finished_episodes(), expected, atol=1e-4)
