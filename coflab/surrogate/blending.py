"""How much weight the networks deserve beside the Gaussian process, by cross-validation over papers.

A literature table has enough rows to test both members before a single proposal has been made. Whole papers
are held out, since the COFs of one paper are close relatives that were measured on one bench.
"""

from collections.abc import Callable

import numpy as np

from coflab.surrogate.data.calibration import BlendEvidence
from coflab.surrogate.data.grouping import groups
from coflab.surrogate.data.points import Points
from coflab.surrogate.data.training import Training, telling_rows
from coflab.surrogate.gp.process import Process
from coflab.surrogate.networks import Networks

FOLDS = 3  # Each costs one more training of the ten networks.
FEWEST_OUTSIDE_ROWS = 20  # With fewer, the test could hardly move the weight.
MOST_ROWS = 300


def cross_validate_blend(
    process: Process, train_networks: Callable[[np.ndarray], Networks], points: Points, training: Training
) -> BlendEvidence:
    """Test on held-out papers how far the truth lies from the process towards the networks.

    `train_networks` is given the indices of the rows to learn from. The process keeps its hyperparameters.
    """
    if np.count_nonzero(training.source) < FEWEST_OUTSIDE_ROWS:
        return BlendEvidence()
    rows = telling_rows(training.target, training.source, MOST_ROWS, best_share=0)
    folds = _folds(training[rows])
    agreement = process.kernel.agreement(training.source).numpy()
    products = squares = 0.0
    for fold in np.unique(folds):
        held, rest = rows[folds == fold], rows[folds != fold]
        if len(rest) < FEWEST_OUTSIDE_ROWS // 2:
            continue
        of_process, misses, covariance = process.held_out(held, rest)
        of_networks = agreement[held] * train_networks(rest).members(points.take(held)).mean(axis=1)
        # Only the order matters, and each member has its own idea of the overall level.
        gaps = of_networks - of_process
        gaps -= gaps.mean()
        weighted_gaps = np.linalg.solve(covariance, gaps)
        products += weighted_gaps @ misses
        squares += weighted_gaps @ gaps
    return BlendEvidence(products, squares, len(rows))


def _folds(training: Training) -> np.ndarray:
    """Return (n,) each row's fold. Rows go by paper, or by structure where there are too few papers."""
    paper = training.groups[:, 1]
    if np.count_nonzero(np.unique(paper)) < 2 * FOLDS:
        return groups(training.candidate)[0] % FOLDS
    return groups(paper, np.where(paper == 0, training.candidate, 0))[0] % FOLDS
