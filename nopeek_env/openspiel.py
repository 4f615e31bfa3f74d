"""No Peek as an OpenSpiel game. Importing this registers it as "no_peek".

The game has perfect information and explicit chance: each card is drawn as it is turned. A chance
action is a card's index, 13 × suit + rank. The parameters are the fields of `Rules`, and `stacks`.
"""

import functools
import json
from typing import Any

import numpy as np

from nopeek_env.core.cards import CARD_NAMES, NUM_CARDS, parse_card
from nopeek_env.core.errors import InputError, quoted, require_extra
from nopeek_env.games.no_peek.engine.card_view import most_committed
from nopeek_env.games.no_peek.engine.position import MAX_PLAYERS
from nopeek_env.games.no_peek.rules import Rules
from nopeek_env.games.no_peek.table import Table
from nopeek_env.games.no_peek.tables import Tables

require_extra("openspiel", "pyspiel")

import pyspiel  # noqa: E402
from open_spiel.python.observation import IIGObserverForPublicInfoGame  # noqa: E402

__all__ = ["load_game", "state_at"]

_DEFAULTS = Rules().as_dict() | {"in_session": False, "stacks": []}
# Under these rules the dealer has a part in how a hand starts, which a `Table` does not play.
_DEALT_STARTS = {
    "up_card": "a hand with no decision is dealt again, so the game has no finite tree",
    "min_stack": "the stacks are dealt at random",
}


def _parameters(fields: dict[str, Any]) -> dict[str, Any]:
    """OpenSpiel's game strings split at commas and read "39" as a number, so lists get brackets."""
    return {
        name: f"[{' '.join(map(str, value))}]" if isinstance(value, list | str) else value
        for name, value in fields.items()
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
    parameter_specification=_parameters(_DEFAULTS),
)


def _limits(start: Table) -> pyspiel.GameInfo:
    rules = start.rules
    players, rounds = rules.num_players, len(rules.deck)  # Each round follows a new card.
    wagers = rules.max_raises + 1
    at_risk = start.stacks or [most_committed(rules)] * players
    return pyspiel.GameInfo(
        num_distinct_actions=rules.num_actions,
        max_chance_outcomes=NUM_CARDS,
        num_players=players,
        min_utility=-max(at_risk),
        max_utility=sum(at_risk) - min(at_risk),
        utility_sum=0.0,
        # Everyone acts once, and again after each full wager or short all-in.
        max_game_length=rounds * players * (1 + wagers + players),
    )


class NoPeekGame(pyspiel.Game):  # type: ignore[misc]
    def __init__(self, parameters: dict[str, Any] | None = None) -> None:
        fields = {key: _field(key, each) for key, each in (parameters or {}).items()}
        stacks = fields.pop("stacks", None) or None
        self.rules, self._stacks = Rules(**fields), tuple(stacks or ())
        self._start = Table.start(self.rules, stacks, in_session=True)
        fields = self.rules.as_dict() | ({"stacks": stacks} if stacks else {})
        super().__init__(_GAME_TYPE, _limits(self._start), _parameters(fields))
        self._refusal = "; ".join(
            f"with {name}, {reason}"
            for name, reason in _DEALT_STARTS.items()
            if getattr(self.rules, name) and not stacks
        )

    def new_initial_state(self) -> "NoPeekState":
        return NoPeekState(self, self._start, self._refusal)

    def __reduce__(self) -> tuple[Any, ...]:
        return _game, (self.rules, self._stacks)  # OpenSpiel's own pickle drops Python attributes.

    def make_py_observer(self, kind: Any = None, parameters: Any = None) -> Any:
        if parameters or (kind and not kind.public_info):
            return IIGObserverForPublicInfoGame(kind, parameters)
        if kind and kind.perfect_recall:
            return _HistoryObserver(kind, parameters)
        return _CardsObserver(self.rules)


class NoPeekState(pyspiel.State):  # type: ignore[misc]
    """A `Table`, which is its attribute `table`."""

    def __init__(self, game: NoPeekGame, table: Table, refusal: str = "") -> None:
        """A `refusal` waits for a move, as OpenSpiel makes an initial state for each clone."""
        super().__init__(game)
        self.table, self._refusal = table, refusal
        self.origin = None if table == game._start else table  # Where its history starts.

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
        return _describe(self.table)


def _describe(table: Table) -> str:
    """Some algorithms key on this, so it tells apart any tables that can play out differently."""
    shown = ["up_card", "turner", "committed", "stacks", "yet_to_act", "bets_left", "legal_actions"]
    fields = {name: getattr(table, name) for name in shown}
    recorded = ["cards_left"] if table.rules.bonus_ranks else []
    if table.stacks:
        recorded += ["acted", "last_full_wager", "tie_order"]
    position = table.records()[0]
    fields |= {name: position[name].tolist() for name in recorded}
    return f"{table} {json.dumps(fields)}"


class _HistoryObserver(IIGObserverForPublicInfoGame):  # type: ignore[misc]
    """The information state: the moves so far, after the table that they started from, if any."""

    def string_from(self, state: NoPeekState, player: int) -> str:
        origin = "" if state.origin is None else f"{_describe(state.origin)} "
        return f"{origin}{state.history_str()}"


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


def load_game(rules: Rules | str = "classic") -> NoPeekGame:
    """`pyspiel.load_game`, for `Rules` or a preset's name."""
    return _game(rules if isinstance(rules, Rules) else Rules.from_preset(rules), ())


def state_at(table: Table) -> NoPeekState:
    """The state at a table, for an OpenSpiel bot to decide from. Its history starts there.

    Its game has the table's stacks, since they set the bounds of the returns.
    """
    if not isinstance(table, Table):
        raise InputError(f"state_at takes a No Peek Table, not {quoted(table)}")
    stacks = table.stacks or ()
    are_usual = all(chips == table.rules.stack for chips in stacks)
    return NoPeekState(_game(table.rules, () if are_usual else stacks), table)


@functools.lru_cache(maxsize=64)
def _game(rules: Rules, stacks: tuple[int, ...]) -> NoPeekGame:
    parameters = _parameters(rules.as_dict() | {"stacks": list(stacks)})
    game: NoPeekGame = pyspiel.load_game("no_peek", parameters)
    return game
