"""Which atoms of a monomer will share a π system with its partners."""

from rdkit import Chem

from coflab.chem.linking.groups import keto_links, linking_groups


def conjugated_atoms(mol: Chem.Mol) -> set[int]:
    """The atoms that an unbroken run of π bonds joins to a link.

    A saturated atom ends the run, be it a CH2, an ether's O or an amide's N. The N–N of a hydrazone or azine
    and the NH of a β-ketoenamine end it at the link itself.
    """
    if keto_links(mol):
        return set()
    links = [group for group in linking_groups(mol) if "hydraz" not in group.kind]
    reached: set[int] = set()
    queue = [mol.GetAtomWithIdx(group.bearer) for group in links]
    for atom in queue:
        if atom.GetIdx() not in reached and _has_pi_bond(atom):
            reached.add(atom.GetIdx())
            queue += atom.GetNeighbors()
    return reached


def _has_pi_bond(atom: Chem.Atom) -> bool:
    if atom.GetIsAromatic():
        return True
    # The = of an oxidised S or P is no π bond.
    return atom.GetAtomicNum() in (6, 7, 8) and atom.GetTotalValence() > atom.GetTotalDegree()
