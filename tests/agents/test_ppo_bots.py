"""The shipped `ppo` at table stakes and at Golf. docs/results.md has the figures."""

import warnings

import numpy as np
import pytest

from nopeek_env import BatchEnv, Rules, Table, Tables, arena, load_bot
from nopeek_env.bots.policy import UntrainedRulesWarning
from nopeek_env.golf import GolfRules

pytestmark = pytest.mark.filterwarnings("error::nopeek_env.bots.policy.UntrainedRulesWarning")


@pytest.mark.parametrize("players", [2, 3, 4])
def test_it_beats_lookahead_at_golf(players):
    rules = GolfRules(num_players=players, holes=1)
    assert arena.match("ppo", "lookahead", rules, hands=3000, seed=11).ci95[0] > 0


def test_it_beats_the_yardstick_at_table_stakes():
    assert arena.match("ppo", "equity", "table_stakes", hands=1800, seed=11).ci95[0] > 0


def plays_legally(rules):
    batch, bot = BatchEnv(24, rules), load_bot("ppo")
    step = batch.reset(seed=1)
    for _ in range(15):
        actions = bot.act_batch(batch.tables)
        assert step.action_mask[np.arange(24), actions].all()
        step = batch.step(actions)


@pytest.mark.parametrize(("players", "stack"), [(2, 3), (5, 40), (7, 100_000)])
def test_any_stacks_are_played_without_a_warning(players, stack):
    plays_legally(Rules.from_preset("table_stakes", num_players=players, stack=stack, min_stack=2))


@pytest.mark.parametrize("sizes", [{}, {"bet_sizes": (1, 2, 5), "pot_bets": (0.3, 1, 2)}])
def test_other_bet_sizes_are_played_legally_with_a_warning(sizes):
    with warnings.catch_warnings(record=True, action="always") as caught:
        plays_legally(Rules(num_players=3, stack=50, **sizes))
    assert {each.category for each in caught} == {UntrainedRulesWarning}


def test_a_sessions_risen_ante_is_no_cause_to_warn():
    fields = Rules.from_preset("table_stakes", num_players=3).as_dict()
    rules = Rules.of_session_hand(**fields | {"ante": 128, "bet_sizes": [256]})
    table = Tables.of([Table.start(rules, [140, 150, 10], in_session=True)]).sample()[0]
    assert load_bot("ppo").act(table) in table.legal_actions
