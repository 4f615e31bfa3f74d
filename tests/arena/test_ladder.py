"""A ladder plays only what it lacks, keeps what it played, and rates fairly."""

import contextlib
import csv
import io
import json
import math
import os
import shutil
import signal
import subprocess
import sys
from pathlib import Path
from unittest import mock

import numpy as np
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from arena_helpers import (
    BLOCK,
    MINI,
    OTHER_DRAWS,
    TINY,
    TINY_FOR_THREE,
    Caller,
    Dies,
    file_size_limit,
    untimed,
)
from command_helpers import nopeek
from core_helpers import SAMPLES
from nopeek_env import BatchBot, Rules, arena, load_bot
from nopeek_env.arena import ladders
from nopeek_env.arena.results import ratings
from nopeek_env.arena.storage import ladder_copies, ladder_file
from nopeek_env.bots.entrants import Entrant
from nopeek_env.bots.specs import Spec
from nopeek_env.core.errors import InputError
from nopeek_env.core.files import documents
from nopeek_env.core.files.documents import SaveTimer
from nopeek_env.core.files.writing import locked

STEADY = ["caller", "heuristic", "maniac"]  # None of them plays at random.
POLICY = f"policy={SAMPLES / 'policy_v1.npz'}"
SIGNS = {"rock": 1, "paper": 2, "scissors": 3}
KILLED_RUN = f"""
from arena_helpers import TINY
from nopeek_env import arena
from nopeek_env.core.files import documents

documents.SAVE_SECONDS = 0
arena.ladder("ladder", ["random", "maniac", "arena_helpers:Dies"], TINY, hands={2 * BLOCK})
"""


@pytest.fixture(autouse=True)
def _in_a_new_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", sys.path.copy())
    monkeypatch.setattr(Dies, "loads", 0)
    monkeypatch.setattr(ratings, "RESAMPLES", 100)


def by_name(result):
    return {each.name: each for each in result.ratings}


def files_in(folder):
    return {path: untimed(path.read_bytes()) for path in Path(folder).rglob("*") if path.is_file()}


def test_a_new_bot_plays_only_its_own_pairings_and_the_order_of_entry_is_of_no_account():
    together = arena.ladder("together", [*STEADY, "random"], MINI, hands=200)
    bots = ["random", *STEADY]
    steps = [arena.ladder("in_turn", [bot], MINI, hands=200) for bot in bots]
    assert [each.hands_played for each in (*steps, together)] == [0, 200, 400, 600, 1200]
    assert (steps[-1].ratings, steps[-1].head_to_head) == (together.ratings, together.head_to_head)
    before = files_in("in_turn")
    assert arena.ladder("in_turn").ratings == together.ratings
    assert arena.ladder("in_turn", bots).hands_played == 0
    assert files_in("in_turn") == before


def test_a_ladders_copy_of_weights_keeps_their_arguments():
    spec = Spec(str(SAMPLES / "policy_v1.npz"), arguments="(temperature=0.5)")
    entrant, folder = Entrant.pinned(spec, "warm"), Path.cwd()
    copy = f"weights/{entrant.digest}.npz"
    ladder_copies.keep_weights(entrant, folder)
    assert list(files_in(".")) == [Path(copy)]
    assert str(ladder_copies.kept_spec(entrant)) == f"{copy}(temperature=0.5)"

    members = {"warm": ladder_file.Member(f"{copy}(temperature=0.5)", "")}
    stored = ladder_file.Ladder(2, "no_peek", {}, 0, 2, members, [])
    documents.write_document(folder / "ladder.json", stored)
    ladder_copies.remove_unused_copies(folder, set())
    assert Path(copy).exists()


def test_more_hands_extend_every_pairing_and_fewer_cut_nothing():
    arena.ladder("ladder", STEADY, TINY, hands=300)
    longer = arena.ladder("ladder", hands=1500)
    unbroken = arena.ladder("unbroken", STEADY, TINY, hands=1500)
    assert longer.hands_played == 3 * 1200
    for ours, theirs in zip(longer.ratings, unbroken.ratings, strict=True):
        assert ours.ci95 + ours.nash_ci95 == pytest.approx(theirs.ci95 + theirs.nash_ci95)
    assert arena.ladder("ladder", ["random"], hands=10).hands_played == 3 * 1500


def test_a_length_that_was_given_up_on_does_not_bind_later_commands():
    fifth_block_stops = mock.Mock(side_effect=[None] * 4 + [KeyboardInterrupt])
    with (
        mock.patch.object(SaveTimer, "save_if_due", fifth_block_stops),
        pytest.raises(KeyboardInterrupt),
    ):
        arena.ladder("ladder", STEADY, TINY, hands=10**9)
    level = arena.ladder("ladder", hands=10)
    assert (level.hands, level.hands_played) == (2 * BLOCK, BLOCK)


def test_a_heads_up_pairing_is_a_match_on_the_same_deals():
    result = arena.ladder("ladder", STEADY, MINI, hands=400, seed=5)
    match = arena.match("heuristic", "maniac", MINI, hands=400, seed=5)
    assert result.head_to_head["heuristic"]["maniac"].ci95 == pytest.approx(match.ci95)
    assert result.head_to_head["maniac"]["heuristic"].mean == pytest.approx(-match.mean)
    for each in result.ratings:
        cells = result.head_to_head[each.name].values()
        assert each.mean == pytest.approx(np.mean([cell.mean for cell in cells]))


def test_above_two_seats_a_pairing_is_half_the_difference_of_two_matches():
    bots = ["maniac", "heuristic"]
    result = arena.ladder("ladder", bots, TINY_FOR_THREE, hands=600)
    there, back = (arena.match(*each, TINY_FOR_THREE, hands=300) for each in (bots, bots[::-1]))
    cell = result.head_to_head["maniac"]["heuristic"]
    assert (result.hands_played, result.deals) == (600, 100)
    assert (cell.mean, cell.alone.mean) == pytest.approx(((there.mean - back.mean) / 2, there.mean))
    assert result.head_to_head["heuristic"]["maniac"].alone.mean == pytest.approx(back.mean)


def test_rock_paper_scissors_is_shown_as_a_cycle_and_copies_move_no_nash_rating():
    rules = Rules(num_players=2, cards_per_player=2, num_ranks=5, num_suits=2, bet_sizes=(1, 2, 3))
    bots = [f"{name}=arena_helpers:Sign({size})" for name, size in SIGNS.items()]
    first = arena.ladder("ladder", [*bots, "random"], rules, hands=2000)
    (cycle,) = first.cycles
    assert set(cycle) == SIGNS.keys()
    for winner, loser in zip(cycle, np.roll(cycle, -1), strict=True):
        assert first.head_to_head[winner][loser].ci95[0] > 0
    assert "A cycle: " in str(first)
    assert [each.nash_mean for each in first.ratings[:3]] == [0, 0, 0]
    assert len(first.mix) == 3

    before, after = by_name(first), by_name(arena.ladder("ladder", ["twin=arena_helpers:Sign(1)"]))
    noisy = by_name(arena.ladder("ladder", ["random 2=random"]))  # It is no exact copy.
    for name, rating in before.items():
        assert after[name].nash_mean == pytest.approx(rating.nash_mean)
        assert rating.nash_ci95[0] <= noisy[name].nash_mean <= rating.nash_ci95[1]
    half = before["rock"].nash_weight / 2
    assert (after["rock"].nash_weight, after["twin"].nash_weight) == pytest.approx((half, half))
    assert after["scissors"].mean < before["scissors"].ci95[0]  # The plain mean does move.


def test_weights_are_copied_in_and_out_with_their_bot():
    shutil.copy(SAMPLES / "policy_v1.npz", "policy.npz")
    arena.ladder("ladder", ["a=policy.npz", "b=policy.npz"], MINI, hands=20)
    Path("policy.npz").unlink()
    Path("ladder").rename("moved")
    (spec,) = arena.ladder("moved").mix
    assert load_bot(spec).weights.kind == "policy"
    assert arena.ladder("moved", ["caller"], drop=["a"]).hands_played == 20
    assert list(arena.ladder("moved", drop="b").head_to_head) == ["caller"]
    assert list(files_in("moved")) == [Path("moved/ladder.json")]


def test_a_kept_copy_outlives_a_renaming_that_fails():
    shutil.copy(SAMPLES / "policy_v1.npz", "policy.npz")
    arena.ladder("ladder", ["old=policy.npz", "caller"], MINI, hands=20)
    (copy,) = Path("ladder/weights").iterdir()
    with pytest.raises(ValueError, match="must be an address"):
        arena.ladder("ladder", {"new": copy}, drop="old", scheduler="")
    assert arena.ladder("ladder", {"new": copy}, drop="old").hands_played == 20
    assert copy.exists()


def test_a_changed_bot_is_refused_until_it_is_dropped():
    Path("bot.py").write_text("from arena_helpers import Sign")
    arena.ladder("ladder", ["mine=bot.py:Sign(1)", "caller"], TINY, hands=20)
    before = files_in("ladder")
    for other in ("mine=bot.py:Sign(2)", "mine=maniac", "caller=maniac"):
        with pytest.raises(ValueError, match="has another bot called"):
            arena.ladder("ladder", [other])
    Path("bot.py").write_text("from arena_helpers import Sign  # Edited.")
    with pytest.raises(ValueError, match="has another bot called 'mine'"):
        arena.ladder("ladder", ["mine=bot.py:Sign(1)"])
    with pytest.raises(ValueError, match="'mine' has changed"):
        arena.ladder("ladder", ["maniac"])
    assert len(arena.ladder("ladder").ratings) == 2
    assert files_in("ladder") == before
    again = arena.ladder("ladder", ["mine=bot.py:Sign(1)"], drop=["mine"])
    assert again.hands_played == 20


def test_a_bots_file_may_be_given_again_from_a_new_place():
    Path("bot.py").write_text("from arena_helpers import Caller")
    arena.ladder("ladder", ["mine=bot.py:Caller", "caller"], TINY, hands=20)
    Path("bot.py").rename("moved.py")
    assert arena.ladder("ladder", ["mine=moved.py:Caller", "maniac"]).hands_played == 40


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({"rules": MINI}, "cards_per_player = 2, not 4"),
        ({"seed": 1}, "seed = 0, not 1"),
        ({"drop": ["calle"]}, "Did you mean 'caller'"),
        ({"bots": ["calller"]}, "unknown bot"),
        ({"bots": ["arena_helpers:Raises"]}, "raised KeyError"),
        ({"bots": ["maniac", "arena_helpers:Raises"], "hands": 500}, "raised KeyError"),
        ({"bots": [POLICY, "arena_helpers:Raises"]}, "raised KeyError"),
        ({"bots": ["caller=arena_helpers:Raises"], "drop": ["caller"]}, "raised KeyError"),
        ({"bots": [Caller()]}, "give Caller as a name"),
        ({"bots": "caller"}, "a list of bots"),
        ({"bots": ["maniac"] * 199}, "at most 200"),
        ({"precision": 1}, "unknown option"),
        ({"folder": "elsewhere"}, "there is no ladder in elsewhere"),
        ({"folder": ".", "bots": ["caller"]}, "is not empty"),
    ],
)
@pytest.mark.filterwarnings("ignore:.*trained")
def test_a_refused_command_changes_nothing(arguments, cause, monkeypatch):
    monkeypatch.setattr(documents, "SAVE_SECONDS", math.inf)
    arena.ladder("ladder", ["caller", "random"], TINY, hands=100)
    before = files_in(".")
    with pytest.raises(ValueError, match=cause):
        arena.ladder(**{"folder": "ladder"} | arguments)
    assert files_in(".") == before


@contextlib.contextmanager
def stopped_after(blocks, error):
    """Each block is saved, as in a slow run."""
    left = iter(range(blocks - 1))

    def save_if_due(_, save):
        save()
        if next(left, None) is None:
            raise error

    with mock.patch.object(SaveTimer, "save_if_due", save_if_due), pytest.raises(error):
        yield


@pytest.mark.parametrize("error", [KeyboardInterrupt, InputError])
@pytest.mark.parametrize(
    ("change", "pairings"),
    [
        ({"bots": [POLICY, "arena_helpers:Caller"]}, 7),
        ({"hands": 40}, 3),
        ({"bots": [POLICY.replace("policy=", "caller=")], "drop": ["caller"]}, 2),
        ({"bots": ["random"], "drop": ["caller"]}, 2),
    ],
)
def test_a_change_that_fails_is_undone_and_no_finished_play_is_repeated(change, pairings, error):
    for folder in ("ladder", "unbroken"):
        arena.ladder(folder, STEADY, MINI, hands=20)
    before = files_in("ladder")
    with stopped_after(1, error):
        arena.ladder("ladder", **change)
    if error is InputError or "drop" in change:
        after = files_in("ladder")
        del after[Path("ladder/set_aside.json")]
        assert after == before
    assert arena.ladder("ladder", **change).hands_played == (pairings - 1) * 20
    arena.ladder("unbroken", **change)
    assert sorted(files_in("ladder").values()) == sorted(files_in("unbroken").values())


@pytest.mark.parametrize(
    ("other", "played"),
    [
        ({}, 40),
        ({"seed": 1}, 60),
        ({"rules": TINY}, 60),
        ({"bots": ["caller=random", *STEADY[1:]]}, 60),
    ],
)
def test_play_that_was_set_aside_counts_only_for_the_same_bots_and_deals(other, played):
    first = {"bots": STEADY, "rules": MINI, "hands": 20}
    with stopped_after(1, InputError):
        arena.ladder("ladder", **first)
    assert arena.ladder("ladder", **first | other).hands_played == played


def test_only_a_ladders_own_copies_are_cleared_from_its_weights():
    shutil.copytree(SAMPLES / "ladder_v1" / "weights", "ladder/weights")  # As after an early kill.
    mine = shutil.copy(SAMPLES / "policy_v1.npz", Path("ladder/weights/mine.npz"))
    with pytest.raises(ValueError, match="is not empty"):
        arena.ladder("ladder", STEADY, TINY, hands=4)
    mine.rename("mine.npz")
    arena.ladder("ladder", STEADY[:1], TINY, hands=4)
    Path("mine.npz").rename(mine)
    arena.ladder("ladder", STEADY)
    assert list(mine.parent.iterdir()) == [mine]


def test_a_trainer_can_ask_first_whether_its_bot_would_be_admitted():
    Path("bot.py").write_text("from arena_helpers import Caller")
    folder = Path("ladder")
    arena.ladder(folder, ["mine=bot.py:Caller"], TINY)
    before = files_in(folder)
    ladders.check_room(folder, ["new"])
    with pytest.raises(ValueError, match="another bot called 'mine'"):
        ladders.check_room(folder, ["new", "mine"])
    with pytest.raises(ValueError, match="at most 200"):
        ladders.check_room(folder, list(map(str, range(200))))
    with locked(folder), pytest.raises(ValueError, match="another run"):
        ladders.check_room(folder, ["new"])
    Path("bot.py").unlink()
    with pytest.raises(ValueError, match="changed or gone"):
        ladders.check_room(folder, ["new"])
    assert files_in(folder) == before


def test_a_first_command_that_fails_leaves_the_folder_free():
    with pytest.raises(ValueError, match="raised KeyError"):
        arena.ladder("ladder", ["arena_helpers:Raises", "caller"], TINY, hands=100)
    assert arena.ladder("ladder", ["caller", "maniac"], MINI, hands=4).hands_played == 4


def test_forgiven_faults_are_counted_for_the_bot_that_made_them():
    bots = ["z=arena_helpers:Raises", "caller", "maniac"]
    result = arena.ladder("ladder", bots, TINY, hands=100, on_fault="fold")
    assert [each.name for each in result.ratings if each.faults] == ["z"]


def test_a_killed_ladder_can_be_read_and_goes_on_to_the_unbroken_result():
    death = {"DIE_AT_BLOCK": "1", "DIE_BY": "9", "PYTHONPATH": os.pathsep.join(sys.path)}
    killed = subprocess.run([sys.executable, "-c", KILLED_RUN], env=os.environ | death)
    assert killed.returncode == -signal.SIGKILL
    with pytest.warns(UserWarning, match="left to play, and rates 2 of its 3"):
        assert by_name(arena.ladder("ladder")).keys() == {"random", "maniac"}
    bots = ["random", "maniac", "arena_helpers:Dies"]
    assert arena.ladder("ladder", bots, workers=2).hands_played == 4 * BLOCK
    arena.ladder("unbroken", bots, TINY, hands=2 * BLOCK)
    assert list(files_in("ladder").values()) == list(files_in("unbroken").values())


def test_a_second_writer_is_refused_but_a_reader_is_not():
    arena.ladder("ladder", STEADY, TINY, hands=4)
    with locked(Path("ladder")):
        with pytest.raises(ValueError, match="another run is using ladder"):
            arena.ladder("ladder", ["random"])
        assert len(arena.ladder("ladder").ratings) == 3


def test_a_failed_write_names_the_file_and_loses_no_pairing():
    first = arena.ladder("ladder", STEADY, TINY, hands=4)
    with pytest.raises(OSError, match=r"ladder\.json: .* can resume"), file_size_limit(100):
        arena.ladder("ladder", ["random"])
    assert arena.ladder("ladder").ratings == first.ratings


def test_the_command_remembers_the_game_and_writes_each_output():
    golf = "--game", "golf", "--players", 3, "--hands", 120, "--seed", 3
    nopeek("ladder", "golf", "random", "x=heuristic", *golf, "--workers", 0)
    outputs = "--json", "--csv", "board.csv", "--html", "page.html"
    document = json.loads(nopeek("ladder", "golf", "lookahead", "--workers", 0, *outputs).stdout)
    assert (document["game"], document["seed"], document["hands_played"]) == ("golf", 3, 240)
    assert document["ratings"][-1].keys() >= {"name", "mean", "nash_weight", "nash_mean"}
    rows = list(csv.DictReader(io.StringIO(Path("board.csv").read_text("utf-8-sig"))))
    assert float(rows[2]["vs_1_mean"]) == document["ratings"][2]["nash_mean"] < 0
    assert "Six-Card Golf ladder" in Path("page.html").read_text()
    assert "A ladder of 2 bots" in nopeek("ladder", "golf", "--drop", "x").stdout
    with pytest.raises(ValueError, match="game = 'golf', not 'no_peek'"):
        nopeek("ladder", "golf", "--game", "no_peek")


def test_a_ladder_stored_in_format_1_opens_and_goes_on():
    shutil.copytree(SAMPLES / "ladder_v1", "ladder")
    assert by_name(arena.ladder("ladder")).keys() == {"caller", "heuristic", "bets"}
    grown = arena.ladder("ladder", ["maniac"], hands=300)
    bots = [*STEADY, f"bets={SAMPLES / 'policy_v1.npz'}"]
    fresh = by_name(arena.ladder("fresh", bots, MINI, hands=300))
    assert grown.hands_played == 3 * 100 + 3 * 300
    for each in grown.ratings:
        assert each.ci95 == pytest.approx(fresh[each.name].ci95, abs=OTHER_DRAWS)


def places_in(value):
    for key in range(len(value)) if isinstance(value, list) else list(value)[:20]:
        yield value, key
        if isinstance(value[key], list | dict):
            yield from places_in(value[key])


@pytest.mark.filterwarnings("ignore:the ladder in")
@settings(suppress_health_check=list(HealthCheck))
@given(st.data())
def test_any_damage_to_a_ladder_gives_ratings_or_a_refusal(data):
    document = json.loads((SAMPLES / "ladder_v1" / "ladder.json").read_text())
    holder, key = data.draw(st.sampled_from(list(places_in(document))))
    junk = st.sampled_from([None, [], {}, "caller", "\0", -1, 0, 1, 2, 10**30, 0.5, 1e59, "gone"])
    holder[key] = data.draw(junk | st.floats() | st.text(max_size=5))
    if holder[key] == "gone":
        del holder[key]
    Path("ladder.json").write_text(json.dumps(document))
    with contextlib.suppress(InputError):
        result = arena.ladder(".")
        assert str(result) and json.dumps(result.as_dict(), allow_nan=False)  # noqa: PT018


def test_a_longer_pairing_gives_its_bots_new_seeds(monkeypatch):
    seeds, reseed = [], BatchBot.reseed
    monkeypatch.setattr(
        "nopeek_env.BatchBot.reseed", lambda bot, seed: (seeds.append(seed), reseed(bot, seed))
    )
    monkeypatch.setattr("nopeek_env.arena.ladder_update.fingerprint", lambda *_: "same")
    arena.ladder("ladder", ["caller", "maniac"], TINY, hands=4)
    arena.ladder("ladder", hands=8)
    assert len(set(seeds[-4:])) == 4
