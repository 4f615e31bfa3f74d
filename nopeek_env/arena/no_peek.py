"""No Peek, as the arena plays it."""

import numpy as np

from nopeek_env.arena.game import Outcome, Style
from nopeek_env.core.arrays import Ints
from nopeek_env.core.cards import CARD_NAMES
from nopeek_env.games.no_peek.actions import action_names
from nopeek_env.games.no_peek.dealer import Dealer
from nopeek_env.games.no_peek.engine.equity import RUN_OUTS
from nopeek_env.games.no_peek.engine.position import CALL, CHECK, FOLD
from nopeek_env.games.no_peek.rules import Rules
from nopeek_env.games.no_peek.tables import Tables
from nopeek_env.history import Hand


class NoPeek:
    name = "no_peek"
    title = "Seven Card No Peek"
    unit = "chips a hand"
    episodes = "hands"
    block_size = 1024
    styles: tuple[Style, ...] = (
        Style("wins", "hands in which it took the pot, or a share of it"),
        Style("folds", "hands that it folded"),
        Style("busts", "hands in which it stayed until it ran out of cards"),
        Style("bets", "decisions that were a bet or a raise"),
        Style("calls", "decisions that were a call"),
    )

    def __init__(self, rules: Rules) -> None:
        self.rules = rules
        self.action_names = action_names(rules)
        self.least_swing = float(rules.ante)

    def deal(self, deals: Ints, luck: Ints) -> "NoPeekRoom":
        return NoPeekRoom(self.rules, deals, luck)


class NoPeekRoom:
    def __init__(self, rules: Rules, deals: Ints, luck: Ints) -> None:
        self._rules = rules
        self._dealer = Dealer(rules, len(deals), RUN_OUTS)
        self._dealer.set_streams(deals, luck)
        self._dealer.deal(self._dealer.every_table)
        self._counts = np.zeros((len(deals), rules.num_players, rules.num_actions), np.int64)
        self._actions = np.zeros((len(deals), 64), np.int8)
        self._played = np.zeros(len(deals), np.int64)

    @property
    def to_act(self) -> Ints:
        return self._dealer.to_act

    def view(self, tables: Ints) -> Tables:
        return self._dealer.tables(tables)

    def fallback(self, tables: Ints) -> Ints:
        return np.where(self.view(tables).to_call > 0, FOLD, CHECK)

    def play(self, tables: Ints, actions: Ints) -> None:
        played = self._played[tables]
        if played.max() == self._actions.shape[1]:
            self._actions = np.hstack([self._actions, self._actions])
        self._actions[tables, played] = actions
        self._played[tables] = played + 1
        self._counts[tables, self.to_act[tables], actions] += 1
        self._dealer.play(tables, actions)

    def outcome(self) -> Outcome:
        tables = self._dealer.every_table
        won = self.view(tables).live
        hands, decisions = np.ones(won.shape), self._counts.sum(axis=2)
        checks, calls, folds = (self._counts[:, :, action] for action in (CHECK, CALL, FOLD))
        style = {
            "wins": (won, hands),
            "folds": (folds, hands),
            "busts": (hands - won - folds, hands),
            "bets": (decisions - checks - calls - folds, decisions),
            "calls": (calls, decisions),
        }
        return Outcome(self._dealer.results(tables), self._dealer.standings(tables), style)

    def recipe(self, table: int) -> list[str]:
        rules, defaults = self._rules, Rules().as_dict()
        changed = (
            f"{key}={value!r}" for key, value in rules.as_dict().items() if value != defaults[key]
        )
        order = self._dealer.deals["cards"][table, : len(rules.deck)].tolist()
        cards, size = [CARD_NAMES[card] for card in order], rules.cards_per_player
        piles = [" ".join(cards[seat * size :][:size]) for seat in range(rules.num_players)]
        stock = cards[rules.num_players * size :]
        return [
            f"env = nopeek_env.env({', '.join(changed)})",
            f"piles = {piles}",
            f"env.reset(options={{'deal': [pile.split() for pile in piles], 'stock': {stock}}})",
            f"for action in {self._actions_at(table)}: env.step(action)",
        ]

    def record(self, table: int, players: list[str]) -> str:
        return Hand.of(self._dealer.table(table), players, self._actions_at(table)).to_line()

    def _actions_at(self, table: int) -> list[int]:
        actions: list[int] = self._actions[table, : self._played[table]].tolist()
        return actions
