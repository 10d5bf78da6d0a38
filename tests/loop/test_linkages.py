"""COFs of other linkages as full candidates. All rates are made up."""

import pandas as pd
import pytest
from bench import ALDEHYDES, AMINES, FRAMEWORKS, dump, numbers, rate, write

from coflab import Campaign

TMT, DCB = "Cc1nc(C)nc(C)n1", "N#Cc1ccc(C#N)cc1"
HHTP, BDBA = "Oc1cc2c3cc(O)c(O)cc3c3cc(O)c(O)cc3c2cc1O", "OB(O)c1ccc(B(O)O)cc1"
DIOXIN = "*c1c(C#N)c2Oc3cc(*)c(*)cc3Oc2c(C#N)c1*"
OTHERS = {
    "vinylene": [TMT, "BDA"],
    "cyanovinylene": ["PDAN", "TFB"],
    "imide": ["TAPA", "PMDA"],
    "boronate ester": [HHTP, BDBA],
    "triazine": [DCB],
    "thiazole": ["TAPT", "TDA", "--linkage", "thiazole"],
    "imine": ["TAPT", "TDA", "BDA", "--ratio", "1:2"],
    "drawn": ["--repeat-unit", DIOXIN],
}


def test_each_can_be_added_weighed_recorded_explained_and_best(trained):
    added = [trained.json("add", *words) for words in OTHERS.values()]
    assert [one["linkage"] for one in added] == list(OTHERS)
    assert all(one["gap"] == pytest.approx(one["vb"] - one["cb"]) for one in added)
    assert [bool(one["bands"]["outside_training"]) for one in added] == [True] * 6 + [False, True]
    assert (added[3]["amine"], added[3]["monomers"]) == (None, [HHTP, BDBA])
    assert [trained.json("add", *words)["id"] for words in OTHERS.values()] == [one["id"] for one in added]
    for one in added:
        assert trained.json("pick", one["id"])["predicted"] > 0
    trained("sheet", "--scale", "100 mg")
    sheet = pd.read_excel("round-1.xlsx", header=6)
    # COF-5 is 2 HHTP (324.29) and 3 BDBA (165.75) less 12 H2O, and a triazine loses nothing.
    weighed = sheet.loc[3:4, ["mg of monomer 1", "mg of monomer 2"]].fillna(0).to_numpy().ravel()
    assert weighed == pytest.approx([69.8, 53.5, 100, 0], abs=0.06)
    assert (
        sheet.loc[6, ["mmol of monomer 1", "mmol of monomer 3"]] / sheet.loc[6, "mmol of monomer 2"]
    ).tolist() == pytest.approx([1, 0.5])
    sheet.assign(**{"rate (µmol h⁻¹ g⁻¹)": range(9000, 1000, -1000)}).to_csv("filled.csv", index=False)
    assert trained.json("import", "filled.csv")["added"] == 8
    assert trained.json("status")["best"]["id"] == added[0]["id"]
    for one in (added[0], added[4], *added[-2:]):
        why = trained.json("explain", one["id"])
        assert why["baseline"] + sum(f["contribution"] for f in why["features"]) == pytest.approx(
            why["predicted"]
        )
    trained("export", "all.xlsx")
    assert trained.json("import", "all.xlsx")["added"] == 0
    trained("report", "--html", "page.html")


def test_a_conversion_or_a_mixture_is_never_its_parent(lab):
    typed = ["TAPT+TDA", "TAPT+TDA (thiazole)", "TAPT+TDA (amide)", "TAPT+TDA+BDA", "TAPT+TDA+BDA (1:3)"]
    assert [lab.json("record", one, 5)["id"] for one in typed] == [f"COF-{n}" for n in (10, 37, 38, 39, 40)]
    assert lab.json("record", "BDA+TDA+TAPT (9:3:8)", 6)["id"] == "COF-40"
    assert lab.json("add", "COF-10", "--linkage", "thiazole")["id"] == "COF-37"
    assert [lab.json("show", one["title"])["id"] for one in lab.json("history")] == [
        one[0] for one in lab.values()
    ]


def test_a_drawn_unit_is_the_cof_that_it_was_copied_from(lab):
    for words in (["TAPB", "Tp"], [TMT, "BDA"], [DCB], OTHERS["imide"], OTHERS["thiazole"]):
        built = lab.json("add", *words)
        assert lab.json("add", "--repeat-unit", built["repeat_unit"])["id"] == built["id"]
    ctf_1, cut_elsewhere = (
        lab.json("add", DCB),
        "*c1ccc(cc1)-c1nc(*)nc(n1)-c1ccc(cc1)-c1nc(*)nc(n1)-c1ccc(*)cc1",
    )
    recut = lab.json("add", "--repeat-unit", cut_elsewhere)
    assert recut["linkage"] == "drawn" and ctf_1["title"] in " ".join(recut["notes"])


def test_other_linkages_are_proposed_only_when_asked_for(trained):
    trained("record", f"{TMT}+BDA", 9000)
    assert trained.proposable() <= FRAMEWORKS
    assert "lab linkages" in trained("propose", "--dry-run")
    before = dump()
    assert {one["linkage"] for one in trained.json("propose", "--linkage", "imide", "--dry-run")} == {"imide"}
    assert dump() == before
    batch = trained.json("propose", "--linkage", "thiazole", "--linkage", "vinylene", "--n", 100)
    # Five amines with five aldehydes, less four chains; and TMT with five aldehydes, less the one measured.
    assert pd.Series([one["linkage"] for one in batch]).value_counts().to_dict() == {
        "thiazole": 21,
        "vinylene": 4,
    }
    assert trained.json("show", batch[-1]["id"])["monomers"] == batch[-1]["monomers"]
    trained("cancel", "--all")
    trained("linkages", "--add", "vinylene", "--remove", "imine")
    assert {one["linkage"] for one in trained.json("propose", "--n", 99)} == {
        "vinylene",
        "β-ketoenamine",
        "azine",
    }


def test_the_model_carries_a_core_to_an_untested_linkage(lab):
    lab.measure(*sorted(FRAMEWORKS))
    good, poor = (lab.json("predict", amine, "PMDA") for amine in ("TAPT", "TAPB"))
    assert good["predicted"] > 1.5 * poor["predicted"]
    assert "imide" in " ".join(good["notes"])
    assert good["high"] - good["low"] > (known := lab.json("predict", "TAPT", "BDA"))["high"] - known["low"]
    lab(
        "import",
        write(
            "a.csv",
            "id,rate",
            *(
                f"{a}+{b} (thiazole),{4 * rate(n)}"
                for a, b, n in [
                    ("TAPB", "TFB", 1),
                    ("TAPA", "BDA", 15),
                    ("TAPT", "DMTP", 11),
                    ("TAM", "TDA", 22),
                ]
            ),
        ),
    )
    converted = lab.json("predict", "TAPA+DMTP (thiazole)")
    assert converted["predicted"] > 1.5 * rate(17) and "untested" not in " ".join(converted["notes"])


def test_a_library_with_no_imine_in_it(empty):
    empty("init", "--monomers", write("m.csv", "smiles", HHTP, BDBA, DCB, "OB(O)c1cc(B(O)O)cc(B(O)O)c1"))
    assert [entry["linkage"] for entry in empty.json("propose", "--dry-run")] == ["triazine"]
    assert len(empty.json("propose", "--dry-run", "--linkage", "boronate ester")) == 2
    empty("rules", "--off", "boronate-in-water")
    batch = empty.json("propose")
    assert sorted(one["linkage"] for one in batch) == ["boronate ester", "boronate ester", "triazine"]
    assert {one["amine"] for one in batch} == {None}


def test_published_picks_are_flagged_or_left_out(lab):
    batch = {one["id"]: one["published"] for one in lab.json("propose", "--n", 99, "--dry-run")}
    assert batch["COF-25"][0] == {"name": "COF-LZU1", "doi": "10.1021/ja206846p"}
    novel = lab.json("propose", "--n", 99, "--novel-only")
    assert sorted(numbers(novel)) == sorted(int(id[4:]) for id, papers in batch.items() if not papers)


@pytest.mark.parametrize(
    "words",
    [
        [], ["TAPB"], ["TAPB", "TAPT"], ["TAPB", "TAPB", "TFB"], ["TAPB", HHTP],
        ["TAPB", "TFB", "--linkage", "imide"],
        ["TAPB", "TFB", "--linkage", "azine"], ["Pa", "Tp", "--linkage", "thiazole"],
        ["TAPB", "TFB", "--linkage", "x"],
        ["TAPB", "BDA", "TDA", "--ratio", "1:1:1"], ["TAPB", "BDA", "TDA", "--ratio", "17:83"],
        ["TAPB", "BDA", "TDA", "--ratio", "0:1"], ["TAPB", "BDA", "TDA", "DMTP"], ["TAPB", "c1ccc("],
        ["TAPB", "TFB", "--repeat-unit", DIOXIN], ["--repeat-unit", "*C"], ["--repeat-unit", AMINES["Pa"]],
        [TMT, "BDA", "--name", "12"], [TMT, "BDA", "--name", " "], [TMT, "BDA", "--name", "TAPB+TFB"],
    ],
)  # fmt: skip
def test_what_cannot_be_added(lab, words):
    assert lab.error("add", *words).fix


def test_ideas_for_monomers_and_adopting_one(trained):
    before, library = dump(), {one["smiles"] for one in trained.json("monomers")}
    ideas = trained.json("suggest", "--n", 6)
    assert dump() == before
    assert len({one["smiles"] for one in ideas} - library) == 6
    assert all(one["low"] < one["predicted"] < one["high"] and one["partner"] in library for one in ideas)
    assert {ideas[0]["parent"]["smiles"], ideas[0]["partner"]} & {AMINES["TAPT"], ALDEHYDES["TDA"]}
    adopted = trained.json("add", ideas[0]["smiles"], ideas[0]["partner"])
    assert ideas[0]["low"] < trained.json("pick", adopted["id"])["predicted"] < ideas[0]["high"]


def test_there_are_no_ideas_without_a_model(lab):
    lab.refused("suggest")


def test_a_users_pool_has_none_of_this(empty):
    Campaign.create("lab.db", pd.DataFrame({"id": ["a", "b"], "x": [1, 2]}), numeric=["x"])
    for words in (
        ["add", TMT, DCB],
        ["name", "a", "b"],
        ["linkages"],
        ["suggest"],
        ["propose", "--novel-only"],
    ):
        empty.refused(*words)
