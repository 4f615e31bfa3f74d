"""What a game must say for a person to play it. Each game has one `Prompts`, in its prompts.py."""

import abc
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, ClassVar, Generic, NamedTuple, TypeVar

from rich.text import Text

from nopeek_env.core.dealer import BaseDealer
from nopeek_env.core.errors import whole_number
from nopeek_env.core.rules import RulesT
from nopeek_env.core.tables import BaseTable

TableT = TypeVar("TableT", bound=BaseTable)
DealerT = TypeVar("DealerT", bound=BaseDealer)


class Happening(NamedTuple):
    """An action, or the deal if there is none. `after` includes the cards that it led to."""

    after: Any
    before: Any = None
    action: int | None = None


class Prompts(abc.ABC, Generic[RulesT, TableT, DealerT]):
    hand: ClassVar[str] = "hand"  # What players call one deal.
    run_outs: ClassVar[int] = 0  # Behind each estimate of luck, if the score shows it.
    lowest_wins: ClassVar[bool] = False
    has_history: ClassVar[bool] = False
    adviser_seed: ClassVar[int] = -1  # Which of the bots' seeds is the adviser's.

    def limit(self, rules: RulesT, hands: int | None) -> tuple[RulesT, int | None]:
        """The rules to play by, and when to stop, for a person who asks for so many hands."""
        return rules, None if hands is None else whole_number("--hands", hands, 1, 1_000_000)

    def table_after_move(self, dealer: DealerT) -> BaseTable:
        """The dealer's lone table. Nobody is to act at it if the last move ended a hand."""
        return dealer.table(0)

    @abc.abstractmethod
    def introduction(self, rules: RulesT) -> str: ...

    @abc.abstractmethod
    def narration(self, moves: Sequence[Happening], names: Sequence[str]) -> Iterable[str]: ...

    @abc.abstractmethod
    def frame(self, table: TableT, names: Sequence[str]) -> Text | None:
        """None if the question says all that is new."""

    @abc.abstractmethod
    def question(self, table: TableT) -> tuple[str, dict[str, int]]:
        """The choices in words, and the action for each thing that may be typed."""

    @abc.abstractmethod
    def advice(self, table: TableT, action: int) -> str:
        """What follows "The expert bot would"."""

    @abc.abstractmethod
    def winnings(self, dealer: DealerT, seat: int) -> Mapping[str, float]:
        """What the hand just finished adds to each of a player's totals."""

    @abc.abstractmethod
    def score(self, totals: Mapping[str, float]) -> dict[str, float]:
        """A player's figures, the main one first."""

    def score_words(self, score: Mapping[str, float]) -> dict[str, str]:
        return {figure: str(value) for figure, value in score.items()}
