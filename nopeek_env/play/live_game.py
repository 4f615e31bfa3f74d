"""A run of hands at one table, with the deal moving left and a running score."""

import warnings
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from nopeek_env.bots.advisers import FALLBACK_ADVISER, bot_name
from nopeek_env.bots.base import Bot, legal_decisions
from nopeek_env.bots.loading import load_bot
from nopeek_env.core.actions import check_action
from nopeek_env.core.errors import InputError
from nopeek_env.core.seeding import Purpose, streams
from nopeek_env.core.words import YOU, display_names
from nopeek_env.games.no_peek.dealer import Dealer
from nopeek_env.games.no_peek.render.words import chips_words, move_words
from nopeek_env.games.no_peek.rules import Rules
from nopeek_env.games.no_peek.table import Table
from nopeek_env.history.hand import Hand
from nopeek_env.history.steps import Step, turn_cards

RUN_OUTS = 4096  # Behind each estimate of luck, and each equity that is shown.


class Score(NamedTuple):
    """Chips won so far. Skill is what is left of them once luck is taken out."""

    name: str
    chips: float
    skill: float
    luck: float

    def in_words(self) -> dict[str, str]:
        """Rounded so that skill and luck, as shown, still add up to the chips."""
        skill = round(self.skill, 1 if max(abs(self.skill), abs(self.luck)) < 1000 else 0)
        figures = {"chips": self.chips, "skill": skill, "luck": self.chips - skill}
        return {"name": self.name} | {
            field: chips_words(chips, signed=True) for field, chips in figures.items()
        }


class Advice(NamedTuple):
    action: int
    text: str


def fill_places(bots: Sequence[str], num_players: int, seated: bool) -> list[str]:
    places = num_players - seated
    if not 1 <= len(bots) <= places:
        raise InputError(
            f"got {len(bots)} bots, but a table of {num_players} has room for "
            f"{'1' if places == 1 else f'1 to {places}'}"
        )
    return [bots[place % len(bots)] for place in range(places)]


def ask_bot(bot: Bot, name: str, dealer: Any, notes: list[str]) -> int:
    """Its action at the lone table of either game's dealer. New warnings join `notes`."""
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", UserWarning)
        try:
            action = int(legal_decisions(bot, dealer, dealer.every_table)[0])
        except InputError:
            raise
        except Exception as error:
            cause = f"{type(error).__name__}: {error}"
            raise InputError(f"the bot {name} failed with {cause}") from error
    for note in (str(warning.message) for warning in caught):
        if note not in notes:
            notes.append(note)
    return action


class Sitting:
    """`bots` fill the seats in turn, clockwise from the person's if `seated`.

    `steps` is the present hand so far. Nothing that this offers depends on a face-down card.
    """

    def __init__(
        self,
        rules: Rules,
        bots: Sequence[str],
        seed: int | None = None,
        seated: bool = True,
        adviser: str = FALLBACK_ADVISER,
    ) -> None:
        specs = fill_places(bots, rules.num_players, seated)
        self.rules, self.seated = rules, seated
        self.notes: list[str] = []  # What the bots have warned of.
        *seeds, self._adviser_seed = streams(seed, Purpose.BOTS, len(specs) + 1).tolist()
        self.players = display_names([YOU] * seated + [bot_name(spec) for spec in specs])
        self._bots = [self._hire(spec, each) for spec, each in zip(specs, seeds, strict=True)]
        self._adviser_spec = adviser
        self._adviser: Bot | None = None
        self._advice: Advice | None = None

        self._dealer = Dealer(rules, 1, RUN_OUTS)
        self._dealer.seed(seed)
        self._chips, self._skill = np.zeros((2, rules.num_players))
        self.hands_dealt = self.hands_finished = 0
        self.steps: list[Step] = []

    @property
    def table(self) -> Table:
        return self.steps[-1].after

    @property
    def first_seat(self) -> int:
        """Where the first of `players`, who is the person if there is one, sits this hand."""
        return (1 - self.hands_dealt) % self.rules.num_players

    @property
    def names(self) -> tuple[str, ...]:
        """By seat, for this hand."""
        return self.players[-self.first_seat :] + self.players[: -self.first_seat]

    @property
    def awaits_person(self) -> bool:
        return self.seated and self.table.to_act == self.first_seat

    @property
    def scores(self) -> list[Score]:
        """In the order of `players`, over the finished hands."""
        totals = zip(self.players, self._chips.tolist(), self._skill.tolist(), strict=True)
        return [Score(name, chips, skill, chips - skill) for name, chips, skill in totals]

    def deal(self, stacked: Sequence[int] = ()) -> None:
        """Start a hand, and play it as far as the person's first decision."""
        if self.steps and self.awaits_person:  # A hand that a bot failed in is given up.
            raise InputError("this hand is not over yet")
        self._dealer.reset(None, stacked)
        self.hands_dealt += 1
        self.steps = self._cards_since(Table.start(self.rules))
        self._play_bots()

    def act(self, action: int) -> None:
        """Play the person's action, and then on to their next decision or the end."""
        self._check_turn()
        self._play(check_action(action, self.rules.num_actions))
        self._play_bots()

    def advice(self) -> Advice:
        """What the adviser would do in the person's place. Asking changes nothing in the game."""
        self._check_turn()
        if self._advice is None:
            table, adviser = self.table, self._hired_adviser()
            name = bot_name(self._adviser_spec)
            action = ask_bot(adviser, name, self._dealer, self.notes)
            move = "".join(move_words(action, self.rules, table.to_call))
            equity = table.equity(RUN_OUTS)[self.first_seat]
            if table.to_call:
                yardstick = f"the pot odds are {table.to_call / (table.pot + table.to_call):.0%}"
            else:
                yardstick = f"an even share is {1 / sum(table.live):.0%}"
            text = f"The {name} bot would {move}. Your equity is {equity:.0%}, and {yardstick}."
            self._advice = Advice(action, text)
        return self._advice

    def record(self) -> Hand:
        """The hand that has just finished."""
        actions = [step.action for step in self.steps if step.action is not None]
        return Hand.of(self.table, self.names, actions)

    def _check_turn(self) -> None:
        if not self.awaits_person:
            raise InputError("it is not your turn")

    def _hire(self, spec: str, seed: int) -> Bot:
        """Try a bot on a spare deal, so that one which cannot play these rules says so now."""
        bot = load_bot(spec, seed)
        trial = Dealer(self.rules, 1)
        trial.reset(0)
        ask_bot(bot, bot_name(spec), trial, self.notes)
        return bot

    def _hired_adviser(self) -> Bot:
        if self._adviser is None:
            try:
                self._adviser = self._hire(self._adviser_spec, self._adviser_seed)
            except InputError as error:
                self._adviser = self._hire(FALLBACK_ADVISER, self._adviser_seed)
                self.notes.append(f"advice comes from {FALLBACK_ADVISER} instead: {error}")
                self._adviser_spec = FALLBACK_ADVISER
        return self._adviser

    def _play_bots(self) -> None:
        while (seat := self.table.to_act) is not None and not self.awaits_person:
            player = (seat - self.first_seat) % self.rules.num_players
            bot = self._bots[player - self.seated]
            self._play(ask_bot(bot, self.players[player], self._dealer, self.notes))

    def _play(self, action: int) -> None:
        dealer, before = self._dealer, self.table
        after = before.after(action)  # Refuses an illegal action before the dealer sees it.
        dealer.play(dealer.every_table, np.array([action]))
        self.steps += [Step(before, after, before.to_act, action=action), *self._cards_since(after)]
        self._advice = None
        if self.table.is_over:
            self.hands_finished += 1
            self._chips += np.roll(dealer.results(dealer.every_table)[0], -self.first_seat)
            self._skill += np.roll(dealer.standings(dealer.every_table)[0], -self.first_seat)

    def _cards_since(self, table: Table) -> list[Step]:
        now = self._dealer.table(0)
        return list(turn_cards(table, now.up_card, now.showing))
