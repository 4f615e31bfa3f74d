"""The steps of a hand in sentences."""

import itertools
import textwrap
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from nopeek_env.core.display.words import YOU, card_symbol, does, listed
from nopeek_env.games.no_peek.render import words
from nopeek_env.games.no_peek.render.scene import pots_of, returned, scene_of
from nopeek_env.games.no_peek.render.words import hand_phrase, hand_words
from nopeek_env.games.no_peek.steps import HandStep
from nopeek_env.games.no_peek.table import Table

_WIDTH = 96
GLUE = "\0"  # Holds a phrase together while a line is wrapped. No name contains it.
_SHARED_MOVES = ("check", "call", "fold")


class Remark(NamedTuple):
    """One that `revises` takes the place of the last: "a calls 2" becomes "a and b call 2"."""

    kind: str
    text: str
    revises: bool = False


def caption(step: HandStep, names: Sequence[str]) -> str:
    """One step in a few words. It has no suit symbol, which a picture's font would lack."""
    card = words.card_words(step.card) if step.card else ""
    if step.seat is None:
        return f"The up-card is {card}"
    name = names[step.seat]
    if step.action is not None:
        verb, ending = _move(step)
        return does(name, verb) + ending
    if not step.after.live[step.seat]:
        return f"{does(name, 'bust')} on {card}"
    turned = f"{does(name, 'turn')} {card}"
    return f"{turned}, for an extra card" if _earns_a_card(step) else turned


def remarks(steps: Sequence[HandStep], names: Sequence[str]) -> Iterator[Remark]:
    """What to say at each step. A challenge is told at its last card, and is empty until then."""
    challenge: list[HandStep] = []
    alike: list[HandStep] = []
    opens_round = True
    for index, step in enumerate(steps):
        if step.card is None:
            if not (alike and _move(step) == _move(alike[-1]) and _move(step)[0] in _SHARED_MOVES):
                alike, opens_round = [], index == 0 or steps[index - 1].card is not None
            alike.append(step)
            yield Remark("betting", _clause(alike, names, opens_round), len(alike) > 1)
            continue
        alike = []
        if step.seat is None:
            yield Remark("challenge", f"The up-card is {card_symbol(step.card)}.")
        elif _ends_challenge(step):
            yield Remark("challenge", _challenge([*challenge, step], step.seat, names))
            challenge = []
        else:
            challenge.append(step)
            yield Remark("challenge", "")


def ending(table: Table, names: Sequence[str]) -> str:
    scene = scene_of(table, names)
    rest = (pot.sentence for pot in pots_of(table, names)[1:] + returned(table, names))
    return ". ".join([f"{scene.headline} {scene.holder}", *rest]) + "."


def paragraphs(steps: Sequence[HandStep], names: Sequence[str]) -> Iterator[str]:
    """A line for each challenge, and an indented one for the betting that follows."""
    told = zip(steps, remarks(steps, names), strict=True)
    for kind, group in itertools.groupby(told, lambda pair: pair[1].kind):
        part, said = zip(*group, strict=True)
        texts: list[str] = []
        for remark in said:
            if remark.revises:
                texts.pop()
            if remark.text:
                texts.append(remark.text)
        if kind == "betting":
            pot = part[-1].after.pot
            text = "; ".join(texts) + (f". Pot{GLUE}{pot:,}." if pot != part[0].before.pot else ".")
            yield wrapped("    ", text, names)
        else:
            yield from (wrapped("", text, names, "  ") for text in texts)


def wrapped(lead_in: str, text: str, names: Sequence[str], indent: str = "    ") -> str:
    for name in names:
        text = text.replace(name, name.replace(" ", GLUE))
    lines = textwrap.wrap(
        text, _WIDTH, initial_indent=lead_in, subsequent_indent=indent, break_on_hyphens=False
    )
    return "\n".join(lines).replace(GLUE, " ")


def _move(step: HandStep) -> tuple[str, str]:
    assert step.action is not None
    return words.move_at(step.before, step.action)


def _clause(alike: Sequence[HandStep], names: Sequence[str], opens_round: bool) -> str:
    """Seats that make the same move one after another share a verb."""
    verb, rest = _move(alike[0])
    if verb == "check" and len(alike) == sum(alike[0].before.live):
        return "Everyone checks" if len(alike) > 2 else "Both check"
    actors = [names[step.seat] for step in alike if step.seat is not None]
    if len(actors) == 1:
        verb = does(actors[0], verb).removeprefix(f"{actors[0]} ")
    subjects = [
        name.lower() if name == YOU and (place or not opens_round) else name
        for place, name in enumerate(actors)
    ]
    return f"{listed(subjects)} {verb}{rest}"


def _ends_challenge(step: HandStep) -> bool:
    return step.after.challenger != step.seat


def _earns_a_card(step: HandStep) -> bool:
    return step.after.stock_left < step.before.stock_left


def _challenge(steps: Sequence[HandStep], seat: int, names: Sequence[str]) -> str:
    before, after, name = steps[0].before, steps[-1].after, names[seat]
    cards = " ".join(card_symbol(step.card) for step in steps if step.card)
    if bonus := sum(map(_earns_a_card, steps)):
        cards += f" (earning {'an extra card' if bonus == 1 else f'{bonus} extra cards'})"
    strength, target = after.strengths[seat], before.hand_to_beat
    hand, same_words = hand_phrase(strength), hand_words(strength) == hand_words(target)
    # Chips that nobody matched keep a beaten seat live, with nothing left to win.
    beaten = "lose" if after.live[seat] else "bust"

    if strength > target:
        verb, rest = "lead", f"with {hand}, on a kicker" if same_words else f"with {hand}"
    elif seat in after.leaders:
        verb, rest = "tie", f"the lead with {hand}"
    elif any(seat in pot.seats for pot in pots_of(after, names)[1:]):
        verb, rest = "stay", f"in for a side pot with {hand}"
    elif strength == target:
        verb, rest = beaten, f"with {hand}, as a tie is not enough"
    else:
        rival = "the up-card" if before.up_card_stands else hand_phrase(target)
        verb, rest = beaten, f"with {hand}, short of {'a kicker' if same_words else rival}"
    text = f"{does(name, 'turn')} {cards} and{does(name, verb).removeprefix(name)} {rest}."
    for other, (was_live, is_live) in enumerate(zip(before.live, after.live, strict=True)):
        if was_live and not is_live and other != seat:
            text += f" {does(names[other], 'are')} out, with no cards left."
    return text
