"""Going on from a public position, and the history of an episode."""

import collections

import gymnasium
import numpy as np
import pytest

import nopeek_env
from core_helpers import MIXES, SHORT_STACKS, search
from nopeek_env import Action, BatchEnv, Rules, Table, Tables, load_bot
from nopeek_env.envs.sb3 import NoPeekVecEnv
from nopeek_env.games import game_of
from nopeek_env.golf import GolfAction, GolfRules, GolfTable, GolfTables

pytestmark = pytest.mark.rules
RULES = MIXES | {
    "stakes": SHORT_STACKS,
    "golf": GolfRules(num_players=3, holes=2),
    "long_golf": GolfRules(holes=1),
}
HEADS_UP = Rules(num_players=2)


def deep_positions(name):
    """Reached without folding; `long_golf` runs through its first stock."""
    rules = RULES[name]
    batch = BatchEnv(10, rules, illegal_action="nearest")
    batch.reset(seed=0)
    passive = GolfAction.DISCARD if rules.game == "golf" else Action.CHECK
    for _ in range(75 if name == "long_golf" else 23):
        batch.step(np.full(10, passive))
    return batch.tables


def first_results(batch, step, bot):
    totals, playing = step.rewards.copy(), ~step.done
    while playing.any():
        step = batch.step(bot.act_batch(batch.tables))
        totals += step.rewards * playing[:, None]
        playing &= ~step.done
    return totals


def rolled_out(tables, bot):
    results = []
    while len(tables := tables.sample()):
        results.append(tables.results[tables.is_over])
        tables = tables[~tables.is_over]
        tables = tables.after(bot.act_batch(tables))
    return np.concatenate(results)


@pytest.mark.parametrize("name", RULES)
def test_play_from_a_position_turns_each_unseen_card_at_most_once(name):
    rules, bot = RULES[name], load_bot("heuristic", game=RULES[name].game)
    env = nopeek_env.env(rules)
    for seed, start in enumerate(deep_positions(name)):
        env.reset(seed=seed, options={"table": start})
        assert (env.table, env.history) == (start, ())
        moves = []
        while not env.table.is_over:
            moves.append((env.table.to_act, bot.act(env.table)))
            env.step(moves[-1][1])
            table = env.table
            if rules.game == "golf":
                cards = [*sum(table.grids, ()), *table.discards, *table.restocked, table.held]
            else:
                cards = [*sum(table.showing, ()), table.up_card]
            cards = [*filter(None, cards), *table.unseen]
            assert len(cards) == len(set(cards)) == len(getattr(rules, "deck", range(52)))
        assert env.history == tuple(moves)


@pytest.mark.parametrize("reward", [None, "luck_free"])
@pytest.mark.parametrize("name", ["mini", "every_option", "stakes", "golf", "long_golf"])
def test_rewards_from_a_position_average_what_a_search_finds(name, reward):
    rules, bot = RULES[name], load_bot("heuristic", game=RULES[name].game)
    start = deep_positions(name)[:1]
    start = start.after(bot.act_batch(start))  # Perhaps a card is now due.
    batch = BatchEnv(3000, rules, reward=reward)
    paid = first_results(batch, batch.reset(seed=0, options={"table": start[0]}), bot)
    searched = rolled_out(start[np.zeros(3000, int)], bot)
    error = np.sqrt((paid.var(axis=0) + searched.var(axis=0)) / 3000)
    assert (np.abs(paid.mean(axis=0) - searched.mean(axis=0)) <= 4 * error + 1e-9).all()


def test_the_unseen_cards_are_dealt_fairly_bonus_cards_included():
    rules = Rules(num_players=2, cards_per_player=1, num_ranks=4, num_suits=2, bonus_ranks="J")
    start = search(rules, "Kc check check Jc")  # Seat 1 has only its bonus card to turn.
    batch = BatchEnv(1, rules)
    env = nopeek_env.env(rules)
    seen = collections.Counter()
    for seed in range(1200):
        env.reset(seed=seed, options={"table": start})
        seen[env.table.showing[1][1]] += 1
    assert set(seen) == set(start.unseen)
    assert max(abs(count - 200) for count in seen.values()) < 60
    assert batch.reset(seed=0, options={"table": start}).done.all()


def test_each_interface_starts_from_a_position_and_keeps_its_history():
    first, second = search(HEADS_UP, "Kh"), search(HEADS_UP, "2c")
    both, versus = (
        Tables.of([first, second]),
        {"seat": 0, "opponents": "caller", "preset": HEADS_UP},
    )
    played = ((0, Action.BET), (1, Action.CALL))

    single = gymnasium.make("NoPeek-v0", **versus).unwrapped
    single.reset(options={"table": first})
    assert single.table == first
    single.step(Action.BET)
    assert single.history[:2] == played

    vector = gymnasium.make_vec("NoPeek-v0", 2, **versus)
    np.testing.assert_equal(vector.reset(options={"tables": both})[0], both.observe())
    vector.step(np.array([Action.BET, Action.FOLD]))
    assert (vector.history[0][:2], vector.history[1]) == (played, ((0, Action.FOLD),))

    sb3 = NoPeekVecEnv(2, **versus)
    sb3.set_options([{"table": first}, {"table": second}])
    sb3.reset()
    assert sb3.get_attr("table") == [first, second]

    batch = BatchEnv(2, HEADS_UP)
    batch.reset(options={"tables": both})
    assert list(batch.tables) == [first, second]
    batch.step([Action.BET, Action.FOLD])
    assert batch.history == [played[:1], ()]

    parallel = nopeek_env.parallel_env(HEADS_UP)
    parallel.reset(options={"table": second})
    parallel.step({"player_0": Action.BET})
    assert (parallel.table, parallel.history) == (second.after(Action.BET), played[:1])


def test_a_long_history_is_kept_whole():
    env, moves = nopeek_env.env(max_raises=25, illegal_action="nearest"), []
    env.reset(seed=0)
    while not env.table.is_over:
        moves.append((env.table.to_act, env.table.legal_actions[1] % Action.FOLD or Action.CALL))
        env.step(moves[-1][1])
    assert len(moves) > 200
    assert env.history == tuple(moves)


def test_a_hand_that_ends_as_it_starts_is_still_paid():
    rules = Rules(num_players=2, cards_per_player=1)
    options = {"table": search(rules, "2c check check")}
    env = nopeek_env.env(rules)
    env.reset(seed=0, options=options)
    assert env.last()[1:3] == (env.table.results[0], True)
    parallel = nopeek_env.parallel_env(rules)
    parallel.reset(seed=0, options=options)
    assert tuple(parallel.step({})[1].values()) == env.table.results


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"table": search(Rules(num_players=3), "Kh")}, "has num_players=3, and the environment"),
        ({"table": search(HEADS_UP, "Kh fold")}, "already over"),
        ({"tables": Tables.of([search(HEADS_UP, "Kh")] * 3)}, "3 starting positions, for 2"),
        ({"table": Table.start(HEADS_UP), "deal": []}, "goes alone"),
        ({"table": game_of(GolfRules()).table.start(GolfRules())}, "nothing but Table"),
        ({"table": "Kh"}, "nothing but Table"),
    ],
)
def test_a_position_that_does_not_fit_is_refused_and_nothing_changes(options, cause):
    batch, twin = BatchEnv(2, HEADS_UP), BatchEnv(2, HEADS_UP)
    batch.reset(seed=0), twin.reset(seed=0)
    with pytest.raises(ValueError, match=cause):
        batch.reset(seed=1, options=options)
    assert list(batch.tables) == list(twin.tables)
    np.testing.assert_equal(batch.reset(), twin.reset())


@pytest.mark.parametrize("game", ["no_peek", "golf"])
def test_a_misspelt_option_warns_and_a_strange_one_passes(game, recwarn):
    env = nopeek_env.env(game=game)
    env.reset(options={"options": 1})
    assert not recwarn
    with pytest.warns(UserWarning, match="'deals' is ignored. Did you mean 'deal'"):
        env.reset(options={"deals": []})
    vector = gymnasium.make_vec("NoPeek-v0", 2, game=game)
    with pytest.warns(UserWarning, match="Did you mean 'reset_mask'"):
        vector.reset(options={"resetmask": [True, False]})


def test_a_hole_that_ends_as_the_batch_starts_is_reported():
    table = GolfTable.start(GolfRules(num_players=2, holes=2, max_turns=1))
    tables = GolfTables.of([table]).sample()
    for action in (0, 1, 0, 1, GolfAction.DRAW_STOCK, GolfAction.DISCARD, GolfAction.DRAW_STOCK):
        tables = tables.after([action]).sample()
    batch = BatchEnv(1, table.rules)
    step = batch.reset(seed=0, options={"tables": tables.after([GolfAction.DISCARD])})
    assert (step.hole_done[0], step.done[0]) == (True, False)
    assert tuple(step.scores[0]) == batch.tables[0].totals
    assert not batch.reset().hole_done.any()
