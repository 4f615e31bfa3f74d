"""No Peek as an OpenSpiel game. Importing this registers it as "no_peek".

The game has perfect information and explicit chance: each card is drawn as it is turned. A chance
action is a card's index, 13 × suit + rank. The parameters are the fields of `Rules`.
"""

import functools
import json
from typing import Any

import numpy as np

from nopeek_env.core.cards import CARD_NAMES, NUM_CARDS, parse_card
from nopeek_env.core.errors import InputError, quoted, require_extra
from nopeek_env.games.no_peek.engine.position import MAX_PLAYERS
from nopeek_env.games.no_peek.rules import Rules
from nopeek_env.games.no_peek.table import Table
from nopeek_env.games.no_peek.tables import Tables

require_extra("openspiel", "pyspiel")

import pyspiel  # noqa: E402
from open_spiel.python.observation import IIGObserverForPublicInfoGame  # noqa: E402

__all__ = ["load_game", "state_at"]

_DEFAULTS = Rules().as_dict()
# Under these rules the dealer has a part in how a hand starts, which a `Table` does not play.
_DEALT_STARTS = {
    "up_card": "a hand with no decision is dealt again, so the game has no finite tree",
    "min_stack": "the stacks are dealt at random",
}


def _parameters(rules: Rules) -> dict[str, Any]:
    """OpenSpiel's game strings split at commas and read "39" as a number, so lists get brackets."""
    return {
        name: f"[{' '.join(map(str, value))}]" if isinstance(value, list | str) else value
        for name, value in rules.as_dict().items()
    }


def _field(name: str, parameter: Any) -> Any:
    if not isinstance(parameter, str):
        return parameter
    items = parameter.strip("[] ").replace(",", " ").split()
    if isinstance(_DEFAULTS[name], str):
        return "".join(items)
    try:
        return [json.loads(item) for item in items]
    except ValueError:
        raise InputError(
            f'{name} must be numbers, as in "[2 5]", not {quoted(parameter)}'
        ) from None


_GAME_TYPE = pyspiel.GameType(
    short_name="no_peek",
    long_name="Seven Card No Peek",
    dynamics=pyspiel.GameType.Dynamics.SEQUENTIAL,
    chance_mode=pyspiel.GameType.ChanceMode.EXPLICIT_STOCHASTIC,
    information=pyspiel.GameType.Information.PERFECT_INFORMATION,
    utility=pyspiel.GameType.Utility.ZERO_SUM,
    reward_model=pyspiel.GameType.RewardModel.TERMINAL,
    min_num_players=2,
    max_num_players=MAX_PLAYERS,
    provides_information_state_string=True,
    provides_information_state_tensor=False,
    provides_observation_string=True,
    provides_observation_tensor=True,
    parameter_specification=_parameters(Rules()),
)


def _limits(rules: Rules) -> pyspiel.GameInfo:
    players, rounds = rules.num_players, len(rules.deck)  # Each round follows a new card.
    wagers = rules.max_raises + 1
    most_lost = rules.stack or rules.ante + rounds * wagers * rules.bet_sizes[-1]
    return pyspiel.GameInfo(
        num_distinct_actions=rules.num_actions,
        max_chance_outcomes=NUM_CARDS,
        num_players=players,
        min_utility=-most_lost,
        max_utility=most_lost * (players - 1),
        utility_sum=0.0,
        # Everyone acts once, and again after each full wager or short all-in.
        max_game_length=rounds * players * (1 + wagers + players),
    )


class NoPeekGame(pyspiel.Game):  # type: ignore[misc]
    def __init__(self, parameters: dict[str, Any] | None = None) -> None:
        self.rules = Rules(**{key: _field(key, each) for key, each in (parameters or {}).items()})
        super().__init__(_GAME_TYPE, _limits(self.rules), _parameters(self.rules))
        self._start = Table.start(self.rules)
        self._refusal = "; ".join(
            f"with {name}, {reason}"
            for name, reason in _DEALT_STARTS.items()
            if getattr(self.rules, name)
        )

    def new_initial_state(self) -> "NoPeekState":
        return NoPeekState(self, self._start, self._refusal)

    def __reduce__(self) -> tuple[Any, ...]:
        return load_game, (self.rules,)  # OpenSpiel's own pickle drops Python attributes.

    def make_py_observer(self, kind: Any = None, parameters: Any = None) -> Any:
        if parameters or (kind and (kind.perfect_recall or not kind.public_info)):
            return IIGObserverForPublicInfoGame(kind, parameters)
        return _CardsObserver(self.rules)


class NoPeekState(pyspiel.State):  # type: ignore[misc]
    """A `Table`, which is its attribute `table`."""

    def __init__(self, game: NoPeekGame, table: Table, refusal: str = "") -> None:
        """A `refusal` waits for a move, as OpenSpiel makes an initial state for each clone."""
        super().__init__(game)
        self.table, self._refusal = table, refusal

    def current_player(self) -> Any:
        if self.table.is_over:
            return pyspiel.PlayerId.TERMINAL
        return pyspiel.PlayerId.CHANCE if self.table.is_chance else self.table.to_act

    def is_terminal(self) -> bool:
        return self.table.is_over

    def returns(self) -> list[float]:
        return list(self.table.results) if self.table.is_over else [0.0] * self.num_players()

    def chance_outcomes(self) -> list[tuple[int, float]]:
        return [(parse_card(card), chance) for card, chance in self.table.outcomes()]

    def _legal_actions(self, player: int) -> list[int]:
        return list(map(int, self.table.legal_actions))

    def _apply_action(self, action: int) -> None:
        if self._refusal:
            raise InputError(f"{self._refusal}. Start from a table, with state_at(table)")
        table = self.table
        self.table = (
            table.after_card(CARD_NAMES[action]) if table.is_chance else table.after(action)
        )

    def _action_to_string(self, player: int, action: int) -> str:
        is_card = player == pyspiel.PlayerId.CHANCE
        return (CARD_NAMES if is_card else self.table.rules.action_names)[action]

    def __str__(self) -> str:
        """Some algorithms key on this, so it says more than a table's own text."""
        shown = (
            "up_card",
            "turner",
            "committed",
            "stacks",
            "yet_to_act",
            "bets_left",
            "legal_actions",
        )
        fields = {name: getattr(self.table, name) for name in shown}
        return f"{self.table} {json.dumps(fields)}"


class _CardsObserver:
    """The `cards` observation, from any seat."""

    def __init__(self, rules: Rules) -> None:
        self.tensor = np.zeros_like(Tables.of([Table.start(rules)]).observe("cards")[0])
        self.dict = {"observation": self.tensor}

    def set_from(self, state: NoPeekState, player: int) -> None:
        self.tensor[:] = Tables.of([state.table]).observe("cards", seat=player)[0]

    def string_from(self, state: NoPeekState, player: int) -> str:
        return str(state)


pyspiel.register_game(_GAME_TYPE, NoPeekGame)


@functools.lru_cache(maxsize=64)
def load_game(rules: Rules | str = "classic") -> NoPeekGame:
    """`pyspiel.load_game`, for `Rules` or a preset's name."""
    rules = rules if isinstance(rules, Rules) else Rules.from_preset(rules)
    game: NoPeekGame = pyspiel.load_game("no_peek", _parameters(rules))
    return game


def state_at(table: Table) -> NoPeekState:
    """The state at a table, for an OpenSpiel bot to decide from. Its history starts there."""
    if not isinstance(table, Table):
        raise InputError(f"state_at takes a No Peek Table, not {quoted(table)}")
    return NoPeekState(load_game(table.rules), table)
