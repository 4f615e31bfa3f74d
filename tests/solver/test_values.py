"""The search of a round, and the targets that the value network fits, against plain ones."""

import numpy as np
import pytest

from core_helpers import decision_points, search
from nopeek_env import Action, Rules, Tables
from nopeek_env.games.no_peek.dealer import Dealer
from nopeek_env.solver.values import endings, round_search, samples
from nopeek_env.solver.values.endings import POT_KNOTS, Sampling
from nopeek_env.solver.values.network import shared_network
from nopeek_env.solver.values.round_search import NO_MISTAKES, OpponentModel
from nopeek_env.solver.values.samples import Sampler


def seat_set(table):
    return sum(live << seat for seat, live in enumerate(table.live))


def round_values(table, row_of, equities, implied):
    """Each seat's result when all play the round perfectly, and the estimates then hold."""
    if table.is_over:
        return np.array(table.results)
    if table.is_chance:
        row, bet = row_of[seat_set(table)], table.rules.bet_sizes[-1]
        later = [np.interp(table.pot / bet, POT_KNOTS, each) for each in implied[row, :2]]
        return equities[row, :2] * table.pot + bet * np.array(later) - table.committed
    options = [round_values(table.after(a), row_of, equities, implied) for a in table.legal_actions]
    return max(options, key=lambda values: values[table.to_act])


def random_implied(found):
    outputs = np.random.default_rng(0).random((len(found.inputs), endings.NUM_OUTPUTS), "f")
    return endings.by_seat(found.seats, outputs)


def searched(table, row_of, equities, implied, opponents=NO_MISTAKES):
    values = np.full((table.rules.num_actions, table.rules.num_players), np.nan)
    legal = sum(1 << action for action in table.legal_actions)
    arguments = row_of, equities, implied, opponents, values
    return round_search.search(table.records()[0], legal, *arguments), values


@pytest.mark.rules
@pytest.mark.parametrize("rules", [Rules(2), Rules(2, bet_sizes=(1, 5), max_raises=2)])
def test_heads_up_the_search_finds_the_value_of_each_action(rules):
    tables = decision_points(rules, tables=6, steps=10)
    found = endings.describe(Tables.of(tables).records(), Sampling(256))
    implied = random_implied(found)
    for table, row_of in zip(tables, found.row_of, strict=True):
        _, values = searched(table, row_of, found.equities, implied)
        for action in table.legal_actions:
            expected = round_values(table.after(action), row_of, found.equities, implied)
            assert values[action] == pytest.approx(expected)


@pytest.mark.rules
@pytest.mark.parametrize("naivety", [0, 0.5, 1])
def test_a_naive_opponent_is_expected_to_call_at_the_pot_odds(naivety):
    table = search(Rules(2), "Ah")
    found = endings.describe(table.records(), Sampling(4096))
    # Later rounds will cost seat 1 so much that it ought to fold.
    implied = np.zeros((1, 7, len(POT_KNOTS)))
    implied[0, 0], implied[0, 1] = POT_KNOTS - 1, 1 - POT_KNOTS
    opponents = OpponentModel(float(naivety), 0.0)
    best, values = searched(table, found.row_of[0], found.equities, implied, opponents)
    called = found.equities[0, 0] * 6 + 4 - 3
    assert (best, values[best, 0]) == (Action.BET, pytest.approx(1 + naivety * (called - 1)))


@pytest.mark.rules
def test_each_ending_has_the_equities_of_its_survivors():
    checked = 0
    for table in decision_points(Rules(4), tables=3, steps=4):
        found = endings.describe(Tables.of([table]).records(), Sampling(32_768))
        for folds in range(sum(table.live) - 1):
            after = table
            for _ in range(folds):
                after = after if after.is_chance else after.after(Action.FOLD)
            row = found.row_of[0, seat_set(after)]
            assert found.equities[row, :4] == pytest.approx(after.equity(8192), abs=0.035)
            checked += folds > 0
    assert checked > 10


def test_implied_values_move_chips_only_among_the_survivors():
    found = endings.describe(Tables.of(decision_points(Rules(), 2, 5)).records(), Sampling(256))
    outputs = np.random.default_rng(0).random((len(found.inputs), endings.NUM_OUTPUTS), "f")
    implied = endings.by_seat(found.seats, outputs)
    assert implied.sum(axis=1) == pytest.approx(0, abs=1e-5)
    for seats, by_seat in zip(found.seats, implied, strict=True):
        assert set(np.flatnonzero(by_seat.any(axis=1))) == set(seats[seats >= 0])


@pytest.mark.rules
def test_a_target_is_what_the_next_round_adds_to_equity_times_the_pot():
    cards = "9h check check 2c Kd"
    found = endings.describe(search(Rules(2), cards).records(), Sampling(256))
    implied, targets = random_implied(found), np.ones((1, 7, len(POT_KNOTS)))
    position = search(Rules(2), cards).records()
    samples.add_round_values(position, found.row_of, found.equities, implied, targets)
    for knot, bets in enumerate(POT_KNOTS):
        table = search(Rules(2, ante=int(bets)), cards)
        taken = round_values(table, found.row_of[0], found.equities, implied) + table.committed
        gained = taken - found.equities[0, :2] * table.pot
        assert targets[0, :2, knot] - 1 == pytest.approx(gained / 2)


@pytest.mark.rules
def test_a_challenge_folds_the_others_and_charges_a_tie_as_a_bust():
    dealer = Dealer(Rules(3, cards_per_player=1), 1)
    dealer.reset(0, {"deal": [["Kc"], ["2c"], ["Kd"]]})
    targets, turned = np.zeros((1, 7, len(POT_KNOTS))), np.empty((1, 7))
    samples.play_next_challenge(dealer.positions, dealer.deals, np.array([0b101]), targets, turned)
    assert dealer.table(0).showing == (("Kc",), (), ("Kd",))
    assert turned[0, :3].tolist() == [0.5, 0, 0.5]
    assert targets[0, :3] == pytest.approx(np.outer([0.5, 0, -0.5], POT_KNOTS))


@pytest.mark.rules
@pytest.mark.parametrize(
    "rules",
    [Rules(2), Rules(2, wild_ranks="39"), Rules(2, 3, num_ranks=3, num_suits=2), Rules(3, 4)],
    ids=["heads_up", "wilds", "no stock", "three seats"],
)
def test_run_outs_cut_from_shuffles_agree_with_plain_ones(rules):
    tables = [each for each in decision_points(rules, tables=2, steps=24) if sum(each.live) == 2]
    positions = Tables.of(tables).records()
    plain = endings.describe(positions, Sampling(32_768))
    cut = endings.describe(positions, Sampling(256, shuffles=1500))
    assert cut.equities == pytest.approx(plain.equities, abs=0.013)
    assert (cut.equities != plain.equities).any()
    assert np.abs(cut.inputs - plain.inputs).max() < 0.05


def test_the_shipped_network_agrees_with_its_own_targets():
    sampler, network = Sampler([Rules(2)], 400, seed=5), shared_network()
    rounds = [sampler.next_round(network) for _ in range(5)]
    inputs, _, targets, _ = map(np.concatenate, zip(*rounds, strict=True))
    outputs = network.weights.forward(inputs).reshape(targets.shape)
    predicted, wanted = (each[:, 0, 1] - each[:, 1, 1] for each in (outputs, targets))
    assert predicted @ wanted / (predicted @ predicted) == pytest.approx(1, abs=0.15)


def test_exact_values_share_the_dead_money_between_the_two_live_seats():
    tables = Tables.of(decision_points(Rules(4, 3), tables=20, steps=20))
    outcomes = shared_network().outcomes(tables)
    assert 0 < outcomes.exact.sum() < len(tables)
    assert outcomes.values.sum(axis=2)[tables.action_mask == 1] == pytest.approx(0, abs=1e-4)


def test_estimated_values_sum_to_zero_with_unequal_stacks():
    rules = Rules.from_preset("table_stakes", num_players=3, min_stack=9, stack=215)
    tables = Tables.of(decision_points(rules, tables=20, steps=4))
    values = shared_network().outcomes(tables).values
    assert values.sum(axis=2)[tables.action_mask == 1] == pytest.approx(0, abs=1e-4)
