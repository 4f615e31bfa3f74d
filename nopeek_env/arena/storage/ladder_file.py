"""A ladder as it is stored: its bots, its terms and its results."""

import contextlib
import dataclasses
import math
import os
from collections.abc import Collection, Iterable, Mapping
from pathlib import Path
from typing import Annotated

import msgspec
import numpy as np

from nopeek_env.arena.settings import MAX_HANDS, TERMS, ContestSettings
from nopeek_env.arena.storage.fingerprints import as_read
from nopeek_env.arena.tallies import CONDUCT, GROUPS, Tally
from nopeek_env.bots.conduct import Fault, LeftOut, first_few
from nopeek_env.bots.entrants import Entrant
from nopeek_env.bots.specs import Spec, parse_spec
from nopeek_env.core.engine.arrays import Floats
from nopeek_env.core.errors import InputError
from nopeek_env.core.files.documents import damaged, read_document
from nopeek_env.core.rules import BaseRules, resolve_rules
from nopeek_env.core.seeding import check_seed
from nopeek_env.games import find_game

FORMAT_VERSION = 3
LADDER, SET_ASIDE, WEIGHTS, COPIES = "ladder.json", "set_aside.json", "weights", "copies"
MAX_BOTS = 200

_Sum = Annotated[float, msgspec.Meta(ge=-1e60, le=1e60)]
_PowerSums = Annotated[list[_Sum], msgspec.Meta(min_length=5, max_length=5)]


class Member(msgspec.Struct):
    spec: str
    fingerprint: str
    play: str = ""  # A record of it, from format 2.
    folder: str | None = None  # A command's working folder.

    def __post_init__(self) -> None:
        self.fingerprint = as_read(self.fingerprint)

    @property
    def is_entry(self) -> bool:
        """Whether it came from a folder of entries, and plays from the ladder's copy."""
        return self.spec.startswith(f"{COPIES}/")


class Refused(msgspec.Struct):
    entry: LeftOut
    folder: str  # That it came from.


class Pairing(msgspec.Struct):
    """Two bots, in the order of their names, and their tally."""

    bots: tuple[str, str]
    lead: _PowerSums
    first_alone: _PowerSums
    second_alone: _PowerSums
    hands: _PowerSums
    groups: Annotated[list[_Sum], msgspec.Meta(min_length=GROUPS, max_length=GROUPS)]
    faults: tuple[_Sum, _Sum]
    seconds: tuple[_Sum, _Sum] = (0.0, 0.0)  # This and the next are from format 3.
    decisions: tuple[_Sum, _Sum] = (0.0, 0.0)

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
    # The rest are from format 3. The terms are those that were chosen, with "inf" for no limit.
    terms: dict[str, float | str] = {}
    evidence: list[Fault] = []
    left_out: dict[str, Refused] = {}

    def __post_init__(self) -> None:
        self._by_pair = {each.bots: each for each in self.pairings}

    @classmethod
    def new(cls, rules: BaseRules, seed: int) -> "Ladder":
        return cls(FORMAT_VERSION, rules.game, rules.as_dict(), seed, 0, {}, [])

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
        if any(fault.bot not in ladder.bots for fault in ladder.evidence):
            raise damaged(folder / name, "it has faults of a bot that it lacks")
        if not ladder.terms.keys() <= set(TERMS):
            raise damaged(folder / name, "it has terms that we do not know")
        ladder.settings()
        return ladder

    def settings(self, base: ContestSettings | None = None) -> ContestSettings:
        """With its own seed and terms."""
        terms = {name: math.inf if each == "inf" else each for name, each in self.terms.items()}
        return (base or ContestSettings()).but(seed=self.seed, **terms)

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

    def keep_evidence(self, faults: Iterable[Fault]) -> None:
        self.evidence = first_few([*self.evidence, *faults])

    def note_left_out(
        self, folder: str, entries: Collection[str], left_out: Mapping[str, LeftOut]
    ) -> None:
        """Today's intake of a folder replaces what was known of it, and of its entries."""
        self.left_out = {
            name: each
            for name, each in self.left_out.items()
            if each.folder != folder and name not in entries
        } | {name: Refused(left_out[name], folder) for name in entries if name in left_out}

    def conduct(self) -> dict[str, Floats]:
        """By bot: its faults, CPU seconds and timed decisions."""
        totals = {name: np.zeros(len(CONDUCT)) for name in self.bots}
        for pair, pairing in self._by_pair.items():
            for side, name in enumerate(pair):
                totals[name] += [getattr(pairing, field)[side] for field in CONDUCT]
        return totals

    def put(self, pairing: Pairing) -> None:
        self._by_pair[pairing.bots] = pairing

    def drop(self, name: str) -> None:
        self.bots.pop(name, None)
        self.left_out.pop(name, None)
        self.forget_results(name)

    def forget_results(self, name: str) -> None:
        self._by_pair = {pair: each for pair, each in self._by_pair.items() if name not in pair}
        self.evidence = [fault for fault in self.evidence if fault.bot != name]

    def as_document(self, pairs: Iterable[tuple[str, str]] | None = None) -> "Ladder":
        """With every pairing, or only with those of `pairs`."""
        pairs = self.pairs() if pairs is None else pairs
        pairings = [self._by_pair[pair] for pair in pairs if pair in self._by_pair]
        return msgspec.structs.replace(self, format_version=FORMAT_VERSION, pairings=pairings)

    def spec(self, name: str, folder: Path) -> Spec:
        member = self.bots[name]
        if member.is_entry:
            copy = os.path.abspath(folder / member.spec)
            with contextlib.suppress(InputError):  # A damaged copy must not keep the ladder shut.
                return parse_spec(copy)
            return Spec(copy)
        spec = parse_spec(member.spec)
        if spec.is_weights:
            spec = spec.moved_to(folder / WEIGHTS / Path(spec.source).name)
        return (
            dataclasses.replace(spec, folder=member.folder) if member.folder else spec
        ).absolute()

    def entrant(self, name: str, folder: Path) -> Entrant:
        return Entrant.pinned(self.spec(name, folder), name, self.bots[name].is_entry)
