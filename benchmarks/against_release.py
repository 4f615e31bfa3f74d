"""This checkout's speed over an older one's, in CPU time on one thread. They take turns.

    git worktree add ../release COMMIT && python benchmarks/against_release.py ../release

Both run on this environment's libraries. With --avx2, numba is held to AVX2.
"""

import argparse
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from measuring import avx2_if_asked, met

TURNS = 3
# Release 0.2.0's league. The networks' default shape has not changed since.
LEAGUE = "equity=34,self,past,heuristic,caller,maniac,random"
TARGETS = {"first step": 2, "features and luck_free": 2, "training": 2, "AEC env": 1.3}


def first_step() -> float:
    from nopeek_env import BatchEnv

    env = BatchEnv(2, observation="features", reward="luck_free")
    env.reset()
    env.step([0, 0])
    return 1 / time.process_time()


def warm() -> dict[str, float]:
    from stable_baselines3.common.callbacks import BaseCallback

    import random_play
    from nopeek_agents.training import Settings, train
    from nopeek_env import BatchEnv, env

    class Timer(BaseCallback):
        def _on_training_start(self) -> None:
            self.began = self.model.num_timesteps, time.process_time()

        def _on_step(self) -> bool:
            return True

        def _on_training_end(self) -> None:
            steps = self.model.num_timesteps - self.began[0]
            found["training"] = steps / (time.process_time() - self.began[1])

    found, batch = {}, BatchEnv(1024, observation="features", reward="luck_free")
    works = {"features and luck_free": random_play.batch(batch), "AEC env": random_play.aec(env())}
    for name, work in works.items():
        sum(work() for _ in range(50))
        started = time.process_time()
        found[name] = sum(work() for _ in range(150)) / (time.process_time() - started)
    with tempfile.TemporaryDirectory() as out:  # The first stage loads code, and the second counts.
        brief = {"checkpoint_steps": 131_072, "max_rounds": 2, "eval_hands": 12, "final_hands": 0}
        settings = Settings(out=out, opponents=LEAGUE, threads=1, progress=False, **brief)
        train(settings, callback=Timer())
    return found


def measured(checkout: Path, part: str) -> dict[str, float]:
    path = os.pathsep.join(str(each.resolve()) for each in (checkout, checkout / "agents"))
    with tempfile.TemporaryDirectory() as empty:
        variables = {"PYTHONPATH": path, "OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}
        variables |= avx2_if_asked() | ({"NUMBA_CACHE_DIR": empty} if part == "cold" else {})
        command = [sys.executable, __file__, str(checkout), "--part", part]
        return json.loads(subprocess.check_output(command, env=os.environ | variables))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("release", type=Path, nargs="?", help="the older checkout")
    parser.add_argument("--avx2", action="store_true")
    parser.add_argument("--part", help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.part:
        return print(json.dumps(warm() if options.part == "warm" else {"first step": first_step()}))
    if not options.release:
        return print("This needs the folder of an older checkout.")
    checkouts, rates = (Path(__file__).parents[1], options.release), {}
    for part in ("cold", *["warm"] * TURNS):
        now, then = (measured(each, part) for each in checkouts)
        for name in now:
            rates.setdefault(name, []).append((now[name], then[name]))
    for name, pairs in rates.items():
        ratio = statistics.median(now / then for now, then in pairs)
        now, then = map(statistics.median, zip(*pairs, strict=True))
        verdict = f"target {TARGETS[name]}×: {met(ratio >= TARGETS[name])}"
        print(f"{name}: {now:,.3f} against {then:,.3f} a CPU-second: {ratio:.2f}× ({verdict})")


if __name__ == "__main__":
    main()
