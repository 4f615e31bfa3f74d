"""A freeze-out of No Peek: the players keep their chips, and the antes rise until one is left."""

import collections
import dataclasses
from collections.abc import Mapping, Sequence
from typing import Any

from nopeek_env.core.arrays import NOBODY, Ints
from nopeek_env.core.errors import InputError, not_for
from nopeek_env.core.words import counted
from nopeek_env.games.no_peek.actions import Action
from nopeek_env.games.no_peek.rules import PRESETS, Rules
from nopeek_env.games.no_peek.sessions import MAX_HANDS, FinishedHand, Sessions
from nopeek_env.games.no_peek.table import Table
from nopeek_env.play.live_game import LiveGame
from nopeek_env.play.seated_bot import BotFaultError, SeatedBot

ANTE_DOUBLES_EVERY = 10


class LiveFreezeout(LiveGame):
    """It ends when the person is out. Rules with no stack get the stakes of `table_stakes`."""

    def __init__(
        self,
        rules: Any,
        bots: Sequence[str],
        seed: int | None = None,
        seated: bool = True,
        adviser: str | None = None,
        ante_doubles_every: int = ANTE_DOUBLES_EVERY,
    ) -> None:
        if not isinstance(rules, Rules):
            raise not_for(rules.game, "a freeze-out", "it has no chips")
        if not rules.stack:
            rules = dataclasses.replace(rules, **PRESETS["table_stakes"])
        super().__init__(rules, bots, seed, seated, adviser)
        self._sessions = Sessions(rules, 1, MAX_HANDS, ante_doubles_every, self.prompts.run_outs)
        self._dealer = self._sessions.dealer
        # Hands in which nobody can act are played out at once, and wait here to be shown.
        self._unshown: collections.deque[FinishedHand] = collections.deque()
        self._sessions.reset(seed)

    @property
    def is_finished(self) -> bool:
        if not self.moves or not self.table.is_over:
            return False
        still_in = [player for player, chips in self._chips().items() if chips]
        return len(still_in) == 1 or (self.seated and 0 not in still_in)

    @property
    def progress(self) -> str:
        if self.is_finished:
            return self._result()
        every, ante = self._sessions.doubles_every, f"ante {self.table.rules.ante:,}"
        if every:
            ante += f", doubling after hand {-(-self.hands_dealt // every) * every:,}"
        return f"{len(self.seating)} of {len(self.players)} left; {ante}."

    def summary(self) -> dict[str, Any]:
        return super().summary() | {"place": self._place() if self.is_finished else None}

    def _chips(self) -> dict[int, float]:
        """By player, after the hand that has just finished."""
        seats = zip(self.seating, self.table.stacks, self.table.results, strict=True)
        return {player: stack + result for player, stack, result in seats}

    def _place(self) -> int:
        """The person's: the best of those that it shares. Later hands cannot change it."""
        return int(self._sessions.places()[0, 0, 0])

    def _result(self) -> str:
        after = f"after {counted(self.hands_finished, 'hand')}"
        if not self.seated:
            chips = self._chips()
            return f"{self.players[max(chips, key=chips.__getitem__)]} wins the freeze-out {after}."
        if (place := self._place()) == 1:
            return f"You win the freeze-out {after}."
        return f"You are out {after}, in place {place} of {len(self.players)}."

    def _deal(self) -> Table:
        if self.is_finished:
            raise InputError("the freeze-out is over")
        if self._unshown:
            _, table, self.seating, _ = self._unshown.popleft()
            return table
        self.seating = tuple(each for each in self._sessions.players[0].tolist() if each != NOBODY)
        return self._sessions.table(0)

    def _ask(self, bot: SeatedBot) -> int:
        """A hand cannot be void here, as it may hold a player's last chips."""
        try:
            return bot.act(self._dealer, "checks or folds whenever it cannot make its move")
        except BotFaultError as error:
            bot.report(error)
            return Action.FOLD if self.table.to_call else Action.CHECK

    def _step(self, actions: Ints) -> Table:
        self._sessions.play(self._sessions.every_table, actions)
        self._unshown.extend(self._sessions.finished)
        return self._unshown.popleft().table if self._unshown else self._sessions.table(0)

    def _winnings(self) -> list[Mapping[str, float]]:
        """A hand with no decision is all luck, so what is owed is this one's skill."""
        lone = self._sessions.every_table
        skill = self._sessions.collect(lone, self._dealer.over)[0].tolist()
        seats = zip(self.seating, self.table.results, strict=True)
        return [{"chips": chips, "skill": skill[player]} for player, chips in seats]
