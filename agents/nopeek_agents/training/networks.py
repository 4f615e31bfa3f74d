"""Copy a torch network into the plain arrays that bots play with."""

from collections.abc import Iterable

import numpy as np
import torch

from nopeek_agents.training.checkpoint import Layers
from nopeek_env.core.errors import InputError, quoted


def copy_layers(modules: Iterable[torch.nn.Module]) -> Layers:
    return [
        (np.array(each.weight.numpy(force=True).T, order="C"), each.bias.numpy(force=True).copy())
        for each in modules
        if isinstance(each, torch.nn.Linear)
    ]


def check_device(name: str) -> None:
    if name == "auto":
        return
    try:
        torch.zeros(1, device=name).cpu()
    except Exception as error:  # Each missing backend fails in its own way.
        reason = str(error).strip().splitlines()[0][:200]
        raise InputError(f"torch cannot use the device {quoted(name)}: {reason}") from None
