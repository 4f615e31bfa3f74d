"""A review as JSON, as text, and as one self-contained HTML page."""

from collections.abc import Iterator, Sequence

from rich.text import Text

from nopeek_env.core.display import figures, terminal
from nopeek_env.core.display.page import page_mark, render_page
from nopeek_env.core.display.words import card_symbol, counted, display_names, does, listed
from nopeek_env.games.no_peek.render.scene import scene_of
from nopeek_env.games.no_peek.render.words import move_at, rules_words, wild_words
from nopeek_env.solver.reports import (
    FORMAT_VERSION,
    decision_json,
    move,
    position_facts,
    position_text,
)
from nopeek_env.solver.reviewing.decisions import KINDS, STAGES, Decision
from nopeek_env.solver.reviewing.review import Review
from nopeek_env.solver.reviewing.totals import PlayerReview

PAGE_MARK = page_mark(b"No Peek review")
_PLACES = 3
_MOST_PLAYERS_SHOWN = 40


def review_json(found: Review) -> dict[str, object]:
    mistakes = [
        {"hand": each.hand, "seat": each.seat, "player": each.players[each.seat]}
        | {"played": names[each.played], "best": names[each.best], "cost": each.cost}
        | {"ci95": each.ci95, "play_outs": each.play_outs, "exact": each.exact, "kind": each.kind}
        | {"rules": each.table.rules.as_dict(), **decision_json(each.table)}
        for each in found.mistakes
        for names in [each.table.rules.action_names]
    ]
    facts = {
        "rules": found.rules and found.rules.as_dict(),
        "players": list(map(vars, found.players)),
        "mistakes": mistakes,
        "spot_check": found.spot_check and vars(found.spot_check),
    }
    return vars(found) | facts | {"format_version": FORMAT_VERSION}


def review_text(found: Review) -> Iterator[Text]:
    yield Text(f"{_setting(found)}\n", "bold")
    for headings, *rows in (_standings(found), *_splits(found)):
        yield terminal.table(headings, rows) + "\n"
    yield from map(Text, _notes(found))
    if found.mistakes:
        yield Text(f"\n{_mistakes_heading(found)}", "bold")
    for place, mistake in enumerate(found.mistakes, 1):
        yield Text(f"\n{place}. Hand {mistake.hand:,}: {mistake_sentence(mistake)}")
        yield from position_text(mistake.table, display_names(mistake.players))


def review_page(found: Review, as_section: bool = False) -> str:
    return render_page(
        "solver/reviewing/review.html.jinja",
        "No Peek review",
        section=as_section,
        setting=_setting(found),
        standings=_standings(found),
        splits=_splits(found),
        notes=_notes(found),
        mistakes_heading=_mistakes_heading(found),
        mistakes=[
            (each, mistake_sentence(each), scene_of(each.table, display_names(each.players)))
            for each in found.mistakes
        ],
        card_symbol=card_symbol,
        position_facts=position_facts,
        wild_words=wild_words,
    )


def mistake_sentence(mistake: Decision) -> str:
    """Such as "You call 2, but it is better to fold. That costs 0.58 chips (exact)."."""
    table, name = mistake.table, display_names(mistake.players)[mistake.seat]
    verb, ending = move_at(table, mistake.played)
    cost = f"{mistake.cost:,.3f} chips (exact)"
    if not mistake.exact:
        margin = figures.margin(mistake.ci95, 2)
        cost = f"{mistake.cost:,.2f} {margin} chips ({mistake.play_outs:,} play-outs)"
    better = move(table, mistake.best)
    return f"{does(name, verb)}{ending}, but it is better to {better}. That costs {cost}."


def _setting(found: Review) -> str:
    rules = f" of {rules_words(found.rules)}" if found.rules else ""
    return counted(found.hands, "hand") + rules


def _mistakes_heading(found: Review) -> str:
    whose = "" if found.player is None else f" of {display_names([found.player])[0]}"
    return f"Costliest decisions{whose}"


def _shown(found: Review) -> dict[str, PlayerReview]:
    """By the name to show. Of very many, those with most hands, and whoever was asked about."""
    ranked = sorted(found.players, key=lambda each: (each.name != found.player, -each.hands))
    shown = sorted(ranked[:_MOST_PLAYERS_SHOWN], key=lambda each: each.lost_per_hand)
    return dict(zip(display_names([each.name for each in shown]), shown, strict=True))


def _standings(found: Review) -> list[list[str]]:
    rows = [["player", "hands", "lost", "95% interval", "earned", "luck", "result", "exact"]]
    for name, each in _shown(found).items():
        interval = " to ".join(f"{end:.{_PLACES}f}" for end in each.ci95 or ())
        earned, *chips = (
            figures.signed(figure, _PLACES) for figure in (each.earned, each.luck, each.result)
        )
        earned += f" {figures.margin(each.earned_ci95, _PLACES)}" if each.earned_ci95 else ""
        exact = f"{each.exact_decisions / each.decisions:.0%}" if each.decisions else ""
        lost = f"{each.lost_per_hand:.{_PLACES}f}"
        rows.append([name, f"{each.hands:,}", lost, interval, earned, *chips, exact])
    return rows


def _splits(found: Review) -> list[list[list[str]]]:
    """Tables of losses, with a row for each player. A kind that nobody showed is left out."""
    shown = _shown(found)
    kinds = [kind for kind in KINDS if any(each.by_kind[kind] for each in shown.values())]

    def losses(title: str, parts: Sequence[str]) -> list[list[str]]:
        rows = [
            [name, *(f"{(each.by_kind | each.by_stage)[part]:.{_PLACES}f}" for part in parts)]
            for name, each in shown.items()
        ]
        return [[title, *parts], *rows]

    return [losses("lost, by kind", kinds), losses("lost, by stage", STAGES)] if kinds else []


def _notes(found: Review) -> list[str]:
    notes = [
        "Figures are chips a hand. Lost is what a player's decisions cost, against the best ones.",
        "Earned is the part of the result that everyone's decisions made, and luck is the rest.",
        "The stages are thirds of the live players' cards.",
        "Exact is the share of decisions that the solver priced.",
    ]
    if any(each.exact_decisions < each.decisions for each in found.players):
        notes.append("The rest are a network's estimates, and these intervals leave out its error.")
    if check := found.spot_check:
        who = "the average player" if found.player is None else display_names([found.player])[0]
        notes.append(
            f"To check it, a sample was played out {check.play_outs:,} times: what it prices at "
            f"{check.estimated:.{_PLACES}f} for {who} cost "
            f"{check.played_out:.{_PLACES}f} {figures.margin(check.ci95, _PLACES)}."
        )
    if found.untrained:
        rules = listed(found.untrained)
        notes.append(f"The value network was not trained for {rules}, so estimates may be poor.")
    if len(found.players) > _MOST_PLAYERS_SHOWN:
        notes.append(
            f"Of {len(found.players):,} players, these have the most hands: --json has them all."
        )
    if found.torn_line:
        notes.append(f"The last line, {found.torn_line:,}, is cut short, and was left out.")
    return notes
