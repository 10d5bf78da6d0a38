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

_known: dict[str, np.ndarray] = {}


def describe(smiles: Sequence[str], track: Track | None = None) -> np.ndarray:
    """(m, d) finite descriptors. `track(iterable, description)` wraps the loop, for a progress bar."""
    groups = [group for group in _groups(smiles) if any(one not in _known for one in group)]
    stored = cached_groups("descriptors", [rdBase.rdkitVersion, VERSION], groups, _compute, track)
    for group, arrays in zip(groups, stored, strict=True):
        _known.update(zip(group, arrays["values"], strict=True))
    if not len(smiles):
        return np.empty((0, describe(["C"]).shape[1]))
    return np.array([_known[one] for one in smiles])


def canonical_molecule(smiles: str) -> Chem.Mol:
    """The molecule with its atoms in an order that does not depend on how the SMILES was written."""
    with rdBase.BlockLogs():
        molecule = Chem.MolFromSmiles(smiles)
        if molecule is None or not molecule.GetNumAtoms():
            raise LabError(f"{smiles!r} is not a valid SMILES.", "Copy it again from a drawing program.")
        for atom in molecule.GetAtoms():
            atom.SetAtomMapNum(0)
        spelt = Chem.MolToSmiles(molecule)
        return molecule if spelt == smiles else Chem.MolFromSmiles(spelt) or molecule


def _groups(smiles: Sequence[str]) -> Iterator[list[str]]:
    """Runs that end where the text says, so that adding a molecule leaves the other runs as they were."""
    group: list[str] = []
    for one in dict.fromkeys(smiles):
        group.append(one)
        if zlib.crc32(one.encode(errors="replace")) % GROUP_SIZE == 0:
            yield group
            group = []
    yield group


def _compute(group: Sequence[str]) -> Arrays:
    return {"values": np.array([_known[one] if one in _known else _describe(one) for one in group])}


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
    lighter = Chem.Mol(molecule)
    for atom in lighter.GetAtoms():
        if atom.GetAtomicNum() == 0:
            atom.SetHybridization(Chem.HybridizationType.SP3)
        atom.SetAtomicNum(STAND_INS.get(atom.GetAtomicNum(), atom.GetAtomicNum()))
    return lighter


def _partial_charges(molecule: Chem.Mol) -> np.ndarray:
    """Gasteiger charges, or the formal charge on atoms that a metal or PF6⁻ leaves without one."""
    from rdkit.Chem.rdPartialCharges import ComputeGasteigerCharges

    ComputeGasteigerCharges(molecule)
    charges, formal = np.array(
        [(atom.GetDoubleProp("_GasteigerCharge"), atom.GetFormalCharge()) for atom in molecule.GetAtoms()]
    ).T
    return np.asarray(np.where(np.isfinite(charges), charges, formal))


def _layout(molecule: Chem.Mol, atomic: np.ndarray) -> np.ndarray:
    """Centred autocorrelations (Moreau and Broto) of the `ATOMIC` properties, at each distance in bonds.

    They tell para from ortho, which counts of atoms and groups cannot. `atomic` (atoms, 3) has three of them.
    """
    others = [(atom.GetMass(), atom.GetDegree(), atom.GetIsAromatic()) for atom in molecule.GetAtoms()]
    centred = np.hstack([atomic, others])
    centred -= centred.mean(axis=0)
    apart = Chem.GetDistanceMatrix(molecule)
    return np.ravel([(centred * ((apart == bonds) @ centred)).sum(0) for bonds in range(1, LONGEST_PATH + 1)])


def _burden_levels(molecule: Chem.Mol, atomic: np.ndarray) -> list[float]:
    """Extreme eigenvalues of the bond matrix with charge, logP or refractivity on the diagonal (BCUT)."""
    orders = Chem.GetAdjacencyMatrix(molecule, useBO=True)
    bonds = np.where(orders > 0, 1 / np.sqrt(orders), 0.0)
    return [level for one in atomic.T for level in np.linalg.eigvalsh(bonds + np.diag(one))[[0, -1]]]
