"""The headline: which measured candidate to put first, given every objective."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum

from coflab.loop.outputs.common import Mean
from coflab.loop.outputs.setup_outputs import Goal
from coflab.serialising import Hidden, Inline


class Basis(StrEnum):
    """Why a candidate leads, or why none does."""

    BEST = "best"  # There is one objective, and this has its best value.
    WITHIN_THRESHOLDS = "within the thresholds"  # The best in the one goal, of those that meet them all.
    BALANCED = "best balanced"  # Of the front, its weakest goal is the nearest to the best in that goal.
    INCOMPLETE = "incomplete"  # The front is empty. This misses no threshold, but lacks a value.
    NONE_QUALIFIES = "none qualifies"  # Every one misses a threshold.
    ONLY_LIMITS = "only limits"  # Every value is below a detection limit.
    NOTHING = "nothing measured"


@dataclass(frozen=True)
class Standing:
    """A candidate's mean of the first objective, and how it stands in all of them."""

    mean: Inline[Mean]
    values: dict[str, float | None]  # By objective, with None where it has no value.
    upper_limits: list[str]  # The objectives whose value is only an upper limit.
    misses: list[str]  # The objectives whose threshold it misses.


@dataclass(frozen=True)
class Headline:
    """The candidate that leads on all the objectives, beside the one that leads on the first alone."""

    basis: Basis
    lead: Standing | None
    highest: Standing | None  # The best in the first objective alone, if that is not the `lead`.
    # The last two are filled in only if there are several objectives.
    compared: Hidden[int] = 0  # How many candidates have a value of every one.
    objectives: Hidden[Sequence[Goal]] = ()
