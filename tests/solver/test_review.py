"""Reviews against the solver, against results, and as a command."""

import dataclasses
import json
import weakref

import numpy as np
import pytest

from core_helpers import decision_points, search
from nopeek_env import Action, Rules, Tables, load_bot
from nopeek_env.core.errors import InputError
from nopeek_env.history import Hand, HandWriter
from nopeek_env.history.steps import steps_of
from nopeek_env.solver import endgame, mistakes_in, review, solve
from nopeek_env.solver.reviewing.reports import mistake_sentence
from nopeek_env.solver.reviewing.review import play_hands
from solver_helpers import nopeek

MINI = Rules.from_preset("mini")


def played(bot, opponent, rules, hands):
    return list(play_hands(bot, opponent, rules, hands, 100, seed=0))


def hand_of(rules, moves, names=("ann", "bob")):
    actions = [Action[move.upper()] for move in moves.split() if len(move) > 2]
    return Hand.of(search(rules, moves), names, actions)


def by_name(found):
    return {player.name: player for player in found.players}


def test_on_a_small_game_the_costs_are_the_solvers():
    hands, solution = played("random", "heuristic", MINI, 300), solve(MINI)
    costs = {"random": [], "heuristic": []}
    for hand in hands:
        for step in (step for step in steps_of(hand) if step.action is not None):
            values = solution.action_values(step.before)
            costs[hand.players[step.seat]].append(max(values.values()) - values[step.action])
    found = review(hands, mistakes=7)
    for name, player in by_name(found).items():
        assert player.lost_per_hand == pytest.approx(sum(costs[name]) / 300)
        assert player.decisions == player.exact_decisions == len(costs[name])
        assert sum(player.by_stage.values()) == pytest.approx(player.lost_per_hand)
        assert player.ci95[0] < player.lost_per_hand < player.ci95[1]
    worst = sorted(costs["random"] + costs["heuristic"], reverse=True)[:7]
    assert [each.cost for each in found.mistakes] == pytest.approx(worst)
    for each in found.mistakes:
        assert (each.table, each.played) in [
            (s.before, s.action) for s in steps_of(hands[each.hand - 1])
        ]


def test_heads_up_the_difference_in_losses_is_what_one_wins_from_the_other():
    equity, caller = review("caller", "heads_up", opponent="equity", hands=300).players
    assert (equity.name, equity.luck) == ("equity", pytest.approx(-caller.luck))
    difference = caller.lost_per_hand - equity.lost_per_hand
    assert equity.result - equity.luck == pytest.approx(difference)
    assert difference == pytest.approx(0.74, abs=0.2)  # As a long match measures it.
    assert 0 < caller.exact_decisions < caller.decisions
    assert caller.by_kind["calls too much"] > 0 == caller.by_kind["folds too much"]


@pytest.mark.parametrize(
    ("moves", "seat", "kind", "best"),
    [
        ("Ac fold", 0, "folds too much", Action.BET),
        ("Ac check fold", 0, "misses bets", Action.BET),
        ("Jc bet fold", 0, "bets too much", Action.CHECK),
        ("Jc bet call Qc fold", 1, "misses raises", Action.RAISE),
        ("Ac bet raise fold", 1, "raises too much", Action.FOLD),
        ("Jc check bet call Qc fold", 0, "calls too much", Action.FOLD),
    ],
)
def test_a_mistake_has_its_kind_and_its_better_move(moves, seat, kind, best):
    first = mistakes_in(hand_of(MINI, moves), seat)[0]
    assert (first.seat, first.kind, first.best, first.exact) == (seat, kind, best, True)
    assert by_name(review(hand_of(MINI, moves)))[first.players[seat]].by_kind[kind] == first.cost


def test_a_seat_that_played_well_or_never_acted_made_no_mistake():
    assert mistakes_in(hand_of(MINI, "Ac bet fold"), 0) == []
    assert mistakes_in(hand_of(MINI, "Ac fold"), 1) == []


def test_a_stage_is_a_third_of_the_cards():
    hand = hand_of(MINI, "Jc check check Qc bet call Jd fold")  # Three of eight cards show.
    ann, last = by_name(review(hand))["ann"], mistakes_in(hand, 0)[-1]
    assert (last.played, ann.by_stage["middle"], ann.by_stage["late"]) == (
        Action.FOLD,
        last.cost,
        0,
    )


def test_at_a_full_table_luck_and_results_sum_to_nothing_and_equilibrium_loses_nothing():
    best, worst = review("maniac", hands=12).players
    assert (best.name, best.hands, best.lost_per_hand) == ("equilibrium", 60, 0)
    assert worst.by_kind["raises too much"] > 0
    assert 5 * best.luck + worst.luck == pytest.approx(0, abs=1e-4)
    assert 5 * best.result + worst.result == pytest.approx(0)


def test_a_history_may_mix_rules_and_says_which_the_network_does_not_know():
    odd = Rules(3, bet_sizes=(1, 5))
    hands = [*played("caller", "maniac", odd, 2), *played("caller", "maniac", MINI, 3)]
    hands.append(hand_of(dataclasses.replace(MINI, ante=2), "Ac fold"))  # Solved, so not listed.
    found = review(hands)
    assert (found.hands, found.untrained) == (6, ("bet_sizes=[1, 5]",))
    assert by_name(found)["ann"].ci95 is None


def test_hands_are_let_go_once_they_are_counted():
    hand, held, most = hand_of(MINI, "Ac fold"), weakref.WeakValueDictionary(), 0

    def stream():
        nonlocal most
        for number in range(1500):
            copy = held[number] = dataclasses.replace(hand)
            most = max(most, len(held))
            yield copy

    assert review(stream()).hands == 1500
    assert most < 500


def test_the_command_reads_a_history_and_writes_a_page(tmp_path):
    history, page = tmp_path / "hands.jsonl", tmp_path / "review.html"
    with HandWriter(history) as writer:
        writer.write(hand_of(MINI, "Ac bet fold"))
        writer.write(hand_of(MINI, "Ac fold", ("<script>", "bob")))
    found = json.loads(nopeek("review", history, "--json", "--html", page).stdout)
    assert {"name", "lost_per_hand", "ci95", "luck", "result"} <= set(found["players"][0])
    (mistake,) = found["mistakes"]
    facts = [mistake[key] for key in ("hand", "seat", "played", "best", "cost")]
    assert facts == [2, 0, "fold", "bet", pytest.approx(2)]
    sentence = "folds, but it is better to bet 2. That costs 2.000 chips (exact)."
    assert f"Hand 2: <script> {sentence}" in nopeek("review", history).stdout
    assert f"&lt;script&gt; {sentence}" in page.read_text("utf-8")
    assert "<script>" not in page.read_text("utf-8")

    before = history.read_bytes()
    for words, message in [
        (["--html", history], "did not write it"),
        (["--html", tmp_path / "no/review.html"], "no folder"),
        (["--preset", "mini"], "has its own rules"),
    ]:
        with pytest.raises(InputError, match=message):
            nopeek("review", history, *words)
    assert history.read_bytes() == before


def test_the_command_plays_a_bot_and_refuses_what_is_neither(tmp_path):
    found = json.loads(nopeek("review", "optimal", "--preset=mini", "--hands=50", "--json").stdout)
    assert [each["lost_per_hand"] for each in found["players"]] == [0, 0]
    (tmp_path / "empty").touch()
    for source, message in [
        ("caler", "Did you mean 'caller'"),
        (tmp_path / "missing.jsonl", "cannot read"),
        (tmp_path / "empty", "no hands"),
    ]:
        with pytest.raises(InputError, match=message):
            nopeek("review", source)


@pytest.mark.parametrize("players", range(2, 8))
def test_equilibrium_values_each_legal_action_and_plays_the_best(players):
    bot = load_bot("equilibrium")
    tables = Tables.of(decision_points(Rules(players), tables=3, steps=40))
    values, rows = bot.action_values(tables), np.arange(len(tables))
    assert (np.isnan(values) == (tables.action_mask == 0)).all()
    assert values[:, Action.FOLD] == pytest.approx(-tables.committed[rows, tables.to_act])
    assert values[rows, bot.act_batch(tables)] == pytest.approx(np.nanmax(values, axis=1))
    exact = endgame(tables)
    legal = exact.solved[:, None] & (tables.action_mask == 1)
    assert values[legal] == pytest.approx(exact.values[legal])


def test_the_networks_values_are_close_to_exact_ones_that_it_was_not_given():
    tables = Tables.of(decision_points(Rules(2), tables=30, steps=25))
    tables = tables[(tables.pot < 30) & ~endgame(tables).solved]
    exact = endgame(tables, budget=30_000)
    errors = (load_bot("equilibrium").action_values(tables) - exact.values)[exact.solved]
    assert exact.solved.sum() > 20
    assert np.nanmean(np.abs(errors[:, :4])) < 0.06


def test_an_estimate_in_a_crowd_says_that_it_guesses_at_the_betting():
    found = review("random", Rules(num_players=3), hands=30, mistakes=200)
    said = {
        (sum(each.table.live), "at a guess" in mistake_sentence(each)) for each in found.mistakes
    }
    assert said == {(2, False), (3, True)}
