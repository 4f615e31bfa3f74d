"""Folders of entries: the check, the intake, the ladder's copies and terms, and its feedback."""

import csv
import json
import shutil
import sys
import textwrap
from pathlib import Path

import pytest

from arena_helpers import BLOCK, MINI, TINY
from core_helpers import SAMPLES
from nopeek_env import arena, load_bot
from nopeek_env.arena import checking
from nopeek_env.bots import entries
from nopeek_env.golf import GolfRules
from nopeek_env.history import read_hands
from table_helpers import nopeek
from upgrade_helpers import command_in

PASSIVE, BOLD = "return table.legal_actions[0]", "return table.legal_actions[1]"
HERE = "--preset", "mini", "--hands", 40, "--workers", 0


@pytest.fixture(autouse=True)
def _in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def write(path, text):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    Path(path).write_text(text, encoding="utf-8")
    return path


def entry(path, body=PASSIVE, top=""):
    act = textwrap.indent(body, " " * 8)
    return write(path, f"import os, time\n{top}\nclass Mine:\n    def act(self, table):\n{act}\n")


def names(result):
    return sorted(each.name for each in result.ratings)


def reasons(result):
    return {each.name: each.reason for each in result.left_out}


@pytest.fixture
def _checked_here(monkeypatch):
    """Spares a test the start of a worker for each intake."""
    usual = checking.checked
    monkeypatch.setattr(
        "nopeek_env.arena.intake.checked",
        lambda bots, rules, settings: usual(bots, rules, settings.but(workers=0)),
    )


checked_here = pytest.mark.usefixtures("_checked_here")


@pytest.mark.parametrize(
    ("code", "chosen"),
    [
        ("from nopeek_env import BatchBot\nclass A:\n act = print", "A"),
        ("class Base:\n act = print\nclass Best(Base): pass\nAlias = Best", "Best"),
        ("class A:\n act = print\nclass Bot:\n act = print", "Bot"),
        ("from arena_helpers import Caller", "Caller"),
        ("from arena_helpers import Raises\nclass Own:\n act = print", "Own"),
    ],
)
def test_a_file_alone_names_its_one_bot(code, chosen):
    assert type(load_bot(write("bob (1).py", code))).__name__ == chosen


def test_a_folder_is_a_bot_that_works_among_its_own_files():
    write("alice/helper.py", "def choice(): return int(open('choice.txt').read())")
    write("alice/choice.txt", "4")
    write("alice/checkpoint.pt", "")
    entry("alice/agent.py", "return helper.choice()", "import helper")
    assert load_bot("alice").act(None) == 4
    entry("alice/other.py")
    with pytest.raises(ValueError, match=r"has agent\.py and other\.py: put its bot in bot\.py"):
        load_bot("alice")


def test_broken_entries_are_left_out_of_every_report_and_the_rest_play():
    entry("entries/alice.py")
    entry("entries/bob/unzipped/bot.py", "return helper.act(table)", "import helper")
    write("entries/bob/unzipped/helper.py", f"def act(table): {BOLD}")
    shutil.copy(SAMPLES / "policy_v1.npz", "entries/net.npz")
    write("entries/=cmd().py", "class Bot\n")
    entry("entries/raises.py", "raise KeyError('<script>x</script>\\x1b[2J')")
    entry("entries/illegal.py", "return 2")
    entry("entries/hangs.py", "time.sleep(600)")
    entry("entries/exits.py", "os._exit(3)")
    entry("entries/interrupts.py", "raise KeyboardInterrupt")
    write("entries/cut.npz", "PK")
    write("entries/nothing/notes.txt", "")
    for clutter in ("README.md", "._alice.py", "__MACOSX/alice.py"):
        write(f"entries/{clutter}", "")
    expected = {
        "=cmd()": "SyntaxError: expected ':' (=cmd().py, line 1)",
        "raises": "it raised KeyError",
        "illegal": "action 2 (call) is not legal",
        "hangs": "timed out",
        "exits": "ended its process, with status 3",
        "interrupts": "KeyboardInterrupt",
        "cut": "cut.npz",
        "nothing": "holds no",
    }
    reports = "--json", "--csv", "board.csv", "--html", "page.html", "--timeout", 0.5
    with pytest.warns(UserWarning, match=r"not entries, in entries: README\.md$"):
        run = nopeek("ladder", "ladder", "entries", *HERE, *reports)
    found = json.loads(run.out)
    assert (run.status, found["hands_played"]) == (1, 3 * 40)
    assert sorted(each["name"] for each in found["ratings"]) == ["alice", "bob", "net"]
    assert all(each["seconds_per_decision"] > 0 for each in found["ratings"])
    left_out = {each["name"]: each for each in found["left_out"]}
    assert {name: words in left_out[name]["reason"] for name, words in expected.items()} == (
        dict.fromkeys(left_out, True)
    )
    with pytest.raises(KeyError, match="script"):
        exec(left_out["raises"]["fault"]["recipe"])

    page, text = Path("page.html").read_text("utf-8"), nopeek("ladder", "ladder")
    rows = list(csv.DictReader(Path("board.csv").read_text("utf-8-sig").splitlines()))
    assert [row["bot"] for row in rows if row["left_out"]][:2] == ["'=cmd()", "cut"]
    assert (text.status, "\x1b" in text.out, "<script" in page) == (0, False, False)
    assert all(name in page and name in text.out for name in expected)
    assert str(Path.cwd()) not in page
    assert len(list(Path("ladder/copies").iterdir())) == 3


@checked_here
def test_running_it_again_plays_what_is_new_and_replaces_what_has_changed_and_passes():
    for name in "ab":
        entry(f"entries/{name}.py")
    first = arena.ladder("entries/ladder", ["entries", "maniac"], MINI, hands=40)
    assert arena.ladder("entries/ladder", ["entries"]).hands_played == 0

    entry("entries/a.py", "return 1 / 0")
    entry("entries/c.py")
    entry("entries/maniac.py")
    second = arena.ladder("entries/ladder", ["entries"])
    assert (second.hands_played, names(second)) == (3 * 40, ["a", "b", "c", "maniac"])
    assert second.head_to_head["a"]["maniac"] == first.head_to_head["a"]["maniac"]
    assert reasons(second)["a"].endswith("Its earlier version stays on the ladder")
    assert reasons(second)["maniac"] == "another bot already has that name"

    entry("entries/a.py", "return table.legal_actions[-1]")
    Path("entries/maniac.py").unlink()
    third = arena.ladder("entries/ladder", ["entries"])
    assert (third.hands_played, third.left_out, third.ratings[-1].name) == (3 * 40, (), "a")

    Path("entries/ladder").rename("moved")
    shutil.rmtree("entries")
    assert arena.ladder("moved", ["random"], drop=["b"]).hands_played == 3 * 40
    assert len(list(Path("moved/copies").iterdir())) == 2


@checked_here
def test_a_changed_entry_takes_the_old_ones_place_only_once_it_has_played(monkeypatch):
    entry("entries/a.py")
    before = arena.ladder("ladder", ["entries", "maniac", "random"], MINI, hands=40)
    entry("entries/a.py", BOLD)
    with monkeypatch.context() as patch:
        patch.setattr(
            "nopeek_env.core.files.documents.SaveTimer.save_if_due", lambda *_: sys.exit()
        )
        with pytest.raises(SystemExit):
            arena.ladder("ladder", ["entries"])
    assert arena.ladder("ladder").ratings == before.ratings
    resumed = arena.ladder("ladder", ["entries"])
    assert resumed.hands_played == 40
    fresh = arena.ladder("fresh", ["entries", "maniac", "random"], MINI, hands=40)
    assert resumed.ratings == fresh.ratings != before.ratings


@checked_here
def test_a_tournament_takes_a_folder_in_golf_too_and_resumes():
    entry("entries/a.py")
    entry("entries/b.py", "return table.legal_actions[-1]")
    entry("entries/poker.py", "return table.to_call")
    words = "tournament", "entries", "--game=golf", "--players=2", "--out=run", "--workers=0"
    for hands in (8, 8, 16):
        run = nopeek(*words, "--hands", hands)
        assert (run.status, "poker: it raised AttributeError" in run.out) == (1, True)
    assert json.loads(Path("run/results.json").read_text())["left_out"][0]["name"] == "poker"
    Path("entries/b.py").unlink()
    with pytest.raises(ValueError, match="not 1\npoker is left out: it raised"):
        arena.tournament(["entries"], GolfRules(2))


@checked_here
def test_an_entry_that_passed_and_no_longer_loads_blocks_nobody():
    made = "    def __init__(self):\n        open('model.txt')\n"
    write("entries/a.py", Path(entry("entries/a.py")).read_text() + made)
    write("model.txt", "")
    arena.ladder("ladder", ["entries", "maniac"], MINI, hands=40)
    Path("model.txt").unlink()
    late = arena.ladder("ladder", ["caller"])
    assert (late.hands_played, [each.name for each in late.ratings if each.faults]) == (80, ["a"])
    assert [(each.bot, each.kind) for each in late.evidence] == [("a", "FileNotFoundError")]


@checked_here
def test_an_entry_past_the_limits_is_left_out_and_an_empty_folder_is_refused(monkeypatch):
    Path("entries").mkdir()
    with pytest.raises(ValueError, match="holds no entries"):
        arena.ladder("ladder", ["entries"], MINI)
    assert not Path("ladder").exists()
    monkeypatch.setattr(entries, "MAX_BYTES", 200)
    entry("entries/big/bot.py", top="#" * 200)
    assert "larger than" in reasons(arena.ladder("ladder", ["entries"], MINI))["big"]
    assert arena.ladder("ladder", drop=["big"]).left_out == ()


def test_check_says_what_is_wrong_and_how_fast_each_bot_is(monkeypatch):
    monkeypatch.setattr(checking, "ENOUGH_SECONDS", 0.2)
    entry("home/bot.py")
    write("home/helper.py", "")
    bots = "home", entry("slow.py", f"time.sleep(0.02); {PASSIVE}"), entry("wrong.py", "return 2")
    run = nopeek("check", *bots, "nobody", "--players", 3, "--workers", 0)
    _, good, slow, wrong, *_, unknown = run.out.split("\n\n")
    assert (run.status, nopeek("check", "home", "--workers", 0).status) == (1, 0)
    assert good.startswith("home passes. It takes ")
    assert " ms in all" in slow
    assert "the check stopped" in slow
    assert wrong.startswith("wrong.py fails: it played illegally")
    assert unknown.startswith("nobody fails: unknown bot")


SPINS = f"end = time.process_time() + 0.002\nwhile time.process_time() < end: pass\n{PASSIVE}"


@pytest.mark.parametrize(
    ("body", "words"),
    [(SPINS, "of CPU time a decision, over"), (f"time.sleep(0.01); {PASSIVE}", "was waited for")],
)
def test_going_over_the_budget_is_a_fault(body, words):
    with pytest.raises(arena.BotError, match=f"{words}.* the budget of 0.5 ms"):
        arena.match(entry("slow.py", body), "maniac", TINY, hands=60, budget=0.0005)


def test_a_bot_far_over_its_budget_is_not_waited_for_and_one_within_it_is_timed():
    bot = entry("slow.py", SPINS)
    over = arena.match(bot, "maniac", TINY, hands=BLOCK, budget=1e-4, on_fault="fold")
    within = arena.freezeout([bot, "maniac"], games=4, hands=3, budget=0.05)
    assert over.bots[0].faults > 100
    assert [each.kind for each in over.evidence] == ["over budget"]
    times = {each.name: each.seconds_per_decision for each in within.leaderboard}
    assert 0.002 <= times[bot] < 0.02


def test_one_off_work_is_no_part_of_a_bots_time():
    body = f"with off_the_clock():\n{textwrap.indent(SPINS, '    ')}"
    bot = entry("bot.py", body, "from nopeek_env.arena import off_the_clock")
    assert arena.match(bot, "maniac", TINY, hands=40).bots[0].seconds_per_decision < 0.001


@pytest.mark.parametrize("workers", [0, 1])
def test_progress_names_the_bot_that_it_is_waiting_for(workers, monkeypatch):
    monkeypatch.setattr("nopeek_env.core.display.progress.LOG_SECONDS", 0)
    monkeypatch.setattr("nopeek_env.bots.clock.SLOW_SECONDS", 0.1)
    bot = "[tortoise]=" + entry("slow.py", f"time.sleep(0.3); {PASSIVE}")
    run = nopeek("match", bot, "caller", *HERE, "--hands=2", "--workers", workers)
    assert "waiting for [tortoise]" in run.err


TWO_FAULTS = f"""\
if table.showing[0] == ("Ad",): raise KeyError(table.pot)
if table.showing[0] == ("Kd",): return 3 if table.to_call == 0 else 0
{PASSIVE}"""


@pytest.mark.parametrize("stored", ["match", "ladder"])
def test_the_first_few_faults_of_each_kind_are_kept_with_recipes_that_repeat_them(stored):
    def play(out, hands):
        options = {"hands": hands, "on_fault": "fold"}
        if stored == "match":
            return arena.match(bot, "maniac", MINI, out=out, **options)
        return arena.ladder(out, [bot, "maniac"], MINI, **options)

    bot = entry("bot.py", TWO_FAULTS)
    first = play("run", BLOCK).evidence
    assert first == play("run", BLOCK).evidence == play("run", BLOCK + 100).evidence
    assert sorted(each.kind for each in first) == 3 * ["KeyError"] + 3 * ["illegal action"]
    for fault in first:
        *deal, question = fault.recipe.splitlines()
        exec("\n".join(deal), found := {})
        assert str(found["table"]) == fault.position
        if fault.kind == "KeyError":
            assert f"KeyError: {found['table'].pot} (bot.py, line 5)" in fault.reason
            with pytest.raises(KeyError):
                eval(question, found)
        else:
            assert eval(question, found) not in found["table"].legal_actions


def test_a_late_bot_plays_under_the_ladders_terms_and_new_ones_replay_whom_they_affect():
    terms = {"on_fault": "fold", "timeout": float("inf"), "budget": 0.0005}
    arena.ladder("ladder", ["caller", "maniac"], TINY, hands=60, **terms)
    late = arena.ladder("ladder", {"slow": entry("slow.py", SPINS.replace("0.002", "0.001"))})
    assert late.terms == terms | {"timeout": None}
    assert {(each.bot, each.kind) for each in late.evidence} == {("slow", "over budget")}
    with pytest.raises(ValueError, match="'slow' would have had other results") as refusal:
        arena.ladder("ladder", budget=1)
    replayed = json.loads(nopeek(*command_in(refusal.value), "--workers=0", "--json").out)
    assert (replayed["hands_played"], replayed["evidence"]) == (2 * 60, [])
    assert arena.ladder("ladder", timeout=5).terms == terms | {"timeout": 5, "budget": 1}


def test_a_ladder_saves_a_pairings_hands_as_it_plays_them_or_afterwards():
    arena.ladder("ladder", ["random", "maniac"], MINI, hands=40, save_hands="first.jsonl")
    arena.ladder("ladder", ["caller"], save_hands="late.jsonl")
    before = Path("ladder/ladder.json").read_bytes()
    words = "ladder", "ladder", "--workers=0", "--save-hands"
    assert nopeek(*words, "again.jsonl", "--pairing", "random", "maniac").status == 0
    assert Path("again.jsonl").read_text() == Path("first.jsonl").read_text()
    assert ["caller" in each.players for each in read_hands("late.jsonl")] == [True] * 80
    assert "already exists" in nopeek(*words, "first.jsonl", "--pairing", "caller", "maniac").err
    assert "--pairing A B" in nopeek(*words, "all.jsonl").err
    assert Path("ladder/ladder.json").read_bytes() == before
    assert not Path("all.jsonl").exists()


def test_dropping_a_bot_from_an_unfinished_ladder_runs_no_other():
    bot = entry("bot.py", top="open('ran', 'w')")
    arena.ladder("ladder", [bot, "caller", "maniac"], TINY, hands=4)
    stored = json.loads(Path("ladder/ladder.json").read_text())
    Path("ladder/ladder.json").write_text(json.dumps(stored | {"deals": 9}))
    entry("bot.py", top="open('ran', 'w')  # So that it would be imported again.")
    Path("ran").unlink()
    with pytest.warns(UserWarning, match="hands left to play"):
        assert arena.ladder("ladder", drop=["caller"]).hands_played == 0
    assert not Path("ran").exists()


def test_the_page_gives_each_bot_its_results_faults_speed_and_review():
    bots = f"<b>odd={entry('bot.py', TWO_FAULTS)}", "equilibrium"
    page = "--html", "page.html", "--review", 20
    assert nopeek("ladder", "ladder", *bots, *HERE, "--on-fault=fold", *page).status == 0
    text = Path("page.html").read_text("utf-8")
    _, sound, odd = text.split('<details class="bot">')
    for words in ("of CPU time a decision", "against", "Review: 20 hands"):
        assert words in sound
        assert words in odd
    assert "Costliest decisions of &lt;b&gt;odd" in odd
    assert ("Fault: KeyError" in odd, "Fault" in sound) == (True, False)
    assert ("<b>odd" in text, str(Path.cwd()) in text, text.count("<html")) == (False, False, 1)
    assert "give --html" in nopeek("ladder", "ladder", "--review", 20).err
    assert "Golf" in nopeek("ladder", "golf", "random", "--game=golf", *page).err


def test_a_stored_ladder_of_entries_opens_whole_and_goes_on():
    shutil.copytree(SAMPLES / "ladder_v3", "ladder")
    opened = arena.ladder("ladder")
    assert (names(opened), [*reasons(opened)]) == (["alice", "bob", "rare"], ["syntax"])
    assert opened.terms == {"on_fault": "fold", "timeout": 5, "budget": 0.1}
    with pytest.raises(KeyError):
        exec(opened.evidence[0].recipe)
    grown = arena.ladder("ladder", ["caller"])
    assert grown.head_to_head["alice"]["bob"] == opened.head_to_head["alice"]["bob"]
    assert grown.head_to_head["alice"]["caller"].mean == 0
    next(Path("ladder").rglob("bot.py")).unlink()
    assert arena.ladder("ladder").ratings == grown.ratings
    with pytest.raises(ValueError, match=r"'bob'.* has changed or gone"):
        arena.ladder("ladder", ["maniac"])


def test_a_stored_match_with_evidence_opens_whole_and_goes_on():
    shutil.copytree(SAMPLES / "match_v4", "run")
    options = {"on_fault": "fold", "budget": 0.1, "out": "run"}
    bots = f"rare={SAMPLES / 'rare_bot.py'}", "maniac"
    opened, longer = (arena.match(*bots, MINI, hands=n, **options) for n in (BLOCK, BLOCK + 2))
    assert opened.bots[0].seconds_per_decision > 0
    assert opened.evidence[0].position == longer.evidence[0].position
    assert longer.hands == BLOCK + 2
