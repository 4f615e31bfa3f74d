"""Table stakes, freeze-outs and reviews, for a person."""

import dataclasses
import json
from unittest import mock

import pytest

from nopeek_env import Action, Rules
from nopeek_env.core.errors import InputError
from nopeek_env.history import read_hands
from nopeek_env.play import hand_review
from nopeek_env.play.freezeout import LiveFreezeout
from nopeek_env.solver.values.network import ValueNetwork
from table_helpers import bot_file, nopeek, stack_every_deal

STAKES = "--preset", "table_stakes", "--players", 2, "--rule", "cards_per_player=2"
SHORT = Rules.from_preset("table_stakes", num_players=4, cards_per_player=2, stack=12, min_stack=2)


def play(*arguments, typed):
    return nopeek("play", "--adviser", "equity", "--seed", 1, *arguments, typed=typed)


def played_out(live):
    hands = []
    while not live.is_finished:
        live.deal()
        while live.awaits_person:
            live.act(Action.CALL if live.table.to_call else Action.CHECK)
        hands.append(live.record())
    return hands


@pytest.mark.parametrize(
    ("typed", "told"),
    [("a", "99 (all-in)"), ("bet all-in", "99 (all-in)"), ("b99", "99 (all-in)"), ("b", "2;")],
)
def test_a_wager_is_typed_by_its_chips_or_its_name(typed, told, monkeypatch):
    stack_every_deal(monkeypatch, "Kh 2c", "As 2d")
    assert f"You bet {told}" in play("caller", *STAKES, typed=f"{typed}\n").out


def test_pot_odds_count_only_the_chips_that_you_can_win(monkeypatch, tmp_path):
    stack_every_deal(monkeypatch, "Kh 2c", "As 2d", stacks=[4, 100])
    shover = bot_file(tmp_path, "return table.legal_actions[-1]")
    out = play(shover, *STAKES, typed="c\nh\n").out
    assert "[c]all 3 (all-in), [f]old" in out
    assert "the pot odds are 38%" in out  # 3 to win 8.


@pytest.mark.parametrize("seated", [True, False])
def test_a_freeze_out_carries_every_chip_from_hand_to_hand_until_it_ends(seated):
    unacted = 0
    for seed in range(6):
        live = LiveFreezeout(SHORT, ["maniac", "caller"], seed, seated, ante_doubles_every=1)
        hands = played_out(live)
        chips = dict(zip(hands[0].players, hands[0].stacks, strict=True))
        started = dict(chips)
        for number, hand in enumerate(hands):
            assert dict(zip(hand.players, hand.stacks, strict=True)) == {
                name: stack for name, stack in chips.items() if stack
            }
            assert number > 3 or hand.rules.ante == 2**number
            for name, result in zip(hand.players, hand.results, strict=True):
                chips[name] += result
        assert chips == {name: started[name] + live.scores[name]["chips"] for name in chips}
        left = [name for name in chips if chips[name]]
        assert len(left) == 1 or (seated and "You" not in left)
        if not seated:
            assert live.progress.startswith(f"{left[0]} wins the freeze-out")
        elif "You" in left:
            assert live.summary()["place"] == 1
        else:
            assert len(left) < live.summary()["place"] <= len(hands[-1].players)
        places = live.summary()["places"]
        assert {each["name"]: each["chips"] for each in places} == chips
        assert [each["chips"] for each in places] == sorted(chips.values(), reverse=True)
        for each in places:
            assert each["hands"] == sum(each["name"] in hand.players for hand in hands)
            assert each["place"] == 1 + sum(other["last_place"] < each["place"] for other in places)
        with pytest.raises(InputError, match="is over"):
            live.deal()
        unacted += sum(not hand.actions for hand in hands)
    assert unacted


def test_a_bot_is_shown_each_hand_and_folds_when_it_fails(tmp_path):
    path = tmp_path / "watcher.py"
    path.write_text(
        "class Watcher:\n"
        "    def act(self, table):\n"
        "        return [0][table.to_call]\n"
        "    def saw_hand(self, hand, players):\n"
        "        print(hand.players, players, file=open(__file__ + '.log', 'a'), flush=True)\n"
    )
    live = LiveFreezeout(Rules(num_players=2), [f"eye={path}:Watcher"], seed=0)
    live.deal()
    live.act(Action.BET)
    assert live.table.results == (1, -1)
    assert live.notes == ["the bot eye checks or folds whenever it cannot make its move"]
    live.deal()
    live.act(Action.FOLD)
    assert (tmp_path / "watcher.py.log").read_text().splitlines() == [
        "('You', 'eye') (0, 1)",
        "('eye', 'You') (1, 0)",
    ]


def test_a_freeze_out_at_the_prompt_ends_with_a_place_and_saves_its_hands(tmp_path):
    saved = tmp_path / "hands"
    run = play(
        "caller", "--players", 3, "--freezeout", "--json", "--save-hands", saved, typed="a\n" * 99
    )
    report, hands = json.loads(run.out), list(read_hands(saved))
    assert (hands[0].stacks, report["hands"]) == ((100, 100, 100), len(hands))
    assert report["scores"][0]["chips"] == (200 if report["place"] == 1 else -100)
    assert run.err.splitlines()[-1].startswith("You win" if report["place"] == 1 else "You are out")


@pytest.mark.parametrize(
    ("stacks", "ending"),
    [
        (
            [9, 9, 9],
            "1 caller #2 27 chips 2 to 3 You out in hand 1 2 to 3 caller #1 out in hand 1 "
            "You are out after 1 hand, sharing places 2 to 3 of 3.",
        ),
        (
            [9, 8, 9],
            "1 caller #2 26 chips 2 You out in hand 1 3 caller #1 out in hand 1 "
            "You are out after 1 hand, in place 2 of 3.",
        ),
        (
            [9, 10, 10],
            "1 caller #2 28 chips 2 caller #1 1 chip 3 You out in hand 1 "
            "You are out after 1 hand, in place 3 of 3.",
        ),
    ],
    ids=["shared", "more chips at the start", "others still in"],
)
def test_a_freeze_out_ends_with_everyones_place(stacks, ending, monkeypatch):
    stack_every_deal(monkeypatch, "Qh 2c", "Kd 3c", "As 2d", stacks=stacks)
    options = "--players", 3, "--rule", "cards_per_player=2", "--ante-doubles-every", 1
    out = play("caller", "--freezeout", *options, typed="a\n" + "c\n" * 9).out
    assert out.startswith("No Peek: classic freeze-out for 3, cards_per_player=2.")
    assert " ".join(out.split()).endswith(f"Places {ending}")


def test_the_status_line_keeps_up_with_the_hand(monkeypatch):
    rules = stack_every_deal(monkeypatch, "As 2d", "Qh 2c", "Kd 3c", stacks=[50, 1, 50])
    live = LiveFreezeout(rules, ["caller", "maniac"], 0, ante_doubles_every=1)
    live.deal()
    assert live.progress == "3 of 3 left; ante 1, doubling after hand 1."
    assert (live.places, live.summary()["place"]) == ([], None)
    live.act(Action.FOLD)
    assert live.progress == "caller is out. 2 of 3 left; next ante 2."
    assert live.progress_before == "3 of 3 left; ante 1, doubling after hand 1."


def test_a_hand_in_which_nobody_can_bet_is_no_fault_of_a_bot():
    rules = "--rule", "ante=128", "--rule", "in_session=true"
    run = play("caller", *STAKES, *rules, "--hands", 1, typed="")
    assert (run.status, "Score after 1 hand" in run.out) == (0, True)


def test_a_freeze_out_shows_even_a_first_hand_in_which_nobody_can_bet():
    rules = Rules.from_preset("table_stakes", num_players=3, ante=128, in_session=True)
    live = LiveFreezeout(rules, ["caller"], seed=0)
    live.deal()
    assert live.progress_before == "3 of 3 left; ante 128, doubling after hand 10."
    assert [finisher["place"] for finisher in live.places] == ["1", "2 to 3", "2 to 3"]


def test_a_review_prices_folding_a_hand_that_cannot_lose(monkeypatch):
    stack_every_deal(monkeypatch, "Ah", "2c")
    options = "caller", "--players", 2, "--rule", "cards_per_player=1", "--review", "--hands", 1
    assert "Showing A♥, with 2 in the pot: You fold, but" in play(*options, typed="f\n").out
    assert "Showing" not in play(*options, typed="b\n").out


def test_a_review_at_table_stakes_has_the_interval_and_the_position(monkeypatch):
    stack_every_deal(monkeypatch, "Ah Ad", "2c 3d", "4s 5h")
    rules = "--preset", "table_stakes", "--players", 3, "--rule", "cards_per_player=2"
    told = play("caller", *rules, "--review", "--hands", 1, typed="f\n").out
    review = " ".join(told.partition("You fold, but it is better")[2].split())
    for words in "±", "play-outs", "99 behind", "To beat", "Equity":
        assert words in review


def test_your_own_network_gives_the_hints_and_the_review(monkeypatch, tmp_path):
    weights = ValueNetwork().weights
    dataclasses.replace(weights, rules=[{"ante": 7}]).save(tmp_path / "mine.npz")
    stack_every_deal(monkeypatch, "Ah 3d", "2c 4s")
    options = "--players", 2, "--rule", "cards_per_player=2", "--review", "--hands", 1
    with mock.patch.object(hand_review, "mistakes_in", return_value=[]) as reviewing:
        told = nopeek("play", *options, "--network", tmp_path / "mine.npz", typed="h\nf\n").out
    assert "The mine bot would" in told
    assert "no mistake of yours" in told
    assert reviewing.call_args.kwargs["network"].weights.rules[0]["ante"] == 7


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["--game", "golf", "--freezeout"], "a freeze-out does not apply to Golf"),
        (["--game", "golf", "--review"], "--review does not apply to Golf"),
        (["--game", "golf", "--network", "a.npz"], "--network does not apply to Golf"),
        (["--network", "missing.npz"], "missing.npz"),
        (["--ante-doubles-every", 5], "needs --freezeout"),
        (["--freezeout", "--rule", "up_card=true"], "cannot be combined with up_card"),
    ],
)
def test_an_impossible_game_is_refused_by_name(arguments, cause):
    run = nopeek("play", *arguments)
    assert (run.status, run.out) == (2, "")
    assert cause in run.err
