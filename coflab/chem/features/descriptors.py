"""Descriptors of any molecule: RDKit's two-dimensional set, autocorrelations and π-electron levels."""

import re
import zlib
from collections.abc import Callable, Iterator, Sequence
from functools import cache, partial

import numpy as np
from rdkit import Chem, rdBase
from rdkit.Chem import rdMolDescriptors, rdPartialCharges

from coflab.arrays import LAYOUT, LEVELS
from coflab.cache import Arrays, cached_groups
from coflab.chem.feature_cache import RDKIT_VERSION, VERSION
from coflab.chem.features.electrons import STAND_INS, frontier_levels, graph_of
from coflab.chem.molecules import atoms_of, drop_atom_maps, find
from coflab.errors import LabError
from coflab.progress import Track

GROUP_SIZE = 48  # Molecules in a cache file, on average: what one new molecule makes us recompute.
# Slow (qed, Ipc), or built on Gasteiger charges that may be NaN and so worked out here instead.
LEFT_OUT = ("qed", "Ipc", "BCUT2D", "PartialCharge")
LONGEST_PATH = 8  # Bonds: from a substituent across two rings.
ATOMIC = ("charge", "logP", "refractivity", "mass", "degree", "aromaticity")
# The descriptors that the surrogate also compares on their own. They lead each row, in this order.
NAMED = {
    LEVELS: ("HOMO", "LUMO", "gap"),
    LAYOUT: tuple(f"{name} at {bonds} bonds" for bonds in range(1, LONGEST_PATH + 1) for name in ATOMIC),
}
NAMES = [name for names in NAMED.values() for name in names]
FAMILIES = {family: [NAMES.index(name) for name in names] for family, names in NAMED.items()}  # columns

# Between them these take most of the time, and mostly repeat a molecule's size or its fragments.
SLOW = re.compile("fr_|Chi[2-4]|Kappa[23]|Phi|Bertz|Balaban|FpDensity|SPS|MolLogP|MolMR|EState|NumRotatable")
_NEEDS_STAND_IN = Chem.MolFromSmarts(f"[{','.join(f'#{element}' for element in STAND_INS)}]")

# The descriptors that this process has already read, by SMILES and by whether they are the quick ones.
_known: dict[tuple[str, bool], np.ndarray] = {}


def describe(smiles: Sequence[str], track: Track | None = None, *, quick: bool = False) -> np.ndarray:
    """Return (m, d) descriptors, all finite. With `quick`, the `SLOW` ones are left out.

    `track(iterable, description)` can show a progress bar.
    """
    if not len(smiles):
        return np.empty((0, describe(["C"], quick=quick).shape[1]))
    groups = [group for group in _groups(smiles) if any((text, quick) not in _known for text in group)]
    selection = "quick" if quick else "all"
    key = [RDKIT_VERSION, VERSION, selection]
    stored = cached_groups("descriptors", key, groups, partial(_compute, quick=quick), track)
    for group, arrays in zip(groups, stored, strict=True):
        _known.update(zip(((text, quick) for text in group), arrays["values"], strict=True))
    return np.array([_known[text, quick] for text in smiles])


def canonical_molecule(smiles: str) -> Chem.Mol:
    """Return the molecule with its atoms in an order that does not depend on how the SMILES was written."""
    with rdBase.BlockLogs():
        molecule = Chem.MolFromSmiles(smiles)
        if molecule is None or not molecule.GetNumAtoms():
            raise LabError(f"{smiles!r} is not a valid SMILES.", "Copy it again from a drawing program.")
        drop_atom_maps(molecule, smiles)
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


def _compute(group: Sequence[str], *, quick: bool) -> Arrays:
    rows = []
    for smiles in group:
        if (smiles, quick) in _known:
            rows.append(_known[smiles, quick])
        else:
            rows.append(_describe(smiles, quick=quick))
    return {"values": np.array(rows)}


def _describe(smiles: str, *, quick: bool = False) -> np.ndarray:
    molecule = canonical_molecule(smiles)
    with rdBase.BlockLogs(), np.errstate(all="ignore"):
        lighter = _with_stand_ins(molecule)
        charges = _partial_charges(lighter)
        atomic = np.column_stack([charges, rdMolDescriptors._CalcCrippenContribs(molecule)])
        values = [*_levels(molecule), *_layout(molecule, atomic).tolist(), *_burden_levels(molecule, atomic)]
        values += [charges.max(), charges.min(), np.abs(charges).max(), np.abs(charges).min()]
        # Asked for one by one, each of these would work out the charges again.
        areas = {f"PEOE_VSA{bin}": area for bin, area in enumerate(rdMolDescriptors.PEOE_VSA_(lighter), 1)}
        for name, function in _rdkit_descriptors(quick=quick):
            if name in areas:
                values.append(areas[name])
            else:
                values.append(_or_zero(function, molecule))
    row = np.array(values, float)
    return np.where(np.isfinite(row), row, 0.0).round(8)


@cache
def _rdkit_descriptors(*, quick: bool) -> list[tuple[str, Callable[[Chem.Mol], float]]]:
    from rdkit.Chem.Descriptors import descList

    return [
        (name, function)
        for name, function in descList
        if not any(word in name for word in LEFT_OUT) and not (quick and SLOW.search(name))
    ]


def _levels(molecule: Chem.Mol) -> list[float]:
    homo, lumo = frontier_levels(graph_of(molecule))
    return [homo, lumo, lumo - homo]


def _or_zero(function: Callable[[Chem.Mol], float], molecule: Chem.Mol) -> float:
    try:
        return function(molecule)
    except (ArithmeticError, ValueError, RuntimeError):  # Some are undefined for a lone atom or for H2.
        return 0.0


def _with_stand_ins(molecule: Chem.Mol) -> Chem.Mol:
    """Return a copy in which each element that Gasteiger's method lacks is replaced by a lighter one."""
    lighter = Chem.Mol(molecule)
    for (index,) in find(molecule, _NEEDS_STAND_IN):
        atom = lighter.GetAtomWithIdx(index)
        if atom.GetAtomicNum() == 0:
            atom.SetHybridization(Chem.HybridizationType.SP3)
        atom.SetAtomicNum(STAND_INS[atom.GetAtomicNum()])
    return lighter


def _partial_charges(molecule: Chem.Mol) -> np.ndarray:
    """Return Gasteiger charges, or the formal charge where a metal or PF6⁻ leaves an atom without one."""
    rdPartialCharges.ComputeGasteigerCharges(molecule)
    charges = np.array([atom.GetDoubleProp("_GasteigerCharge") for atom in atoms_of(molecule)])
    for index in np.flatnonzero(~np.isfinite(charges)).tolist():
        charges[index] = molecule.GetAtomWithIdx(index).GetFormalCharge()
    return charges


def _layout(molecule: Chem.Mol, atomic: np.ndarray) -> np.ndarray:
    """Return centred autocorrelations (Moreau and Broto) of the `ATOMIC` properties at each bond distance.

    They tell para from ortho, which counts of atoms and groups cannot. `atomic` (atoms, 3) has the first
    three properties.
    """
    others = [(atom.GetMass(), atom.GetDegree(), atom.GetIsAromatic()) for atom in atoms_of(molecule)]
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
