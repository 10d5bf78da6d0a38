"""Monomers: their linking groups, and what makes a molecule unfit to be one."""

from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import astuple, dataclass
from functools import lru_cache

from rdkit import Chem
from rdkit.Chem import rdMolDescriptors

from coflab import limits
from coflab.chem.condensation import ORIGIN, Group, capped, keto_links, linking_groups, shape_of
from coflab.chem.feature_cache import for_each
from coflab.chem.linkages import GROUPS, ROLES, ROUTES, a_role, sides
from coflab.chem.molecules import atoms_of, dummies, in_canonical_order, key_of, quoted, read_smiles
from coflab.errors import LabError

# Charges that no base or acid removes: quaternary centres, guanidinium and borates.
_FIXED_CHARGE = Chem.MolFromSmarts("[$([+,+2,+3;H0;!$(*~[-])]),$([N+]=C(N)N),$([B-X4])]")
_LOOSE_CHARGE = Chem.MolFromSmarts("[$([+;!H0;!$(N=C(N)N)]),$([O,S,#7;-;!$(*~[+])])]")
MOST_GROUPS = 24  # The largest COF nodes have 12; a repeat unit grows with the product of two such counts.


@dataclass(frozen=True)
class Monomer:
    """A molecule that can link. `formula` and `mass` (g/mol) include any counter-ion, as it is weighed."""

    smiles: str
    role: str
    kind: str
    groups: int
    shape: str
    key: str
    formula: str
    mass: float


_read_ahead: dict[str, Monomer] = {}


def split_ions(mol: Chem.Mol) -> tuple[Chem.Mol, list[Chem.Mol]]:
    """Return the main molecule, and whatever else was written with it."""
    if len(Chem.GetMolFrags(mol)) == 1:
        return mol, []
    parts = sorted(Chem.GetMolFrags(mol, asMols=True), key=lambda part: -part.GetNumAtoms())
    main, *rest = sorted(parts, key=lambda part: not (dummies(part) or linking_groups(part)))
    return main, rest


def read_ahead(smiles: Sequence[str]) -> None:
    """Read many monomers at once, from the cache or on several cores, so that `read_monomer` is quick."""
    for text, fields in zip(smiles, for_each("monomers", smiles, _fields), strict=True):
        if fields:
            _read_ahead[text] = Monomer(*fields)


def _fields(smiles: str) -> tuple[object, ...] | None:
    with suppress(LabError):
        return astuple(read_monomer(smiles))
    return None


def rough_reading(smiles: str) -> tuple[str, str] | None:
    """Return the role and the canonical SMILES, without the checks that make `read_monomer` slow."""
    with suppress(LabError):
        if groups := linking_groups(mol := read_smiles(smiles)):
            return groups[0].role, Chem.MolToSmiles(mol)
    return None


@lru_cache(maxsize=2 * limits.MONOMERS)
def read_monomer(smiles: str) -> Monomer:
    """Read a monomer, or raise an error that says why this molecule cannot be one."""
    if known := _read_ahead.get(smiles):
        return known
    canonical, whole = in_canonical_order(smiles)
    name = quoted(smiles.strip())
    if dummies(whole):
        raise LabError(f"{name} has a * in it.", "Give the whole monomer, with its linking groups.")
    mol, ions = split_ions(whole)
    _check_charges(name, whole, mol, ions)
    groups = linking_groups(mol)
    _check_groups(name, groups)
    return Monomer(
        smiles=canonical,
        role=groups[0].role,
        kind=_kind_of(mol, groups),
        groups=len(groups),
        shape=_shape(mol, groups),
        key=key_of(whole),
        formula=rdMolDescriptors.CalcMolFormula(whole),
        mass=mass_of(whole),
    )


def read_as(role: str, smiles: str) -> Monomer:
    """Read a monomer, and refuse it unless it has this role."""
    monomer = read_monomer(smiles)
    if monomer.role != role:
        cause = f"{quoted(smiles)} is {a_role(monomer.role)}, but was given as the {role}."
        raise LabError(cause, "Give one amine and one aldehyde, in that order.")
    return monomer


def mass_of(mol: Chem.Mol) -> float:
    """Return the average molar mass in g/mol. A `*` weighs nothing."""
    return round(rdMolDescriptors._CalcMolWt(mol), 3)


def _kind_of(mol: Chem.Mol, groups: list[Group]) -> str:
    """Return "ketoenol" for an aldehyde that gives β-ketoenamines, or else the commonest kind of group."""
    if keto_links(mol):
        return "ketoenol"
    counts = Counter(group.kind for group in groups)
    return max((kind for _, kind, _ in GROUPS), key=lambda kind: counts[kind])


def _shape(mol: Chem.Mol, groups: list[Group]) -> str:
    """Return the monomer's shape, as `shape_of` names it.

    A group that is fused to the core, such as a catechol, points along the next bond of the ring that it
    forms.
    """
    role = groups[0].role
    if ROLES[role].written:
        return shape_of(mol, [group.atom for group in groups])
    linked = capped(mol, role, next(route for route in ROUTES if role in sides(route)))
    own = {atom.GetIdx() for atom in linked.GetAtoms() if atom.GetIntProp(ORIGIN) < mol.GetNumAtoms()}
    distances = Chem.GetDistanceMatrix(linked)[sorted(own)].min(axis=0)
    ends = [atom for atom, bonds in enumerate(distances.tolist()) if bonds == 2]  # Just past each new ring.
    arms = Chem.RWMol(linked)
    for end in map(linked.GetAtomWithIdx, ends):
        for bond in end.GetBonds():
            if bond.IsInRing():
                arms.RemoveBond(bond.GetBeginAtomIdx(), bond.GetEndAtomIdx())
    Chem.GetSymmSSSR(arms)
    return shape_of(arms, ends)


def _check_charges(name: str, whole: Chem.Mol, mol: Chem.Mol, ions: list[Chem.Mol]) -> None:
    charge = Chem.GetFormalCharge(mol)
    fixed = mol.HasSubstructMatch(_FIXED_CHARGE)
    loose = mol.HasSubstructMatch(_LOOSE_CHARGE) and (charge or not fixed)  # A betaine is neither.
    counter_ions = all(Chem.GetFormalCharge(ion) * charge < 0 and not linking_groups(ion) for ion in ions)
    if loose or not counter_ions or (charge and not fixed):
        raise LabError(
            f"{name} is a salt or a mixture.",
            "Give one neutral molecule: the free base or free acid, with no solvent, and with any metal "
            "bonded to its ligand.",
        )
    if Chem.GetFormalCharge(whole):
        raise LabError(f"The charges of {name} do not balance.", "Add its counter-ions, as in .[Br-]")
    if any(atom.GetNumRadicalElectrons() and atom.GetAtomicNum() == 6 for atom in atoms_of(mol)):
        raise LabError(f"{name} has a carbon with too few bonds.", "Check the hydrogens inside its brackets.")


def _check_groups(name: str, groups: list[Group]) -> None:
    if len({group.role for group in groups}) > 1:
        cause = f"{name} has both NH2 and CHO groups, so it would react with itself."
        raise LabError(cause, "Give a monomer with one kind only.")
    if len(groups) < 2:
        named = ", ".join(dict.fromkeys(ROLES[role].group for role, *_ in GROUPS))
        fix = f"A monomer needs two or more groups of one kind: {named}. An amide's NH2 does not link."
        if groups:
            raise LabError(f"{name} has only one linking group.", fix)
        raise LabError(f"{name} has no linking group.", fix)
    if len(groups) > MOST_GROUPS:
        cause = f"{name} has {len(groups)} linking groups, and the limit is {MOST_GROUPS}."
        raise LabError(cause, "Give a monomer, not a polymer.")
