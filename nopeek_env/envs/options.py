"""The environments' options: their names and types, and the checks that they share."""

import traceback
from collections.abc import Iterable, Mapping, Sequence
from typing import Literal, TypedDict, TypeVar, get_args

import numpy as np
from gymnasium import spaces

from nopeek_env.bots.entrants import BotOrSpec
from nopeek_env.core.actions import IllegalAction
from nopeek_env.core.dealer import RUN_OUTS, BaseDealer
from nopeek_env.core.errors import InputError, one_of
from nopeek_env.core.layout import Layout
from nopeek_env.core.rules import BaseRules, resolve_rules
from nopeek_env.games import find_game, game_of
from nopeek_env.games.golf.rules import GolfFields, GolfRules
from nopeek_env.games.no_peek.rules import Preset, RulesFields

ArrayT = TypeVar("ArrayT")
RenderMode = Literal["ansi", "human", "rgb_array"]
Payout = Literal["at_once", "own_turn"]
GolfPreset = GolfRules | Mapping[str, object]
OpponentsOption = BotOrSpec | Sequence[BotOrSpec] | Mapping[str, float]
RENDER_MODES = list(get_args(RenderMode))


class SharedOptions(TypedDict, total=False):
    observation: Literal["cards", "features", "compact"]
    reward: Literal["chips", "points", "luck_free"] | None
    illegal_action: IllegalAction


class NoPeekOptions(SharedOptions, RulesFields, total=False):
    game: Literal["no_peek"] | None
    rules: Preset | None


class GolfOptions(SharedOptions, GolfFields, total=False):
    """Without `game` and `rules`, which Golf's own environments fix or take by position."""


class TurnOptions(TypedDict, total=False):
    """What PettingZoo's environments add."""

    payout: Payout


class SeatOptions(TypedDict, total=False):
    """What those with one seat for the learner add."""

    opponents: OpponentsOption | None
    seat: int | None
    threads: int


def check_render_mode(mode: object) -> str | None:
    return None if mode is None else one_of("render_mode", mode, RENDER_MODES)


def space_for(
    layout: Layout, mix: Iterable[BaseRules]
) -> "spaces.Box[np.float32 | np.int16 | np.int32]":
    """It holds the observations under each of these rules, which must give them one size."""
    boxes = [layout.space(rules) for rules in mix]
    low = np.min([box.low for box in boxes], axis=0)
    high = np.max([box.high for box in boxes], axis=0)
    return spaces.Box(low, high, dtype=high.dtype.type)


def split_observation(
    rows: ArrayT, observation: str = "cards", rules: Preset | GolfPreset | None = None
) -> dict[str, ArrayT]:
    """The named fields of an observation, or of a batch of them, in NumPy or torch.

    A field of each seat, such as "seats.showing", has an axis for the seats.
    """
    game = game_of(rules)
    played = resolve_rules(game.rules, rules, {})
    layout = game.layout(observation, played)
    shape, size = tuple(getattr(rows, "shape", ())), layout.size(played.num_players)
    if shape[-1:] != (size,):
        raise InputError(
            f"{observation!r} has {size} numbers under these rules, and the shape given is {shape}"
        )
    return layout.split(rows, played.num_players)


def refuse_truncating_learner(space: spaces.Space[object]) -> None:
    """Call this from `reset`, which is how Stable-Baselines3's `learn` starts.

    `VecNormalize` keeps a space's dtype, and a rollout buffer takes it. An environment is told of
    neither, so the call stack is the only place to find them.
    """
    if not np.issubdtype(space.dtype, np.integer):
        return
    for frame, _ in traceback.walk_stack(None):
        if frame.f_code.co_qualname != "BaseAlgorithm._setup_learn":
            continue
        model = frame.f_locals["self"]
        normalises = getattr(model.get_vec_normalize_env(), "norm_obs", False)
        stored = getattr(getattr(model, "rollout_buffer", None), "observations", None)
        if normalises and isinstance(stored, np.ndarray) and stored.dtype.kind == "i":
            raise InputError(
                'observation="compact" has an integer space, so this model would cut what '
                "VecNormalize gives it to integers. Pass norm_obs=False or, before making the "
                "model, give the VecNormalize a float space: envs.observation_space = "
                "gymnasium.spaces.Box(-10, 10, envs.observation_space.shape)"
            )


class Options:
    """Checks them, and holds what they come to. Any other keyword is a field of the rules.

    `own` names the environment's own options, to suggest for a mistyped one. A list of presets
    mixes table sizes, for environments that allow it.
    """

    def __init__(
        self,
        preset: object,
        own: Iterable[str],
        /,
        *,
        game: object = None,
        rules: object = None,
        observation: object = "cards",
        reward: object = None,
        illegal_action: object,
        **fields: object,
    ) -> None:
        if rules is not None and preset is not None:
            raise InputError("give a preset or rules, not both")
        preset = preset if rules is None else rules
        presets = list(preset) if isinstance(preset, list | tuple) and "seat" in own else [preset]
        self.game = game_of(next(iter(presets), None)) if game is None else find_game(game)
        kind, known = self.game.rules, ("game", "preset", *SharedOptions.__annotations__, *own)
        self.mix = [resolve_rules(kind, each, fields, known) for each in presets]
        observation = one_of("observation", observation, self.game.layouts)
        layouts = [self.game.layout(observation, each) for each in self.mix]
        shapes = zip(layouts, self.mix, strict=True)
        if len({(layout, layout.dtype(each), each.num_actions) for layout, each in shapes}) != 1:
            raise InputError(
                "give at least one preset, with as many bet sizes and like stakes in each"
            )
        self.rules, self.layout = self.mix[0], layouts[0]
        if len({self.layout.size(each.num_players) for each in self.mix}) > 1:
            one_of("observation for mixed table sizes", observation, ["features"])
        plain, _ = rewards = self.game.dealer.rewards
        self.reward = plain if reward is None else one_of("reward", reward, rewards)
        self.illegal_action = one_of("illegal_action", illegal_action, get_args(IllegalAction))

    def dealer(self, count: int, threads: object = 1) -> BaseDealer:
        run_outs = RUN_OUTS if self.reward == "luck_free" else 0
        return self.game.dealer(self.mix, count, run_outs, threads)
