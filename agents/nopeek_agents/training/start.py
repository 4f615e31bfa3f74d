"""Starting from earlier weights: a shipped bot's, a `.npz` file's or a run's."""

from pathlib import Path
from typing import Any, NamedTuple

from nopeek_agents.training.checkpoint import Checkpoint, State, actor_state
from nopeek_env.bots.loading import load_bot
from nopeek_env.bots.policy import PolicyBot
from nopeek_env.core.errors import InputError, require_extra


class Start(NamedTuple):
    state: State
    observation: str
    hidden: list[int]
    activation: str

    @property
    def has_critic(self) -> bool:
        return "value_net.weight" in self.state

    def load_into(self, policy: Any) -> None:
        import torch

        own = policy.state_dict()
        actor = {name for name in own if "value_net" not in name}
        fits = all(
            name in own and own[name].shape == each.shape for name, each in self.state.items()
        )
        if not (fits and actor <= self.state.keys()):
            raise InputError(
                f"init does not fit this network: it has hidden layers of {self.hidden} on "
                f"{self.observation!r}, and {len(self.state['action_net.bias'])} actions"
            )
        given = {name: torch.as_tensor(each) for name, each in self.state.items()}
        policy.load_state_dict(own | given)


def find_start(settings: Any) -> Start:
    """A run gives its best checkpoint, critic included."""
    folder = Path(settings.init).expanduser()
    if folder.is_dir():
        require_extra("train", "torch")
        run = type(settings).load(folder)
        if run.game != settings.game:
            raise InputError(f"init: {folder} learnt {run.game}, not {settings.game}")
        return Start(Checkpoint.load(folder).best, run.observation, run.hidden, run.activation)
    bot = load_bot(settings.init, game=settings.game)
    if not isinstance(bot, PolicyBot):
        raise InputError(f"init: {settings.init} has no policy network to start from")
    weights = bot.weights
    hidden = [len(bias) for _, bias in weights.layers[:-1]]
    return Start(actor_state(weights.layers), weights.observation, hidden, weights.activation)
