"""Freeze-outs are fair, their figures follow from their hands, and bots remember one game only."""

import dataclasses
import json
import shutil
import time
from pathlib import Path
from typing import ClassVar

import numpy as np
import pytest

from arena_helpers import Caller, passive
from command_helpers import nopeek
from core_helpers import ROOT, SAMPLES
from nopeek_env import Action, BatchBot, Rules, arena, load_bot
from nopeek_env.arena.seating import rotating
from nopeek_env.golf import GolfRules
from nopeek_env.history import read_hands

SHORT = Rules(num_players=3, cards_per_player=2, num_ranks=5, num_suits=2, stack=6)
EXAMPLE = ROOT / "agents/examples/memory_bot.py"


class Remembers(Caller):
    copies: ClassVar[list] = []

    def __init__(self):
        self.seen = []

    def saw_hand(self, hand, players):
        if not self.seen:
            self.copies.append(self)
        self.seen.append((hand, players))


@pytest.fixture(autouse=True)
def _in_a_new_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(Remembers, "copies", [])


def test_equal_bots_win_equally_often_although_their_seats_are_unequal():
    # In a game of one hand, seat 0 takes every tie.
    rules = Rules(num_players=3, cards_per_player=1, num_ranks=2, num_suits=4, stack=6)
    result = arena.freezeout(["caller"] * 3, rules, games=3000, hands=1)
    assert result.unfinished == result.games == result.hands == 3000
    for each in result.leaderboard:
        assert each.wins == pytest.approx(1 / 3, abs=0.03)
        assert np.ptp(each.ci95) / 2 == pytest.approx(1.96 * np.sqrt(2 / 9 / 3000), rel=0.05)
        assert each.mean_place == pytest.approx(2, abs=0.05)


@pytest.mark.parametrize("bots", [2, 3, 5])
def test_every_game_has_one_win_however_many_bots_there_are(bots):
    result = arena.freezeout(["maniac"] * bots, SHORT, games=30, hands=2)
    assert sum(each.wins * each.games for each in result.leaderboard) == pytest.approx(30)
    assert {each.games for each in result.leaderboard} == {min(30, 30 * 3 // bots)}


def test_four_wins_of_four_leave_the_chips_and_the_place_as_doubtful_as_the_share():
    class Folds:
        def act(self, table):
            return Action.FOLD

    rules = dataclasses.replace(SHORT, num_players=2, stack=100)
    result = arena.freezeout(["maniac", Folds()], rules, games=4, ante_doubles_every=0)
    winner, least_share = result.leaderboard[0], 0.025 ** (1 / 4)
    assert (winner.wins, winner.chips) == (1, 100)
    assert winner.ci95 == pytest.approx((least_share, 1))
    assert winner.chips_ci95 == pytest.approx((200 * least_share - 100, 100))
    assert winner.place_ci95 == pytest.approx((1, 2 - least_share))
    assert "+100.0 (-20.5 to +100.0)" in str(result)


def test_in_a_large_field_wins_vary_as_those_of_independent_games_do():
    bots, seats, rounds = 32, 6, 4000
    lineups = rotating(bots, seats).draw(rounds, seed=0)
    assert (np.sort(lineups, axis=1) == np.arange(bots)[:, None]).all()  # Each seat once a round.
    wins = (lineups.max(axis=2) == 27).sum(axis=1)  # If the higher number always wins.
    share = wins.mean() / seats
    assert wins.var() == pytest.approx(seats * share * (1 - share), rel=0.15)


def test_the_figures_agree_with_the_saved_hands_and_the_ante_rises():
    bots = ["equity", "maniac", "random"]
    result = arena.freezeout(bots, SHORT, games=60, ante_doubles_every=2, save_hands="hands.jsonl")
    games = [[]]
    for hand in read_hands("hands.jsonl"):
        games[-1].append(hand)
        if max(np.add(hand.stacks, hand.results)) == 18:
            games.append([])
    assert (games.pop(), len(games), sum(map(len, games))) == ([], 60, result.hands)
    assert [[hand.rules.ante for hand in game[:5]] for game in games if len(game) > 4][0:1] == [
        [1, 1, 2, 2, 4]
    ]
    winners = [game[-1].players[np.argmax(game[-1].results)] for game in games]
    openers = [game[0].players[0] for game in games]
    for each in result.leaderboard:
        assert (each.wins, openers.count(each.name)) == (winners.count(each.name) / 60, 20)
        assert each.chips == pytest.approx(18 * each.wins - 6)
    assert sum(each.mean_place for each in result.leaderboard) == pytest.approx(1 + 2 + 3)
    assert result.leaderboard[0].wins == max(each.wins for each in result.leaderboard)
    assert len({game[0].cards for game in games}) > 50  # No rotation repeats a deal.


@pytest.mark.parametrize("bot", [Remembers(), f"{__name__}:Remembers"])
def test_each_player_with_a_memory_is_new_and_sees_every_hand_of_its_own_game(bot):
    result = arena.freezeout({"me": bot, "a": "maniac", "b": "random"}, SHORT, games=12)
    assert len(Remembers.copies) == 12
    assert sum(len(each.seen) for each in Remembers.copies) == result.hands
    for each in Remembers.copies:
        (first, players), *later = each.seen
        assert (players, first.stacks) == ((0, 1, 2), (6, 6, 6))
        for hand, players in later:
            assert hand.players == tuple(first.players[player] for player in players)


def test_a_match_repeats_its_deals_and_so_tells_no_bot_of_them():
    arena.match(Remembers(), "maniac", SHORT, hands=30)
    assert not Remembers.copies


def test_a_fault_comes_with_the_position_that_reproduces_it():
    class Late:
        def act(self, table):
            return None if table.rules.ante > 1 and table.to_call else passive(table)

    rules = dataclasses.replace(SHORT, stack=40)
    with pytest.raises(arena.BotError, match="Late played illegally") as got:
        arena.freezeout([Late(), "maniac"], rules, games=8, ante_doubles_every=1)
    names = {}
    exec(got.value.recipe, names)
    assert names["table"] == got.value.table


@pytest.mark.parametrize(
    ("fail", "cause"), [(lambda: 1 / 0, "raised Zero"), (lambda: time.sleep(9), "timed out")]
)
def test_a_fault_in_saw_hand_is_named_or_counted(fail, cause):
    class Fails(Caller):
        def saw_hand(self, hand, players):
            fail()

    with pytest.raises(arena.BotError, match=f"Fails {cause}.*in saw_hand"):
        arena.freezeout([Fails(), "maniac"], SHORT, games=4, timeout=0.2)
    result = arena.freezeout([Fails(), "maniac"], SHORT, games=4, timeout=0.2, on_fault="fold")
    assert {each.name for each in result.leaderboard if each.faults} == {"Fails"}


def test_a_stored_run_opens_and_goes_on_in_a_worker_to_the_unbroken_result():
    def play(games, **options):
        return arena.freezeout(["random", "caller", "maniac"], SHORT, games=games, **options)

    shutil.copytree(SAMPLES / "freezeout_v2", "run")
    stored = json.loads(Path("run/results.json").read_text())
    opened, fresh = play(150, out="run").leaderboard, play(150).leaderboard
    for was, each, today in zip(stored["leaderboard"], opened, fresh, strict=True):
        intervals = {"place_ci95": each.place_ci95, "chips_ci95": each.chips_ci95}
        added = {"ci95": tuple(was["ci95"]), "seconds_per_decision": None}
        assert vars(each) == was | intervals | added
        assert each.chips_ci95 == pytest.approx(today.chips_ci95)
        assert each.place_ci95 == pytest.approx(today.place_ci95, abs=0.03)
        assert each.place_ci95[0] <= today.place_ci95[0] < today.place_ci95[1] <= each.place_ci95[1]
    assert play(300, out="run", workers=1) == play(300)
    with pytest.raises(ValueError, match="ante_doubles_every = 10, not 5"):
        play(300, out="run", ante_doubles_every=5)


def test_four_wins_of_four_that_an_earlier_release_stored_are_as_doubtful_as_new_ones():
    shutil.copytree(SAMPLES / "short_freezeout_v2", "run")
    before = Path("run/results.json").read_bytes()
    assert json.loads(before)["leaderboard"][0]["chips_ci95"][0] > 98
    result = arena.freezeout(["heuristic", "random"], games=4, seed=6, out="run")
    assert "+100.0 (-20.5 to +100.0)" in str(result)
    assert result.leaderboard[0].place_ci95 == pytest.approx((1, 2 - 0.025 ** (1 / 4)))
    assert Path("run/results.json").read_bytes() == before


def test_a_run_that_this_release_stored_opens_with_the_same_intervals():
    first, again = (arena.freezeout(["random"] * 3, SHORT, games=9, out="run") for _ in range(2))
    assert first == again


def test_precision_is_about_the_shares_of_wins():
    result = arena.freezeout(["caller", "maniac"], SHORT, precision=0.028, hands=1)
    assert 0.026 < max(np.ptp(each.ci95) / 2 for each in result.leaderboard) <= 0.028


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"rules": "classic"}, "needs a stack"),
        ({"rules": GolfRules()}, "does not apply to Golf"),
        ({"games": 0}, "games must be"),
        ({"hands": 0}, "hands must be"),
        ({"ante_doubles_every": -1}, "ante_doubles_every must be"),
        ({"bots": ["caller"]}, "takes 2 to 32 bots"),
    ],
)
def test_a_bad_freezeout_is_refused_with_its_cause(options, cause):
    with pytest.raises(ValueError, match=cause):
        arena.freezeout(**{"bots": ["caller", "maniac"]} | options)


@pytest.mark.parametrize(
    ("options", "seats"),
    [((), 3), (("--players", 5), 5), (("--preset", "mini", "--rule", "stack=100"), 2)],
)
def test_the_command_seats_each_bot_once_unless_told_otherwise(options, seats):
    words = "freezeout", "caller", "x=maniac", "random", "--games", 6, "--hands", 2, "--workers", 0
    document = json.loads(nopeek(*words, *options, "--json").stdout)
    assert (document["rules"]["num_players"], document["rules"]["stack"]) == (seats, 100)
    assert document["leaderboard"][0].keys() >= {"name", "wins", "ci95", "mean_place"}
    assert "6 freeze-outs" in nopeek(*words, *options).stdout


def test_the_example_follows_the_seats_and_spots_who_never_folds():
    class Checked(type(load_bot(f"{EXAMPLE}:MemoryBot")), Remembers):
        def saw_hand(self, hand, players):
            assert self.seated in ([], list(players))
            super().saw_hand(hand, players)
            Remembers.saw_hand(self, hand, players)

    bot = Checked()
    bot.seen = []
    rules = dataclasses.replace(SHORT, num_players=4, stack=60)
    arena.freezeout([bot, "caller", "maniac", "random"], rules, games=8, hands=40)
    spotted = [
        {name for player, name in enumerate(each.seen[0][0].players) if each.never_folds(player)}
        for each in Remembers.copies
    ]
    assert [names - {"Checked"} for names in spotted] == [{"caller", "maniac"}] * 8


@pytest.mark.parametrize("opponent", ["caller", "maniac"])
def test_the_example_wins_more_with_its_memory_than_without(opponent):
    def interval(name):
        rules = Rules.from_preset("table_stakes", num_players=2, stack=1000)
        result = arena.freezeout([f"me={EXAMPLE}:{name}", opponent], rules, games=128, hands=10)
        return next(each.chips_ci95 for each in result.leaderboard if each.name == "me")

    assert interval("MemoryBot")[0] > interval("ForgetfulBot")[1]


def test_a_batch_holds_tables_with_one_set_of_rules():
    class Checks(BatchBot):
        def act_batch(self, tables):
            assert {table.rules for table in tables} == {tables.rules}
            return [passive(table) for table in tables]

    rules = dataclasses.replace(SHORT, stack=30)
    result = arena.freezeout([Checks(), "random"], rules, games=20, ante_doubles_every=1)
    assert result.hands > 3 * result.games
