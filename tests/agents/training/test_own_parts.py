"""From Python: earlier weights, callbacks, wrappers and networks of one's own, and model.zip."""

import shutil

import cloudpickle
import numpy as np
import pytest
import torch
from sb3_contrib import MaskablePPO
from sb3_contrib.common.maskable.policies import MaskableActorCriticPolicy
from stable_baselines3.common.callbacks import BaseCallback, CheckpointCallback
from stable_baselines3.common.torch_layers import BaseFeaturesExtractor
from stable_baselines3.common.vec_env import VecNormalize

from command_helpers import nopeek
from nopeek_agents.training import Settings, Wrapper, train
from nopeek_agents.training.soap import Soap
from nopeek_env import BatchEnv, arena, load_bot
from nopeek_env.bots.weights import load_weights
from nopeek_env.envs.sb3 import NoPeekVecEnv
from training_helpers import contents, learnt, tiny


class Narrow(BaseFeaturesExtractor):
    def __init__(self, space):
        super().__init__(space, 6)
        self.layer = torch.nn.Linear(space.shape[0], 6)

    def forward(self, observations):
        return self.layer(observations)


class OwnPolicy(MaskableActorCriticPolicy):
    pass


class FirstFew(Wrapper):
    def observation(self, observations):
        return 2 * observations[:, :10]


@pytest.mark.parametrize(
    "parts",
    [
        {"policy": OwnPolicy},
        {"policy_kwargs": {"features_extractor_class": Narrow}},
        {"wrapper": FirstFew()},
    ],
    ids=["policy", "extractor", "wrapper"],
)
def test_what_npz_cannot_hold_plays_as_its_model_does_and_resumes(parts, tmp_path):
    train(tiny(tmp_path / "run", max_rounds=1), **parts)
    with pytest.raises(ValueError, match=r"was trained with (OwnPolicy|Narrow|FirstFew)"):
        train(Settings(resume=True, out=tmp_path / "run"))
    train(Settings(resume=True, out=tmp_path / "run"), **parts)
    train(tiny(tmp_path / "whole"), **parts)
    np.testing.assert_equal(learnt(tmp_path / "run"), learnt(tmp_path / "whole"))

    run = train(tiny(tmp_path / "one", steps=1024), **parts)
    assert run.policy == (None if "wrapper" in parts else run.folder / "policy.onnx")
    assert not list(run.folder.glob("*.npz"))
    bot = cloudpickle.loads(cloudpickle.dumps(run.bot))
    assert arena.match(bot, "caller", "mini", hands=20).hands == 20
    batch = BatchEnv(64, "mini")
    batch.reset(seed=1)
    tables, masks = batch.tables, batch.tables.action_mask
    masks[:, 4] = 0
    rows = parts.get("wrapper", Wrapper()).observation(tables.observe(load_bot("ppo").layout))
    choices = run.model.predict(rows, deterministic=True, action_masks=masks)[0]
    assert bot.act_batch(tables).tolist() == choices.tolist()
    assert bot.act(tables[5]) == choices[5]
    assert not run.policy or load_bot(run.folder).act_batch(tables).tolist() == choices.tolist()
    with pytest.raises(ValueError, match=r"is code|only the MlpPolicy"):
        nopeek("convert", run.folder / "model.zip", tmp_path / "policy.npz")


def test_a_vec_env_wrapper_is_refused_with_what_to_pass(tmp_path):
    with pytest.raises(ValueError, match=r"subclass of nopeek_agents\.training\.Wrapper"):
        train(tiny(tmp_path), wrapper=VecNormalize)


def test_a_callback_sees_every_step_and_can_end_the_run(tmp_path):
    class Enough(BaseCallback):
        def _on_step(self):
            return self.num_timesteps < 1600

    run = train(tiny(tmp_path), callback=[enough := Enough()])
    assert (enough.n_calls, [point["steps"] for point in run.history]) == (50, [1024, 1600])


@pytest.mark.parametrize("rules", [{}, {"preset": None, "game": "golf", "opponents": "self"}])
def test_model_zip_loads_and_converts_back_to_last_npz(rules, tmp_path):
    train(tiny(tmp_path, steps=1024, **rules))
    MaskablePPO.load(tmp_path / "model.zip").save(tmp_path / "again.zip")
    nopeek("convert", tmp_path / "again.zip", tmp_path / "back.npz")
    last, back = (vars(load_weights(tmp_path / name)) for name in ("last.npz", "back.npz"))
    np.testing.assert_equal(back | {"command": ""}, last | {"command": ""})
    assert (back["open_folds"], back["run_outs"]) == (False, 4096)


def test_init_takes_the_shape_and_fits_the_critic_before_the_policy_moves(tmp_path):
    sizes = {"steps": 2048, "tables": 32, "checkpoint_steps": 1024, "eval_hands": 12}
    run = train(Settings(init="ppo", players=2, final_hands=0, out=tmp_path, **sizes))
    assert [point["steps"] for point in run.history] == [0, 1024, 2048]
    start, warmed, moved = learnt(tmp_path)["states"][2:]
    shipped = load_bot("ppo").weights.layers
    np.testing.assert_equal(start["action_net.weight"].T, shipped[-1][0])
    for name in start:
        assert np.array_equal(start[name], warmed[name]) == ("value_net" not in name)
        assert not np.array_equal(warmed[name], moved[name])


def test_init_from_a_run_brings_its_critic_and_is_not_needed_again(tmp_path):
    train(tiny(tmp_path / "first", steps=1024, hidden="5,3", activation="tanh"))
    best = learnt(tmp_path / "first")["states"][1]
    later = {"preset": "mini", "steps": 512, "eval_hands": 20, "final_hands": 0}
    settings = Settings(init=tmp_path / "first", out=tmp_path / "second", **later)
    assert (settings.hidden, settings.activation, settings.critic_warmup) == ([5, 3], "tanh", 0)
    train(settings)
    np.testing.assert_equal(learnt(tmp_path / "second")["states"][2], best)
    (tmp_path / "first").rename(tmp_path / "moved")
    assert train(Settings(resume=True, out=tmp_path / "second", steps=1024)).steps == 1024


def test_init_takes_the_shipped_network_for_the_stakes_even_beside_a_folder_of_its_name(
    tmp_path, monkeypatch
):
    monkeypatch.chdir(tmp_path)
    settings = tiny("ppo", init="ppo", preset="table_stakes", hidden="128,128", max_rounds=0)
    (tmp_path / "ppo").mkdir()
    started = load_weights(train(settings).policy).layers
    np.testing.assert_equal(started, load_bot("ppo").at_table_stakes.weights.layers)


def test_policy_kwargs_are_needed_again_and_init_takes_their_activation(tmp_path):
    tanh = {"activation_fn": torch.nn.Tanh}
    train(tiny(tmp_path / "run", max_rounds=1), policy_kwargs=tanh)
    again = Settings(resume=True, out=tmp_path / "run")
    with pytest.raises(ValueError, match="activation_fn = Tanh, not ReLU"):
        train(again)
    with pytest.raises(ValueError, match="optimizer_kwargs = None"):
        train(again, policy_kwargs=tanh | {"optimizer_kwargs": {"eps": 0.1}})

    # In the second format, only model.zip tells.
    old = shutil.copytree(tmp_path / "run", tmp_path / "old")
    saved = torch.load(old / "checkpoint.pt") | {"format_version": 2}
    del saved["activation"], saved["policy_kwargs"]
    torch.save(saved, old / "checkpoint.pt")
    with pytest.raises(ValueError, match="activation_fn = Tanh, not ReLU"):
        train(Settings(resume=True, out=old))
    assert [Settings(init=each).activation for each in (old, again.out)] == ["tanh", "tanh"]


def test_init_from_a_run_that_takes_code_to_play_needs_that_code(tmp_path):
    class Doubled(Wrapper):
        def observation(self, observations):
            return 2 * observations

    train(tiny(tmp_path / "first", steps=512), wrapper=Doubled())
    with pytest.raises(ValueError, match="init was trained with Doubled"):
        train(tiny(tmp_path / "second", init=tmp_path / "first"))


class Spoilt(Wrapper):
    """Adds `amount` to the rewards of one rollout."""

    def __init__(self, rollout, amount):
        self.left, self.amount = rollout, amount

    def reward(self, rewards, observations, actions):
        self.left -= 1
        return rewards if self.left else rewards + self.amount


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
@pytest.mark.parametrize(("amount", "cause"), [(np.nan, "a finite number"), (3e38, "diverged")])
def test_nan_is_never_saved_and_leaves_no_trace(tmp_path, amount, cause):
    with pytest.raises(ValueError, match=cause):
        train(tiny(tmp_path / "runs/a"), wrapper=Spoilt(1, amount))
    assert not list(tmp_path.iterdir())
    train(tiny(tmp_path, max_rounds=1), wrapper=Spoilt(0, 0))
    before = contents(tmp_path)
    with pytest.raises(ValueError, match=cause):
        train(Settings(resume=True, out=tmp_path, steps=4096), wrapper=Spoilt(2, amount))
    assert contents(tmp_path) == before


def test_a_wrapper_that_shows_nan_is_named(tmp_path):
    class Blank(Wrapper):
        def observation(self, observations):
            return observations * np.nan

    with pytest.raises(ValueError, match=r"observation\(\) gave NaN"):
        train(tiny(tmp_path), wrapper=Blank())


def test_a_model_that_a_callback_saves_trains_on_in_an_ordinary_env(tmp_path):
    train(tiny(tmp_path / "run", steps=1024), callback=CheckpointCallback(20, tmp_path))
    env = NoPeekVecEnv(4, "mini", observation="features")
    model = MaskablePPO.load(tmp_path / "rl_model_640_steps.zip", env)
    before = model.policy.action_net.bias.tolist()
    assert model.learn(64).policy.action_net.bias.tolist() != before


def test_soap_takes_weight_decay_and_names_what_it_does_not_take(tmp_path):
    weights = torch.ones(2, 2, requires_grad=True)
    weights.grad = torch.zeros(2, 2)
    Soap([weights], lr=0.5, weight_decay=0.5).step()
    assert weights.tolist() == [[0.75, 0.75]] * 2
    with pytest.raises(ValueError, match=r"soap 'amsgrad'.*weight_decay"):
        train(tiny(tmp_path), policy_kwargs={"optimizer_kwargs": {"amsgrad": True}})


def test_init_takes_the_layers_that_policy_kwargs_gave_the_run(tmp_path):
    train(tiny(tmp_path / "run", steps=512), policy_kwargs={"net_arch": [6, 5]})
    assert Settings(preset="mini", init=tmp_path / "run").hidden == [6, 5]
