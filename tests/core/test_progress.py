"""Progress is a bar in a terminal, and a few lines in a log."""

import io
import sys
from types import SimpleNamespace

from nopeek_env.core.display import progress


def test_a_terminal_shows_a_bar_with_printed_lines_as_they_are(monkeypatch):
    class Terminal(io.StringIO):
        def isatty(self):
            return True

    monkeypatch.setenv("TERM", "xterm")
    monkeypatch.setattr(sys, "stderr", terminal := Terminal())
    with progress.showing_progress(True) as show:
        show("training", 0.5)
        print("against [bold]mine :smile:", file=sys.stderr)
    assert all(each in terminal.getvalue() for each in ("training", "50%", "[bold]mine :smile:\n"))


def test_ten_hours_of_work_leave_a_short_log(monkeypatch, capsys):
    seconds = 36_000
    clock = SimpleNamespace(monotonic=iter(range(seconds + 1)).__next__)
    monkeypatch.setattr(progress, "time", clock)
    with progress.showing_progress(True) as show:
        for second in range(seconds):
            show("training", second / seconds)
    lines = capsys.readouterr().err.splitlines()
    assert lines[0] == "training: 0%"
    assert int(lines[-1].split()[1].strip("%")) >= 95
    assert len(lines) < 200
