"""The default run at six seats, in CPU-seconds on one thread, beside an older release's.

For each seed: the time to the first checkpoint that wins over 0.7 chips a hand from `equity` on
fresh deals, the rate of steps, the whole run's time, and its policy's score. This takes about
ten minutes a seed. The closing report, the same work in both, is left out. It keeps its work
in --out, and goes on from there.
"""

import argparse
import json
import resource
import shutil
import statistics
import subprocess
import sys
import time
from pathlib import Path
from typing import Any

import psutil
import torch

from nopeek_env import arena

PASS_MARK, HANDS, FRESH_SEED = 0.7, 50_000, 2028
BLOCKS = 5  # A checkpoint that is clearly short of the mark is spared the rest of them.


def watch(trainer: Path, seed: int, folder: Path, stop_at: int | None) -> dict[str, Any]:
    """Train, and keep each checkpoint's policy with the CPU time so far."""
    run, seconds = folder / "run", []
    shutil.rmtree(folder, ignore_errors=True)
    warm_up = ["--steps=1", "--eval-hands=12", "--final-hands=0", "--out", folder / "warm-up"]
    subprocess.run([trainer, *warm_up], check=True, capture_output=True)  # It may have to compile.
    command = [trainer, f"--seed={seed}", "--threads=1", "--final-hands=0", "--out", run]
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    with subprocess.Popen(command, stdout=sys.stderr) as process:
        clock, written = psutil.Process(process.pid), 0
        while process.poll() is None:
            time.sleep(0.05)
            if (run / "last.npz").exists() and (run / "last.npz").stat().st_mtime_ns > written:
                written = (run / "last.npz").stat().st_mtime_ns
                shutil.copy(run / "last.npz", folder / f"{len(seconds)}.npz")
                seconds.append(sum(clock.cpu_times()[:2]))
                if len(seconds) == stop_at:
                    process.terminate()
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    total = sum(after[:2]) - sum(before[:2]) if process.returncode == 0 else None
    history = torch.load(run / "checkpoint.pt", weights_only=True)["history"]
    return {"seconds": seconds, "total": total, "history": history}


def score(policy: Path, give_up_below: float) -> tuple[float, float]:
    """The mean and its 95% margin. The deals are the same for every policy."""
    kept = policy.with_suffix(".json")
    blocks = json.loads(kept.read_text()) if kept.exists() else []
    while True:
        if blocks:
            mean = statistics.mean(mean for mean, _ in blocks)
            margin = sum(margin**2 for _, margin in blocks) ** 0.5 / len(blocks)
            if len(blocks) == BLOCKS or mean + margin < give_up_below:
                return mean, margin
        played = arena.match(policy, "equity", hands=HANDS // BLOCKS, seed=FRESH_SEED + len(blocks))
        blocks.append((played.mean, played.margin))
        kept.write_text(json.dumps(blocks))


def time_to_pass(run: dict[str, Any], folder: Path) -> float:
    """Infinite if it never does. A checkpoint's own score can rule it out, but never in."""
    for index, (seconds, point) in enumerate(zip(run["seconds"], run["history"], strict=False)):
        may_pass = point["score"] + point["margin"] > PASS_MARK
        if may_pass and score(folder / f"{index}.npz", PASS_MARK)[0] > PASS_MARK:
            return float(seconds)
    return float("inf")


def measure(trainer: Path, seed: int, folder: Path, stop_at: int | None) -> dict[str, float]:
    kept = folder / "times.json"
    if not kept.exists():
        kept.write_text(json.dumps(watch(trainer, seed, folder, stop_at)))
    run = json.loads(kept.read_text())
    steps, seconds = [point["steps"] for point in run["history"]], run["seconds"]
    # From the first checkpoint on: so with scoring and saving, but not start-up.
    rate = (steps[len(seconds) - 1] - steps[0]) / (seconds[-1] - seconds[0])
    figures = {"steps a second": rate, "seconds to pass": time_to_pass(run, folder)}
    if run["total"]:
        mean, margin = score(folder / "run" / "policy.npz", -float("inf"))
        figures |= {"seconds in all": run["total"], "score": mean, "its margin": margin}
    return figures


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--release", type=Path, help="The older release's nopeek-train.")
    parser.add_argument("--release-checkpoints", type=int, help="Stop it after this many.")
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--out", type=Path, default=Path("runs/training-curves"))
    options = parser.parse_args()
    trainers = {"now": (Path(sys.executable).with_name("nopeek-train"), None)}
    if options.release:
        trainers["release"] = options.release, options.release_checkpoints
    found: dict[tuple[str, str], list[float]] = {}
    for seed in range(options.seeds):
        for name, (trainer, stop_at) in trainers.items():
            figures = measure(trainer, seed, options.out / f"{name}-{seed}", stop_at)
            print(f"{name}, seed {seed}: {figures}", flush=True)
            for figure, value in figures.items():
                found.setdefault((name, figure), []).append(value)
    for (name, figure), values in found.items():
        median, mean = statistics.median(values), statistics.mean(values)
        print(f"{name}, {figure}: median {median:,.3f}, mean {mean:,.3f}")


if __name__ == "__main__":
    main()
