"""No Peek at a terminal's prompt."""

import contextlib
import time

from rich.cells import cell_len, set_cell_size
from rich.console import Console

from nopeek_env.core.terminal import choose, coloured, read_answer
from nopeek_env.core.words import printable
from nopeek_env.games.no_peek.actions import Action, action_names
from nopeek_env.games.no_peek.render.scene import scene_of
from nopeek_env.games.no_peek.render.text import scene_text
from nopeek_env.games.no_peek.render.words import move_words, offered_actions, rules_words
from nopeek_env.games.no_peek.table import Table
from nopeek_env.history.story import paragraphs
from nopeek_env.history.writing import HandWriter
from nopeek_env.play.live_game import Sitting

_HINT = -1
_PAUSE_SECONDS = 0.5


class ConsoleGame:
    def __init__(self, sitting: Sitting, console: Console, writer: HandWriter | None) -> None:
        self._sitting, self._console, self._writer = sitting, console, writer
        self._notes_shown = 0

    def run(self, hands: int | None) -> None:
        """Play until `hands` are done, or the person quits."""
        sitting, console = self._sitting, self._console
        console.print(f"No Peek: {rules_words(sitting.rules)}. Nobody sees a face-down card.")
        self._show_notes()
        with contextlib.suppress(KeyboardInterrupt):
            while self._play_hand() and sitting.hands_finished != hands:
                if read_answer(console, "Enter for the next hand, or [q]uit:") is None:
                    break
        if sitting.hands_dealt > sitting.hands_finished:
            console.print("\nThe unfinished hand does not count.")
        if sitting.hands_finished:
            self._show_scores()

    def _play_hand(self) -> bool:
        """False if the person quits."""
        sitting, console = self._sitting, self._console
        sitting.deal()
        console.print(f"\nHand {sitting.hands_dealt}, in seat {sitting.first_seat}", style="bold")
        told = 0
        while not sitting.table.is_over:
            self._show_play_since(told)
            told = len(sitting.steps)
            if (action := self._ask()) is None:
                return False
            sitting.act(action)
        if self._writer:
            self._writer.write(sitting.record())
        self._show_play_since(told)
        score = "{chips} (skill {skill}, luck {luck})".format_map(sitting.scores[0].in_words())
        console.print(f"Your score {self._after_hands()}: {score}")
        return True

    def _show_play_since(self, step: int) -> None:
        sitting, console = self._sitting, self._console
        for paragraph in paragraphs(sitting.steps[step:], sitting.names):
            console.print(coloured(paragraph))
            if console.is_terminal:
                time.sleep(_PAUSE_SECONDS)
        self._show_notes()
        console.print()
        console.print(scene_text(scene_of(sitting.table, sitting.names)), end="")

    def _ask(self) -> int | None:
        question, answers = _choices(self._sitting.table)
        while (action := choose(self._console, question, answers)) == _HINT:
            advice = self._sitting.advice()
            self._show_notes()
            self._console.print(printable(advice.text), style="cyan")
        return action

    def _show_notes(self) -> None:
        for note in self._sitting.notes[self._notes_shown :]:
            self._console.print(f"Note: {printable(note)}", style="yellow")
        self._notes_shown = len(self._sitting.notes)

    def _show_scores(self) -> None:
        scores = sorted(self._sitting.scores, key=lambda score: -score.chips)
        title = f"Score {self._after_hands()}"
        width = max(len(title), *(cell_len(score.name) for score in scores))
        self._console.print(
            f"\n{title:{width}} {'chips':>9} {'skill':>9} {'luck':>9}", style="bold"
        )
        for score in scores:
            name, *figures = score.in_words().values()
            self._console.print(set_cell_size(name, width), *(f"{each:>9}" for each in figures))

    def _after_hands(self) -> str:
        hands = self._sitting.hands_finished
        return f"after {hands:,} hand{'s' * (hands != 1)}"


def _choices(table: Table) -> tuple[str, dict[str, int]]:
    """The question, and what may be typed. A bet or raise with no size is the smallest."""
    answers = dict.fromkeys(("h", "hint", "?"), _HINT)
    offers = []
    for action in offered_actions(table):
        verb, ending = move_words(action, table.rules, table.to_call)
        size = ending.removeprefix(" by").replace(",", "")
        sized = " " in action_names(table.rules)[action]
        key = f"[{verb[0]}{size.strip()}] {verb}" if sized else f"[{verb[0]}]{verb[1:]}"
        offers.append(key + ending)
        for word in (verb, verb[0], *["k"] * (action == Action.CHECK)):
            for typed in (word, word + ending, word + size):
                answers.setdefault(typed, action)
    return f"{', '.join(offers)}, [h]int or [q]uit:", answers
