"""Play hands through TorchRL's PettingZoo wrapper, with one masked network in every seat."""

import torch
from tensordict.nn import TensorDictModule
from torchrl.envs import ExplorationType, MarlGroupMapType, PettingZooWrapper
from torchrl.modules import MaskedCategorical, ProbabilisticActor

import nopeek_env


def make_env(seed: int) -> PettingZooWrapper:
    game = nopeek_env.env(num_players=4)  # It raises at any action that the mask forbids.
    group = MarlGroupMapType.ALL_IN_ONE_GROUP  # TorchRL calls this group "agents".
    env = PettingZooWrapper(game, use_mask=True, group_map=group)
    env.set_seed(seed)
    return env


def make_actor(env: PettingZooWrapper) -> ProbabilisticActor:
    seen, logits = ("agents", "observation", "observation"), ("agents", "logits")
    mask = ("agents", "action_mask")
    network = torch.nn.Linear(*(env.observation_spec[key].shape[-1] for key in (seen, mask)))
    return ProbabilisticActor(
        TensorDictModule(network, in_keys=[seen], out_keys=[logits]),
        in_keys={"logits": logits, "mask": mask},
        out_keys=[env.action_key],
        distribution_class=MaskedCategorical,
        default_interaction_type=ExplorationType.RANDOM,
    )


if __name__ == "__main__":
    torch.manual_seed(0)
    env = make_env(seed=0)
    actor = make_actor(env)
    for _ in range(5):
        hand = env.rollout(max_steps=1000, policy=actor)  # It stops when the hand ends.
        chips = hand["next", "agents", "reward"].sum(dim=0).flatten()
        print(f"{len(hand)} decisions, chips by seat: {chips.tolist()}")
