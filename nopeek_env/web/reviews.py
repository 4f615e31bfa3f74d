"""Reviews for the browser. They take seconds, so they are made beside the tables, not at them."""

import asyncio
import functools
from concurrent.futures import ThreadPoolExecutor

from nopeek_env.core.display.words import display_names
from nopeek_env.core.errors import whole_number
from nopeek_env.games.no_peek.render.scene import scene_of
from nopeek_env.history.hand import Hand
from nopeek_env.play.hand_review import review_hand
from nopeek_env.solver import Decision
from nopeek_env.solver.reports import position_facts
from nopeek_env.solver.reviewing.reports import mistake_sentence
from nopeek_env.solver.values.network import ValueNetwork
from nopeek_env.web.frames import Json, scene_json

_KEPT_REVIEWS = 64


class Reviews:
    """One at a time, on a thread that has `network` to itself. Those that wait hold no thread."""

    def __init__(self, network: ValueNetwork) -> None:
        self._network, self._thread = network, ThreadPoolExecutor(1)
        self._made = functools.lru_cache(_KEPT_REVIEWS)(self._make)

    async def of(self, hand: Hand, seat: int) -> Json:
        whole_number("seat", seat, 0, len(hand.players) - 1)
        return await asyncio.wrap_future(self._thread.submit(self._made, hand, seat))

    def _make(self, hand: Hand, seat: int) -> Json:
        found = review_hand(hand, seat, self._network)
        mistakes = list(map(_mistake_json, found.mistakes))
        return {"sentences": found.sentences, "mistakes": mistakes, "notes": found.notes}


def _mistake_json(mistake: Decision) -> Json:
    return {
        "sentence": mistake_sentence(mistake),
        "cost": mistake.cost,
        "ci95": mistake.ci95,
        "exact": mistake.exact,
        "facts": position_facts(mistake.table),
        "scene": scene_json(scene_of(mistake.table, display_names(mistake.players))),
    }
