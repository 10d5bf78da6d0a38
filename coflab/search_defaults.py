"""The model's priors and the constants of exploration, which benchmarks/tuning/learn.py fits to many tables.

The five constants of the exploration's schedule are the exception. They were set afterwards by hand, for both
the hits and the best value, from sweeps with a fixed kernel on all the public tables.
"""

import json
from dataclasses import dataclass

from coflab.paths import data_text


@dataclass(frozen=True)
class Learned:
    """The prior means of the hyperparameters, and the constants of exploration.

    Variances are on the transformed scale. The fit to a campaign starts from here, and is drawn back to it.
    """

    # The target transform.
    rank_share: float  # Ranks tame a skewed target; the values themselves keep a big win looking big.
    convexity: float  # Differences among good values count for more than those among poor ones.
    # The kernel.
    signal: float  # The outputscale.
    noise: float  # The variance of an assay, and also that of a synthesis.
    additive: float  # Each part's effect whatever its partners, beside the product of all parts.
    slopes: float  # A molecule's linear effect, which makes an extreme one worth an early try.
    # The odds that a molecule, a number or the properties matter, against the constant.
    molecule_odds: float
    number_odds: float
    property_odds: float
    # The weights of the ways to compare molecules.
    descriptors: float
    layout: float
    levels: float
    fragments: float
    linear_descriptors: float
    linear_fragments: float
    # The lengthscales, in units of the typical distance between two values.
    descriptors_length: float
    layout_length: float
    levels_length: float
    number_length: float
    # Exploration, as in acquisition/rules.py.
    ucb_weight: float  # The base weight on the standard deviation in UCB: the square root of BoTorch's beta.
    by_distance: float  # The slope of that weight's logarithm in the distance to the top,
    by_skew: float  # and in the skew of the values.
    last_share: float  # The share of the weight that is left in the last batch.
    payback: float  # The number of experiments over which the weight decays towards that share.
    usual_length: float  # The experiments assumed in all, when there is no plan,
    usual_rest: float  # and the fewest that are then assumed to remain.
    long_shot: float  # The factor on the weight of every eighth pick.
    # The networks' weight before they have a record. benchmarks/tuning/network_weight.py fits this one.
    nets_share: float


LEARNED = Learned(**json.loads(data_text("learned.json"))["constants"])
