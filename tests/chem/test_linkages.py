"""Every linkage, against formulas worked out on paper from the published monomers and what they lose."""

import re
from collections import Counter
from random import Random

import numpy as np
import pytest
from chem.spellings import LIBRARY, SMILES, respell
from hypothesis import given
from hypothesis import strategies as st
from rdkit import Chem

from coflab.chem.features.fragments import Piece, cell_counts
from coflab.chem.features.monomer_contributions import cell_of, share_of
from coflab.chem.frameworks import condense, usually_forms
from coflab.chem.linkages import LINKAGES, ROUTES, linkage_for, read_linkage, sides
from coflab.chem.molecules import identity
from coflab.chem.monomer_variants import edits_of
from coflab.chem.monomers import read_monomer
from coflab.errors import LabError

# What each link adds to the sum of its monomers.
CHANGES = {
    "imine": {"H": -2, "O": -1}, "vinylene": {"H": -2, "O": -1}, "cyanovinylene": {"H": -2, "O": -1},
    "imide": {"H": -2, "O": -1}, "boronate ester": {"H": -4, "O": -2}, "triazine": {},
    "thiazole": {"H": -4, "O": -1, "S": 1}, "oxazole": {"H": -4, "O": -1}, "amide": {"H": -2},
    "secondary amine": {"O": -1},
}  # fmt: skip


def built(names, **options):
    return condense(*(SMILES[name] for name in names.split()), **options)


def atoms(formula):
    return Counter({element: int(n or 1) for element, n in re.findall(r"([A-Z][a-z]?)(\d*)", formula)})


@pytest.mark.parametrize(
    ("names", "route", "linkage", "net", "formula"),
    [
        ("HHTP 1,4-BDBA", None, "boronate ester", "hcb", "C54H24B6O12"),  # COF-5: (C9H4BO2)6
        ("HHTP BTBA", None, "boronate ester", "hcb", "C24H9B3O6"),  # COF-6: (C8H3BO2)3
        ("HHTP TBPM", None, "boronate ester", "ctn", "C147H72B12O24"),  # COF-108
        ("DCB", None, "triazine", "hcb", "C24H12N6"),  # CTF-1: (C8H4N2)3
        ("TCB", None, "triazine", "hcb", "C9H3N3"),  # CTF-0
        ("TMT BPDA", None, "vinylene", "hcb", "C54H36N6"),  # COF-701: 2 C6H9N3 + 3 C14H10O2 − 6 H2O
        ("DCTMP TFPB", None, "vinylene", "hcb", "C37H21N3"),  # C10H9N3 + C27H18O3 − 3 H2O
        ("TFPy PDAN", None, "cyanovinylene", "sql", "C64H34N4"),  # sp2c-COF: C44H26O4 + 2 C10H8N2 − 4 H2O
        ("TAPA PMDA", None, "imide", "hcb", "C66H30N8O12"),  # PI-COF-1: 2 C18H18N4 + 3 C10H2O6 − 6 H2O
        ("TAM PMDA", None, "imide", "dia", "C45H20N4O8"),  # PI-COF-5: C25H24N4 + 2 C10H2O6 − 4 H2O
        ("TAPT TFPT", "thiazole", "thiazole", "hcb", "C45H21N9S3"),  # TTT-COF: C45H27N9 + 3 S − 6 H
        ("Pa-(OH)2 TFB", "oxazole", "oxazole", "hcb", "C36H12N6O6"),  # LZU-190: C36H24N6O6 − 12 H
        ("TAPB PDA", "amide", "amide", "hcb", "C72H48N6O6"),  # C72H48N6 + 6 O
        ("TAM PDA", "secondary amine", "secondary amine", "dia", "C41H36N4"),  # COF-300, C41H28N4, + 8 H
    ],
)
def test_published_cofs(names, route, linkage, net, formula):
    made = built(names, route=route)
    assert (made.linkage, made.net, made.formula) == (linkage, net, formula)


def test_a_mixture_balances_its_groups():
    made = built("TAPB PDA DMTP", shares=(1, 1, 3))
    assert (made.amounts, made.net) == ((8, 3, 9), "hcb")
    assert made.formula == "C306H228N24O18"  # 4 C72H48N6, and CH2O for each of 18 methoxy groups
    assert built("TAPB Pa-1 TFB").amounts == (3, 3, 5)


def test_two_thiazoles_on_one_ring_close_on_opposite_sides():
    unit = Chem.MolFromSmiles(built("Pa-1 TFB", route="thiazole").repeat_unit)
    assert len(unit.GetSubstructMatches(Chem.MolFromSmarts("c1nc2cc3scnc3cc2s1"))) == 3


def able(route, role):
    fitting = (
        monomer for monomer in map(read_monomer, (entry.smiles for entry in LIBRARY)) if monomer.role == role
    )
    return [monomer for monomer in fitting if linkage_for(route, [monomer.kind]) and monomer.groups <= 4]


@given(st.sampled_from(list(ROUTES)), st.integers(0, 10**6))
def test_any_framework_is_its_monomers_less_what_leaves(route, seed):
    random = Random(seed)
    first, *others = (able(route, role) for role in sides(route))
    first = next(
        monomer for monomer in random.sample(first, len(first)) if usually_forms(monomer.smiles, route)
    )
    monomers = [first, *map(random.choice, others)]
    made = condense(*(respell(monomer.smiles, random) for monomer in monomers), route=route)
    links = made.amounts[0] * first.groups // ROUTES[route].roles.count(first.role)
    expected = Counter({element: change * links for element, change in CHANGES[route].items()})
    for monomer, amount in zip(monomers, made.amounts, strict=True):
        expected.update({element: count * amount for element, count in atoms(monomer.formula).items()})
    assert atoms(made.formula) == +expected
    assert made == condense(*(monomer.smiles for monomer in monomers), route=route)
    assert made.repeat_unit.count("*") % 2 == 0 and (
        "." not in made.repeat_unit or "." in first.smiles + monomers[-1].smiles
    )


@pytest.mark.parametrize(
    ("route", "names"),
    [
        ("vinylene", "TMT TFPB"), ("cyanovinylene", "PDAN TFB"), ("imide", "TAPB NTCDA"), ("triazine", "DCB"),
        ("boronate ester", "HHTP BTBA"), ("thiazole", "TAPT TFB"), ("amide", "TAPB TFB"),
    ],
)  # fmt: skip
def test_the_two_sides_add_up_to_the_whole_framework(route, names):
    smiles = ["", *map(SMILES.get, names.split())][-2:]
    shares = [share_of(Piece(route, side, text)) for side, text in enumerate(smiles)]
    cell = cell_of(built(names, route=route).repeat_unit)
    scale = sum(share.figures.atoms for share in shares) / cell.figures.atoms
    whole = {name: count * scale for name, count in cell_counts(cell).items()}
    assert dict(Counter(shares[0].counts) + Counter(shares[1].counts)) == pytest.approx(whole)


def test_a_core_is_described_alike_whatever_links_it():
    cores = [
        share_of(Piece(route, 1, SMILES[name])).core
        for route, name in (("triazine", "DCB"), ("boronate ester", "1,4-BDBA"))
    ]
    assert set(map(identity, cores)) == {identity(SMILES["PDA"])}
    assert identity(share_of(Piece("cyanovinylene", 0, SMILES["TCMPT"])).core) == identity(SMILES["TAPT"])


@pytest.mark.parametrize(
    ("smiles", "role", "groups"),
    [
        (SMILES["DCTMP"], "activated methyl", 3),  # Its nitriles only activate.
        (SMILES["2,3-Dha"], "aldehyde", 2),  # A catechol too.
        ("Oc1c(O)c(O)c(O)c(O)c1O", "catechol", 3),
        ("N#Cc1cc(C)c(C#N)cc1C", "nitrile", 2),
    ],
)
def test_a_molecule_with_groups_of_two_roles(smiles, role, groups):
    assert (read_monomer(smiles).role, read_monomer(smiles).groups) == (role, groups)


@pytest.mark.parametrize("smiles", ["Cc1cc(C)cc(C)c1", "O=Cc1ccc(B(O)O)cc1", "Cc1cc(C)nc(N)n1", "Oc1ccccc1O"])
def test_what_is_no_monomer(smiles):
    with pytest.raises(LabError):
        read_monomer(smiles)


@pytest.mark.parametrize(
    ("names", "route"),
    [
        ("TAPB HHTP", None),
        ("TMT Tp", None),
        ("Pa-1 Tp", "thiazole"),
        ("Pa-F4 TFB", "thiazole"),
        ("TAPB", None),
    ],
)
def test_what_forms_no_framework(names, route):
    with pytest.raises(LabError):
        built(names, route=route)


@pytest.mark.parametrize(
    ("words", "linkage"),
    [
        *((name, name) for name in LINKAGES),
        ("thiazole (S8 post-synthetic)", "thiazole"), ("Imine → benzoxazole", "oxazole"), ("CTF", "triazine"),
        ("beta-ketoenamine", "β-ketoenamine"), ("sp² carbon", "vinylene"),
        ("cyano-vinylene", "cyanovinylene"),
        ("Polyimide", "imide"), ("reduced imine", "secondary amine"), ("boronate_ester", "boronate ester"),
        ("imine-derived quinoline", None), ("imidazole", None), ("keto-amine", "β-ketoenamine"),
        ("imine (Schiff base)", "imine"), ("imine (not reduced)", None), ("imine, Povarov", None),
        ("amine-functionalised imine", None), ("imine (thiazole-containing)", None), ("squaraine keto", None),
        ("imine-linked COF", "imine"), ("imine, precursor of the thiazole", None),
        ("imide and vinylene", None), ("", None),
    ],
)  # fmt: skip
def test_linkages_as_people_write_them(words, linkage):
    if linkage:
        assert read_linkage(words) == linkage
    else:
        with pytest.raises(LabError):
            read_linkage(words)


def test_the_edits_of_terephthalaldehyde_are_those_that_papers_made():
    edits = {identity(edit.smiles): edit.kind for edit in edits_of(SMILES["PDA"], ["amine", "aldehyde"])}
    known = {"DMTP": "substituent", "Dha": "substituent", "DFTA": "substituent", "PzDA": "ring swap"}
    known |= {"TerPh-(CHO)2": "longer arm", "Pa-1": "linking group", "Th": "linking group"}
    assert {name: edits.get(identity(SMILES[name])) for name in known} == known


@given(st.sampled_from(LIBRARY[::3]))
def test_an_edit_keeps_the_connectivity(entry):
    parent = read_monomer(entry.smiles)
    found = [read_monomer(edit.smiles) for edit in edits_of(entry.smiles, [parent.role])]
    assert {(variant.role, variant.groups) for variant in found} <= {(parent.role, parent.groups)}
    assert len(np.unique([parent.key, *(variant.key for variant in found)])) == len(found) + 1
