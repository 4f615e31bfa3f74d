"""How fast a review is, and how well its losses predict what one bot wins from another.

The prediction is the bot's opponents' mean loss less its own. Heads-up that should be the match's
result. At six seats a mistake's cost falls unevenly on the others, so it need not be.
Single estimates in a crowd are checked too, by playing on from each with `equilibrium`.
"""

import argparse
import time

import numpy as np

from measuring import margin_of_mean
from nopeek_env import BatchEnv, Rules, Table, arena, load_bot
from nopeek_env.core.engine.arrays import Floats
from nopeek_env.solver import review

PLAY_OUTS, COSTLIEST = 512, 50


def predict(bot: str, opponent: str, rules: Rules, hands: int, seed: int) -> None:
    found = review(bot, rules, opponent=opponent, hands=hands, seed=seed)
    own, other = sorted(found.players, key=lambda player: player.name != bot)
    margin = sum((each.ci95[1] - each.lost_per_hand) ** 2 for each in (own, other)) ** 0.5
    match = arena.match(bot, opponent, rules, hands=6000, seed=seed + 1)
    print(
        f"{bot} against {opponent}, {rules.num_players} seats: losses of {own.lost_per_hand:.3f} "
        f"and {other.lost_per_hand:.3f} predict {other.lost_per_hand - own.lost_per_hand:+.3f} "
        f"± {margin:.3f}, and a match gives {match.mean:+.3f} ± {match.margin:.3f}",
        flush=True,
    )


def play_on(table: Table, action: int, seed: int) -> Floats:
    """The mover's luck-free rewards from here. A seed deals the same cards after any action."""
    env, bot = BatchEnv(PLAY_OUTS, reward="luck_free"), load_bot("equilibrium")
    env.reset(seed=seed, options={"table": table})
    step = env.step(np.full(PLAY_OUTS, action))
    total, playing = step.rewards[:, table.to_act].astype(float), ~step.done
    while playing.any():
        actions = step.action_mask.argmax(axis=1)
        actions[playing] = bot.act_batch(env.tables[np.flatnonzero(playing)])
        step = env.step(actions)
        total += step.rewards[:, table.to_act] * playing
        playing &= ~step.done
    return total


def check_costliest(seed: int) -> None:
    found = review("ppo", "classic", hands=600, mistakes=1000, seed=seed)
    crowded = [each for each in found.mistakes if sum(each.table.live) > 2][:COSTLIEST]
    costs = np.array(
        [play_on(m.table, m.best, seed) - play_on(m.table, m.played, seed) for m in crowded]
    )
    clear = np.array([each.mean() > margin_of_mean(each) + 1e-6 for each in costs])
    print(
        f"ppo's {len(crowded)} costliest with three or more live: estimated at "
        f"{np.mean([each.cost for each in crowded]):.2f} chips each, and played on, "
        f"{costs.mean():.2f}. {clear.sum()} were clearly mistakes."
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
    check_costliest(seed)


if __name__ == "__main__":
    main()
