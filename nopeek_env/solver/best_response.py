"""The exact best response to a bot, from asking it about every position that it can reach.

A *cell* is a position that opens a round, the seat of the responder, and a level, flattened
to one index in that order. So a wager moves a cell on by its rise.
"""

from collections.abc import Callable, Iterator
from typing import Any, TypeAlias

import numpy as np

from nopeek_env.engine.position import BETTING, Flags, Floats, Ints, Records
from nopeek_env.rules import Rules
from nopeek_env.solver import questioning
from nopeek_env.solver.betting import CLOSES, FOLDS, ILLEGAL, play_to_nodes, trace_round
from nopeek_env.solver.card_tree import ENDS, REDEALT, Detail, Layer, expand, pass_down
from nopeek_env.solver.solving import Progress, best_actions
from nopeek_env.table import Table

MAX_BRANCHES = 3_000_000
MAX_CELLS = 60_000_000  # Over all layers and nodes, reachable or not.

# Gives the chance of each action at some cells of one layer and node.
Policy: TypeAlias = Callable[[int, int, Ints], Floats]


def card_layers(rules: Rules, detail: Detail) -> list[Layer] | None:
    """The whole card tree, or None if a best response over it would be too large."""
    betting = trace_round(rules)
    positions, layers = Table.start(rules)._copy(), list[Layer]()
    branches = cells = 0
    while len(positions):
        branches += len(positions) * (len(rules.deck) - len(layers))
        levels = len(layers) * int(betting.headroom[0]) + 1
        rounds = np.count_nonzero(positions["phase"] == BETTING)
        cells += 2 * levels * (len(positions) + int(rounds) * len(betting.side))
        if branches > MAX_BRANCHES or cells > MAX_CELLS:
            return None
        layer, positions = expand(positions, detail)
        layers.append(layer)
    return layers


class BestResponse:
    """`by_seat` is what it wins in each seat. Making one raises if the bot proves unsteady."""

    def __init__(
        self,
        bot: Any,
        rules: Rules,
        layers: list[Layer],
        detail: Detail,
        generator: np.random.Generator,
        progress: Progress,
    ) -> None:
        self._rules, self._layers, self._betting = rules, layers, trace_round(rules)
        self._openings = [each.positions[each.positions["phase"] == BETTING] for each in layers]
        self._play: dict[tuple[int, int], tuple[Ints, Floats]] = {}
        self._dealt = self._chance_of_a_decision()
        sizes = [len(openings) * depth for depth, openings in enumerate(self._openings)]
        done = np.cumsum([0, *sizes]) / sum(sizes)

        def question(depth: int, node: int, cells: Ints) -> Floats:
            chances = np.tile(self._betting.target[node] != ILLEGAL, (len(cells), 1)).astype(float)
            (rows,) = np.nonzero(self._is_bots_turn(depth, node, cells))
            for start in range(0, len(rows), questioning.BATCH):
                part = (node + start / len(rows)) / len(self._betting.side)
                progress("asking the bot", done[depth] + part * (done[depth + 1] - done[depth]))
                batch = rows[start : start + questioning.BATCH]
                chances[batch] = questioning.ask(bot, self._positions(depth, node, cells[batch]))
            if len(rows):
                again = rows[questioning.second_asks(len(rows), generator)]
                positions = self._positions(depth, node, cells[again])
                reorder = detail != Detail.ORDER
                questioning.cross_examine(bot, positions, chances[again], reorder, generator)
            self._play[depth, node] = cells, chances
            return chances

        for _ in self._flow(question):
            pass
        self.by_seat = self._respond()

    def bot_decisions(self) -> Iterator[tuple[Records, Floats, Floats]]:
        """The positions where the bot meets this response, its chances, and their frequency."""

        def recall(depth: int, node: int, cells: Ints) -> Floats:
            known, chances = self._play[depth, node]
            return chances[np.searchsorted(known, cells)]

        for depth, node, cells, chances, mass in self._flow(recall):
            (rows,) = np.nonzero(self._is_bots_turn(depth, node, cells))
            for start in range(0, len(rows), 8 * questioning.BATCH):
                part = rows[start : start + 8 * questioning.BATCH]
                frequency = mass[part] / (2 * self._dealt)
                yield self._positions(depth, node, cells[part]), chances[part], frequency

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
        positions = self._openings[depth].take(pairs // 2)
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
                        onward[cells + betting.rise[node, action]] += here[cells] * chances[:, action]
            mass[in_round] = closed.reshape(-1, *mass.shape[1:])

            count = layer.children.max(initial=-1) + 1
            following = np.zeros((count, 2, self._levels(depth + 1)))
            for seat, level in zip(*np.nonzero(mass.any(axis=0)), strict=True):
                following[:, seat, level] = pass_down(layer, mass[:, seat, level], count)
            mass = following

    def _respond(self) -> tuple[float, float]:
        """Work back from the last card, leaving the responder's choices in `_play`."""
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
            cells, chances = self._play[depth, node]
            bots_turn = self._is_bots_turn(depth, node, cells)
            forfeit = self._stakes(cells % self._levels(depth)) - betting.price[node]
            outcomes = np.zeros_like(chances)
            for action, target in enumerate(betting.target[node]):
                if target == FOLDS:
                    outcomes[:, action] = np.where(bots_turn, forfeit, -forfeit)
                elif target != ILLEGAL:
                    outcomes[:, action] = values[target][cells + betting.rise[node, action]]
            options = np.where(betting.target[node] != ILLEGAL, outcomes[~bots_turn], -np.inf)
            chances[~bots_turn] = np.eye(chances.shape[1])[best_actions(options)]
            values[node] = np.zeros_like(closed)
            values[node][cells] = np.einsum("ca,ca->c", chances, outcomes)
        return values[0]
