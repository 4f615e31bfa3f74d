"""Fit a value network by backward induction: `python train/expert.py --help`.

Each pass samples new hands with the network as it stands, and then fits it to recent samples.
"""

import itertools
import math
import shlex
import sys
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Annotated

import msgspec
from typer import Option

from nopeek_agents.equilibrium import EquilibriumBot
from nopeek_agents.training.kinds import check_device
from nopeek_env import Rules, arena
from nopeek_env.bots.weights import Weights, load_weights
from nopeek_env.cli.options import Json, NoPeekFlags, Seed, with_groups
from nopeek_env.cli.running import new_app, print_json, run
from nopeek_env.core.engine.threads import MAX_THREADS
from nopeek_env.core.errors import InputError, require_extra, whole_number
from nopeek_env.core.files.documents import read_document, write_document
from nopeek_env.core.files.writing import resumable
from nopeek_env.core.rules import resolve_rules
from nopeek_env.core.seeding import Purpose, check_seed, streams
from nopeek_env.solver.values import endings
from nopeek_env.solver.values.network import ValueNetwork
from nopeek_env.solver.values.samples import Sampler, Samples

OTHER_GAMES = [
    *(Rules(num_players=players) for players in (3, 4, 5, 6, 6, 6, 6, 6, 7)),
    *map(Rules.from_preset, ("five_card", "baseball", "mini")),
    *(Rules.from_preset("table_stakes", num_players=players) for players in (2, 3, 6)),
    *(Rules.from_preset("table_stakes", num_players=n, min_stack=10, stack=200) for n in (2, 4, 5)),
    Rules(num_players=2, wild_ranks="2"),
    Rules(num_players=3, bet_sizes=(1, 2, 5), max_raises=2),
    Rules(num_players=3, min_stack=10, stack=100),
    Rules(num_players=3, min_stack=10, stack=200, pot_bets=(0.5, 1.0)),
]
ROUNDS_PER_PASS = 16
PASSES_KEPT = 24
REUSE = 6  # How often a sample is fitted, on average.
LEARNING_RATE = 2e-3
LUCK_SCALE = 8.0  # Roughly the bets still to come, which equity will win a share of.
SCORINGS = 4

app = new_app()


class Recipe(msgspec.Struct):
    games: list[dict[str, object]]
    passes: int
    tables: int
    hidden: list[int]
    continues: bool  # From another network, whose targets are good from the first pass.
    threads: int
    seed: int


class Score(msgspec.Struct):
    """What `equilibrium` wins a hand from a table of `equity` bots, under the first rules."""

    passes: int
    mean: float
    ci95: tuple[float, float]


class Fit(msgspec.Struct):
    """What fit.json holds. With expert.npz it is all that a resume needs."""

    recipe: Recipe
    losses: list[float] = []
    scores: list[Score] = []
    format_version: int = 1


def fit(
    recipe: Recipe, start: Weights | None, done: int, device: str, bfloat16: bool
) -> Iterator[tuple[Weights, float]]:
    """The network and its loss, after each pass that is not `done`."""
    import torch

    from nopeek_agents.training.soap import Soap

    seeds = streams(recipe.seed, Purpose.TRAINING, recipe.threads, done).tolist()
    torch.manual_seed(seeds[0] % 2**63)
    widths = (endings.NUM_INPUTS, *recipe.hidden, endings.NUM_OUTPUTS)
    linear = [torch.nn.Linear(*pair) for pair in itertools.pairwise(widths)]
    for each, (matrix, bias) in zip(linear, start.layers if start else [], strict=False):
        each.load_state_dict({"weight": torch.tensor(matrix.T), "bias": torch.tensor(bias)})
    trunk = torch.nn.Sequential(*[part for each in linear[:-1] for part in (each, torch.nn.ReLU())])
    # A second head learns how a target moves with the luck, which soaks up most of its noise.
    value_head, luck_head = linear[-1], torch.nn.Linear(widths[-2], widths[-1])
    torch.nn.init.zeros_(luck_head.weight)
    model = torch.nn.ModuleList([trunk, value_head, luck_head]).to(device)
    optimizer = Soap(model.parameters(), LEARNING_RATE, every=128, weight_decay=0.02)
    # Ties make targets at large pots noisy, and few decisions are close there.
    importance = torch.tensor(1 / (1 + endings.POT_KNOTS / 20) ** 2, dtype=torch.float32).to(device)
    knots = torch.arange(endings.KNOTS, device=device)
    rules = [each for number, each in enumerate(recipe.games) if each not in recipe.games[:number]]
    command = shlex.join(["python", "train/expert.py", *sys.argv[1:]])

    def weights() -> Weights:
        layers = [
            (each.weight.numpy(force=True).T.copy(), each.bias.numpy(force=True).copy())
            for each in linear
        ]
        return Weights(
            layers, "relu", "no_peek", "value", "endings", endings.LAYOUT, rules, command
        )

    def loss_of(batch: list[torch.Tensor]) -> torch.Tensor:
        inputs, filled, places, targets, luck = batch
        with torch.autocast(torch.device(device).type, torch.bfloat16, bfloat16):
            hidden = trunk(inputs)
            heads = torch.stack([value_head(hidden), luck_head(hidden)], 1)
        big_bets = inputs[:, endings.FIRST_STAKES + endings.STAKES.big_bets].long()
        heads = heads.view(-1, 2, *endings.OUTPUTS)[torch.arange(len(inputs)), :, big_bets]
        values, swings = heads.float().unbind(1)
        reading = (1 - (places[:, None] - knots[:, None]).abs()).relu()
        errors = (values + LUCK_SCALE * swings * luck[:, :, None]) @ reading - targets
        filled = filled[:, :, None].float()
        live = filled.sum(1, keepdim=True)
        errors = (errors - (errors * filled).sum(1, keepdim=True) / live) * filled
        # Crowded tables swing by more, and would drown out the rest.
        weighted = errors.square() * ((importance @ reading)[:, None] / live**1.5)
        return weighted.sum((1, 2)).mean()

    games = [resolve_rules(Rules, each, {}) for each in recipe.games]
    samplers = [Sampler(games, recipe.tables, seed) for seed in seeds]
    per_pass = ROUNDS_PER_PASS * recipe.tables * recipe.threads
    minibatch, capacity = max(512, per_pass // 24), per_pass * min(recipe.passes, PASSES_KEPT)
    replay, written = list[torch.Tensor](), 0
    for number in range(done, recipe.passes):
        for samples in _sample(samplers, ValueNetwork(weights())):
            parts = [torch.from_numpy(part).to(device) for part in samples]
            replay = replay or [part.new_empty((capacity, *part.shape[1:])) for part in parts]
            rows = torch.arange(written, written + len(samples.inputs)) % capacity
            for stored, part in zip(replay, parts, strict=True):
                stored[rows] = part
            written += len(rows)
        # Early targets go stale fast, so the passes that are fitted widen as the values settle.
        recent = min(written, capacity, per_pass * (1 + number // (1 if recipe.continues else 4)))
        cooling = (1 + math.cos(math.pi * number / recipe.passes)) / 2
        rate, losses = LEARNING_RATE * cooling / (2 if recipe.continues else 1), []
        steps = max(1, REUSE * per_pass // minibatch)
        for step in range(steps):
            # A new optimizer knows nothing of the gradients, so its first steps are short.
            optimizer.param_groups[0]["lr"] = rate * ((step + 1) / steps if number == done else 1)
            picked = (written - 1 - torch.randint(recent, (minibatch,), device=device)) % capacity
            loss = loss_of([stored.index_select(0, picked) for stored in replay])
            optimizer.zero_grad()
            loss.backward()  # type: ignore[no-untyped-call]
            optimizer.step()
            losses.append(loss.detach())
        if not all(each.isfinite().all() for each in model.parameters()):
            raise InputError(f"the fit diverged in pass {number + 1}, which is not saved")
        yield weights(), float(torch.stack(losses).mean())


def _sample(samplers: list[Sampler], network: ValueNetwork) -> list[Samples]:
    def rounds(sampler: Sampler) -> list[Samples]:
        return [sampler.next_round(network) for _ in range(ROUNDS_PER_PASS)]

    with ThreadPoolExecutor(len(samplers)) as pool:
        return list(itertools.chain(*pool.map(rounds, samplers)))


def _score(weights: Weights, recipe: Recipe, passes: int, hands: int) -> Score:
    """Always on the same deals, so that scores can be compared."""
    bot, rules = EquilibriumBot(weights=weights), resolve_rules(Rules, recipe.games[0], {})
    result = arena.match(bot, "equity", rules, hands=hands, seed=recipe.seed)
    return Score(passes, result.mean, result.ci95)


def _resumed(path: Path, recipe: Recipe) -> Fit:
    stored = read_document(path, Fit, 1)
    if changed := [
        name
        for name in Recipe.__struct_fields__
        if getattr(stored.recipe, name) != getattr(recipe, name)
    ]:
        raise InputError(
            f"{path.parent} holds a fit with other {' and '.join(changed)}: run its command "
            "again, or give a new folder and --start from its expert.npz"
        )
    return stored


@app.command()
@with_groups
def train(
    out: Annotated[
        Path, Option(metavar="DIR", help="A folder for expert.npz. The same command resumes it.")
    ],
    flags: NoPeekFlags,
    passes: Annotated[int, Option(metavar="N", help="Each samples new hands and then fits.")] = 60,
    tables: Annotated[int, Option(metavar="N", help="Tables that each thread plays.")] = 1280,
    heads_up: Annotated[
        int,
        Option(metavar="N", help="With no rules given: heads-up tables for every nine others."),
    ] = 3,
    layer: Annotated[
        list[int] | None,
        Option(metavar="WIDTH", help="A hidden layer; repeatable. By default 256, 128 and 128."),
    ] = None,
    start: Annotated[
        Path | None, Option(metavar="FILE", help="Continue from this network, with its layers.")
    ] = None,
    eval_hands: Annotated[
        int, Option(metavar="N", help="Hands against `equity` for each score; 0 for none.")
    ] = 1200,
    threads: Annotated[int, Option(metavar="N", help="Threads that sample hands.")] = 1,
    device: Annotated[str, Option(metavar="NAME", help="Where torch fits: cpu, cuda.")] = "cpu",
    bfloat16: Annotated[
        bool, Option("--bfloat16", help="Fit in half precision: faster where the device has it.")
    ] = False,
    seed: Seed = 0,
    as_json: Json = False,
) -> None:
    """Fit a value network, as `expert` and `equilibrium` use, for some rules or for many."""
    require_extra("train", "torch", "threadpoolctl")
    import torch
    from threadpoolctl import threadpool_limits

    whole_number("--passes", passes, 1, 100_000)
    whole_number("--heads-up", heads_up, 1, 1000)
    whole_number("--eval-hands", eval_hands, 0, 10**9)
    whole_number("--threads", threads, 1, MAX_THREADS)
    games = [Rules(num_players=2)] * math.ceil(heads_up * len(OTHER_GAMES) / 9) + OTHER_GAMES
    games = [flags.no_peek()] if flags.are_given else games
    whole_number("--tables", tables, 12, 16_384)
    hidden = [whole_number("--layer", width, 1, 2048) for width in layer or (256, 128, 128)]
    weights = ValueNetwork(load_weights(start)).weights if start else None
    if weights:
        hidden = [len(bias) for _, bias in weights.layers[:-1]]
    whole_number("the number of layers", len(hidden), 1, 4)
    check_seed(seed)
    device = check_device(device)
    fields = msgspec.json.decode(msgspec.json.encode([each.as_dict() for each in games]))
    recipe = Recipe(fields, passes, tables, hidden, bool(start), threads, seed)
    path, record = out / "expert.npz", out / "fit.json"
    torch.set_num_threads(1)
    with resumable(out, record.name, "a fit"), threadpool_limits(1):
        state = _resumed(record, recipe) if record.exists() else Fit(recipe)
        weights = ValueNetwork(load_weights(path)).weights if state.losses else weights
        write_document(record, state)
        for fitted, loss in fit(recipe, weights, len(state.losses), device, bfloat16):
            state.losses.append(loss)
            done = len(state.losses)
            line = f"pass {done} of {passes}: loss {loss:.4f}"
            if eval_hands and done * SCORINGS % passes < SCORINGS:
                state.scores.append(score := _score(fitted, recipe, done, eval_hands))
                line += f", {score.mean:+.3f} ± {score.ci95[1] - score.mean:.3f} against equity"
            fitted.save(path)
            write_document(record, state)
            print(line, file=sys.stderr)
    if as_json:
        scores = msgspec.to_builtins(state.scores)
        print_json({"weights": str(path), "losses": state.losses, "scores": scores})


if __name__ == "__main__":
    run(app)
