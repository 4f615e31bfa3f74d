"""Golf, as the rest of the package sees it."""

from nopeek_env.core.game import Game
from nopeek_env.games.golf.dealer import GolfDealer
from nopeek_env.games.golf.match_tables import GolfMatchTables
from nopeek_env.games.golf.observation import LAYOUTS
from nopeek_env.games.golf.prompts import GolfPrompts
from nopeek_env.games.golf.render import render
from nopeek_env.games.golf.rules import GolfRules
from nopeek_env.games.golf.table import GolfTable, GolfTables

GAME = Game(
    title="Six-Card Golf",
    episode="game",
    rules=GolfRules,
    table=GolfTable,
    tables=GolfTables,
    dealer=GolfDealer,
    match_tables=GolfMatchTables,
    layouts=LAYOUTS,
    render=render,
    prompts=GolfPrompts(),
    opponent="heuristic",
    adviser="lookahead",
    contest_defaults={"holes": 1},  # Holes are independent, so bots are compared one at a time.
)
