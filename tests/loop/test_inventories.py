"""Inventories as groups and their ELNs keep them. All prices, amounts and CAS numbers are made up."""

import shutil

import openpyxl
import pytest
from bench import ALDEHYDES, AMINES, write

from coflab import Campaign, LabError
from coflab.chem import molecules
from coflab.pool.cofs import naming

needs_java = pytest.mark.skipif(not shutil.which("java"), reason="OPSIN needs Java.")


@pytest.fixture(scope="module")
def campaign(tmp_path_factory):
    return Campaign.create(tmp_path_factory.mktemp("inventories") / "lab.db")


def statuses(campaign, file, **options):
    stock = campaign.import_stock(file, dry_run=True, **options)["stock"]
    found = {}
    for entry in stock:
        found.setdefault(entry["status"], []).append(entry["abbreviation"])
    return {status: " ".join(names) for status, names in found.items()}


INVENTORIES = {
    "a bare list": (
        "TAPB\n2,5-dimethoxyterephthalaldehyde\n- Melamine, 99%\nTFB (empty)\n3. Tp",
        {"shelf": "TAPB DMTP Melamine Tp", "buy": "TFB"},
    ),
    "a list with a heading and unquoted commas": (
        "Chemicals\n1,3,5-triformylbenzene\nbenzidine",
        {"shelf": "TFB BD"},
    ),
    "a list under subtitles": (
        "name\nAmines\nTAPB\nAldehydes\nTFB\nTo order:\nTp",
        {"shelf": "TAPB TFB", "buy": "Tp"},
    ),
    "two lists side by side": ("Amines,Aldehydes\nTAPB,TFB\nTAPT,", {"shelf": "TAPB TFB TAPT"}),
    "containers with their own ids": (
        "ID,Container Name,Container Size,Unit,Location,Date Acquired,Disposed\n"
        "A1,Benzidine,5,g,Cabinet 2,2021-03-04,\nA2,Melamine,100,g,Cabinet 2,2019-01-01,2023-05-06",
        {"shelf": "BD", "buy": "Melamine"},
    ),
    "order requests": (
        "Item Name,Vendor,Catalog #,Qty,Unit Size,Unit Price,Status\n"
        'Tp,Acme,T1,1,1 g,"$1,095.00",Received\nTFB,Acme,T2,1,1 g,$80.00,Backordered\n'
        "TAPT,Acme,T3,2,1 g,$95.00,Requested",
        {"shelf": "Tp", "buy": "TFB TAPT"},
    ),
    "an ELN with structures": (
        f"short label,molecule name,canonical smiles,real amount,status\n"
        f"AB-1,ours,{AMINES['TAPB']},2 g,Need to reorder\nAB-2,theirs,{ALDEHYDES['Tp']},1 g,In use\n"
        "AB-3,benzidine,n/a,5 g,Disposed",
        {"buy": "TAPB BD", "shelf": "Tp"},
    ),
    "a full bottle and an order for the next": (
        "Name,Remaining (g),Status\nTAPB,0.2,Ordered\nTFB,0.0,Available\nTp,,Low stock",
        {"shelf": "TAPB Tp", "buy": "TFB"},
    ),
    "several bottles of each": (
        "Compound,Bottle,Qty\nTAPB,1,0\nTAPB,2,2 x 5 g\nTFB,1,used up\nTFB,2,0 x 1 g\nTp,1,~0.5g\nTp,2,0 mg",
        {"shelf": "TAPB Tp", "buy": "TFB"},
    ),
    "containers on their way": (
        "Entity Name\tCurrent Amount\tContainer Status\nTAPB\t3.2 g\tCHECKED_OUT\nTFB\t1 g\tIN_TRANSIT",
        {"shelf": "TAPB", "buy": "TFB"},
    ),
    "amounts used": (
        "Chemical,Amount (g),Used (g)\nTAPB,5,5\nTFB,1,0.2",
        {"shelf": "TFB", "buy": "TAPB"},
    ),
    "a book of orders": (
        "Item,Qty,Price,Date ordered,Date received\nTAPB,1,120,2024-01-02,2024-01-20\nTFB,1,80,2024-05-02,",
        {"shelf": "TAPB", "buy": "TFB"},
    ),
    "a student's words": (
        "What we have\nLinker,How much,Health\nTAPB,lots,0\nTFB,none,1\nTp,a bit,2",
        {"shelf": "TAPB Tp", "buy": "TFB"},
    ),
    "a list under a title": ("Monomers in the lab\nTAPB\nTFB", {"shelf": "TAPB TFB"}),
    "ticks": ("Monomer,In stock?\nTAPB,✓\nTFB,\nTp,x", {"shelf": "TAPB Tp", "buy": "TFB"}),
    "only exceptions are marked": (
        "Name,Status\nTAPB,\nTFB,empty\nTp,ordered 3 May (Ana)",
        {"shelf": "TAPB", "buy": "TFB Tp"},
    ),
    "remarks": (
        'Name,Amount,Comments\nTAPB,1 g,almost empty\nTFB,1 g,"empty, reorder"\nTp,1 g,none',
        {"shelf": "TAPB Tp", "buy": "TFB"},
    ),
    "German": (
        "Chemikalienliste AK\nBezeichnung;Menge;Restmenge;Preis (€);Lagerort\n"
        "Benzidine;5 g;0,5 g;61,50;Schrank 1\nTFB;1 g;leer;1.080,00;Schrank 2",
        {"shelf": "BD", "buy": "TFB"},
    ),
    "Chinese": (
        "名称,规格,状态,存放位置\nTAPB,1g,在库,A柜\nTFB,1g,已用完,A柜",
        {"shelf": "TAPB", "buy": "TFB"},
    ),
    "prices paid, some of them not numbers": (
        "Chemical,Size,Price paid,Location\nTAPB,1 g,£45,B2\nTFB,1 g,see invoice,B2\nTp,1 g,$90,B3",
        {"shelf": "TAPB TFB Tp"},
    ),
    "a list of prices": ("monomer,price\nTAPB,45 € / 5 g\nTFB,80", {"buy": "TAPB TFB"}),
    "an order list": ("Order list for May\nName,Amount,Price\nTAPB,5 g,120", {"buy": "TAPB"}),
    "a bottle of something discontinued": (
        "monomer,status\nTAPB,discontinued\nTAPB,opened\nTFB,empty\nTFB,discontinued",
        {"shelf": "TAPB", "unavailable": "TFB"},
    ),
    "suppliers' labels": (
        'Product Description,Size\n"Terephthalaldehyde ReagentPlus®, 99%",25 g\n'
        '"p-Phenylenediamine, 97%, Thermo Scientific Chemicals",100 g\n'
        '"1,3,5-Tris(4-aminophenyl)benzene >93.0%(HPLC)(T)",1 g\nMelamine 99% 250G,250 g\n'
        '"Hydrazine solution 35 wt. % in H2O",1 L\nBenzidine (Sigma B0000),1 g\nTp (home-made),1 g\n'
        '"TAPT, ≥97%, powder, light sensitive | Acme",1 g\n98% TFB,1 g',
        {"shelf": "PDA Pa-1 TAPB Melamine Hz BD Tp TAPT TFB"},
    ),
    "index names": (
        'CA Index Name,Amount\n"1,4-Benzenediamine, hydrochloride (1:2)",5 g\n'
        '"1,3,5-Benzenetricarboxaldehyde, 2,4,6-trihydroxy- (9CI)",1 g\n'
        '"Benzenamine, 4,4′,4″-(1,3,5-triazine-2,4,6-triyl)tris- (ACI)",1 g\n'
        '"1,4-Benzenedicarboxaldehyde, 2,5-dimethoxy-",1 g\n"[1,1\'-Biphenyl]-4,4\'-diamine (9CI, ACI)",1 g',
        {"shelf": "Pa-1 Tp TAPT DMTP BD"},
    ),
}


@pytest.mark.parametrize("kind", INVENTORIES)
def test_an_inventory_needs_no_question_and_no_java(campaign, empty, monkeypatch, kind):
    monkeypatch.setenv("PATH", "")
    monkeypatch.setattr(naming, "_systematic", {})
    text, expected = INVENTORIES[kind]
    assert statuses(campaign, write("bottles.csv", text)) == expected


def test_a_bare_list_in_a_workbook(campaign, empty):
    book = openpyxl.Workbook()
    book.active["B2"], book.active["B3"] = "TAPB", "2,5-dimethoxyterephthalaldehyde"
    book.save("shelf.xlsx")
    assert statuses(campaign, "shelf.xlsx") == {"shelf": "TAPB DMTP"}


@pytest.mark.parametrize(
    ("text", "field", "answer", "expected"),
    [
        ("Name,Size,Price\nTAPB,5 g,120", "status", {"status": "buy"}, {"buy": "TAPB"}),
        ("Name,Status\nTAPB,in stock\nTFB,", "status", {"status": "shelf"}, {"shelf": "TAPB TFB"}),
        (
            "Name,Stan\nTAPB,5 g\nTFB,0 g",
            "map",
            {"columns": {"Stan": "status"}},
            {"shelf": "TAPB", "buy": "TFB"},
        ),
        ("Name,Amount,Fate\nTFB,1 g,disposed", "map", {"columns": {"Fate": "status"}}, {"buy": "TFB"}),
        ("Bottle of,Where\nTAPB,B2", "map", {"columns": {"Bottle of": "name"}}, {"shelf": "TAPB"}),
    ],
)
def test_a_question_whose_advice_leads_to_the_right_result(campaign, empty, text, field, answer, expected):
    with pytest.raises(LabError) as question:
        statuses(campaign, write("bottles.csv", text))
    assert question.value.fields[-1] == field
    assert statuses(campaign, "bottles.csv", **answer) == expected


def test_the_cheapest_offer_gives_the_terms(campaign, empty):
    offers = write("offers.csv", "name,price,lead time", 'TAPB,"1,250",3 d', "TAPB,900,4 weeks")
    (entry,) = campaign.import_stock(offers, dry_run=True)["stock"]
    assert (entry["status"], entry["price"], entry["lead_days"]) == ("buy", 900, 28)


@needs_java
def test_every_skipped_row_is_named_with_its_cause(built_in):
    solvents = [f"Solvent mix {number},,whatever" for number in range(30)]
    rows = ["Benzidine ≥98.0% (N),,5 g", '"Mesitylene, 98%",,plenty of it', '"N,N-dimethylacetamide",DMA,1 L']
    file = write("all.csv", "name,abbreviation,amount", *rows, '"2-bromobenzene-1,4-diamine",,1 g', *solvents)
    done = built_in.json("stock", "import", file, "--skip-unknown")
    assert [entry["abbreviation"] for entry in done["stock"]] == ["BD"]
    causes = {
        name: note
        for name in ("Mesitylene", "acetamide", "2-bromo")
        for note in done["notes"]
        if name in note
    }
    assert "cannot be monomers" in causes["Mesitylene"] and causes["acetamide"] == causes["Mesitylene"]
    assert "library lacks" in causes["2-bromo"]
    assert all(f'"Solvent mix {number}"' in " ".join(done["notes"]) for number in range(30))
    assert "could be" in built_in.refused("stock", "import", write("b.csv", "name", "PDA"), "--skip-unknown")


def test_a_missing_java_is_named(lab, monkeypatch):
    monkeypatch.setenv("PATH", "")
    monkeypatch.setattr(naming, "_systematic", {})
    molecules.has_java.cache_clear()
    file = write("a.csv", "name", "TAPB", '"2-iodobenzene-1,4-diamine"')
    said = lab.refused("stock", "import", file), lab("stock", "import", file, "--skip-unknown")
    molecules.has_java.cache_clear()
    assert all("Java" in words and "2-iodo" in words for words in said)


def test_what_coflab_does_not_build_is_not_called_impossible(built_in):
    assert "does not build boroxines" in built_in.refused("add", "OB(O)c1ccc(B(O)O)cc1")
