"""Small changes to a monomer that keep its symmetry, as a chemist would sketch them.

What counts as unstable or crowded is a model's judgement. No route to any of these has been checked.
"""

from collections.abc import Collection, Iterator, Sequence
from functools import lru_cache
from itertools import combinations
from typing import NamedTuple

import numpy as np
from rdkit import Chem, DataStructs
from rdkit.Chem import rdChemReactions, rdFingerprintGenerator

from coflab import limits
from coflab.cache import Arrays
from coflab.chem.condensation import linking_groups, with_groups
from coflab.chem.feature_cache import for_all, one_by_one
from coflab.chem.features.monomer_traits import sa_score
from coflab.chem.linkages import AMINE, ROLES
from coflab.chem.molecules import find, read_smiles
from coflab.chem.monomers import read_monomer
from coflab.errors import LabError
from coflab.wording import counted

SUBSTITUENTS = {"fluoro": "F", "methoxy": "OC", "hydroxyl": "O", "methyl": "C", "nitrile": "C#N"}
SMALL = ("fluoro", "hydroxyl")  # These also fit between two other groups.
ARMS = {"phenylene": "c1ccc(cc1)", "ethynylphenylene": "C#Cc1ccc(cc1)"}
# Each is carried out wherever it fits.
SWAPS = {
    "thiophene → furan": "[s;r5;$(s1cccc1):1]>>[o:1]",
    "furan → thiophene": "[o;r5;$(o1cccc1):1]>>[s:1]",
    "pyridine → benzene": "[nX2;$(n1ccccc1):1]>>[cH:1]",
    "phenylene → thiophene": "[a:1]-c1[cH][cH]c([cH][cH]1)-[CH1:2]=[O:3]>>[a:1]-c1ccc(s1)-[C:2]=[O:3]",
    "methoxy → hydroxyl": "[c:1][O:2][CH3]>>[c:1][O:2]",
    "hydroxyl → methoxy": "[c:1][OH:2]>>[c:1][OH0:2]C",
    "sulfide → sulfone": "[s;$(s1c2ccccc2cc1):1]>>[S:1](=O)=O",
}
MOST_SA_RISE = 1.5  # How far a variant's synthetic accessibility score may lie above its parent's.
HIGHEST_SA = 4.5  # A variant may pass this only if its parent does.
LARGEST_CLASS = 8  # With more equivalent positions than this, no subset of them is tried.

_FREE = Chem.MolFromSmarts("[cH;r6]")
_CROWDED = Chem.MolFromSmarts("[cH](:[D3]):[D3]")
_UNSTABLE = [
    Chem.MolFromSmarts(smarts)
    for smarts in (
        "[NH2]c1[o,s]aaa1",  # Aminothiophenes and aminofurans do not keep.
        "[F,OH]c:[nX2]",  # Any amine displaces such an F, and such an OH makes a pyridone.
        "[nX2;r6]:[nX2]",
        "[OH]c1c([OH])c([OH])c([OH])cc1",
        "[NH2]c1c([OH])cc([NH2])cc1",
        "[NH2]C=[O,C]",
        "[NH2]-[n,N]-c",
    )
]
_MORGAN = rdFingerprintGenerator.GetMorganGenerator(radius=2)


class Edit(NamedTuple):
    """A variant of a monomer, with the `change` in words and its synthetic accessibility score."""

    smiles: str
    kind: str  # "substituent", "ring swap", "longer arm" or "linking group"
    change: str
    sa_score: float
    key: str  # Its `identity`.


def stored_edits(smiles: str, roles: Collection[str]) -> list[Edit]:
    """Return `edits_of` a monomer, from the cache where they are there."""
    name = f"edits-as-{'-'.join(sorted(roles))}"
    (stored,) = one_by_one(name, [smiles], lambda parent: edits_of(parent, sorted(roles)))
    return [Edit(*fields) for fields in stored]


def edits_of(smiles: str, roles: Collection[str]) -> list[Edit]:
    """Return the variants of a monomer that look makeable, and whose linking groups have one of `roles`."""
    mol = read_smiles(smiles)
    parent = read_monomer(smiles)
    found: dict[str, Edit] = {}
    limit = min(sa_score(mol) + MOST_SA_RISE, max(HIGHEST_SA, sa_score(mol)))
    for kind, change, edited in (*_substituted(mol), *_swapped(mol), *_relinked(mol, roles)):
        try:
            monomer = read_monomer(Chem.MolToSmiles(edited))
        except LabError:
            continue
        new = read_smiles(monomer.smiles)
        is_as_stable = all(len(find(new, flaw)) <= len(find(mol, flaw)) for flaw in _UNSTABLE)
        links_alike = monomer.groups == parent.groups and monomer.role in roles
        if is_as_stable and links_alike and monomer.key != parent.key and sa_score(new) <= limit:
            found.setdefault(
                monomer.key, Edit(monomer.smiles, kind, change, round(sa_score(new), 1), monomer.key)
            )
    return list(found.values())


def nearest(smiles: str, others: Sequence[str]) -> tuple[int, float]:
    """Return the index of the most similar of `others`, and its Tanimoto similarity on Morgan counts."""

    def compare() -> Arrays:
        query, *references = map(_fingerprint, (smiles, *others))
        return {"similarities": np.array(DataStructs.BulkTanimotoSimilarity(query, references))}

    similarities = for_all("similarities", [smiles, *others], compare)["similarities"]
    return int(similarities.argmax()), float(similarities.max())


@lru_cache(2 * limits.MONOMERS)
def _fingerprint(smiles: str) -> DataStructs.UIntSparseIntVect:
    return _MORGAN.GetCountFingerprint(read_smiles(smiles))


def _substituted(mol: Chem.Mol) -> Iterator[tuple[str, str, Chem.Mol]]:
    """Yield the kind, the change and the molecule for each symmetric way to replace ring CH groups."""
    crowded = {match[0] for match in find(mol, _CROWDED)}
    for places in _symmetric_places(mol):
        aza = Chem.RWMol(mol)
        for place in places:
            aza.GetAtomWithIdx(place).SetAtomicNum(7)
        yield "ring swap", f"{len(places)} ring CH → N", aza
        for name, group in SUBSTITUENTS.items():
            if name in SMALL or crowded.isdisjoint(places):
                draft = Chem.RWMol(mol)
                for place in places:
                    start = draft.GetNumAtoms()
                    draft.InsertMol(Chem.MolFromSmiles(group))
                    draft.AddBond(place, start, Chem.BondType.SINGLE)
                yield "substituent", counted(len(places), f"{name} group"), draft


def _symmetric_places(mol: Chem.Mol) -> Iterator[tuple[int, ...]]:
    """Yield sets of ring CH, at most one for each arm, whose change keeps equivalent arms equivalent."""
    ranks = _ranks(mol)
    ends = [group.atom for group in linking_groups(mol)]
    free = [atom for (atom,) in find(mol, _FREE)]
    distances = Chem.GetDistanceMatrix(mol)
    for rank in sorted({ranks[atom] for atom in free}):
        equivalent = [atom for atom in free if ranks[atom] == rank]
        if len(equivalent) <= len(ends):
            yield tuple(equivalent)
        elif len(equivalent) <= LARGEST_CLASS:
            subsets = combinations(equivalent, len(ends))
            symmetric = (subset for subset in subsets if len({_ranks(mol, subset)[end] for end in ends}) == 1)
            widest = max(
                symmetric,
                key=lambda subset: min(distances[pair] for pair in combinations(subset, 2)),
                default=(),
            )
            if widest:
                yield widest


def _ranks(mol: Chem.Mol, marked: Sequence[int] = ()) -> list[int]:
    """Return each atom's symmetry class, once the `marked` atoms are told apart from the rest."""
    copy = Chem.Mol(mol)
    for index in marked:
        copy.GetAtomWithIdx(index).SetIsotope(13)
    return list(Chem.CanonicalRankAtoms(copy, breakTies=False))


def _swapped(mol: Chem.Mol) -> Iterator[tuple[str, str, Chem.Mol]]:
    """Yield the kind, the change and the molecule for each of `SWAPS` that fits."""
    for change, smarts in SWAPS.items():
        reaction = rdChemReactions.ReactionFromSmarts(smarts)
        edited = mol
        while edited and (products := reaction.RunReactants((edited,), 1)):
            edited = Chem.MolFromSmiles(Chem.MolToSmiles(products[0][0]))
        if not edited or edited is mol:
            continue
        if "methoxy" in change:
            yield "substituent", change, edited
        else:
            yield "ring swap", change, edited


def _relinked(mol: Chem.Mol, roles: Collection[str]) -> Iterator[tuple[str, str, Chem.Mol]]:
    """Yield the kind, the change and the molecule for each longer arm and each other linking group."""
    groups = linking_groups(mol)
    if not all(mol.GetAtomWithIdx(group.bearer).GetIsAromatic() for group in groups):
        return
    own = ROLES[groups[0].role]
    for name, arm in ARMS.items():
        if longer := with_groups(mol, arm + own.written):
            yield "longer arm", f"each arm longer by {name}", longer
    others = {ROLES[role].group: ROLES[role].written for role in roles if ROLES[role].written}
    if AMINE in roles:
        others["hydrazide"] = "C(=O)NN"
    for name, written in others.items():
        if other := with_groups(mol, written):
            yield "linking group", f"{own.group} → {name}", other
