"""Finding a molecule's linking groups, and swapping them for others."""

from typing import NamedTuple

from rdkit import Chem

from coflab.chem.linking.linkages import ALDEHYDE, AMINE, GROUPS, ROLES
from coflab.chem.molecules import find

PATTERNS = [(role, kind, Chem.MolFromSmarts(smarts)) for role, kind, smarts in GROUPS]
_OTHER_ROLES = list(dict.fromkeys(role for role, *_ in GROUPS if role not in (AMINE, ALDEHYDE)))
# Aldehydes whose imines turn to the keto form, with the (CHO, its carbon, C-OH, O) atoms of each such link.
KETO_ENOLS = tuple(
    (Chem.MolFromSmarts(smarts), links)
    for smarts, links in (
        ("O=[CH]c1c([OH])c([CH]=O)c([OH])c([CH]=O)c1[OH]", ((1, 2, 3, 4), (6, 5, 8, 9), (11, 10, 13, 14))),
        ("O=[CH]c1c([OH])c([CH]=O)c([OH])c([CH]=O)c1", ((1, 2, 3, 4), (6, 5, 8, 9))),
        ("O=[CH]c1c([OH])c([CH]=O)c([OH])cc1[OH]", ((1, 2, 3, 4), (6, 5, 8, 9))),
        ("O=[CH]C=C[OH]", ((1, 2, 3, 4),)),
    )
)


class Group(NamedTuple):
    """One linking group, such as an NH2 or a CHO."""

    role: str
    kind: str
    atom: int  # the N or the C, say
    bearer: int
    others: tuple[int, ...] = ()  # the rest of a catechol or an anhydride

    def shifted(self, by: int) -> "Group":
        """As it is numbered behind `by` other atoms."""
        others = tuple(one + by for one in self.others)
        return Group(self.role, self.kind, self.atom + by, self.bearer + by, others)


def groups_of(mol: Chem.Mol, *roles: str) -> list[Group]:
    """The groups of these roles, in the order of their atoms."""
    groups: dict[int, Group] = {}
    taken: set[int] = set()
    for role, kind, pattern in PATTERNS:
        if role in roles:
            for atom, bearer, *others in mol.GetSubstructMatches(pattern, uniquify=False):
                if taken.isdisjoint([atom, *others]):
                    taken.update([atom, *others])
                    groups[atom] = Group(role, kind, atom, bearer, tuple(others))
    return [groups[atom] for atom in sorted(groups)]


def linking_groups(mol: Chem.Mol) -> list[Group]:
    """Every NH2 and CHO, which would react first. With none, the groups of the first role that has two."""
    if found := groups_of(mol, AMINE, ALDEHYDE):
        return found
    each = [groups_of(mol, role) for role in _OTHER_ROLES]
    return max(each, key=lambda groups: min(len(groups), 2))


def spent_atoms(mol: Chem.Mol, groups: list[Group]) -> set[int]:
    """The atoms of these groups that leave, or become the link."""
    ends = [end for group in groups for end in mol.GetAtomWithIdx(group.atom).GetNeighbors()]
    ends += [mol.GetAtomWithIdx(atom) for group in groups for atom in group.others]
    outer = {end.GetIdx() for end in ends if end.GetDegree() == 1 and end.GetAtomicNum()}
    return outer | {group.atom for group in groups}


def keto_links(mol: Chem.Mol) -> list[tuple[int, ...]]:
    """The (CHO, its carbon, C-OH, O) atoms of each group that condenses to a β-ketoenamine."""
    links: list[tuple[int, ...]] = []
    taken: set[int] = set()
    for pattern, places in KETO_ENOLS:
        for match in find(mol, pattern):
            if taken.isdisjoint(match):
                taken.update(match)
                links += [tuple(match[place] for place in link) for link in places]
    return links


def with_groups(mol: Chem.Mol, written: str) -> Chem.Mol | None:
    """The same core with `written`, a SMILES, for each linking group. None if those are fused to the core."""
    groups = linking_groups(mol)
    if not all(ROLES[group.role].written for group in groups):
        return None
    draft, new = Chem.RWMol(mol), Chem.MolFromSmiles(written)
    for group in groups:
        draft.RemoveBond(group.atom, group.bearer)
    bearers = {group.bearer for group in groups}
    gone = [atom for atoms in Chem.GetMolFrags(draft) if bearers.isdisjoint(atoms) for atom in atoms]
    if not bearers.isdisjoint(group.atom for group in groups):  # Hydrazine and glyoxal have no core.
        return None
    for group in groups:
        start = draft.GetNumAtoms()
        draft.InsertMol(new)
        draft.AddBond(group.bearer, start, Chem.BondType.SINGLE)
    ions = [atom for atoms in Chem.GetMolFrags(mol) if bearers.isdisjoint(atoms) for atom in atoms]
    for atom in sorted(set(gone) - set(ions), reverse=True):
        draft.RemoveAtom(atom)
    Chem.SanitizeMol(draft)
    return draft.GetMol()
