"""What the expert does at a table of its own kind: the tables of docs/strategy.md."""

import itertools
from typing import Any

import numpy as np

from nopeek_env import Action, BatchEnv, Rules, Table, load_bot

TABLES, STEPS, RUN_OUTS, SEED = 400, 100, 4096, 2026
FEWEST = 30  # Decisions behind a figure.


def self_play(players: int) -> dict[str, Any]:
    env, expert = BatchEnv(TABLES, num_players=players), load_bot("expert")
    env.reset(seed=SEED)
    steps = []
    for _ in range(STEPS):
        tables = env.tables
        actions = expert.act_batch(tables)
        own = np.arange(TABLES), tables.to_act
        equity, price, live = tables.equity(RUN_OUTS)[own], tables.to_call, tables.live.sum(axis=1)
        steps.append(
            {
                "live": live,
                "cards_left": tables.cards_left[own],
                "leads": tables.leader == tables.to_act,
                "facing_bet": price > 0,
                "over_pot_odds": equity * (tables.pot + price) / np.maximum(price, 1),
                "over_fair_share": equity * live,
                "may_wager": tables.action_mask[:, [Action.BET, Action.RAISE]].any(axis=1),
                "wagers": np.isin(actions, [Action.BET, Action.RAISE]),
                "folds": actions == Action.FOLD,
            }
        )
        env.step(actions)
    return {key: np.concatenate([step[key] for step in steps]) for key in steps[0]}


def print_rates(
    title: str, did: Any, measure: Any, edges: list[float], rows: dict[str, Any]
) -> None:
    """How often something was done, in some groups of decisions, by bands of a measure."""
    bands = [f"{low} to {high}" for low, high in itertools.pairwise(edges)]
    print(f"\n| {title} | under {edges[0]} | {' | '.join(bands)} | over {edges[-1]} |")
    print("|---" * (len(edges) + 2) + "|")
    for name, group in rows.items():
        cells = (did[group & (np.digitize(measure, edges) == at)] for at in range(len(edges) + 1))
        rates = (f"{cell.mean():.0%}" if len(cell) >= FEWEST else "" for cell in cells)
        print(f"| {name} | {' | '.join(rates)} |")


def print_openings() -> None:
    expert, start = load_bot("expert"), Table.start(Rules(num_players=2))
    ranks = [r for r in "AKQJT98765432" if expert.act(start.after_card(f"{r}s")) == Action.BET]
    print(f"Heads-up, the first cards that it bets are {' '.join(ranks)}.")


def print_big_bets(players: int) -> None:
    """What it does at table stakes with no bet to face, by equity over a fair share."""
    env = BatchEnv(TABLES, "table_stakes", num_players=players)
    expert, shares, actions, folds = load_bot("expert"), [], [], []
    env.reset(seed=SEED)
    for _ in range(STEPS // 5):
        tables = env.tables
        chosen, unopened = expert.act_batch(tables), tables.to_call == 0
        equity = tables.equity(RUN_OUTS)[np.arange(TABLES), tables.to_act]
        shares += list((equity * tables.live.sum(axis=1))[unopened])
        actions += list(chosen[unopened])
        folds += list(chosen[~unopened] == Action.FOLD)
        env.step(chosen)
    names = np.array(env.rules.action_names)[actions]
    sizes = {name: names == name for name in env.rules.action_names if name.startswith("bet")}
    edges = [0.9, 1, 1.1, 1.3]
    print(f"\n| {players} seats | under {edges[0]} | " + " | ".join(f"from {at}" for at in edges))
    for name, did in {"check": names == "check", **sizes}.items():
        cells = (did[np.digitize(shares, edges) == at] for at in range(len(edges) + 1))
        print(f"| {name} |", *(f"{c.mean():.0%} |" if len(c) >= FEWEST else "|" for c in cells))
    print(f"It folds to {np.mean(folds):.0%} of wagers.")


def main() -> None:
    played = [self_play(players) for players in (2, 6)]
    seen = {key: np.concatenate([each[key] for each in played]) for key in played[0]}
    two, long_pile = seen["live"] == 2, seen["cards_left"] >= 4
    crowds = {"two live": two, "three or more live": ~two}
    piles = {"4 or more cards down": long_pile, "fewer": ~long_pile}
    groups = {
        f"{crowd}, {pile}": crowds[crowd] & piles[pile] & seen["facing_bet"]
        for crowd, pile in itertools.product(crowds, piles)
    }
    edges = [0.75, 1, 1.25, 1.5, 2, 3]
    print_rates("folds, by equity ÷ pot odds", seen["folds"], seen["over_pot_odds"], edges, groups)

    spots = {"bets": ~seen["facing_bet"], "raises": seen["facing_bet"] & seen["may_wager"]}
    groups = {f"{crowd}: {spot}": crowds[crowd] & spots[spot] for crowd in crowds for spot in spots}
    edges = [0.8, 0.95, 1, 1.05, 1.2, 1.5]
    print_rates("by equity ÷ fair share", seen["wagers"], seen["over_fair_share"], edges, groups)

    behind = (~seen["leads"][seen["wagers"]]).mean()
    print(f"\nOf its bets and raises, {behind:.0%} are made without the lead.")
    print_openings()
    for players in (2, 6):
        print_big_bets(players)


if __name__ == "__main__":
    main()
