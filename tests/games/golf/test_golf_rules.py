"""Golf's rules, on stacked deals, and against a plain second engine."""

import itertools
import pickle

import numpy as np
import pytest

from nopeek_env import golf_env, load_bot
from nopeek_env.core.cards import CARD_NAMES
from nopeek_env.games.golf.dealer import GolfDealer, margins
from nopeek_env.games.golf.engine.position import POSITION
from nopeek_env.golf import GolfAction, GolfBatchEnv, GolfRules, GolfTables

pytestmark = pytest.mark.rules

STOCK, TAKE, DISCARD = GolfAction.DRAW_STOCK, GolfAction.TAKE_DISCARD, GolfAction.DISCARD
POINTS = dict(zip("A23456789TJQK", (1, -2, 3, 4, 5, 6, 7, 8, 9, 10, 10, 10, 0), strict=True))
GRIDS = ["Ac 3c 5c 7c 9c Jc", "Ad 3d 5d 7d 9d Jd", "Ah 3h 5h 7h 9h Jh", "As 3s 5s 7s 9s Js"]


def plain_score(grid):
    columns = [(grid[column][0], grid[column + 3][0]) for column in range(3)]
    return sum(POINTS[top] + POINTS[bottom] for top, bottom in columns if top != bottom)


def play(env, *actions):
    for action in actions:
        env.step(action)
    return env.table


def opened(grids=GRIDS[:2], stock="Kc", **rules):
    """A stacked hole in which everyone has turned up slots 0 and 1."""
    env = golf_env(num_players=len(grids), **{"holes": 1} | rules)
    env.reset(seed=0, options={"deal": grids, "stock": stock})
    play(env, *[0, 1] * len(grids))
    return env


def stand_pat(grids, **rules):
    env = opened(grids, stock=None, max_turns=1, **rules)
    play(env, *[STOCK, DISCARD] * len(grids))
    return env


@pytest.mark.parametrize(("rank", "points"), POINTS.items())
def test_each_rank_scores_its_points(rank, points):
    first, second, third = [other for other in "K456" if other != rank][:3]
    grid = f"{rank}c {second}c {third}c {first}c {second}d {third}d"
    assert stand_pat([grid, GRIDS[3]]).table.scores[0] == points + POINTS[first]


@pytest.mark.parametrize(
    ("grid", "score"),
    [
        pytest.param("9c Kc Kd 9d Kh Ks", 0, id="a column of equal ranks scores 0"),
        pytest.param("2c Kc Kd 2d Kh Ks", 0, id="a column of twos scores 0"),
        pytest.param("2c 2d 2h Kc Kd Kh", -6, id="twos in a row each count"),
        pytest.param("9c 9d Kc Kd Kh Ks", 18, id="equal ranks in a row do not cancel"),
        pytest.param("Tc Jc Qc Jd Qd Td", 60, id="equal points are not equal ranks"),
    ],
)
def test_columns(grid, score):
    assert stand_pat([grid, GRIDS[3]]).table.scores[0] == score


def test_six_random_cards_average_30_84():
    batch = GolfBatchEnv(10_000, max_turns=1, observation="features")
    batch.reset(seed=0)
    for action in [0, 1] * 4 + [STOCK, DISCARD] * 4:
        step = batch.step(np.full(10_000, action))
    assert step.hole_done.all()
    assert step.scores.mean() == pytest.approx(30.84, abs=4 * step.scores.std() / 200)


def test_the_expected_score_of_a_new_grid_averages_30_84_exactly():
    env, expected = golf_env(num_players=2), []
    for rank in POINTS:
        others = [card for card in CARD_NAMES if card[1] != "s"]
        env.reset(options={"deal": [others[:6], others[6:12]], "stock": [rank + "s"]})
        expected.append(env.table.expected_scores[0])
    assert np.mean(expected) == pytest.approx(6 * 71 / 13 * 48 / 51)


def test_expected_scores_and_gains_match_brute_force():
    env = opened(["2c 9c 5c 7c 3c Jc", GRIDS[1]], stock="9h")
    table = play(env, TAKE)

    def expected(grid):
        total = 0.0
        for top, bottom in zip(grid[:3], grid[3:], strict=True):
            known = [card for card in (top, bottom) if card]
            hidden = itertools.permutations(table.unseen, 2 - len(known))
            columns = [[*known, *cards] for cards in hidden]
            total += np.mean([plain_score([a, "K", "K", b, "K", "K"]) for a, b in columns])
        return total

    grid = list(table.grids[0])
    assert table.expected_scores[0] == pytest.approx(expected(grid))
    gains = [expected(grid) - expected([*grid[:at], "9h", *grid[at + 1 :]]) for at in range(6)]
    batch = GolfTables.of([table])
    assert batch.gains[0, batch.held[0]] == pytest.approx(gains)


def test_the_top_stock_card_starts_the_discards_and_each_player_turns_up_any_two():
    env = golf_env(num_players=2)
    env.reset(options={"deal": GRIDS[:2], "stock": "Kc"})
    assert (env.table.discards, env.table.stock_left) == (("Kc",), 39)
    assert play(env, 4).legal_actions == (0, 1, 2, 3, 5)
    table = play(env, 2, 0, 3)
    assert table.grids == (
        (None, None, "5c", None, "9c", None),
        ("Ad", None, None, "7d", None, None),
    )
    assert (table.to_act, table.legal_actions) == (0, (STOCK, TAKE))


def test_a_swap_lays_the_card_face_up_and_discards_the_old_one():
    table = play(opened(stock="Kc Qh"), STOCK, 5, TAKE, 0)
    assert (table.grids[0][5], table.grids[1][0], table.discards) == ("Qh", "Jc", ("Kc", "Ad"))


def test_a_stock_card_may_be_discarded_but_a_taken_discard_may_not():
    env = opened(stock="Kc Qh")
    assert play(env, STOCK, DISCARD).discards == ("Kc", "Qh")
    assert play(env, TAKE).legal_actions == (0, 1, 2, 3, 4, 5)


def race(env, others):
    """Seat 0 turns up its four other cards while the rest discard what they draw."""
    for slot in (2, 3, 4):
        play(env, STOCK, slot, *[STOCK, DISCARD] * others)
    return play(env, STOCK, 5)


def test_the_hole_ends_as_soon_as_one_player_has_six_cards_up():
    table = race(opened(GRIDS[:3]), others=2)
    assert table.is_over
    assert table.went_out == 0
    assert [" ".join(grid) for grid in table.grids[1:]] == GRIDS[1:3]
    assert table.scores == tuple(map(plain_score, table.grids))


def test_last_turns_gives_everyone_else_exactly_one_more_turn():
    env = opened(GRIDS[:3], last_turns=True)
    assert race(env, others=2).to_act == 1
    assert play(env, STOCK, 2).to_act == 2
    assert play(env, STOCK, 2).is_over


def test_going_out_on_a_last_turn_earns_nobody_another():
    env = opened(GRIDS[:3], last_turns=True)
    for slot in (2, 3, 4, 5):
        table = play(env, STOCK, slot, STOCK, slot, STOCK, slot)
    assert (table.is_over, table.went_out) == (True, 0)


@pytest.mark.parametrize(
    ("players", "rules", "each"), [(2, {}, 50), (4, {}, 50), (3, {"max_turns": 2}, 2)]
)
def test_a_hole_that_reaches_the_turn_limit_is_scored_as_it_stands(players, rules, each):
    env = opened(GRIDS[:players], **rules)
    assert not play(env, *[STOCK, DISCARD] * (players * each - 1), STOCK).is_over
    table = play(env, DISCARD)
    assert (table.is_over, table.went_out, table.scores) == (True, None, (35,) * players)


def test_an_empty_stock_is_remade_by_shuffling_all_but_the_top_discard():
    env = opened(GRIDS)
    pile = play(env, *[STOCK, DISCARD] * 26, STOCK).discards
    last = env.table.held
    table = play(env, DISCARD)
    assert (table.discards, table.stock_left) == ((last,), 27)
    assert set(table.restocked) == set(pile)
    assert len(table.unseen) == 16
    chances = GolfTables.of([table]).stock_odds[0]
    assert chances * 27 == pytest.approx([sum(c[0] == r for c in pile) for r in "23456789TJQKA"])
    drawn = tuple(play(env, STOCK, DISCARD).discards[-1] for _ in range(27))
    assert set(drawn) == set(pile)
    assert drawn not in (pile, pile[::-1])


def test_the_deal_moves_left_and_the_lowest_total_wins():
    env = golf_env(num_players=3, holes=4, max_turns=1)
    env.reset(seed=0)
    starters, scores = [], []
    for _ in range(4):
        starters.append(env.table.to_act)
        assert play(env, *[0, 1] * 3).to_act == starters[-1]
        scores.append(play(env, *[STOCK, DISCARD] * 3).scores)
    assert starters == [0, 1, 2, 0]
    assert env.table.totals == tuple(np.sum(scores, axis=0))
    assert env.table.winners == (np.argmin(env.table.totals),)


def test_ties_share_the_win():
    assert stand_pat([*GRIDS[:2], "Th Jh Qh Js Qs Ts"]).table.winners == (0, 1)


def test_the_reward_is_the_opponents_mean_score_less_ones_own():
    env = stand_pat([GRIDS[0], "Kd Kh Ks 4d 4h 2s", "Th Jh Qh Js Qs Ts"])
    assert list(env.rewards.values()) == [-2.0, 41.5, -39.5]
    assert env.infos["player_1"]["scores"].tolist() == [35, 6, 60]


@pytest.mark.parametrize("players", [2, 3, 4])
@pytest.mark.parametrize("last_turns", [False, True])
def test_random_play_agrees_with_a_plain_engine(players, last_turns):
    generator = np.random.default_rng([players, last_turns])
    for _ in range(6):
        deck = [str(card) for card in generator.permutation(CARD_NAMES)]
        grids = [deck[6 * seat : 6 * seat + 6] for seat in range(players)]
        pile, stock = [deck[6 * players]], deck[6 * players + 1 :]
        env = opened(grids, pile + stock, last_turns=last_turns, max_turns=40)
        down, last_turn = [{2, 3, 4, 5} for _ in grids], 40 * players - 1
        # Players who seldom turn a card reach the remade stock and the turn limit.
        haste = generator.choice([0.02, 0.1, 1])
        for turn in itertools.count():
            seat, from_stock = turn % players, generator.random() < 0.8
            assert env.table.to_act == seat
            held = play(env, STOCK if from_stock else TAKE).held
            source = stock if from_stock else pile
            known_top = source[0] if from_stock else source[-1]
            assert held == known_top or (isinstance(stock, Remade) and from_stock)
            source.remove(held)
            slot = int(generator.integers(6 if generator.random() < haste else 2))
            if from_stock and generator.random() < 0.3:
                slot = DISCARD
            else:
                held, grids[seat][slot] = grids[seat][slot], held
                down[seat].discard(slot)
            pile.append(held)
            table = play(env, slot)
            if not down[seat]:
                last_turn = min(last_turn, turn + (players - 1) * last_turns)
            if turn == last_turn:
                break
            if not stock:
                stock, pile = Remade(pile[:-1]), pile[-1:]
            assert (table.discards, table.stock_left) == (tuple(pile), len(stock))
            assert [list(grid) for grid in table.grids] == [
                [None if slot in hidden else card for slot, card in enumerate(grid)]
                for grid, hidden in zip(grids, down, strict=True)
            ]
        assert table.is_over
        assert table.scores == tuple(map(plain_score, grids))


class Remade(list):
    """A stock whose order the plain engine cannot know."""


def test_play_does_not_change_the_next_holes_deal():
    def second_hole(*turn):
        env = golf_env(num_players=2, holes=2)
        env.reset(seed=3)
        play(env, 0, 1, 0, 1, *turn * 100)
        return play(env, 0, 1, 0, 1).grids

    assert second_hole(STOCK, DISCARD) == second_hole(TAKE, 0)


@pytest.mark.parametrize("rules", [{}, {"num_players": 2, "last_turns": True}])
def test_removing_luck_keeps_the_mean_and_cuts_the_noise(rules):
    dealer, bot = (
        GolfDealer(GolfRules(holes=1, **rules), 6000, run_outs=1),
        load_bot("heuristic", game="golf"),
    )
    dealer.reset(0)
    while len(live := np.flatnonzero(~dealer.over)):
        dealer.play(live, bot.act_batch(dealer.tables(live)))
    raw, luck_free = (
        dealer.info()["totals"],
        dealer.deals["luck_free"][:, : dealer.rules.num_players],
    )
    luck = (raw - luck_free).mean(axis=1)
    assert abs(luck.mean()) < 4 * luck.std() / len(luck) ** 0.5
    assert margins(luck_free).std() < 0.75 * margins(raw).std()


def test_equal_positions_are_equal_tables_and_pickle_alike():
    assert POSITION.itemsize == sum(POSITION[name].itemsize for name in POSITION.names)
    one = opened(GRIDS[:2], "Kc 2c").table
    other = opened(["Ac 3c Qs Qh Qd Qc", "Ad 3d 8s 8h 8d 8c"], "Kc 4h").table
    assert one == other
    assert hash(one) == hash(other)
    assert pickle.dumps(one) == pickle.dumps(other)
    with pytest.raises(AttributeError):
        one.turns = 3


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"num_players": 5}, "num_players must be a whole number from 2 to 4"),
        ({"num_players": 1}, "num_players must be"),
        ({"holes": 0}, "holes must be"),
        ({"holes": 2.5}, "holes must be"),
        ({"max_turns": 10**9}, "max_turns must be"),
        ({"last_turns": "no"}, "last_turns must be true or false"),
        ({"hole": 3}, "Did you mean 'holes'"),
        ({"preset": "classic"}, "Golf has no presets"),
        ({"rules": "classic"}, "Golf has no presets"),
        ({"reward": "chips"}, "Choose from: points, luck_free"),
        ({"observation": "card"}, "Did you mean 'cards'"),
        ({"illegal_action": "end"}, "Choose from: raise, nearest"),
        ({"render_mode": "text"}, "unknown render_mode"),
    ],
)
def test_bad_options_name_their_cause(options, cause):
    with pytest.raises(ValueError, match=cause):
        golf_env(**options)
