"""What release 0.2.0 stored with its trained bots, and a later release in which they differ."""

import gzip
import re
import shlex
import shutil

from core_helpers import SAMPLES
from nopeek_agents.equilibrium import EquilibriumBot
from nopeek_agents.expert import ExpertBot
from nopeek_agents.heuristic import HeuristicBot
from nopeek_agents.ppo import PPOBot
from nopeek_env.arena.storage import fingerprints


def work_beside_samples(folder, monkeypatch):
    shutil.copytree(SAMPLES / "trained_bots_0_2", folder, dirs_exist_ok=True)
    history = folder / "match/hands.jsonl"
    history.write_bytes(gzip.decompress(history.with_suffix(".jsonl.gz").read_bytes()))
    monkeypatch.chdir(folder)


def upgrade_trained_bots(monkeypatch):
    """Stands for a release whose `ppo`, `expert` and `equilibrium` play otherwise, and quickly."""
    for bot in (PPOBot, ExpertBot, EquilibriumBot):
        monkeypatch.setattr(bot, "act_batch", lambda _, tables: HeuristicBot().act_batch(tables))
    monkeypatch.setattr(fingerprints, "_strength", fingerprints.play_digest)  # With no memory.


def command_in(message):
    """The arguments of the one command that a message ends with."""
    (command,) = re.findall(r": nopeek (.*)", str(message))
    return shlex.split(command)
