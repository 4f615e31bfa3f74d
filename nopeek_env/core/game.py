"""The record through which environments, matches, play and training reach a game."""

import dataclasses
import importlib
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from nopeek_env.core.dealer import BaseDealer
from nopeek_env.core.engine.arrays import Masks
from nopeek_env.core.layout import Layout
from nopeek_env.core.match_tables import MatchTables
from nopeek_env.core.prompts import Prompts
from nopeek_env.core.rules import BaseRules
from nopeek_env.core.tables import BaseTable, BaseTables

Frame = str | NDArray[np.uint8] | None  # What `render` gives, by its mode.


@dataclasses.dataclass(frozen=True, eq=False)
class Game:
    """Each game's folder has one, as `GAME` in its game.py.

    Each `Any` stands for that game's own rules, table or dealer.
    """

    title: str
    episode: str  # What players call one episode.
    rules: type[BaseRules]
    table: type[BaseTable]
    tables: type[BaseTables]
    dealer: type[BaseDealer]
    match_tables: type[MatchTables[Any]]
    layouts: Mapping[str, Layout]
    # It takes a dealer, the number of a table, the mode, and the names by seat.
    render: Callable[[Any, int, str | None, Sequence[str] | None], Frame]
    prompts: Prompts[Any, Any, Any]
    opponent: str  # The default one, which is also the yardstick.
    adviser: str
    contest_defaults: Mapping[str, int] = dataclasses.field(default_factory=dict)  # Of the rules.
    hide_open_folds: Callable[[Masks], None] = lambda masks: None  # Clears them, in place.

    @property
    def name(self) -> str:
        return self.rules.game

    def layout(self, observation: str, rules: BaseRules) -> Layout:
        return self.table._engine.find_layout(observation, rules)

    def __reduce__(self) -> tuple[object, ...]:
        return load_game, (self.name,)


def load_game(name: str) -> Game:
    game: Game = importlib.import_module(f"nopeek_env.games.{name}.game").GAME
    return game
