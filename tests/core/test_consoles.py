"""Consoles that are not UTF-8 get stand-ins: no crash, and no suit lost."""

import contextlib
import io
import os
import re
import subprocess
import sys

import pytest

import nopeek_env
from core_helpers import SAMPLES

ENCODINGS = ["cp1252", "cp437", "ascii"]


def printed(make_env, mode, encoding):
    console = io.TextIOWrapper(io.BytesIO(), encoding)
    with contextlib.redirect_stdout(console):
        env = make_env(num_players=2, render_mode=mode)
        env.reset(seed=1)
        for _ in range(2):
            env.step(env.unwrapped.table.legal_actions[0])
        print(env.render())
    console.seek(0)
    return console.read()


@pytest.mark.parametrize("encoding", ENCODINGS)
@pytest.mark.parametrize("mode", ["human", "ansi"])
@pytest.mark.parametrize("make_env", [nopeek_env.env, nopeek_env.golf_env], ids=["no_peek", "golf"])
def test_a_frame_keeps_its_suits_and_its_columns(make_env, mode, encoding):
    usual = printed(make_env, mode, "utf-8")
    assert re.search("[♣♦♥♠]", usual)
    stand_ins = str.maketrans("♣♦♥♠░", "cdhs" + ("░" if encoding == "cp437" else "#"))
    assert printed(make_env, mode, encoding) == usual.translate(stand_ins)


@pytest.mark.parametrize(
    ("encoding", "arguments", "expected"),
    [
        ("ascii", ["replay", SAMPLES / "history_v1.jsonl"], "cafe bot turns Kc As and leads"),
        ("cp437", ["replay", SAMPLES / "history_v1.jsonl"], "café bot turns Kc As and leads"),
        ("ascii", ["match", "caller", "random", "--hands", "24", "--workers", "0"], " +/- "),
        ("cp1252", ["play", "--game", "golf", "--seed", "1"], "## "),
    ],
    ids=["replay in ASCII", "replay in cp437", "match", "play"],
)
def test_a_command_prints_stand_ins_and_reads_any_answer(encoding, arguments, expected):
    run = subprocess.run(
        [sys.executable, "-m", "nopeek_env", *arguments],
        input=b"\x81\xff\n1\n2\n",
        capture_output=True,
        env=os.environ | {"PYTHONIOENCODING": encoding},
        check=True,
    )
    assert expected in run.stdout.decode(encoding)
    assert not re.search(r"[2-9JQKA0]\?", run.stdout.decode(encoding))
