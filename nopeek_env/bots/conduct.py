"""What a referee notes about a bot: the time that it takes, and its faults."""

import collections
import dataclasses
import os
import textwrap
from collections.abc import Iterable
from pathlib import Path
from typing import Self

from nopeek_env.bots.specs import Spec
from nopeek_env.core.display.figures import duration
from nopeek_env.games import DEFAULT_GAME

# The kinds of fault. One more is each class of exception.
ILLEGAL, TIMEOUT, CRASH = "illegal action", "timeout", "crash"
BAD_OUTPUT, OVER_BUDGET = "bad output", "over budget"
KEPT_OF_A_KIND, KEPT_OF_A_BOT = 3, 18
CREDIT_SECONDS = 1.0  # How far ahead of its budget a bot may spend, until its block ends.
# Work that is done where we cannot see it, as in a container, shows only as waiting.
WAITING_FACTOR = 10
_FEW_DECISIONS, _CLOCK_ERROR = 200, 0.02  # Another process's CPU time comes in hundredths.


@dataclasses.dataclass(frozen=True)
class Fault:
    bot: str
    kind: str
    reason: str  # In words that follow the bot's name.
    position: str | None = None  # Where one is to blame.
    recipe: str | None = None  # Python that deals the hand, and plays up to that position.

    @property
    def where(self) -> str:
        """Lines to follow the reason."""
        at = f"\nat {self.position}" if self.position else ""
        recipe = self.recipe and f"\nTo reproduce it:\n\n{textwrap.indent(self.recipe, '    ')}"
        return f"{at}{recipe or ''}"

    def asking(self, spec: Spec | None, game: str) -> Self:
        """With a last line in its recipe that asks the bot, wherever that now is."""
        if not (self.recipe and spec):
            return self
        of_game = "" if game == DEFAULT_GAME else f", game={game!r}"
        line = f"nopeek_env.load_bot({str(spec)!r}{of_game}).act(table)"
        return dataclasses.replace(self, recipe=f"{self.recipe}\n{line}")

    def moved(self, old: Path, new: Path) -> Self:
        """With a recipe that asks another copy of the bot."""
        places = (repr(os.path.abspath(each))[1:-1] for each in (old, new))
        return dataclasses.replace(
            self, recipe=self.recipe and self.recipe.replace(next(places), next(places))
        )


@dataclasses.dataclass(frozen=True)
class LeftOut:
    """An entry that failed its check."""

    name: str
    reason: str
    fault: Fault | None = None  # If it got as far as playing.


def first_few(faults: Iterable[Fault]) -> list[Fault]:
    """Of each kind, for each bot."""
    kept, counts = [], collections.Counter[object]()
    for fault in dict.fromkeys(faults):
        if counts[fault.bot, fault.kind] < KEPT_OF_A_KIND and counts[fault.bot] < KEPT_OF_A_BOT:
            counts.update([(fault.bot, fault.kind), fault.bot])
            kept.append(fault)
    return kept


@dataclasses.dataclass
class Conduct:
    calls: int = 0
    faults: int = 0  # That were forgiven.
    evidence: list[Fault] = dataclasses.field(default_factory=list)
    is_benched: bool = False  # It is not asked again, or one that always hangs would take for ever.
    # These leave out its first call, in which it may still be setting itself up.
    decisions: int = 0
    seconds: float = 0.0  # Of CPU time.
    waited: float = 0.0

    def lacks_evidence_of(self, kind: str, table: object) -> bool:
        known = [each.position for each in self.evidence if each.kind == kind]
        has_room = len(known) < KEPT_OF_A_KIND and len(self.evidence) < KEPT_OF_A_BOT
        return has_room and (table and str(table)) not in known

    def overspending(self, budget: float, has_ended: bool = False) -> str | None:
        """Words for it, if the bot's mean time a decision is over the budget."""
        credit = _CLOCK_ERROR * (self.decisions < _FEW_DECISIONS) if has_ended else CREDIT_SECONDS
        allowed = budget * self.decisions + credit
        if not self.decisions or max(self.seconds, self.waited / WAITING_FACTOR) <= allowed:
            return None
        if self.seconds > allowed:
            spent = f"took {duration(self.seconds / self.decisions)} of CPU time a decision, over"
        else:
            mean = duration(self.waited / self.decisions)
            spent = f"was waited for {mean} a decision, over {WAITING_FACTOR} times"
        return f"{spent} the budget of {duration(budget)}"


def mean_seconds(seconds: float, decisions: float) -> float | None:
    return float(seconds / decisions) if decisions else None
