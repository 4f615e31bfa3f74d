"""`load_bot` in all its forms, and the weights file."""

import io
import json
import sys
import zipfile
from pathlib import Path

import gymnasium
import numpy as np
import pytest

from core_helpers import MIXES, SAMPLES, constant_policy, decision_points, search
from nopeek_env import Action, Rules, Tables, load_bot
from nopeek_env.bots import weights as weights_file
from nopeek_env.bots.policy import UntrainedRulesWarning
from nopeek_env.bots.weights import load_weights
from nopeek_env.core.errors import InputError

CHECK, BET, CALL, RAISE, FOLD = Action
MINI = MIXES["mini"]
SAMPLE = SAMPLES / "policy_v1.npz"
BOTS = """
class Folder:
    def act(self, table):
        return 4

class Seeded(Folder):
    def __init__(self, seed=7):
        self.seed = seed

class Fussy(Folder):
    def __init__(self, size):
        pass

class Quitter(Folder):
    def __init__(self):
        raise SystemExit(3)

class Idle:
    pass

def make():
    return Seeded(1)
"""


@pytest.fixture(autouse=True)
def _in_a_folder_of_bots(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    Path("my_bots.py").write_text(BOTS)
    Path("broken.py").write_text("class Bot(:")
    yield
    sys.modules.pop("my_bots", None)


@pytest.mark.parametrize(
    "spec", ["my_bots.py:Folder", "my_bots:Folder", " ./my_bots.py:Folder ", "my_bots.py:make"]
)
def test_a_bot_loads_from_a_file_or_a_module(spec):
    assert load_bot(spec, seed=3).act(None) == FOLD


def test_a_name_may_be_in_any_case():
    assert type(load_bot("Caller")) is type(load_bot("nopeek_agents.baselines:CallerBot"))


def test_a_class_gets_the_seed_if_it_takes_one():
    assert [load_bot("my_bots:Seeded", seed).seed for seed in (3, None)] == [3, 7]


def test_files_of_one_name_stay_apart_and_an_edit_is_seen():
    Path("other").mkdir()
    Path("other/my_bots.py").write_text(BOTS.replace("return 4", "return 0"))
    assert load_bot("my_bots.py:Folder").act(None) == FOLD
    assert load_bot("other/my_bots.py:Folder").act(None) == CHECK
    Path("my_bots.py").write_text(BOTS.replace("return 4", "return 1"))
    assert load_bot("my_bots.py:Folder").act(None) == BET


def test_a_file_saved_on_windows_loads():
    Path("windows.py").write_text(BOTS, encoding="utf-8-sig", newline="\r\n")
    assert load_bot("windows.py:Folder").act(None) == FOLD


def test_a_subclass_that_overrides_act_is_not_bypassed_by_its_parents_batch():
    class Timid(type(load_bot("maniac"))):
        def act(self, table):
            return FOLD

    env = gymnasium.make("nopeek_env:NoPeek-v0", num_players=2, seat=1, opponents=Timid())
    env.reset(seed=0)
    assert env.unwrapped.table.folded == (True, False)


@pytest.mark.parametrize(
    ("spec", "message"),
    [
        ("heuristc", "Did you mean 'heuristic'"),
        ("", "Choose from: .*caller"),
        ("my_bots.py", "has several bots, Seeded, Fussy and Quitter"),
        ("my_bots.py:Foldr", "Did you mean 'Folder'"),
        ("my_bots.py:Idle", r"no act\(table\)"),
        ("my_bots.py:Fussy", "could not be made: TypeError"),
        ("my_bots.py:Quitter", "could not be made: SystemExit"),
        ("missing.py:Bot", "does not exist"),
        ("no_such_bots:Bot", "No module named 'no_such_bots'"),
        ("broken.py:Bot", "SyntaxError"),
        ("missing.npz", "cannot read the weights file missing.npz"),
        ("\ud800.npz", "is not a bot's name"),
        ("model.zip", "nopeek convert"),
        pytest.param("x" * 5_000, "is not a bot's name", id="long"),
        (None, "is not a bot's name"),
    ],
)
def test_a_bad_bot_is_refused_with_the_cause(spec, message):
    with pytest.raises(InputError, match=message):
        load_bot(spec)


def policy(*arguments, **changes):
    constant_policy(*arguments, **changes).save(Path("policy.npz"))
    return load_bot(Path("policy.npz"))


def test_a_policy_plays_the_legal_action_that_it_rates_highest():
    bot = policy([0, 2, 1, 3, -1])
    moves = ("Kh", "Kh bet", "Kh bet raise raise raise")
    assert [bot.act(search(MINI, each)) for each in moves] == [BET, RAISE, CALL]


def test_a_policy_trained_without_open_folds_makes_none():
    bot = policy([1, 0, 0, 0, 9], open_folds=False)
    assert [bot.act(search(MINI, each)) for each in ("Kh", "Kh bet")] == [CHECK, FOLD]


@pytest.mark.parametrize(("activation", "expected"), [("relu", 7), ("tanh", 1 + 3 * np.tanh(2))])
def test_the_activation_applies_to_every_layer_but_the_last(activation, expected):
    layers = [([[1, -1]], [1, 1]), ([[3], [5]], [1])]
    layers = [(np.float32(matrix), np.float32(bias)) for matrix, bias in layers]
    weights = constant_policy([0], layers=layers, activation=activation)
    assert weights.forward(np.float32([[1]])).item() == pytest.approx(expected)


def test_a_policy_sees_equities_as_sharp_as_its_file_asks():
    tables = Tables.of(decision_points(Rules(), tables=8, steps=5))
    truth = tables.equity(50_000)[np.arange(len(tables)), tables.to_act]
    errors = {}
    for run_outs in (256, 16_384):
        weights = constant_policy([0] * 5, Rules(), "features", run_outs=run_outs)
        weights.save(Path("policy.npz"))
        seen = tables.observe(load_bot("policy.npz").layout)
        errors[run_outs] = np.abs(seen[:, 0] - truth).mean()
        assert np.array_equal(seen, tables.observe("features")) == (run_outs == 256)
    assert errors[16_384] < errors[256] / 3


def test_a_policy_warns_of_rules_that_it_was_not_trained_for():
    bot = policy([0, 1, 0, 0, 0], layout="features")
    with pytest.warns(UntrainedRulesWarning, match="num_players=6"):
        assert bot.act(search(Rules(bet_sizes=(1, 2)), "Kh")) == BET


def test_a_policy_of_cards_refuses_another_table_size():
    with pytest.raises(InputError, match="cannot play at a table of 6"):
        policy([0] * 5).act(search(Rules(), "Kh"))


def test_a_file_of_the_first_format_still_plays():
    assert [Rules(**each) for each in load_weights(SAMPLE).rules] == [MINI]
    assert load_bot(SAMPLE).act(search(MINI, "Kh")) == BET


def rewritten(metadata=(), **changes):
    """The sample with some arrays or metadata changed; None removes an array."""
    with np.load(SAMPLE) as file:
        arrays = dict(file)
    if metadata is None:
        changes["metadata"] = None
    else:
        arrays["metadata"] = json.dumps(json.loads(arrays["metadata"].item()) | dict(metadata))
    buffer = io.BytesIO()
    np.savez(buffer, **{key: each for key, each in (arrays | changes).items() if each is not None})
    return buffer.getvalue()


def zipped(content):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("weight_0.npy", content)
    return buffer.getvalue()


def header_alone(shape):
    buffer = io.BytesIO()
    header = {"descr": "<f4", "fortran_order": False, "shape": shape}
    np.lib.format.write_array_header_1_0(buffer, header)
    return buffer.getvalue()


def with_an_impossible_character():
    arrays, buffer = dict(np.load(SAMPLE)), io.BytesIO()
    text = arrays["metadata"]
    text.reshape(1).view(np.uint32)[text.item().index("max_raises")] = 0x1000072
    np.savez(buffer, **arrays)
    return buffer.getvalue()


BAD_FILES = [
    ("metadata is damaged", with_an_impossible_character),
    ("truncated or damaged", lambda: b""),
    ("truncated or damaged", lambda: SAMPLE.read_bytes()[:-30]),
    ("pickled objects", lambda: rewritten(bias_0=np.array([{}], object))),
    ("not the size that it claims", lambda: zipped(header_alone((10**6, 10**6)))),
    ("too large", lambda: zipped(bytes(2**21))),
    ("too large", lambda: bytes(2**21)),
    ("too many arrays", lambda: rewritten(**{f"spare_{index}": 0 for index in range(70)})),
    ("no metadata", lambda: rewritten(None)),
    ("needs a newer nopeek-env", lambda: rewritten({"format_version": 2})),
    ("`bool`.*open_folds", lambda: rewritten({"open_folds": "no"})),
    ("<= 16384.*run_outs", lambda: rewritten({"run_outs": 10**9})),
    ("length >= 1.*rules", lambda: rewritten({"rules": []})),
    ("unknown activation", lambda: rewritten({"activation": "gelu"})),
    ("bias_0 is missing", lambda: rewritten(bias_0=None)),
    ("does not hold floats", lambda: rewritten(bias_0=np.zeros(5, int))),
    ("mismatched shapes", lambda: rewritten(bias_0=np.zeros(4))),
    ("mismatched shapes", lambda: rewritten(weight_1=np.zeros((4, 5)), bias_1=np.zeros(5))),
    ("non-finite", lambda: rewritten(bias_0=np.full(5, np.nan))),
    ("non-finite", lambda: rewritten(bias_0=np.full(5, 1e300))),
    ("critic network", lambda: rewritten({"kind": "critic"})),
    ("expert.s file does not match", lambda: rewritten({"kind": "value"})),
    ("for golf", lambda: rewritten({"game": "golf"})),
    ("unknown observation", lambda: rewritten({"observation": "pixels"})),
    ("observation layout", lambda: rewritten({"layout": "0" * 12})),
    ("observation layout", lambda: rewritten(weight_0=np.zeros((3, 5)))),
    ("number of actions", lambda: rewritten({"rules": [MINI.as_dict() | {"bet_sizes": [1, 2]}]})),
    ("num_players must be", lambda: rewritten({"rules": [{"num_players": 9}]})),
    ("unknown option 'cls'", lambda: rewritten({"rules": [{"cls": 1}]})),
]


@pytest.mark.parametrize(("message", "content"), BAD_FILES, ids=[each[0] for each in BAD_FILES])
def test_bad_weights_are_refused_with_the_file_and_the_cause(message, content, monkeypatch):
    monkeypatch.setattr(weights_file, "MAX_BYTES", 2**20)
    Path("bad.npz").write_bytes(content())
    with pytest.raises(InputError, match=f"bad.npz.*{message}"):
        load_bot("bad.npz")


def test_a_failed_save_keeps_the_old_file(monkeypatch):
    def full_disk(file, **arrays):
        file.write(b"half")
        raise OSError("No space left on device")

    policy([0] * 5)
    before = Path("policy.npz").read_bytes()
    monkeypatch.setattr(np, "savez_compressed", full_disk)
    with pytest.raises(OSError, match="No space"):
        policy([1] * 5)
    assert Path("policy.npz").read_bytes() == before
    assert not list(Path().glob(".*"))


def test_a_class_made_for_the_other_game_is_refused():
    with pytest.raises(InputError, match="is a bot for golf, not for no_peek"):
        load_bot("nopeek_agents.golf:RandomBot")
