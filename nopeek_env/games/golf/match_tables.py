"""Golf in a match. A result is the opponents' mean score less one's own."""

import numpy as np

from nopeek_env.core.engine.arrays import Ints
from nopeek_env.core.match_tables import MatchTables, Outcome, Scoring, Style
from nopeek_env.core.seeding import Purpose, streams
from nopeek_env.games.golf.dealer import GolfDealer
from nopeek_env.games.golf.engine.position import DISCARD, DRAW_STOCK, TAKE_DISCARD
from nopeek_env.games.golf.rules import GolfRules

_HOLES_A_BLOCK = 4096
_STYLES = (
    Style("points", "its own mean score for a hole; lower is better", is_share=False),
    Style("wins", "games in which it had the lowest total, ties included"),
    Style("goes_out", "holes in which it was the first with six cards up"),
    Style("takes", "turns on which it took the discard"),
    Style("keeps", "stock cards that it swapped in"),
)


class GolfMatchTables(MatchTables[GolfRules]):
    dealer: GolfDealer

    def __init__(self, rules: GolfRules, deals: Ints, luck: Ints) -> None:
        super().__init__(rules, deals, luck)
        self._seeds = deals
        self._outs = np.zeros((len(deals), rules.num_players), np.int64)

    @staticmethod
    def scoring(rules: GolfRules) -> Scoring:
        episodes = "holes" if rules.holes == 1 else "games"
        return Scoring("points a hole ahead", episodes, _STYLES, _HOLES_A_BLOCK // rules.holes, 1)

    def play(self, tables: Ints, actions: Ints) -> None:
        super().play(tables, actions)
        ended = self.dealer.just_scored
        went_out = self.dealer.scored["went_out"][ended, None]
        self._outs[ended] += went_out == range(self.dealer.rules.num_players)

    def fallback(self, tables: Ints) -> Ints:
        """Draw from the stock and discard, where that is allowed."""
        return self.dealer.legalise(tables, np.full(len(tables), DISCARD), "nearest")

    def outcome(self) -> Outcome:
        dealer, tables = self.dealer, self.dealer.every_table
        totals, holes = dealer.info()["totals"], dealer.rules.holes
        games = np.ones(totals.shape)
        draws, takes, discards = self._counts[:, :, [DRAW_STOCK, TAKE_DISCARD, DISCARD]].T
        style = {
            "points": (totals, games * holes),
            "wins": (totals == totals.min(axis=1, keepdims=True), games),
            "goes_out": (self._outs, games * holes),
            "takes": (takes.T, (takes + draws).T),
            "keeps": ((draws - discards).T, draws.T),
        }
        return Outcome(dealer.results(tables) / holes, dealer.standings(tables) / holes, style)

    def _deal_recipe(self, table: int, options: str) -> list[str]:
        return [f"env = nopeek_env.golf_env({options})", f"env.reset(seed={self._seeds[table]})"]

    def _dealt(self, rules: GolfRules, deals: Ints, luck: Ints) -> GolfDealer:
        """Each table deals as `env.reset(seed=stream)` would, which is all that a recipe needs."""
        dealer = GolfDealer(rules, len(deals), run_outs=1)  # Golf's luck is worked out exactly.
        distinct, places = np.unique(deals, return_inverse=True)
        dealt = np.concatenate([streams(seed, Purpose.DEALS, 1) for seed in distinct.tolist()])
        dealer.set_streams(dealt[places], luck)
        dealer.deal(dealer.every_table)
        return dealer
