"""Add up the costs of decisions for each player, in memory that does not grow with the hands."""

import collections
import dataclasses
import itertools
import os
import warnings
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

import numpy as np

from nopeek_env.arena.statistics import estimate, power_sums
from nopeek_env.bots.driving import play_bots
from nopeek_env.bots.entrants import BotOrSpec
from nopeek_env.bots.policy import untrained_rules
from nopeek_env.bots.referee import Referee
from nopeek_env.core.display.progress import showing_progress
from nopeek_env.core.engine.arrays import Floats, Ints
from nopeek_env.core.errors import InputError, whole_number
from nopeek_env.core.rules import resolve_rules
from nopeek_env.core.seeding import Purpose, streams
from nopeek_env.games.no_peek.dealer import Dealer
from nopeek_env.games.no_peek.rules import Preset, Rules
from nopeek_env.history.hand import Hand
from nopeek_env.history.reading import read_hands, read_lines
from nopeek_env.solver.reviewing.decisions import KINDS, STAGES, Decision, price
from nopeek_env.solver.values.network import shared_network

HANDS = 2000
MAX_MISTAKES = 1000
_BATCH = 200


@dataclasses.dataclass(frozen=True)
class PlayerReview:
    """All are chips a hand. `by_kind` and `by_stage` each add up to `lost_per_hand`.

    `luck` is the part of `result` that no decision made, the player's or anyone else's.
    """

    name: str
    hands: int  # A name that fills several seats counts once for each.
    lost_per_hand: float
    ci95: tuple[float, float] | None  # None after a single hand.
    luck: float
    result: float
    by_kind: dict[str, float]
    by_stage: dict[str, float]
    decisions: int
    exact_decisions: int  # The rest are the value network's estimates.


@dataclasses.dataclass(frozen=True)
class Review:
    hands: int
    rules: Rules | None  # None if they differ between hands.
    players: tuple[PlayerReview, ...]  # Who lost least comes first.
    mistakes: tuple[Decision, ...]  # Costliest first.
    untrained: tuple[str, ...]  # Rules behind some estimate that the network was not trained for.


def review(
    source: BotOrSpec | Hand | list[Hand] | tuple[Hand, ...] | Iterator[Hand],
    rules: Preset | None = None,
    *,
    hands: int | None = None,
    opponent: BotOrSpec | None = None,
    mistakes: int = 5,
    seed: int = 0,
    progress: bool = False,
) -> Review:
    """Review a history file, some `Hand`s, or a bot, as anything that `load_bot` takes.

    A bot plays `hands` hands (2,000) under `rules` (classic), against `opponent` (equilibrium) in
    every other seat. A history is read to its end, or for `hands` hands.
    """
    tally = _Tally(whole_number("mistakes", mistakes, 0, MAX_MISTAKES))
    limit = None if hands is None else whole_number("hands", hands, 1, 10**12)
    recorded: Iterable[Hand]
    path = _history_file(source)
    is_history = path is not None or isinstance(source, Hand | list | tuple | Iterator)
    if is_history and (rules is not None or opponent is not None):
        raise InputError("a history has its own rules and players: give those only with a bot")
    if isinstance(source, Hand | list | tuple | Iterator):
        recorded = [source] if isinstance(source, Hand) else source
    elif path is not None:
        recorded = read_hands(path)
        if progress and path.is_file():
            limit = sum(1 for _ in itertools.islice(read_lines(path), limit))
    else:
        rules, limit = resolve_rules(Rules, rules or "classic", {}), limit or HANDS
        opponent = "equilibrium" if opponent is None else opponent
        recorded = play_hands(source, opponent, rules, limit, _BATCH, seed)

    numbered = enumerate(itertools.islice(recorded, limit), 1)
    with showing_progress(progress) as show, warnings.catch_warnings():
        warnings.filterwarnings("ignore", "equilibrium was not trained")  # The review says so.
        while batch := list(itertools.islice(numbered, _BATCH)):
            by_rules = collections.defaultdict[Rules, dict[int, Hand]](dict)
            for number, hand in batch:
                by_rules[hand.rules][number] = hand
            for alike in by_rules.values():
                tally.add(list(alike.values()), list(alike))
            if limit:
                show("reviewing", tally.hands / limit)
    if not tally.hands:
        raise InputError("there are no hands to review")
    players = sorted(map(tally.player, tally.totals), key=lambda each: each.lost_per_hand)
    return Review(
        tally.hands, tally.rules, tuple(players), tuple(tally.costliest), tuple(tally.untrained)
    )


def play_hands(
    bot: object, opponent: object, rules: Rules, hands: int, batch: int, seed: int
) -> Iterator[Hand]:
    """The bot moves round a table of copies of its opponent."""
    own_seed, other_seed = streams(seed, Purpose.BOTS, 2).tolist()
    referees = Referee(bot, seed=own_seed), Referee(opponent, seed=other_seed)
    name, other = (referee.name for referee in referees)
    other += " (opponent)" if name == other else ""
    for start in range(0, hands, batch):
        dealer = Dealer(rules, min(batch, hands - start))
        dealer.reset(int(streams(seed, Purpose.DEALS, 1, start)[0]))
        seats = (start + dealer.every_table) % rules.num_players
        _play_out(dealer, seats, referees)
        for table, own in enumerate(seats):
            names = [name if seat == own else other for seat in range(rules.num_players)]
            yield Hand.of(dealer.table(table), names, (move for _, move in dealer.history(table)))


def _play_out(dealer: Dealer, seats: Ints, referees: tuple[Referee, Referee]) -> None:
    sides = itertools.cycle((0, 1))

    def due() -> list[tuple[Referee, Ints]]:
        """The bot and the opponent take turns, unless one of them has nothing to decide."""
        for side in itertools.islice(sides, 2):
            if len(tables := np.flatnonzero(~dealer.over & ((dealer.to_act != seats) == side))):
                return [(referees[side], tables)]
        return []

    play_bots(due, lambda referee, tables: referee.actions(dealer.tables(tables)), dealer.play)


def _history_file(source: object) -> Path | None:
    if not isinstance(source, str | os.PathLike):
        return None
    path = Path(os.path.expanduser(source))
    is_history = str(source) == "-" or path.suffix.lower() in (".jsonl", ".json", ".ndjson")
    is_other_file = os.path.exists(path) and not os.path.isdir(path)
    is_bots_file = path.suffix.lower() in (".npz", ".py", ".zip")
    return path if is_history or (is_other_file and not is_bots_file) else None


class _Tally:
    def __init__(self, mistakes: int) -> None:
        self.hands, self._mistakes = 0, mistakes
        self.costliest: list[Decision] = []
        self.untrained: dict[str, None] = {}
        self.totals: dict[str, Floats] = {}  # By name: the sums of `add`'s figures.
        self._loss_sums = collections.defaultdict[str, Floats](lambda: np.zeros(5))
        self.rules: Rules | None = None
        self._ante = 0

    def add(self, hands: Sequence[Hand], numbers: Sequence[int]) -> None:
        rules, results = hands[0].rules, np.array([hand.results for hand in hands])
        self.rules = rules if not self.hands or rules == self.rules else None
        self.hands, self._ante = self.hands + len(hands), max(self._ante, rules.ante)
        luck, counts = results.astype(np.float64), np.zeros((*results.shape, 2))
        kinds, stages = (np.zeros((*results.shape, len(each))) for each in (KINDS, STAGES))
        if priced := price(hands):
            costs, mover = priced.costs, (priced.hand, priced.tables.to_act)
            np.subtract.at(luck, priced.hand, priced.changes)
            np.add.at(counts, mover, np.column_stack([np.ones(len(costs)), priced.exact]))
            np.add.at(kinds, (*mover, priced.kinds), costs)
            np.add.at(stages, (*mover, priced.stages), costs)
            self.costliest += priced.mistakes(np.argsort(-costs)[: self._mistakes], hands, numbers)
            self.costliest.sort(key=lambda each: (-each.cost, each.hand))
            del self.costliest[self._mistakes :]
            if not priced.exact.all():
                self.untrained |= dict.fromkeys(untrained_rules(shared_network().weights, rules))

        figures = np.dstack([np.ones_like(luck), luck, results, counts, kinds, stages])
        names = np.array([hand.players for hand in hands], object)
        for name in dict.fromkeys(names.flat):
            seats = names == np.array([name], object)
            self.totals[name] = self.totals.get(name, 0) + figures[seats].sum(axis=0)
            # A hand is one sample, however many of its seats the name fills.
            dealt_in = seats.any(axis=1)
            losses = (kinds.sum(axis=2) * seats)[dealt_in].sum(axis=1) / seats[dealt_in].sum(axis=1)
            self._loss_sums[name] += power_sums(losses)

    def player(self, name: str) -> PlayerReview:
        hands, luck, result, decisions, exact, *split = self.totals[name].tolist()
        kinds, stages = np.split(np.array(split) / hands, [len(KINDS)])
        lost, sums, ci95 = float(kinds.sum()), self._loss_sums[name], None
        if sums[0] > 1:
            margin = estimate(sums, swing=self._ante)[1]
            ci95 = max(0.0, lost - margin), lost + margin
        return PlayerReview(
            name=name,
            hands=int(hands),
            lost_per_hand=lost,
            ci95=ci95,
            luck=luck / hands,
            result=result / hands,
            by_kind=dict(zip(KINDS, kinds.tolist(), strict=True)),
            by_stage=dict(zip(STAGES, stages.tolist(), strict=True)),
            decisions=int(decisions),
            exact_decisions=int(exact),
        )
