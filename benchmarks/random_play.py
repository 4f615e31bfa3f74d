"""Our environments and the peers' under random legal play.

Each makes an observation and a mask at every decision, and the time to choose the action counts.
"""

import random
from typing import Any

import numba
import numpy as np

from measuring import Work


def aec(env: Any, hands: int = 10) -> Work:
    """Any PettingZoo environment, in the loop that PettingZoo's own manual gives."""
    env.reset(seed=0)
    generator = random.Random(0)

    def work() -> int:
        decisions = 0
        for _ in range(hands):
            env.reset()
            for _ in env.agent_iter():
                observation, _, terminated, truncated, _ = env.last()
                if terminated or truncated:
                    env.step(None)
                    continue
                env.step(generator.choice(observation["action_mask"].nonzero()[0].tolist()))
                decisions += 1
        return decisions

    return work


@numba.njit(nogil=True)
def _any_legal(masks: Any, state: Any) -> Any:
    """Compiled, as pgx's choice is."""
    actions = np.empty(len(masks), np.int64)
    for table in range(len(masks)):
        state[0] = state[0] * 6364136223846793005 + 1442695040888963407
        legal = 0
        for action in range(masks.shape[1]):
            legal += masks[table, action]
        skips = ((state[0] >> 33 & 0xFFFFFF) * legal) >> 24
        chosen = 0
        for action in range(masks.shape[1]):
            skips -= masks[table, action]
            chosen += skips >= 0
        actions[table] = chosen
    return actions


def batch(env: Any) -> Work:
    """A `BatchEnv`. Its latest step is kept as `env.latest`."""
    env.latest, state = env.reset(seed=0), np.zeros(1, np.int64)

    def work() -> int:
        env.latest = env.step(_any_legal(env.latest.action_mask, state))
        return len(env.latest.done)

    return work


def search(env: Any) -> Work:
    """One step of `Tables`, from positions such as the batch meets. It makes no observation."""
    warm_up, state = batch(env), np.zeros(1, np.int64)
    for _ in range(100):
        warm_up()
    tables = env.tables
    return lambda: len(tables.after(_any_legal(tables.action_mask, state)).sample())


def pgx_leduc(tables: int, steps: int = 32) -> Work:
    """Many steps and their restarts in one jitted scan: twice as fast as a call a step."""
    import jax
    import pgx
    from pgx.experimental import auto_reset

    env = pgx.make("leduc_holdem")
    step_all = jax.vmap(auto_reset(env.step, env.init))

    def advance(carried: Any, _: None) -> Any:
        state, key = carried
        key, choosing, stepping = jax.random.split(key, 3)
        legal = state.legal_action_mask
        actions = (jax.random.uniform(choosing, legal.shape) + legal).argmax(axis=1)
        state = step_all(state, actions, jax.random.split(stepping, tables))
        return (state, key), state.observation

    scan = jax.jit(lambda carried: jax.lax.scan(advance, carried, length=steps))
    key = jax.random.PRNGKey(0)
    carried = jax.jit(jax.vmap(env.init))(jax.random.split(key, tables)), key

    def work() -> int:
        nonlocal carried
        carried, _ = jax.block_until_ready(scan(carried))
        return tables * steps

    return work


def open_spiel_holdem(players: int, hands: int = 10) -> Work:
    """Limit hold'em in C++, with Python dealing the cards and choosing the actions."""
    import pyspiel

    game = pyspiel.load_game(
        "universal_poker",
        {
            "betting": "limit",
            "numPlayers": players,
            "numRounds": 4,
            "blind": " ".join(["1", "2", *"0" * (players - 2)]),
            "firstPlayer": "3 1 1 1",
            "numSuits": 4,
            "numRanks": 13,
            "numHoleCards": 2,
            "numBoardCards": "0 3 1 1",
            "raiseSize": "2 2 4 4",
            "maxRaises": "3 4 4 4",
        },
    )
    generator = random.Random(0)

    def work() -> int:
        decisions = 0
        for _ in range(hands):
            state = game.new_initial_state()
            while not state.is_terminal():
                if not state.is_chance_node():
                    state.observation_tensor()
                    state.legal_actions_mask()
                    decisions += 1
                state.apply_action(generator.choice(state.legal_actions()))
        return decisions

    return work
