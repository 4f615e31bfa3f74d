"""Read the `options` of `reset`: a stacked deal, or public positions to go on from."""

import difflib
import warnings
from collections.abc import Collection, Mapping, Sequence
from typing import Any

import numpy as np

from nopeek_env.core.cards import check_in_deck, parse_cards
from nopeek_env.core.errors import InputError, quoted
from nopeek_env.core.rules import BaseRules
from nopeek_env.core.tables import BaseTables

_NEAR_MISS = 0.7


class PerTable(tuple[object, ...]):
    """Options, or seeds, with an entry for each table."""


def check_options(options: object, known: Collection[str]) -> Mapping[str, Any]:
    """The known options that are set. Others pass, as the libraries' checkers send their own."""
    if not isinstance(options, Mapping):
        raise InputError(f"options must be a dict, not {quoted(options)}")
    warn_of_near_misses(options, known)
    return {name: options[name] for name in known if options.get(name) is not None}


def warn_of_near_misses(options: Mapping[str, object], known: Collection[str]) -> None:
    for name in options.keys() - known:
        for meant in difflib.get_close_matches(str(name)[:100].lower(), known, 1, _NEAR_MISS):
            message = f"the reset option {quoted(name)} is ignored. Did you mean {meant!r}?"
            warnings.warn(message, stacklevel=2)


def stacked_cards(
    options: Mapping[str, Any], num_players: int, pile_size: int, deck: Collection[str]
) -> list[int]:
    """The piles by seat and then the top of the stock; empty if nothing is stacked."""
    piles, stock = options.get("deal"), parse_cards(options.get("stock", ()))
    if piles is None:
        if stock:
            raise InputError("a stacked stock needs a 'deal' beside it")
        return []
    if isinstance(piles, str) or not isinstance(piles, Sequence | np.ndarray):
        raise InputError(f"'deal' must be a list of piles, one a seat, not {quoted(piles)}")
    if len(piles) != num_players:
        raise InputError(f"the deal has {len(piles)} piles, for {num_players} players")

    cards = []
    for seat, pile in enumerate(map(parse_cards, piles)):
        if len(pile) != pile_size:
            raise InputError(
                f"the pile of seat {seat} has {len(pile)} cards, but each player gets {pile_size}"
            )
        cards += pile
    check_in_deck(deck, cards + stock)
    return cards + stock


def starting_tables(
    options: Mapping[str, Any], kind: type[BaseTables], rules: BaseRules, count: int
) -> BaseTables:
    """A position for each of `count` tables, from the option `table` or `tables`."""
    if len(options) > 1:
        raise InputError(f"a starting position goes alone: got the options {', '.join(options)}")
    ((name, given),) = options.items()
    if not isinstance(given, kind):
        given = kind.of(given if isinstance(given, list | tuple) else [given])
    tables: BaseTables = given
    if name == "table" and len(tables) == 1:
        tables = tables[np.zeros(count, np.int64)]
    if len(tables) != count:
        raise InputError(f"got {len(tables)} starting positions, for {count} tables")
    for field, value in tables.rules.as_dict().items():
        if value != (own := rules.as_dict().get(field)):
            raise InputError(
                f"the starting position has {field}={value!r}, and the environment has {own!r}"
            )
    if tables.is_over.any():
        raise InputError(f"play is already over at table {tables.is_over.argmax()}")
    return tables
