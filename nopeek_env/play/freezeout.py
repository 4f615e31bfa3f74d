"""A freeze-out of No Peek: the players keep their chips, and the antes rise until one is left."""

import collections
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from nopeek_env.core.display.words import counted, does, listed
from nopeek_env.core.engine.arrays import NOBODY, Ints
from nopeek_env.core.errors import InputError, not_for
from nopeek_env.core.rules import BaseRules, resolve_rules
from nopeek_env.games.no_peek.match_tables import check_or_fold
from nopeek_env.games.no_peek.render.words import chips_words, rules_words
from nopeek_env.games.no_peek.rules import PRESETS, Rules
from nopeek_env.games.no_peek.sessions import MAX_HANDS, Sessions
from nopeek_env.games.no_peek.table import Table
from nopeek_env.play.live_game import LiveGame
from nopeek_env.play.seated_bot import BotFaultError, SeatedBot

ANTE_DOUBLES_EVERY = 10


class Placing(NamedTuple):
    """Equal players share the places from `place` to `last_place`."""

    name: str
    place: int
    last_place: int
    chips: float
    hands: int  # That it was dealt into.

    @property
    def words(self) -> dict[str, str]:
        shared = self.last_place > self.place
        chips = f"{chips_words(self.chips)} {'chip' if self.chips == 1 else 'chips'}"
        return {
            "place": f"{self.place} to {self.last_place}" if shared else str(self.place),
            "name": self.name,
            "fate": chips if self.chips else f"out in hand {self.hands:,}",
        }


def with_stacks(rules: Rules) -> Rules:
    """Rules with no stack get the stakes of `table_stakes`."""
    return rules if rules.stack else resolve_rules(Rules, rules, PRESETS["table_stakes"])


class LiveFreezeout(LiveGame[Rules]):
    """It ends when the person is out.

    The session may be several hands ahead, so all that is told comes from the present hand.
    """

    def __init__(
        self,
        rules: BaseRules,
        bots: Sequence[str],
        seed: int | None = None,
        seated: bool = True,
        adviser: str | None = None,
        ante_doubles_every: int = ANTE_DOUBLES_EVERY,
    ) -> None:
        if not isinstance(rules, Rules):
            raise not_for(rules.game, "a freeze-out", "it has no chips")
        count = rules.num_players
        self.title = rules_words(rules).replace(f", {count} players", f" freeze-out for {count}")
        rules = with_stacks(rules)
        super().__init__(rules, bots, seed, seated, adviser)
        self._last_hands = [0] * count  # By player.
        self._sessions = Sessions(rules, 1, MAX_HANDS, ante_doubles_every, self.prompts.run_outs)
        self._dealer = self._sessions.dealer
        self._sessions.reset(seed)
        # Hands in which nobody can act are played out at once, and wait here to be shown.
        self._unshown = collections.deque(self._sessions.finished)

    @property
    def is_finished(self) -> bool:
        if not self.moves or not self.table.is_over:
            return False
        still_in = self._chips()
        return len(still_in) == 1 or (self.seated and 0 not in still_in)

    @property
    def terms(self) -> dict[str, str]:
        """What a freeze-out adds to the rules of a hand, by heading."""
        rules, every = self.rules, self._sessions.doubles_every
        start = f"{rules.min_stack:,} to " if rules.min_stack else ""
        play = f"Each player starts with {start}{rules.stack:,} chips, and is out with none."
        if every:
            play += f" The ante and fixed bets double after every {counted(every, 'hand')}."
        places = (
            "Players still in are placed by chips. Below them, going out later is better, and in "
            "the same hand so is having started it with more chips."
        )
        return {"Freeze-out": play, "Places": places}

    @property
    def introduction(self) -> str:
        return f"No Peek: {self.title}. Nobody sees a face-down card.\n{self.terms['Freeze-out']}"

    @property
    def progress_before(self) -> str:
        ante, every = self.table.rules.ante, self._sessions.doubles_every
        told = f"{len(self.seating)} of {len(self.players)} left; ante {ante:,}"
        if every and ante < sum(self.table.stacks):  # An ante that covers every chip stays.
            told += f", doubling after hand {-(-self.hands_dealt // every) * every:,}"
        return f"{told}."

    @property
    def progress(self) -> str:
        if not self.table.is_over:
            return self.progress_before
        if self.is_finished:
            return self._result()
        still_in = self._chips()
        coming = self._unshown[0].table if self._unshown else self._sessions.table(0)
        told = f"{len(still_in)} of {len(self.players)} left; next ante {coming.rules.ante:,}."
        if out := [self.players[player] for player in self.seating if player not in still_in]:
            return f"{listed(out)} {'is' if len(out) == 1 else 'are'} out. {told}"
        return told

    @property
    def places(self) -> list[dict[str, str]]:
        return [placing.words for placing in self._placings()]

    def summary(self) -> dict[str, object]:
        placings = self._placings()
        place = next((each.place for each in placings if each.name == self.players[0]), None)
        places = [placing._asdict() for placing in placings]
        return super().summary() | {"place": place, "places": places}

    def _chips(self) -> dict[int, float]:
        """By player, for those who are still in after the hand that has just finished."""
        seats = zip(self.seating, self.table.stacks, self.table.results, strict=True)
        return {player: stack + result for player, stack, result in seats if stack + result}

    def _placings(self) -> list[Placing]:
        """Best first, and none before the end."""
        if not self.is_finished:
            return []
        chips = self._chips()
        spans = self._sessions.places()[0].tolist()  # Later hands move only those still in.
        for player, own in chips.items():
            richer = sum(other > own for other in chips.values())
            spans[player] = richer + 1, richer + [*chips.values()].count(own)
        placings = []
        for player, name in enumerate(self.players):
            first, last = spans[player]
            hands = self._last_hands[player]
            placings.append(Placing(name, first, last, chips.get(player, 0.0), hands))
        return sorted(placings, key=lambda each: each.place)

    def _result(self) -> str:
        after, placings = f"after {counted(self.hands_finished, 'hand')}", self._placings()
        if not self.seated or 0 in self._chips():
            return f"{does(placings[0].name, 'win')} the freeze-out {after}."
        (you,) = (each for each in placings if each.name == self.players[0])
        where = "sharing places" if you.last_place > you.place else "in place"
        return f"You are out {after}, {where} {you.words['place']} of {len(placings)}."

    def _deal(self) -> Table:
        if self.is_finished:
            raise InputError("the freeze-out is over")
        if self._unshown:
            _, table, self.seating, _ = self._unshown.popleft()
        else:
            table, players = self._sessions.table(0), self._sessions.players[0].tolist()
            self.seating = tuple(player for player in players if player != NOBODY)
        for player in self.seating:
            self._last_hands[player] = self.hands_dealt + 1
        return table

    def _ask(self, bot: SeatedBot) -> Ints:
        """A hand cannot be void here, as it may hold a player's last chips."""
        try:
            return bot.act(self._dealer, "checks or folds whenever it cannot make its move")
        except BotFaultError as error:
            bot.report(error)
            return check_or_fold(self._sessions.dealer.tables(self._sessions.every_table))

    def _step(self, table: Ints, actions: Ints) -> Table:
        self._sessions.play(table, actions)
        self._unshown.extend(self._sessions.finished)
        return self._unshown.popleft().table if self._unshown else self._sessions.table(0)

    def _winnings(self) -> list[Mapping[str, float]]:
        """A hand with no decision is all luck, so what is owed is this one's skill."""
        lone = self._sessions.every_table
        skill = self._sessions.collect(lone, self._dealer.over)[0].tolist()
        seats = zip(self.seating, self.table.results, strict=True)
        return [{"chips": chips, "skill": skill[player]} for player, chips in seats]
