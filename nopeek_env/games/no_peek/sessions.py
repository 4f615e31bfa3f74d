"""Sessions: many hands between the same players, who keep their chips while the deal moves."""

import functools
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
from gymnasium import spaces

from nopeek_env.core.dealer import History
from nopeek_env.core.engine.arrays import NOBODY, Flags, Floats, Ints, Masks, Observations, Records
from nopeek_env.core.engine.moves import ILLEGAL
from nopeek_env.core.errors import InputError, whole_number
from nopeek_env.core.layout import Field, Layout
from nopeek_env.core.tables import Engine
from nopeek_env.games.no_peek.dealer import Dealer
from nopeek_env.games.no_peek.engine.position import MAX_BET_SIZES, MAX_CHIPS_IN_PLAY, MAX_PLAYERS
from nopeek_env.games.no_peek.rules import MAX_DOUBLED, Rules
from nopeek_env.games.no_peek.rules_record import blank_positions
from nopeek_env.games.no_peek.table import Table

HANDS = 1000
MAX_HANDS = 10**9
_MOST_ANTE = 2 * MAX_CHIPS_IN_PLAY

SESSION_FIELDS = (
    Field("ante", "this hand's, over `stack`, or the first hand's ante", high=_MOST_ANTE),
    Field("hands_left", "this one included, over `hands`", high=MAX_HANDS),
    Field("hands_at_this_ante", "those left before it doubles, over `hands`", high=MAX_HANDS),
    Field("dealt_in", "1 for each player with a seat, clockwise from the observer", MAX_PLAYERS),
)


class FinishedHand(NamedTuple):
    session: int
    table: Table
    players: tuple[int, ...]  # By seat.
    history: History


class Sessions:
    """`count` sessions, each at one of `dealer`'s tables. Arrays run by session and by player.

    It offers those of a dealer's methods that an environment calls, with players for seats. The
    tables' rules drift apart, so show a bot only tables with equal `stages`.
    """

    def __init__(
        self,
        rules: Rules,
        count: int,
        hands: int = HANDS,
        ante_doubles_every: int = 0,
        run_outs: int = 0,
    ) -> None:
        self.rules, self.hands = rules, whole_number("hands", hands, 1, MAX_HANDS)
        self.doubles_every = whole_number("ante_doubles_every", ante_doubles_every, 0, MAX_HANDS)
        if self.doubles_every and not rules.stack:
            raise InputError("ante_doubles_every needs a stack, such as preset='table_stakes' has")
        self.dealer = Dealer(rules, count, run_outs)
        self.dealer.expect_mixed_rules()
        self.every_table = self.dealer.every_table
        shape = len(self.dealer), rules.num_players
        self.chips = np.zeros(shape)  # Between hands. Without a stack, winnings so far.
        self.players = np.zeros(shape, np.int64)  # By seat, and then NOBODY.
        self.hands_played = np.zeros(len(self.dealer), np.int64)
        self.finished: list[FinishedHand] = []  # By the last `reset` or `play`.
        self._owed = np.zeros(shape)
        self._exits = np.zeros((*shape, 2))  # The hand in which each went out, and its stack then.

    @property
    def engine(self) -> Engine:
        return self.dealer.engine

    @property
    def to_act(self) -> Ints:
        """The player to act; -1 where the session is over."""
        seats = self.dealer.to_act
        return np.where(seats < 0, NOBODY, self.players[self.every_table, seats])

    @property
    def stages(self) -> Ints:
        """Equal where two tables have the same rules."""
        packed = self.dealer.positions["rules"]
        stages: Ints = packed["ante"].astype(np.int64) << 3 | packed["num_players"]
        return stages

    def reset(self, seed: int | None = None, options: Mapping[str, object] | None = None) -> None:
        """`options` may stack the first hand's cards, and give its `stacks`."""
        if isinstance(options, dict) and options.keys() & {"table", "tables"}:
            raise InputError("a session starts with a deal, not from a position")
        saved = self.dealer.positions["rules"].copy()
        self.dealer.positions["rules"] = _blank(self.rules, self.rules.num_players, 0)["rules"]
        try:
            self.dealer.reset(seed, options)
        except Exception:
            self.dealer.positions["rules"] = saved
            raise
        self.chips[:] = self.dealer.positions["stacks"][:, : self.rules.num_players]
        self.players[:] = np.arange(self.rules.num_players)
        self.hands_played[:] = self._owed[:] = self._exits[:] = 0
        self._finish_hands(self.every_table)

    def reset_streams(self, streams: Ints) -> None:
        """Like `reset`, with a stream of its own for each session."""
        self.dealer.set_streams(streams, streams)
        self.reset()

    def legalise(self, tables: Ints, actions: Ints, mode: str) -> Ints:
        return self.dealer.legalise(tables, actions, mode)

    def play(self, tables: Ints, actions: Ints) -> None:
        """Play legal actions, and deal on to the next decision or the end of the session."""
        self.dealer.play(tables, actions)
        self._finish_hands(tables)

    def play_one(self, action: int) -> tuple[int, bool]:
        actions = np.array([action])
        if self.dealer.first_illegal(self.every_table, actions) >= 0:
            return ILLEGAL, False
        self.play(self.every_table, actions)
        return int(self.to_act[0]), bool(self._owed.any() or self.finished)

    def collect(self, tables: Ints, final: Flags) -> Floats:
        """The results of the hands that have ended since the last call."""
        owed = self._owed[tables]
        self._owed[tables] = 0.0
        return owed

    def seat_of(self, session: int, player: int) -> int:
        """NOBODY if the player was not dealt in."""
        players = self.players[session].tolist()
        return int(players.index(player)) if player in players else NOBODY

    def table(self, session: int, closing_player: int | None = None) -> Table:
        seat = None if closing_player is None else max(self.seat_of(session, closing_player), 0)
        return self.dealer.table(session, seat)

    def history(self, session: int) -> History:
        return self.dealer.history(session)

    def info(self) -> dict[str, Ints | Floats]:
        return {
            "players": self.players.copy(),
            "chips": self.chips.copy(),
            "places": self.places().mean(axis=2),
            "hands_played": self.hands_played.copy(),
        }

    def places(self) -> Ints:
        """The first and last of the places that each player holds or shares, as things stand."""
        order = np.concatenate([self.chips[:, :, None], self._exits], axis=2)
        gaps = np.sign(order[:, None] - order[:, :, None]) @ [4, 2, 1]  # Lexicographic.
        return np.stack([(gaps > 0).sum(axis=2) + 1, (gaps >= 0).sum(axis=2)], axis=2)

    def _finish_hands(self, tables: Ints) -> None:
        """Hands in which nobody can act are played out, so several may end at once."""
        dealer, self.finished = self.dealer, []
        while len(tables := tables[dealer.positions["to_act"][tables] < 0]):
            results = dealer.results(tables)
            rewards = dealer.standings(tables) if dealer.counts_luck else results
            tables = tables[list(map(self._settle, tables.tolist(), results, rewards))]
            dealer.deal(tables)

    def _settle(self, session: int, results: Floats, rewards: Floats) -> bool:
        """Pay for a finished hand, and seat the players for the next one if there is one."""
        dealer, chips, seated = self.dealer, self.chips[session], self.players[session]
        players = seated[seated != NOBODY]
        hand = dealer.table(session), tuple(players.tolist()), dealer.history(session)
        self.finished.append(FinishedHand(session, *hand))
        started = chips.copy()
        chips[players] += results[: len(players)]
        self._owed[session, players] += rewards[: len(players)]
        self.hands_played[session] += 1
        played, staying = int(self.hands_played[session]), []
        for player in np.roll(players, -1).tolist():  # The deal moves left.
            if chips[player] > 0 or not self.rules.stack:
                staying.append(player)
            else:
                self._exits[session, player] = played, started[player]
        if len(staying) == 1 or played == self.hands:
            return False

        doublings = played // self.doubles_every if self.doubles_every else 0
        enough = (max(int(chips.sum()) - 1, 0) // self.rules.ante).bit_length()  # Covers them all.
        dealer.positions[session] = _blank(self.rules, len(staying), min(doublings, enough))[0]
        if self.rules.stack:
            dealer.positions["stacks"][session, : len(staying)] = chips[staying]
            dealer.deals["stacks_given"][session] = True
        seated[:] = staying + [NOBODY] * (len(seated) - len(staying))
        return True


@functools.lru_cache(maxsize=1024)
def _blank(rules: Rules, players: int, doublings: int) -> Records:
    # A size beyond every stack is an all-in however large it is, so the record may cap it.
    caps = range(MAX_DOUBLED - MAX_BET_SIZES, MAX_DOUBLED)
    sizes = [min(size << doublings, cap) for size, cap in zip(rules.bet_sizes, caps, strict=False)]
    changed = {"num_players": players, "ante": rules.ante << doublings, "bet_sizes": sizes}
    return blank_positions(Rules.of_session_hand(**rules.as_dict() | changed))


class SessionView:
    """A session's observation: that of its present hand, and then `SESSION_FIELDS`.

    The seats of players who are out are left as zeros, after those of the rest. An integer layout
    gives chips and hands as they are, with no division.
    """

    def __init__(self, sessions: Sessions, layout: Layout) -> None:
        self._sessions, self._layout, rules = sessions, layout, sessions.rules
        hand = layout.space(rules)
        dtype = np.int32 if layout.holds_integers else np.float32
        unit = rules.stack or rules.ante
        self._units = [1, 1, 1] if layout.holds_integers else [unit, sessions.hands, sessions.hands]
        most = np.divide([_MOST_ANTE, sessions.hands, sessions.hands], self._units)
        low = np.concatenate([hand.low, np.zeros(len(most) + MAX_PLAYERS)])
        high = np.concatenate([hand.high, most, np.ones(MAX_PLAYERS)])
        bounds = np.array([low, high], dtype)
        self.space = spaces.Box(bounds[0], bounds[1], dtype=bounds[0].dtype)
        self._places = {
            players: layout.places_among(players, rules.num_players)
            for players in range(2, rules.num_players + 1)
        }

    def observe(self, session: int, player: int) -> tuple[Observations, Masks]:
        """A player who is out sees the hand from seat 0."""
        sessions = self._sessions
        rules = sessions.table(session).rules
        seat, position = sessions.seat_of(session, player), sessions.dealer.positions[session:][:1]
        hand, masks = self._layout.encode(position, np.array([max(seat, 0)]), rules)
        if seat < 0 <= sessions.to_act[session]:
            masks[:] = 0

        played, every = int(sessions.hands_played[session]), sessions.doubles_every
        left = sessions.hands - played
        counts = rules.ante, left, min(left, every - played % every) if every else left
        clockwise = np.roll(np.arange(sessions.rules.num_players), -player)
        row = np.zeros_like(self.space.low)
        row[self._places[rules.num_players]] = hand[0]
        row[-MAX_PLAYERS - len(counts) : -MAX_PLAYERS] = np.divide(counts, self._units)
        row[-MAX_PLAYERS:][: len(clockwise)] = np.isin(clockwise, sessions.players[session])
        return row, masks[0]
