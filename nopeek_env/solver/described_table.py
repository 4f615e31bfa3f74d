"""Build a `Table` from what someone sees at a real one.

They know the cards, the pot and the price, but not the history. So the kernel lays the cards,
and the betting is filled in as the simplest round that fits.
"""

import bisect
import dataclasses
import itertools
import re
from collections.abc import Iterable, Sequence

import numpy as np

from nopeek_env.core.cards import CARD_NAMES, cards_in, check_in_deck, parse_card, parse_cards
from nopeek_env.core.display.words import listed
from nopeek_env.core.engine.arrays import NOBODY, Record
from nopeek_env.core.errors import InputError, quoted, whole_number
from nopeek_env.games.no_peek.engine import kernel, table_stakes
from nopeek_env.games.no_peek.engine.position import MAX_PLAYERS, MAX_STACK
from nopeek_env.games.no_peek.rules import Rules
from nopeek_env.games.no_peek.table import Table
from nopeek_env.solver.exact.betting import opening_table

MAX_POT = 10_000_000
_NOTHING_SHOWING = ("-", "–", "—")
_BETWEEN_CARDS = re.compile(r"(?<=[cdhs♣♦♥♠♧♢♡♤\ufe0e\ufe0f])(?=[1-9tjqka])", re.IGNORECASE)


@dataclasses.dataclass(frozen=True)
class Description:
    """The options of `nopeek odds`, as typed. None takes the default."""

    hands: Sequence[str]
    folded: Sequence[int] = ()
    up_card: str | None = None
    no_bonus: Sequence[str] = ()
    seat: int | None = None
    pot: int | None = None
    to_call: int = 0
    bets: int | None = None
    behind: int | None = None
    stacks: str | None = None

    def implied_rules(self) -> dict[str, object]:
        """There is a seat for each hand, unless the rules say more."""
        if len(self.hands) > MAX_PLAYERS:
            raise InputError(
                f"got {len(self.hands)} hands, and a table seats {MAX_PLAYERS}: "
                "join each seat's cards, as in Kh9d, or quote them"
            )
        return {"num_players": max(2, len(self.hands)), "up_card": self.up_card is not None}


def described_table(rules: Rules, given: Description) -> Table:
    """A table with a seat to act, or an error that says why none looks like this."""
    round_so_far = given.seat, given.bets, given.behind
    if given.pot is None and (given.to_call or round_so_far != (None, None, None)):
        raise InputError("advice needs the pot too: add --pot CHIPS")
    stacks = read_chips("--stacks", given.stacks)
    if stacks and not rules.stack:
        rules = dataclasses.replace(rules, stack=min(max(*stacks, rules.ante + 1), MAX_STACK))
    positions = Table.start(rules, stacks).records()
    position = positions[0]
    _lay_cards(position, rules, given)
    live = _settle_who_is_in(position, rules, given)
    _open_betting(position, rules, given, live)
    return Table(positions.tobytes())


def read_chips(option: str, text: str | None) -> list[int] | None:
    """Such as 40,100,7."""
    if text is None:
        return None
    if not re.fullmatch(r"[\s,;]*(\d{1,9}([\s,;]+|$))+", text):
        raise InputError(f"{option} takes whole chips by seat, such as 40,100, not {quoted(text)}")
    return list(map(int, re.findall(r"\d+", text)))


def _read_hand(text: str) -> list[int]:
    return [] if text.strip() in _NOTHING_SHOWING else parse_cards(_BETWEEN_CARDS.sub(" ", text))


def _lay_cards(position: Record, rules: Rules, given: Description) -> None:
    if len(given.hands) > rules.num_players:
        raise InputError(f"got {len(given.hands)} hands, for {rules.num_players} players")
    if rules.up_card != (given.up_card is not None):
        raise InputError("the rule up_card=true and the option --up-card CARD go together")
    hands = [_read_hand(text) for text in given.hands]
    showing = list(itertools.chain(*hands))
    up_card = [] if given.up_card is None else [parse_card(given.up_card)]
    check_in_deck(rules.deck, showing + up_card)
    if not showing:
        raise InputError("no card is showing: give each seat's cards, such as Kh9d Qs")

    for card in up_card:
        kernel.turn_card(position, card)
    up_strength, stock = int(position["up_strength"]), int(position["stock_left"])
    bonus = {card for card in showing if int(position["rules"]["bonus_cards"]) >> card & 1}
    late = {card for text in given.no_bonus for card in _read_hand(text)}
    seat_of = {card: seat for seat, hand in enumerate(hands) for card in hand}
    # Cards that earn a bonus go first, so that a hand can be typed in any order.
    earning, unpaid = sorted(bonus, key=late.__contains__), set()
    for card in [*earning, *(card for card in showing if card not in bonus)]:
        seat, stock_before = seat_of[card], position["stock_left"]
        if position["cards_left"][seat] == 0:
            most = int(position["showing"][seat]).bit_count()
            raise InputError(f"seat {seat} shows {len(hands[seat])} cards, but was dealt {most}")
        kernel.show_card(position, seat, card)
        position["place"][card] = hands[seat].index(card)
        if card in bonus and position["stock_left"] == stock_before:
            unpaid.add(card)
    if not late <= bonus or (stock and late != unpaid):
        shown = " ".join(CARD_NAMES[card] for card in sorted(bonus)) or "none"
        raise InputError(
            f"the stock had {stock} cards, so --no-bonus must name {len(unpaid)} of the bonus "
            f"cards showing ({shown}): those turned once it was empty"
        )
    if position["strength"].max() <= up_strength:
        raise InputError("nobody has beaten the up-card, so there is no betting yet")


def _settle_who_is_in(position: Record, rules: Rules, given: Description) -> list[int]:
    seats = range(rules.num_players)
    gone = {whole_number("--folded", seat, 0, seats[-1]) for seat in given.folded}
    position["folded"] = _seat_set(seat for seat in gone if position["cards_left"][seat])
    position["live"] = _seat_set(set(seats) - gone)
    position["up_strength"] = position["tie_order"] = 0
    if rules.stack:  # An all-in hand puts nobody out who has put in more.
        _fill_pot(position, (given.pot or 0) - given.to_call, dict.fromkeys(set(seats) - gone, 0))
    kernel.drop_beaten(position)
    live = cards_in(int(position["live"]))
    if len(live) < 2:
        reason = f"only seat {live[0]} is still in" if live else "nobody is still in"
        raise InputError(f"the hand is over, as {reason}")

    kernel.find_leader(position)
    if position["leader"] == NOBODY:
        position["turner"] = max(seat for seat in seats if position["showing"][seat])
        return live
    position["turner"] = position["leader"]
    best = table_stakes.best_of(position, int(position["live"]))
    tied = list(map(str, cards_in(best)))
    all_turned = kernel.next_challenger(position) == NOBODY
    # A tie in the middle of a challenge has equities, but no betting to advise on.
    if best != kernel.leaders(position) and (all_turned or given.pot is not None):
        raise InputError(
            f"seats {listed(tied)} tie, and a challenger must beat the leader: "
            "finish turning, name who went bust with --folded, or give --rule split_ties=true"
        )
    if all_turned:
        raise InputError(f"the hand is over, as seats {listed(tied)} share the pot")
    return live


def _open_betting(position: Record, rules: Rules, given: Description, live: list[int]) -> None:
    price = whole_number("--to-call", given.to_call, 0, MAX_POT)
    kernel.open_round(position)
    if rules.stack:  # People bet any amount, whichever sizes the rules offer.
        fewest, position["last_full_wager"] = int(price > 0), max(price, rules.bet_sizes[0])
    else:
        wagered = _fewest_wagers(rules, price, len(live) - 1).records()[0]
        fewest, position["min_size"] = int(wagered["bets"]), wagered["min_size"]
    bets, most = fewest if given.bets is None else given.bets, price and kernel.bets_left(position)
    position["bets"] = whole_number(f"with {price:,} to call, --bets", bets, fewest, most)

    # Unless told otherwise: the leader opened the round, and made any bet that others face.
    able = cards_in(int(position["yet_to_act"]))
    if len(able) < 2:
        raise InputError("with these --stacks and this --pot, no two players have chips to bet")
    order = sorted(able, key=lambda seat: (seat - int(position["turner"])) % rules.num_players)
    seat = order[price > 0] if given.seat is None else given.seat
    if whole_number("--seat", seat, 0, rules.num_players - 1) not in able:
        raise InputError(f"seat {seat} is {'all-in' if seat in live else 'out'}, so it cannot act")
    place = order.index(seat)
    behind = 0 if price and place == 0 else len(able) - 1 - place
    if given.behind is not None:
        behind = whole_number("--behind", given.behind, 0, len(able) - 1 - (price > 0))
    owing = (order * 2)[place : place + 1 + behind]
    position["to_act"], position["yet_to_act"] = seat, _seat_set(owing)
    _share_out_pot(position, rules, given.pot, {each: price * (each not in owing) for each in live})
    if rules.stack and max(position["committed"][live]) - position["committed"][seat] < price:
        raise InputError(f"with these --stacks and this --pot, nobody can have bet {price:,}")


def _fewest_wagers(rules: Rules, price: int, rivals: int) -> Table:
    """A round that legal wagers have raised by this price. A rival has had one turn at most."""
    opening = opening_table(rules)
    reached = [opening]
    for _ in range(rivals + 1):
        for table in reached:
            if max(table.committed) - max(opening.committed) == price:
                return table
        reached = [
            table.after(action)
            for table in reached
            for action in table.legal_actions
            if kernel.is_wager(action)
        ]
    raise InputError(
        f"with {rivals + 1} players in and bet_sizes={list(rules.bet_sizes)}, nobody can have "
        f"{price:,} to call: give your table's stakes, as in --rule bet_sizes={price}"
    )


def _share_out_pot(position: Record, rules: Rules, pot: int | None, bets: dict[int, int]) -> None:
    """As evenly as may be among the live seats, on top of their `bets` in this round."""
    least = _fill_pot(position, 0, bets)
    pot = least if pot is None else whole_number("--pot", pot, 0, MAX_POT)
    if pot < least:
        raise InputError(
            f"--pot counts the antes and this round's bets, so it is at least {least:,}, "
            f"not {pot:,}"
        )
    dead_money = pot - _fill_pot(position, pot, bets)
    position["pot"], position["stake"] = pot, position["committed"].max()
    if rules.stack:  # Side pots are made from what each seat put in, so every chip needs an owner.
        for seat in set(range(rules.num_players)) - set(bets):
            room = min(position["stacks"][seat], position["stake"]) - position["committed"][seat]
            position["committed"][seat] += min(dead_money, room)
            dead_money -= min(dead_money, room)
        if dead_money:
            raise InputError(
                f"these stacks and bets cannot make a pot of {pot:,}: "
                f"the nearest is {pot - dead_money:,}"
            )


def _fill_pot(position: Record, pot: int, bets: dict[int, int]) -> int:
    """Raise these seats together, to their stacks at most, while the total is within `pot`."""
    rules, seats = position["rules"], list(bets)
    stacks = position["stacks"] if rules["stack"] else np.full(MAX_PLAYERS, 2 * MAX_POT)

    def total_at(level: int) -> int:
        put_in = np.where(np.arange(MAX_PLAYERS) < rules["num_players"], rules["ante"], 0)
        put_in[seats] = [level + bet for bet in bets.values()]
        position["committed"] = np.minimum(put_in, stacks)
        return int(position["committed"].sum())

    levels = range(rules["ante"], MAX_POT)
    return total_at(levels[max(bisect.bisect_right(levels, pot, key=total_at) - 1, 0)])


def _seat_set(seats: Iterable[int]) -> int:
    return sum(1 << seat for seat in seats)
