"""`nopeek solve` and `nopeek exploit`, and the example of a search bot."""

import dataclasses
import json
import runpy
import subprocess
import sys

import pytest

from core_helpers import ROOT, decision_points
from nopeek_env import Rules
from nopeek_env.arena import match
from nopeek_env.core.errors import InputError
from nopeek_env.solver import exploit, solve
from solver_helpers import nopeek

TINY = Rules(num_players=2, cards_per_player=2, num_ranks=3, num_suits=2, max_raises=1)
SearchBot = runpy.run_path(str(ROOT / "agents/examples/search_bot.py"))["SearchBot"]


def typed(rules):
    return [f"--rule={field}={value}" for field, value in rules.as_dict().items()]


def test_solve_prints_the_value_and_the_opening_play():
    lines = [" ".join(line.split()) for line in nopeek("solve", "--preset=mini").stdout.split("\n")]
    assert "Seat 0 makes -0.0277165 chips a hand when both play perfectly." in lines
    assert any(line.startswith("A♣ bet 2 25.0% ") and line.endswith(" -1.0000") for line in lines)


@pytest.mark.parametrize("options", [{}, {"up_card": True, "bet_sizes": (1, 3)}], ids=str)
def test_the_openings_add_up_to_the_value(options):
    rules = dataclasses.replace(TINY, **options)
    found = json.loads(nopeek("solve", *typed(rules), "--seed", 1, "--json").stdout)
    assert (found["value"], Rules(**found["rules"])) == (solve(rules).value, rules)
    played = [each["chance"] * each["values"][each["best"]] for each in found["openings"]]
    assert sum(played) == pytest.approx(found["value"], abs=1e-12)


def test_a_long_list_of_openings_is_cut_short_and_says_so():
    text = nopeek("solve", *typed(Rules(2, 2, up_card=True))).stdout
    assert text.count("%") == 13
    assert "--json has them all" in text


def test_exploit_gives_an_exact_answer_with_readable_mistakes():
    words = ("exploit", "caller", *typed(TINY), "--workers", 0)
    expected = exploit("caller", TINY, mistakes=2)
    found = json.loads(nopeek(*words, "--mistakes", 2, "--json").stdout)
    assert (found["exploitability"], found["exact"]) == (expected.exploitability, True)
    for listed, mistake in zip(found["mistakes"], expected.mistakes, strict=True):
        assert (listed["pot"], listed["cost"]) == (mistake.table.pot, mistake.cost)
        assert listed["played"] in ("check", "call")
    text = nopeek(*words).stdout
    assert f"Exploitability: {expected.exploitability:.6f} chips a hand (exact)" in text
    assert text.count("where it should") == text.count("caller is to act") == 5


def test_exploit_gives_a_lower_bound_with_an_interval_and_habits():
    words = ("exploit", "caller", "--players", 3, "--deals", 100, "--hands", 201, "--workers", 0)
    found = json.loads(nopeek(*words, "--json").stdout)
    assert (found["exact"], found["hands"], found["deals"]) == (False, 201, 100)
    assert 0 < found["ci95"][0] < found["exploitability"] < found["ci95"][1]
    assert found["nash_conv"] == pytest.approx(3 * found["exploitability"])
    habit = found["mistakes"][0]
    assert habit["ci95"][0] < habit["cost"] < habit["ci95"][1]
    text = nopeek(*words).stdout
    assert "It is a lower bound, not exact, as the game is too large" in text
    assert f"1. When {habit['situation']}, it {habit['played']}s where the response would" in text


def test_a_bot_that_ends_its_process_is_reported(tmp_path):
    (tmp_path / "quits.py").write_text(
        "import os\nclass Quits:\n    def act(self, table):\n        os._exit(0)\n"
    )
    with pytest.raises(InputError, match="Quits ended its process, with status 0"):
        nopeek("exploit", f"{tmp_path / 'quits.py'}:Quits", *typed(TINY))


def test_what_a_bot_prints_stays_out_of_the_json(tmp_path):
    (tmp_path / "chatty.py").write_text(
        "print('hello')\n"
        "class Chatty:\n"
        "    def act(self, table):\n"
        "        print('hmm')\n"
        "        return table.legal_actions[0]\n"
    )
    run = nopeek("exploit", f"{tmp_path / 'chatty.py'}:Chatty", *typed(TINY), "--json")
    assert json.loads(run.stdout)["exact"]


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("solve", "too large to solve exactly.*mini"),
        ("solve --preset heads_up", "too large.*cards_per_player=5"),
        ("exploit caller --exact", "no exact answer.*mini"),
        ("exploit caller --deals 100 --real-deals 101", "real_deals must be"),
        ("exploit caller --timeout 0", "timeout must be"),
        ("exploit caller --preset heads_up --exact", "no exact answer.*mini"),
        ("exploit caler --preset mini", "Did you mean 'caller'"),
        ("exploit caller --preset mini --hands 0", "hands must be"),
        ("exploit caller --preset mini --deals 0", "deals must be"),
        ("exploit caller --preset mini --seed -1", "seed must be"),
        ("solve --game golf", "nopeek solve does not apply to Golf"),
        ("exploit --game golf", "nopeek exploit does not apply to Golf"),
        ("odds --game golf", "nopeek odds does not apply to Golf"),
    ],
)
def test_a_refusal_names_its_cause(words, message):
    with pytest.raises(InputError, match=message):
        nopeek(*words.split())


def test_help_does_not_wait_for_the_compiler():
    script = (
        "import sys; from nopeek_env.cli import app\n"
        "for name in ('solve', 'exploit', 'odds', 'review'):\n"
        "    app([name, '--help'], standalone_mode=False)\n"
        "assert 'numba' not in sys.modules"
    )
    run = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert (run.returncode, run.stdout.count("Usage:")) == (0, 4), run.stderr


def test_the_search_bot_is_perfect_given_the_budget():
    rules = dataclasses.replace(TINY, max_raises=0)
    solution, tables = solve(rules), set(decision_points(rules, tables=10, steps=8))

    def chips_lost(bot):
        choices = ((solution.action_values(table), bot.act(table)) for table in tables)
        return sum(max(values.values()) - values[action] for values, action in choices)

    assert chips_lost(SearchBot(budget=1e12)) < 1e-9 < chips_lost(SearchBot(budget=0))


def test_the_search_bot_beats_a_caller_and_plays_at_a_full_table():
    assert match(SearchBot(), "caller", "mini", hands=100).ci95[0] > 0
    for table in decision_points(Rules.from_preset("baseball"), tables=2, steps=10):
        assert SearchBot().act(table) in table.legal_actions
