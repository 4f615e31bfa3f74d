"""Game values by trying everything on the reference engine, in exact fractions.

It shares no code with the solver or the kernel, and uses no symmetry.
"""

import copy
from fractions import Fraction

import numpy as np

from reference_engine import Hand
from reference_stakes import StakesHand

FACE_DOWN = "??"
FOLD = 4


class _CardDueError(Exception):
    pass


class _Pile(list):
    """Face-down cards that become whatever the script says next."""

    def __init__(self, cards, script):
        super().__init__(cards)
        self.script = script

    def pop(self, index):
        super().pop(index)
        if not self.script:
            raise _CardDueError
        return self.script.pop(0)


class _Open:
    """Makes a hand that waits to be told its cards."""

    def _turn_cards_until_a_decision(self):
        self.cards_due = True

    def copy(self):
        twin = copy.copy(self)
        for name in ("live", "committed", "waiting", "bets", "round_chips", "stock"):
            setattr(twin, name, list(getattr(self, name)))
        if self.rules.stack:
            twin.reached_at, twin.acted = list(self.reached_at), set(self.acted)
        twin.showing = [list(cards) for cards in self.showing]
        twin.piles = [list(pile) for pile in self.piles]
        return twin

    def unseen(self):
        shown = {self.up_card, *(card for cards in self.showing for card in cards)}
        return [card for card in self.rules.deck if card not in shown]

    def turned(self, cards):
        """The hand at its next decision or its end. Raises if that takes more cards."""
        twin, script = self.copy(), list(cards)
        twin.piles = [_Pile(pile, script) for pile in twin.piles]
        twin.cards_due = False
        super(_Open, twin)._turn_cards_until_a_decision()
        return twin

    def outcomes(self, cards=(), chance=Fraction(1)):
        try:
            yield self.turned(cards), chance
        except _CardDueError:
            rest = [card for card in self.unseen() if card not in cards]
            for card in rest:
                yield from self.outcomes((*cards, card), chance / len(rest))

    def after(self, action):
        twin = self.copy()
        twin.act(action)
        return twin


class _OpenHand(_Open, Hand):
    pass


class _OpenStakesHand(_Open, StakesHand):
    pass


def new_hand(rules, up_card=None, stacks=None):
    piles = [[FACE_DOWN] * rules.cards_per_player] * rules.num_players
    stock = [FACE_DOWN] * (len(rules.deck) - rules.num_players * rules.cards_per_player)
    if rules.stack:
        return _OpenStakesHand(rules, piles, stock, stacks or [rules.stack] * rules.num_players)
    return _OpenHand(rules, piles, [up_card, *stock[1:]] if up_card else stock)


class BruteForce:
    """Values for `seat`, which plays its best. The others do too, unless given a `policy`.

    A policy takes a hand, and gives the chance of each action as a dict. With no `seat`, all
    play it.
    """

    def __init__(self, seat=None, policy=None):
        self.seat, self.policy, self.known = seat, policy, {}

    def game_value(self, rules, stacks=None):
        return self.game_values(rules, stacks)[self.seat]

    def value(self, hand):
        return self.values(hand)[self.seat]

    def game_values(self, rules, stacks=None):
        starts = [
            (hand, chance)
            for up_card in (rules.deck if rules.up_card else [None])
            for hand, chance in new_hand(rules, up_card, stacks).outcomes()
            if not hand.needs_redeal
        ]
        return self._mean(starts) / sum(chance for _, chance in starts)

    def values(self, hand):
        """By seat."""
        if hand.over:
            return np.array(hand.results, object)
        if hand.cards_due:
            showing = hand.showing if self.policy else map(sorted, hand.showing)
            key = repr((*showing, hand.up_card, hand.piles, hand.live, hand.committed))
            key = key, hand.last_turner, *hand.leaders
            if hand.rules.stack and sum(hand.live) > 2:  # A tie can then decide a side pot.
                key += (*hand.reached_at,)
            if key not in self.known:
                self.known[key] = self._mean(hand.outcomes())
            return self.known[key]
        if self.policy and hand.to_act != self.seat:
            mix = self.policy(hand).items()
            return self._mean((hand.after(action), chance) for action, chance in mix if chance)
        # Of equals, `max` takes the first: a check or call, then the wagers in turn, and a fold.
        actions = sorted(hand.legal_actions(), key=lambda action: (action == FOLD, action))
        options = [self.values(hand.after(action)) for action in actions]
        return max(options, key=lambda values: values[hand.to_act])

    def _mean(self, hands_and_chances):
        return sum(self.values(hand) * chance for hand, chance in hands_and_chances)
