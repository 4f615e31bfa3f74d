"""Stacks, all-ins and side pots, as frames and stories show them."""

import random

import pytest

import nopeek_env
from core_helpers import SAMPLES, play, stacked
from nopeek_env import Rules
from nopeek_env.games.no_peek.prompts import NoPeekPrompts
from nopeek_env.games.no_peek.render import picture, render_table
from nopeek_env.games.no_peek.render.narration import ending
from nopeek_env.games.no_peek.render.scene import pots_of, returned
from nopeek_env.history import Hand, read_hands
from nopeek_env.history.replaying import story
from nopeek_env.history.steps import steps_of
from table_helpers import NAMES, random_hand, recorded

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
    assert "east wins 240 with a pair of nines. Uncalled 60: returned to south." in story(UNCALLED)


def test_a_sessions_frame_names_players_wherever_they_sit():
    env = nopeek_env.session_env(num_players=2, render_mode="ansi")
    env.reset(seed=0)
    env.step(nopeek_env.Action.FOLD)
    assert env.render().splitlines()[1].startswith("> player_1")


def all_in_and_called(*piles):
    env = stacked(*piles, preset="table_stakes", stacks=[100, 30])
    return Hand.of(play(env, "9 call"), NAMES[:2], [9, 2])


def test_chips_that_nobody_matched_are_returned_and_not_won(monkeypatch):
    hand, written = all_in_and_called("Ah 2c", "Kc 3d"), []
    assert "north wins 60 with ace high. Uncalled 70: returned to north." in story(hand)
    *_, running_out, last = steps_of(hand)
    assert last.after.pots == ((130, (0,)),)
    assert frame(last.after).splitlines()[0] == "Pot 130  |  north wins 60 with ace high"
    for step in running_out, last:
        assert frame(step.after).splitlines()[3] == "Uncalled 70: returned to north"
    monkeypatch.setattr(picture, "write", lambda _, __, text, *a, **k: written.append(text))
    frame(last.after, "rgb_array")
    assert {"north wins 60", "Uncalled 70: returned to north"} <= set(written)


def test_a_beaten_hand_does_not_stay_in_for_its_own_uncalled_chips():
    assert story(all_in_and_called("Kc 3d", "Ah 2c")).splitlines()[-3:-1] == [
        "north turns 3♦ and loses with king high, short of ace high.",
        "east wins 60 with ace high. Uncalled 70: returned to north.",
    ]


def test_an_uncalled_raise_is_returned_without_a_stack_too():
    table = steps_of(recorded(["Kh 2c", "As 2d"], "bet raise fold"))[-1].after
    told = "You win 6 as the last player in. Uncalled 2: returned to you."
    assert ending(table, ["north", "You"]) == told


def test_a_side_pot_and_its_winners_uncalled_chips_are_named_apart():
    env = stacked("Ah 2c", "Kc 3d", "Qh 4d", preset="table_stakes", stacks=[10, 100, 30])
    assert ending(play(env, "9 10 call"), NAMES[:3]) == (
        "north wins 30 with ace high. Side pot 40: east wins. Uncalled 70: returned to east."
    )


@pytest.mark.parametrize("stakes", [{}, {"stack": 12, "min_stack": 2, "all_in_bet": True}])
def test_what_is_told_as_won_or_returned_adds_up_to_each_result(stakes):
    rules, generator = Rules(num_players=4, cards_per_player=2, **stakes), random.Random(0)
    for _ in range(40):
        table = random_hand(rules, generator)[1][-1]
        most, second = sorted(table.committed)[:-3:-1]
        back, net = returned(table, NAMES[:4]), [-chips for chips in table.committed]
        assert sum(pot.chips for pot in back) == most - second
        for pot in pots_of(table, NAMES[:4]) + back:
            net[pot.seats[0]] += pot.chips
        assert tuple(net) == table.results


def test_a_wager_may_be_typed_by_any_true_name():
    table = play(stacked("Ah", "Kc", preset="table_stakes", stacks=[100, 6]), "bet")
    _, answers = NoPeekPrompts().question(table)
    typed = ["raise all-in", "raise all in", "r pot", "raise 1/2 pot", "raise by 3", "r 3", "a"]
    assert {table.costs[answers[each]] for each in typed} == {5}
    assert table.costs[answers["raise"]] == table.costs[answers["r 2"]] == 4
    assert "raise 4" not in answers
