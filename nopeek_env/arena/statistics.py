"""Means and intervals from running sums, so that memory does not grow with the samples."""

import math

import numpy as np

from nopeek_env.core.arrays import Floats

# With t near 2 this gives the rule of three: n samples can miss an event of chance 3 / n.
_UNSEEN = 1.5


def power_sums(samples: Floats) -> Floats:
    """Sums of the powers 0 to 4 over the first axis. Those of separate blocks add up."""
    squares = samples * samples
    powers = (np.ones_like(samples), samples, squares, squares * samples, squares * squares)
    return np.stack([power.sum(axis=0) for power in powers])


def spread(sums: Floats) -> float:
    """The standard deviation of the samples."""
    count, total, squares = sums[:3].tolist()
    return math.sqrt(max(squares / count - (total / count) ** 2, 0))


def estimate(sums: Floats, swing: float, level: float = 0.95) -> tuple[float, float]:
    """The mean of two or more samples, and the half-width of its interval.

    This is Student's interval with two guards, which fade as samples grow. The variance counts
    one unseen sample, `swing` or so from the mean, so equal samples never claim certainty.
    And where a few large samples decide the variance, the degrees of freedom shrink to match
    (Satterthwaite's rule, from the fourth moment).
    """
    count, first, second, third, fourth = sums.tolist()
    mean = first / count
    squares = max(second - mean * first, 0)
    fourths = fourth - 4 * mean * third + 6 * mean**2 * second - 3 * mean**3 * first
    doubt = fourths - squares**2 / count
    squares += (_UNSEEN * swing) ** 2
    freedom = min(count - 1, 2 * squares**2 / doubt) if doubt > 0 else count - 1
    return mean, student_t(level, freedom) * math.sqrt(squares / (count - 1) / count)


def student_t(level: float, freedom: float) -> float:
    """The t that bounds `level` of Student's distribution, on both sides together."""
    # The angle atan(t / sqrt(freedom)) has a density in proportion to cos ** (freedom - 1).
    edges = np.linspace(0, min(math.pi / 2, 9 / math.sqrt(freedom)), 4097)
    middles = (edges[:-1] + edges[1:]) / 2
    density = np.exp((freedom - 1) / 2 * np.log1p(-(np.sin(middles) ** 2)))
    mass = np.concatenate([[0], density.cumsum()])
    return math.sqrt(freedom) * math.tan(np.interp(level * mass[-1], mass, edges))
