"""Many tables stepped by one call, with every seat yours: the environment for self-play."""

from typing import Any, NamedTuple

import numpy as np
from gymnasium import spaces

from nopeek_env.core.actions import ILLEGAL_ACTION_MODES, check_actions
from nopeek_env.core.arrays import Flags, Float32s, Floats, Ints, Masks
from nopeek_env.core.errors import one_of
from nopeek_env.core.threads import in_slices
from nopeek_env.games.no_peek.dealer import Dealer, luck_run_outs
from nopeek_env.games.no_peek.engine import stepping
from nopeek_env.games.no_peek.observation import LAYOUTS, find_layout
from nopeek_env.games.no_peek.rules import Rules, resolve_rules
from nopeek_env.games.no_peek.stacked_deals import stacked_cards
from nopeek_env.games.no_peek.tables import Tables

_TABLES_PER_THREAD = 1024


class Step(NamedTuple):
    """Fresh arrays with a row for each table.

    Where `done`, `rewards` belong to the hand that ended, and the rest to the next hand.
    """

    observation: Float32s
    action_mask: Masks
    seat: Ints  # Who is to act, and whose observation this is.
    rewards: Floats  # By seat.
    done: Flags
    illegal_action: Flags  # Where `illegal_action="nearest"` changed the action.


class BatchEnv:
    """`num_tables` tables whose finished hands restart at once."""

    def __init__(
        self,
        num_tables: int,
        preset: str | Rules = "classic",
        *,
        observation: str = "cards",
        reward: str = "chips",
        illegal_action: str = "raise",
        threads: int = 1,
        **options: Any,
    ) -> None:
        self.rules = resolve_rules(preset, options, ["threads"])
        self._observation = find_layout(observation).name
        self._illegal_action = one_of("illegal_action", illegal_action, ILLEGAL_ACTION_MODES)
        self._dealer = Dealer(self.rules, num_tables, luck_run_outs(reward), threads)
        self._dealt = False
        self.num_tables = len(self._dealer)
        self.observation_space = LAYOUTS[observation].space(self.rules)
        self.action_space = spaces.Discrete(self.rules.num_actions)

    @property
    def tables(self) -> Tables:
        """A snapshot of every table, for bots."""
        self._require_deal()
        return self._dealer.tables(self._dealer.every_table)

    def reset(self, seed: int | None = None, options: dict[str, Any] | None = None) -> Step:
        """Deal new hands. A stacked deal goes to every table, for its first hand."""
        self._dealer.reset(seed, stacked_cards(self.rules, options))
        self._dealt = True
        self._paid = self._no_chips()
        done, corrected = np.zeros((2, self.num_tables), np.bool_)
        return self._observed(self._dealer.to_act, self._no_chips(), done, corrected)

    def step(self, actions: Any) -> Step:
        """Play one action at each table. If any is refused, no table changes."""
        self._require_deal()
        dealer = self._dealer
        asked = check_actions(actions, self.num_tables, self.rules.num_actions)
        legal = dealer.legalise(dealer.every_table, asked, self._illegal_action)
        play = self._play_luck_free if dealer.counts_luck else self._play_for_chips
        return self._observed(*play(legal), legal != asked)

    def _play_for_chips(self, actions: Ints) -> tuple[Ints, Floats, Flags]:
        positions, deals, rewards = self._dealer.positions, self._dealer.deals, self._no_chips()
        seats, done = np.empty(self.num_tables, np.int64), np.empty(self.num_tables, np.bool_)
        in_slices(
            lambda part: stepping.play_and_restart(
                positions[part], deals[part], actions[part], rewards[part], done[part], seats[part]
            ),
            self.num_tables,
            self._dealer.threads,
            _TABLES_PER_THREAD,
        )
        return seats, rewards, done

    def _play_luck_free(self, actions: Ints) -> tuple[Ints, Floats, Flags]:
        dealer = self._dealer
        dealer.play(dealer.every_table, actions)
        standings, done = dealer.standings(dealer.every_table), dealer.over
        rewards = standings - self._paid
        self._paid = np.where(done[:, None], 0.0, standings)
        dealer.deal(np.flatnonzero(done))
        return dealer.to_act, rewards, done

    def _observed(self, seats: Ints, rewards: Floats, done: Flags, corrected: Flags) -> Step:
        dealer, layout = self._dealer, LAYOUTS[self._observation]
        rows, masks = layout.encode(dealer.positions, seats, self.rules, dealer.threads)
        return Step(rows, masks, seats, rewards, done, corrected)

    def _no_chips(self) -> Floats:
        return np.zeros((self.num_tables, self.rules.num_players))

    def _require_deal(self) -> None:
        if not self._dealt:
            raise RuntimeError("no hand has been dealt: call reset() first")
