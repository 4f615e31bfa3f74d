"""What there is to say about a table, worked out once for text, pictures and the browser."""

import dataclasses
import functools
from collections.abc import Sequence

from nopeek_env.core.display.words import YOU, does, listed
from nopeek_env.games.no_peek.engine import table_stakes
from nopeek_env.games.no_peek.evaluation import hand_strength
from nopeek_env.games.no_peek.render.words import chips_words, hand_phrase, hand_words
from nopeek_env.games.no_peek.table import Table

# The middle of each seat, in hundredths of the table, clockwise from the bottom.
SEAT_SPOTS = {
    2: ((50, 85), (50, 15)),
    3: ((50, 85), (22, 19), (78, 19)),
    4: ((50, 85), (14, 50), (50, 15), (86, 50)),
    5: ((50, 85), (14, 58), (31, 16), (69, 16), (86, 58)),
    6: ((50, 85), (15, 69), (15, 31), (50, 15), (85, 31), (85, 69)),
    7: ((50, 85), (19, 77), (14, 46), (35, 15), (65, 15), (86, 46), (81, 77)),
}


@dataclasses.dataclass(frozen=True)
class Seat:
    name: str
    cards: tuple[str, ...]
    making: tuple[str, ...]  # The cards that make a pair or better.
    face_down: int
    hand: str
    committed: int
    stack: str  # What is behind, or what is left at the end. Empty without a stack.
    live: bool
    leads: bool  # Once the hand is over, true of each winner.
    active: bool  # To act, or turning cards.
    status: str
    result: str  # Empty until the hand is over.


@dataclasses.dataclass(frozen=True)
class Pot:
    name: str
    chips: int
    seats: tuple[int, ...]  # Its contenders, or its winners once the hand is over.
    whose: str  # The same in words.
    uncalled: bool = False  # Then it is no pot, but chips that go back to their one seat.

    @property
    def sentence(self) -> str:
        return f"{self.name} {self.chips:,}: {self.whose}"


@dataclasses.dataclass(frozen=True)
class Scene:
    seats: tuple[Seat, ...]
    pot: int
    pots: tuple[Pot, ...]  # Each pot where there are several, and then any uncalled chips.
    up_card: str | None  # Only while it is the hand to beat.
    wild_ranks: str
    headline: str  # The hand to beat, or the winning one.
    holder: str  # Whose that is.
    prompt: str  # Whose turn it is, and the price.
    caption: str  # What happened last.
    is_over: bool


def scene_of(table: Table, names: Sequence[str], caption: str = "") -> Scene:
    """`names` run by seat, and must be fit to show: see `words.display_names`."""
    up_card = table.up_card if table.up_card_stands else None
    pots = pots_of(table, names)
    headline, holder = (
        _outcome(table, names, pots[0]) if table.is_over else _target(table, names, up_card)
    )
    return Scene(
        seats=_seats(table, names, pots),
        pot=table.pot,
        pots=(pots if len(pots) > 1 else ()) + returned(table, names),
        up_card=up_card,
        wild_ranks=table.rules.wild_ranks,
        headline=headline,
        holder=holder,
        prompt=_prompt(table, names),
        caption=caption,
        is_over=table.is_over,
    )


def _seats(table: Table, names: Sequence[str], pots: Sequence[Pot]) -> tuple[Seat, ...]:
    showing, cards_left, strengths = table.showing, table.cards_left, table.strengths
    committed, live, folded, ahead = table.committed, table.live, table.folded, table.leaders
    results = table.results if table.is_over else None
    turning, stacks, behind = table.challenger, table.stacks, table.behind
    paid = {seat for pot in pots if table.is_over for seat in pot.seats}

    def stack(seat: int) -> str:
        if stacks and results:
            return f"{stacks[seat] + results[seat]:,.0f} left"
        return "" if not stacks else f"{behind[seat]:,} behind" if behind[seat] else "all-in"

    def status(seat: int) -> str:
        if not live[seat]:
            return "folded" if folded[seat] else "out of cards"
        if table.is_over and seat not in ahead:
            return "side pot" if seat in paid else "beaten"
        if table.is_over:
            return "wins" if len(ahead) == 1 else "splits"
        doing = {table.to_act: ["to act"], turning: ["turning"]}.get(seat, [])
        return ", ".join(["leads", *doing] if seat in ahead else doing)

    return tuple(
        Seat(
            name=name,
            cards=showing[seat],
            making=_making(showing[seat], table.rules.wild_ranks),
            face_down=cards_left[seat],
            hand=hand_words(strengths[seat]),
            committed=committed[seat],
            stack=stack(seat),
            live=live[seat],
            leads=seat in ahead or seat in paid,
            active=seat in (table.to_act, turning),
            status=status(seat),
            result="" if results is None else chips_words(results[seat], signed=True),
        )
        for seat, name in enumerate(names)
    )


@functools.lru_cache(maxsize=256)
def _making(cards: tuple[str, ...], wild_ranks: str) -> tuple[str, ...]:
    """Drop each card that the hand's strength does not need, and then each that is a kicker."""
    whole = hand_strength(cards, wild_ranks)
    for measure in (int, hand_words):
        for card in cards:
            rest = tuple(each for each in cards if each != card)
            if measure(hand_strength(rest, wild_ranks)) == measure(whole):
                cards = rest
    return cards if len(cards) > 1 else ()


def _target(table: Table, names: Sequence[str], up_card: str | None) -> tuple[str, str]:
    words, ahead = hand_words(table.hand_to_beat), [names[seat] for seat in table.leaders]
    if up_card:
        return f"To beat: {words}", "the up-card"
    if not ahead:
        return "Nothing to beat yet", ""
    holder = does(ahead[0], "lead") if len(ahead) == 1 else f"{listed(ahead)} share the lead"
    return f"To beat: {words}", holder


def _outcome(table: Table, names: Sequence[str], main: Pot) -> tuple[str, str]:
    winners = table.leaders
    strength, pot = table.strengths[winners[0]], chips_words(main.chips)
    if len(winners) > 1:
        headline = f"{listed([names[seat] for seat in winners])} split {pot}"
    else:
        headline = f"{does(names[winners[0]], 'win')} {pot}"
    shows_best = sum(table.live) > 1 or (
        strength == max(table.strengths) and not table.up_card_stands
    )
    return headline, f"with {hand_phrase(strength)}" if shows_best else "as the last player in"


def _prompt(table: Table, names: Sequence[str]) -> str:
    if table.to_act is not None:
        price = f"{table.to_call:,} to call" if table.to_call else "nothing to call"
        return f"{does(names[table.to_act], 'are')} to act, {price}"
    if table.is_over:
        return ""
    if table.challenger is None:
        return "The up-card is due"
    return f"{does(names[table.challenger], 'are')} turning cards"


def pots_of(table: Table, names: Sequence[str]) -> tuple[Pot, ...]:
    """The main pot first, and no uncalled chips. An open bet makes no pot of its own."""
    position, floor, pots = table.records()[0], 0, list[Pot]()
    _, uncalled = _unmatched(table)
    while floor < position["stake"] - uncalled:
        floor, chips, contenders = table_stakes.pot_above(position, floor, not table.is_over)
        if floor == position["stake"]:
            chips -= uncalled
        chosen = table_stakes.best_of(position, contenders) if table.is_over else contenders
        seats = tuple(seat for seat in range(len(names)) if chosen >> seat & 1)
        whose = listed([names[seat] for seat in seats])
        if table.is_over:
            whose = does(whose, "win") if len(seats) == 1 else f"{whose} split it"
        pots.append(Pot("Side pot" if pots else "Main pot", chips, seats, whose))
    return tuple(pots)


def returned(table: Table, names: Sequence[str]) -> tuple[Pot, ...]:
    """The uncalled chips, if there are any."""
    seat, chips = _unmatched(table)
    owner = YOU.lower() if names[seat] == YOU else names[seat]
    return (Pot("Uncalled", chips, (seat,), f"returned to {owner}", True),) if chips else ()


def _unmatched(table: Table) -> tuple[int, int]:
    """The seat that has put in most, and how much of that nobody has matched or still can."""
    position, committed = table.records()[0], table.committed
    seat = committed.index(max(committed))
    matched = max(
        table_stakes.reach(position, other) if live else committed[other]
        for other, live in enumerate(table.live)
        if other != seat
    )
    return seat, committed[seat] - matched
