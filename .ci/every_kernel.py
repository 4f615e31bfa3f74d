"""Seeded play that reaches every compiled function, for `.ci/processors` and `.ci/arm`.

every_kernel.py record FILE    play, and write down the results
every_kernel.py check FILE     play with an empty cache, and fail if a result differs or a function
                               was never compiled
"""

import gc
import importlib
import importlib.util
import json
import platform
import random
import sys
from functools import partial
from pathlib import Path

import numba
import numpy as np

sys.path.append(str(Path(__file__).parents[1] / "tests/package"))

import release_interface
import release_play
from release_play import Digests, choose
from release_record import differences

import nopeek_agents
import nopeek_env
from nopeek_env import BatchEnv, Rules, arena, load_bot, solver
from nopeek_env.golf import GolfBatchEnv
from nopeek_env.solver.values.network import ValueNetwork
from nopeek_env.solver.values.samples import Sampler

HISTORY = release_interface.SAMPLES / "history_v1.jsonl"
TINY = Rules(num_players=2, cards_per_player=2, num_ranks=4, num_suits=2)
HEADS_UP = Rules(num_players=2)
STAKES = Rules.from_preset("table_stakes", num_players=4, stack=30, min_stack=3)
BATCHES = {
    "classic": BatchEnv,
    "stakes": partial(BatchEnv, preset=STAKES),
    "golf": partial(GolfBatchEnv, holes=1, max_turns=4),
}
HAS_TRAINER = importlib.util.find_spec("torch") is not None


def search(game, observation):
    """Play a batch, and at each step search from it and start another batch there."""
    seen, chooser = Digests(), random.Random(0)
    batch, other = (
        BATCHES[game](8, observation=observation, reward=each) for each in (None, "luck_free")
    )
    step = batch.reset(seed=0)
    for seed in range(40):
        actions = choose(chooser, step.action_mask)
        later = batch.tables.after(actions)
        due = later[later.is_chance]
        seen.add(due=due.after_card(due.unseen.argmax(axis=1)).observe(observation))
        seen.add(outcomes=due.outcomes())
        seen.add(sampled=later.sample(seed).observe(observation), results=later.results)
        seen.add(nearest=batch.tables.nearest_legal(np.ones_like(actions)))
        seen.add(resumed=other.reset(seed, {"tables": batch.tables}).observation)
        seen.add(luck_free=other.step(actions).rewards)
        step = batch.step(actions)
        seen.add(**step._asdict())
    return seen.as_dict()


def session():
    seen, chooser = Digests(), random.Random(0)
    env = nopeek_env.session_env(STAKES, hands=30, ante_doubles_every=5)
    env.reset(seed=0)
    for _ in env.agent_iter():
        step, table = env.last(), env.table
        seen.add_step(step)
        seen.add(pots=table.pots, behind=table.behind, costs=list(table.costs.values()))
        env.step(None if step[2] or step[3] else int(choose(chooser, step[0]["action_mask"])[0]))
    return seen.as_dict()


def stakes_match():
    return arena.match("equity", "heuristic", STAKES, hands=80, workers=0).mean


def stakes_solution():
    return solver.solve(Rules(**TINY.as_dict() | {"stack": 8, "all_in_bet": True})).value


def crowd_solution():
    return list(solver.solve("mini_three").values)


def replay():
    return release_interface.output_of("nopeek", "replay", str(HISTORY), "--json")


def mistakes():
    return [each.cost for each in solver.exploit("caller", TINY, mistakes=3).mistakes]


def trainers_equity():
    from nopeek_agents.training.rollouts.shared_equity import SharedEquityDealer

    seen, chooser, tables = Digests(), random.Random(0), np.arange(8)
    for rules in (Rules(), Rules.from_preset("baseball")):
        dealer = SharedEquityDealer([rules], len(tables), 64, 1)
        dealer.reset(0)
        for _ in range(30):
            rows, masks = dealer.features(tables)
            dealer.play(tables, choose(chooser, masks))
            seen.add(rows=rows, rewards=dealer.collect(tables, dealer.over))
            dealer.deal(np.flatnonzero(dealer.over))
    return seen.as_dict()


def lower_bound():
    return solver.exploit("caller", TINY, exact=False, deals=1000, hands=200).exploitability


def upper_bound():
    return solver.upper_bound("caller", HEADS_UP, paths=10).upper_bound


def review():
    return [each.lost_per_hand for each in solver.review(HISTORY).players]


def value_targets():
    network = ValueNetwork(load_bot("expert").weights)
    return Sampler([Rules()], 8, 0).next_round(network).targets.sum().item()


# Networks multiply with BLAS, which rounds otherwise on another architecture.
THROUGH_BLAS = (lower_bound, upper_bound, review, value_targets)
OTHERS = (
    session,
    stakes_match,
    stakes_solution,
    crowd_solution,
    replay,
    mistakes,
    *[trainers_equity] * HAS_TRAINER,
)
CASES = {
    **{name: case for name, case in release_play.CASES.items() if name.startswith("play/")},
    **{
        f"search/{game}/{observation}": partial(search, game, observation)
        for game in BATCHES
        for observation in ("cards", "features", "compact")
    },
    **{case.__name__: case for case in (*OTHERS, *THROUGH_BLAS)},
}


def kernels():
    """All ours. Those that callers absorb as source are never compiled alone, so they stay out."""
    for package in (nopeek_env, nopeek_agents):
        folder = Path(package.__file__).parent
        for source in folder.rglob("*.py"):
            parts = source.relative_to(folder.parent).with_suffix("").parts
            if "engine.compiled" in source.read_text("utf-8") and (
                HAS_TRAINER or "training" not in parts
            ):
                importlib.import_module(".".join(parts))
    return [
        each
        for each in gc.get_objects()
        if type(each) is numba.core.registry.CPUDispatcher
        and each.__module__.startswith("nopeek_")
        and each.targetoptions.get("inline") != "always"
    ]


def check(played, machine, expected):
    target, found = numba.config.CPU_NAME, kernels()
    if machine != platform.machine():
        unlike = {case.__name__ for case in THROUGH_BLAS}
        expected = {name: expected[name] for name in played.keys() - unlike}
    faults = [*differences(expected, played, target)] + [
        f"{each.__module__}.{each.__qualname__} was never compiled: "
        "add a case that reaches it to .ci/every_kernel.py"
        for each in found
        if not each.signatures
    ]
    if faults or not found:
        sys.exit("\n".join(faults) or "no kernel was found")
    print(f"{target}: {len(found)} kernels compiled, and {len(expected)} cases play as on the host")


if __name__ == "__main__":
    mode, path = sys.argv[1:]
    played = json.loads(json.dumps({name: case() for name, case in CASES.items()}))
    if mode == "record":
        Path(path).write_text(json.dumps([platform.machine(), played]))
    else:
        check(played, *json.loads(Path(path).read_text()))
