"""Hands for a review, played by a bot that moves round a table of one opponent."""

import itertools
from collections.abc import Iterator

import numpy as np

from nopeek_env.bots.driving import play_bots
from nopeek_env.bots.referee import Referee
from nopeek_env.core.engine.arrays import NOBODY, Ints
from nopeek_env.core.seeding import Purpose, streams
from nopeek_env.games.no_peek.dealer import Dealer
from nopeek_env.games.no_peek.rules import Rules
from nopeek_env.history.hand import Hand


def play_hands(
    bot: object, opponent: object, rules: Rules, hands: int, batch: int, seed: int
) -> Iterator[Hand]:
    own_seed, other_seed = streams(seed, Purpose.BOTS, 2).tolist()
    referees = Referee(bot, seed=own_seed), Referee(opponent, seed=other_seed)
    name, other = (referee.name for referee in referees)
    other += " (opponent)" if name == other else ""
    for start in range(0, hands, batch):
        dealer = Dealer(rules, min(batch, hands - start))
        dealer.reset(int(streams(seed, Purpose.DEALS, 1, start)[0]))
        seats = (start + dealer.every_table) % rules.num_players
        _play_out(dealer, seats, referees)
        for table, own in enumerate(seats):
            names = [name if seat == own else other for seat in range(rules.num_players)]
            yield Hand.of(dealer.table(table), names, (move for _, move in dealer.history(table)))


def _play_out(dealer: Dealer, seats: Ints, referees: tuple[Referee, Referee]) -> None:
    sides = itertools.cycle((0, 1))

    def due() -> Ints:
        """The bot and the opponent take turns, unless one of them has nothing to decide."""
        deciders = np.where(dealer.over, NOBODY, dealer.to_act != seats)
        side = next(sides)
        side = side if side in deciders else next(sides)
        return np.where(deciders == side, side, NOBODY)

    play_bots(due, lambda side, tables: referees[side].actions(dealer.tables(tables)), dealer.play)
