"""A table from late in a session, whose ante has passed the stack, works like any other."""

import copy
import dataclasses
import functools
import json
import pickle

import gymnasium
import numpy as np
import pytest
from gymnasium.envs.registration import EnvSpec

import nopeek_env
from nopeek_env import Action, BatchEnv, Rules, Table, Tables, arena, load_bot, solver
from nopeek_env.core.files.rules_file import parse_rules_file
from nopeek_env.envs.sb3 import NoPeekVecEnv
from nopeek_env.history import read_hands
from nopeek_env.history.replaying import story

# The ante passes the stack; the usual limits; and only the least stack that can be dealt.
STAKES = {
    "stack": {"stack": 100},
    "limits": {"stack": 50_000, "ante": 10_000, "bet_sizes": (9_000,)},
    "min_stack": {"stack": 100, "min_stack": 2},
}


@functools.cache
def late_table(stakes):
    """The first that a bot is handed under rules that no single hand could be given."""
    env = nopeek_env.session_env(
        num_players=3, cards_per_player=2, num_ranks=4, ante_doubles_every=1, **STAKES[stakes]
    )
    for seed in range(200):
        env.reset(seed=seed)
        while not env.table.is_over:
            if env.table.rules.in_session:
                return env.table
            env.step(min(env.table.legal_actions))
    raise AssertionError("no session lasted long enough")


@pytest.fixture(params=STAKES)
def table(request):
    return late_table(request.param)


def test_its_rules_can_be_copied_changed_and_written_down(table):
    rules = table.rules
    toml = "\n".join(f"{name} = {json.dumps(value)}" for name, value in rules.as_dict().items())
    assert {
        dataclasses.replace(rules),
        pickle.loads(pickle.dumps(table)).rules,
        pickle.loads(pickle.dumps(rules)),
        copy.deepcopy(rules),
        Rules(**rules.as_dict()),
        Rules(**dataclasses.asdict(rules)),
        Rules(**parse_rules_file(toml.encode(), Rules)),
    } == {rules}
    assert dataclasses.replace(rules, max_raises=1).ante == rules.ante
    assert not dataclasses.replace(rules, ante=1, bet_sizes=(2,)).in_session
    with pytest.raises(ValueError, match="ante"):
        dataclasses.replace(rules, in_session=False)


def test_its_hand_can_be_started_again_and_searched(table):
    start = Table.start(table.rules, table.stacks)
    assert start.after_card(table.showing[0][0]).showing == table.showing
    assert Tables.of([table]).after([Action.CHECK])[0] == table.after(Action.CHECK)
    assert Tables.of([Table.start(table.rules)]).sample().rules == table.rules


@pytest.mark.parametrize("observation", ["cards", "features", "compact"])
def test_every_environment_goes_on_from_it_and_deals_under_its_rules(table, observation):
    rules, options = table.rules, {"observation": observation, "reward": "luck_free"}
    for start in {"table": table}, {"stacks": table.stacks}, None:
        env = nopeek_env.env(rules, render_mode="ansi", **options)
        env.reset(seed=0, options=start)
        for agent in env.agent_iter():
            assert env.last()[0] in env.observation_space(agent)
            env.step(None if env.last()[2] else min(env.table.legal_actions))
        assert sum(env.table.results) == 0
        assert env.render().startswith(f"Pot {env.table.pot:,}")

        envs = gymnasium.make_vec("NoPeek-v0", 4, rules=rules, opponents="maniac", **options)
        envs = gymnasium.make_vec(EnvSpec.from_json(envs.spec.to_json()))
        assert envs.reset(seed=0, options=start)[0] in envs.observation_space
        for _ in range(4):
            assert envs.step([Action.CALL] * 4)[0] in envs.observation_space

    stable = NoPeekVecEnv(2, rules, **options)
    stable.set_options({"table": table})
    stable.reset()
    assert all(row in stable.observation_space for row in stable.step([Action.FOLD] * 2)[0])


@pytest.mark.parametrize("reward", ["chips", "luck_free"])
def test_a_batch_offers_a_lone_check_where_the_antes_leave_no_decision(table, reward):
    batch, bot, paid = BatchEnv(8, table.rules, reward=reward), load_bot("maniac"), 0
    step = batch.reset(seed=0, options={"table": table})
    for _ in range(12):
        tables = batch.tables
        assert all(row in batch.observation_space for row in step.observation)
        np.testing.assert_equal((step.seat, step.action_mask), (tables.to_act, tables.action_mask))
        step = batch.step(bot.act_batch(tables))
        assert step.done[tables.is_over].all()
        if reward == "chips":
            np.testing.assert_equal(step.rewards[tables.is_over], tables.results[tables.is_over])
        paid += step.done.sum()
    assert paid >= 8


def test_a_session_can_start_from_its_rules(table):
    env = gymnasium.make("NoPeekSession-v0", rules=table.rules, hands=5, opponents="caller")
    (_, info), over = env.reset(seed=0), False
    while not over:
        observation, _, over, _, info = env.step(Action.CALL)
        assert observation in env.observation_space
    assert info["hands_played"] > 0


def test_a_match_plays_stores_and_tells_hands_under_its_rules(table, tmp_path):
    options = {"hands": 12, "out": tmp_path / "run", "save_hands": tmp_path / "hands.jsonl"}
    result = arena.match("caller", "maniac", table.rules, **options)
    assert Rules(**result.as_dict()["rules"]) == table.rules
    assert arena.match("caller", "maniac", table.rules, **options).mean == result.mean
    hand = next(read_hands(options["save_hands"]))
    assert hand.rules == table.rules
    assert f"Each antes {table.rules.ante:,}" in story(hand)


def test_the_solver_takes_it_and_its_rules():
    heads_up = dataclasses.replace(late_table("stack").rules, num_players=2)
    opening = Tables.of([Table.start(heads_up, [150, 150]).after_card("Ah")])
    assert solver.endgame(opening, 1e6).values[0, Action.FOLD] == -heads_up.ante
    ordinary = solver.solve(dataclasses.replace(heads_up, stack=150))
    assert solver.solve(heads_up, stacks=[150, 150]).value == pytest.approx(ordinary.value)
    with pytest.raises(ValueError, match="no decision to solve"):
        solver.solve(heads_up)


def test_openspiel_takes_it_and_its_rules(table):
    pyspiel = pytest.importorskip("pyspiel")
    from nopeek_env.openspiel import load_game, state_at

    state = state_at(table)
    assert state.child(Action.CHECK).table == table.after(Action.CHECK)
    assert load_game(table.rules).rules == table.rules
    pyspiel.random_sim_test(state.get_game(), num_sims=2, serialize=True, verbose=False)
