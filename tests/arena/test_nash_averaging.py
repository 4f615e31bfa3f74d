"""The maximum-entropy equilibrium, and the intervals around a ladder's ratings."""

import itertools

import numpy as np
import pytest

from nopeek_env.arena.results.nash import any_equilibrium, max_entropy_equilibrium
from nopeek_env.arena.results.ratings import Ratings
from nopeek_env.arena.statistics import power_sums
from nopeek_env.arena.storage.ladder_file import Ladder
from nopeek_env.arena.tallies import GROUPS

CYCLE = np.array([[0, -1, 1], [1, 0, -1], [-1, 1, 0]], float)


def random_table(seed):
    """With whole numbers and with copies, a table has many equilibria."""
    generator = np.random.default_rng(seed)
    count = generator.integers(2, 13)
    half = generator.normal(size=(count, count))
    half = half.round() if seed % 3 == 1 else half
    bots = generator.integers(count, size=count + 3) if seed % 3 == 2 else np.arange(count)
    return (half - half.T)[bots][:, bots]


@pytest.mark.parametrize(
    ("payoffs", "weights"),
    [
        (CYCLE, [1 / 3] * 3),
        (CYCLE[[0, 1, 2, 2]][:, [0, 1, 2, 2]], [1 / 3, 1 / 3, 1 / 6, 1 / 6]),
        ([[0, 1, 2], [-1, 0, 5], [-2, -5, 0]], [1, 0, 0]),
        (np.zeros((4, 4)), [1 / 4] * 4),
        # The first two tie, but the third would punish more than a quarter of the second.
        ([[0, 0, 1], [0, 0, -3], [-1, 3, 0]], [3 / 4, 1 / 4, 0]),
    ],
)
@pytest.mark.parametrize("scale", [1e-6, 1, 1e6])
def test_the_equilibrium_is_the_most_even_one(payoffs, weights, scale):
    assert max_entropy_equilibrium(np.array(payoffs) * scale) == pytest.approx(weights, abs=1e-6)


def test_no_bot_wins_against_either_solvers_mix():
    for payoffs in map(random_table, range(90)):
        for mix in (max_entropy_equilibrium(payoffs), any_equilibrium(payoffs)):
            assert (mix.sum(), mix.min() >= 0) == (pytest.approx(1), True)
            assert (payoffs @ mix).max() < 1e-7


def test_nash_averaging_agrees_with_openspiel():
    pyspiel = pytest.importorskip("pyspiel")
    pytest.importorskip("cvxpy")
    from open_spiel.python.algorithms.nash_averaging import nash_averaging

    for payoffs in map(random_table, range(30)):
        weights, means = nash_averaging(pyspiel.create_matrix_game(payoffs, -payoffs))
        ours = max_entropy_equilibrium(payoffs)
        assert ours == pytest.approx(weights.ravel(), abs=1e-3)
        assert payoffs @ ours == pytest.approx(means.ravel(), abs=2e-3)


def noisy_ratings(payoffs, seed, deals=320):
    """Most of the noise is each bot's own luck on a deal, which all its pairings share."""
    generator, names = np.random.default_rng(seed), [f"{bot:03}" for bot in range(len(payoffs))]
    luck = generator.normal(size=(len(names), deals))
    ladder = Ladder(1, "", {}, 0, deals, dict.fromkeys(names), [])
    for i, j in itertools.combinations(range(len(names)), 2):
        samples = payoffs[i, j] + luck[i] - luck[j] + 0.3 * generator.normal(size=deals)
        tally = dict.fromkeys(("lead", "first_alone", "second_alone", "hands"), power_sums(samples))
        groups = samples.reshape(-1, GROUPS).sum(axis=0)
        ladder.add(names[i], names[j], tally | {"groups": groups, "faults": np.zeros(2)})
    return Ratings(ladder, names, least_swing=1)


def test_intervals_cover_the_true_ratings_although_pairings_share_their_deals(monkeypatch):
    monkeypatch.setattr("nopeek_env.arena.results.ratings.RESAMPLES", 200)
    payoffs = np.zeros((6, 6))
    payoffs[:3, :3], payoffs[:3, 3:] = CYCLE, [0.3, 0.5, 1]
    payoffs[3:, :3] = -payoffs[:3, 3:].T
    plain, nash = [], []
    for seed in range(100):
        for rating in noisy_ratings(payoffs, seed).best_first():
            row = payoffs[int(rating.name)]
            plain.append(rating.ci95[0] <= row.sum() / 5 <= rating.ci95[1])
            if row[:3].mean():
                nash.append(rating.nash_ci95[0] <= row[:3].mean() <= rating.nash_ci95[1])
    assert 0.92 <= np.mean(plain) <= 0.98
    assert 0.91 <= np.mean(nash) <= 0.99


def test_noise_among_equal_bots_is_not_called_a_cycle():
    assert not any(noisy_ratings(np.zeros((12, 12)), seed).cycles() for seed in range(5))
