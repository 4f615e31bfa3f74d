"""Tell a recorded hand from its seating to its results."""

from nopeek_env.core.display.words import display_names
from nopeek_env.games.no_peek.render.narration import GLUE, ending, paragraphs, wrapped
from nopeek_env.games.no_peek.render.words import chips_words, rules_words
from nopeek_env.history.hand import Hand
from nopeek_env.history.steps import steps_of


def story(hand: Hand, title: str = "Hand") -> str:
    names, steps = display_names(hand.players), steps_of(hand)
    results = ", ".join(
        f"{name}{GLUE}{chips_words(chips, signed=True)}"
        for name, chips in zip(names, hand.results, strict=True)
    )
    seating = f"{', '.join(names)}. Each antes {hand.rules.ante:,}."
    if hand.stacks:
        seating += f" Stacks: {'; '.join(f'{chips:,}' for chips in hand.stacks)}."
    return "\n".join(
        [
            f"{title}: {rules_words(hand.rules)}",
            wrapped("From seat 0: ", seating, names),
            *paragraphs(steps, names),
            ending(steps[-1].after, names),
            wrapped("Results: ", f"{results}.", names),
        ]
    )
