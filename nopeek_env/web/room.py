"""What the server holds: its open tables and histories, and the choices that it offers."""

import collections
import contextlib
import secrets
from collections.abc import Sequence
from typing import Generic, TypeVar

from nopeek_env.bots.advisers import bot_name, check_adviser
from nopeek_env.bots.loading import installed_bots, load_bot
from nopeek_env.core.errors import InputError, one_of, whole_number
from nopeek_env.core.seeding import check_seed
from nopeek_env.core.words import YOU, display_names
from nopeek_env.games.no_peek.actions import Action
from nopeek_env.games.no_peek.engine.position import MAX_PLAYERS
from nopeek_env.games.no_peek.render.scene import SEAT_SPOTS
from nopeek_env.games.no_peek.render.words import rules_words
from nopeek_env.games.no_peek.rules import PRESETS, Rules, resolve_rules
from nopeek_env.history.reading import Line, lines_in
from nopeek_env.history.steps import steps_of
from nopeek_env.play.live_game import Sitting
from nopeek_env.web.frames import Json, frames_of
from nopeek_env.web.guard import MAX_UPLOAD_BYTES
from nopeek_env.web.open_table import OpenTable

MAX_TABLES = 32
MAX_HISTORIES = 4
MAX_UPLOADED_HANDS = 20_000  # More lines than fit in an upload, if they are hands.

Item = TypeVar("Item")


class NotOpenError(InputError):
    """A table or history that was never opened, or has made way for newer ones."""


class Shelf(Generic[Item]):
    """Items under keys that cannot be guessed. When it is full, the longest unused one goes."""

    def __init__(self, kind: str, room: int) -> None:
        self._kind, self._room = kind, room
        self._items: collections.OrderedDict[str, Item] = collections.OrderedDict()

    def add(self, item: Item) -> str:
        key = secrets.token_hex(16)
        self._items[key] = item
        if len(self._items) > self._room:
            self._items.popitem(last=False)
        return key

    def __getitem__(self, key: str) -> Item:
        if key not in self._items:
            raise NotOpenError(f"that {self._kind} is no longer open")
        self._items.move_to_end(key)
        return self._items[key]


class Room:
    """A request picks bots by name among the installed ones and `extra_bots`, never by path."""

    def __init__(
        self, rules: Rules, extra_bots: Sequence[str], adviser: str, seed: int | None = None
    ) -> None:
        check_adviser(adviser)
        self._adviser, self._seed = adviser, check_seed(seed)
        self._games = {name: Rules.from_preset(name) for name in PRESETS}
        self._usual_game = self._name_for(rules)
        self._games[self._usual_game] = rules
        self._bots = {name: name for name in installed_bots()}
        self._usual_bots = [self._offer(spec) for spec in extra_bots] or ["equity"]
        self.tables: Shelf[OpenTable] = Shelf("table", MAX_TABLES)
        self._histories: Shelf[list[Line]] = Shelf("history", MAX_HISTORIES)

    def warm_up(self) -> None:
        """Compile or load the engine and the adviser now, so that no hand has to wait for them."""
        for game in ("classic", "mini"):  # An opening, and a position small enough to solve.
            table = OpenTable(Sitting(self._games[game], ["equity"], 0, adviser=self._adviser), {})
            with contextlib.suppress(InputError):  # The page says so, if advice is asked for.
                table.sitting.advice()
            table.act(Action.FOLD)
            table.state()

    def options(self) -> Json:
        games = {
            name: {"players": rules.num_players, "most_players": _most_players(rules)}
            for name, rules in self._games.items()
        }
        return {
            "games": games,
            "usual_game": self._usual_game,
            "bots": list(self._bots),
            "usual_bots": self._usual_bots,
            "spots": SEAT_SPOTS,
            "max_upload": MAX_UPLOAD_BYTES,
        }

    def open_table(self, game: str, players: int, bots: Sequence[str], seated: bool) -> str:
        usual = self._games[one_of("preset", game, self._games)]
        rules = resolve_rules(usual, {"num_players": players})
        specs = [self._bots[one_of("bot", name, self._bots)] for name in bots]
        sitting = Sitting(rules, specs, self._seed, seated, self._adviser)
        choice = {"game": game, "players": players, "bots": bots, "seated": seated}
        return self.tables.add(OpenTable(sitting, choice))

    def open_history(self, data: bytes) -> Json:
        """A hand is checked when it is shown, so one bad line does not shut out the rest."""
        lines = []
        for line in lines_in(data):
            lines.append(line)
            if len(lines) > MAX_UPLOADED_HANDS:
                raise InputError(f"not a hand history: over {MAX_UPLOADED_HANDS:,} short lines")
        if not lines:
            raise InputError("the file holds no hands")
        if not any(map(_is_sound, lines[:10])):
            lines[0].hand()
        return {"id": self._histories.add(lines), "hands": len(lines)}

    def saved_hand(self, key: str, number: int) -> Json:
        lines = self._histories[key]
        line = lines[whole_number("the hand", number, 1, len(lines)) - 1]
        state: Json = {"hand": number, "hands": len(lines)}
        try:
            hand = line.hand()
        except InputError as error:
            return state | {"title": "", "frames": [], "notes": [str(error)]}
        names = display_names(hand.players)
        return state | {
            "title": rules_words(hand.rules),
            "bottom_seat": names.index(YOU) if YOU in names else 0,
            "frames": frames_of(steps_of(hand), names),
            "notes": [],
        }

    def _name_for(self, rules: Rules) -> str:
        """The preset that these rules are, at some number of seats, or else `custom`."""
        seats = {"num_players": rules.num_players}
        exact = [name for name, each in self._games.items() if each == rules]
        near = [
            name for name, each in self._games.items() if each.as_dict() | seats == rules.as_dict()
        ]
        return [*exact, *near, "custom"][0]

    def _offer(self, spec: str) -> str:
        load_bot(spec)
        name, copies = bot_name(spec), 1
        while self._bots.setdefault(name, spec) != spec:
            copies += 1
            name = f"{bot_name(spec)} ({copies})"
        return name


def _most_players(rules: Rules) -> int:
    return min(MAX_PLAYERS, (len(rules.deck) - rules.up_card) // rules.cards_per_player)


def _is_sound(line: Line) -> bool:
    try:
        line.hand()
    except InputError:
        return False
    return True
