"""The features of a user's own pool: one component for each column of molecules, labels or numbers."""

from collections import Counter
from collections.abc import Mapping, Sequence
from functools import partial

import numpy as np
from rdkit import Chem, rdBase
from rdkit.Chem.rdCIPLabeler import AssignCIPLabels
from scipy.sparse import csr_array

from coflab.arguments import Track, untracked
from coflab.arrays import Component, Space
from coflab.cache import Arrays, cached
from coflab.chem.features.descriptors import FAMILIES, canonical_molecule, describe

VERSION = "2"  # Part of the cache key: raise it whenever the fragments or their names change.
RADIUS = 2
_NEEDS_NO_BRACKETS = ("B", "C", "N", "O", "P", "S", "F", "Cl", "Br", "I", "c", "n", "o", "s", "*")

# The name of each balance, and the CIP labels that count for it and against it.
BALANCES = {
    "E rather than Z": ("E", "Z"),
    "R rather than S": ("R", "S"),
    "r rather than s": ("r", "s"),  # Cis and trans across a ring, as in a 1,4-disubstituted cyclohexane.
}


def pool_space(
    molecules: Mapping[str, Sequence[str]],
    numbers: Mapping[str, Sequence[float]],
    track: Track | None = None,
    categories: Mapping[str, int] = {},
    spans: Mapping[str, tuple[float, float]] = {},
) -> Space:
    """Build the space from each column's distinct values: the molecules, the `categories`, then the numbers.

    `categories` has the number of labels in each column, and `spans` the ends of each number that may vary
    freely. Each column has its own block of fragments, since a methyl on the ligand is not a methyl on the
    solvent.
    """
    blocks = [
        cached("fragments", [rdBase.rdkitVersion, VERSION, *smiles], partial(_count_fragments, smiles, track))
        for smiles in molecules.values()
    ]
    names = tuple(str(name) for block in blocks for name in block["names"])
    components = []
    start = 0
    for (column, smiles), block in zip(molecules.items(), blocks, strict=True):
        molecule, fragment, count = block["counts"].T
        counts = csr_array((count.astype(float), (molecule, fragment + start)), (len(smiles), len(names)))
        components.append(Component(column, describe(smiles, track), counts, FAMILIES))
        start += len(block["names"])
    for column, labels in categories.items():
        components.append(Component(column, np.eye(labels), None, is_category=True))
    for column, values in numbers.items():
        components.append(
            Component(column, np.array(values, float).reshape(-1, 1), None, span=spans.get(column))
        )
    return Space(tuple(components), names)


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


def _count_fragments(smiles: Sequence[str], track: Track | None) -> Arrays:
    """Return unhashed Morgan counts as (molecule, fragment, count) triples, with each fragment's name.

    Stereochemistry counts only among stereoisomers. Elsewhere its marks would split like fragments in two.
    """
    from rdkit.Chem.rdFingerprintGenerator import AdditionalOutput, GetMorganGenerator

    generator = GetMorganGenerator(radius=RADIUS, includeChirality=has_stereoisomers(smiles))
    column_of: dict[int, int] = {}
    names: list[str] = []
    counts = []
    track = track or untracked
    for row, text in enumerate(track(smiles, "Counting fragments")):
        molecule = canonical_molecule(text)
        output = AdditionalOutput()
        output.AllocateBitInfoMap()
        generator.GetSparseCountFingerprint(molecule, additionalOutput=output)
        for code, places in sorted(output.GetBitInfoMap().items()):
            if code not in column_of:
                column_of[code] = len(names)
                names.append(_name(molecule, *places[0]))
            counts.append((row, column_of[code], len(places)))
    return {"names": np.array(names, str), "counts": np.array(counts, np.int32).reshape(-1, 3)}


def _name(molecule: Chem.Mol, centre: int, radius: int) -> str:
    """Return SMARTS for the atoms within `radius` bonds of `centre`, which comes first with its hydrogens."""
    bonds = list(Chem.FindAtomEnvironmentOfRadiusN(molecule, radius, centre))
    ends = [(bond.GetBeginAtomIdx(), bond.GetEndAtomIdx()) for bond in map(molecule.GetBondWithIdx, bonds)]
    atoms = sorted({centre}.union(*ends))
    symbols = [""] * molecule.GetNumAtoms()
    for index in atoms:
        symbols[index] = _atom_pattern(molecule.GetAtomWithIdx(index), hydrogens=index == centre)
    if not bonds:
        return symbols[centre]
    return Chem.MolFragmentToSmiles(
        molecule, atoms, bonds, atomSymbols=symbols, rootedAtAtom=centre, isomericSmiles=False
    )


def _atom_pattern(atom: Chem.Atom, *, hydrogens: bool) -> str:
    """Return SMARTS for an atom's element and charge, and for its `hydrogens` if asked."""
    pattern = atom.GetSymbol()
    if atom.GetIsAromatic():
        pattern = pattern.lower()
    if hydrogens and atom.GetAtomicNum() > 1:
        pattern += f"H{atom.GetTotalNumHs(includeNeighbors=True)}"
    if atom.GetFormalCharge():
        pattern += f"{atom.GetFormalCharge():+d}".removesuffix("1")
    if pattern in _NEEDS_NO_BRACKETS:
        return pattern
    return f"[{pattern}]"
