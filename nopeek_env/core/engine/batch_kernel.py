"""A game's kernel over many public positions, so that Python makes one call for a whole batch.

`tables` lists the positions to work on, and the other arrays run parallel to it. A loop that can
refuse returns the index of the first refusal, or -1.
"""

from collections.abc import Callable
from types import ModuleType, SimpleNamespace

from nopeek_env.core.engine.arrays import NOBODY, Floats, Ints, Masks, Observations, Records
from nopeek_env.core.engine.bits import every_seat, has_bit
from nopeek_env.core.engine.compiled import compiled
from nopeek_env.core.engine.rng import blend, draw_card


def batched(kernel: ModuleType) -> SimpleNamespace:
    """These loops, compiled for one kernel module."""

    @compiled
    def after(positions: Records, actions: Ints, stepped: Records) -> int:
        for table in range(len(positions)):
            stepped[table] = positions[table]
            position = stepped[table]
            if not has_bit(kernel.legal_actions(position), actions[table]):
                return table
            if position.phase == kernel.OVER:  # That was the lone check.
                position.to_act = NOBODY
            else:
                kernel.act(position, actions[table])
        return -1

    @compiled
    def after_card(positions: Records, cards: Ints, stepped: Records) -> int:
        for table in range(len(positions)):
            stepped[table] = positions[table]
            if not has_bit(kernel.next_cards(stepped[table]), cards[table]):
                return table
            kernel.turn_card(stepped[table], cards[table])
        return -1

    @compiled
    def sample(positions: Records, key: int, stepped: Records) -> None:
        for table in range(len(positions)):
            stepped[table] = positions[table]
            position = stepped[table]
            while kernel.next_cards(position):
                word = blend(blend(key, table), kernel.draw_key(position))
                kernel.turn_card(position, draw_card(word, kernel.next_cards(position)))

    @compiled
    def next_cards(positions: Records, sets: Ints) -> None:
        for table in range(len(positions)):
            sets[table] = kernel.next_cards(positions[table])

    @compiled
    def action_masks(positions: Records, masks: Masks) -> None:
        for table in range(len(positions)):
            legal = kernel.legal_actions(positions[table])
            for action in range(masks.shape[1]):
                masks[table, action] = has_bit(legal, action)

    @compiled
    def first_illegal(positions: Records, tables: Ints, actions: Ints) -> int:
        for index, table in enumerate(tables):
            action = actions[index]
            if not (0 <= action < 63 and has_bit(kernel.legal_actions(positions[table]), action)):
                return index
        return -1

    @compiled
    def nearest_legal(positions: Records, tables: Ints, actions: Ints, legal: Ints) -> None:
        for index, table in enumerate(tables):
            legal[index] = kernel.nearest_legal(positions[table], actions[index])

    @compiled
    def results(positions: Records, tables: Ints, won: Floats) -> None:
        for index, table in enumerate(tables):
            for seat in every_seat(positions[table]):
                won[index, seat] = kernel.result(positions[table], seat)

    return SimpleNamespace(**locals())


def batched_encoder(view: ModuleType) -> Callable[[Records, Ints, Observations, Masks], None]:
    """A layout's `fill`, from a module with `encode` and `encode_mask` for one position."""

    @compiled
    def encode_all(positions: Records, observers: Ints, rows: Observations, masks: Masks) -> None:
        for table in range(len(positions)):
            view.encode(positions[table], observers[table], rows[table])
            view.encode_mask(positions[table], observers[table], masks[table])

    return encode_all
