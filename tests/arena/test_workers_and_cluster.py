"""A seed gives the same numbers wherever the hands are played."""

import contextlib
import dataclasses
import socket
import subprocess
import sys
import threading

import pytest

from arena_helpers import BLOCK, TINY, TINY_FOR_THREE, Caller, GloballyRandom
from nopeek_env import arena
from nopeek_env.arena.playing import cluster
from nopeek_env.arena.storage.checkpoints import Store

# Every address is spelled out: left to itself, Dask looks for a route to the outside.
CLUSTER = """
import asyncio, sys
from distributed import Scheduler, Worker

local = dict(host="127.0.0.1", port=0, protocol="tcp", dashboard=False,
             dashboard_address="127.0.0.1:0")

async def main():
    async with Scheduler(**local) as scheduler:
        first, second = (Worker(scheduler.address, nthreads=1, **local) for _ in range(2))
        async with first, second:
            print(scheduler.address, flush=True)
            await asyncio.to_thread(sys.stdin.readline)
        print(first.state.executed_count, second.state.executed_count, flush=True)
        await asyncio.to_thread(sys.stdin.read)  # The scheduler outlives its workers.

asyncio.run(main())
"""


def contest(**options):
    bots = ["random", "equity", GloballyRandom()]
    return arena.tournament(bots, TINY_FOR_THREE, hands=5 * BLOCK, seed=3, **options)


def test_two_workers_give_the_numbers_and_hands_of_one_process(tmp_path):
    here, there = tmp_path / "here.jsonl", tmp_path / "there.jsonl"
    assert contest(workers=2, save_hands=there) == contest(save_hands=here)
    assert there.read_bytes() == here.read_bytes()


@contextlib.contextmanager
def dask_cluster(folder):
    """Its address, and a function that stops its workers and returns each one's blocks."""
    pytest.importorskip("distributed")
    # The workers must be able to import the bots.
    program = f"import sys; sys.path[:0] = {sys.path!r}\n{CLUSTER}"
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen([sys.executable, "-c", program], cwd=folder, **pipes) as process:

        def stop_workers():
            print(file=process.stdin, flush=True)
            return [int(blocks) for blocks in process.stdout.readline().split()]

        try:
            address = process.stdout.readline().strip()
            assert address.startswith("tcp://127.0.0.1:")
            yield address, stop_workers
        finally:
            process.kill()


def test_a_dask_cluster_gives_the_numbers_of_one_process(tmp_path):
    bots = ["random", "equity", "maniac"]
    with dask_cluster(tmp_path) as (address, stop_workers):
        assert contest(scheduler=address) == contest()
        there = arena.ladder(tmp_path / "there", bots, TINY, hands=1500, scheduler=address)
        assert there == arena.ladder(tmp_path / "here", bots, TINY, hands=1500)
        stakes = dataclasses.replace(TINY_FOR_THREE, stack=4)
        there = arena.freezeout(bots, stakes, games=150, scheduler=address)
        assert there == arena.freezeout(bots, stakes, games=150)
        assert [blocks > 0 for blocks in stop_workers()] == [True, True]


def test_a_run_whose_last_dask_worker_is_lost_says_so_and_can_resume(tmp_path, monkeypatch):
    monkeypatch.setattr(cluster, "WORKER_WAIT_SECONDS", 0)
    run = {"hands": 30 * BLOCK, "out": tmp_path / "run"}
    with dask_cluster(tmp_path) as (address, stop_workers), monkeypatch.context() as patch:
        add, stops = Store.add, [stop_workers]
        patch.setattr(Store, "add", lambda *each: (add(*each), stops and stops.pop()()))
        waits = pytest.warns(UserWarning, match="has no workers: waiting")
        with waits, pytest.raises(ValueError, match=f"{address} has no workers.*can resume"):
            arena.match("random", "caller", TINY, scheduler=address, **run)
    assert arena.match("random", "caller", TINY, **run) == arena.match(
        "random", "caller", TINY, hands=run["hands"]
    )


def test_a_worker_that_is_lost_with_a_finished_block_is_noticed_too(tmp_path, monkeypatch):
    client = pytest.importorskip("distributed").Client
    monkeypatch.setattr(cluster, "WORKER_WAIT_SECONDS", 0)
    with dask_cluster(tmp_path) as (address, stop_workers):
        fetch, stops = client._gather_remote, [stop_workers]

        def fetch_too_late(*arguments):
            while stops:
                stops.pop()()
            return fetch(*arguments)

        monkeypatch.setattr(client, "_gather_remote", fetch_too_late)
        waits = pytest.warns(UserWarning, match="has no workers: waiting")
        with waits, pytest.raises(ValueError, match=f"{address} has no workers"):
            arena.match("random", "caller", TINY, scheduler=address, hands=BLOCK)


def test_a_scheduler_that_does_not_answer_is_named(monkeypatch):
    pytest.importorskip("distributed")
    monkeypatch.setattr(cluster, "CONNECT_SECONDS", 0.2)
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{unused.getsockname()[1]}"
        with pytest.raises(ValueError, match=f"cannot reach a Dask scheduler at {address}"):
            arena.match("caller", "caller", TINY, scheduler=address)


def test_a_bot_that_cannot_be_sent_to_workers_is_refused():
    bot = Caller()
    bot.lock = threading.Lock()
    with pytest.raises(ValueError, match="cannot be sent to workers"):
        arena.match(bot, "caller", TINY, workers=1)
