"""Golf's observation layouts, by name."""

from typing import Any

from gymnasium import spaces

from nopeek_env.core.arrays import Float32s, Ints, Masks, Records
from nopeek_env.core.errors import one_of
from nopeek_env.games.golf.engine import views
from nopeek_env.games.golf.engine.position import SLOTS
from nopeek_env.games.no_peek.observation import Layout, Section


class _GolfLayout(Layout):
    tables_per_thread = 1024

    def space(self, rules: Any) -> spaces.Box:
        return self.box(rules.num_players)


class _Cards(_GolfLayout):
    name = "cards"
    sections = (
        Section("First the table", views.TABLE_FIELDS),
        Section("Then each seat, clockwise from the observer's", views.SEAT_FIELDS, None),
    )

    def fill(self, positions: Records, observers: Ints, rows: Float32s, masks: Masks) -> None:
        views.encode_cards(positions, observers, rows, masks)


class _Features(_GolfLayout):
    name = "features"
    sections = (
        Section("First a summary", views.SUMMARY_FIELDS),
        Section("Then each of the observer's six slots", views.SLOT_FIELDS, SLOTS),
    )

    def fill(self, positions: Records, observers: Ints, rows: Float32s, masks: Masks) -> None:
        views.encode_features(positions, observers, rows, masks)


LAYOUTS: dict[str, Layout] = {layout.name: layout for layout in (_Cards(), _Features())}


def find_layout(name: str) -> Layout:
    return LAYOUTS[one_of("observation", name, LAYOUTS)]
