"""Decisions and run-outs a second on one core, beside the peers. Needs the `bench` extra.

The games differ, so the ratios compare what a training loop gets, not like with like.
With --avx2, both compilers are held to AVX2, as on most laptops.
"""

import os

from measuring import avx2_if_asked

os.environ |= {"JAX_PLATFORMS": "cpu", "PYGAME_HIDE_SUPPORT_PROMPT": "1"} | avx2_if_asked()

import numpy as np
from pettingzoo.classic import texas_holdem_v4

import naive_equity
import nopeek_env
import random_play
from measuring import compare, one_core, rates
from nopeek_env import BatchEnv
from nopeek_env.golf import GolfBatchEnv

TABLES = 1024
RUN_OUTS = 256


def environments() -> None:
    print("Decisions. Ours are at six seats, Golf at four; hold'em and Leduc are other games.")
    rate = rates(
        {
            "AEC env": random_play.aec(nopeek_env.env(), hands=50),
            "PettingZoo texas_holdem": random_play.aec(texas_holdem_v4.env(num_players=6)),
            "OpenSpiel hold'em, 4 seats": random_play.open_spiel_holdem(4, hands=50),
            "BatchEnv": random_play.batch(BatchEnv(TABLES)),
            "BatchEnv, compact": random_play.batch(
                BatchEnv(TABLES, observation="compact", copy=False)
            ),
            "BatchEnv, table_stakes": random_play.batch(BatchEnv(TABLES, "table_stakes")),
            "after and sample": random_play.search(BatchEnv(TABLES)),
            "GolfBatchEnv": random_play.batch(GolfBatchEnv(TABLES)),
            "GolfBatchEnv, compact": random_play.batch(
                GolfBatchEnv(TABLES, observation="compact", copy=False)
            ),
            "GolfBatchEnv, features": random_play.batch(
                GolfBatchEnv(TABLES, observation="features")
            ),
            "BatchEnv, features": random_play.batch(BatchEnv(TABLES, observation="features")),
            "pgx leduc_holdem": random_play.pgx_leduc(TABLES),
        }
    )
    compare(rate, "AEC env", "PettingZoo texas_holdem", 20)
    compare(rate, "AEC env", "OpenSpiel hold'em, 4 seats")
    compare(rate, "BatchEnv", "pgx leduc_holdem", 4)
    compare(rate, "BatchEnv, compact", "pgx leduc_holdem", 8)
    compare(rate, "BatchEnv, table_stakes", "pgx leduc_holdem", 3)
    for name in ("BatchEnv, features", *filter(lambda n: "Golf" in n, rate)):
        compare(rate, name, "pgx leduc_holdem")
    compare(rate, "after and sample", "BatchEnv", 0.5)


def run_outs() -> None:
    print("Run-outs, from the first decision at six seats: 41 cards dealt and six hands ranked.")
    env = BatchEnv(64)
    env.reset(seed=0)
    tables = env.tables
    naive = naive_equity.estimator(tables)
    # A faster loop that computed something else would prove nothing.
    np.testing.assert_allclose(naive(20_000), tables.equity(20_000), atol=0.02)
    rate = rates(
        {
            "Tables.equity": lambda: len(tables.equity(RUN_OUTS)) * RUN_OUTS,
            "a naive numba loop": lambda: len(naive(RUN_OUTS)) * RUN_OUTS,
        }
    )
    compare(rate, "Tables.equity", "a naive numba loop", 2)


if __name__ == "__main__":
    with one_core():
        environments()
        run_outs()
