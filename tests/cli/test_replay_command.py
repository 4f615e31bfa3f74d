"""`nopeek replay`: stories, checks and animations."""

import json
import re
import subprocess
import sys

import pytest
from PIL import Image, ImageSequence

from core_helpers import ROOT
from nopeek_env.games.no_peek.render.narration import caption
from nopeek_env.history import read_hands, replaying
from nopeek_env.history.replaying import story
from nopeek_env.history.steps import steps_of
from table_helpers import NAMES, SAMPLE, SAMPLE_LINES, edited, nopeek, recorded


def test_a_hand_is_told_as_a_story():
    assert nopeek("replay", SAMPLE, "--hand", 2).out.strip().splitlines() == [
        "Hand 2: classic, 3 players, cards_per_player=2, bet_sizes=[2, 5], split_ties=true, "
        "up_card=true",
        "From seat 0: You, café bot, random. Each antes 1.",
        "The up-card is Q♥.",
        "You turn A♥ and lead with ace high.",
        "    You check; café bot bets 2; random raises by 5; you call 7; café bot calls 5. Pot 24.",
        "café bot turns K♣ A♠ and leads with ace high, on a kicker.",
        "    Everyone checks.",
        "random turns 2♣ 3♦ and busts with three high, short of ace high.",
        "    Both check.",
        "You turn K♦ and tie the lead with ace high.",
        "You and café bot split 24 with ace high.",
        "Results: You +4, café bot +4, random -8.",
    ]


@pytest.mark.parametrize(
    ("piles", "sentence"),
    [
        (["Kh", "Ks"], "east turns K♠ and busts with king high, as a tie is not enough."),
        (["Kh", "As"], "east turns A♠ and leads with ace high. north is out, with no cards left."),
    ],
)
def test_a_story_says_why_a_player_is_out(piles, sentence):
    assert sentence in story(recorded(piles, "check check")).splitlines()


def test_each_step_has_a_caption():
    steps = steps_of(list(read_hands(SAMPLE))[2])
    assert [caption(step, NAMES) for step in (*steps[:6], steps[-1])] == [
        "north turns the ten of diamonds",
        "north bets 2",
        "east raises by 2",
        "north calls 2",
        "east turns the four of clubs, for an extra card",
        "east turns the three of hearts",
        "north busts on the five of hearts",
    ]


def test_the_manuals_example_hand_gives_the_manuals_story():
    page = (ROOT / "docs/reference/formats.md").read_text(encoding="utf-8")
    run = nopeek("replay", "-", typed=re.search(r"```json\n(.*)", page)[1])
    assert f"```text\n{run.out.strip()}\n```" in page


def test_names_stay_text():
    run = nopeek("replay", "-", typed=edited(players=["[red]a[/]", "\x1b]0;b\x07", ":smile:"]))
    assert "From seat 0: [red]a[/], ?]0;b?, :smile:." in run.out


def test_json_holds_each_hand_and_its_story():
    hands = json.loads(nopeek("replay", SAMPLE, "--json").out)
    assert [each["hand"] for each in hands] == [1, 2, 3]
    assert hands[0]["results"] == [-3, 6, -3]
    assert (
        hands[0]["story"][-2]
        == "caller wins 9 with a pair of nines. Uncalled 2: returned to caller."
    )


def test_a_sound_file_passes_the_check():
    assert nopeek("replay", SAMPLE, "--check") == (0, "Checked 3 hands: no faults.\n", "")


def test_a_check_goes_on_past_a_fault_and_then_fails():
    typed = "\n".join([SAMPLE_LINES[0][:99], "", SAMPLE_LINES[1], edited(results=[0, 0, 0])])
    run = nopeek("replay", "-", "--check", "--json", typed=typed)
    report = json.loads(run.out)
    assert (run.status, report["hands"], report["faulty"]) == (1, 3, 2)
    assert [fault["line"] for fault in report["faults"]] == [1, 4]
    assert run.err.startswith("error: line 1: the hand is cut short")


def test_a_flood_of_faults_is_counted_rather_than_listed():
    run = nopeek("replay", "-", "--check", typed="{}\n" * 500)
    assert (run.status, run.out) == (1, "Checked 500 hands: 500 faulty.\n")
    assert run.err.splitlines()[20:] == ["and 480 more faults"]


@pytest.mark.parametrize("command", ["match", "tournament"])
def test_hands_that_a_contest_saves_pass_the_check(command, tmp_path):
    path = tmp_path / "hands.jsonl"
    options = ["--preset", "baseball", "--players", 3, "--hands", 12, "--save-hands", path]
    assert nopeek(command, "random", "caller", *options).status == 0
    hands = list(read_hands(path))
    assert len(hands) >= 12
    assert {name for hand in hands for name in hand.players} == {"random", "caller"}
    assert nopeek("replay", path, "--check").status == 0


def test_a_gif_has_a_frame_for_the_deal_and_for_each_step(tmp_path):
    path = tmp_path / "hand.gif"
    run = nopeek("replay", SAMPLE, "--hand", 3, "--gif", path, "--json")
    with Image.open(path) as gif:
        frames = {frame.convert("RGB").tobytes() for frame in ImageSequence.Iterator(gif)}
    assert json.loads(run.out)["frames"] == len(frames) == 1 + 5 + 5  # Cards and actions.


def test_too_long_a_hand_gets_no_gif(tmp_path, monkeypatch):
    monkeypatch.setattr(replaying, "MAX_GIF_STEPS", 15)
    run = nopeek("replay", SAMPLE, "--gif", tmp_path / "hand.gif")
    assert "has 16 steps, and a GIF may have 15" in run.err
    assert not any(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["missing.jsonl"], "cannot read missing.jsonl"),
        (["."], "cannot read ."),
        (["-"], "holds no hands"),
        ([SAMPLE, "--hand", 4], "there is no hand 4"),
        ([SAMPLE, "--hand", 0], "--hand must be"),
        ([SAMPLE, "--gif", "kept.gif"], "already exists"),
        ([SAMPLE, "--gif", "missing/hand.gif"], "there is no folder missing"),
        ([SAMPLE, "--gif", "hand.gif", "--check"], "not both"),
    ],
)
def test_a_mistake_gets_its_cause_and_loses_nothing(arguments, cause, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "kept.gif").write_text("kept")
    run = nopeek("replay", *arguments)
    assert (run.status, run.out) == (2, "")
    assert cause in run.err
    assert [path.read_text() for path in tmp_path.iterdir()] == ["kept"]


def test_the_stories_as_json_reach_the_standard_output_of_a_real_process():
    command = sys.executable, "-m", "nopeek_env", "replay", SAMPLE, "--json"
    run = subprocess.run(command, capture_output=True, check=True)
    assert len(json.loads(run.stdout)) == len(SAMPLE_LINES)
    assert not run.stderr
