"""Conditions, outside data, bands, screening and validation, through the command."""

import csv
from pathlib import Path

import pytest
from bench import ALDEHYDES, AMINES, FRAMEWORKS, numbers, rate, write

PAIRS = {
    6 * a + b + 1: (amine, aldehyde)
    for a, amine in enumerate(AMINES.values())
    for b, aldehyde in enumerate(ALDEHYDES.values())
}


def paper(chosen, factor=1):
    rows = [f"COF-300,{','.join(PAIRS[n])},{rate(n) * factor},10.1000/test" for n in chosen]
    return write("paper.csv", "id,amine,aldehyde,rate,doi", *rows)


def test_an_agent_does_not_pass_for_a_better_cof(trained):
    for number in (1, 3, 19, 21, 24):  # The last two are poor COFs that were only run with the agent.
        trained("record", number, 20 * rate(number), "--agent", "benzyl alcohol", "--agent-fraction", "10%")
    in_water = trained.json("predict", 21)["predicted"]
    assert in_water < 1000 < trained.json("predict", 10)["predicted"]
    assert trained.json("predict", 21, "--agent", "10% benzyl alcohol")["predicted"] > 3 * in_water
    assert trained.json("predict", 21, "--agent", "10% methanol")["predicted"] is None


def test_literature_predicts_in_round_one_and_is_never_our_best(lab):
    lab("import", paper([1, 3, 4, 7, 8, 9, 14, 16, 18, 19, 22, 25], factor=30), "--source", "survey")
    status = lab.json("status")
    assert (status["measurements"], status["literature"], status["best"]) == (0, 12, None)
    assert lab.values() == []
    assert lab.proposable() == FRAMEWORKS
    batch = lab.json("propose", "--n", 3, "--dry-run")
    assert batch[0]["predicted"] > 0
    assert {8, 10} & set(numbers(batch))
    rows = lab.json("history", "--source", "Survey")
    assert (rows[0]["id"], rows[0]["agent"], rows[0]["o2_fraction"]) == ("COF-1", None, None)
    assert lab.json("import", "paper.csv", "--source", "survey")["added"] == 0

    lab.measure(1, 3, 8, 14, 19)
    assert lab.json("predict", 7)["predicted"] == pytest.approx(rate(7), rel=1.0)  # On our scale, not theirs.
    lab("retract", "--source", "survey")
    assert lab.json("status")["literature"] == 0


def test_repeat_units_of_any_linkage(trained):
    imine = trained.json("show", 10)["repeat_unit"]
    olefin, triazine = "*C=Cc1cc(C=C*)cc(-c2ccc(*)cc2)c1", "*c1ccc(-c2nc(*)nc(*)n2)cc1"
    file = write(
        "units.csv", "smiles,rate,agent", f"{imine},900,", f"{olefin},300,ethanol", f"{triazine},50,none"
    )
    trained("import", file, "--source", "units")
    assert [row["id"] for row in trained.json("history", "--source", "units")] == ["COF-10", None, None]
    assert trained.json("predict", imine)["predicted"] == trained.json("predict", *PAIRS[10])["predicted"]
    assert trained.json("predict", olefin)["predicted"] > 0
    assert list(trained.bad_rows("import", write("ids.csv", "id,rate", "1,5"), "--source", "x")) == [2]


def test_predict_takes_a_pair_outside_the_library(trained):
    outside = trained.json("predict", AMINES["TAPT"], "O=Cc1cc2sc(C=O)cc2s1")
    assert (outside["id"], outside["linkage"]) == (None, "imine")
    assert outside["predicted"] > trained.json("predict", "TAM", "O=Cc1cc(F)c(C=O)cc1F")["predicted"]
    assert ALDEHYDES["BDA"] in trained.error("predict", ALDEHYDES["BDA"], AMINES["Pa"]).cause


def test_bands_are_estimated_until_measured(lab):
    shown = lab.json("show", 1)
    assert shown["gap"] == pytest.approx(shown["vb"] - shown["cb"])
    assert 1.5 < shown["gap"] < 4.5
    assert shown["bands"]["scale"] == "DFT"
    assert all("no verdict" in couple["verdict"] for couple in shown["bands"]["couples"])
    assert "estimated ±" in lab("show", 1)

    lab("bands", 1, "--cb", "-0.9", "--gap", "2.8", "--reference", "SCE")
    shown = lab.json("show", 1)
    assert (shown["cb"], shown["vb"], shown["gap"]) == pytest.approx((-0.659, 2.141, 2.8), abs=0.005)
    assert shown["bands"]["origin"] == {"cb": "measured", "vb": "derived", "gap": "measured"}
    assert shown["bands"]["couples"][0]["potential"] == pytest.approx(0.68 - 7 * 0.0592, abs=0.01)
    assert "no verdict" not in shown["bands"]["couples"][0]["verdict"]
    relative = lab.json("show", 3)
    assert (relative["bands"]["scale"], relative["bands"]["origin"]["cb"]) == ("measured", "estimated")
    assert relative["cb"] == pytest.approx(-0.66, abs=0.6)

    lab("bands", 3, "--cb", "-2.5", "--vb", "0.5", "--reference", "NHE", "--computed")
    assert lab.json("show", 3)["cb"] > -1.6  # A DFT value is not mixed into the measured scale.
    assert "pH" in lab.refused("bands", 2, "--cb", "-0.5", "--reference", "RHE")
    assert lab.values() == []


def test_a_measured_gap_alone_leaves_the_edges_on_the_dft_scale(lab):
    lab("import", write("b.csv", "id,band gap (eV)", "1,2.1"))
    shown = lab.json("show", 1)
    assert (shown["gap"], shown["bands"]["scale"], shown["bands"]["origin"]["cb"]) == (
        2.1,
        "DFT",
        "estimated",
    )


def test_screen_ranks_filters_and_writes(trained):
    screened = trained.json("screen", "--top", 5, "--csv", "all.csv")
    assert screened["top_monomers"]["amine"][0]["name"] == "TAPT"
    assert {monomer["name"] for monomer in screened["top_monomers"]["aldehyde"][:2]} == {"TDA", "Tp"}
    rows = list(csv.DictReader(Path("all.csv").read_text("utf-8-sig").splitlines()))
    assert set(numbers(rows)) == FRAMEWORKS
    predicted = [float(row["predicted"]) for row in rows]
    assert predicted == sorted(predicted, reverse=True)
    assert trained.json("predict", rows[0]["id"])["predicted"] == pytest.approx(predicted[0])

    def passing(*filters):
        return set(numbers(trained.json("screen", *filters)["candidates"]))

    assert passing("--monomer", "TAPB", "--monomer", "Pa", "--monomer", "Tp") == {2, 26}
    assert passing("--substructure", "c1ncncn1") == set(range(7, 13))
    assert passing("--linkage", "azine") == {31}
    assert passing("--linkage", "ketoenamine") == {2, 8, 14, 20, 26, 32}
    trained("stock", "set", "TDA", "--status", "unavailable")
    assert passing("--monomer", "TAPT", "--min-availability", 0.1) == {7, 8, 9, 11, 12}
    deviations = [entry["deviation"] for entry in trained.json("screen", "--sort", "deviation")["candidates"]]
    assert deviations == sorted(deviations, reverse=True)


def test_validate_trusts_a_learnable_campaign(lab):
    lab.measure(*sorted(FRAMEWORKS))
    result = lab.json("validate", "--ablation")
    baseline, *_, ours = result["scores"]
    assert [score["name"] for score in result["scores"][1:4]] == [
        "one plain network",
        "ten networks with augmentation",
        "ten networks with descriptors",
    ]
    assert ours["rmse"] < baseline["rmse"]
    assert result["trusted"]
