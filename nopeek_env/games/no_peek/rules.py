"""The options of the game, their limits, the presets, and the actions."""

import dataclasses
import enum
import itertools
import numbers
from collections.abc import Iterable, Mapping, Sequence
from fractions import Fraction
from typing import TYPE_CHECKING, Any, Self, TypedDict, TypeVar, Unpack

import numpy as np

from nopeek_env.core import cards
from nopeek_env.core.engine.arrays import Masks
from nopeek_env.core.errors import InputError, check_switch, quoted, whole_number
from nopeek_env.core.rules import BaseRules
from nopeek_env.games.no_peek.engine import position
from nopeek_env.games.no_peek.engine.position import MAX_BET_SIZES, MAX_CHIPS_IN_PLAY

# With these limits a seat commits under 2**24 chips, which float32 holds exactly.
MAX_CHIPS = 10_000
MAX_RAISES = 25
MAX_POT_BET = 100
MAX_DOUBLED = 2**30  # For a session's ante and bet sizes.

Size = TypeVar("Size", int, float)


class Action(enum.IntEnum):
    """Bet and raise use the first bet size. Size k adds 3 + 2k to bet and 4 + 2k to raise."""

    CHECK = position.CHECK
    BET = position.BET
    CALL = position.CALL
    RAISE = position.RAISE
    FOLD = position.FOLD


def hide_open_folds(masks: Masks) -> None:
    """Folding with no bet to face never gains, so learners are spared it."""
    masks[:, Action.FOLD] &= ~masks[:, Action.CHECK]


class RulesFields(TypedDict, total=False):
    """The fields of `Rules`, as keywords."""

    num_players: int
    cards_per_player: int
    num_ranks: int
    num_suits: int
    ante: int
    bet_sizes: Sequence[int] | int
    max_raises: int
    bet_after_bust: bool
    open_fold: bool
    split_ties: bool
    up_card: bool
    wild_ranks: str
    bonus_ranks: str
    stack: int
    min_stack: int
    pot_bets: Sequence[float] | float
    all_in_bet: bool
    in_session: bool


PRESETS: dict[str, RulesFields] = {
    "classic": {},
    "heads_up": {"num_players": 2},
    "five_card": {"cards_per_player": 5},
    "baseball": {"wild_ranks": "39", "bonus_ranks": "4"},
    "mini": {"num_players": 2, "cards_per_player": 4, "num_ranks": 4, "num_suits": 3},
    "mini_three": {
        "num_players": 3,
        "cards_per_player": 2,
        "num_ranks": 4,
        "num_suits": 3,
        "max_raises": 1,
    },
    "table_stakes": {"stack": 100, "pot_bets": (0.5, 1.0), "all_in_bet": True},
}

_RANGES = {
    "num_players": (2, position.MAX_PLAYERS),
    "cards_per_player": (1, 7),
    "num_ranks": (2, cards.NUM_RANKS),
    "num_suits": (1, cards.NUM_SUITS),
    "max_raises": (0, MAX_RAISES),
    "stack": (0, position.MAX_STACK),
    "min_stack": (0, position.MAX_STACK),
}
SWITCHES = ("bet_after_bust", "open_fold", "split_ties", "up_card", "all_in_bet")


@dataclasses.dataclass(frozen=True)
class Rules(BaseRules):
    """How one table plays. Impossible rules raise `ValueError`. See docs/reference/options.md."""

    game = "no_peek"
    presets = PRESETS
    strategy_ignores = ("in_session",)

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
    stack: int = 0
    min_stack: int = 0
    pot_bets: tuple[float, ...] = ()
    all_in_bet: bool = False
    # A session's rising ante may pass the stack and the usual limits. It stays true only if so.
    in_session: bool = False

    if TYPE_CHECKING:  # The sizes may be given as lists, and are kept as tuples.

        def __init__(self, *values: object, **fields: Unpack[RulesFields]) -> None: ...

        @classmethod
        def from_preset(  # type: ignore[override]
            cls, /, preset: str | None = None, **options: Unpack[RulesFields]
        ) -> Self: ...

    def __post_init__(self) -> None:
        in_session = check_switch("in_session", self.in_session) and bool(self.stack)
        most = MAX_DOUBLED if in_session else MAX_CHIPS
        ranges = _RANGES | {"ante": (1, most)}
        tidied = {name: whole_number(name, getattr(self, name), *ranges[name]) for name in ranges}
        sizes = (
            whole_number("each of bet_sizes", each, 1, most) for each in _listed(self.bet_sizes)
        )
        vars(self).update(
            tidied,
            **{name: check_switch(name, getattr(self, name)) for name in SWITCHES},
            wild_ranks=cards.tidy_ranks(self.wild_ranks, "wild_ranks"),
            bonus_ranks=cards.tidy_ranks(self.bonus_ranks, "bonus_ranks"),
            bet_sizes=_ascending("bet_sizes", sizes, 1),
            pot_bets=_ascending("pot_bets", map(_pot_bet, _listed(self.pot_bets)), 0),
        )
        self._check_playable()
        self._check_stakes(0 if in_session else self.ante)
        covers_a_stack = 0 < (self.min_stack or self.stack) <= self.ante
        vars(self)["in_session"] = covers_a_stack or max(self.ante, *self.bet_sizes) > MAX_CHIPS

    @classmethod
    def of_session_hand(cls, **fields: Any) -> "Rules":
        fields["in_session"] = True
        return cls(**fields)

    def as_dict(self) -> dict[str, Any]:
        """`in_session` is left out unless it is true."""
        fields = super().as_dict()
        if not self.in_session:
            del fields["in_session"]
        return fields

    @property
    def size_names(self) -> tuple[str, ...]:
        fractions = ("pot" if each == 1 else f"{as_fraction(each)} pot" for each in self.pot_bets)
        return (*map(str, self.bet_sizes), *fractions, *["all-in"] * self.all_in_bet)

    @property
    def action_names(self) -> tuple[str, ...]:
        """Bets and raises carry their size where there is a choice."""
        first, *further = self.size_names
        size = f" {first}" if further else ""
        sized = (f"{verb} {label}" for label in further for verb in ("bet", "raise"))
        return ("check", f"bet{size}", "call", f"raise{size}", "fold", *sized)

    @property
    def num_sizes(self) -> int:
        return len(self.bet_sizes) + len(self.pot_bets) + self.all_in_bet

    @property
    def num_actions(self) -> int:
        return 3 + 2 * self.num_sizes

    @property
    def deck(self) -> tuple[str, ...]:
        ranks, suits = cards.RANKS[-self.num_ranks :], cards.SUITS[: self.num_suits]
        return tuple(rank + suit for suit in suits for rank in ranks)

    def check_stacks(self, stacks: object, in_session: bool = False) -> tuple[int, ...]:
        """What each seat starts a hand with, if that is possible."""
        if not self.stack:
            raise InputError("stacks need rules with a stack, such as preset='table_stakes'")
        listed = _listed(stacks)
        if len(listed) != self.num_players:
            raise InputError(f"got {len(listed)} stacks, for {self.num_players} players")
        chips = tuple(whole_number("each of stacks", each, 1, MAX_CHIPS_IN_PLAY) for each in listed)
        if sum(chips) > MAX_CHIPS_IN_PLAY:
            raise InputError(f"stacks may come to {MAX_CHIPS_IN_PLAY:,} chips, not {sum(chips):,}")
        if not (in_session or self.in_session) and sorted(chips)[-2] <= self.ante:
            raise InputError(
                f"two stacks must exceed the ante of {self.ante:,}, or nobody could bet: "
                f"got {list(chips)}"
            )
        return chips

    def _check_stakes(self, ante: int) -> None:
        for name in ("min_stack", "pot_bets", "all_in_bet"):
            if getattr(self, name) and not self.stack:
                raise InputError(f"{name} needs a stack: set stack, as in stack=100")
        for name in ("stack", "min_stack"):
            if 0 < getattr(self, name) <= ante:
                raise InputError(f"{name}={getattr(self, name)} must exceed the ante of {ante}")
        if self.min_stack > self.stack:
            raise InputError(f"min_stack={self.min_stack} is above stack={self.stack}")
        if self.stack and self.up_card:
            raise InputError("a stack cannot be combined with up_card")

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


Preset = str | Rules | Mapping[str, object]  # A name, some rules, or their fields.


def as_fraction(pot_bet: float) -> Fraction:
    """The simplest fraction that a pot bet stands for, in two 16-bit numbers: 0.7 is 7/10."""
    return Fraction(pot_bet).limit_denominator(int(65_535 / max(pot_bet, 1)))


def _pot_bet(value: Any) -> float:
    is_number = isinstance(value, numbers.Real) and not isinstance(value, bool)
    if not (is_number and 0.001 <= value <= MAX_POT_BET):
        raise InputError(
            f"each of pot_bets must be a number from 0.001 to {MAX_POT_BET}, not {quoted(value)}"
        )
    return float(as_fraction(float(value)))


def _listed(value: object) -> Sequence[object]:
    if isinstance(value, np.ndarray):
        value = value.tolist()
    return value if isinstance(value, Sequence) and not isinstance(value, str) else [value]


def _ascending(name: str, values: Iterable[Size], fewest: int) -> tuple[Size, ...]:
    sizes = tuple(itertools.islice(values, MAX_BET_SIZES + 1))
    if not fewest <= len(sizes) <= MAX_BET_SIZES:
        raise InputError(f"{name} must hold {fewest} to {MAX_BET_SIZES} sizes")
    if any(smaller >= larger for smaller, larger in itertools.pairwise(sizes)):
        raise InputError(f"{name} must be ascending with no repeats, not {list(sizes)}")
    return sizes
