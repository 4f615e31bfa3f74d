"""`solve` and `endgame` against a brute force on the reference engine."""

import dataclasses
import functools
import random

import numpy as np
import pytest
from brute_force import BruteForce, new_hand

from nopeek_env import Action, Rules, Table, Tables, load_bot
from nopeek_env.arena import match
from nopeek_env.games.no_peek.dealer import Dealer
from nopeek_env.solver import TooLargeError, endgame, solve
from nopeek_env.solver.exact import solving

MINI = Rules.from_preset("mini")
TINY = Rules(num_players=2, cards_per_player=2, num_ranks=3, num_suits=2, max_raises=1)
STAKES = {"stack": 9, "pot_bets": (0.5, 1), "all_in_bet": True}
HOUSE_RULES = [
    {},
    {"max_raises": 3},
    {"cards_per_player": 1},
    {"cards_per_player": 3, "max_raises": 0},
    {"ante": 3, "bet_sizes": (2, 5), "num_ranks": 2, "num_suits": 3},
    {"open_fold": False, "bet_after_bust": False, "bet_sizes": (1,)},
    {"split_ties": True},
    {"up_card": True},
    {"up_card": True, "split_ties": True, "wild_ranks": "Q"},
    {"wild_ranks": "Q"},
    {"bonus_ranks": "K", "max_raises": 0},
    {"bonus_ranks": "KA", "split_ties": True, "up_card": True, "max_raises": 0},
]


@pytest.mark.parametrize("options", HOUSE_RULES, ids=str)
def test_the_value_of_a_tiny_game_matches_brute_force(options):
    rules = dataclasses.replace(TINY, **options)
    assert solve(rules).value == pytest.approx(float(BruteForce(0).game_value(rules)), abs=1e-12)


@pytest.mark.rules
@pytest.mark.parametrize(
    ("options", "stacks"),
    [
        (STAKES, None),
        (STAKES, (4, 12)),
        (STAKES | {"split_ties": True, "wild_ranks": "Q"}, (7, 2)),
        ({"stack": 6, "bonus_ranks": "K", "ante": 2}, (9, 5)),
    ],
    ids=str,
)
def test_the_value_of_a_tiny_game_with_stacks_matches_brute_force(options, stacks):
    rules = dataclasses.replace(TINY, **options)
    expected = float(BruteForce(0).game_value(rules, stacks))
    assert solve(rules, stacks=stacks).value == pytest.approx(expected, abs=1e-12)


@pytest.mark.parametrize(
    ("options", "stacks"),
    [
        ({"cards_per_player": 2, "max_raises": 0, "open_fold": False}, None),
        ({"split_ties": True, "bet_sizes": (1, 3), "num_ranks": 2}, None),
        ({"up_card": True, "wild_ranks": "Q", "max_raises": 0}, None),
        ({"bonus_ranks": "K", "num_ranks": 2, "bet_after_bust": False}, None),
        ({"num_players": 4, "num_ranks": 2, "max_raises": 0}, None),
        (STAKES | {"num_ranks": 2}, (6, 2, 4)),
        ({"stack": 9, "split_ties": True}, (1, 7, 4)),
    ],
    ids=str,
)
def test_every_seats_value_in_a_crowd_matches_brute_force(options, stacks):
    rules = dataclasses.replace(TINY, **{"num_players": 3, "cards_per_player": 1} | options)
    expected, solution = BruteForce().game_values(rules, stacks), solve(rules, stacks=stacks)
    assert solution.values == pytest.approx(expected.astype(float), abs=1e-12)
    assert solution.value == solution.values[0]


@pytest.mark.parametrize("rules", [MINI, Rules(3, 2, 3, 3), Rules(7, 1, 2, max_raises=0)], ids=str)
def test_stacks_that_nobody_can_empty_change_no_value(rules):
    deep = dataclasses.replace(rules, stack=1000)
    assert solve(deep).values == pytest.approx(solve(rules).values, abs=1e-12)


def test_among_equals_a_check_or_call_comes_first_and_a_fold_last():
    no = -np.inf
    values = [[0, 0, no, no, 0, 0, no], [no, no, 0, 1e-13, 0, no, 0], [-1, 0, no, no, 0, 0, no]]
    chosen = solving.best_actions(np.array(values))
    assert chosen.tolist() == [Action.CHECK, Action.CALL, Action.BET]


def test_perfect_play_in_mini_three_must_sometimes_fold_call_and_raise():
    dealer, needed = Dealer(Rules.from_preset("mini_three"), 100), set()
    dealer.reset(seed=0)
    while len(playing := dealer.every_table[~dealer.over]):
        values, _, best = endgame(dealer.tables(playing), np.inf)
        runner_up, top = np.sort(values)[:, -2:].T
        needed |= {*best[top > runner_up + 0.01]}
        dealer.play(playing, best)
    assert needed == set(Action)


def test_seat_0_in_mini_is_worth_the_known_value():
    assert solve("mini").value == pytest.approx(-0.0277165, abs=5e-8)


def late_position(rules, chooser, most_face_down, players=2):
    """One random hand on both engines, stopped where so many players have few cards to turn."""
    while True:
        deck = chooser.sample(rules.deck, len(rules.deck))
        stacks = [
            chooser.randint(2, rules.stack) for _ in range(rules.num_players * bool(rules.stack))
        ]
        table, hand = Table.start(rules, stacks or None), new_hand(rules, stacks=stacks)
        while True:
            cards = []
            while table.is_chance:
                cards.append(deck.pop())
                table = table.after_card(cards[-1])
            if table.is_over:
                break
            hand = hand.turned(cards) if cards else hand
            left = [count for count, live in zip(table.cards_left, table.live, strict=True) if live]
            if len(left) == players and sum(left) <= most_face_down and chooser.random() < 0.4:
                return table, hand
            folds = len(left) > players and chooser.random() < 0.2
            stays = [action for action in table.legal_actions if action != Action.FOLD]
            action = Action.FOLD if folds else chooser.choice(stays)
            table, hand = table.after(action), hand.after(action)


LATE_GAMES = {
    "flushes": (Rules(2, 7, num_ranks=8, num_suits=2, max_raises=0), 4),
    "flushes in three suits": (Rules(2, 6, num_ranks=6, num_suits=3, max_raises=0), 3),
    "wild flushes": (Rules(2, 5, num_ranks=7, num_suits=2, max_raises=0, wild_ranks="9"), 3),
    "dead money": (Rules(4, 3, num_ranks=5, num_suits=3, max_raises=2, bet_sizes=(2, 3)), 2),
    "ties": (Rules(3, 2, num_ranks=2, num_suits=4, max_raises=1, split_ties=True), 3),
    "a short stock": (Rules(3, 4, num_ranks=7, num_suits=2, max_raises=0, bonus_ranks="9A"), 2),
    "classic": (Rules(), 2),
    "side pots": (Rules(4, 2, num_ranks=4, num_suits=3, max_raises=1, **STAKES), 3),
    "odd chips": (Rules(3, 2, num_ranks=2, num_suits=4, split_ties=True, **STAKES), 3),
}


@pytest.mark.parametrize("name", LATE_GAMES)
def test_late_positions_match_brute_force(name):
    rules, most_face_down = LATE_GAMES[name]
    chooser = random.Random(name)
    tables, hands = zip(
        *(late_position(rules, chooser, most_face_down) for _ in range(12)), strict=True
    )
    found = endgame(Tables.of(tables), budget=1e6)
    assert found.solved.all()
    for hand, values, best in zip(hands, found.values, found.best, strict=True):
        expected, oracle = np.full(rules.num_actions, -np.inf), BruteForce(hand.to_act)
        for action in hand.legal_actions():
            expected[action] = oracle.value(hand.after(action))
        assert values == pytest.approx(expected, abs=1e-9)
        assert expected[best] == pytest.approx(expected.max(), abs=1e-9)


@pytest.mark.parametrize(
    "rules",
    [Rules(4, 5, 10, 2, max_raises=0), Rules(4, 2, 3, 3, max_raises=0, split_ties=True, stack=6)],
    ids=["flushes", "side pots"],
)
def test_late_positions_of_three_match_brute_force_for_every_seat(rules):
    chooser = random.Random(0)
    tables, hands = zip(*(late_position(rules, chooser, 3, 3) for _ in range(5)), strict=True)
    for hand, outcomes in zip(hands, solving.exact_outcomes(Tables.of(tables)), strict=True):
        expected, oracle = np.full_like(outcomes, np.nan), BruteForce()
        for action in hand.legal_actions():
            expected[action] = oracle.values(hand.after(action))
        np.testing.assert_allclose(outcomes, expected, atol=1e-9)


@functools.cache
def plain_search(table, seat):
    if table.is_over:
        return table.results[seat]
    if table.is_chance:
        return sum(p * plain_search(table.after_card(card), seat) for card, p in table.outcomes())
    values = [plain_search(table.after(action), seat) for action in table.legal_actions]
    return max(values) if table.to_act == seat else min(values)


def test_a_search_through_table_finds_the_brute_force_value():
    expected = float(BruteForce(0).game_value(TINY))
    assert plain_search(Table.start(TINY), 0) == pytest.approx(expected, abs=1e-12)


def test_endgame_says_which_tables_it_left_unsolved():
    rules = Rules(num_players=3)
    three_live = Table.start(rules).after_card("Kh")
    too_early = three_live.after(Action.FOLD).after(Action.CHECK).after(Action.CHECK)
    late = late_position(rules, random.Random(0), 2)[0]
    over = late.after(Action.FOLD)
    found = endgame(Tables.of([three_live, too_early, too_early.after_card("2c"), late, over]))
    assert found.solved.tolist() == [False, False, False, True, False]
    assert np.isnan(found.values[~found.solved]).all()
    assert (found.best[~found.solved] == -1).all()
    assert found.values[3, Action.FOLD] == -late.committed[late.to_act]
    assert not endgame(Tables.of([late]), budget=0).solved.any()


@pytest.mark.parametrize("budget", [-1, float("nan"), "soon", None])
def test_a_budget_is_a_number(budget):
    with pytest.raises(ValueError, match="budget"):
        endgame(Tables.of([Table.start(MINI)]), budget)


@pytest.mark.parametrize(
    "rules", [Rules(2, 3, num_ranks=8), Rules(2, 2, 8, **STAKES), Rules(4, 1, 4, max_raises=0)]
)
def test_a_memo_that_forgets_and_a_search_that_pauses_change_no_value(rules, monkeypatch):
    tables = Tables.of(Table.start(rules).after_card(card) for card in rules.deck[:8])
    expected = solving.Solver().action_values(tables, np.inf)
    monkeypatch.setattr(solving, "_MAX_SLOTS", 32)
    monkeypatch.setattr(solving, "_CARDS_BETWEEN_REPORTS", 1000)
    reports = []
    found = solving.Solver().action_values(tables, np.inf, lambda _, done: reports.append(done))
    assert found == pytest.approx(expected, abs=1e-12)
    assert len(reports) > 20
    assert reports == sorted(reports)
    assert 0 <= reports[0] < reports[-1] <= 1


def test_a_solution_values_each_legal_action_and_plays_the_best():
    solution, table = solve(MINI), Table.start(MINI).after_card("Ac")
    values = solution.action_values(table)
    assert tuple(values) == table.legal_actions
    assert values[Action.FOLD] == -1
    assert solution.act(table) == max(values, key=values.get) == Action.BET


@pytest.mark.parametrize(
    ("rules", "message"),
    [
        (Rules(), "too large.*would fit"),
        (Rules(3, 3), "too large.*3 players with cards_per_player=2"),
        (Rules.from_preset("table_stakes", num_players=2), "too large.*cards_per_player"),
        (Rules(2), "too large.*cards_per_player=5"),
        (dataclasses.replace(MINI, bet_sizes=(1, 10_000), max_raises=25), "too large.*mini"),
    ],
)
def test_a_game_out_of_reach_is_refused_with_what_would_fit(rules, message):
    with pytest.raises(TooLargeError, match=message):
        solve(rules)


def test_a_search_that_needs_more_memory_than_is_free_is_refused(monkeypatch):
    assert solving.free_bytes() > 2**27
    monkeypatch.setattr(solving, "free_bytes", lambda: 2**30)
    with pytest.raises(TooLargeError, match=r"needs 4,096 MB of memory.*mini"):
        solve(Rules(2, 5))
    assert solve(TINY).value == pytest.approx(float(BruteForce(0).game_value(TINY)))


def test_optimal_plays_late_positions_of_the_full_game_and_never_guesses():
    bot = load_bot("optimal")
    table, hand = late_position(Rules(), random.Random(1), 2)
    oracle = BruteForce(hand.to_act)
    assert oracle.value(hand.after(bot.act(table))) == oracle.value(hand)
    with pytest.raises(TooLargeError, match="too early"):
        bot.act(Table.start(Rules(2)).after_card("Kh"))
    with pytest.raises(TooLargeError, match="too early"):
        bot.act(Table.start(Rules()).after_card("Kh"))


def test_long_self_play_earns_the_computed_value():
    dealer, bot = Dealer(MINI, 120_000, run_outs=64), load_bot("optimal")
    dealer.reset(seed=0)
    while len(playing := dealer.every_table[~dealer.over]):
        dealer.play(playing, bot.act_batch(dealer.tables(playing)))
    chips = dealer.standings(dealer.every_table)[:, 0]
    error = chips.std() / len(chips) ** 0.5
    assert error < 0.005
    assert chips.mean() == pytest.approx(solve(MINI).value, abs=3.5 * error)


def test_optimal_beats_the_yardstick():
    assert match("optimal", "equity", MINI, hands=10_000).ci95[0] > 0
