"""Seeded play that reaches every compiled function, for `.ci/processors` and `.ci/arm`.

every_kernel.py record FILE    play, and write down the results
every_kernel.py check FILE     play with an empty cache, and fail if a result differs or if
                               `nopeek compile` leaves a function out
"""

import importlib
import json
import platform
import random
import sys
from functools import partial
from pathlib import Path

import gymnasium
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
from nopeek_env.cli import rehearsal
from nopeek_env.core.engine.compiled import KERNELS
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


def against_compiled_bots():
    seen, chooser = Digests(), random.Random(0)
    bots = ["equity", "heuristic", "maniac"]
    envs = gymnasium.make_vec("NoPeek-v0", 8, rules=STAKES, opponents=bots, reward="luck_free")
    _, info = envs.reset(seed=0)
    for _ in range(30):
        seen.add_step(step := envs.step(choose(chooser, info["action_mask"])))
        info = step[4]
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
    against_compiled_bots,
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


def compiled_for_python():
    return {
        f"{each.function.__module__}.{each.function.__qualname__}{signature}"
        for each in KERNELS.values()
        for signature in getattr(vars(each).get("dispatcher"), "signatures", ())
    }


def never_compiled():
    for package in (nopeek_env, nopeek_agents):
        folder = Path(package.__file__).parent
        for source in folder.rglob("*.py"):
            if "engine.compiled" in source.read_text("utf-8"):
                parts = source.relative_to(folder.parent).with_suffix("").parts
                importlib.import_module(".".join(parts))
    return [
        f"{each.function.__module__}.{each.function.__qualname__}"
        for each in KERNELS.values()
        if not (each.parts or "dispatcher" in vars(each))
    ]


def play():
    return json.loads(json.dumps({name: case() for name, case in CASES.items()}))


def check(machine, expected):
    for part in rehearsal.PARTS:
        rehearsal.rehearse(part)
    ahead, missed, target = compiled_for_python(), never_compiled(), numba.config.CPU_NAME
    played = play()
    if machine != platform.machine():
        unlike = {case.__name__ for case in THROUGH_BLAS}
        expected = {name: expected[name] for name in played.keys() - unlike}
    missed += compiled_for_python() - ahead
    faults = [*differences(expected, played, target)]
    faults += [f"nopeek compile leaves out {each[:200]}" for each in missed]
    if faults or not ahead:
        sys.exit("\n".join(faults) or "no kernel was found")
    print(
        f"{target}: {len(KERNELS)} kernels compiled, and {len(expected)} cases play as on the host"
    )


if __name__ == "__main__":
    mode, path = sys.argv[1:]
    if mode == "record":
        Path(path).write_text(json.dumps([platform.machine(), play()]))
    else:
        check(*json.loads(Path(path).read_text()))
