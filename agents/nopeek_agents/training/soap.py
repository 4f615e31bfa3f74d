"""Adam in the eigenbasis of each layer's inputs: SOAP (Vyas et al., 2024), on one side only.

Many features nearly repeat each other, and Adam, which scales each weight alone, is slow to tell
them apart.
"""

from typing import Any

import torch
from torch.optim.optimizer import ParamsT

from nopeek_env.core.errors import unknown

_WIDEST = 1024  # A layer with more inputs gets plain Adam, as its basis would be slow to find.


class Soap(torch.optim.Optimizer):
    def __init__(
        self,
        params: ParamsT,
        lr: float,
        betas: tuple[float, float] = (0.9, 0.99),
        eps: float = 1e-8,
        every: int = 32,
        weight_decay: float = 0.0,
        **others: object,
    ) -> None:
        """The basis is found afresh after `every` updates, and more often at first.

        `weight_decay` shrinks the weights themselves, as in AdamW.
        """
        options = {"betas": betas, "eps": eps, "every": every, "weight_decay": weight_decay}
        for name in others:
            raise unknown("option of the optimizer soap", name, options)
        super().__init__(params, {"lr": lr} | options)

    @torch.no_grad()
    def step(self, closure: None = None) -> None:  # type: ignore[override]
        for group in self.param_groups:
            for weights in group["params"]:
                if weights.grad is not None:
                    self._update(weights, weights.grad, self.state[weights], group)

    @staticmethod
    def _update(
        weights: torch.Tensor, gradient: torch.Tensor, state: dict[str, Any], group: dict[str, Any]
    ) -> None:
        first, second = group["betas"]
        rotates = gradient.ndim == 2 and gradient.shape[1] <= _WIDEST
        if not state:
            state.update(
                updates=0, mean=torch.zeros_like(weights), square=torch.zeros_like(weights)
            )
            if rotates:
                state["covariance"] = gradient.new_zeros(gradient.shape[1], gradient.shape[1])
        updates = state["updates"] = state["updates"] + 1
        mean = state["mean"].lerp_(gradient, 1 - first)
        if rotates:
            state["covariance"].addmm_(gradient.T, gradient, beta=second, alpha=1 - second)
            if updates % group["every"] == 0 or updates.bit_count() == 1:
                state["covariance"].nan_to_num_()  # eigh would fail before the run can say why.
                state["basis"] = torch.linalg.eigh(state["covariance"].double())[1].to(weights)
            gradient, mean = gradient @ state["basis"], mean @ state["basis"]
        square = state["square"].lerp_(gradient * gradient, 1 - second) / (1 - second**updates)
        step = mean / square.sqrt_().add_(group["eps"])
        if decay := group.get("weight_decay"):  # A model.zip from 0.2.0 has none.
            weights.mul_(1 - group["lr"] * decay)
        weights.sub_(
            step @ state["basis"].T if rotates else step, alpha=group["lr"] / (1 - first**updates)
        )
