"""`--game golf` on every command, and Golf in the arena."""

import json
import re

import gymnasium
import pytest
import typer

import nopeek_env
from command_helpers import nopeek
from nopeek_env import arena, cli, golf_env, load_bot
from nopeek_env.golf import GolfAction, GolfRules, GolfTables

GOLF = "--game", "golf"
QUICK = *GOLF, "--workers", 0
PLAY_GOLF = {
    "match",
    "tournament",
    "ladder",
    "play",
    "bots",
    "convert",
    "compile",
    "dataset",
    "runs",
    "check",
    "pipe",
}
ONE_HOLE = GolfRules(num_players=2, holes=1)


class FailsLate:
    def act(self, table):
        return None if table.holes_played and table.held else table.legal_actions[-1]


class AlwaysDiscards:
    def act(self, table):
        return GolfAction.DISCARD


def test_a_match_scores_single_holes_and_ahead_is_positive():
    run = nopeek("match", "heuristic", "random", *QUICK, "--hands", 200, "--players", 2, "--json")
    found = json.loads(run.stdout)
    assert (found["game"], found["hands"], found["rules"]) == ("golf", 200, ONE_HOLE.as_dict())
    assert found["winner"] == "heuristic"
    own, theirs = (bot["style"]["points"] for bot in found["bots"])
    assert found["raw_mean"] == pytest.approx(theirs - own)
    assert found["raw_ci95"][0] > 10


def test_longer_games_are_still_scored_by_the_hole():
    run = nopeek("match", "heuristic", "random", *QUICK, "--hands", 40, "--rule", "holes=3")
    assert "40 games from 10 deals" in run.stdout
    assert 15 < float(re.search(r"luck removed +(\S+)", run.stdout)[1]) < 25


def test_a_tournament_puts_the_lowest_scorer_first():
    run = nopeek("tournament", "random", "lookahead", "heuristic", *QUICK, "--hands", 900, "--json")
    board = json.loads(run.stdout)["leaderboard"]
    assert [each["name"] for each in board] == ["lookahead", "heuristic", "random"]
    points = [each["style"]["points"] for each in board]
    assert points == sorted(points)


def test_a_fault_comes_with_the_game_that_reproduces_it():
    with pytest.raises(arena.BotError, match="FailsLate played illegally") as got:
        arena.match(FailsLate(), "random", GolfRules(holes=2), hands=8)
    names = {}
    exec(got.value.recipe, names)
    assert names["env"].unwrapped.table == got.value.table
    assert got.value.table.holes_played == 1


def test_a_forgiven_bot_draws_and_discards():
    bot = arena.match(AlwaysDiscards(), "heuristic", ONE_HOLE, hands=20, on_fault="fold").bots[0]
    assert bot.faults > 2 * 20  # Its opening cards, and then each draw.
    assert bot.style["takes"] == bot.style["keeps"] == 0


def test_a_person_plays_a_whole_game():
    turns = "".join(f"t\n{slot}\n" for slot in range(3, 7))
    options = "--players", 2, "--hands", 1, "--seed", 1, "--json"
    run = nopeek("play", "random", *GOLF, *options, typed=f"1\n1\n2\nhint\nd\n{turns}")
    summary = json.loads(run.stdout)
    assert (summary["holes"], summary["scores"][0]["name"]) == (1, "You")
    assert run.stderr.count("is not one of the choices") == 2
    assert "The lookahead bot would" in run.stderr
    points = [each["points"] for each in summary["scores"]]
    assert re.search(rf"scored {points[0]} +scored {points[1]}\n", run.stderr)
    assert f"with {min(points)}" in run.stderr


@pytest.mark.parametrize("typed", ["1\nq\n", "1\n"], ids=["quit", "end_of_input"])
def test_a_person_may_leave_in_the_middle_of_a_hole(typed):
    run = nopeek("play", *GOLF, typed=typed)
    assert run.exit_code == 0
    assert "The unfinished hole does not count" in run.stdout


@pytest.mark.parametrize(
    "name", sorted(typer.main.get_command(cli.app).commands.keys() - PLAY_GOLF)
)
def test_every_other_command_says_that_it_does_not_apply(name):
    with pytest.raises(ValueError, match=f"nopeek {name} does not apply to Golf"):
        nopeek(name, *GOLF)


@pytest.mark.parametrize("command", [("match", "random", "random"), ("play",)])
@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (("--preset", "mini"), "--preset does not apply to Golf"),
        (("--save-hands", "hands.jsonl"), "saving hands does not apply to Golf"),
        (("--players", 5), "num_players must be a whole number from 2 to 4"),
        (("--rule", "last_turn=true"), "Did you mean 'last_turns'"),
        (("--game", "gold"), "Did you mean 'golf'"),
    ],
)
def test_a_bad_option_is_refused_with_its_cause(command, options, cause, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(ValueError, match=cause):
        nopeek(*command, *GOLF, *options)
    assert not any(tmp_path.iterdir())


def test_a_name_from_the_other_game_is_refused_with_the_option_that_would_fit():
    with pytest.raises(ValueError, match=r"it plays golf \(--game golf\)"):
        nopeek("match", "lookahead", "heuristic", "--workers", 0)
    with pytest.raises(ValueError, match="it plays no_peek"):
        nopeek("match", "lookahead", "equity", *QUICK)


def test_a_bot_for_the_other_game_is_refused_wherever_it_comes_in():
    for_poker, for_golf = load_bot("heuristic"), load_bot("heuristic", game="golf")
    for enter in (
        lambda: load_bot("nopeek_agents.golf:LookaheadBot"),
        lambda: arena.match(for_poker, "random", ONE_HOLE, on_fault="fold"),
        lambda: gymnasium.make("Golf-v0", opponents=for_poker),
        lambda: gymnasium.make("NoPeek-v0", opponents=for_golf),
    ):
        with pytest.raises(ValueError, match=r"is a bot for \w+, not for"):
            enter()
    golf, poker = golf_env(), nopeek_env.env()
    golf.reset()
    poker.reset()
    with pytest.raises(ValueError, match="plays Seven Card No Peek"):
        for_poker.act(golf.table)
    with pytest.raises(ValueError, match="plays Six-Card Golf"):
        for_golf.act(poker.table)
    with pytest.raises(ValueError, match="nothing but GolfTable"):
        GolfTables.of([poker.table])
