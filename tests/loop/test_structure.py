"""`lab structure`, and the pore width wherever else it is used."""

from pathlib import Path

import gemmi
import openpyxl
import pytest

from coflab import Campaign, LabError


def test_the_structure_of_tppa_1(lab):
    found = lab.json("structure", "Pa+Tp", "--cif", "tppa.cif")
    assert (found["net"], found["cell_formula"]) == ("hcb", "C36H24N6O6")
    published = {"a": 22.56, "b": 22.56, "c": 3.4, "alpha": 90, "beta": 90, "gamma": 120}
    assert found["cell"] == pytest.approx(published, rel=0.02)
    assert found["peaks"][0] == {
        "two_theta": pytest.approx(4.55, abs=0.1),
        "hkl": [1, 0, 0],
        "intensity": 100,
    }
    assert len(gemmi.read_small_structure("tppa.cif").sites) == 72
    assert "idealised model" in lab("structure", "Pa+Tp")
    assert lab.json("show", "Pa+Tp")["pore_nm"] == pytest.approx(found["pore_nm"], abs=0.2)
    staggered = Campaign.open("lab.db").structure("Pa+Tp", stacking="ab")
    assert (staggered["stacking"], staggered["cell_formula"]) == ("AB", "C72H48N12O12")


def test_a_cof_with_no_id_is_built_and_not_stored(lab):
    found = lab.json("structure", "Nc1ccc(C(=C(c2ccc(N)cc2)c2ccc(N)cc2)c2ccc(N)cc2)cc1+BDA", "--net", "SQL")
    assert (found["id"], found["net"], found["other_nets"]) == (None, "sql", ["kgm"])
    assert lab.json("status")["candidates"] == 36


def test_refusals_write_nothing(lab):
    Path("mine.cif").write_text("data_mine\n")
    assert "three-dimensional" in lab.refused("structure", "TAM+BDA", "--cif", "new.cif")
    assert "AA (eclipsed)" in lab.refused("structure", "Pa+Tp", "--stacking", "ABC", "--cif", "new.cif")
    assert "--net hcb" in lab.refused("structure", "Pa+Tp", "--net", "kgm")
    assert ".cif" in lab.refused("structure", "Pa+Tp", "--cif", "new.xyz")
    assert "--force" in lab.refused("structure", "Pa+Tp", "--cif", "mine.cif")
    assert [path.read_text() for path in Path().glob("*.cif")] == ["data_mine\n"]


def test_a_table_has_no_structures_or_pores(empty):
    import pandas as pd

    campaign = Campaign.create("t.db", pool=pd.DataFrame({"id": ["a", "b"], "x": [1, 2]}), numeric=["x"])
    assert campaign.show("a")["pore_nm"] is None
    for ask in (lambda: campaign.structure("a"), lambda: campaign.screen(min_pore=1)):
        with pytest.raises(LabError, match="COF"):
            ask()


def test_screen_and_propose_go_by_pore_width(lab):
    wide = {row["title"]: row["pore_nm"] for row in lab.json("screen", "--min-pore", "2.8")["candidates"]}
    assert "TAPB + BDA" in wide and "TAPB + TFB" not in wide and min(wide.values()) >= 2.8
    narrow = lab.json("propose", "--n", "2", "--max-pore", "1.0")
    assert {row["title"] for row in narrow} <= {"Hz + TFB", "Hz + Tp", "TAPA + TFB", "TAPA + Tp"}
    assert "in nm" in lab.refused("screen", "--min-pore", "28")
    assert "Swap" in lab.refused("screen", "--min-pore", "3", "--max-pore", "2")
    assert "such a pore" in lab.refused("propose", "--min-pore", "9")
    assert lab.json("show", "TAM+BDA")["pore_nm"] is None


def test_a_mixtures_pore_lies_between_those_of_its_pairs(lab):
    mixed = lab.json("add", "Hz", "Pa", "TFB")["pore_nm"]
    assert lab.json("show", "Hz+TFB")["pore_nm"] < mixed < lab.json("show", "Pa+TFB")["pore_nm"]
    triazine = lab.json("add", "N#Cc1ccc(C#N)cc1")
    assert triazine["pore_nm"] == pytest.approx(lab.json("structure", triazine["id"])["pore_nm"], abs=0.2)


def test_the_bench_sheet_says_where_the_first_peak_should_be(lab):
    lab("propose", "--n", "2", "--keep", "Pa+Tp", "--keep", "TAM+BDA")
    lab("sheet")
    cells = [str(cell) for row in openpyxl.load_workbook("round-1.xlsx").active.values for cell in row]
    (said,) = [cell for cell in cells if "First PXRD peak" in cell]
    assert "near 4.5°" in said
    assert lab.json("import", "round-1.xlsx") is not None and lab.json("status")["pending"] == 2
