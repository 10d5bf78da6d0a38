"""What tells stereoisomers apart, since every two-dimensional descriptor is the same for them."""

from collections import Counter
from collections.abc import Sequence

import numpy as np
from rdkit import Chem
from rdkit.Chem.rdCIPLabeler import AssignCIPLabels

# The name of each balance, and the CIP labels that count for it and against it.
BALANCES = {
    "E rather than Z": ("E", "Z"),
    "R rather than S": ("R", "S"),
    "r rather than s": ("r", "s"),  # Cis and trans across a ring, as in a 1,4-disubstituted cyclohexane.
}


def has_stereoisomers(smiles: Sequence[str]) -> bool:
    """Return whether two of these distinct molecules differ in nothing but their stereochemistry."""
    if not any(mark in text for text in smiles for mark in "@/\\"):
        return False
    flat = {Chem.MolToSmiles(Chem.MolFromSmiles(text), isomericSmiles=False) for text in smiles}
    return len(flat) < len(smiles)


def stereo_balances(smiles: Sequence[str]) -> np.ndarray:
    """Return (m, 3) each molecule's `BALANCES`, such as its E double bonds less its Z ones."""
    counts = [_cip_labels(Chem.MolFromSmiles(text)) for text in smiles]
    return np.array(
        [[labels[pro] - labels[con] for pro, con in BALANCES.values()] for labels in counts], float
    )


def _cip_labels(molecule: Chem.Mol) -> Counter[str]:
    """Count the labels, leaving out the centres of a racemate or of unknown hand."""
    AssignCIPLabels(molecule)
    unsettled = {
        atom.GetIdx()
        for group in molecule.GetStereoGroups()
        if group.GetGroupType() != Chem.StereoGroupType.STEREO_ABSOLUTE
        for atom in group.GetAtoms()
    }
    centres = [atom for atom in molecule.GetAtoms() if atom.GetIdx() not in unsettled]
    return Counter(
        part.GetProp("_CIPCode") for part in [*centres, *molecule.GetBonds()] if part.HasProp("_CIPCode")
    )
