"""How much a batch explores: the β of the upper confidence bound, which falls as the experiments run out."""

import math

from coflab.learned import LEARNED, Learned

# In a library most of what is unknown has to be bought first, and the strangest monomers are the least known.
LIBRARY_SHARE = 0.7


def still_to_come(started: int, n: int, left: int | None, learned: Learned = LEARNED) -> float:
    """Return the experiments after a batch of `n`. With no plan, a campaign is of the usual length."""
    if left is None:
        return max(learned.usual_length - started - n, learned.usual_rest)
    return max(left - n, 0)


def patience(to_come: float, learned: Learned = LEARNED) -> float:
    """Return the share of the highest β, from 0 to 1, that this many more experiments can repay."""
    return 1 - (1 - learned.last_share) * math.exp(-to_come / learned.payback)


def ucb_beta(to_come: float, learned: Learned = LEARNED) -> float:
    """Return the weight on the standard deviation, given how many experiments will follow this batch."""
    return learned.highest_beta * patience(to_come, learned)
