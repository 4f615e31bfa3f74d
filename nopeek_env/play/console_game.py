"""Any game at a terminal's prompt."""

import contextlib
import itertools
import time
from collections.abc import Sequence
from pathlib import Path

from rich.console import Console
from rich.text import Text

from nopeek_env.bots.loading import check_adviser
from nopeek_env.core.display.terminal import choose, coloured, columns, read_answer, table
from nopeek_env.core.display.words import YOU, counted, printable
from nopeek_env.core.errors import InputError, not_for
from nopeek_env.core.rules import BaseRules
from nopeek_env.games import game_of
from nopeek_env.history.writing import HandWriter
from nopeek_env.play.freezeout import ANTE_DOUBLES_EVERY, LiveFreezeout
from nopeek_env.play.hand_review import HandReview, review_hand
from nopeek_env.play.live_game import LiveGame
from nopeek_env.play.seated_bot import BotFaultError
from nopeek_env.solver.reports import position_text
from nopeek_env.solver.values.network import ValueNetwork, load_network

_HINT = -1
_PAUSE_SECONDS = 0.5


def play_at_console(
    rules: BaseRules,
    bots: Sequence[str],
    console: Console,
    hands: int | None = None,
    adviser: str | None = None,
    save_hands: Path | None = None,
    seed: int | None = None,
    review: bool = False,
    freezeout: bool = False,
    ante_doubles_every: int | None = None,
    network: Path | None = None,
) -> dict[str, object]:
    """Play until `hands` are done, a freeze-out ends or the person quits; return the scores."""
    game = game_of(rules)
    if save_hands and not game.prompts.has_history:
        raise not_for(game.name, "saving hands", "it has no history format")
    if (review or network) and not game.prompts.has_history:
        raise not_for(game.name, "--review" if review else "--network", "it has no solver")
    values = load_network(network) if review or network else None
    if ante_doubles_every is not None and not freezeout:
        raise InputError("--ante-doubles-every needs --freezeout")
    if adviser:
        check_adviser(adviser, game.name)
    rules, hands = game.prompts.limit(rules, hands)
    table = rules, bots or [game.opponent], seed, True, adviser
    every = ANTE_DOUBLES_EVERY if ante_doubles_every is None else ante_doubles_every
    live = LiveFreezeout(*table, every) if freezeout else LiveGame(*table)
    with HandWriter(save_hands) if save_hands else contextlib.nullcontext() as writer:
        _ConsoleGame(live, console, writer, values if review else None).run(hands)
    return live.summary()


class _ConsoleGame:
    def __init__(
        self,
        live: LiveGame,
        console: Console,
        writer: HandWriter | None,
        reviewer: ValueNetwork | None,
    ) -> None:
        self._live, self._prompts, self._console, self._writer = live, live.prompts, console, writer
        self._reviewer, self._notes_shown = reviewer, 0

    def run(self, hands: int | None) -> None:
        live, console, hand = self._live, self._console, self._prompts.hand
        console.print(live.introduction)
        self._show_notes()
        with contextlib.suppress(KeyboardInterrupt):
            while self._play_hand() and live.hands_finished != hands and not live.is_finished:
                if read_answer(console, f"Enter for the next {hand}, or [q]uit:") is None:
                    break
        if live.hands_dealt > live.hands_finished:
            console.print(f"\nThe unfinished {hand} does not count.")
        if live.hands_finished:
            self._show_scores()
        if live.is_finished:
            self._show_places()

    def _play_hand(self) -> bool:
        """False if the person quits."""
        live, console, told = self._live, self._console, 0
        live.deal()
        title = f"{self._prompts.hand.title()} {live.hands_dealt}, in seat {live.first_seat}"
        console.print(f"\n{title}", style="bold")
        if live.progress_before:
            console.print(live.progress_before)
        while live.awaits_person:
            self._show_play_since(told)
            told = len(live.moves)
            if (action := self._ask()) is None:
                return False
            live.act(action)
        if self._writer:
            self._writer.write(live.record())
        self._show_play_since(told)
        if self._reviewer:
            self._show_review(review_hand(live.record(), live.first_seat, self._reviewer))
        (_, score), *parts = self._prompts.score_words(live.scores[YOU]).items()
        if parts:
            score += f" ({', '.join(map(' '.join, parts))})"
        console.print(f"Your score {self._so_far()}: {score}")
        if live.progress and not live.is_finished:
            console.print(live.progress)
        return True

    def _show_play_since(self, move: int) -> None:
        live, console = self._live, self._console
        for paragraph in self._prompts.narration(live.moves[move:], live.names):
            console.print(coloured(paragraph))
            if console.is_terminal:
                time.sleep(_PAUSE_SECONDS)
        self._show_notes()
        if frame := self._prompts.frame(live.table, live.names):
            console.print(Text("\n") + frame, end="")

    def _show_review(self, review: HandReview) -> None:
        for sentence, mistake in itertools.zip_longest(review.sentences, review.mistakes):
            self._console.print(coloured(sentence, "cyan"))
            for line in position_text(mistake.table, self._live.names) if mistake else ():
                self._console.print(line)

    def _ask(self) -> int | None:
        choices, answers = self._prompts.question(self._live.table)
        answers |= dict.fromkeys(("h", "hint", "?"), _HINT)
        while (action := choose(self._console, f"{choices}, [h]int or [q]uit:", answers)) == _HINT:
            try:
                hint = self._live.advice().text
            except BotFaultError as error:
                hint = f"No hint: {error}"
            self._show_notes()
            self._console.print(printable(hint), style="cyan")
        return action

    def _show_notes(self) -> None:
        for note in self._live.notes[self._notes_shown :]:
            self._console.print(f"Note: {printable(note)}", style="yellow")
        self._notes_shown = len(self._live.notes)

    def _show_scores(self) -> None:
        scores, descending = self._live.scores, not self._prompts.lowest_wins
        ranked = sorted(scores, key=lambda name: [*scores[name].values()], reverse=descending)
        headings = f"Score {self._so_far()}", *scores[YOU]
        rows = [[name, *self._prompts.score_words(scores[name]).values()] for name in ranked]
        self._console.print(Text("\n") + table(headings, rows, min_width=7))

    def _show_places(self) -> None:
        rows = [[Text(word) for word in finisher.values()] for finisher in self._live.places]
        self._console.print(Text("\nPlaces\n", "bold"), columns(rows), sep="")
        self._console.print(f"\n{self._live.progress}", style="bold")

    def _so_far(self) -> str:
        return f"after {counted(self._live.hands_finished, self._prompts.hand)}"
