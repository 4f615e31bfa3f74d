"""Bots that raise, play illegally, hang or crash."""

import time

import numpy as np
import pytest

from arena_helpers import TINY, Caller, Hangs, Raises, is_cursed, passive
from nopeek_env import Action, BatchBot, Rules, arena
from nopeek_env.history import read_hands


class Answers:
    def __init__(self, answer):
        self.answer = answer

    def act(self, table):
        return self.answer


class RaisesInBatches(BatchBot):
    def act_batch(self, tables):
        return np.array([Raises().act(table) for table in tables])


def test_a_bot_that_raises_is_named_with_a_hand_that_reproduces_it():
    with pytest.raises(
        arena.BotError, match=r"raised KeyError: 'an ace' \(arena_helpers.py"
    ) as got:
        arena.match("maniac", "arena_helpers:Raises", TINY, hands=100)
    error = got.value
    assert error.bot == "arena_helpers:Raises"
    assert is_cursed(error.table)
    names = {}
    with pytest.raises(KeyError, match="an ace"):
        exec(error.recipe, names)
    assert names["env"].unwrapped.table == error.table


@pytest.mark.parametrize("options", [{"up_card": True}, {"stack": 90, "min_stack": 30}])
def test_a_fault_deep_in_a_hand_is_reproduced_under_house_rules(options):
    class Late:
        def act(self, table):
            return None if sum(map(len, table.showing)) > 8 else passive(table)

    rules = Rules.from_preset("baseball", num_players=3, bet_sizes=(1, 3), **options)
    with pytest.raises(arena.BotError) as got:
        arena.match(Late(), "maniac", rules, hands=30)
    names = {}
    exec(got.value.recipe, names)
    assert names["env"].unwrapped.table == got.value.table


def test_the_table_to_blame_is_found_within_a_batch():
    with pytest.raises(arena.BotError, match="KeyError") as got:
        arena.match(RaisesInBatches(), "caller", TINY, hands=100)
    assert is_cursed(got.value.table)


@pytest.mark.parametrize(
    ("answer", "cause"),
    [
        (Action.CALL, r"action 2 \(call\) is not legal; the legal actions are 0 \(check\)"),
        (99, "out of range"),
        (-1, "out of range"),
        ("fold", "an action is an integer"),
        (1.0, "an action is an integer"),
        (None, "an action is an integer"),
    ],
)
def test_an_illegal_action_stops_the_run(answer, cause):
    with pytest.raises(arena.BotError, match=f"the bot Answers played illegally: .*{cause}"):
        arena.match(Answers(answer), "caller", TINY, hands=10)


def test_a_forgiven_bot_checks_or_folds_and_each_fault_is_counted(tmp_path):
    file = tmp_path / "hands.jsonl"
    result = arena.match(Answers(99), "random", TINY, hands=200, on_fault="fold", save_hands=file)
    own = [
        action
        for hand in read_hands(file)
        for seat, action in hand.actions
        if hand.players[seat] == "Answers"
    ]
    assert set(own) == {Action.CHECK, Action.FOLD}
    assert [bot.faults for bot in result.bots] == [len(own), 0]
    assert "faults" in str(result)


def test_one_bad_table_does_not_cost_the_rest_of_its_batch():
    single, batched = (
        arena.match(bot, "maniac", TINY, hands=100, on_fault="fold")
        for bot in (Raises(), RaisesInBatches())
    )
    assert single.bots[0].faults == batched.bots[0].faults > 0
    assert single.mean == batched.mean


def test_a_bot_that_hangs_is_timed_out():
    with pytest.raises(arena.BotError, match=r"the bot Hangs timed out after") as got:
        arena.match(Hangs(), "caller", TINY, hands=100, timeout=0.1)
    assert is_cursed(got.value.table)


def test_a_worker_is_replaced_when_its_bot_hangs_beyond_signals():
    options = {"hands": 100, "timeout": 0.3, "on_fault": "fold"}
    in_a_worker = arena.match("arena_helpers:HangsDeaf", "maniac", TINY, workers=1, **options)
    here = arena.match(Hangs(), "maniac", TINY, **options)
    assert in_a_worker.bots[0].faults == here.bots[0].faults > 0
    assert in_a_worker.mean == here.mean


def test_a_bot_that_crashes_its_worker_is_named():
    with pytest.raises(arena.BotError, match="Crashes ended its process, with status 3") as got:
        arena.match("arena_helpers:Crashes", "caller", TINY, hands=100, workers=1)
    assert is_cursed(got.value.table)


def test_work_off_the_clock_is_not_timed():
    class Prepares(Caller):
        ready = False

        def act(self, table):
            if not self.ready:
                with arena.off_the_clock():
                    self.ready = time.sleep(1) or True
            return super().act(table)

    assert arena.match(Prepares(), "caller", TINY, hands=4, timeout=0.2).hands == 4


@pytest.mark.parametrize(
    ("bot", "cause"),
    [
        ("calller", "Did you mean 'caller'"),
        (Caller, r"pass a bot, as in Caller\(\)"),
        (3, "3 is not a bot"),
        ("missing.py:Bot", "does not exist"),
        ("model.zip", "nopeek convert"),
    ],
)
def test_what_is_no_bot_is_refused(bot, cause):
    with pytest.raises(ValueError, match=cause):
        arena.match(bot, "caller", TINY, hands=4)


def test_a_file_that_is_edited_during_a_run_stops_it(tmp_path):
    code = "from arena_helpers import Caller\nopen(__file__, 'a').write('# Edited.')\n"
    (tmp_path / "bot.py").write_text(code)
    with pytest.raises(ValueError, match="is not the file that this run started with"):
        arena.match(f"{tmp_path}/bot.py:Caller", "caller", TINY, hands=4)
