"""Deal recorded hands again, so that a dealer can replay many at once and count their luck."""

from collections.abc import Sequence

import numpy as np

from nopeek_env.core.cards import CARD_NAMES
from nopeek_env.core.dealer import RUN_OUTS
from nopeek_env.games.no_peek.dealer import Dealer
from nopeek_env.history.hand import Hand
from nopeek_env.history.steps import steps_of

_CARD_NUMBERS = {name: card for card, name in enumerate(CARD_NAMES)}


def dealt_again(hands: Sequence[Hand], seed: int) -> Dealer:
    """The hands share their rules. Cards that were never turned lie anywhere."""
    rules = hands[0].rules
    dealer = Dealer(rules, len(hands), RUN_OUTS)
    dealer.seed(seed)
    dealer.deals["cards"][:, : len(rules.deck)] = [_deck_order(hand) for hand in hands]
    dealer.deals["stacked"] = len(rules.deck)
    if rules.stack:
        dealer.positions["stacks"][:, : rules.num_players] = np.array([h.stacks for h in hands])
        dealer.deals["stacks_given"] = True
    dealer.deal(dealer.every_table)
    return dealer


def _deck_order(hand: Hand) -> list[int]:
    rules, size = hand.rules, hand.rules.cards_per_player
    slots: list[str | None] = [
        card for pile in hand.cards for card in (*pile, *[None] * size)[:size]
    ]
    slots += [hand.up_card] * rules.up_card
    bonuses = [iter(pile[size:]) for pile in hand.cards]
    for step in steps_of(hand) if rules.bonus_ranks else ():
        if step.seat is not None and step.after.stock_left < step.before.stock_left:
            slots.append(next(bonuses[step.seat], None))
    slots += [None] * (len(rules.deck) - len(slots))
    spare = iter(set(rules.deck).difference(slots))
    return [_CARD_NUMBERS[card or next(spare)] for card in slots]


def could_share_a_deal(one: Hand, other: Hand) -> bool:
    """Whether their cards agree, as far as both were turned."""
    if (one.rules, one.stacks, one.up_card) != (other.rules, other.stacks, other.up_card):
        return False
    places = {
        (seat, depth, card)
        for hand in (one, other)
        for seat, pile in enumerate(hand.cards)
        for depth, card in enumerate(pile[: one.rules.cards_per_player])
    }
    return len(places) == len({each[:2] for each in places}) == len({each[2] for each in places})
