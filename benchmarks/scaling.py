"""How the batch grows: with a second thread, and up to a million tables."""

import os

from measuring import avx2_if_asked

os.environ |= avx2_if_asked()

import time
import tracemalloc
from typing import Any

import numpy as np

import random_play
from measuring import compare, met, one_core, rates
from nopeek_env import BatchEnv, Tables
from nopeek_env.core.errors import InputError


def stepping_threads(tables: int, target: float | None = None, **options: Any) -> None:
    one, two = (BatchEnv(tables, threads=threads, **options) for threads in (1, 2))
    work = {"two threads": random_play.batch(two), "one": random_play.batch(one)}
    for _ in range(20):
        for each in work.values():
            each()
        np.testing.assert_equal(one.latest, two.latest)
    print(f"Decisions, BatchEnv({tables}, {options}), the same from either")
    compare(rates(work), "two threads", "one", target)


def equity_threads(run_outs: int, target: float | None = None) -> None:
    env = BatchEnv(2048)
    env.reset(seed=0)
    one, two = (Tables.of(env.tables, threads) for threads in (1, 2))
    np.testing.assert_equal(one.equity(run_outs), two.equity(run_outs))
    print(f"Estimates of equity at 2,048 tables, {run_outs:,} run-outs each, the same from either")
    work = {
        "two threads": lambda: len(two.equity(run_outs)),
        "one": lambda: len(one.equity(run_outs)),
    }
    compare(rates(work), "two threads", "one", target)


def growth(sizes: tuple[int, ...] = (10_000, 100_000, 1_000_000), **options: Any) -> None:
    print(f"For each table, BatchEnv(n, {options})")
    costs = []
    for tables in sizes:
        tracemalloc.start()
        work = random_play.batch(BatchEnv(tables, **options))
        for _ in range(20):  # Until the tables are at all stages of their hands.
            work()
        _, peak = tracemalloc.get_traced_memory()
        tracemalloc.stop()
        costs.append(1e9 / rates({"batch": work}, turns=5)["batch"])
        print(f"{tables:>9,} tables: {costs[-1]:.0f} ns a step, {peak / tables:,.0f} bytes")
    print(f"Linear, within half: {met(costs[-1] < 1.5 * costs[-2])}")


def refusal() -> None:
    started, refused = time.perf_counter(), False
    try:
        BatchEnv(10**12)
    except InputError:
        refused = True
    milliseconds = 1000 * (time.perf_counter() - started)
    print(f"A million million tables are refused in {milliseconds:.2f} ms: {met(refused)}")


if __name__ == "__main__":
    equity_threads(4096, target=1.6)
    equity_threads(256)
    stepping_threads(4096, observation="features", reward="luck_free")
    stepping_threads(32_768, 1.3, observation="compact", copy=False)
    stepping_threads(32_768)
    with one_core():
        growth(observation="compact", copy=False)
        growth()
        growth((10_000, 100_000), observation="features", reward="luck_free")
    refusal()
