"""Upper bounds on bots' exploitability at two seats: the table of docs/results.md.

Each is what `nopeek exploit BOT --preset PRESET --players 2 --upper` gives with the same seed and
paths. The bots share the deals and their charges here, which saves most of the time.
"""

import argparse
import time

from measuring import met
from nopeek_env import Rules
from nopeek_env.core.display import figures
from nopeek_env.solver.exploitability.upper_bound import upper_bounds

BOTS = ["equilibrium", "expert", "ppo", "equity", "heuristic", "caller", "maniac", "random"]
TARGETS = {("equilibrium", "heads_up"): 0.002, ("equilibrium", "table_stakes"): 0.10}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("bots", nargs="*", default=BOTS)
    parser.add_argument("--presets", nargs="+", default=["heads_up", "table_stakes"])
    parser.add_argument("--paths", type=int, default=2000)
    parser.add_argument("--network", help="a value network's file, in place of the shipped one")
    parser.add_argument("--workers", type=int, default=0)
    parser.add_argument("--seed", type=int, default=2026)
    options = parser.parse_args()
    for preset in options.presets:
        started = time.process_time()
        bounds = upper_bounds(
            options.bots,
            Rules.from_preset(preset, num_players=2),
            options.paths,
            options.network,
            options.workers,
            timeout=600.0,
            seed=options.seed,
            progress=True,
        )
        cost = "" if options.workers else f", in {time.process_time() - started:.0f} CPU-seconds"
        print(f"{preset}: {options.paths:,} paths{cost}")
        for name, found in zip(options.bots, bounds, strict=True):
            (low, high), places = found.upper_ci95, figures.decimals([found.upper_ci95])
            figure = f"{found.upper_bound:.{places}f} ({low:.{places}f} to {high:.{places}f})"
            target = TARGETS.get((name, preset))
            verdict = f"; target {target}: {met(high <= target)}" if target else ""
            print(f"  {name}: at most {figure}{verdict}", flush=True)


if __name__ == "__main__":
    main()
