"""Each seat's equity at one table, and what the seat to act should do."""

import warnings
from collections.abc import Iterator
from typing import NamedTuple

import scipy
from rich.text import Text

from nopeek_env.bots.referee import Referee
from nopeek_env.core.display import figures, terminal
from nopeek_env.core.display.words import card_symbol, listed, printable
from nopeek_env.core.engine.arrays import Floats
from nopeek_env.core.errors import InputError, whole_number
from nopeek_env.core.seeding import Purpose, streams
from nopeek_env.games.no_peek.engine.position import FOLD
from nopeek_env.games.no_peek.render.words import hand_words, offered_actions, rules_words
from nopeek_env.games.no_peek.table import Table
from nopeek_env.games.no_peek.tables import Tables
from nopeek_env.solver import endgame, reports

MAX_RUN_OUTS = 100_000_000
FALLBACK_ADVISER = "equity"
_SOLVING_WORK = 3e6  # A few seconds, as someone is waiting to act.
_WILD_SOLVING_WORK = 5e5  # The solver's estimate runs low with wild or bonus cards.


class Equities(NamedTuple):
    shares: list[float]
    ci95: list[tuple[float, float]]
    exact: bool
    run_outs: int


class Advice(NamedTuple):
    """Exact advice has `values`, counted from a fold. Otherwise it has an `adviser`."""

    action: int
    values: Floats | None = None
    adviser: str | None = None


def equities(table: Table, run_outs: int, seed: int) -> Equities:
    run_outs = whole_number("--run-outs", run_outs, 1, MAX_RUN_OUTS)
    found, exact = Tables.of([table]).estimate_equity(run_outs, streams(seed, Purpose.EQUITY, 1))
    shares = found[0].tolist()
    intervals = [
        _wilson(share, run_outs) if live and not exact[0] else (share, share)
        for share, live in zip(shares, table.live, strict=True)
    ]
    return Equities(shares, intervals, bool(exact[0]), run_outs)


def _wilson(share: float, samples: int) -> tuple[float, float]:
    """Shared pots only lessen the variance, so an interval for wins and losses covers them."""
    wins = scipy.stats.binomtest(round(share * samples), samples)
    low, high = wins.proportion_ci(method="wilson")
    return float(low), float(high)


def advise(table: Table, adviser: str, seed: int) -> Advice:
    """The solver's action where it is in reach, and otherwise the adviser's."""
    is_wild = table.rules.wild_ranks or table.rules.bonus_ranks
    solved = endgame(Tables.of([table]), _WILD_SOLVING_WORK if is_wild else _SOLVING_WORK)
    if solved.solved[0]:
        return Advice(int(solved.best[0]), solved.values[0] + table.committed[table.to_act or 0])
    try:
        referee = Referee(adviser, seed=seed)
        action = referee.actions(Tables.of([table]))[0]
    except InputError as error:
        if adviser == FALLBACK_ADVISER:
            raise
        warnings.warn(f"advice comes from {FALLBACK_ADVISER} instead: {error}", stacklevel=1)
        return advise(table, FALLBACK_ADVISER, seed)
    return Advice(int(action), adviser=referee.name)


def odds_json(table: Table, found: Equities, advice: Advice | None) -> dict[str, object]:
    facts = {"equity": found.shares, "ci95": found.ci95, "exact": found.exact, "advice": None}
    position = reports.position_json(table)
    if advice is None:
        return facts | position | {"pot": None, **reports.heading(table.rules)}
    facts["advice"] = {
        "action": table.rules.action_names[advice.action],
        "exact": advice.values is not None,
        "values": None if advice.values is None else reports.named_values(table, advice.values),
        "adviser": advice.adviser,
    }
    return facts | position | reports.heading(table.rules)


def odds_text(table: Table, found: Equities, advice: Advice | None) -> Iterator[Text]:
    up_card = f"; the up-card was {card_symbol(table.up_card)}" if table.up_card else ""
    yield Text(f"{rules_words(table.rules)}{up_card}\n")
    rows = [["seat", "cards", "hand", "equity", "behind"]]
    for seat, (share, ci95) in enumerate(zip(found.shares, found.ci95, strict=True)):
        cards = [
            *map(card_symbol, table.showing[seat]),
            *[terminal.FACE_DOWN] * table.cards_left[seat],
        ]
        reach = 100 * max(share - ci95[0], ci95[1] - share)  # Near 0 or 1 the sides differ.
        margin = "" if found.exact else f" {figures.margin((-reach, reach), 2)}"
        equity = f"{share:.2%}{margin}" if table.live[seat] else "out"
        hand, behind = hand_words(table.strengths[seat]), f"{table.behind[seat]:,}"
        rows.append([str(seat), " ".join(cards), hand, equity, behind])
    if not table.stacks:
        rows = [row[:-1] for row in rows]
    yield terminal.table(rows[0], rows[1:], left=3)
    sampled = f"± is a 95% interval, from {found.run_outs:,} run-outs."
    yield Text(f"\n{'The equities are exact.' if found.exact else sampled}\n")
    if any(live and not chips for live, chips in zip(table.live, table.behind, strict=True)):
        yield Text("A player is all-in, and the equities are for the main pot.")
    if advice is None:
        yield Text("For advice, add --pot, and --to-call if there is a bet to face.")
    else:
        yield from _advice_text(table, advice)


def _advice_text(table: Table, advice: Advice) -> Iterator[Text]:
    price, behind = table.to_call, sum(table.yet_to_act) - 1
    facing = f"{price:,} to call" if price else "nothing to call"
    odds = f" (pot odds {reports.pot_odds(table):.1%})" if price else ""
    yield Text(
        f"Seat {table.to_act} has {facing} in a pot of {table.pot:,}{odds}, "
        f"with {behind or 'nobody'} to act behind."
    )
    move = reports.move(table, advice.action)
    if advice.values is None:
        yield Text(printable(f"Advice: {move} (the {advice.adviser} bot's; not exact)"), "bold")
        return
    yield Text(f"Advice: {move} (exact)", "bold")
    worth = [
        f"{figures.signed(advice.values[action], 3)} to {reports.move(table, action)}"
        for action in offered_actions(table)
        if action != FOLD
    ]
    who = "both" if sum(table.live) == 2 else "all"
    yield Text(f"Chips gained over folding, if {who} play perfectly: {listed(worth)}.")
