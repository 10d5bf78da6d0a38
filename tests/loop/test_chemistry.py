"""Reasons, amounts and band verdicts, through the command. Every measurement here is made up."""

import re

import openpyxl
import pytest
from bench import write
from chem.spellings import SMILES

from coflab.sheets.values.potentials import parse_bands


def start(lab, *names):
    lab("init", "--monomers", write("m.csv", "smiles", *(SMILES[name] for name in names)))


def test_only_a_conjugated_donor_and_acceptor_are_called_a_pair(empty):
    start(empty, "TAPT", "TAPOT", "TAPA", "ODH", "Bth", "TAA", "BTT", "TpOMe", "TFPT", "TFPOT", "Tp")
    empty("rules", "--off", "saturated-link", "--off", "colourless")
    batch = empty.json("propose", "--n", 30, "--dry-run")
    assert len(batch) == 30
    assert {one["title"]: found[0] for one in batch if (found := re.search("donor[^;]*", one["reason"]))} == {
        "TAPT + BTT": "donor–acceptor pair (thiophene → triazine)",
        "TAPA + TFPT": "donor–acceptor pair (triarylamine → triazine)",
    }


def test_the_sheet_weighs_what_is_in_the_bottle(empty):
    start(empty, "Hz", "TAPB", "Pa-(OH)2", "TFB", "Glyoxal")
    for number in (1, 4, 5):
        empty("pick", number)
    empty("sheet", "s.xlsx", "--scale", "2 mmol")
    pages = [list(page.values) for page in openpyxl.load_workbook("s.xlsx")]
    (azine, glyoxal, salt), shopping = ([dict(zip(p[6], row, strict=True)) for row in p[7:]] for p in pages)
    # One mmol each: N2H4·H2O is 50.06 g/mol, glyoxal 58.04 and the dihydrochloride 213.06.
    assert (azine["mg of amine"], azine["mmol of amine"]) == pytest.approx((50.06, 1), abs=0.01)
    assert azine["mg of aldehyde"] == pytest.approx(162.14 * 2 / 3, abs=0.01)
    assert glyoxal["mg of aldehyde"] == pytest.approx(58.04 / 0.4, abs=0.02)
    assert salt["mg of amine"] == pytest.approx(213.06, abs=0.02)
    assert "monohydrate" in azine["which amine"] and "48.6 µL" in azine["which amine"]
    assert "40 wt%" in glyoxal["which aldehyde"] and "dihydrochloride" in salt["which amine"]
    to_buy = {row["SMILES"]: row for row in shopping}
    for smiles, words, mg in (("NN", "monohydrate", 50.06), ("O=CC=O", "40 wt%", 145.09)):
        assert words in to_buy[smiles]["name"] and to_buy[smiles]["needed (mg)"] == pytest.approx(
            mg, abs=0.02
        )
    assert empty.json("import", "s.xlsx")["blank"] == 3


def peroxide(shown):
    """The verdict on oxidising water to H2O2, and that couple's potential."""
    couple = shown["bands"]["couples"][3]
    return couple["verdict"], round(couple["potential"], 2)


@pytest.mark.parametrize(
    ("vb", "reference"), [(1.55, "RHE"), (1.55, "NHE"), (1.353, "Ag/AgCl"), (1.309, "SCE"), (-5.99, "vacuum")]
)
def test_an_edge_is_judged_at_the_ph_of_its_measurement(lab, vb, reference):
    assert lab.json("bands", 1, f"--vb={vb}", "--reference", reference, "--ph", 0)["ph"] == 0
    for shown in (lab.json("show", 1), lab.json("predict", 1)):
        assert shown["vb"] == pytest.approx(1.55)
        assert peroxide(shown) == ("cannot drive it", 1.76)
        assert (shown["bands"]["ph"], shown["bands"]["ph_assumed"]) == (0, False)
    assert lab.json("show", 2)["bands"]["ph"] == 0  # Estimates that rest on it hold at that pH too.


def test_a_ph_that_was_not_given_is_said_to_be_assumed(lab):
    assert lab.json("bands", 1, "--vb", 1.55, "--reference", "NHE")["ph"] is None
    assert peroxide(lab.json("show", 1)) == ("can drive it", 1.35)
    assert "pH 7 is assumed" in lab("show", 1)


def test_edges_from_two_ph_values_are_not_averaged(lab):
    for number, ph in ((1, 0), (1, 7), (3, 7), (4, 0), (5, 7)):
        lab("bands", number, "--vb", 1.55, "--gap", 2.4, "--reference", "RHE", "--ph", ph)
    both, acid, estimated = (lab.json("show", number) for number in (1, 4, 7))
    assert [one["bands"]["ph"] for one in (both, acid, estimated)] == [7, 0, 7]
    assert (both["vb"], acid["vb"]) == pytest.approx((1.136, 1.55), abs=1e-3)
    assert (peroxide(both), peroxide(acid)) == (("cannot drive it", 1.35), ("cannot drive it", 1.76))
    # Against RHE the edges are all one, so the estimates are those of a lab that only worked at pH 7.
    lab("init", "--monomers", "monomers.csv", "--db", "neutral.db")
    for number in (1, 3, 4, 5):
        lab(
            "bands", number, "--vb", 1.55, "--gap", 2.4, "--reference", "RHE", "--ph", 7, "--db", "neutral.db"
        )
    assert estimated["vb"] == pytest.approx(lab.json("show", 7, "--db", "neutral.db")["vb"])


def test_the_ph_of_edges_may_be_written_beside_them_but_only_one(lab):
    assert parse_bands(cb="-0.5 V vs NHE at pH 3", gap=2).ph == 3
    assert parse_bands(gap=2, ph=3).ph is None
    assert "both pH 0 and pH 7" in lab.refused("bands", 1, "--vb", "1.5 V vs RHE, pH 7", "--ph", 0)
    assert "different pH" in lab.refused("bands", 1, "--vb", "2 V vs NHE, pH 7", "--cb", "0 V vs NHE, pH 0")


def test_predict_names_the_monomers_that_it_resolved(empty):
    start(empty, "TAPB", "TFPy")
    assert "1,3,6,8-tetrakis(4-formylphenyl)pyrene" in empty("predict", "TAPB", "tfpy")
    assert "1,3,5-tris(4-aminophenyl)benzene" in empty("predict", "TAPB", SMILES["PDA"])
