"""A match's figures are right on average, and its intervals mean what they say."""

import contextlib
import copy
import dataclasses
import itertools
import random
import tracemalloc

import numpy as np
import pytest
import scipy

from arena_helpers import BLOCK, MINI, TINY, TINY_FOR_THREE, Caller, GloballyRandom
from nopeek_env import Action, BatchBot, Rules, arena, load_bot
from nopeek_env.arena.statistics import bounded_interval, estimate, power_sums
from nopeek_env.core.cards import parse_card
from nopeek_env.core.errors import InputError
from nopeek_env.core.seeding import Purpose, streams
from nopeek_env.games.no_peek.dealer import Dealer
from nopeek_env.games.no_peek.match_tables import NoPeekMatchTables
from nopeek_env.history import read_hands

SEVEN_CARDS = Rules(num_players=2, cards_per_player=2, num_ranks=7, num_suits=1)
OPTIONS = {
    "num_players": {"num_players": 3},
    "cards_per_player": {"cards_per_player": 3},
    "num_ranks": {"num_ranks": 2, "num_suits": 3},
    "num_suits": {"num_ranks": 6, "num_suits": 1},
    "ante": {"ante": 7},
    "bet_sizes": {"bet_sizes": (1, 5)},
    "max_raises": {"max_raises": 0},
    "bet_after_bust": {"num_players": 3, "bet_after_bust": False},
    "open_fold": {"open_fold": False},
    "split_ties": {"num_players": 3, "split_ties": True},
    "up_card": {"up_card": True},
    "wild_ranks": {"wild_ranks": "Q"},
    "bonus_ranks": {"bonus_ranks": "QK"},
    "stack": {"num_players": 3, "stack": 4},
    "min_stack": {"stack": 2, "min_stack": 2},  # Unequal stacks have a test of their own.
    "pot_bets": {"stack": 20, "pot_bets": (1,)},
    "all_in_bet": {"stack": 9, "all_in_bet": True},
    "all_at_once": {"split_ties": True, "up_card": True, "wild_ranks": "Q", "bonus_ranks": "K"},
}


class Pushy(BatchBot):
    """Wagers the most it may when it leads, and folds to a bet once it is down to one card."""

    def act_batch(self, tables):
        wagers = tables.action_mask * np.arange(tables.rules.num_actions)
        wagers[:, [Action.CALL, Action.FOLD]] = 0
        cards_left = tables.cards_left[np.arange(len(tables)), tables.to_act]
        facing_a_bet = np.where(cards_left <= 1, Action.FOLD, Action.CALL)
        otherwise = np.where(tables.to_call > 0, facing_a_bet, Action.CHECK)
        pushes = (tables.leader == tables.to_act) & wagers.any(axis=1)
        return np.where(pushes, wagers.max(axis=1), otherwise)


def exact_value(a, b, rules):
    """Play every order of the deck that is not dealt again, from every seat, counting chips."""
    orders = list(itertools.permutations(map(parse_card, rules.deck)))
    dealt, values = Dealer(rules, len(orders)), []
    dealt.deals["cards"][:, : len(rules.deck)] = orders
    dealt.deals["stacked"] = len(rules.deck)
    playable = []
    for table in dealt.every_table[:, None]:
        with contextlib.suppress(InputError):
            dealt.deal(table)
            playable += table.tolist()
    playable = np.array(playable)
    for seat in range(rules.num_players):
        dealer = copy.deepcopy(dealt)
        while len(tables := playable[~dealer.over[playable]]):
            view = dealer.tables(tables)
            dealer.play(tables, np.where(view.to_act == seat, a.act_batch(view), b.act_batch(view)))
        values.append(dealer.results(playable)[:, seat].mean())
    return np.mean(values)


def test_every_rule_option_is_checked_for_bias():
    assert set(TINY.as_dict()) <= set(OPTIONS)


@pytest.mark.parametrize("option", OPTIONS)
def test_a_match_finds_the_exact_value_under_each_rule_option(option):
    rules, bots = dataclasses.replace(TINY, **OPTIONS[option]), (Pushy(), load_bot("maniac"))
    truth = exact_value(*bots, rules)
    result = arena.match(*bots, rules, hands=12_000, seed=1)
    for mean, (_, high) in ((result.mean, result.ci95), (result.raw_mean, result.raw_ci95)):
        assert abs(mean - truth) < 1.8 * (high - mean)  # 3.5 standard errors.
    assert result.ci95[1] - result.mean < 0.05 * (rules.ante + abs(truth))  # A bias would show.


@pytest.mark.parametrize(
    "options",
    [
        {"wild_ranks": "39", "bonus_ranks": "4"},
        {"up_card": True, "split_ties": True},
        {"stack": 20, "min_stack": 2},
    ],
    ids=["baseball", "up_card_and_split_ties", "side_pots"],
)
def test_sampled_luck_is_unbiased_on_a_full_deck(options):
    rules = Rules(num_players=3, cards_per_player=4, **options)
    match = NoPeekMatchTables(
        rules, streams(0, Purpose.DEALS, 3000), streams(0, Purpose.LUCK, 3000)
    )
    while len(tables := np.flatnonzero(match.dealer.to_act >= 0)):
        match.play(tables, Pushy().act_batch(match.dealer.tables(tables)))
    luck = match.outcome().raw - match.outcome().adjusted
    assert (abs(luck.mean(axis=0)) < 3.5 * luck.std(axis=0) / np.sqrt(len(luck))).all()


def test_intervals_cover_the_exact_value_nineteen_times_in_twenty():
    bots = Pushy(), load_bot("maniac")
    truth = exact_value(*bots, SEVEN_CARDS)
    intervals = [arena.match(*bots, SEVEN_CARDS, hands=300, seed=seed).ci95 for seed in range(300)]
    assert 0.92 <= np.mean([low <= truth <= high for low, high in intervals]) <= 0.98


def test_a_deal_with_its_rotations_is_one_sample(tmp_path):
    file = tmp_path / "hands.jsonl"
    result = arena.match("heuristic", "random", TINY_FOR_THREE, hands=2400, save_hands=file)
    hands = list(read_hands(file))
    assert (len(hands), result.hands, result.deals) == (2400, 2400, 800)
    assert [hand.players.index("heuristic") for hand in hands] == [0, 1, 2] * 800
    for rotations in zip(hands[::3], hands[1::3], hands[2::3], strict=True):
        for piles in zip(*(hand.cards for hand in rotations), strict=True):
            assert all(pile == max(piles, key=len)[: len(pile)] for pile in piles)

    chips = np.array([hand.results[hand.players.index("heuristic")] for hand in hands])
    by_deal = chips.reshape(-1, 3).mean(axis=1)
    assert result.raw_mean == pytest.approx(by_deal.mean())
    margin = result.raw_ci95[1] - result.raw_mean
    assert margin == pytest.approx(1.96 * by_deal.std(ddof=1) / np.sqrt(800), rel=0.05)


def test_results_by_seat_agree_with_the_saved_hands(tmp_path):
    file = tmp_path / "hands.jsonl"
    result = arena.match("heuristic", "random", TINY_FOR_THREE, hands=1200, save_hands=file)
    hands = list(read_hands(file))
    assert [each.seat for each in result.by_seat] == [0, 1, 2]
    for each in result.by_seat:
        chips = [hand.results[each.seat] for hand in hands[each.seat :: 3]]
        assert each.raw_mean == pytest.approx(np.mean(chips))
        assert np.ptp(each.raw_ci95) / 2 == pytest.approx(1.97 * np.std(chips) / 20, rel=0.05)
    assert np.mean([each.mean for each in result.by_seat]) == pytest.approx(result.mean)
    assert "seat   luck removed" in str(result)


def test_removing_luck_narrows_the_interval():
    result = arena.match("heuristic", "maniac", "heads_up", hands=1000)
    assert np.ptp(result.ci95) < np.ptp(result.raw_ci95) / 2


def test_a_bot_against_itself_is_too_close_to_call():
    result = arena.match("heuristic", "heuristic", MINI, hands=200)
    assert [bot.name for bot in result.bots] == ["heuristic", "heuristic #2"]
    assert result.ci95[0] < result.mean == pytest.approx(0, abs=1e-9)
    assert result.winner is None


def test_the_winner_is_named_from_either_side():
    for bots in itertools.permutations(["heuristic", "random"]):
        assert arena.match(*bots, MINI, hands=1000).winner == "heuristic"


def test_a_seed_decides_the_numbers():
    first, again, other = (
        arena.match("random", "equity", TINY, hands=99, seed=s) for s in (1, 1, 2)
    )
    assert first == again
    assert first.mean != other.mean
    assert first.hands == 100


def test_bots_that_use_the_global_generators_repeat_and_leave_them_alone():
    np.random.seed(5)
    before = random.getstate(), np.random.get_state()[1].tolist()
    first = arena.match(GloballyRandom(), "caller", TINY, hands=100)
    assert (random.getstate(), np.random.get_state()[1].tolist()) == before
    np.random.seed(6)
    assert arena.match(GloballyRandom(), "caller", TINY, hands=100) == first


def test_single_and_batched_bots_get_the_same_results():
    single, batched = (arena.match(bot, "maniac", TINY, hands=100) for bot in (Caller(), "caller"))
    assert (single.ci95, single.raw_ci95) == (batched.ci95, batched.raw_ci95)


def test_precision_stops_at_the_first_block_that_reaches_it():
    result = arena.match("random", "maniac", TINY, precision=0.05)
    shorter = arena.match("random", "maniac", TINY, hands=result.hands - BLOCK)
    assert np.ptp(result.ci95) / 2 <= 0.05 < np.ptp(shorter.ci95) / 2


def test_hands_cap_a_precision_with_a_warning():
    with pytest.warns(UserWarning, match="500 hands gave"):
        assert arena.match("random", "maniac", TINY, precision=1e-6, hands=500).hands == 500


def test_memory_does_not_grow_with_the_hands_played():
    def peak(blocks):
        tracemalloc.start()
        try:
            arena.match("caller", "caller", TINY, hands=blocks * BLOCK)
            return tracemalloc.get_traced_memory()[1]
        finally:
            tracemalloc.stop()

    peak(1)
    assert peak(40) - peak(2) < 38 * BLOCK * 2  # Under 2 bytes a hand.


@pytest.mark.parametrize(
    ("level", "freedom", "t"),
    [(0.95, 1, 12.706), (0.95, 4, 2.776), (0.99, 30, 2.750), (0.95, 10**5, 1.960)],
)
def test_light_tailed_samples_get_students_interval(level, freedom, t):
    samples = np.linspace(-1, 1, freedom + 1)
    error = samples.std(ddof=1) / np.sqrt(len(samples))
    assert estimate(power_sums(samples), 0, level)[1] / error == pytest.approx(t, abs=1e-3)


def test_one_large_sample_costs_degrees_of_freedom():
    samples = np.append(np.zeros(999), 1000)
    assert estimate(power_sums(samples), 0)[1] == pytest.approx(4.30, abs=0.02)  # t at 2.


@pytest.mark.parametrize(("wins", "games"), [(0, 2), (4, 4), (1, 4), (37, 100), (999, 1000)])
def test_games_that_are_won_or_lost_get_clopper_and_pearsons_interval(wins, games):
    chips = np.where(np.arange(games) < wins, 500.0, -100.0)
    shares = scipy.stats.binomtest(wins, games).proportion_ci()
    assert bounded_interval(power_sums(chips), -100, 500)[1] == pytest.approx(
        [600 * share - 100 for share in shares]
    )


@pytest.mark.parametrize("games", [2, 4, 30, 100])
@pytest.mark.parametrize("chances", [(0.2, 0, 0.8), (0.03, 0.97, 0), (0.6, 0.3, 0.1)])
def test_bounded_samples_are_covered_however_few_or_alike(games, chances):
    chips = np.array([-100.0, 3.0, 100.0])
    runs = np.random.default_rng(0).choice(chips, (games, 1000), p=chances)
    lows, highs = np.array([bounded_interval(sums, -100, 100)[1] for sums in power_sums(runs).T]).T
    assert np.mean((lows <= chips @ chances) & (chips @ chances <= highs)) >= 0.94


def test_equal_samples_never_claim_certainty():
    mean, margin = estimate(power_sums(np.full(100, 2.0)), swing=1)
    assert (mean, margin) == (2, pytest.approx(3 / 100, rel=0.02))


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"hands": 0}, "hands must be a whole number"),
        ({"hands": 1e3}, "hands must be a whole number"),
        ({"precision": 0}, "precision must be a number above 0"),
        ({"precision": float("nan")}, "precision must be a number above 0"),
        ({"timeout": -1}, "timeout must be a number above 0"),
        ({"workers": 10_000}, "workers must be a whole number"),
        ({"seed": -1}, "seed must be a whole number"),
        ({"on_fault": "ignore"}, "unknown on_fault"),
        ({"hand": 10}, "Did you mean 'hands'"),
        ({"out": ""}, "out must be a path"),
        ({"workers": 2, "scheduler": "tcp://127.0.0.1:1"}, "not both"),
    ],
)
def test_a_bad_option_is_refused_with_its_cause(options, cause):
    with pytest.raises(ValueError, match=cause):
        arena.match("caller", "caller", TINY, **options)


def test_bots_given_as_objects_or_drawing_from_random_play_alike_each_time():
    class Picks:
        def act(self, table):
            return random.choice(table.legal_actions)

    bots = load_bot("random"), Picks()
    first = arena.match(*bots, TINY, hands=50)
    random.random()
    assert arena.match(*bots, TINY, hands=50) == first


def test_precision_is_not_trusted_on_few_deals():
    assert arena.match("caller", "caller", TINY, precision=100).deals >= 1000
