"""A bot that remembers. Try it: nopeek freezeout agents/examples/memory_bot.py:MemoryBot maniac"""

from collections import Counter

from nopeek_env import Action, Table
from nopeek_env.history import Hand

PROOF = 4  # Bets that a player must have faced, without one fold, to be taken for a non-folder.
EDGE = 0.1  # Over a fair share of equity, to be worth a bet.
WELL_AHEAD, NEARLY_SURE = 0.75, 0.9


class ForgetfulBot:
    """Bets half the pot when it is ahead, to fold out those who might catch up."""

    def act(self, table: Table) -> int:
        assert table.to_act is not None
        equity = table.equity()[table.to_act]
        if equity > EDGE + 1 / sum(table.live) and not table.to_call:
            return wager(table, max(table.pot / 2, table.rules.bet_sizes[0]))
        return by_the_odds(table, equity)


class MemoryBot(ForgetfulBot):
    """Spots players who never fold, such as `caller` and `maniac`.

    No bet drives them out, and they will still pay later. So it keeps the pot small until it is
    well ahead, and bets all that it has once it is nearly sure to win.
    """

    def __init__(self) -> None:
        self.faced, self.folded = Counter[int](), Counter[int]()  # By player.
        self.seated: list[int] = []  # The players by seat, in the hand that is being played.

    def saw_hand(self, hand: Hand, players: tuple[int, ...]) -> None:
        for seat, action in hand.actions:
            verb = hand.rules.action_names[action].split()[0]
            self.faced[players[seat]] += verb in ("call", "raise", "fold")
            self.folded[players[seat]] += verb == "fold"
        # The deal moves one seat on, and those with no chips leave.
        seats = [*range(1, len(players)), 0]
        stacks, results = hand.stacks, hand.results
        self.seated = [players[s] for s in seats if not stacks or stacks[s] + results[s] > 0]

    def never_folds(self, player: int) -> bool:
        return self.faced[player] >= PROOF and not self.folded[player]

    def act(self, table: Table) -> int:
        me = table.to_act
        assert me is not None
        rivals = [each for seat, each in enumerate(self.seated) if table.live[seat] and seat != me]
        if not rivals or not all(map(self.never_folds, rivals)):
            return super().act(table)
        equity = table.equity()[me]
        if equity > NEARLY_SURE:
            return wager(table, table.behind[me])
        if equity > WELL_AHEAD:
            return wager(table, table.pot + table.to_call)
        return by_the_odds(table, equity)


def wager(table: Table, most: float) -> int:
    """The largest bet or raise that costs at most this much, or else a check or a call."""
    costs = {action: cost for action, cost in table.costs.items() if table.to_call < cost <= most}
    return max(costs, key=costs.__getitem__) if costs else by_the_odds(table, 1)


def by_the_odds(table: Table, equity: float) -> int:
    if not table.to_call:
        return Action.CHECK
    return Action.CALL if equity * (table.pot + table.to_call) >= table.to_call else Action.FOLD
