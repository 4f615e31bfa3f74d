"""What the results of every contest have in common."""

import abc
import dataclasses
from collections.abc import Iterator, Mapping, Sequence
from typing import TypeVar

import msgspec
from rich.text import Text

from nopeek_env.arena.job import scoring_of
from nopeek_env.arena.results import terminal
from nopeek_env.arena.results.leaderboard import Leaderboard
from nopeek_env.bots.conduct import Fault, LeftOut
from nopeek_env.core.display.terminal import for_stdout
from nopeek_env.core.display.words import listed
from nopeek_env.core.match_tables import changed_rules
from nopeek_env.core.rules import BaseRules

FORMAT_VERSION = 1
MOST_NAMED = 6  # In a sentence.

Kind = TypeVar("Kind", bound="ContestResult")


@dataclasses.dataclass(frozen=True)
class ContestResult(abc.ABC):
    rules: BaseRules = dataclasses.field(repr=False)
    seed: int
    hands: int
    deals: int
    evidence: tuple[Fault, ...] = dataclasses.field(default=(), kw_only=True)

    def as_dict(self) -> dict[str, object]:
        """What `--json` prints."""
        heading = {"format_version": FORMAT_VERSION, "game": self.rules.game, "unit": self._unit()}
        return heading | dataclasses.asdict(self) | {"rules": self.rules.as_dict()}

    def __rich__(self) -> Text:
        text = Text("\n").join(self._lines())
        text.rstrip()
        return text

    def __str__(self) -> str:
        return for_stdout(self.__rich__().plain)

    @property
    def length(self) -> int:
        """In the unit that was asked for."""
        return self.hands

    def _unit(self) -> str:
        return scoring_of(self.rules).unit

    def _setting(self, each: str = "") -> str:
        """Such as "6 seats, ante=2; 6,000 hands from 1,000 deals; seed 0"."""
        changed = changed_rules(self.rules).items()
        rules = "".join(f", {key}={value}" for key, value in changed if key != "num_players")
        length = f"{self.hands:,} {scoring_of(self.rules).episodes}{each}"
        if self.deals < self.hands:
            length += f" from {self.deals:,} deals"
        return f"{self.rules.num_players} seats{rules}; {length}; seed {self.seed}"

    @abc.abstractmethod
    def _lines(self) -> Iterator[Text]: ...


@dataclasses.dataclass(frozen=True)
class Ranking(ContestResult):
    """Of bots that have met head to head."""

    left_out: tuple[LeftOut, ...] = dataclasses.field(default=(), kw_only=True)

    @property
    @abc.abstractmethod
    def verdict(self) -> str:
        """Who is best, in words, with whatever casts doubt on that."""

    def as_dict(self) -> dict[str, object]:
        return super().as_dict() | {"verdict": self.verdict}

    def to_csv(self) -> str:
        """A row for each bot, with its head-to-head results."""
        return self._leaderboard().as_csv()

    def to_html(self, reviews: Mapping[str, str] | None = None) -> str:
        """A self-contained page with plots. It needs the `report` extra.

        `reviews` has HTML to add to bots' sections, by name. It is not escaped.
        """
        return self._leaderboard().as_page(reviews or {})

    def _lines(self) -> Iterator[Text]:
        return terminal.leaderboard(self._leaderboard())

    @abc.abstractmethod
    def _leaderboard(self) -> Leaderboard: ...


def from_dict(kind: type[Kind], stored: Mapping[str, object], rules: BaseRules) -> Kind:
    """The reverse of `as_dict`. Damage raises TypeError or msgspec's ValidationError."""
    types = {field.name: field.type for field in dataclasses.fields(kind) if field.name != "rules"}
    return kind(
        rules, **{key: msgspec.convert(stored[key], types[key]) for key in types.keys() & stored}
    )


def some_of(names: Sequence[str]) -> str:
    """The first few, and a count of the rest."""
    rest = names[MOST_NAMED:]
    return listed([*names[:MOST_NAMED], f"{len(rest)} more"] if len(rest) > 1 else names)
