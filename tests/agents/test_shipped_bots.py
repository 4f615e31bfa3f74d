"""The trained bots load, know their limits and are strong. docs/results.md has the figures."""

import pytest

from core_helpers import ROOT, decision_points
from nopeek_env import Rules, Tables, arena, load_bot
from nopeek_env.bots.policy import UntrainedRulesWarning

TRAINED = ("ppo", "expert", "equilibrium")


@pytest.mark.parametrize(
    ("name", "file"),
    [
        ("ppo", "agents/nopeek_agents/weights/ppo.npz"),
        ("expert", "nopeek_env/solver/values/network.npz"),
    ],
)
def test_the_weights_are_small_and_name_their_recipe(name, file):
    assert (ROOT / file).stat().st_size <= 2_000_000
    assert load_bot(name).weights.command.startswith(f"python train/{name}.py ")


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("players", range(2, 8))
@pytest.mark.parametrize("name", TRAINED)
def test_a_batch_is_decided_as_each_of_its_tables_at_every_size(name, players):
    bot, tables = load_bot(name), decision_points(Rules(players), tables=3, steps=20)
    assert bot.act_batch(Tables.of(tables)).tolist() == list(map(bot.act, tables))


@pytest.mark.parametrize("name", TRAINED)
def test_a_bot_says_when_it_was_not_trained_for_the_rules(name):
    (table,) = decision_points(Rules(cards_per_player=6), tables=1, steps=1)
    with pytest.warns(UntrainedRulesWarning, match=f"{name} was not trained for cards_per_player"):
        assert load_bot(name).act(table) in table.legal_actions


@pytest.mark.parametrize(
    ("name", "players", "hands"), [("ppo", 6, 3000), ("expert", 2, 3000), ("expert", 4, 2000)]
)
def test_a_trained_bot_beats_the_yardstick(name, players, hands):
    assert arena.match(name, "equity", Rules(players), hands=hands, seed=11).ci95[0] > 0
