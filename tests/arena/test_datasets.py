"""Decisions as data: `Hand.moves`, and Parquet from histories and from play."""

import json
import re

import numpy as np
import pyarrow.parquet
import pytest

from command_helpers import nopeek
from core_helpers import SAMPLES
from nopeek_env import Rules, Tables, arena, load_bot
from nopeek_env.core.errors import InputError
from nopeek_env.history import read_hands

GAMES = {
    "classic": Rules(3),
    "bonus": Rules(3, 3, num_ranks=5, wild_ranks="K", bonus_ranks="TJ", up_card=True),
    "stakes": Rules.from_preset("table_stakes", num_players=3, stack=30, min_stack=3),
}


def columns(path):
    return {k: np.array(v) for k, v in pyarrow.parquet.read_table(path).to_pydict().items()}


@pytest.mark.parametrize("rules", GAMES.values(), ids=GAMES)
def test_bots_at_play_and_their_history_give_the_same_rows(rules, tmp_path):
    bots, saved = ["heuristic", "random"], tmp_path / "hands.jsonl"
    played = arena.tournament(bots, rules, hands=120, seed=3, save_hands=saved)
    written = arena.dataset(bots, tmp_path / "play.parquet", rules, hands=120, seed=3)
    assert arena.dataset(saved, tmp_path / "history.parquet") == written
    live, replayed = columns(tmp_path / "play.parquet"), columns(tmp_path / "history.parquet")
    for name in live.keys() - {"deal", "probability", "luck_free_result"}:
        np.testing.assert_array_equal(live[name], replayed[name], name)
    assert np.corrcoef(live["luck_free_result"], replayed["luck_free_result"])[0, 1] > 0.9

    moves = [move for hand in read_hands(saved) for move in hand.moves()]
    tables = Tables.of(move.table for move in moves)
    np.testing.assert_array_equal(live["observation"], tables.observe())
    assert [(move.seat, move.action) for move in moves] == [
        *zip(live["seat"], live["action"], strict=True)
    ]
    assert len(set(live["deal"])) == played.deals
    # A history's deals are inferred: some may merge, and none is split.
    assert len({*zip(live["deal"], replayed["deal"], strict=True)}) == played.deals
    assert len(set(replayed["deal"])) > 0.7 * played.deals

    legal = live["action_mask"].sum(axis=1)
    np.testing.assert_allclose(
        live["probability"], np.where(live["player"] == "random", 1 / legal, 1)
    )
    assert set(replayed["probability"]) == {None}


def test_a_teacher_values_each_row_and_an_unknown_probability_is_null(tmp_path):
    words = "dataset equity --preset mini --hands 7 --teacher expert --observation compact --json"
    report = json.loads(nopeek(*words.split(), "--out", tmp_path / "d.parquet").stdout)
    rows = columns(tmp_path / "d.parquet")
    assert (report["hands"], report["rows"]) == (7, len(rows["hand"]))
    np.testing.assert_array_equal(np.isnan(rows["action_values"]), rows["action_mask"] == 0)
    assert rows["action_values"][0, 4] == -1  # A fold at once costs the ante.
    assert set(rows["probability"]) == {None}


def test_golf_is_written_alike_in_any_number_of_workers(tmp_path):
    for workers in (0, 2):
        words = f"dataset heuristic random --game golf --hands 9 --workers {workers} --out"
        nopeek(*words.split(), tmp_path / f"{workers}.parquet")
    rows = columns(tmp_path / "0.parquet")
    np.testing.assert_equal(rows, columns(tmp_path / "2.parquet"))
    assert set(rows["hand"]) == set(range(9))
    assert rows["result"][rows["player"] == "heuristic"].mean() > 0


def test_a_freeze_out_keeps_its_order_through_changing_tables(tmp_path):
    saved = tmp_path / "hands.jsonl"
    arena.freezeout(["random", "maniac", "caller"], games=6, ante_doubles_every=1, save_hands=saved)
    arena.dataset(saved, tmp_path / "d.parquet")
    rows = pyarrow.parquet.read_table(tmp_path / "d.parquet").to_pydict()
    assert rows["action"] == [action for hand in read_hands(saved) for _, action in hand.actions]
    assert len(set(map(len, rows["observation"]))) == 2


class FailsLate:
    calls = 0

    def act_batch(self, tables):
        FailsLate.calls += len(tables)
        assert FailsLate.calls < 6000
        return load_bot("caller").act_batch(tables)

    def act(self, table):
        raise AssertionError


def test_a_failure_leaves_no_file_and_harms_none(tmp_path):
    (tmp_path / "mine.parquet").write_text("mine")
    with pytest.raises(InputError, match="already exists"):
        arena.dataset("caller", tmp_path / "mine.parquet")
    for source, options, message in [
        (FailsLate(), {"rules": Rules(2, 2), "hands": 9000}, "raised AssertionError"),
        ("caller", {"teacher": "equity"}, "a teacher needs action_values"),
        ("caller", {"observation": "card"}, "Did you mean 'cards'"),
        (SAMPLES / "history_v1.jsonl", {"rules": "mini"}, "its own players and rules"),
    ]:
        with pytest.raises(InputError, match=re.escape(message)):
            arena.dataset(source, tmp_path / "new.parquet", **options)
    assert [each.read_text() for each in tmp_path.iterdir()] == ["mine"]


def test_a_dataset_of_format_1_is_what_is_written_today(tmp_path):
    arena.dataset(["heuristic", "maniac"], tmp_path / "d.parquet", "mini", hands=4)
    then, now = map(
        pyarrow.parquet.read_table, (SAMPLES / "dataset_v1.parquet", tmp_path / "d.parquet")
    )
    assert then.drop_columns("luck_free_result") == now.drop_columns("luck_free_result")
    assert json.loads(now.schema.metadata[b"nopeek"])["format_version"] == 1
