"""Table stakes: worked hands, the second engine, luck pot by pot, and what is refused."""

import itertools
import json
import math

import numpy as np
import pytest
from hypothesis import given

import nopeek_env
from core_helpers import (
    SAMPLES,
    SHORT_STACKS,
    deal_of,
    generators,
    pick_action,
    pick_actions,
    play,
    shown,
    shuffled_deal,
    stacked,
    stakes_mixes,
)
from nopeek_env import Action, BatchEnv, Rules, Table, Tables, load_bot
from nopeek_env.core.cards import CARD_NAMES
from nopeek_env.core.files.rules_file import rules_from_options
from nopeek_env.games.no_peek.dealer import Dealer
from reference_stakes import StakesHand

pytestmark = pytest.mark.rules
HANDS = json.loads((SAMPLES / "stakes_hands.json").read_text())
ALL_IN = "9"  # At `table_stakes`, with no bet to face.


@pytest.mark.parametrize("hand", HANDS, ids=[hand["name"] for hand in HANDS])
def test_a_worked_hand_plays_out_as_written(hand):
    env = stacked(*hand["deal"], stacks=hand["stacks"], **hand["rules"])
    for due in hand["decisions"]:
        table = env.table
        assert (shown(table), table.to_act) == (due["showing"], due["to_act"])
        assert (table.to_call, list(table.legal_actions)) == (due["to_call"], due["legal"])
        env.step(due["action"])
    assert shown(env.table) == hand["final_showing"]
    assert list(env.table.results) == list(env.rewards.values()) == hand["results"]


def assert_agree(table, hand):
    assert table.showing == tuple(map(tuple, hand.showing))
    assert (table.live, table.committed) == (tuple(hand.live), tuple(hand.committed))
    assert (table.behind, table.pots) == (tuple(hand.behind), hand.pots)
    assert (table.pot, table.leader, table.turner) == (hand.pot, hand.leader, hand.last_turner)
    assert (table.to_act, table.to_call, table.is_over) == (hand.to_act, hand.to_call, hand.over)
    assert table.yet_to_act == tuple(seat in hand.waiting for seat in hand.seats)
    assert list(table.legal_actions) == hand.legal_actions()


@given(stakes_mixes(), generators)
def test_the_second_engine_agrees_on_short_unequal_stacks(rules, generator):
    env = nopeek_env.env(rules)
    for _ in range(12):
        stacks = [generator.randint(1, rules.stack) for _ in range(rules.num_players - 2)]
        stacks += [generator.randint(rules.ante + 1, 2 * rules.stack) for _ in range(2)]
        generator.shuffle(stacks)
        deal = shuffled_deal(rules, generator)
        hand = StakesHand(rules, deal["deal"], deal["stock"], stacks)
        env.reset(options=deal | {"stacks": stacks})
        while not hand.over:
            assert_agree(env.table, hand)
            wagers = {action: hand.to_call + adds for action, adds in hand.wagers().items()}
            assert wagers.items() <= env.table.costs.items()
            action = pick_action(hand.legal_actions(), generator)
            env.step(action)
            hand.act(action)
        assert_agree(env.table, hand)
        assert list(env.rewards.values()) == hand.results
        assert sum(hand.results) == 0
        assert all(result >= -stack for result, stack in zip(hand.results, stacks, strict=True))


def test_of_equal_hands_the_first_takes_the_pot_and_the_second_a_side_pot():
    env = stacked("Kh", "Kd", "3c", stacks=[3, 20, 20], preset="table_stakes")
    table = play(env, "bet raise call")
    assert (table.leader, table.live) == (0, (True, True, True))
    assert table.pots == ((9, (0, 1, 2)), (4, (1, 2)))
    assert play(env, "check check").results == (6, -1, -5)


def test_an_uncalled_bet_goes_back():
    table = play(stacked("Kh", "As", stacks=[50, 8], preset="table_stakes"), f"{ALL_IN} call")
    assert table.results == (-8, 8)


@pytest.mark.parametrize(
    ("fraction", "ante", "amount"), [(0.7, 30, 63), (1 / 3, 7, 7), (0.5, 3, 4)]
)
def test_a_fraction_of_the_pot_is_rounded_down_but_not_for_floating_point(fraction, ante, amount):
    env = stacked("Kh", "As", "2c", stack=1000, ante=ante, pot_bets=[fraction])
    assert env.table.costs[5] == Tables.of([env.table]).costs[0, 5] == amount
    assert env.table.rules.pot_bets == (fraction,)


def test_an_illegal_wager_becomes_the_legal_one_nearest_in_amount():
    options = {"preset": "table_stakes", "illegal_action": "nearest"}
    table = play(stacked("Kh", "As", "2c", **options), "5")  # Half of a pot of 3 is too little.
    assert table.to_call == 2
    assert play(stacked("Kh", "As", "2c", **options), f"{ALL_IN} raise").committed[1] == 100


def test_stacks_are_dealt_uniformly_and_given_ones_last_one_hand():
    batch = BatchEnv(3000, stack=5, min_stack=3)
    batch.reset(seed=0, options={"stacks": [40, 100, 7, 100, 1, 100]})
    assert batch.tables[9].stacks == (40, 100, 7, 100, 1, 100)
    batch.reset()
    stacks, counts = np.unique(batch.tables.behind + batch.tables.committed, return_counts=True)
    assert stacks.tolist() == [3, 4, 5]
    assert np.abs(counts - 6000).max() < 300
    assert Table.start(batch.rules).behind == (4,) * 6
    assert Table.start(Rules(num_players=2)).behind == (math.inf, math.inf)


@pytest.mark.parametrize(
    ("options", "stacks"),
    [
        ({"cards_per_player": 2, "num_ranks": 3, "num_suits": 2}, [2, 9, 5]),
        ({"cards_per_player": 2, "num_ranks": 3, "num_suits": 2, "split_ties": True}, [7, 1, 9]),
        ({"cards_per_player": 1, "num_ranks": 3, "num_suits": 2, "bonus_ranks": "QK"}, [3, 8, 6]),
    ],
)
@pytest.mark.parametrize("bot", ["maniac", "heuristic"])
def test_luck_has_mean_zero_over_every_deal_with_side_pots(options, stacks, bot):
    rules = Rules(num_players=3, stack=10, all_in_bet=True, **options)
    orders = list(itertools.permutations(rules.deck))
    dealer, player = Dealer(rules, len(orders), run_outs=10_000), load_bot(bot)
    dealer.deals["cards"][:, :6] = [[CARD_NAMES.index(card) for card in order] for order in orders]
    dealer.deals["stacked"], dealer.deals["stacks_given"] = 6, True
    dealer.positions["stacks"][:, :3] = stacks
    dealer.deal(dealer.every_table)
    while len(tables := np.flatnonzero(~dealer.over)):
        dealer.play(tables, player.act_batch(dealer.tables(tables)))
    luck = dealer.results(dealer.every_table) - dealer.standings(dealer.every_table)
    assert any(len(table.pots) > 1 for table in dealer.tables(dealer.every_table))
    assert luck.std(axis=0).min() > 0.5
    np.testing.assert_allclose(luck.mean(axis=0), 0, atol=1e-9)
    np.testing.assert_allclose(luck.sum(axis=1), 0, atol=1e-9)


def test_once_all_are_in_a_luck_free_hand_pays_each_pot_by_its_own_equities():
    """Seat 0 shows the ace, and wins the main pot. The other two toss for the side pot."""
    rules = Rules(
        num_players=3,
        cards_per_player=1,
        num_ranks=3,
        num_suits=1,
        stack=9,
        max_raises=0,
        all_in_bet=True,
    )
    env = nopeek_env.env(rules, reward="luck_free")
    env.reset(options=deal_of(rules, ["Ac", "Kc", "Qc"]) | {"stacks": [2, 9, 9]})
    totals = np.zeros(3)
    for action in (Action.CHECK, 5, Action.CALL, Action.CALL):
        env.step(action)
        totals += list(env.rewards.values())
    assert env.table.results == (4, 5, -9)
    np.testing.assert_allclose(totals, [2, -1, -1], atol=1e-9)  # Seat 0's first card was worth 2.


def future(table):
    """All that decides how a position plays out, seen from seat 0."""
    record = table.records()[0]
    ahead = [
        [
            table.strengths[a] == table.strengths[b]
            and record["tie_order"][a] < record["tie_order"][b]
            for b in range(4)
            if table.live[b]
        ]
        for a in range(4)
        if table.live[a]
    ]
    facts = (
        table.live,
        table.committed,
        table.behind,
        table.yet_to_act,
        table.turner,
        table.bets_left,
    )
    return repr(
        (
            list(map(sorted, table.showing)),
            facts,
            ahead,
            table.costs,
            table.cards_left,
            record["acted"],
            min(record["last_full_wager"], max(table.stacks)),
        )
    )


@pytest.mark.parametrize("observation", ["cards", "compact", "features"])
def test_observations_lie_in_their_space_and_the_exact_ones_lose_nothing(observation):
    rules = Rules(
        **SHORT_STACKS.as_dict()
        | {"num_ranks": 3, "cards_per_player": 2, "stack": 9, "min_stack": 7, "num_suits": 3}
    )
    batch, generator, meanings = (
        BatchEnv(100, rules, observation=observation),
        np.random.default_rng(0),
        {},
    )
    step = batch.reset(seed=0)
    for _ in range(40):
        space, rows = batch.observation_space, step.observation
        assert ((space.low <= rows) & (rows <= space.high)).all()
        np.testing.assert_equal(batch.tables.observe(observation), rows)
        for table, row in zip(batch.tables, batch.tables.observe(observation, 0), strict=True):
            if observation != "features":
                assert meanings.setdefault(row.tobytes(), future(table)) == future(table)
        step = batch.step(pick_actions(step.action_mask, generator))


def test_the_equity_bot_counts_only_the_chips_that_it_can_win():
    """It needs 9 chips to win 11, too high a price, whatever else is in the pot."""
    table = play(stacked("Ah 2c", "As 3d", stacks=[100, 10], preset="table_stakes"), ALL_IN)
    assert Tables.of([table]).winnable.tolist() == [11]
    assert 9 / 110 < table.equity(5000)[1] < 0.4
    assert load_bot("equity", seed=0).act(table) == Action.FOLD


@given(stakes_mixes(), generators)
def test_the_baselines_play_legally_at_any_stacks(rules, generator):
    batch = BatchEnv(8, rules)
    batch.reset(seed=generator.getrandbits(32))
    for bot in map(load_bot, ["maniac", "heuristic", "equity", "random", "caller"] * 2):
        assert not batch.step(bot.act_batch(batch.tables)).illegal_action.any()


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"stack": 1}, "stack=1 must exceed the ante of 1"),
        ({"stack": 9, "min_stack": 1}, "min_stack=1 must exceed the ante"),
        ({"stack": 9, "min_stack": 10}, "min_stack=10 is above stack=9"),
        ({"stack": 9, "up_card": True}, "up_card"),
        ({"stack": 10**7}, "stack must be a whole number"),
        ({"min_stack": 5}, "min_stack needs a stack"),
        ({"pot_bets": [1]}, "pot_bets needs a stack"),
        ({"all_in_bet": True}, "all_in_bet needs a stack"),
        ({"stack": 9, "pot_bets": [1, 0.5]}, "pot_bets must be ascending"),
        ({"stack": 9, "pot_bets": [0]}, "each of pot_bets"),
        ({"stack": 9, "pot_bets": [math.nan]}, "each of pot_bets"),
        ({"stack": 9, "pot_bets": range(1, 10)}, "pot_bets must hold 0 to 8"),
    ],
)
def test_impossible_rules_are_refused_by_name(options, cause):
    with pytest.raises(ValueError, match=cause):
        Rules(**options)


@pytest.mark.parametrize(
    ("stacks", "cause"),
    [
        ([9, 9], "2 stacks, for 3 players"),
        ([9, 9, 0], "each of stacks"),
        ([9, 9, 2.5], "each of stacks"),
        ([4_000_000] * 3, "stacks may come to 7,000,000"),
        ([9, 1, 1], "two stacks must exceed the ante"),
    ],
)
def test_impossible_stacks_are_refused_and_nothing_changes(stacks, cause):
    env, twin = (stacked("Kh", "As", "2c", stack=9) for _ in range(2))
    with pytest.raises(ValueError, match=cause):
        env.reset(seed=4, options={"stacks": stacks, "deal": ["3c", "4c", "5c"]})
    with pytest.raises(ValueError, match=cause):
        Table.start(env.rules, stacks=stacks)
    assert env.table == twin.table
    env.reset(), twin.reset()
    assert env.table == twin.table
    with pytest.raises(ValueError, match="stacks need rules with a stack"):
        nopeek_env.env(num_players=3).reset(options={"stacks": stacks})


@pytest.mark.parametrize("typed", ["0.5, 1", "1/2 1", "50% 100%", "[.5; 1.0]"])
def test_fractions_read_as_people_type_them(typed):
    assignments = ["stack=100", f"pot_bets={typed}", "all_in_bet=yes"]
    assert rules_from_options(Rules, assignments=assignments) == Rules.from_preset("table_stakes")
