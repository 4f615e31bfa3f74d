"""Short files are the hard ones: they give the library little to judge by."""

import pytest

from core_helpers import SAMPLES
from nopeek_env.core.errors import InputError
from nopeek_env.core.files.text import decode

WESTERN = [
    "ante=2",
    "preset = “mini”",
    "preset=‘mini’\r\n",
    "ante\u00a0=\u00a02",
    "# José\nante = 2\n",
    "# Zoë’s game – £5\nante = 5",
    "# ÉÈÀ ñ ß\nnum_players = 3\n",
    "# ------------------\n# Café\nante=2\n",
    "# coding: latin-1 é\nante=3",
    "ante = 2\n" + "# A long preamble.\n" * 500 + "preset = “mini”",
]
OTHERS = ["", "# Правила\nante=2\n", "# 李雷的规则\nante = 2\n", "# ♠♥ 🂡\nante=2"]
OTHERS += ["# ñ♠€Ééé\nante = 2\n", "# 李€£É££Éc\nante = 2\n"]


@pytest.mark.parametrize("padding", ["", " "], ids=["as it is", "a byte longer"])
@pytest.mark.parametrize(
    "encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "cp1252"]
)
def test_text_reads_alike_however_it_was_saved(encoding, padding):
    for text in WESTERN + OTHERS * (encoding != "cp1252"):
        saved = text and text + padding
        assert decode(saved.encode(encoding)) == saved


def test_bytes_that_are_no_text_are_refused():
    with pytest.raises(InputError, match="not text"):
        decode(bytes(range(32)))


@pytest.mark.parametrize("name", ["lr×2", "ÉÉÉÉ", "€ bot"])
def test_valid_utf8_is_never_taken_for_windows_1252(name):
    line = (SAMPLES / "history_v1.jsonl").read_text().splitlines()[0]
    text = line.replace('"players":["', f'"players":["{name}')
    assert name in text
    assert decode(text.encode()) == text
