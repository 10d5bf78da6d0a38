"""Fitting either member with PyTorch's Adam.

Its functional form is used since the class imports torch._dynamo. benchmarks/claims/numerics.py times that.
"""

from collections.abc import Callable, Sequence
from functools import partial

import torch
from torch.optim.adam import adam


def minimise(
    loss: Callable[[], torch.Tensor],
    parameters: list[torch.Tensor],
    *,
    steps: int,
    rate: float,
    momentum: float,
    damping: float,
    decays: Sequence[float] = (),
) -> None:
    """Minimise `loss` by changing the `parameters` in place, and raise an error if they diverge.

    It takes a fixed number of steps with a rate that falls to zero, so that rounding cannot change the path.
    Gradients smaller than `damping` take steps in proportion to their size. Each of the `decays` adds that
    multiple of half a parameter's sum of squares to the loss.
    """
    # Adam's state: the running means of the gradients and of their squares, and the number of steps taken.
    means = [torch.zeros_like(parameter) for parameter in parameters]
    squares = [torch.zeros_like(parameter) for parameter in parameters]
    counts = [torch.zeros(()) for _ in parameters]
    update = partial(adam, beta1=momentum, beta2=0.95, eps=damping, weight_decay=0, amsgrad=False)
    for step in range(steps):
        gradients = list(torch.autograd.grad(loss(), parameters))
        size = rate * (1 - step / steps)
        with torch.no_grad():
            for gradient, parameter, decay in zip(gradients, parameters, decays, strict=False):
                gradient.add_(parameter, alpha=decay)
            update(parameters, gradients, means, squares, [], counts, lr=size, maximize=False, fused=True)
    if not all(parameter.isfinite().all() for parameter in parameters):
        raise FloatingPointError("the fit diverged")
