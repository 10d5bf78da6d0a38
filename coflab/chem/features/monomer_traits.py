"""What a chemist reads off a monomer at a glance: ease of making, reactivity, conjugation and family.

The weights here are a model's judgement, patterned on Hammett constants. They order monomers; none is fitted.
"""

import sys
from collections import defaultdict
from collections.abc import Callable, Sequence
from functools import cache, partial
from importlib import import_module
from math import exp, tanh
from pathlib import Path
from typing import NamedTuple

from rdkit import Chem, RDConfig

from coflab.arguments import Track
from coflab.chem.condensation import keto_links, linking_groups, spent_atoms
from coflab.chem.feature_cache import for_each
from coflab.chem.features.monomer_contributions import plain_monomer
from coflab.chem.linkages import AMINE, CATECHOL, NITRILE, UNIT
from coflab.chem.molecules import find

# Family, pattern and donor strength (negative for an acceptor), the most telling first. A motif counts only
# where its first atom is not part of an earlier one, so that a triazine is not also three pyridines.
# A substituent such as an ether or a halogen only tunes a ring, and has no strength.
MOTIFS = tuple(
    (family, Chem.MolFromSmarts(smarts), strength)
    for family, smarts, strength in (
        ("porphyrin", "[#7]1" + "~[#6]~[#6,#7]~[#6]~[#7]" * 3 + "~[#6]~[#6,#7]~[#6]~1", 1.0),
        ("tetrathiafulvalene", "S1C=CSC1=C1SC=CS1", 2.0),
        ("pyridinium", "[n+;r6;!$(*~[-])]", -1.0),
        ("cationic", "[#7+;!$(*~[-])]", 0.0),
        ("heptazine", "[#7]12~[#6]3~[#7]~[#6]~[#7]~[#6]~1~[#7]~[#6]~[#7]~[#6]~2~[#7]~[#6]~[#7]~3", -1.8),
        ("triazine", "n1cncnc1", -1.0),
        ("tetrazine", "n1ncnnc1", -1.0),
        ("sulfone", "S(=O)(=O)([#6])[#6]", -0.8),
        ("quinone", "O=[#6]1[#6]=,:[#6][#6](=O)[#6]=,:[#6]1", -1.0),
        ("quinone", "O=[#6]1[#6](=O)[#6]=,:[#6][#6]=,:[#6]1", -1.0),
        ("imide", "O=[#6;R][#7][#6;R]=O", -0.6),
        ("imide", "[#8;R](~[#6]=O)~[#6]=O", -0.6),  # An anhydride's, once it has linked.
        ("benzothiadiazole", "n1snc2ccccc12", -0.8),
        ("thiazole", "n1cscc1", -0.3),
        ("phenanthroline", "n1cccc2ccc3cccnc3c12", -0.5),
        ("bipyridine", "n1ccccc1-c1ccccn1", -0.5),
        ("bipyridine", "n1cccc(c1)-c1cccnc1", -0.5),
        ("phenothiazine", "S1c2ccccc2Nc2ccccc12", 1.2),
        ("thiophene", "s1cccc1", 0.6),
        ("furan", "o1cccc1", 0.5),
        ("carbazole", "[nX3]1c2ccccc2c2ccccc12", 0.7),
        ("triarylamine", "[NX3](c)(c)c", 1.2),
        ("phenazine", "n1c2ccccc2nc2ccccc12", -0.55),
        ("pyrazine", "n1ccncc1", -0.55),
        ("pyrimidine", "n1cnccc1", -0.6),
        ("pyridazine", "n1ncccc1", -0.55),
        ("pyridine", "[nX2]1ccccc1", -0.2),
        ("azole", "[nX2;r5]", 0.0),
        ("oligoether", "[OX2;!R][CH2][CH2][OX2]", 0.0),
        ("crown ether", "[OX2;R][CH2][CH2]O[CH2][CH2]O", 0.0),
        ("fluorinated", "[CX4](F)(F)", 0.0),
        ("fluorinated", "Fc", 0.0),
        ("sulfonic acid", "S(=O)(=O)[OH]", 0.0),
        ("nitro", "O=[N+][O-]", -0.6),
        ("nitrile", "N#C", -0.5),
        ("carboxylic acid", "[OH]C=O", 0.0),
        ("pyrene", "c1cc2[c;!$(c=O)]cc3cccc4[c;!$(c=O)]cc(c1)c2c34", 0.8),
        ("perylene", "c1cc2cccc3c4cccc5cccc(c(c1)c23)c45", 0.8),
        ("anthracene", "c1c2ccccc2cc2ccccc12", 0.5),
        ("tetraphenylethene", "C(c)(c)=C(c)c", 0.5),
        ("azo", "[NX2;!R]=[NX2]", 0.0),
        ("alkyne", "C#C", 0.0),
        ("hydrazide", "[NH2]NC=O", 0.0),
        ("ketone", "O=C([#6])[#6]", -0.4),
        ("hydroxyl", "[OH]c", 0.0),
        ("alkoxy", "[OX2](c)[CX4]", 0.0),
        ("thioether", "[SX2](c)[CX4]", 0.0),
        ("halogenated", "[Cl,Br,I]", 0.0),
    )
)

# The NH2's own nucleophilicity, by what bears it; the first pattern that fits.
AMINO_GROUPS = tuple(
    (Chem.MolFromSmarts(smarts), value)
    for smarts, value in (
        ("[NH2][CX4,NX3H2]", 1.0),
        ("[NH2][#7]", 0.9),
        ("[NH2]c", 0.85),
        ("[NH2]", 0.2),  # amidines, and enamines such as the aminobenzoquinones
    )
)
_PULLING = "$([N+](=O)[O-]),$([SX4]),$(C#N),$([#6]=O),$(C(F)F)"
# Each match that begins at an NH2 divides its nucleophilicity by e to this power.
DEACTIVATION = tuple(
    (Chem.MolFromSmarts(smarts), power)
    for smarts, power in (
        ("[NH2]c:[nX2]", 0.65),
        ("[NH2]c:a:[nX2]", 0.15),
        ("[NH2]c:a:a:[nX2,n+]", 0.4),
        (f"[NH2]c:c~[{_PULLING}]", 0.55),
        (f"[NH2]c:c:c~[{_PULLING}]", 0.25),
        (f"[NH2]c:c:c:c~[{_PULLING}]", 0.6),
        ("[NH2]c:c[F,Cl,Br,I]", 0.4),
        ("[NH2]c:c:c[F,Cl,Br,I]", 0.2),
        ("[NH2]c:c[CX4]", 0.08),
    )
)


class Traits(NamedTuple):
    """How hard a monomer is to make, how readily it reacts, and its electronic character.

    `nucleophilicity` is 1 for a monomer with no NH2 that could hold a synthesis back. `donor` runs from −1
    (acceptor) to 1, and is what a partner feels through the links. It is 0 unless a donor or an acceptor,
    named by `core`, is conjugated with them. A monomer that holds both is neither.
    """

    sa_score: float
    nucleophilicity: float
    donor: float
    family: str
    core: str


def stored_traits(role: str, smiles: Sequence[str], track: Track | None = None) -> list[Traits]:
    """Return the traits of each monomer of one role, from the cache where they are there."""
    stored = for_each(f"{role}-traits", smiles, partial(traits_of, role), track)
    return [Traits(*fields) for fields in stored]


def traits_of(role: str, smiles: str) -> Traits:
    """Work out the traits of one monomer."""
    if role == UNIT:
        return Traits(
            sa_score=sa_score(Chem.MolFromSmiles(smiles)), nucleophilicity=1.0, donor=0.0, family="", core=""
        )
    mol = plain_monomer(role, smiles)
    groups = [group.atom for group in linking_groups(mol)]
    keto = keto_links(mol)
    taken = {link[3] for link in keto}
    if role in (CATECHOL, NITRILE):  # Their own groups would pass for motifs.
        taken |= spent_atoms(mol, linking_groups(mol))
    conjugated = conjugated_atoms(mol)
    families = []
    if keto:
        families.append("ketoenamine")
    cores: dict[str, float] = defaultdict(float)
    for family, pattern, strength in MOTIFS:
        for match in find(mol, pattern):
            if match[0] not in taken:
                taken.update(match)
                families.append(family)
                if strength and not conjugated.isdisjoint(match):
                    cores[family] += strength
    if len({strength > 0 for strength in cores.values()}) > 1:
        cores.clear()
    nucleophilicity = 1.0
    if role == AMINE:
        nucleophilicity = _nucleophilicity(mol, groups)
    return Traits(
        sa_score=sa_score(mol),
        nucleophilicity=nucleophilicity,
        donor=tanh(2 * sum(cores.values()) / len(groups)),
        family=next(iter(families), ""),
        core=max(cores, key=lambda family: abs(cores[family]), default=""),
    )


def conjugated_atoms(mol: Chem.Mol) -> set[int]:
    """Return the atoms that an unbroken run of π bonds joins to a link.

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


def sa_score(mol: Chem.Mol) -> float:
    """Return Ertl and Schuffenhauer's synthetic accessibility score, from 1 (easy) to 10."""
    return round(_sa_scorer()(mol), 9)


@cache
def _sa_scorer() -> Callable[[Chem.Mol], float]:
    """Load RDKit's scorer from its Contrib folder, which conda-forge keeps outside the package."""
    sys.path.append(str(Path(RDConfig.RDContribDir, "SA_Score")))
    score: Callable[[Chem.Mol], float] = import_module("sascorer").calculateScore
    return score


def _nucleophilicity(mol: Chem.Mol, nitrogens: list[int]) -> float:
    values: dict[int, float] = {}
    for pattern, value in AMINO_GROUPS:
        for match in mol.GetSubstructMatches(pattern, uniquify=False):
            values.setdefault(match[0], value)
    for pattern, power in DEACTIVATION:
        # Two ways round a ring reach a para group, which counts once.
        for nitrogen, _ in {(match[0], match[-1]) for match in find(mol, pattern)}:
            values[nitrogen] *= exp(-power)
    return round(sum(values[nitrogen] for nitrogen in nitrogens) / len(nitrogens), 9)
