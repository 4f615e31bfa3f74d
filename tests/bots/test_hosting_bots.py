"""What a bot does to its process stays its own: its output, its folder and its children."""

import copy
import json
import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import gymnasium
import psutil
import pytest

from arena_helpers import BLOCK, TINY, Caller
from nopeek_env import arena, load_bot, solver

MOVES = """
import os
from arena_helpers import Caller
def move():
    os.chdir(os.path.dirname(__file__))
class Bot(Caller):
    def __init__(self):
        self.moved = False
        {init}
    def act(self, table):
        if not self.moved:
            {act}
        self.moved = True
        assert os.path.exists("model.txt")
        return super().act(table)
{top}
"""
UNRULY = """
import atexit, ctypes, multiprocessing, os, subprocess, time
def start(**options):
    return subprocess.Popen(["sleep", "400"], **options).pid
orphan = subprocess.check_output("sleep 400 >&2 & echo $!", shell=True).decode()
forked = multiprocessing.get_context("fork").Process(target=time.sleep, args=[400])
forked.start()
pool = multiprocessing.get_context("fork").Pool(1)
with open("pids", "a") as file:
    print(start(), start(start_new_session=True), orphan, forked.pid, file=file)
os.write(1, b"on import")
os.system("echo from a child")
ctypes.CDLL(None).printf(b"from C")
atexit.register(print, "at exit")
class Bot:
    def __init__(self, then):
        self.then = then
    def act(self, table):
        os.write(1, b"in act")
        exec(self.then)
        return table.legal_actions[0]
"""


@pytest.fixture(autouse=True)
def _in_a_new_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("unruly.py").write_text(UNRULY)


@pytest.fixture(params=["top", "init", "act"])
def mover(request):
    Path("home").mkdir()
    Path("home/model.txt").touch()
    steps = dict.fromkeys(["top", "init", "act"], "pass") | {request.param: "move()"}
    Path("home/bot.py").write_text(MOVES.format(**steps))
    return "home/bot.py:Bot"


class StaysHere(Caller):
    def act(self, table):
        assert os.path.exists("unruly.py")
        return super().act(table)


def test_a_bot_that_changes_folder_keeps_it_to_itself(mover, tmp_path):
    other = f"{__name__}:StaysHere"
    arena.match(mover, other, TINY, hands=BLOCK + 2, out="out")
    env = gymnasium.make("NoPeek-v0", rules=TINY, opponents=mover, seat=0)
    for seed in range(4):
        env.reset(seed=seed)
    solver.exploit(mover, TINY)
    assert Path.cwd() == tmp_path
    assert Path("out/results.json").exists()


def test_a_copy_of_a_bot_that_changed_folder_plays_for_itself(mover, tmp_path):
    bot = load_bot(mover)
    twin = copy.deepcopy(bot)
    arena.match(twin, StaysHere(), TINY, hands=4)
    assert (twin.moved, bot.moved, Path.cwd()) == (True, False, tmp_path)


def survivors():
    def is_running(pid):
        try:
            return psutil.Process(pid).status() != psutil.STATUS_ZOMBIE
        except psutil.NoSuchProcess:
            return False

    pids = [int(pid) for pid in Path("pids").read_text().split()]
    assert len(pids) >= 4
    for _ in range(100):  # A kill takes a moment.
        if not any(map(is_running, pids)):
            break
        time.sleep(0.05)
    return list(filter(is_running, pids))


def run_match(then, *options):
    # Tests that run in the background inherit a Ctrl-C that is ignored.
    heed_ctrl_c = "from signal import *; signal(SIGINT, default_int_handler)"
    program = sys.executable, "-c", f"{heed_ctrl_c}; from nopeek_env.cli import main; main()"
    words = "match", f"unruly.py:Bot({then!r})", "caller", "--preset=mini", "--hands=4", "--json"
    with open("output", "w") as output, open("errors", "w") as errors:
        streams = {"stdout": output, "stderr": errors, "start_new_session": True}
        status = subprocess.call([*program, *words, *options], timeout=300, **streams)
    return status, Path("output").read_text()


def test_a_command_without_workers_prints_only_json_and_leaves_no_process():
    assert json.loads(run_match("", "--workers=0")[1])["hands"] == 4
    for words in ("on import", "from a child", "from C", "in act", "at exit"):
        assert words in Path("errors").read_text()
    assert survivors() == []


@pytest.mark.parametrize("workers", [0, 1])
def test_ctrl_c_leaves_no_process(workers):
    interrupt = f"os.killpg(0, {signal.SIGINT:d}); time.sleep(60)"
    assert (*run_match(interrupt, f"--workers={workers}"), survivors()) == (130, "", [])


def test_a_worker_that_crashes_leaves_no_process():
    with pytest.raises(arena.BotError, match="ended its process, with status 3"):
        arena.match("unruly.py:Bot('os._exit(3)')", "caller", TINY, hands=4, workers=1)
    assert survivors() == []
