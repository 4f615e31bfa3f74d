"""Golf, as the arena plays it. A result is the opponents' mean score less one's own."""

import numpy as np

from nopeek_env.arena.game import Outcome, Style
from nopeek_env.core.arrays import Ints, Masks
from nopeek_env.core.seeding import Purpose, streams
from nopeek_env.games.golf.dealer import GolfDealer, margins
from nopeek_env.games.golf.engine.position import DISCARD, DRAW_STOCK, NUM_ACTIONS, TAKE_DISCARD
from nopeek_env.games.golf.rules import ACTION_NAMES, GolfRules
from nopeek_env.games.golf.table import GolfTables

_HOLES_A_BLOCK = 4096


class Golf:
    name = "golf"
    title = "Six-Card Golf"
    unit = "points a hole ahead"
    least_swing = 1.0
    action_names = ACTION_NAMES
    styles: tuple[Style, ...] = (
        Style("points", "its own mean score for a hole; lower is better", is_share=False),
        Style("wins", "games in which it had the lowest total, ties included"),
        Style("goes_out", "holes in which it was the first with six cards up"),
        Style("takes", "turns on which it took the discard"),
        Style("keeps", "stock cards that it swapped in"),
    )

    def __init__(self, rules: GolfRules) -> None:
        self.rules = rules
        self.episodes = "holes" if rules.holes == 1 else "games"
        self.block_size = _HOLES_A_BLOCK // rules.holes

    def deal(self, deals: Ints, luck: Ints) -> "GolfRoom":
        """Golf's luck is worked out exactly, so it needs no samples."""
        return GolfRoom(self.rules, deals)


class GolfRoom:
    def __init__(self, rules: GolfRules, seeds: Ints) -> None:
        self._rules, self._seeds = rules, seeds
        self._dealer = GolfDealer(rules, len(seeds), "luck_free")
        # Each table deals as `env.reset(seed=seed)` would, which is all that a recipe needs.
        distinct, places = np.unique(seeds, return_inverse=True)
        dealt = np.concatenate([streams(seed, Purpose.DEALS, 1) for seed in distinct.tolist()])
        self._dealer.set_streams(dealt[places])
        self._dealer.deal(self._dealer.every_table)
        self._counts = np.zeros((len(seeds), rules.num_players, NUM_ACTIONS), np.int64)
        self._outs = np.zeros((len(seeds), rules.num_players), np.int64)
        self._steps: list[Masks] = []  # Each has an action for every table, or -1.

    @property
    def to_act(self) -> Ints:
        return self._dealer.to_act

    def view(self, tables: Ints) -> GolfTables:
        return self._dealer.tables(tables)

    def fallback(self, tables: Ints) -> Ints:
        """Draw from the stock and discard, where that is allowed."""
        return self._dealer.legalise(tables, np.full(len(tables), DISCARD), "nearest")

    def play(self, tables: Ints, actions: Ints) -> None:
        dealer = self._dealer
        self._steps.append(np.full(len(dealer), -1, np.int8))
        self._steps[-1][tables] = actions
        self._counts[tables, self.to_act[tables], actions] += 1
        ended = dealer.play(tables, actions)
        self._outs[ended] += dealer.scored["went_out"][ended, None] == range(self._outs.shape[1])

    def outcome(self) -> Outcome:
        totals, holes = self._dealer.info()["totals"], self._rules.holes
        games = np.ones(totals.shape)
        draws, takes, discards = self._counts[:, :, [DRAW_STOCK, TAKE_DISCARD, DISCARD]].T
        style = {
            "points": (totals, games * holes),
            "wins": (totals == totals.min(axis=1, keepdims=True), games),
            "goes_out": (self._outs, games * holes),
            "takes": (takes.T, (takes + draws).T),
            "keeps": ((draws - discards).T, draws.T),
        }
        return Outcome(margins(totals) / holes, margins(self._dealer.points()) / holes, style)

    def recipe(self, table: int) -> list[str]:
        options = ", ".join(f"{key}={value}" for key, value in self._rules.as_dict().items())
        actions = [int(step[table]) for step in self._steps if step[table] >= 0]
        return [
            f"env = nopeek_env.golf_env({options})",
            f"env.reset(seed={self._seeds[table]})",
            f"for action in {actions}: env.step(action)",
        ]

    def record(self, table: int, players: list[str]) -> str:
        raise NotImplementedError("the arena refuses to save Golf's hands before it plays any")
