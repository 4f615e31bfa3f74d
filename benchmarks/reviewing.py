"""How fast a review is, and how well its losses predict what one bot wins from another.

The prediction is the bot's opponents' mean loss less its own. Heads-up that should be the match's
result. At six seats a mistake's cost falls unevenly on the others, so it need not be.
"""

import argparse
import time

from nopeek_env import Rules, arena
from nopeek_env.solver import review


def predict(bot: str, opponent: str, rules: Rules, hands: int, seed: int) -> None:
    found = review(bot, rules, opponent=opponent, hands=hands, seed=seed)
    own, other = sorted(found.players, key=lambda player: player.name != bot)
    margin = sum((each.ci95[1] - each.lost_per_hand) ** 2 for each in (own, other)) ** 0.5
    match = arena.match(bot, opponent, rules, hands=6000, seed=seed + 1)
    print(
        f"{bot} against {opponent}, {rules.num_players} seats: losses of {own.lost_per_hand:.3f} "
        f"and {other.lost_per_hand:.3f} predict {other.lost_per_hand - own.lost_per_hand:+.3f} "
        f"± {margin:.3f}, and a match gives {match.mean:+.3f} ± {match.ci95[1] - match.mean:.3f}",
        flush=True,
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--seed", type=int, default=2026)
    seed = parser.parse_args().seed
    review("ppo", "heads_up", hands=50)  # Load the compiled code.
    started = time.process_time()
    review("ppo", "heads_up", hands=10_000, seed=seed)
    print(f"10,000 heads-up hands, played and reviewed: {time.process_time() - started:.0f} s")
    for players, hands in {2: 1000, 6: 300}.items():
        for bot in ("ppo", "heuristic", "caller"):
            predict(bot, "equity", Rules(num_players=players), hands, seed)


if __name__ == "__main__":
    main()
