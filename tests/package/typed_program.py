"""A user's program, which `make lint` has mypy check with none of this project's settings.

It is never run. Under --strict an unused ignore is an error, so each mistake must be caught.
"""

from pathlib import Path
from typing import assert_type

import numpy as np
from numpy.typing import NDArray

import nopeek_env
from nopeek_agents.training import Result, Settings, train
from nopeek_env import BatchBot, BatchEnv, Rules, Table, Tables, arena, history, load_bot, solver
from nopeek_env.envs.sb3 import GolfVecEnv, NoPeekVecEnv
from nopeek_env.envs.single import SingleEnv
from nopeek_env.envs.vector import TablesVectorEnv
from nopeek_env.golf import GolfBatchEnv, GolfRules, GolfTable, GolfTables

Ints = NDArray[np.int64]


def one_table() -> None:
    env = nopeek_env.env("baseball", num_players=3, bet_sizes=[2, 4], payout="own_turn")
    assert_type(env.rules, Rules)
    assert_type(env.table, Table)
    assert_type(env.unwrapped.table, Table)
    for agent in env.agent_iter():
        observation, reward, terminated, _, info = env.last()
        assert_type(agent, str)
        assert_type(observation["action_mask"], NDArray[np.int8])
        assert_type(observation["observation"], NDArray[np.float32 | np.int16 | np.int32])
        assert_type(reward, float)
        assert_type(info["illegal_action"], bool)
        env.step(None if terminated else load_bot("equity").act(env.table))
    assert_type(nopeek_env.parallel_env(Rules(bet_sizes=[2, 4])).unwrapped.table, Table)
    assert_type(nopeek_env.session_env(hands=10, stack=50).unwrapped.table, Table)


def one_table_of_golf() -> None:
    assert_type(nopeek_env.golf_env(holes=3).unwrapped.table, GolfTable)
    assert_type(nopeek_env.golf_env().last()[4]["totals"], Ints)
    assert_type(nopeek_env.env(game="golf").table, GolfTable)
    assert_type(nopeek_env.env(GolfRules()).table, GolfTable)
    assert_type(nopeek_env.env(rules=GolfRules()).rules, GolfRules)
    assert_type(nopeek_env.parallel_env(game="golf", holes=3).table, GolfTable)


def many_tables() -> BatchEnv:
    batch = BatchEnv(8, "mini", observation="compact", threads=2)
    assert_type(batch.reset().seat, Ints)
    assert_type(batch.tables, Tables)
    assert_type(batch.tables[0], Table)
    actions = assert_type(load_bot("equity").act_batch(batch.tables), Ints)
    assert_type(batch.step(actions).rewards, NDArray[np.float64])
    return batch


def many_tables_of_golf() -> None:
    batch = GolfBatchEnv(8, holes=3)
    assert_type(batch.reset().scores, Ints)
    assert_type(batch.tables, GolfTables)
    actions = assert_type(load_bot("lookahead", game="golf").act_batch(batch.tables), Ints)
    assert_type(batch.step(actions).hole_done, NDArray[np.bool_])
    assert_type(BatchEnv(8, game="golf").tables, GolfTables)
    assert_type(BatchEnv(8, GolfRules()).reset().scores, Ints)


class Caller(BatchBot):
    def act_batch(self, tables: Tables) -> Ints:
        return tables.nearest_legal(np.full(len(tables), nopeek_env.Action.CALL))


def one_seat() -> None:
    NoPeekVecEnv(8, ["classic", "heads_up"], opponents=Caller(), observation="features")
    GolfVecEnv(8, num_players=3, opponents=["random", Path("golfer.npz")], seat=0)
    SingleEnv(game="golf", holes=3)
    TablesVectorEnv(8, "mini", autoreset_mode="same_step", threads=2)


def measuring() -> None:
    assert_type(arena.match(Caller(), "random", "mini", hands=10).mean, float)
    assert_type(arena.tournament(["caller", "random"], GolfRules()), arena.TournamentResult)
    assert_type(arena.ladder("folder", ["caller", "random"]), arena.LadderResult)
    assert_type(arena.freezeout(["caller", "random"], games=4), arena.FreezeoutResult)
    assert_type(solver.solve("mini").value, float)
    assert_type(solver.exploit(Caller(), "mini").exploitability, float)
    assert_type(next(history.read_hands("hands.jsonl")).rules, Rules)
    assert_type(train(Settings(steps=1000)), Result)


def mistakes(batch: BatchEnv) -> None:
    nopeek_env.evn()  # type: ignore[attr-defined]
    nopeek_env.env(num_playrs=3)  # type: ignore[call-overload]
    nopeek_env.env(num_players="three")  # type: ignore[call-overload]
    nopeek_env.env(observation="card")  # type: ignore[call-overload]
    nopeek_env.env(game="golf", ante=2)  # type: ignore[call-overload]
    nopeek_env.env().table.grids[0]  # type: ignore[attr-defined]
    nopeek_env.parallel_env(num_playrs=3)  # type: ignore[call-overload]
    nopeek_env.golf_env(hols=3)  # type: ignore[call-arg]
    nopeek_env.session_env(hnds=10)  # type: ignore[call-arg]
    Rules(num_players="three")  # type: ignore[arg-type]
    Rules.from_preset("mini", num_playrs=3)  # type: ignore[call-arg]
    BatchEnv(8, payout="own_turn")  # type: ignore[call-overload]
    GolfBatchEnv(8, ante=2)  # type: ignore[call-arg]
    batch.reset().scores[0]  # type: ignore[attr-defined]
    NoPeekVecEnv(8, oponents="caller")  # type: ignore[call-arg]
    GolfVecEnv(8, seat="first")  # type: ignore[arg-type]
    SingleEnv(num_playrs=3)  # type: ignore[call-arg]
    TablesVectorEnv(8, num_playrs=3)  # type: ignore[call-arg]
    arena.match("caller", "random", hnds=10)  # type: ignore[call-arg]
    Settings(stps=1000)  # type: ignore[call-arg]
