"""Runs that earlier releases stored open, and go on to what an unbroken run gives.

Release 0.1.0 made `samples/runs_v1` with the shipped bots. The histories are compressed, and the
one absolute path is made up. `killed_match` has a block of hands beyond its checkpoint.
"""

import gzip
import json
import shutil
from pathlib import Path

import pytest

from arena_helpers import MINI, OTHER_DRAWS
from nopeek_agents.baselines import CallerBot, ManiacBot
from nopeek_env import Rules, arena
from nopeek_env.golf import GolfRules
from nopeek_env.history import read_hands

SAMPLES = Path(__file__).parents[1] / "samples"
UNSEEDED = "by_seat", "seconds_per_decision"  # Format 1 lacks one, and no seed decides the other.
SIMPLE_BOTS = ["random", "caller", "maniac", "heuristic", "equity", "optimal"]
# By folder: the bots, the rules, the hands asked for, and the history file.
RUNS = {
    "finished_match": (("heuristic", "random"), MINI, 100, "finished_match.jsonl"),
    "killed_match": (("caller", "heuristic"), MINI, 2200, "killed_match/hands.jsonl"),
    "interrupted_tournament": (SIMPLE_BOTS, MINI, 1500, None),
    "finished_tournament": (
        ["equity", "ppo", "expert"],
        Rules(num_players=3),
        60,
        "finished_tournament/hands.jsonl",
    ),
    "finished_golf_match": (("lookahead", "heuristic"), GolfRules(2, holes=1), 200, None),
    "interrupted_golf_tournament": (
        ["random", "heuristic", "lookahead"],
        GolfRules(3, holes=1),
        4500,
        None,
    ),
    "match_v2": (("heuristic", "random"), MINI, 1100, None),
}


@pytest.fixture(autouse=True)
def _beside_the_samples(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for folder in ("runs_v1", "runs_v2"):
        shutil.copytree(SAMPLES / folder, ".", dirs_exist_ok=True)
    for packed in tmp_path.rglob("*.gz"):
        packed.with_suffix("").write_bytes(gzip.decompress(packed.read_bytes()))


def play(name, longer=0, **options):
    bots, rules, hands, history = RUNS[name]
    options = {"hands": hands + longer, "out": name, "save_hands": history} | options
    if "match" in name:
        return arena.match(*bots, rules, **options)
    return arena.tournament(bots, rules, **options)


def figures(value):
    if isinstance(value, dict):
        return [each for key in value if key not in UNSEEDED for each in figures(value[key])]
    if isinstance(value, list | tuple):
        return [each for part in value for each in figures(part)]
    return [value]


@pytest.mark.filterwarnings("ignore:these are the stored results")  # A network may get stronger.
@pytest.mark.parametrize("name", [name for name in RUNS if "finished" in name or "v2" in name])
def test_a_finished_run_opens_whole_and_is_left_as_it_was(name):
    before = {path: path.read_bytes() for path in Path().rglob("*.json*")}
    opened = json.loads(json.dumps(play(name).as_dict()))
    stored = json.loads(Path(name, "results.json").read_text())
    assert stored.pop("rules").items() <= opened["rules"].items()
    for bot in opened.get("bots") or opened["leaderboard"]:
        assert bot.pop("seconds_per_decision") is None
    assert stored.items() <= opened.items()
    assert {path: path.read_bytes() for path in Path().rglob("*.json*")} == before


@pytest.mark.parametrize("name", [name for name in RUNS if name != "finished_tournament"])
def test_a_run_goes_on_to_the_unbroken_result(name):
    history = RUNS[name][3]
    resumed = play(name, longer=60)
    unbroken = play(name, longer=60, out=None, save_hands=history and "unbroken.jsonl")
    if name == "interrupted_tournament":  # It has `equity`, which plays by its samples.
        intervals = {bot.name: bot.ci95 for bot in unbroken.leaderboard}
        for bot in resumed.leaderboard:
            lows, highs = zip(bot.ci95, intervals[bot.name], strict=True)
            assert max(lows) < min(highs)
    else:
        within = 1e-9 if "golf" in name else OTHER_DRAWS
        assert figures(resumed.as_dict()) == pytest.approx(figures(unbroken.as_dict()), abs=within)
    if "match" in name:
        assert resumed.raw_ci95 == pytest.approx(unbroken.raw_ci95, abs=1e-9)
    if history:
        assert list(read_hands(history)) == list(read_hands("unbroken.jsonl"))
    if "match" in name:  # Format 1 kept no sums by seat for the blocks that it played.
        assert bool(resumed.by_seat) == (name != "killed_match")


def test_a_shipped_bot_that_plays_otherwise_than_in_format_1_is_refused(monkeypatch):
    monkeypatch.setattr(CallerBot, "act_batch", ManiacBot().act_batch)
    with pytest.raises(ValueError, match="'caller' has changed"):
        play("killed_match")


def test_a_run_killed_within_a_line_goes_on():
    history = Path("killed_match/hands.jsonl")
    history.write_bytes(history.read_bytes()[:-30])
    assert play("killed_match").hands == len(list(read_hands(history))) == 2200


@pytest.mark.parametrize("name", ["finished_match", "killed_match"])
def test_hands_appended_to_a_history_of_format_1_are_kept(name):
    history = Path(RUNS[name][3])
    content = history.read_bytes() + history.read_bytes().splitlines(keepends=True)[0]
    history.write_bytes(content)
    with pytest.raises(ValueError, match="that this run did not write"):
        play(name, longer=60)
    assert history.read_bytes() == content
