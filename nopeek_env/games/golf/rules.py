"""Golf's options, their limits, and its actions."""

import dataclasses
import enum
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from nopeek_env.core.errors import (
    InputError,
    check_switch,
    not_for_golf,
    one_of,
    quoted,
    whole_number,
)
from nopeek_env.core.rules_file import typed_options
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


@dataclasses.dataclass(frozen=True)
class GolfRules:
    """How one table plays. Impossible rules raise `ValueError`; docs/golf.md has each field."""

    num_players: int = 4
    holes: int = 9
    last_turns: bool = False
    max_turns: int = 50  # For each player, in one hole.

    def __new__(cls, /, *values: Any, **options: Any) -> "GolfRules":
        for name in options:
            one_of("Golf option", name, FIELDS)
        return super().__new__(cls)

    def __post_init__(self) -> None:
        for name, limits in _RANGES.items():
            object.__setattr__(self, name, whole_number(name, getattr(self, name), *limits))
        object.__setattr__(self, "last_turns", check_switch("last_turns", self.last_turns))

    @property
    def num_actions(self) -> int:
        return position.NUM_ACTIONS

    def as_dict(self) -> dict[str, Any]:
        """The fields as JSON values; `GolfRules(**fields)` reads them back."""
        return dataclasses.asdict(self)


FIELDS = tuple(field.name for field in dataclasses.fields(GolfRules))


def build_golf_rules(
    preset: str | None,
    file: Path | None,
    players: int | None,
    assignments: Iterable[str] | None,
    **defaults: Any,
) -> GolfRules:
    """What a command's options come to, over its own `defaults`."""
    if preset is not None:
        raise not_for_golf("--preset", "use --players, and --rule as in --rule last_turns=true")
    return GolfRules(**defaults | typed_options(file, players, assignments, FIELDS))


def resolve_rules(rules: GolfRules | None, options: dict[str, Any], *others: str) -> GolfRules:
    """What an environment's `rules` and keyword options come to.

    `others` are the environment's own options, to suggest for a mistyped one.
    """
    for name in options:
        one_of("Golf option", name, (*FIELDS, "observation", "reward", "illegal_action", *others))
    if rules is not None and not isinstance(rules, GolfRules):
        raise InputError(
            f"Golf has no presets: give GolfRules, or options such as holes=9, not {quoted(rules)}"
        )
    return GolfRules(**(rules.as_dict() if rules else {}) | options)
