"""`Table` and `Tables`: what bots read, and what a search steps through."""

import copy
import pickle

import numpy as np
import pytest
from hypothesis import given

import nopeek_env
from core_helpers import (
    EVERY_OPTION,
    MIXES,
    decision_points,
    generators,
    pick_action,
    play,
    playable_deal,
    rule_mixes,
    search,
    stacked,
)
from nopeek_env import Action, Rules, Table, Tables, hand_strength
from nopeek_env.core.errors import InputError

pytestmark = pytest.mark.rules

PAIR_OF_CARDS = Rules(num_players=2, cards_per_player=2)


def test_a_table_says_all_that_is_public():
    table = play(stacked("Kh 2c 3c", "Qs 9h 9d", "5c 5d 5h"), "bet call fold bet")
    assert table.showing == (("Kh",), ("Qs", "9h", "9d"), ())
    assert table.strengths == (hand_strength("Kh"), hand_strength("Qs 9h 9d"), 0)
    assert (table.live, table.folded) == ((True, True, False), (False, False, True))
    assert (table.committed, table.pot, table.to_call, table.bets_left) == ((3, 5, 1), 9, 2, 3)
    assert (table.leader, table.turner, table.to_act) == (1, 1, 0)
    assert (table.cards_left, table.stock_left, table.up_card) == ((2, 0, 3), 43, None)
    assert set(table.unseen) == set(table.rules.deck) - {"Kh", "Qs", "9h", "9d"}


def test_a_table_is_an_immutable_snapshot():
    env = stacked("Kh 2c", "As 2d")
    table = env.table
    play(env, "bet call")
    assert table.pot == 2
    with pytest.raises(AttributeError, match="immutable"):
        table.pot = 3


def test_equal_positions_are_equal_tables_whatever_led_to_them():
    used = stacked("Ac Ad", "3h 3s")
    play(used, "bet raise call bet call")
    used.reset(options={"deal": ["Kh 7c", "As 8d"]})
    first, second = play(used, "check bet call"), play(stacked("Kh 2c", "As 2d"), "bet call")
    assert first == second == copy.deepcopy(first) == pickle.loads(pickle.dumps(first))
    assert hash(first) == hash(second)
    assert pickle.dumps(first) == pickle.dumps(second)


@given(rule_mixes(), generators)
def test_a_search_that_follows_the_deal_meets_the_tables_of_the_game(rules, generator):
    env = nopeek_env.env(rules)
    env.reset(options=playable_deal(rules, generator))
    table = Table.start(rules)
    assert table.rules == rules
    if rules.up_card:
        table = table.after_card(env.table.up_card)
    while True:
        while table.is_chance:
            assert (table.to_act, table.legal_actions) == (None, ())
            seat = table.turner
            table = table.after_card(env.table.showing[seat][len(table.showing[seat])])
        assert table == env.table
        if table.is_over:
            break
        action = pick_action(table.legal_actions, generator)
        env.step(action)
        table = table.after(action)


def test_any_unseen_card_is_as_likely_to_come_next():
    table = search(PAIR_OF_CARDS, "Kh check check")
    assert dict(table.outcomes()) == {card: 1 / 51 for card in Rules().deck if card != "Kh"}
    assert table.after_card("As").outcomes() == ()


def test_checking_down_with_split_ties_wins_the_equity():
    def value(table):
        if table.is_over:
            return np.array(table.results)
        if table.is_chance:
            return sum(chance * value(table.after_card(card)) for card, chance in table.outcomes())
        return value(table.after(Action.CHECK))

    table = search(Rules(2, 2, num_ranks=3, num_suits=2, split_ties=True), "Kc")
    assert value(table) == pytest.approx(np.array(table.equity()) * table.pot - table.committed)


@pytest.mark.parametrize(
    ("moves", "attempt", "message"),
    [
        ("", lambda table: table.after(Action.CHECK), "a card is due"),
        ("Kh", lambda table: table.after(Action.CALL), r"legal actions are 0 \(check\)"),
        ("Kh", lambda table: table.after(5), "out of range"),
        ("Kh", lambda table: table.after_card("2c"), "seat 0 is to act"),
        ("Kh", lambda table: table.results, "not over"),
        ("Kh check check", lambda table: table.after_card("Kh"), "already showing"),
        ("Kh fold", lambda table: table.after(Action.CHECK), "play is over"),
        ("Kh fold", lambda table: table.after_card("2c"), "play is over"),
    ],
)
def test_a_search_refuses_what_cannot_happen(moves, attempt, message):
    with pytest.raises(InputError, match=message):
        attempt(search(PAIR_OF_CARDS, moves))


def test_equity_waits_for_the_up_card():
    table = Table.start(EVERY_OPTION)
    for either in (table, Tables.of([table])):
        with pytest.raises(InputError, match="until the up-card is turned"):
            either.equity()


@pytest.mark.parametrize("name", MIXES)
def test_a_batch_holds_what_its_tables_do(name):
    singles = decision_points(MIXES[name], tables=5)
    tables = Tables.of(singles)
    assert (list(tables), tables[-1], tables.rules) == (singles, singles[-1], MIXES[name])
    for field in ("to_act", "pot", "to_call", "live", "committed", "cards_left", "strengths"):
        assert np.array_equal(getattr(tables, field), [getattr(each, field) for each in singles])
    for single, leader, mask in zip(singles, tables.leader, tables.action_mask, strict=True):
        assert leader == (-1 if single.leader is None else single.leader)
        assert tuple(np.flatnonzero(mask)) == single.legal_actions


def test_writing_to_what_a_batch_returns_changes_nothing():
    tables = Tables.of(decision_points(Rules(), tables=2, steps=3))
    for field in ("to_act", "leader", "pot", "to_call", "action_mask", "committed", "strengths"):
        before = getattr(tables, field).copy()
        getattr(tables, field)[:] = 99
        assert np.array_equal(getattr(tables, field), before)


@pytest.mark.parametrize("tables", [[], [Table.start(Rules()), Table.start(PAIR_OF_CARDS)]])
def test_a_batch_needs_tables_with_the_same_rules(tables):
    with pytest.raises(InputError, match="the same rules"):
        Tables.of(tables)
