"""`exploit` by sampling: the fitted response, the choice of responder, habits and `out`."""

import dataclasses
import types

import numpy as np
import pytest

from core_helpers import SAMPLES
from nopeek_agents.baselines import CallerBot
from nopeek_agents.equilibrium import EquilibriumBot
from nopeek_env import Action, Rules, load_bot
from nopeek_env.arena import match
from nopeek_env.arena.playing.asking import hosting
from nopeek_env.bots.entrants import Entrant
from nopeek_env.bots.policy import PolicyBot
from nopeek_env.core.display.progress import no_progress
from nopeek_env.core.errors import InputError
from nopeek_env.solver import exploit
from nopeek_env.solver.exploitability import exploiting
from nopeek_env.solver.exploitability.branches import Branches
from nopeek_env.solver.exploitability.fitted_response import fit_response

pytestmark = pytest.mark.filterwarnings("ignore:.*was not trained for")

TINY = Rules(num_players=2, cards_per_player=2, num_ranks=3, num_suits=2, max_raises=1)
THREE = dataclasses.replace(TINY, num_players=3, num_suits=3)
STAKES = dataclasses.replace(TINY, stack=8, pot_bets=(1.0,), all_in_bet=True)
QUICKLY = {"exact": False, "deals": 100, "hands": 120}


class FoldsToARaise(CallerBot):
    def act_batch(self, tables):
        raised = tables.records()["bets"] > 1
        usual = np.where(tables.to_call, Action.CALL, Action.BET)
        return np.where(raised, Action.FOLD, usual)


def fitted(bot, rules, deals, real_deals=None):
    with hosting(0, 20) as host:
        effort = deals, real_deals or deals
        return PolicyBot(fit_response(host, Entrant.of(bot), rules, *effort, 0, no_progress), "it")


@pytest.mark.parametrize(
    ("bot", "rules", "real_deals"),
    [
        ("maniac", THREE, None),
        ("random", STAKES, None),
        (FoldsToARaise(), THREE, None),
        (FoldsToARaise(), THREE, 600),
    ],
)
def test_the_fitted_response_alone_comes_within_a_tenth_of_the_exact_one(bot, rules, real_deals):
    truth = exploit(bot, rules).exploitability
    won = match(fitted(bot, rules, 4000, real_deals), bot, rules, hands=12_000)
    assert 0.9 * truth < won.mean
    assert won.ci95[0] < truth


def test_a_stand_in_spares_the_bot_most_questions():
    class Counts(CallerBot):
        asked = 0

        def act_batch(self, tables):
            self.asked += len(tables)
            return super().act_batch(tables)

    fitted(always := Counts(), TINY, 480)
    fitted(seldom := Counts(), TINY, 480, real_deals=60)
    assert 0.08 < seldom.asked / always.asked < 0.2


@pytest.mark.parametrize(
    "rules",
    [THREE, dataclasses.replace(STAKES, num_players=3, num_suits=3, min_stack=2, split_ties=True)],
)
def test_what_the_betting_gains_averages_to_what_the_hand_pays(rules):
    """Ties and side pots are common in these games."""
    bot, hands = load_bot("maniac"), Branches.dealt(rules, 60_000, 0)
    hands.play_others(bot.act_batch)
    hands = hands.copies(hands.to_decide)
    start, rows = hands.tables(), np.arange(len(hands))
    while len(playing := np.flatnonzero(hands.in_play)):
        hands.play(bot.act_batch(hands.tables(playing)), playing)
    gains, paid = hands.gains(), hands.tables().results[rows, hands.seats]
    observed = start.observe("features")
    takings = observed[:, 146] if rules.stack else observed[:, 0]
    luck = paid - (takings * start.winnable - start.committed[rows, hands.seats]) - gains
    assert abs(luck.mean()) < 3 * luck.std() / np.sqrt(len(luck)) < 0.2
    assert gains.std() < paid.std()


def test_sampling_finds_no_edge_against_optimal():
    assert exploit("optimal", THREE, exact=False, deals=300, hands=3000).ci95[0] <= 0


def test_a_lone_habit_accounts_for_what_the_response_wins():
    class FoldsItsOpening(EquilibriumBot):
        def act_batch(self, tables):
            opens = (tables.to_act == 0) & (tables.pot == 2) & (tables.cards_left[:, 1] == 2)
            return np.where(opens, Action.FOLD, super().act_batch(tables))

    bot = FoldsItsOpening()
    truth = exploit(bot, TINY).exploitability
    found = exploit(bot, TINY, exact=False, deals=100, hands=8000, mistakes=5)
    habits = [each for each in found.mistakes if each.played == Action.FOLD]
    assert habits[0] == found.mistakes[0]
    assert {each.situation for each in habits} == {"leading in a small heads-up pot"}
    assert all(bot.act(each.table) == Action.FOLD for each in habits)
    assert sum(each.cost * each.frequency for each in habits) == pytest.approx(truth, rel=0.2)


@pytest.mark.parametrize("best", [exploiting.FITTED, "ppo", "expert", "equilibrium"])
def test_the_bot_that_is_kept_wins_the_figure_again(best, tmp_path, monkeypatch):
    choose = exploiting._best_of
    monkeypatch.setattr(exploiting, "_best_of", lambda _, *rest: choose({best: 120}, *rest))
    rules = Rules(num_players=3, cards_per_player=3)
    found = exploit("equity", rules, out=tmp_path / "kept", seed=3, deals=100, hands=120)
    assert (found.exact, found.responder) == (False, best)
    for bot in {tmp_path / "kept", best} - {exploiting.FITTED}:
        assert match(bot, "equity", rules, hands=120, seed=3).mean == found.exploitability


def test_kept_responses_of_format_1_still_play():
    fitted, shipped = SAMPLES / "responses_v1/fitted", SAMPLES / "responses_v1/equilibrium"
    assert match(fitted, "caller", "mini_three", hands=900).mean > 0.9
    assert isinstance(load_bot(shipped), EquilibriumBot)
    assert match(shipped, "caller", "heads_up", hands=20).hands == 20


def test_out_is_checked_before_the_bot_is_asked_and_left_alone_by_a_failure(tmp_path):
    class Raises:
        def act(self, table):
            raise ValueError

    (tmp_path / "notes.txt").write_text("mine")
    with pytest.raises(InputError, match="is not empty"):
        exploit(Raises(), TINY, out=tmp_path)
    with pytest.raises(InputError, match="out or exact"):
        exploit(Raises(), TINY, out=tmp_path / "new", exact=True)
    with pytest.raises(InputError, match="raised ValueError"):
        exploit(Raises(), TINY, out=tmp_path / "new")
    assert [each.name for each in tmp_path.iterdir()] == ["notes.txt"]


def test_the_bound_is_what_a_shipped_bot_wins_if_the_fitted_response_wins_less(monkeypatch):
    hopeless = fitted("caller", TINY, 100).weights
    hopeless.layers[-1][1][Action.FOLD] = 1e6
    monkeypatch.setattr(exploiting, "fit_response", lambda *_: hopeless)
    found = exploit("maniac", TINY, exact=False, hands=2000)
    assert found.responder != exploiting.FITTED
    assert found.exploitability >= match("optimal", "maniac", TINY, hands=2000).ci95[0] > 0


def test_trials_use_other_deals_and_the_interval_widens_for_the_finalists():
    means, played = {"weak": 0.0, "a": 1.0, "b": 0.99, "c": 0.98}, []

    def play(name, hands, seed):
        played.append((name, seed))
        mean = means[name]
        return types.SimpleNamespace(mean=mean, ci95=(mean - 0.1, mean + 0.1), hands=hands)

    name, _, ci95, _ = exploiting._best_of(dict.fromkeys(means, 1600), play, trial_seed=1, seed=2)
    assert (name, [name for name, seed in played if seed == 2]) == ("a", ["a", "b", "c"])
    assert ci95 == pytest.approx((1 - 0.1 * 2.394 / 1.96, 1 + 0.1 * 2.394 / 1.96), abs=1e-4)


@pytest.mark.parametrize(
    "options",
    [
        {"up_card": True, "split_ties": True, "bet_sizes": (1, 3, 9), "open_fold": False},
        {"num_players": 4, "wild_ranks": "39", "bonus_ranks": "4", "max_raises": 0, "ante": 10},
        {"cards_per_player": 1, "bet_sizes": (1, 10_000), "max_raises": 25},
        {"num_players": 7, "stack": 6, "min_stack": 2, "all_in_bet": True},
    ],
    ids=str,
)
def test_a_response_beats_a_caller_under_house_rules(options):
    rules = Rules(**{"num_players": 2, "cards_per_player": 3} | options)
    assert match(fitted("caller", rules, 500), "caller", rules, hands=1000).ci95[0] > 0


def test_a_game_in_which_nobody_ever_decides_gives_nothing_away():
    all_in_by_the_ante = Rules.of_session_hand(**TINY.as_dict() | {"stack": 4, "ante": 4})
    found = exploit("caller", all_in_by_the_ante, mistakes=1, **QUICKLY)
    assert (found.exploitability, found.mistakes) == (pytest.approx(0, abs=1e-9), ())
