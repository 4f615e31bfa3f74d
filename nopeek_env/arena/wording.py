"""The words and figures that the terminal and the HTML report share."""

from nopeek_env.arena.results import Result, Standing, TournamentResult


def place_range(standing: Standing) -> str:
    best, worst = standing.places
    return str(best) if best == worst else f"{best}–{worst}"


def setting(result: Result) -> str:
    """Such as "6 seats, ante=2; 6,000 hands from 1,000 deals; seed 0"."""
    rules, game = result.rules.as_dict(), result._game
    defaults = type(result.rules)().as_dict() | {"num_players": rules["num_players"]}
    changed = "".join(f", {key}={value}" for key, value in rules.items() if value != defaults[key])
    return (
        f"{rules['num_players']} seats{changed}; "
        f"{result.hands:,} {game.episodes} from {result.deals:,} deals; seed {result.seed}"
    )


def seating_title(result: TournamentResult) -> str:
    return "Mixed tables" if result.seating == "mixed" else "Heads-up round robin"


def head_to_head_meaning(result: TournamentResult) -> str:
    if result.seating == "mixed":
        return f"The row's {result._game.unit} less the column's, at the tables that they shared."
    return f"The row's {result._game.unit} against the column."


def ties(result: TournamentResult) -> list[str]:
    """A phrase for each bot that cannot be told from some below it."""
    place = {standing.name: standing.place for standing in result.leaderboard}
    below = {
        standing.name: [name for name in standing.tied_with if place[name] > standing.place]
        for standing in result.leaderboard
    }
    return [f"{name} with {', '.join(others)}" for name, others in below.items() if others]
