"""A bot's costliest mistakes, priced against perfect play."""

import dataclasses
from collections.abc import Iterable

import numpy as np

from nopeek_env.core.arrays import Floats, Records
from nopeek_env.games.no_peek.table import Table
from nopeek_env.games.no_peek.tables import Tables
from nopeek_env.solver.card_tree import decision_keys
from nopeek_env.solver.solving import best_actions, exact_values

_NEGLIGIBLE = 1e-9


@dataclasses.dataclass(frozen=True)
class Mistake:
    """One wrong action, at `table` and at the positions that differ from it only in idle detail."""

    table: Table
    played: int
    best: int
    cost: float  # Chips lost each time, if both play perfectly afterwards.
    frequency: float  # Times a hand that the bot makes it against the best response.


def costliest(
    decisions: Iterable[tuple[Records, Floats, Floats]], count: int
) -> tuple[Mistake, ...]:
    """Rank by cost times frequency. Decisions are positions, action chances and frequencies."""
    found: dict[tuple[int, int], list[float]] = {}
    examples: dict[tuple[int, int], tuple[bytes, int]] = {}
    for positions, chances, frequencies in decisions:
        keys = np.empty(len(positions), np.int64)
        decision_keys(positions, keys)
        kinds, first, kind_of = np.unique(keys, return_index=True, return_inverse=True)
        values = exact_values(Tables(positions.take(first)))
        best = best_actions(values)
        for action in range(values.shape[1]):
            costs = values.max(axis=1) - values[:, action]
            made = frequencies * chances[:, action]
            totals = np.bincount(kind_of, made, len(kinds))
            # The example must be a position at which the bot really does this.
            example = np.zeros(len(kinds), np.int64)
            example[kind_of[made > 0]] = np.nonzero(made > 0)[0]
            for kind in np.nonzero((totals > 0) & (costs > _NEGLIGIBLE))[0]:
                key = int(kinds[kind]), action
                if key not in found:
                    found[key] = [float(costs[kind]), 0.0]
                    examples[key] = positions[example[kind]].tobytes(), int(best[kind])
                found[key][1] += float(totals[kind])
    worst = sorted(found, key=lambda key: -found[key][0] * found[key][1])[:count]
    return tuple(
        Mistake(Table(examples[key][0]), key[1], examples[key][1], *found[key]) for key in worst
    )
