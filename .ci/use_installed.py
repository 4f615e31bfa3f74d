"""Use an installed copy as a user would. `.ci/install` runs this with that copy's Python."""

import importlib.metadata
import importlib.util
import json
import re
import subprocess
import sys
import urllib.request
from pathlib import Path

CHECKOUT = Path(__file__).parent.parent
BIN = Path(sys.executable).parent
SIMPLE_BOTS = ("random", "caller", "maniac")


def run(command, *arguments, succeeds=True):
    print("$", command, *arguments, flush=True)
    done = subprocess.run([BIN / command, *arguments], capture_output=True, text=True, timeout=900)
    assert (done.returncode == 0) == succeeds, done.stderr
    return done


def match(*arguments):
    return json.loads(run("nopeek", "match", *arguments, "--workers=0", "--json").stdout)


def every_file_is_installed():
    installed = {file.as_posix() for file in importlib.metadata.files("nopeek-env")}
    listing = ["git", "-C", CHECKOUT, "ls-files", "nopeek_env", "agents/nopeek_agents"]
    tracked = subprocess.check_output(listing, text=True).splitlines()
    missing = {name.removeprefix("agents/") for name in tracked} - installed
    assert not missing, f"left out of the package: {sorted(missing)}"
    strays = {name for name in installed if not name.startswith(("nopeek_", "../"))}
    assert not strays, f"installed outside our packages: {sorted(strays)}"
    for package in ("nopeek_env", "nopeek_agents"):
        assert Path(importlib.util.find_spec(package).origin).is_relative_to(sys.prefix)


def there_is_no_torch():
    assert importlib.util.find_spec("torch") is None


def a_missing_extra_is_named_in_one_line():
    for extra, command in {"train": ["nopeek-train"], "web": ["nopeek", "serve"]}.items():
        (line,) = run(*command, succeeds=False).stderr.splitlines()
        assert f"'{extra}' extra" in line, line


def every_shipped_bot_plays():
    games = {
        "nopeek.bots": ["--hands=600"],
        "nopeek.golf_bots": ["--game=golf", "--hands=40"],
    }
    for group, flags in games.items():
        bots = importlib.metadata.entry_points(group=group).names
        assert {"random", "heuristic"} <= bots, bots
        for bot in sorted(bots):
            small_game = ["--preset=mini"] if bot == "optimal" else []
            result = match(bot, "random", *flags, *small_game)
            assert bot in SIMPLE_BOTS or result["ci95"][0] > 0, result


def it_trains_a_bot_that_beats_random():
    run("nopeek-train", "--preset=heads_up", "--steps=100000", "--out=run")
    result = match("run/policy.npz", "random", "--preset=heads_up", "--seed=1000")
    assert result["ci95"][0] > 0.5, result


def it_serves_the_table():
    print("$ nopeek serve", flush=True)
    command = [BIN / "nopeek", "serve", "--host=127.0.0.1", "--port=0", "--seed=0"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            address = re.search(r"http://127\.0\.0\.1:\d+/", server.stdout.readline())
            assert address, "the server did not start"
            play_a_hand(address[0])
        finally:
            server.terminate()


def play_a_hand(address):
    opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))

    def fetch(path, **body):
        data, headers = json.dumps(body).encode(), {"content-type": "application/json"}
        request = urllib.request.Request(address + path, data if body else None, headers)
        with opener.open(request, timeout=300) as response:
            return response.read()

    assert fetch("") == (CHECKOUT / "nopeek_env/web/static/index.html").read_bytes()
    opened = json.loads(fetch("api/tables", game="heads_up", players=2, bots=["caller"]))
    table = f"api/tables/{opened['id']}"
    state = json.loads(fetch(table))
    while not state["outcome"]:
        advice = json.loads(fetch(f"{table}/advice", position=state["position"]))
        state = json.loads(
            fetch(f"{table}/act", position=state["position"], action=advice["action"])
        )
    assert state["scores"]["hands"] == 1, state


STAGES = {
    "core": (
        every_file_is_installed,
        there_is_no_torch,
        a_missing_extra_is_named_in_one_line,
        every_shipped_bot_plays,
    ),
    "extras": (it_trains_a_bot_that_beats_random, it_serves_the_table),
}

if __name__ == "__main__":
    for check in STAGES[sys.argv[1]]:
        check()
        print("passed:", check.__name__.replace("_", " "), flush=True)
