"""A seed gives the same numbers wherever the hands are played."""

import socket
import subprocess
import sys
import threading

import pytest

from arena_helpers import BLOCK, TINY, TINY_FOR_THREE, Caller, GloballyRandom
from nopeek_env import arena
from nopeek_env.arena import scheduling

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
            await asyncio.to_thread(sys.stdin.read)
            print(first.state.executed_count, second.state.executed_count, flush=True)

asyncio.run(main())
"""


def contest(**options):
    bots = ["random", "equity", GloballyRandom()]
    return arena.tournament(bots, TINY_FOR_THREE, hands=5 * BLOCK, seed=3, **options)


def test_two_workers_give_the_numbers_and_hands_of_one_process(tmp_path):
    here, there = tmp_path / "here.jsonl", tmp_path / "there.jsonl"
    assert contest(workers=2, save_hands=there) == contest(save_hands=here)
    assert there.read_bytes() == here.read_bytes()


def test_a_dask_cluster_gives_the_numbers_of_one_process(tmp_path):
    pytest.importorskip("distributed")
    # The workers must be able to import the bots.
    program = f"import sys; sys.path[:0] = {sys.path!r}\n{CLUSTER}"
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen([sys.executable, "-c", program], cwd=tmp_path, **pipes) as cluster:
        try:
            address = cluster.stdout.readline().strip()
            assert address.startswith("tcp://127.0.0.1:")
            assert contest(scheduler=address) == contest()
            blocks_by_worker = cluster.communicate(timeout=60)[0].split()
        finally:
            cluster.kill()
    assert [int(blocks) > 0 for blocks in blocks_by_worker] == [True, True]


def test_a_scheduler_that_does_not_answer_is_named(monkeypatch):
    pytest.importorskip("distributed")
    monkeypatch.setattr(scheduling, "CONNECT_SECONDS", 0.2)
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
