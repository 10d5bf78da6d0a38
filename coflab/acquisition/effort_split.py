"""Sharing a round's effort between full experiments and quick tests, by what each is worth for its cost.

A full experiment is worth its chance of being a find. Quick tests are worth the finds that they add to later
rounds: their results are drawn many times, and each time the later experiments go to the best that is then
known. This is the knowledge gradient (Frazier et al., 2009), for many finds instead of one optimum.
BoTorch's multi-fidelity knowledge gradient seeks one optimum, by gradients that these candidates lack.

Shapes: n candidates on a shortlist, s draws.
"""

from collections.abc import Callable, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from coflab import limits
from coflab.acquisition.batch import ConditionedPosterior
from coflab.acquisition.feasibility import SLACK
from coflab.acquisition.rules import upper_bound
from coflab.arrays import Joint

TEST_WEIGHT = 1.5  # UCB's weight on the sd that a test can remove.
DRAWS = 32
LEAST_GAIN = 0.02  # In finds, for one experiment's effort. Tests that add less are not worth setting up.


class TierOffer(NamedTuple):
    """What one tier's tests could show of the n candidates."""

    cost: float
    shown: Joint  # the part of the full result that they bear on, over the n and then those being tested
    noise: float  # the variance with which one test shows that part
    is_open: np.ndarray  # (n,) bool: neither tested nor being tested
    first: Sequence[int]  # the candidates to test before any other, for the sake of a pair


class Prospects(NamedTuple):
    """The full results that the n candidates may give. Each array is (n,)."""

    mean: np.ndarray
    sd: np.ndarray  # of a measurement
    chance: np.ndarray  # that there is anything to measure
    top: float  # the level above which a result is a find


class Split(NamedTuple):
    """How many full experiments a round has, and which candidates each tier tests."""

    experiments: int
    tests: list[list[int]]


def split_effort(
    effort: float,
    prospects: Prospects,
    experiments: Sequence[int],
    tiers: Sequence[TierOffer],
    *,
    fewest: int,
    later: int,
    merit: np.ndarray,
    charge: Callable[[list[int], list[int]], np.ndarray],
    seed: int,
) -> Split:
    """Give the `effort`, one experiment's worth at a time, to whatever then adds the most finds.

    Args:
        experiments: The full experiments that the round could have, the best first.
        fewest: How many of those it has in any case.
        later: How many full experiments can follow this round.
        merit: (n,) is each candidate's posterior mean, with any bonus.
        charge: Gives (n,) what each would cost in bottles, after other tiers' tests and this one's so far.
            It is inf past a limit.
    """
    random = np.random.default_rng(seed)
    sequences: list[_TierTests] = []
    for tier in tiers:
        # A tier may use the bottles that the earlier ones could need.
        earlier = [index for sequence in sequences for index in sequence.tests]
        most = min(count_within(effort - fewest, tier.cost), limits.BATCH)
        sequences.append(_TierTests(tier, most, merit, partial(charge, earlier), random))

    def counts(shares: np.ndarray) -> list[int]:
        """Return how many tests each tier gets for its share of the effort."""
        spent = zip(shares, sequences, strict=True)
        return [
            min(count_within(share, sequence.tier.cost), len(sequence.tests)) for share, sequence in spent
        ]

    def finds(count: int, shares: np.ndarray) -> float:
        """Return the finds expected of `count` full experiments, and of the tiers' shares."""
        tests = list(zip(sequences, counts(shares), strict=True))
        return _expected_finds(prospects, experiments[:count], tests, later)

    count = fewest
    shares = np.array([len(sequence.tier.first) * sequence.tier.cost for sequence in sequences])
    while (left := effort - count - shares.sum()) > SLACK:
        # Any odd part of an experiment goes first, since only tests can use it.
        odd_part = left - np.floor(left + SLACK)
        step = odd_part if odd_part > SLACK else 1.0
        now = finds(count, shares)
        options = [shares + step * unit for unit in np.eye(len(sequences))]
        gains = [finds(count, option) - now for option in options]
        # A tier that is too dear for this step, or has nothing left to test, cannot take it.
        takes = [counts(option) != counts(shares) for option in options]
        best = int(np.argmax(np.where(takes, gains, -np.inf)))
        has_room = step == 1.0 and count < len(experiments)
        if has_room and gains[best] < max(finds(count + 1, shares) - now, LEAST_GAIN):
            count += 1
        else:
            shares = options[best]

    taken = zip(sequences, counts(shares), strict=True)
    return Split(experiments=count, tests=[sequence.tests[:number] for sequence, number in taken])


class _TierTests:
    """One tier's tests in the order of their worth, and how their results would move the n means."""

    def __init__(
        self,
        tier: TierOffer,
        most: int,
        merit: np.ndarray,
        charge: Callable[[list[int]], np.ndarray],
        random: np.random.Generator,
    ) -> None:
        self.tier = tier
        self.tests: list[int] = []
        self._size = len(merit)
        self._pending = len(tier.shown.mean) - self._size
        self._posterior = ConditionedPosterior(
            tier.shown, tier.noise, pending=self._pending, room=most, bonus=merit, random=random
        )
        is_open = tier.is_open.copy()
        while len(self.tests) < most:
            if len(self.tests) < len(tier.first):
                best = tier.first[len(self.tests)]
            else:
                sd = self._posterior.sd
                removable = sd**2 / np.sqrt(sd**2 + tier.noise)
                scores = upper_bound(merit - charge(self.tests), removable, TEST_WEIGHT)
                best = int(np.where(is_open, scores, -np.inf).argmax())
                if not is_open[best] or scores[best] == -np.inf:
                    break
            self.tests.append(best)
            is_open[best] = False
            self._posterior.condition_on(np.array([best]))
        half = random.standard_normal((DRAWS // 2, self._pending + len(self.tests)))
        self._draws = np.vstack([half, -half])  # In antithetic pairs.

    def after(self, count: int) -> tuple[np.ndarray, np.ndarray]:
        """Return (s, n) the shifts of the means after so many tests, and (n,) the variance removed."""
        factors = self._posterior.factors[: self._pending + count, : self._size]
        return self._draws[:, : len(factors)] @ factors, (factors**2).sum(axis=0)


def _expected_finds(
    prospects: Prospects, made: Sequence[int], tests: list[tuple[_TierTests, int]], later: int
) -> float:
    """Return the finds expected of the experiments `made` now, and of the `later` ones after the `tests`."""
    from scipy.special import ndtr

    mean, sd, chance, top = prospects
    made = list(made)
    now = chance[made] @ ndtr((mean[made] - top) / sd[made])
    shifts, removed = zip(*(sequence.after(count) for sequence, count in tests), strict=True)
    sd_after = np.sqrt(np.maximum(sd**2 - sum(removed), (0.1 * sd) ** 2))
    chances = chance * ndtr((mean + sum(shifts) - top) / sd_after)
    chances[:, made] = 0
    return float(now + np.sort(chances, axis=1)[:, -later:].sum(axis=1).mean())


def count_within(effort: float, cost: float) -> int:
    """Return how many tests of this cost fit in the effort."""
    return int(effort / cost + SLACK)
