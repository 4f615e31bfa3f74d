"""The shipped bots against each other, on a seed that none was tuned on: docs/results.md."""

from typing import Any

from nopeek_env import Rules, arena

SEED = 2026
STRONG = ["equilibrium", "expert", "ppo"]
WEAK = ["heuristic", "caller", "maniac", "random"]


def print_row(bot: str, matches: list[tuple[str, Any, int]]) -> None:
    played = (arena.match(bot, *table, hands=hands, seed=SEED) for *table, hands in matches)
    cells = (f"{each.mean:+.3f} ± {each.margin:.3f}" for each in played)
    print(f"| `{bot}` | {' | '.join(cells)} |", flush=True)


def main() -> None:
    print("Against `equity`, at 2 to 7 seats")
    for bot in STRONG:
        hands = dict.fromkeys(range(2, 8), 4200)
        scale = 4 if bot == "ppo" else 1
        print_row(bot, [("equity", Rules(seats), scale * hands[seats]) for seats in hands])
    print("At six seats, against five of", *WEAK, "and ppo")
    for bot in STRONG:
        rivals = [(rival, "classic", 1200) for rival in WEAK]
        print_row(bot, rivals + [("ppo", "classic", 12_000)] * (bot != "ppo"))
    print("Against `equity` at table stakes, at 2 and 6 seats")
    tables = [Rules.from_preset("table_stakes", num_players=seats) for seats in (2, 6)]
    for bot in STRONG:
        print_row(bot, [("equity", rules, 3000) for rules in tables])
    print(arena.tournament([*STRONG, "equity", *WEAK], "heads_up", hands=56_000, seed=SEED))


if __name__ == "__main__":
    main()
