"""Networks as `.onnx` files, and any policy's temperature."""

import os
import pickle
import subprocess
import sys

import numpy as np
import onnx
import pytest
import torch
from onnx import TensorProto, helper, numpy_helper

from core_helpers import SAMPLES, decision_points
from nopeek_env import BatchEnv, Rules, Tables, arena, load_bot, save_policy
from nopeek_env.core.errors import InputError
from nopeek_env.golf import GolfRules
from nopeek_env.solver import exploit

TINY = Rules(num_players=2, cards_per_player=2, num_ranks=3, num_suits=2, max_raises=1)
MATRIX = np.random.default_rng(0).normal(size=(146, 5)).astype(np.float32)
SAMPLE = SAMPLES / "policy_v1.onnx"  # On `features`, for TINY.


def foreign(path, nodes=None, matrix=MATRIX, rows="N", inputs=146, **arrays):
    """As another framework would export it: with none of our metadata."""
    graph = helper.make_graph(
        nodes or [helper.make_node("MatMul", ["x", "w"], ["y"])],
        "policy",
        [helper.make_tensor_value_info("x", TensorProto.FLOAT, [rows, inputs])],
        [helper.make_tensor_value_info("y", TensorProto.FLOAT, None)],
        [numpy_helper.from_array(a, name) for name, a in {"w": matrix, **arrays}.items()],
    )
    onnx.save(
        helper.make_model(graph, ir_version=9, opset_imports=[helper.make_opsetid("", 18)]), path
    )
    return f'{path}(observation="features")'


def best_legal(scores, tables):
    return np.where(tables.action_mask, scores, -np.inf).argmax(axis=1).tolist()


@pytest.mark.parametrize(
    ("rules", "observation"),
    [(Rules.from_preset("table_stakes"), "compact"), (GolfRules(holes=1), "cards")],
    ids=["stakes", "golf"],
)
def test_a_saved_module_plays_its_best_legal_action(rules, observation, tmp_path):
    (env := BatchEnv(50, rules, observation=observation)).reset(seed=0)
    size = env.observation_space.shape[0]
    network = torch.nn.Sequential(torch.nn.Dropout(), torch.nn.Linear(size, rules.num_actions))
    for _ in range(2):  # It replaces its own file.
        save_policy(tmp_path / "mine.onnx", network, observation, rules)
    assert network.training
    scores = network.eval()(torch.tensor(env.tables.observe(observation)).float()).detach()
    bot = pickle.loads(pickle.dumps(load_bot(tmp_path / "mine.onnx", game=rules.game)))
    assert bot.act_batch(env.tables).tolist() == best_legal(scores, env.tables)
    assert os.getcwd().encode() not in (tmp_path / "mine.onnx").read_bytes()


def test_a_module_that_does_not_fit_is_refused_before_anything_is_written(tmp_path):
    (broken := torch.nn.Linear(146, 5)).bias.data[0] = np.nan
    for network, message in [
        (torch.nn.Linear(10, 5), "cannot read 'features'"),
        (torch.nn.Linear(146, 4), r"a score for each action, \(16, 5\)"),
        (broken, "not finite"),
    ]:
        with pytest.raises(InputError, match=message):
            save_policy(tmp_path / "mine.onnx", network, "features")
    assert not list(tmp_path.iterdir())
    foreign(tmp_path / "theirs.onnx")
    with pytest.raises(InputError, match="already exists"):
        save_policy(tmp_path / "theirs.onnx", torch.nn.Linear(146, 5), "features")


@pytest.mark.parametrize("rows", ["N", 1, 8])
def test_a_file_from_elsewhere_plays_once_its_observation_is_named(rows, tmp_path):
    tables = Tables.of(decision_points(Rules(), tables=3, steps=7))
    bot = load_bot(foreign(tmp_path / "jax.onnx", rows=rows))
    assert bot.act_batch(tables).tolist() == best_legal(tables.observe("features") @ MATRIX, tables)
    with pytest.raises(InputError, match=r'jax\.onnx\(observation="cards"\)'):
        load_bot(tmp_path / "jax.onnx")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"matrix": MATRIX[:, :3]}, "scores 3 actions, not 5"),
        ({"matrix": MATRIX[:9], "inputs": 9}, "takes 9 numbers, but 'features' has 146"),
        ({"matrix": MATRIX[:, 0]}, r"must give scores of shape \(\d+, actions\)"),
        ({"matrix": MATRIX * np.inf}, "not finite"),
        (
            {"nodes": [helper.make_node("Gelu", ["x"], ["y"], domain="com.microsoft")]},
            "not standard",
        ),
        (
            {"nodes": [helper.make_node("ConstantOfShape", ["n"], ["y"])], "n": np.array([2**33])},
            "cannot be run",
        ),
    ],
    ids=["actions", "inputs", "rank", "infinite", "operator", "memory"],
)
def test_a_bad_network_gets_a_clear_error(options, message, tmp_path):
    with pytest.raises(InputError, match=message):
        arena.match(foreign(tmp_path / "bad.onnx", **options), "caller", hands=12)


def test_weights_in_another_file_are_refused_wherever_they_are_named(tmp_path):
    outside = numpy_helper.from_array(MATRIX, "far")
    onnx.external_data_helper.set_external_data(outside, "notes.txt")
    constant = helper.make_node("Constant", [], ["y"], value=outside)
    branch = helper.make_graph([constant], "branch", [], [])
    nested = helper.make_node("If", ["x"], ["y"], then_branch=branch, else_branch=branch)
    model = helper.make_model(helper.make_graph([nested], "policy", [], []))
    (tmp_path / "far.onnx").write_bytes(model.SerializeToString())
    with pytest.raises(InputError, match="keeps weights in another file"):
        load_bot(f'{tmp_path}/far.onnx(observation="cards")')


@pytest.mark.parametrize("length", [0, 5, 900])
def test_a_file_cut_short_is_refused(length, tmp_path):
    (tmp_path / "cut.onnx").write_bytes(SAMPLE.read_bytes()[:length])
    with pytest.raises(InputError, match=r"cut\.onnx: not a(n| whole) ONNX file"):
        load_bot(tmp_path / "cut.onnx")


def test_a_stored_file_joins_a_ladder_without_torch_or_telemetry(tmp_path):
    script = (
        "import os, sys; from nopeek_env import Rules, arena\n"
        f"bots = {{'cold': {str(SAMPLE)!r}, 'warm': {f'{SAMPLE}(temperature=1)'!r}}}\n"
        f"arena.ladder('ladder', bots, Rules(**{TINY.as_dict()}), hands=20)\n"
        "print(len(arena.ladder('ladder', ['caller']).ratings), 'torch' in sys.modules,"
        " os.environ['ORT_DISABLE_TELEMETRY'])"
    )
    printed = subprocess.check_output([sys.executable, "-c", script], cwd=tmp_path, text=True)
    assert printed.split() == ["3", "False", "1"]
    assert len(list(tmp_path.glob("ladder/weights/*.onnx"))) == 1


@pytest.mark.parametrize(
    ("spec", "rules"),
    [
        (SAMPLE, TINY),
        ("ppo", Rules()),
        ("ppo", Rules.from_preset("table_stakes")),
        ("ppo", GolfRules()),
    ],
    ids=["onnx", "ppo", "stakes", "golf"],
)
def test_with_a_temperature_a_policy_draws_as_its_probabilities_say(spec, rules):
    (env := BatchEnv(4, rules)).reset(seed=0)
    warm, again, cold, usual = (
        load_bot(f"{spec}{arguments}", 1, rules.game)
        for arguments in ("(temperature=4)", "(temperature=4)", "(temperature=1e-30)", "")
    )
    chances, many = warm.probabilities(env.tables), env.tables.join([env.tables] * 1500)
    drawn = warm.act_batch(many)
    shares = np.eye(rules.num_actions)[drawn].reshape(1500, 4, -1).mean(axis=0)
    np.testing.assert_allclose(shares, chances, atol=0.05)
    assert chances.max() < 0.99
    assert not chances[env.tables.action_mask == 0].any()
    np.testing.assert_array_equal(drawn, again.act_batch(many))
    np.testing.assert_array_equal(cold.probabilities(env.tables), usual.probabilities(env.tables))


def test_exploit_is_exact_for_a_policy_with_a_temperature():
    even = exploit(f"{SAMPLE}(temperature=1e6)", TINY)
    assert even.exact
    assert even.exploitability == pytest.approx(exploit("random", TINY).exploitability, abs=1e-4)


@pytest.mark.parametrize("given", ["temperature=-1", "temperature='hot'", "heat=1", "1"])
def test_a_bad_argument_is_named(given):
    with pytest.raises(InputError, match="temperature"):
        load_bot(f"{SAMPLES}/policy_v1.npz({given})")
