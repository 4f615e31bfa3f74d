"""What the server holds: its open tables and histories, and the choices that it offers."""

import collections
import contextlib
import dataclasses
import functools
import importlib.metadata
import inspect
import secrets
from collections.abc import Sequence
from pathlib import Path
from typing import Generic, TypeVar

from nopeek_env.bots.entrants import Entrant
from nopeek_env.bots.loading import check_adviser, installed_bots, load_bot
from nopeek_env.core.display.words import YOU, display_names
from nopeek_env.core.errors import InputError, one_of, whole_number
from nopeek_env.core.seeding import check_seed
from nopeek_env.games.no_peek.render.scene import SEAT_SPOTS
from nopeek_env.games.no_peek.rules import PRESETS, Action, Rules
from nopeek_env.history.hand import Hand
from nopeek_env.history.reading import Line, lines_in
from nopeek_env.history.steps import steps_of
from nopeek_env.play.freezeout import LiveFreezeout, with_stacks
from nopeek_env.play.live_game import LiveGame
from nopeek_env.solver.values.network import ValueNetwork, load_network
from nopeek_env.web.frames import Json, frames_of, rules_of
from nopeek_env.web.guard import MAX_UPLOAD_BYTES
from nopeek_env.web.open_table import OpenTable
from nopeek_env.web.reviews import Reviews

MAX_TABLES = 32
MAX_HISTORIES = 4
MAX_UPLOADED_HANDS = 20_000  # More lines than fit in an upload, if they are hands.

Item = TypeVar("Item")


class NotOpenError(InputError):
    """A table or history that was never opened, or has made way for newer ones."""


class LruStore(Generic[Item]):
    """Items under keys that cannot be guessed. When it is full, the longest unused one goes."""

    def __init__(self, kind: str, capacity: int) -> None:
        self._kind, self._capacity = kind, capacity
        self._items: collections.OrderedDict[str, Item] = collections.OrderedDict()

    def add(self, item: Item) -> str:
        key = secrets.token_hex(16)
        self._items[key] = item
        if len(self._items) > self._capacity:
            self._items.popitem(last=False)
        return key

    def __getitem__(self, key: str) -> Item:
        if key not in self._items:
            raise NotOpenError(f"that {self._kind} is no longer open")
        self._items.move_to_end(key)
        return self._items[key]


class Lobby:
    """A request picks bots by name among the installed ones and `extra_bots`, never by path."""

    def __init__(
        self,
        rules: Rules,
        extra_bots: Sequence[str],
        adviser: str,
        seed: int | None = None,
        network: Path | None = None,
    ) -> None:
        self.reviews = Reviews(load_network(network) if network else ValueNetwork())
        check_adviser(adviser)
        self._adviser, self._seed = adviser, check_seed(seed)
        self._games = {name: Rules.from_preset(name) for name in PRESETS}
        self._usual_game = self._name_for(rules)
        self._games[self._usual_game] = rules
        self._bots = {name: name for name in installed_bots()}
        self._classes = {name: _class_of(entry) for name, entry in installed_bots().items()}
        self._usual_bots = [self._offer(spec) for spec in extra_bots] or ["equity"]
        self.tables: LruStore[OpenTable] = LruStore("table", MAX_TABLES)
        self._histories: LruStore[list[Line]] = LruStore("history", MAX_HISTORIES)

    def warm_up(self) -> None:
        """Refuse a bot that cannot play the first table, and compile before any hand must wait."""
        rules = self._games[self._usual_game]
        LiveGame(rules, [self._bots[name] for name in self._usual_bots[: rules.num_players - 1]])
        for game in ("classic", "mini"):  # An opening, and a position small enough to solve.
            table = OpenTable(LiveGame(self._games[game], ["equity"], 0, adviser=self._adviser), {})
            with contextlib.suppress(InputError):  # The page says so, if advice is asked for.
                table.advice()
            table.act(Action.FOLD)
        self.options()

    def options(self) -> Json:
        return {
            "games": self._offers,
            "usual_game": self._usual_game,
            "bots": list(self._bots),
            "about_bots": {name: _about(each) for name, each in self._classes.items()},
            "usual_bots": self._usual_bots,
            "spots": SEAT_SPOTS,
            "max_upload": MAX_UPLOAD_BYTES,
        }

    def open_table(
        self, game: str, players: int, bots: Sequence[str], seated: bool, freezeout: bool
    ) -> str:
        rules = self._seating(one_of("preset", game, self._games), players)
        specs = [self._bots[one_of("bot", name, self._bots)] for name in bots]
        live = (LiveFreezeout if freezeout else LiveGame)(
            rules, specs, self._seed, seated, self._adviser
        )
        choice = {"game": game, "players": players, "bots": bots, "seated": seated}
        return self.tables.add(OpenTable(live, choice | {"freezeout": freezeout}))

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
            if not lines[0].text.startswith("{"):
                raise InputError("this is not a hand history, such as Save hands makes")
            lines[0].hand()
        return {"id": self._histories.add(lines), "hands": len(lines)}

    def saved_hand(self, key: str, number: int) -> Json:
        line = self._line(key, number)
        state: Json = {"hand": number, "hands": len(self._histories[key])}
        try:
            hand = line.hand()
        except InputError as error:
            return state | {"title": "", "frames": [], "notes": [str(error)]}
        state |= rules_of(hand.rules)
        return state | {
            "bottom_seat": _bottom_seat(hand),
            "frames": frames_of(steps_of(hand), display_names(hand.players)),
            "notes": [],
        }

    def saved_to_review(self, key: str, number: int, seat: int | None) -> tuple[Hand, int]:
        hand = self._line(key, number).hand()
        return hand, _bottom_seat(hand) if seat is None else seat

    def _line(self, key: str, number: int) -> Line:
        lines = self._histories[key]
        return lines[whole_number("the hand", number, 1, len(lines)) - 1]

    @functools.cached_property
    def _offers(self) -> Json:
        """For each game, its seats, and the `bots` that can play each size and length of it."""
        offers: Json = {}
        for game, usual in self._games.items():
            bots: dict[int, dict[str, list[str]]] = {}
            for players in SEAT_SPOTS:
                with contextlib.suppress(InputError):  # Too many seats, or rules with no stacks.
                    rules = self._seating(game, players)
                    bots[players] = {"hands": self._able_bots(rules)}
                    bots[players]["freezeout"] = self._able_bots(with_stacks(rules))
            offers[game] = {"players": usual.num_players, "most_players": max(bots), "bots": bots}
        return offers

    def _seating(self, game: str, players: int) -> Rules:
        if game == "heads_up" and players != 2:
            raise InputError(f"players: heads_up is for 2, not {players}. Choose classic for more")
        return dataclasses.replace(self._games[game], num_players=players)

    def _able_bots(self, rules: Rules) -> list[str]:
        return [name for name, each in self._classes.items() if each and _can_play(each, rules)]

    def _name_for(self, rules: Rules) -> str:
        """The preset that these rules are, at some number of seats, or else `custom`."""
        seats = {"num_players": rules.num_players}
        exact = [name for name, each in self._games.items() if each == rules]
        near = [
            name for name, each in self._games.items() if each.as_dict() | seats == rules.as_dict()
        ]
        return [*exact, *near, "custom"][0]

    def _offer(self, spec: str) -> str:
        bot = load_bot(spec)
        name, copies = Entrant.of(spec).name, 1
        while self._bots.setdefault(name, spec) != spec:
            copies += 1
            name = f"{Entrant.of(spec).name} ({copies})"
        self._classes[name] = type(bot)
        return name


def _bottom_seat(hand: Hand) -> int:
    names = display_names(hand.players)
    return names.index(YOU) if YOU in names else 0


def _class_of(entry: importlib.metadata.EntryPoint) -> type | None:
    try:
        bot_class: type = entry.load()
    except (Exception, SystemExit):  # One broken plug-in must not close the table.
        return None
    return bot_class


def _about(bot_class: type | None) -> str:
    """The first line of a bot's docstring."""
    if bot_class is None:
        return "Cannot be loaded."
    return (bot_class.__doc__ or "No description.").strip().partition("\n")[0]


def _can_play(bot_class: type, rules: Rules) -> bool:
    """A class may say so in a static method. Any other bot is tried when it takes its seat."""
    check = inspect.getattr_static(bot_class, "can_play", None)
    return not isinstance(check, staticmethod) or bool(check(rules))


def _is_sound(line: Line) -> bool:
    try:
        line.hand()
    except InputError:
        return False
    return True
