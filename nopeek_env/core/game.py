"""The record through which environments, matches, play and training reach a game."""

import dataclasses
import importlib
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from nopeek_env.core.dealer import BaseDealer
from nopeek_env.core.engine.arrays import Masks
from nopeek_env.core.layout import Layout
from nopeek_env.core.match_tables import MatchTables
from nopeek_env.core.prompts import Prompts
from nopeek_env.core.rules import BaseRules
from nopeek_env.core.tables import BaseTable, BaseTables


@dataclasses.dataclass(frozen=True, eq=False)
class Game:
    """Each game's folder has one, as `GAME` in its game.py."""

    title: str
    episode: str  # What players call one episode.
    rules: type[BaseRules]
    table: type[BaseTable[Any]]
    tables: type[BaseTables[Any, Any]]
    dealer: type[BaseDealer[Any, Any, Any]]
    match_tables: type[MatchTables]
    layouts: Mapping[str, Layout]
    # It takes a dealer, the number of a table, the mode, and the names by seat.
    render: Callable[[Any, int, str | None, Sequence[str] | None], Any]
    prompts: Prompts
    opponent: str  # The default one, which is also the yardstick.
    adviser: str
    contest_defaults: Mapping[str, Any] = dataclasses.field(default_factory=dict)  # Of the rules.
    hide_open_folds: Callable[[Masks], None] = lambda masks: None  # Clears them, in place.

    @property
    def name(self) -> str:
        return self.rules.game

    def layout(self, observation: str, rules: BaseRules) -> Layout:
        return self.table._engine.find_layout(observation, rules)

    def __reduce__(self) -> tuple[Any, ...]:
        return load_game, (self.name,)


def load_game(name: str) -> Game:
    game: Game = importlib.import_module(f"nopeek_env.games.{name}.game").GAME
    return game
