"""Golf in the arena."""

import numpy as np
import pytest

from nopeek_env import arena, golf_env, load_bot
from nopeek_env.games import game_of
from nopeek_env.games.golf.match_tables import GolfMatchTables
from nopeek_env.golf import GolfRules


def test_the_arena_scores_a_table_as_the_environment_does():
    rules, bot = GolfRules(num_players=3, holes=2), load_bot("lookahead", game="golf")
    match, env = GolfMatchTables(rules, np.array([5, 6]), None), golf_env(rules)
    while len(tables := np.flatnonzero(match.dealer.to_act >= 0)):
        match.play(tables, bot.act_batch(match.dealer.tables(tables)))
    env.reset(seed=6)
    rewards = np.zeros(3)
    while not env.table.is_over:
        env.step(bot.act(env.table))
        rewards += list(env.rewards.values())
    assert match.outcome().raw[1] == pytest.approx(rewards / 2)


def test_a_resumed_run_of_long_games_equals_an_unbroken_one(tmp_path):
    def play(hands, **options):
        return arena.match("random", "random", rules, hands=hands, **options)

    rules = GolfRules(num_players=2, holes=64, max_turns=1)
    play(GolfMatchTables.scoring(rules).block_size, out=tmp_path)
    assert play(200, out=tmp_path) == play(200)


@pytest.mark.parametrize("name", ["heuristic", "lookahead"])
def test_a_bot_answers_legally_wherever_other_play_has_left_it(name):
    dealer = game_of(GolfRules()).dealer(GolfRules(), 64)
    bot, other = (load_bot(each, 0, game="golf") for each in (name, "random"))
    dealer.reset(0)
    for _ in range(40):
        tables = dealer.tables(dealer.every_table)
        assert tables.action_mask[dealer.every_table, bot.act_batch(tables)].all()
        dealer.play(dealer.every_table, other.act_batch(tables))
        dealer.deal(dealer.every_table[dealer.over])
