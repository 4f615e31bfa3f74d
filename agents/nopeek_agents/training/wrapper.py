"""Change what the learner sees, or what it is paid."""

from typing import Any

from numpy.typing import ArrayLike, NDArray

from nopeek_env.core.engine.arrays import Float32s, Ints


class Wrapper:
    """Override either method. Each works on a batch, with a row for each decision."""

    def observation(self, observations: NDArray[Any]) -> ArrayLike:
        """What the network reads. The trained bot calls this too, so it should keep no state."""
        return observations

    def reward(self, rewards: Float32s, observations: NDArray[Any], actions: Ints) -> ArrayLike:
        """From all that a seat gained between a decision and its next, in units of reward."""
        return rewards

    @property
    def changes_observations(self) -> bool:
        return type(self).observation is not Wrapper.observation
