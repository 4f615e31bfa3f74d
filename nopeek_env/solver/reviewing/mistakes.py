"""Find which suspected mistakes are real, and price them.

The largest of many guesses are mostly errors. So the network only names suspects, play-outs choose
among them, and the chosen ones are priced by fresh play-outs that took no part in the choice.
"""

import dataclasses
import math
from collections.abc import Iterable, Mapping, Sequence

import numpy as np

from nopeek_env.arena.statistics import estimate, power_sums
from nopeek_env.core.engine.arrays import Floats
from nopeek_env.core.errors import whole_number
from nopeek_env.history.hand import Hand
from nopeek_env.solver.reviewing.decisions import Decision, price
from nopeek_env.solver.reviewing.play_outs import Choice, PlayOuts
from nopeek_env.solver.values.network import NetworkOrFile, load_network

BATCH = 32  # Play-outs. Every count below is in batches.
_SUSPECTS_PER_PLACE = 4
# In each heat: the batches for a suspect that is still in doubt, and how many go on for each place.
_HEATS = ((1, 2.0), (2, 1.4), (3, 1.0))
_PRICING_BATCHES = (4, 10)
_PRECISION = 0.25  # The margin to aim for, as a share of the cost.
# Somebody is waiting for one hand's review, so its suspects share smaller batches.
_MOST_IN_A_HAND, _SMALLEST_BATCH = 6, 8


def mistakes_in(
    hand: Hand, seat: int, *, network: NetworkOrFile = None, seed: int = 0
) -> list[Decision]:
    """A seat's mistakes in one finished hand, in the order that it made them.

    Those that the solver cannot reach are played out, and the costliest six of them are given.
    """
    seat, values = whole_number("seat", seat, 0, hand.rules.num_players - 1), load_network(network)
    priced = price([hand], values, seat)
    suspects = priced.suspects([hand], [1]) if priced else []
    guesses = shortlist([each for each in suspects if not each.exact], _MOST_IN_A_HAND)
    shared = _MOST_IN_A_HAND * _SMALLEST_BATCH // max(len(guesses), 1)
    batch = min(max(shared, _SMALLEST_BATCH), BATCH)
    found = costliest(guesses, _MOST_IN_A_HAND, PlayOuts(values, seed), batch)
    found += [each for each in suspects if each.exact]
    order = [each.table for each in suspects]
    return sorted(found, key=lambda each: order.index(each.table))


def shortlist(suspects: Iterable[Decision], places: int) -> list[Decision]:
    """Those that are worth keeping for a list with so many places."""
    ranked = _by_cost(suspects)
    exact, guesses = [each for each in ranked if each.exact], dict[object, Decision]()
    for each in ranked:  # Early positions recur, and one price would fill the list.
        if not each.exact:
            guesses.setdefault((each.players[each.seat], _choice(each)), each)
    room = _SUSPECTS_PER_PLACE * (places + 1) if places else 0
    return exact[:places] + [*guesses.values()][:room]


def costliest(
    suspects: Sequence[Decision], places: int, play_outs: PlayOuts, batch: int = BATCH
) -> list[Decision]:
    chosen = _choose(suspects, places, play_outs, batch)
    counts = {}
    for each, samples in chosen.items():
        if not each.exact:
            cost, margin = _estimate(each, samples)
            enough = len(samples) * (margin / (_PRECISION * cost)) ** 2 / batch
            counts[_choice(each)] = batch * int(np.clip(enough, *_PRICING_BATCHES))
    fresh = play_outs.costs(counts, "pricing mistakes")
    priced = [each for each in chosen if each.exact]
    for each, samples in chosen.items():
        if not each.exact:
            cost, margin = _estimate(each, np.concatenate([samples, fresh[_choice(each)]]))
            if cost > margin:  # A good player leaves places to spare, for merely lucky suspects.
                priced.append(_priced(each, fresh[_choice(each)]))
    return _by_cost(each for each in priced if each.cost > 0)


def _choose(
    suspects: Sequence[Decision], places: int, play_outs: PlayOuts, batch: int
) -> dict[Decision, Floats]:
    """At most one better action for each decision, with the play-outs that spoke for it."""
    samples = {each: np.empty(0) for each in suspects}
    in_doubt = [each for each in suspects if not each.exact]
    for heat, (batches, per_place) in enumerate(_HEATS, 1):
        counts = dict.fromkeys(map(_choice, in_doubt), batches * batch)
        more = play_outs.costs(counts, f"choosing mistakes, {heat} of {len(_HEATS)}")
        for each in in_doubt:
            samples[each] = np.concatenate([samples[each], more[_choice(each)]])
        found = {each: _estimate(each, samples[each]) for each in samples}
        # Only those that are clearly no mistake leave early. At the end, doubt counts against one.
        is_last = heat == len(_HEATS)
        scores = {
            each: cost - is_last * margin / 2
            for each, (cost, margin) in found.items()
            if (cost - margin / 2 if is_last else cost + margin) > 0
        }
        leaders, going_on = _leaders(scores), math.ceil(per_place * places)
        bar = scores[leaders[going_on - 1]] if len(leaders) > going_on else -math.inf
        kept = leaders[:going_on] if is_last else [each for each in scores if scores[each] >= bar]
        samples = {each: samples[each] for each in kept}
        runner_up = max(scores[leaders[places]], 0) if len(leaders) > places else 0
        in_doubt = [
            each for each in kept if not each.exact and found[each][0] - found[each][1] <= runner_up
        ]
    return samples


def _leaders(scores: Mapping[Decision, float]) -> list[Decision]:
    """The best action for each decision, highest score first."""
    best: dict[object, Decision] = {}
    for each in sorted(scores, key=lambda each: -scores[each]):
        best.setdefault((each.hand, each.table), each)
    return list(best.values())


def _estimate(suspect: Decision, samples: Floats) -> tuple[float, float]:
    if suspect.exact:
        return suspect.cost, 0.0
    return estimate(power_sums(samples), swing=suspect.table.rules.bet_sizes[-1])


def _priced(suspect: Decision, samples: Floats) -> Decision:
    cost, margin = _estimate(suspect, samples)
    ci95 = cost - margin, cost + margin
    return dataclasses.replace(suspect, cost=cost, ci95=ci95, play_outs=len(samples))


def _choice(suspect: Decision) -> Choice:
    return Choice(suspect.table, suspect.played, suspect.best)


def _by_cost(decisions: Iterable[Decision]) -> list[Decision]:
    return sorted(decisions, key=lambda each: (-each.cost, each.hand))
