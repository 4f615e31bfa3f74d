"""What play needs of each game."""

from types import SimpleNamespace
from typing import Any

from nopeek_env.games.golf.dealer import GolfDealer
from nopeek_env.games.golf.prompts import GolfPrompts
from nopeek_env.games.golf.rules import GolfRules
from nopeek_env.games.no_peek.dealer import Dealer
from nopeek_env.games.no_peek.prompts import NoPeekPrompts


def game_of(rules: Any) -> Any:
    if isinstance(rules, GolfRules):
        return SimpleNamespace(
            name="golf",
            title="Golf",
            dealer=lambda rules, count, *_: GolfDealer(rules, count),
            prompts=GolfPrompts(),
            opponent="heuristic",
            adviser="lookahead",
        )
    return SimpleNamespace(
        name="no_peek",
        title="No Peek",
        dealer=Dealer,
        prompts=NoPeekPrompts(),
        opponent="equity",
        adviser="expert",
    )
