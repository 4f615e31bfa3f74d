"""A short run of benchmarks/endurance.py, and proof that its checks can fail."""

import runpy

import pytest

from core_helpers import ROOT
from nopeek_env import BatchEnv

pytestmark = pytest.mark.rules

ENDURANCE = runpy.run_path(str(ROOT / "benchmarks/endurance.py"))


def test_the_invariants_hold_under_mixed_rules():
    *_, totals = ENDURANCE["endure"](300_000, seed=1, tables=64)
    assert totals["stretches"] > 20
    assert totals["hands"] > 5_000


@pytest.mark.parametrize(
    ("field", "value", "invariant"),
    [
        ("pot", 0, "the pot is what was put in"),
        ("stock_left", 52, "unseen cards are face down"),
        ("leader", -1, "the best live hand leads"),
        ("unseen", 2**52 - 1, "no card is in two places"),
    ],
)
def test_a_corrupted_table_is_caught_and_named(field, value, invariant, monkeypatch):
    true_step = BatchEnv.step

    def corrupting_step(env, actions):
        step = true_step(env, actions)
        env._dealer.positions[field][-1] = value
        return step

    monkeypatch.setattr(BatchEnv, "step", corrupting_step)
    with pytest.raises(ENDURANCE["InvariantError"], match=f"{invariant}: not so at table"):
        list(ENDURANCE["endure"](1, seed=1, tables=64))
