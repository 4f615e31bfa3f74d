"""Tell a hand in sentences."""

import itertools
import textwrap
from collections.abc import Iterator, Sequence

from nopeek_env.history.hand import Hand
from nopeek_env.history.steps import Step, steps_of
from nopeek_env.render import words
from nopeek_env.render.scene import scene_of, strength_to_beat, unbeaten_up_card
from nopeek_env.render.words import card_symbol, does, hand_phrase, hand_words
from nopeek_env.table import Table

_WIDTH = 96
_GLUE = "\0"  # Holds a phrase together while a line is wrapped. No name contains it.


def caption(step: Step, names: Sequence[str]) -> str:
    """One step in a few words. It has no suit symbol, which a picture's font would lack."""
    if step.seat is None:
        return "The up-card is turned"
    if step.action is not None:
        before = step.before
        return words.move_sentence(names[step.seat], step.action, before.rules, before.to_call)
    name, after = names[step.seat], step.after
    if not after.live[step.seat]:
        return f"{does(name, 'run')} out of cards"
    if _ends_challenge(step):
        overtakes = after.strengths[step.seat] > strength_to_beat(step.before)
        return f"{does(name, 'take')} the lead" if overtakes else f"{does(name, 'tie')} the lead"
    return f"{does(name, 'turn')} a {'bonus card' if _earns_a_card(step) else 'card'}"


def sentences(steps: Sequence[Step], names: Sequence[str]) -> list[str]:
    """What to say at each step. A challenge is told at its last card, and is empty until then."""
    told, challenge = [], []
    for step in steps:
        if step.card is None:
            told.append(caption(step, names))
        elif step.seat is None:
            told.append(f"The up-card is {card_symbol(step.card)}.")
        else:
            challenge.append(step)
            told.append(_challenge(challenge, step.seat, names) if _ends_challenge(step) else "")
            if told[-1]:
                challenge = []
    return told


def ending(table: Table, names: Sequence[str]) -> str:
    scene = scene_of(table, names)
    return f"{scene.headline} {scene.holder}."


def paragraphs(steps: Sequence[Step], names: Sequence[str]) -> Iterator[str]:
    """A line for each challenge, and an indented one for the betting that follows."""
    told = zip(steps, sentences(steps, names), strict=True)
    for is_betting, group in itertools.groupby(told, lambda pair: pair[0].card is None):
        pairs = [pair for pair in group if pair[1]]
        if is_betting:
            first, last = pairs[0][0], pairs[-1][0]
            pot = f"Pot {last.after.pot:,}." if last.after.pot != first.before.pot else ""
            yield _wrapped("    ", [sentence for _, sentence in pairs], pot)
        else:
            for _, sentence in pairs:
                yield textwrap.fill(sentence, _WIDTH, subsequent_indent="  ")


def story(hand: Hand, title: str = "Hand") -> str:
    names, steps = words.display_names(hand.players), steps_of(hand)
    results = [
        f"{name} {words.chips_words(chips, signed=True)}"
        for name, chips in zip(names, hand.results, strict=True)
    ]
    return "\n".join(
        [
            f"{title}: {words.rules_words(hand.rules)}",
            _wrapped("From seat 0: ", names, f"Each antes {hand.rules.ante:,}."),
            *paragraphs(steps, names),
            ending(steps[-1].after, names),
            _wrapped("Results: ", results),
        ]
    )


def _wrapped(lead_in: str, phrases: Sequence[str], last: str = "") -> str:
    glued = [phrase.replace(" ", _GLUE) for phrase in (*phrases, last)]
    text = f"{', '.join(glued[:-1])}. {glued[-1]}"
    lines = textwrap.wrap(text, _WIDTH, initial_indent=lead_in, subsequent_indent="    ")
    return "\n".join(lines).replace(_GLUE, " ")


def _ends_challenge(step: Step) -> bool:
    return not step.after.is_chance or step.after.turner != step.seat


def _earns_a_card(step: Step) -> bool:
    return step.after.stock_left < step.before.stock_left


def _challenge(steps: Sequence[Step], seat: int, names: Sequence[str]) -> str:
    before, after, name = steps[0].before, steps[-1].after, names[seat]
    cards = " ".join(card_symbol(step.card) for step in steps if step.card)
    if bonus := sum(map(_earns_a_card, steps)):
        cards += f" (earning {'an extra card' if bonus == 1 else f'{bonus} extra cards'})"
    strength, target = after.strengths[seat], strength_to_beat(before)
    hand, same_words = hand_phrase(strength), hand_words(strength) == hand_words(target)

    if strength > target:
        verb, rest = "lead", f"with {hand}" + ", on a kicker" * same_words
    elif after.live[seat]:
        verb, rest = "tie", f"the lead with {hand}"
    elif strength == target:
        verb, rest = "bust", f"with {hand}, as a tie is not enough"
    else:
        rival = "the up-card" if unbeaten_up_card(before) else hand_phrase(target)
        verb, rest = "bust", f"with {hand}, short of {'a kicker' if same_words else rival}"
    text = f"{does(name, 'turn')} {cards} and{does(name, verb).removeprefix(name)} {rest}."
    for other, (was_live, is_live) in enumerate(zip(before.live, after.live, strict=True)):
        if was_live and not is_live and other != seat:
            text += f" {does(names[other], 'are')} out, with no cards left."
    return text
