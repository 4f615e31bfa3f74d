"""Observations say everything that decides the future, and nothing about a face-down card."""

import itertools
import pickle
import random

import gymnasium
import numpy as np
import pytest

import nopeek_env
from core_helpers import (
    BASELINES,
    MIXES,
    deal_of,
    decision_points,
    pick_action,
    pick_actions,
    play,
    playable_deal,
    stacked,
)
from nopeek_env import Action, BatchEnv, Rules, Table, Tables, load_bot
from nopeek_env.core.cards import CARD_NAMES
from nopeek_env.games.no_peek.observation import LAYOUTS, equity_memo
from nopeek_env.games.no_peek.rules_record import chip_unit

pytestmark = pytest.mark.rules


def read(row, layout, players):
    """An observation by field name; a field that repeats has an entry for each block."""
    fields, values = LAYOUTS[layout].fields(players), {}
    starts = np.cumsum([field.size for field in fields])[:-1]
    for field, part in zip(fields, np.split(row, starts), strict=True):
        values.setdefault(field.name, []).append(part.item() if field.size == 1 else part)
    return values


def test_the_cards_observation_starts_from_the_observers_seat():
    env = stacked("Kh 2c 3c", "Qs 9h 9d", "5c 5d 5h")
    play(env, "bet call call bet")
    seen, chip = read(env.observe("player_2")["observation"], "cards", 3), 1 / chip_unit(env.rules)
    assert (seen["pot"], seen["price"]) == ([11 * chip], [2 * chip])
    assert seen["committed"] == [3 * chip, 3 * chip, 5 * chip]
    assert seen["leader"] == seen["turned_last"] == [0, 0, 1]
    assert (seen["to_act"], seen["yet_to_act"]) == ([1, 0, 0], [1, 1, 0])
    assert seen["cards_left"] == pytest.approx([3 / 7, 2 / 7, 0])
    cards = [{env.rules.deck[card] for card in np.flatnonzero(each)} for each in seen["showing"]]
    assert cards == [set(), {"Kh"}, {"Qs", "9h", "9d"}]


def test_the_features_observation_says_what_its_names_do():
    env = stacked("Kh 2c 3c", "Qs 9h 9d", "5c 5d 5h", "4c 4d 4h", observation="features")
    play(env, "bet call fold call bet call")
    seen, equity = read(env.last()[0]["observation"], "features", 4), env.table.equity(50_000)
    assert env.table.to_act == 0
    # The table's own, then the observer and the live seats clockwise.
    assert seen["equity"] == pytest.approx(
        [equity[seat] for seat in (0, 0, 1, 3)] + [0] * 4, abs=0.1
    )
    assert (seen["pot_odds"], seen["facing_bet"], seen["bets_left"]) == ([2 / 16], [1], [3 / 4])
    assert seen["live_players"][0].argmax() + 1 == sum(seen["live"]) == 3
    assert (seen["leader"][:3], seen["turns_next"][:3]) == ([0, 1, 0], [0, 0, 1])
    assert (4 * seen["unseen_ranks"][0]).tolist() == [4] * 7 + [2, 4, 4, 3, 3, 4]
    # The observer's king, and then the nines.
    assert seen["main_rank"] == pytest.approx([12 / 13, 8 / 13])
    assert seen["kicker"] == pytest.approx([0, 11 / 13])
    assert seen["ahead"] == [0, 1]
    assert seen["winning_cards"] == seen["pairing_cards"] == pytest.approx([3 / 48, 0])


def what_decides_the_future(table):
    """With the observer's seat, which fixes who acts first among tied hands."""
    return (
        *(tuple(map(frozenset, table.showing)), table.up_card, table.cards_left, table.stock_left),
        *(table.live, table.leader, table.turner, table.to_act, table.yet_to_act),
        *(table.committed, table.to_call, table.bets_left, table.legal_actions),
    )


def every_decision(rules):
    seen, waiting = set(), [Table.start(rules)]
    while waiting:
        table = waiting.pop()
        if table not in seen:
            seen.add(table)
            waiting += [table.after_card(card) for card, _ in table.outcomes()]
            waiting += [table.after(action) for action in table.legal_actions]
    return [table for table in seen if table.to_act is not None]


def assert_told_apart(tables):
    futures = list(map(what_decides_the_future, tables))
    for layout in ("cards", "compact"):
        positions = {}
        for future, row in zip(futures, Tables.of(tables).observe(layout), strict=True):
            assert positions.setdefault(row.tobytes(), future) == future
        assert len(positions) > 500


def test_no_two_positions_of_a_whole_small_game_look_alike():
    rules = Rules(3, 1, num_ranks=2, num_suits=2, bet_sizes=(1, 2), max_raises=1, split_ties=True)
    assert_told_apart(every_decision(rules))


@pytest.mark.parametrize("name", MIXES)
def test_positions_that_differ_never_look_alike(name):
    assert_told_apart(decision_points(MIXES[name], tables=100, steps=20))


def test_one_chip_shows_beside_the_largest_stakes():
    rows = []
    for small_bet in ("check check check", "bet call call"):
        env = stacked("2h 2c", "3s 2d", "As 4d", bet_sizes=(1, 10_000), max_raises=25)
        play(env, f"5 {'6 ' * 25} call call {small_bet}")
        rows.append(env.last()[0]["observation"])
    assert not np.array_equal(*rows)


@pytest.mark.parametrize("name", MIXES)
@pytest.mark.parametrize("layout", LAYOUTS)
def test_observations_lie_in_their_space_and_match_what_bots_see(layout, name):
    env, generator = BatchEnv(12, MIXES[name], observation=layout), np.random.default_rng(0)
    step, space = env.reset(seed=0), env.observation_space
    for _ in range(60):
        assert step.observation.dtype == (np.int16 if layout == "compact" else np.float32)
        assert ((space.low <= step.observation) & (step.observation <= space.high)).all()
        assert np.array_equal(step.observation, env.tables.observe(layout))
        step = env.step(pick_actions(step.action_mask, generator))


def test_features_have_one_size_at_every_table():
    shapes = {
        BatchEnv(1, rules, observation="features").reset().observation.shape
        for rules in MIXES.values()
    }
    assert len(shapes) == 1


def test_features_do_not_depend_on_what_was_observed_before():
    batches = [Tables.of(decision_points(rules, tables=5)) for rules in MIXES.values()]
    remembered = [tables.observe("features") for tables in batches]
    for tables, rows in zip(batches, remembered, strict=True):
        equity_memo()[:] = 0
        backwards = Tables.of(list(tables)[::-1]).observe("features")
        assert np.array_equal(backwards[::-1], rows)


def everything_offered(env):
    table = env.table
    offered = [pickle.dumps(table), env.state().tobytes(), env.render(), table.equity(16)]
    for agent in env.possible_agents:
        offered += [part.tobytes() for part in env.observe(agent).values()]
    if not table.is_over:
        offered += [load_bot(name, seed=0).act(table) for name in BASELINES]
    return offered


@pytest.mark.parametrize("name", MIXES)
@pytest.mark.parametrize("layout", LAYOUTS)
def test_reshuffling_the_face_down_cards_changes_nothing_that_anyone_sees(layout, name):
    rules, generator = MIXES[name], random.Random(0)
    env, twin = (nopeek_env.env(rules, "ansi", observation=layout) for _ in range(2))
    for length in range(0, 60, 6):
        deal, actions = playable_deal(rules, generator), []
        env.reset(seed=1, options=deal)
        while len(actions) < length and not env.table.is_over:
            actions.append(pick_action(env.table.legal_actions, generator))
            env.step(actions[-1])

        unseen = set(env.table.unseen)
        others = iter(generator.sample(env.table.unseen, len(unseen)))
        cards = itertools.chain(*deal["deal"], deal["stock"])
        reshuffled = [next(others) if card in unseen else card for card in cards]
        twin.reset(seed=2, options=deal_of(rules, reshuffled))
        for action in actions:
            twin.step(action)
        assert everything_offered(twin) == everything_offered(env)


class Snoop:
    """Keeps all that can be reached from what it is given."""

    def __init__(self):
        self.kept = []

    def act(self, table):
        raise AssertionError("a bot with act_batch is given batches")

    def act_batch(self, tables):
        assert tables.records().base is None  # No view into the dealer's arrays.
        self.kept.append(pickle.dumps(tables))
        return tables.action_mask.argmax(axis=1)


def test_neither_an_opponent_nor_a_luck_free_reward_gives_a_face_down_card_away():
    records = []
    for piles in (["Kh 2c 3c", "As 2d 3d", "5c 6c 7c"], ["Kh Kc Kd", "As Ad Ah", "9c 9d 9h"]):
        snoop, sizes = Snoop(), {"num_players": 3, "cards_per_player": 3, "seat": 0}
        env = gymnasium.make("nopeek_env:NoPeek-v0", opponents=snoop, reward="luck_free", **sizes)
        env.reset(seed=0, options={"deal": piles})
        records.append((env.step(Action.BET)[1], snoop.kept))
    assert records[0] == records[1]
    assert len(snoop.kept) == 4


def test_compact_gives_each_card_its_holder_counting_from_the_observer():
    env = stacked("Kh 2c", "Qs As", "3c 4c", observation="compact")
    play(env, "check check fold bet")
    row = env.observe("player_1")["observation"].tolist()
    holders = {CARD_NAMES[card]: seat for card, seat in enumerate(row[:52]) if seat}
    assert holders == {"Kh": 3, "Qs": 1, "As": 1}
    assert row[52:62] == [2, 3, 1, 1, 3, 1, 0, 46, 0, 0]
    assert row[62:] == [2, 0, 3, 1, 2, 1, 3, 1, 1]


def test_compact_widens_when_the_chips_outgrow_16_bits():
    env = stacked("2h 2c", "3s 2d", bet_sizes=10_000, observation="compact")
    play(env, "bet raise raise raise")
    assert env.last()[0]["observation"][-1] == 40_001
