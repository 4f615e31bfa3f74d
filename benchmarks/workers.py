"""Two workers against one, timing the whole `nopeek match` command. It needs two idle cores."""

import argparse
import json
import statistics
import subprocess
import sys
import time

from measuring import met

TARGET = 1.7


def timed_match(hands: int, workers: int) -> tuple[float, str]:
    command = [sys.executable, "-m", "nopeek_env", "match", "heuristic", "equity", "--json"]
    command += ["--hands", str(hands), "--workers", str(workers)]
    started = time.perf_counter()
    found = json.loads(subprocess.run(command, check=True, capture_output=True).stdout)
    elapsed = time.perf_counter() - started
    for bot in found["bots"]:
        del bot["seconds_per_decision"]  # No seed decides it.
    return elapsed, json.dumps(found)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--hands", type=int, default=150_000)
    parser.add_argument("--turns", type=int, default=3)
    options = parser.parse_args()
    timed_match(12, 1)  # Compile.
    seconds: dict[int, list[float]] = {1: [], 2: []}
    outputs = set()
    for _ in range(options.turns):
        for workers, times in seconds.items():
            elapsed, result = timed_match(options.hands, workers)
            times.append(elapsed)
            outputs.add(result)
    if len(outputs) > 1:
        sys.exit("the number of workers changed the results")
    one, two = map(statistics.median, seconds.values())
    print(
        f"{options.hands:,} hands: one worker {one:.1f} s, two {two:.1f} s, the same numbers: "
        f"{one / two:.2f}×  (target {TARGET}×: {met(one / two >= TARGET)})"
    )


if __name__ == "__main__":
    main()
