"""The cases of release_record.py that list names, arguments, flags, JSON keys and routes."""

import contextlib
import importlib
import importlib.metadata
import inspect
import io
import json
import os
import re
import runpy
import subprocess
import sys
import tempfile
import urllib.request
from functools import partial
from pathlib import Path
from unittest import mock

import gymnasium

import nopeek_env
from nopeek_env import arena, golf, history, solver

ROOT = Path(__file__).parents[2]
SAMPLES = ROOT / "tests/samples"
MODULES = (
    *(f"nopeek_env{name}" for name in ("", ".arena", ".golf", ".history", ".solver", ".openspiel")),
    "nopeek_agents.training",
)
COMMANDS = (
    "match tournament ladder freezeout solve exploit odds review bots convert play replay serve"
)
TINY = "--players 2 --rule cards_per_player=2 --rule num_ranks=3 --rule num_suits=2"
JSON_COMMANDS = (
    "match caller random --hands 24 --workers 0",
    "match heuristic random --game golf --hands 8 --workers 0",
    "tournament caller random --players 2 --hands 24 --workers 0",
    f"solve {TINY}",
    f"exploit caller {TINY}",
    "odds Kh9d9c2s5h 4cAsAdJc --pot 22 --to-call 2",
    "bots",
    "play caller --players 2",
    "play random --game golf",
    "replay HISTORY",
    "replay HISTORY --check",
    "replay HISTORY --gif hand.gif",
    f"ladder folder optimal maniac {TINY} --hands 200 --workers 0",
    "freezeout caller maniac --games 4 --workers 0",
    f"exploit caller {TINY} --upper --paths 10 --sample --deals 1000 --hands 100",
    "review HISTORY",
    "play caller --players 2 --freezeout",
    "convert MODEL policy.npz",
)


def present(names):
    return dict.fromkeys(sorted(names), True)


def call_of(function):
    """The parameters, as [name, kind] or [name, kind, default]. Only plain defaults are held."""
    found = []
    for each in inspect.signature(function).parameters.values():
        plain = isinstance(each.default, int | float | str | None)
        default = [] if each.default is each.empty else [each.default if plain else "..."]
        if each.name != "self" and not each.name.startswith("_"):
            found.append([each.name, int(each.kind), *default])
    return found


def takes_the_same_calls(old, new):
    """A keyword must still be shown by name: `**options` says nothing of which it accepts."""
    kinds = inspect.Parameter
    named = {each[0]: each for each in new}
    for place, (name, kind, *default) in enumerate(old):
        if kind <= kinds.POSITIONAL_OR_KEYWORD:
            now = new[place] if place < len(new) else [None, None]
            if now[1] not in (kind, kinds.POSITIONAL_OR_KEYWORD):
                return False
            if kind != kinds.POSITIONAL_ONLY and now[0] != name:
                return False
        elif kind == kinds.KEYWORD_ONLY and name not in named:
            return False
        # None may stand for a default that now depends on the game.
        if default and name in named and named[name][2:] not in (default, [None]):
            return False
    required = [
        {each[0] for each in call if len(each) == 2 and each[1] in (1, 3)} for call in (old, new)
    ]
    return required[1] <= required[0]


def members_of(thing):
    """The public attributes of a class or an instance, and how our own methods are called."""
    cls = thing if inspect.isclass(thing) else type(thing)
    ours = [each for each in cls.__mro__ if each.__module__.startswith("nopeek_")]
    recorded = {name for each in ours for name in (*vars(each), *inspect.get_annotations(each))}
    members = {}
    for name in sorted({*dir(thing), *recorded}):
        if not name.startswith("_") and (name in recorded or not hasattr(cls, name)):
            value = getattr(cls, name, None)
            is_method = inspect.isfunction(value) or inspect.ismethod(value)
            members[name] = {"call": call_of(value)} if is_method else {}
    return members


def names_of(module_name):
    module, names = importlib.import_module(module_name), {}
    for name in module.__all__:
        thing = getattr(module, name)
        names[name] = members_of(thing) if inspect.isclass(thing) else {}
        if inspect.isfunction(thing) or name in MADE_BY_USERS:
            maker = thing.__init__ if inspect.isclass(thing) else thing
            names[name]["call"] = call_of(maker)
    return names


MADE_BY_USERS = (
    *("Rules", "BatchEnv", "BatchBot", "Hand", "HandWriter"),
    *("GolfRules", "GolfBatchEnv", "GolfBot"),
)


def attributes():
    """What users are handed, whatever its class is called."""
    from nopeek_env.envs.sb3 import NoPeekVecEnv

    tiny = nopeek_env.Rules(num_players=2, cards_per_player=2, num_ranks=3, num_suits=2)
    batch, golf_batch = nopeek_env.BatchEnv(2), golf.GolfBatchEnv(2)
    envs = {"env": nopeek_env.env(), "golf_env": nopeek_env.golf_env()}
    for name in ("NoPeek-v0", "Golf-v0"):
        envs[name] = gymnasium.make(name).unwrapped
        envs[f"vector {name}"] = gymnasium.make_vec(name, 2).unwrapped
    for env in envs.values():
        env.reset(seed=0)
    board = arena.tournament(["caller", "maniac"], tiny, hands=8, workers=0)
    found = envs | {
        "BatchEnv": batch,
        "BatchEnv's step": batch.reset(seed=0),
        "Tables": batch.tables,
        "GolfBatchEnv": golf_batch,
        "GolfBatchEnv's step": golf_batch.reset(seed=0),
        "GolfTables": golf_batch.tables,
        "GolfTable": golf_batch.tables[0],
        "NoPeekVecEnv": NoPeekVecEnv(2),
        "Solution": solver.solve(tiny),
        "Hand": next(iter(history.read_hands(SAMPLES / "history_v1.jsonl"))),
        "a leaderboard's row": board.leaderboard[0],
    }
    return {name: members_of(thing) for name, thing in found.items()} | {
        "NoPeekVecEnv()": {"call": call_of(NoPeekVecEnv.__init__)},
        "Action": {each.name: each.value for each in nopeek_env.Action},
        "GolfAction": {each.name: each.value for each in golf.GolfAction},
    }


def later_attributes():
    """The same, for what came after the first release."""
    envs = {"parallel_env": nopeek_env.parallel_env(), "session_env": nopeek_env.session_env()}
    envs["NoPeekSession-v0"] = gymnasium.make("NoPeekSession-v0").unwrapped
    for env in envs.values():
        env.reset(seed=0)
    bots = {name: nopeek_env.load_bot(name) for name in ("equity", "equilibrium")}
    with tempfile.TemporaryDirectory() as folder:
        ladder = arena.ladder(folder, ["caller", "maniac"], "mini", hands=8)
    rows = {
        "a ladder's row": ladder.ratings[0],
        "a freeze-out's row": arena.freezeout(["caller", "maniac"], games=4).leaderboard[0],
    }
    return {name: members_of(thing) for name, thing in (envs | bots | rows).items()}


def keywords():
    """The options that a signature may hide, found by passing them."""
    from nopeek_env.envs.sb3 import GolfVecEnv, NoPeekVecEnv

    every = {"observation": "compact", "reward": "luck_free", "illegal_action": "raise"}
    no_peek = every | {"preset": "table_stakes", "game": "no_peek"}
    no_peek |= nopeek_env.Rules.from_preset("table_stakes").as_dict()
    holes = every | golf.GolfRules().as_dict()
    drawn, turns = {"render_mode": "ansi"}, {"render_mode": "ansi", "payout": "own_turn"}
    length, batch = {"hands": 5, "ante_doubles_every": 2}, {"threads": 1, "copy": False}
    one_seat = drawn | {"opponents": "random", "seat": 0}
    vector = one_seat | {"threads": 1, "max_episode_steps": 9, "autoreset_mode": "same_step"}
    contest = {"seed": 1, "workers": 0, "scheduler": None, "on_fault": "fold", "timeout": 60}
    contest |= {"hands": 8, "progress": False}
    stored = contest | {"precision": None, "out": None, "save_hands": None}
    bots, small = ["caller", "maniac"], {"rules": "mini"}
    calls = {
        "env": (nopeek_env.env, no_peek | turns),
        "golf_env": (nopeek_env.golf_env, holes | turns | {"rules": golf.GolfRules()}),
        "parallel_env": (nopeek_env.parallel_env, no_peek | turns),
        "session_env": (nopeek_env.session_env, no_peek | turns | length),
        "BatchEnv": (partial(nopeek_env.BatchEnv, 2), no_peek | batch),
        "GolfBatchEnv": (partial(golf.GolfBatchEnv, 2), holes | batch),
        "NoPeekVecEnv": (partial(NoPeekVecEnv, 2), no_peek | one_seat | {"threads": 1}),
        "GolfVecEnv": (partial(GolfVecEnv, 2), holes | one_seat | {"threads": 1}),
        "NoPeek-v0": (partial(gymnasium.make, "NoPeek-v0"), no_peek | one_seat),
        "vector NoPeek-v0": (partial(gymnasium.make_vec, "NoPeek-v0", 2), no_peek | vector),
        "NoPeekSession-v0": (
            partial(gymnasium.make, "NoPeekSession-v0"),
            no_peek | drawn | length | {"opponents": "random", "player": 0},
        ),
        "match": (partial(arena.match, *bots), stored | small),
        "tournament": (partial(arena.tournament, bots), stored | small),
        "freezeout": (partial(arena.freezeout, bots), stored | length | {"games": 4}),
        "ladder": (partial(arena.ladder, "ladder", bots), contest | small | {"drop": ()}),
    }
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        for function, options in calls.values():
            function(**options)
    return {name: present(options) for name, (_, options) in calls.items()}


def registered():
    groups = ("nopeek.bots", "nopeek.golf_bots", "console_scripts")
    points = importlib.metadata.distribution("nopeek-env").entry_points
    ids = [name for name, spec in gymnasium.registry.items() if "nopeek" in str(spec.entry_point)]
    return {group: present(points.select(group=group).names) for group in groups} | {
        "gymnasium": present(ids)
    }


def output_of(program, *words):
    """Run a command in this process, as its script would, with a player who quits at once."""
    if program.endswith(".py"):
        main = partial(runpy.run_path, str(ROOT / program), run_name="__main__")
    else:
        main = importlib.metadata.entry_points(group="console_scripts")[program].load()
    with (
        mock.patch.multiple(sys, argv=[program, *words], stdin=io.StringIO("q\n")),
        mock.patch.dict(os.environ, COLUMNS="200"),
        contextlib.redirect_stdout(io.StringIO()) as output,
        contextlib.suppress(SystemExit),
    ):
        main()
    return re.sub(r"\x1b\[[\d;]*m", "", output.getvalue())


def flags_of(*command):
    """The flags that start a row of --help, not those that a description mentions."""
    rows = re.findall(r"^\W{1,6}?(--\w.*)", output_of(*command, "--help"), re.MULTILINE)
    starts = [re.match(r"(-[\w-]+[\s,/]*)+", row)[0] for row in rows]
    return present(flag for start in starts for flag in re.findall(r"-[\w-]+", start))


def keys_of(value):
    """The keys of some JSON, at every depth. A list has those of all its items."""
    if isinstance(value, list):
        return {key: inner for item in value for key, inner in keys_of(item).items()}
    return {key: keys_of(value[key]) for key in value} if isinstance(value, dict) else {}


def json_keys(command):
    files = {"HISTORY": SAMPLES / "history_v1.jsonl", "MODEL": SAMPLES / "model_0_2.zip"}
    words = [str(files.get(word, word)) for word in command.split()]
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        return keys_of(json.loads(output_of("nopeek", *words, "--json")))


def trainer_keys(*more):
    with tempfile.TemporaryDirectory() as out:
        words = f"{TINY} --steps 1 --tables 8 --opponents caller --eval-hands 8 --final-hands 8"
        printed = output_of("nopeek-train", *words.split(), *more, "--json", "--out", out)
    return keys_of(json.loads(printed))


def routes():
    script = Path(sys.executable).with_name("nopeek")
    command = [script, "serve", "caller", "--host=127.0.0.1", "--port=0", "--seed=0"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            return _visit(re.search(r"http://127\.0\.0\.1:\d+", server.stdout.readline())[0])
        finally:
            server.terminate()


def _visit(address):
    opener, seen = urllib.request.build_opener(urllib.request.ProxyHandler({})), {}

    def fetch(route, key="", data=None, **body):
        kind = "application/json" if body else "application/octet-stream"
        data = json.dumps(body).encode() if body else data
        request = urllib.request.Request(address + route.format(key), data, {"content-type": kind})
        with opener.open(request, timeout=300) as response:
            answer = response.read()
            if response.headers.get_content_type() == "application/json":
                answer = json.loads(answer)
        seen[route] = keys_of(answer)
        return answer

    fetch("/")
    fetch("/api/options")
    key = fetch("/api/tables", game="heads_up", players=2, bots=["caller"])["id"]
    state = fetch("/api/tables/{}", key)
    fetch("/api/tables/{}/advice", key, position=state["position"])
    state = fetch("/api/tables/{}/act", key, position=state["position"], action=4)
    fetch("/api/tables/{}/review", key, position=state["position"])
    hands = fetch("/api/tables/{}/hands.jsonl", key)
    fetch("/api/tables/{}/deal", key, position=state["position"])
    fetch("/api/histories/{}/1", fetch("/api/histories", data=hands)["id"])
    return seen


CASES = {
    **{f"names/{name}": partial(names_of, name) for name in MODULES},
    "names/attributes": attributes,
    "names/later attributes": later_attributes,
    "names/keywords": keywords,
    "names/registered": registered,
    **{f"flags/nopeek {name}": partial(flags_of, "nopeek", name) for name in COMMANDS.split()},
    **{f"flags/{name}": partial(flags_of, name) for name in ("nopeek-train", "train/expert.py")},
    **{f"json/{command}": partial(json_keys, command) for command in JSON_COMMANDS},
    "json/nopeek-train": trainer_keys,
    "json/nopeek-train --seeds 2": partial(trainer_keys, "--seeds=2", "--exploitability"),
    "json/routes": routes,
}
