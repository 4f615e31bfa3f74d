"""Equilibria of a table of pairings, for Nash averaging (Balduzzi et al., 2018).

`payoffs[i, j]` is what bot i wins from bot j, so the table is antisymmetric. A mix of bots is an
equilibrium if no bot wins against it: `payoffs @ mix <= 0`.
"""

import numpy as np
import scipy

from nopeek_env.core.engine.arrays import Floats

_ROUNDING = 1e-8  # Of the largest payoff: copies of a bot may differ by this much.


def any_equilibrium(payoffs: Floats) -> Floats:
    """Quick, and enough for a table with noise in it, which has only one."""
    count = len(payoffs)
    # Find a mix and slacks, none negative, with payoffs @ mix + slacks = 0 and sum(mix) = 1.
    system = np.block([[_scaled(payoffs), np.eye(count)], [np.ones(count), np.zeros(count)]])
    mix: Floats = scipy.optimize.nnls(system, np.eye(count + 1)[-1], maxiter=50 * count)[0][:count]
    return mix / float(mix.sum())


def max_entropy_equilibrium(payoffs: Floats) -> Floats:
    """The most even of the equilibria. Copies of a bot share its weight equally."""
    payoffs = _scaled(payoffs)
    mix = _widest_equilibrium(payoffs)
    used = mix > -payoffs @ mix
    mix, start = np.zeros(len(mix)), mix[used]
    # Every equilibrium is this one, moved in a direction that leaves the used bots' results at 0.
    level = np.vstack([payoffs[used][:, used], np.ones(len(start))])
    directions = scipy.linalg.null_space(level, _ROUNDING)
    mix[used] = start
    if directions.size:
        limits = np.vstack([np.eye(len(start)), -payoffs[~used][:, used]])

        def negative_entropy(move: Floats) -> tuple[float, Floats]:
            shares = np.maximum(start + directions @ move, 1e-15)
            return float(shares @ np.log(shares)), directions.T @ np.log(shares)

        best = scipy.optimize.minimize(
            negative_entropy,
            np.zeros(directions.shape[1]),
            jac=True,
            method="SLSQP",
            constraints=scipy.optimize.LinearConstraint(limits @ directions, -limits @ start),
            options={"ftol": 1e-14, "maxiter": 1000},
        )
        mix[used] += directions @ best.x
    mix = np.maximum(mix, 0)
    return mix / float(mix.sum())


def _widest_equilibrium(payoffs: Floats) -> Floats:
    """One in which every bot either has weight or loses. It uses all the bots that any one does."""
    count = len(payoffs)
    # Raise the least of `weight + loss` as far as it goes. By Tucker's theorem, that is above 0.
    least = np.ones((count, 1))
    found = scipy.optimize.linprog(
        -np.eye(count + 1)[-1],
        A_ub=np.block([[payoffs, 0 * least], [payoffs - np.eye(count), least]]),
        b_ub=np.zeros(2 * count),
        A_eq=[[1] * count + [0]],
        b_eq=[1],
    )
    mix: Floats = found.x[:count]
    return mix


def _scaled(payoffs: Floats) -> Floats:
    scaled: Floats = payoffs / (np.abs(payoffs).max() or 1)
    return scaled
