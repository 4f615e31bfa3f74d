"""A bot at a person's table, where a fault or a warning has to be put in plain words."""

import logging
import warnings

from nopeek_env.bots.base import remembers
from nopeek_env.bots.policy import UntrainedRulesWarning
from nopeek_env.bots.referee import BotError, Referee
from nopeek_env.core.dealer import BaseDealer
from nopeek_env.core.display.words import printable
from nopeek_env.core.engine.arrays import Ints
from nopeek_env.core.errors import InputError
from nopeek_env.core.rules import BaseRules
from nopeek_env.games import game_of
from nopeek_env.history import Hand


class BotFaultError(InputError):
    """The message is for the bot's author, and `summary` for someone who only plays against it."""

    def __init__(self, error: BotError, consequence: str) -> None:
        super().__init__(str(error).replace("\n", " "))
        self.summary = f"the bot {error.bot} {consequence}"


class SeatedBot:
    """Tried on a spare deal, so that one which cannot play these rules says so at once.

    Its warnings join `notes`.
    """

    def __init__(self, spec: str, seed: int, rules: BaseRules, notes: list[str]) -> None:
        self._referee, self._notes = Referee(spec, rules.game, seed), notes
        self.name = self._referee.name
        trial = game_of(rules).dealer(rules, 1)
        trial.reset(0)
        if not trial.over[0]:  # The antes may put everyone all-in.
            self.act(trial, "cannot play this game")
        if remembers(self._referee.bot):  # It must not remember the trial.
            self._referee = self._referee.another(seed)

    def saw_hand(self, hand: Hand, players: tuple[int, ...]) -> None:
        try:
            self._referee.tell(hand, players)
        except BotError as error:  # The hand is over, and counts.
            self.report(BotFaultError(error, "could not take in a finished hand"))

    def report(self, error: BotFaultError) -> None:
        """Note a fault that play can go on after, the first time that it happens."""
        if error.summary not in self._notes:
            self._notes.append(error.summary)
            logging.getLogger(__name__).warning(printable(str(error)))

    def act(self, dealer: BaseDealer, consequence: str = "could not make its move") -> Ints:
        """Its action at the dealer's lone table."""
        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always", UserWarning)
            try:
                actions = self._referee.actions(dealer.tables(dealer.every_table))
            except BotError as error:
                raise BotFaultError(error, consequence) from error
        for warning in caught:
            note = str(warning.message)
            if warning.category is UntrainedRulesWarning:
                note = f"the bot {self.name} was not trained for these rules, and may play poorly"
            if note not in self._notes:
                self._notes.append(note)
        return actions
