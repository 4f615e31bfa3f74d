"""A bot to copy. Try it: nopeek match agents/examples/pair_bot.py:PairBot caller"""

from nopeek_env import Action, Table, hand_strength


class PairBot:
    """Bets when it leads with a pair or better, and gives up when its pile runs low."""

    def act(self, table: Table) -> int:
        me = table.to_act  # The table holds all that is public, and no face-down card.
        assert me is not None
        leading = table.leader == me
        has_pair = table.strengths[me] >= hand_strength(["2c", "2d"])
        if table.to_call == 0:  # No bet to face, so check, bet and fold are on offer.
            return Action.BET if leading and has_pair else Action.CHECK
        return Action.CALL if leading or table.cards_left[me] >= 2 else Action.FOLD
