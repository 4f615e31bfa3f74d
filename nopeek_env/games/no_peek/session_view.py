"""A session's observation: that of its present hand, and what a player knows of the session."""

from typing import Any

import numpy as np
from gymnasium import spaces

from nopeek_env.core.engine.arrays import Masks, Observations
from nopeek_env.core.layout import Field, Layout
from nopeek_env.games.no_peek.engine.position import MAX_CHIPS_IN_PLAY, MAX_PLAYERS
from nopeek_env.games.no_peek.sessions import MAX_HANDS, Sessions

FIELDS = (
    Field(
        "ante", "this hand's, over `stack`, or the first hand's ante", high=2 * MAX_CHIPS_IN_PLAY
    ),
    Field("hands_left", "this one included, over `hands`", high=MAX_HANDS),
    Field("hands_at_this_ante", "those left before it doubles, over `hands`", high=MAX_HANDS),
    Field("dealt_in", "1 for each player with a seat, clockwise from the observer", MAX_PLAYERS),
)


class SessionView:
    """The seats of players who are out are left as zeros, after those of the rest.

    An integer layout gives chips and hands as they are, with no division.
    """

    def __init__(self, sessions: Sessions, layout: Layout) -> None:
        self._sessions, self._layout, rules = sessions, layout, sessions.rules
        hand = layout.space(rules)
        self._dtype: Any = np.dtype(np.int32 if layout.holds_integers else np.float32)
        unit = rules.stack or rules.ante
        self._units = [1, 1, 1] if layout.holds_integers else [unit, sessions.hands, sessions.hands]
        most = np.divide([FIELDS[0].high, sessions.hands, sessions.hands], self._units)  # type: ignore[arg-type]
        low = np.concatenate([hand.low, np.zeros(len(most) + MAX_PLAYERS)])
        high = np.concatenate([hand.high, most, np.ones(MAX_PLAYERS)])
        self.space = spaces.Box(
            low.astype(self._dtype), high.astype(self._dtype), dtype=self._dtype
        )
        self._places = {
            players: layout.places_among(players, rules.num_players)
            for players in range(2, rules.num_players + 1)
        }

    def observe(self, session: int, player: int) -> tuple[Observations, Masks]:
        """A player who is out sees the hand from seat 0."""
        sessions = self._sessions
        rules: Any = sessions.table(session).rules
        seat, position = sessions.seat_of(session, player), sessions.dealer.positions[session:][:1]
        hand, masks = self._layout.encode(position, np.array([max(seat, 0)]), rules)
        if seat < 0 <= sessions.to_act[session]:
            masks[:] = 0

        played, every = int(sessions.hands_played[session]), sessions.doubles_every
        left = sessions.hands - played
        counts = rules.ante, left, min(left, every - played % every) if every else left
        clockwise = np.roll(np.arange(sessions.rules.num_players), -player)
        row = np.zeros(self.space.shape, self._dtype)
        row[self._places[rules.num_players]] = hand[0]
        row[-MAX_PLAYERS - len(counts) : -MAX_PLAYERS] = np.divide(counts, self._units)
        row[-MAX_PLAYERS:][: len(clockwise)] = np.isin(clockwise, sessions.players[session])
        return row, masks[0]
