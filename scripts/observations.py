"""Write docs/observations.md from the layouts: python scripts/observations.py."""

from pathlib import Path

from nopeek_env import Rules
from nopeek_env.core.layout import Section, markdown
from nopeek_env.games import find_game
from nopeek_env.games.no_peek import session_view


def page() -> str:
    no_peek, golf = find_game("no_peek"), find_game("golf")
    stakes = Rules.from_preset("table_stakes")
    cards, features, compact = (no_peek.layout(name, stakes) for name in no_peek.layouts)
    sizes = {name: layout.size(6) for name, layout in no_peek.layouts.items()}
    golf_sizes = {name: layout.size(4) for name, layout in golf.layouts.items()}
    session = Section("A session adds these, after all the rest", session_view.FIELDS)
    return f"""# Observations

An observation is a vector, relative to the observer's seat. It never depends on a face-down card. This page is written
by `scripts/observations.py`.

| `observation` | holds | type | size at six seats | at `table_stakes` | Golf, at four |
|---|---|---|---|---|---|
| `"cards"` | the whole position | `float32` | {sizes["cards"]} | {cards.size(6)} | {golf_sizes["cards"]} |
| `"features"` | a summary, which is quicker to learn from | `float32` | {sizes["features"]} | {features.size(6)} | {golf_sizes["features"]} |
| `"compact"` | the whole position, for embedding layers | `int16` | {sizes["compact"]} | {compact.size(6)} | {golf_sizes["compact"]} |

In `cards` and `compact`, two positions that can play out differently never look alike. `features` has one size at every
table. `compact` is never negative, and becomes `int32` where the rules allow counts above 32,767, as any stack does. It
gives a seat as 1 for the observer, 2 for the next clockwise and so on, with 0 for nobody.

## No Peek

### `cards`

A *chip unit* is the stack, or without one 16 times the ante or the largest bet size, whichever is greater. It is rounded
up to a power of two: 32 chips by default.

{markdown(cards.sections)}
### `features`

This costs more to compute, as it holds equities. Their 256 run-outs are seeded by the public cards, so a position always
looks the same.

{markdown(features.sections)}
### `compact`

{markdown(compact.sections)}
### In a session

The seats of players who are out are zeros, after those of the rest, and such a player sees the hand from seat 0.
`compact` gives chips and hands undivided.

{markdown([session])}
## Golf

A drawn card is public, since it will lie face up before anyone else acts.

### Golf's `cards`

A card is a one-hot rank, deuce first, and a one-hot suit in the order `cdhs`; it is all zeros if face down or absent.

{markdown(golf.layouts["cards"].sections)}
### Golf's `features`

The card *on offer* is the one held, or else the top discard. A swap's *gain* is how far it lowers the grid's expected
score. Points are over 10.

{markdown(golf.layouts["features"].sections)}
### Golf's `compact`

{markdown(golf.layouts["compact"].sections)}"""


if __name__ == "__main__":
    (Path(__file__).parents[1] / "docs/observations.md").write_text(page(), encoding="utf-8")
