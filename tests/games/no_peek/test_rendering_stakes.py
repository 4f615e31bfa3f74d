"""Stacks, all-ins and side pots, as frames and stories show them."""

import nopeek_env
from core_helpers import SAMPLES
from nopeek_env.games.no_peek.render import picture, render_table
from nopeek_env.history import read_hands
from nopeek_env.history.steps import steps_of
from nopeek_env.history.story import story
from table_helpers import NAMES

SIDE_POT, UNCALLED = read_hands(SAMPLES / "history_v1_stakes.jsonl")


def frame(table, mode="ansi"):
    return render_table(table, None, mode, NAMES[: table.rules.num_players])


def test_a_frame_shows_what_is_behind_and_who_can_win_each_pot():
    before_the_last_call = [step for step in steps_of(SIDE_POT) if step.action is not None][
        -1
    ].before
    assert frame(before_the_last_call).splitlines()[1:] == [
        "  north  A♥ ░░ ░░  ace high   in 5   all-in     leads",
        "  east   K♣ 9♦ 4♠  king high  in 18  32 behind",
        "> south  ░░ ░░ ░░             in 16  34 behind  to act",
        "Main pot 15: north, east and south",
        "Side pot 24: east and south",
        "south is to act, 2 to call",
    ]


def test_the_last_frame_says_who_won_which_pot(monkeypatch):
    table, written = steps_of(SIDE_POT)[-1].after, []
    lines = frame(table).splitlines()
    assert lines[0] == "Pot 41  |  north wins 15 with ace high"
    assert lines[2].endswith("+8   58 left  side pot")
    assert lines[4:] == ["Main pot 15: north wins", "Side pot 26: east wins"]
    monkeypatch.setattr(picture, "write", lambda _, __, text, *a, **k: written.append(text))
    frame(table, "rgb_array")
    assert set(written) >= {*lines[4:], "58 left", "side pot"}


def test_a_story_gives_stacks_chips_and_all_ins():
    told = " ".join(story(SIDE_POT).split())
    for words in (
        "Stacks: 5; 50; 50.",
        "north bets 4 (all-in); east raises by 11; south calls 15.",
        "stays in for a side pot with king high",
        "north wins 15 with ace high. Side pot 26: east wins.",
    ):
        assert words in told
    assert "east wins 240 with a pair of nines. Uncalled 60: south takes it back." in story(
        UNCALLED
    )


def test_a_sessions_frame_names_players_wherever_they_sit():
    env = nopeek_env.session_env(num_players=2, render_mode="ansi")
    env.reset(seed=0)
    env.step(nopeek_env.Action.FOLD)
    assert env.render().splitlines()[1].startswith("> player_1")
