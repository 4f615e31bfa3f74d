"""The rules of No Peek, stated once.

These functions see public state alone. Whoever calls `turn_card` supplies the card: the
dealer takes it from the real deal, and a search tries every unseen one.
"""

from nopeek_env.core.arrays import NO_CARD, NOBODY, Record
from nopeek_env.core.bits import count_bits, has_bit, next_bit
from nopeek_env.core.cards import NUM_CARDS
from nopeek_env.core.compiled import compiled, inlined
from nopeek_env.games.no_peek.engine.position import (
    BET,
    BETTING,
    CALL,
    CHECK,
    FOLD,
    OVER,
    RAISE,
    TURNING,
    UP_CARD,
)
from nopeek_env.games.no_peek.engine.ranking import strength


@compiled
def start_hand(position: Record) -> None:
    """Take the antes and wait for the first card."""
    rules = position.rules
    for seat in range(rules.num_players):
        position.showing[seat] = 0
        position.strength[seat] = 0
        position.committed[seat] = rules.ante
        position.cards_left[seat] = rules.cards_per_player
    for card in range(NUM_CARDS):
        position.place[card] = 0
    position.unseen = rules.deck
    position.stock_left = count_bits(rules.deck) - rules.num_players * rules.cards_per_player
    position.pot = rules.num_players * rules.ante
    position.stake = rules.ante
    position.live = (1 << rules.num_players) - 1
    position.folded = 0
    position.up_card = NO_CARD
    position.up_strength = 0
    position.leader = NOBODY
    position.turner = 0
    position.phase = UP_CARD if rules.up_card else TURNING
    _clear_round(position)


@compiled
def turn_card(position: Record, card: int) -> None:
    """Show an unseen card: the challenger's next one, or the up-card if that is due."""
    rules = position.rules
    position.unseen &= ~(1 << card)
    if position.phase == UP_CARD:
        position.up_card = card
        position.up_strength = strength(1 << card, rules.wild_cards)
        position.stock_left -= 1
        position.phase = TURNING
        return

    seat = position.turner
    to_beat = hand_to_beat(position)
    position.place[card] = count_bits(position.showing[seat])
    position.showing[seat] |= 1 << card
    position.strength[seat] = strength(position.showing[seat], rules.wild_cards)
    if has_bit(rules.bonus_cards, card) and position.stock_left > 0:
        position.stock_left -= 1
    else:
        position.cards_left[seat] -= 1

    busted = False
    if position.strength[seat] > to_beat:
        position.up_strength = 0
        for other in range(rules.num_players):
            if other != seat and position.cards_left[other] == 0:
                position.live &= ~(1 << other)
    elif position.cards_left[seat] == 0:
        tied = position.strength[seat] == to_beat and position.up_strength == 0
        busted = not (tied and rules.split_ties)
        if busted:
            position.live &= ~(1 << seat)
    else:
        return

    find_leader(position)
    no_betting = position.up_strength > 0 or (busted and not rules.bet_after_bust)
    if no_betting or next_challenger(position) == NOBODY:
        _start_challenge(position)
    else:
        position.phase = BETTING
        position.to_act = position.leader
        position.yet_to_act = position.live


@compiled
def act(position: Record, action: int) -> None:
    """Play a legal action for the seat to act."""
    seat = position.to_act
    if action == FOLD:
        position.live &= ~(1 << seat)
        position.folded |= 1 << seat
        if seat == position.leader:
            find_leader(position)
    else:
        if is_wager(action):
            position.min_size = size_index(action)
            position.stake += position.rules.bet_sizes[position.min_size]
            position.bets += 1
            position.yet_to_act = position.live
        position.pot += position.stake - position.committed[seat]
        position.committed[seat] = position.stake
    position.yet_to_act &= ~(1 << seat)

    if position.yet_to_act and count_bits(position.live) > 1:
        position.to_act = next_bit(position.yet_to_act, seat)
    else:
        _clear_round(position)
        _start_challenge(position)


@inlined
def legal_actions(position: Record) -> int:
    """The set of legal actions; empty unless someone is to act."""
    if position.phase != BETTING:
        return (position.to_act != NOBODY) << CHECK  # type: ignore[no-any-return]  # A lone check.
    rules = position.rules
    facing_bet = position.bets > 0
    legal = 1 << passive_action(position)
    if facing_bet or rules.open_fold:
        legal |= 1 << FOLD
    if position.bets <= rules.max_raises:
        for size in range(position.min_size, rules.num_bet_sizes):
            legal |= 1 << wager(size, facing_bet)
    return legal


@inlined
def next_cards(position: Record) -> int:
    """The cards that may come next, each as likely as the rest; none unless a card is due."""
    return position.unseen if position.phase <= TURNING else 0


@inlined
def draw_key(position: Record) -> int:
    """A number that differs at each card of a hand, to seed a search's draw."""
    return position.unseen  # type: ignore[no-any-return]


@inlined
def result(position: Record, seat: int) -> float:
    """Chips won less chips put in: final once the hand is over, or the seat is out."""
    won = position.pot / count_bits(position.live) if has_bit(position.live, seat) else 0.0
    return won - position.committed[seat]  # type: ignore[no-any-return]


@inlined
def price(position: Record, seat: int) -> int:
    """What the seat must add to stay in."""
    owes = position.phase == BETTING and has_bit(position.live, seat)
    return position.stake - position.committed[seat] if owes else 0


@inlined
def bets_left(position: Record) -> int:
    """How many more bets and raises the round allows."""
    return position.rules.max_raises + 1 - position.bets  # type: ignore[no-any-return]


@inlined
def hand_to_beat(position: Record) -> int:
    """The strength that the challenger must exceed."""
    if position.leader == NOBODY:
        return position.up_strength  # type: ignore[no-any-return]
    return max(position.up_strength, position.strength[position.leader])  # type: ignore[no-any-return]


@compiled
def find_leader(position: Record) -> None:
    """The best live hand leads, the lowest seat among equals; nobody, behind an up-card."""
    best = position.up_strength
    position.leader = NOBODY
    for seat in range(position.rules.num_players):
        if has_bit(position.live, seat) and position.strength[seat] > best:
            best = position.strength[seat]
            position.leader = seat


@compiled
def leaders(position: Record) -> int:
    """The seats that share the lead, or that share the pot once the hand is over."""
    if position.phase == OVER:
        return position.live  # type: ignore[no-any-return]
    seats = 0
    for seat in range(position.rules.num_players if position.leader != NOBODY else 0):
        seats |= (position.strength[seat] == position.strength[position.leader]) << seat
    return seats & position.live  # type: ignore[no-any-return]


@compiled
def next_challenger(position: Record) -> int:
    """Who turns once this round ends, if nobody folds first; NOBODY if the hand would end."""
    if count_bits(position.live) == 1:
        return NOBODY
    best = hand_to_beat(position)
    able = leading = 0
    for seat in range(position.rules.num_players):
        able |= (position.cards_left[seat] > 0) << seat
        leading |= (position.strength[seat] == best) << seat
    able &= position.live
    if count_bits(leading & position.live) == 1:
        able &= ~leading
    return next_bit(able, position.turner) if able else NOBODY


@inlined
def _start_challenge(position: Record) -> None:
    challenger = next_challenger(position)
    if challenger == NOBODY:
        position.phase = OVER
    else:
        position.phase = TURNING
        position.turner = challenger


@inlined
def _clear_round(position: Record) -> None:
    position.to_act = NOBODY
    position.yet_to_act = 0
    position.bets = 0
    position.min_size = 0


@inlined
def passive_action(position: Record) -> int:
    return CALL if position.bets > 0 else CHECK


@inlined
def wager(size: int, facing_bet: bool) -> int:
    """The action that bets `bet_sizes[size]`, or raises by it."""
    if size == 0:
        return RAISE if facing_bet else BET
    return 3 + 2 * size + facing_bet


@inlined
def is_wager(action: int) -> bool:
    return not has_bit(1 << CHECK | 1 << CALL | 1 << FOLD, action)


@inlined
def size_index(action: int) -> int:
    return max(action - 3, 0) >> 1


@compiled
def nearest_legal(position: Record, action: int) -> int:
    """The legal action closest in meaning; a raise that is too small becomes the smallest."""
    if is_wager(action):
        action = wager(max(size_index(action), position.min_size), position.bets > 0)
    return action if has_bit(legal_actions(position), action) else passive_action(position)
