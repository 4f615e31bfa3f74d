"""Means and intervals from running sums, so that memory does not grow with the samples."""

import math

import numpy as np
import scipy  # Its parts load on first use, which spares the workers.

from nopeek_env.core.display.figures import Interval
from nopeek_env.core.engine.arrays import Floats

# With t near 2 this gives the rule of three: n samples can miss an event of chance 3 / n.
UNSEEN = 1.5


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
    unevenness = fourths - squares**2 / count
    squares += (UNSEEN * swing) ** 2
    freedom = min(count - 1, 2 * squares**2 / unevenness) if unevenness > 0 else count - 1
    t = float(scipy.special.stdtrit(freedom, (1 + level) / 2))
    return mean, t * math.sqrt(squares / (count - 1) / count)


def interval(sums: Floats, swing: float) -> tuple[float, Interval]:
    mean, margin = estimate(sums, swing)
    return mean, (mean - margin, mean + margin)


def bounded_interval(sums: Floats, least: float, most: float) -> tuple[float, Interval]:
    """The mean of samples that lie between two bounds, and an interval that holds for very few.

    Each end adds one unseen sample at its own bound, and is a quantile of the mean under random
    weights (Gaffke's bound), from the beta distribution with the same two moments. Where every
    sample is at one bound or the other, this is exactly Clopper and Pearson's interval.
    """
    count, total = sums[:2].tolist()
    mean = total / count
    variance = spread(sums) ** 2 / (most - least) ** 2

    def reach(bound: float) -> float:
        """How far the end lies from the opposite bound, as a share of the range."""
        gap = abs(bound - mean) / (most - least)
        centre = 1 - gap * count / (count + 1)
        if gap < 1e-9:
            return 1.0
        scatter = (variance + gap**2 / (count + 1)) * count / (count + 1) / (count + 2)
        size = centre * (1 - centre) / scatter - 1
        return float(scipy.special.betaincinv(centre * size, (1 - centre) * size, 0.975))

    low, high = most - reach(least) * (most - least), least + reach(most) * (most - least)
    return mean, (min(low, mean), max(high, mean))


def level_for_all_pairs(bots: int) -> float:
    """Bonferroni's rule: 95% sure of all the claims that one bot is above another, together."""
    return 1 - 0.05 / max(1, math.comb(bots, 2))
