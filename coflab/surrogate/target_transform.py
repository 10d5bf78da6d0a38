"""The transform of the target, to a scale on which the models are fitted and more is always better."""

from statistics import NormalDist

import numpy as np

from coflab.search_defaults import LEARNED

POWERS = (0.0, 0.25, 0.5, 0.75, 1.0)  # The exponents that the Box–Cox transform chooses among.
FLOOR = 0.01  # Within this share of the values' size from their floor, a logarithm is softened.
FARTHEST = 50.0  # On the logarithmic axis. It only keeps a value finite.
MOST_KNOTS = 200
STEEPEST = 4.0  # Standard deviations beyond which the scale bends no further.
TRANSFORM_NAME = "a blend of the standardised value and the normal score of its rank"


class TargetTransform:
    """A monotone map from values to a scale with mean 0 and sd 1, which goes on beyond the values seen.

    `by_power` takes a power of the values, and leaves out their ranks. That keeps the sizes of the
    differences among poor values, which matter once they are traded against another objective.
    """

    def __init__(
        self, values: np.ndarray, *, maximize: bool, by_power: bool = False, floor: float | None = None
    ) -> None:
        self.sign = 1.0 if maximize else -1.0
        self._unit = float(np.abs(values).max()) or 1.0  # So that squares neither overflow nor vanish.
        self._floor = None if by_power else floor
        gains = (self.sign * values / self._unit).round(12)
        knots, where, counts = np.unique(gains, return_inverse=True, return_counts=True)
        if len(knots) == 1:
            self.skew = 0.0
            self._knots = self._along(values[:1]) + np.array([-1.0, 1.0])
            self._levels = np.array([-1.0, 1.0])
            self._slopes = np.ones(2)
            return
        self.skew = float(np.mean(_standard(knots, where)[where] ** 3))
        scores = np.array([NormalDist().inv_cdf(p) for p in (counts.cumsum() - counts / 2) / len(gains)])
        share = LEARNED.rank_share
        bend = LEARNED.convexity
        levels = _standard((1 - share) * _standard(knots, where) + share * _standard(scores, where), where)
        levels = np.expm1(bend * np.minimum(levels, STEEPEST)) / bend + np.maximum(levels - STEEPEST, 0)
        if by_power:
            levels = self.sign * _box_cox(self.sign * knots, where)
        kept = np.linspace(0, len(knots) - 1, min(len(knots), MOST_KNOTS)).round().astype(int)
        self._knots = self._along(self.sign * self._unit * knots[kept])
        self._levels = _standard(levels, where)[kept]
        self._slopes = _end_slopes(self._knots, self._levels)

    def __call__(self, values: np.ndarray) -> np.ndarray:
        """Return values in real units on the transformed scale."""
        return _through(self._along(values), self._knots, self._levels, self._slopes)

    def back(self, levels: np.ndarray) -> np.ndarray:
        """Return transformed values in real units: the inverse of calling the transform."""
        positions = self.sign * _through(levels, self._levels, self._knots, 1 / self._slopes)
        if self._floor is None:
            return self._unit * positions
        return self._floor + self._unit * FLOOR * np.sinh(positions.clip(-FARTHEST, FARTHEST))

    def _along(self, values: np.ndarray) -> np.ndarray:
        """Return where values lie on the axis along which the map is made of straight lines.

        Heights above a floor vary by factors, so theirs is logarithmic, turning linear next to the floor.
        """
        if self._floor is None:
            return self.sign * values / self._unit
        return self.sign * np.arcsinh((values - self._floor) / (FLOOR * self._unit))


def _box_cox(distinct: np.ndarray, where: np.ndarray) -> np.ndarray:
    """Return the `distinct` values under the likeliest of `POWERS` (Box and Cox, 1964).

    All the values are `distinct[where]`. The floor keeps a value of 0 from standing far apart.
    """
    if distinct.min() <= 0:
        distinct = distinct - distinct.min() + FLOOR * np.ptp(distinct)
    logs = np.log(distinct)

    def powered(power: float) -> np.ndarray:
        if power == 0:
            return logs
        return np.expm1(power * logs) / power

    def log_likelihood(power: float) -> float:
        return power * logs[where].mean() - np.log(powered(power)[where].std())

    return powered(max(POWERS, key=log_likelihood))


def _standard(distinct: np.ndarray, where: np.ndarray) -> np.ndarray:
    """Standardise the `distinct` values by the mean and sd of all the values, `distinct[where]`."""
    return (distinct - distinct[where].mean()) / distinct[where].std()


def _end_slopes(knots: np.ndarray, levels: np.ndarray) -> np.ndarray:
    """Return how fast the level changes with the value, below the worst value and above the best.

    Each is the slope of the outer quarter of the knots, or of the whole range if that is less. Ranks make
    the scale steep between close values, and going on like that would leave no room beyond them.
    """
    quarter = max(len(knots) // 4, 1)
    last = len(knots) - 1
    starts, ends = [0, last - quarter], [quarter, last]
    outer = (levels[ends] - levels[starts]) / (knots[ends] - knots[starts])
    return np.minimum(outer, np.ptp(levels) / np.ptp(knots))


def _through(x: np.ndarray, xs: np.ndarray, ys: np.ndarray, slopes: np.ndarray) -> np.ndarray:
    """Interpolate, and go on in a straight line with one of the two `slopes` past either end."""
    return np.interp(x, xs, ys) + slopes[0] * np.minimum(x - xs[0], 0) + slopes[1] * np.maximum(x - xs[-1], 0)
