"""The paper's trends as a score, for the rounds before there is a model (doi:10.1038/s44160-026-01037-0)."""

import numpy as np

CLIP = 1.0  # The trends were seen on ordinary COFs, so an extreme value earns no extra credit.
# eV. Assays cut the light off at about 420 nm, which is 2.95 eV, and an estimated gap is 0.4 eV uncertain.
VISIBLE_GAP, GAP_ERROR = 2.95, 0.4
POLAR_CORE = 0.2  # How far from 0 a monomer's donor character must be to name it a donor or an acceptor.
# The families that the paper's screen ranks high, each with its role and the `Traits.family` of its members.
FAVOURED = {
    "N-heteroaromatic": (
        "amine",
        *("triazine", "heptazine", "tetrazine", "pyridine", "bipyridine", "phenanthroline", "phenazine"),
        *("pyrazine", "pyrimidine", "pyridazine"),
    ),
    "sulfone": ("amine", "sulfone"),
    "quinone": ("amine", "quinone"),
    "fluorinated": ("amine", "fluorinated"),
    "thiophene": ("aldehyde", "thiophene"),
    "thiazole": ("aldehyde", "thiazole"),
    "bipyridine": ("aldehyde", "bipyridine"),
    "phenanthroline": ("aldehyde", "phenanthroline"),
    "oligoether": ("aldehyde", "oligoether"),
}


def favoured_place(role: str, family: str) -> int:
    """Return the place in `FAVOURED` of a monomer of this role and family, or -1 if it has none."""
    for place, (its_role, *members) in enumerate(FAVOURED.values()):
        if role == its_role and family in members:
            return place
    return -1


def trend(
    charge_disparity: np.ndarray,
    log_p: np.ndarray,
    donor: np.ndarray,
    favoured: np.ndarray,
    linkage: np.ndarray,
) -> np.ndarray:
    """Return (n,) scores with a spread of about one, which are higher where the paper's trends favour a COF.

    `donor` (n, 2) places each monomer from −1 (acceptor) to +1 (donor), and `favoured` (n, 2) says whether
    its family is in `FAVOURED`. The rate rises with charge disparity and falls with MolLogP. Donor–acceptor
    pairs do well, and two acceptors badly. The paper compared imines, so those figures are ranked within each
    `linkage`: otherwise the carbonyl of a hydrazone would always win on both measures of polarity.
    """
    first, second = donor.T
    pairing = np.maximum(-first * second, 0) - np.minimum(first, 0) * np.minimum(second, 0)
    score = favoured.sum(axis=1, dtype=float)
    for code in np.unique(linkage):
        same = linkage == code
        # The two measures of polarity mostly say the same thing, so they share one vote.
        polarity = (_standardised(charge_disparity[same]) - _standardised(log_p[same])) / 2
        score[same] += (polarity + _standardised(pairing[same])) / 2
    return score - score.mean()


def absorption(gap: np.ndarray) -> np.ndarray:
    """Return (n,) a penalty, on the scale of `trend`, for gaps too wide to absorb visible light.

    This is all that we assume about a reaction other than the paper's.
    """
    return -np.clip((gap - VISIBLE_GAP) / GAP_ERROR + 1, 0, 3)


def _standardised(values: np.ndarray) -> np.ndarray:
    return np.clip((values - values.mean()) / (values.std() or 1.0), -CLIP, CLIP)
