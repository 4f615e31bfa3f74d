"""Recorded hands, and the command line, for the tests of showing and playing the game."""

import contextlib
import io
import json
import sys
from typing import NamedTuple
from unittest import mock

import nopeek_env
from core_helpers import SAMPLES, pick_action, playable_deal, stacked
from nopeek_env import Action, Rules
from nopeek_env.cli import main
from nopeek_env.games.no_peek.dealer import Dealer
from nopeek_env.history import Hand

SAMPLE = SAMPLES / "history_v1.jsonl"
SAMPLE_LINES = SAMPLE.read_text().splitlines()
NAMES = ("north", "east", "south", "west", "left", "right", "middle")
_RESET = Dealer.reset


class Run(NamedTuple):
    status: int
    out: str
    err: str


def nopeek(*arguments, typed=""):
    """Run a command in this process. A traceback would fail the test."""
    out, err, status = io.StringIO(), io.StringIO(), 0
    with (
        mock.patch.object(sys, "argv", ["nopeek", *map(str, arguments)]),
        mock.patch.object(sys, "stdin", io.TextIOWrapper(io.BytesIO(typed.encode()), "utf-8")),
        mock.patch("warnings.formatwarning"),
        contextlib.redirect_stdout(out),
        contextlib.redirect_stderr(err),
    ):
        try:
            main()
        except SystemExit as stop:
            status = stop.code
    return Run(status, out.getvalue(), err.getvalue())


def recorded(piles, actions, names=NAMES, **options):
    """The hand that these piles and actions, such as "bet call", come to."""
    env = stacked(*piles, **options)
    numbers = [int(each) if each.isdigit() else Action[each.upper()] for each in actions.split()]
    for number in numbers:
        env.step(number)
    return Hand.of(env.table, names[: len(piles)], numbers)


def random_hand(rules, generator):
    """A hand of random play, and the tables that it passed through."""
    env = nopeek_env.env(rules)
    env.reset(seed=0, options=playable_deal(rules, generator))
    tables, actions = [env.table], []
    while not env.table.is_over:
        actions.append(pick_action(env.table.legal_actions, generator))
        env.step(actions[-1])
        tables.append(env.table)
    return Hand.of(env.table, NAMES[: rules.num_players], actions), tables


def edited(line=0, **changes):
    """A line of the sample, with some keys replaced. None removes a key."""
    document = json.loads(SAMPLE_LINES[line]) | changes
    return json.dumps({key: value for key, value in document.items() if value is not None})


def stack_every_deal(monkeypatch, *piles, **options):
    """Make each hand deal these piles, and return rules that fit them."""
    rules = Rules(num_players=len(piles), cards_per_player=len(piles[0].split()))
    options["deal"] = [pile.split() for pile in piles]
    stacked_deal = options

    def reset(dealer, seed=None, options=None):
        """A review's play-outs start from tables of their own."""
        _RESET(dealer, seed, options if "tables" in (options or ()) else stacked_deal)

    monkeypatch.setattr(Dealer, "reset", reset)
    return rules


def bot_file(folder, body, name="Mine"):
    """The spec of a bot whose `act` runs this line."""
    path = folder / f"{name.lower()}.py"
    path.write_text(f"class {name}:\n    def act(self, table):\n        {body}\n")
    return f"{path}:{name}"
