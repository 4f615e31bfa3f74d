"""No Peek as an OpenSpiel game."""

import copy
import pickle

import numpy as np
import pytest

import nopeek_env
from core_helpers import play, stacked
from nopeek_env import Action, Rules, Table
from nopeek_env.games.no_peek.rules import PRESETS
from nopeek_env.solver import solve

pyspiel = pytest.importorskip("pyspiel")

from open_spiel.python.algorithms import get_all_states, minimax  # noqa: E402

from nopeek_env.openspiel import load_game, state_at  # noqa: E402

TINY = {"num_players": 2, "cards_per_player": 2, "num_ranks": 3, "num_suits": 2, "max_raises": 0}
HOUSE = Rules(num_players=3, bet_sizes=(1, 3, 8), split_ties=True, open_fold=False, wild_ranks="2")
THIRDS = Rules(stack=50, pot_bets=(1 / 3, 1))


@pytest.mark.parametrize("rules", [*PRESETS, HOUSE], ids=[*PRESETS, "house"])
def test_it_passes_openspiels_random_simulations(rules):
    pyspiel.random_sim_test(load_game(rules), num_sims=3, serialize=True, verbose=False)


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"num_ranks": 4, "num_suits": 1, "max_raises": 1, "ante": 2},
        {"num_ranks": 4, "num_suits": 1, "wild_ranks": "J", "bet_sizes": (1, 3)},
    ],
)
def test_expectiminimax_finds_the_solvers_value(options):
    game = load_game(Rules(**TINY | options))
    value, _ = minimax.expectiminimax(game.new_initial_state(), game.max_game_length(), None, 0)
    assert value == pytest.approx(solve(game.rules).value, abs=1e-9)
    assert value != 0


def test_it_plays_a_hand_as_the_environment_does():
    env = nopeek_env.env(num_players=3, cards_per_player=2)
    env.reset(options={"deal": ["Kh 2c", "3d As", "4s 5s"]})
    state = pyspiel.load_game("no_peek(num_players=3,cards_per_player=2)").new_initial_state()
    for move in ("Kh", "bet", "call", "call", "3d", "As", "check", "check", "fold", "4s", "5s"):
        action = state.string_to_action(move)
        if not state.is_chance_node():
            assert state.table == env.table
            for seat, agent in enumerate(env.agents):
                assert state.observation_tensor(seat) == env.observe(agent)["observation"].tolist()
            env.step(action)
        state.apply_action(action)
    assert state.returns() == [-3, 6, -3]


def test_a_card_is_13_times_its_suit_plus_its_rank_and_all_are_equally_likely():
    state = load_game(Rules(**TINY)).new_initial_state().child(12)
    assert state.table.showing == (("Ac",), ())
    state = state.child(Action.CHECK).child(Action.CHECK)
    assert state.chance_outcomes() == [(card, 1 / 5) for card in (10, 11, 23, 24, 25)]


def test_a_states_text_decides_its_observation():
    game = load_game(Rules(**TINY | {"num_suits": 1, "num_ranks": 4}))
    states = get_all_states.get_all_states(game, include_terminals=False).values()
    tensors = {(str(state), tuple(state.observation_tensor(0))) for state in states}
    assert len(tensors) == len({text for text, _ in tensors}) > 100


@pytest.mark.parametrize("rules", [HOUSE, Rules.from_preset("baseball"), THIRDS])
def test_a_games_name_and_its_pickle_keep_its_rules(rules):
    game = load_game(rules)
    assert pyspiel.load_game(str(game)).rules == rules
    assert pickle.loads(pickle.dumps(game)).new_initial_state().table == Table.start(rules)


def test_lists_may_be_typed_without_brackets():
    game = pyspiel.load_game("no_peek", {"bet_sizes": "2, 5", "wild_ranks": "39"})
    assert game.rules == Rules(bet_sizes=(2, 5), wild_ranks="39")


@pytest.mark.parametrize(
    ("parameters", "message"),
    [({"num_players": 9}, "from 2 to 7"), ({"bet_sizes": "two"}, "bet_sizes must be numbers")],
)
def test_impossible_rules_are_refused(parameters, message):
    with pytest.raises(ValueError, match=message):
        pyspiel.load_game("no_peek", parameters)


@pytest.mark.parametrize(
    ("field", "options"),
    [("up_card", {"up_card": True}), ("min_stack", {"stack": 50, "min_stack": 10})],
)
def test_a_game_whose_start_is_dealt_plays_only_from_a_table(field, options):
    env = nopeek_env.env(**options)
    env.reset(seed=0)
    with pytest.raises(ValueError, match=f"with {field}"):
        load_game(env.rules).new_initial_state().apply_action(0)
    state = state_at(env.table)
    assert state.child(Action.BET).table == env.table.after(Action.BET)
    assert np.array_equal(state.observation_tensor(0), env.state())


def test_a_golf_table_is_refused():
    env = nopeek_env.golf_env()
    env.reset(seed=0)
    with pytest.raises(ValueError, match="No Peek Table"):
        state_at(env.table)


@pytest.mark.parametrize("stacks", [[150, 150], [30, 400, 400], [100, 100]])
def test_returns_stay_within_the_bounds_at_any_stacks(stacks):
    env = stacked(*["Ah", "Kc", "Qd"][: len(stacks)], preset="table_stakes", stacks=stacks)
    game = state_at(env.table).get_game()
    assert (game.min_utility(), game.max_utility()) == (-max(stacks), sum(stacks) - min(stacks))
    assert game.new_initial_state().table == Table.start(env.rules, stacks)
    pyspiel.random_sim_test(game, num_sims=10, serialize=True, verbose=False)


def test_an_information_state_tells_apart_tables_and_the_moves_made_since():
    states = [state_at(stacked(card, "2c", preset="table_stakes").table) for card in ("Ah", "Kh")]
    states += [state.child(action) for state in states for action in state.legal_actions()]
    keys = {state.information_state_string(0) for state in states}
    assert len(keys - {""}) == len(states)
    assert load_game().new_initial_state().child(12).child(1).information_state_string(0) == "12, 1"


def test_a_states_text_tells_apart_tables_that_differ_only_in_who_has_acted():
    table = play(stacked("Ah", "Kc", "Qd", stack=50), "bet")
    positions = table.records()
    positions["acted"] = 0
    assert str(state_at(table)) != str(state_at(Table(positions.tobytes())))


def test_a_state_from_a_table_can_be_cloned_and_serialised():
    env = stacked("Ah", "Kc", preset="table_stakes", stacks=[150, 140])
    state = state_at(env.table).child(Action.BET)
    text = pyspiel.serialize_game_and_state(state.get_game(), state)
    for twin in (
        state.clone(),
        copy.deepcopy(state),
        pickle.loads(pickle.dumps(state)),
        pyspiel.deserialize_game_and_state(text)[1],
        pickle.loads(pickle.dumps(state.get_game())).deserialize_state(state.serialize()),
    ):
        assert (twin.table, twin.get_game().max_utility()) == (state.table, 150)
        assert twin.information_state_string(1) == state.information_state_string(1)
