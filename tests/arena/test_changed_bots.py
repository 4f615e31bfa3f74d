"""A stronger bot strands no stored result, and its results are never mixed with the weaker one's.

Release 0.2.0 made `samples/trained_bots_0_2`.
"""

import dataclasses
import json
from pathlib import Path

import msgspec
import pytest

from arena_helpers import MINI, TINY, untimed
from nopeek_agents.expert import ExpertBot
from nopeek_env import Rules, arena, load_bot
from nopeek_env.arena.results import ratings
from nopeek_env.arena.storage.ladder_file import Ladder
from nopeek_env.core.files import documents
from nopeek_env.golf import GolfRules
from table_helpers import nopeek
from upgrade_helpers import command_in, upgrade_trained_bots, work_beside_samples

BOTS = ["equity", "ppo", "expert", "equilibrium"]
HEADS_UP = Rules.from_preset("heads_up")
# By folder: the command that made it, but for the length at its end.
CONTESTS = {
    "match": ("match ppo caller --players 2 --save-hands match/hands.jsonl --hands", 20),
    "tournament": ("tournament equilibrium expert ppo --players 2 --hands", 12),
    "freezeout": ("freezeout ppo maniac --games", 4),
}


@pytest.fixture(autouse=True)
def _after_an_upgrade(tmp_path, monkeypatch):
    work_beside_samples(tmp_path, monkeypatch)
    upgrade_trained_bots(monkeypatch)
    monkeypatch.setattr(ratings, "RESAMPLES", 100)


def files_in(folder):
    return {path: untimed(path.read_bytes()) for path in Path(folder).rglob("*.json*")}


def run(*words):
    """In this process, where the bots are the upgraded ones."""
    return nopeek(*words, "--workers", 0, "--json")


def pairings(folder):
    stored = Ladder.read(Path(folder)).pairings
    return {each.bots: msgspec.structs.replace(each, seconds=(0, 0)) for each in stored}


@pytest.mark.parametrize("name", CONTESTS)
def test_a_finished_contest_still_shows_its_result_and_is_replayed_elsewhere(name):
    words, length = CONTESTS[name][0].split(), CONTESTS[name][1]
    before = files_in(name)
    with pytest.warns(UserWarning, match="stored results.*'ppo' ha.* changed"):
        shown = json.loads(run(*words, length, "--out", name).out)
    stored = json.loads(Path(name, "results.json").read_text())
    for key in "rules", "hands", "games", "mean", "ci95", "head_to_head":
        assert shown.get(key) == stored.get(key)

    refused = run(*words, 2 * length, "--out", name)
    assert (refused.status, "never mixed" in refused.err) == (2, True)
    replayed = run(*command_in(refused.err))
    fresh = run(*(word.replace("match/", "") for word in words), 2 * length)
    assert (replayed.status, untimed(replayed.out)) == (0, untimed(fresh.out))
    assert Path(f"{name}-2/results.json").exists()
    assert files_in(name) == before


def test_an_interrupted_match_reports_the_hands_that_it_played():
    def play(hands):
        return arena.match("ppo", "maniac", HEADS_UP, hands=hands, seed=3, out="interrupted_match")

    before = files_in("interrupted_match")
    with pytest.raises(ValueError, match="Ask for 1024 hands") as refusal:
        play(2000)
    assert " ".join(command_in(refusal.value)) == (
        "match ppo maniac --players 2 --hands 2000 --seed 3 --out interrupted_match-2"
    )
    with pytest.warns(UserWarning, match="stored results"):
        result = play(1024)
    assert (result.hands, result.winner) == (1024, "ppo")
    assert files_in("interrupted_match") == before


@pytest.mark.parametrize(
    "rules",
    [
        Rules.from_preset("mini", stack=9, pot_bets=[1 / 3, 2], open_fold=False),
        Rules.from_preset("mini", wild_ranks="J", bet_sizes=[2, 500]),
        GolfRules(3, holes=2),
    ],
    ids=["stakes", "wilds", "golf"],
)
def test_the_replay_of_your_own_bot_has_the_same_rules_names_and_options(rules):
    source = "class Bot:\n    def act(self, table):\n        return table.legal_actions[{}]\n"
    bots, options = {"it's mine": "my bot.py:Bot", "other": "random"}, {"on_fault": "fold"}
    Path("my bot.py").write_text(source.format(0))
    arena.tournament(bots, rules, hands=6, seed=5, out="my run", **options)
    Path("my bot.py").write_text(source.format(-1))
    with pytest.raises(ValueError, match="has changed") as refusal:
        arena.tournament(bots, rules, hands=48, seed=5, out="my run", **options)
    assert run(*command_in(refusal.value)).status == 0
    stored = arena.tournament(bots, rules, hands=48, seed=5, out="my run-2", **options)
    assert stored == arena.tournament(bots, rules, hands=48, seed=5)


def test_a_finished_ladder_opens_whole_even_by_the_command_that_made_it():
    before, read = pairings("ladder"), arena.ladder("ladder")
    assert {each.name for each in read.ratings} == set(BOTS)
    with pytest.warns(UserWarning, match="stored results.*nopeek ladder ladder .*--replay"):
        assert arena.ladder("ladder", BOTS, HEADS_UP, hands=20) == read
    assert pairings("ladder") == before
    with pytest.raises(ValueError, match="needs a replay"):
        arena.ladder("ladder", hands=40)


@pytest.mark.parametrize(
    ("change", "bots", "hands"),
    [
        (["--hands", 40], BOTS, 40),
        (["caller"], [*BOTS, "caller"], 20),
        (["caller", "--drop", "equity"], [*BOTS[1:], "caller"], 20),
    ],
)
def test_a_ladder_goes_on_by_the_one_command_that_it_names(change, bots, hands):
    before, refused = files_in("ladder"), run("ladder", "ladder", *change)
    assert "the bots 'ppo', 'expert' and 'equilibrium' have changed" in refused.err
    assert (refused.status, files_in("ladder")) == (2, before)
    assert run(*command_in(refused.err)).status == 0
    arena.ladder("fresh", bots, HEADS_UP, hands=hands)
    assert pairings("ladder") == pairings("fresh")


def test_a_replay_keeps_the_other_pairings_and_is_needed_once():
    Path("bot.py").write_text("from arena_helpers import Caller as Bot")
    arena.ladder("mine", ["bot.py:Bot", "maniac", "random"], TINY, hands=20)
    Path("bot.py").write_text("from nopeek_agents.baselines import ManiacBot as Bot")
    with pytest.raises(ValueError, match="has another bot called") as refusal:
        arena.ladder("mine", ["bot.py:Bot"])
    assert json.loads(run(*command_in(refusal.value)).out)["hands_played"] == 2 * 20
    assert arena.ladder("mine", replay=True).hands_played == 0


def test_a_replay_refuses_a_bot_that_is_gone_and_keeps_its_results():
    load_bot("ppo").weights.save(Path("mine.npz"))
    arena.ladder("mine", ["mine.npz", "caller"], HEADS_UP, hands=4)
    before = files_in("mine")
    next(Path("mine/weights").iterdir()).write_bytes(Path("match/results.json").read_bytes())
    with pytest.raises(ValueError, match="changed or gone"):
        arena.ladder("mine", replay=True)
    assert files_in("mine") == before


def test_a_replay_that_is_cut_off_loses_neither_the_old_results_nor_the_new(monkeypatch):
    before, add, on_disk = files_in("ladder"), Ladder.add, []

    def add_until_cut_off(ladder, *arguments):
        on_disk.append(files_in("ladder"))  # What a kill would leave.
        if len(on_disk) == 3:
            raise KeyboardInterrupt
        add(ladder, *arguments)

    monkeypatch.setattr(documents, "SAVE_SECONDS", 0)
    monkeypatch.setattr(Ladder, "add", add_until_cut_off)
    assert run("ladder", "ladder", "--replay").status == 130
    assert all(before.items() <= each.items() for each in on_disk)
    assert on_disk[-1] == files_in("ladder")
    assert arena.ladder("ladder", replay=True).hands_played == 4 * 20
    arena.ladder("fresh", BOTS, HEADS_UP, hands=20)
    assert pairings("ladder") == pairings("fresh")


def test_your_own_value_network_changes_with_the_search_that_plays_it(monkeypatch):
    load_bot("expert").weights.save(Path("mine.npz"))
    first = arena.ladder("mine", ["mine.npz", "caller"], MINI, hands=4)
    monkeypatch.setattr(ExpertBot, "act_batch", load_bot("maniac").act_batch)
    with pytest.warns(UserWarning, match=r"'mine\.npz' has changed"):
        assert arena.ladder("mine", ["mine.npz"]) == dataclasses.replace(first, hands_played=0)
    assert arena.ladder("mine", replay=True).hands_played == 4


def test_golf_results_with_heuristic_go_on():
    assert arena.ladder("golf_ladder", hands=48).hands_played == 24
    rules = GolfRules(2, holes=2)
    assert arena.match("heuristic", "random", rules, hands=40, out="golf_match").hands == 40
