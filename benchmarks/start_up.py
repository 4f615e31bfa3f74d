"""Seconds from starting Python, with and without compiled code in the cache."""

import os
import statistics
import subprocess
import sys
import tempfile
import time

from measuring import met

FIRST_STEP = (
    "import os, nopeek_env; env = nopeek_env.env(); env.reset(); env.last(); env.step(0); "
    "os._exit(0)"  # Shutting Python down is no part of starting.
)


def seconds(cache: str, *arguments: str) -> float:
    started = time.perf_counter()
    environment = os.environ | {"NUMBA_CACHE_DIR": cache}
    subprocess.run([sys.executable, *arguments], env=environment, check=True, capture_output=True)
    return time.perf_counter() - started


def report(what: str, taken: float, target: float) -> None:
    print(f"{what}: {taken:.2f} s  (target {target:g} s: {met(taken < target)})")


def main() -> None:
    with tempfile.TemporaryDirectory() as cache:
        report("Compiling everything", seconds(cache, "-m", "nopeek_env", "compile"), 120)
    with tempfile.TemporaryDirectory() as cache:
        report("First compile, to the AEC env's first step", seconds(cache, "-c", FIRST_STEP), 30)
        for what, arguments, target in (
            ("Warm cache, import to first step", ("-c", FIRST_STEP), 1.5),
            ("nopeek --help", ("-m", "nopeek_env", "--help"), 0.5),
        ):
            report(what, statistics.median(seconds(cache, *arguments) for _ in range(7)), target)


if __name__ == "__main__":
    main()
