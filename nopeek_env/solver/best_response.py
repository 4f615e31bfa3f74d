"""The exact best response to a bot, from asking it about every position that it can reach.

A *cell* is a position that opens a round, the seat of the responder, and a level, flattened
to one index in that order. So a wager moves a cell on by its rise.
"""

from collections.abc import Callable, Iterator
from typing import TypeAlias

import numpy as np

from nopeek_env.core.arrays import Flags, Floats, Ints, Records
from nopeek_env.core.progress import Progress
from nopeek_env.games.no_peek.engine.position import BETTING
from nopeek_env.games.no_peek.rules import Rules
from nopeek_env.solver.betting import CLOSES, FOLDS, ILLEGAL, play_to_nodes, trace_round
from nopeek_env.solver.bot_queries import BATCH, Asking
from nopeek_env.solver.card_tree import ENDS, REDEALT, Layer, pass_down
from nopeek_env.solver.solving import best_actions

# Gives the chance of each action at some cells of one layer and node.
Policy: TypeAlias = Callable[[int, int, Ints], Floats]


class BestResponse:
    """`by_seat` is what it wins in each seat."""

    def __init__(self, ask: Asking, rules: Rules, layers: list[Layer], progress: Progress) -> None:
        self._rules, self._layers, self._betting = rules, layers, trace_round(rules)
        self._openings = [each.positions[each.positions["phase"] == BETTING] for each in layers]
        # By depth and node: the cells that the bot can reach, its chances at those where it acts,
        # and the responder's choices at the rest.
        self._cells: dict[tuple[int, int], Ints] = {}
        self._chances: dict[tuple[int, int], Floats] = {}
        self._choices: dict[tuple[int, int], np.ndarray] = {}
        self._dealt = self._chance_of_a_decision()
        sizes = [len(openings) * depth for depth, openings in enumerate(self._openings)]
        self._done = np.cumsum([0, *sizes]) / sum(sizes)

        def question(depth: int, node: int, cells: Ints) -> Floats:
            bots_turn = self._is_bots_turn(depth, node, cells)
            asked = cells[bots_turn]
            answers = np.empty((len(asked), rules.num_actions))
            for start in range(0, len(asked), BATCH):
                progress("asking the bot", self._part_done(depth, node + start / len(asked)))
                part = slice(start, start + BATCH)
                answers[part] = ask(self._positions(depth, node, asked[part]))
            self._cells[depth, node], self._chances[depth, node] = cells, answers
            # The responder's choices are not known yet, so follow them all.
            chances = np.ones((len(cells), rules.num_actions))
            chances[bots_turn] = answers
            return chances

        for _ in self._flow(question):
            pass
        self.by_seat = self._respond()

    def bot_decisions(self, progress: Progress) -> Iterator[tuple[Records, Floats, Floats]]:
        """The positions where the bot meets this response, its chances, and their frequency."""

        def recall(depth: int, node: int, cells: Ints) -> Floats:
            progress("pricing mistakes", self._part_done(depth, node))
            known = self._cells[depth, node]
            bots_turn = self._is_bots_turn(depth, node, known)
            chances = np.empty((len(known), self._rules.num_actions))
            chances[bots_turn] = self._chances[depth, node]
            chances[~bots_turn] = np.eye(self._rules.num_actions)[self._choices[depth, node]]
            return chances[np.searchsorted(known, cells)]

        for depth, node, cells, chances, mass in self._flow(recall):
            (rows,) = np.nonzero(self._is_bots_turn(depth, node, cells))
            for start in range(0, len(rows), 8 * BATCH):
                part = rows[start : start + 8 * BATCH]
                frequency = mass[part] / (2 * self._dealt)
                yield self._positions(depth, node, cells[part]), chances[part], frequency

    def _part_done(self, depth: int, node: float) -> float:
        before, after = self._done[depth : depth + 2]
        return float(before + (after - before) * node / len(self._betting.side))

    def _levels(self, depth: int) -> int:
        return depth * int(self._betting.headroom[0]) + 1

    def _is_bots_turn(self, depth: int, node: int, cells: Ints) -> Flags:
        opening, responder = np.divmod(cells // self._levels(depth), 2)
        actor = self._openings[depth]["to_act"][opening] ^ self._betting.side[node]
        turn: Flags = actor != responder
        return turn

    def _stakes(self, levels: Ints) -> Ints:
        return self._rules.ante + self._betting.step * levels

    def _positions(self, depth: int, node: int, cells: Ints) -> Records:
        pairs, levels = np.divmod(cells, self._levels(depth))
        positions: Records = self._openings[depth].take(pairs // 2)
        nodes = np.full(len(cells), node)
        play_to_nodes(positions, self._betting.path, nodes, self._stakes(levels))
        return positions

    def _chance_of_a_decision(self) -> float:
        chances, redealt = np.ones(1), 0.0
        for layer in self._layers:
            redealt += chances @ (layer.children == REDEALT).mean(axis=1)
            chances = pass_down(layer, chances, layer.children.max(initial=-1) + 1)
        return 1 - redealt

    def _flow(self, policy: Policy) -> Iterator[tuple[int, int, Ints, Floats, Floats]]:
        """Follow a policy from the deal, yielding the cells reached, its chances and their mass."""
        betting = self._betting
        mass = np.ones((1, 2, 1))
        for depth, layer in enumerate(self._layers):
            in_round = layer.positions["phase"] == BETTING
            arrived = {0: mass[in_round].ravel()}
            closed = np.zeros_like(arrived[0])
            for node in range(len(betting.side)):
                here = arrived.pop(node)
                (cells,) = np.nonzero(here)
                chances = policy(depth, node, cells)
                yield depth, node, cells, chances, here[cells]
                for action, target in enumerate(betting.target[node]):
                    if target >= 0 and target not in arrived:
                        arrived[target] = np.zeros_like(closed)
                    if target >= 0 or target == CLOSES:
                        onward = closed if target == CLOSES else arrived[target]
                        moved = cells + betting.rise[node, action]
                        onward[moved] += here[cells] * chances[:, action]
            mass[in_round] = closed.reshape(-1, *mass.shape[1:])

            count = layer.children.max(initial=-1) + 1
            following = np.zeros((count, 2, self._levels(depth + 1)))
            for seat, level in zip(*np.nonzero(mass.any(axis=0)), strict=True):
                following[:, seat, level] = pass_down(layer, mass[:, seat, level], count)
            mass = following

    def _respond(self) -> tuple[float, float]:
        """Work back from the last card, leaving the responder's choices in `_choices`."""
        later = np.zeros((0, 2, self._levels(len(self._layers))))
        for depth, layer in reversed(list(enumerate(self._layers))):
            levels = self._levels(depth)
            margin = np.where(layer.children == ENDS, 2 * layer.shares - 1, 0).sum(axis=1)
            values = margin[:, None, None] * np.outer([1, -1], self._stakes(np.arange(levels)))
            for children in layer.children.T:
                values[children >= 0] += later[children[children >= 0], :, :levels]
            values /= layer.children.shape[1]
            in_round = layer.positions["phase"] == BETTING
            opened = self._respond_in_round(depth, values[in_round].ravel())
            values[in_round] = opened.reshape(-1, 2, levels)
            later = values
        return float(later[0, 0, 0] / self._dealt), float(later[0, 1, 0] / self._dealt)

    def _respond_in_round(self, depth: int, closed: Floats) -> Floats:
        betting = self._betting
        values = {CLOSES: closed}
        for node in reversed(range(len(betting.side))):
            cells = self._cells[depth, node]
            bots_turn = self._is_bots_turn(depth, node, cells)
            forfeit = self._stakes(cells % self._levels(depth)) - betting.price[node]
            outcomes = np.zeros((len(cells), self._rules.num_actions))
            for action, target in enumerate(betting.target[node]):
                if target == FOLDS:
                    outcomes[:, action] = np.where(bots_turn, forfeit, -forfeit)
                elif target != ILLEGAL:
                    outcomes[:, action] = values[target][cells + betting.rise[node, action]]
            options = np.where(betting.target[node] != ILLEGAL, outcomes[~bots_turn], -np.inf)
            self._choices[depth, node] = best_actions(options).astype(np.int8)
            values[node] = np.zeros_like(closed)
            values[node][cells[~bots_turn]] = options.max(axis=1)
            mixed = np.einsum("ca,ca->c", self._chances[depth, node], outcomes[bots_turn])
            values[node][cells[bots_turn]] = mixed
        return values[0]
