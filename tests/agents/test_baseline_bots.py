"""Each baseline keeps to its definition."""

import numpy as np
import pytest

from core_helpers import BASELINES, MIXES, ROOT, decision_points, search
from nopeek_env import Action, Rules, Tables, arena, load_bot
from nopeek_env.core.errors import InputError
from nopeek_env.games.no_peek.dealer import Dealer

CHECK, BET, CALL, RAISE, FOLD = Action
EXAMPLE = f"{ROOT / 'agents/examples/pair_bot.py'}:PairBot"


def passive(table):
    return CALL if table.to_call else CHECK


def smallest_wager(table):
    return min(set(table.legal_actions) - {CHECK, CALL, FOLD}, default=CALL)


@pytest.mark.parametrize("rules", MIXES)
@pytest.mark.parametrize("name", [*BASELINES, pytest.param(EXAMPLE, id="example")])
def test_a_bot_plays_legally_and_repeats_itself_from_a_seed(name, rules):
    tables = decision_points(MIXES[rules], tables=4)
    bot, twin = load_bot(name, seed=0), load_bot(name, seed=0)
    for table in tables:
        action = bot.act(table)
        assert action in table.legal_actions
        assert action == twin.act(table)


@pytest.mark.parametrize("rules", MIXES)
@pytest.mark.parametrize(("name", "rule"), [("caller", passive), ("maniac", smallest_wager)])
def test_the_caller_calls_and_the_maniac_raises(name, rule, rules):
    tables = decision_points(MIXES[rules])
    assert load_bot(name).act_batch(Tables.of(tables)).tolist() == list(map(rule, tables))


@pytest.mark.parametrize("name", ["caller", "maniac", "heuristic"])
def test_a_batch_is_decided_as_each_of_its_tables(name):
    bot, tables = load_bot(name), decision_points(Rules(), tables=4)
    assert bot.act_batch(Tables.of(tables)).tolist() == list(map(bot.act, tables))


def test_the_random_bot_picks_evenly_among_the_legal_actions():
    bot, tables = load_bot("random", seed=0), Tables.of([search(Rules(), "Kh bet")] * 6_000)
    expected = [0, 0, 1 / 3, 1 / 3, 1 / 3]
    assert np.bincount(bot.act_batch(tables)) / 6_000 == pytest.approx(expected, abs=0.025)
    assert bot.probabilities(tables)[0] == pytest.approx(expected)


def test_the_equity_bot_keeps_to_its_definition():
    def definition(table):
        equity, price = table.equity()[table.to_act], table.to_call
        if round(equity - 1 / sum(table.live), 9) > 0:
            return smallest_wager(table)
        folds = round(equity - price / (table.pot + price), 9) < 0
        return FOLD if folds else passive(table)

    # 256 run-outs cover every deal of this game, so nothing is sampled.
    rules = Rules(3, 2, num_ranks=3, num_suits=2, bet_sizes=(1, 6), max_raises=1)
    tables = decision_points(rules, tables=40)
    actions = load_bot("equity", seed=0).act_batch(Tables.of(tables)).tolist()
    assert actions == list(map(definition, tables))
    assert set(actions) == {CHECK, BET, CALL, RAISE, FOLD, 6}


def test_the_equity_bot_checks_at_exactly_a_fair_share():
    rules = Rules(num_players=2, cards_per_player=1)
    bot = load_bot("equity")
    assert [bot.act(search(rules, card)) for card in ("7h", "8h", "9h")] == [CHECK, CHECK, BET]


@pytest.mark.parametrize("preset", ["classic", "heads_up", "baseball"])
def test_the_heuristic_beats_the_caller(preset):
    hands, heuristic, caller = 12_000, load_bot("heuristic"), load_bot("caller")
    dealer = Dealer(Rules.from_preset(preset), hands)
    seats = np.arange(hands) % dealer.rules.num_players
    dealer.reset(seed=0)
    while len(playing := np.flatnonzero(~dealer.over)):
        tables = dealer.tables(playing)
        own_turn = tables.to_act == seats[playing]
        choices = heuristic.act_batch(tables), caller.act_batch(tables)
        dealer.play(playing, np.where(own_turn, *choices))
    won = dealer.results(dealer.every_table)[np.arange(hands), seats]
    assert won.mean() > 3 * won.std() / np.sqrt(hands)


def test_a_bot_refuses_a_table_where_nobody_is_to_act():
    with pytest.raises(InputError, match="nobody is to act"):
        load_bot("caller").act(search(MIXES["mini"], "Kh fold"))


def test_the_rollout_example_beats_the_heuristic_at_three_seats():
    bot = f"{ROOT / 'agents/examples/rollout_bot.py'}:RolloutBot"
    assert arena.match(bot, "heuristic", Rules(num_players=3), hands=450, seed=1).ci95[0] > 0
