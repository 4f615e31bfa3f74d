"""What a person is told and asked in Golf."""

import pytest

from nopeek_env.core.display.words import card_symbol
from nopeek_env.golf import GolfAction, GolfRules
from nopeek_env.play.live_game import LiveGame


@pytest.fixture
def live():
    live = LiveGame(GolfRules(num_players=3, holes=2), ["heuristic"], seed=0)
    live.deal()
    return live


def test_a_golf_hint_names_what_to_type(live):
    advice, (_, answers) = live.advice(), live.prompts.question(live.table)
    assert advice.text.startswith("The lookahead bot would turn up card ")
    assert answers[advice.text[-2]] == advice.action


def test_golf_tells_each_swap_with_the_movers_own_cards(live):
    while live.awaits_person:
        live.act(live.table.legal_actions[0])
    told = live.prompts.narration(live.moves, live.names)
    swappers = set()
    for (after, before, action), sentence in zip(live.moves[1:], told, strict=True):
        if before.held and action != GolfAction.DISCARD:
            swappers.add(name := live.names[before.to_act])
            assert sentence.startswith(f"{name} put {card_symbol(before.held)} at ")
            assert sentence.endswith(f"and discarded {card_symbol(after.discards[-1])}")
    assert swappers == set(live.names)
