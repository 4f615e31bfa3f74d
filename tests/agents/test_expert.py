"""The expert's search agrees with a plain one, and its trainer makes a bot that works."""

import subprocess
import sys

import numpy as np
import pytest

from core_helpers import MIXES, ROOT, SAMPLES, decision_points, search
from nopeek_agents.expert import ExpertBot, leaves, look_ahead
from nopeek_agents.expert.look_ahead import Doubts
from nopeek_env import Action, Rules, Tables, arena, load_bot
from nopeek_env.bots.weights import load_weights
from nopeek_env.core.errors import InputError
from nopeek_env.solver import endgame

pytestmark = pytest.mark.filterwarnings("ignore::nopeek_env.bots.policy.UntrainedRulesWarning")
NO_DOUBTS = Doubts(0.0, 0.0)


def seat_set(table):
    return sum(live << seat for seat, live in enumerate(table.live))


def round_values(table, row_of, equities):
    """Each seat's result when all play the round perfectly, and equity then takes the pot."""
    if table.is_over:
        return np.array(table.results)
    if table.is_chance:
        shares = equities[row_of[seat_set(table)], : len(table.live)]
        return shares * table.pot - table.committed
    options = [round_values(table.after(each), row_of, equities) for each in table.legal_actions]
    return max(options, key=lambda values: values[table.to_act])


@pytest.mark.rules
@pytest.mark.parametrize("rules", [Rules(2), Rules(2, bet_sizes=(1, 5), max_raises=2)])
def test_heads_up_the_search_finds_the_value_of_the_round(rules):
    tables = decision_points(rules, tables=6, steps=10)
    positions, values = Tables.of(tables)._positions, np.empty(7)
    endings = leaves.describe(positions, 256)
    no_premiums = np.zeros((len(endings.inputs), 7, len(leaves.POT_KNOTS)))
    for table, position, row_of in zip(tables, positions, endings.row_of, strict=True):
        look_ahead.search(position, row_of, endings.equities, no_premiums, NO_DOUBTS, values)
        assert values[:2] == pytest.approx(round_values(table, row_of, endings.equities))


@pytest.mark.rules
def test_a_wholly_naive_opponent_is_expected_to_call_at_the_pot_odds():
    table = search(Rules(2), "Ah")
    positions, values = Tables.of([table])._positions, np.empty(7)
    endings = leaves.describe(positions, 4096)
    share = endings.equities[0, 0]
    # Later rounds will cost seat 1 so much that it ought to fold.
    premiums = np.zeros((1, 7, len(leaves.POT_KNOTS)))
    premiums[0, 0], premiums[0, 1] = leaves.POT_KNOTS - 1, 1 - leaves.POT_KNOTS
    called = share * 6 + 4 - 3
    for naivety, expected in {0.0: 1, 0.5: (1 + called) / 2, 1.0: called}.items():
        arguments = endings.row_of[0], endings.equities, premiums, Doubts(naivety, 0.0), values
        assert look_ahead.search(positions[0], *arguments) == Action.BET
        assert values[0] == pytest.approx(expected)


@pytest.mark.rules
def test_each_ending_has_the_equities_of_its_survivors():
    checked = 0
    for table in decision_points(Rules(4), tables=3, steps=4):
        endings = leaves.describe(Tables.of([table])._positions, 32_768)
        for folds in range(sum(table.live) - 1):
            after = table
            for _ in range(folds):
                after = after if after.is_chance else after.after(Action.FOLD)
            row = endings.row_of[0, seat_set(after)]
            assert endings.equities[row, :4] == pytest.approx(after.equity(8192), abs=0.035)
            checked += folds > 0
    assert checked > 10


def test_in_a_crowd_the_expert_does_not_leave_the_betting_to_others():
    tables = Tables.of([each for each in decision_points(Rules(), 300, 30) if each.to_call == 0])
    fair_shares = tables.equity(4096)[np.arange(len(tables)), tables.to_act] * tables.live.sum(1)
    ahead = (fair_shares > 1.1) & (tables.live.sum(1) > 2)
    assert ahead.sum() > 20
    assert (load_bot("expert").act_batch(tables)[ahead] == Action.BET).mean() > 0.8


def test_premiums_move_chips_only_among_the_survivors():
    endings = leaves.describe(Tables.of(decision_points(Rules(), 2, 5))._positions, 256)
    outputs = np.random.default_rng(0).random((len(endings.inputs), leaves.NUM_OUTPUTS), "f")
    premiums = leaves.premiums(endings, outputs)
    assert premiums.sum(axis=1) == pytest.approx(0, abs=1e-5)
    for seats, by_seat in zip(endings.seats, premiums, strict=True):
        assert set(np.flatnonzero(by_seat.any(axis=1))) == set(seats[seats >= 0])


def test_the_expert_plays_endgames_as_the_solver_does():
    tables = Tables.of(decision_points(Rules(2), tables=40, steps=40))
    _, solved, best = endgame(tables)
    assert 0 < solved.sum() < len(tables)
    assert load_bot("expert").act_batch(tables)[solved].tolist() == best[solved].tolist()


@pytest.mark.rules
@pytest.mark.parametrize(
    "rules", [*MIXES.values(), Rules(7, max_raises=20, bet_sizes=(1, 2, 3, 500), split_ties=True)]
)
def test_the_expert_plays_legally_under_any_rules(rules):
    tables = decision_points(rules, tables=6)
    actions = load_bot("expert").act_batch(Tables.of(tables))
    assert all(action in table.legal_actions for table, action in zip(tables, actions, strict=True))


def test_a_policy_is_no_value_network():
    with pytest.raises(InputError, match="holds a policy network"):
        ExpertBot(weights=load_weights(SAMPLES / "policy_v1.npz"))


def test_the_trainer_makes_an_expert_and_overwrites_nothing(tmp_path):
    script = [sys.executable, ROOT / "train/expert.py", "--passes=3", "--tables=96", "--out=run"]
    subprocess.run(script, cwd=tmp_path, check=True, capture_output=True)
    trained = tmp_path / "run/expert.npz"
    assert load_weights(trained).command == "python train/expert.py " + " ".join(script[2:])
    assert arena.match(trained, "caller", "heads_up", hands=400).ci95[0] > 0

    before = trained.read_bytes()
    again = subprocess.run(script, cwd=tmp_path, capture_output=True, text=True)
    assert (again.returncode, trained.read_bytes()) == (2, before)
    assert "not empty" in again.stderr
