"""`nopeek odds`: typed tables against played ones, its figures, and its refusals."""

import itertools
import json

import numpy as np
import pytest

from core_helpers import MIXES, decision_points, search
from nopeek_env import Action, Rules, Tables, hand_strength
from nopeek_env.core.errors import InputError
from nopeek_env.solver import endgame, solve
from nopeek_env.solver.described_table import Description, described_table
from nopeek_env.solver.odds import equities
from solver_helpers import nopeek

LATE = ("Kh 9d 9c 2s 5h 7d", "4c As Ad Jc 3h")
GAMES = MIXES | {
    "five_card": Rules(3, 5, bet_sizes=(2, 5)),
    "ties": Rules(3, 3, num_ranks=3, split_ties=True),
}


def odds(*words):
    return json.loads(nopeek("odds", *words, "--run-outs", 100_000, "--json").stdout)


def description(table):
    """What a careful player would type, but with each hand backwards."""
    rules, late = table.rules, []
    for cards, left in zip(table.showing, table.cards_left, strict=True):
        earned = len(cards) + left - rules.cards_per_player
        late += [card for card in cards if card[0] in rules.bonus_ranks][earned:]
    return Description(
        hands=[" ".join(cards[::-1]) or "-" for cards in table.showing],
        folded=[seat for seat, live in enumerate(table.live) if not live],
        up_card=table.up_card,
        no_bonus=late,
        seat=table.to_act,
        pot=table.pot,
        to_call=table.to_call,
        bets=rules.max_raises + 1 - table.bets_left,
        behind=sum(table.yet_to_act) - 1,
    )


@pytest.mark.parametrize("name", GAMES)
def test_any_table_from_play_can_be_typed_and_is_worth_the_same(name):
    played = decision_points(GAMES[name], tables=10, steps=60)
    typed = [described_table(GAMES[name], description(table)) for table in played]
    facts = ("strengths", "cards_left", "stock_left", "unseen", "live", "leader", "yet_to_act")
    for real, rebuilt in zip(played, typed, strict=True):
        for fact in (*facts, "pot", "to_act", "to_call", "bets_left"):
            assert getattr(rebuilt, fact) == getattr(real, fact), (fact, real)
        assert rebuilt.showing == tuple(cards[::-1] for cards in real.showing)

    def gains_over_folding(tables):
        batch = Tables.of(tables)
        put_in = batch.committed[np.arange(len(batch)), batch.to_act]
        return endgame(batch).values + put_in[:, None]

    def owed(table):
        return [max(table.committed) - each for each in np.compress(table.live, table.committed)]

    # A description gives one price, and after a raise a third player may owe less.
    told = [owed(real) == owed(rebuilt) for real, rebuilt in zip(played, typed, strict=True)]
    assert np.mean(told) > 0.5
    np.testing.assert_allclose(
        gains_over_folding(typed)[told], gains_over_folding(played)[told], atol=1e-9
    )


@pytest.mark.parametrize(
    ("moves", "options"),
    [
        ("Kh check check check 4c As", {}),
        ("Kh bet call call 4c As bet", {"to_call": 2}),
        ("Kh check check check 4c As check check", {"seat": 0}),
        ("Kh check check check 4c As check bet call", {"seat": 1, "to_call": 2}),
    ],
)
def test_the_defaults_give_the_simplest_round_that_fits(moves, options):
    real = search(Rules(3), moves)
    assert described_table(Rules(3), Description(["Kh", "4c As"], pot=real.pot, **options)) == real


def test_exact_equity_is_a_count_of_every_deal():
    mine, theirs = (hand.split() for hand in LATE)
    unseen = set(Rules().deck) - {*mine, *theirs}
    my_hands = {card: hand_strength([*mine, card]) for card in unseen}
    shares = [
        (1 + np.sign(my_hands[card] - strength)) / 2
        for pair in itertools.combinations(unseen, 2)
        for strength in [hand_strength([*theirs, *pair])]
        for card in unseen - set(pair)
    ]
    found = odds(*LATE)
    assert (found["exact"], found["advice"], found["pot"]) == (True, None, None)
    assert found["equity"] == pytest.approx([np.mean(shares), 1 - np.mean(shares)], abs=1e-9)


def test_the_error_bar_covers_the_truth_about_as_often_as_it_says():
    table = described_table(Rules(2), Description(LATE))
    truth = equities(table, 100_000, 0).shares[0]
    samples = [equities(table, 2000, seed) for seed in range(1000)]
    assert not any(each.exact for each in samples)
    assert 930 <= sum(low <= truth <= high for each in samples for low, high in each.ci95[:1]) < 975


def test_a_printed_margin_reaches_the_far_end_of_its_interval():
    assert nopeek("odds", "Kh", "As", "--run-outs", 1).stdout.count("% ± 79.35") == 2


def test_exact_advice_is_the_solution_counted_from_a_fold():
    table = search(MIXES["mini"], "Jc check bet")
    values = solve("mini").action_values(table)
    advice = odds("Jc", "--preset", "mini", "--pot", 4, "--to-call", 2, "--seat", 0)["advice"]
    assert (advice["action"], advice["exact"], advice["adviser"]) == ("fold", True, None)
    assert advice["values"] == pytest.approx(
        {Action(action).name.lower(): value + 1 for action, value in values.items()}
    )


def test_beyond_the_solver_an_adviser_speaks_and_is_named():
    words = ("odds", "Kh", "4cAs", "-", "--pot", 11, "--price", 2, "--run-outs", 10_000)
    text = nopeek(*words, "--adviser", "maniac").stdout
    assert "Seat 2 has 2 to call in a pot of 11 (pot odds 15.4%), with 1 to act behind." in text
    assert "Advice: raise by 2 (the maniac bot's; not exact)" in text
    assert text.count("% ± ") == 3
    with pytest.warns(UserWarning, match="comes from equity instead.*too early to solve"):
        assert "raise by 2 (the equity bot's" in nopeek(*words, "--adviser", "optimal").stdout


@pytest.mark.parametrize("typed", ["KhTd", "kh,10D", " K♥\ufe0f10♦\ufe0f ", "KH; td", "K♡\u00a0T♢"])
def test_cards_read_as_people_type_them(typed):
    assert odds(typed, "")["showing"] == [["Kh", "Td"], []]


def test_there_is_a_seat_for_each_hand_unless_the_rules_say_more():
    assert len(odds("Kh")["equity"]) == 2
    assert len(odds("Kh", "As", "-", "--preset", "baseball")["equity"]) == 3
    assert len(odds("Kh", "--players", 5)["equity"]) == 5


def test_a_seat_that_is_behind_with_no_cards_is_out_unasked():
    found = odds("2c 3c", "Kh", "Qs", "--rule", "cards_per_player=2")
    assert (found["live"], found["equity"][0]) == ([False, True, True], 0)


def test_a_tie_in_mid_challenge_has_equities():
    assert odds("Kh", "Ks", "--rule", "cards_per_player=2")["equity"] == pytest.approx([0.5, 0.5])


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("Kh Kh", "Kh is repeated"),
        ("Kh As --up-card As", "As is repeated"),
        ("Kx As", "'Kx' is not a card"),
        ("- -", "no card is showing"),
        ("2c As --preset mini", "2c is not in a deck of 4 ranks"),
        ("2c3c4c As --rule cards_per_player=2", "seat 0 shows 3 cards, but was dealt 2"),
        ("2c 3c 4c 5c 6c 7c 8c 9c", "join each seat's cards"),
        ("2c 3c 4c --players 2", "3 hands, for 2 players"),
        ("Kh Ks --pot 2", "seats 0 and 1 tie"),
        ("Kh Ks --rule cards_per_player=1", "seats 0 and 1 tie"),
        ("Kh Ks --rule cards_per_player=1 --rule split_ties=true", "share the pot"),
        ("Kh As --folded 0", "only seat 1 is still in"),
        ("Kh As --folded 2", "--folded must be a whole number from 0 to 1"),
        ("Kh As - --folded 0 --seat 0 --pot 3", "seat 0 is out"),
        ("Kh As --seat -1 --pot 3", "--seat must be"),
        ("Kh As --to-call 2", "needs the pot too"),
        ("Kh As --pot 3 --to-call 2", "at least 4, not 3"),
        ("Kh As --pot 99999999999999999999", "--pot must be"),
        ("Kh As --pot 20 --to-call 5", "--rule bet_sizes=5"),
        ("Kh As --pot 20 --to-call 2 --bets 5", "--bets must be a whole number from 1 to 4"),
        ("Kh As --pot 20 --to-call 2 --behind 1", "--behind must be"),
        ("Kh --rule up_card=true", "--up-card CARD go together"),
        ("Kh --up-card Ks", "nobody has beaten the up-card"),
        ("4c4d4h 4s --preset baseball --players 7", "--no-bonus must name 1 of"),
        ("Kh --no-bonus Kh", "--no-bonus must name 0 of"),
        ("Kh --run-outs 0", "--run-outs must be"),
        ("Kh --adviser experd", "Did you mean 'expert'"),
    ],
)
def test_a_table_that_cannot_be_is_refused_with_the_cause(words, message):
    with pytest.raises(InputError, match=message):
        nopeek("odds", *words.split())
