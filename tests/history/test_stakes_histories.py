"""Histories of hands at table stakes, and of a session's hands."""

import json

import numpy as np
import pytest

from core_helpers import SAMPLES
from nopeek_env import Rules
from nopeek_env.core.errors import InputError
from nopeek_env.games.no_peek.sessions import Sessions
from nopeek_env.history import Hand, read_hands
from nopeek_env.history.reading import parse_hand
from nopeek_env.history.replaying import story
from nopeek_env.history.steps import steps_of
from table_helpers import NAMES, edited

SAMPLE = SAMPLES / "history_v1_stakes.jsonl"


def session_hands(seed):
    """Short stacks and an ante that soon passes them all."""
    rules = Rules.from_preset(
        "table_stakes", num_players=4, cards_per_player=3, stack=20, min_stack=3
    )
    sessions, generator = Sessions(rules, 1, 30, 1), np.random.default_rng(seed)
    sessions.reset(seed)
    while True:
        for _, table, players, history in sessions.finished:
            names = [NAMES[player] for player in players]
            yield Hand.of(table, names, [action for _, action in history]), table
        if sessions.to_act[0] < 0:
            return
        legal = sessions.table(0).legal_actions
        sessions.play(sessions.every_table, np.array([generator.choice(legal)]))


def test_every_hand_of_a_session_reads_back_and_can_be_told():
    played = [each for seed in range(25) for each in session_hands(seed)]
    for hand, table in played:
        assert parse_hand(hand.to_line()) == hand
        assert steps_of(hand)[-1].after == table
        assert story(hand).splitlines()[-1].startswith("Results")
    assert any(not hand.actions for hand, _ in played)
    assert any(len(table.pots) > 2 for _, table in played)


def test_the_sample_reads_and_is_written_again_to_the_byte():
    hands = list(read_hands(SAMPLE))
    assert (hands[0].stacks, hands[0].results) == ((5, 50, 50), (10, 8, -18))
    assert (hands[1].rules.ante, hands[1].actions) == (16_384, ())
    assert "".join(hand.to_line() for hand in hands) == SAMPLE.read_text()


@pytest.mark.parametrize(
    ("stacks", "cause"),
    [
        (None, "must give its stacks"),
        ([5, 50], "got 2 stacks"),
        ([0, 50, 50], "each of stacks"),
        ([6, 50, 50], "seat 0"),
    ],
)
def test_wrong_stacks_get_their_cause(stacks, cause):
    hand = json.loads(SAMPLE.read_text().splitlines()[0]) | {"stacks": stacks}
    with pytest.raises(InputError, match=cause):
        parse_hand(json.dumps(hand))


def test_without_a_stack_that_key_is_still_ignored():
    assert parse_hand(edited(stacks="a note")).stacks is None


def heads_up(stacks, actions, results, **rules):
    """Seat 0 turns an ace, which holds."""
    rules = Rules.from_preset("table_stakes", num_players=2, cards_per_player=1, **rules)
    moves = [[number % 2, name] for number, name in enumerate(actions)]
    hand = {"rules": rules.as_dict(), "players": NAMES[:2], "cards": [["Ah"], ["Kc"]]}
    return json.dumps(hand | {"version": 1, "stacks": stacks, "actions": moves, "results": results})


@pytest.mark.parametrize("wager", ["1/2 pot", "pot", "all-in", "3", "by 3", " ALL-IN"])
@pytest.mark.parametrize("opening", ["bet 2", "bet pot"])
def test_any_true_name_for_a_wager_reads(opening, wager):
    hand = parse_hand(heads_up([100, 6], [opening, f"raise {wager}", "call 3"], [6, -6]))
    named = [hand.rules.action_names[action] for _, action in hand.actions]
    assert (named, hand.results) == (["bet 2", "raise 1/2 pot", "call"], (6, -6))
    assert parse_hand(hand.to_line()) == hand


def test_an_all_in_goes_by_that_name_where_the_rules_have_no_such_size():
    line = heads_up([3, 3], ["bet all-in", "call all-in"], [3, -3], all_in_bet=False)
    assert parse_hand(line).actions == ((0, 1), (1, 2))


@pytest.mark.parametrize("name", ["raise 4", "raise", "bet all-in", "call all-in", "call 3"])
def test_a_name_that_is_not_true_is_refused(name):
    with pytest.raises(InputError, match=f"action 2: seat 1 may not {name}, only call, raise 2,"):
        parse_hand(heads_up([100, 6], ["bet 2", name, "call"], [6, -6]))
