"""The exact best response at any table, against a brute force and against OpenSpiel."""

import dataclasses
import itertools
import random
import zlib
from fractions import Fraction

import numpy as np
import pytest
from brute_force import BruteForce

from nopeek_env import Action, Rules, Table, Tables, load_bot
from nopeek_env.bots.base import DeterministicBot
from nopeek_env.bots.referee import Referee
from nopeek_env.core.display.progress import no_progress
from nopeek_env.solver import solve
from nopeek_env.solver.exploitability import best_response, policies
from nopeek_env.solver.exploitability.exact_response import TOO_LARGE, exact_response

pytestmark = pytest.mark.filterwarnings("ignore::nopeek_env.bots.policy.UntrainedRulesWarning")
THREE = Rules(num_players=3, cards_per_player=1, num_ranks=2, num_suits=2, max_raises=1)
TWO_EACH = {"cards_per_player": 2, "num_ranks": 3, "max_raises": 0}
STAKES = {"stack": 5, "pot_bets": (0.5,), "all_in_bet": True}


def respond(bot, rules, mistakes=0):
    return exact_response(Referee(bot, seed=0), rules, mistakes, 0, no_progress)


class Whimsical:
    """Plays two actions in each position, by whims that change with every suit and chip."""

    def mix(self, showing, committed, legal):
        seen = [*map(sorted, showing)], [*map(int, committed)]
        chooser = random.Random(zlib.crc32(repr(seen).encode()))
        actions = chooser.sample(sorted(map(int, legal)), min(2, len(legal)))
        weights = {action: chooser.randint(1, 9) for action in actions}
        return {action: Fraction(each, sum(weights.values())) for action, each in weights.items()}

    def policy(self, hand):
        return self.mix(hand.showing, hand.committed, hand.legal_actions())

    def act(self, table):
        raise AssertionError("its probabilities should be enough")

    def probabilities(self, tables):
        chances = np.zeros(tables.action_mask.shape)
        for row, table in zip(chances, tables, strict=True):
            mix = self.mix(table.showing, table.committed, table.legal_actions)
            row[list(mix)] = list(mix.values())
        return chances


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"up_card": True, "num_ranks": 3, "max_raises": 0},
        {"bonus_ranks": "K", "max_raises": 0, "bet_after_bust": False, "open_fold": False},
        {"num_players": 2, "cards_per_player": 2, **STAKES},
    ],
    ids=str,
)
def test_a_best_response_matches_brute_force(options):
    rules, bot = dataclasses.replace(THREE, **options), Whimsical()
    found, seats = respond(bot, rules), range(rules.num_players)
    winnings = [float(BruteForce(seat, bot.policy).game_value(rules)) for seat in seats]
    own = BruteForce(None, bot.policy).game_values(rules).astype(float)
    assert found.winnings == pytest.approx(winnings, abs=1e-11)
    assert found.self_play == pytest.approx(own, abs=1e-11)
    assert found.nash_conv == pytest.approx(sum(winnings - own), abs=1e-11)


def test_stacks_that_vary_are_averaged_over_with_their_side_pots():
    rules = dataclasses.replace(THREE, stack=3, min_stack=2, bet_sizes=(1,), split_ties=True)
    bot = Whimsical()
    expected = [
        [float(BruteForce(seat, bot.policy).game_value(rules, stacks)) for seat in range(3)]
        for stacks in itertools.product((2, 3), repeat=3)
    ]
    assert respond(bot, rules).winnings == pytest.approx(np.mean(expected, axis=0), abs=1e-11)


def test_a_bot_that_looks_at_the_order_of_the_last_seats_cards_is_noticed():
    class FoldsIfDescending:
        def act(self, table):
            folds = list(table.showing[2]) > sorted(table.showing[2])
            return Action.FOLD if folds else table.legal_actions[0]

    table = Table.start(Rules(3, 3)).after_card("5c")
    for card in ("6c", "2c", "7c"):
        while not table.is_chance:
            table = table.after(Action.CHECK)
        table = table.after_card(card)
    ask = policies.spot_checked(Referee(FoldsIfDescending()), True, np.random.default_rng(0))
    with pytest.raises(policies.UsesCardOrderError):
        ask(table.records())


@pytest.mark.parametrize(
    ("name", "options"),
    [("ppo", {}), ("random", {"stack": 2})],
    ids=str,
)
def test_nash_conv_is_openspiels(name, options):
    pytest.importorskip("pyspiel")
    from open_spiel.python import policy
    from open_spiel.python.algorithms import exploitability

    from nopeek_env.openspiel import load_game

    rules, referee = dataclasses.replace(THREE, max_raises=0, **options), Referee(name)

    class Played(policy.Policy):
        def action_probabilities(self, state, player_id=None):
            chances = referee.probabilities(Tables.of([state.table]))[0]
            return {action: chances[action] for action in state.legal_actions()}

    game = load_game(rules)
    expected = exploitability.nash_conv(game, Played(game, [0, 1, 2]))
    assert expected > 0.01
    assert respond(referee.bot, rules).nash_conv == pytest.approx(expected, abs=1e-6)


def test_a_response_to_two_maniacs_gains_the_known_amount():
    found = respond("maniac", Rules(3, 2, num_ranks=3, num_suits=3, max_raises=1))
    assert found.exploitability == pytest.approx(1.3402778, abs=5e-8)
    assert found.nash_conv == pytest.approx(3 * found.exploitability)


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("optimal", TWO_EACH),
        ("optimal", {"up_card": True, "split_ties": True, "num_ranks": 3, "wild_ranks": "Q"}),
        ("optimal", {"num_ranks": 3, "min_stack": 3, **STAKES}),
        ("optimal", {"num_players": 5, "num_ranks": 3, "max_raises": 0}),
        ("equilibrium", TWO_EACH),
        ("equilibrium", {"num_ranks": 3, **STAKES}),
    ],
    ids=str,
)
def test_perfect_play_gives_nothing_away_and_makes_no_mistake(name, options):
    rules = dataclasses.replace(THREE, **options)
    found = respond(name, rules, mistakes=5)
    assert (found.exploitability, found.mistakes) == (0, ())
    if not rules.min_stack:
        assert found.self_play == pytest.approx(solve(rules).values, abs=1e-12)


def test_a_habit_is_priced_by_perfect_play_and_counted_in_every_seat_that_the_bot_fills():
    rules, optimal = dataclasses.replace(THREE, **TWO_EACH), load_bot("optimal")

    class FoldsAnOpeningAce(DeterministicBot):
        def act_batch(self, tables):
            opening = (tables.to_act == 0) & (tables.pot == 3) & (tables.cards_left.sum(1) == 5)
            has_ace = tables.strengths[:, 0] == ace.strengths[0]
            return np.where(opening & has_ace, Action.FOLD, optimal.act_batch(tables))

    ace = Table.start(rules).after_card("Ac")
    values = solve(rules).action_values(ace)
    (mistake,) = respond(FoldsAnOpeningAce(), rules, mistakes=5).mistakes
    assert (mistake.table.strengths, mistake.played) == (ace.strengths, Action.FOLD)
    assert mistake.cost == pytest.approx(max(values.values()) + 1)
    assert mistake.frequency == pytest.approx(2 / 3 * 1 / 3)


@pytest.mark.parametrize(
    "rules",
    [
        Rules(),
        Rules.from_preset("table_stakes", num_players=2),
        Rules.from_preset("mini_three", stack=100, min_stack=2),
    ],
    ids=str,
)
def test_a_game_past_reach_is_refused_before_the_bot_is_asked(rules):
    referee = Referee("caller")
    assert exact_response(referee, rules, 0, 0, no_progress) == TOO_LARGE
    assert referee.conduct.calls == 0


def test_a_game_that_only_the_solver_reaches_is_refused_after_a_few_questions():
    asked = []

    class Counted(DeterministicBot):
        def act_batch(self, tables):
            asked.append(len(tables))
            return tables.action_mask.argmax(axis=1)

    assert respond(Counted(), Rules(2, 4)) == TOO_LARGE
    assert 0 < sum(asked) < 5000


def test_a_tree_that_outgrows_its_estimate_is_given_up(monkeypatch):
    monkeypatch.setattr(best_response, "MAX_POSITIONS", 10)
    monkeypatch.setattr(best_response, "_count_positions", lambda *_: (1.0, True))
    assert respond("caller", THREE) == TOO_LARGE
