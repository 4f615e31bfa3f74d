"""One referee asks every bot, and the workers run any function that asks through it."""

import functools
import inspect
import typing

import pytest

from arena_helpers import TINY, Caller, Hangs, Raises, is_cursed
from nopeek_env import Table, Tables, load_bot
from nopeek_env.arena.playing.scheduling import running
from nopeek_env.bots import base
from nopeek_env.bots.entrants import Entrant
from nopeek_env.bots.loading import installed_bots
from nopeek_env.bots.referee import NO_ACTION, BotError, Referee
from nopeek_env.bots.specs import parse_spec


def openings():
    return Tables.of([Table.start(TINY)] * 40).sample(1)


def cursed(tables):
    flags = [is_cursed(table) for table in tables]
    assert set(flags) == {True, False}
    return flags


def answers(bot, tables, clock):
    return Referee(bot, clock=clock, timeout=0.2, forgives=True).actions(tables).tolist()


def test_a_fault_at_any_tables_names_the_bot_and_the_position():
    with pytest.raises(BotError, match="the bot Raises raised KeyError") as got:
        Referee(Raises()).actions(openings())
    assert (got.value.bot, is_cursed(got.value.table)) == ("Raises", True)


def test_a_forgiven_fault_is_counted_and_gives_no_action():
    referee, tables = Referee(Raises(), forgives=True), openings()
    assert (referee.actions(tables) == NO_ACTION).tolist() == cursed(tables)
    assert referee.conduct.faults == sum(cursed(tables))


@pytest.mark.parametrize("workers", [0, 1])
def test_any_work_goes_on_after_its_bot_hangs(workers):
    tables = openings()
    work = [(functools.partial(answers, bot), [tables]) for bot in (Hangs(), Caller())]
    with running(work, workers, None, 0.2) as results:
        hung, called = results
    first = cursed(tables).index(True)
    assert hung == called[:first] + [NO_ACTION] * (len(tables) - first)
    assert NO_ACTION not in called


def test_a_hang_inside_a_bots_own_referee_is_that_bots_hang():
    class Consults(Caller):
        def act(self, table):
            try:
                return int(Referee(Hangs()).actions(Tables.of([table]))[0])
            except BotError:
                return super().act(table)

    with running([(functools.partial(answers, Consults()), [openings()])], 0, None, 0.2) as results:
        assert NO_ACTION in next(results)


def test_a_bot_that_moves_to_another_file_keeps_its_arguments(tmp_path):
    moved = parse_spec("bot.py:Tight(0.1)").moved_to(tmp_path / "copy.py")
    assert str(Entrant.pinned(moved, "mine").spec) == f"{tmp_path}/copy.py:Tight(0.1)"


def test_each_shipped_bot_has_all_that_its_type_promises():
    typed = set()
    for form in typing.get_overloads(load_bot):
        hints = form.__annotations__
        if typing.get_origin(hints["spec"]) is typing.Literal:
            (game,) = typing.get_args(hints["game"])
            protocol = getattr(base, hints["return"].partition("[")[0])
            methods = [name for name, _ in inspect.getmembers(protocol) if name[0] != "_"]
            assert "act_batch" in methods
            for name in typing.get_args(hints["spec"]):
                bot = load_bot(name, game=game)
                assert all(callable(getattr(bot, method)) for method in methods)
                typed.add((game, name))
    assert typed == {(game, name) for game in ("no_peek", "golf") for name in installed_bots(game)}
