"""The search of a round, and the targets that the value network fits, against plain ones."""

import numpy as np
import pytest

from core_helpers import SAMPLES, decision_points, search
from nopeek_env import Action, Rules, Tables
from nopeek_env.bots.weights import load_weights
from nopeek_env.solver.values import endings, round_search, samples
from nopeek_env.solver.values.endings import KNOTS, POT_KNOTS, Sampling
from nopeek_env.solver.values.network import ValueNetwork, shared_network
from nopeek_env.solver.values.round_search import NO_MISTAKES, OpponentModel
from nopeek_env.solver.values.samples import STAKES, Sampler

TABLE_STAKES = Rules.from_preset("table_stakes", num_players=2)


def seat_set(table):
    return sum(live << seat for seat, live in enumerate(table.live))


def round_values(table, row_of, equities, implied):
    """Each seat's result when all play the round perfectly, and the estimates then hold."""
    if table.is_over:
        return np.array(table.results)
    if table.is_chance:
        row, bet = row_of[seat_set(table)], min(table.rules.bet_sizes[-1], table.pot)
        later = [np.interp(table.pot / bet, POT_KNOTS, each) for each in implied[row, :2]]
        return equities[row, :2] * table.pot + bet * np.array(later) - table.committed
    options = [round_values(table.after(a), row_of, equities, implied) for a in table.legal_actions]
    return max(options, key=lambda values: values[table.to_act])


def random_implied(found):
    outputs = np.random.default_rng(0).random((len(found.inputs), endings.NUM_OUTPUTS), "f")
    return endings.by_seat(found.seats, found.inputs, outputs)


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
            assert values[action] == pytest.approx(expected, abs=1e-4)


@pytest.mark.rules
@pytest.mark.parametrize("naivety", [0, 0.5, 1])
def test_a_naive_opponent_is_expected_to_call_at_the_pot_odds(naivety):
    table = search(Rules(2), "Ah")
    found = endings.describe(table.records(), Sampling(4096))
    # Later rounds will cost seat 1 so much that it ought to fold.
    implied = np.zeros((1, 7, KNOTS), np.float32)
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
    implied = endings.by_seat(found.seats, found.inputs, outputs)
    assert implied.sum(axis=1) == pytest.approx(0, abs=1e-5)
    for seats, by_seat in zip(found.seats, implied, strict=True):
        assert set(np.flatnonzero(by_seat.any(axis=1))) == set(seats[seats >= 0])


@pytest.mark.rules
def test_a_target_is_what_the_next_round_adds_to_equity_times_the_pot():
    cards, stakes = "9h check check 2c Kd", np.arange(1, 4 * STAKES, 4)
    position = search(Rules(2), cards).records()
    found = endings.describe(position, Sampling(256))
    committed = np.outer(stakes, [1, 1, 0, 0, 0, 0, 0])[None]
    implied, gains = random_implied(found), np.zeros(committed.shape)
    folds = np.zeros(committed.shape, bool)
    samples.value_rounds(position, committed, found.row_of, found.equities, implied, gains, folds)
    for number, stake in enumerate(stakes.tolist()):
        table = search(Rules(2, ante=stake), cards)
        taken = round_values(table, found.row_of[0], found.equities, implied) + table.committed
        gained = taken - found.equities[0, :2] * table.pot
        assert gains[0, number, :2] == pytest.approx(gained, abs=1e-4)
        assert folds[0, number, :2].tolist() == (taken <= 0).tolist()


@pytest.mark.rules
def test_a_challenger_who_ties_is_charged_as_a_bust():
    before = search(Rules(3, cards_per_player=1), "Kc check fold check")
    ties = np.zeros((1, 7))
    samples.count_ties(before.after_card("Kd").records(), before.records(), ties)
    assert ties[0, :3].tolist() == [0.5, 0, -0.5]


@pytest.mark.rules
@pytest.mark.parametrize(
    "rules",
    [
        Rules(3, bet_after_bust=False, up_card=True),
        Rules(3, bonus_ranks="4", split_ties=True, open_fold=False),
        Rules(4, min_stack=2, stack=12),
        Rules.from_preset("table_stakes", num_players=3, min_stack=2),
    ],
)
def test_targets_only_move_chips_under_any_rules(rules):
    sampler = Sampler([rules], 40, seed=1)
    rounds = [sampler.next_round(shared_network()) for _ in range(8)]
    _, filled, _, targets, luck = map(np.concatenate, zip(*rounds, strict=True))
    assert np.abs(targets[filled]).max() > 0.5
    assert (targets * filled[:, :, None]).sum(axis=1) == pytest.approx(0, abs=1e-3)
    assert luck[:, 0].mean() == pytest.approx(0, abs=0.06)


@pytest.mark.rules
@pytest.mark.parametrize(
    "rules",
    [Rules(7), Rules(5, 3, num_ranks=4), Rules(4, wild_ranks="39", bonus_ranks="4")],
    ids=["a full ring", "many ties", "piles that grow"],
)
def test_a_crowds_equities_agree_with_the_engines(rules):
    tables = Tables.of(decision_points(rules, tables=1, steps=30)[::5])
    found = endings.describe(tables.records(), Sampling(32_768))
    rows = found.row_of[np.arange(len(tables)), tables.records()["live"]]
    equities = found.equities[rows, : rules.num_players]
    assert equities == pytest.approx(tables.equity(16_384), abs=0.025)
    assert found.equities.sum(axis=1) == pytest.approx(1)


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


@pytest.mark.parametrize("rules", [Rules(2), TABLE_STAKES], ids=["fixed bets", "big bets"])
def test_the_shipped_network_agrees_with_its_own_targets(rules):
    sampler, network = Sampler([rules], 200, seed=5), shared_network()
    rounds = [sampler.next_round(network) for _ in range(4)]
    inputs, _, places, targets, _ = map(np.concatenate, zip(*rounds, strict=True))
    outputs = network.weights.forward(inputs).reshape(-1, *endings.OUTPUTS)[
        :, int(rules.all_in_bet)
    ]
    reading = np.maximum(1 - abs(places[:, None] - np.arange(KNOTS)[:, None]), 0)
    predicted, wanted = ((each[:, 0] - each[:, 1]).ravel() for each in (outputs @ reading, targets))
    assert predicted @ wanted / (predicted @ predicted) == pytest.approx(1, abs=0.15)


@pytest.mark.rules
def test_closing_values_are_those_of_the_search():
    table = search(TABLE_STAKES, "9h check check 2c Kd")
    network, facing = ValueNetwork(), table.after(Action.BET)
    streams = endings.keys_of(table.records())[0]
    values, _ = network.closing_values(table.records(), np.array([3, 100]), streams)
    called = network.outcomes(Tables.of([facing])).values[0, Action.CALL, 0]
    assert values[0] == pytest.approx([called, 100 * (2 * table.equity(16_384)[0] - 1)], abs=3)
    assert values[0, 0] == pytest.approx(called)


def test_tables_that_differ_only_in_their_stacks_or_rules_share_no_estimate():
    tables = [search(Rules(2, stack=stack), "9h") for stack in (4, 100)] + [search(Rules(2), "9h")]
    network = ValueNetwork()
    for table in tables:
        values = network.outcomes(Tables.of([table])).values
        np.testing.assert_array_equal(values, ValueNetwork().outcomes(Tables.of([table])).values)


def test_a_network_stored_by_0_2_gives_the_values_that_it_gave():
    stored = load_weights(SAMPLES / "expert_0_2.npz")
    positions = Tables.of(decision_points(Rules(4), 2, 5)).records()
    inputs = endings.describe(positions, Sampling(256)).inputs
    then = stored.forward(inputs[:, : stored.num_inputs]).reshape(-1, 7, 10)
    now = ValueNetwork(stored).weights.forward(inputs).reshape(-1, *endings.OUTPUTS)
    # Pots of 1, 2, 3, 5 and 13 bets, and then a deep stack's pot as one big bet.
    assert now[:, 0][:, :, [0, 1, 2, 3, 6]] == pytest.approx(then[:, :, [0, 1, 2, 3, 5]], abs=1e-5)
    assert now[:, 1, :, 0] == pytest.approx(then[:, :, 0], abs=1e-5)


@pytest.mark.parametrize(
    ("rules", "unlike"),
    [
        (Rules(7, ante=5, stack=37, bet_sizes=(3, 9), all_in_bet=True), []),
        (Rules(cards_per_player=6, split_ties=True), ["cards_per_player=6", "split_ties=True"]),
    ],
)
def test_the_shipped_network_knows_any_stakes_but_not_every_house_rule(rules, unlike):
    assert shared_network().untrained_rules(rules) == unlike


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
