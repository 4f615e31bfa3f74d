"""A response to a bot, fitted on sample deals, for when the best one cannot be computed.

One network learns the bot's habits from its answers. A second learns by backward induction
what later betting against those habits is worth. Betting never changes which cards come, so
each sample deal teaches it about every pot.
"""

from collections.abc import Iterator
from typing import Any

import numpy as np

from nopeek_env.bots.base import BatchBot
from nopeek_env.core.arrays import Float32s, Floats, Ints, Records
from nopeek_env.core.progress import Progress
from nopeek_env.games.no_peek.dealer import Dealer
from nopeek_env.games.no_peek.engine.position import CHECK, POSITION
from nopeek_env.games.no_peek.rules import Rules
from nopeek_env.games.no_peek.tables import Tables
from nopeek_env.solver import bot_queries as questioning
from nopeek_env.solver import lookahead
from nopeek_env.solver.betting import ILLEGAL, play_to_nodes, trace_round
from nopeek_env.solver.network import Network

_HIDDEN = (96, 64)
_BATCH = 256
_RATE = 3e-3
_HABIT_PASSES, _EDGE_PASSES = 8, 4
_QUESTIONS_PER_DEAL = 2
_USUAL_CHOICES = 150  # A round with more nodes and actions than this gets fewer deals.


class FittedResponse(BatchBot):
    """Fitting asks the bot about two positions for each of `deals` sample deals."""

    def __init__(self, bot: Any, rules: Rules, deals: int, seed: int, progress: Progress) -> None:
        super().__init__(seed)
        self._rules, self._betting = rules, trace_round(rules)
        self._grid = lookahead.make_grid(rules, self._betting)
        self._chips = (rules.bet_sizes[-1] + self._grid.stakes / 4).astype(np.float32)
        choices, inner = self._betting.target.size, (lookahead.NUM_FEATURES, *_HIDDEN)
        self._habits = Network((*inner, choices * lookahead.NUM_TERMS), self.generator)
        self._edges = Network((*inner, 2 * len(self._chips)), self.generator)

        progress("dealing samples", 0.0)
        deals = max(1, deals * _USUAL_CHOICES // max(choices, _USUAL_CHOICES))
        openings, rounds_before, following = self._sample_rounds(deals)
        features = self._encode(openings)
        asked = self.generator.integers(len(openings), size=_QUESTIONS_PER_DEAL * deals)
        nodes, stakes, actions = self._question(bot, openings, rounds_before, asked, progress)
        terms = lookahead.stake_terms(rules, stakes).T
        for rows, rate in self._batches(len(asked), _HABIT_PASSES, "learning its habits", progress):
            self._learn_habits(features[asked[rows]], nodes[rows], terms[rows], actions[rows], rate)

        lead_changes = openings["leader"] != openings["leader"][following]
        for rows, rate in self._batches(len(openings), _EDGE_PASSES, "fitting a reply", progress):
            targets = np.zeros((len(rows), 2, len(self._chips)), np.float32)
            (going_on,) = np.nonzero(following[rows] >= 0)
            later = self._opening_edges(features[following[rows[going_on]]])
            swapped = lead_changes[rows[going_on], None, None]
            targets[going_on] = np.where(swapped, later[:, ::-1], later) / self._chips
            activations = self._edges.activations(features[rows])
            self._edges.learn(activations, activations[-1] - targets.reshape(len(rows), -1), rate)

    def act_batch(self, tables: Tables) -> Ints:
        positions, rows = tables.records(), np.arange(len(tables))
        sides = (tables.to_act != tables.leader).astype(np.int64)
        nodes = self._betting.node_at[sides, positions["bets"], positions["min_size"]]
        features = self._encode(positions)
        edges = self._look_ahead(features, self._predict(features), sides, nodes)
        stakes = self._grid.stakes
        places = np.interp(positions["stake"], stakes, np.arange(len(stakes)))
        below = np.minimum(places.astype(np.int64), len(stakes) - 2)
        legal, beyond = tables.action_mask == 1, (places - below)[:, None]
        low, high = (np.where(legal, edges[rows, :, below + up], 0) for up in (0, 1))
        actions: Ints = np.where(legal, low + beyond * (high - low), -np.inf).argmax(axis=1)
        return actions

    def _sample_rounds(self, deals: int) -> tuple[Records, Ints, Ints]:
        """The start of each round of some deals, how many came before, and the next or -1."""
        dealer = Dealer(self._rules, deals)
        dealer.reset(int(self.generator.integers(2**63)))
        tables, count = dealer.every_table, 0
        openings, rounds_before, following = list[Records](), list[Ints](), list[Ints]()
        while len(tables):
            rounds_before.append(np.full(len(tables), len(openings)))
            openings.append(dealer.positions.take(tables))
            count += len(tables)
            for _ in range(2):
                dealer.play(tables, np.full(len(tables), CHECK))
            going_on = ~dealer.over[tables]
            following.append(np.where(going_on, count + going_on.cumsum() - 1, -1))
            tables = tables[going_on]
        joined = np.concatenate(openings, dtype=POSITION)
        return joined, np.concatenate(rounds_before), np.concatenate(following)

    def _question(
        self, bot: Any, openings: Records, rounds_before: Ints, asked: Ints, progress: Progress
    ) -> tuple[Ints, Ints, Ints]:
        """Pick a node and a stake for each round asked about, and get the bot's action there."""
        betting, generator = self._betting, self.generator
        # Short lines of betting come up most, however many of the long ones there are.
        lengths = (betting.path >= 0).sum(axis=1)
        weights = 0.7**lengths / np.bincount(lengths)[lengths]
        nodes = generator.choice(len(weights), len(asked), p=weights / weights.sum())
        wagered = np.zeros(len(weights), np.int64)
        for node, action in zip(*np.nonzero(betting.target >= 0), strict=True):
            wagered[betting.target[node, action]] = wagered[node] + betting.rise[node, action]
        most_bets = min(2, self._rules.max_raises + 1) * rounds_before[asked]
        earlier = generator.integers(most_bets + 1) * generator.choice(
            self._rules.bet_sizes, len(asked)
        )
        stakes = self._rules.ante + earlier + betting.step * wagered[nodes]

        actions = np.empty(len(asked), np.int64)
        for start in range(0, len(asked), questioning.BATCH):
            progress("asking the bot", start / len(asked))
            part = slice(start, start + questioning.BATCH)
            positions = openings.take(asked[part])
            play_to_nodes(positions, betting.path, nodes[part], stakes[part])
            actions[part] = questioning.legal_actions_of(bot, positions)
        return nodes, stakes, actions

    def _batches(
        self, count: int, passes: int, stage: str, progress: Progress
    ) -> Iterator[tuple[Ints, float]]:
        """Shuffled rows, with a learning rate that falls to nothing."""
        for lap in range(passes):
            order = self.generator.permutation(count)
            for start in range(0, count, _BATCH):
                done = (lap + start / count) / passes
                progress(stage, done)
                yield order[start : start + _BATCH], _RATE * (1 - done)

    def _learn_habits(
        self, features: Float32s, nodes: Ints, terms: Float32s, actions: Ints, rate: float
    ) -> None:
        rows, activations = np.arange(len(nodes)), self._habits.activations(features)
        habits = activations[-1].reshape(len(rows), *self._betting.target.shape, -1)
        leanings = np.einsum("rat,rt->ra", habits[rows, nodes], terms)
        leanings[self._betting.target[nodes] == ILLEGAL] = -np.inf
        errors = np.exp(np.maximum(leanings - leanings.max(axis=1, keepdims=True), -20))
        errors /= errors.sum(axis=1, keepdims=True)
        errors[rows, actions] -= 1
        slopes = np.zeros_like(habits)
        slopes[rows, nodes] = errors[:, :, None] * terms[:, None, :]
        self._habits.learn(activations, slopes.reshape(len(rows), -1), rate)

    def _encode(self, positions: Records) -> Float32s:
        features = np.zeros((len(positions), lookahead.NUM_FEATURES), np.float32)
        lookahead.encode(positions, self.generator.integers(2**63, size=len(positions)), features)
        return features

    def _predict(self, features: Float32s) -> tuple[Float32s, Float32s]:
        shape = (len(features), *self._betting.target.shape, lookahead.NUM_TERMS)
        closing = self._edges(features).reshape(len(features), 2, len(self._chips)) * self._chips
        return self._habits(features).reshape(shape), closing

    def _look_ahead(
        self, features: Float32s, predicted: tuple[Float32s, Float32s], sides: Ints, nodes: Ints
    ) -> Floats:
        habits, closing = predicted[0], predicted[1][np.arange(len(sides)), sides]
        edges = np.empty((len(sides), self._rules.num_actions, len(self._chips)))
        leads = features[:, 0].copy()
        lookahead.look_ahead(self._betting, self._grid, leads, habits, closing, sides, nodes, edges)
        return edges

    def _opening_edges(self, features: Float32s) -> Floats:
        """[row, side, stake]: the responder's edge as a round opens."""
        predicted, first = self._predict(features), np.zeros(len(features), np.int64)
        by_side = [self._look_ahead(features, predicted, first + side, first) for side in (0, 1)]
        return np.stack([edges.max(axis=1) for edges in by_side], axis=1)
