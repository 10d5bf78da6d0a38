"""Two materials are never merged, nor one split, on a guess. All rates are made up."""

import pytest
from bench import write

THIOPHENE = "*c1ccc(-c2ccc(*)s2)cc1"
DITHIOL = "Nc1cc(S)c(N)cc1S"


@pytest.mark.parametrize("words", ["TAPB BDA DMTP", "TAPB TAPT BDA", "TAPB Tp TFB"])
def test_a_mixture_answers_to_its_own_repeat_unit(lab, words):
    mixture, monomers = lab.json("add", *words.split()), len(lab.json("monomers"))
    assert lab.json("add", "--repeat-unit", mixture["repeat_unit"])["id"] == mixture["id"]
    assert len(lab.json("monomers")) == monomers


def test_the_unit_of_an_unknown_mixture_invents_no_monomer(lab):
    unit = lab.json("show", "TAPB+BDA+DMTP")["repeat_unit"]
    drawn = lab.json("add", "--repeat-unit", unit)
    assert (drawn["linkage"], len(lab.json("monomers"))) == ("drawn", 12)
    assert any(drawn["id"] in note for note in lab.json("add", "TAPB", "BDA", "DMTP")["notes"])


@pytest.mark.parametrize(
    ("header", "row"),
    [
        ("amine,aldehyde,repeat unit", f"TAPB,TFB,{THIOPHENE}"),
        ("id,amine,aldehyde,repeat unit", f"COF-1,TAPB,TFB,{THIOPHENE}"),
        ("amine,aldehyde,linkage", 'TAPB,TFB,"imine, Povarov"'),
        ("name,amine,aldehyde", "TTT-COF,TAPT,TFPT"),
        ("id,ratio", "TAPB+BDA+DMTP (1:3),1:1"),
        ("id,amine,aldehyde,monomer 3", "TAPB-DMTP,TAPB,DMTP,Dhaa"),
    ],
)
def test_a_row_that_tells_of_two_materials_is_refused(lab, header, row):
    assert list(lab.bad_rows("import", write("a.csv", f"{header},rate", f"{row},900"))) == [2]


def test_options_that_tell_of_two_materials_are_refused(lab):
    unit = lab.json("show", "COF-3")["repeat_unit"]
    lab.refused("add", "--repeat-unit", unit, "--linkage", "thiazole")
    lab.refused("add", "TAPB+BDA+DMTP (1:3)", "--ratio", "1:1")
    lab.refused("add", "TAPB+BDA (amide)", "--linkage", "thiazole")
    lab.refused("add", "--repeat-unit", "Nc1ccc(N)c(I)c1")
    lab.refused("name", "TAPT", "Nc1ccc(N)cc1")
    lab("import", write("a.csv", "amine,aldehyde,repeat unit,rate", f"TAPB,BDA,{unit},900"))
    assert lab.values() == [("COF-3", 900)]


def test_several_names_of_one_cof_are_pointed_out(lab):
    sheet = write("a.csv", "name,amine,aldehyde,rate", "TpPa-1,Pa,Tp,300", "TpPa-1-fine,Pa,Tp,320")
    assert any("TpPa-1-fine" in note and "COF-26" in note for note in lab.json("import", sheet)["notes"])


@pytest.mark.parametrize(
    ("header", "row"),
    [
        ("amine 1,amine 2,aldehyde,ratio", "TAPB,TAPT,TFB,1:3:4"),
        ("aldehyde,amine 2,amine 1,ratio", "TFB,TAPT,TAPB,4:3:1"),
        ("amine,aldehyde,ratio", "TAPB+TAPT,TFB,1:3"),
        ("id,ratio", "TAPT+TFB+TAPB,3:1"),
    ],
)
def test_a_ratio_follows_the_order_of_the_sheet(lab, header, row):
    lab("import", write("a.csv", f"{header},rate", f"{row},900"))
    assert lab.values() == [(lab.json("show", "TAPB+TAPT+TFB(1:3)")["id"], 900)]


def test_a_name_that_spoils_a_benzene_ring_is_not_read(lab):
    lab.refused("add", "TAPB", "1,3-diformylphloroglucinol")


def test_a_named_cof_takes_a_conversion(lab):
    assert (
        lab.json("add", "COF-LZU1 (amide)")["id"] == lab.json("add", "Pa", "TFB", "--linkage", "amide")["id"]
    )


def test_the_recipe_follows_how_the_ring_closes(lab):
    def recipe(amine, linkage):
        return lab.json("add", amine, "TFB", "--linkage", linkage)["recipe"]

    assert "S8" in recipe("TAPB", "thiazole")["catalyst"]
    assert "S8" not in recipe(DITHIOL, "thiazole")["catalyst"]
    assert recipe("TAPB", "oxazole") is None
    assert any("thiazole" in note for note in lab.json("add", DITHIOL, "TFB")["notes"])


def test_a_salt_given_as_smiles_is_noted(lab):
    stock = lab.json("stock", "import", write("s.csv", "monomer,status", f"{DITHIOL}.Cl.Cl,shelf"))["stock"]
    assert "Cl.Cl" in stock[0]["note"]


def test_published_cofs_of_other_linkages_are_flagged(lab):
    assert lab.json("add", "HHTP", "1,4-BDBA")["published"] == [
        {"name": "COF-5", "doi": "10.1126/science.1120411"}
    ]
    lab("add", "DCB")
    lab("add", "mDCB")
    batch = lab.json("propose", "--linkage", "triazine", "--novel-only")
    assert [one["title"] for one in batch] == ["mDCB (triazine)"]


def test_ideas_keep_to_the_linkages_that_are_proposed(trained):
    trained("record", "TAPT+TDA (thiazole)", 9000)
    trained(
        "linkages",
        "--add",
        "thiazole",
        *(f"--remove={one}" for one in ("imine", "β-ketoenamine", "hydrazone", "azine")),
    )
    ideas = trained.json("suggest")
    assert {one["linkage"] for one in ideas} == {"thiazole"}
    assert all(one["adopt"].endswith('--linkage "thiazole"') for one in ideas)


def test_a_library_of_nitriles_can_be_asked_for_imines(empty):
    empty("init", "--monomers", write("m.csv", "smiles", "N#Cc1ccc(C#N)cc1"))
    assert empty.json("propose", "--n", 1, "--linkage", "imine", "--dry-run")[0]["linkage"] == "imine"
