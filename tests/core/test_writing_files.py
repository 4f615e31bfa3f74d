"""A write happens whole or not at all, a failure names the file, and one writer works at a time."""

import contextlib
import fcntl
from pathlib import Path

import pytest

from arena_helpers import file_size_limit
from nopeek_env.core.files.writing import WriteError, claim_folder, locked, replacing, resumable
from nopeek_env.history import HandWriter


@pytest.fixture(autouse=True)
def _in_a_new_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def test_a_failed_write_names_the_file_and_keeps_the_old_one():
    path = Path("weights")
    path.write_text("old")
    failing = pytest.raises(WriteError, match=r"^cannot write weights: File too .* resume: run the")
    held = resumable(Path(), "weights", "a run")
    with failing, file_size_limit(10), held, replacing(path) as file:
        file.write(bytes(11))
    assert [each.read_text() for each in Path().iterdir()] == ["old"]


def test_a_folder_has_one_run_at_a_time_and_no_lock_is_left_in_it():
    with locked(Path()):
        with pytest.raises(ValueError, match="another run is using"), locked(Path.cwd()):
            pass
        claim_folder(Path())
    with locked(Path()):
        pass
    assert not list(Path().iterdir())


def test_a_lock_that_changes_hands_while_a_run_asks_for_it_has_one_holder(monkeypatch):
    def hand_over(*arguments):
        monkeypatch.setattr(fcntl, "flock", flock)
        holder.close()
        holder.enter_context(locked(Path()))
        flock(*arguments)

    with contextlib.ExitStack() as holder:
        holder.enter_context(locked(Path()))
        flock = fcntl.flock
        monkeypatch.setattr(fcntl, "flock", hand_over)
        with pytest.raises(ValueError, match="another run is using"), locked(Path()):
            pass
        assert fcntl.flock is flock


@pytest.mark.parametrize("name", ["notes.partial", "poetry.lock"])
def test_a_users_file_is_not_taken_for_a_leftover(name):
    Path(name).touch()
    with pytest.raises(ValueError, match="is not empty"):
        claim_folder(Path())


@pytest.mark.parametrize("append", [False, True])
def test_a_history_has_one_writer_at_a_time_under_any_name(append):
    Path("link").symlink_to("hands")
    with HandWriter("hands") as writer:
        with pytest.raises(ValueError, match="another run is using link"):
            HandWriter("link", append)
        writer.write_lines(["one\n"])
    with HandWriter("link", append=True) as writer:
        writer.write_lines(["two\n"])
    assert Path("hands").read_text() == "one\ntwo\n"


def test_a_failed_write_leaves_no_part_of_a_hand():
    with HandWriter("hands") as writer:
        writer.write_lines(["one\n"])
        with pytest.raises(WriteError, match="cannot write hands"), file_size_limit(6):
            writer.write_lines(["two\n"])
        writer.write_lines(["three\n"])
    assert Path("hands").read_text() == "one\nthree\n"
