"""Ask bots outside a contest, on a contest's terms: with a seed, a clock, and perhaps workers."""

import contextlib
import dataclasses
import functools
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import TypeVar

from nopeek_env.arena.playing.scheduling import Runner, local_workers
from nopeek_env.arena.settings import ContestSettings
from nopeek_env.bots.clock import Clock
from nopeek_env.bots.entrants import BotOrSpec, Entrant
from nopeek_env.bots.hosting import global_generators_seeded
from nopeek_env.bots.referee import Referee
from nopeek_env.core.seeding import Purpose, streams

Part = TypeVar("Part")
T = TypeVar("T")


@dataclasses.dataclass(frozen=True)
class Host:
    """Calls functions with the referees of No Peek bots, which are made and seeded for each call.

    In a worker, a call starts again after a hang or a crash, which the referee then reports.
    """

    run: Runner
    timeout: float

    def map(
        self,
        function: Callable[[Part, list[Referee]], T],
        parts: Iterable[Part],
        bots: Sequence[BotOrSpec | Entrant],
        seed: int,
    ) -> Iterator[T]:
        """Each `function(part, referees)`, in order, and the same for any number of workers."""
        refereed = functools.partial(_refereed, function, bots, seed, self.timeout)
        return self.run([(refereed, enumerate(parts))])

    def call(self, function: Callable[[Referee], T], bot: BotOrSpec | Entrant, seed: int) -> T:
        (result,) = self.map(lambda _, referees: function(*referees), [None], [bot], seed)
        return result


@contextlib.contextmanager
def hosting(workers: int, timeout: float) -> Iterator[Host]:
    """With no workers, bots play in this process, and one that ends it cannot be reported."""
    checked = ContestSettings(workers=workers, timeout=timeout)
    with local_workers(checked.workers, checked.timeout) as run:
        yield Host(run, checked.timeout)


def _refereed(
    function: Callable[[Part, list[Referee]], T],
    bots: Sequence[BotOrSpec | Entrant],
    seed: int,
    timeout: float,
    numbered: tuple[int, Part],
    clock: Clock,
) -> T:
    number, part = numbered
    global_seed, *seeds = streams(seed, Purpose.BOTS, len(bots) + 1, number).tolist()
    with global_generators_seeded(global_seed):
        referees = [
            Referee(bot, seed=own, reseed=True, clock=clock, timeout=timeout)
            for bot, own in zip(bots, seeds, strict=True)
        ]
        return function(part, referees)
