"""A ladder's ratings, as they stand."""

import dataclasses
import itertools
import math
import warnings
from pathlib import Path

from nopeek_env.arena.job import scoring_of
from nopeek_env.arena.results.base import MOST_NAMED, Ranking, some_of
from nopeek_env.arena.results.leaderboard import Cells, Figures, Leaderboard, Row
from nopeek_env.arena.results.ratings import Cell, Rating, Ratings
from nopeek_env.arena.results.scores import Estimate
from nopeek_env.arena.seating import each_against_the_rest
from nopeek_env.arena.settings import TERMS
from nopeek_env.arena.storage.ladder_file import Ladder
from nopeek_env.core.display.figures import duration
from nopeek_env.core.display.words import counted


@dataclasses.dataclass(frozen=True)
class LadderResult(Ranking):
    """`hands` and `deals` are each pairing's."""

    hands_played: int  # By this call.
    ratings: tuple[Rating, ...]
    head_to_head: dict[str, dict[str, Cell]]
    cycles: tuple[tuple[str, ...], ...]  # Each bot beats the next, and the last beats the first.
    mix: dict[str, float]  # The equilibrium's shares, by what `load_bot` takes.
    is_finished: bool  # Whether every pairing has played all its hands.
    unrated: tuple[str, ...]  # Bots that have yet to play some of the others.
    terms: dict[str, float | str | None]  # A limit of None is none.

    @classmethod
    def of(cls, ladder: Ladder, folder: Path, hands_played: int) -> "LadderResult":
        rules, names = ladder.played_rules(), list[str]()
        for name in ladder.bots:
            if all(ladder.deals_of(name, other) > 1 for other in names):
                names.append(name)
        unrated = tuple(name for name in ladder.bots if name not in names)
        is_finished = all(ladder.deals_of(*pair) >= ladder.deals for pair in ladder.pairs())
        if not is_finished:
            message = (
                f"the ladder in {folder} has hands left to play, and rates {len(names)} of its "
                f"{len(ladder.bots)} bots so far: run the last command again to finish"
            )
            warnings.warn(message, stacklevel=3)

        ratings = tuple(Rating(name, 0.0, (0.0, 0.0), 1.0, 0.0, (0.0, 0.0), 0) for name in names)
        head_to_head: dict[str, dict[str, Cell]] = {name: {} for name in names}
        cycles: tuple[tuple[str, ...], ...] = ()
        if len(names) > 1:
            found = Ratings(ladder, names, scoring_of(rules).least_swing)
            ratings, head_to_head, cycles = found.best_first(), found.head_to_head(), found.cycles()
        mix: dict[str, float] = {}
        for rating in (each for each in ratings if each.nash_weight > 0):
            spec = str(ladder.spec(rating.name, folder))
            mix[spec] = mix.get(spec, 0) + rating.nash_weight
        played = (ladder.deals_of(*pair) for pair in itertools.combinations(names, 2))
        deals = min(played, default=ladder.deals)
        hands = deals * len(each_against_the_rest(rules.num_players).lineups)
        heading = rules, ladder.seed, hands, deals
        settings = ladder.settings()
        terms = {name: getattr(settings, name) for name in TERMS}
        return cls(
            *heading,
            hands_played,
            ratings,
            head_to_head,
            cycles,
            mix,
            is_finished,
            unrated,
            {name: None if value == math.inf else value for name, value in terms.items()},
            evidence=tuple(
                fault.asking(ladder.spec(fault.bot, folder), rules.game)
                for fault in ladder.evidence
            ),
            left_out=tuple(each.entry for each in ladder.left_out.values()),
        )

    @property
    def verdict(self) -> str:
        sentences = []
        if not self.is_finished:
            missing = f", and leaves out {some_of(self.unrated)}" if self.unrated else ""
            sentences.append(f"The ladder is unfinished{missing}.")
        if len(self.ratings) < 2:
            return " ".join(sentences) or "It takes two bots to make a pairing."
        mixed = [each for each in self.ratings if each.nash_weight]
        rivals = [
            each.name for each in self.ratings if not each.nash_weight and each.nash_ci95[1] == 0
        ]
        so_far = "" if self.is_finished else " so far"
        if len(mixed) > 1:
            shares = [f"{each.name} ({each.nash_weight:.0%})" for each in mixed]
            lead = f"The equilibrium{so_far} mixes {some_of(shares)}"
        elif rivals or so_far:
            lead = f"{mixed[0].name} leads{so_far}"
        else:
            lead = f"{mixed[0].name} is the clear winner"
        sentences.append(f"{lead}, but {some_of(rivals)} may be as good." if rivals else f"{lead}.")
        for first, *others in self.cycles[:MOST_NAMED]:
            sentences.append(f"A cycle: {first} beats {', which beats '.join([*others, first])}.")
        if len(self.cycles) > MOST_NAMED:
            sentences.append(f"There are {len(self.cycles)} cycles in all.")
        return " ".join(sentences)

    def _leaderboard(self) -> Leaderboard:
        rows = []
        for place, each in enumerate(self.ratings, 1):
            nash, plain = Estimate(each.nash_mean, each.nash_ci95), Estimate(each.mean, each.ci95)
            weight = f"{each.nash_weight:.1%}" if each.nash_weight else ""
            cells: Cells = {"Nash mean": nash, "plain mean": plain, "weight": weight}
            in_csv: Figures = {"nash_weight": each.nash_weight, "nash_": nash, "": plain}
            rows.append(
                Row(str(place), each.name, cells, each.faults, each.seconds_per_decision, in_csv)
            )
        meaning = f"The row's {self._unit()} against the column."
        if self.rules.num_players > 2:
            meaning = (
                f"Half the difference, in {self._unit()}, between the row alone against a table "
                "of the column, and the reverse."
            )
        return Leaderboard(
            kind="ladder",
            rules=self.rules,
            title=f"A ladder of {counted(len(rows) + len(self.unrated), 'bot')}",
            setting=self._setting(" a pairing")
            + (
                f"; a budget of {duration(float(budget))} a decision"
                if (budget := self.terms["budget"])
                else ""
            ),
            rows=rows,
            notes=(
                f"In {self._unit()}, with 95% intervals. The Nash mean is against the equilibrium "
                "mix, whose weights are shown, so 0 is the best possible. The plain mean is "
                "against all the other bots alike."
            ),
            verdict=self.verdict,
            head_to_head=self.head_to_head,
            cell_meaning=meaning,
            evidence=self.evidence,
            left_out=self.left_out,
        )
