"""`nopeek match`, `tournament` and `bots`."""

import json
import sys
from pathlib import Path

import pytest

from arena_helpers import MINI
from command_helpers import nopeek
from nopeek_env import arena
from nopeek_env.bots.loading import installed_bots
from nopeek_env.core.display import progress

QUICK = "--preset", "mini", "--hands", 60, "--workers", 0
CHATTY_BOT = """
print("importing")

class Chatty:
    '''Talks while it calls.

    More on that.'''

    def act(self, table):
        print("thinking")
        return 2 if table.to_call else 0
"""


@pytest.fixture(autouse=True)
def _in_a_new_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", sys.path.copy())


@pytest.fixture
def plug_in(tmp_path, monkeypatch):
    Path("chatty_plug_in.py").write_text(CHATTY_BOT)
    (info := Path("chat-1.dist-info")).mkdir()
    (info / "METADATA").write_text("Metadata-Version: 2.1\nName: chat\nVersion: 1\n")
    entries = "chatty = chatty_plug_in:Chatty\nbroken = no_such_module:Bot\n"
    (info / "entry_points.txt").write_text(f"[nopeek.bots]\n{entries}")
    monkeypatch.syspath_prepend(tmp_path)
    installed_bots.cache_clear()
    yield
    installed_bots.cache_clear()
    sys.modules.pop("chatty_plug_in", None)


def test_json_is_alone_on_standard_output_and_equals_the_python_result(monkeypatch):
    monkeypatch.setattr(progress, "LOG_SECONDS", 0)
    Path("bot.py").write_text(CHATTY_BOT)
    run = nopeek("match", "bot.py:Chatty", "random", *QUICK, "--seed", 4, "--json")
    document = json.loads(run.stdout)
    expected = arena.match("caller", "random", MINI, hands=60, seed=4)
    for key in ("hands", "mean", "ci95", "raw_mean", "raw_ci95"):
        assert document[key] == pytest.approx(getattr(expected, key))
    assert "thinking" in run.stderr
    assert "of 60 hands" in run.stderr


def test_a_module_in_the_working_folder_is_found():
    Path("beside_me.py").write_text(CHATTY_BOT)
    assert (
        "beside_me:Chatty against" in nopeek("match", "beside_me:Chatty", "random", *QUICK).stdout
    )


def test_a_tournament_writes_each_output_that_is_asked_for():
    pytest.importorskip("jinja2")
    files = "--csv", "board.csv", "--html", "page.html", "--save-hands", "hands.jsonl"
    run = nopeek("tournament", "caller", "random", "maniac", *QUICK, *files)
    assert "Heads-up round robin" in run.stdout
    assert Path("board.csv").read_text("utf-8-sig").startswith('"place","bot"')
    assert "maniac" in Path("page.html").read_text()
    assert "60 hands" in nopeek("replay", "hands.jsonl", "--check").stdout


@pytest.mark.parametrize(
    "files",
    [
        ("--csv", "missing/board.csv"),
        ("--csv", "."),
        ("--csv", "same", "--save-hands", "same"),
        ("--csv", "run/checkpoint.json", "--out", "run"),
    ],
)
def test_an_output_that_cannot_be_written_is_refused_before_any_play(files):
    with pytest.raises(ValueError, match="cannot write"):
        nopeek("tournament", "arena_helpers:Raises", "random", *QUICK, *files)


def test_a_wide_matrix_is_split_to_fit_the_terminal(monkeypatch):
    monkeypatch.setenv("COLUMNS", "80")
    lines = nopeek("tournament", *["random"] * 9, *QUICK).stdout.splitlines()
    figures = [line for line in lines[lines.index("Head to head") :] if "±" in line]
    assert sum(line.count("±") for line in figures) == 9 * 8
    assert max(map(len, figures)) <= 80


def test_ctrl_c_says_how_to_resume(monkeypatch):
    Path("bot.py").write_text("class Bot:\n    def act(self, table): raise KeyboardInterrupt")
    run = nopeek("match", "bot.py:Bot", "random", *QUICK, "--out", "run")
    assert (run.exit_code, run.stdout) == (130, "")
    assert "run the same command to resume" in run.stderr


@pytest.mark.usefixtures("plug_in")
def test_plug_ins_are_listed_and_play_by_name():
    listed = {bot["name"]: bot for bot in json.loads(nopeek("bots", "--json").stdout)["bots"]}
    assert listed["caller"]["summary"] == "Checks and calls."
    assert listed["chatty"]["package"] == "chat"
    assert "no_such_module" in listed["broken"]["error"]
    assert "Talks while it calls. (from chat)" in nopeek("bots").stdout
    assert "chatty against random" in nopeek("match", "chatty", "random", *QUICK).stdout


@pytest.mark.usefixtures("plug_in")
def test_resuming_with_another_release_of_a_plug_in_is_refused():
    nopeek("match", "chatty", "random", *QUICK, "--out", "run")
    Path("chat-1.dist-info/METADATA").write_text("Metadata-Version: 2.1\nName: chat\nVersion: 2\n")
    with pytest.raises(ValueError, match="'chatty' has changed"):
        nopeek("match", "chatty", "random", *QUICK, "--out", "run", "--hands", 80)


def test_golf_has_bots_of_its_own():
    assert "lookahead" in nopeek("bots", "--game", "golf").stdout


def test_every_path_may_start_with_a_tilde(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    (tmp_path / "rules.toml").write_text('preset = "mini"')
    field = "caller maniac --rules=~/rules.toml --hands=8 --workers=0"
    for words in (
        f"tournament {field} --out=~/run --csv=~/run/board.csv --save-hands=~/hands.jsonl",
        f"ladder ~/ladder {field}",
        "ladder ~/ladder",
        "review ~/hands.jsonl",
        "replay ~/hands.jsonl --check",
    ):
        assert nopeek(*words.split()).exit_code == 0
    assert "maniac" in (tmp_path / "run/board.csv").read_text("utf-8")
