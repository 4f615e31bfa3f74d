"""Adam in the eigenbasis of each layer's inputs: SOAP (Vyas et al., 2024), on one side only.

Many features nearly repeat each other, and Adam, which scales each weight alone, is slow to tell
them apart.
"""

from typing import Any, cast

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
        """Each operation takes all the weights at once, as small ones cost mostly overhead."""
        for group in self.param_groups:
            weights = [each for each in group["params"] if each.grad is not None]
            if not weights:
                continue
            (first, second), states = group["betas"], [self._counted(w, group) for w in weights]
            means, squares = ([state[key] for state in states] for key in ("mean", "square"))
            torch._foreach_lerp_(means, [each.grad for each in weights], 1 - first)
            gradients = [_rotated(w.grad, state) for w, state in zip(weights, states, strict=True)]
            torch._foreach_lerp_(squares, torch._foreach_mul(gradients, gradients), 1 - second)
            spreads = torch._foreach_div(squares, [1 - second ** s["updates"] for s in states])
            torch._foreach_sqrt_(spreads)
            torch._foreach_add_(spreads, group["eps"])
            steps = torch._foreach_div([*map(_rotated, means, states)], spreads)
            if decay := group.get("weight_decay"):  # A model.zip from 0.2.0 has none.
                torch._foreach_mul_(weights, 1 - group["lr"] * decay)
            for each, step, state in zip(weights, steps, states, strict=True):
                rate = group["lr"] / (1 - first ** state["updates"])
                if "basis" in state:
                    each.addmm_(step, state["basis"].T, alpha=-rate)
                else:
                    each.sub_(step, alpha=rate)

    def _counted(self, weights: torch.Tensor, group: dict[str, Any]) -> dict[str, Any]:
        """The state of these weights, with this update counted and any basis brought up to date."""
        state: dict[str, Any] = self.state[weights]
        gradient, second = cast(torch.Tensor, weights.grad), group["betas"][1]
        if not state:
            state |= {"updates": 0, "mean": 0 * weights, "square": 0 * weights}
            if gradient.ndim == 2 and gradient.shape[1] <= _WIDEST:
                state["covariance"] = gradient.new_zeros(gradient.shape[1], gradient.shape[1])
        updates = state["updates"] = state["updates"] + 1
        if "covariance" in state:
            state["covariance"].addmm_(gradient.T, gradient, beta=second, alpha=1 - second)
            if updates % group["every"] == 0 or updates.bit_count() == 1:
                state["covariance"].nan_to_num_()  # eigh would fail before the run can say why.
                state["basis"] = torch.linalg.eigh(state["covariance"].double())[1].to(weights)
        return state


def _rotated(values: torch.Tensor, state: dict[str, Any]) -> torch.Tensor:
    return values.mm(state["basis"]) if "basis" in state else values
