"""Carry `Rules` into the record that compiled code reads, and back."""

import functools

import numpy as np

from nopeek_env.core import cards
from nopeek_env.core.engine.arrays import Records
from nopeek_env.games.no_peek.engine.card_view import chip_unit
from nopeek_env.games.no_peek.engine.position import POSITION, RULES
from nopeek_env.games.no_peek.rules import SWITCHES, Rules, as_fraction

_COPIED = ("ante", "num_players", "cards_per_player", "max_raises", "stack", "min_stack", *SWITCHES)


def blank_positions(rules: Rules) -> Records:
    """One position that holds its rules, ready for `kernel.start_hand`."""
    positions = np.zeros(1, POSITION)
    packed = positions["rules"]
    for name in _COPIED:
        packed[name] = getattr(rules, name)
    packed["deck"] = cards.card_mask(cards.parse_cards(rules.deck))
    packed["wild_cards"] = cards.cards_of_ranks(rules.wild_ranks)
    packed["bonus_cards"] = cards.cards_of_ranks(rules.bonus_ranks)
    packed["chip_unit"] = chip_unit(rules)
    packed["num_bet_sizes"] = len(rules.bet_sizes)
    packed["bet_sizes"][:, : len(rules.bet_sizes)] = rules.bet_sizes
    packed["num_pot_bets"], packed["num_sizes"] = len(rules.pot_bets), rules.num_sizes
    for index, fraction in enumerate(map(as_fraction, rules.pot_bets)):
        packed["pot_bet_tops"][:, index] = fraction.numerator
        packed["pot_bet_bottoms"][:, index] = fraction.denominator
    positions["stacks"][:, : rules.num_players] = rules.stack
    return positions


@functools.lru_cache(maxsize=256)
def unpack_rules(data: bytes) -> Rules:
    """Read the bytes of a RULES record."""
    packed = np.frombuffer(data, RULES)[0]

    def ranks_of(field: str) -> str:
        clubs = cards.cards_in(int(packed[field]) & cards.ALL_RANKS)
        return "".join(cards.RANKS[rank] for rank in clubs)

    num_ranks = len(ranks_of("deck"))
    fractions = slice(packed["num_pot_bets"])
    return Rules.of_session_hand(
        **{name: packed[name].item() for name in _COPIED},
        num_ranks=num_ranks,
        num_suits=int(packed["deck"]).bit_count() // num_ranks,
        bet_sizes=tuple(packed["bet_sizes"][: packed["num_bet_sizes"]].tolist()),
        pot_bets=packed["pot_bet_tops"][fractions] / packed["pot_bet_bottoms"][fractions],
        wild_ranks=ranks_of("wild_cards"),
        bonus_ranks=ranks_of("bonus_cards"),
    )
