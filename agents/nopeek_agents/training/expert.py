"""Fit the expert's value network by backward induction. The command is train/expert.py.

Each pass plays some hands a challenge at a time. The target for a position before a challenge
is the searched value of the round that follows it, with the luck of the cards taken out. So
true values work back from the ends of hands, a round a pass.
"""

import itertools
import math
import shlex
import sys
from pathlib import Path
from typing import Annotated, NamedTuple

import numpy as np
from typer import Option

from nopeek_agents.expert import backups, leaves
from nopeek_env import Rules
from nopeek_env.bots.weights import Weights
from nopeek_env.cli.options import Seed
from nopeek_env.cli.running import new_app, run
from nopeek_env.core.arrays import NOBODY, Float32s, Floats, Ints
from nopeek_env.core.errors import require_extra, whole_number
from nopeek_env.core.files import claim_folder
from nopeek_env.core.seeding import check_seed
from nopeek_env.games.no_peek.dealer import Dealer
from nopeek_env.games.no_peek.engine.position import MAX_PLAYERS

# Heads-up comes thrice: its edges are the finest, and its samples the cheapest.
GAMES = [
    *(Rules(num_players=players) for players in (2, 2, 2, 3, 4, 5, 6, 6, 7)),
    *map(Rules.from_preset, ("five_card", "baseball", "mini")),
]
HIDDEN = (192, 128)
RUN_OUTS = 4096
ROUNDS_PER_PASS = 16
MINIBATCH = 512
REUSE = 10  # How often a sample is fitted, on average.
LEARNING_RATE = 2e-3
LUCK_SCALE = 8.0  # Roughly the bets still to come, which equity will win a share of.
KNOTS = len(leaves.POT_KNOTS)

app = new_app()


class Samples(NamedTuple):
    """Endings of betting rounds, and what the challenge after each led to."""

    inputs: Float32s
    seats: Ints  # By slot.
    targets: Floats  # By seat and pot, or by slot and pot once complete.
    luck: Floats  # How the challenge changed each equity: zero on average.

    def by_slot(self) -> "Samples":
        targets = np.take_along_axis(self.targets, self.seats[:, :, None], axis=1)
        luck = np.take_along_axis(self.luck, self.seats, axis=1)
        return self._replace(targets=targets.astype(np.float32), luck=luck.astype(np.float32))


class Sampler:
    """Plays hands on, folding players at random so that every kind of ending is met."""

    def __init__(self, tables: int, seed: int) -> None:
        self._dealer = Dealer(GAMES, tables)
        self._dealer.reset(seed)
        self._generator = np.random.default_rng(seed)
        self._due = self._turn_cards(leaves.describe(self._dealer.positions, RUN_OUTS))

    def next_round(self, weights: Weights) -> Samples:
        """Complete the samples begun a round ago, and begin the next."""
        dealer, due = self._dealer, self._due
        going_on = np.flatnonzero(~dealer.over)
        dealer.deal(np.flatnonzero(dealer.over))
        endings = leaves.describe(dealer.positions, RUN_OUTS)
        premiums = leaves.premiums(endings, weights.forward(endings.inputs))

        later = np.zeros((len(going_on), MAX_PLAYERS, KNOTS))
        positions, row_of = dealer.positions.take(going_on), endings.row_of[going_on]
        backups.add_round_premiums(positions, row_of, endings.equities, premiums, later)
        due.targets[going_on] += later
        self._due = self._turn_cards(endings)
        return due.by_slot()

    def _turn_cards(self, endings: leaves.Leaves) -> Samples:
        dealer, survivors = self._dealer, self._survivors(endings)
        rows = endings.row_of[dealer.every_table, survivors]
        targets, turned = (
            np.zeros((len(rows), MAX_PLAYERS, KNOTS)),
            np.empty((len(rows), MAX_PLAYERS)),
        )
        backups.play_next_challenge(dealer.positions, dealer.deals, survivors, targets, turned)
        luck = turned - endings.equities[rows]
        return Samples(endings.inputs[rows], endings.seats[rows], targets, luck)

    def _survivors(self, endings: leaves.Leaves) -> Ints:
        """Weak hands fold most often, and two players always stay."""
        live = self._dealer.positions["live"].astype(np.int64)
        is_live = live[:, None] >> np.arange(MAX_PLAYERS) & 1 == 1
        equities = endings.equities[endings.row_of[self._dealer.every_table, live]]
        fair_shares = equities * is_live.sum(axis=1, keepdims=True)
        tightness = self._generator.random((len(live), 1)) ** 2
        fold_chances = 0.02 + tightness * np.clip(1.2 - fair_shares, 0.05, 0.9)
        resolve = np.where(is_live, self._generator.random(is_live.shape) - fold_chances, -np.inf)
        stays = (resolve > 0) | (resolve >= np.sort(resolve, axis=1)[:, -2:-1])
        survivors: Ints = stays @ (1 << np.arange(MAX_PLAYERS))
        return survivors


def fit(passes: int, tables: int, seed: int, folder: Path, command: str) -> None:
    import torch
    from rich.console import Console
    from rich.progress import track

    from nopeek_agents.training.networks import copy_layers

    torch.manual_seed(seed % 2**63)
    widths = (leaves.NUM_INPUTS, *HIDDEN, leaves.NUM_OUTPUTS)
    linear = [torch.nn.Linear(*pair) for pair in itertools.pairwise(widths)]
    trunk = torch.nn.Sequential(*[part for each in linear[:-1] for part in (each, torch.nn.ReLU())])
    # A second head learns how a target moves with the luck, which soaks up most of its noise.
    value_head, luck_head = linear[-1], torch.nn.Linear(*widths[-2:])
    network = torch.nn.ModuleList([trunk, value_head, luck_head])
    optimizer = torch.optim.AdamW(network.parameters(), weight_decay=0.05, fused=True)
    # Ties make targets at large pots noisy, and few decisions are close there.
    importance = torch.from_numpy(1 / (1 + leaves.POT_KNOTS / 20) ** 2).float()
    rules = [each.as_dict() for each in dict.fromkeys(GAMES)]

    def weights() -> Weights:
        layers = copy_layers(linear)
        return Weights(layers, "relu", "no_peek", "value", "endings", leaves.LAYOUT, rules, command)

    sampler, console = Sampler(tables, seed), Console(stderr=True, highlight=False)
    recent: list[Samples] = []
    for number in track(range(passes), "Fitting", console=console):
        current = weights()
        recent += [sampler.next_round(current) for _ in range(ROUNDS_PER_PASS)]
        # Early targets go stale fast, so the window widens as the values settle.
        recent = recent[-ROUNDS_PER_PASS * min(1 + number // 3, 40) :]
        inputs, seats, targets, luck = (
            torch.from_numpy(np.concatenate(part)) for part in zip(*recent, strict=True)
        )
        optimizer.param_groups[0]["lr"] = (
            LEARNING_RATE * (1 + math.cos(math.pi * number / passes)) / 2
        )
        losses = []
        for _ in range(max(1, REUSE * ROUNDS_PER_PASS * tables // MINIBATCH)):
            picked = torch.randint(len(inputs), (MINIBATCH,))
            filled = (seats[picked] != NOBODY).float()[:, :, None]
            hidden, shape = trunk(inputs[picked]), (MINIBATCH, MAX_PLAYERS, KNOTS)
            swings = LUCK_SCALE * luck_head(hidden).view(shape) * luck[picked, :, None]
            errors = value_head(hidden).view(shape) + swings - targets[picked]
            live = filled.sum(1, keepdim=True)
            errors = (errors - (errors * filled).sum(1, keepdim=True) / live) * filled
            # Crowded tables swing by more, and would drown out the rest.
            loss = (errors.square() * importance / live.square()).sum((1, 2)).mean()
            optimizer.zero_grad()
            loss.backward()
            optimizer.step()
            losses.append(loss.item())
        weights().save(folder / "expert.npz")
        console.print(f"pass {number + 1}: loss {np.mean(losses):.4f}")


@app.command()
def train(
    out: Annotated[Path, Option(metavar="DIR", help="A new or empty folder, for expert.npz.")],
    passes: Annotated[int, Option(metavar="N", help="Each samples new hands, then fits.")] = 60,
    tables: Annotated[int, Option(metavar="N", help="Tables played at once.")] = 1280,
    seed: Seed = 0,
) -> None:
    """Fit the value network of the `expert` bot."""
    require_extra("train", "torch", "threadpoolctl")
    import torch
    from threadpoolctl import threadpool_limits

    whole_number("--passes", passes, 1, 100_000)
    whole_number("--tables", tables, len(GAMES), 16_384)
    check_seed(seed)
    claim_folder(out)
    torch.set_num_threads(1)
    with threadpool_limits(1):
        fit(passes, tables, seed, out, shlex.join(["python", "train/expert.py", *sys.argv[1:]]))


def main() -> None:
    run(app)
