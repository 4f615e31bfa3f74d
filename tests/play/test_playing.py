"""A person against bots: the sitting, and `nopeek play`."""

import json

import numpy as np
import pytest

from nopeek_env import Action, Rules
from nopeek_env.core.errors import InputError
from nopeek_env.history import read_hands
from nopeek_env.play.live_game import Score, Sitting
from table_helpers import bot_file, nopeek, stack_every_deal

HEADS_UP = ("--players", 2, "--rule", "cards_per_player=2")
CALLING = "c\n" * 300  # It also answers the question between hands.


def play(*arguments, typed=CALLING):
    return nopeek("play", "--adviser", "equity", "--seed", 1, *arguments, typed=typed)


def call_down(sitting):
    sitting.deal()
    while sitting.awaits_person:
        sitting.act(Action.CALL if sitting.table.to_call else Action.CHECK)
    return sitting.record()


@pytest.fixture
def king_against_ace(monkeypatch):
    return stack_every_deal(monkeypatch, "Kh 2c", "As 2d")


def test_the_deal_moves_left_and_scores_follow_the_players():
    sitting = Sitting(Rules(num_players=3), ["maniac", "caller"], seed=0)
    hands = [call_down(sitting) for _ in range(4)]
    assert [hand.players[0] for hand in hands] == ["You", "maniac", "caller", "You"]
    assert hands[1].players == ("maniac", "caller", "You")
    for score in sitting.scores:
        assert score.chips == sum(hand.results[hand.players.index(score.name)] for hand in hands)
    for hand in hands:
        wagers = {seat for seat, action in hand.actions if action in (Action.BET, Action.RAISE)}
        assert wagers == {hand.players.index("maniac")}


def test_players_who_only_check_win_and_lose_by_luck_alone():
    sitting = Sitting(Rules.from_preset("mini"), ["caller"], seed=0)
    changes = []
    for _ in range(150):
        before = sitting.scores[0]
        call_down(sitting)
        changes.append(np.subtract(sitting.scores[0][1:3], before[1:3]))
    chips, skill = np.transpose(changes)
    assert set(chips) == {-1, 1}
    assert skill.std() < chips.std() / 3


def test_luck_is_what_the_cards_did_and_a_fold_counts_as_skill(king_against_ace):
    sitting = Sitting(king_against_ace, ["caller"], seed=0)
    sitting.deal()
    opening_luck = 2 * sitting.table.equity(100_000)[0] - 1
    sitting.act(Action.FOLD)
    you, bot = sitting.scores
    assert you.luck == pytest.approx(opening_luck, abs=0.05)
    assert (you.chips, you.skill + bot.skill) == (-1, pytest.approx(0))


def test_skill_and_luck_add_up_as_shown():
    shown = Score("You", 3, 1.25, 1.75).in_words()
    assert shown == {"name": "You", "chips": "+3", "skill": "+1.2", "luck": "+1.8"}
    assert Score("You", 3, 1201.25, -1198.25).in_words()["luck"] == "-1,198"


def test_a_refused_move_changes_nothing(king_against_ace):
    sitting = Sitting(king_against_ace, ["caller"], seed=0)
    sitting.deal()
    steps = list(sitting.steps)
    for move in (lambda: sitting.act(Action.RAISE), lambda: sitting.act(9), sitting.deal):
        with pytest.raises(InputError):
            move()
    assert sitting.steps == steps
    sitting.act(Action.FOLD)
    with pytest.raises(InputError, match="not your turn"):
        sitting.act(Action.CHECK)


def test_a_whole_hand_at_the_prompt(king_against_ace):
    run = play("caller", *HEADS_UP, "--hands", 1, typed="b\nh\n CHECK \n")
    for line in (
        "You turn K♥ and lead with king high.",
        "[c]heck, [b]et 2, [f]old, [h]int or [q]uit:",
        "    You bet 2; caller calls 2. Pot 6.",
        "The equity bot would check. Your equity is",
        "You turn 2♣ and bust with king high, short of ace high.",
        "Your score after 1 hand: -3 (skill",
    ):
        assert line in run.out
    assert (run.status, run.err) == (0, "")
    assert "2♦" not in run.out


def test_the_default_adviser_gives_a_hint():
    run = nopeek("play", "--players", 2, "--seed", 1, typed="h\nq\n")
    assert "The expert bot would" in run.out


def test_hints_and_slips_change_nothing_in_the_game():
    options = ["random", "--adviser", "random", "--players", 3, "--hands", 1, "--json"]
    plain, fussy = play(*options), play(*options, typed="h\n\nwhat\nc\n" * 100)
    assert json.loads(plain.out) == json.loads(fussy.out)
    assert "'what' is not one of the choices" in fussy.err


@pytest.mark.parametrize(("typed", "pot"), [("b", 6), ("b5", 12), ("bet 5", 12), ("B 2", 6)])
def test_a_bet_may_name_its_size(typed, pot, king_against_ace):
    run = play("caller", *HEADS_UP, "--rule", "bet_sizes=2,5", typed=f"{typed}\n")
    assert f"Pot {pot}." in run.out


def test_saved_hands_add_up_to_the_score(tmp_path):
    run = play("--players", 3, "--hands", 3, "--save-hands", tmp_path / "hands", "--json")
    report, hands = json.loads(run.out), list(read_hands(tmp_path / "hands"))
    assert report["hands"] == len(hands) == 3
    assert report["scores"][0]["chips"] == sum(
        hand.results[hand.players.index("You")] for hand in hands
    )


@pytest.mark.parametrize("leaving", ["q\n", ""], ids=["quit", "end of input"])
def test_leaving_keeps_finished_hands_and_drops_the_other(leaving, king_against_ace, tmp_path):
    run = play("caller", *HEADS_UP, "--save-hands", tmp_path / "hands", typed=f"f\n\n{leaving}")
    assert run.status == 0
    assert "The unfinished hand does not count.\n\nScore after 1 hand" in run.out
    assert len(list(read_hands(tmp_path / "hands"))) == 1


def test_a_bots_file_is_named_by_its_class_alone(tmp_path):
    spec = bot_file(tmp_path, "return table.legal_actions[0]")
    run = play(spec, *HEADS_UP, "--hands", 1, "--json")
    assert [score["name"] for score in json.loads(run.out)["scores"]] == ["You", "Mine"]


@pytest.mark.parametrize(
    ("body", "cause"),
    [("return 1 / 0", "Mine failed with ZeroDivisionError"), ("return 3", "for the bot Mine")],
)
def test_a_broken_bot_is_refused_before_the_first_hand(body, cause, tmp_path):
    run = play(bot_file(tmp_path, body))
    assert (run.status, run.out) == (2, "")
    assert cause in run.err


def test_an_adviser_that_cannot_play_gives_way_and_says_so(tmp_path):
    run = play(*HEADS_UP, "--adviser", bot_file(tmp_path, "return 1 / 0"), typed="h\n")
    assert "Note: advice comes from equity instead" in run.out
    assert "The equity bot would" in run.out


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["equty"], "Did you mean 'equity'"),
        (["--adviser", "nobody"], "unknown bot 'nobody'"),
        (["caller", "caller", "--players", 2], "has room for 1"),
        (["--hands", 0], "--hands must be"),
        (["--seed", -1], "seed"),
        (["--save-hands", "."], "cannot save hands"),
    ],
)
def test_a_mistake_gets_its_cause(arguments, cause):
    run = play(*arguments)
    assert (run.status, run.out) == (2, "")
    assert cause in run.err
