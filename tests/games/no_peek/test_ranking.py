"""Hand strength, against the textbook, phevaluator and brute force."""

import itertools
import random
from collections import Counter

import numpy as np
import pytest
from phevaluator import evaluate_cards

import reference_engine
from nopeek_env import Rules, hand_strength
from nopeek_env.core.errors import InputError
from nopeek_env.games.no_peek.engine import ranking

pytestmark = pytest.mark.rules

DECK = Rules().deck


def assert_same_order(ours, theirs):
    """Equal on one side is equal on the other, and higher is higher."""
    pairs = sorted(set(zip(ours, theirs, strict=True)))
    for lower, higher in itertools.pairwise(pairs):
        assert lower[0] < higher[0]
        assert lower[1] < higher[1]


def random_hands(sizes, count, seed):
    """From the whole deck, and from parts of it that make rare hands common."""
    generator = random.Random(seed)
    for _ in range(count):
        size = generator.choice(sizes)
        ranks = generator.sample(reference_engine.RANKS, generator.choice([4, 6, 9, 13]))
        suits = generator.choice(["c", "dh", "cds", "cdhs"])
        part = [card for card in DECK if card[0] in ranks and card[1] in suits]
        yield generator.sample(part if len(part) >= size else DECK, size)


def test_all_five_card_hands_give_the_textbook_counts():
    hands = map(sum, itertools.combinations([1 << card for card in range(52)], 5))
    strengths = Counter(map(ranking.strength, hands, itertools.repeat(0)))
    categories = np.array(list(strengths)) >> ranking.CATEGORY_SHIFT
    counts = np.bincount(categories, list(strengths.values())).tolist()
    assert counts == [1_302_540, 1_098_240, 123_552, 54_912, 10_200, 5_108, 3_744, 624, 40]
    assert len(strengths) == 7_462


def test_phevaluator_agrees_on_five_six_and_seven_cards():
    hands = list(random_hands([5, 6, 7], 30_000, seed=0))
    ours = [hand_strength(hand) for hand in hands]
    assert_same_order(ours, [-evaluate_cards(*hand) for hand in hands])
    assert {each >> ranking.CATEGORY_SHIFT for each in ours} == set(range(9))


def test_wild_and_natural_hands_of_any_length_rank_as_brute_force_does():
    generator, ours, theirs = random.Random(1), [], []
    short, long = random_hands(range(8), 9_000, seed=2), random_hands(range(8, 14), 300, seed=3)
    for hand in itertools.chain(short, long):
        ranks = [card[0] for card in hand] + ["3"]
        wild_ranks = "".join(generator.choices(ranks, k=generator.choice([0, 1, 1, 2, 3])))
        ours.append(hand_strength(hand, wild_ranks))
        theirs.append(reference_engine.strength(hand, wild_ranks))
    assert_same_order(ours, theirs)
    assert {each >> ranking.CATEGORY_SHIFT for each in ours} == set(range(10))


def test_one_wild_is_worth_the_best_of_all_52_cards():
    naturals = [card for card in DECK if card[0] != "3"]
    generator = random.Random(4)
    for _ in range(60):
        hand = generator.sample(naturals[:24], generator.randint(0, 5))
        best = max(reference_engine.strength([*hand, card]) for card in DECK)
        assert reference_engine.strength([*hand, "3s"], "3") == best


@pytest.mark.parametrize(
    ("better", "worse"),
    [
        ("2c", ""),
        ("Kh 2c", "Ks"),
        ("Ah", "Ks Qs Js"),
        ("2c 2d", "Ah Ks Qs Js 9s"),
        ("Ac Ad", "2c 2d 4h"),
        ("2c 2d 4c 4d", "Ac Ad Kc Qc Jc"),
        ("2c 2d 2h 2s", "Ac Ad Ah Kc Kd"),
        ("2c 2d", "Ah Kh Qh Jh"),  # Straights and flushes need five cards.
        ("Ah 2c 3d 4d 5d", "Ac Ad Ah"),
        ("2h 3c 4d 5d 6d", "Ah 2c 3d 4d 5d"),
        ("2c 2d", "Qh Kc Ad 2d 3d"),  # No straight goes round the corner.
    ],
)
def test_the_better_hand_ranks_higher(better, worse):
    assert hand_strength(better) > hand_strength(worse)


@pytest.mark.parametrize(
    ("wild", "natural"),
    [
        ("3h", "As"),
        ("3h 9d", "As Ad"),
        ("3h 2c", "2d 2h"),
        ("3h Ah Jh 7h 2h", "Ac Kc Jc 7c 2c"),  # A flush needs five different ranks.
        ("3h 9d 4c 5d 6h", "4c 5d 6h 7s 8s"),
    ],
)
def test_a_wild_hand_equals_the_natural_one(wild, natural):
    assert hand_strength(wild, "39") == hand_strength(natural)


def test_five_of_a_kind_is_the_top_hand():
    assert hand_strength("2c 2d 2h 2s 3h", "3") > hand_strength("Ah Kh Qh Jh Th")
    assert hand_strength(DECK, "39") == hand_strength("Ac Ad Ah As 3h", "3")


def test_suits_and_a_sixth_card_never_break_a_tie():
    assert hand_strength("Kh 9d") == hand_strength("Ks 9c")
    assert hand_strength("Ah Ks 9d 7c 5c 3h") == hand_strength("Ac Kd 9s 7h 5h")


@pytest.mark.parametrize("typed", ["Th", "th", "TH", "10h", "10H", "T♥", "10♥\ufe0f", " T♡ "])
def test_a_card_may_be_typed_in_many_ways(typed):
    assert hand_strength([typed, "Ah", "Kh", "Qh", "Jh"]) == hand_strength("As Ks Qs Js Ts")


@pytest.mark.parametrize(
    ("cards", "wild_ranks", "message"),
    [
        (["Kx"], "", "'Kx' is not a card"),
        (["1h"], "", "'1h' is not a card"),
        ([7], "", "7 is not a card"),
        (None, "", "expected a list of cards"),
        (["Kh", "k♥"], "", "Kh is repeated"),
        (["Kh"], "1", "wild_ranks must be ranks"),
    ],
)
def test_bad_cards_are_refused_by_name(cards, wild_ranks, message):
    with pytest.raises(InputError, match=message):
        hand_strength(cards, wild_ranks)
