"""The cases of release_record.py that play from a seed.

Arrays are held byte for byte, by a digest for each field. Actions come from `random.Random`, whose
stream is the same in every Python. What passes through BLAS or SciPy is kept as numbers instead.
"""

import hashlib
import itertools
import random
import zlib
from collections import defaultdict
from functools import partial
from importlib.resources import files

import gymnasium
import numpy as np

import nopeek_env
from nopeek_env import BatchEnv, Rules, Tables, arena, load_bot, solver
from nopeek_env.golf import GolfBatchEnv, GolfRules

WILD = {"num_players": 4, "wild_ranks": "39", "bonus_ranks": "4", "up_card": True}
SHORT = {"num_players": 3, "cards_per_player": 4, "num_ranks": 5, "num_suits": 3, "ante": 2}
HOUSE = {"bet_after_bust": False, "open_fold": False, "split_ties": True, "max_raises": 2}
RULES = {
    "no_peek": {
        "classic": {},
        "mini": {"preset": "mini"},
        "wild": WILD,
        "house": SHORT | HOUSE | {"bet_sizes": (1, 3, 8)},
    },
    "golf": {
        "two_holes": {"holes": 2, "max_turns": 6},
        "last_turns": {"num_players": 2, "holes": 1, "last_turns": True},
    },
}
IDS = {"no_peek": "NoPeek-v0", "golf": "Golf-v0"}
PLAIN_REWARD = {"no_peek": "chips", "golf": "points"}
BOTS = {
    "no_peek": ("random", "caller", "maniac", "heuristic", "equity"),
    "golf": ("random", "heuristic", "lookahead"),
}
TABLE_FIELDS = {
    "no_peek": "showing strengths live folded yet_to_act cards_left committed pot to_call "
    "bets_left leader to_act turner unseen stock_left up_card legal_actions is_over",
    "golf": "grids held discards stock_left unseen restocked to_act first_seat went_out "
    "expected_scores scores totals turns holes_played legal_actions is_opening is_over",
}
OUTCOME = {"no_peek": "results", "golf": "winners"}
STEP_FIELDS = ("observation", "reward", "terminated", "truncated", "info")
STEPS, TABLES = 80, 8


class Digests:
    """A running digest of each field, so that a failure says which, and new fields do no harm."""

    def __init__(self):
        self._fields = defaultdict(hashlib.sha256)

    def add(self, **fields):
        for name, value in fields.items():
            if isinstance(value, dict):
                self.add(**{f"{name}.{key}": inner for key, inner in value.items()})
            elif isinstance(value, list | tuple) or getattr(value, "dtype", None) == "O":
                self._fields[name].update(b"%d items" % len(value))
                for item in value:
                    self.add(**{name: item})
            else:
                array = np.asarray("none" if value is None else value)
                self._fields[name].update(f"{array.dtype}{array.shape}".encode() + array.tobytes())

    def add_step(self, step):
        self.add(**dict(zip(STEP_FIELDS, step, strict=True)))

    def as_dict(self):
        return {name: digest.hexdigest()[:8] for name, digest in self._fields.items()}


def choose(chooser, masks, strays=0.0):
    """Random legal actions, and now and then any action. Folds are rare, so that hands last."""
    actions = []
    for mask in np.atleast_2d(masks):
        allowed = range(len(mask)) if chooser.random() < strays else np.flatnonzero(mask)
        choices = [action for action in allowed for _ in range(1 if action == 4 else 4)]
        actions.append(choices[int(chooser.random() * len(choices))])
    return np.array(actions)


def aec(game, options, seen, chooser):
    env = (nopeek_env.golf_env if game == "golf" else nopeek_env.env)(**options)
    env.reset(seed=1)
    for _ in range(2 * STEPS):
        if not env.agents:
            env.reset()
        step = env.last()
        seen.add_step(step)
        fields = TABLE_FIELDS[game].split() + [OUTCOME[game]] * step[2]
        table = {name: getattr(env.unwrapped.table, name) for name in fields}
        seen.add(agent=env.agent_selection, state=env.state(), table=table)
        env.step(None if step[2] else int(choose(chooser, step[0]["action_mask"])[0]))


def batch(game, options, seen, chooser):
    env = (GolfBatchEnv if game == "golf" else BatchEnv)(
        TABLES, illegal_action="nearest", **options
    )
    step = env.reset(seed=2)
    for _ in range(STEPS):
        seen.add(**step._asdict())
        step = env.step(choose(chooser, step.action_mask, strays=0.1))


def single(game, options, seen, chooser):
    env = gymnasium.make(IDS[game], opponents="heuristic", **options)
    observation, info = env.reset(seed=3)
    for _ in range(STEPS // 2):
        seen.add(observation=observation, info=info)
        step = env.step(choose(chooser, info["action_mask"], strays=0.1)[0])
        seen.add_step(step)
        observation, info = env.reset() if step[2] else (step[0], step[4])


def vector(game, options, seen, chooser, **more):
    envs = gymnasium.make_vec(IDS[game], TABLES, **options, **more)
    observation, info = envs.reset(seed=4)
    seen.add(observation=observation, info=info)
    for _ in range(STEPS // 2):
        step = envs.step(choose(chooser, info["action_mask"], strays=0.1))
        seen.add_step(step)
        info = step[4]


def sb3(game, options, seen, chooser):
    from nopeek_env.envs.sb3 import NoPeekVecEnv

    envs = NoPeekVecEnv(TABLES, opponents="heuristic", **options)
    envs.seed(5)
    seen.add(observation=envs.reset())
    for _ in range(STEPS // 2):
        masks = np.stack(envs.env_method("action_masks"))
        observation, reward, done, infos = envs.step(choose(chooser, masks, strays=0.1))
        seen.add(observation=observation, reward=reward, done=done, mask=masks, info=infos)


INTERFACES = {
    "aec": aec,
    "batch": batch,
    "gymnasium": single,
    "next_step": vector,
    "same_step": partial(vector, autoreset_mode="same_step", opponents="random", seat=1),
    "sb3": sb3,
}


def play(interface, game, rules):
    """Both observations and both rewards, paired one way or the other by turns."""
    rewards = [PLAIN_REWARD[game], "luck_free"][:: (-1) ** list(RULES[game]).index(rules)]
    found = {}
    for observation, reward in zip(("cards", "features"), rewards, strict=True):
        seen, chosen = Digests(), {"observation": observation, "reward": reward}
        defaults = ("cards", PLAIN_REWARD[game])  # Left unsaid, so that they are held too.
        options = {name: value for name, value in chosen.items() if value not in defaults}
        INTERFACES[interface](game, RULES[game][rules] | options, seen, random.Random(0))
        found[f"{observation}, {reward}"] = seen.as_dict()
    return found


def positions(game, options, steps=30):
    env, chooser = (GolfBatchEnv if game == "golf" else BatchEnv)(16, **options), random.Random(0)
    step = env.reset(seed=6)
    for _ in range(steps):
        yield env.tables
        step = env.step(choose(chooser, step.action_mask))


def bot_actions(game, rules):
    seen, names = Digests(), BOTS[game] + ("optimal",) * (rules == "mini")
    bots = {name: load_bot(name, seed=7, game=game) for name in names}
    for tables in positions(game, RULES[game][rules]):
        for name, bot in bots.items():
            seen.add(**{name: [np.asarray(bot.act_batch(tables), int), bot.act(tables[0])]})
    return seen.as_dict()


def network_actions(name):
    """New weights may play otherwise, so the record says which these were."""
    bot, weights = load_bot(name, seed=7), files("nopeek_agents") / "weights" / f"{name}.npz"
    weights = weights if weights.is_file() else files("nopeek_env") / "solver/values/network.npz"
    batches = (each for n in (2, 6) for each in positions("no_peek", {"num_players": n}, 12))
    actions = "".join(str(action) for tables in batches for action in bot.act_batch(tables))
    return {"weights": zlib.crc32(weights.read_bytes()), "network's actions": actions}


def equity(rules):
    seen = Digests()
    for tables in positions("no_peek", RULES["no_peek"][rules]):
        seen.add(batch=tables.equity(64, seed=8), single=tables[0].equity())
        seen.add(cards=tables.observe(), features=tables.observe("features"))
        after = tables[0].after(tables[0].legal_actions[0])
        seen.add(outcomes=after.outcomes() if after.is_chance else None)
    return seen.as_dict()


def numbers(value):
    """JSON with its lists as dictionaries, which are compared item by item, and without times."""
    if isinstance(value, list | tuple):
        value = dict(enumerate(value))
    if not isinstance(value, dict):
        return value
    return {key: numbers(value[key]) for key in value if key != "seconds_per_decision"}


def contest(rules, *bots):
    options = {"rules": rules, "hands": 240, "seed": 9, "workers": 0}
    result = arena.match(*bots, **options) if len(bots) == 2 else arena.tournament(bots, **options)
    return numbers({key: v for key, v in result.as_dict().items() if key != "format_version"})


def solved():
    tiny = Rules(num_players=2, cards_per_player=2, num_ranks=4, num_suits=2)
    games = {
        "mini": Rules.from_preset("mini"),
        "three cards": Rules(num_players=2, cards_per_player=3),
        "wild": Rules(**SHORT | {"num_players": 2, "wild_ranks": "J", "bonus_ranks": "Q"}),
        "house": Rules(**SHORT | HOUSE | {"num_players": 2, "bet_sizes": (1, 3), "up_card": True}),
    }
    seen = itertools.chain(*positions("no_peek", {"num_players": 2}))
    late = solver.endgame(Tables.of([t for t in seen if sum(t.cards_left) <= 3][:8]), 100_000)
    return {name: solver.solve(rules).value for name, rules in games.items()} | {
        "endgames": np.nan_to_num(late.values, nan=-1000).ravel().tolist(),
        "exploit": {bot: solver.exploit(bot, tiny).exploitability for bot in BOTS["no_peek"][:4]},
    }


CASES = {
    **{
        f"{'sb3' if interface == 'sb3' else 'play'}/{game}/{rules}/{interface}": partial(
            play, interface, game, rules
        )
        for game in RULES
        for rules in RULES[game]
        for interface in INTERFACES
        if (game, interface) != ("golf", "sb3")
    },
    **{
        f"play/{game}/{rules}/bots": partial(bot_actions, game, rules)
        for game in RULES
        for rules in RULES[game]
    },
    **{f"play/no_peek/{rules}/equity": partial(equity, rules) for rules in RULES["no_peek"]},
    **{f"play/network/{name}": partial(network_actions, name) for name in ("ppo", "expert")},
    "play/match/classic": partial(contest, "classic", "heuristic", "equity"),
    "play/match/wild": partial(contest, Rules(**WILD), "random", "maniac"),
    "play/match/golf": partial(contest, GolfRules(holes=1), "lookahead", "heuristic"),
    "play/tournament/heads_up": partial(contest, "heads_up", "caller", "random", "heuristic"),
    "play/tournament/mixed": partial(contest, Rules(**SHORT), "caller", "random", "heuristic"),
    "play/solver": solved,
}
