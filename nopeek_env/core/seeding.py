"""Split one seed into independent streams."""

import enum

import numpy as np

from nopeek_env.core.engine.arrays import Ints
from nopeek_env.core.errors import whole_number

MAX_SEED = 2**128 - 1


class Purpose(enum.IntEnum):
    DEALS = 0
    LUCK = 1
    SEATS = 2
    BOTS = 3
    EQUITY = 4
    SEARCH = 5
    TRAINING = 20


def check_seed(seed: object) -> int | None:
    return None if seed is None else whole_number("seed", seed, 0, MAX_SEED)


def streams(seed: int | None, purpose: Purpose, count: int, *path: int) -> Ints:
    """Non-negative seeds, the first of which do not depend on `count`. None draws fresh ones.

    `path` names a part of a larger run, such as one block of a match.
    """
    sequence = np.random.SeedSequence(check_seed(seed), spawn_key=(int(purpose), *path))
    return (sequence.generate_state(count, np.uint64) >> np.uint64(1)).astype(np.int64)
