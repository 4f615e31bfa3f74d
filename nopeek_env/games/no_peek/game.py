"""No Peek, as the rest of the package sees it."""

from nopeek_env.core.game import Game
from nopeek_env.games.no_peek.dealer import Dealer
from nopeek_env.games.no_peek.match_tables import NoPeekMatchTables
from nopeek_env.games.no_peek.observation import LAYOUTS
from nopeek_env.games.no_peek.prompts import NoPeekPrompts
from nopeek_env.games.no_peek.render import render
from nopeek_env.games.no_peek.rules import Rules, hide_open_folds
from nopeek_env.games.no_peek.table import Table
from nopeek_env.games.no_peek.tables import Tables

GAME = Game(
    title="Seven Card No Peek",
    episode="hand",
    rules=Rules,
    table=Table,
    tables=Tables,
    dealer=Dealer,
    match_tables=NoPeekMatchTables,
    layouts=LAYOUTS,
    render=render,
    prompts=NoPeekPrompts(),
    opponent="equity",
    adviser="expert",
    hide_open_folds=hide_open_folds,
)
