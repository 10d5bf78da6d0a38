"""What can be said about the models without loading them: this module never imports torch."""

import numpy as np

from coflab.arrays import Observations

MODELS = ("ensemble", "nets", "gp")
FEWEST_CANDIDATES = 4  # With fewer, a prediction would be the prior dressed up as a result.


def enough_to_predict(observations: Observations) -> bool:
    """Whether there are values for enough distinct candidates, and they are not all equal."""
    values = observations.values
    return len(np.unique(observations.candidate)) >= FEWEST_CANDIDATES and bool(values.min() < values.max())
