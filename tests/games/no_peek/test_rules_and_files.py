"""`Rules`, its limits, rules files and `--rule`."""

import pickle
import sys
from pathlib import Path

import numpy as np
import pytest

from core_helpers import EVERY_OPTION, SAMPLES
from nopeek_env import Rules
from nopeek_env.cli.running import new_app, run
from nopeek_env.core.errors import InputError
from nopeek_env.core.files.rules_file import rules_from_options
from nopeek_env.core.files.toml_files import MAX_FILE_BYTES

SAMPLE = SAMPLES / "house_rules.toml"
TEXT = SAMPLE.read_text()
FRIDAY = Rules(
    num_players=5,
    ante=2,
    bet_sizes=(2, 5, 10),
    split_ties=True,
    open_fold=False,
    wild_ranks="39J",
    bonus_ranks="4",
)


@pytest.fixture
def read(tmp_path):
    def read(content):
        path = tmp_path / "house.toml"
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return rules_from_options(Rules, file=path)

    return read


def test_the_defaults_and_presets_are_the_published_ones():
    assert Rules() == Rules(6, 7, 13, 4, 1, (2,), 3, True, True, False, False, "", "")
    assert Rules.from_preset("classic") == Rules()
    assert Rules.from_preset("Heads-Up") == Rules(num_players=2)
    assert Rules.from_preset("five_card") == Rules(cards_per_player=5)
    assert Rules.from_preset("baseball") == Rules(wild_ranks="39", bonus_ranks="4")
    assert Rules.from_preset("mini") == Rules(2, 4, num_ranks=4, num_suits=3)


def test_a_short_deck_keeps_the_highest_ranks_and_the_first_suits():
    assert set(Rules(2, 1, num_ranks=2, num_suits=2).deck) == {"Kc", "Ac", "Kd", "Ad"}


def test_rules_that_mean_the_same_are_equal_and_survive_copying():
    typed = Rules(num_players=np.int8(3), bet_sizes=[2, 4], wild_ranks="9, 3 10", up_card=np.True_)
    assert typed == Rules(num_players=3, bet_sizes=(2, 4), wild_ranks="39T", up_card=True)
    assert Rules(**EVERY_OPTION.as_dict()) == pickle.loads(pickle.dumps(EVERY_OPTION))


@pytest.mark.parametrize(
    ("field", "low", "high"),
    [
        ("num_players", 2, 7),
        ("cards_per_player", 1, 7),
        ("num_ranks", 2, 13),
        ("num_suits", 1, 4),
        ("ante", 1, 10_000),
        ("max_raises", 0, 25),
        ("bet_sizes", 1, 10_000),
    ],
)
def test_each_limit_is_allowed_and_one_past_it_is_refused(field, low, high):
    small = {"num_players": 2, "cards_per_player": 1}
    assert Rules(**small | {field: low}) != Rules(**small | {field: high})
    for value in (low - 1, high + 1, 10**5000, low + 0.5, str(low), True, None):
        with pytest.raises(InputError, match=f"{field} must be a whole number from {low} to"):
            Rules(**small | {field: value})


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"num_ranks": 10}, "needs 42 cards, but .* make 40"),
        ({"num_players": 4, "num_ranks": 7, "up_card": True}, "and up_card needs 29 cards"),
        ({"bet_sizes": ()}, "1 to 8 sizes"),
        ({"bet_sizes": range(1, 10)}, "1 to 8 sizes"),
        ({"bet_sizes": (4, 2)}, "ascending"),
        ({"bet_sizes": (2, 2)}, "no repeats"),
        ({"up_card": "false"}, "up_card must be true or false"),
        ({"bonus_ranks": "4x"}, "bonus_ranks must be ranks from 23456789TJQKA"),
        ({"cards_per_player": 1, "num_ranks": 2, "wild_ranks": "K", "up_card": True}, "ever beat"),
        ({"anti": 2}, "Did you mean 'ante'"),
        ({"self": 2}, "unknown option"),
    ],
)
def test_impossible_rules_are_refused_with_the_cause(options, message):
    with pytest.raises(InputError, match=message):
        Rules(**options)


def test_the_sample_file_reads():
    assert rules_from_options(Rules, file=SAMPLE) == FRIDAY


SAVED_AS = {
    "byte_order_mark_and_crlf": TEXT.replace("\n", "\r\n").encode("utf-8-sig"),
    "utf_16": TEXT.encode("utf-16"),
    "utf_16_without_a_mark": TEXT.encode("utf-16-le"),
    "windows_1252": TEXT.replace("'", "’").encode("cp1252"),
    "old_mac": TEXT.replace("\n", "\r"),
    "dos_end_of_file": TEXT + "\x1a",
    "upper_case": TEXT.upper(),
    "title_case": TEXT.title(),
    "curly_quotes": TEXT.replace('= "', "= “").replace('"', "”"),
    "hyphens": TEXT.replace("_", "-"),
    "under_a_heading": "[rules]\n" + TEXT,
    "partly_under_a_heading": TEXT.replace("ante =", "[rules]\nante ="),
    "numbers_as_text": TEXT.replace("= 5", '= "5"').replace("[2, 5, 10]", '"2, 5, 10"'),
    "whole_floats": TEXT.replace("= 2\n", "= 2.0\n"),
    "ranks_as_a_list": TEXT.replace('"39J"', '[9, 3, "J"]'),
    "yes_and_no": TEXT.replace("true", '"Yes"').replace("false", "0"),
}


@pytest.mark.parametrize("name", SAVED_AS)
def test_a_file_as_people_save_it_reads_like_a_clean_one(read, name):
    assert read(SAVED_AS[name]) == FRIDAY


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("anti = 2", "house.toml: unknown rules field 'anti'. Did you mean 'ante'"),
        ("ante = 0", "ante must be a whole number from 1 to 10,000, not 0"),
        ("ante = 1.5", "ante must be a whole number"),
        ("ante = 1\nANTE = 2", "'ante = 2'. Set each field once"),
        ("up-card = true\nup_card = false", "up_card is set twice"),
        ("ante = 1\n[rules]\nante = 2", "ante is set twice"),
        ('up_card = "maybe"', "up_card must be true or false"),
        ("ante = 1\npreset = baseball", "line 2.*text in quotes"),
        ('preset = "softball"', "Did you mean 'baseball'"),
        ('bet_sizes = "1,000"', "thousands separators"),
        ("", "house.toml: the rules file is empty"),
        ("\ufeff\r\n", "is empty"),
        ("format_version = 2", "this release reads 1"),
        ("format_version = 2\njokers = true", "this release reads 1"),
        pytest.param("ante = " + "9" * 5_000, "too long", id="long number"),
        pytest.param("ante = " + "[" * 5_000, "deeply nested", id="deep list"),
        pytest.param("a." * 30_000 + "a = 1", "too long", id="deep key"),
        pytest.param("#" * (MAX_FILE_BYTES + 1), "at most 64 KiB", id="large file"),
    ],
)
def test_a_bad_file_names_the_field_and_what_is_allowed(read, content, message):
    with pytest.raises(InputError, match=message):
        read(content)


def test_a_missing_file_or_a_folder_is_refused(tmp_path):
    for path in (tmp_path / "missing.toml", tmp_path):
        with pytest.raises(InputError, match="cannot read the rules file"):
            rules_from_options(Rules, file=path)


def test_a_file_overrides_the_preset_and_flags_override_the_file():
    rules = rules_from_options(
        Rules, "five_card", SAMPLE, players=3, assignments=["ante=4", "ante=7"]
    )
    assert (rules.cards_per_player, rules.bonus_ranks, rules.wild_ranks) == (5, "", "39J")
    assert (rules.num_players, rules.ante) == (3, 7)
    assert rules_from_options(Rules, players=3, assignments=["num_players=4"]).num_players == 4


@pytest.mark.parametrize(
    ("typed", "options"),
    [
        ("Max-Raises = 1", {"max_raises": 1}),
        ("bet_sizes=1,2,4", {"bet_sizes": (1, 2, 4)}),
        ("bet_sizes=[1, 2]", {"bet_sizes": (1, 2)}),
        ("bet_sizes=(5,)", {"bet_sizes": (5,)}),
        ("up_card=TRUE", {"up_card": True}),
        ("open_fold=no", {"open_fold": False}),
        ("wild_ranks=39", {"wild_ranks": "39"}),
        ("wild_ranks='10,j'", {"wild_ranks": "TJ"}),
        ("wild_ranks=", {}),
    ],
)
def test_an_assignment_reads_as_typed(typed, options):
    assert rules_from_options(Rules, assignments=[typed]) == Rules(**options)


@pytest.mark.parametrize(
    ("typed", "message"),
    [("ante", "FIELD=VALUE"), ("players=3", "'num_players'"), ("ante=two", "whole number")],
)
def test_a_bad_assignment_is_refused(typed, message):
    with pytest.raises(InputError, match=message):
        rules_from_options(Rules, assignments=[typed])


def test_a_command_prints_a_mistake_as_plain_text_with_no_traceback(monkeypatch, capsys):
    app = new_app()
    app.command("read")(lambda: rules_from_options(Rules, file=Path("\x1b[2J.toml")))
    monkeypatch.setattr(sys, "argv", ["nopeek"])
    monkeypatch.setattr("warnings.formatwarning", None)  # `run` replaces it.
    with pytest.raises(SystemExit, match="2"):
        run(app)
    said = capsys.readouterr().err
    assert said.startswith(r"error: cannot read the rules file \x1b[2J.toml")
    assert said.count("\n") == 1
