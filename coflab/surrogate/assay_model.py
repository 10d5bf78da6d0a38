"""How the logarithm of a rate depends on the powder and on the conditions of its assay: a Gaussian process.

It is a powder's level, plus an effect of the conditions that all share, plus a smaller one that is its own.
The parts of a row are its material, its sample and its setting.
"""

from itertools import product

import numpy as np

from coflab.arrays import Joint, Rows

# Variances. Materials differ about threefold, and two syntheses of one by a sixth.
MATERIAL, SAMPLE = 1.5, 0.03
# The marginal likelihood chooses among these, and leans towards the middle ones.
SHARED, OWN_SHARE, NOISES = (0.2, 0.6, 2.0), (0.03, 0.12, 0.4), (0.004, 0.015, 0.06)


def likeness(labels: np.ndarray, levels: np.ndarray) -> np.ndarray:
    """(s, s) between settings. `labels` (s, a) are equal or not, and `levels` (s, b) are in lengthscales."""
    each = [column[:, None] == column for column in labels.T if len(set(column)) > 1]
    each += [np.exp(-0.5 * (column[:, None] - column) ** 2) for column in levels.T if np.ptp(column)]
    if not each:
        return np.ones((len(labels), len(labels)))
    return 0.6 * sum(each) / len(each) + 0.4 * np.prod(each, axis=0)


class AssayModel:
    def __init__(self, alike: np.ndarray, seen: Rows, logs: np.ndarray) -> None:
        self._alike, self._seen, self._centre = alike, seen, logs.mean()
        self.best: float | None = float(logs.max())

        def fitted(choice: tuple[int, ...]) -> float:
            self._shared, self._own, self.noise = SHARED[choice[0]], OWN_SHARE[choice[1]], NOISES[choice[2]]
            root = np.linalg.cholesky(self._prior(seen, seen) + self.noise * np.eye(len(seen)))
            self._whiten = np.linalg.inv(root)
            self._weights = self._whiten @ (logs - self._centre)
            return (
                -self._weights @ self._weights / 2
                - np.log(root.diagonal()).sum()
                - sum(one != 1 for one in choice)
            )

        fitted(max(product(range(3), repeat=3), key=fitted))

    def moments(self, rows: Rows) -> tuple[np.ndarray, np.ndarray]:
        joint = self.joint(rows)
        return joint.mean, joint.sd

    def joint(self, rows: Rows) -> Joint:
        known = self._prior(rows, self._seen) @ self._whiten.T
        variance = MATERIAL + SAMPLE + self._shared * (1 + self._own) - (known**2).sum(axis=1)
        return Joint(
            self._centre + known @ self._weights,
            np.sqrt(variance),
            lambda which: self._prior(rows, rows[which]) - known @ known[which].T,
        )

    def _prior(self, these: Rows, those: Rows) -> np.ndarray:
        material, sample = (these.parts[:, [at]] == those.parts[:, at] for at in (0, 1))
        setting = self._alike[np.ix_(these.parts[:, 2], those.parts[:, 2])]
        return MATERIAL * material + SAMPLE * sample + self._shared * setting * (1 + self._own * material)
