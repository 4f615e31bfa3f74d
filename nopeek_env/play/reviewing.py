"""Tell a person what they got wrong in one hand."""

from nopeek_env.bots.policy import untrained_rules
from nopeek_env.core.display.words import card_symbol
from nopeek_env.core.errors import InputError
from nopeek_env.history import Hand
from nopeek_env.solver import Decision, mistakes_in
from nopeek_env.solver.reviewing.reports import mistake_sentence
from nopeek_env.solver.values.network import shared_network

_UNTRAINED = (
    "Only decisions that can be solved exactly are reviewed, "
    "as the value network was not trained for these rules."
)


def review_sentences(hand: Hand, seat: int) -> list[str]:
    try:
        mistakes = mistakes_in(hand, seat)
    except InputError:
        return ["This hand cannot be reviewed: the solver cannot value play under these rules."]
    if untrained_rules(shared_network().weights, hand.rules):
        return [*(_told(each) for each in mistakes if each.exact), _UNTRAINED]
    return list(map(_told, mistakes)) or ["The review finds no mistake of yours in this hand."]


def _told(mistake: Decision) -> str:
    cards = " ".join(map(card_symbol, mistake.table.showing[mistake.seat])) or "no card"
    return f"Showing {cards}, with {mistake.table.pot:,} in the pot: {mistake_sentence(mistake)}"
