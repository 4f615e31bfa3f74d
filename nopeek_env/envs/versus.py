"""A learner in one seat of each table, and bots in the rest.

The Gymnasium, vector and Stable-Baselines3 environments each give this their own interface.
"""

from typing import Any

import numpy as np

from nopeek_env.core.actions import illegal_action
from nopeek_env.core.dealer import RUN_OUTS
from nopeek_env.core.display.words import seat_names
from nopeek_env.core.engine.arrays import Flags, Floats, Ints, Masks, Observations
from nopeek_env.core.errors import whole_number
from nopeek_env.core.reset_options import PerTable
from nopeek_env.core.seeding import Purpose, check_seed, streams
from nopeek_env.envs.opponents import Opponents
from nopeek_env.envs.options import Options, refuse_truncating_learner, space_for

OWN_OPTIONS = ("opponents", "seat", "threads")


class Versus:
    """Methods take `tables`, an int64 array of distinct table numbers.

    A learner who never gets to act in an episode is offered a lone check, which pays its result.
    """

    run_outs = RUN_OUTS  # Behind each estimate of luck.

    def __init__(
        self,
        num_tables: int,
        preset: Any = None,
        *,
        opponents: Any = None,
        seat: int | None = None,
        illegal_action: str = "nearest",
        threads: int = 1,
        **options: Any,
    ) -> None:
        chosen = Options(preset, OWN_OPTIONS, illegal_action=illegal_action, **options)
        self.game, self.layout = chosen.game, chosen.layout
        self._illegal_action = chosen.illegal_action
        self.dealer = chosen.dealer(num_tables, threads, self.run_outs)
        self.rules = self.dealer.rules
        self.num_tables, self.num_actions = len(self.dealer), self.rules.num_actions
        self.observation_space = space_for(self.layout, chosen.mix)
        self.players = self.dealer.positions["rules"]["num_players"].astype(np.int64)
        self.seats = np.zeros(self.num_tables, np.int64)
        self._line_up = np.zeros((self.num_tables, self.rules.num_players - 1), np.int64)
        self._generator = np.random.default_rng()
        self._own_generators: dict[int, np.random.Generator] = {}  # Of tables seeded one by one.
        self._seeded = False
        self.fix_seat(seat)
        self.change_opponents(self.game.opponent if opponents is None else opponents)

    def fix_seat(self, seat: int | None) -> None:
        """From the next episode on. None draws a seat for each."""
        last_seat = int(self.players.min()) - 1
        self.fixed_seat = None if seat is None else whole_number("seat", seat, 0, last_seat)

    def change_opponents(self, opponents: Any) -> None:
        """They take over at once, in the middle of any episode."""
        if not isinstance(opponents, Opponents):
            seed = int(self._generator.integers(2**63)) if self._seeded else None
            opponents = Opponents(opponents, self._line_up.shape[1], self.game.name, seed)
        self.opponents: Opponents = opponents
        self._line_up[:] = opponents.line_up(self.num_tables, self._generator)

    def reset(self, seed: Any, options: Any, tables: Ints | None = None) -> None:
        """Start episodes at every table, or at these. `seed` and `options` may be `PerTable`."""
        refuse_truncating_learner(self.observation_space)
        chosen = self.dealer.every_table if tables is None else tables
        seeds = [check_seed(each) for each in (seed if isinstance(seed, PerTable) else [seed])]
        self.dealer.reset(seed, options, chosen)
        if isinstance(seed, PerTable):
            own = {table: seeds[table] for table in chosen.tolist() if seeds[table] is not None}
            self._own_generators |= {table: _seat_generator(each) for table, each in own.items()}
        elif seed is not None and tables is not None:
            self._own_generators |= {
                table: _seat_generator(seed, table) for table in tables.tolist()
            }
        elif seed is not None:
            self._generator, self._own_generators = _seat_generator(seed), {}
        # The tables share their bots, so only a reset of them all may reseed those.
        if len(chosen) == self.num_tables and None not in seeds:
            self.opponents.reseed(seeds[0])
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
        self._play_bots(tables)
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

    def table(self, table: int, closing: bool = False) -> Any:
        """`closing` shows the learner as due to make the lone check, if play is over."""
        return self.dealer.table(table, self.seats[table] if closing else None)

    def render(self, table: int, mode: str | None) -> Any:
        names = seat_names(self.dealer.table(table).rules.num_players, int(self.seats[table]))
        return self.game.render(self.dealer, table, mode, names)

    def finished(self, tables: Ints) -> Flags:
        return self.dealer.is_out(tables, self.seats[tables])

    def _seat_learner(self, tables: Ints) -> None:
        if self.fixed_seat is not None:
            self.seats[tables] = self.fixed_seat
        else:
            self.seats[tables] = self._generator.integers(self.players[tables])
            for table in self._own_generators.keys() & tables.tolist():
                self.seats[table] = self._own_generators[table].integers(self.players[table])
        self._line_up[tables] = self.opponents.line_up(len(tables), self._generator)
        self._play_bots(tables)
        self.dealer.forgo_opening_luck(tables)

    def _play_bots(self, tables: Ints) -> None:
        dealer = self.dealer
        while True:
            to_act = dealer.positions["to_act"][tables]
            # A learner's result is fixed once it is out, so only a lone table plays on, to be seen.
            stopped = to_act < 0 if self.num_tables == 1 else self.finished(tables)
            waiting = ~stopped & (to_act != self.seats[tables])
            tables = tables[waiting]
            if not len(tables):
                return
            places_on = (to_act[waiting] - self.seats[tables]) % self.players[tables]
            deciders = self._line_up[tables, places_on - 1]
            dealer.play(tables, self.opponents.decide(deciders, dealer, tables))


def _seat_generator(seed: int | None, *path: int) -> np.random.Generator:
    return np.random.default_rng(streams(seed, Purpose.SEATS, 1, *path))


def info_at(info: dict[str, Any], table: int) -> dict[str, Any]:
    """One table's entries, with plain Python numbers for scalars."""
    return {key: rows[table] if rows.ndim > 1 else rows[table].item() for key, rows in info.items()}
