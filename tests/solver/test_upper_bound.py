"""The upper bound is never below the exact answer, whatever the bot or the value function."""

import dataclasses
import functools
import importlib
import json
import random
import sys
import time

import numpy as np
import pytest

from nopeek_agents.baselines import RandomBot
from nopeek_env import Action, Rules, Table, Tables, load_bot
from nopeek_env.bots.referee import BotError, Referee
from nopeek_env.core.display.progress import no_progress
from nopeek_env.core.errors import InputError
from nopeek_env.solver import TooLargeError, endgame, exploit, solve, upper_bound
from nopeek_env.solver.exploitability import charges
from nopeek_env.solver.exploitability.exact_response import exact_response
from nopeek_env.solver.exploitability.policies import policy_of
from nopeek_env.solver.exploitability.upper_bound import clairvoyant_winnings, deal_paths
from nopeek_env.solver.values.network import Sampling, ValueNetwork
from solver_helpers import nopeek

TINY = Rules(num_players=2, cards_per_player=2, num_ranks=3, num_suits=2, max_raises=1)
NO_LIMIT = dataclasses.replace(TINY, stack=9, pot_bets=(1,), all_in_bet=True)
GAMES = {
    "plain": TINY,
    "wilds and ties": dataclasses.replace(TINY, wild_ranks="Q", split_ties=True, bet_sizes=(1, 3)),
    "a short stock": dataclasses.replace(TINY, bonus_ranks="KQ", max_raises=0),
    "an up-card": dataclasses.replace(TINY, up_card=True, ante=2),
    "no limit": NO_LIMIT,
    "no limit, no raise": dataclasses.replace(NO_LIMIT, max_raises=0, split_ties=True),
    "a short stack": dataclasses.replace(TINY, stack=6, open_fold=False),
    "unequal stacks": dataclasses.replace(TINY, num_ranks=2, stack=5, min_stack=4, pot_bets=(1,)),
}


@functools.cache
def challenges_from(table):
    """Every way that the next challenge can go, with its chance."""
    if table.to_act is not None:
        table = table.after(Action.CHECK).after(Action.CHECK)
    found = []
    for card, chance in table.outcomes():
        turned = table.after_card(card)
        rest = challenges_from(turned) if turned.is_chance else [(turned, 1)]
        found += [(end, chance * more) for end, more in rest]
    return found


def paths_from(table):
    if table.is_over:
        return [([], 1)]
    nexts = challenges_from(table)
    return [([each, *rest], p * q) for each, p in nexts for rest, q in paths_from(each)]


def starts(rules):
    if not rules.min_stack:
        return [Table.start(rules)]
    stacks = range(rules.min_stack, rules.stack + 1)
    return [Table.start(rules, (one, other)) for one in stacks for other in stacks]


@functools.cache
def enumerated(rules, value_function):
    """Every path of a game, its charges with their expectations enumerated, and its chance."""
    found = [each for start in starts(rules) for each in paths_from(start) if len(each[0]) > 1]
    paths, chances = zip(*found, strict=True)

    @functools.cache
    def charges_after(before, number):
        tables, weights = zip(*challenges_from(before), strict=True)
        positions, generator = Tables.of(tables).records(), np.random.default_rng(0)
        betting = charges.round_at_stakes(rules, charges.smaller_stack(positions), number + 1)
        values, _ = charges.values_after(positions, betting, value_function, generator)
        return dict(zip(tables, values - weights @ values, strict=True))

    charged = [[charges_after(p[n], n)[p[n + 1]] for n in range(len(p) - 1)] for p in paths]
    return [Tables.of(path).records() for path in paths], charged, np.array(chances) / sum(chances)


def enumerated_bound(bot, rules, value_function):
    paths, charged, chances = enumerated(rules, value_function)
    return chances @ clairvoyant_winnings(policy_of(Referee(bot)), rules, paths, charged)


def wrong_values(openings, stakes, streams):
    nonsense = np.sin(openings["unseen"][:, None] % 1009 + stakes)
    return 3 * nonsense, np.zeros(len(openings))


def nearly_right_values(openings, stakes, streams):
    values, equities = charges.solver_values(openings, stakes)
    return values + wrong_values(openings, stakes, streams)[0] / 30, equities


@pytest.fixture
def without_solver(monkeypatch):
    monkeypatch.setattr(charges, "is_small", lambda rules: False)
    monkeypatch.setattr(charges, "EXACT_WORK", 0)


@pytest.fixture
def hastily(monkeypatch, without_solver):
    monkeypatch.setattr(charges, "CHALLENGES", 32)
    monkeypatch.setattr(charges, "CANDIDATES", 4)
    monkeypatch.setattr(charges, "REPEATS", 8)
    bounding = importlib.import_module(upper_bound.__module__)
    monkeypatch.setattr(bounding, "PRECISE", Sampling(run_outs=1024, shuffles=1024))


class NeverRaises:
    def __init__(self, rules):
        self.solution = solve(rules)

    def act_batch(self, tables):
        best = self.solution.act_batch(tables)
        return np.where((tables.to_call > 0) & (best != Action.FOLD), Action.CALL, best)

    def act(self, table):
        return int(self.act_batch(Tables.of([table]))[0])


@pytest.mark.parametrize("game", GAMES)
@pytest.mark.parametrize("name", ["optimal", "never raises", "heuristic", "maniac", "random"])
def test_with_everything_enumerated_it_is_never_below_the_exact_answer(name, game):
    rules = GAMES[game]
    bot = NeverRaises(rules) if name == "never raises" else load_bot(name)
    truth = exact_response(Referee(bot), rules, 0, 0, no_progress).exploitability
    bounds = [
        enumerated_bound(bot, rules, each)
        for each in (charges.solver_values, nearly_right_values, wrong_values)
    ]
    assert min(bounds) >= truth - 1e-12
    assert bounds[0] <= (2 if rules.all_in_bet else 1.3) * truth + 1e-12
    if name == "optimal":
        assert bounds[0] == pytest.approx(0, abs=1e-12)
        assert bounds[2] > 0.01


@pytest.mark.parametrize("open_fold", [True, False])
def test_where_players_can_move_all_in_a_round_is_worth_the_all_in_or_a_fold(open_fold):
    rules = dataclasses.replace(NO_LIMIT, cards_per_player=3, num_suits=3, open_fold=open_fold)
    openings = np.concatenate([path[:-1] for path in deal_paths(rules, 20, 0)])
    betting, generator = charges.round_at_stakes(rules, rules.stack, 1), np.random.default_rng(0)
    values, _ = charges.values_after(openings, betting, charges.solver_values, generator)
    tables = Tables(charges.at_stakes(openings, betting.opening_stakes[:-1]))
    solved = endgame(tables, np.inf).values.max(axis=1) * (1 - 2 * tables.to_act)
    assert values[:, :-1].ravel() == pytest.approx(solved)
    assert 0.1 < np.mean(np.abs(values) == betting.opening_stakes) < 0.9


@pytest.mark.rules
@pytest.mark.parametrize("game", ["plain", "wilds and ties", "a short stock", "no limit"])
def test_sampled_charges_are_the_enumerated_ones_on_average(game, monkeypatch, without_solver):
    """So few challenges would show any bias, such as from a slope fitted to its own sample."""
    monkeypatch.setattr(charges, "CHALLENGES", 6)
    monkeypatch.setattr(charges, "CANDIDATES", 3)
    monkeypatch.setattr(charges, "REPEATS", 2)
    rules, generator, samples = GAMES[game], np.random.default_rng(0), 600

    def values(openings, stakes, streams):
        equities = Tables(openings).equity(10_000)[:, 0]
        return wrong_values(openings, stakes, streams)[0] + 20 * equities[:, None] ** 2, equities

    paths, expected, _ = enumerated(rules, values)
    row = np.argsort([path["strength"][0, 0] for path in paths])[len(paths) // 2]
    along = functools.partial(charges.charges_along, rules, paths[row][:2], values, values)
    sampled = np.array([along(generator)[0] for _ in range(samples)])
    errors = sampled.mean(axis=0) - expected[row][0]
    assert (np.abs(errors) < 4 * sampled.std(axis=0) / samples**0.5 + 1e-9).all()


def test_the_network_bounds_a_small_game_from_above_and_closely(hastily):
    rules = Rules.from_preset("mini")
    uncharged = clairvoyant_winnings(
        policy_of(Referee("optimal")), rules, deal_paths(rules, 100, 0), []
    )
    assert 0 < upper_bound("optimal", rules, paths=100).upper_bound < 0.03 < 0.3 < uncharged.mean()


def test_a_poor_network_of_ones_own_only_loosens_the_bound(hastily, tmp_path):
    shipped = ValueNetwork().weights
    *hidden, (matrix, bias) = shipped.layers
    poor = dataclasses.replace(shipped, layers=(*hidden, (-5 * matrix, -5 * bias)))
    poor.save(tmp_path / "poor.npz")
    usual, loose = (
        upper_bound("optimal", "mini", paths=50, network=network).upper_bound
        for network in (None, tmp_path / "poor.npz")
    )
    assert loose > 2 * usual


@pytest.mark.parametrize("game", [*GAMES.values(), "mini"], ids=[*GAMES, "mini"])
def test_optimal_gets_zero(game):
    found = upper_bound("optimal", game, paths=40)
    assert found.upper_bound == found.upper_ci95[0] == 0 < found.upper_ci95[1]


def test_the_interval_allows_for_an_unseen_blunder_of_a_stack_where_a_stack_can_be_bet():
    limit, no_limit = (upper_bound("optimal", rules, paths=40) for rules in (TINY, NO_LIMIT))
    assert no_limit.upper_ci95[1] == pytest.approx(NO_LIMIT.stack * limit.upper_ci95[1])


class Unannounced(RandomBot):
    def act_batch(self, tables):
        return super().act_batch(tables)


def test_a_bot_that_mixes_without_saying_how_is_bounded_nearly_as_closely():
    truth = exploit("random", TINY).exploitability
    stated, unstated = (upper_bound(bot, TINY, paths=600) for bot in ("random", Unannounced(0)))
    assert truth < stated.upper_ci95[1]
    assert truth < unstated.upper_bound < 1.15 * truth


def test_equilibrium_gives_little_away_on_the_full_deck():
    assert upper_bound("equilibrium", "heads_up", paths=20).upper_bound < 0.01


class ShovesOrFolds:
    """Perfect where an all-in is legal, but for the noise in its equities."""

    def act_batch(self, tables):
        rows, seats = np.arange(len(tables)), tables.to_act
        _, first, kind = np.unique(tables.unseen, axis=0, return_index=True, return_inverse=True)
        equities = tables.of([tables[row] for row in first]).equity(65_536)[kind.ravel(), seats]
        folds = (2 * equities - 1) * tables.rules.stack < -tables.committed[rows, seats]
        return np.where(folds, Action.FOLD, tables.costs.argmax(axis=1))

    def act(self, table):
        return int(self.act_batch(Tables.of([table]))[0])


def test_a_bot_that_moves_all_in_or_folds_by_its_equity_gives_little_away_at_table_stakes():
    rules = Rules.from_preset("table_stakes", num_players=2)
    assert upper_bound(ShovesOrFolds(), rules, paths=10).upper_bound < 0.1


def test_house_rules_are_bounded_with_unequal_stacks_on_the_full_deck(hastily):
    rules = Rules.from_preset("baseball", num_players=2, stack=30, min_stack=5, pot_bets=(1,))
    assert 0.3 < upper_bound("caller", rules, paths=10).upper_bound < rules.stack


class Impulsive:
    def act(self, table):
        return random.choice(table.legal_actions)


def test_the_seed_alone_decides_the_bound_even_if_the_bot_draws_from_random():
    first, again, in_a_worker, other = (
        upper_bound(Impulsive(), TINY, paths=10, workers=workers, seed=seed)
        for workers, seed in [(0, 0), (0, 0), (1, 0), (0, 1)]
    )
    assert first == again == in_a_worker != other


@pytest.mark.parametrize(
    ("fault", "words"), [(sys.exit, "SystemExit"), (lambda: time.sleep(60), "0.3 s")]
)
def test_a_bot_that_exits_or_hangs_is_reported(fault, words):
    class Broken:
        def act(self, table):
            fault()

    with pytest.raises(BotError, match=words):
        upper_bound(Broken(), TINY, paths=10, timeout=0.1)


def test_the_command_gives_one_end_or_both():
    words = ["exploit", "caller", "--upper", "--paths", 500, "--players", 2]
    words += ["--rule", "cards_per_player=2", "--rule", "num_ranks=3"]
    alone, both = (json.loads(nopeek(*words, *more, "--json").stdout) for more in ([], ["--exact"]))
    assert "exploitability" not in alone
    assert alone["upper_bound"] == both["upper_bound"] < both["upper_ci95"][1]
    assert 0 < both["exploitability"] < both["upper_ci95"][1]
    assert "Exploitability: at most 0." in nopeek(*words).stdout


def test_rules_that_it_cannot_bound_are_refused_with_the_reason():
    with pytest.raises(TooLargeError, match="a fold changes which cards are turned"):
        upper_bound("caller", "classic")
    with pytest.raises(TooLargeError, match="Fewer bet sizes"):
        upper_bound("caller", Rules(2, stack=1_000_000, pot_bets=(0.25, 0.5, 1)))
    with pytest.raises(InputError, match="add --upper"):
        nopeek("exploit", "caller", "--preset", "mini", "--paths", 100)
