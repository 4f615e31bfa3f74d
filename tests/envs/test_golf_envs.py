"""Golf's environments, rendering and bots."""

import copy
import dataclasses
import pickle
import warnings

import gymnasium
import numpy as np
import pettingzoo
import pytest
from gymnasium.utils.env_checker import check_env
from pettingzoo.test import api_test, seed_test

from nopeek_env import golf_env, load_bot
from nopeek_env.bots.policy import UntrainedRulesWarning
from nopeek_env.bots.weights import Weights
from nopeek_env.core.cards import CARD_NAMES
from nopeek_env.games.golf.observation import LAYOUTS
from nopeek_env.golf import GolfAction, GolfBatchEnv, GolfRules, GolfTables

STOCK, TAKE, DISCARD = GolfAction.DRAW_STOCK, GolfAction.TAKE_DISCARD, GolfAction.DISCARD
DEAL = {"deal": ["Ac Qc 5c 7c 9c Jc", "Ad 3d 5d 7d 9d Jd"], "stock": "Kc 8h"}
BOTS = ("random", "heuristic", "lookahead")


def golf_bot(name, seed=0):
    return load_bot(name, seed, game="golf")


def after(*actions, deal=DEAL, **options):
    env = golf_env(num_players=2, **options)
    env.reset(seed=0, options=deal)
    for action in actions:
        env.step(action)
    return env


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize("players", [2, 3, 4])
def test_the_library_checkers_pass(players):
    from stable_baselines3.common.env_checker import check_env as sb3_check_env

    api_test(golf_env(num_players=players, holes=2))
    if hasattr(pettingzoo, "make"):  # From PettingZoo 1.27.
        api_test(pettingzoo.make("aec", "nopeek/golf-v0", num_players=players, holes=1))
    api_test(golf_env(num_players=players, holes=1, observation="features", reward="luck_free"))
    seed_test(lambda: golf_env(num_players=players, holes=2))
    check_env(gymnasium.make("nopeek_env:Golf-v0", num_players=players).unwrapped)
    sb3_check_env(gymnasium.make("Golf-v0", num_players=players, holes=2))


@pytest.mark.parametrize("observation", LAYOUTS)
def test_reshuffling_face_down_cards_changes_no_observation_table_frame_or_decision(observation):
    generator, stalling = np.random.default_rng(0), [STOCK, DISCARD] * 35
    env = golf_env(holes=2, observation=observation, render_mode="ansi")
    env.reset(seed=0)
    for step, action in enumerate([0, 4] * 4 + [STOCK, 2, TAKE, 1, *stalling]):
        env.step(action)
        if step % 3:
            continue
        twin, table = copy.deepcopy(env), env.table
        cards = twin._dealer.deals["cards"][0]
        grids = [place for place, card in enumerate(sum(table.grids, ())) if card is None]
        stock = list(range(52 - table.stock_left, 52))
        for places in [grids, stock] if table.restocked else [grids + stock]:
            cards[places] = generator.permutation(cards[places])
        assert (cards != env._dealer.deals["cards"][0]).any()
        assert (twin.table, twin.render()) == (table, env.render())
        for agent in env.agents:
            np.testing.assert_equal(twin.observe(agent), env.observe(agent))
        for name in BOTS:
            assert golf_bot(name).act(twin.table) == golf_bot(name).act(table)
    assert env.table.restocked


def test_the_cards_observation_holds_every_public_card():
    def cards_in(row):
        for card in row.reshape(-1, 17):
            yield CARD_NAMES[13 * card[13:].argmax() + card[:13].argmax()] if card.any() else None

    env = after(0, 1, 0, 1, STOCK, 5, *[STOCK, DISCARD] * 42, STOCK)
    fields, table = LAYOUTS["cards"].fields(2), env.table
    edges = np.cumsum([field.size for field in fields])
    read = {field.name: [] for field in fields}
    for field, part in zip(
        fields, np.split(env.observe("player_1")["observation"], edges[:-1]), strict=True
    ):
        read[field.name].append(part)
    assert tuple(tuple(cards_in(grid)) for grid in read["grid"]) == table.grids[::-1]
    assert [*cards_in(read["held"][0]), *cards_in(read["top_discard"][0])] == [
        table.held,
        table.discards[-1],
    ]
    for name in ("discards", "restocked"):
        assert len(getattr(table, name)) > 1
        assert {CARD_NAMES[card] for card in np.flatnonzero(read[name][0])} == set(
            getattr(table, name)
        )


@pytest.mark.parametrize("observation", LAYOUTS)
@pytest.mark.parametrize("reward", ["points", "luck_free"])
def test_batch_equals_single_across_holes_and_restarts(observation, reward):
    options = {"num_players": 3, "holes": 2, "observation": observation, "reward": reward}
    batch, env, bot = GolfBatchEnv(3, **options), golf_env(**options), golf_bot("random")
    step, games = batch.reset(seed=5), 0
    env.reset(seed=5)
    while games < 2:
        seen = env.last()[0]
        assert env.agent_selection == f"player_{step.seat[0]}"
        np.testing.assert_equal(list(seen.values()), [step.observation[0], step.action_mask[0]])
        assert all(row in batch.observation_space for row in step.observation)
        actions, holes = bot.act_batch(batch.tables), env.table.holes_played
        step = batch.step(actions)
        env.step(actions[0])
        assert list(env.rewards.values()) == step.rewards[0].tolist()
        assert (step.hole_done[0], step.done[0]) == (
            env.table.holes_played > holes,
            env.table.is_over,
        )
        assert step.scores[0].tolist() == [score * step.hole_done[0] for score in env.table.scores]
        if step.done[0]:
            env.reset()
            games += 1


def test_last_pays_each_agent_its_margin_over_the_game():
    env, bot = golf_env(holes=3), golf_bot("random")
    env.reset(seed=1)
    returns = dict.fromkeys(env.agents, 0.0)
    for agent in env.agent_iter():
        _, reward, done, _, info = env.last()
        returns[agent] += reward
        env.step(None if done else bot.act(env.table))
    totals = info["totals"]
    assert info["holes_played"] == 3
    assert list(returns.values()) == pytest.approx((totals.sum() - totals) / 3 - totals)


@pytest.mark.parametrize("seat", range(3))
def test_the_learners_return_is_its_own_margin_in_every_seat(seat):
    env = gymnasium.make("Golf-v0", num_players=3, holes=3, seat=seat, opponents=BOTS[1:])
    env.reset(seed=seat)
    done, paid, bot = False, [], golf_bot("random")
    while not done:
        assert env.unwrapped.table.to_act == seat
        holes = env.unwrapped.table.holes_played
        _, reward, done, _, info = env.step(bot.act(env.unwrapped.table))
        margin = np.delete(info["scores"], seat).mean() - info["scores"][seat]
        assert reward == (margin if info["holes_played"] > holes else 0)
        paid.append(reward)
    assert sum(paid) == np.delete(info["totals"], seat).mean() - info["totals"][seat]


@pytest.mark.parametrize("mode", ["next_step", "same_step"])
def test_the_vector_env_restarts_and_repeats_with_a_seed(mode):
    def run():
        envs = gymnasium.make_vec("Golf-v0", num_envs=8, holes=1, autoreset_mode=mode)
        envs.reset(seed=2)
        return [envs.step(np.full(8, turn % 9))[:3] for turn in range(40)]

    steps = run()
    np.testing.assert_equal(steps, run())
    assert (np.sum([done for _, _, done in steps], axis=0) >= 2).all()
    assert not any(rewards[~done].any() for _, rewards, done in steps)


def test_maskable_ppo_runs_on_the_batched_tables():
    from sb3_contrib import MaskablePPO

    from nopeek_env.envs.sb3 import GolfVecEnv

    env = GolfVecEnv(8, holes=1, illegal_action="raise", observation="features")
    assert MaskablePPO("MlpPolicy", env, n_steps=16, n_epochs=1).learn(128).num_timesteps == 128


PHASES = {(): 0, (1,): 2, (0, 1, 0, 1): STOCK, (0, 1, 0, 1, STOCK): DISCARD, (0, 1, 0, 1, TAKE): 2}


@pytest.mark.parametrize("history", PHASES)
def test_an_action_is_accepted_exactly_when_the_mask_allows_it(history):
    for action in GolfAction:
        strict, lenient = after(*history), after(*history, illegal_action="nearest")
        before, agent = strict.table, strict.agent_selection
        allowed = strict.last()[0]["action_mask"][action]
        lenient.step(action)
        assert lenient.infos[agent]["illegal_action"] == (not allowed)
        if not allowed:
            with pytest.raises(ValueError, match=r"is not legal; the legal actions are \d \("):
                strict.step(action)
            assert strict.table == before
        nearest = 0 if history == (1,) and action != 1 else PHASES[history]
        strict.step(action if allowed else nearest)
        assert strict.table == lenient.table


@pytest.mark.parametrize("action", [-1, 9, 1.0, "0", None, True, 10**30])
def test_an_action_outside_the_space_is_refused_and_changes_nothing(action):
    env, single = after(illegal_action="nearest"), gymnasium.make("Golf-v0").unwrapped
    single.reset(seed=0)
    for each in (env, single):
        before = each.table
        with pytest.raises((ValueError, TypeError), match="0 to 8"):
            each.step(action)
        assert each.table == before


def test_one_illegal_action_leaves_a_whole_batch_unchanged():
    batch = GolfBatchEnv(3)
    batch.reset(seed=0)
    before = list(batch.tables)
    with pytest.raises(ValueError, match="not legal at table 2"):
        batch.step([0, 1, STOCK])
    assert list(batch.tables) == before


def test_steps_before_reset_and_after_the_end_are_refused():
    for env in (golf_env(), GolfBatchEnv(1)):
        with pytest.raises(RuntimeError, match="call reset"):
            env.step([0])
    env = after(0, 1, 0, 1, *[STOCK, DISCARD] * 2, holes=1, max_turns=1)
    with pytest.raises(ValueError, match="the game is over"):
        env.step(STOCK)
    env.step(None)
    env.step(None)
    with pytest.raises(RuntimeError, match="call reset"):
        env.step(None)


@pytest.mark.parametrize(
    ("deal", "cause"),
    [
        (DEAL | {"stock": "Ac"}, "Ac is repeated"),
        ({"deal": ["Ac 2c", "Ad 2d"]}, "seat 0 has 2 cards"),
        ({"deal": DEAL["deal"][:1]}, "1 piles, for 2 players"),
    ],
)
def test_a_bad_stacked_deal_changes_nothing(deal, cause):
    env, twin = after(0), after(0)
    with pytest.raises(ValueError, match=cause):
        env.reset(seed=9, options=deal)
    for each in (env, twin):
        each.step(1)
    assert env.table == twin.table


@pytest.mark.parametrize("clone", [copy.deepcopy, lambda env: pickle.loads(pickle.dumps(env))])
def test_a_copy_plays_on_alike_and_apart(clone):
    env = gymnasium.make("Golf-v0", opponents="random", holes=2).unwrapped
    env.reset(seed=0)
    twin = clone(env)
    np.testing.assert_equal(*([each.step(turn % 9) for turn in range(12)] for each in (env, twin)))


def test_text_shows_the_grids_the_piles_and_the_last_move():
    assert after(0, 1, 0, 4, STOCK, 5, TAKE, render_mode="ansi").render().splitlines() == [
        "Hole 1 of 9: stock 38, discard K♣",
        "  player_0         > player_1",
        "  A♣  Q♣  ░░       A♦  ░░  ░░",
        "  ░░  ░░  8♥       ░░  9♦  ░░",
        "  expects 32.8     expects 29.9",
        "  total 0          total 0",
        "player_1 took J♣ from the discards",
        "player_1 to play J♣",
    ]


def test_text_shows_a_finished_hole_before_the_next():
    env = after(0, 1, 0, 1, STOCK, DISCARD, TAKE, 3, max_turns=1, render_mode="ansi")
    finished, new = env.render().split("\n\n")
    assert "scored 42        scored 36" in finished
    assert "player_1 put 8♥ at bottom left and discarded 7♦" in finished
    assert new.startswith("Hole 2 of 9")


@pytest.mark.parametrize("players", [2, 3, 4])
def test_every_move_changes_the_image_but_not_its_size(players):
    env, bot = (
        golf_env(num_players=players, holes=1, render_mode="rgb_array"),
        golf_bot("heuristic"),
    )
    env.reset(seed=0)
    frame = env.render()
    while not env.table.is_over:
        env.step(bot.act(env.table))
        last, frame = frame, env.render()
        assert (frame.shape, frame.dtype) == ((544, 960, 3), np.uint8)
        assert (frame != last).any()


def scores(first, others, tables=1500):
    """One hole at each table, with `first` in seat 0. Illegal actions would raise."""
    batch, bots = (
        GolfBatchEnv(tables, holes=1, observation="features"),
        (golf_bot(first), golf_bot(others)),
    )
    step, results = batch.reset(seed=7), np.full((tables, 4), np.nan)
    while (waiting := np.isnan(results[:, 0])).any():
        step = batch.step(np.where(step.seat == 0, *(bot.act_batch(batch.tables) for bot in bots)))
        results[waiting & step.done] = step.scores[waiting & step.done]
    return results


def test_the_heuristic_averages_14_points_or_better_against_itself():
    assert scores("heuristic", "heuristic").mean() < 14


@pytest.mark.parametrize(("weaker", "stronger"), [BOTS[:2], BOTS[1:]])
def test_each_bot_beats_the_one_before(weaker, stronger):
    lead = scores(weaker, weaker)[:, 0] - scores(stronger, weaker)[:, 0]
    assert lead.mean() > 2 * lead.std() / len(lead) ** 0.5


@pytest.mark.parametrize("name", BOTS[1:])
def test_bots_take_a_discard_that_pairs_a_high_card(name):
    env = after(0, 1, 0, 1, deal=DEAL | {"stock": "Qh"})
    for expected in (TAKE, GolfAction.BOTTOM_MIDDLE):
        assert golf_bot(name).act(env.table) == expected
        env.step(expected)


def test_an_opponent_may_be_any_object_with_act_and_must_play_legally():
    class Stubborn:
        def act(self, table):
            return 0

    with pytest.raises(ValueError, match=r"the bot Stubborn played illegally: .* is not legal"):
        gymnasium.make("Golf-v0", opponents=Stubborn(), seat=1).reset()


def policy_weights(observation="features"):
    layout = LAYOUTS[observation]
    layer = np.zeros((layout.size(4), 9), np.float32), np.arange(9, dtype=np.float32)
    rules = [GolfRules(holes=1).as_dict()]
    return Weights([layer], "tanh", "golf", "policy", observation, layout.signature, rules, "")


def test_a_policy_file_plays_its_best_legal_action_and_warns_of_other_rules(tmp_path):
    policy_weights().save(tmp_path / "policy.npz")
    bot, env = golf_bot(tmp_path / "policy.npz"), golf_env()
    env.reset()
    with warnings.catch_warnings(action="error"):
        assert bot.act(env.table) == 5
    with pytest.warns(UntrainedRulesWarning, match="num_players=2"):
        assert bot.act_batch(GolfTables.of([after(0, 1, 0, 1).table])) == [TAKE]
    with pytest.raises(ValueError, match="for golf, not a policy for no_peek"):
        load_bot(tmp_path / "policy.npz")


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({}, "cards of 4 players, so it cannot play at a table of 2"),
        ({"layout": "other"}, "does not match"),
        ({"observation": "features"}, "does not match"),
        ({"rules": [{"ante": 1}]}, "unknown option"),
        ({"game": "no_peek"}, "not a policy for golf"),
    ],
)
def test_a_policy_that_does_not_fit_is_refused(tmp_path, change, cause):
    dataclasses.replace(policy_weights("cards"), **change).save(tmp_path / "policy.npz")
    with pytest.raises(ValueError, match=cause):
        golf_bot(tmp_path / "policy.npz").act(after().table)
