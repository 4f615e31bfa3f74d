"""A review as JSON, as text, and as one self-contained HTML page."""

import dataclasses
from collections.abc import Iterator, Sequence

from rich.text import Text

from nopeek_env.bots.policy import untrained_rules
from nopeek_env.core.display import figures, terminal
from nopeek_env.core.display.page import page_mark, render_page
from nopeek_env.core.display.words import card_symbol, counted, display_names, does, listed
from nopeek_env.games.no_peek.render.scene import scene_of
from nopeek_env.games.no_peek.render.words import move_at, rules_words
from nopeek_env.solver.reports import FORMAT_VERSION, move, position_json, position_text
from nopeek_env.solver.reviewing.decisions import KINDS, STAGES, Decision
from nopeek_env.solver.reviewing.review import Review
from nopeek_env.solver.values.network import shared_network

PAGE_MARK = page_mark(b"No Peek review")
_PLACES = 3


def review_json(found: Review) -> dict[str, object]:
    mistakes = [
        {"hand": each.hand, "seat": each.seat, "player": each.players[each.seat]}
        | {"played": names[each.played], "best": names[each.best], "cost": each.cost}
        | {"exact": each.exact, "kind": each.kind, **position_json(each.table)}
        for each in found.mistakes
        for names in [each.table.rules.action_names]
    ]
    players = list(map(dataclasses.asdict, found.players))
    rules = found.rules and found.rules.as_dict()
    facts = {"rules": rules, "players": players, "mistakes": mistakes}
    return vars(found) | facts | {"format_version": FORMAT_VERSION}


def review_text(found: Review) -> Iterator[Text]:
    yield Text(f"{_setting(found)}\n", "bold")
    for headings, *rows in (_standings(found), *_splits(found)):
        yield terminal.table(headings, rows) + "\n"
    yield from map(Text, _notes(found))
    if found.mistakes:
        yield Text("\nCostliest decisions", "bold")
    for place, mistake in enumerate(found.mistakes, 1):
        yield Text(f"\n{place}. Hand {mistake.hand:,}: {mistake_sentence(mistake)}")
        yield from position_text(mistake.table, display_names(mistake.players))


def review_page(found: Review) -> str:
    return render_page(
        "solver/reviewing/review.html.jinja",
        "No Peek review",
        setting=_setting(found),
        standings=_standings(found),
        splits=_splits(found),
        notes=_notes(found),
        mistakes=[
            (each, mistake_sentence(each), scene_of(each.table, display_names(each.players)))
            for each in found.mistakes
        ],
        card_symbol=card_symbol,
    )


def mistake_sentence(mistake: Decision) -> str:
    """Such as "You call 2, but it is better to fold. That costs 0.58 chips (exact)."."""
    table, name = mistake.table, display_names(mistake.players)[mistake.seat]
    verb, ending = move_at(table, mistake.played)
    cost = (
        f"{mistake.cost:,.3f} chips (exact)"
        if mistake.exact
        else f"about {mistake.cost:,.2f} chips"
    )
    if not mistake.exact and untrained_rules(shared_network().weights, table.rules):
        cost += ", by a network that was not trained for these rules"
    elif not mistake.exact and sum(table.live) > 2:
        cost += ", at a guess of how the others will bet"
    better = move(table, mistake.best)
    return f"{does(name, verb)}{ending}, but it is better to {better}. That costs {cost}."


def _setting(found: Review) -> str:
    rules = f" of {rules_words(found.rules)}" if found.rules else ""
    return counted(found.hands, "hand") + rules


def _names(found: Review) -> tuple[str, ...]:
    return display_names([each.name for each in found.players])


def _standings(found: Review) -> list[list[str]]:
    rows = [["player", "hands", "lost", "95% interval", "result", "luck", "exact"]]
    for name, each in zip(_names(found), found.players, strict=True):
        interval = " to ".join(f"{end:.{_PLACES}f}" for end in each.ci95 or ())
        chips = (figures.signed(figure, _PLACES) for figure in (each.result, each.luck))
        exact = f"{each.exact_decisions / each.decisions:.0%}" if each.decisions else ""
        lost = f"{each.lost_per_hand:.{_PLACES}f}"
        rows.append([name, f"{each.hands:,}", lost, interval, *chips, exact])
    return rows


def _splits(found: Review) -> list[list[list[str]]]:
    """Tables of losses, with a row for each player. A kind that nobody showed is left out."""
    kinds = [kind for kind in KINDS if any(each.by_kind[kind] for each in found.players)]

    def losses(title: str, parts: Sequence[str]) -> list[list[str]]:
        rows = [
            [name, *(f"{(each.by_kind | each.by_stage)[part]:.{_PLACES}f}" for part in parts)]
            for name, each in zip(_names(found), found.players, strict=True)
        ]
        return [[title, *parts], *rows]

    return [losses("lost, by kind", kinds), losses("lost, by stage", STAGES)] if kinds else []


def _notes(found: Review) -> list[str]:
    notes = [
        "Figures are chips a hand. Lost is what a player's decisions cost, against the best ones.",
        "Luck is the part of the result that nobody's decisions made.",
        "The stages are thirds of the live players' cards.",
        "Exact is the share of decisions that the solver priced. The rest are estimates.",
    ]
    if found.untrained:
        rules = listed(found.untrained)
        notes.append(f"The value network was not trained for {rules}, so estimates may be poor.")
    return notes
