from itertools import pairwise

import pytest
from chem.spellings import ALDEHYDES, AMINES, SMILES, respell
from hypothesis import given
from hypothesis import strategies as st
from rdkit import Chem

from coflab.chem.frameworks import cleave, condense, read_unit
from coflab.chem.linkages import net_precedent
from coflab.chem.molecules import canonical, matches
from coflab.chem.monomers import read_monomer
from coflab.errors import LabError


@pytest.mark.parametrize(
    ("amine", "aldehyde", "linkage", "net", "formula"),
    [
        ("Pa-1", "TFB", "imine", "hcb", "C36H24N6"),  # COF-LZU1
        ("Pa-1", "Tp", "β-ketoenamine", "hcb", "C36H24N6O6"),  # TpPa-1
        ("TAM", "PDA", "imine", "dia", "C41H28N4"),  # COF-300
        ("TAPP", "PDA", "imine", "sql", "C60H38N8"),  # COF-366
        ("TAPB", "DMTP", "imine", "hcb", "C78H60N6O6"),  # TPB-DMTP
        ("DETH", "TFB", "hydrazone", "hcb", "C54H54N12O12"),  # COF-42
        ("Hz", "TFB", "azine", "hcb", "C18H12N6"),  # ACOF-1
        ("ETTA", "PDA", "imine", "kgm", "C42H28N4"),
        ("TAM", "TFPy", "imine", "pts", "C69H42N4"),
        ("EB", "Tp", "β-ketoenamine", "hcb", "C81H60Br3N9O6"),
        ("Pa-1", "PDA", "imine", "chain", "C14H10N2"),
        ("PyTTA", "TFB", "imine", "unknown", "C156H90N12"),
    ],
)
def test_known_frameworks(amine, aldehyde, linkage, net, formula):
    framework = condense(SMILES[amine], SMILES[aldehyde])
    assert (framework.linkage, framework.net, framework.formula) == (linkage, net, formula)


def test_tp_links_are_in_the_keto_form_and_dha_links_are_not():
    units = [condense(SMILES["TAPB"], SMILES[name]).repeat_unit for name in ("Tp", "TFR", "Dha")]
    assert matches(units, "[NH][CH]=CC=O").tolist() == [True, True, False]
    assert matches(units, "C=N").tolist() == [False, True, True]
    assert matches(units, "[OH]").tolist() == [False, False, True]


def test_precedent_falls_from_the_honeycomb_to_the_chain():
    assert (
        1
        == net_precedent("hcb")
        > net_precedent("dia")
        > net_precedent("unknown")
        > net_precedent("chain")
        == 0
    )


def test_every_monomer_condenses_by_losing_water_and_comes_back():
    pairs = [(AMINES[7 * place % 110], aldehyde) for place, aldehyde in enumerate(ALDEHYDES)]
    for pair in pairs + [(amine, SMILES["Tp"]) for amine in AMINES]:
        framework, (amine, aldehyde) = condense(*pair), map(read_monomer, pair)
        water = 18.015 * framework.amounts[0] * amine.groups
        expected = framework.amounts[0] * amine.mass + framework.amounts[1] * aldehyde.mass - water
        assert framework.mass == pytest.approx(expected, abs=0.02)
        assert cleave(framework.repeat_unit) == (amine.smiles, aldehyde.smiles)


def move_cuts(unit, random):
    """The same framework, with each cut slid to another bond of its loop."""
    mol = Chem.RWMol(Chem.MolFromSmiles(unit))
    ends = {atom.GetIdx(): atom.GetNeighbors()[0] for atom in mol.GetAtoms() if atom.GetAtomicNum() == 0}
    on_link = [star for star, atom in ends.items() if atom.GetSymbol() == "N"]
    ends = {star: atom.GetIdx() for star, atom in ends.items()}
    rings = {frozenset((b.GetBeginAtomIdx(), b.GetEndAtomIdx())) for b in mol.GetBonds() if b.IsInRing()}
    Chem.Kekulize(mol, clearAromaticFlags=True)
    for one, other in zip(on_link, [star for star in ends if star not in on_link], strict=True):
        path = Chem.GetShortestPath(mol, ends[one], ends[other])
        begin, end = random.choice([bond for bond in pairwise(path) if frozenset(bond) not in rings])
        order = mol.GetBondBetweenAtoms(begin, end).GetBondType()
        for bond in ((one, ends[one]), (other, ends[other]), (begin, end)):
            mol.RemoveBond(*bond)
        mol.AddBond(ends[one], ends[other], Chem.BondType.SINGLE)
        mol.AddBond(one, begin, order)
        mol.AddBond(other, end, order)
    Chem.SanitizeMol(mol)
    return Chem.MolToSmiles(mol)


@given(
    st.sampled_from(["TAPT", "TAM", "Pa-1", "BD", "Azo", "Stb", "ETTA", "DAAQ", "EB"]),
    st.sampled_from(["Tp", "TFR", "TFB", "DMTP", "BPDA", "TVBT", "TTF-CHO", "TFPA"]),
    st.randoms(use_true_random=True),
)
def test_a_unit_cleaves_wherever_it_was_cut_and_however_it_is_written(amine, aldehyde, random):
    pair = canonical(SMILES[amine]), canonical(SMILES[aldehyde])
    assert cleave(respell(move_cuts(condense(*pair).repeat_unit, random), random)) == pair


@pytest.mark.parametrize(
    ("unit", "amine", "aldehyde"),
    [
        ("Nc1ccc(/N=C/c2cc(C=O)cc(C=O)c2)cc1", "Pa-1", "TFB"),
        ("Nc1ccc(N/C=C2/C(=O)/C(=C/Nc3ccc(N)cc3)C(=O)C(=CNc3ccc(N)cc3)C2=O)cc1", "Pa-1", "Tp"),
        ("Nc1ccc(N=Cc2c(O)c(C=O)c(O)c(C=O)c2O)cc1", "Pa-1", "Tp"),
        ("[*:1]=Nc1ccc(N=Cc2ccc(C=[*:1])cc2)cc1", "Pa-1", "PDA"),
        ("[1*]=Nc1ccc(N=Cc2cc(C=[2*])cc(C=[3*])c2)cc1", "Pa-1", "TFB"),
        ("*NC(=O)c1ccc(C(=O)NN=Cc2ccc(C=N*)cc2)cc1", "Th", "PDA"),
        ("*=NN=Cc1ccc(C=*)cc1", "Hz", "PDA"),
    ],
)
def test_units_as_papers_draw_them(unit, amine, aldehyde):
    assert cleave(unit) == (canonical(SMILES[amine]), canonical(SMILES[aldehyde]))


@pytest.mark.parametrize(
    "amine",
    ["Nc1ccc(C=Nc2ccc(N)cc2)cc1", "NN=Cc1ccc(C=NN)cc1", "NNC(NN)=[NH+]N.[Cl-]", "N[C@H]1CCCC[C@@H]1N"],
)
def test_monomers_keep_their_own_double_bonds_ions_and_stereocentres(amine):
    assert cleave(condense(amine, SMILES["TFB"]).repeat_unit) == (canonical(amine), canonical(SMILES["TFB"]))


@pytest.mark.parametrize(
    "unit",
    [
        "*C=Cc1ccc(C=Cc2nc(*)nc(*)n2)cc1",
        "*c1ccc(-c2nc(*)nc(*)n2)cc1",
        "*c1ccc(B2Oc3cc4OB(*)Oc4cc3O2)cc1",
        "*c1ccc(-n2c(=O)c3cc4c(=O)n(*)c(=O)c4cc3c2=O)cc1",
        "*N=Cc1ccc(-c2ccc(*)cc2)cc1",
        "O=Cc1ccc(C=Nc2ccc(N=Cc3ccc(C=Nc4ccc(N)cc4)s3)cc2)cc1",
        "c1ccc(N=Cc2ccccc2)cc1",
        "Nc1ccc(N)cc1",
    ],
)
def test_other_linkages_are_valid_units_that_do_not_cleave(unit):
    assert read_unit(unit) == canonical(unit)
    assert cleave(unit) is None


@pytest.mark.parametrize(
    ("unit", "cause"), [("*C*", "too small"), ("C*CC", "end a bond"), ("NCCN.O=CC=O", "several")]
)
def test_bad_units_are_refused(unit, cause):
    with pytest.raises(LabError, match=cause):
        read_unit(unit)
