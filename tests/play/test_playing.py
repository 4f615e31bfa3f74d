"""A person against bots: the live game, and `nopeek play`."""

import json
import sys

import numpy as np
import pytest

from nopeek_env import Action, Rules
from nopeek_env.core.errors import InputError
from nopeek_env.games.no_peek.prompts import NoPeekPrompts
from nopeek_env.history import read_hands
from nopeek_env.play.live_game import LiveGame
from table_helpers import bot_file, nopeek, stack_every_deal

HEADS_UP = ("--players", 2, "--rule", "cards_per_player=2")
CALLING = "c\n" * 300  # It also answers the question between hands.


def play(*arguments, typed=CALLING):
    return nopeek("play", "--adviser", "equity", "--seed", 1, *arguments, typed=typed)


def call_down(live):
    live.deal()
    while live.awaits_person:
        live.act(Action.CALL if live.table.to_call else Action.CHECK)
    return live.record()


@pytest.fixture
def king_against_ace(monkeypatch):
    return stack_every_deal(monkeypatch, "Kh 2c", "As 2d")


def test_the_deal_moves_left_and_scores_follow_the_players():
    live = LiveGame(Rules(num_players=3), ["maniac", "caller"], seed=0)
    hands = [call_down(live) for _ in range(4)]
    assert [hand.players[0] for hand in hands] == ["You", "maniac", "caller", "You"]
    assert hands[1].players == ("maniac", "caller", "You")
    for name, score in live.scores.items():
        assert score["chips"] == sum(hand.results[hand.players.index(name)] for hand in hands)
    for hand in hands:
        wagers = {seat for seat, action in hand.actions if action in (Action.BET, Action.RAISE)}
        assert wagers == {hand.players.index("maniac")}


def test_watched_bots_play_under_their_own_names():
    hand = call_down(LiveGame(Rules(num_players=2), ["maniac", "caller"], seed=0, seated=False))
    assert {hand.players[seat] for seat, action in hand.actions if action == Action.BET} == {
        "maniac"
    }


def test_a_bots_warning_is_noted_once_in_plain_words():
    live = LiveGame(Rules.from_preset("baseball", num_players=3), ["ppo"], seed=0)
    assert live.notes == ["the bot ppo was not trained for these rules, and may play poorly"]


def test_players_who_only_check_win_and_lose_by_luck_alone():
    live = LiveGame(Rules.from_preset("mini"), ["caller"], seed=0)
    changes = []
    for _ in range(150):
        before = live.scores["You"]
        call_down(live)
        changes.append([live.scores["You"][key] - before[key] for key in ("chips", "skill")])
    chips, skill = np.transpose(changes)
    assert set(chips) == {-1, 1}
    assert skill.std() < chips.std() / 3


def test_luck_is_what_the_cards_did_and_a_fold_counts_as_skill(king_against_ace):
    live = LiveGame(king_against_ace, ["caller"], seed=0)
    live.deal()
    opening_luck = 2 * live.table.equity(100_000)[0] - 1
    live.act(Action.FOLD)
    you, bot = live.scores.values()
    assert you["luck"] == pytest.approx(opening_luck, abs=0.05)
    assert (you["chips"], you["skill"] + bot["skill"]) == (-1, pytest.approx(0))


def test_skill_and_luck_add_up_as_shown():
    shown = NoPeekPrompts().score_words
    assert shown({"chips": 3, "skill": 1.25, "luck": 1.75}) == {
        "chips": "+3",
        "skill": "+1.2",
        "luck": "+1.8",
    }
    assert shown({"chips": 3, "skill": 1201.25, "luck": -1198.25})["luck"] == "-1,198"


def test_a_refused_move_changes_nothing(king_against_ace):
    live = LiveGame(king_against_ace, ["caller"], seed=0)
    live.deal()
    moves = list(live.moves)
    for move in (lambda: live.act(Action.RAISE), lambda: live.act(9), live.deal):
        with pytest.raises(InputError):
            move()
    assert live.moves == moves
    live.act(Action.FOLD)
    with pytest.raises(InputError, match="not your turn"):
        live.act(Action.CHECK)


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


@pytest.mark.parametrize(
    ("typed", "yardstick"), [("h\n", "an even share is 50%"), ("c\nh\n", "the pot odds are 33%")]
)
def test_a_hint_gives_your_own_equity_and_a_yardstick(typed, yardstick, king_against_ace):
    live = LiveGame(king_against_ace, ["caller"])
    live.deal()
    equity = live.table.equity(4096)[0]
    assert equity > 0.6
    run = play("maniac", *HEADS_UP, typed=typed)
    assert f"Your equity is {equity:.0%}, and {yardstick}." in run.out


def test_each_decision_gets_its_own_advice(king_against_ace):
    live = LiveGame(king_against_ace, ["maniac"], adviser="caller")
    live.deal()
    assert live.advice().action == Action.CHECK
    live.act(Action.CHECK)
    assert live.advice().action == Action.CALL


GOLF_ANSWERS = "h\n1\n2\ns\n3\nt\n4\ns\n5\nt\n6\n" * 60


@pytest.mark.parametrize(
    ("arguments", "typed", "figure", "expected"),
    [
        (["maniac", "--hands", 4], CALLING, "chips", [43, -14, -29]),
        (["heuristic", "--hands", 3, "--game", "golf"], GOLF_ANSWERS, "points", [116, 77, 62]),
    ],
    ids=["no_peek", "golf"],
)
def test_a_seed_gives_the_first_releases_scores_best_first(arguments, typed, figure, expected):
    run = play("random", *arguments, "--adviser", "random", "--players", 3, "--json", typed=typed)
    scores = json.loads(run.out)["scores"]
    assert [score[figure] for score in scores] == expected
    scores.sort(key=lambda score: score[figure], reverse=figure == "chips")
    listed = [line.split()[0] for line in run.err.splitlines()[-3:]]
    assert listed == [score["name"] for score in scores]


def test_the_default_adviser_gives_a_hint():
    run = nopeek("play", "--players", 2, "--seed", 1, typed="h\nq\n")
    assert "The expert bot would" in run.out


def test_hints_and_typos_change_nothing_in_the_game():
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
    [
        ("return 1 / 0", "Mine raised ZeroDivisionError"),
        ("return 3", "the bot Mine played illegally"),
    ],
)
def test_a_broken_bot_is_refused_before_the_first_hand(body, cause, tmp_path):
    run = play(bot_file(tmp_path, body))
    assert (run.status, run.out) == (2, "")
    assert cause in run.err


def test_an_adviser_that_cannot_play_gives_way_and_says_so(tmp_path):
    run = play(*HEADS_UP, "--adviser", bot_file(tmp_path, "return 1 / 0"), typed="h\n")
    assert "Note: advice comes from equity, as Mine cannot play this game" in run.out
    assert "The equity bot would" in run.out


def test_an_adviser_that_fails_later_does_not_end_the_game(tmp_path, king_against_ace):
    adviser = bot_file(tmp_path, "return [0][table.to_call]")
    run = play("maniac", *HEADS_UP, "--adviser", adviser, "--hands", 1, typed="c\nh\nf\n")
    assert "No hint: the bot Mine raised IndexError" in run.out
    assert (run.status, "Score after 1 hand" in run.out) == (0, True)


def test_a_module_in_this_folder_can_play_and_what_it_prints_stays_out_of_the_json(
    tmp_path, monkeypatch
):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("sys.path", [each for each in sys.path if each])
    bot_file(tmp_path, "return print('hmm') or table.legal_actions[0]", "Talkative")
    run = play("talkative:Talkative", *HEADS_UP, "--hands", 1, "--json")
    assert (json.loads(run.out)["hands"], "hmm" in run.err) == (1, True)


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
