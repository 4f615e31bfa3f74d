"""What both trainers need from torch."""

import torch

from nopeek_env.core.errors import InputError, quoted


def check_device(name: str) -> str:
    if name == "auto":
        return name
    try:
        torch.zeros(1, device=name).cpu()
    except Exception as error:  # Each missing backend fails in its own way.
        reason = str(error).strip().splitlines()[0][:200]
        raise InputError(f"torch cannot use the device {quoted(name)}: {reason}") from None
    return name


def freeze_actor(policy: torch.nn.Module, frozen: bool) -> None:
    """Hold still all that decides the action, and leave the critic free."""
    for name, parameter in policy.named_parameters():
        if "value_net" not in name:
            parameter.requires_grad_(not frozen)
