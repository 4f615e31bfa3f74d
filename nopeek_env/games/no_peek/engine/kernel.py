"""The rules of No Peek, stated once. `table_stakes.py` has the part that needs a stack.

These functions see public state alone. Whoever calls `turn_card` supplies the card: the
dealer takes it from the real deal, and a search tries every unseen one.
"""

from nopeek_env.core.cards import NUM_CARDS
from nopeek_env.core.engine.arrays import NO_CARD, NOBODY, Record
from nopeek_env.core.engine.bits import count_bits, every_seat, has_bit, lowest_bit, next_bit
from nopeek_env.core.engine.compiled import compiled, inlined
from nopeek_env.games.no_peek.engine import table_stakes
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
from nopeek_env.games.no_peek.engine.table_stakes import outranks, reach, with_chips

_JUST_IMPROVED = 100  # A challenger's `tie_order`: behind every equal hand that is there already.


@compiled
def start_hand(position: Record) -> None:
    """Take the antes, from `stacks` if the rules have a stack, and wait for the first card."""
    rules = position.rules
    pot = stake = 0
    for seat in every_seat(position):
        ante = min(rules.ante, position.stacks[seat]) if rules.stack else rules.ante
        pot, stake = pot + ante, max(stake, ante)
        position.showing[seat] = position.strength[seat] = position.tie_order[seat] = 0
        position.committed[seat] = ante
        position.cards_left[seat] = rules.cards_per_player
    for card in range(NUM_CARDS):
        position.holder[card] = position.place[card] = 0
    position.unseen = rules.deck
    position.stock_left = count_bits(rules.deck) - rules.num_players * rules.cards_per_player
    position.pot, position.stake = pot, stake
    position.live = (1 << rules.num_players) - 1
    position.folded = position.exhausted = 0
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
    if position.phase == UP_CARD:
        position.unseen &= ~(1 << card)
        position.up_card = card
        position.up_strength = strength(1 << card, rules.wild_cards)
        position.stock_left -= 1
        position.phase = TURNING
        return

    seat, to_beat = position.turner, hand_to_beat(position)
    show_card(position, seat, card)
    if position.strength[seat] > to_beat:
        position.up_strength = position.tie_order[seat] = 0
        position.leader = seat
    elif position.cards_left[seat] > 0:
        return
    else:
        _queue_behind_equals(position, seat)
        find_leader(position)

    drop_beaten(position)
    busted = not has_bit(position.live, seat)
    no_betting = position.up_strength > 0 or (busted and not rules.bet_after_bust)
    if no_betting or count_bits(with_chips(position)) < 2 or next_challenger(position) == NOBODY:
        _start_challenge(position)
    else:
        open_round(position)


@inlined
def show_card(position: Record, seat: int, card: int) -> None:
    """Put the card face up in the seat's hand, and draw any bonus card that it earns."""
    rules, before = position.rules, position.strength[seat]
    position.unseen &= ~(1 << card)
    position.holder[card], position.place[card] = seat + 1, count_bits(position.showing[seat])
    position.showing[seat] |= 1 << card
    position.strength[seat] = strength(position.showing[seat], rules.wild_cards)
    if position.strength[seat] > before and not rules.split_ties:
        position.tie_order[seat] = _JUST_IMPROVED
    if has_bit(rules.bonus_cards, card) and position.stock_left > 0:
        position.stock_left -= 1
    else:
        position.cards_left[seat] -= 1
        position.exhausted |= (position.cards_left[seat] == 0) << seat


@inlined
def _queue_behind_equals(position: Record, seat: int) -> None:
    if position.tie_order[seat] != _JUST_IMPROVED:
        return
    order = 0
    for other in every_seat(position):
        is_equal = (other != seat) & (position.strength[other] == position.strength[seat])
        if is_equal and has_bit(position.live, other):
            order = max(order, position.tie_order[other] + 1)
    position.tie_order[seat] = order


@inlined
def drop_beaten(position: Record) -> None:
    """Out goes whoever has no card left, and is outranked by one who has put in as much."""
    exhausted = position.exhausted & position.live
    while exhausted:
        seat = lowest_bit(exhausted)
        exhausted &= exhausted - 1
        beaten = position.up_strength > 0
        for other in every_seat(position):
            covers = position.committed[other] >= position.committed[seat]
            beaten |= has_bit(position.live, other) & covers & outranks(position, other, seat)
        position.live &= ~(beaten << seat)


@inlined
def open_round(position: Record) -> None:
    """The leader acts first, or the next player clockwise who has chips behind."""
    position.phase = BETTING
    position.yet_to_act = with_chips(position)
    position.to_act = next_bit(position.yet_to_act, position.leader - 1)


@inlined
def act(position: Record, action: int) -> None:
    """Play a legal action for the seat to act.

    Flags multiply where one might branch, as no processor can guess a player's action.
    """
    seat, folds = position.to_act & 7, action == FOLD
    _raise_stake(position, size_index(action), is_wager(action))
    paid = (reach(position, seat) - position.committed[seat]) * (not folds)
    position.pot += paid
    position.committed[seat] += paid
    position.live &= ~(folds << seat)
    position.folded |= folds << seat
    position.yet_to_act &= ~(1 << seat)
    if folds & (seat == position.leader):
        find_leader(position)

    goes_on = position.yet_to_act != 0 and count_bits(position.live) > 1
    if goes_on:
        position.to_act = next_bit(position.yet_to_act, seat)
    if goes_on and position.rules.stack:
        position.acted |= 1 << seat
        goes_on = facing_bet(position) or count_bits(with_chips(position)) > 1
    if not goes_on:
        _clear_round(position)
        _start_challenge(position)


@inlined
def _raise_stake(position: Record, size: int, wagers: bool) -> None:
    if position.rules.stack:
        amount = table_stakes.wager_amount(position, size) * wagers
        position.bets += amount >= position.last_full_wager  # A smaller all-in does not count.
        position.last_full_wager = max(position.last_full_wager, amount)
    else:
        amount = position.rules.bet_sizes[size] * wagers
        position.bets += wagers
        position.min_size = max(position.min_size, size)
    position.stake += amount
    position.yet_to_act |= with_chips(position) * wagers


@inlined
def legal_actions(position: Record) -> int:
    """The set of legal actions; empty unless someone is to act."""
    if position.phase != BETTING:
        return (position.to_act != NOBODY) << CHECK  # A lone check.
    facing = facing_bet(position)
    legal = 1 << passive_action(position) | (facing | position.rules.open_fold) << FOLD
    sizes = _legal_sizes(position)
    legal |= (sizes & 1) << wager(0, facing)
    sizes &= ~1
    while sizes:
        legal |= 1 << wager(lowest_bit(sizes), facing)
        sizes &= sizes - 1
    return legal


@inlined
def _legal_sizes(position: Record) -> int:
    rules = position.rules
    if position.bets > rules.max_raises:
        return 0
    if rules.stack:
        return table_stakes.legal_sizes(position)
    return (1 << rules.num_bet_sizes) - (1 << position.min_size)


@inlined
def next_cards(position: Record) -> int:
    """The cards that may come next, each as likely as the rest; none unless a card is due."""
    return position.unseen if position.phase <= TURNING else 0


@inlined
def draw_key(position: Record) -> int:
    """A number that differs at each card of a hand, to seed a search's draw."""
    return position.unseen


@inlined
def result(position: Record, seat: int) -> float:
    """Chips won less chips put in: final once the hand is over, or the seat is out."""
    if position.rules.stack:
        won = float(table_stakes.winnings(position, seat))
    else:
        won = position.pot / count_bits(position.live) if has_bit(position.live, seat) else 0.0
    return won - position.committed[seat]


@inlined
def price(position: Record, seat: int) -> int:
    """What the seat must add to stay in: at most, all that it has."""
    owes = position.phase == BETTING and has_bit(position.live, seat)
    return reach(position, seat) - position.committed[seat] if owes else 0


@inlined
def cost(position: Record, action: int) -> int:
    """The chips that a legal action puts in."""
    if position.phase != BETTING or action == FOLD:
        return 0
    raised = table_stakes.wager_amount(position, size_index(action)) if is_wager(action) else 0
    return price(position, position.to_act) + raised


@inlined
def facing_bet(position: Record) -> bool:
    """Whether the seat to act owes anything."""
    if position.rules.stack:
        return position.stake > position.committed[position.to_act]
    return position.bets > 0


@inlined
def bets_left(position: Record) -> int:
    """How many more bets and raises the round allows."""
    return position.rules.max_raises + 1 - position.bets


@inlined
def largest_bet(position: Record) -> int:
    """Of the fixed sizes."""
    return position.rules.bet_sizes[position.rules.num_bet_sizes - 1]


@inlined
def hand_to_beat(position: Record) -> int:
    """The strength that the challenger must exceed."""
    if position.leader == NOBODY:
        return position.up_strength
    return max(position.up_strength, position.strength[position.leader])


@compiled
def find_leader(position: Record) -> None:
    """The best live hand leads, the lowest seat among equals; nobody, behind an up-card."""
    leader, best = NOBODY, position.up_strength << 8
    for seat in every_seat(position):
        standing = table_stakes.standing(position, seat) * has_bit(position.live, seat)
        leader, best = seat if standing > best else leader, max(best, standing)
    position.leader = leader


@inlined
def leaders(position: Record) -> int:
    """The live seats that share the lead: with `split_ties`, there can be several."""
    if position.leader == NOBODY:
        return 0
    seats = 1 << position.leader
    if position.rules.split_ties:
        for seat in every_seat(position):
            seats |= (position.strength[seat] == position.strength[position.leader]) << seat
    return seats & position.live


@inlined
def next_challenger(position: Record) -> int:
    """Who turns once this round ends, if nobody folds first; NOBODY if the hand would end."""
    able, leading = position.live & ~position.exhausted, leaders(position)
    able &= ~(leading if count_bits(leading) == 1 else 0)
    return next_bit(able, position.turner) if able and count_bits(position.live) > 1 else NOBODY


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
    if position.rules.stack:
        position.acted = 0
        position.last_full_wager = position.rules.bet_sizes[0]


@inlined
def passive_action(position: Record) -> int:
    return CALL if facing_bet(position) else CHECK


@inlined
def wager(size: int, is_raise: bool) -> int:
    """The action that bets the size of this index, or raises by it."""
    if size == 0:
        return RAISE if is_raise else BET
    return 3 + 2 * size + is_raise


@inlined
def is_wager(action: int) -> bool:
    return not has_bit(1 << CHECK | 1 << CALL | 1 << FOLD, action)


@inlined
def size_index(action: int) -> int:
    return max(action - 3, 0) >> 1


@compiled
def nearest_legal(position: Record, action: int) -> int:
    """The legal action closest in meaning; a wager becomes the legal one nearest in amount."""
    if position.phase != BETTING:
        return CHECK
    if is_wager(action) and _legal_sizes(position):
        size = table_stakes.nearest_size(position, size_index(action), _legal_sizes(position))
        return wager(size, facing_bet(position))
    return action if has_bit(legal_actions(position), action) else passive_action(position)
