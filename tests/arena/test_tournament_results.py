"""Seating, the leaderboard, and the forms that results take."""

import collections
import csv
import io
import itertools
import json
import re
import shutil

import numpy as np
import pytest

from arena_helpers import MINI, TINY, TINY_FOR_THREE
from nopeek_env import Action, Rules, arena, load_bot
from nopeek_env.arena.seating import all_against_all
from nopeek_env.history import read_hands

AWKWARD_NAMES = (
    "<script>alert(1)</script>",
    "=1+1",
    "@SUM(A1); x",
    '[bold]"a, b"\x1b[2J',
    "$x^2$ {{ 7 * 7 }} 機械",
)


@pytest.fixture(scope="module")
def round_robin():
    return arena.tournament(["random", "caller", "heuristic", "caller"], MINI, hands=6000)


@pytest.fixture(scope="module")
def awkward():
    return arena.tournament(dict.fromkeys(AWKWARD_NAMES, "random"), TINY, hands=200)


@pytest.mark.parametrize("seats", range(2, 8))
def test_every_round_balances_piles_and_neighbours(seats):
    for bots in range(2, 12):
        seating = all_against_all(bots, seats)
        (lineups,) = seating.draw(1, seed=bots)
        for deal, seat in itertools.product(range(seating.num_deals), range(seats)):
            holders = np.bincount(lineups[seating.deals == deal, seat], minlength=bots)
            assert holders.min() == holders.max()
        follows = collections.Counter(
            pair for lineup in lineups.tolist() for pair in itertools.pairwise(lineup)
        )
        assert follows.keys() == set(itertools.permutations(range(bots), 2))
        assert len(set(follows.values())) == 1


def test_bots_further_apart_meet_equally_often_in_the_long_run():
    lineups = all_against_all(6, 4).draw(2000, seed=0).reshape(-1, 4)
    for distance in (2, 3):
        counts = collections.Counter(map(tuple, lineups[:, [0, distance]].tolist())).values()
        assert len(counts) == 30
        assert max(counts) < 1.15 * min(counts)


def test_the_leaderboard_ranks_the_bots_and_marks_ties(round_robin):
    board = round_robin.leaderboard
    assert [each.name for each in board] == ["heuristic", "caller", "caller #2", "random"]
    assert [each.places for each in board] == [(1, 1), (2, 3), (2, 3), (4, 4)]
    assert [each.tied_with for each in board] == [(), ("caller #2",), ("caller",), ()]
    assert "Statistical ties: caller with caller #2." in " ".join(str(round_robin).split())


def test_a_round_robin_is_the_mean_of_its_matches(round_robin):
    versus = round_robin.head_to_head
    for each in round_robin.leaderboard:
        assert each.mean == pytest.approx(np.mean([c.mean for c in versus[each.name].values()]))
        for other, cell in versus[each.name].items():
            assert cell.mean == pytest.approx(-versus[other][each.name].mean, abs=1e-9)
    match = arena.match("heuristic", "caller", MINI, hands=1000)
    assert versus["heuristic"]["caller"].ci95 == pytest.approx(match.ci95, abs=0.08)


def test_the_figures_of_mixed_tables_agree_with_the_saved_hands(tmp_path):
    file, bots = tmp_path / "hands.jsonl", ["random", "caller", "maniac", load_bot("heuristic")]
    result = arena.tournament(bots, TINY_FOR_THREE, hands=600, save_hands=file)
    hands = list(read_hands(file))
    assert (result.seating, len(hands)) == ("mixed", result.hands)
    assert sum(each.mean for each in result.leaderboard) == pytest.approx(0, abs=1e-9)
    for each in result.leaderboard:
        own = [(hand, hand.players.index(each.name)) for hand in hands if each.name in hand.players]
        chips = np.array([hand.results[seat] for hand, seat in own])
        moves = [action for hand, seat in own for mover, action in hand.actions if mover == seat]
        assert each.raw_mean == pytest.approx(chips.mean())
        for other, cell in result.head_to_head[each.name].items():
            assert cell.mean == pytest.approx(-result.head_to_head[other][each.name].mean)
        wins, folds = (chips > 0).mean(), moves.count(Action.FOLD) / len(own)
        assert each.style == pytest.approx(
            {
                "wins": wins,
                "folds": folds,
                "busts": 1 - wins - folds,
                "bets": np.isin(moves, [Action.BET, Action.RAISE]).mean(),
                "calls": moves.count(Action.CALL) / len(moves),
            }
        )


def test_an_uncalled_bet_that_comes_back_is_no_win(tmp_path):
    rules = Rules(num_players=2, cards_per_player=2, stack=9, min_stack=2, bet_sizes=(9,))
    result = arena.match("maniac", "caller", rules, hands=200, save_hands=tmp_path / "hands")
    won = [hand.players[np.argmax(hand.results)] for hand in read_hands(tmp_path / "hands")]
    assert [bot.style["wins"] for bot in result.bots] == [
        won.count(n) / 200 for n in ("maniac", "caller")
    ]


def test_equal_bots_are_seldom_told_apart():
    boards = [arena.tournament(["random"] * 4, TINY, hands=600, seed=seed) for seed in range(60)]
    told_apart = [any(each.places != (1, 4) for each in board.leaderboard) for board in boards]
    assert sum(told_apart) <= 6


@pytest.mark.parametrize("bots", [["caller"], ["caller"] * 33, "caller"])
def test_a_tournament_takes_a_list_of_2_to_32_bots(bots):
    with pytest.raises(ValueError, match="a tournament takes"):
        arena.tournament(bots, TINY)


def test_json_and_csv_hold_the_same_figures(round_robin):
    document = json.loads(json.dumps(round_robin.as_dict(), allow_nan=False))
    rows = list(csv.DictReader(io.StringIO(round_robin.to_csv())))
    for row, each in zip(rows, document["leaderboard"], strict=True):
        assert (row["bot"], float(row["mean"])) == (each["name"], each["mean"])
        assert [float(row["ci95_low"]), float(row["ci95_high"])] == each["ci95"]
    assert float(rows[0]["vs_4_mean"]) == document["head_to_head"]["heuristic"]["random"]["mean"]


def test_names_stay_text_in_a_spreadsheet(awkward):
    names = {row["bot"] for row in csv.DictReader(io.StringIO(awkward.to_csv()))}
    assert names == {f"'{name}" if name[0] in "=@" else name for name in AWKWARD_NAMES}


def test_names_stay_text_in_a_terminal(awkward):
    text = str(awkward)
    assert '[bold]"a, b"?[2J' in text
    assert "\x1b" not in text
    assert "機械" in text
    assert "± is a 95% interval" in text


def test_the_report_is_self_contained_and_names_stay_text_in_it(awkward):
    pytest.importorskip("jinja2")
    page = awkward.to_html()
    assert "<script" not in page
    assert "&lt;script&gt;alert(1)&lt;/script&gt;" in page
    assert "{{ 7 * 7 }} 機械" in page
    links = re.findall(r'(?:src|srcset|href)="([^"]*)"', page)
    assert all(link.startswith(("data:", "#")) for link in links)
    assert page.count("<svg") == len(AWKWARD_NAMES)


@pytest.fixture(scope="module")
def crowded():
    return arena.tournament([f"checkpoint_number_{n}=random" for n in range(32)], TINY, hands=4)


def test_the_text_of_32_bots_fits_a_terminal(crowded, monkeypatch):
    monkeypatch.setenv("COLUMNS", "80")
    lines = str(crowded).splitlines()
    assert max(map(len, lines)) <= 80
    assert len(lines) < 4 * 32 + 10


@pytest.fixture(scope="module")
def checkpoints():
    names = [f"runs/sweep/lr-{n % 2}/a_long_experiment/checkpoint_{n}00000.npz" for n in range(13)]
    return arena.tournament(dict.fromkeys(names, "random"), TINY, hands=4)


def test_a_heat_map_in_a_terminal_has_whole_names(checkpoints):
    heat_map = "".join(str(checkpoints).split("Head to head")[1].split("Style")[0].split())
    assert all(each.name in heat_map for each in checkpoints.leaderboard)


def test_the_text_prints_on_an_ascii_console(round_robin, monkeypatch):
    monkeypatch.setattr("sys.stdout", io.TextIOWrapper(io.BytesIO(), "ascii"))
    assert str(round_robin).isascii()
    assert "?" not in str(round_robin)
    leaderboard = str(round_robin).split("\n\n")[1].splitlines()
    assert len(set(map(len, leaderboard))) == 1  # "+/-" is wider than "±".


def test_nothing_in_a_report_is_cut_off_on_a_phone(round_robin, awkward, crowded, checkpoints):
    playwright = pytest.importorskip("playwright.sync_api")
    if not (chromium := shutil.which("chromium")):
        pytest.skip("Chromium is not installed")
    cut_off = """[...document.querySelectorAll('body, table, td, th')].filter(each =>
        each.checkVisibility() && (each.getBoundingClientRect().right > innerWidth
        || each.scrollWidth > each.clientWidth + 1 && !each.closest('.crowded .matrix thead'))
    ).map(each => each.innerText)"""
    with playwright.sync_playwright() as driver:
        page = driver.chromium.launch(executable_path=chromium).new_page()
        results = round_robin, awkward, crowded, checkpoints
        for result, width in itertools.product(results, (360, 1200)):
            page.set_viewport_size({"width": width, "height": 700})
            page.set_content(result.to_html())
            assert page.evaluate(cut_off) == []
