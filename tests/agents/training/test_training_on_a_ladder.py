"""A run takes a ladder's rules and equilibrium mix, and joins it."""

import json

import pytest

from nopeek_agents.training import Settings, train
from nopeek_env import Rules, arena
from training_helpers import flags, tiny


@pytest.fixture
def ladder(tmp_path):
    return arena.ladder(tmp_path / "ladder", ["random", "equity"], "mini", hands=200)


def test_a_run_trains_against_the_mix_and_is_entered_when_it_is_done(command, ladder, tmp_path):
    words = flags(preset=None, opponents=None, steps=2048, ladder="ladder", out="one")
    assert json.loads(command(*words, "--max-rounds=1", "--json")[1])["entered"] is None
    settings = Settings.load(tmp_path / "one")
    assert settings.opponents == pytest.approx({"equity": 1.0})
    assert settings.table_rules == [Rules.from_preset("mini")]
    assert "on the ladder as one@2048" in command("--resume", "--out=one")[1]
    assert command("--resume", "--out=one")[0] == 0
    names = {rating.name for rating in arena.ladder("ladder").ratings}
    assert names == {"random", "equity", "one@2048"}


def test_other_rules_are_refused_before_any_training(ladder, tmp_path):
    with pytest.raises(ValueError, match="has other rules"):
        train(tiny(tmp_path / "run", ladder=tmp_path / "ladder", preset="heads_up"))
    assert not (tmp_path / "run").exists()


def test_an_opponent_takes_a_name_and_arguments(tmp_path):
    (tmp_path / "bot.py").write_text(
        "class Picky:\n"
        "    def __init__(self, first, second):\n"
        "        assert (first, second) == (1, 'a,b')\n"
        "    def act(self, table):\n"
        "        return table.legal_actions[0]\n"
    )
    spec = f"mine={tmp_path / 'bot.py'}:Picky(1, second='a,b')"
    settings = tiny(tmp_path / "run", steps=512, opponents=f"{spec}=3,self")
    assert settings.opponents == {spec: 3, "self": 1}
    assert train(settings).steps == 512
