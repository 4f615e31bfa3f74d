"""Golf's observation layouts, by name."""

from collections.abc import Callable

from nopeek_env.core.engine.batch_kernel import batched_encoder
from nopeek_env.core.errors import one_of
from nopeek_env.core.layout import Layout, Section
from nopeek_env.games.golf.engine import compact_view, views
from nopeek_env.games.golf.engine.position import SLOTS


class _Cards(Layout):
    name = "cards"
    sections = (
        Section("First the table", views.TABLE_FIELDS),
        Section("Then each seat, clockwise from the observer's", views.SEAT_FIELDS, None, "seats."),
    )
    fill = staticmethod(views.encode_cards)


class _Features(Layout):
    name = "features"
    sections = (
        Section("First a summary", views.SUMMARY_FIELDS),
        Section("Then each of the observer's six slots", views.SLOT_FIELDS, SLOTS, "slots."),
    )
    fill = staticmethod(views.encode_features)


class _Compact(Layout):
    name = "compact"
    sections = (
        Section("First the table", compact_view.TABLE_FIELDS),
        Section(
            "Then each seat, clockwise from the observer's",
            compact_view.SEAT_FIELDS,
            None,
            "seats.",
        ),
    )
    holds_integers = True
    fill: Callable[..., None] = staticmethod(batched_encoder(compact_view))


LAYOUTS: dict[str, Layout] = {each.name: each for each in (_Cards(), _Features(), _Compact())}


def find_layout(name: str, rules: object) -> Layout:
    return LAYOUTS[one_of("observation", name, LAYOUTS)]
