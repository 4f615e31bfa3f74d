"""The upper bound is never below the exact answer, whatever the bot or the value function."""

import dataclasses
import functools
import json

import numpy as np
import pytest

from nopeek_agents.baselines import RandomBot
from nopeek_env import Action, Rules, Table, Tables, load_bot
from nopeek_env.bots.referee import Referee
from nopeek_env.core.errors import InputError
from nopeek_env.solver import TooLargeError, exploit, solve, upper_bound
from nopeek_env.solver.exact.betting import trace_round
from nopeek_env.solver.exact.card_tree import sample_deals
from nopeek_env.solver.exploitability import charges
from nopeek_env.solver.exploitability.policies import policy_of
from nopeek_env.solver.exploitability.upper_bound import clairvoyant_winnings
from nopeek_env.solver.values.network import ValueNetwork
from solver_helpers import nopeek

TINY = Rules(num_players=2, cards_per_player=2, num_ranks=3, num_suits=2, max_raises=1)
GAMES = {
    "plain": TINY,
    "wilds and ties": dataclasses.replace(TINY, wild_ranks="Q", split_ties=True, bet_sizes=(1, 3)),
    "a short stock": dataclasses.replace(TINY, bonus_ranks="KQ", max_raises=0),
    "an up-card": dataclasses.replace(TINY, up_card=True, ante=2),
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


@functools.cache
def enumerated(rules, value_function):
    """Every path of a game, its chance, and its charges with their expectations enumerated."""
    paths, chances = zip(*(x for x in paths_from(Table.start(rules)) if len(x[0]) > 1), strict=True)
    rounds = range(max(map(len, paths)))

    @functools.cache
    def charge(before, after, levels):
        tables, weights = zip(*challenges_from(before), strict=True)
        values, _ = charges.values_after(rules, Tables.of(tables).records(), levels, value_function)
        return values[tables.index(after)] - weights @ values

    span = int(trace_round(rules).headroom[0])
    dealt = [Tables.of(path[n] for path in paths if len(path) > n).records() for n in rounds]
    charged = [
        np.array([charge(path[n - 1], path[n], n * span + 1) for path in paths if len(path) > n])
        for n in rounds[1:]
    ]
    return dealt, charged, np.array(chances) / sum(chances)


def enumerated_bound(bot, rules, value_function):
    dealt, charged, chances = enumerated(rules, value_function)
    return chances @ clairvoyant_winnings(policy_of(Referee(bot)), rules, dealt, charged)


def wrong_values(openings, stakes):
    nonsense = np.sin(openings["unseen"][:, None] % 1009 + stakes)
    return 3 * nonsense, np.zeros(len(openings))


def nearly_right_values(openings, stakes):
    values, equities = charges.solver_values(openings, stakes)
    return values + wrong_values(openings, stakes)[0] / 30, equities


@pytest.fixture
def without_solver(monkeypatch):
    monkeypatch.setattr(charges, "is_small", lambda rules: False)
    monkeypatch.setattr(charges, "EXACT_WORK", 0)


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
    truth = exploit(bot, rules, exact=True).exploitability
    bounds = [
        enumerated_bound(bot, rules, each)
        for each in (charges.solver_values, nearly_right_values, wrong_values)
    ]
    assert min(bounds) >= truth - 1e-12
    assert bounds[0] <= 1.3 * truth + 1e-12
    if name == "optimal":
        assert bounds[0] == pytest.approx(0, abs=1e-12)
        assert bounds[2] > 0.01


@pytest.mark.rules
@pytest.mark.parametrize("game", ["plain", "wilds and ties", "a short stock"])
def test_sampled_charges_are_the_enumerated_ones_on_average(game, monkeypatch, without_solver):
    """So few challenges would show any bias, such as from a slope fitted to its own sample."""
    monkeypatch.setattr(charges, "CHALLENGES", 6)
    monkeypatch.setattr(charges, "REPEATS", 1)
    rules, generator = GAMES[game], np.random.default_rng(0)

    def with_equities(openings, stakes):
        equities = Tables(openings).equity(10_000)[:, 0]
        return wrong_values(openings, stakes)[0] + 20 * equities[:, None] ** 2, equities

    dealt, expected, _ = enumerated(rules, with_equities)
    row = np.flatnonzero(dealt[0]["strength"][:, 0] == np.median(dealt[0]["strength"][:, 0]))[0]
    one_path = [each[[row]].repeat(1500) for each in dealt[:2]]
    (sampled,) = charges.charges_along(rules, one_path, with_equities, generator)
    errors = sampled.mean(axis=0) - expected[0][row]
    assert (np.abs(errors) < 4 * sampled.std(axis=0) / 1500**0.5 + 1e-9).all()


def test_the_network_bounds_a_small_game_from_above_and_closely(monkeypatch, without_solver):
    monkeypatch.setattr(charges, "CHALLENGES", 64)
    monkeypatch.setattr(charges, "REPEATS", 8)
    rules, generator = Rules.from_preset("mini"), np.random.default_rng(0)
    dealt = sample_deals(rules, 150, 0)
    values = charges.network_values(ValueNetwork(), rules, generator)
    charged = charges.charges_along(rules, dealt, values, generator)
    policy = policy_of(Referee("optimal"))
    winnings = clairvoyant_winnings(policy, rules, dealt, charged)
    assert winnings.min() >= -1e-12  # The responder could always copy the bot.
    assert 0 < winnings.mean() < 0.03 < 0.3 < clairvoyant_winnings(policy, rules, dealt, []).mean()


@pytest.mark.parametrize("game", [*GAMES.values(), "mini"], ids=[*GAMES, "mini"])
def test_optimal_gets_zero(game):
    found = upper_bound("optimal", game, paths=60)
    assert found.upper_bound == found.upper_ci95[0] == 0 < found.upper_ci95[1]


class Unannounced(RandomBot):
    def act_batch(self, tables):
        return super().act_batch(tables)


def test_a_bot_that_mixes_without_saying_how_is_bounded_nearly_as_closely():
    truth = exploit("random", TINY).exploitability
    stated, unstated = (upper_bound(bot, TINY, paths=1000) for bot in ("random", Unannounced(0)))
    assert truth < stated.upper_ci95[1]
    assert truth < unstated.upper_bound < 1.15 * truth


def test_equilibrium_gives_little_away_on_the_full_deck():
    assert upper_bound("equilibrium", "heads_up", paths=40).upper_bound < 0.01


def test_workers_do_not_change_the_bound_and_the_seed_does(monkeypatch):
    monkeypatch.setattr(charges, "CHALLENGES", 8)
    monkeypatch.setattr(charges, "REPEATS", 1)
    monkeypatch.setattr(charges, "EXACT_WORK", 100)
    rules = Rules.from_preset("baseball", num_players=2)
    first, threaded, other = (
        upper_bound("caller", rules, paths=60, workers=workers, seed=seed)
        for workers, seed in [(1, 0), (2, 0), (1, 1)]
    )
    assert first == threaded != other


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
    with pytest.raises(TooLargeError, match=r"bet_sizes=\[1, 10000\]"):
        upper_bound("caller", Rules(2, bet_sizes=(1, 10_000)))
    with pytest.raises(InputError, match="add --upper"):
        nopeek("exploit", "caller", "--preset", "mini", "--paths", 100)
