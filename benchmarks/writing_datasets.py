"""Writing a dataset against the same play without it, and its peak memory at two lengths."""

import resource
import tempfile
from pathlib import Path

from measuring import compare, rates
from nopeek_env import arena

HANDS = 6000


def write(bots: list[str], hands: int = HANDS) -> int:
    with tempfile.TemporaryDirectory() as folder:
        return arena.dataset(bots, Path(folder) / "moves.parquet", hands=hands).hands


def speed(bots: list[str]) -> None:
    print(f"Hands, {' and '.join(bots)} at six seats")
    work = {
        "dataset": lambda: write(bots),
        "tournament": lambda: arena.tournament(bots, hands=HANDS).hands,
    }
    compare(rates(work, turns=3), "dataset", "tournament", 0.5)


if __name__ == "__main__":
    for hands in (20_000, 200_000):
        write(["heuristic", "caller"], hands)
        peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
        print(f"{hands:,} hands: a peak of {peak / 1024:.0f} MB")
    speed(["heuristic", "caller"])
    speed(["ppo", "equity"])
