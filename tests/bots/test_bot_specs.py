"""`NAME=SPEC`, literal arguments, and bots whose neighbours have the same names."""

import contextlib
import sys
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from arena_helpers import TINY
from nopeek_env import arena, load_bot
from nopeek_env.bots.specs import parse_spec, split_specs
from nopeek_env.core.errors import InputError

KEEPS = """
class Keeps:
    def __init__(self, margin=0, seed=None, **others):
        self.given = margin, seed, others

    def act(self, table):
        return 2 if table.to_call else 0
"""
IMPORTS = {
    "at the top": "import helper\ndef choose(table): return helper.choose(table)",
    "late": "def choose(table):\n    from helper import choose\n    return choose(table)",
    "through another": "from middle import choose",
    "from a folder": "import lib.style\ndef choose(table): return lib.style.choose(table)",
    "by name": "from importlib import import_module as get\nchoose = get('helper').choose",
    "after changing the path": (
        "import os, sys\nsys.path.insert(0, os.path.dirname(__file__))\n"
        "def choose(table):\n    import helper\n    return helper.choose(table)"
    ),
}


@pytest.fixture(autouse=True)
def _in_a_new_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", sys.path.copy())
    Path("bot.py").write_text(KEEPS)
    yield
    for name in ("helper", "middle", "lib", "lib.style"):
        sys.modules.pop(name, None)


def write_bot(folder, imports, facing_a_bet):
    Path(folder, "lib").mkdir(parents=True)
    choice = f"def choose(table): return {facing_a_bet} if table.to_call else 1"
    files = {
        "bot.py": f"{imports}\nclass Bot:\n    def act(self, table): return choose(table)",
        "middle.py": IMPORTS["late"],
        "helper.py": choice,
        "lib/style.py": choice,
    }
    for name, code in files.items():
        Path(folder, name).write_text(code)
    return f"{folder}/bot.py:Bot"


@pytest.mark.parametrize(
    ("imports", "workers"), [*((each, 0) for each in IMPORTS), ("through another", 1)]
)
def test_two_bots_each_get_their_own_helper(imports, workers):
    bots = write_bot("calls", IMPORTS[imports], 2), write_bot("folds", IMPORTS[imports], 4)
    calls, folds = arena.match(*bots, TINY, hands=100, workers=workers).bots
    assert calls.style["folds"] == folds.style["calls"] == 0 < folds.style["folds"]


def test_a_bots_helper_comes_before_the_working_folders_but_not_before_a_library(monkeypatch):
    monkeypatch.syspath_prepend(".")
    Path("helper.py").write_text("raise ImportError('not this one')")
    imports = "import numpy, random\nfrom arena_helpers import TINY\nfrom helper import choose"
    spec = write_bot("mine", imports, 2)
    Path("mine/arena_helpers").mkdir()
    for name in ("numpy", "random"):
        Path("mine", f"{name}.py").write_text("raise ImportError('nor this')")
    assert arena.match(spec, "caller", TINY, hands=4).hands == 4


@pytest.mark.parametrize(
    ("spec", "given"),
    [
        ("bot.py:Keeps()", (0, 7, {})),
        ("tight = bot.py:Keeps(margin=-0.1)", (-0.1, 7, {})),
        ("bot.py:Keeps(1, 2)", (1, 2, {})),
        ("bot.py:Keeps(seed=3, file='a=b:c,(d).npz')", (0, 3, {"file": "a=b:c,(d).npz"})),
        ("bot.py:Keeps(other='x.py:Y(1)')", (0, 7, {"other": "x.py:Y(1)"})),
        ("bot.py:Keeps(sizes=[1, (2, None)], on=True)", (0, 7, {"sizes": [1, (2, None)], "on": 1})),
    ],
)
def test_a_class_takes_literal_arguments(spec, given):
    assert load_bot(spec, seed=7).given == given


@pytest.mark.parametrize(
    ("text", "name", "spec"),
    [
        ("equity", "equity", "equity"),
        ("old (v2)=equity", "old (v2)", "equity"),
        ("a=my.module:Bot(x=1)", "a", "my.module:Bot(x=1)"),
        ("x=0.1=bot.py:Keeps(x=0.1)", "x=0.1", "bot.py:Keeps(x=0.1)"),
        ("lr=0.1/policy.npz", "lr=0.1/policy.npz", "lr=0.1/policy.npz"),
        ("slow=lr=0.1/policy.npz", "slow", "lr=0.1/policy.npz"),
        ("lr=0.1/bot.py:Bot(a=1)", "lr=0.1/bot.py:Bot(a=1)", "lr=0.1/bot.py:Bot(a=1)"),
        ("runs/lr=0.2/policy.npz", "runs/lr=0.2/policy.npz", "runs/lr=0.2/policy.npz"),
        ("a=copy(2)/bot.py:Bot", "a", "copy(2)/bot.py:Bot"),
        ("a=copy(2)/bot.py:Bot(1)", "a", "copy(2)/bot.py:Bot(1)"),
        (r"a=C:\bots\policy(1).npz", "a", r"C:\bots\policy(1).npz"),
    ],
)
def test_a_name_comes_before_an_equals_sign_unless_the_text_is_a_file(text, name, spec):
    Path("lr=0.1").mkdir()
    Path("lr=0.1/policy.npz").touch()
    Path("lr=0.1/bot.py").touch()
    assert (parse_spec(text).name, str(parse_spec(text))) == (name, spec)


@pytest.mark.parametrize(
    ("spec", "cause"),
    [
        ("bot.py:Keeps(open('made', 'w'))", "as a Python literal"),
        ("bot.py:Keeps(style=tight)", "style='tight'"),
        ("bot.py:Keeps(margin=1", "cannot read the arguments"),
        ("bot.py:Keeps(a=1, a=2)", "give each once"),
        ("bot.py:Keeps(**{'a': 1})", "cannot read the arguments"),
        ("bot.py:Keeps(1)(2)", "cannot read the arguments"),
        ("bot.py:Keeps(1, 2, 3)", "could not be made: TypeError"),
        ("policy.npz(1)", "takes its arguments by name"),
        ("=caller", "is not NAME=BOT"),
        ("mine=", "is not NAME=BOT"),
    ],
)
def test_a_bad_spec_is_refused_and_nothing_in_it_is_run(spec, cause):
    with pytest.raises(InputError, match=cause):
        load_bot(spec)
    assert not Path("made").exists()


def test_names_and_arguments_reach_a_tournament_and_its_workers():
    bots = ["a=bot.py:Keeps(1)", "bot.py:Keeps(margin=2)", "b=caller"]
    result = arena.tournament(bots, TINY, hands=12, workers=1)
    assert set(result.head_to_head) == {"a", "bot.py:Keeps(margin=2)", "b"}


def test_a_list_is_split_at_commas_outside_parentheses():
    listed = "caller=2, a=bot.py:B(1, (2, 3), s='),(')=0.5,Bob's.npz,maniac"
    parts = ["caller=2", "a=bot.py:B(1, (2, 3), s='),(')=0.5", "Bob's.npz", "maniac"]
    assert split_specs(listed) == parts


pieces = *"=:(),'\"/\\ ~[]{}*-#\n\0", "a", "1", "bot.py", ".npz", "1e999", "\ud800", "(" * 300


@given(st.lists(st.sampled_from(pieces), max_size=10).map("".join) | st.text())
def test_any_text_is_a_spec_or_is_refused(text):
    assert split_specs(text)
    for each in (text, f"bot.py:B({text})", f"name=bot.py:B(a={text})"):
        with contextlib.suppress(InputError):
            spec = parse_spec(each)
            assert spec.absolute().values() == spec.values()


literals = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats(-1e9, 1e9) | st.text(max_size=8),
    lambda inner: st.lists(inner, max_size=3) | st.tuples(inner, inner),
    max_leaves=5,
)


@given(literals, literals)
def test_any_literal_comes_through(first, second):
    spec = parse_spec(f"name=bot.py:B({first!r}, key={second!r})")
    assert (spec.name, spec.values()) == ("name", ([first], {"key": second}))
