"""Richer descriptors of a molecule, each tried as one more kernel."""

from functools import cache

import numpy as np
from rdkit import Chem, rdBase
from rdkit.Chem import rdDistGeom
from rdkit.Chem.EState import EStateIndices

from coflab.chem.features.electrons import partial_charges

SHELLS = np.arange(4)[:, None]  # Bonds from an atom.
RADII = np.array([2.6, 3.5, 4.5, 6.0])[:, None]  # Å


@cache
def electronic(smiles: str) -> np.ndarray:
    """Charge and E-state in shells about the richest atom and the poorest, which are likeliest to react."""
    molecule = Chem.MolFromSmiles(smiles)
    charges = np.array(partial_charges(molecule, molecule.GetNumAtoms()))
    atomic, apart = np.column_stack([charges, EStateIndices(molecule)]), Chem.GetDistanceMatrix(molecule)
    return np.ravel([(apart[atom] == SHELLS) @ atomic for atom in (charges.argmin(), charges.argmax())])


@cache
def steric(smiles: str) -> np.ndarray:
    """One conformer's three extents, and how crowded it is about the richest atom and the poorest."""
    molecule = Chem.MolFromSmiles(smiles)
    charges = np.array(partial_charges(molecule, molecule.GetNumAtoms()))
    with rdBase.BlockLogs():
        if rdDistGeom.EmbedMolecule(molecule, maxAttempts=5, randomSeed=0) < 0:
            Chem.rdDepictor.Compute2DCoords(molecule)
    places = molecule.GetConformer().GetPositions()
    places -= places.mean(axis=0)
    extents = np.linalg.eigvalsh(places.T @ places / len(places)).clip(0) ** 0.5
    apart = Chem.Get3DDistanceMatrix(molecule)[[charges.argmin(), charges.argmax()]]
    return np.append(extents, (apart[:, None] < RADII).sum(axis=2))


FAMILIES = {"electronic": electronic, "steric": steric}
