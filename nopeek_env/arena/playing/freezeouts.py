"""Play a block of freeze-outs. Each has cards of its own, so no bot can meet a deal twice."""

import numpy as np

from nopeek_env.arena.job import Job
from nopeek_env.arena.statistics import power_sums
from nopeek_env.arena.tallies import Tally
from nopeek_env.bots.base import remembers
from nopeek_env.bots.referee import Referee
from nopeek_env.core.engine.arrays import Ints
from nopeek_env.core.match_tables import changed_rules
from nopeek_env.games.no_peek.match_tables import check_or_fold
from nopeek_env.games.no_peek.rules import Rules
from nopeek_env.games.no_peek.sessions import Sessions
from nopeek_env.games.no_peek.table import Table
from nopeek_env.history import Hand


class Freezeouts:
    """`lineups` has each player's bot in each game, as an index into `referees`.

    A bot with `saw_hand` is made afresh for each player. Others play many games at once.
    """

    def __init__(
        self, job: Job, lineups: Ints, deals: Ints, referees: list[Referee], seed: int
    ) -> None:
        assert isinstance(job.rules, Rules)
        self._job, self._lineups = job, lineups
        self._sessions = Sessions(job.rules, len(lineups), **job.session)
        self._sessions.reset_streams(deals)
        self.dealer = self._sessions.dealer
        self._bought = self._sessions.chips.copy()
        self.lines: list[list[str]] = [[] for _ in lineups]
        seeds = np.random.default_rng(seed).integers(2**63, size=lineups.shape)
        self._referees = referees.copy()
        self._deciders = lineups.copy()  # Indices into `_referees`, by game and player.
        self._listeners: list[list[Referee]] = [[] for _ in lineups]
        for (game, player), bot in np.ndenumerate(lineups):
            if remembers(referees[bot].bot):
                self._deciders[game, player] = len(self._referees)
                self._referees.append(referees[bot].another(int(seeds[game, player])))
                self._listeners[game].append(self._referees[-1])
        self._report_hands()

    def due(self) -> list[tuple[Referee, Ints]]:
        """A batch needs one bot and one set of rules. Small ones wait, and fill up meanwhile."""
        players, count, shared = self._sessions.to_act, len(self._referees), len(self._job.entrants)
        games = np.flatnonzero(players >= 0)
        due = self._deciders[games, players[games]]
        kinds = np.where(due < shared, self._sessions.stages[games], 0) * count + due
        found, sizes = np.unique(kinds, return_counts=True)
        is_ready = (2 * sizes >= sizes.max(initial=0)) | (found % count >= shared)
        return [(self._referees[kind % count], games[kinds == kind]) for kind in found[is_ready]]

    def play(self, games: Ints, actions: Ints) -> None:
        self._sessions.play(games, actions)
        self._report_hands()

    def tally(self) -> Tally:
        """A sample is one game. Equal players share their places, and so a win."""
        sessions, seated = self._sessions, self._lineups
        first, last = np.moveaxis(sessions.places(), 2, 0)
        by_player = np.stack(
            [(first == 1) / last, (first + last) / 2, sessions.chips - self._bought], 2
        )
        by_bot = []
        for bot in range(len(self._job.entrants)):
            seats = (own := seated == bot).sum(axis=1)
            totals = (by_player * own[:, :, None]).sum(axis=1)[seats > 0]
            totals[:, 1:] /= seats[seats > 0, None]
            by_bot.append(power_sums(totals))
        unfinished = ((sessions.chips > 0).sum(axis=1) > 1).sum()
        counts = len(seated) // self._job.rotation_size, sessions.hands_played.sum(), unfinished
        return {"games": np.stack(by_bot, axis=1), "counts": np.array(counts, np.float64)}

    def fallback(self, tables: Ints) -> Ints:
        return check_or_fold(self.dealer.tables(tables))

    def recipe(self, table: int) -> list[str]:
        """From the antes of the present hand, as no environment deals a session's hand alone."""
        position = self.dealer.table(table)
        walked = Table.start(position.rules, position.stacks, in_session=True)
        steps: list[str | int] = []
        actions = (action for _, action in self.dealer.history(table))
        while walked != position:
            if (seat := walked.challenger) is None:
                steps.append(action := next(actions))
                walked = walked.after(action)
            else:
                steps.append(card := position.showing[seat][len(walked.showing[seat])])
                walked = walked.after_card(card)
        return [
            f"rules = nopeek_env.Rules.of_session_hand(**{changed_rules(position.rules)})",
            f"table = nopeek_env.Table.start(rules, {position.stacks}, in_session=True)",
            f"for step in {steps}:",
            "    table = table.after_card(step) if table.is_chance else table.after(step)",
        ]

    def _report_hands(self) -> None:
        for game, table, players, history in self._sessions.finished:
            if self._job.settings.save_hands or self._listeners[game]:
                names = [self._job.entrants[self._lineups[game, each]].name for each in players]
                hand = Hand.of(table, names, [action for _, action in history])
                if self._job.settings.save_hands:
                    self.lines[game].append(hand.to_line())
                for listener in self._listeners[game]:
                    listener.tell(hand, players)
