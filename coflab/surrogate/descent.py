"""Adam (Kingma and Ba, 2015), written out because torch.optim takes a second to import."""

from collections.abc import Callable, Sequence

import torch


def minimise(
    loss: Callable[[], torch.Tensor],
    parameters: Sequence[torch.Tensor],
    *,
    steps: int,
    rate: float,
    momentum: float,
    damping: float,
) -> None:
    """A fixed number of steps with a rate that falls to zero, so that rounding cannot change the path.

    Gradients smaller than `damping` take steps in proportion to their size.
    """
    memory = 0.95
    means, squares = ([torch.zeros_like(parameter) for parameter in parameters] for _ in range(2))
    for step in range(1, steps + 1):
        gradients = torch.autograd.grad(loss(), parameters, allow_unused=True, materialize_grads=True)
        size = rate * (1 - (step - 1) / steps) / (1 - momentum**step)
        with torch.no_grad():
            for parameter, gradient, mean, square in zip(parameters, gradients, means, squares, strict=True):
                mean.lerp_(gradient, 1 - momentum)
                square.lerp_(gradient.square(), 1 - memory)
                parameter.addcdiv_(mean, (square / (1 - memory**step)).sqrt_().add_(damping), value=-size)
    if not all(parameter.isfinite().all() for parameter in parameters):
        raise FloatingPointError("the fit diverged")
