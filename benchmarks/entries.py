"""A class's tournament, from a folder to a page; and what a decision costs through `exec:`."""

import argparse
import json
import shlex
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from nopeek_env import Rules, Tables, load_bot

ROOT = Path(__file__).parents[1]
NOPEEK = [sys.executable, "-m", "nopeek_env"]
BY_EQUITY = """\
import numpy as np

from nopeek_env import Action, BatchBot


class Bot(BatchBot):
    def act_batch(self, tables):
        equity = tables.equity(64)[np.arange(len(tables)), tables.to_act]
        odds = tables.to_call / (tables.pot + tables.to_call)
        wanted = np.where(equity > odds + {margin}, Action.CALL, Action.FOLD)
        wanted = np.where(tables.to_call == 0, Action.CHECK, wanted)
        return tables.nearest_legal(np.where(equity > 0.5 + {margin}, Action.BET, wanted))
"""
BROKEN = {
    "syntax": "class Bot\n",
    "raises": "class Bot:\n    def act(self, table):\n        return table.pot // table.to_call\n",
    "illegal": "class Bot:\n    def act(self, table):\n        return 2\n",
    "hangs": "class Bot:\n    def act(self, table):\n        while True:\n            pass\n",
    "exits": "import os\n\nclass Bot:\n    def act(self, table):\n        os._exit(3)\n",
}


def write_entries(folder: Path) -> None:
    """Twelve that take tables one by one, twelve in batches, a network, and five that fail."""
    folder.mkdir()
    simple = (ROOT / "agents/examples/pair_bot.py").read_text()
    shutil.copy(ROOT / "agents/nopeek_agents/weights/ppo.npz", folder / "network.npz")
    for number in range(12):
        leader = "leading" if number < 6 else "True"
        code = simple.replace(">= 2", f">= {number % 6}").replace("leading and", f"{leader} and")
        (folder / f"pairs-{number}.py").write_text(code)
        (folder / f"equity-{number}").mkdir()
        (folder / f"equity-{number}/bot.py").write_text(BY_EQUITY.format(margin=number / 40 - 0.1))
    for name, code in BROKEN.items():
        (folder / f"{name}.py").write_text(code)


def whole_job(folder: Path, more: list[str]) -> None:
    write_entries(folder / "entries")
    words = ["ladder", "ladder", "entries", "--preset=heads_up", "--timeout=1", "--budget=0.01"]
    for run in ("from the folder to the page", "the same command again"):
        started = time.perf_counter()
        command = [*NOPEEK, *words, "--html=page.html", "--json", *more]
        found = json.loads(subprocess.run(command, cwd=folder, stdout=subprocess.PIPE).stdout)
        print(
            f"{run}: {time.perf_counter() - started:.0f} s, for {found['hands_played']:,} hands "
            f"among {len(found['ratings'])} bots, with {len(found['left_out'])} left out"
        )


def decisions() -> None:
    example = ROOT / "agents/examples/pair_bot"
    bots = {
        "pair_bot.py in this process": f"{example}.py",
        "pair_bot.py through nopeek pipe": f"exec:{shlex.join([*NOPEEK, 'pipe', f'{example}.py'])}",
        "pair_bot.js": f"exec:{shlex.join(['node', f'{example}.js'])}",
    }
    tables = Tables.start(Rules(num_players=2), 256).sample()
    for _ in range(8):
        tables = tables.after(load_bot("caller").act_batch(tables)).sample()
        tables = tables[~tables.is_over]
    for name, spec in bots.items():
        bot, times = load_bot(spec), []
        for _ in range(21):
            started = time.perf_counter()
            bot.act_batch(tables) if hasattr(bot, "act_batch") else list(map(bot.act, tables))
            times.append((time.perf_counter() - started) / len(tables))
        print(f"{name}: {sorted(times)[10] * 1e6:.0f} microseconds a decision, with both ends")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, epilog="Other flags go to the ladder.")
    parser.add_argument("--out", type=Path, help="A new folder to keep it all in.")
    options, more = parser.parse_known_args()
    decisions()
    with tempfile.TemporaryDirectory() as scratch:
        (options.out or Path(scratch)).mkdir(exist_ok=True)
        whole_job(options.out or Path(scratch), more)


if __name__ == "__main__":
    main()
