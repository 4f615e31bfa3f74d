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
from nopeek_agents.training.rollouts.model import TablesPPO
from nopeek_env import Action, Rules
from nopeek_env.envs.opponents import LEARNER
from training_helpers import tiny

pytestmark = pytest.mark.rules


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
    model = TablesPPO("MlpPolicy", wrap(env), 0.0, 24, 768, 1, seed=0, **buffer, **options)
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


def test_the_model_rates_and_draws_actions_as_sb3s_own_does():
    env = training_env(players=3, opponents="caller", observation="features")
    ours, theirs = (kind("MlpPolicy", env, seed=0).policy for kind in (TablesPPO, MaskablePPO))
    ours.action_net.weight.data *= 300
    theirs.load_state_dict(ours.state_dict())
    rows, masks = torch.as_tensor(env.reset()), env.action_masks()
    actions = ours(rows, action_masks=masks)[0]
    for policy in (ours, theirs):
        _, log_probs, entropy = policy.evaluate_actions(rows, actions, masks)
        (log_probs + entropy).sum().backward()
    torch.testing.assert_close(*(p.evaluate_actions(rows, actions, masks) for p in (ours, theirs)))
    torch.testing.assert_close(ours.action_net.weight.grad, theirs.action_net.weight.grad)

    chances = theirs.get_distribution(rows, masks).distribution.probs
    drawn = ours(rows.repeat(2000, 1), action_masks=np.tile(masks, (2000, 1)))[0].view(2000, -1)
    shares = torch.nn.functional.one_hot(drawn, masks.shape[1]).float().mean(0)
    torch.testing.assert_close(shares, chances, atol=0.05, rtol=0)
    assert not shares[masks == 0].any()


def test_a_learner_that_bets_on_the_error_of_its_equity_is_not_paid_for_it():
    env = training_env(players=2, opponents="caller", observation="features", tables=4000, seed=1)
    env.seed(0)
    shown, tables = env.reset()[:, 0], env.dealer.tables(env.dealer.every_table)
    error = shown - tables.equity(4096)[np.arange(len(shown)), tables.to_act]
    bets = env.step(np.full(len(shown), Action.BET))[1] - 2 * (2 * (shown - error) - 1)
    assert error.std() > 0.04
    assert abs(np.corrcoef(error, bets)[0, 1]) < 0.15
