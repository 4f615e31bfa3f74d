"""Finding a browser, and a real server for it to play at."""

import contextlib
import importlib.util
import os
import re
import shutil
import subprocess
import sys

import pytest


def find_browser(library, *names):
    """The first of these programs on PATH. NOPEEK_REQUIRE_BROWSER turns a skip into a failure."""
    program = next(filter(None, map(shutil.which, names)), None)
    if program is None or importlib.util.find_spec(library) is None:
        give_up = pytest.fail if os.environ.get("NOPEEK_REQUIRE_BROWSER") else pytest.skip
        give_up(f"needs {library}, and {names[0]} on PATH (on Debian: apt-get install {names[0]})")
    return program


@contextlib.contextmanager
def serving(*options):
    """The address of a server whose first table is against `caller`."""
    command = [sys.executable, "-m", "nopeek_env", "serve", "caller", *options]
    command += ["--adviser", "equity", "--seed", "3", "--port", "0"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            yield re.search(r"http://127\.0\.0\.1:\d+/", server.stdout.readline())[0]
        finally:
            server.terminate()


def overlap(one, other):
    sides = (("left", "right"), ("top", "bottom"))
    return all(one[near] < other[far] and other[near] < one[far] for near, far in sides)
