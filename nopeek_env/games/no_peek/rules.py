"""The options of the game, their limits, and the presets."""

import dataclasses
import itertools
from collections.abc import Sequence
from typing import Any

import numpy as np

from nopeek_env.core import cards
from nopeek_env.core import rules as base
from nopeek_env.core.errors import InputError, check_switch, whole_number
from nopeek_env.core.rules import BaseRules
from nopeek_env.games.no_peek.engine.position import MAX_BET_SIZES, MAX_PLAYERS

# With these limits a seat commits under 2**24 chips, which float32 holds exactly.
MAX_CHIPS = 10_000
MAX_RAISES = 25

PRESETS: dict[str, dict[str, Any]] = {
    "classic": {},
    "heads_up": {"num_players": 2},
    "five_card": {"cards_per_player": 5},
    "baseball": {"wild_ranks": "39", "bonus_ranks": "4"},
    "mini": {"num_players": 2, "cards_per_player": 4, "num_ranks": 4, "num_suits": 3},
}

_RANGES = {
    "num_players": (2, MAX_PLAYERS),
    "cards_per_player": (1, 7),
    "num_ranks": (2, cards.NUM_RANKS),
    "num_suits": (1, cards.NUM_SUITS),
    "ante": (1, MAX_CHIPS),
    "max_raises": (0, MAX_RAISES),
}
SWITCHES = ("bet_after_bust", "open_fold", "split_ties", "up_card")
RANK_FIELDS = ("wild_ranks", "bonus_ranks")


@dataclasses.dataclass(frozen=True)
class Rules(BaseRules):
    """How one table plays. Impossible rules raise `ValueError`; docs/rules.md has each field."""

    game = "no_peek"
    presets = PRESETS

    num_players: int = 6
    cards_per_player: int = 7
    num_ranks: int = 13
    num_suits: int = 4
    ante: int = 1
    bet_sizes: tuple[int, ...] = (2,)
    max_raises: int = 3
    bet_after_bust: bool = True
    open_fold: bool = True
    split_ties: bool = False
    up_card: bool = False
    wild_ranks: str = ""
    bonus_ranks: str = ""

    def __post_init__(self) -> None:
        tidied = {name: whole_number(name, getattr(self, name), *_RANGES[name]) for name in _RANGES}
        for name, value in (
            *tidied.items(),
            *((name, check_switch(name, getattr(self, name))) for name in SWITCHES),
            *((name, cards.tidy_ranks(getattr(self, name), name)) for name in RANK_FIELDS),
            ("bet_sizes", _bet_sizes(self.bet_sizes)),
        ):
            object.__setattr__(self, name, value)
        self._check_playable()

    @property
    def action_names(self) -> tuple[str, ...]:
        """Bets and raises carry their size where there is a choice."""
        first, *further = self.bet_sizes
        size = f" {first}" if further else ""
        sized = (f"{verb} {chips}" for chips in further for verb in ("bet", "raise"))
        return ("check", f"bet{size}", "call", f"raise{size}", "fold", *sized)

    @property
    def num_actions(self) -> int:
        return 3 + 2 * len(self.bet_sizes)

    @property
    def deck(self) -> tuple[str, ...]:
        ranks, suits = cards.RANKS[-self.num_ranks :], cards.SUITS[: self.num_suits]
        return tuple(rank + suit for suit in suits for rank in ranks)

    def _check_playable(self) -> None:
        deck_size = self.num_ranks * self.num_suits
        needed = self.num_players * self.cards_per_player + self.up_card
        if needed > deck_size:
            raise InputError(
                f"num_players={self.num_players} with cards_per_player={self.cards_per_player}"
                f"{' and up_card' if self.up_card else ''} needs {needed} cards, but "
                f"num_ranks={self.num_ranks} and num_suits={self.num_suits} make {deck_size}"
            )
        ranks = set(cards.RANKS[-self.num_ranks :])
        all_play_as_aces = ranks <= {"A", *self.wild_ranks}
        may_earn_a_card = needed < deck_size and ranks & set(self.bonus_ranks)
        if self.up_card and self.cards_per_player == 1 and all_play_as_aces and not may_earn_a_card:
            raise InputError(
                "nobody could ever beat the up_card: with cards_per_player=1 and "
                f"wild_ranks={self.wild_ranks!r}, every card ties with it"
            )


def _bet_sizes(value: object) -> tuple[int, ...]:
    if isinstance(value, np.ndarray):
        value = value.tolist()
    listed = value if isinstance(value, Sequence) and not isinstance(value, str) else [value]
    if not 1 <= len(listed) <= MAX_BET_SIZES:
        raise InputError(f"bet_sizes must hold 1 to {MAX_BET_SIZES} sizes, not {len(listed)}")
    sizes = tuple(whole_number("each of bet_sizes", size, 1, MAX_CHIPS) for size in listed)
    if any(smaller >= larger for smaller, larger in itertools.pairwise(sizes)):
        raise InputError(f"bet_sizes must be ascending with no repeats, not {list(sizes)}")
    return sizes


FIELDS = Rules.__match_args__  # TEMPORARY


def resolve_rules(preset: Any, options: dict[str, Any]) -> Rules:  # TEMPORARY
    return base.resolve_rules(Rules, preset, options)  # type: ignore[no-any-return]
