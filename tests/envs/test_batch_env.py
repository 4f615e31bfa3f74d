"""`BatchEnv`."""

import numpy as np
import pytest

import nopeek_env
from core_helpers import MIXES, pick_actions
from nopeek_env import Action, BatchEnv, Rules, Tables
from nopeek_env.core.dealer import MAX_TABLES
from nopeek_env.core.errors import InputError
from nopeek_env.core.seeding import Purpose, streams

pytestmark = pytest.mark.rules


@pytest.mark.parametrize("name", MIXES)
@pytest.mark.parametrize(("observation", "reward"), [("cards", "chips"), ("features", "luck_free")])
def test_a_batch_equals_single_tables_across_restarts(name, observation, reward):
    options, count = {"observation": observation, "reward": reward}, 3
    batch, generator = BatchEnv(count, MIXES[name], **options), np.random.default_rng(0)
    step = batch.reset(seed=7)
    singles = [nopeek_env.env(MIXES[name], **options) for _ in range(count)]
    singles[0].reset(seed=7)
    deals, lucks = (streams(7, purpose, count) for purpose in (Purpose.DEALS, Purpose.LUCK))
    for table in range(1, count):
        singles[table]._dealer.set_streams(deals[[table]], lucks[[table]])
        singles[table].reset()

    hands = np.zeros(count)
    while hands.min() < 3:
        actions = pick_actions(step.action_mask, generator)
        before, step = step, batch.step(actions)
        for table, env in enumerate(singles):
            assert env.agent_selection == f"player_{before.seat[table]}"
            assert np.array_equal(env.last()[0]["observation"], before.observation[table])
            assert np.array_equal(env.last()[0]["action_mask"], before.action_mask[table])
            env.step(actions[table])
            assert list(env.rewards.values()) == pytest.approx(step.rewards[table])
            assert env.table.is_over == step.done[table]
            if step.done[table]:
                env.reset()
            assert env.table == batch.tables[table]
        hands += step.done


@pytest.mark.parametrize(
    ("tables", "options"),
    [(9_000, {}), (400, {"observation": "features", "reward": "luck_free"})],
    ids=["cards", "features"],
)
def test_threads_give_the_same_results(tables, options):
    envs = [BatchEnv(tables, "mini", threads=threads, **options) for threads in (1, 3)]
    steps, generator = [env.reset(seed=0) for env in envs], np.random.default_rng(0)
    for _ in range(10):
        actions = pick_actions(steps[0].action_mask, generator)
        steps = [env.step(actions) for env in envs]
        assert all(map(np.array_equal, *steps))
    some = [envs[0].tables[table] for table in range(200)]
    assert np.array_equal(Tables.of(some).equity(), Tables.of(some, threads=3).equity())


def test_each_step_returns_fresh_arrays():
    env = BatchEnv(4, num_players=2)
    first = env.reset(seed=0)
    second = env.step([Action.FOLD] * 4)
    third = env.step([Action.CHECK] * 4)
    arrays = [*first, *second, *third]
    for index, array in enumerate(arrays):
        assert not any(np.shares_memory(array, other) for other in arrays[:index])
    assert (second.done.all(), second.rewards.tolist()) == (True, [[-1, 1]] * 4)


def test_a_stacked_deal_goes_to_every_table_once():
    env = BatchEnv(20, num_players=2, cards_per_player=1)
    env.reset(seed=0, options={"deal": [["Kh"], ["As"]]})
    assert {table.showing for table in env.tables} == {(("Kh",), ())}
    env.step([Action.FOLD] * 20)
    assert len(set(env.tables)) > 10


def test_an_unplayable_stack_is_refused_at_the_first_table():
    env = BatchEnv(100_000, num_players=2, cards_per_player=1, up_card=True)
    with pytest.raises(InputError, match="nobody would get to act"):
        env.reset(options={"deal": [["2c"], ["As"]]})


@pytest.mark.parametrize(
    ("actions", "message"),
    [
        ([1, 1, 2], r"not legal at table 2; the legal actions are 0 \(check\)"),
        ([1, 5, 1], "5 at table 1 is out of range"),
        ([1, 1, -1], "-1 at table 2 is out of range"),
        (np.array([1, 1, 2**63], np.uint64), "out of range"),
        ([1, 1], r"shape \(3,\)"),
        ([[1], [1], [1]], r"shape \(3,\)"),
        (1, r"shape \(3,\)"),
        ([1.0, 1.0, 1.0], "must be integers"),
        ([True, True, True], "must be integers"),
        (None, "must be integers"),
    ],
)
def test_one_bad_action_changes_no_table(actions, message):
    env = BatchEnv(3)
    env.reset(seed=0)
    before = list(env.tables)
    with pytest.raises((ValueError, TypeError), match=message):
        env.step(actions)
    assert list(env.tables) == before


def test_nearest_flags_the_tables_that_it_corrected():
    env = BatchEnv(3, illegal_action="nearest")
    env.reset(seed=0)
    actions = np.array([Action.BET, Action.RAISE, Action.CALL])
    assert env.step(actions).illegal_action.tolist() == [False, True, True]
    assert env.tables.to_call.tolist() == [2, 2, 0]
    assert actions.tolist() == [Action.BET, Action.RAISE, Action.CALL]


def test_a_step_before_reset_is_refused():
    with pytest.raises(RuntimeError, match=r"call reset\(\)"):
        BatchEnv(1).step([0])


@pytest.mark.parametrize("tables", [0, -1, 2.0, MAX_TABLES + 1, 10**30])
def test_an_absurd_size_is_refused(tables):
    with pytest.raises(InputError, match="number of tables must be a whole number from 1 to"):
        BatchEnv(tables)


def test_unseeded_batches_differ():
    first, second = (BatchEnv(50, Rules()).reset().observation for _ in range(2))
    assert not np.array_equal(first, second)
