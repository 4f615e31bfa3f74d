"""How much memory is left. Pages are claimed on first use, so asking for too many fails late."""

import contextlib
import math
import re
from pathlib import Path

# A file that states a limit, how to find the number in it, and the bytes in its unit.
_LIMITS = (
    ("/proc/meminfo", r"MemAvailable:\s*(\d+)", 1024),
    ("/sys/fs/cgroup/memory.max", r"(\d+)", 1),
    ("/sys/fs/cgroup/memory/memory.limit_in_bytes", r"(\d+)", 1),
)


def free_bytes() -> float:
    """Infinite where the system does not say."""
    limits = [math.inf]
    for file, pattern, unit in _LIMITS:
        with contextlib.suppress(OSError):
            limits += [int(count) * unit for count in re.findall(pattern, Path(file).read_text())]
    return min(limits)
