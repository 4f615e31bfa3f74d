"""A Stable-Baselines3 archive becomes a bot that plays as the model did, and runs no code."""

import base64
import functools
import io
import json
import pickle
import shutil
import warnings
import zipfile

import gymnasium
import numpy as np
import pytest

from arena_helpers import MINI
from command_helpers import nopeek
from nopeek_env import Rules, load_bot
from nopeek_env.bots.sb3_archive import read_network, weights_of
from nopeek_env.golf import GolfRules

sb3 = pytest.importorskip("stable_baselines3")
contrib = pytest.importorskip("sb3_contrib")
torch = pytest.importorskip("torch")


def mini_env(**options):
    return gymnasium.make("nopeek_env:NoPeek-v0", preset="mini", opponents="maniac", **options)


def saved(model, path):
    """With large random weights, so that its choices vary."""
    generator = torch.Generator().manual_seed(0)
    for parameter in model.policy.parameters():
        parameter.data.normal_(generator=generator)
    model.save(path)
    return path


@pytest.fixture(scope="module")
def archive(tmp_path_factory):
    return saved(sb3.PPO("MlpPolicy", mini_env()), tmp_path_factory.mktemp("ppo") / "model.zip")


def rewritten(archive, path, name, edit):
    with zipfile.ZipFile(archive) as old, zipfile.ZipFile(path, "w") as new:
        for member in old.namelist():
            new.writestr(member, edit(old.read(member)) if member == name else old.read(member))
    return path


class Trap:
    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return open, (str(self.path), "w")


RELU = {"activation_fn": torch.nn.ReLU, "net_arch": {"pi": [8] * 6, "vf": [4]}}


@pytest.mark.parametrize(
    ("algorithm", "options", "make_env"),
    [
        (contrib.MaskablePPO, {}, lambda: mini_env(observation="features")),
        (sb3.PPO, {"policy_kwargs": RELU}, mini_env),
        (sb3.A2C, {"policy_kwargs": {"net_arch": []}}, lambda: mini_env(bet_sizes=(1, 4))),
        (sb3.DQN, {"buffer_size": 10}, mini_env),
        (sb3.PPO, {}, lambda: gymnasium.make("nopeek_env:Golf-v0", opponents="random")),
    ],
    ids=["MaskablePPO", "PPO", "A2C", "DQN", "PPO_at_golf"],
)
def test_a_converted_bot_plays_as_its_model_does(algorithm, options, make_env, tmp_path):
    for_model, for_bot = make_env(), make_env()
    model = algorithm("MlpPolicy", make_env(), **options)
    network, rules = read_network(saved(model, tmp_path / "model.zip")), for_bot.unwrapped.rules
    game = "golf" if isinstance(rules, GolfRules) else "no_peek"
    weights_of(network, [rules], "model.zip").save(tmp_path / "policy.npz")
    bot, done, choices, replaced = load_bot(tmp_path / "policy.npz", game=game), True, set(), 0
    for step in range(150):
        if done:
            (observation, info), _ = for_model.reset(seed=step), for_bot.reset(seed=step)
        masks = {"action_masks": info["action_mask"]} if network.masked else {}
        action = model.predict(observation, deterministic=True, **masks)[0]
        choices.add(choice := bot.act(for_bot.unwrapped.table))
        observation, _, done, _, info = for_model.step(action)
        assert not for_bot.step(choice)[4]["illegal_action"]
        assert for_bot.unwrapped.table == for_model.unwrapped.table
        replaced += info["illegal_action"]
    assert len(choices) > 1
    assert (replaced == 0) == (algorithm is contrib.MaskablePPO)


def test_the_command_writes_a_bot_that_a_match_takes(archive, tmp_path):
    policy = tmp_path / "policy.npz"
    found = json.loads(nopeek("convert", archive, policy, "--preset", "mini", "--json").stdout)
    assert (found["observation"], found["sizes"][1:]) == ("cards", [64, 64, 5])
    match = nopeek("match", policy, "caller", "--preset", "mini", "--hands", 20, "--workers", 0)
    assert "20 hands" in match.stdout
    with pytest.raises(ValueError, match="already exists"):
        nopeek("convert", archive, policy, "--preset", "mini")


def test_the_pickled_settings_are_never_loaded(archive, tmp_path):
    def plant(data):
        settings = json.loads(data)
        trap = base64.b64encode(pickle.dumps(Trap(tmp_path / "ran"))).decode()
        for value in settings.values():
            if isinstance(value, dict) and ":serialized:" in value:
                value[":serialized:"] = trap
        return json.dumps(settings)

    assert len(read_network(rewritten(archive, tmp_path / "model.zip", "data", plant)).layers) == 3
    assert not (tmp_path / "ran").exists()


def test_code_among_the_tensors_is_refused_and_not_run(archive, tmp_path):
    torch.save({"action_net.weight": Trap(tmp_path / "ran")}, trap := io.BytesIO())
    path = rewritten(archive, tmp_path / "model.zip", "policy.pth", lambda _: trap.getvalue())
    with pytest.raises(ValueError, match="holds more than tensors"):
        read_network(path)
    assert not (tmp_path / "ran").exists()


def test_an_archive_that_was_unpacked_and_zipped_again_converts(archive, tmp_path):
    shutil.unpack_archive(archive, tmp_path / "unpacked" / "model")
    again = shutil.make_archive(tmp_path / "again", "zip", tmp_path / "unpacked")
    assert np.array_equal(read_network(again).layers[0][0], read_network(archive).layers[0][0])


def test_a_missing_or_torn_archive_is_refused(archive, tmp_path):
    with pytest.raises(ValueError, match="No such file"):
        read_network(tmp_path / "model.zip")
    (tmp_path / "model.zip").write_bytes(archive.read_bytes()[:5000])
    with pytest.raises(ValueError, match="not a whole Stable-Baselines3 archive"):
        read_network(tmp_path / "model.zip")


def test_a_network_that_weights_cannot_hold_is_refused(tmp_path):
    for model, cause in (
        (sb3.PPO("MlpPolicy", mini_env(), policy_kwargs={"activation_fn": torch.nn.ELU}), "'ELU'"),
        (contrib.RecurrentPPO("MlpLstmPolicy", mini_env()), "only the MlpPolicy"),
    ):
        model.save(tmp_path / "model.zip")
        with pytest.raises(ValueError, match=cause):
            read_network(tmp_path / "model.zip")


@pytest.mark.parametrize("observation", ["cards", "features"])
@pytest.mark.parametrize("norm_obs", [None, False, True], ids=["plain", "rewards", "observations"])
@pytest.mark.parametrize("algorithm", [sb3.A2C, functools.partial(sb3.DQN, buffer_size=10)])
def test_only_normalised_observations_bring_a_warning(algorithm, norm_obs, observation, tmp_path):
    from stable_baselines3.common.vec_env import DummyVecEnv, VecNormalize

    env = DummyVecEnv([lambda: mini_env(observation=observation)])
    env = env if norm_obs is None else VecNormalize(env, norm_obs=norm_obs)
    algorithm("MlpPolicy", env, seed=0).learn(5).save(tmp_path / "model")
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        read_network(tmp_path / "model.zip")
    assert ["VecNormalize" in str(each.message) for each in caught] == [True] * bool(norm_obs)


def test_other_rules_are_refused_with_the_option_that_would_fit(archive):
    network = read_network(archive)
    with pytest.raises(ValueError, match="at 6 seats: pass --players 2"):
        weights_of(network, [Rules()], "model.zip")
    with pytest.raises(ValueError, match="pass --game no_peek --players 2"):
        weights_of(network, [GolfRules()], "model.zip")
    with pytest.raises(ValueError, match="5 actions, and these rules have 7"):
        weights_of(network, [Rules(num_players=2, bet_sizes=(1, 2))], "model.zip")
    network.layers[0][0][0, 0] = np.nan
    with pytest.raises(ValueError, match="non-finite"):
        weights_of(network, [MINI], "model.zip")
