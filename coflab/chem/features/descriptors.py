"""What is read off one molecule: its graph, Hückel levels, charges, composition and descriptors.

`describe` gives the cached rows of descriptors for a list of SMILES. `graph_of` and `figures_of` give the
graph and the few figures from which the features of a framework are put together.
"""

import re
import zlib
from collections.abc import Callable, Iterator, Sequence
from functools import cache, partial
from math import isfinite
from typing import NamedTuple

import numpy as np
from rdkit import Chem, rdBase
from rdkit.Chem import rdMolDescriptors, rdPartialCharges

from coflab.arguments import Track
from coflab.arrays import LAYOUT, LEVELS
from coflab.cache import Arrays, cached_groups
from coflab.chem.feature_cache import RDKIT_VERSION, VERSION
from coflab.chem.features.fragments import COMPOSITION, Figures, Graph
from coflab.chem.molecules import atoms_of, drop_atom_maps, find
from coflab.errors import LabError

# For `describe`.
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

# Gasteiger has no parameters for these, so a lighter element of the same group stands in. * is a carbon.
STAND_INS = {0: 6, 32: 14, 33: 15, 34: 16, 50: 14, 51: 15, 52: 16, 82: 14, 83: 15}
# Hückel (h, k) by element and π electrons given, after Van-Catledge, J. Org. Chem. 1980, 45, 4801.
HUCKEL = {
    (5, 0): (-0.45, 0.73),
    (6, 1): (0.0, 1.0),
    (7, 1): (0.51, 1.02),
    (7, 2): (1.37, 0.89),
    (8, 1): (0.97, 1.06),
    (8, 2): (2.09, 0.66),
    (9, 2): (2.71, 0.52),
    (15, 1): (0.19, 0.77),
    (15, 2): (0.75, 0.76),
    (16, 1): (0.46, 0.81),
    (16, 2): (1.11, 0.69),
    (17, 2): (1.48, 0.62),
    (35, 2): (1.5, 0.3),
    (53, 2): (1.3, 0.25),
}
NO_PI_LEVEL = 1.5  # In units of β: beyond the frontier levels of any π system, ethene's being ±1.
# Resonance integrals relative to benzene's, for bonds that are longer and twisted, or shorter.
BOND_STRENGTH = {":": 1.0, "-": 0.9, "=": 1.1, "#": 1.2, "~": 0.0}
# The share of a neighbour's electronegativity that a carbon feels through the σ bond.
INDUCTION = 0.1
# The same, as a shift of the carbon's level, from groups that have no p orbital of their own.
SULFONYL_PULL, FLUOROALKYL_PULL, ALKYL_PUSH = 0.4, 0.1, -0.1

# Between them these take most of the time, and mostly repeat a molecule's size or its fragments.
SLOW = re.compile("fr_|Chi[2-4]|Kappa[23]|Phi|Bertz|Balaban|FpDensity|SPS|MolLogP|MolMR|EState|NumRotatable")
_NEEDS_STAND_IN = Chem.MolFromSmarts(f"[{','.join(f'#{element}' for element in STAND_INS)}]")

# The descriptors that this process has already read, by SMILES and by whether they are the quick ones.
_known: dict[tuple[str, bool], np.ndarray] = {}

_COMPOSITION = [Chem.MolFromSmarts(smarts) for smarts in COMPOSITION.values()]
# Elements that Gasteiger's method covers. One atom of any other makes the charges around it NaN.
_NO_CHARGE_PARAMETERS = Chem.MolFromSmarts(
    "[!$([#1,#5,#6,#7,#8,#9,#17,#35,#53,#14;X1,X2,X3,X4]),$([#15,#16;X5,X6]);!$([#15,#16;X1,X2,X3,X4])]"
)
_BOND_SYMBOLS = {
    Chem.BondType.SINGLE: "-",
    Chem.BondType.DOUBLE: "=",
    Chem.BondType.TRIPLE: "#",
    Chem.BondType.AROMATIC: ":",
}
_SMALL_RING = Chem.MolFromSmarts("[r3,r4]")
_ATOMIC_NUMBER = Chem.GetPeriodicTable().GetAtomicNumber


class _Atom(NamedTuple):
    element: int
    aromatic: bool
    hydrogens: int
    neighbours: int  # With its hydrogens.
    charge: int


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
        charges = _molecule_charges(lighter)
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


def _molecule_charges(molecule: Chem.Mol) -> np.ndarray:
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


def graph_of(mol: Chem.Mol) -> Graph:
    """Return a molecule's graph, with the atoms numbered as in the molecule."""
    labels = [*map(_label, atoms_of(mol))]
    bonds = [
        (b.GetBeginAtomIdx(), b.GetEndAtomIdx(), _BOND_SYMBOLS.get(b.GetBondType(), "~"), b.IsInRing())
        for b in map(mol.GetBondWithIdx, range(mol.GetNumBonds()))
    ]
    return Graph(labels, bonds, [atom for (atom,) in find(mol, _SMALL_RING)])


def _label(atom: Chem.Atom) -> str:
    """Return SMARTS for an atom's element, hydrogens, degree, ring membership and charge."""
    element = atom.GetSymbol()
    if element == "H":
        element = "#1"
    if atom.GetIsAromatic():
        element = element.lower()
        ring = ""
    elif atom.IsInRing():
        ring = "R"
    else:
        ring = "R0"
    charge = ""
    if atom.GetFormalCharge():
        charge = f"{atom.GetFormalCharge():+d}"
    return f"[{element}H{atom.GetTotalNumHs()}D{atom.GetDegree()}{ring}{charge}]"


def figures_of(mol: Chem.Mol, graph: Graph, own: int, links: float) -> Figures:
    """Return the figures of a molecule whose first `own` atoms are framework, and whose others are caps.

    The caps count only in `log_p` and in the levels.
    """
    charges = _framework_charges(mol, own)
    counts = [len({match[0] for match in find(mol, pattern) if match[0] < own}) for pattern in _COMPOSITION]
    homo, lumo = frontier_levels(graph)
    return Figures(
        atoms=own / links,
        log_p=log_p(mol) / links,
        most_positive=round(max(charges), 9),
        most_negative=round(min(charges), 9),
        homo=homo,
        lumo=lumo,
        hydrogens=sum(_atom(label).hydrogens for label in graph.labels[:own]) / links,
        composition=[count / links for count in counts],
    )


def log_p(mol: Chem.Mol) -> float:
    """Return Wildman and Crippen's MolLogP."""
    return float(rdMolDescriptors.CalcCrippenDescriptors(mol, force=True)[0])


def _framework_charges(mol: Chem.Mol, atoms: int) -> list[float]:
    """Return the Gasteiger charges of the first `atoms` atoms.

    They are always finite: Se counts as S, for example, and a metal is cut loose.
    """
    if uncovered := [index for (index,) in find(mol, _NO_CHARGE_PARAMETERS)]:
        mol = Chem.RWMol(mol)
        for atom in map(mol.GetAtomWithIdx, uncovered):
            if atom.GetAtomicNum() in STAND_INS and atom.GetTotalDegree() <= 4:
                atom.SetAtomicNum(STAND_INS[atom.GetAtomicNum()])
            else:
                for neighbour in [other.GetIdx() for other in atom.GetNeighbors()]:
                    mol.RemoveBond(atom.GetIdx(), neighbour)
    rdPartialCharges.ComputeGasteigerCharges(mol)
    charges = [mol.GetAtomWithIdx(index).GetDoubleProp("_GasteigerCharge") for index in range(atoms)]
    return [charge if isfinite(charge) else 0.0 for charge in charges]


@cache
def _atom(label: str) -> _Atom:
    """Read an atom's label in a `Graph`."""
    symbol, hydrogens, degree, charge = re.findall(r"\[(.+?)H(\d+)D(\d+)R?0?([-+]\d+)?\]", label)[0]
    if symbol == "#1":
        element = 1
    else:
        element = _ATOMIC_NUMBER(symbol.capitalize())
    return _Atom(
        element=STAND_INS.get(element, element),
        aromatic=symbol.islower(),
        hydrogens=int(hydrogens),
        neighbours=int(hydrogens) + int(degree),
        charge=int(charge or 0),
    )


def frontier_levels(graph: Graph) -> tuple[float, float]:
    """Return the π-Hückel HOMO and LUMO, in units of |β|."""
    atoms = [_atom(label) for label in graph.labels]
    electrons = _pi_electrons(graph, atoms)
    # A lone pair takes part only next to another p orbital.
    bonds = [bond for bond in graph.bonds if bond[0] in electrons and bond[1] in electrons]
    bonds = [bond for bond in bonds if 1 in (electrons[bond[0]], electrons[bond[1]]) or bond[2] == "-"]
    row_of = {atom: row for row, atom in enumerate(sorted({atom for bond in bonds for atom in bond[:2]}))}
    if not row_of:
        return -NO_PI_LEVEL, NO_PI_LEVEL
    parameters = {atom: HUCKEL[atoms[atom].element, electrons[atom]] for atom in row_of}
    depth = _orbital_depths(graph, atoms, {atom: h for atom, (h, _) in parameters.items()})
    matrix = np.diag([-depth[atom] for atom in row_of])
    for begin, end, symbol, _ in bonds:
        strength = BOND_STRENGTH[symbol] * parameters[begin][1] * parameters[end][1]
        matrix[row_of[begin], row_of[end]] = matrix[row_of[end], row_of[begin]] = -strength
    levels = [-NO_PI_LEVEL, *np.linalg.eigvalsh(matrix).tolist(), NO_PI_LEVEL]
    filled = (sum(electrons[atom] for atom in row_of) + 1) // 2
    homo, lumo = np.clip(levels[filled : filled + 2], -NO_PI_LEVEL, NO_PI_LEVEL).round(9).tolist()
    return homo, lumo


def _pi_electrons(graph: Graph, atoms: list[_Atom]) -> dict[int, int]:
    """Return the electrons that each atom with a p orbital would give to a π system."""
    # The S of a sulfoxide or sulfone and a four-bonded P have no p orbital, and their = is no π bond.
    pyramidal = {
        index
        for index, (element, aromatic, _, neighbours, _) in enumerate(atoms)
        if neighbours > 3 or (element == 16 and neighbours == 3 and not aromatic)
    }
    pi_bonds = [bond[:2] for bond in graph.bonds if bond[2] in "=#" and pyramidal.isdisjoint(bond[:2])]
    multiply_bonded = {atom for ends in pi_bonds for atom in ends}
    electrons = {}
    for index, (element, aromatic, _, neighbours, charge) in enumerate(atoms):
        in_sextet = aromatic and (element == 6 or charge > 0 or (element in (7, 15) and neighbours == 2))
        if element == 5:  # Boron's orbital is empty.
            given = 0
        elif in_sextet or index in multiply_bonded:
            given = 1
        else:
            given = 2
        if index not in pyramidal and (element, given) in HUCKEL:
            electrons[index] = given
    return electrons


def _orbital_depths(graph: Graph, atoms: list[_Atom], h: dict[int, float]) -> dict[int, float]:
    """Return how far each p orbital lies below carbon's: its Hückel `h`, its charge, and induction."""
    depth = {atom: h[atom] + max(atoms[atom].charge, 0) for atom in h}
    for begin, end, _, _ in graph.bonds:
        for carbon, group in ((begin, end), (end, begin)):
            if carbon not in h or atoms[carbon].element != 6:
                continue
            if group in h:
                depth[carbon] += INDUCTION * h[group]
            else:
                depth[carbon] += _pull(graph, atoms, group)
    return depth


def _pull(graph: Graph, atoms: list[_Atom], group: int) -> float:
    """Return how far a substituent outside the π system lowers the level of the carbon that bears it."""
    if atoms[group].element in (7, 15, 16):
        return SULFONYL_PULL
    if atoms[group].element != 6:
        return 0.0
    neighbours = [end for begin, end, *_ in graph.bonds if begin == group]
    neighbours += [begin for begin, end, *_ in graph.bonds if end == group]
    return ALKYL_PUSH + FLUOROALKYL_PULL * sum(atoms[atom].element == 9 for atom in neighbours)
