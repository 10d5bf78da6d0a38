"""Built layers, against published cells and against what gemmi reads from their CIFs."""

from functools import cache

import gemmi
import numpy as np
import pytest
from bench import ALDEHYDES, AMINES
from rdkit import Chem

from benchmarks.claims.structures import faults_of
from coflab import LabError
from coflab.chem.crystal import arms
from coflab.chem.crystal.blocks import arms_of, block_of, possible_nets
from coflab.chem.crystal.building import build_layer
from coflab.chem.crystal.lattice import Crystal, Pairs, cif_text, staggered, widest_pore
from coflab.chem.crystal.reflections import reflections
from coflab.chem.frameworks import condense, drawn
from coflab.chem.linkages import ROUTES

SMILES = AMINES | ALDEHYDES
SMILES |= {
    "BD": "Nc1ccc(-c2ccc(N)cc2)cc1",
    "IPA": "O=Cc1cccc(C=O)c1",
    "ETTA": "Nc1ccc(C(=C(c2ccc(N)cc2)c2ccc(N)cc2)c2ccc(N)cc2)cc1",
    "TAPP": "Nc1ccc(-c2c3nc(c(-c4ccc(N)cc4)c4ccc([nH]4)c(-c4ccc(N)cc4)"
    "c4nc(c(-c5ccc(N)cc5)c5ccc2[nH]5)C=C4)C=C3)cc1",
    "CuTAPP": "Nc1ccc(C2=C3C=CC4=N3->[Cu]35<-N6=C(C=CC6=C(c6ccc(N)cc6)c6ccc2n63)"
    "C(c2ccc(N)cc2)=c2ccc(n25)=C4c2ccc(N)cc2)cc1",
    "NiTAPP": "Nc1ccc(-c2c3nc(c(-c4ccc(N)cc4)c4ccc5c(-c6ccc(N)cc6)c6nc(c(-c7ccc(N)cc7)"
    "c7ccc2n7[Ni]n45)C=C6)C=C3)cc1",
    "TFPPy": "O=Cc1ccc(-c2cc(-c3ccc(C=O)cc3)c3ccc4c(-c5ccc(C=O)cc5)cc(-c5ccc(C=O)cc5)c5ccc2c3c54)cc1",
    "HAPB": "Nc1ccc(-c2c(-c3ccc(N)cc3)c(-c3ccc(N)cc3)c(-c3ccc(N)cc3)c(-c3ccc(N)cc3)c2-c2ccc(N)cc2)cc1",
    "T-shaped": "O=Cc1ccc(-c2nc3c(-c4ccc(C=O)cc4)ccc(-c4ccc(C=O)cc4)c3[nH]2)cc1",
    "Lopsided": "O=Cc1ccc(C#Cc2cc(C=O)cc(C=O)c2)cc1",
    "Forks": "O=Cc1cc(C=O)cc(B2OB(c3cc(C=O)cc(C=O)c3)OB(c3cc(C=O)cc(C=O)c3)O2)c1",
    "Cage": "Nc1ccc(C23CC4CC(c5ccc(N)cc5)(C2)CC(c2ccc(N)cc2)(C4)C3)cc1",
    "DETH": "CCOc1cc(C(=O)NN)c(OCC)cc1C(=O)NN",
    "TGCl": "NNC(NN)=[NH+]N.[Cl-]",
    "HHTP": "Oc1cc2c3cc(O)c(O)cc3c3cc(O)c(O)cc3c2cc1O",
    "BDBA": "OB(O)c1ccc(B(O)O)cc1",
    "DCB": "N#Cc1ccc(C#N)cc1",
    "TMT": "Cc1nc(C)nc(C)n1",
    "PDAN": "N#CCc1ccc(CC#N)cc1",
    "PMDA": "O=c1oc(=O)c2cc3c(=O)oc(=O)c3cc12",
    "Pa-(OH)2": "Nc1cc(O)c(N)cc1O",
}
COF_1 = "*c1ccc(B2OB(*)OB(c3ccc(B4OB(*)OB(c5ccc(*)cc5)O4)cc3)O2)cc1"
OTHER_ROUTES = {
    "vinylene": "TMT+BDA",
    "cyanovinylene": "PDAN+TFB",
    "imide": "TAPA+PMDA",
    "boronate ester": "HHTP+BDBA",
    "triazine": "DCB",
    "thiazole": "TAPT+TFB",
    "oxazole": "Pa-(OH)2+TFB",
    "amide": "Pa+TFB",
    "secondary amine": "Pa+TFB",
}


def smiles_of(names):
    return [SMILES.get(name, name) for name in names.split("+")]


@cache
def built(names, route="imine", shares=(), net=None):
    smiles = smiles_of(names)
    return build_layer(smiles, route, shares, net or possible_nets(smiles, route)[0])


def faults(crystal, formula):
    return faults_of(cif_text(crystal, "test", "test"), formula)


@pytest.mark.parametrize(
    ("names", "route", "net", "edge"),
    [
        ("Pa+TFB", "imine", "hcb", 22.04),  # COF-LZU1
        ("Hz+Tp", "imine", "hcb", 15.5),  # COF-JLU2
        ("DETH+TFB", "imine", "hcb", 29.98),  # COF-42
        ("TAPT+TFB", "imine", "hcb", 18.71),
        ("TAPP+BDA", "imine", "sql", 25.42),  # COF-366
        ("ETTA+BDA", "imine", "kgm", 38.0),
        ("Hz+Lopsided", "imine", "hcb", 39.89),  # HP-COF-2
        ("DETH+Forks", "imine", "hcb", 38.55),
        ("HHTP+BDBA", "boronate ester", "hcb", 29.7),  # COF-5
        ("DCB", "triazine", "hcb", 14.57),  # CTF-1
        (COF_1, "drawn", "hcb", 15.1),
    ],
)
def test_published_cells(names, route, net, edge):
    crystal, _ = built(names, route)
    assert crystal.net == net
    assert crystal.cell.a == crystal.cell.b == pytest.approx(edge, rel=0.04)
    assert crystal.cell.gamma == (90 if net == "sql" else 120)


def test_every_linkage_is_sound_in_both_stackings():
    assert set(OTHER_ROUTES) == set(ROUTES) - {"imine"}
    for route, names in [("imine", "Pa+Tp"), *OTHER_ROUTES.items()]:
        formula = condense(*smiles_of(names), route=route).formula
        layer, shift = built(names, route)
        assert faults(layer, formula) == faults(staggered(layer, shift), formula) == [], route
        assert 3.3 < layer.cell.c < 4.2, route


@pytest.mark.parametrize(
    ("names", "shares", "net"),
    [
        ("Pa+BD+Tp", (3, 3, 4), "hcb"),
        ("TAPB+TAPT+BDA", (1, 1, 3), "hcb"),
        ("Hz+Pa+TFB", (1, 2, 2), "hcb"),
        ("TGCl+Tp", (), "hcb"),
        ("TAPB+IPA", (), "hcb"),
        ("CuTAPP+TDA", (), "sql"),
        ("NiTAPP+BDA", (), "sql"),
        ("TAPP+TFPPy", (), "sql"),
        ("ETTA+BDA", (), "sql"),
        ("HAPB+BDA", (), "hxl"),
        ("HAPB+TFB", (), "kgd"),
    ],
)
def test_mixtures_ions_metals_and_other_nets_are_sound(names, shares, net):
    crystal, _ = built(names, "imine", shares, net)
    assert faults(crystal, condense(*smiles_of(names), shares=shares).formula) == []


def test_a_drawn_unit_gives_the_same_layer_wherever_it_was_cut():
    expected = built("DCB", "triazine")[0].cell.a
    anywhere = "*c1ccc(-c2nc(*)nc(-c3ccc(-c4nc(*)nc(-c5ccc(*)cc5)n4)cc3)n2)cc1"
    for unit in (condense(SMILES["DCB"]).repeat_unit, anywhere):
        crystal, _ = built(unit, "drawn")
        assert crystal.cell.a == pytest.approx(expected, rel=0.005)
        assert faults(crystal, drawn(unit).formula) == []


def test_the_check_of_a_cif_can_fail():
    layer, _ = built("Pa+TFB")
    assert faults(layer, "C36H24N5") == ["wrong formula"]
    moved = layer.positions.copy()
    moved[0] = moved[5] + [0.5, 0, 0]
    assert "atoms overlap" in faults(
        Crystal("hcb", layer.elements, moved, layer.vectors, layer.bonds), "C6H4N"
    )


@pytest.mark.parametrize("mark", ["@", "@@"])
def test_a_stereocentre_keeps_its_hand(mark):
    block = block_of(f"CC[C{mark}H](C)Oc1cc(N)ccc1N", "amine", "imine")
    for points in (block.poses[0].points, block.poses[0].points.conj()):
        placed = block.in_space(points)
        Chem.AssignStereochemistryFrom3D(placed)
        assert Chem.MolToSmiles(Chem.RemoveHs(placed)) == Chem.MolToSmiles(block.mol)


@pytest.mark.parametrize(
    ("names", "route", "shares", "why"),
    [
        ("TAM+BDA", "imine", (), "three-dimensional"),
        ("Pa+BDA", "imine", (), "chain"),
        ("ETTA+TFB", "imine", (), "no one usual net"),
        ("ETTA+IPA", "imine", (), "ribbons"),
        ("Cage+BDA", "imine", (), "cage"),
        ("TAPB+T-shaped", "imine", (), "wrong ways"),
        ("TAPB+TFB+BDA", "imine", (5, 3, 3), "different numbers of arms"),
        ("TAPB+BDA+DMTP", "imine", (40, 1, 59), "simpler ratio"),
        ("*Oc1cc(*)c(*)cc1O*", "drawn", (), "cut a ring"),
        ("*c1ccc(*)cc1", "drawn", (), "this has 2"),
        ("*c1ccc(C(c2ccc(*)cc2)(c2ccc(*)cc2)c2ccc(*)cc2)cc1", "drawn", (), "three-dimensional"),
    ],
)
def test_what_is_not_built_says_why(names, route, shares, why):
    with pytest.raises(LabError, match=f"not built: .*{why}"):
        built(names, route, shares)


def graphite():
    """Two carbons in a cell of 2.46 Å, and the shift to Bernal stacking."""
    vectors = np.array([[2.46, 0, 0], [-1.23, 2.1304, 0], [0, 0, 3.4]])
    positions = np.array([[0, 0, 0], [1 / 3, 2 / 3, 0]]) @ vectors
    bonds = Pairs(np.array([0]), np.array([1]), np.zeros((1, 3)))
    return Crystal("hcb", np.array([6, 6]), positions, vectors, bonds), positions[1]


def test_graphite_has_its_002_line_and_no_001():
    (line,) = reflections(staggered(*graphite()))
    assert line == (pytest.approx(26.19, abs=0.01), (0, 0, 2), 100)  # Bragg's law for 3.4 Å.


def test_intensities_are_those_of_a_sum_over_the_atoms_of_the_cif():
    crystal, _ = built("Pa+Tp")
    structure = gemmi.make_small_structure_from_block(gemmi.cif.read_string(cif_text(crystal, "a", "a"))[0])

    def intensity(planes):
        sine = 1.5406 / 2 / structure.cell.calculate_d(planes[0])
        stol2 = (sine / 1.5406) ** 2
        atoms = [site.element.it92.calculate_sf(stol2) for site in structure.sites]
        phases = np.exp(
            2j * np.pi * np.array(planes) @ np.transpose([s.fract.tolist() for s in structure.sites])
        )
        squares = (np.abs(phases @ atoms) ** 2).sum() * np.exp(-16 * np.pi**2 * 0.05 * stol2)
        return squares * (1 + (1 - 2 * sine**2) ** 2) / (sine**2 * np.sqrt(1 - sine**2))

    lines = {line.hkl: line.intensity for line in reflections(crystal)}
    strongest = intensity([(1, 0, 0), (0, 1, 0), (1, -1, 0)])
    assert lines[1, 0, 0] == 100
    for planes in ([(1, 1, 0), (2, -1, 0), (1, -2, 0)], [(0, 0, 1)]):
        assert lines[planes[0]] == pytest.approx(100 * intensity(planes) / strongest, rel=0.01)


def test_another_wavelength_moves_the_lines_by_braggs_law():
    copper, molybdenum = (reflections(built("Pa+Tp")[0], wavelength)[0] for wavelength in (1.5406, 0.7093))
    assert molybdenum.two_theta == pytest.approx(copper.two_theta * 0.7093 / 1.5406, abs=0.002)


def test_staggering_narrows_the_pore_and_strengthens_110():
    layer, shift = built("Pa+Tp")
    both = staggered(layer, shift)
    assert 15 < widest_pore(layer).width < 18  # TpPa-1 is reported at 1.8 nm, between atoms' centres.
    assert widest_pore(both).width < widest_pore(layer).width / 2
    assert reflections(both)[1].hkl == (1, 1, 0)
    assert reflections(both)[1].intensity > 3 * reflections(layer)[1].intensity


def pair(names):
    return [np.array(arms_of(smiles)) for smiles in smiles_of(names)]


@pytest.mark.parametrize(
    "names", ["Pa+Tp", "Hz+Tp", "TAPT+TFB", "TAPP+BDA", "ETTA+BDA", "DETH+TFB", "HAPB+BDA"]
)
def test_the_quick_pore_width_is_near_the_built_one(names):
    assert arms.pore_width(*pair(names)) == pytest.approx(widest_pore(built(names)[0]).width / 10, abs=0.3)


@pytest.mark.parametrize(
    ("names", "degrees"),
    [("TAPB+BDA", 0), ("TAPB+TFB", 0), ("TAPP+TFPPy", 15), ("ETTA+IPA", 30), ("TAPB+T-shaped", 30)],
)
def test_misfit_follows_from_the_ideal_angles(names, degrees):
    assert arms.misfit(*pair(names)) == pytest.approx(degrees, abs=2)
    assert np.isnan(arms.misfit(*pair("TAM+BDA")))
