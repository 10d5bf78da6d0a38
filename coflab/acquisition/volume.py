"""How much of a trade-off some points cover."""

import numpy as np
import torch
from botorch.utils.multi_objective.box_decompositions.dominated import DominatedPartitioning

from coflab.acquisition.pareto import is_beaten


def volume(gains: np.ndarray) -> float:
    """The hypervolume between the origin and `gains` (n, g), where more is better."""
    above = gains[(gains > 0).all(axis=1)]
    if not len(above):
        return 0.0
    front = torch.tensor(above[~is_beaten(above, above)], dtype=torch.float64)
    return float(DominatedPartitioning(torch.zeros_like(front[0]), front).compute_hypervolume())
