"""A frozen copy of the policy, and the bot that plays it."""

import copy
import functools
import warnings
from typing import cast

import numpy as np
import torch
from sb3_contrib.common.maskable.distributions import MaskableCategoricalDistribution
from sb3_contrib.common.maskable.policies import MaskableActorCriticPolicy
from stable_baselines3.common.torch_layers import FlattenExtractor

from nopeek_agents.training.checkpoint import State
from nopeek_agents.training.settings import RunSettings
from nopeek_agents.training.wrapper import Wrapper
from nopeek_env.bots.base import DeterministicBot, MixingBot
from nopeek_env.bots.onnx_files import exported
from nopeek_env.bots.policy import PolicyBot
from nopeek_env.bots.weights import ACTIVATIONS, Weights
from nopeek_env.core.engine.arrays import Float32s, Ints, Observations
from nopeek_env.core.errors import InputError
from nopeek_env.core.tables import BaseTable, BaseTables
from nopeek_env.games import find_game

# A policy plays better from sharper equities than it learnt with. At six seats, the noise of 256
# costs about 0.25 chips a hand, and four times as many leave a quarter of that.
PLAYING_RUN_OUTS = 4096


class _Logits(MaskableCategoricalDistribution):
    """Stands in for a policy's distribution, and holds only what it was last given."""

    logits: torch.Tensor

    def proba_distribution(self, action_logits: torch.Tensor) -> "_Logits":
        given = copy.copy(self)
        given.logits = action_logits
        return given


class _Actor(torch.nn.Module):
    def __init__(self, policy: MaskableActorCriticPolicy) -> None:
        super().__init__()
        self.policy = policy

    def forward(self, observations: torch.Tensor) -> torch.Tensor:
        return cast(_Logits, self.policy.get_distribution(observations)).logits


class Snapshot:
    def __init__(
        self, policy: MaskableActorCriticPolicy, settings: RunSettings, wrapper: Wrapper
    ) -> None:
        # The optimiser is not needed, and the distribution holds tensors that cannot be copied.
        distribution = _Logits(settings.table_rules[0].num_actions)
        stand_ins = {id(policy.optimizer): None, id(policy.action_dist): distribution}
        self.policy = copy.deepcopy(policy, stand_ins).cpu().eval()
        self.settings, self.wrapper = settings, wrapper

    @property
    def state(self) -> State:
        return dict(self.policy.state_dict())

    def holding(self, state: State) -> "Snapshot":
        """The same network with other weights."""
        other = Snapshot(self.policy, self.settings, self.wrapper)
        other.policy.load_state_dict(state)
        return other

    @functools.cached_property
    def weights(self) -> Weights | None:
        """None if it takes code to play: a policy class, a feature extractor or a wrapper."""
        policy, settings = self.policy, self.settings
        activation = getattr(policy.activation_fn, "__name__", "").lower()
        is_plain = type(policy) is MaskableActorCriticPolicy
        if (
            not is_plain
            or type(policy.pi_features_extractor) is not FlattenExtractor
            or activation not in ACTIVATIONS
            or self.wrapper.changes_observations
        ):
            return None
        layout = find_game(settings.game).layout(settings.observation, settings.table_rules[0])
        layers = [*policy.mlp_extractor.policy_net, policy.action_net]
        linear = [each for each in layers if isinstance(each, torch.nn.Linear)]
        return Weights(
            [
                (each.weight.numpy(force=True).T.copy(), each.bias.numpy(force=True))
                for each in linear
            ],
            activation=activation,
            game=settings.game,
            kind="policy",
            observation=settings.observation,
            layout=layout.signature,
            rules=[rules.as_dict() for rules in settings.table_rules],
            command=settings.command,
            open_folds=False,
            run_outs=PLAYING_RUN_OUTS,
        )

    @functools.cached_property
    def onnx(self) -> bytes | None:
        """None with a wrapper's observations, which are code, or if torch cannot export it."""
        if self.wrapper.changes_observations:
            return None
        observation, rules = self.settings.observation, self.settings.table_rules
        try:
            return exported(_Actor(self.policy), observation, rules, False, PLAYING_RUN_OUTS)
        except InputError as error:
            warnings.warn(f"the run leaves no policy.onnx, as {error}", stacklevel=2)
            return None

    @property
    def has_a_file(self) -> bool:
        return bool(self.weights or self.onnx)

    def rate(self, observations: Observations) -> Float32s:
        """Each action's logit, from observations that have been through the wrapper."""
        if self.weights:  # NumPy is quicker off the mark.
            return self.weights.forward(np.asarray(observations))
        with torch.no_grad():
            logits: Float32s = _Actor(self.policy)(torch.as_tensor(observations)).numpy()
        return logits

    def bot(self) -> MixingBot[BaseTable, BaseTables]:
        bot = PolicyBot(self.weights, "the policy") if self.weights else TorchBot(self)
        return cast(MixingBot[BaseTable, BaseTables], bot)  # It plays whichever game it learnt.


class TorchBot(DeterministicBot):
    """Plays the legal action that the policy rates highest, by running the policy's own code."""

    def __init__(self, snapshot: Snapshot) -> None:
        super().__init__()
        self._snapshot, self._made_for = snapshot, snapshot.settings.game

    def act_batch(self, tables: BaseTables) -> Ints:
        snapshot, game, masks = self._snapshot, find_game(self._made_for), tables.action_mask
        game.hide_open_folds(masks)
        layout = game.layout(snapshot.settings.observation, tables.rules)
        rows = snapshot.wrapper.observation(tables.observe(layout.with_run_outs(PLAYING_RUN_OUTS)))
        best: Ints = np.where(masks, snapshot.rate(np.asarray(rows)), -np.inf).argmax(axis=1)
        return best
