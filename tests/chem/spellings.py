"""The library by abbreviation, and other ways to write a molecule."""

from rdkit import Chem

from coflab.chem.catalogue import builtin_monomers

LIBRARY = builtin_monomers()
SMILES = {monomer.abbreviation: monomer.smiles for monomer in LIBRARY}
AMINES = [monomer.smiles for monomer in LIBRARY[:110]]
ALDEHYDES = [monomer.smiles for monomer in LIBRARY[110:227]]
TP = "O=Cc1c(O)c(C=O)c(O)c(C=O)c1O"


def respell(smiles, random):
    """In Kekulé form and a new order, and perhaps with explicit hydrogens or atom maps."""
    mol = Chem.MolFromSmiles(smiles)
    mol = Chem.RenumberAtoms(mol, random.sample(range(mol.GetNumAtoms()), mol.GetNumAtoms()))
    if random.random() < 0.3:
        mol = Chem.AddHs(mol)
    if random.random() < 0.3:
        for atom in mol.GetAtoms():
            atom.SetAtomMapNum(atom.GetIdx() + 1)
    Chem.Kekulize(mol, clearAromaticFlags=True)
    return Chem.MolToSmiles(mol, canonical=False, kekuleSmiles=True)
