"""From a literature table to a first batch. Every rate and every 10.5555 DOI here is made up."""

import openpyxl
import pytest
from bench import write

from coflab import Campaign
from coflab.chem.catalogue import Publication

HEADINGS = "name,amine,aldehyde,rate (µmol/h/g),DOI"
# One paper for each COF, but for two pairs. The thiophene aldehydes are the good ones.
PAPERS = [
    *("TAPT,TDA,5200,1", "TAP-pyridine,TDA,4700,1", "TAPB,TTDA,3900,2", "TAPT,BTT,3100,3", "TAPT,TFB,900,4"),
    *("TAPB,PDA,300,5", "TAPB,DMTP,420,5", "Pa-1,Tp,390,6", "BD,Tp,350,7", "TAPA,TFPA,200,8"),
    *("PyTTA,PDA,510,9", "ETTA,BPDA,150,10", "Hz,TFB,260,11", "TAPT,Tp,670,12"),
]


def table(*rows):
    return write("papers.csv", HEADINGS, *rows)


def cited(rows):
    return [f",{row.rpartition(',')[0]},10.5555/{row.rpartition(',')[2]}" for row in rows]


def titles(lab):
    return [entry["title"] for entry in lab.json("history", "--source", "papers")]


def test_small_papers_keep_their_level_and_lead_the_first_batch(built_in):
    built_in("import", table(*cited(PAPERS)), "--source", "papers")
    campaign = Campaign.open("lab.db")
    ranks = campaign.screen().set_index("title")["rank"]
    assert max(ranks["TAPT + TDA"], ranks["TAP-pyridine + TDA"]) <= 20
    assert ranks["TAPB + TTDA"] < 0.02 * len(ranks) and ranks["ETTA + BPDA"] > 0.9 * len(ranks)
    batch = campaign.propose(8)
    assert sum(any(name in title for name in ("TDA", "BTT", "BDT", "DTT")) for title in batch.title) >= 4
    assert batch.make.map(len).sum() == 0
    assert campaign.status()["best"] is None


def test_a_table_of_papers_is_not_taken_for_this_labs_results(built_in):
    assert built_in.error("import", table(*cited(PAPERS))).fields == ["source", "map"]
    assert built_in.json("import", "papers.csv", "--map", "DOI=ignore")["added"] == len(PAPERS)


def test_rows_go_in_by_published_name(built_in):
    rows = "TpPa-1,,,390,10.5555/1", "COF-LZU1,,,200,", "TD-COF,,,90,10.1002/adfm.202002654", "TAPB+PDA,,,70,"
    printed = built_in("import", table(*rows), "--source", "papers")
    assert titles(built_in) == ["Pa-1 + Tp", "Pa-1 + TFB", "BBT-DA + Tp", "TAPB + PDA"]
    assert "TpPa-1: Pa-1 + Tp" in printed


@pytest.mark.parametrize("heading", ["name", "COF", "Photocatalyst", "Material", "Sample"])
def test_a_table_may_have_names_and_no_monomers(built_in, heading):
    rows = "TpPa-1,390,10.5555/1", "COF-LZU1,200,10.5555/2"
    built_in(
        "import", write("papers.csv", f"{heading},H2O2 rate (µmol/h/g),Ref.", *rows), "--source", "papers"
    )
    assert titles(built_in) == ["Pa-1 + Tp", "Pa-1 + TFB"]
    assert built_in.json("show", "Pa-1+Tp")["published"][0] == {"name": "TpPa-1", "doi": "10.5555/1"}


@pytest.mark.parametrize("name", ["TD-COF", "TT-COF", "COF-1", "COF-300", "343", "Unheard-of-COF"])
def test_a_name_that_could_mean_another_cof_is_a_question(built_in, name):
    message = built_in.refused("import", table(f"{name},,,500,10.5555/1"), "--source", "papers")
    assert f"'{name}'" in message and "monomers" in message
    built_in("import", table(f"{name},TAPT,TDA,500,10.5555/1"), "--source", "papers")
    assert titles(built_in) == ["TAPT + TDA"]


def test_a_name_that_was_taught_serves_one_paper_only(built_in):
    built_in("name", "TAPT+TDA", "TT-COF")
    rows = "TT-COF,,,500,10.5555/1", "TT-COF,,,900,10.5555/2"
    assert set(built_in.bad_rows("import", table(*rows), "--source", "papers")) == {2, 3}
    built_in("import", table(rows[0]), "--source", "papers")
    assert titles(built_in) == ["TAPT + TDA"]


def test_the_groups_table_outranks_the_index_until_it_is_retracted(built_in):
    rows = [
        *("TpBD,TAPT,TDA,500,10.5555/1", "TpBD,,,700,10.5555/1"),
        *("TD-COF,TAPA,TDA,300,10.5555/2", "TD-COF,TAPB,TDA,400,10.5555/3", "TD-COF,,,450,10.5555/3"),
    ]
    built_in("import", table(*rows), "--source", "papers")
    assert titles(built_in) == ["TAPT + TDA"] * 2 + ["TAPA + TDA"] + ["TAPB + TDA"] * 2
    assert built_in.json("import", "papers.csv", "--source", "papers")["added"] == 0
    assert built_in.json("show", "TpBD")["title"] == "TAPT + TDA"
    assert "10.5555/3" in built_in.refused("show", "TD-COF")
    built_in("retract", "--source", "papers")
    assert built_in.json("show", "TpBD")["title"] == "BD + Tp"


def test_what_the_table_lists_counts_as_published(lab):
    def novel():
        return {entry["title"] for entry in lab.json("propose", "--n", 99, "--novel-only", "--dry-run")}

    assert "TAPT + TDA" in novel() and lab.json("show", "TAPT+TDA")["published"] == []
    lab(
        "import",
        table("Best-COF,TAPT,TDA,500,10.5555/1", "Later-COF,TAPT,BTT,700,10.5555/1"),
        "--source",
        "papers",
    )
    assert "TAPT + TDA" not in novel()
    (pick,) = lab.json("propose", "--n", 1, "--keep", "TAPT+TDA")
    assert pick["published"] == [{"name": "Best-COF", "doi": "10.5555/1"}]
    assert "already published as Best-COF" in pick["reason"]
    # Its aldehyde joins the library only after the import.
    assert lab.json("add", "TAPT", "BTT")["published"][0] == {"name": "Later-COF", "doi": "10.5555/1"}


def test_the_template_is_empty_and_reads_back_once_filled(empty):
    empty("template")
    book = openpyxl.load_workbook("literature.xlsx")
    assert book.active.max_row == 1
    book.active.append(
        ["TpPa-1", None, None, None, 390, "ethanol", 10, "air", 3, ">420 nm", 0.5, "10.5555/1"]
    )
    book.save("literature.xlsx")
    assert empty.json("import", "literature.xlsx", "--source", "papers")["ignored"] == []
    (row,) = empty.json("history", "--source", "papers")
    assert (row["value"], row["doi"]) == (390, "10.5555/1")
    assert row["conditions"] == "10% ethanol, air, pH 3, >420 nm, 0.5 g/L"
    empty.refused("template")


def test_citations_without_a_doi_tell_papers_apart(built_in):
    rows = ["TAPT,TDA,5200", "TAPB,PDA,300"]
    built_in("import", write("papers.csv", "amine,aldehyde,rate", rows[0]), "--source", "papers")
    cited_rows = [f"{rows[0]},[12]", f"{rows[1]},Smith 2021", f"{rows[1]},[12]"]
    sheet = write("papers.csv", "amine,aldehyde,rate,Ref.", *cited_rows)
    assert built_in.json("import", sheet, "--source", "papers")["added"] == 2
    entries = built_in.json("history", "--source", "papers")
    assert [entry["doi"] for entry in entries][1:] == ["Smith 2021", "[12]"]
    assert str(Publication("TB-COF", "Smith 2021")) == "TB-COF (Smith 2021)"
