"""A run that release 0.2.0 began goes on against stronger shipped bots, and says so."""

import warnings

import pytest

from nopeek_agents.training import Settings, train
from nopeek_env import arena
from nopeek_env.bots.runs import kept
from table_helpers import nopeek
from training_helpers import tiny
from upgrade_helpers import command_in, upgrade_trained_bots, work_beside_samples


@pytest.fixture(autouse=True)
def _after_an_upgrade(tmp_path, monkeypatch):
    work_beside_samples(tmp_path, monkeypatch)
    upgrade_trained_bots(monkeypatch)


def resume(out, **settings):
    """The result, and all that the run warned of."""
    with warnings.catch_warnings(record=True, action="always") as caught:
        result = train(Settings(resume=True, out=out, progress=False, **settings))
    return result, [str(each.message) for each in caught]


def test_a_run_on_a_ladder_resumes_and_joins_it_after_the_replay():
    asked = {"ladder": "ppo_ladder", "opponents": "ladder,expert,equilibrium"}
    result, said = resume("training_on_ladder", **asked)
    assert (result.steps, result.entered) == (1024, None)
    assert "the bots 'ppo', 'expert' and 'equilibrium' have changed since the run" in said[0]
    (before,) = (each for each in said if each.startswith("before this run can join"))
    assert nopeek(*command_in(before), "--workers", 0).status == 0
    assert resume("training_on_ladder", **asked)[0].entered == "training_on_ladder@1024"


def test_a_new_run_is_refused_before_it_trains_on_a_ladder_that_needs_a_replay():
    with pytest.raises(ValueError, match="nopeek ladder ppo_ladder --replay"):
        train(tiny("run", preset=None, ladder="ppo_ladder"))
    assert len(arena.ladder("ppo_ladder").ratings) == 2


def test_a_run_from_ppo_resumes_even_before_its_first_checkpoint():
    result, said = resume("training_from_ppo")
    assert result.steps == 1024
    assert "have changed since the run" in said[0]


def test_scores_against_the_old_yardstick_do_not_choose_the_policy(monkeypatch):
    train(tiny("run", opponents="caller", yardstick="ppo", max_rounds=2))
    assert not any("changed" in each for each in resume("run", max_rounds=0)[1])
    old = resume("run", max_rounds=0)[0].history
    monkeypatch.setattr(
        "nopeek_agents.ppo.PPOBot.act_batch", lambda _, tables: tables.action_mask.argmax(axis=1)
    )
    result, said = resume("run")
    assert "scored again" in said[0]
    rescored, latest = (each for each in result.history if "judges" in each)
    assert rescored["steps"] == kept(old)["steps"]
    assert rescored["score"] != kept(old)["score"]
    assert kept(result.history) in (rescored, latest)
