"""A learner in one seat of each table, and bots in the rest.

The Gymnasium, vector and Stable-Baselines3 environments each give this their own interface.
"""

from typing import Any, cast

import numpy as np

from nopeek_env.bots.base import BatchBot, compiled_strategy
from nopeek_env.core.actions import illegal_action
from nopeek_env.core.display.words import seat_names
from nopeek_env.core.engine.arrays import Flags, Floats, Ints, Masks, Observations
from nopeek_env.core.errors import whole_number
from nopeek_env.core.game import Frame
from nopeek_env.core.reset_options import PerTable
from nopeek_env.core.seeding import Purpose, check_seed, streams
from nopeek_env.core.tables import BaseTable
from nopeek_env.envs.opponents import LearnerTables, Opponents
from nopeek_env.envs.options import Options, SeatOptions, refuse_truncating_learner, space_for


class Versus(LearnerTables):
    """A learner who never gets to act in an episode is offered a lone check, which pays it."""

    def __init__(
        self,
        num_tables: int,
        preset: object = None,
        *,
        opponents: object = None,
        seat: object = None,
        illegal_action: object = "nearest",
        threads: object = 1,
        **options: object,
    ) -> None:
        chosen = Options(
            preset, SeatOptions.__annotations__, illegal_action=illegal_action, **options
        )
        self.game, self.layout = chosen.game, chosen.layout
        self._illegal_action = chosen.illegal_action
        super().__init__(chosen.dealer(num_tables, threads))
        self.num_tables, self.num_actions = len(self.dealer), self.rules.num_actions
        # A learner's result is fixed once it is out, so only a lone table plays on, to be seen.
        self._plays_to_the_end = self.num_tables == 1
        self.observation_space = space_for(self.layout, chosen.mix)
        self.seats = np.zeros(self.num_tables, np.int64)
        self._generator = np.random.default_rng()
        self._own_generators: dict[int, np.random.Generator] = {}  # Of tables seeded one by one.
        self._seeded = False
        self.fix_seat(seat)
        self.change_opponents(self.game.opponent if opponents is None else opponents)

    def fix_seat(self, seat: object) -> None:
        """From the next episode on. None draws a seat for each."""
        last_seat = int(self.players.min()) - 1
        self.fixed_seat = None if seat is None else whole_number("seat", seat, 0, last_seat)

    def change_opponents(self, opponents: object) -> None:
        """They take over at once, in the middle of any episode."""
        seed = int(self._generator.integers(2**63)) if self._seeded else None
        self.opponents = Opponents(opponents, self.rules.num_players - 1, self.game.name, seed)
        self._line_up[:] = self.opponents.line_up(self.players, self.seats, self._generator)
        self._compile_opponents()

    def reset(self, seed: object, options: object, tables: Ints | None = None) -> None:
        """Start episodes at every table, or at these. `seed` and `options` may be `PerTable`."""
        refuse_truncating_learner(self.observation_space)
        chosen = self.dealer.every_table if tables is None else tables
        seeds = [check_seed(each) for each in (seed if isinstance(seed, PerTable) else [seed])]
        self.dealer.reset(seed, options, chosen)
        if isinstance(seed, PerTable):
            own = {table: seeds[table] for table in chosen.tolist() if seeds[table] is not None}
            self._own_generators |= {table: _seat_generator(each) for table, each in own.items()}
        elif seed is not None and tables is not None:
            for table in tables.tolist():
                self._own_generators[table] = _seat_generator(seeds[0], table)
        elif seed is not None:
            self._generator, self._own_generators = _seat_generator(seeds[0]), {}
        # The tables share their bots, so only a reset of them all may reseed those.
        if len(chosen) == self.num_tables and None not in seeds:
            self.opponents.reseed(seeds[0])
            self._compile_opponents()
            self._seeded = True
        self._seat_learner(chosen)

    def restart(self, tables: Ints) -> None:
        """Start new episodes, up to the learner's first decision."""
        self.dealer.deal(tables)
        self._seat_learner(tables)

    def step(self, tables: Ints, actions: Ints) -> tuple[Floats, Flags, Flags]:
        """The rewards, which episodes ended, and which actions were illegal and replaced."""
        dealer, acting = self.dealer, ~self.finished(tables)
        closing = dealer.engine.closing_action
        legal = np.full_like(actions, closing)
        legal[acting] = dealer.legalise(tables[acting], actions[acting], self._illegal_action)
        corrected = legal != actions
        if self._illegal_action == "raise" and corrected.any():
            raise illegal_action(int(actions[corrected][0]), [closing], self.rules.action_names)
        dealer.play(tables[acting], legal[acting])
        self._play_opponents(tables)
        done = self.finished(tables)
        rewards = dealer.collect(tables, done)[np.arange(len(tables)), self.seats[tables]]
        return rewards, done, corrected

    def observe(self, tables: Ints) -> tuple[Observations, Masks]:
        dealer = self.dealer
        positions, seats = dealer.positions.take(tables), self.seats[tables]
        rows, masks = self.layout.encode(positions, seats, self.rules, dealer.threads)
        masks[self.finished(tables), dealer.engine.closing_action] = 1
        return rows, masks

    def info(self) -> dict[str, Any]:
        """Arrays with a row for every table."""
        return {"seat": self.seats.copy()} | self.dealer.info()

    def table(self, table: int, closing: bool = False) -> BaseTable:
        """`closing` shows the learner as due to make the lone check, if play is over."""
        return self.dealer.table(table, int(self.seats[table]) if closing else None)

    def render(self, table: int, mode: str | None) -> Frame:
        names = seat_names(self.dealer.table(table).rules.num_players, int(self.seats[table]))
        return self.game.render(self.dealer, table, mode, names)

    def finished(self, tables: Ints) -> Flags:
        return self.dealer.is_out(tables, self.seats[tables])

    def _compile_opponents(self) -> None:
        bots = [referee.bot for referee in self.opponents.referees]
        generators = (cast(BatchBot, bot).generator for bot in bots if compiled_strategy(bot))
        self._seat_opponents([*map(compiled_strategy, bots)], next(generators, self._generator))

    def _seat_learner(self, tables: Ints) -> None:
        self._draw_seats(tables, self._generator)
        for table in self._own_generators.keys() & tables.tolist() if self._own_generators else ():
            self._draw_seats(np.array([table]), self._own_generators[table])
        self._play_opponents(tables)
        self.dealer.forgo_opening_luck(tables)

    def _draw_seats(self, tables: Ints, generator: np.random.Generator) -> None:
        players, fixed = self.players[tables], self.fixed_seat
        self.seats[tables] = generator.integers(players) if fixed is None else fixed
        self._line_up[tables] = self.opponents.line_up(players, self.seats[tables], generator)

    def _in_play(self, tables: Ints) -> Ints:
        ended = self.dealer.over[tables] if self._plays_to_the_end else self.finished(tables)
        return tables[~ended]

    def _decide(self, opponent: int, tables: Ints) -> Ints:
        return self.opponents.referees[opponent].actions(self.dealer.tables(tables))


def _seat_generator(seed: int | None, *path: int) -> np.random.Generator:
    return np.random.default_rng(streams(seed, Purpose.SEATS, 1, *path))
