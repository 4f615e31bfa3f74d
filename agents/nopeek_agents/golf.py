"""The bots for Six-Card Golf."""

import numpy as np

from nopeek_env.core.engine.arrays import Flags, Ints
from nopeek_env.golf import GolfAction, GolfBot, GolfTables

_POINTS = np.array(GolfTables.POINTS)
_ABOVE_OR_BELOW = [3, 4, 5, 0, 1, 2]  # By slot, the other one of its column.


class RandomBot(GolfBot):
    """Picks any legal action, each as likely as the rest."""

    def act_batch(self, tables: GolfTables) -> Ints:
        legal = tables.action_mask
        picks: Ints = (legal * (1 + self.generator.random(legal.shape))).argmax(axis=1)
        return picks


def _whole_turn(tables: GolfTables, wants_discard: Flags, placement: Ints) -> Ints:
    """The action that is due. Both bots open with a card from each of two columns."""
    opening = np.argmax(tables.own_grid < 0, axis=1)
    draw = np.where(wants_discard, GolfAction.TAKE_DISCARD, GolfAction.DRAW_STOCK)
    return np.where(tables.is_opening, opening, np.where(tables.held < 0, draw, placement))


class HeuristicBot(GolfBot):
    """Pairs a column, swaps out its worst card, and covers face-down cards with low ones."""

    LOW = 5  # A card of at most these points beats the average face-down one.
    BIG_SAVING = 8  # Saving this much comes before turning up another card.
    # It is never forced to in a contest. The digests that runs store of its play leave that out.
    keeps_a_forced_card = True

    def act_batch(self, tables: GolfTables) -> Ints:
        card = np.where(tables.held < 0, tables.top_discard, tables.held)
        grid, points = tables.own_grid, _POINTS[card]
        down, partners = grid < 0, grid[:, _ABOVE_OR_BELOW]
        loose = ~down & (grid != partners)  # Face up, and not part of a pair.
        # A pair scores 0, so kings gain nothing from one, and twos lose by it.
        pairs = (partners == card[:, None]) & (grid != partners) & (points[:, None] > 0)
        savings = np.where(loose, _POINTS[grid] - points[:, None], 0)
        can_pair, saving, low = pairs.any(axis=1), savings.max(axis=1), points <= self.LOW
        # Someone else may have taken this discard for it.
        must_keep = self.keeps_a_forced_card & (tables.action_mask[:, GolfAction.DISCARD] == 0)

        rules_in_order = [
            (can_pair, pairs.argmax(axis=1)),
            (saving >= self.BIG_SAVING, savings.argmax(axis=1)),
            (low, down.argmax(axis=1)),
            (saving > 0, savings.argmax(axis=1)),
            (must_keep, down.argmax(axis=1)),
        ]
        applies, slots = zip(*rules_in_order, strict=True)
        placement = np.select(applies, slots, default=GolfAction.DISCARD)
        return _whole_turn(tables, can_pair | low, placement)


class LookaheadBot(GolfBot):
    """Looks one turn ahead for the lowest expected score, averaging over the stock's cards.

    While a hole is young, even a poor card is worth putting over a face-down one: it can be
    replaced later, and the player gets nearer to going out.
    """

    TEMPO = 3  # The points that this is worth, for each turn that is sure to follow.

    def act_batch(self, tables: GolfTables) -> Ints:
        rows = np.arange(len(tables))
        turns_to_follow = np.maximum((tables.grids < 0).sum(axis=2).min(axis=1) - 1, 0)
        tempo = self.TEMPO * turns_to_follow[:, None] * (tables.own_grid < 0)
        values = tables.gains + tempo[:, None, :]  # By rank and slot.
        best = values.max(axis=2)

        from_stock = (tables.stock_odds * np.maximum(best, 0)).sum(axis=1)
        keeps = (best[rows, tables.held] > 0) | (tables.action_mask[:, GolfAction.DISCARD] == 0)
        placement = np.where(keeps, values[rows, tables.held].argmax(axis=1), GolfAction.DISCARD)
        return _whole_turn(tables, best[rows, tables.top_discard] > from_stock, placement)
