"""A bot at a person's table, where a fault or a warning has to be put in plain words."""

import logging
import warnings
from typing import Any

from nopeek_env.bots.advisers import bot_name
from nopeek_env.bots.base import legal_decisions
from nopeek_env.bots.hosting import calling
from nopeek_env.bots.loading import load_bot
from nopeek_env.bots.policy import UntrainedRulesWarning
from nopeek_env.core.display.words import printable
from nopeek_env.core.errors import InputError
from nopeek_env.core.game import Game


class BotFaultError(InputError):
    """The message is for the bot's author, and `summary` for someone who only plays against it."""

    def __init__(self, name: str, error: Exception, consequence: str) -> None:
        self.summary = f"the bot {name} {consequence}"
        if isinstance(error, InputError):
            super().__init__(f"the bot {name} cannot play: {error}")
        else:
            super().__init__(f"the bot {name} failed with {type(error).__name__}: {error}")


class SeatedBot:
    """Tried on a spare deal, so that one which cannot play these rules says so at once.

    Its warnings join `notes`.
    """

    def __init__(self, spec: str, seed: int, game: Game, rules: Any, notes: list[str]) -> None:
        self.name, self._bot, self._notes = bot_name(spec), load_bot(spec, seed, game.name), notes
        trial = game.dealer(rules, 1)
        trial.reset(0)
        if not trial.over[0]:  # The antes may put everyone all-in.
            self.act(trial, "cannot play this game")
        self.remembers = hasattr(self._bot, "saw_hand")
        if self.remembers:  # It must not remember the trial.
            self._bot = load_bot(spec, seed, game.name)

    def saw_hand(self, hand: Any, players: tuple[int, ...]) -> None:
        try:
            with calling(self._bot):
                self._bot.saw_hand(hand, players)  # type: ignore[attr-defined]
        except Exception as error:  # The hand is over, and counts.
            self.report(BotFaultError(self.name, error, "could not take in a finished hand"))

    def report(self, error: BotFaultError) -> None:
        """Note a fault that play can go on after, the first time that it happens."""
        if error.summary not in self._notes:
            self._notes.append(error.summary)
            logging.getLogger(__name__).warning(printable(str(error)))

    def act(self, dealer: Any, consequence: str = "could not make its move") -> int:
        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always", UserWarning)
            try:
                action = int(legal_decisions(self._bot, dealer, dealer.every_table)[0])
            except Exception as error:
                raise BotFaultError(self.name, error, consequence) from error
        for warning in caught:
            note = str(warning.message)
            if warning.category is UntrainedRulesWarning:
                note = f"the bot {self.name} was not trained for these rules, and may play poorly"
            if note not in self._notes:
                self._notes.append(note)
        return action
