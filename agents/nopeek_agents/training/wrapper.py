"""Change what the learner sees, or what it is paid."""

from typing import Any

from nopeek_env.core.engine.arrays import Float32s, Ints
from nopeek_env.core.errors import InputError, quoted


class Wrapper:
    """Override either method. Each works on a batch, with a row for each decision."""

    def observation(self, observations: Any) -> Any:
        """What the network reads. The trained bot calls this too, so it should keep no state."""
        return observations

    def reward(self, rewards: Float32s, observations: Any, actions: Ints) -> Any:
        """From all that a seat gained between a decision and its next, in units of reward."""
        return rewards

    @property
    def changes_observations(self) -> bool:
        return type(self).observation is not Wrapper.observation


def check_wrapper(wrapper: object) -> Wrapper:
    if wrapper is None:
        return Wrapper()
    if not isinstance(wrapper, Wrapper):
        raise InputError(
            "wrapper must be an instance of a subclass of nopeek_agents.training.Wrapper, "
            f"not {quoted(wrapper)}"
        )
    return wrapper
