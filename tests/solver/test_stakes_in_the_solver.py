"""Table stakes in `odds`, the bots and reviews."""

import json

import numpy as np
import pytest

from core_helpers import decision_points, search
from nopeek_env import Action, Rules, Table, Tables, arena, load_bot
from nopeek_env.core.errors import InputError
from nopeek_env.solver import TooLargeError, endgame, review, solve
from nopeek_env.solver.described_table import Description, described_table
from solver_helpers import nopeek

pytestmark = pytest.mark.filterwarnings("ignore::nopeek_env.bots.policy.UntrainedRulesWarning")
ALL_IN, RAISE_ALL_IN = 9, 10


def stakes(players, **options):
    return Rules.from_preset("table_stakes", num_players=players, **options)


def played(rules, stacks, *moves):
    table = Table.start(rules, stacks)
    for move in moves:
        table = table.after_card(move) if isinstance(move, str) else table.after(move)
    return table


def test_a_typed_table_has_the_side_pots_of_the_played_one():
    moves = "Ah", ALL_IN, 8, Action.CALL, "Kc", "9d", "4s", Action.BET
    real = played(stakes(3, cards_per_player=3), [5, 50, 50], *moves)
    given = Description(["Ah", "Kc9d4s"], pot=real.pot, to_call=2, seat=2, stacks="5, 50 50")
    typed = described_table(real.rules, given)
    for fact in ("live", "pots", "behind", "yet_to_act", "to_call", "costs"):
        assert getattr(typed, fact) == getattr(real, fact), fact


def test_advice_is_exact_for_a_call_of_all_that_is_left():
    words = "odds", "Kh9d9c2s5h7d", "4cAsAdJc3h8d", "--pot", 50, "--to-call", 30, "--seat", 0
    found = json.loads(nopeek(*words, "--stacks", "15,100", "--json").stdout)
    assert (found["behind"], found["to_call"], found["advice"]["exact"]) == ([5, 60], 5, True)
    assert found["advice"]["values"]["call"] == pytest.approx(found["equity"][0] * 30 - 5)
    assert "5 to call in a pot of 50 (pot odds 16.7%)" in nopeek(*words, "--stacks=15,100").stdout


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("--stacks 10", "got 1 stacks, for 2 players"),
        ("--stacks 10,1.5", "takes whole chips by seat"),
        ("--stacks 10,0", "each of stacks must be"),
        ("--stacks 10,10 --pot 30", "no two players have chips"),
        ("--stacks 10,10 --pot 7", "cannot make a pot of 7: the nearest is 6"),
        ("--stacks 50,9 --pot 20 --to-call 12", "nobody can have bet 12|cannot make a pot"),
        ("- --stacks 3,50,50 --pot 23 --seat 0", "seat 0 is all-in"),
    ],
)
def test_stacks_that_cannot_be_are_refused(words, message):
    with pytest.raises(InputError, match=message):
        nopeek("odds", "Kh", "As", *words.split(), "--run-outs", 100)


def test_the_solve_command_gives_every_seats_value():
    words = "solve", "--preset", "mini_three", "--rule", "stack=9", "--stacks", "1,9,4"
    values = solve(Rules.from_preset("mini_three", stack=9), stacks=(1, 9, 4)).values
    found = json.loads(nopeek(*words, "--json").stdout)
    assert [found["value"], *found["values"]] == pytest.approx([values[0], *values])
    assert all(f"{value:+.7f}" in nopeek(*words).stdout for value in values)


def test_the_solve_command_takes_stacks():
    words = "solve", "--preset", "mini", "--rule", "stack=9", "--stacks", "4,9", "--json"
    short = solve(Rules.from_preset("mini", stack=4)).value
    assert json.loads(nopeek(*words).stdout)["value"] == pytest.approx(short)
    assert short != pytest.approx(solve("mini").value)


@pytest.mark.rules
@pytest.mark.parametrize("name", ["expert", "equilibrium"])
@pytest.mark.parametrize(
    "rules", [stakes(2, min_stack=2), stakes(7, min_stack=2, stack=30), Rules(4, stack=6)], ids=str
)
def test_the_value_bots_play_legally_at_any_stacks(name, rules):
    tables = Tables.of(decision_points(rules, tables=10, steps=15))
    assert tables.action_mask[np.arange(len(tables)), load_bot(name).act_batch(tables)].all()


@pytest.mark.rules
def test_an_all_in_player_is_valued_by_the_main_pot_alone():
    table = played(stakes(3), [50, 50, 5], "2h", ALL_IN, Action.CALL)
    values = load_bot("equilibrium").action_values(Tables.of([table]))[0]
    assert values[Action.CALL] == pytest.approx(15 * table.equity(50_000)[2] - 5, abs=0.25)


def test_the_favourite_moves_all_in_or_bets_enough_to_fold_the_other():
    expert, table = load_bot("expert"), search(stakes(2), "Ah")
    assert expert.act(table.after(expert.act(table))) == Action.FOLD
    assert expert.act(played(stakes(2), None, "2h", ALL_IN)) == Action.CALL


@pytest.mark.parametrize(("players", "hands"), [(2, 200), (6, 240)])
def test_the_expert_beats_the_yardstick(players, hands):
    assert arena.match("expert", "equity", stakes(players), hands=hands, seed=11).ci95[0] > 0


def test_optimal_plays_a_small_game_and_refuses_a_large_one():
    small = Rules.from_preset("mini", stack=8, all_in_bet=True)
    assert arena.match("optimal", "equity", small, hands=2000).ci95[0] > 0
    early = search(stakes(2), "Ah")
    assert not endgame(Tables.of([early])).solved[0]
    with pytest.raises(TooLargeError, match="too early"):
        load_bot("optimal").act(early)


def test_a_review_prices_big_bets():
    found = review("random", stakes(3, min_stack=2), hands=30, mistakes=0)
    assert found.players[1].by_kind["wrong bet size"] > 0
