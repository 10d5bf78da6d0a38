"""How likely a candidate is to end up as a crystalline sample on the bench, from 0 to 1.

These are a chemist's rules of thumb, not fitted values. Stock lists and real failures override them.
"""

import numpy as np

# Widely used monomers are sold everywhere; "" is a user's monomer that we know nothing about.
USAGE = {"common": 1.0, "known": 0.8, "": 0.7, "rare": 0.7}
HOME_MADE = 0.4  # Beside a monomer that is sold, one that has to be made costs weeks.
# Ertl and Schuffenhauer's score runs from 1 (easy) to 10. Plain aromatics get about 2, porphyrins about 4.
EASY_SA, HARD_SA, HARDEST_EASE = 2.0, 6.0, 0.5
USED = 0.95  # The ease of a monomer that the campaign has had once, though none may be left.
ON_ORDER = 0.9  # The ease of a common monomer that has to be ordered.
PATIENCE_DAYS = 60  # The lead time that halves a monomer's worth: about two months of rounds.
ROUND_DAYS = 14  # A monomer that takes longer than this to arrive would hold up the round.
# What is left of the chance with the weakest amine. A β-ketoenamine locks each link as it forms, so its
# aldehyde takes amines that no other would.
WEAKEST_AMINE, WEAKEST_WHEN_LOCKED = 0.4, 0.75
SECOND_CHANCE = 0.5  # What each failure after the first leaves of a monomer that has never worked.
USUAL_SUCCESS = 0.85  # The share of syntheses that work, as in surrogate/success.py.
PRIOR_SYNTHESES = 2  # A recipe is judged as if it had also done as usual this many times.
FAILURE = -0.5  # What a failed synthesis counts as, in standard deviations from the mean result.
FLOOR = 0.01  # Keeps the logarithm finite.


def estimated_ease(sa_scores: np.ndarray, usage: list[str]) -> np.ndarray:
    """Return (m,) how easily each monomer is had, for those that the stock list does not mention."""
    synthesis = np.interp(sa_scores, [EASY_SA, HARD_SA], [1.0, HARDEST_EASE])
    return ON_ORDER * synthesis * np.array([USAGE[label] for label in usage])


def purchase_ease(lead_days: float | None) -> float:
    """Return how easily a monomer that is sold is had, which falls with its lead time."""
    return ON_ORDER / (1 + (lead_days or 0.0) / PATIENCE_DAYS)


def condensation(net_precedent: np.ndarray, nucleophilicity: np.ndarray, locks: np.ndarray) -> np.ndarray:
    """Return (n,) the chance that each pair crystallises. A rare net or a weak amine lowers it."""
    weakest = np.where(locks, WEAKEST_WHEN_LOCKED, WEAKEST_AMINE)
    return net_precedent * (weakest + (1 - weakest) * nucleophilicity)


def trouble(ease: np.ndarray) -> np.ndarray:
    """Return (m,) how much harder each monomer is to get than a common one, as a logarithm."""
    return np.log(ON_ORDER / ease.clip(FLOOR, ON_ORDER))


def track_record(worked: np.ndarray, failed: np.ndarray) -> np.ndarray:
    """Return (m,) a factor from 0 to 1 on each monomer's chance, from its counts of syntheses.

    One failure may be the partner's fault. Several, with no success, hardly are.
    """
    return np.where(worked > 0, 1.0, SECOND_CHANCE ** np.maximum(failed - 1, 0))


def blame(failed: int, tried: int) -> float:
    """Return how far a failure counts against its monomers and not its recipe, from 0 to 1.

    The recipe failed for `failed` of the `tried` other COFs. Its success rate is smoothed with two imagined
    syntheses at the usual 85%, and divided by that 85%. If it failed for 3 of 4 others, the blame is (1 +
    1.7) / 6 / 0.85 = 0.53.
    """
    success = (tried - failed + PRIOR_SYNTHESES * USUAL_SUCCESS) / (tried + PRIOR_SYNTHESES)
    return min(success / USUAL_SUCCESS, 1.0)


def excused(blame: np.ndarray) -> np.ndarray:
    """Return (n,) the outcome that each failure counts as: 0 at full blame, and the usual rate at none."""
    return (1 - blame) * USUAL_SUCCESS


def attempted(mean: np.ndarray, chance: np.ndarray) -> np.ndarray:
    """Return (n,) the mean of an attempt that succeeds by `chance`, and is otherwise a poor result."""
    return mean - (1 - chance) * np.maximum(mean - FAILURE, 0)


def bonus(availability: np.ndarray, weight: float) -> np.ndarray:
    """Return (n,) what availability adds to a score, in standard deviations of the target.

    It is never positive. At weight 1, being half as available costs 0.7 standard deviations.
    """
    return weight * np.log(np.maximum(availability, FLOOR))
