"""A second engine: slow, plain, and sharing no code with the first. Tests use it as an oracle.

Cards are names such as "Kh". `rules` is anything with the fields of `Rules`.
"""

import functools
import itertools
from collections import Counter
from fractions import Fraction

RANKS = "23456789TJQKA"
ACE = RANKS.index("A")
CHECK, BET, CALL, RAISE, FOLD = range(5)
(
    HIGH_CARD,
    PAIR,
    TWO_PAIR,
    THREE_OF_A_KIND,
    STRAIGHT,
    FLUSH,
    FULL_HOUSE,
    FOUR_OF_A_KIND,
    STRAIGHT_FLUSH,
    FIVE_OF_A_KIND,
) = range(10)


def _rank_five(ranks, one_suit):
    """Up to five cards as (category, ranks by importance). A shorter tuple compares lower."""
    groups = sorted(((count, rank) for rank, count in Counter(ranks).items()), reverse=True)
    shape = [count for count, _ in groups]
    order = [rank for _, rank in groups]
    five_different = len(groups) == 5
    if order == [ACE, 3, 2, 1, 0]:
        straight_to = 3
    else:
        straight_to = order[0] if five_different and order[0] - order[4] == 4 else None
    flush = one_suit and five_different

    if shape == [5]:
        return (FIVE_OF_A_KIND, *order)
    if flush and straight_to:
        return (STRAIGHT_FLUSH, straight_to)
    if shape[0] == 4:
        return (FOUR_OF_A_KIND, *order)
    if shape == [3, 2]:
        return (FULL_HOUSE, *order)
    if flush:
        return (FLUSH, *order)
    if straight_to:
        return (STRAIGHT, straight_to)
    if shape[0] == 3:
        return (THREE_OF_A_KIND, *order)
    if shape[:2] == [2, 2]:
        return (TWO_PAIR, *order)
    return (PAIR if shape[0] == 2 else HIGH_CARD, *order)


@functools.cache
def _best_substitution(natural_ranks, one_suit, wilds):
    """Try every rank for every wild. Each takes the others' suit, which can never hurt."""
    return max(
        _rank_five(natural_ranks + chosen, one_suit)
        for chosen in itertools.combinations_with_replacement(range(len(RANKS)), wilds)
    )


def _rank_with_wilds(cards, wild_ranks):
    natural = [card for card in cards if card[0] not in wild_ranks]
    ranks = tuple(sorted(RANKS.index(card[0]) for card in natural))
    one_suit = len({card[1] for card in natural}) <= 1
    return _best_substitution(ranks, one_suit, len(cards) - len(natural))


@functools.lru_cache(maxsize=200_000)
def _strength(cards, wild_ranks):
    if len(cards) <= 5:
        return _rank_with_wilds(cards, wild_ranks) if cards else ()
    *earlier, last = cards
    with_last = (
        _rank_with_wilds((*four, last), wild_ranks) for four in itertools.combinations(earlier, 4)
    )
    return max(_strength(tuple(earlier), wild_ranks), *with_last)


def strength(cards, wild_ranks=""):
    """The best five cards, as a tuple that compares like the hands. No cards give ()."""
    return _strength(tuple(cards), wild_ranks)


class Hand:
    """One hand, dealt and played up to its first decision.

    `piles` are by seat and `stock` is the rest of the deck, each with its top card first.
    """

    def __init__(self, rules, piles, stock=()):
        self.rules = rules
        self.seats = range(rules.num_players)
        self.piles = [list(pile) for pile in piles]
        self.stock = list(stock)
        self.showing = [[] for _ in self.seats]
        self.live = [True for _ in self.seats]
        self.committed = self.antes()
        self.up_card = self.stock.pop(0) if rules.up_card else None
        self.up_card_stands = rules.up_card
        self.last_turner = None
        self.waiting = []  # Who has yet to act in this round, in order.
        self.bets = []  # The round's bet, then its raises.
        self.round_chips = [0 for _ in self.seats]
        self.over = False
        self.rounds = 0
        self._turn_cards_until_a_decision()

    def antes(self):
        return [self.rules.ante for _ in self.seats]

    @property
    def pot(self):
        return sum(self.committed)

    @property
    def live_seats(self):
        return [seat for seat in self.seats if self.live[seat]]

    @property
    def leaders(self):
        shown = [seat for seat in self.live_seats if self.showing[seat]]
        best = max(map(self.strength, shown), default=None)
        return [seat for seat in shown if self.strength(seat) == best]

    @property
    def leader(self):
        return min(self.leaders, default=None)

    @property
    def to_act(self):
        return None if self.over else self.waiting[0]

    @property
    def to_call(self):
        return 0 if self.over else sum(self.bets) - self.round_chips[self.to_act]

    @property
    def needs_redeal(self):
        return self.over and self.rounds == 0

    @property
    def results(self):
        """Chips won less chips put in, as exact fractions, once the hand is over."""
        assert self.over
        share = Fraction(self.pot, len(self.live_seats))
        return [share * self.live[seat] - self.committed[seat] for seat in self.seats]

    def strength(self, seat):
        return strength(self.showing[seat], self.rules.wild_ranks)

    def legal_actions(self):
        if self.over:
            return []
        sizes = list(enumerate(self.rules.bet_sizes))
        if not self.bets:
            legal = [CHECK] + [3 + 2 * k if k else BET for k, _ in sizes]
            return sorted(legal + [FOLD] * self.rules.open_fold)
        legal = [CALL, FOLD]
        if len(self.bets) - 1 < self.rules.max_raises:
            legal += [4 + 2 * k if k else RAISE for k, size in sizes if size >= self.bets[-1]]
        return sorted(legal)

    def act(self, action):
        assert action in self.legal_actions()
        seat = self.waiting.pop(0)
        if action == FOLD:
            self.live[seat] = False
        elif action != CHECK:
            if action != CALL:
                self.bets.append(self.rules.bet_sizes[max(0, (action - 3) // 2)])
                self.waiting = [other for other in self._clockwise(seat + 1) if other != seat]
            self.committed[seat] += sum(self.bets) - self.round_chips[seat]
            self.round_chips[seat] = sum(self.bets)
        if len(self.live_seats) == 1 or not self.waiting:
            self._turn_cards_until_a_decision()

    def next_challenger(self):
        after = 0 if self.last_turner is None else self.last_turner + 1
        for seat in self._clockwise(after):
            if self.piles[seat] and self.leaders != [seat]:
                return seat
        return None

    def _clockwise(self, first):
        seats = [(first + step) % len(self.seats) for step in self.seats]
        return [seat for seat in seats if self.live[seat]]

    def _is_decided(self):
        return len(self.live_seats) == 1 or not any(self.piles[seat] for seat in self.live_seats)

    def _turn_cards_until_a_decision(self):
        self.waiting, self.bets, self.round_chips = [], [], [0 for _ in self.seats]
        while not self._is_decided():
            stayed_in = self._challenge(self.next_challenger())
            may_bet = not self.up_card_stands and (stayed_in or self.rules.bet_after_bust)
            if may_bet and not self._is_decided():
                self.waiting = self._clockwise(self.leader)
                self.rounds += 1
                return
        self.over = True

    def _challenge(self, seat):
        self.last_turner = seat
        if self.up_card_stands:
            to_beat = strength([self.up_card], self.rules.wild_ranks)
        else:
            to_beat = max(self.strength(other) for other in self.live_seats if other != seat)
        while self.piles[seat] and not self.strength(seat) > to_beat:
            card = self.piles[seat].pop(0)
            self.showing[seat].append(card)
            if card[0] in self.rules.bonus_ranks and self.stock:
                self.piles[seat].append(self.stock.pop(0))

        if self.strength(seat) > to_beat:
            self.up_card_stands = False
            for other in self.live_seats:
                if other != seat and not self.piles[other]:
                    self.live[other] = False
        else:
            tied = self.strength(seat) == to_beat and not self.up_card_stands
            self.live[seat] = tied and self.rules.split_ties
        return self.live[seat]


def exact_equity(rules, showing, face_down, live, unseen, stock_size, first):
    """Each seat's share of the best hand, over every way that the unseen cards could fall.

    The live piles are turned in full from seat `first`, clockwise, as the stock can run out.
    """
    seats = [(first + step) % len(live) for step in range(len(live))]
    seats = [seat for seat in seats if live[seat]]

    @functools.cache
    def shares(hands, left, cards, stock):
        turning = next((seat for seat in seats if left[seat]), None)
        if turning is None:
            ranked = {seat: strength(hands[seat], rules.wild_ranks) for seat in seats}
            winners = [seat for seat in seats if ranked[seat] == max(ranked.values())]
            return [Fraction(seat in winners, len(winners)) for seat in range(len(live))]
        outcomes = []
        for card in cards:
            bonus = card[0] in rules.bonus_ranks and stock > 0
            next_hands, next_left = list(hands), list(left)
            next_hands[turning] = tuple(sorted((*hands[turning], card)))
            next_left[turning] += bonus - 1
            outcomes.append(
                shares(tuple(next_hands), tuple(next_left), cards - {card}, stock - bonus)
            )
        return [sum(column) / len(cards) for column in zip(*outcomes, strict=True)]

    return shares(tuple(map(tuple, showing)), tuple(face_down), frozenset(unseen), stock_size)
