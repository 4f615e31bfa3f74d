"""`exec:COMMAND` and `nopeek pipe`: the protocol, and processes that break it."""

import contextlib
import json
import os
import shlex
import sys
import textwrap
import time
from pathlib import Path

import psutil
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from arena_helpers import BLOCK, MINI, TINY
from core_helpers import decision_points, rule_mixes, stakes_mixes
from nopeek_env import Rules, Table, arena, load_bot
from nopeek_env.bots.entrants import Entrant
from nopeek_env.bots.piping import answers
from nopeek_env.bots.processes import ProcessError
from nopeek_env.bots.specs import parse_spec
from nopeek_env.golf import GolfRules, GolfTable

PROGRAM = """\
import json, os, subprocess, sys, time
print(os.getpid(), file=open("pids", "a"))
for line in sys.stdin:
    print(line, end="", file=open("heard", "a"))
    if tables := json.loads(line).get("tables"):
        answer = [table["legal_actions"][0] for table in tables]
{step}
        print(json.dumps(answer), flush=True)
open("closed", "w")
"""


@pytest.fixture(autouse=True)
def _in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def program(step=""):
    """A bot that checks or calls, after this step."""
    Path("bot.txt").write_text(PROGRAM.format(step=textwrap.indent(step, " " * 8)))
    return f"mine=exec:{shlex.join([sys.executable, '-S', 'bot.txt'])}"


def piped(bot):
    return f"{bot}=exec:{shlex.join([sys.executable, '-m', 'nopeek_env', 'pipe', bot])}"


def survivors():
    """A killed process takes a moment to die."""
    deadline = time.monotonic() + 10
    while (found := list(filter(is_alive, pids()))) and time.monotonic() < deadline:
        time.sleep(0.01)
    return found


def is_alive(pid):
    with contextlib.suppress(psutil.NoSuchProcess):
        return psutil.Process(pid).status() != psutil.STATUS_ZOMBIE


def pids():
    return list(map(int, Path("pids").read_text().split()))


@pytest.mark.parametrize(
    ("text", "name", "command"),
    [
        ("exec:node a.js", None, "node a.js"),
        ("exec:env A=1 ./bot (x).py", None, "env A=1 ./bot (x).py"),
        ("lr=0.1 = exec:nopeek pipe a=exec:b.npz", "lr=0.1", "nopeek pipe a=exec:b.npz"),
    ],
)
def test_all_that_follows_exec_is_the_command(text, name, command):
    spec = parse_spec(text)
    assert (spec.given_name, str(spec), spec.file) == (name, f"exec:{command}", None)


@pytest.mark.parametrize(
    ("command", "cause"),
    [("", "needs a command"), ("cat 'a", "closing quotation"), ("./gone x", "no such executable")],
)
def test_a_command_that_cannot_run_is_refused(command, cause):
    with pytest.raises(ValueError, match=cause):
        load_bot(f"exec:{command}")


@settings(max_examples=60)
@given(rule_mixes() | stakes_mixes() | st.sampled_from([GolfRules(2), GolfRules(3, holes=2)]))
def test_a_table_comes_through_json_whole(rules):
    is_golf = isinstance(rules, GolfRules)
    for table in decision_points(rules, tables=1, steps=400 if is_golf else 40):
        facts = json.loads(json.dumps(table.as_dict(), allow_nan=False))
        assert table.is_over or type(table).of_dict(rules, facts) == table


@pytest.mark.parametrize("rules", [Rules.from_preset("table_stakes"), GolfRules()])
def test_a_table_that_makes_no_sense_is_refused_or_is_safe(rules):
    table, refused = decision_points(rules, tables=1, steps=9)[-1], set()
    for name in table.as_dict():
        for junk in (99, -1, None, "x", [], [["As"] * 9] * 6, [10**30] * 6):
            try:
                assert type(table).of_dict(rules, table.as_dict() | {name: junk}).legal_actions
            except ValueError:
                refused.add(name)
    assert refused >= {"to_act", "showing" if isinstance(table, Table) else "grids"}


@pytest.mark.parametrize("workers", [0, 1])
def test_one_process_serves_a_whole_run_and_is_then_told_to_leave(workers):
    result = arena.match(program(), "maniac", TINY, hands=BLOCK + 10, workers=workers)
    assert result.ci95 == arena.match("caller", "maniac", TINY, hands=BLOCK + 10).ci95
    heard = list(map(json.loads, Path("heard").read_text().splitlines()))
    first, second = (each for each in heard if "tables" not in each)
    assert first == heard[0] == second | {"seed": first["seed"]} != second
    assert first | {"seed": 0} == {"version": 1, "game": "no_peek", "seed": 0} | {
        "rules": json.loads(json.dumps(TINY.as_dict()))
    }
    assert all(hasattr(Table, name) for name in heard[1]["tables"][0])
    assert (len(pids()), Path("closed").exists(), survivors()) == (1, True, [])


def test_a_loaded_bot_plays_single_tables_and_takes_its_process_with_it():
    bot, (table,) = load_bot(program(), game="golf"), decision_points(GolfRules(), 1, 1)
    assert isinstance(table, GolfTable)
    assert bot.act(table) == table.legal_actions[0]
    del bot
    assert survivors() == []


@pytest.mark.parametrize(
    "play",
    [
        lambda bot: arena.match(bot("equity"), "caller", "table_stakes", hands=BLOCK + 10),
        lambda bot: arena.match(bot("ppo"), "heuristic", GolfRules(2, holes=2), hands=20),
        lambda bot: arena.freezeout([bot("random"), "caller"], games=8, ante_doubles_every=1),
    ],
    ids=["stakes", "golf", "rising_antes"],
)
def test_a_piped_bot_gets_the_results_that_it_gets_here(play):
    assert play(piped) == play(str)


@pytest.mark.parametrize(
    ("lines", "cause"),
    [
        (['{"tables": []}'], "line 1: the game and its rules must come before"),
        (['{"version": 2}'], "line 1: version is 2"),
        (["", "hello"], "line 2: Expecting value"),
        (['{"version": 1, "game": "golf", "rules": {}}', '{"tables": [{}]}'], "2: the table lacks"),
    ],
)
def test_the_pipe_names_a_bad_line(lines, cause):
    with pytest.raises(ValueError, match=cause):
        list(answers(Entrant.of("random"), map(str.encode, lines)))


BROKEN = {
    "garbage": ("print('thinking', flush=True)", "bad output", "answered 'thinking', and not"),
    "too_few": ("answer = []", "bad output", "one for each table"),
    "floats": ("answer = [0.5] * len(tables)", "bad output", "a JSON list of actions"),
    "illegal": ("answer = [2] * len(tables)", "illegal action", "is not legal"),
    "silence": ("print('stuck', file=sys.stderr); time.sleep(600)", "timeout", "error: stuck"),
    "exit": ("sys.exit('no model')", "crash", "status 1. Its standard error: no model"),
    "flood": ("while True: print('x' * 9999, end='')", "bad output", "a flood of output"),
    "error_flood": ("while True: sys.stderr.write('x' * 9999)", "bad output", "a flood of output"),
    "many_lines": ("while True: print('[]')", "bad output", "one for each table"),
}


@pytest.mark.parametrize(("case", "workers"), [*((each, 0) for each in BROKEN), ("silence", 1)])
def test_a_broken_process_is_at_fault_and_leaves_nothing_running(case, workers):
    step, kind, words = BROKEN[case]
    child = "print(subprocess.Popen(['sleep', '600']).pid, file=open('pids', 'a'))\n"
    bot = program(child + step)
    options = {"hands": 20, "timeout": 0.4 if case == "silence" else 20, "workers": workers}
    with pytest.raises(arena.BotError, match=words):
        arena.match(bot, "maniac", MINI, **options)
    result = arena.match(bot, "maniac", MINI, on_fault="fold", **options)
    assert (result.evidence[0].kind, result.bots[0].faults > 0) == (kind, True)
    assert survivors() == []


def test_an_answer_is_never_taken_for_the_next_one():
    bot, (table,) = load_bot(program("print(answer, flush=True)")), decision_points(MINI, 1, 1)
    assert bot.act(table) == table.legal_actions[0]
    while bot._process._lines.empty():
        time.sleep(0.01)
    with pytest.raises(ProcessError, match="when nothing was asked"):
        bot.act(table)


def test_the_table_that_ends_a_process_is_found():
    bot = program("assert all(table['showing'][0] != ['Ad'] for table in tables)")
    with pytest.raises(arena.BotError, match="AssertionError") as caught:
        arena.match(bot, "maniac", MINI, hands=200)
    assert caught.value.table.showing[0] == ("Ad",)


def test_a_processs_own_cpu_time_is_counted_and_held_to_the_budget():
    bot = program(
        "end = time.process_time() + len(tables) / 200\nwhile time.process_time() < end: pass"
    )
    result = arena.match(bot, "maniac", TINY, hands=20, budget=0.001, on_fault="fold")
    assert 0.003 < result.bots[0].seconds_per_decision < 0.02
    assert [(each.bot, each.kind) for each in result.evidence] == [("mine", "over budget")]


def test_a_ladder_runs_a_stored_command_where_it_was_given_and_only_to_play(tmp_path):
    arena.ladder("ladder", [program(), "maniac", "random"], TINY, hands=4)
    Path("pids").unlink()
    Path("elsewhere").mkdir()
    os.chdir("elsewhere")
    arena.ladder("../ladder").to_html()
    arena.ladder("../ladder", drop=["random"], timeout=5)
    assert not (tmp_path / "pids").exists()
    assert arena.ladder("../ladder", ["caller"]).head_to_head["mine"]["caller"].mean == 0
    assert (tmp_path / "pids").exists()
