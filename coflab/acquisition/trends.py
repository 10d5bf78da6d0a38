"""The paper's trends as a score, for the rounds before there is a model (doi:10.1038/s44160-026-01037-0)."""

import numpy as np

CLIP = 2.0  # The trends were seen on ordinary COFs, so an extreme value earns no extra credit.
POLAR_CORE = 0.2  # How far from 0 a monomer's donor character must be to name it a donor or an acceptor.


def trend(
    charge_disparity: np.ndarray, log_p: np.ndarray, donor: np.ndarray, linkage: np.ndarray
) -> np.ndarray:
    """(n,) with a spread of about one. `donor` is (n, 2): each monomer from −1 (acceptor) to +1 (donor).

    The rate rises with charge disparity and falls with MolLogP. Donor–acceptor pairs do well, and two
    acceptors badly. The paper compared imines, so each COF is ranked among those of its own `linkage`:
    otherwise the carbonyl of a hydrazone would always win on both polarity counts.
    """
    first, second = donor.T
    pairing = np.maximum(-first * second, 0) - np.minimum(first, 0) * np.minimum(second, 0)
    score = np.zeros(len(linkage))
    for kin in (linkage == one for one in np.unique(linkage)):
        score[kin] = sum(_standardised(merit[kin]) for merit in (charge_disparity, -log_p, pairing))
    return score / np.sqrt(3)


def _standardised(values: np.ndarray) -> np.ndarray:
    return np.clip((values - values.mean()) / (values.std() or 1.0), -CLIP, CLIP)
