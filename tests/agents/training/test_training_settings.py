"""One class is the flags, the settings file and the argument of `train`."""

import contextlib
import dataclasses
import inspect
import pickle

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sb3_contrib import MaskablePPO
from stable_baselines3.common.callbacks import BaseCallback

from nopeek_agents.training import Settings, train
from nopeek_agents.training.kinds import scheduled
from nopeek_agents.training.settings import ByGame
from nopeek_env import Rules
from nopeek_env.core.errors import InputError
from training_helpers import flags, tiny

CONFIG = """# Für später
preset = "mini"
gae-lambda = 0.9
ent_coef = 0.03
hidden = [8, 4]
rule = { ante = 3, max_raises = 1 }
out = "Läufe/A"

[opponents]
caller = 3
self = 1
"""


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_flags_override_the_file_however_it_was_saved(command, tmp_path, encoding):
    text = CONFIG.replace("\n", "\r\n").replace('"mini"', "“mini”")
    (tmp_path / "run.toml").write_bytes(text.encode(encoding))
    words = "--config run.toml --ent_coef 0.02 --rule ante=2 --max-rounds 0 --final-hands 0"
    assert command(*words.split())[0] == 0
    settings = Settings.load(tmp_path / "Läufe/A")
    assert (settings.gae_lambda, settings.ent_coef, settings.hidden) == (0.9, 0.02, [8, 4])
    assert settings.opponents == {"caller": 3, "self": 1}
    assert settings.table_rules == [Rules.from_preset("mini", ante=2, max_raises=1)]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("gae_lamda = 0.9", "unknown setting 'gae_lamda'. Did you mean 'gae_lambda'?"),
        ("entropy = 0.1", "unknown setting 'entropy'. Did you mean 'ent_coef'?"),
        ("n_envs = 4\ntables = 8", "tables is set twice"),
        ("gamma = 2", "gamma must be a number from 0 to 1, not 2"),
        ("steps = true", "steps must be a whole number"),
        ("preset = mini", "not valid TOML"),
        ("", "is empty"),
    ],
)
def test_a_mistake_in_the_file_is_named(command, tmp_path, text, message):
    (tmp_path / "run.toml").write_text(text)
    code, _, messages = command("--config=run.toml")
    assert code == 2
    assert "run.toml: " in messages
    assert message in messages


def test_python_takes_what_flags_take_and_its_own_types_too():
    typed = Settings(players="2-3", hidden="8x4", steps="1e4", ent_coef="0.5", opponents="a=2,b")
    own = {"players": range(2, 4), "net_arch": (8, 4), "total_timesteps": np.int64(10_000)}
    assert typed == Settings(**own, ent_coef=np.float64(0.5), opponents={"a": 2, "b": 1})
    assert pickle.loads(pickle.dumps(typed)) == dataclasses.replace(typed) == typed
    assert Settings(rules=Rules(ante=3), players=2).table_rules == [Rules(num_players=2, ante=3)]
    with pytest.raises(ValueError, match="Did you mean 'n_epochs'"):
        Settings(epochs=3)


def test_opponents_keep_their_arguments_and_the_league_its_proportions():
    shares = Settings(opponents="bot.py:Tight(a=1, b=2)=3, lr=0.1/policy.npz, league=2").opponents
    assert (shares.pop("bot.py:Tight(a=1, b=2)"), shares.pop("lr=0.1/policy.npz")) == (3, 1)
    assert shares == pytest.approx({bot: 2 * part for bot, part in Settings().opponents.items()})


def test_with_stacks_the_league_is_mostly_the_policy_itself():
    assert Settings().opponents["self"] < 0.5 < Settings(preset="table_stakes").opponents["self"]


@pytest.mark.parametrize(
    ("given", "exploiter"),
    [
        ({}, "equilibrium"),
        ({"opponents": "self"}, "equilibrium"),
        ({"opponents": "maniac"}, None),
        ({"exploitability": True}, None),
        ({"game": "golf"}, None),
        ({"exploiter": "none"}, None),
    ],
)
def test_only_a_run_that_aims_at_sound_poker_has_an_exploiter(given, exploiter):
    assert Settings(**given).exploiter == exploiter


def test_a_game_never_takes_another_games_default():
    default = ByGame(no_peek=1)
    assert default(Settings()) == 1
    with pytest.raises(InputError, match="a default for no_peek, but none for golf"):
        default(Settings(game="golf"))


def test_every_setting_of_ppo_reaches_the_model(tmp_path):
    chosen = {"learning_rate": 0.004, "n_steps": 4, "batch_size": 16, "n_epochs": 5, "gamma": 0.9}
    chosen |= {"gae_lambda": 0.7, "normalize_advantage": False, "ent_coef": 0.2, "vf_coef": 0.3}
    chosen |= {"max_grad_norm": 2.0, "target_kl": 0.5, "clip_range": 0.1, "clip_range_vf": 3.0}
    others = set(inspect.signature(MaskablePPO).parameters) - set(chosen)
    assert others <= {
        *("policy", "env", "policy_kwargs", "seed", "device", "verbose", "_init_setup_model"),
        *("rollout_buffer_class", "rollout_buffer_kwargs", "stats_window_size", "tensorboard_log"),
    }
    model = train(tiny(tmp_path, steps=128, **chosen)).model
    found = {name: getattr(model, name) for name in chosen}
    assert {name: each(1) if callable(each) else each for name, each in found.items()} == chosen


def test_schedules_span_the_whole_run_and_not_each_stage(tmp_path):
    seen = []

    class Watch(BaseCallback):
        def _on_rollout_start(self):
            seen.append((self.model.lr_schedule(1), self.model.ent_coef, self.model.clip_range(1)))

        def _on_step(self):
            return True

    shapes = {"ent_coef_schedule": "constant", "clip_range_schedule": "1,2"}
    train(tiny(tmp_path, steps=2048, learning_rate=0.004, ent_coef=0.1, **shapes), callback=Watch())
    expected = [(0.004, 0.1, 0.2), (0.003, 0.1, 0.25), (0.002, 0.1, 0.3), (0.001, 0.1, 0.35)]
    np.testing.assert_allclose(seen, expected)
    assert [scheduled(2, "cosine", done) for done in (0, 1 / 3, 1)] == pytest.approx([2, 1.5, 0])


def test_help_lists_every_setting(command):
    _, text, _ = command("--help", *flags())
    assert all(
        f"--{name.replace('_', '-')}" in text for name in Settings.names() if name != "command"
    )


def test_help_groups_the_flags_and_names_their_values(command):
    groups = {part.partition(":")[0]: part for part in command("--help")[1].split("\n\n")}
    assert "--rules FILE" in groups["The rules"]
    assert "--out DIR" in groups["The run"]
    assert "--n-envs N" in groups["Each rollout"]
    assert "--ent-coef-schedule SCHEDULE" in groups["Each update"]


def test_pythons_help_shows_the_keywords():
    keywords = inspect.signature(Settings).parameters
    assert list(keywords) == list(Settings.names())
    assert keywords["clip_range"].default == Settings().clip_range


_VALUES = st.recursive(
    st.none()
    | st.booleans()
    | st.integers()
    | st.floats()
    | st.text("0129,-=x.() e\ud800", max_size=9),
    lambda inner: (
        st.lists(inner, max_size=3) | st.dictionaries(st.text(max_size=3), inner, max_size=2)
    ),
    max_leaves=4,
)


@given(st.sampled_from(sorted(Settings.names())), _VALUES)
def test_any_value_is_taken_or_refused_by_name(name, value):
    with contextlib.suppress(InputError):
        assert Settings(**{name: value}).table_rules
