"""Keeping the COFs whose estimated pore lies between two widths."""

import numpy as np

from coflab.arguments import amount
from coflab.errors import LabError
from coflab.pool.base import Pool

WIDEST_PORE = 20  # nm. No COF comes near this, so a larger number was meant in Å.


def within_pore_limits(
    pool: Pool, numbers: np.ndarray, min_pore: float | None, max_pore: float | None
) -> np.ndarray:
    """Return an (n,) mask. The limits are in nm, and either one leaves out the COFs with no estimate."""
    if min_pore is None and max_pore is None:
        return np.ones(len(numbers), dtype=bool)
    pool.problem.need_frameworks("pores")
    low, high = 0.0, float(WIDEST_PORE)
    if min_pore is not None:
        low = _checked(min_pore, "min_pore")
    if max_pore is not None:
        high = _checked(max_pore, "max_pore")
    if low > high:
        raise LabError(
            f"No pore is at least {low:g} nm and at most {high:g} nm.", "Swap $min_pore and $max_pore."
        )
    widths = pool.pore_widths(numbers)
    return (widths >= low) & (widths <= high)


def _checked(width: float, field: str) -> float:
    try:
        return amount(width, field, WIDEST_PORE)
    except LabError as error:
        raise LabError(error.cause, f"Give ${field} in nm, from 0 to {WIDEST_PORE}.") from None
