"""Starting from earlier weights: a shipped bot's, a `.npz` file's or a run's."""

import hashlib
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from nopeek_agents.ppo import PPOBot
from nopeek_agents.training.checkpoint import Checkpoint, State, actor_state, described
from nopeek_env.bots.loading import load_bot
from nopeek_env.bots.policy import PolicyBot
from nopeek_env.bots.runs import POLICY_FILE, best_run
from nopeek_env.bots.specs import is_installed
from nopeek_env.bots.weights import ACTIVATIONS
from nopeek_env.core.errors import InputError, require_extra


class Start(NamedTuple):
    state: State
    observation: str
    hidden: list[int]
    activation_fn: str  # Its name, in lower case.
    code: Sequence[str] = ()  # The classes of a run that takes code to play.

    @property
    def activation(self) -> str:
        """For the setting. Any other has to come in `policy_kwargs`."""
        return self.activation_fn if self.activation_fn in ACTIVATIONS else "relu"

    @property
    def has_critic(self) -> bool:
        return "value_net.weight" in self.state

    @property
    def digest(self) -> str:
        numbers = b"".join(np.asarray(self.state[name]).tobytes() for name in sorted(self.state))
        return hashlib.sha256(self.activation_fn.encode() + numbers).hexdigest()[:16]

    def load_into(self, policy: Any, observation: str, own_parts: list[str]) -> None:
        import torch

        if self.code and not own_parts:
            raise InputError(
                f"init was trained with {' and '.join(self.code)}: give train() the same"
            )
        own = policy.state_dict()
        actor = {name for name in own if "value_net" not in name}
        fits = all(
            name in own and own[name].shape == each.shape for name, each in self.state.items()
        )
        if not (fits and actor <= self.state.keys() and observation == self.observation):
            raise InputError(
                f"init does not fit this network: it has hidden layers of {self.hidden} on "
                f"{self.observation!r}, and {len(self.state['action_net.bias'])} actions"
            )
        if (activation := described(policy.activation_fn).lower()) != self.activation_fn:
            raise InputError(
                f"init has the activation {self.activation_fn}, and its weights would play "
                f"differently under {activation}"
            )
        given = {name: torch.as_tensor(each) for name, each in self.state.items()}
        policy.load_state_dict(own | given)


def find_start(settings: Any) -> Start:
    """A run gives its best checkpoint, critic included, and a folder of seeds its best seed's."""
    if Path(settings.init).is_dir() and not is_installed(settings.init):
        require_extra("train", "torch")
        folder = best_run(Path(settings.init))
        run, saved = type(settings).load(folder), Checkpoint.load(folder)
        if run.game != settings.game:
            raise InputError(f"init: {folder} learnt {run.game}, not {settings.game}")
        activation = (saved.activation or run.activation).lower()
        code = [] if (folder / POLICY_FILE).exists() else saved.own_parts
        return Start(saved.best, run.observation, run.hidden, activation, code)
    bot = load_bot(settings.init, game=settings.game)
    if isinstance(bot, PPOBot) and settings.table_rules[0].stack:
        bot = bot.at_table_stakes
    if not isinstance(bot, PolicyBot):
        raise InputError(f"init: {settings.init} has no policy network to start from")
    weights = bot.weights
    hidden = [len(bias) for _, bias in weights.layers[:-1]]
    return Start(actor_state(weights.layers), weights.observation, hidden, weights.activation)
