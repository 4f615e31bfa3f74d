"""No Peek in a match."""

import numpy as np

from nopeek_env.core.cards import CARD_NAMES
from nopeek_env.core.dealer import RUN_OUTS
from nopeek_env.core.engine.arrays import Ints
from nopeek_env.core.match_tables import MatchTables, Outcome, Scoring, Style
from nopeek_env.games.no_peek.dealer import Dealer
from nopeek_env.games.no_peek.engine.position import CALL, CHECK, FOLD
from nopeek_env.games.no_peek.rules import Rules
from nopeek_env.games.no_peek.tables import Tables

_STYLES = (
    Style("wins", "hands in which it took a pot, or a share of it"),
    Style("folds", "hands that it folded"),
    Style("busts", "hands in which it stayed until it ran out of cards"),
    Style("bets", "decisions that were a bet or a raise"),
    Style("calls", "decisions that were a call"),
)


def check_or_fold(tables: Tables) -> Ints:
    return np.where(tables.to_call > 0, FOLD, CHECK)


class NoPeekMatchTables(MatchTables[Rules]):
    dealer: Dealer

    @staticmethod
    def scoring(rules: Rules) -> Scoring:
        return Scoring("chips a hand", "hands", _STYLES, 1024, least_swing=rules.ante)

    def fallback(self, tables: Ints) -> Ints:
        return check_or_fold(self.dealer.tables(tables))

    def outcome(self) -> Outcome:
        tables = self.dealer.every_table
        results, put_in = self.dealer.results(tables), self.dealer.tables(tables).committed
        at_stake = np.minimum(put_in, np.sort(put_in)[:, -2:-1])  # An uncalled bet goes back.
        won = results > -at_stake
        hands, decisions = np.ones(won.shape), self._counts.sum(axis=2)
        checks, calls, folds = (self._counts[:, :, action] for action in (CHECK, CALL, FOLD))
        style = {
            "wins": (won, hands),
            "folds": (folds, hands),
            "busts": (hands - won - folds, hands),
            "bets": (decisions - checks - calls - folds, decisions),
            "calls": (calls, decisions),
        }
        return Outcome(results, self.dealer.standings(tables), style)

    def _deal_recipe(self, table: int, options: str) -> list[str]:
        rules = self.dealer.rules
        order = self.dealer.deals["cards"][table, : len(rules.deck)].tolist()
        cards, size = [CARD_NAMES[card] for card in order], rules.cards_per_player
        piles = [" ".join(cards[seat * size :][:size]) for seat in range(rules.num_players)]
        stock = cards[rules.num_players * size :]
        stacks = f", 'stacks': {self.dealer.table(table).stacks}" if rules.stack else ""
        return [
            f"env = nopeek_env.env({options})",
            f"piles = [pile.split() for pile in {piles}]",
            f"env.reset(options={{'deal': piles, 'stock': {stock}{stacks}}})",
        ]

    def _dealt(self, rules: Rules, deals: Ints, luck: Ints) -> Dealer:
        dealer = Dealer(rules, len(deals), RUN_OUTS)
        dealer.set_streams(deals, luck)
        dealer.deal(dealer.every_table)
        return dealer
