"""The shape that a monomer's linking groups span, judged from its bonds."""

from itertools import pairwise

import numpy as np
from rdkit import Chem
from rdkit.Chem import rdDepictor

from coflab.chem.molecules import find

# Arms at 155° or more count as straight: a 2,5-thiophene (144° as drawn) does not.
STRAIGHT_TURN = 25
HINGE_TURN = 60  # Degrees, at a lone atom between two rings: an ether, a CH2, even a sulfone.
# Four ortho substituents hold the rings of a biaryl at right angles.
_TWISTED_BIARYL = Chem.MolFromSmarts("[$(c(:[cD3]):[cD3])]-!@[$(c(:[cD3]):[cD3])]")
_BENZENE = "c1ccccc1"
# Arms at 60° and 120° fit both the sql and the kgm net, so only a core's record can tell which it forms.
# Each pattern starts with its central bond. The first fits tetraphenylethene and dibenzo[g,p]chrysene.
_KNOWN_CORES = tuple(
    (shape, Chem.MolFromSmarts(smarts))
    for shape, smarts in (
        ("rhombic", f"[#6](=,:[#6](~{_BENZENE})~{_BENZENE})(~{_BENZENE})~{_BENZENE}"),
        ("oblong", "c12c3c4cccc3ccc1cccc2cc4"),  # pyrene
        ("oblong", "C1(=C2SC=CS2)SC=CS1"),  # tetrathiafulvalene
    )
)


def shape_of(mol: Chem.Mol, ends: list[int]) -> str:
    """Linear, bent, trigonal, tetrahedral, hexagonal, prismatic, other, or a flat four-armed shape.

    That is square, rhombic (forms kgm), oblong (forms sql) or rectangular (may form either).
    """
    if len(ends) == 2:
        return "linear" if _is_straight(mol, *ends) else "bent"
    if len(ends) == 3:
        return "trigonal"
    distances = Chem.GetDistanceMatrix(mol)
    reach = distances[ends].max(axis=0)
    centre = {int(atom) for atom in np.flatnonzero(reach == reach.min())}
    solid = any(_is_tetrahedral(mol.GetAtomWithIdx(atom)) for atom in centre)
    if len(ends) == 6:
        if not solid:
            return "hexagonal"
        # A triptycene holds its arms on a prism. Those of a cyclophosphazene swing, and have given layers.
        return "prismatic" if all(mol.GetAtomWithIdx(atom).GetSymbol() == "C" for atom in centre) else "other"
    if len(ends) != 4:
        return "other"
    if solid or any(centre == set(bond) for bond in find(mol, _TWISTED_BIARYL)):
        return "tetrahedral"
    apart = np.sort(distances[np.ix_(ends, ends)], axis=1)  # (4, 4), each row from itself to the farthest
    if (apart[:, 1] == apart[:, 2]).all():
        return "square"
    for shape, core in _KNOWN_CORES:
        if any(centre == set(match[:2]) for match in mol.GetSubstructMatches(core, uniquify=False)):
            return shape
    return "rectangular"


def _is_tetrahedral(atom: Chem.Atom) -> bool:
    return atom.GetTotalDegree() == 4 and atom.GetSymbol() in ("B", "C", "N", "Si", "P", "Ge", "Sn")


def _is_straight(mol: Chem.Mol, first: int, last: int) -> bool:
    """Whether some flat rotamer points the two arms opposite ways, as anti-bithiophene does."""
    path = Chem.GetShortestPath(mol, first, last)
    systems: list[list[int]] = []  # The places along the path of each set of fused rings.
    for place, atom in enumerate(path[1:], 1):
        if mol.GetBondBetweenAtoms(path[place - 1], atom).IsInRing():
            systems[-1].append(place)
        elif mol.GetAtomWithIdx(atom).IsInRing():
            systems.append([place])
    flat = Chem.Mol(mol)
    rdDepictor.Compute2DCoords(flat)
    bonds = np.diff(flat.GetConformer().GetPositions()[list(path), :2] @ [1, 1j])
    turns = [round(np.angle(bonds[one[-1]] / bonds[one[0] - 1], deg=True)) for one in systems]
    turns += [HINGE_TURN for one, other in pairwise(systems) if (other[0] - one[-1]) % 2 == 0]
    totals = {0}
    for turn in turns:  # Which way each turn goes in a drawing differs between RDKit releases.
        totals = {total + way for total in totals for way in (turn, -turn)}
    return min(map(abs, totals)) <= STRAIGHT_TURN
