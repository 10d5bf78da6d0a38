"""What can be said about the models without loading them: this module never imports torch."""

import numpy as np

from coflab.arrays import Observations

MODELS = ("ensemble", "nets", "gp")
FEWEST_CANDIDATES = 4  # With fewer, a prediction would be little more than the prior.
Z80 = 1.2815515655446004  # An 80% interval reaches this many standard deviations either way.


def can_be_modelled(candidate: np.ndarray, values: np.ndarray) -> bool:
    """Return whether the (n,) `values` are of enough distinct candidates, and are not all equal."""
    return len(np.unique(candidate)) >= FEWEST_CANDIDATES and bool(values.min() < values.max())


def enough_to_predict(observations: Observations) -> bool:
    """Return whether a model can be fitted to these observations."""
    return can_be_modelled(observations.candidate, observations.values)
