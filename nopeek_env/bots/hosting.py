"""Keep what a bot does to its process from its host: its folder, generators and children."""

import contextlib
import ctypes
import functools
import os
import random
import sys
from collections.abc import Callable, Iterator
from typing import Self

import numpy as np

_BOT_METHODS = ("act", "act_batch", "probabilities", "saw_hand", "reseed")
_PR_SET_CHILD_SUBREAPER = 36


class WorkingFolder:
    """A bot's own. Leaving the block puts the host's back, and notes where the bot had gone."""

    def __init__(self, path: str | None = None) -> None:
        self.path = path  # None until it leaves the host's.
        self._outer: list[str | None] = []

    def __enter__(self) -> Self:
        outer = _current_folder()
        if self.path:
            os.chdir(self.path)
        self._outer.append(outer)
        return self

    def __exit__(self, *_: object) -> None:
        outer, now = self._outer.pop(), _current_folder()
        if outer and now != outer:
            self.path = now
            os.chdir(outer)

    def keep_for(self, bot: object) -> None:
        """If the bot has moved, run its methods in its own folder, whoever calls them."""
        if self.path and hasattr(bot, "__dict__"):
            for name in _BOT_METHODS:
                if callable(method := getattr(bot, name, None)):
                    vars(bot)[name] = functools.partial(self._call, method)

    def _call(self, method: Callable[..., object], /, *given: object, **named: object) -> object:
        with self:
            return method(*given, **named)


def calling(bot: object) -> contextlib.AbstractContextManager[None]:
    """Around calls to a bot, in case it changes the working folder as it plays."""
    # Ours never do, and the check would slow an environment's step.
    is_ours = type(bot).__module__.startswith(("nopeek_env.", "nopeek_agents."))
    return contextlib.nullcontext() if is_ours else _watching(bot)


@contextlib.contextmanager
def _watching(bot: object) -> Iterator[None]:
    with WorkingFolder() as folder:
        yield
    folder.keep_for(bot)


def _current_folder() -> str | None:
    try:
        return os.getcwd()
    except FileNotFoundError:  # It was deleted.
        return None


@contextlib.contextmanager
def global_generators_seeded(seed: int) -> Iterator[None]:
    """For bots that draw from `random` or `np.random`. The caller's states are put back."""
    states = random.getstate(), np.random.get_state()
    random.seed(seed)
    np.random.seed(divmod(seed, 2**32))
    try:
        yield
    finally:
        random.setstate(states[0])
        np.random.set_state(states[1])


def adopt_orphans() -> None:
    """On Linux, a process whose parent ends then stays among this one's descendants."""
    if sys.platform == "linux":
        ctypes.CDLL(None).prctl(_PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)


def end_descendants(pid: int) -> None:
    import psutil

    ended: set[psutil.Process] = set()
    with contextlib.suppress(psutil.NoSuchProcess):
        # Look again, as one may have started another meanwhile.
        while found := set(psutil.Process(pid).children(recursive=True)) - ended:
            for process in found:
                with contextlib.suppress(psutil.Error):
                    process.kill()
            ended |= found
