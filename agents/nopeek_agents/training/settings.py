"""What any recipe's settings share: the rules, the run's folder, scoring, and settings.json."""

import dataclasses
import functools
import inspect
import itertools
import json
import os
import typing
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Self, TypeVar

import numba

from nopeek_agents.training import kinds
from nopeek_agents.training.checkpoint import Start, find_start
from nopeek_agents.training.kinds import Steps, checked, whole
from nopeek_env.bots.runs import CHECKPOINT_FILE, SETTINGS_FILE, SETTINGS_VERSION, read_stored
from nopeek_env.bots.specs import is_installed
from nopeek_env.core.errors import InputError, one_of, quoted, unknown
from nopeek_env.core.files.rules_file import rules_from_options
from nopeek_env.core.rules import BaseRules
from nopeek_env.games import DEFAULT_GAME, find_game

if TYPE_CHECKING:
    from nopeek_env.arena import LadderResult

MAX_ROLLOUT = 2**22  # Decisions between updates, whose observations are all held in memory.
_RULES = ("preset", "rules", "players", "rule")
_NOT_STORED = ("out", "resume", "scheduler", "max_rounds", "progress", *_RULES)
# A resumed run may change these too.
_MAY_CHANGE = ("steps", "final_hands", "baselines", "device", "threads", "seeds", "ladder")
Value = TypeVar("Value")
SettingsT = TypeVar("SettingsT", bound="RunSettings")


def setting(default: object, help_text: str, *, heading: str = "", metavar: str = "") -> Any:
    """A field of the settings. Its default may be a function of the other settings.

    In `--help`, a `heading` starts a group of flags, and a `metavar` names the value.
    """
    about = {"default": default, "help": help_text, "heading": heading, "metavar": metavar}
    return dataclasses.field(metadata=about)


def same_as(name: str) -> Any:
    """Another name for a setting."""
    return dataclasses.field(init=False, repr=False, compare=False, metadata={"same_as": name})


@typing.dataclass_transform(kw_only_default=True)
def settings_class(cls: type[Value]) -> type[Value]:
    """A frozen dataclass, whose fields type checkers and `help` take for its keywords."""
    cls = dataclasses.dataclass(cls, frozen=True, init=False, kw_only=True)
    keywords = []
    for name, field in vars(cls)["__dataclass_fields__"].items():
        default = field.metadata.get("default", ...)
        shown = ... if callable(default) else default
        keywords.append(inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=shown))
    setattr(cls, "__signature__", inspect.Signature(keywords))  # noqa: B010
    return cls


class ByGame(dict[str, Value]):
    """A default that differs between games."""

    def __call__(self, settings: "RunSettings") -> Value:
        if settings.game not in self:
            raise InputError(
                f"the recipe has a default for {' and '.join(self)}, but none for "
                f"{settings.game}: add one to each ByGame"
            )
        return self[settings.game]


@settings_class
class RunSettings:
    """Takes keywords, checks them, and fills in the rest: from the stored run, with `resume`."""

    game: str = setting(
        lambda run: run.standings.rules.game if run.ladder else DEFAULT_GAME,
        "no_peek (the default) or golf.",
        heading="The rules",
    )
    preset: str | None = setting(None, "A named set of rules, such as heads_up or mini.")
    rules: kinds.RulesSource = setting(
        lambda run: run.standings.rules if run.ladder and not run.preset else None,
        "A TOML file of rules. It overrides the preset.",
        metavar="FILE",
    )
    players: kinds.TableSizes = setting(None, "Seats, or several sizes at once: 2-7, or 2,6.")
    rule: kinds.Assignments = setting(None, "Set one rule. Repeatable.")

    out: kinds.Location = setting(
        None, "A new or empty folder; by default runs/ppo-N.", heading="The run"
    )
    resume: bool = setting(False, "Resume the run in --out.")
    init: kinds.Location = setting(
        None, "Start from a shipped bot, a .npz or an earlier run's folder.", metavar="BOT"
    )
    ladder: kinds.Location = setting(
        None,
        "Train against this ladder's equilibrium mix, under its rules, and add the result to it.",
    )
    seed: Annotated[int, whole(0, 2**63 - 1001)] = setting(0, "The same seed repeats a run.")
    seeds: Annotated[int, whole(1, 1000)] = setting(
        1, "Train this many seeds, counting up from --seed."
    )
    scheduler: str | None = setting(
        None, "A Dask scheduler to train the seeds on.", metavar="ADDRESS"
    )
    device: str = setting("cpu", "The torch device.")
    threads: Annotated[int, whole(1, 256)] = setting(
        lambda _: min(numba.config.NUMBA_DEFAULT_NUM_THREADS, 4),
        "CPU threads for equity; by default up to 4.",
    )
    progress: bool = setting(True, "Show a progress bar and each checkpoint's score.")

    checkpoint_steps: Steps = setting(
        lambda run: min(max(run.steps // 10, 4096), 1_000_000),
        "Score and save this often; by default a tenth of the run, up to a million.",
        heading="Checkpoints and scores",
    )
    max_rounds: Annotated[int, whole(0, 10**9)] | None = setting(
        None, "Stop after this many checkpoints, to resume later."
    )
    yardstick: kinds.Name = setting(
        lambda run: find_game(run.game).opponent,
        "The bot that checkpoints are scored against.",
        metavar="BOT",
    )
    exploiter: kinds.OptionalName = setting(
        lambda run: (
            "equilibrium"
            if run.game == "no_peek" and run.own_seats > 1 and not run.exploitability
            else None
        ),
        "A bot that plays a table of each checkpoint. What it wins counts against that checkpoint. "
        "By default equilibrium, in No Peek with self or league among the opponents; else none.",
        metavar="BOT",
    )
    eval_hands: Annotated[int, whole(2, 10**9)] = setting(
        lambda run: min(max(run.checkpoint_steps // 50, 200), 1500),
        "Hands that score a checkpoint, at each table size. The exploiter plays a quarter as many.",
    )
    exploitability: bool = setting(False, "Score by exact exploitability instead (small games).")
    final_hands: Annotated[int, whole(0, 10**9)] = setting(
        lambda run: min(max(run.steps // 50, 1000), 12_000),
        "Hands against each baseline at the end; 0 for none. expert and equilibrium play fewer.",
    )
    command: str = setting("train(Settings(...))", "")  # Weights record how they were made.

    if TYPE_CHECKING:  # The parts read these, and the recipe gives each its default.
        steps: Steps
        observation: str
        reward: str
        opponents: kinds.Shares
        baselines: kinds.Names
        network: kinds.Network
        hidden: kinds.Widths
        activation: kinds.Activation
        tables: int
        n_steps: int

        def league(self) -> Mapping[str, float]: ...

    def __init__(self, **given: object) -> None:
        values = vars(self)
        values |= self.parse(given)
        asked = dict(values)
        stored = self._stored_run() if self.resume else None
        if stored:
            values |= vars(stored) | asked | {"command": stored.command}
            if any(asked.get(name) for name in _RULES):
                values |= {name: asked.get(name) for name in _RULES}
            del values["table_rules"]
        for name in self.annotations():
            getattr(self, name)
        values |= {"game": find_game(self.game).name, "opponents": self._expanded(self.opponents)}
        if stored and self._names_mix_of(stored, asked.get("opponents", {})):
            values["opponents"] = stored.opponents
        self._check(stored)

    if not TYPE_CHECKING:  # A type checker would let any misspelt attribute pass.

        def __getattr__(self, name: str) -> object:
            """Work out a default when it is first wanted, so that one may depend on any other."""
            if name not in self.__dataclass_fields__:
                raise AttributeError(f"{type(self).__name__} has no setting {name!r}")
            about = self.__dataclass_fields__[name].metadata
            if "same_as" in about:
                return getattr(self, about["same_as"])
            value = about["default"](self) if callable(about["default"]) else about["default"]
            return vars(self).setdefault(name, checked(name, self.annotations()[name], value))

    @classmethod
    @functools.cache
    def annotations(cls) -> dict[str, object]:
        hints = typing.get_type_hints(cls, include_extras=True)
        return {field.name: hints[field.name] for field in dataclasses.fields(cls) if field.init}

    @classmethod
    def names(cls) -> dict[str, str]:
        """Every name that a setting goes by, and the setting."""
        fields = dataclasses.fields(cls)
        return {field.name: field.metadata.get("same_as", field.name) for field in fields}

    @classmethod
    def parse(cls, given: Mapping[str, object]) -> dict[str, Any]:
        """The given settings alone, checked and under their own names."""
        names, parsed = cls.names(), {}
        for typed, value in given.items():
            name = typed.strip().lower().replace("-", "_").replace(" ", "_")
            if name not in names:
                raise unknown("setting", name, names)
            if names[name] in parsed:
                raise InputError(f"{names[name]} is set twice")
            parsed[names[name]] = checked(name, cls.annotations()[names[name]], value)
        return parsed

    @functools.cached_property
    def table_rules(self) -> list[BaseRules]:
        """The rules for each table size that is trained on."""
        game, given = find_game(self.game), self.rules
        defaults, file = dict(game.contest_defaults), None
        if isinstance(given, str | os.PathLike):
            file, given = Path(os.path.expanduser(given)), None
        bases = given if isinstance(given, list | tuple) else [{} if given is None else given]
        sizes: Sequence[int | None] = self.players or [None]
        found = []
        for base, size in itertools.product(bases, sizes):
            fields = base.as_dict() if isinstance(base, game.rules) else base
            if not isinstance(fields, dict):
                raise InputError(
                    f"rules must be a file, or rules of {game.name}, not {quoted(base)}"
                )
            for name in fields:
                one_of("rules field", name, (*game.rules.__match_args__, "preset"))
            own: dict[str, Any] = defaults | fields
            preset = own.pop("preset", None)
            options = self.preset or preset, file, size, self.rule
            found.append(rules_from_options(game.rules, *options, **own))
        if len({rules.num_actions for rules in found}) != 1:
            raise InputError("give at least one set of rules, and as many actions in each")
        return list(dict.fromkeys(found))

    @property
    def own_seats(self) -> float:
        """How many seats of a table the learner holds, on average."""
        shares = self._expanded(self.opponents)
        others = sum(rules.num_players - 1 for rules in self.table_rules) / len(self.table_rules)
        return float(1 + others * shares.get("self", 0) / sum(shares.values()))

    @functools.cached_property
    def start(self) -> Start:
        """What `init` names."""
        return find_start(str(self.init), self)

    @functools.cached_property
    def standings(self) -> "LadderResult":
        """Those of `ladder`."""
        from nopeek_env import arena  # It loads the compiler.

        if self.ladder is None:
            raise InputError("opponents has `ladder` among them, so give --ladder DIR")
        return arena.ladder(self.ladder)

    def as_json(self, inputs: dict[str, str]) -> bytes:
        """For settings.json, with a digest of each file that the settings name."""
        stored = {
            name: getattr(self, name) for name in self.annotations() if name not in _NOT_STORED
        }
        stored |= {"rules": [rules.as_dict() for rules in self.table_rules], "inputs": inputs}
        return f"{json.dumps({'format_version': SETTINGS_VERSION} | stored, indent=2)}\n".encode()

    @classmethod
    def load(cls, folder: str | os.PathLike[str]) -> Self:
        """The settings of a stored run."""
        return read_stored(folder, lambda fields, inputs: cls(**fields))

    def _stored_run(self) -> Self:
        if self.out is None:
            raise InputError("--resume needs --out DIR, the folder of the run to go on with")
        if not Path(self.out, SETTINGS_FILE).is_file():
            raise InputError(f"there is no run to resume in {self.out}: it has no {SETTINGS_FILE}")
        stored = self.load(self.out)
        if is_installed(stored.init or "") and not any(Path(self.out).rglob(CHECKPOINT_FILE)):
            # It has yet to start from the shipped network, which an upgrade may have reshaped.
            vars(stored).update(hidden=stored.start.hidden, activation=stored.start.activation)
        return stored

    def _names_mix_of(self, stored: Self, asked: Mapping[str, float]) -> bool:
        """The league's shares, and a ladder's members too, may have changed since a run began."""
        if "ladder" in asked and stored.ladder:
            return asked.keys() - {"ladder", "league"} <= stored.opponents.keys()
        return "league" in asked and self.opponents.keys() == stored.opponents.keys()

    def _expanded(self, opponents: dict[str, float]) -> dict[str, float]:
        shares: dict[str, float] = {}
        for name, share in opponents.items():
            members: Mapping[str, float] = {name: 1.0}
            if name in ("ladder", "league"):
                members = self.standings.mix if name == "ladder" else self.league()
            for member, part in members.items():
                shares[member] = shares.get(member, 0.0) + share * part / sum(members.values())
        return shares

    def _check(self, stored: Self | None) -> None:
        layouts = {find_game(self.game).layout(self.observation, each) for each in self.table_rules}
        if len(layouts) > 1:
            raise InputError("the sets of rules must share a layout: give all a stack, or none")
        layout = layouts.pop()
        if len({layout.size(each.num_players) for each in self.table_rules}) > 1:
            raise InputError(
                f"the size of the observation {layout.name!r} depends on the number of players: "
                "for mixed table sizes, use 'features'"
            )
        if any(each.as_dict().get("in_session") for each in self.table_rules):
            raise InputError(
                "cannot train with in_session, as such an ante may leave nobody a decision: "
                "give the rules that the session starts with"
            )
        if self.network == "seats" and (self.game, self.observation) != ("no_peek", "cards"):
            raise InputError("network=seats reads No Peek's cards: give observation=cards too")
        one_of("reward", self.reward, find_game(self.game).dealer.rewards)
        if self.tables * self.n_steps > MAX_ROLLOUT:
            raise InputError(f"tables × n_steps may be at most {MAX_ROLLOUT:,}")
        if self.scheduler is not None and self.seeds == 1:
            raise InputError("a scheduler shares out seeds: give --seeds 2 or more")
        if stored is None:
            return
        if (self.seeds > 1) != (stored.seeds > 1) or self.seeds < stored.seeds:
            raise InputError(f"cannot resume with other seeds: the run has {stored.seeds}")
        for name in (*self.annotations(), "table_rules"):
            was, now = getattr(stored, name), getattr(self, name)
            if name not in (*_NOT_STORED, *_MAY_CHANGE) and now != was:
                raise InputError(
                    f"cannot resume with other {name.removeprefix('table_')}: "
                    f"the run has {was}, not {now}"
                )
