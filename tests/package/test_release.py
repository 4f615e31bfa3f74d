"""Today's code keeps what each release promised. release_record.py says how that was recorded."""

import json
import re
from pathlib import Path

import numpy as np
import pettingzoo
import pytest
from release_record import differences, record

SAMPLES = Path(__file__).parents[1] / "samples"
RELEASES = [json.loads(each.read_bytes()) for each in SAMPLES.glob("release_*.json")]
# Deliberate breaks, by case. CHANGELOG.md has the upgrade step for each.
BREAKS = {
    "flags/nopeek-train": ["--entropy"],
    "exact/review": ["costs > 1", "costs > 2"],
    "names/nopeek_env.solver": ["upper_bound > call"],
    **{f"play/golf/{rules}/bots": ["heuristic"] for rules in ("last_turns", "two_holes")},
}
# What a release may improve: No Peek's sampled equities and all that follows, and trained bots.
IMPROVED = re.compile(
    "|".join(
        [
            r"\w+/no_peek/\w+/\w+ > features, \w+ > (\S*observation\S*|info.final_obs) was",
            r"\w+/no_peek/\w+/\w+ > \w+, luck_free > rewards? was",
            r"\w+/(no_peek/\w+|\w+_stakes|short_stacks|wild)/next_step",  # Against `equity`.
            r"play/no_peek/\w+/(bots > equity|equity > (batch|single|features)) was",
            r"play/match/classic",
            r"play/(match/wild|tournament/\w+) > (?!.*raw).*(mean|ci95|seats)",
            r"play/network/\w+ > (weights|network's actions) was",
        ]
    )
)


@pytest.mark.parametrize("case", sorted({case for each in RELEASES for case in each}))
def test_it_is_as_in_every_release(case):
    now = record(case)
    found = {each for then in RELEASES for each in differences(then.get(case, {}), now, case)}
    changed = {re.sub(" (was .*|is gone)", "", each) for each in found if not IMPROVED.match(each)}
    assert changed == {f"{case} > {each}" for each in BREAKS.get(case, ())}, found


@pytest.mark.skipif(np.__version__.startswith("1."), reason="NumPy 1 cannot unpickle 2's arrays")
def test_a_released_runs_model_loads_with_its_optimiser_and_learns_on():
    from sb3_contrib import MaskablePPO

    from nopeek_env.envs.sb3 import NoPeekVecEnv

    envs = NoPeekVecEnv(8, "mini", opponents="caller", observation="compact")
    model = MaskablePPO.load(SAMPLES / "model_0_2.zip", envs)
    before = model.policy.parameters_to_vector()
    assert type(model.policy.optimizer).__name__ == "Soap"
    assert model.policy.optimizer.state
    assert (model.learn(64).policy.parameters_to_vector() != before).any()


@pytest.mark.skipif(not hasattr(pettingzoo, "make"), reason="the registry came in PettingZoo 1.27")
@pytest.mark.parametrize(("name", "seats"), [("nopeek/no_peek-v0", 6), ("nopeek/golf-v0", 4)])
def test_pettingzoos_ids_still_build(name, seats):
    assert len(pettingzoo.make("aec", name).possible_agents) == seats


@pytest.mark.parametrize(
    ("now", "is_kept"),
    [
        ({"call": [["a", 1], ["b", 3, 0], ["c", 3, 0]], "mean": 1.0, "new": 1}, True),
        ({"call": [["a", 1], ["b", 3, 0], ["options", 4]], "mean": 1.0}, True),
        ({"call": [["a", 1], ["options", 4]], "mean": 1.0}, False),
        ({"call": [["a", 1], ["b", 3, 0]]}, False),
        ({"call": [["a", 1], ["b", 3, 0]], "mean": 1.000001}, False),
        ({"call": [["a", 1]], "mean": 1.0}, False),
        ({"call": [["a", 3], ["b", 3, 0]], "mean": 1.0}, False),
        ({"call": [["z", 1], ["b", 3, 0]], "mean": 1.0}, False),
        ({"call": [["a", 1], ["b", 3, 1]], "mean": 1.0}, False),
        ({"call": [["a", 1], ["b", 3, 0], ["c", 3]], "mean": 1.0}, False),
    ],
)
def test_the_comparison_allows_additions_and_nothing_else(now, is_kept):
    then = {"case": {"call": [["a", 1], ["b", 3, 0]], "mean": 1.0}}
    assert (not list(differences(then, {"case": now}, ""))) == is_kept
