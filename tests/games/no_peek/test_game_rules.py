"""The rules of play: worked hands, a stacked hand for each rule, and the second engine."""

import itertools
import json
import types

import numpy as np
import pytest
from hypothesis import given

import nopeek_env
import reference_engine
from core_helpers import (
    MIXES,
    SAMPLES,
    deal_of,
    generators,
    pick_action,
    play,
    rule_mixes,
    shown,
    shuffled_deal,
    stacked,
)
from nopeek_env import Action, BatchEnv, Rules
from nopeek_env.core.errors import InputError
from nopeek_env.games.no_peek.rules import MAX_CHIPS, MAX_RAISES

pytestmark = pytest.mark.rules

HANDS = json.loads((SAMPLES / "hands.json").read_text())
CHECK, BET, CALL, RAISE, FOLD = Action


@pytest.mark.parametrize("hand", HANDS, ids=[hand["name"] for hand in HANDS])
def test_a_worked_hand_plays_out_as_written(hand):
    env = stacked(*hand["deal"], stock=hand["stock"], **hand["rules"])
    for betting in hand["betting_rounds"]:
        assert shown(env.table) == betting["showing"]
        assert env.table.leader == env.table.to_act == betting["leader"]
        assert env.table.pot == betting["pot"]
        play(env, betting["actions"])
    assert shown(env.table) == hand["final_showing"]
    assert list(env.table.results) == list(env.rewards.values()) == hand["results"]


def assert_agree(table, hand):
    assert table.showing == tuple(map(tuple, hand.showing))
    assert table.cards_left == tuple(map(len, hand.piles))
    assert (table.stock_left, table.up_card) == (len(hand.stock), hand.up_card)
    assert (table.live, table.committed) == (tuple(hand.live), tuple(hand.committed))
    assert (table.pot, table.leader, table.turner) == (hand.pot, hand.leader, hand.last_turner)
    assert (table.to_act, table.to_call, table.is_over) == (hand.to_act, hand.to_call, hand.over)
    assert table.yet_to_act == tuple(seat in hand.waiting for seat in hand.seats)
    assert list(table.legal_actions) == hand.legal_actions()


@given(rule_mixes(), generators)
def test_the_second_engine_agrees_under_any_mix_of_options(rules, generator):
    env = nopeek_env.env(rules)
    for _ in range(8):
        deal = shuffled_deal(rules, generator)
        hand = reference_engine.Hand(rules, deal["deal"], deal["stock"])
        if hand.needs_redeal:
            with pytest.raises(InputError, match="nobody would get to act"):
                env.reset(options=deal)
            continue
        env.reset(options=deal)
        while not hand.over:
            assert_agree(env.table, hand)
            action = pick_action(hand.legal_actions(), generator)
            env.step(action)
            hand.act(action)
        assert_agree(env.table, hand)
        assert list(env.rewards.values()) == pytest.approx([float(each) for each in hand.results])
        assert sum(env.rewards.values()) == pytest.approx(0, abs=1e-9)


@given(rule_mixes(), generators)
def test_an_action_is_accepted_exactly_when_the_mask_allows_it(rules, generator):
    env = nopeek_env.env(rules)
    env.reset(seed=generator.getrandbits(32))
    while not (before := env.table).is_over:
        mask = env.last()[0]["action_mask"]
        for action in np.flatnonzero(mask == 0):
            with pytest.raises(InputError, match="the legal actions are"):
                env.step(action)
        assert env.table == before
        env.step(pick_action(np.flatnonzero(mask), generator))
        assert env.table != before


def test_the_challenger_stops_on_taking_the_lead():
    assert shown(play(stacked("Kh 2c 3c", "Qs As Ad"), "check check")) == ["Kh", "Qs As"]


def test_a_tie_does_not_stop_the_challenger():
    assert shown(play(stacked("Kh 2c 3c", "Ks 2d Ad"), "check check")) == ["Kh", "Ks 2d"]


def test_a_player_overtaken_with_no_cards_left_is_out_at_once():
    table = play(stacked("Kh", "As", "2c"), "check check check")
    assert (table.live, table.folded) == ((False, True, True), (False, False, False))


def test_a_round_allows_one_bet_and_three_raises():
    table = play(stacked("Kh 2c", "As 2d"), "bet raise raise raise")
    assert (table.legal_actions, table.committed) == ((CALL, FOLD), (7, 9))


def test_check_raising_is_allowed():
    assert play(stacked("Kh 2c", "As 2d"), "check bet raise").to_call == 2


def test_the_round_goes_on_when_the_leader_folds():
    table = play(stacked("Kh 2c", "As 2d", "5c 5d"), "fold")
    assert (table.leader, table.to_act, shown(table)) == (None, 1, ["Kh", "", ""])


def test_the_last_player_wins_without_turning_and_an_uncalled_bet_stays_committed():
    table = play(stacked("Kh 2c", "As 2d"), "check bet fold")
    assert (shown(table), table.committed, table.results) == (["Kh", ""], (1, 3), (-1, 1))


def test_a_raise_is_at_least_the_last_bet_and_each_round_starts_afresh():
    env = stacked("Kh 2c", "As 2d", bet_sizes=(1, 3, 7))
    assert env.table.legal_actions == (CHECK, BET, FOLD, 5, 7)
    assert play(env, "5").legal_actions == (CALL, FOLD, 6, 8)
    assert play(env, "8").to_call == 7
    assert play(env, "call").legal_actions == (CHECK, BET, FOLD, 5, 7)


def test_without_open_fold_only_a_bet_allows_a_fold():
    env = stacked("Kh 2c", "As 2d", open_fold=False)
    assert env.table.legal_actions == (CHECK, BET)
    assert FOLD in play(env, "bet").legal_actions


def test_tied_hands_share_the_pot_fractions_included():
    env = stacked("Kh", "Ks", "2c", split_ties=True)
    table = play(env, "check check check")
    assert (table.live, table.leader, table.to_act) == ((True, True, True), 0, 0)
    assert play(env, "check check check").results == (0.5, 0.5, -1)


def test_a_round_under_way_is_finished_before_tied_hands_share():
    env = stacked("Kh", "Ks", "2c", split_ties=True)
    table = play(env, "check check check check bet fold")
    assert (table.is_over, table.to_act) == (False, 0)
    assert play(env, "call").results == (0.5, 0.5, -1)


def test_a_tied_leader_with_cards_left_challenges():
    env = stacked("Kh 2c 3c 9d", "3s 2s 9c Ks", split_ties=True)
    table = play(env, "check check check check")
    assert (shown(table), table.results) == (["Kh 2c 3c 9d", "3s 2s 9c Ks"], (0, 0))


def test_a_tie_with_the_up_card_busts_and_nobody_bets_until_it_is_beaten():
    table = stacked("Kh", "As", "2c", stock="Kd", up_card=True, split_ties=True).table
    assert (table.up_card, table.live, table.to_act) == ("Kd", (False, True, True), 1)


def test_a_beaten_up_card_plays_no_further_part():
    env = stacked("As 3d", "2c 4d", "5c 6d", stock="Kd", up_card=True)
    assert shown(play(env, "fold check check")) == ["As", "2c", ""]


def test_the_up_card_earns_no_bonus_card():
    table = stacked("As", "2c", stock="4d", up_card=True, bonus_ranks="4").table
    assert (table.cards_left, table.stock_left) == ((0, 1), 49)


def test_a_finish_hands_which_nobody_would_act_is_dealt_again():
    env = BatchEnv(500, num_players=2, cards_per_player=1, up_card=True)
    assert (env.reset(seed=0).seat == 0).all()
    assert not any(table.up_card.startswith("A") for table in env.tables)


def test_up_card_rules_are_refused_exactly_when_no_deal_is_playable():
    """Dealing again would otherwise never end."""
    refused = 0
    for (ranks, suits), cards, wild, bonus in itertools.product(
        [(3, 1), (4, 1), (2, 2), (2, 3)], [1, 2], ["", "A", "K", "QK", "JQKA"], ["", "A", "K", "2"]
    ):
        plain = Rules(2, 1, ranks, suits, wild_ranks=wild, bonus_ranks=bonus)
        options = plain.as_dict() | {"cards_per_player": cards, "up_card": True}
        if len(plain.deck) <= 2 * cards:
            continue
        unchecked = types.SimpleNamespace(**options)
        deals = (deal_of(unchecked, order) for order in itertools.permutations(plain.deck))
        hands = (reference_engine.Hand(unchecked, each["deal"], each["stock"]) for each in deals)
        if all(hand.needs_redeal for hand in hands):
            refused += 1
            with pytest.raises(InputError, match="nobody could ever beat"):
                Rules(**options)
        else:
            assert (BatchEnv(1, Rules(**options)).reset(seed=0).seat >= 0).all()
    assert refused > 5


def test_a_bonus_card_goes_to_the_bottom_of_the_pile():
    env = stacked("Ah 2c", "4c 5d", stock="4d As", bonus_ranks="4")
    assert shown(play(env, "check check")) == ["Ah", "4c 5d 4d"]
    assert env.table.cards_left == (1, 1)


def test_bonus_cards_stop_when_the_stock_is_empty():
    env = stacked("Kc Ac", "Kd Qc", stock="Qd Ad", num_ranks=3, num_suits=2, bonus_ranks="KQ")
    table = play(env, "check check")
    assert (shown(table), table.cards_left, table.stock_left) == (["Kc", "Kd Qc"], (2, 1), 0)


def test_a_hand_may_grow_far_past_seven_cards():
    ranks = "23456789TJQKA"
    env = nopeek_env.env(num_players=2, cards_per_player=1, bonus_ranks=ranks, max_raises=0)
    env.reset(seed=0)
    while not env.table.is_over:
        env.step(CHECK)
    assert max(map(len, env.table.showing)) > 20
    assert sum(env.table.results) == 0


def test_the_largest_stakes_do_not_overflow():
    rules = Rules(num_players=7, ante=MAX_CHIPS, bet_sizes=(MAX_CHIPS,), max_raises=MAX_RAISES)
    env = nopeek_env.env(rules)
    env.reset(seed=0)
    while not (table := env.table).is_over:
        observation = env.last()[0]
        assert env.observation_space("player_0").contains(observation)
        env.step(next(each for each in (RAISE, BET, CALL) if each in table.legal_actions))
    assert table.pot == sum(table.committed) > 7 * 26 * MAX_CHIPS
    assert sum(table.results) == 0
    most_committed = MAX_CHIPS + 52 * (MAX_RAISES + 1) * MAX_CHIPS
    assert most_committed < 2**24


@pytest.mark.parametrize("rules", [MIXES["mini"], Rules(num_players=2)], ids=["mini", "full"])
def test_every_card_is_as_likely_in_every_place(rules):
    tables, size = 40_000, len(rules.deck)
    env = BatchEnv(tables, rules)
    env.reset(seed=0)
    cards = env._dealer.deals["cards"][:, :size]
    counts = np.array([np.unique(place, return_counts=True)[1] for place in cards.T])
    chi_square = ((counts - tables / size) ** 2).sum() / (tables / size) * (size - 1) / size
    freedom = (size - 1) ** 2
    assert abs(chi_square - freedom) < 4 * np.sqrt(2 * freedom)
