"""Every input to a parser gives a result or an InputError.

For longer: pytest tests/package/test_fuzzing.py --hypothesis-profile=long
"""

import contextlib
import functools
import io
import json
import sys
import zipfile

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import nopeek_env
from core_helpers import EVERY_OPTION, MIXES, SAMPLES, search
from nopeek_env import Rules, hand_strength, load_bot
from nopeek_env.bots.policy import PolicyBot
from nopeek_env.bots.weights import parse_weights
from nopeek_env.core.errors import InputError
from nopeek_env.core.files.rules_file import parse_rules_file, rules_from_options
from nopeek_env.history import Hand
from nopeek_env.history.reading import lines_in

RULES_FILE = (SAMPLES / "house_rules.toml").read_bytes()
WEIGHTS_FILE = (SAMPLES / "policy_v1.npz").read_bytes()
with zipfile.ZipFile(io.BytesIO(WEIGHTS_FILE)) as archive:
    MEMBERS = {name: archive.read(name) for name in archive.namelist()}
METADATA = json.loads(np.load(io.BytesIO(MEMBERS["metadata.npy"])).item())
refusable = contextlib.suppress(InputError)


def joined(*pieces):
    return st.lists(st.sampled_from(pieces), max_size=6).map("".join)


def any_json(leaves, keys):
    return st.recursive(
        st.none() | st.booleans() | st.integers() | st.integers(0, 8) | st.floats() | leaves,
        lambda inner: st.lists(inner, max_size=3) | st.dictionaries(keys, inner, max_size=3),
        max_leaves=6,
    )


@st.composite
def damaged(draw, original, reach=None):
    data = bytearray(original)
    for _ in range(draw(st.integers(1, 3))):
        start = draw(st.integers(0, reach or len(data)))
        patch = draw(st.binary(max_size=4))
        data[start : start + draw(st.sampled_from([len(patch)] * 3 + [0, 9]))] = patch
    return bytes(data)


card_text = joined(*"2TKAkchs♥♤ ,;", "10", "Kh", "Ac", "\ufe0f", "\0", "\ud800", "İ") | st.text()
value_text = joined(
    *"0139-+.,;_ e\"'[](){}=#\\\n²٣", "true", "No", "inf", "nan", "1e999", "0x", "1979-05-27",
    "07:32:00", "mini", "9" * 30, "\ud800",
)  # fmt: skip
field_names = st.sampled_from(
    [*Rules.__match_args__, "preset", "format_version", "rules", "cls", "self", ""]
)


@given(any_json(card_text, card_text), card_text)
def test_cards(cards, wild_ranks):
    for wilds in ("", wild_ranks):
        with refusable:
            assert hand_strength(cards, wilds) >= 0


@given(st.lists(card_text, min_size=2, max_size=2) | any_json(card_text, card_text), card_text)
def test_stacked_deals(deal, stock):
    env = nopeek_env.env(num_players=2, cards_per_player=1)
    with refusable:
        env.reset(options={"deal": deal, "stock": stock})
        assert env.table.to_act == 0


@given(st.dictionaries(field_names, any_json(card_text, field_names), max_size=3))
def test_rules(options):
    with refusable:
        rules = Rules(**options)
        assert Rules(**rules.as_dict()) == rules


def toml_lines(lines):
    text = "\n".join(f"{name} = {value}" for name, value in lines)
    return text.encode(errors="surrogatepass")


toml_values = value_text | any_json(card_text, field_names).map(json.dumps)


@given(
    st.lists(st.tuples(field_names, toml_values), max_size=2).map(toml_lines)
    | damaged(RULES_FILE)
    | st.binary()
)
def test_rules_files(data):
    with refusable:
        assert Rules.from_preset(**parse_rules_file(data, Rules)).deck


@given(st.tuples(field_names, value_text | card_text).map("=".join) | st.text())
def test_rule_assignments(text):
    with refusable:
        assert rules_from_options(Rules, assignments=[text]).deck


def repacked(name, content):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for member, data in (MEMBERS | {name: content}).items():
            archive.writestr(member, data)
    return buffer.getvalue()


def with_metadata(changes):
    buffer = io.BytesIO()
    np.save(buffer, json.dumps(METADATA | changes))
    return repacked("metadata.npy", buffer.getvalue())


metadata_values = any_json(st.text(), field_names)


@pytest.mark.filterwarnings("ignore")  # Of untrained rules, and NumPy's of odd headers.
@given(
    damaged(WEIGHTS_FILE)
    | st.one_of(
        st.builds(repacked, st.just(name), damaged(data, reach))
        for name, data in MEMBERS.items()
        for reach in (128, None)  # An array's header is its first 128 bytes.
    )
    | st.dictionaries(st.sampled_from(list(METADATA)), metadata_values, max_size=2).map(
        with_metadata
    )
)
def test_weights(data):
    table = search(MIXES["mini"], "Kh")
    with refusable:
        assert PolicyBot(parse_weights(data), "fuzzed").act(table) in table.legal_actions


@functools.cache
def history_line():
    env, actions = nopeek_env.env(EVERY_OPTION), []
    env.reset(seed=0)
    while not env.table.is_over:
        actions.append(env.table.legal_actions[len(actions) % 3 == 0])
        env.step(actions[-1])
    return Hand.of(env.table, "abcd", actions).to_line().encode()


@st.composite
def edited(draw, document):
    """A JSON document with one value, at any depth, replaced, removed or repeated."""
    keys = list(document) if isinstance(document, dict) else list(range(len(document)))
    key, changed = draw(st.sampled_from(keys)), document.copy()
    change = draw(st.sampled_from(["descend"] * 4 + ["replace", "remove", "repeat"]))
    if change == "descend" and isinstance(document[key], dict | list) and document[key]:
        changed[key] = draw(edited(document[key]))
    elif change == "remove":
        del changed[key]
    elif change == "repeat" and isinstance(changed, list):
        changed.append(changed[key])
    else:
        words = st.sampled_from(["check", "fold", "raise 9", "2c", *EVERY_OPTION.deck])
        changed[key] = draw(words | any_json(card_text, field_names))
    return changed


@given(
    st.deferred(lambda: edited(json.loads(history_line())).map(json.dumps).map(str.encode))
    | st.deferred(lambda: damaged(history_line()))
    | st.binary()
)
def test_histories(data):
    with refusable:
        for line in lines_in(data):
            hand = line.hand()
            assert sum(hand.results) == pytest.approx(0, abs=0.05)
            assert [again.hand() for again in lines_in(hand.to_line().encode())] == [hand]


@pytest.fixture(scope="module")
def bot_folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("bots")
    (folder / "fuzzed_bot.py").write_text("class Bot:\n    def act(self, table): return 0\nn = 1")
    (folder / "fuzzed_bot.npz").write_bytes(WEIGHTS_FILE)
    (folder / "fuzzed_folder.py").mkdir()
    (folder / "fuzzed_folder.npz").mkdir()
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(folder)
        patch.syspath_prepend(folder)
        yield
    sys.modules.pop("fuzzed_bot", None)


# Every spec starts with a name of this test's own, so that it can reach nothing else.
@pytest.mark.usefixtures("bot_folder")
@given(
    st.sampled_from(["fuzzed_bot", "fuzzed_folder", "fuzzed_missing"]),
    joined(".py", ".PY", ".npz", ".zip", ":", ":Bot", ".py:Bot", "n", ".act", *". \0\n\ud800é"),
)
def test_bot_specs(name, rest):
    with refusable:
        assert callable(load_bot(name + rest, seed=0).act)
