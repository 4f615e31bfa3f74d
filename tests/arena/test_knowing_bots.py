"""What is stored knows a Python bot by how it plays, and lets one play at random.

In `samples/python_bots`, release 0.2.0 made `match_v2` and `ladder_v1`, which have no records of
play. The one absolute path is made up.
"""

import itertools
import random
import shutil
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest

from arena_helpers import MINI, OTHER_DRAWS
from core_helpers import SAMPLES
from nopeek_env import BatchBot, Rules, arena
from nopeek_env.arena.playing import probing
from nopeek_env.arena.results import ratings
from nopeek_env.arena.settings import ContestSettings
from nopeek_env.arena.storage.fingerprints import play_digest, play_records
from nopeek_env.bots.entrants import enter
from nopeek_env.golf import GolfRules

NET = 'mine=bots.py:Net("model.txt")'
STAKES = Rules.from_preset("mini", stack=20)
CONTESTS = {
    "match": lambda size: arena.match(NET, "maniac", MINI, hands=size, out="run"),
    "tournament": lambda size: arena.tournament([NET, "maniac"], MINI, hands=size, out="run"),
    "freezeout": lambda size: arena.freezeout([NET, "maniac"], STAKES, games=size, out="run"),
}
ENTROPY = np.random.default_rng(0)  # Randomness that the arena cannot seed.


class Noisy(BatchBot):
    """Takes the first legal action, or with `last` the last, and sometimes any."""

    last = False

    def __init__(self, chance, source="entropy", seed=None):
        super().__init__(seed)
        self.chance, self.source = chance, source
        self.mood = ENTROPY.random()

    def act_batch(self, tables):
        legal = tables.action_mask
        draw = {"own": self.generator, "global": np.random}.get(self.source, ENTROPY).random
        is_last = self.mood < self.chance if self.source == "mood" else self.last
        usual = (legal * np.arange(1, legal.shape[1] + 1) if is_last else legal).argmax(axis=1)
        if self.source == "mood":  # It draws once, when it is made.
            return usual
        at_random = (draw(legal.shape) + legal).argmax(axis=1)
        return np.where(draw(len(legal)) < self.chance, at_random, usual)


class OneByOne:
    calls = 0

    def act(self, table):
        OneByOne.calls += 1
        if table.pot == 6:
            raise KeyError
        return random.choice(table.legal_actions)


@pytest.fixture(autouse=True)
def _beside_the_samples(tmp_path, monkeypatch):
    shutil.copytree(SAMPLES / "python_bots", tmp_path, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(ratings, "RESAMPLES", 100)
    monkeypatch.setattr(f"{__name__}.ENTROPY", np.random.default_rng(0))


def retrain(limit=7):
    Path("model.txt").write_text(str(limit))


def record(bot, stored="", rules=MINI):
    return play_records(enter([f"{__name__}:{bot}"], "a test"), [stored], rules, ContestSettings())[
        0
    ]


@pytest.mark.parametrize("contest", CONTESTS)
def test_a_run_does_not_go_on_while_its_bots_model_file_is_another(contest):
    play = CONTESTS[contest]
    first = play(4)
    retrain()
    with pytest.raises(ValueError, match="'mine' has changed"):
        play(8)
    with pytest.warns(UserWarning, match="stored results.* 'mine' has changed"):
        assert play(4) == first
    Path("model.txt").unlink()
    with pytest.warns(UserWarning, match=r"stored results.*model\.txt"):
        assert play(4) == first
    retrain(9)
    assert play(8).length == 8


def test_a_ladder_does_not_mix_the_results_of_two_models():
    first = arena.ladder("ladder", [NET, "maniac"], MINI, hands=20)
    retrain()
    for change in ({"hands": 40}, {"bots": ["caller"]}):
        with pytest.raises(ValueError, match="'mine' has changed"):
            arena.ladder("ladder", **change)
    with pytest.raises(ValueError, match="another bot called 'mine'"):
        arena.ladder("ladder", [NET])
    assert arena.ladder("ladder").ratings == first.ratings
    assert arena.ladder("ladder", [NET], drop=["mine"]).hands_played == 20


@pytest.mark.parametrize("folder", ["match_v2", "match_v3", "ladder_v1", "ladder_v2"])
def test_each_format_goes_on_to_the_unbroken_result_and_then_knows_its_bot(folder):
    def play(out, hands):
        if "match" in folder:
            return arena.match(NET, "maniac", MINI, hands=hands, out=out).ci95
        return arena.ladder(out, [NET, "maniac"], MINI, hands=hands).ratings[0].ci95

    assert play(folder, 200) == pytest.approx(play("unbroken", 200), abs=OTHER_DRAWS)
    retrain()
    with pytest.raises(ValueError, match="'mine'"):
        play(folder, 300)


@pytest.mark.parametrize(
    "bot",
    [
        *(f"Noisy({chance})" for chance in (0.001, 0.1, 0.5, 1)),
        "Noisy(0.5, 'own')",
        "Noisy(0.5, 'global')",
        "Noisy(0.5, 'mood')",
    ],
)
def test_a_bot_that_plays_at_random_is_still_itself(bot):
    for _ in range(2):
        stored = record(bot)
        assert record(bot, stored) == stored


@pytest.mark.parametrize("rules", [MINI, GolfRules(2, holes=1)], ids=["no_peek", "golf"])
@pytest.mark.parametrize("bot", ["Noisy(0.3)", "Noisy(0.9, 'own')"])
def test_a_bot_that_plays_at_random_is_seen_to_change(bot, rules, monkeypatch):
    monkeypatch.setattr(Noisy, "_made_for", rules.game)
    stored = record(bot, rules=rules)
    monkeypatch.setattr(Noisy, "last", True)
    assert record(bot, stored, rules) != stored


def test_one_other_choice_is_a_change_in_a_bot_that_repeats_itself():
    stored = record("Noisy(0.5, 'own')")
    edited = stored[:-1] + chr(ord(stored[-1]) + 1)
    assert record("Noisy(0.5, 'own')", edited) == stored


def test_a_slow_bot_is_asked_little_and_its_faults_are_passed_over(monkeypatch):
    seconds = itertools.count(step=10)
    monkeypatch.setattr(probing, "time", SimpleNamespace(monotonic=lambda: next(seconds)))
    monkeypatch.setattr(OneByOne, "calls", 0)
    stored = record("OneByOne")
    assert "." in stored
    assert record("OneByOne", stored) == stored
    assert OneByOne.calls == 4 * len(stored) < 200


@pytest.mark.parametrize(
    ("bot", "rules", "digest"),
    [
        ("random", GolfRules(), "3640ca505ee4d0d9"),
        ("heuristic", GolfRules(), "8e75dcb4d950eb4c"),
        ("lookahead", GolfRules(), "491feb78b0d6b768"),
        ("random", Rules(), "c4666f3b5110bcdd"),
        ("caller", Rules(), "7cbfdccf763730d0"),
        ("maniac", Rules(), "50c398cfdc4ab574"),
        ("heuristic", Rules(), "7cf781ed6574d222"),
        ("optimal", Rules.from_preset("mini"), "70ca312d0d0900ba"),
    ],
)
def test_a_shipped_bot_has_the_digest_that_released_runs_stored(bot, rules, digest):
    assert play_digest(bot, rules) == digest
