"""Reviews against the solver, against results, and as a command."""

import dataclasses
import functools
import json
import weakref

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from arena_helpers import GloballyRandom, Hangs
from core_helpers import decision_points, rule_mixes, search, stakes_mixes
from nopeek_env import Action, Rules, Table, Tables, load_bot
from nopeek_env.arena.settings import ContestSettings
from nopeek_env.bots.referee import BotError
from nopeek_env.core.errors import InputError
from nopeek_env.history import Hand, HandWriter
from nopeek_env.history.steps import steps_of
from nopeek_env.solver import endgame, mistakes_in, review, solve
from nopeek_env.solver.reviewing.decisions import price
from nopeek_env.solver.reviewing.mistakes import costliest
from nopeek_env.solver.reviewing.play_outs import Choice, PlayOuts
from nopeek_env.solver.reviewing.reports import mistake_sentence, review_page, review_text
from nopeek_env.solver.reviewing.review import entered, play_hands
from nopeek_env.solver.values.network import ValueNetwork, shared_network
from solver_helpers import nopeek

MINI = Rules.from_preset("mini")


class Unsure(ValueNetwork):
    """It calls no value exact, so that every mistake is played out, and to the end."""

    def outcomes(self, tables):
        return super().outcomes(tables)._replace(exact=np.zeros(len(tables), bool))


def played(bot, opponent, rules, hands):
    return list(play_hands(entered(bot, opponent), rules, hands, ContestSettings()))


def text_of(found):
    return "\n".join(map(str, review_text(found)))


def hand_of(rules, moves, names=("ann", "bob")):
    actions = [Action[move.upper()] for move in moves.split() if len(move) > 2]
    return Hand.of(search(rules, moves), names, actions)


def by_name(found):
    return {player.name: player for player in found.players}


def test_on_a_small_game_the_costs_are_the_solvers():
    hands, solution = played("random", "heuristic", MINI, 300), solve(MINI)
    costs = {"random": [], "heuristic": []}
    for hand in hands:
        for step in (step for step in steps_of(hand) if step.action is not None):
            values = solution.action_values(step.before)
            costs[hand.players[step.seat]].append(max(values.values()) - values[step.action])
    found = review(hands, mistakes=7)
    for name, player in by_name(found).items():
        assert player.lost_per_hand == pytest.approx(sum(costs[name]) / 300)
        assert player.decisions == player.exact_decisions == len(costs[name])
        assert sum(player.by_stage.values()) == pytest.approx(player.lost_per_hand)
        assert player.ci95[0] < player.lost_per_hand < player.ci95[1]
    worst = sorted(costs["random"] + costs["heuristic"], reverse=True)[:7]
    assert [each.cost for each in found.mistakes] == pytest.approx(worst)
    for each in found.mistakes:
        assert (each.table, each.played) in [
            (s.before, s.action) for s in steps_of(hands[each.hand - 1])
        ]


def test_heads_up_the_difference_in_losses_is_what_one_wins_from_the_other():
    equity, caller = review("caller", "heads_up", opponent="equity", hands=80, mistakes=0).players
    assert (equity.name, equity.luck) == ("equity", pytest.approx(-caller.luck))
    difference = caller.lost_per_hand - equity.lost_per_hand
    assert equity.result - equity.luck == pytest.approx(difference) == equity.earned
    assert 0.4 < equity.earned_ci95[0] < 0.74 < equity.earned_ci95[1]  # A long match gives 0.74.
    assert 0 < caller.exact_decisions < caller.decisions
    assert caller.by_kind["calls too much"] > 0 == caller.by_kind["folds too much"]


@pytest.mark.parametrize(
    ("moves", "seat", "kind", "best"),
    [
        ("Ac fold", 0, "folds too much", Action.BET),
        ("Ac check fold", 0, "misses bets", Action.BET),
        ("Jc bet fold", 0, "bets too much", Action.CHECK),
        ("Jc bet call Qc fold", 1, "misses raises", Action.RAISE),
        ("Ac bet raise fold", 1, "raises too much", Action.FOLD),
        ("Jc check bet call Qc fold", 0, "calls too much", Action.FOLD),
    ],
)
def test_a_mistake_has_its_kind_and_its_better_move(moves, seat, kind, best):
    first = mistakes_in(hand_of(MINI, moves), seat)[0]
    assert (first.seat, first.kind, first.best, first.exact) == (seat, kind, best, True)
    assert by_name(review(hand_of(MINI, moves)))[first.players[seat]].by_kind[kind] == first.cost


def test_a_seat_that_played_well_or_never_acted_made_no_mistake():
    assert mistakes_in(hand_of(MINI, "Ac bet fold"), 0) == []
    assert mistakes_in(hand_of(MINI, "Ac fold"), 1) == []


def test_a_stage_is_a_third_of_the_cards():
    hand = hand_of(MINI, "Jc check check Qc bet call Jd fold")  # Three of eight cards show.
    ann, last = by_name(review(hand))["ann"], mistakes_in(hand, 0)[-1]
    assert (last.played, ann.by_stage["middle"], ann.by_stage["late"]) == (
        Action.FOLD,
        last.cost,
        0,
    )


def test_at_a_full_table_luck_and_results_sum_to_nothing_and_equilibrium_loses_nothing():
    best, worst = review("maniac", hands=12, mistakes=0).players
    assert (best.name, best.hands, best.lost_per_hand) == ("equilibrium", 60, 0)
    assert worst.by_kind["raises too much"] > 0
    assert 5 * best.luck + worst.luck == pytest.approx(0, abs=1e-4)
    assert 5 * best.result + worst.result == pytest.approx(0)


def test_luck_sums_to_nothing_with_unequal_stacks():
    rules = Rules.from_preset("table_stakes", num_players=3)
    table = Table.start(rules, (9, 215, 76)).after_card("Kh")
    actions = []
    for wanted in "bet all-in", "raise pot", "call":
        actions.append(rules.action_names.index(wanted))
        table = table.after(actions[-1])
    while not table.is_over:
        if table.is_chance:
            table = table.after_card(table.unseen[0])
        else:
            actions.append(Action.CHECK)
            table = table.after(Action.CHECK)
    luck = [each.luck for each in review(Hand.of(table, "abc", actions), mistakes=0).players]
    assert sum(luck) == pytest.approx(0, abs=1e-3)
    assert max(luck) > 1


@settings(max_examples=25, deadline=None)
@given(st.one_of(rule_mixes(), stakes_mixes()))
def test_a_decision_only_moves_chips_between_the_players_under_any_rules(rules):
    """Luck is the result less these changes, so it sums to nothing too."""
    if priced := price(played("random", "caller", rules, 2), shared_network()):
        assert (np.abs(priced.changes.sum(axis=1)) < 1e-4 * priced.tables.pot + 1e-3).all()


def test_a_history_may_mix_rules_and_says_which_the_network_does_not_know():
    narrow = dataclasses.replace(shared_network().weights, rules=[{"num_players": 3}])
    odd = Rules(3, bet_sizes=(1, 5))
    hands = [*played("caller", "maniac", odd, 2), *played("caller", "maniac", MINI, 3)]
    hands.append(hand_of(dataclasses.replace(MINI, ante=2), "Ac fold"))  # Solved, so not listed.
    found = review(hands, mistakes=0, network=ValueNetwork(narrow))
    assert (found.hands, found.untrained) == (6, ("bet_sizes=[1, 5]",))
    assert "not trained for bet_sizes=[1, 5]" in text_of(found)
    assert by_name(found)["ann"].ci95 is None


def test_a_network_of_ones_own_prices_the_decisions(tmp_path):
    *trunk, last = shared_network().weights.layers
    blank = (*trunk, tuple(0 * each for each in last))
    dataclasses.replace(shared_network().weights, layers=blank).save(tmp_path / "own.npz")
    with HandWriter(tmp_path / "hands.jsonl") as writer:
        writer.write(hand_of(Rules(2), "Ac fold"))
    words = "review", tmp_path / "hands.jsonl", "--json", "--mistakes=0"
    shipped, own = (
        json.loads(nopeek(*words, *more).stdout)["players"][-1]["lost_per_hand"]
        for more in ((), ("--network", tmp_path / "own.npz"))
    )
    assert abs(shipped - own) > 0.01
    with pytest.raises(InputError, match=r"missing\.npz"):
        mistakes_in(hand_of(MINI, "Ac fold"), 0, network=tmp_path / "missing.npz")


@pytest.mark.filterwarnings("ignore:equilibrium was not trained")
@pytest.mark.parametrize("stakes", [{}, {"stack": 6, "all_in_bet": True}])
def test_play_outs_come_to_the_exact_cost_at_three_seats(stakes):
    rules = Rules(3, cards_per_player=2, num_ranks=3, num_suits=2, max_raises=1, **stakes)
    bot = load_bot("equilibrium")

    @functools.cache
    def value(table):
        if table.is_over:
            return table.results[0]
        if table.is_chance:
            return sum(chance * value(table.after_card(card)) for card, chance in table.outcomes())
        return value(table.after(bot.act(table)))

    table = search(rules, "Ac")
    counts = {Choice(table, Action.FOLD, each): 1000 for each in (Action.CHECK, Action.BET)}
    for choice, costs in PlayOuts(Unsure(), seed=0).costs(counts, "").items():
        exact = value(table.after(choice.other)) - value(table.after(choice.played))
        assert abs(costs.mean() - exact) < 3 * costs.std() / np.sqrt(len(costs)) < 0.25
        assert exact > 0.5


def test_every_action_gets_the_same_cards_and_every_call_fresh_ones():
    table, play_outs = search(MINI, "Kc"), PlayOuts(Unsure(), seed=0)
    check, bet, between = (
        Choice(table, Action.FOLD, Action.CHECK),
        Choice(table, Action.FOLD, Action.BET),
        Choice(table, Action.CHECK, Action.BET),
    )
    first = play_outs.costs({check: 20, bet: 40, between: 20}, "")
    assert first[between] == pytest.approx(first[bet][:20] - first[check])
    assert np.corrcoef(first[bet][:20], first[check])[0, 1] > 0.5
    assert (play_outs.costs({bet: 40}, "")[bet] != first[bet]).any()


def test_a_mistake_that_is_not_exact_is_played_out_and_its_interval_holds_the_true_cost():
    found = review("random", MINI, hands=40, mistakes=12, network=Unsure())
    solution, held = solve(MINI), 0
    for each in found.mistakes:
        values = solution.action_values(each.table)
        held += each.ci95[0] <= values[each.best] - values[each.played] <= each.ci95[1]
        assert values[each.best] > values[each.played]
        assert f" chips ({each.play_outs} play-outs)" in mistake_sentence(each)
        assert each.play_outs > 100
        assert each.ci95[1] - each.ci95[0] < each.cost
    assert (len(found.mistakes), held >= 10) == (12, True)
    check = found.spot_check
    assert check.estimated == pytest.approx(by_name(found)["random"].lost_per_hand)
    assert check.ci95[0] < check.estimated < check.ci95[1] < 1.5 * check.estimated
    assert f"played out {check.play_outs} times" in text_of(found)


def test_a_guess_that_play_outs_refute_is_not_listed_however_large():
    (real,) = mistakes_in(hand_of(MINI, "Ac fold"), 0, network=Unsure())
    false = dataclasses.replace(real, hand=2, played=real.best, best=real.played, cost=50.0)
    small = dataclasses.replace(real, cost=0.1)
    (found,) = costliest([false, small], 2, PlayOuts(Unsure(), seed=1))
    assert (found.hand, found.cost) == (1, pytest.approx(2, abs=0.3))


def test_spare_places_are_not_filled_by_luck():
    class Noise:
        normal = np.random.default_rng(0).normal

        def costs(self, counts, stage):
            return {choice: self.normal(0, 5, count) for choice, count in counts.items()}

    (real,) = mistakes_in(hand_of(MINI, "Ac fold"), 0, network=Unsure())
    harmless = [dataclasses.replace(real, hand=each, best=each) for each in range(1000)]
    assert len(costliest(harmless, 1000, Noise())) < 25


def test_a_played_out_mistake_that_recurs_is_listed_once():
    hands = [hand_of(MINI, f"{card} fold") for card in ("Ac", "Ac", "Kc", "Ac")]
    assert sorted(each.hand for each in review(hands, network=Unsure()).mistakes) == [1, 3]


def test_the_spot_check_shows_up_a_network_that_overprices():
    class Doubling(Unsure):
        def outcomes(self, tables):
            found = super().outcomes(tables)
            return found._replace(values=2 * found.values)

    hands = played("random", "optimal", MINI, 250)  # More than one batch.
    exact = review(hands, player="random")
    check = review(hands, player="random", mistakes=0, network=Doubling()).spot_check
    lost = by_name(exact)["random"].lost_per_hand
    assert (exact.spot_check, check.estimated) == (None, pytest.approx(2 * lost))
    assert check.ci95[0] < lost < check.ci95[1] < 1.3 * lost


def test_the_mistakes_are_the_bots_own_unless_another_player_is_named():
    def culprits(*source, **options):
        return {each.players[each.seat] for each in review(*source, **options).mistakes}

    table = {"opponent": "random", "hands": 40}
    assert culprits("heuristic", MINI, **table) == {"heuristic"}
    assert culprits("heuristic", MINI, player="random", **table) == {"random"}
    hands = played("heuristic", "random", MINI, 40)
    assert culprits(hands, mistakes=80) == {"heuristic", "random"}
    assert culprits(hands, player="heuristic") == {"heuristic"}
    for source in ("heuristic", MINI), (hands,):
        with pytest.raises(InputError, match="Did you mean 'heuristic'"):
            review(*source, player="heurstic")


def test_bots_are_seeded_timed_and_hosted_as_in_a_match():
    first, again, other = (review(GloballyRandom(), MINI, hands=20, seed=s) for s in (1, 1, 2))
    assert first == again != other
    with pytest.raises(BotError, match="timed out"):
        review(Hangs(), MINI, hands=20, timeout=0.05)
    with pytest.raises(BotError, match="ended its process, with status 3"):
        nopeek("review", "arena_helpers:Crashes", "--preset=mini", "--opponent=caller")


@pytest.mark.parametrize(
    ("rule", "first", "fact"),
    [({"up_card": True}, "Jc", "Up-card: J♣"), ({"stack": 9}, "", "8 behind")],
)
def test_a_position_shows_all_that_the_decision_needs(rule, first, fact):
    rules = dataclasses.replace(MINI, num_suits=2, wild_ranks="Q", cards_per_player=1, **rule)
    found = review(hand_of(rules, f"{first} Kc bet fold"), player="bob")
    # Of six or seven unseen cards, two aces and two wild queens win, and a king ties.
    equity = "Equity 75%" if first else "Equity 64%"
    facts = "To beat: king high", "Wild: Q", "Short deck: J to A in ♣♦", "Pot odds 33%"
    for shown in text_of(found), review_page(found):
        assert [each for each in (*facts, fact, equity) if each not in shown] == []


def test_each_of_many_names_is_counted_but_only_some_are_printed():
    hands = [hand_of(MINI, "Ac fold", (f"ann {n}", "bob")) for n in range(450)]
    found = review([*hands, hand_of(MINI, "Ac fold", ("bob", "bob"))], player="ann 449")
    bob, ann = by_name(found)["bob"], by_name(found)["ann 449"]
    assert (len(found.players), bob.hands, ann.hands) == (451, 452, 1)
    assert (bob.lost_per_hand, bob.earned) == pytest.approx((2 / 452, 900 / 452))
    assert (ann.lost_per_hand, ann.earned) == pytest.approx((2, -2))
    assert text_of(found).count("\nann ") == 3 * 39
    assert "\nann 449" in text_of(found)


def test_a_torn_last_line_is_reported_and_the_rest_reviewed(tmp_path):
    line, file = hand_of(MINI, "Ac fold", ("zoë", "bob")).to_line(), tmp_path / "hands.jsonl"
    file.write_text(2 * line + line[:-30])
    with pytest.warns(UserWarning, match="line 3: the hand is cut short"):
        found = review(file)
    assert (found.hands, found.torn_line) == (2, 3)
    assert "The last line, 3, is cut short" in review_page(found)
    for text in line[:-30], f"{line}{line[:-30]}\n{line}", line + line.replace("fold", "call"):
        file.write_text(text)
        with pytest.raises(InputError, match=r"^line [12]: "):
            review(file)


def test_hands_are_let_go_once_they_are_counted():
    hand, held, most = hand_of(MINI, "Ac fold"), weakref.WeakValueDictionary(), 0

    def stream():
        nonlocal most
        for number in range(1500):
            copy = held[number] = dataclasses.replace(hand)
            most = max(most, len(held))
            yield copy

    assert review(stream()).hands == 1500
    assert most < 500


def test_the_command_reads_a_history_and_writes_a_page(tmp_path):
    history, page = tmp_path / "hands.jsonl", tmp_path / "review.html"
    with HandWriter(history) as writer:
        writer.write(hand_of(MINI, "Ac bet fold"))
        writer.write(hand_of(MINI, "Ac fold", ("<script>", "bob")))
    found = json.loads(nopeek("review", history, "--json", "--html", page).stdout)
    assert {"name", "lost_per_hand", "ci95", "luck", "result"} <= set(found["players"][0])
    (mistake,) = found["mistakes"]
    facts = [mistake[key] for key in ("hand", "seat", "played", "best", "cost")]
    assert facts == [2, 0, "fold", "bet", pytest.approx(2)]
    assert (mistake["ci95"], mistake["hand_to_beat"]) == ([mistake["cost"]] * 2, "ace high")
    sentence = "folds, but it is better to bet 2. That costs 2.000 chips (exact)."
    assert f"Hand 2: <script> {sentence}" in nopeek("review", history).stdout
    assert f"&lt;script&gt; {sentence}" in page.read_text("utf-8")
    assert "<script>" not in page.read_text("utf-8")

    before = history.read_bytes()
    for words, message in [
        (["--html", history], "did not write it"),
        (["--html", tmp_path / "no/review.html"], "no folder"),
        (["--preset", "mini"], "has its own rules"),
    ]:
        with pytest.raises(InputError, match=message):
            nopeek("review", history, *words)
    assert history.read_bytes() == before


def test_the_command_plays_a_bot_and_refuses_what_is_neither(tmp_path):
    words = "--preset=mini", "--hands=50", "--workers=0", "--json"
    found = json.loads(nopeek("review", "optimal", *words).stdout)
    assert [each["lost_per_hand"] for each in found["players"]] == [0, 0]
    (tmp_path / "empty").touch()
    for source, message in [
        ("caler", "Did you mean 'caller'"),
        (tmp_path / "missing.jsonl", "cannot read"),
        (tmp_path / "empty", "no hands"),
    ]:
        with pytest.raises(InputError, match=message):
            nopeek("review", source, "--workers=0")


@pytest.mark.parametrize("players", range(2, 8))
def test_equilibrium_values_each_legal_action_and_plays_the_best(players):
    bot = load_bot("equilibrium")
    tables = Tables.of(decision_points(Rules(players), tables=3, steps=40))
    values, rows = bot.action_values(tables), np.arange(len(tables))
    assert (np.isnan(values) == (tables.action_mask == 0)).all()
    assert values[:, Action.FOLD] == pytest.approx(-tables.committed[rows, tables.to_act])
    assert values[rows, bot.act_batch(tables)] == pytest.approx(np.nanmax(values, axis=1))
    exact = endgame(tables)
    legal = exact.solved[:, None] & (tables.action_mask == 1)
    assert values[legal] == pytest.approx(exact.values[legal])


def test_the_networks_values_are_close_to_exact_ones_that_it_was_not_given():
    tables = Tables.of(decision_points(Rules(2), tables=30, steps=25))
    tables = tables[(tables.pot < 30) & ~endgame(tables).solved]
    exact = endgame(tables, budget=30_000)
    errors = (load_bot("equilibrium").action_values(tables) - exact.values)[exact.solved]
    assert exact.solved.sum() > 20
    assert np.nanmean(np.abs(errors[:, :4])) < 0.06


def test_a_hand_at_table_stakes_is_played_out():
    rules = Rules.from_preset("table_stakes", num_players=3, stack=20)
    all_in = rules.action_names.index("bet all-in")
    table = search(rules, "2c").after(all_in).after(Action.CALL).after(Action.FOLD)
    while not table.is_over:
        table = table.after_card(table.unseen[0])
    hand = Hand.of(table, "abc", [all_in, Action.CALL, Action.FOLD])
    (mistake,) = mistakes_in(hand, 0)
    assert (mistake.played, mistake.exact) == (all_in, False)
    assert 0 < mistake.ci95[0] < mistake.cost < mistake.ci95[1]
