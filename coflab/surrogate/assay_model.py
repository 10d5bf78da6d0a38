"""How the logarithm of a rate depends on the powder and on the conditions of its assay: a Gaussian process.

It is a powder's level, plus an effect of the conditions that all share, plus a smaller one that is its own.
The parts of a row are its material, its sample and its setting.
"""

from itertools import product

import numpy as np

from coflab.arrays import Joint, Rows
from coflab.surrogate.small_gp import SmallGP

# Variances. Materials differ about threefold, and two syntheses of one by a sixth.
MATERIAL, SAMPLE = 1.5, 0.03
# The marginal likelihood chooses among these, and leans towards the middle ones.
SHARED = (0.2, 0.6, 2.0)  # The variance of the effect of conditions that all materials share.
OWN_SHARE = (0.03, 0.12, 0.4)  # That of a material's own response, as a share of the above.
NOISES = (0.004, 0.015, 0.06)


def likeness(labels: np.ndarray, levels: np.ndarray) -> np.ndarray:
    """Return (s, s) the kernel between s settings of the conditions.

    `labels` (s, a) are either equal or not, and `levels` (s, b) are numbers in units of their lengthscales.
    """
    each = [column[:, None] == column for column in labels.T if len(set(column)) > 1]
    each += [np.exp(-0.5 * (column[:, None] - column) ** 2) for column in levels.T if np.ptp(column)]
    if not each:
        return np.ones((len(labels), len(labels)))
    return 0.6 * sum(each) / len(each) + 0.4 * np.prod(each, axis=0)


class AssayModel:
    """A Gaussian process fitted to (n,) the `log_rates` of the assays `seen`.

    `setting_kernel` (s, s) is from `likeness`. The three hyperparameters are chosen on a grid.
    """

    def __init__(self, setting_kernel: np.ndarray, seen: Rows, log_rates: np.ndarray) -> None:
        self._setting_kernel = setting_kernel
        self._seen = seen
        self._centre = log_rates.mean()
        self._residuals = log_rates - self._centre
        self.best: float | None = float(log_rates.max())
        choice = max(product(range(3), repeat=3), key=self._log_posterior)
        self._shared, self._own, self.noise = _hyperparameters(choice)
        self._gp = self._fitted(choice)

    def moments(self, rows: Rows) -> tuple[np.ndarray, np.ndarray]:
        """Return (n,) the posterior mean of each row's log rate, and (n,) its sd."""
        joint = self.joint(rows)
        return joint.mean, joint.sd

    def joint(self, rows: Rows) -> Joint:
        """Return the joint posterior of the rows' log rates."""
        variance = MATERIAL + SAMPLE + self._shared * (1 + self._own)
        prior = Joint(
            mean=np.full(len(rows), self._centre),
            sd=np.full(len(rows), np.sqrt(variance)),
            covariance=lambda which: self._kernel(rows, rows[which], self._shared, self._own),
        )
        return self._gp.posterior(prior, self._kernel(rows, self._seen, self._shared, self._own))

    def _log_posterior(self, choice: tuple[int, ...]) -> float:
        """Return the log marginal likelihood, less 1 for each hyperparameter off its middle value."""
        departures = sum(index != 1 for index in choice)
        return self._fitted(choice).log_likelihood() - departures

    def _fitted(self, choice: tuple[int, ...]) -> SmallGP:
        shared, own, noise = _hyperparameters(choice)
        kernel = self._kernel(self._seen, self._seen, shared, own)
        return SmallGP(kernel + noise * np.eye(len(kernel)), self._residuals)

    def _kernel(self, these: Rows, those: Rows, shared: float, own: float) -> np.ndarray:
        same_material = these.parts[:, [0]] == those.parts[:, 0]
        same_sample = these.parts[:, [1]] == those.parts[:, 1]
        setting = self._setting_kernel[np.ix_(these.parts[:, 2], those.parts[:, 2])]
        return MATERIAL * same_material + SAMPLE * same_sample + shared * setting * (1 + own * same_material)


def _hyperparameters(choice: tuple[int, ...]) -> tuple[float, float, float]:
    """Return the shared variance, the own share and the noise at these three indices of the grid."""
    return SHARED[choice[0]], OWN_SHARE[choice[1]], NOISES[choice[2]]
