"""Golf's options, their limits, and its actions."""

import dataclasses
import enum
import functools
from typing import TypedDict

import numpy as np

from nopeek_env.core.engine.arrays import Records
from nopeek_env.core.errors import check_switch, whole_number
from nopeek_env.core.rules import BaseRules
from nopeek_env.games.golf.engine import position

_RANGES = {"num_players": (2, position.MAX_PLAYERS), "holes": (1, 1000), "max_turns": (1, 1000)}


class GolfAction(enum.IntEnum):
    """A slot is turned up in the opening, and later swapped for the card held."""

    TOP_LEFT = 0
    TOP_MIDDLE = 1
    TOP_RIGHT = 2
    BOTTOM_LEFT = 3
    BOTTOM_MIDDLE = 4
    BOTTOM_RIGHT = 5
    DRAW_STOCK = position.DRAW_STOCK
    TAKE_DISCARD = position.TAKE_DISCARD
    DISCARD = position.DISCARD


ACTION_NAMES = tuple(action.name.lower().replace("_", " ") for action in GolfAction)


class GolfFields(TypedDict, total=False):
    """The fields of `GolfRules`, as keywords."""

    num_players: int
    holes: int
    last_turns: bool
    max_turns: int


@dataclasses.dataclass(frozen=True)
class GolfRules(BaseRules):
    """How one table plays. Impossible rules raise `ValueError`. See docs/reference/options.md."""

    game = "golf"
    strategy_ignores = ("holes",)  # They are independent.

    num_players: int = 4
    holes: int = 9
    last_turns: bool = False
    max_turns: int = 50  # For each player, in one hole.

    def __post_init__(self) -> None:
        for name, limits in _RANGES.items():
            object.__setattr__(self, name, whole_number(name, getattr(self, name), *limits))
        object.__setattr__(self, "last_turns", check_switch("last_turns", self.last_turns))

    @property
    def action_names(self) -> tuple[str, ...]:
        return ACTION_NAMES


def blank_position(rules: GolfRules) -> Records:
    positions = np.zeros(1, position.POSITION)
    for name, value in rules.as_dict().items():
        positions["rules"][name] = value
    return positions


@functools.lru_cache(maxsize=256)
def unpack_rules(data: bytes) -> GolfRules:
    packed = np.frombuffer(data, position.RULES)[0]
    return GolfRules(**{name: packed[name].item() for name in GolfRules.__match_args__})
