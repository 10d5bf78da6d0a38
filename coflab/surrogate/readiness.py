"""What can be said about the models without loading them: this module never imports torch."""

import numpy as np

from coflab.arrays import Observations

MODELS = ("ensemble", "nets", "gp")
FEWEST_CANDIDATES = 4  # With fewer, a prediction would be the prior dressed up as a result.
Z80 = 1.2815515655446004  # An 80% interval reaches this many standard deviations either way.


def enough_to_predict(observations: Observations) -> bool:
    """Return whether there are values for enough distinct candidates, and they are not all equal."""
    values = observations.values
    return len(np.unique(observations.candidate)) >= FEWEST_CANDIDATES and bool(values.min() < values.max())
