"""Stacked hands, rules and random play, for the tests of the core."""

import dataclasses
import random
from pathlib import Path

import numpy as np
from hypothesis import assume
from hypothesis import strategies as st

import nopeek_env
import reference_engine
from nopeek_env import Action, BatchEnv, Rules, Table
from nopeek_env.bots.weights import Weights
from nopeek_env.core.errors import InputError
from nopeek_env.games.no_peek.observation import LAYOUTS

ROOT = Path(__file__).parents[1]
SAMPLES = ROOT / "tests/samples"
EVERY_OPTION = Rules(
    num_players=4,
    cards_per_player=3,
    num_ranks=5,
    num_suits=3,
    ante=3,
    bet_sizes=(1, 4, 9),
    max_raises=2,
    bet_after_bust=False,
    open_fold=False,
    split_ties=True,
    up_card=True,
    wild_ranks="T",
    bonus_ranks="JQ",
)
MIXES = {
    "classic": Rules(),
    "mini": Rules.from_preset("mini"),
    "baseball_for_seven": Rules.from_preset("baseball", num_players=7),
    "every_option": EVERY_OPTION,
}
SHORT_STACKS = Rules.from_preset(
    "table_stakes",
    num_players=4,
    cards_per_player=3,
    num_ranks=5,
    stack=24,
    min_stack=2,
    wild_ranks="T",
    bonus_ranks="J",
)
BASELINES = ("random", "caller", "maniac", "heuristic", "equity")

# Drawn from a seed, so that Hypothesis does not spend its time on each card.
generators = st.integers(0, 2**32).map(random.Random)


@st.composite
def rule_mixes(draw):
    """Every option at once. Short decks come often, as they bring ties and empty stocks."""
    ranks = draw(st.sampled_from([2, 3, 4, 5, 6, 8, 13, 13]))
    suits = draw(st.integers(1 + (ranks == 2), 4))
    up_card = draw(st.booleans())
    room = ranks * suits - up_card
    players = draw(st.integers(2, min(7, room)))
    some_ranks = st.sets(st.sampled_from(reference_engine.RANKS[-ranks:]), max_size=3).map("".join)
    try:
        return Rules(
            num_players=players,
            cards_per_player=draw(st.integers(1, min(7, room // players))),
            num_ranks=ranks,
            num_suits=suits,
            ante=draw(st.integers(1, 5)),
            bet_sizes=sorted(draw(st.sets(st.integers(1, 20), min_size=1, max_size=4))),
            max_raises=draw(st.integers(0, 4)),
            bet_after_bust=draw(st.booleans()),
            open_fold=draw(st.booleans()),
            split_ties=draw(st.booleans()),
            up_card=up_card,
            wild_ranks=draw(some_ranks),
            bonus_ranks=draw(some_ranks),
        )
    except InputError:
        assume(False)


@st.composite
def stakes_mixes(draw):
    """`rule_mixes` with short stacks, and every kind of bet size."""
    plain = draw(rule_mixes())
    fractions = st.sets(st.sampled_from([0.1, 1 / 3, 0.5, 0.7, 1, 2.5]), max_size=3).map(sorted)
    stack = draw(st.integers(plain.ante + 1, 60))
    return dataclasses.replace(
        plain,
        up_card=False,
        stack=stack,
        min_stack=draw(st.integers(plain.ante + 1, stack)),
        pot_bets=draw(fractions),
        all_in_bet=draw(st.booleans()),
    )


def stacked(*piles, stock="", stacks=None, **options):
    """A PettingZoo environment that has dealt these piles, such as "Kh 2c"."""
    sizes = {"num_players": len(piles), "cards_per_player": len(piles[0].split())}
    env = nopeek_env.env(**sizes | options)
    deal = {"deal": [pile.split() for pile in piles], "stock": stock.split(), "stacks": stacks}
    env.reset(seed=0, options=deal)
    return env


def play(env, actions):
    """Play actions such as "bet call", or their numbers, and return the table."""
    for action in actions.split():
        env.step(int(action) if action.isdigit() else Action[action.upper()])
    return env.table


def shown(table):
    return [" ".join(cards) for cards in table.showing]


def deal_of(rules, cards):
    """The `reset` options that deal these cards: the piles by seat, and then the stock."""
    size, dealt = rules.cards_per_player, rules.cards_per_player * rules.num_players
    piles = [list(cards[start : start + size]) for start in range(0, dealt, size)]
    return {"deal": piles, "stock": list(cards[dealt:])}


def shuffled_deal(rules, generator):
    return deal_of(rules, generator.sample(rules.deck, len(rules.deck)))


def playable_deal(rules, generator):
    while True:
        deal = shuffled_deal(rules, generator)
        if not reference_engine.Hand(rules, deal["deal"], deal["stock"]).needs_redeal:
            return deal


def pick_action(legal, generator):
    """Folds are rare, so that hands run deep."""
    return generator.choices(legal, [0.15 if each == Action.FOLD else 1 for each in legal])[0]


def pick_actions(masks, generator):
    """`pick_action` for a batch, with a NumPy generator."""
    scores = (1 + generator.random(masks.shape)) * masks
    scores[..., Action.FOLD] *= 0.7
    return scores.argmax(axis=-1)


def decision_points(rules, tables=20, steps=30, seed=0):
    """Tables from random play, each with a seat to act."""
    env, generator = BatchEnv(tables, rules), np.random.default_rng(seed)
    step, seen = env.reset(seed=seed), []
    for _ in range(steps):
        seen += env.tables
        step = env.step(pick_actions(step.action_mask, generator))
    return seen


def search(rules, moves):
    """The table after some cards and actions, such as "Kh check check 2c"."""
    table = Table.start(rules)
    for move in moves.split():
        table = table.after_card(move) if table.is_chance else table.after(Action[move.upper()])
    return table


def constant_policy(scores, rules=MIXES["mini"], layout="cards", **changes):
    """The weights of a policy that gives the actions these scores, whatever it sees."""
    inputs = LAYOUTS[layout].size(rules.num_players)
    weights = Weights(
        layers=[(np.zeros((inputs, len(scores)), np.float32), np.float32(scores))],
        activation="tanh",
        game="no_peek",
        kind="policy",
        observation=layout,
        layout=LAYOUTS[layout].signature,
        rules=[rules.as_dict()],
        command="none",
    )
    return dataclasses.replace(weights, **changes)
