"""Fit a value network by backward induction: `python train/expert.py --help`.

Each pass samples new hands with the network as it stands, and then fits it to recent samples.
"""

import itertools
import math
import os
import shlex
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Annotated, NamedTuple

from typer import Option

from nopeek_agents.training.kinds import check_device
from nopeek_env import Rules
from nopeek_env.bots.weights import Weights, load_weights
from nopeek_env.cli.options import Json, Seed
from nopeek_env.cli.running import new_app, print_json, run
from nopeek_env.core.display.progress import Progress, showing_progress
from nopeek_env.core.engine.arrays import NOBODY
from nopeek_env.core.engine.threads import MAX_THREADS
from nopeek_env.core.errors import InputError, require_extra, whole_number
from nopeek_env.core.files.writing import holding
from nopeek_env.core.seeding import Purpose, check_seed, streams
from nopeek_env.games.no_peek.engine.position import MAX_PLAYERS
from nopeek_env.solver.values import endings
from nopeek_env.solver.values.network import ValueNetwork
from nopeek_env.solver.values.samples import KNOTS, Sampler, Samples

OTHER_GAMES = [
    *(Rules(num_players=players) for players in (3, 4, 5, 6, 6, 7)),
    *map(Rules.from_preset, ("five_card", "baseball", "mini")),
]
ROUNDS_PER_PASS = 16
PASSES_KEPT = 40
REUSE = 10  # How often a sample is fitted, on average.
LEARNING_RATE = 2e-3
LUCK_SCALE = 8.0  # Roughly the bets still to come, which equity will win a share of.

app = new_app()


class Recipe(NamedTuple):
    passes: int
    tables: int
    heads_up: int
    hidden: list[int]
    start: Weights | None
    threads: int
    device: str
    seed: int


def fit(recipe: Recipe, path: Path, command: str, show: Progress) -> list[float]:
    """Saves the network after each pass, and returns their losses."""
    import torch

    torch.manual_seed(recipe.seed % 2**63)
    widths = (endings.NUM_INPUTS, *recipe.hidden, endings.NUM_OUTPUTS)
    linear = [torch.nn.Linear(*pair) for pair in itertools.pairwise(widths)]
    for each, (matrix, bias) in zip(
        linear, recipe.start.layers if recipe.start else [], strict=False
    ):
        each.load_state_dict({"weight": torch.tensor(matrix.T), "bias": torch.tensor(bias)})
    trunk = torch.nn.Sequential(*[part for each in linear[:-1] for part in (each, torch.nn.ReLU())])
    # A second head learns how a target moves with the luck, which soaks up most of its noise.
    value_head, luck_head = linear[-1], torch.nn.Linear(widths[-2], widths[-1])
    model = torch.nn.ModuleList([trunk, value_head, luck_head]).to(recipe.device)
    optimizer = torch.optim.AdamW(model.parameters(), weight_decay=0.05, fused=True)
    # Ties make targets at large pots noisy, and few decisions are close there.
    importance = torch.from_numpy(1 / (1 + endings.POT_KNOTS / 20) ** 2).float().to(recipe.device)
    games = [Rules(num_players=2)] * recipe.heads_up + OTHER_GAMES
    rules = [each.as_dict() for each in dict.fromkeys(games)]

    def weights() -> Weights:
        layers = [
            (each.weight.numpy(force=True).T.copy(), each.bias.numpy(force=True).copy())
            for each in linear
        ]
        return Weights(
            layers, "relu", "no_peek", "value", "endings", endings.LAYOUT, rules, command
        )

    def loss_of(batch: list[torch.Tensor]) -> torch.Tensor:
        inputs, seats, targets, luck = batch
        filled = (seats != NOBODY).float()[:, :, None]
        hidden, shape = trunk(inputs), (-1, MAX_PLAYERS, KNOTS)
        swings = LUCK_SCALE * luck_head(hidden).view(shape) * luck[:, :, None]
        errors = value_head(hidden).view(shape) + swings - targets
        live = filled.sum(1, keepdim=True)
        errors = (errors - (errors * filled).sum(1, keepdim=True) / live) * filled
        # Crowded tables swing by more, and would drown out the rest.
        loss: torch.Tensor = (errors.square() * importance / live.square()).sum((1, 2)).mean()
        return loss

    seeds = streams(recipe.seed, Purpose.TRAINING, recipe.threads).tolist()
    samplers = [Sampler(games, recipe.tables, seed) for seed in seeds]
    per_pass = ROUNDS_PER_PASS * recipe.tables * recipe.threads
    minibatch, capacity = max(512, per_pass // 64), per_pass * _window(recipe.passes - 1, recipe)
    replay, written = list[torch.Tensor](), 0
    by_pass: list[float] = []
    for number in range(recipe.passes):
        show("Fitting", number / recipe.passes)
        for samples in _sample(samplers, ValueNetwork(weights())):
            parts = [torch.from_numpy(part).to(recipe.device) for part in samples]
            replay = replay or [part.new_empty((capacity, *part.shape[1:])) for part in parts]
            for stored, part in zip(replay, parts, strict=True):
                stored[written % capacity :][: len(part)] = part
            written += recipe.tables
        cooling = (1 + math.cos(math.pi * number / recipe.passes)) / 2
        optimizer.param_groups[0]["lr"] = LEARNING_RATE * cooling / (2 if recipe.start else 1)
        losses = []
        for _ in range(max(1, REUSE * per_pass // minibatch)):
            recent = per_pass * _window(number, recipe)
            ages = torch.randint(recent, (minibatch,), device=recipe.device)
            picked = (written - 1 - ages) % capacity
            loss = loss_of([stored[picked] for stored in replay])
            optimizer.zero_grad()
            loss.backward()  # type: ignore[no-untyped-call]
            optimizer.step()
            losses.append(loss.detach())
        by_pass.append(float(torch.stack(losses).mean()))
        if not all(each.isfinite().all() for each in model.parameters()):
            raise InputError(f"the fit diverged in pass {number + 1}, which is not saved")
        weights().save(path)
        print(f"pass {number + 1}: loss {by_pass[-1]:.4f}", file=sys.stderr)
    return by_pass


def _window(number: int, recipe: Recipe) -> int:
    """The passes to fit on. Early targets go stale fast, so it widens as the values settle."""
    return min(1 + number // (1 if recipe.start else 3), PASSES_KEPT)


def _sample(samplers: list[Sampler], network: ValueNetwork) -> list[Samples]:
    def rounds(sampler: Sampler) -> list[Samples]:
        return [sampler.next_round(network) for _ in range(ROUNDS_PER_PASS)]

    with ThreadPoolExecutor(len(samplers)) as pool:
        return list(itertools.chain(*pool.map(rounds, samplers)))


@app.command()
def train(
    out: Annotated[Path, Option(metavar="DIR", help="A new or empty folder, for expert.npz.")],
    passes: Annotated[int, Option(metavar="N", help="Each samples new hands and then fits.")] = 60,
    tables: Annotated[int, Option(metavar="N", help="Tables that each thread plays.")] = 1280,
    heads_up: Annotated[
        int, Option(metavar="N", help="Heads-up tables for every nine of other games.")
    ] = 3,
    layer: Annotated[
        list[int] | None,
        Option(metavar="WIDTH", help="A hidden layer; repeatable. By default 192 and 128."),
    ] = None,
    start: Annotated[
        Path | None, Option(metavar="FILE", help="Continue from this network, with its layers.")
    ] = None,
    threads: Annotated[int, Option(metavar="N", help="Threads that sample hands.")] = 1,
    device: Annotated[str, Option(metavar="NAME", help="Where torch fits: cpu, cuda.")] = "cpu",
    seed: Seed = 0,
    as_json: Json = False,
) -> None:
    """Fit a value network, as `expert` and `equilibrium` use."""
    require_extra("train", "torch", "threadpoolctl")
    import torch
    from threadpoolctl import threadpool_limits

    whole_number("--passes", passes, 1, 100_000)
    whole_number("--heads-up", heads_up, 1, 1000)
    whole_number("--tables", tables, heads_up + len(OTHER_GAMES), 16_384)
    whole_number("--threads", threads, 1, MAX_THREADS)
    hidden = [whole_number("--layer", width, 1, 2048) for width in layer or (192, 128)]
    first = ValueNetwork(load_weights(Path(os.path.expanduser(start)))).weights if start else None
    if first:
        hidden = [len(bias) for _, bias in first.layers[:-1]]
    whole_number("the number of layers", len(hidden), 1, 4)
    check_seed(seed)
    device = check_device(device)
    path = Path(os.path.expanduser(out), "expert.npz")
    recipe = Recipe(passes, tables, heads_up, hidden, first, threads, device, seed)
    torch.set_num_threads(1)
    command = shlex.join(["python", "train/expert.py", *sys.argv[1:]])
    with holding(path.parent), threadpool_limits(1), showing_progress(True) as show:
        losses = fit(recipe, path, command, show)
    if as_json:
        print_json({"weights": str(path), "losses": losses})


if __name__ == "__main__":
    run(app)
