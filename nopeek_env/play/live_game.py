"""A run of hands of any game at one table, with the deal moving left and a running score."""

import collections
import logging
from collections.abc import Mapping, Sequence
from typing import Any, Generic, NamedTuple

import numpy as np

from nopeek_env.bots.driving import play_bots
from nopeek_env.bots.entrants import Entrant
from nopeek_env.core.actions import check_action
from nopeek_env.core.display.words import YOU, display_names, printable
from nopeek_env.core.engine.arrays import Ints
from nopeek_env.core.errors import InputError
from nopeek_env.core.prompts import Happening
from nopeek_env.core.seeding import Purpose, streams
from nopeek_env.core.tables import BaseTable, RulesT
from nopeek_env.games import game_of
from nopeek_env.history.hand import Hand
from nopeek_env.play.seated_bot import SeatedBot


class Hint(NamedTuple):
    action: int
    text: str


class LiveGame(Generic[RulesT]):
    """`bots` fill the seats in turn, clockwise from the person's if `seated`.

    `moves` is the present hand so far. Nothing that this offers depends on a face-down card.
    """

    def __init__(
        self,
        rules: RulesT,
        bots: Sequence[str],
        seed: int | None = None,
        seated: bool = True,
        adviser: str | None = None,
    ) -> None:
        places = rules.num_players - seated
        if not 1 <= len(bots) <= places:
            raise InputError(
                f"got {len(bots)} bots, but a table of {rules.num_players} has room for "
                f"{'1' if places == 1 else f'1 to {places}'}"
            )
        self.rules, self.seated, self._game = rules, seated, game_of(rules)
        self.prompts = self._game.prompts
        self.notes: list[str] = []  # What the bots have warned of.
        seeds = streams(seed, Purpose.BOTS, places + 1).tolist()
        self._adviser_seed = seeds.pop(self.prompts.adviser_seed)
        self._bots = [self._seat(bots[place % len(bots)], each) for place, each in enumerate(seeds)]
        self.players = (YOU,) * seated + display_names([bot.name for bot in self._bots])
        self._adviser_spec = adviser or self._game.adviser
        self._adviser: SeatedBot | None = None
        self._advice: Hint | None = None

        self._dealer, self._seed = self._game.dealer(rules, 1, self.prompts.run_outs), seed
        self._totals = [collections.Counter[str]() for _ in self.players]
        self.seating = tuple(range(len(self.players)))  # Indices into `players`, by seat.
        self.hands_dealt = self.hands_finished = 0
        self.moves: list[Happening] = []

    @property
    def table(self) -> Any:
        """The game's own kind of table."""
        return self.moves[-1].after

    @property
    def first_seat(self) -> int:
        """Where the first of the players still in sits: the person, if there is one."""
        return self.seating.index(min(self.seating))

    @property
    def names(self) -> tuple[str, ...]:
        """By seat, for this hand."""
        return tuple(self.players[player] for player in self.seating)

    @property
    def awaits_person(self) -> bool:
        return self.seated and self.table.to_act == self.first_seat

    @property
    def scores(self) -> dict[str, dict[str, float]]:
        """By player, over the finished hands."""
        return dict(zip(self.players, map(self.prompts.score, self._totals), strict=True))

    @property
    def introduction(self) -> str:
        return self.prompts.introduction(self.rules)

    @property
    def progress_before(self) -> str:
        """How a game that has an end stood when this hand was dealt."""
        return ""

    @property
    def progress(self) -> str:
        """How it stands now."""
        return ""

    @property
    def places(self) -> list[dict[str, str]]:
        """Each player's `place`, `name` and `fate` in words, once it has ended."""
        return []

    @property
    def is_finished(self) -> bool:
        return False

    def summary(self) -> dict[str, object]:
        scores = [{"name": name, **score} for name, score in self.scores.items()]
        return {f"{self.prompts.hand}s": self.hands_finished, "scores": scores}

    def deal(self) -> None:
        """Start a hand, and play up to the person's turn. A hand that a bot failed in is void."""
        if self.moves and self.awaits_person:
            raise InputError("this hand is not over yet")
        first_table = self._deal()
        self.hands_dealt += 1
        self.moves = []
        self._add(Happening(first_table))
        self._play_bots()

    def act(self, action: int) -> None:
        """Play the person's action, and then on to their next decision or the end."""
        self._check_turn()
        table, actions = self._dealer.every_table, [check_action(action, self.rules.num_actions)]
        self._play(table, self._dealer.legalise(table, np.array(actions), "raise"))
        self._play_bots()

    def advice(self) -> Hint:
        """What the adviser would do in the person's place. Asking changes nothing in the game."""
        self._check_turn()
        if self._advice is None:
            self._adviser = self._adviser or self._seat_adviser()
            action = int(self._adviser.act(self._dealer)[0])
            text = f"The {self._adviser.name} bot would {self.prompts.advice(self.table, action)}."
            self._advice = Hint(action, text)
        return self._advice

    def record(self) -> Hand:
        """The hand that has just finished, in a game that has histories."""
        actions = [move.action for move in self.moves if move.action is not None]
        return Hand.of(self.table, self.names, actions)

    def _check_turn(self) -> None:
        if not self.awaits_person:
            raise InputError("it is not your turn")

    def _seat(self, spec: str, seed: int) -> SeatedBot:
        return SeatedBot(spec, seed, self.rules, self.notes)

    def _seat_adviser(self) -> SeatedBot:
        try:
            return self._seat(self._adviser_spec, self._adviser_seed)
        except InputError as error:
            logging.getLogger(__name__).warning(printable(str(error)))
            wanted, standby = Entrant.of(self._adviser_spec).name, self._game.opponent
            self.notes.append(f"advice comes from {standby}, as {wanted} cannot play this game")
            return self._seat(standby, self._adviser_seed)

    def _play_bots(self) -> None:
        play_bots(self._due, lambda bot, _: self._ask(bot), self._play)

    def _due(self) -> list[tuple[SeatedBot, Ints]]:
        if (seat := self.table.to_act) is None or self.awaits_person:
            return []
        return [(self._bots[self.seating[seat] - self.seated], self._dealer.every_table)]

    def _play(self, table: Ints, actions: Ints) -> None:
        self._add(Happening(self._step(table, actions), self.table, int(actions[0])))

    def _add(self, move: Happening) -> None:
        self.moves.append(move)
        self._advice = None
        if self.table.to_act is None:
            self.hands_finished += 1
            for player, winnings in zip(self.seating, self._winnings(), strict=True):
                self._totals[player].update(winnings)
            for bot in self._bots if self.prompts.has_history else ():
                bot.saw_hand(self.record(), self.seating)

    # A freeze-out does the rest in its own way.

    def _deal(self) -> BaseTable:
        if not self.moves:
            self._dealer.reset(self._seed)
        elif self.table == self._dealer.table(0):  # Or else the next hand of the episode is dealt.
            self._dealer.reset(None)
            self.seating = (*self.seating[1:], self.seating[0])
        return self._dealer.table(0)

    def _ask(self, bot: SeatedBot) -> Ints:
        return bot.act(self._dealer)

    def _step(self, table: Ints, actions: Ints) -> BaseTable:
        self._dealer.play(table, actions)
        return self.prompts.table_after_move(self._dealer)

    def _winnings(self) -> list[Mapping[str, float]]:
        return [self.prompts.winnings(self._dealer, seat) for seat in range(len(self.seating))]
