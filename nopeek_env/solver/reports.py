"""Solutions and best responses, as JSON and as text."""

from collections.abc import Iterator, Sequence

import numpy as np
from rich.text import Text

from nopeek_env.bots.entrants import Entrant
from nopeek_env.core.cards import NUM_CARDS, NUM_RANKS
from nopeek_env.core.display import figures, terminal
from nopeek_env.core.display.words import card_symbol, counted, display_names, printable
from nopeek_env.core.engine.arrays import Floats
from nopeek_env.games.no_peek.render.scene import scene_of
from nopeek_env.games.no_peek.render.text import scene_text
from nopeek_env.games.no_peek.render.words import hand_words, move_at, offered_actions, rules_words
from nopeek_env.games.no_peek.rules import Rules
from nopeek_env.games.no_peek.table import Table
from nopeek_env.games.no_peek.tables import Tables
from nopeek_env.solver.exact.solving import Openings, best_actions
from nopeek_env.solver.exploitability.exact_response import Mistake
from nopeek_env.solver.exploitability.exploiting import Exploit
from nopeek_env.solver.exploitability.upper_bound import UpperBound

FORMAT_VERSION = 1
_MOST_OPENINGS_SHOWN = 13
_RUN_OUTS = 50_000  # An equity is then right to within half a percentage point.


def heading(rules: Rules) -> dict[str, object]:
    return {"format_version": FORMAT_VERSION, "rules": rules.as_dict()}


def move(table: Table, action: int) -> str:
    return "".join(move_at(table, action))


def named_values(table: Table, values: Floats) -> dict[str, float]:
    names = table.rules.action_names
    return {names[action]: float(values[action]) for action in offered_actions(table)}


def position_json(table: Table) -> dict[str, object]:
    facts = ("showing", "up_card", "cards_left", "live", "pot", "to_act", "to_call", "bets_left")
    with_a_stack = ("stacks", "behind", "pots") if table.stacks else ()
    return {fact: getattr(table, fact) for fact in (*facts, *with_a_stack)}


def equity_to_act(table: Table) -> float:
    return float(Tables.of([table]).equity(_RUN_OUTS)[0, table.to_act])


def pot_odds(table: Table) -> float:
    """The equity at which a call breaks even if there is no more betting; 0 with no bet to face."""
    return table.to_call / float(Tables.of([table]).winnable[0] + table.to_call)


def decision_json(table: Table) -> dict[str, object]:
    """The position, and what the seat to act needs to know besides."""
    return position_json(table) | {
        "committed": table.committed,
        "hand_to_beat": hand_words(table.hand_to_beat),
        "equity": equity_to_act(table),
        "pot_odds": pot_odds(table),
    }


def position_facts(table: Table) -> list[str]:
    """Short phrases for what a decision needs, and a `Scene` does not hold."""
    rules = table.rules
    facts = [f"Equity {equity_to_act(table):.0%}"]
    if table.to_call:
        may_raise = max(table.costs.values()) > table.to_call
        raises = counted(table.bets_left if may_raise else 0, "raise")
        facts += [f"Pot odds {pot_odds(table):.0%}", f"{raises} left"]
    if table.up_card and not table.up_card_stands:
        facts.append(f"Up-card: {card_symbol(table.up_card)}")
    if rules.bonus_ranks:
        facts.append(f"Bonus card for: {', '.join(rules.bonus_ranks).replace('T', '10')}")
    if len(rules.deck) < NUM_CARDS:
        cards = [card_symbol(card) for card in rules.deck]
        suits = "".join(card[-1] for card in cards[:: rules.num_ranks])
        facts.append(f"Short deck: {cards[0][:-1]} to {cards[-1][:-1]} in {suits}")
    return facts


def position_text(table: Table, names: Sequence[str]) -> Iterator[Text]:
    """Indented, to stand under a numbered mistake."""
    facts = terminal.coloured("  |  ".join(position_facts(table)))
    for line in (*scene_text(scene_of(table, names)).split(), facts):
        yield Text("   ") + line


def _by_chance(openings: Openings) -> list[tuple[Table, float, Floats, int]]:
    """The likeliest first, and among equals by up-card and then by hand, strongest first."""
    tables, chances, values = openings.tables, openings.chances, openings.action_values
    up_ranks = tables.records()["up_card"] % NUM_RANKS
    order = np.lexsort((-tables.strengths[:, 0], -up_ranks, -chances.round(12)))
    best = best_actions(values)
    return [(tables[row], float(chances[row]), values[row], int(best[row])) for row in order]


def solution_json(openings: Openings) -> dict[str, object]:
    rules = openings.tables.rules
    listed = [
        position_json(table)
        | {"chance": chance, "best": rules.action_names[best]}
        | {"values": named_values(table, values)}
        for table, chance, values, best in _by_chance(openings)
    ]
    by_seat = openings.values
    return {"value": by_seat[0], "values": by_seat, **heading(rules), "openings": listed}


def solution_text(openings: Openings) -> Iterator[Text]:
    rules, listed = openings.tables.rules, _by_chance(openings)
    yield Text(rules_words(rules))
    value, *others = (figures.signed(each, 7) for each in openings.values)
    everyone = "both" if rules.num_players == 2 else "all"
    yield Text(f"Seat 0 makes {value} chips a hand when {everyone} play perfectly.", "bold")
    if rules.num_players > 2:
        yield Text(f"The other seats make {', '.join(others)}, in turn.")

    yield Text("\nThe first decision, and the chips that its player expects from each action:\n")
    first = listed[0][0]
    actions = offered_actions(first)
    labels = ["up-card"] * rules.up_card + ["showing", "best"]
    headings, rows = [*labels, "chance", *(move(first, action) for action in actions)], []
    for table, chance, values, best in listed[:_MOST_OPENINGS_SHOWN]:
        up_card = [card_symbol(table.up_card)] if table.up_card else []
        cells = (figures.signed(values[action], 4) for action in actions)
        showing = " | ".join(" ".join(map(card_symbol, hand)) for hand in table.showing if hand)
        rows.append([*up_card, showing, move(table, best), f"{chance:.1%}", *cells])
    yield terminal.table(headings, rows, len(labels))
    if len(listed) > _MOST_OPENINGS_SHOWN:
        yield Text(f"These are the likeliest of {len(listed):,} openings: --json has them all.")
    yield Text("\nA row covers all suits that play alike. The bot `optimal` plays the solution.")


def exploit_json(found: Exploit, rules: Rules) -> dict[str, object]:
    names = rules.action_names
    mistakes = [
        decision_json(each.table)
        | {"played": names[each.played], "best": names[each.best]}
        | {"cost": each.cost, "frequency": each.frequency}
        | {"ci95": each.ci95, "situation": each.situation}
        for each in found.mistakes
    ]
    return vars(found) | {"mistakes": mistakes}


def exploit_text(found: Exploit, bot: str, rules: Rules) -> Iterator[Text]:
    yield Text(f"{printable(bot)} at {rules_words(rules)}")
    if found.by_seat is None:
        figure = figures.figure(found.exploitability, found.ci95, figures.decimals([found.ci95]))
        yield Text(f"Exploitability: at least {figure} chips a hand (95% interval)", "bold")
        yield Text(f"That is what {found.responder} won over {found.hands:,} fresh hands.")
        yield Text(f"It is a lower bound, not exact, as {found.reason}.")
        if found.ci95[0] <= 0:
            yield Text("No sure edge was found, which does not show that the bot is perfect.")
    else:
        yield Text(f"Exploitability: {found.exploitability:.6f} chips a hand (exact)", "bold")
        *others, last = (
            f"{figures.signed(value, 6)} in seat {seat}" for seat, value in enumerate(found.by_seat)
        )
        yield Text(f"A best response makes {', '.join(others)}, and {last}.")
    if found.mistakes:
        kind = "mistakes against" if found.exact else "habits, judged by"
        yield Text(f"\nCostliest {kind} that response", "bold")
    for place, mistake in enumerate(found.mistakes, 1):
        yield from _mistake_text(place, mistake, display_names([Entrant.of(bot).name])[0])


def upper_bound_text(found: UpperBound, bot: str, rules: Rules) -> Iterator[Text]:
    low, high = found.upper_ci95
    places = figures.decimals([found.upper_ci95])
    yield Text(f"{printable(bot)} at {rules_words(rules)}")
    yield Text(
        f"Exploitability: at most {found.upper_bound:.{places}f} chips a hand "
        f"(95% interval {low:.{places}f} to {high:.{places}f})",
        "bold",
    )
    yield Text(
        f"That is what a responder who saw all the cards won over {found.paths:,} deals,\n"
        "once charged for its luck. No honest player can win more."
    )


def _mistake_text(place: int, mistake: Mistake, name: str) -> Iterator[Text]:
    table = mistake.table
    verb, ending = move_at(table, mistake.played)
    if mistake.ci95 is None:
        yield Text(
            f"\n{place}. It {verb}s{ending} where it should {move(table, mistake.best)}. "
            f"That costs {mistake.cost:,.3f} chips, once in {1 / mistake.frequency:,.0f} hands."
        )
    else:
        cost = figures.figure(mistake.cost, mistake.ci95, figures.decimals([mistake.ci95]))
        yield Text(
            f"\n{place}. When {mistake.situation}, it {verb}s where the response would "
            f"{move_at(table, mistake.best)[0]}. That costs {cost.lstrip('+')} chips, "
            f"{100 * mistake.frequency:,.1f} times in 100 hands. Here it {verb}s{ending}, "
            f"and the response would {move(table, mistake.best)}:"
        )
    seats = range(table.rules.num_players)
    names = [name if seat == table.to_act else f"seat {seat}" for seat in seats]
    yield from position_text(table, names)
