"""Every way that the cards can fall in a two-player game, a card at a time."""

import enum
import functools
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from nopeek_env.core.engine.arrays import Flags, Floats, Ints, Record, Records
from nopeek_env.core.engine.bits import lowest_bit
from nopeek_env.core.engine.compiled import compiled
from nopeek_env.core.engine.rng import blend
from nopeek_env.core.layout import Layout
from nopeek_env.games.no_peek.dealer import Dealer
from nopeek_env.games.no_peek.engine import kernel
from nopeek_env.games.no_peek.engine.position import BETTING, CHECK, OVER, POSITION
from nopeek_env.games.no_peek.rules import Rules
from nopeek_env.games.no_peek.table import Table
from nopeek_env.solver.exact.betting import check_down, trace_round
from nopeek_env.solver.exact.symmetry import describe

# Where a card leads, if not to a position of the next layer.
ENDS, REDEALT = -1, -2

MAX_BRANCHES = 3_000_000
MAX_CHOICES = 300_000_000  # Actions at every node and level of every round, reachable or not.


class Detail(enum.IntEnum):
    """What tells two positions apart."""

    VALUE = 0  # Only what can change the result.
    SUITS = 1
    ORDER = 2  # The suits, and the order in which the cards came.


class Layer(NamedTuple):
    """Positions with equally many cards showing. Each opens a round, or awaits a card."""

    positions: Records
    children: Ints  # [position, unseen card]
    shares: Floats  # [position, unseen card]: seat 0's part of the pot, where the hand ends.


def expand(positions: Records, detail: Detail) -> tuple[Layer, Records]:
    """Turn one more card in every way. Gives this layer, and the next one's positions."""
    shape = len(positions), int(positions["unseen"][0]).bit_count()
    children, keys, cards = (np.zeros(shape, np.int64) for _ in range(3))
    shares = np.zeros(shape)
    _try_cards(positions, int(detail), children, keys, cards, shares)
    going_on: Flags = children >= 0
    _, first, children[going_on] = np.unique(keys[going_on], return_index=True, return_inverse=True)
    following = positions.take(np.nonzero(going_on)[0][first])
    _turn(following, cards[going_on][first])
    return Layer(positions, children, shares), following


def whole_layers(rules: Rules, detail: Detail) -> list[Layer] | None:
    """None if a best response over the tree would take too much memory."""
    betting = trace_round(rules)
    positions, layers = Table.start(rules).records(), list[Layer]()
    branches = choices = 0
    while len(positions):
        branches += len(positions) * (len(rules.deck) - len(layers))
        levels = len(layers) * int(betting.headroom[0]) + 1
        rounds = int(np.count_nonzero(positions["phase"] == BETTING))
        choices += 2 * levels * (len(positions) + rounds * betting.target.size)
        if branches > MAX_BRANCHES or choices > MAX_CHOICES:
            return None
        layer, positions = expand(positions, detail)
        layers.append(layer)
    return layers


@functools.lru_cache(maxsize=1)  # A trainer asks again at every evaluation.
def observed_layers(rules: Rules, observation: Layout) -> list[Layer] | None:
    """The tree, with positions merged if they, and all that can follow, look alike to both seats.

    A bot that sees nothing but this observation must play such positions alike.
    """
    layers = whole_layers(rules, Detail.SUITS)
    if layers is None:
        return None
    merged, kind_of = list[Layer](), np.zeros(0, np.int64)
    for positions, children, shares in reversed(layers):
        children[children >= 0] = kind_of[children[children >= 0]]
        futures = np.sort(4 * children + (2 * shares).astype(np.int64), axis=1)
        traits = [futures, positions["phase"][:, None], positions["to_act"][:, None]]
        (rounds,) = np.nonzero(positions["phase"] == BETTING)
        for seat in range(2):
            observers = np.full(len(rounds), seat)
            rows = observation.encode(positions.take(rounds), observers, rules)[0]
            traits.append(np.zeros((len(positions), 1), np.int64))
            traits[-1][rounds, 0] = _kinds(rows)[1]
        first, kind_of = _kinds(np.hstack(traits))
        merged.append(Layer(positions.take(first), children[first], shares[first]))
    return merged[::-1]


def _kinds(rows: NDArray[np.number]) -> tuple[Ints, Ints]:
    """The first row of each kind, and each row's kind."""
    whole = np.ascontiguousarray(rows).view(f"V{rows.shape[1] * rows.itemsize}")[:, 0]
    return np.unique(whole, return_index=True, return_inverse=True)[1:]


def pass_down(layer: Layer, chances: Floats, count: int) -> Floats:
    """The chance of each of the next layer's `count` positions, from those of this one's."""
    parents, _ = np.nonzero(layer.children >= 0)
    each_card = chances[parents] / layer.children.shape[1]
    return np.bincount(layer.children[layer.children >= 0], each_card, count).astype(np.float64)


def first_decisions(start: Table) -> tuple[Records, Floats]:
    """The different positions at which betting starts, and their chances given that it does."""
    positions, chances = start.records(), np.ones(1)
    found, weights = [], []
    while len(positions):
        layer, positions = expand(positions, Detail.VALUE)
        chances = pass_down(layer, chances, len(positions))
        betting = positions["phase"] == BETTING
        found.append(positions[betting])
        weights.append(chances[betting])
        positions, chances = positions[~betting], chances[~betting]
    joined = np.concatenate(weights)
    return np.concatenate(found, dtype=POSITION), joined / joined.sum()


def sample_deals(rules: Rules, deals: int, seed: int) -> list[Records]:
    """Two-player deals checked down: each challenge's positions, with the hands that it ended."""
    dealer = Dealer(rules, deals)
    dealer.reset(seed)
    tables, challenges = dealer.every_table, [dealer.positions.copy()]
    while len(tables):
        for _ in range(2):
            dealer.play(tables, np.full(len(tables), CHECK))
        challenges.append(dealer.positions.take(tables))
        tables = tables[~dealer.over[tables]]
    return challenges


def seat_0_share(finished: Records) -> Floats:
    """Its part of the pot, in two-player hands that are over."""
    shares: Floats = (finished["live"] & 1) / np.where(finished["live"] == 0b11, 2, 1)
    return shares


@compiled
def _key(position: Record, detail: int) -> int:
    key = blend(position.up_strength << 8 | position.phase << 4 | position.turner, 0)
    if detail == 0:
        return describe(position, 0, key)[0]
    key = blend(key, position.unseen)
    for seat in range(2):
        cards = position.showing[seat]
        key = blend(key, cards << 3 | position.cards_left[seat])
        while cards and detail == 2:
            key = blend(key, position.place[lowest_bit(cards)])
            cards &= cards - 1
    return key


@compiled
def _try_cards(
    positions: Records, detail: int, children: Ints, keys: Ints, cards: Ints, shares: Floats
) -> None:
    scratch = np.empty(2, POSITION)
    parent, child = scratch[0], scratch[1]
    for row in range(len(positions)):
        scratch[0] = positions[row]
        check_down(parent)
        unseen = parent.unseen
        for column in range(children.shape[1]):
            cards[row, column] = lowest_bit(unseen)
            unseen &= unseen - 1
            scratch[1] = parent
            kernel.turn_card(child, cards[row, column])
            if child.phase != OVER:
                keys[row, column] = _key(child, detail)
            elif child.up_strength:  # Still unbeaten, so nobody has acted.
                children[row, column] = REDEALT
            else:
                children[row, column] = ENDS
                shares[row, column] = (kernel.result(child, 0) + child.committed[0]) / child.pot


@compiled
def _turn(positions: Records, cards: Ints) -> None:
    for row in range(len(positions)):
        check_down(positions[row])
        kernel.turn_card(positions[row], cards[row])


@compiled
def decision_keys(positions: Records, keys: Ints) -> None:
    """Keys that are equal where the same seat has the same choice, worth the same."""
    for row in range(len(positions)):
        position = positions[row]
        round_so_far = position.bets << 16 | position.min_size << 8 | position.to_act
        keys[row] = blend(blend(_key(position, 0), round_so_far), position.pot)
