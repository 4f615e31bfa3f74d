"""`nopeek runs`, what a run leaves for it, and the recipe for `cards`."""

import csv
import json

import numpy as np
import pytest
import torch

from command_helpers import nopeek
from core_helpers import SAMPLES, decision_points
from nopeek_agents.training import Settings, train
from nopeek_agents.training.seat_network import SeatNetwork
from nopeek_env import BatchEnv, Rules, Tables, arena, load_bot, split_observation
from nopeek_env.arena.comparing_runs import estimate
from training_helpers import learnt, tiny


@pytest.mark.parametrize("seeds", [(2, 2), (3, 3), (2, 6), (10, 10)])
@pytest.mark.parametrize(("of_seeds", "of_cards"), [(1, 0.1), (0.02, 1), (0.3, 1)])
def test_intervals_cover_the_truth_whether_seeds_or_cards_vary_more(seeds, of_seeds, of_cards):
    normal, covered = np.random.default_rng(0).normal, []
    for _ in range(600):
        shared = normal(0, of_cards, 20)
        a, b = (
            shared
            + normal(0, of_cards / 2, 20)
            + normal(0, of_seeds, (count, 1))
            + normal(0, of_cards / 2, (count, 20))
            for count in seeds
        )
        covered.append([low < 0 < high for _, (low, high) in (estimate(a), estimate(a, b))])
    assert min(np.mean(covered, axis=0)) > 0.91
    assert seeds != (10, 10) or max(np.mean(covered, axis=0)) < 0.99


def test_settings_are_scored_seed_by_seed_on_the_same_deals(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    train(tiny("a", steps=1024, seeds=2, final_hands=20, baselines="caller"))
    train(tiny("b", steps=1024, seeds=2, gae_lambda=0.1))
    train(tiny("lone", steps=1024))
    words = ["runs", "a", "b", "lone", "--hands", "200", "--workers", "0", "--plot", "both.svg"]
    found = json.loads(nopeek(*words, "--json").stdout)
    a, b, lone = found["runs"]
    assert (a["seeds"], lone["seeds"], lone["ci95"]) == (2, 1, None)
    assert lone["mean"] == a["by_seed"][0]["mean"]
    assert a["mean"] == pytest.approx(np.mean([each["mean"] for each in a["by_seed"]]))
    gap, unknown, _ = found["differences"]
    assert gap["ci95"][0] < gap["mean"] == pytest.approx(a["mean"] - b["mean"])
    assert (unknown["ci95"], found["settings"]) == (None, {"gae_lambda": [0.75, 0.1, 0.75]})
    assert "cannot tell settings apart" in nopeek(*words).stdout
    assert "mean of 2 seeds" in (tmp_path / "both.svg").read_text()

    for folder in (tmp_path / "a", tmp_path / "a/seed-1"):
        report = json.loads((folder / "report.json").read_text())
        (point,) = csv.DictReader((folder / "curve.csv").read_text("utf-8-sig").splitlines())
        assert float(point["score"]) == report["history"][0]["score"]
        assert (folder / report["policy"]).is_file()
        assert report["baselines"][0]["opponent"] == "caller"

    with pytest.raises(ValueError, match="different rules"):
        arena.compare_runs(["a", SAMPLES / "golf_training_v1"])
    with pytest.raises(ValueError, match="each once"):
        arena.compare_runs(["a", "./a"])


@pytest.mark.parametrize("run", ["training_v1", "golf_training_v1", "training_v2"])
def test_a_released_run_is_scored(run):
    assert arena.compare_runs(SAMPLES / run, hands=40).runs[0].seeds == 1


def test_the_seat_network_shares_weights_among_seats_and_ignores_suits_names():
    torch.manual_seed(0)
    rules = Rules.from_preset("table_stakes", num_players=4)
    rows = torch.tensor(Tables.of(decision_points(rules, tables=4, steps=12)).observe())
    network = SeatNetwork(BatchEnv(1, rules).observation_space, rules.as_dict())
    for layer in network.strengths[::2]:  # So that an untrained one tells hands apart.
        layer.weight.data *= 8
    equities, renamed, moved = network.equities(rows), rows.clone(), rows.clone()
    assert equities[equities > 0.01].std() > 0.05
    showing = split_observation(renamed, "cards", rules)["seats.showing"]
    showing[:] = showing.roll(13, -1)
    torch.testing.assert_close(network(renamed), network(rows))
    for name, field in split_observation(moved, "cards", rules).items():
        field[:] = field.roll(name.startswith("seats.") * 1, 1 if field.ndim > 1 else 0)
    torch.testing.assert_close(network.equities(moved), equities.roll(1, 1))


def test_a_run_on_cards_learns_equity_resumes_and_leaves_a_bot(tmp_path):
    cards = {"observation": "cards", "tables": 256, "steps": 16_384, "checkpoint_steps": 8192}
    cards |= {"batch_size": 2048}
    train(tiny(tmp_path / "cut", max_rounds=1, **cards))
    run = train(Settings(resume=True, out=tmp_path / "cut"))
    train(tiny(tmp_path / "whole", **cards))
    np.testing.assert_equal(learnt(tmp_path / "cut"), learnt(tmp_path / "whole"))

    tables = Tables.of(decision_points(Rules.from_preset("mini"), tables=20, steps=10))
    assert run.policy.name == "policy.onnx"
    assert (load_bot(run.folder).act_batch(tables) == run.bot.act_batch(tables)).mean() > 0.98
    predicted = run.model.policy.features_extractor.equities(torch.tensor(tables.observe()))
    true = tables.equity(2000)[np.arange(len(tables)), tables.to_act]
    assert np.corrcoef(predicted[:, 0].detach(), true)[0, 1] > 0.7
    assert Settings(init=run.folder, preset="mini").network == "seats"
    assert Settings(observation="cards", game="golf").network == "mlp"
