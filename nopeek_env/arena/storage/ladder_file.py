"""What a ladder keeps in its folder: its results, any set aside, and its weights files."""

import shutil
from collections.abc import Iterable
from pathlib import Path
from typing import Annotated

import msgspec
import numpy as np

from nopeek_env.arena.settings import MAX_HANDS
from nopeek_env.arena.storage.fingerprints import as_read
from nopeek_env.arena.tallies import GROUPS, Tally
from nopeek_env.bots.entrants import Entrant, file_digest
from nopeek_env.bots.specs import Spec, parse_spec
from nopeek_env.core.errors import InputError
from nopeek_env.core.files.documents import damaged, read_document
from nopeek_env.core.files.writing import replacing, writing
from nopeek_env.core.rules import BaseRules, resolve_rules
from nopeek_env.core.seeding import check_seed
from nopeek_env.games import find_game

FORMAT_VERSION = 2
LADDER, SET_ASIDE, WEIGHTS = "ladder.json", "set_aside.json", "weights"
MAX_BOTS = 200

_Sum = Annotated[float, msgspec.Meta(ge=-1e60, le=1e60)]
_PowerSums = Annotated[list[_Sum], msgspec.Meta(min_length=5, max_length=5)]


class Member(msgspec.Struct):
    spec: str
    fingerprint: str
    play: str = ""  # A record of it, from format 2.

    def __post_init__(self) -> None:
        self.fingerprint = as_read(self.fingerprint)


class Pairing(msgspec.Struct):
    """Two bots, in the order of their names, and their tally."""

    bots: tuple[str, str]
    lead: _PowerSums
    first_alone: _PowerSums
    second_alone: _PowerSums
    hands: _PowerSums
    groups: Annotated[list[_Sum], msgspec.Meta(min_length=GROUPS, max_length=GROUPS)]
    faults: tuple[_Sum, _Sum]

    @property
    def deals(self) -> int:
        return int(self.lead[0])


class Ladder(msgspec.Struct, dict=True):
    format_version: int
    game: str
    rules: dict[str, object]
    seed: int
    deals: Annotated[int, msgspec.Meta(ge=2, le=MAX_HANDS)]  # That each pairing is to play.
    bots: Annotated[dict[str, Member], msgspec.Meta(max_length=MAX_BOTS)]
    pairings: list[Pairing]

    def __post_init__(self) -> None:
        self._by_pair = {each.bots: each for each in self.pairings}

    @classmethod
    def read(cls, folder: Path, name: str = LADDER) -> "Ladder":
        ladder = read_document(folder / name, cls, FORMAT_VERSION)
        check_seed(ladder.seed)
        known, listed = set(ladder.pairs()), [each.bots for each in ladder.pairings]
        if not known.issuperset(listed) or len(set(listed)) < len(listed):
            raise damaged(folder / name, "its pairings are not those of its bots")
        for each in ladder.pairings:
            counts = {each.lead[0], each.first_alone[0], each.second_alone[0], each.deals}
            if len(counts) > 1 or not 0 < each.deals <= min(ladder.deals, each.hands[0]):
                raise damaged(folder / name, "a pairing's counts disagree")
        return ladder

    def played_rules(self) -> BaseRules:
        """A field that was added since has its default."""
        return resolve_rules(find_game(self.game).rules, None, self.rules)

    def pairs(self) -> list[tuple[str, str]]:
        """Those of earlier bots come first."""
        names = list(self.bots)
        return [(min(a, b), max(a, b)) for at, b in enumerate(names) for a in names[:at]]

    def pairing(self, a: str, b: str) -> Pairing | None:
        return self._by_pair.get((min(a, b), max(a, b)))

    def deals_of(self, a: str, b: str) -> int:
        pairing = self.pairing(a, b)
        return pairing.deals if pairing else 0

    def add(self, a: str, b: str, tally: Tally) -> None:
        before = self.pairing(a, b)
        sums = {
            name: np.add(values, getattr(before, name, 0)).tolist()
            for name, values in tally.items()
        }
        self.put(Pairing((a, b), **sums))

    def put(self, pairing: Pairing) -> None:
        self._by_pair[pairing.bots] = pairing

    def drop(self, name: str) -> None:
        del self.bots[name]
        self.forget_results(name)

    def forget_results(self, name: str) -> None:
        self._by_pair = {pair: each for pair, each in self._by_pair.items() if name not in pair}

    def as_document(self, pairs: Iterable[tuple[str, str]] | None = None) -> "Ladder":
        """With every pairing, or only with those of `pairs`."""
        pairs = self.pairs() if pairs is None else pairs
        pairings = [self._by_pair[pair] for pair in pairs if pair in self._by_pair]
        return msgspec.structs.replace(self, format_version=FORMAT_VERSION, pairings=pairings)

    def entrant(self, name: str, folder: Path) -> Entrant:
        spec = parse_spec(self.bots[name].spec)
        if spec.is_weights:
            spec = spec.moved_to(folder / WEIGHTS / Path(spec.source).name)
        return Entrant.pinned(spec, name)


def kept_spec(entrant: Entrant) -> Spec:
    """Weights play from the ladder's own copy, which is named from its folder."""
    spec = entrant.storable_spec()
    copy = f"{WEIGHTS}/{entrant.digest}{Path(spec.source).suffix.lower()}"
    return spec.moved_to(copy) if spec.is_weights else spec


def keep_weights(entrant: Entrant, folder: Path) -> None:
    spec, copy = entrant.storable_spec(), folder / kept_spec(entrant).source
    if spec.is_weights and file_digest(copy) != entrant.digest:
        with writing(copy.parent):
            copy.parent.mkdir(exist_ok=True)
        with open(spec.source, "rb") as original, replacing(copy) as file:
            shutil.copyfileobj(original, file)
            if file_digest(spec.file) != entrant.digest:
                raise InputError(f"{spec.file} is not the file that this run started with")


def copies_in(folder: Path) -> set[Path]:
    """Ours are named after their contents, which tells them from a user's files."""
    return {path for path in (folder / WEIGHTS).glob("*.*") if path.stem == file_digest(path)}


def remove_unused_copies(folder: Path, spared: set[Path]) -> None:
    """Those that the ladder on disk does not name."""
    members = Ladder.read(folder).bots.values() if (folder / LADDER).exists() else ()
    for copy in copies_in(folder) - spared:
        if not any(copy.name in member.spec for member in members):
            copy.unlink(missing_ok=True)


def left_by_a_first_command(folder: Path) -> set[Path]:
    """What a folder may hold before it has a ladder, after a failure or a kill."""
    weights = folder / WEIGHTS
    others = set(weights.glob("*")) - copies_in(folder) - set(weights.glob(".*.partial"))
    return {folder / SET_ASIDE} | ({weights} if weights.is_dir() and not others else set())
