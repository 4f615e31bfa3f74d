"""Tell whether a stored run's bot has changed. A fingerprint reads `which bot@its state`.

A shipped bot's state is its play, so that an upgrade may move or rewrite its code. `equity` has
none: its definition is fixed, and its random draws are not. Any other bot's state is its file, and
its release if it has one. A value network plays through our search, so its state is both its file
and its play. A Python bot or a command has a record of its play, which is compared in a way of its
own, as the bot may play at random.
"""

import functools
import hashlib
import importlib.util
import re
import warnings
from collections.abc import Sequence
from importlib.metadata import EntryPoint
from pathlib import Path

import numpy as np

from nopeek_env.arena.playing.probing import record_plays
from nopeek_env.arena.settings import ContestSettings
from nopeek_env.bots.entrants import Entrant, file_digest
from nopeek_env.bots.hosting import WorkingFolder
from nopeek_env.bots.loading import installed_bots
from nopeek_env.bots.referee import Referee
from nopeek_env.bots.specs import Spec
from nopeek_env.bots.weights import load_weights
from nopeek_env.core.errors import InputError
from nopeek_env.core.rules import BaseRules
from nopeek_env.core.seeding import Purpose, streams
from nopeek_env.games import game_of

_TABLES, _STEPS = 64, 64

# Format 1 knew a shipped bot by its source. For each: its name, and its play under default rules.
_PLAY_IN_FORMAT_1 = {
    "nopeek_agents.baselines:RandomBot@0a779193343e0c99": ("random", "c4666f3b5110bcdd"),
    "nopeek_agents.baselines:CallerBot@0a779193343e0c99": ("caller", "7cbfdccf763730d0"),
    "nopeek_agents.baselines:ManiacBot@0a779193343e0c99": ("maniac", "50c398cfdc4ab574"),
    "nopeek_agents.heuristic:HeuristicBot@0fb88e394c8368c7": ("heuristic", "7cf781ed6574d222"),
    "nopeek_agents.baselines:EquityBot@0a779193343e0c99": ("equity", ""),
    "nopeek_agents.optimal:OptimalBot@08b8278214703368": ("optimal", "70ca312d0d0900ba"),
    "nopeek_agents.ppo:PPOBot@d2365f1b86a21c25": ("ppo", "5e191a37de5e7927"),
    "nopeek_agents.expert:ExpertBot@a1d059dde101d984": ("expert", "7166815d70deada0"),
    "nopeek_agents.golf:RandomBot@1b8f38215cfe857a": ("random", "3640ca505ee4d0d9"),
    "nopeek_agents.golf:HeuristicBot@1b8f38215cfe857a": ("heuristic", "8e75dcb4d950eb4c"),
    "nopeek_agents.golf:LookaheadBot@1b8f38215cfe857a": ("lookahead", "491feb78b0d6b768"),
}
# Release 0.2.0 stored no `strength` with a training run. By game, bot and whether there are stacks.
_STRENGTH_IN_0_2 = {
    ("no_peek", "ppo", False): "0af8ec3b6557350a",
    ("no_peek", "ppo", True): "a953573b3178533c",
    ("no_peek", "expert", False): "089eb851aa229228",
    ("no_peek", "expert", True): "4204ac257b905e6e",
    ("no_peek", "equilibrium", False): "503feb29dfd92f4c",
    ("no_peek", "equilibrium", True): "16dd1026d2150085",
    ("golf", "ppo", False): "9ccbbc9bb377b7ea",
}


def fingerprint(entrant: Entrant, rules: BaseRules) -> str:
    spec = entrant.storable_spec()
    if _is_value_network(spec):
        return f"@{entrant.digest}@{play_digest(str(spec), rules)}"
    if spec.file:
        return f"{Spec('', spec.attribute, spec.arguments)}@{entrant.digest}"
    if spec.is_command:
        return f"{spec}@"
    if shipped := _shipped_name(spec, rules.game):
        play = "" if shipped == "equity" else play_digest(str(spec), rules)
        return f"{shipped}{spec.arguments}@{play}"
    target, named = _target(spec, rules.game)
    try:
        with WorkingFolder():  # It imports the packages above the module.
            found = importlib.util.find_spec(target.rpartition(":")[0])
    except Exception:  # Loading the bot will give the reason.
        found = None
    release = named.dist.version if named and named.dist else ""  # It may bring new weights.
    source = Path(found.origin) if found and found.origin else None
    return f"{target}{spec.arguments}@{release}@{file_digest(source)}"


def as_read(stored: str) -> str:
    """Release 0.2.0 knew `equity` by its play too."""
    return re.sub(r"^(equity(\(.*\))?@)\w+$", r"\1", stored)


def is_upgrade(entrant: Entrant, stored: str, now: str, game: str) -> bool:
    """Whether the user gave the same bot again, so that any change in it came with a release."""
    spec, same = entrant.storable_spec(), now.split("@")[:-1]
    is_ours = bool(_shipped_name(spec, game)) or _is_value_network(spec)
    return is_ours and stored.split("@")[: len(same)] == same


def _is_value_network(spec: Spec) -> bool:
    is_npz = spec.source.lower().endswith(".npz")
    try:
        return bool(spec.file and is_npz and load_weights(spec.file).kind != "policy")
    except InputError:  # Loading the bot will give the reason.
        return False


def play_records(
    entrants: Sequence[Entrant], stored: Sequence[str], rules: BaseRules, settings: ContestSettings
) -> list[str]:
    """For each bot, its `stored` record if it still plays so, and otherwise a new one.

    Weights and shipped bots need none.
    """
    bots = {}
    for index, (entrant, record) in enumerate(zip(entrants, stored, strict=True)):
        spec = entrant.storable_spec()
        if not (spec.is_weights or _shipped_name(spec, rules.game)):
            bots[index] = entrant, record
    records = dict(zip(bots, record_plays([*bots.values()], rules, settings), strict=True))
    return [records.get(index, "") for index in range(len(entrants))]


def _target(spec: Spec, game: str) -> tuple[str, EntryPoint | None]:
    """The `module:Class` that a spec means, and the entry point if it names one."""
    installed, target = installed_bots(game), str(spec).removesuffix(spec.arguments)
    named = installed.get(target) or installed.get(target.lower())
    return named.value if named else target, named


def _shipped_name(spec: Spec, game: str) -> str | None:
    target, named = _target(spec, game)
    for entry in [named] if named else installed_bots(game).values():
        if entry.value == target and entry.dist and entry.dist.name == "nopeek-env":
            return entry.name
    return None


def upgraded(stored: str, now: str, rules: BaseRules) -> str:
    """A fingerprint from format 1 in today's terms: `now`, if the bot still plays as it did."""
    parts = stored.split("@")
    released = _PLAY_IN_FORMAT_1.get(f"{parts[0]}@{parts[-1]}")
    if released is None:
        return stored
    name, play = released
    preset = "mini" if name == "optimal" else None  # It cannot play the default rules.
    if which_bot(now) != name:
        return f"{name}@"
    is_same = not play or play_digest(name, type(rules).from_preset(preset)) == play
    return now if is_same else f"{name}@"


def strengths(spec: Spec, rules: BaseRules) -> tuple[str, str] | None:
    """Digests of a shipped trained bot as it was in release 0.2.0, and as it is now.

    They are of heads-up play whatever the rules, which is quick to ask for.
    """
    has_stacks = bool(rules.as_dict().get("stack"))
    released = _STRENGTH_IN_0_2.get((rules.game, _shipped_name(spec, rules.game) or "", has_stacks))
    if released is None:
        return None
    heads_up = type(rules).from_preset("table_stakes" if has_stacks else None, num_players=2)
    return released, _strength(str(spec), heads_up)


@functools.cache
def _strength(spec: str, rules: BaseRules) -> str:
    return play_digest(spec, rules)


def which_bot(fingerprint: str) -> str:
    return fingerprint.partition("@")[0]


def play_digest(spec: str, rules: BaseRules) -> str:
    """A digest of the bot's choices at 4,096 positions, reached by its own and by random moves."""
    dealer = game_of(rules).dealer(rules, _TABLES)
    dealer.reset(0)
    tables, digest = dealer.every_table, hashlib.sha256()
    with warnings.catch_warnings(action="ignore"):  # The run itself gives them.
        try:
            referee = Referee(spec, rules.game, 0)
            if hasattr(referee.bot, "keeps_a_forced_card"):
                referee.bot.keeps_a_forced_card = False
            for step in range(_STEPS):
                view = dealer.tables(tables)
                # Stored digests include illegal answers, at positions that a bot's own play avoids.
                chosen, legal = referee.unchecked_actions(view, rules.num_actions), view.action_mask
                digest.update(chosen.astype(np.int8).tobytes())
                draws = streams(0, Purpose.BOTS, legal.size, step).reshape(legal.shape)
                at_random = np.where(legal, draws, -1).argmax(axis=1)
                dealer.play(tables, np.where((tables + step) % 4, chosen, at_random))
                dealer.deal(tables[dealer.over])
        except ValueError:  # It cannot play under these rules, and the run will say why.
            return ""
    return digest.hexdigest()[:16]
