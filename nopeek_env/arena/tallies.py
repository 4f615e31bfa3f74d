"""Boil a block's results down to sums, which add up across blocks."""

import numpy as np
from numpy.typing import ArrayLike

from nopeek_env.arena.job import Block, Job
from nopeek_env.arena.statistics import power_sums
from nopeek_env.core.engine.arrays import Floats, Ints
from nopeek_env.core.match_tables import Outcome

Tally = dict[str, Floats]

# A ladder's pairings share their deals, so their errors go together. Each keeps a total for every
# group of deals, and the spread between the groups shows that.
GROUPS = 32
CONDUCT = "faults", "seconds", "decisions"  # Every tally has these, by bot, from its `Conduct`.


def empty_tally(job: Job) -> Tally:
    bots = len(job.entrants)
    conduct = {name: np.zeros(bots) for name in CONDUCT}
    if job.session:
        # Power sums of wins, places and chips; and rotations, hands and unfinished games.
        return {"games": np.zeros((5, bots, 3)), "counts": np.zeros(3)} | conduct
    shapes = {
        "adjusted": (5, bots),  # Power sums of each bot's mean result in a rotation.
        "raw": (5, bots),
        "lead": (5, bots, bots),  # Of one bot's mean less another's.
        "versus": (5, bots, bots),  # Of the head-to-head results.
        "adjusted_hands": (5, bots),  # Of single hands' results.
        "raw_hands": (5, bots),
        "style": (len(job.scoring.styles), 2, bots),
    }
    if job.seating.kind == "match":  # Of the first bot's results in each seat.
        shapes |= dict.fromkeys(("adjusted_seats", "raw_seats"), (5, job.rules.num_players))
    return {name: np.zeros(shape) for name, shape in shapes.items()} | conduct


def rotations_in(tally: Tally) -> int:
    return int(tally["counts"][0] if "counts" in tally else tally["adjusted"][0, 0])


def tally_of(job: Job, block: Block, lineups: Ints, outcome: Outcome) -> Tally:
    if job.seating.kind == "pairing":
        return _pairing_tally(job, block, outcome)
    bots = len(job.entrants)
    rotations, tables, seats = lineups.shape
    slots = (np.arange(rotations * tables).repeat(seats) * bots) + lineups.ravel()

    def by_bot(by_seat: ArrayLike) -> Floats:
        """Totals by rotation, table and bot."""
        totals = np.bincount(slots, np.ravel(by_seat), rotations * tables * bots)
        return np.asarray(totals, np.float64).reshape(rotations, tables, bots)

    seated = by_bot(np.ones(lineups.shape))
    tally, means = {}, {}
    for name, results in (("raw", outcome.raw), ("adjusted", outcome.adjusted)):
        means[name] = by_bot(results).sum(axis=1) / seated.sum(axis=1)
        tally[name] = power_sums(means[name])
        hands = [results.ravel()[lineups.ravel() == bot] for bot in range(bots)]
        tally[f"{name}_hands"] = np.stack([power_sums(each) for each in hands], axis=1)
        if job.seating.kind == "match":
            tally[f"{name}_seats"] = power_sums(hands[0].reshape(rotations, seats))
    tally["lead"] = power_sums(means["adjusted"][:, :, None] - means["adjusted"][:, None, :])

    present, at_table = np.sign(seated), by_bot(outcome.adjusted) / np.maximum(seated, 1)
    shared = np.einsum("rti,rtj->rij", present, present)
    versus = np.einsum("rti,rtj->rij", at_table, present) / shared
    tally["versus"] = power_sums(versus if seats == 2 else versus - versus.swapaxes(1, 2))

    counts = (outcome.style[style.name] for style in job.scoring.styles)
    tally["style"] = np.array([[by_bot(part).sum(axis=(0, 1)) for part in each] for each in counts])
    return tally


def _pairing_tally(job: Job, block: Block, outcome: Outcome) -> Tally:
    """A sample is half of what the first bot wins alone, less what the second does."""
    seats = job.rules.num_players
    # By deal, the bot that is alone, and its seat.
    alone = outcome.adjusted.reshape(block.rotations, -1, seats, seats).diagonal(axis1=2, axis2=3)
    first = alone[:, 0].mean(axis=1)
    second = -first if seats == 2 else alone[:, 1].mean(axis=1)
    samples = (first - second) / 2
    deals = block.number * job.block_rotations + block.skipped + np.arange(block.rotations)
    return {
        "lead": power_sums(samples),
        "first_alone": power_sums(first),
        "second_alone": power_sums(second),
        "hands": power_sums(alone.ravel()),
        "groups": np.bincount(deals % GROUPS, samples, GROUPS).astype(np.float64),
    }
