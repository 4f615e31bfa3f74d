"""Review a history, or hands that a bot plays for the purpose."""

import collections
import contextlib
import dataclasses
import functools
import itertools
import warnings
from collections.abc import Generator, Iterable, Iterator, Sequence

import numpy as np

from nopeek_env.arena.playing.asking import hosting
from nopeek_env.arena.settings import ContestSettings
from nopeek_env.bots.driving import play_bots
from nopeek_env.bots.entrants import BotOrSpec, Entrant, enter
from nopeek_env.bots.referee import Referee
from nopeek_env.core.display.progress import showing_progress
from nopeek_env.core.engine.arrays import Ints
from nopeek_env.core.errors import InputError, unknown, whole_number
from nopeek_env.core.rules import resolve_rules
from nopeek_env.core.seeding import Purpose, streams
from nopeek_env.games.no_peek.dealer import Dealer
from nopeek_env.games.no_peek.rules import Preset, Rules
from nopeek_env.history.hand import Hand
from nopeek_env.history.reading import history_file, read_lines, whole_hands
from nopeek_env.solver.reviewing.decisions import Decision
from nopeek_env.solver.reviewing.mistakes import costliest
from nopeek_env.solver.reviewing.play_outs import PlayOuts
from nopeek_env.solver.reviewing.totals import PlayerReview, SpotCheck, Totals
from nopeek_env.solver.values.network import NetworkOrFile, load_network

HANDS = 2000
MAX_MISTAKES = 1000
_BATCH = 200
_MOST_NAMES_SUGGESTED = 20


@dataclasses.dataclass(frozen=True)
class Review:
    hands: int
    rules: Rules | None  # None if they differ between hands.
    players: tuple[PlayerReview, ...]  # Who lost least comes first.
    mistakes: tuple[Decision, ...]  # Costliest first.
    untrained: tuple[str, ...]  # Rules behind some estimate that the network was not trained for.
    player: str | None  # Whose mistakes are listed, or None for everybody's.
    spot_check: SpotCheck | None  # None if none of their losses is an estimate.
    torn_line: int | None  # The number of a last line that was cut short, and left out.


def review(
    source: BotOrSpec | Hand | list[Hand] | tuple[Hand, ...] | Iterator[Hand],
    rules: Preset | None = None,
    *,
    hands: int | None = None,
    opponent: BotOrSpec | None = None,
    player: str | None = None,
    mistakes: int = 5,
    network: NetworkOrFile = None,
    seed: int = 0,
    workers: int = 0,
    timeout: float = 20.0,
    progress: bool = False,
) -> Review:
    """Review a history file, some `Hand`s, or a bot, as anything that `load_bot` takes.

    A bot plays `hands` hands (2,000) under `rules` (classic), against `opponent` (equilibrium) in
    every other seat, with `workers` and `timeout` as in a match. A history is read to its end, or
    for `hands` hands. The mistakes are `player`'s: by default the bot's, or everybody's in a
    history. `network` is a value network's file, to use in place of the shipped one.
    """
    places, values = whole_number("mistakes", mistakes, 0, MAX_MISTAKES), load_network(network)
    settings = ContestSettings(hands=hands, seed=seed, workers=workers, timeout=timeout)
    limit, path, torn = settings.hands, history_file(source), list[int]()
    is_history = path is not None or isinstance(source, Hand | list | tuple | Iterator)
    if is_history and (rules is not None or opponent is not None):
        raise InputError("a history has its own rules and players: give those only with a bot")
    with contextlib.ExitStack() as stack:
        show = stack.enter_context(showing_progress(progress))
        stack.enter_context(warnings.catch_warnings())
        recorded: Iterable[Hand]
        if isinstance(source, Hand | list | tuple | Iterator):
            recorded = [source] if isinstance(source, Hand) else source
        elif path is not None:
            recorded = whole_hands(path, torn)
            if progress and path.is_file():
                limit = sum(1 for _ in itertools.islice(read_lines(path), limit))
        else:
            rules, limit = resolve_rules(Rules, rules or "classic", {}), limit or HANDS
            bots = entered(source, "equilibrium" if opponent is None else opponent)
            player = _named(player, bots)
            playing = play_hands(bots, rules, limit, settings)
            recorded = stack.enter_context(contextlib.closing(playing))
            if network is None:  # The review says so itself.
                warnings.filterwarnings("ignore", "equilibrium was not trained")

        totals = Totals(values, player, places, settings.seed)
        numbered = enumerate(itertools.islice(recorded, limit), 1)
        while batch := list(itertools.islice(numbered, _BATCH)):
            by_rules = collections.defaultdict[Rules, dict[int, Hand]](dict)
            for number, hand in batch:
                by_rules[hand.rules][number] = hand
            for alike in by_rules.values():
                totals.add(list(alike.values()), list(alike))
            if limit:
                show("reviewing", totals.hands / limit)
        if not totals.hands:
            raise InputError("there are no hands to review")
        if player is not None and player not in totals.row_of:
            raise unknown("player", player, itertools.islice(totals.row_of, _MOST_NAMES_SUGGESTED))
        play_outs = PlayOuts(values, settings.seed, show)
        return Review(
            hands=totals.hands,
            rules=totals.rules,
            players=tuple(sorted(totals.players(), key=lambda each: each.lost_per_hand)),
            spot_check=totals.spot_check(play_outs),
            mistakes=tuple(costliest(totals.suspects, places, play_outs)),
            untrained=tuple(totals.untrained),
            player=player,
            torn_line=torn[0] if torn else None,
        )


def entered(bot: object, opponent: object) -> tuple[Entrant, ...]:
    name, other = Entrant.of(bot).name, Entrant.of(opponent).name
    return enter({name: bot, other + " (opponent)" * (name == other): opponent}, "a review")


def _named(player: str | None, bots: Sequence[Entrant]) -> str:
    """The reviewed bot by default. Either may go by its name, or as it was given."""
    names = [bot.name for bot in bots]
    if player is None or player in names:
        return names[0] if player is None else player
    if (name := Entrant.of(player).name) in names:
        return name
    raise unknown("player", player, names)


def play_hands(
    bots: Sequence[Entrant], rules: Rules, hands: int, settings: ContestSettings
) -> Generator[Hand, None, None]:
    """The first bot moves round a table of copies of the second."""
    play = functools.partial(_play_batch, rules, settings.seed)
    batches = (range(start, min(start + _BATCH, hands)) for start in range(0, hands, _BATCH))
    with hosting(settings.workers, settings.timeout) as host:
        yield from itertools.chain.from_iterable(host.map(play, batches, bots, settings.seed))


def _play_batch(rules: Rules, seed: int, batch: range, referees: Sequence[Referee]) -> list[Hand]:
    dealer, seats = Dealer(rules, len(batch)), np.array(batch) % rules.num_players
    dealer.reset(int(streams(seed, Purpose.DEALS, 1, batch.start)[0]))
    _play_to_the_end(dealer, seats, referees)
    hands = []
    for table, own in enumerate(seats.tolist()):
        names = [referees[seat != own].name for seat in range(rules.num_players)]
        actions = (action for _, action in dealer.history(table))
        hands.append(Hand.of(dealer.table(table), names, actions))
    return hands


def _play_to_the_end(dealer: Dealer, seats: Ints, referees: Sequence[Referee]) -> None:
    sides = itertools.cycle((0, 1))

    def due() -> list[tuple[Referee, Ints]]:
        """The bot and the opponent take turns, unless one of them has nothing to decide."""
        for side in itertools.islice(sides, 2):
            if len(tables := np.flatnonzero(~dealer.over & ((dealer.to_act != seats) == side))):
                return [(referees[side], tables)]
        return []

    play_bots(due, lambda referee, tables: referee.actions(dealer.tables(tables)), dealer.play)
