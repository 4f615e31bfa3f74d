"""A verdict says whatever casts doubt on it, in text, JSON, CSV and HTML alike."""

import csv
import dataclasses
import html
import io

import msgspec
import pytest

from arena_helpers import MINI, TINY
from nopeek_env import arena
from nopeek_env.arena.results import ratings
from nopeek_env.arena.results.ladders import LadderResult
from nopeek_env.arena.results.ratings import Rating
from nopeek_env.arena.results.scores import Estimate
from nopeek_env.arena.storage.ladder_file import Ladder


def told(result):
    pytest.importorskip("jinja2")
    verdict = result.as_dict()["verdict"]
    assert " ".join(str(result).split()).endswith(verdict)
    assert next(csv.DictReader(io.StringIO(result.to_csv())))["verdict"] == verdict
    assert verdict in html.unescape(result.to_html())
    return verdict


@pytest.fixture
def finished(tmp_path, monkeypatch):
    monkeypatch.setattr(ratings, "RESAMPLES", 50)
    return arena.ladder(tmp_path, ["heuristic", "caller", "maniac"], MINI, hands=400)


def test_a_leader_that_loses_to_a_rival_is_no_clear_winner():
    result = arena.tournament(["heuristic", "caller", "maniac"], MINI, hands=1200)
    assert told(result) == "heuristic is the clear winner."
    result.head_to_head["heuristic"]["caller"] = Estimate(-0.2, (-0.3, -0.1))
    assert told(result) == "heuristic has the best mean, but loses head to head to caller."
    first, *others = result.leaderboard
    tied = dataclasses.replace(first, tied_with=("maniac",))
    assert told(dataclasses.replace(result, leaderboard=(tied, *others))).endswith(
        "but is statistically tied with maniac, and loses head to head to caller."
    )


def test_a_verdict_stays_text_in_a_spreadsheet():
    result = arena.tournament({"=a": "caller", "=b": "caller"}, TINY, hands=4)
    assert next(csv.DictReader(io.StringIO(result.to_csv())))["verdict"].startswith("'=a has")


@pytest.mark.parametrize(
    ("unplayed", "unrated", "verdict"),
    [
        ("", (), "The ladder is unfinished. heuristic leads so far."),
        ("maniac", ("maniac",), "unfinished, and leaves out maniac. heuristic leads so far."),
        ("heuristic", ("caller", "maniac"), "unfinished, and leaves out caller and maniac."),
    ],
)
def test_an_unfinished_ladder_names_no_winner(finished, tmp_path, unplayed, unrated, verdict):
    assert (told(finished), finished.is_finished) == ("heuristic is the clear winner.", True)
    ladder = Ladder.read(tmp_path)
    pairings = [each for each in ladder.pairings if unplayed not in each.bots]
    ladder = msgspec.structs.replace(ladder, pairings=pairings, deals=ladder.deals + 1)
    ladder.__post_init__()
    with pytest.warns(UserWarning, match="hands left to play"):
        result = LadderResult.of(ladder, tmp_path, 0)
    assert (result.is_finished, result.unrated) == (False, unrated)
    assert told(result).endswith(verdict)


@pytest.mark.parametrize(
    ("weights", "verdict"),
    [
        ((1, 0, 0), "heuristic leads, but caller and maniac may be as good."),
        (
            (0.6, 0.4, 0),
            "The equilibrium mixes heuristic (60%) and caller (40%), but maniac may be as good.",
        ),
    ],
)
def test_a_ladder_names_the_bots_that_may_be_as_good(finished, weights, verdict):
    close = tuple(
        Rating(name, 0, (-1, 1), weight, 0 if weight else -0.01, (-0.1, 0), 0)
        for name, weight in zip(["heuristic", "caller", "maniac"], weights, strict=True)
    )
    assert told(dataclasses.replace(finished, ratings=close)) == verdict
