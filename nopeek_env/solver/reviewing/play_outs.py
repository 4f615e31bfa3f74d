"""Play a hand on from a decision, with `equilibrium` in every seat and the luck removed."""

import collections
import zlib
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from nopeek_env.core.display.progress import Progress, no_progress
from nopeek_env.core.engine.arrays import Floats, Ints
from nopeek_env.core.seeding import Purpose, streams
from nopeek_env.games.no_peek.dealer import Dealer
from nopeek_env.games.no_peek.rules import Rules
from nopeek_env.games.no_peek.table import Table
from nopeek_env.games.no_peek.tables import Tables
from nopeek_env.solver.exact.solving import best_actions
from nopeek_env.solver.values.network import ValueNetwork

# Behind each estimate of luck. With a match's 256, their error is most of what is left.
_RUN_OUTS = 2048
_TABLES_AT_ONCE = 1500  # The network remembers a round's equities for about so many.
_NETWORK_ERROR = 0.04  # Roughly, in bets for each opponent who is live.


class Choice(NamedTuple):
    table: Table
    played: int
    other: int


class PlayOuts:
    """Each call deals fresh cards, so what one chooses the next can price."""

    def __init__(self, network: ValueNetwork, seed: int, progress: Progress = no_progress) -> None:
        self._network, self._seed, self._progress = network, seed, progress
        self._calls = 0

    def costs(self, counts: Mapping[Choice, int], stage: str) -> dict[Choice, Floats]:
        """So many samples of what the other action wins over the one played, on the same cards."""
        self._calls += 1
        lines = collections.defaultdict[Rules, dict[tuple[Table, int], int]](dict)
        for (table, *actions), count in counts.items():
            alike = lines[table.rules]
            for action in actions:
                alike[table, action] = max(count, alike.get((table, action), 0))
        results: dict[tuple[Table, int], Floats] = {}
        for alike in lines.values():
            results |= self._results(alike, stage)
        return {
            each: results[each.table, each.other][:count] - results[each.table, each.played][:count]
            for each, count in counts.items()
        }

    def _results(
        self, lines: Mapping[tuple[Table, int], int], stage: str
    ) -> dict[tuple[Table, int], Floats]:
        tables = Tables.of(table for table, _ in lines)
        actions, counts = np.array([action for _, action in lines]), list(lines.values())
        deals, luck = (
            np.concatenate([self._streams(table, purpose, n) for (table, _), n in lines.items()])
            for purpose in (Purpose.DEALS, Purpose.LUCK)
        )
        rows = np.repeat(np.arange(len(lines)), counts)
        results = np.empty(len(rows))
        for start in range(0, len(rows), _TABLES_AT_ONCE):
            part = slice(start, start + _TABLES_AT_ONCE)
            dealer = Dealer(tables.rules, len(rows[part]), _RUN_OUTS)
            dealer.set_streams(deals[part], luck[part])
            dealer.reset(options={"tables": tables[rows[part]]})
            results[part] = self._play_on(dealer, actions[rows[part]])
            self._progress(stage, (start + len(dealer)) / len(rows))
        return dict(zip(lines, np.split(results, np.cumsum(counts[:-1], dtype=int)), strict=True))

    def _streams(self, table: Table, purpose: Purpose, count: int) -> Ints:
        """They depend on the table, and not on the action."""
        key = zlib.crc32(table.records().tobytes())
        return streams(self._seed, purpose, count, self._calls, key)

    def _play_on(self, dealer: Dealer, actions: Ints) -> Floats:
        """The first mover's result less luck. Play stops once it is out, or the solver reaches."""
        seats, playing = dealer.to_act, dealer.every_table
        solved = np.full(len(dealer), np.nan)
        dealer.play(playing, actions)
        while len(playing := playing[~dealer.is_out(playing, seats[playing])]):
            # Early on, most play-outs of a line stand at the same few positions.
            positions = dealer.positions.take(playing)
            as_bytes = positions.view(f"V{positions.itemsize}")
            _, first, kind = np.unique(as_bytes, return_index=True, return_inverse=True)
            tables = dealer.tables(playing[first])
            outcomes = self._network.outcomes(tables)
            best = best_actions(outcomes.for_seats(tables.to_act))[kind]
            exact = outcomes.exact[kind]
            solved[playing[exact]] = outcomes.values[kind, best, seats[playing]][exact]
            playing = playing[~exact]
            dealer.play(playing, best[~exact])
        own = dealer.every_table, seats
        results = np.where(np.isnan(solved), dealer.results(dealer.every_table)[own], solved)
        luck_free: Floats = results - dealer.ledgers["luck"][own]
        return luck_free


def corrections(network: ValueNetwork, tables: Tables, count: int) -> Floats:
    """What to add to `values[table, action]`, from playing close actions out against the best.

    The play-outs and the network are weighed by their errors, so a few play-outs change little.
    """
    outcomes, bet = network.outcomes(tables), tables.rules.bet_sizes[-1]
    values = outcomes.for_seats(tables.to_act)
    best, doubts = best_actions(values), _NETWORK_ERROR * bet * (tables.live.sum(axis=1) - 1)
    gaps = values[np.arange(len(tables)), best, None] - values
    close = {
        (row, action): Choice(tables[row], int(best[row]), action)
        for row, action in np.argwhere(gaps < 3 * doubts[:, None]).tolist()
        if action != best[row] and not outcomes.exact[row]
    }
    played = PlayOuts(network, seed=0).costs(dict.fromkeys(close.values(), count), "playing out")
    changes = np.zeros_like(values)
    for (row, action), choice in close.items():
        noise = max(played[choice].var(), bet**2) / count
        trust = doubts[row] ** 2 / (doubts[row] ** 2 + noise)
        changes[row, action] = trust * (played[choice].mean() + gaps[row, action])
    return changes
