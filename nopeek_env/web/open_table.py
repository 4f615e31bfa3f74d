"""A sitting as the browser sees it."""

import collections

from nopeek_env.core.errors import InputError
from nopeek_env.games.no_peek.render.words import move_words, offered_actions, rules_words
from nopeek_env.play.live_game import Score, Sitting
from nopeek_env.web.frames import Json, frames_of

MAX_KEPT_HANDS = 1000
_TREND_HANDS = 200


class OutOfStepError(InputError):
    """A move meant for an earlier position: a double click, or another tab's."""


class OpenTable:
    """`choice` is what the table was opened with, for the page to offer again."""

    def __init__(self, sitting: Sitting, choice: Json) -> None:
        self.sitting, self._choice = sitting, choice
        self.history: collections.deque[str] = collections.deque(maxlen=MAX_KEPT_HANDS)
        self._trend = collections.deque([sitting.scores[0]], maxlen=_TREND_HANDS + 1)
        self.deal()

    @property
    def position(self) -> str:
        """Changes with every step, so that a request can say which one it answers."""
        return f"{self.sitting.hands_dealt}.{len(self.sitting.steps)}"

    def check_position(self, position: str) -> None:
        if position != self.position:
            raise OutOfStepError("the table has moved on")

    def deal(self) -> None:
        # The page shows these until its cards catch up, so as not to give the ending away.
        self._scores_before = self._scores()
        self.sitting.deal()
        self._keep_if_over()

    def act(self, action: int) -> None:
        self.sitting.act(action)
        self._keep_if_over()

    def state(self, first_frame: int = 0) -> Json:
        sitting, table = self.sitting, self.sitting.table
        actions = []
        for action in offered_actions(table) if sitting.awaits_person else ():
            verb, ending = move_words(action, sitting.rules, table.to_call)
            actions.append({"action": action, "kind": verb, "label": verb + ending})
        return {
            "position": self.position,
            "choice": self._choice,
            "title": rules_words(sitting.rules),
            "hand": sitting.hands_dealt,
            "seated": sitting.seated,
            "bottom_seat": sitting.first_seat,
            "frames": frames_of(sitting.steps, sitting.names, first_frame),
            "actions": actions,
            "outcome": self._outcome() if table.is_over else None,
            "scores_before": self._scores_before,
            "scores": self._scores(),
            "notes": list(sitting.notes),
        }

    def _outcome(self) -> Json:
        """What the hand just finished did to the first player's score."""
        before, after = self._trend[-2], self._trend[-1]
        changes = (now - then for now, then in zip(after[1:], before[1:], strict=True))
        return Score(after.name, *changes).in_words()

    def _scores(self) -> Json:
        return {
            "hands": self.sitting.hands_finished,
            "rows": [score.in_words() for score in self.sitting.scores],
            "trend": [(round(score.chips, 1), round(score.skill, 1)) for score in self._trend],
        }

    def _keep_if_over(self) -> None:
        if self.sitting.table.is_over:
            self.history.append(self.sitting.record().to_line())
            self._trend.append(self.sitting.scores[0])
