"""Stepping public positions in batches, in either game."""

import numpy as np
import pytest

import nopeek_env
from core_helpers import MIXES, SHORT_STACKS, search
from nopeek_env import BatchEnv, Rules, Table, Tables, load_bot
from nopeek_env.core.cards import CARD_NAMES
from nopeek_env.games import game_of
from nopeek_env.golf import GolfAction, GolfRules, GolfTable, GolfTables

pytestmark = pytest.mark.rules
RULES = MIXES | {
    "stakes": SHORT_STACKS,
    "golf": GolfRules(num_players=3, holes=2, max_turns=4, last_turns=True),
}
every_game = pytest.mark.parametrize("rules", RULES.values(), ids=RULES)


def starts(rules, count):
    game = game_of(rules)
    return game.tables.of([game.table.start(rules)] * count)


def pick(weights, generator):
    return (generator.random(weights.shape) * (weights > 0)).argmax(axis=1)


@every_game
def test_a_batch_steps_as_its_tables_do_one_by_one(rules):
    tables, generator, finished = starts(rules, 12), np.random.default_rng(0), 0
    while len(tables):
        before, rows = tables.records(), list(tables)
        assert tables.is_chance.tolist() == [table.is_chance for table in rows]
        assert tables.is_over.tolist() == [table.is_over for table in rows]
        for table, unseen, chances, results in zip(
            rows, tables.unseen, tables.outcomes(), tables.results, strict=True
        ):
            assert table.unseen == tuple(np.array(CARD_NAMES)[unseen])
            assert dict(table.outcomes()) == {CARD_NAMES[c]: p for c, p in enumerate(chances) if p}
            assert tuple(results) == table.results if table.is_over else np.isnan(results).all()
        finished += tables.is_over.sum()

        due, deciding = tables[tables.is_chance], tables[tables.to_act >= 0]
        cards, actions = pick(due.outcomes(), generator), pick(deciding.action_mask, generator)
        stepped = [*due.after_card(cards), *deciding.after(actions)]
        assert stepped == [
            *(table.after_card(CARD_NAMES[card]) for table, card in zip(due, cards, strict=True)),
            *(table.after(action) for table, action in zip(deciding, actions, strict=True)),
        ]
        assert tables.records().tobytes() == before.tobytes()
        tables = type(tables).of(stepped) if stepped else tables[:0]
    assert finished == 12


@every_game
def test_a_slice_flags_or_indices_give_a_batch(rules):
    tables = starts(rules, 6).sample(1)
    rows = list(tables)
    assert tables[-1] == tables[np.int64(5)] == rows[5]
    assert list(tables[:1]) == rows[:1]
    assert list(tables[2:5]) == list(tables[[2, 3, -2]]) == rows[2:5]
    assert list(tables[np.arange(6) % 2 == 0]) == rows[::2]
    for wrong in (6, [0, 6], np.ones(5, bool), np.zeros((2, 2), int)):
        with pytest.raises(IndexError):
            tables[wrong]


@every_game
def test_an_empty_batch_keeps_its_rules_and_shapes(rules):
    empty = starts(rules, 2).sample()[[]]
    assert len(empty.after([]).after_card([]).sample()) == 0
    assert empty.rules == rules
    assert empty.results.shape == (0, rules.num_players)
    assert empty.action_mask.shape == (0, rules.num_actions)
    assert len(empty.observe("features")) == 0
    assert len(load_bot("heuristic", game=rules.game).act_batch(empty)) == 0


def test_a_bad_row_is_refused_by_its_number():
    rules = Rules(num_players=2)
    deciding, due, over = (search(rules, moves) for moves in ("Kh", "Kh check check", "Kh fold"))
    king = CARD_NAMES.index("Kh")
    for rows, step, argument, cause in [
        ([deciding, deciding], "after", [0, 2], r"2 \(call\) is not legal at table 1"),
        ([deciding, due], "after", [0, 0], "nobody is to act at table 1, as a card is due"),
        ([deciding, over], "after", [0, 0], "at table 1, as play is over"),
        ([deciding, deciding], "after", [0, 9], "action 9 at table 1 is out of range"),
        ([due, due], "after_card", [0, king], "Kh cannot come next at table 1"),
        ([due, deciding], "after_card", [0, 0], "no card is due at table 1"),
        ([due, due], "after_card", [0, 52], "card 52 at table 1 is out of range"),
        ([due, due], "after_card", [0], "one card a table"),
    ]:
        with pytest.raises(ValueError, match=cause):
            getattr(Tables.of(rows), step)(argument)


def test_sampled_cards_are_uniform_and_independent_under_one_seed():
    """Each call must draw afresh, or a rollout's second card would follow from its first."""
    rules = Rules(num_players=2, cards_per_player=1, num_ranks=4, num_suits=1)
    first = starts(rules, 12_000).sample()
    checks = np.zeros(len(first), int)
    second = first.after(checks).after(checks).sample()
    _, counts = np.unique(second.strengths, axis=0, return_counts=True)
    assert len(counts) == 12
    assert np.abs(counts - 1000).max() < 4.5 * 1000**0.5
    assert list(second[:50]) == list(first[:50].after(checks[:50]).after(checks[:50]).sample())
    assert list(first[:50]) != list(starts(rules, 50).sample(seed=1))


@every_game
def test_sampling_stops_at_a_decision_and_leaves_one_alone(rules):
    tables = starts(rules, 50).sample()
    assert not tables.is_chance.any()
    assert list(tables.sample(7)) == list(tables)


def test_six_sampled_golf_cards_average_what_the_rules_say():
    tables = starts(GolfRules(num_players=2, holes=1, max_turns=1), 6000).sample()
    for action in (0, 1, 0, 1, *[GolfAction.DRAW_STOCK, GolfAction.DISCARD] * 2):
        tables = tables.after(np.full(len(tables), action)).sample()
    assert tables.is_over.all()
    assert np.mean([table.totals for table in tables]) == pytest.approx(30.84, abs=0.4)


def test_a_remade_golf_stock_holds_only_past_discards():
    tables = GolfTables.of([GolfTable.start(GolfRules())]).sample()
    for action in [0, 1] * 4 + [GolfAction.DRAW_STOCK, GolfAction.DISCARD] * 27:
        tables = tables.after([action]).sample()
    drawing = tables[0].after(GolfAction.DRAW_STOCK)
    assert [card for card, _ in drawing.outcomes()] == list(tables[0].restocked)
    assert len(drawing.outcomes()) == 27
    with pytest.raises(ValueError, match="cannot come next"):
        drawing.after_card(drawing.unseen[0])


@every_game
@pytest.mark.parametrize("observation", ["cards", "features", "compact"])
def test_any_seat_is_observed_as_an_environment_would_show_it(rules, observation):
    env = nopeek_env.env(rules, observation=observation)
    env.reset(seed=3)
    tables = game_of(rules).tables.of([env.table] * rules.num_players)
    seen = [env.observe(agent)["observation"] for agent in env.agents]
    np.testing.assert_equal(tables.observe(observation, seat=np.arange(len(tables))), seen)
    np.testing.assert_equal(tables.observe(observation, seat=1)[0], seen[1])
    with pytest.raises(ValueError, match="seat 7 at table 0 is out of range"):
        tables.observe(observation, seat=7)


@pytest.mark.parametrize("bot", ["random", "caller", "heuristic", "equity", "ppo", "expert"])
def test_no_bot_answers_while_a_card_is_due(bot):
    rules = Rules(num_players=2)
    tables = Tables.of([search(rules, "Kh"), Table.start(rules)])
    with pytest.raises(ValueError, match="at table 1, as a card is due"):
        load_bot(bot).act_batch(tables)


def test_no_golf_bot_answers_while_a_card_is_due_or_at_the_other_game():
    bot, batch = load_bot("lookahead", game="golf"), BatchEnv(1)
    with pytest.raises(ValueError, match="at table 0, as a card is due"):
        bot.act_batch(starts(GolfRules(), 1))
    batch.reset()
    with pytest.raises(ValueError, match="a bot for golf, not for no_peek"):
        bot.act_batch(batch.tables)
