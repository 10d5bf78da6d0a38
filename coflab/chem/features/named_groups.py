"""The groups that a chemist would name in a molecule, for explanations.

Groups may overlap: a bipyridine is also two pyridines. Which of them matters is for the values to say.
RDKit's chemistry is imported only for a molecule that the cache lacks.
"""

from collections.abc import Iterable
from functools import cache
from typing import NamedTuple

from coflab.chem.feature_cache import one_by_one
from coflab.paths import data_rows

# Any other element is a group of its own: a metal centre, a counter-ion, silicon.
COMMON_ELEMENTS = {0, 1, 6, 7, 8, 9, 15, 16, 17, 35, 53}
LINKAGE_PICTURES = {
    "imine": "*C=N*",
    "β-ketoenamine": "*NC=C(*)C(*)=O",
    "hydrazone": "*C=NNC(*)=O",
    "azine": "*C=NN=C*",
    "vinylene": "*C=C*",
    "cyanovinylene": "*C=C(*)C#N",
    "imide": "*N1C(=O)C(*)=C(*)C1=O",
    "boronate ester": "*B1OC(*)=C(*)O1",
    "triazine": "*c1nc(*)nc(*)n1",
    "thiazole": "*c1nc(*)c(*)s1",
    "oxazole": "*c1nc(*)c(*)o1",
    "amide": "*NC(*)=O",
}


class Group(NamedTuple):
    """A named group, as one SMARTS pattern. A name with several senses has a `Group` for each.

    `weight` is a model's judgement of how readily a chemist would suspect the group of an effect.
    """

    name: str
    smarts: str
    picture: str
    weight: float


# Tp's OH is a C=O once it has reacted. Where it and true hydroxyls go the same way, that is one finding.
PHENOLIC = Group("hydroxyl or its keto form", "[OX2H;$(Oc)]", "*O", 0.3)


class Anatomy(NamedTuple):
    """Where each named group lies in a molecule, with the atoms numbered as by `read_smiles`."""

    places: dict[Group, list[tuple[int, ...]]]
    linking: frozenset[int]  # The atoms that become the linkage.
    links: int


@cache
def named_groups() -> tuple[Group, ...]:
    """Return the groups of `data/groups.csv`. Where two explain the values equally, the earlier is named.

    A row with several SMARTS has several senses, which share its weight.
    """
    return tuple(
        Group(row["name"], smarts, row["picture"], float(row["weight"]) / len(row["smarts"].split()))
        for row in data_rows("groups.csv")
        for smarts in row["smarts"].split()
    )


def anatomies(molecules: Iterable[tuple[str, str]]) -> dict[tuple[str, str], Anatomy]:
    """Return the `anatomy` of each role and SMILES, from the cache where it is there."""
    distinct = list(dict.fromkeys(molecules))
    stored = one_by_one("groups", [f"{role}|{smiles}" for role, smiles in distinct], _anatomy_for_json)
    return {
        molecule: Anatomy(
            places={Group(*group): [tuple(match) for match in matches] for group, matches in places},
            linking=frozenset(linking),
            links=links,
        )
        for molecule, (places, linking, links) in zip(distinct, stored, strict=True)
    }


def _anatomy_for_json(key: str) -> tuple[object, ...]:
    role, smiles = key.split("|", 1)
    places, linking, links = anatomy(smiles, role)
    return list(places.items()), sorted(linking), links


def anatomy(smiles: str, role: str = "") -> Anatomy:
    """Find the named groups in a molecule. Given a monomer's `role`, the atoms of its links are in none."""
    from coflab.chem.condensation import keto_links, linking_groups, spent_atoms
    from coflab.chem.molecules import compiled, find, read_stored

    mol = read_stored(smiles)
    links = [group for group in linking_groups(mol) if group.role == role]
    reacted = spent_atoms(mol, links)
    spent = reacted | {atom for link in keto_links(mol) if link[0] in reacted for atom in link}
    elements = sorted({atom.GetAtomicNum() for atom in mol.GetAtoms()} - COMMON_ELEMENTS)
    places = {}
    for group in (*named_groups(), *map(_element, elements)):
        if found := [match for match in find(mol, compiled(group.smarts)) if spent.isdisjoint(match)]:
            places[group] = found
    if links:
        oxygens = [match for match in find(mol, compiled(PHENOLIC.smarts)) if match[0] not in reacted]
        if oxygens:
            places[PHENOLIC] = oxygens
    return Anatomy(
        places=places, linking=frozenset(spent), links=len(links) or max(smiles.count("*") // 2, 1)
    )


def _element(number: int) -> Group:
    from rdkit.Chem import GetPeriodicTable

    table = GetPeriodicTable()
    return Group(
        name=table.GetElementName(number).lower(),
        smarts=f"[#{number}]",
        picture=f"[{table.GetElementSymbol(number)}]",
        weight=0.3,
    )
