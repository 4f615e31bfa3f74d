"""Small games, and bots that misbehave, for the arena's tests. Workers import this too."""

import contextlib
import csv
import os
import re
import resource
import signal
import time

import numpy as np

from nopeek_env import Action, BatchBot, Rules
from nopeek_env.arena.playing import probing

MINI = Rules.from_preset("mini")
OTHER_DRAWS = 0.03  # The most that another release's samples of luck move a result on `mini`.
# Hands are short and every equity is exact, so these play quickly.
TINY = Rules(num_players=2, cards_per_player=2, num_ranks=3, num_suits=2)
TINY_FOR_THREE = Rules(num_players=3, cards_per_player=2, num_ranks=4, num_suits=2)
BLOCK = 1024


@contextlib.contextmanager
def file_size_limit(size):
    """As `ulimit -f` sets."""
    before = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, before[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, before)


def untimed(text):
    """JSON, CSV, a page or a printed result, without the times, which no seed decides."""
    if isinstance(text, bytes):
        return untimed(text.decode("latin-1"))
    text = re.sub(r'"seconds(_per_decision)?": (\[[^]]*]|[^,}\s]+)', '"seconds": 0', text)
    if "seconds_per_decision" in text.partition("\n")[0]:
        rows = list(csv.DictReader(text.splitlines()))
        return str([row | {"seconds_per_decision": 0} for row in rows])
    return re.sub(r" *[\d.]+ (s|ms|µs|Âµs)\b", "", text)


def passive(table):
    return Action.CALL if table.to_call else Action.CHECK


def is_cursed(table):
    return table.showing[0] == ("As",) or table.showing[0] == ("Ad",)


class Caller:
    def act(self, table):
        return passive(table)


class Raises:
    def act(self, table):
        if is_cursed(table):
            raise KeyError("an ace")
        return passive(table)


class Hangs:
    def act(self, table):
        while is_cursed(table):
            time.sleep(0.01)
        return passive(table)


class HangsDeaf:
    """As a bot stuck in compiled code is: no signal reaches it."""

    def act(self, table):
        if is_cursed(table):
            signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGALRM, signal.SIGTERM})
            time.sleep(600)
        return passive(table)


class Crashes:
    def act(self, table):
        if is_cursed(table):
            os._exit(3)
        return passive(table)


class Dies(BatchBot):
    """Calls. Kills its process as it loads for block number $DIE_AT_BLOCK."""

    loads = 0

    def __init__(self, seed=None):
        super().__init__()
        if seed == probing.SEED:
            return
        if os.environ.get("DIE_AT_BLOCK") == str(Dies.loads):
            os.kill(os.getpid(), int(os.environ["DIE_BY"]))
        Dies.loads += 1

    def act_batch(self, tables):
        return np.where(tables.to_call > 0, Action.CALL, Action.CHECK)


class GloballyRandom(BatchBot):
    def act_batch(self, tables):
        legal = tables.action_mask
        return (np.random.random(legal.shape) + legal).argmax(axis=1)


class Unseeded(BatchBot):
    def act_batch(self, tables):
        legal = tables.action_mask
        return (np.random.default_rng().random(legal.shape) + legal).argmax(axis=1)


class Sign(BatchBot):
    """Rock, paper, scissors, for bet sizes 1, 2 and 3. Each shows its sign by the size of its
    wagers, folds to the sign that beats it, and raises the one that it beats."""

    def __init__(self, size):
        super().__init__()
        self.size = size

    def act_batch(self, tables):
        bet, raises = {1: (1, 3), 2: (5, 6), 3: (7, 8)}[self.size]
        raises = np.where(tables.action_mask[:, raises], raises, Action.CALL)
        answer = np.choose((tables.to_call - self.size) % 3, [Action.CALL, Action.FOLD, raises])
        return np.where(tables.to_call > 0, answer, bet)
