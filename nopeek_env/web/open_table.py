"""A live game of No Peek as the browser sees it."""

import collections

from nopeek_env.core.errors import InputError
from nopeek_env.games.no_peek.render.house_rules import house_rules
from nopeek_env.games.no_peek.render.words import (
    action_menu,
    is_all_in,
    move_words,
    offered_actions,
)
from nopeek_env.games.no_peek.rules import Rules
from nopeek_env.games.no_peek.steps import HandStep, steps_in
from nopeek_env.history.hand import Hand
from nopeek_env.play.freezeout import LiveFreezeout
from nopeek_env.play.live_game import LiveGame
from nopeek_env.web.frames import Json, frames_of, rules_of

MAX_KEPT_HANDS = 1000
_TREND_HANDS = 200


class OutOfStepError(InputError):
    """A move meant for an earlier position: a double click, or another tab's."""


class OpenTable:
    """`choice` is what the table was opened with, for the page to offer again."""

    def __init__(self, live: LiveGame[Rules], choice: Json) -> None:
        self._live, self._choice = live, choice
        self._history: collections.deque[str] = collections.deque(maxlen=MAX_KEPT_HANDS)
        self._trend = collections.deque([live.scores[live.players[0]]], maxlen=_TREND_HANDS + 1)
        self.deal()

    def at(self, position: str) -> "OpenTable":
        """This table, unless it has moved on from the position that a request answers."""
        if position != self._position:
            raise OutOfStepError("the table has moved on")
        return self

    def deal(self) -> None:
        scores, dealt = self._scores(), self._live.hands_dealt
        try:
            self._live.deal()
        finally:
            # The page shows these until its cards catch up, so as not to give the ending away.
            if self._live.hands_dealt > dealt:  # A bot may fail in a hand that was dealt.
                self._scores_before = scores
        self._keep_if_over()

    def act(self, action: int) -> Json:
        """The state, with only the frames that are new."""
        first_new = len(self._steps) + 1
        self._live.act(action)
        self._keep_if_over()
        return self.state(first_new)

    def advice(self) -> Json:
        return self._live.advice()._asdict() | {"notes": self._live.notes}

    def to_review(self, seat: int | None) -> tuple[Hand, int]:
        """The hand, and by default the seat at the bottom of the page."""
        if not self._live.table.is_over:
            raise InputError("only a finished hand can be reviewed")
        return self._live.record(), self._live.first_seat if seat is None else seat

    def history(self, hands: int | None = None) -> str:
        """The finished hands that are still kept, among the first `hands`."""
        later = 0 if hands is None else max(self._live.hands_finished - hands, 0)
        return "".join(list(self._history)[: -later or None])

    def state(self, first_frame: int = 0) -> Json:
        live, table = self._live, self._live.table
        actions = offered_actions(table) if live.awaits_person else ()
        about = rules_of(table.rules)
        if isinstance(live, LiveFreezeout):
            about |= {"title": live.title, "rules": live.terms | house_rules(table.rules)}
        return about | {
            "position": self._position,
            "choice": self._choice,
            "hand": live.hands_dealt,
            "seated": live.seated,
            "bottom_seat": live.first_seat,
            "frames": frames_of(self._steps, live.names, first_frame),
            "actions": list(map(self._offer, actions)),
            # A place for each button, with what it reads while it cannot be pressed.
            "buttons": [
                [self._button(each) for each in entry] for entry in action_menu(live.rules)
            ],
            "outcome": self._outcome() if table.is_over else None,
            "progress_before": live.progress_before,
            "progress": live.progress,
            "places": live.places,
            "finished": live.is_finished,
            "scores_before": self._scores_before,
            "scores": self._scores(),
            "notes": list(live.notes),
        }

    @property
    def _steps(self) -> list[HandStep]:
        return steps_in(self._live.moves)

    @property
    def _position(self) -> str:
        return f"{self._live.hands_dealt}.{len(self._steps)}"

    def _button(self, action: int, price: int | None = None) -> Json:
        verb, ending = move_words(action, self._live.table.rules, price)
        return {"action": action, "kind": verb, "label": verb + ending}

    def _offer(self, action: int) -> Json:
        table = self._live.table
        costs = {"cost": table.costs[action], "all_in": is_all_in(table, action)}
        return self._button(action, table.to_call) | costs

    def _row(self, name: str, score: dict[str, float]) -> Json:
        return {"name": name, **self._live.prompts.score_words(score)}

    def _outcome(self) -> Json:
        """What the hand just finished did to the first player's score."""
        before, after = self._trend[-2], self._trend[-1]
        return self._row(self._live.players[0], {key: after[key] - before[key] for key in after})

    def _scores(self) -> Json:
        return {
            "hands": self._live.hands_finished,
            "rows": [self._row(name, score) for name, score in self._live.scores.items()],
            "trend": [(round(each["chips"], 1), round(each["skill"], 1)) for each in self._trend],
        }

    def _keep_if_over(self) -> None:
        if self._live.table.is_over:
            self._history.append(self._live.record().to_line())
            self._trend.append(self._live.scores[self._live.players[0]])
