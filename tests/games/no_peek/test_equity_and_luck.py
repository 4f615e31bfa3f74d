"""Equity against brute force, and the luck that is subtracted with it."""

import itertools
import random
import zlib

import gymnasium
import numpy as np
import pytest

import nopeek_env
import reference_engine
from core_helpers import (
    EVERY_OPTION,
    MIXES,
    deal_of,
    decision_points,
    pick_action,
    pick_actions,
    playable_deal,
    search,
)
from nopeek_env import Action, BatchEnv, Rules, Table, Tables, hand_strength, load_bot
from nopeek_env.core.errors import InputError
from nopeek_env.games.no_peek.dealer import Dealer
from nopeek_env.games.no_peek.engine import ranking

pytestmark = pytest.mark.rules


def six_cards(players, cards, **options):
    return Rules(players, cards, num_ranks=3, num_suits=2, **options)


# Small enough that every estimate is exact, and that every deal can be played.
TINY = {
    "ties_bust": six_cards(3, 2),
    "ties_split": six_cards(3, 2, split_ties=True, bet_after_bust=False),
    "stock_runs_out": six_cards(2, 2, bonus_ranks="QK"),
    "stock_runs_out_for_three": Rules(3, 1, num_ranks=5, num_suits=1, bonus_ranks="TJK"),
    "wilds": six_cards(2, 2, wild_ranks="Q", bonus_ranks="K"),
    "up_card": six_cards(2, 2, up_card=True, bonus_ranks="Q"),
    "up_card_for_three": six_cards(3, 1, up_card=True, bonus_ranks="QK", split_ties=True),
}
SMALL = {
    "plain": Rules(2, 3, num_ranks=3, num_suits=3),
    "straights_and_flushes": Rules(2, 4, num_ranks=9, num_suits=1, bonus_ranks="8"),
    "emptying_stock": Rules(3, 2, num_ranks=4, num_suits=2, bonus_ranks="JQ", wild_ranks="K"),
}


def brute_force(hand, live, first):
    unseen = [card for pile in (*hand.piles, hand.stock) for card in pile]
    face_down = [len(pile) for pile in hand.piles]
    shares = reference_engine.exact_equity(
        hand.rules, hand.showing, face_down, live, unseen, len(hand.stock), first
    )
    return np.array(shares, float)


class CountedHand(reference_engine.Hand):
    """Adds up `pot × (equity after − equity before)` over the challenges."""

    luck = 0.0

    def _challenge(self, seat):
        live = self.live.copy()
        before = brute_force(self, live, seat)
        stayed_in = super()._challenge(seat)
        if self.rounds or not self.rules.up_card:
            self.luck = self.luck + self.pot * (brute_force(self, live, seat) - before)
        return stayed_in


@pytest.mark.parametrize("name", TINY | SMALL)
def test_exact_equity_equals_brute_force(name):
    rules, generator = (TINY | SMALL)[name], random.Random(0)
    env = nopeek_env.env(rules)
    for _ in range(12 if name in TINY else 3):
        deal = playable_deal(rules, generator)
        env.reset(options=deal)
        hand, rounds = reference_engine.Hand(rules, deal["deal"], deal["stock"]), 0
        while not hand.over:
            if name in TINY or hand.rounds > rounds:
                first = hand.next_challenger() or 0
                expected = brute_force(hand, hand.live, first)
                assert env.table.equity(100_000) == pytest.approx(expected, abs=1e-9)
            rounds, action = hand.rounds, pick_action(hand.legal_actions(), generator)
            env.step(action)
            hand.act(action)


@pytest.mark.parametrize("name", SMALL)
def test_sampled_equity_averages_to_the_exact_one(name):
    copies = 2_000
    for table in decision_points(SMALL[name], tables=3, steps=9)[::4]:
        samples = Tables.of([table] * copies).equity(run_outs=4)
        margin = 4.5 * samples.std(axis=0) / np.sqrt(copies) + 1e-9
        assert (abs(samples.mean(axis=0) - table.equity(100_000)) <= margin).all()


def shares_of(table, hands):
    strengths = np.array([hand_strength(hand, table.rules.wild_ranks) for hand in hands])
    winners = strengths * table.live == (strengths * table.live).max()
    return winners / winners.sum()


@pytest.mark.parametrize(
    "options",
    [{}, {"wild_ranks": "39"}, {"num_ranks": 6}, {"num_suits": 2}],
    ids=["classic", "wilds", "many_sets", "many_flushes"],
)
def test_run_outs_rank_long_hands_as_the_game_does(options):
    """They have a ranking of their own, which the small decks above hardly exercise."""
    rules, generator = Rules(num_players=2, **options), random.Random(0)
    checked = 0
    while checked < 150:
        table = Table.start(rules)
        while not table.is_over and sum(table.cards_left) > 1:
            chance = table.is_chance
            table = table.after_card(generator.choice(table.unseen)) if chance else table.after(0)
        if not table.is_over:
            seat, hands, outcomes = table.cards_left.index(1), list(table.showing), []
            for card in table.unseen:
                hands[seat] = (*table.showing[seat], card)
                outcomes.append(shares_of(table, hands))
            assert table.equity() == pytest.approx(np.mean(outcomes, axis=0), abs=1e-9)
            checked += 1


@pytest.mark.parametrize("name", ["classic", "baseball_for_seven"])
def test_sampled_equity_agrees_with_shuffling_a_whole_deck(name):
    rules, generator, deals = MIXES[name], random.Random(0), 3_000
    table, outcomes = search(rules, "Kh" + " check" * rules.num_players + " 7s 8s 7d"), []
    for _ in range(deals):
        cards = generator.sample(table.unseen, len(table.unseen))
        hands, stock = [list(hand) for hand in table.showing], table.stock_left
        for seat in np.roll(range(rules.num_players), -2):  # Seat 2 challenges next.
            due = table.cards_left[seat]
            while due:
                hands[seat].append(cards.pop())
                bonus = hands[seat][-1][0] in rules.bonus_ranks and stock > 0
                due, stock = due - 1 + bonus, stock - bonus
        outcomes.append(shares_of(table, hands))
    margin = 4 * np.std(outcomes, axis=0) / np.sqrt(deals)
    assert (abs(np.mean(outcomes, axis=0) - table.equity(200_000)) < margin).all()


def test_sampled_equity_is_even_before_any_card_is_turned():
    table = Table.start(Rules(num_players=7, wild_ranks="39"))
    assert table.equity(50_000) == pytest.approx([1 / 7] * 7, abs=0.007)


def test_equity_is_exact_where_that_is_no_dearer():
    table = search(Rules(num_players=2, cards_per_player=1), "Kh")
    wins, ties = 44, 3
    assert table.equity(51, seed=1)[0] == pytest.approx((wins + ties / 2) / 51)
    assert len({table.equity(50, seed=seed) for seed in range(8)}) > 1


@pytest.mark.parametrize("name", MIXES)
def test_equity_is_shared_among_the_live_seats_alone(name):
    tables = Tables.of(decision_points(MIXES[name], tables=10))
    equity = tables.equity(run_outs=33)
    assert equity.sum(axis=1) == pytest.approx(1)
    assert (equity[~tables.live] == 0).all()


@pytest.mark.parametrize("run_outs", [0, -1, 2.5, "many", 10**12])
def test_an_impossible_number_of_run_outs_is_refused(run_outs):
    with pytest.raises(InputError, match="run_outs"):
        Table.start(Rules()).equity(run_outs)


@pytest.mark.parametrize("name", TINY)
def test_luck_free_rewards_add_up_to_result_less_luck(name):
    rules, generator = TINY[name], random.Random(0)
    env = nopeek_env.env(rules, reward="luck_free")
    for _ in range(15):
        deal = playable_deal(rules, generator)
        env.reset(options=deal)
        hand, paid = CountedHand(rules, deal["deal"], deal["stock"]), np.zeros(rules.num_players)
        while not hand.over:
            action = pick_action(hand.legal_actions(), generator)
            env.step(action)
            hand.act(action)
            paid += list(env.rewards.values())
        assert paid == pytest.approx(np.array(hand.results, float) - hand.luck, abs=1e-9)


@pytest.mark.parametrize("name", TINY)
def test_luck_is_exactly_zero_on_average_over_every_deal(name):
    rules, lucks = TINY[name], []
    env = nopeek_env.env(rules, reward="luck_free")
    for cards in itertools.permutations(rules.deck):
        deal = deal_of(rules, cards)
        if reference_engine.Hand(rules, deal["deal"], deal["stock"]).needs_redeal:
            continue
        env.reset(options=deal)
        paid = np.zeros(rules.num_players)
        while not (table := env.table).is_over:
            # An arbitrary policy that looks at the cards, and folds now and then.
            choices = [*table.legal_actions, *table.legal_actions[:2] * 2]
            env.step(choices[zlib.crc32(repr(table).encode()) % len(choices)])
            paid += list(env.rewards.values())
        lucks.append(table.results - paid)
    assert np.mean(lucks, axis=0) == pytest.approx(0, abs=1e-9)
    assert np.std(lucks) > 0.1


@pytest.mark.parametrize(
    "rules", [MIXES["baseball_for_seven"], EVERY_OPTION], ids=["baseball", "every_option"]
)
def test_sampled_luck_is_unbiased(rules):
    dealer, bot = Dealer(rules, 8_000, run_outs=4), load_bot("heuristic")
    dealer.reset(seed=0)
    while len(tables := np.flatnonzero(~dealer.over)):
        dealer.play(tables, bot.act_batch(dealer.tables(tables)))
    luck = dealer.results(dealer.every_table) - dealer.standings(dealer.every_table)
    assert (abs(luck.mean(axis=0)) < 4 * luck.std(axis=0) / np.sqrt(len(luck))).all()


def test_removing_luck_changes_no_card_and_cuts_the_noise():
    envs = [BatchEnv(100, reward=reward) for reward in ("chips", "luck_free")]
    steps, generator = [env.reset(seed=0) for env in envs], np.random.default_rng(0)
    totals, playing = np.zeros((2, 100, 6)), np.ones(100, bool)
    while playing.any():
        actions = pick_actions(steps[0].action_mask, generator)
        steps = [env.step(actions) for env in envs]
        assert np.array_equal(steps[0].observation, steps[1].observation)
        totals[:, playing] += [step.rewards[playing] for step in steps]
        playing &= ~steps[0].done
    assert totals[1].std() < 0.6 * totals[0].std()


@pytest.mark.parametrize("name", ["classic", "mini", "baseball_for_seven"])
def test_sampled_equity_errs_no_more_than_independent_run_outs_would(name):
    copies, run_outs = 1500, 64
    for table in decision_points(MIXES[name], tables=2, steps=30)[::9]:
        many = Tables.of([table] * copies)
        singly = np.concatenate([many.equity(1, seed) for seed in range(8)]).var(axis=0)
        assert (many.equity(run_outs).var(axis=0) <= 1.3 * singly / run_outs + 1e-4).all()


@pytest.mark.parametrize("size", range(1, 8))
@pytest.mark.parametrize(("ranks", "suits"), [(13, 4), (4, 4), (13, 1), (7, 2)])
def test_hands_ranked_many_at_a_time_are_ranked_as_one_by_one(size, ranks, suits):
    deck = [13 * suit + rank % 13 for suit in range(suits) for rank in range(-1, ranks - 1)]
    dealt = np.random.default_rng(0).permuted(np.tile(deck, (3000, 1)), axis=1)[:, :size]
    cards, found = (1 << dealt).sum(axis=1), np.empty((1, len(dealt)), np.int32)
    by_suit = (cards >> 13 * np.arange(4)[:, None] & 0x1FFF).astype(np.int16)
    ranking.plain_strengths(by_suit[None], size, len(cards), found)
    assert found[0].tolist() == [ranking.strength(each, 0) for each in cards.tolist()]


@pytest.mark.parametrize("opponent", [None, "caller"], ids=["batch", "vector"])
def test_a_bot_that_acts_on_its_observations_sampling_error_gains_no_luck(opponent):
    """Were it paid by that sample, a bet would earn it the error too."""
    options = {"num_players": 2, "observation": "features", "reward": "luck_free"}
    if opponent:
        envs = gymnasium.make_vec("NoPeek-v0", 3000, opponents=opponent, seat=0, **options)
        shown, dealer = envs.reset(seed=0)[0][:, 0], envs._versus.dealer
    else:
        envs = BatchEnv(3000, **options)
        shown, dealer = envs.reset(0).observation[:, 0], envs._dealer
    true = dealer.tables(dealer.every_table).equity(4096)[:, 0]
    step = envs.step(np.where(shown > true, Action.BET, Action.CHECK))
    paid = step[1] if opponent else step.rewards[:, 0]
    fair = (shown > true) * (2 * (2 * true - 1) if opponent else 2 * (true - 1))
    assert np.mean(np.maximum(shown - true, 0)) > 0.005
    assert np.mean(paid - fair) == pytest.approx(0, abs=0.006)
