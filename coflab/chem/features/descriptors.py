"""Descriptors of any molecule: RDKit's two-dimensional set, autocorrelations and π-electron levels."""

import zlib
from collections.abc import Callable, Iterator, Sequence

import numpy as np
from rdkit import Chem, rdBase

from coflab.arrays import LAYOUT, LEVELS
from coflab.cache import Arrays, cached_groups
from coflab.chem.features.electrons import STAND_INS, frontier_levels
from coflab.chem.features.graphs import graph_of
from coflab.errors import LabError
from coflab.progress import Track

VERSION = "3"  # Part of the cache key: raise it whenever a descriptor changes.
GROUP_SIZE = 48  # Molecules in a cache file, on average: what one new molecule makes us recompute.
# Slow (qed, Ipc), or built on Gasteiger charges that may be NaN and so worked out here instead.
LEFT_OUT = ("qed", "Ipc", "BCUT2D", "PartialCharge")
LONGEST_PATH = 8  # Bonds: from a substituent across two rings.
ATOMIC = ("charge", "logP", "refractivity", "mass", "degree", "aromaticity")
# The descriptors that are looked up by name. They lead each row, and RDKit's own follow.
NAMED = {
    LEVELS: ("HOMO", "LUMO", "gap"),
    LAYOUT: tuple(f"{name} at {bonds} bonds" for bonds in range(1, LONGEST_PATH + 1) for name in ATOMIC),
}
NAMES = [name for names in NAMED.values() for name in names]
FAMILIES = {family: [NAMES.index(name) for name in names] for family, names in NAMED.items()}  # columns

_known: dict[str, np.ndarray] = {}  # The descriptors that this process has already read, by SMILES.


def describe(smiles: Sequence[str], track: Track | None = None) -> np.ndarray:
    """Return (m, d) descriptors, all finite. `track(iterable, description)` can show a progress bar."""
    groups = [group for group in _groups(smiles) if any(text not in _known for text in group)]
    stored = cached_groups("descriptors", [rdBase.rdkitVersion, VERSION], groups, _compute, track)
    for group, arrays in zip(groups, stored, strict=True):
        _known.update(zip(group, arrays["values"], strict=True))
    if not len(smiles):
        return np.empty((0, describe(["C"]).shape[1]))
    return np.array([_known[text] for text in smiles])


def canonical_molecule(smiles: str) -> Chem.Mol:
    """Return the molecule with its atoms in an order that does not depend on how the SMILES was written."""
    with rdBase.BlockLogs():
        molecule = Chem.MolFromSmiles(smiles)
        if molecule is None or not molecule.GetNumAtoms():
            raise LabError(f"{smiles!r} is not a valid SMILES.", "Copy it again from a drawing program.")
        for atom in molecule.GetAtoms():
            atom.SetAtomMapNum(0)
        spelt = Chem.MolToSmiles(molecule)
        if spelt == smiles:
            return molecule
        return Chem.MolFromSmiles(spelt) or molecule


def _groups(smiles: Sequence[str]) -> Iterator[list[str]]:
    """Split the molecules into cache groups, each ended by a checksum of its last SMILES.

    Adding a molecule therefore leaves all the other groups as they were.
    """
    group: list[str] = []
    for text in dict.fromkeys(smiles):
        group.append(text)
        if zlib.crc32(text.encode(errors="replace")) % GROUP_SIZE == 0:
            yield group
            group = []
    yield group


def _compute(group: Sequence[str]) -> Arrays:
    return {
        "values": np.array([_known[smiles] if smiles in _known else _describe(smiles) for smiles in group])
    }


def _describe(smiles: str) -> np.ndarray:
    from rdkit.Chem import Descriptors
    from rdkit.Chem.rdMolDescriptors import _CalcCrippenContribs

    molecule = canonical_molecule(smiles)
    with rdBase.BlockLogs(), np.errstate(all="ignore"):
        lighter = _with_stand_ins(molecule)
        charges = _partial_charges(lighter)
        atomic = np.column_stack([charges, _CalcCrippenContribs(molecule)])
        homo, lumo = frontier_levels(graph_of(molecule))
        named = {"HOMO": homo, "LUMO": lumo, "gap": lumo - homo}
        named |= zip(NAMED[LAYOUT], _layout(molecule, atomic), strict=True)
        values = [*(named[name] for name in NAMES), *_burden_levels(molecule, atomic)]
        values += [charges.max(), charges.min(), np.abs(charges).max(), np.abs(charges).min()]
        for name, function in Descriptors.descList:
            if not any(word in name for word in LEFT_OUT):
                values.append(_or_zero(function, lighter if name.startswith("PEOE") else molecule))
    return np.nan_to_num(np.array(values, float), posinf=0.0, neginf=0.0).round(8)


def _or_zero(function: Callable[[Chem.Mol], float], molecule: Chem.Mol) -> float:
    try:
        return function(molecule)
    except (ArithmeticError, ValueError, RuntimeError):  # Some are undefined for a lone atom or for H2.
        return 0.0


def _with_stand_ins(molecule: Chem.Mol) -> Chem.Mol:
    """Return a copy in which each element that Gasteiger's method lacks is replaced by a lighter one."""
    lighter = Chem.Mol(molecule)
    for atom in lighter.GetAtoms():
        if atom.GetAtomicNum() == 0:
            atom.SetHybridization(Chem.HybridizationType.SP3)
        atom.SetAtomicNum(STAND_INS.get(atom.GetAtomicNum(), atom.GetAtomicNum()))
    return lighter


def _partial_charges(molecule: Chem.Mol) -> np.ndarray:
    """Return Gasteiger charges, or the formal charge where a metal or PF6⁻ leaves an atom without one."""
    from rdkit.Chem.rdPartialCharges import ComputeGasteigerCharges

    ComputeGasteigerCharges(molecule)
    charges, formal = np.array(
        [(atom.GetDoubleProp("_GasteigerCharge"), atom.GetFormalCharge()) for atom in molecule.GetAtoms()]
    ).T
    return np.asarray(np.where(np.isfinite(charges), charges, formal))


def _layout(molecule: Chem.Mol, atomic: np.ndarray) -> np.ndarray:
    """Return centred autocorrelations (Moreau and Broto) of the `ATOMIC` properties at each bond distance.

    They tell para from ortho, which counts of atoms and groups cannot. `atomic` (atoms, 3) has the first
    three properties.
    """
    others = [(atom.GetMass(), atom.GetDegree(), atom.GetIsAromatic()) for atom in molecule.GetAtoms()]
    centred = np.hstack([atomic, others])
    centred -= centred.mean(axis=0)
    distances = Chem.GetDistanceMatrix(molecule)
    return np.ravel(
        [(centred * ((distances == bonds) @ centred)).sum(0) for bonds in range(1, LONGEST_PATH + 1)]
    )


def _burden_levels(molecule: Chem.Mol, atomic: np.ndarray) -> list[float]:
    """Return the extreme eigenvalues of the bond matrix with each of `atomic` on its diagonal (BCUT)."""
    orders = Chem.GetAdjacencyMatrix(molecule, useBO=True)
    bonds = np.where(orders > 0, 1 / np.sqrt(orders), 0.0)
    return [level for column in atomic.T for level in np.linalg.eigvalsh(bonds + np.diag(column))[[0, -1]]]
