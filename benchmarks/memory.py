"""What its memory is worth to the example bot, in chips a session, heads-up at `table_stakes`."""

import argparse
import math
from pathlib import Path

from nopeek_env import Rules, arena

EXAMPLE = Path(__file__).parents[1] / "agents" / "examples" / "memory_bot.py"
SESSIONS = ((1000, 10), (100, 1000))  # Stacks and hands: a short deep game, and a freeze-out.


def chips(bots: list[str], stack: int, **options: int) -> tuple[float, float]:
    """The first bot's mean winnings, and the longer side of their interval."""
    result = arena.freezeout(
        bots, Rules.from_preset("table_stakes", num_players=2, stack=stack), **options
    )
    (first,) = (each for each in result.leaderboard if each.name == bots[0])
    return first.chips, max(abs(end - first.chips) for end in first.chips_ci95)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--games", type=int, default=600)
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_args()
    for stack, hands in SESSIONS:
        for opponent in ("caller", "maniac"):
            # Different seeds make the two means independent, as the gain's interval assumes.
            (without, its_margin), (mean, margin) = (
                chips(
                    [f"{EXAMPLE}:{bot}", opponent],
                    stack,
                    games=options.games,
                    hands=hands,
                    seed=seed,
                )
                for seed, bot in enumerate(("ForgetfulBot", "MemoryBot"), options.seed)
            )
            print(
                f"stack {stack}, at most {hands} hands, against {opponent}: {without:+.0f} ± "
                f"{its_margin:.0f} without memory, {mean:+.0f} ± {margin:.0f} with, a gain of "
                f"{mean - without:+.0f} ± {math.hypot(margin, its_margin):.0f}",
                flush=True,
            )


if __name__ == "__main__":
    main()
