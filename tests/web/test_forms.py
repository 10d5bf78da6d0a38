"""What each form stores, as the command line then sees it."""

from io import BytesIO
from pathlib import Path

import openpyxl
import pytest
from bench import ALDEHYDES, dump, rate, write, write_monomers


def sent(visitor, *lines, page="/import"):
    return visitor.open(page).send("upload", file=Path(write("sheet.csv", *lines)))


def test_a_campaign_of_ones_own_monomers_for_hydrogen(empty, ana):
    page = ana.open("/")
    assert page.send("start", library="monomers", file=Path(write("bad.csv", "smiles", "CCO"))).status == 422
    assert not Path("lab.db").exists()
    shelf = page.send("start", reaction="h2", library="monomers", file=Path(write_monomers()))
    shelf.send("shelf", monomer=shelf.tree.xpath("//label[span='TAPB' or span='TFB']/input/@value"))
    assert ana.open("/batch", n=1, in_stock_only=1).cards == ["COF-1"]
    assert "ascorbic acid" in empty("conditions")


def test_a_pool_of_anything_goes_round_the_loop(empty, ana):
    rows = [f"R{n},{['water', 'DMF'][n % 2]},{20 + 5 * n}" for n in range(1, 13)]
    ana.open("/").send(
        "start", library="pool", lower="waste", file=Path(write("pool.csv", "id,solvent,temperature", *rows))
    )
    sent(ana, "id,waste", "R1,1", "R2,2", "R3,3", "R4,4", "R5,5").send("confirm")
    bench = ana.open("/batch", n=2).send("accept")
    bench.follow(f"Enter a result for {bench.cards[0]}").send("entry", value=-7)
    assert empty.json("status")["best"]["id"] == bench.cards[0]
    for address in ("/progress", "/explore/heat-map", "/explore/map", "/cof?id=R9", "/bench/sheet?as=page"):
        assert ana.open(address).status == 200
    assert ana.open("/explore", q="DMF", sort="id").listed == ["R1", "R3", "R5", "R7", "R9", "R11"]


def test_a_batch_of_points_from_a_range_is_accepted_as_shown(empty, ana):
    empty("init", "--pool", write("p.csv", "solvent", "water", "DMF"), "--range", "temperature=20..80")
    page, titles = ana.open("/batch", n=3), "//p[@class='made-of']"
    assert page.send("accept").texts(titles) == page.texts(titles) != []


def test_each_kind_of_result(lab, ana):
    ana.entry("COF-1").send(
        "entry", value="1.2 mmol/g/h", pxrd="amorphous", property="BET", property_value=850
    )
    ana.entry("COF-2").send("entry", kind="limit", limit=50)
    ana.entry("COF-3").send("entry", kind="failure", outcome="no solid", recipe="MeCN, RT, 3 d")
    ana.open("/settings/calibration").send("curve", standards="0 50 100", absorbance="0 0.5 1")
    # 100 µM an hour in 20 mL is 2 µmol/h, from 5 mg.
    ana.entry("COF-4").send("entry", kind="raw", times="0 30 60", absorbance="0 0.5 1", volume=20, mass=5)
    ana.entry("COF-5").send("entry", value=70, agent="ethanol", agent_fraction="10%")
    history = {entry["id"]: entry for entry in lab.json("history")}
    assert [history[f"COF-{n}"]["value"] for n in (1, 2, 4, 5)] == pytest.approx([1200, 50, 400, 70])
    assert history["COF-2"]["bound"] == "<" and "ethanol" in str(history["COF-5"]["conditions"])
    assert lab.json("show", "COF-3")["state"] == "failed"
    assert "850" in lab("show", "COF-1") and "amorphous" in lab("show", "COF-1")


@pytest.mark.parametrize(
    ("field", "typed"),
    [
        ("value", "12,3,4"),
        ("ph", "19"),
        ("gas", "xenon"),
        ("cycle", "1.5"),
        ("id", "COF-999"),
        ("loading", "-1"),
    ],
)
def test_a_refusal_stands_beside_its_field_and_keeps_the_rest(lab, ana, field, typed):
    before = dump()
    seen = ana.open("/bench/entry").send("entry", **{"id": "COF-1", "value": 5, "note": "kept", field: typed})
    assert (seen.status, seen.invalid) == (422, {field: typed})
    assert seen.tree.xpath("//input[@name='note']/@value") == ["kept"]
    assert "--" not in seen.errors[0] and dump() == before


def test_a_failure_leads_to_a_screen_on_the_bench(trained, ana):
    ana.entry("COF-10").send("entry", kind="failure", outcome="amorphous", recipe="usual")
    ana.open("/cof", id="COF-10").send("retry")
    screen = (bench := ana.open("/bench")).cards
    after = bench.follow("Enter a result for COF-10").send("entry", value=6000, pxrd="crystalline")
    assert set(screen) == {"COF-10"} and len(after.cards) == len(screen) - 1


def test_a_planned_assay_is_entered_under_its_own_conditions(trained, ana):
    ana.open("/settings/conditions").send("vary", name="agent", values="none; ethanol")
    bench = ana.open("/batch/assays", assays=4).send("accept")
    (address, *_) = bench.tree.xpath("//article[contains(., 'ethanol')]//a[contains(@href, 'entry')]/@href")
    assert len(ana.open(address).send("entry", value=5000).cards) == len(bench.cards) - 1
    assert "ethanol" in str(trained.json("history")[-1]["conditions"])
    assert trained.json("status")["best"]["value"] == rate(8)


def test_a_recycling_run_is_stored_whole_or_not_at_all(trained, ana):
    bench, before = ana.open("/batch/assays").send("accept"), len(trained.values())
    page = ana.open(
        bench.tree.xpath("//article[contains(., 'cycling')]//a[contains(@href, 'entry')]/@href")[0]
    )
    assert [*page.send("entry", cycles="2000 1800 1o00").invalid] == ["cycles"]
    assert len(trained.values()) == before
    after = page.send("entry", cycles="2000, 1800, 1000")
    assert "cycling" not in after.texts("//article//*[contains(@class, 'chip')]")
    assert [(entry["cycle"], entry["value"]) for entry in trained.json("history")[before:]] == [
        (1, 2000),
        (2, 1800),
        (3, 1000),
    ]
    assert "50.0% retained" in ana.open("/progress").text


def test_the_downloaded_bench_sheet_comes_back_filled_in(lab, ana):
    first = lab.json("propose", "--n", 2)[0]["id"]
    book = openpyxl.load_workbook(BytesIO(ana.open("/bench").send("sheet", **{"as": "workbook"}).body))
    cells = {str(cell.value).split(" (")[0].lower(): cell for row in book.active.rows for cell in row}
    book.active.cell(cells[first.lower()].row, cells["rate"].column, 1234)
    book.save("filled.xlsx")
    ana.open("/import").send("upload", file=Path("filled.xlsx")).send("confirm")
    assert lab.values() == [(first, 1234)]


def test_a_slip_in_a_sheet_is_shown_first_and_can_be_confirmed_later(lab, ana):
    page = sent(ana, "id,rate", "COF-1,400", "COF-2,250000", "COF-3,0.9")
    assert "250000 for COF-2" in page.text and lab.values() == []
    progress = page.send("confirm")
    assert progress.texts("//*[@id='to-confirm']//th") == ["COF-2", "COF-3"]
    assert progress.texts("//*[@id='best']//b[@class='value']") == ["400"]
    progress = progress.send("confirm")
    assert progress.texts("//*[@id='to-confirm']//th") == ["COF-3"]
    assert lab.json("status")["best"]["value"] == 250_000
    sent(ana, "id,rate", "4,9000000").send("confirm", confirm=1)
    assert lab.json("status")["best"]["value"] == 9_000_000


def test_a_correction_or_a_cycle_that_looks_like_a_slip_is_asked_about(lab, ana):
    lab("record", 1, 400)
    page = ana.open("/record/1").send("amend", value=410_000)
    assert "410?" in page.errors[0] and lab.values() == [("COF-1", 400)]
    page.send("amend", confirm=1)
    assert lab.json("status")["best"]["value"] == 410_000
    page = ana.entry("COF-2").send("entry", kind="cycles", cycles="15000 148000")
    assert "cycle 2" in page.errors[0] and len(lab.values()) == 1


def test_a_doubtful_column_and_an_unknown_name_are_settled_in_place(lab, ana):
    page = sent(ana, "amine,aldehyde,what we got", "Bottle 7,TFB,400", "TAPT,Tp,3000")
    assert page.errors and not page.tree.xpath("//button[@data-confirms]")
    page = page.send("how", **{"column:what we got": "rate"}).send("how", **{"means:Bottle 7": "TAPB"})
    assert page.texts("//h2")[0] == "2 to add" and lab.values() == []
    page.send("confirm")
    assert lab.values() == [("COF-1", 400), ("COF-8", 3000)]


def test_an_ambiguous_name_is_a_menu_of_its_meanings(built_in, ana):
    page = sent(ana, "monomer,status", "PDA,shelf", page="/settings/shelf")
    assert sorted(page.texts("//select[@name='means:PDA']/option[@value!='']")) == [
        "benzene-1,4-diamine",
        "terephthalaldehyde",
    ]
    shelf = page.send("how", **{"means:PDA": "benzene-1,4-diamine"}).send("confirm")
    assert shelf.texts("//td[1]") == ["Pa-1: benzene-1,4-diamine"]


@pytest.mark.parametrize("kind", ["results", "stock"])
def test_the_meanings_on_offer_are_those_that_a_column_can_have(lab, ana, kind):
    page = sent(ana, "id,what", "1,5", page="/import" if kind == "results" else "/settings/shelf")
    meanings = page.tree.xpath("//select[@name='column:what']/option/@value")
    assert {"ignore", "rate" if kind == "results" else "price"} <= set(meanings)
    assert not any(
        "not a field" in page.send("how", **{"column:what": meaning}).text for meaning in meanings[1::5]
    )


def test_a_changed_value_is_stored_only_as_a_correction(lab, ana):
    sent(ana, "id,rate", "1,400", "2,600").send("confirm")
    page = sent(ana, "id,rate", "1,410", "2,600")
    assert "Changed values are corrections" in page.errors[0]
    page.send("how", amend=1).send("confirm")
    assert sorted(lab.values()) == [("COF-1", 410), ("COF-2", 600)]


def test_the_list_is_searched_filtered_sorted_and_paged(trained, ana):
    def found(**query):
        return [int(id[4:]) for id in ana.open("/explore", **{"sort": "id"} | query).listed]

    trained("name", "COF-15", "Blue-1")
    assert (
        found(q="TAPT") == [7, 8, 9, 10, 11, 12] and found(q="tapt + tda") == [10] and found(q="blue") == [15]
    )
    assert found(substructure="c1ccsc1") == [4, 10, 16, 22]
    assert found(linkage="azine") == [31] and found(page=2) == [26, 31, 32]
    assert found(state="measured", sort="measured")[:3] == [8, 16, 7]
    assert ana.open("/explore").send("search", substructure="c1cc(").invalid == {"substructure": "c1cc("}
    trained("import", write("bet.csv", "id,BET (m2/g)", "1,100", "3,200", "7,300", "8,400", "19,2000"))
    trained("objectives", "add", "BET")
    assert found(sort="of BET", state="measured")[0] in (19, 22)


def test_a_new_monomer_is_predicted_and_then_adopted(trained, ana):
    page = ana.open("/new").send("monomer", monomer=ALDEHYDES["TDA"].replace("c1ccc", "c1cc(C)c"))
    assert page.texts("//table[@class='list']//td[1]")[0].startswith("TAPT + ")
    assert page.send("adopt", name="MeTDA").listed[0] == trained.json("show", "TAPT+MeTDA")["id"]


def test_settings_are_those_of_the_commands(lab, ana):
    ana.open("/settings/shelf").send("stock", monomer="Tp", status="unavailable")
    banned = ana.open("/settings/exclusions").send("exclude", kind="substructure", subject="c1ccsc1")
    assert not {2, 4, 8, 10} & lab.proposable()
    banned.send("row")
    assert {4, 10} <= lab.proposable()
    ana.open("/settings/objectives").send("objective", name="BET", at_least=500)
    assert "40 planned" in ana.open("/settings/plan").send("plan", experiments=40).text
    ana.open("/settings/conditions").send("standard", ph=3)
    ana.open("/settings/recipes").send("recipe", set="MeCN, 12 M AcOH, RT, 3 d")
    ana.open("/settings/names").send("name", subject="COF-3", name="Blue-1")
    ana.open("/settings/linkages").send("row", 3)
    assert "500" in lab("objectives") and "pH 3" in lab("conditions") and "12 M" in lab("recipes")
    assert lab.json("show", "Blue-1")["id"] == "COF-3" and not {31, 32} & lab.proposable()


def test_a_downloaded_backup_is_the_whole_campaign(trained, ana):
    Path("copy.db").write_bytes(ana.open("/settings/copies").follow("Download a backup").body)
    assert dump("copy.db") == dump()
