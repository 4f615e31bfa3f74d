"""The second engine at table stakes, rule by rule as docs/rules.md numbers them."""

import math
from fractions import Fraction

import reference_engine
from reference_engine import BET, CALL, CHECK, FOLD, RAISE


class StakesHand(reference_engine.Hand):
    def __init__(self, rules, piles, stock, stacks):
        self.stacks = list(stacks)
        self.reached_at = [0] * len(stacks)  # How many cards were up when each hand last improved.
        self.last_full_wager, self.full_wagers, self.acted = rules.bet_sizes[0], 0, set()
        super().__init__(rules, piles, stock)

    def antes(self):
        return [min(stack, self.rules.ante) for stack in self.stacks]

    @property
    def behind(self):
        return [stack - put for stack, put in zip(self.stacks, self.committed, strict=True)]

    @property
    def able_to_bet(self):
        return [seat for seat in self.live_seats if self.behind[seat]]

    def standing(self, seat):
        """Rule 2: a greater one outranks a lesser."""
        return self.strength(seat), 0 if self.rules.split_ties else -self.reached_at[seat]

    def best_among(self, seats):
        best = max(map(self.standing, seats), default=None)
        return [seat for seat in seats if self.standing(seat) == best]

    @property
    def leaders(self):
        return self.best_among([seat for seat in self.live_seats if self.showing[seat]])

    def price(self, seat):
        return max(self.committed[each] for each in self.live_seats) - self.committed[seat]

    @property
    def to_call(self):
        return 0 if self.over else min(self.price(self.to_act), self.behind[self.to_act])

    def wagers(self):
        """Rule 6: what each legal wager adds, by action."""
        rules, seat = self.rules, self.to_act
        price, most = self.price(seat), max(self.committed[each] for each in self.live_seats)
        left = self.behind[seat] - self.to_call
        sizes = [
            *rules.bet_sizes,
            *(
                math.floor(Fraction(each).limit_denominator(1000) * (self.pot + price))
                for each in rules.pot_bets
            ),
            *[left] * rules.all_in_bet,
        ]
        legal = {}
        for index, size in enumerate(sizes):
            adds = min(size, left)
            conditions = [
                adds > 0,
                adds >= self.last_full_wager or adds == left,
                adds not in legal.values(),
                self.full_wagers <= rules.max_raises,
                any(self.stacks[other] > most for other in self.live_seats if other != seat),
                seat not in self.acted or price >= self.last_full_wager,
            ]
            if all(conditions):
                bet, raise_ = (3 + 2 * index, 4 + 2 * index) if index else (BET, RAISE)
                legal[raise_ if price else bet] = adds
        return legal

    def legal_actions(self):
        if self.over:
            return []
        passive = [CALL, FOLD] if self.to_call else [CHECK] + [FOLD] * self.rules.open_fold
        return sorted([*passive, *self.wagers()])

    def act(self, action):
        assert action in self.legal_actions()
        seat, adds = self.to_act, self.wagers().get(action, 0)
        if action == FOLD:
            self.live[seat] = False
        else:
            self.committed[seat] += self.to_call + adds
        self.acted.add(seat)
        self.waiting.pop(0)
        if adds:
            self.waiting = [s for s in self._clockwise(seat) if s != seat and self.behind[s]]
        if adds >= self.last_full_wager:
            self.last_full_wager, self.full_wagers = adds, self.full_wagers + 1
        able = self.able_to_bet
        last_one_is_paid_up = len(able) == 1 and not self.price(able[0])
        if len(self.live_seats) == 1 or not self.waiting or last_one_is_paid_up:
            self._turn_cards_until_a_decision()

    @property
    def pots(self):
        """Rule 7, a chip at a time."""
        pots = {}
        for layer in range(1, max(self.committed) + 1):
            contenders = tuple(seat for seat in self.live_seats if self.committed[seat] >= layer)
            pots[contenders] = pots.get(contenders, 0) + sum(put >= layer for put in self.committed)
        return tuple((chips, contenders) for contenders, chips in pots.items())

    @property
    def results(self):
        results = [-put for put in self.committed]
        for chips, contenders in self.pots:
            winners = self.best_among(contenders)
            for chip in range(chips):
                results[winners[chip % len(winners)]] += 1
        return results

    def _is_decided(self):
        return len(self.live_seats) == 1 or self.next_challenger() is None

    def _turn_cards_until_a_decision(self):
        self.waiting, self.acted = [], set()
        self.last_full_wager, self.full_wagers = self.rules.bet_sizes[0], 0
        while not self._is_decided():
            stayed_in = self._challenge(self.next_challenger())
            may_bet = stayed_in or self.rules.bet_after_bust
            if may_bet and len(self.able_to_bet) >= 2 and not self._is_decided():
                self.waiting = [seat for seat in self._clockwise(self.leader) if self.behind[seat]]
                return
        self.over = True

    def _challenge(self, seat):
        """Rule 3."""
        self.last_turner = seat
        to_beat = max(self.strength(other) for other in self.live_seats if other != seat)
        while self.piles[seat] and not self.strength(seat) > to_beat:
            before, card = self.strength(seat), self.piles[seat].pop(0)
            self.showing[seat].append(card)
            if card[0] in self.rules.bonus_ranks and self.stock:
                self.piles[seat].append(self.stock.pop(0))
            if self.strength(seat) != before:
                self.reached_at[seat] = sum(map(len, self.showing))

        rivals = self.live_seats
        for one in rivals:
            covering = [other for other in rivals if self.committed[other] >= self.committed[one]]
            if not self.piles[one] and one not in self.best_among(covering):
                self.live[one] = False
        return self.live[seat]
