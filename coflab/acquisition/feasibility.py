"""How likely a candidate is to end up as a crystalline sample on the bench, from 0 to 1.

These are a chemist's rules of thumb, not fitted values. Stock lists and real failures override them.
"""

import numpy as np

# Widely used monomers are sold everywhere; "" is a user's monomer that we know nothing about.
USAGE = {"common": 1.0, "known": 0.8, "": 0.7, "rare": 0.7}
HOME_MADE = 0.4  # Beside a monomer that is sold, one that has to be made costs weeks.
# Ertl and Schuffenhauer's score runs from 1 (easy) to 10. Plain aromatics get about 2, porphyrins about 4.
EASY_SA, HARD_SA, HARDEST_EASE = 2.0, 6.0, 0.5
USED = 0.95  # The campaign has had it once, though none may be left.
ON_ORDER = 0.9
PATIENCE_DAYS = 60  # The lead time that halves a monomer's worth: about two months of rounds.
ROUND_DAYS = 14  # A monomer that takes longer than this to arrive would hold up the round.
# What is left of the chance with the weakest amine. A β-ketoenamine locks each link as it forms, so its
# aldehyde takes amines that no other would.
WEAKEST_AMINE, WEAKEST_WHEN_LOCKED = 0.4, 0.75
SECOND_CHANCE = 0.5  # What each failure after the first leaves of a monomer that has never worked.
USUAL_SUCCESS = 0.85  # Of syntheses, as in surrogate/success.py.
BENEFIT_OF_DOUBT = 2  # A recipe is judged as if it had also done as usual this many times.
FAILURE = -0.5  # What a failed synthesis counts as, in standard deviations from the mean result.
FLOOR = 0.01  # Keeps the logarithm finite.


def estimated_ease(sa_scores: np.ndarray, usage: list[str]) -> np.ndarray:
    """(m,) for monomers that the stock list does not mention."""
    synthesis = np.interp(sa_scores, [EASY_SA, HARD_SA], [1.0, HARDEST_EASE])
    return ON_ORDER * synthesis * np.array([USAGE[one] for one in usage])


def purchase_ease(lead_days: float | None) -> float:
    return ON_ORDER / (1 + (lead_days or 0.0) / PATIENCE_DAYS)


def condensation(net_precedent: np.ndarray, nucleophilicity: np.ndarray, locks: np.ndarray) -> np.ndarray:
    """(n,) the pair's precedent: a rare net or a weak amine makes a crystalline product less likely."""
    weakest = np.where(locks, WEAKEST_WHEN_LOCKED, WEAKEST_AMINE)
    return net_precedent * (weakest + (1 - weakest) * nucleophilicity)


def trouble(ease: np.ndarray) -> np.ndarray:
    """(m,) how much harder each monomer is to get than a common one, as a logarithm."""
    return np.log(ON_ORDER / ease.clip(FLOOR, ON_ORDER))


def track_record(worked: np.ndarray, failed: np.ndarray) -> np.ndarray:
    """(m,) from 0 to 1. One failure may be the partner's fault; several, and no success, hardly are."""
    return np.where(worked > 0, 1.0, SECOND_CHANCE ** np.maximum(failed - 1, 0))


def blame(failed: int, tried: int) -> float:
    """The monomers' share in a failure, given how its recipe did with others. 1 if that was as usual."""
    success = (tried - failed + BENEFIT_OF_DOUBT * USUAL_SUCCESS) / (tried + BENEFIT_OF_DOUBT)
    return min(success / USUAL_SUCCESS, 1.0)


def excused(blame: np.ndarray) -> np.ndarray:
    """(n,) what failures count as: from 0 at full blame, to a usual synthesis, which teaches nothing."""
    return (1 - blame) * USUAL_SUCCESS


def attempted(mean: np.ndarray, chance: np.ndarray) -> np.ndarray:
    """(n,) the mean of an attempt that succeeds by `chance`, and is otherwise worth a poor result."""
    return mean - (1 - chance) * np.maximum(mean - FAILURE, 0)


def bonus(availability: np.ndarray, weight: float) -> np.ndarray:
    """(n,) in standard deviations of the target. At weight 1, half as available costs 0.7 of one."""
    return weight * np.log(np.maximum(availability, FLOOR))
