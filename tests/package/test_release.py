"""Today's code keeps what release 0.1.0 promised. release_record.py says how it was recorded."""

import json
from pathlib import Path

import pettingzoo
import pytest
from release_record import differences, record

RELEASE = json.loads((Path(__file__).parents[1] / "samples/release_0_1.json").read_bytes())


@pytest.mark.parametrize("case", RELEASE)
def test_it_is_as_in_the_release(case):
    then, now = RELEASE[case], record(case)
    if then.get("weights") != now.get("weights"):
        pytest.skip("the bot has been retrained")
    if broken := list(differences(then, now, case)):
        pytest.fail("\n".join(broken), pytrace=False)


@pytest.mark.skipif(not hasattr(pettingzoo, "make"), reason="the registry came in PettingZoo 1.27")
@pytest.mark.parametrize(("name", "seats"), [("nopeek/no_peek-v0", 6), ("nopeek/golf-v0", 4)])
def test_pettingzoos_ids_still_build(name, seats):
    assert len(pettingzoo.make("aec", name).possible_agents) == seats


@pytest.mark.parametrize(
    ("now", "is_kept"),
    [
        ({"call": [["a", 1], ["b", 3, 0], ["c", 3, 0]], "mean": 1.0, "new": 1}, True),
        ({"call": [["a", 1], ["options", 4]], "mean": 1.0}, True),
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
