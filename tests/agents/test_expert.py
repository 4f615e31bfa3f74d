"""The expert's network earns its keep, and its trainer makes a bot that works."""

import dataclasses
import json
import re
import runpy
import shutil
from pathlib import Path

import numpy as np
import pytest

from core_helpers import MIXES, ROOT, SAMPLES, decision_points, search
from nopeek_agents.equilibrium import EquilibriumBot
from nopeek_agents.expert import ExpertBot
from nopeek_env import Action, Rules, Tables, arena, load_bot
from nopeek_env.bots.weights import Weights, load_weights
from nopeek_env.core.errors import InputError
from nopeek_env.solver import endgame
from nopeek_env.solver.exact.solving import Solver
from nopeek_env.solver.values.network import ValueNetwork

pytestmark = pytest.mark.filterwarnings("ignore::nopeek_env.bots.policy.UntrainedRulesWarning")


def test_in_a_crowd_the_expert_does_not_leave_the_betting_to_others():
    tables = Tables.of([each for each in decision_points(Rules(), 300, 30) if each.to_call == 0])
    fair_shares = tables.equity(4096)[np.arange(len(tables)), tables.to_act] * tables.live.sum(1)
    ahead = (fair_shares > 1.1) & (tables.live.sum(1) > 2)
    assert ahead.sum() > 20
    assert (load_bot("expert").act_batch(tables)[ahead] == Action.BET).mean() > 0.8


def test_the_expert_plays_endgames_as_the_solver_does():
    tables = Tables.of(decision_points(Rules(2), tables=40, steps=40))
    _, solved, best = endgame(tables)
    assert 0 < solved.sum() < len(tables)
    assert load_bot("expert").act_batch(tables)[solved].tolist() == best[solved].tolist()


@pytest.mark.rules
@pytest.mark.parametrize(
    "rules", [*MIXES.values(), Rules(7, max_raises=20, bet_sizes=(1, 2, 3, 500), split_ties=True)]
)
def test_the_expert_plays_legally_under_any_rules(rules):
    tables = decision_points(rules, tables=6)
    actions = load_bot("expert").act_batch(Tables.of(tables))
    assert all(action in table.legal_actions for table, action in zip(tables, actions, strict=True))


def blank_weights():
    shipped = load_bot("expert").weights
    zeros = [(0 * matrix, 0 * bias) for matrix, bias in shipped.layers]
    return dataclasses.replace(shipped, layers=zeros)


@pytest.fixture
def solved_mini(monkeypatch):
    """Tables and their exact values, with the solver then switched off."""
    tables = Tables.of(decision_points(MIXES["mini"], tables=60, steps=25))
    exact = endgame(tables, budget=1e6).values
    monkeypatch.setattr("nopeek_env.solver.values.network.SMALL_GAME_WORK", -1)
    monkeypatch.setattr("nopeek_env.solver.values.network.shared_solver", Solver)
    return tables, exact


def chips_lost(bot, tables, exact):
    return (exact.max(axis=1) - exact[np.arange(len(tables)), bot.act_batch(tables)]).sum()


def test_the_network_halves_what_the_search_loses_without_it(solved_mini):
    without = chips_lost(ExpertBot(weights=blank_weights()), *solved_mini)
    assert chips_lost(load_bot("expert"), *solved_mini) < without / 2


def test_play_outs_correct_a_poor_network(solved_mini):
    tables, exact = solved_mini
    tables, exact = tables[:300], exact[:300]
    shallow, deep = (EquilibriumBot(weights=blank_weights(), play_outs=n) for n in (0, 256))
    assert chips_lost(deep, tables, exact) < chips_lost(shallow, tables, exact)


@pytest.mark.parametrize("name", ["expert", "equilibrium"])
def test_it_plays_the_best_of_its_action_values(name):
    bot, tables = load_bot(name), Tables.of(decision_points(Rules(4), tables=5, steps=20))
    values = bot.action_values(tables)
    assert (np.isnan(values) == (tables.action_mask == 0)).all()
    chosen = values[np.arange(len(tables)), bot.act_batch(tables)]
    assert chosen == pytest.approx(np.nanmax(values, axis=1))


def test_at_table_stakes_a_favourite_moves_all_in_and_the_underdog_folds():
    table = search(Rules.from_preset("table_stakes", num_players=2), "Ah")
    bot = load_bot("equilibrium")
    assert table.rules.action_names[bot.act(table)] == "bet all-in"
    assert bot.act(table.after(bot.act(table))) == Action.FOLD


@pytest.mark.parametrize("name", ["expert", "equilibrium"])
def test_a_stored_network_can_be_named_as_its_weights(name):
    bot = load_bot(f"{name}(weights={str(SAMPLES / 'expert_0_2.npz')!r})")
    assert len(bot.weights.layers[0][1]) == 8


def test_a_policy_is_no_value_network():
    with pytest.raises(InputError, match="holds a policy network"):
        ExpertBot(weights=load_weights(SAMPLES / "policy_v1.npz"))


@pytest.fixture
def fit(monkeypatch, capsys, tmp_path):
    """Runs train/expert.py, and gives its status and output."""

    def run(flags):
        monkeypatch.setattr("sys.argv", ["train/expert.py", *flags.split()])
        try:
            runpy.run_path(str(ROOT / "train/expert.py"), run_name="__main__")
        except SystemExit as ending:
            return ending.code or 0, capsys.readouterr()
        return 0, capsys.readouterr()

    monkeypatch.chdir(tmp_path)
    return run


def test_the_trainer_fits_house_rules_and_scores_itself(fit):
    flags = "--players 2 --rule cards_per_player=6 --passes 3 --tables 32 --layer 32 --out run"
    status, printed = fit(f"{flags} --eval-hands 20 --json")
    report, weights = json.loads(printed.out), load_weights(Path("run/expert.npz"))
    assert (status, report["weights"], len(report["losses"])) == (0, "run/expert.npz", 3)
    assert [score["passes"] for score in report["scores"]] == [1, 2, 3]
    assert weights.command.startswith(f"python train/expert.py {flags}")
    assert ValueNetwork(weights).untrained_rules(Rules(2, 6)) == []
    assert arena.match("run/expert.npz", "caller", Rules(2, 6), hands=200).ci95[0] > 0


def test_a_fit_resumes_where_it_was_stopped_and_only_with_its_own_recipe(fit, monkeypatch):
    stored, save = SAMPLES / "expert_0_2.npz", Weights.save
    flags = f"--passes 3 --tables 30 --threads 2 --eval-hands 0 --start {stored} --out run"

    def save_once(weights, path):
        if path.exists():
            raise KeyboardInterrupt
        save(weights, path)

    with monkeypatch.context() as stopping:
        stopping.setattr(Weights, "save", save_once)
        assert fit(flags)[0] != 0
    first = load_weights(Path("run/expert.npz")).layers[0][0]
    assert 0 < np.abs(first[:176] - load_weights(stored).layers[0][0]).mean() < 0.02

    status, printed = fit(f"{flags} --seed 1")
    assert (status, "holds a fit with other seed" in printed.err) == (2, True)
    status, printed = fit(flags)
    assert (status, re.findall(r"pass (\d)", printed.err)) == (0, ["2", "3"])
    finished = Path("run/expert.npz").read_bytes()
    assert (fit(flags)[0], Path("run/expert.npz").read_bytes()) == (0, finished)


def test_a_fit_stored_in_its_first_format_goes_on(fit):
    shutil.copytree(SAMPLES / "fit_v1", "run")
    status, printed = fit("--preset mini --passes 2 --tables 12 --layer 4 --eval-hands 0 --out run")
    assert (status, re.findall(r"pass (\d)", printed.err)) == (0, ["2"])


def test_the_trainer_overwrites_nothing(fit):
    Path("run").mkdir()
    shutil.copy(SAMPLES / "expert_0_2.npz", "run/expert.npz")
    status, printed = fit("--out run")
    assert (status, "not empty" in printed.err) == (2, True)
    assert Path("run/expert.npz").read_bytes() == (SAMPLES / "expert_0_2.npz").read_bytes()
