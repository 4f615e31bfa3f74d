"""Hands for a review, played by a bot that moves round a table of one opponent."""

import os
from collections.abc import Iterator
from typing import Any

import numpy as np

from nopeek_env.bots.advisers import bot_name
from nopeek_env.core.seeding import Purpose, streams
from nopeek_env.games.no_peek.dealer import Dealer
from nopeek_env.games.no_peek.rules import Rules
from nopeek_env.history.hand import Hand
from nopeek_env.solver.bot_queries import bot_from, legal_actions_of


def play_hands(
    bot: Any, opponent: Any, rules: Rules, hands: int, batch: int, seed: int
) -> Iterator[Hand]:
    bots = list(map(bot_from, (bot, opponent), streams(seed, Purpose.BOTS, 2).tolist()))
    name, other = _name(bot), _name(opponent)
    other += " (opponent)" * (name == other)
    for start in range(0, hands, batch):
        dealer = Dealer(rules, min(batch, hands - start))
        dealer.reset(int(streams(seed, Purpose.DEALS, 1, start)[0]))
        seats = (start + dealer.every_table) % rules.num_players
        while not dealer.over.all():
            for is_opponent, player in enumerate(bots):
                (tables,) = np.nonzero(~dealer.over & ((dealer.to_act != seats) == is_opponent))
                if len(tables):
                    dealer.play(tables, legal_actions_of(player, dealer.positions.take(tables)))
        for table, own in enumerate(seats):
            names = [name if seat == own else other for seat in range(rules.num_players)]
            yield Hand.of(dealer.table(table), names, (move for _, move in dealer.history(table)))


def _name(bot: Any) -> str:
    return bot_name(os.fspath(bot)) if isinstance(bot, str | os.PathLike) else type(bot).__name__
