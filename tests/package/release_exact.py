"""The cases of release_record.py that rest on no estimate.

They leave out sampled equities, luck, networks and intervals, which later releases may improve.
"""

import random
from functools import partial

import gymnasium
import numpy as np
from release_play import (
    INTERFACES,
    RULES,
    STEPS,
    TABLE_FIELDS,
    Digests,
    choose,
    numbers,
    positions,
)

import nopeek_env
from nopeek_env import Rules, Table, arena, load_bot, solver
from nopeek_env.history import Hand

STAKES = {
    "table_stakes": {"preset": "table_stakes"},
    "short_stacks": {
        "num_players": 4,
        "stack": 30,
        "min_stack": 3,
        "bet_sizes": (2, 5),
        "pot_bets": (1 / 3, 1),
        "all_in_bet": True,
        "split_ties": True,
    },
}
GAMES = {
    **{name: ("no_peek", options) for name, options in STAKES.items()},
    "wild": ("no_peek", RULES["no_peek"]["wild"]),
    "golf": ("golf", RULES["golf"]["two_holes"]),
}
BOTS = ("random", "caller", "maniac", "heuristic")
TINY = {"num_players": 2, "cards_per_player": 2, "num_ranks": 4, "num_suits": 2}
TINY_STAKES = Rules(**TINY, stack=9, pot_bets=(1,), all_in_bet=True)


def parallel(game, options, seen, chooser):
    env = nopeek_env.parallel_env(game=game, **options)
    observations, infos = env.reset(seed=1)
    for _ in range(STEPS):
        seen.add(observation=observations, info=infos)
        masks = {agent: observations[agent]["action_mask"] for agent in env.agents}
        step = env.step({agent: int(choose(chooser, mask)[0]) for agent, mask in masks.items()})
        seen.add_step(step)
        observations, infos = (step[0], step[4]) if env.agents else env.reset()


def own_turn(game, options, seen, chooser):
    env = nopeek_env.env(game=game, payout="own_turn", **options)
    env.reset(seed=1)
    for _ in range(2 * STEPS):
        if not env.agents:
            env.reset()
        step = env.last()
        seen.add_step(step)
        env.step(None if step[2] else int(choose(chooser, step[0]["action_mask"])[0]))


def session(game, options, seen, chooser):
    env = nopeek_env.session_env(hands=12, ante_doubles_every=2, **options)
    env.reset(seed=1)
    for agent in env.agent_iter():
        step = env.last()
        seen.add_step(step)
        seen.add(agent=agent, state=env.state(), ante=env.table.rules.ante)
        seen.add(finished=[(hand.results, players) for hand, players in env.finished_hands])
        env.step(None if step[2] or step[3] else int(choose(chooser, step[0]["action_mask"])[0]))


def single_session(game, options, seen, chooser):
    env = gymnasium.make("NoPeekSession-v0", opponents="heuristic", hands=6, **options)
    observation, info = env.reset(seed=3)
    for _ in range(STEPS // 2):
        seen.add(observation=observation, info=info)
        step = env.step(choose(chooser, info["action_mask"], strays=0.1)[0])
        seen.add_step(step)
        observation, info = env.reset() if step[2] else (step[0], step[4])


ANY_GAME = INTERFACES | {"parallel": parallel, "own_turn": own_turn}
SESSIONS = {"session": session, "single_session": single_session}


def play(interface, rules):
    (game, options), found = GAMES[rules], {}
    for observation in ("cards", "compact"):
        seen = Digests()
        interface(game, options | {"observation": observation}, seen, random.Random(0))
        found[observation] = seen.as_dict()
    return found


def stakes_tables(rules):
    """What a table says about stacks, and what the bots that estimate nothing do there."""
    seen, bots = Digests(), {name: load_bot(name, seed=7) for name in BOTS}
    fields = [*TABLE_FIELDS["no_peek"].split(), "stacks", "behind", "pots"]
    for tables in positions("no_peek", STAKES[rules]):
        seen.add(table={name: getattr(tables[0], name) for name in fields})
        seen.add(costs=tables.costs, winnable=tables.winnable, behind=tables.behind)
        seen.add(**{name: np.asarray(bot.act_batch(tables), int) for name, bot in bots.items()})
    return seen.as_dict()


def openspiel_play(rules):
    from nopeek_env import openspiel

    game, seen, chooser = openspiel.load_game(rules), Digests(), random.Random(0)
    for _ in range(4):
        state = game.new_initial_state()
        while not state.is_terminal():
            actions = state.legal_actions()
            seen.add(player=int(state.current_player()), actions=actions)
            if state.is_chance_node():
                seen.add(outcomes=state.chance_outcomes())
            else:
                seen.add(observation=state.observation_tensor(0))
            action = actions[int(chooser.random() * len(actions))]
            seen.add(name=state.action_to_string(action))
            state.apply_action(action)
        seen.add(returns=state.returns())
    return seen.as_dict()


def chosen(rows, keys):
    return numbers([{key: row[key] for key in keys.split()} for row in rows])


def stakes_match():
    result = arena.match("heuristic", "random", "table_stakes", hands=240, seed=9).as_dict()
    return chosen(result["bots"], "name raw_mean style")


def freezeouts():
    result = arena.freezeout(["caller", "maniac", "heuristic"], games=12, seed=9).as_dict()
    places = chosen(result["leaderboard"], "name games wins mean_place chips")
    return {"hands": result["hands"], "unfinished": result["unfinished"], "places": places}


def solved():
    table = Table.start(Rules.from_preset("mini")).after_card("Ac").after(4)
    (mistake,) = solver.mistakes_in(Hand.of(table, ["left", "right"], [4]), seat=0)
    return {
        "stakes": solver.solve(TINY_STAKES).value,
        "uneven stakes": solver.solve(TINY_STAKES, stacks=(4, 9)).value,
        "upper bound": solver.upper_bound("optimal", "mini", paths=20).upper_bound,
        "mistake": {"best": int(mistake.best), "cost": mistake.cost, "exact": mistake.exact},
    }


def review():
    found = solver.review("heuristic", "mini", hands=60, opponent="caller", mistakes=3, seed=9)
    assert all(each.exact_decisions == each.decisions for each in found.players)
    figures = "name hands lost_per_hand luck result by_kind by_stage decisions"
    players = [{name: getattr(each, name) for name in figures.split()} for each in found.players]
    return numbers({"players": players, "costs": [each.cost for each in found.mistakes]})


CASES = {
    **{
        f"exact/{rules}/{name}": partial(play, interface, rules)
        for rules, (game, _) in GAMES.items()
        for name, interface in (ANY_GAME | SESSIONS if rules in STAKES else ANY_GAME).items()
        if (game, name) != ("golf", "sb3")
    },
    **{f"exact/{rules}/tables": partial(stakes_tables, rules) for rules in STAKES},
    **{
        f"exact/openspiel/{rules}": partial(openspiel_play, rules)
        for rules in ("baseball", "table_stakes")
    },
    "exact/match": stakes_match,
    "exact/freezeouts": freezeouts,
    "exact/solver": solved,
    "exact/review": review,
}
