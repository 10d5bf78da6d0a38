"""No command overwrites a file that it cannot show to be its own unedited output. All rates are made up."""

import shutil
import tempfile
from pathlib import Path

import numpy as np
import openpyxl
import pytest
from bench import dump, write, write_monomers

from coflab import Campaign, LabError, cache
from coflab.loop.predict import ranking
from coflab.pool.loading import library_draft
from coflab.report.figures import sections
from coflab.report.figures.chart import Chart
from coflab.report.html import publishing
from coflab.sheets.writing import make_folder, replacing
from coflab.simulation import demo, replay

REPLAY = ["replay", "table.csv", "--target", "y", "--numeric", "x", "--method", "random", "--seeds", 1]
# A command, and one of the files that it writes.
WRITERS = [
    (["export", "out.xlsx"], "out.xlsx"),
    (["export", "out.csv"], "out.csv"),
    (["export", "out.tsv"], "out-monomers.tsv"),
    (["screen", "--csv", "out.csv"], "out.csv"),
    (["sheet"], "round-1.xlsx"),
    (["report", "--html", "out.html"], "out.html"),
    (["report", "--figures", "."], "captions.csv"),
    ([*REPLAY, "--out", "."], "curves.csv"),
    ([*REPLAY, "--out", "."], "curves.png"),
]


@pytest.fixture(autouse=True)
def ledger(tmp_path_factory, monkeypatch):
    monkeypatch.setenv("LAB_LEDGER", str(tmp_path_factory.mktemp("ledger")))


@pytest.fixture
def started(lab, monkeypatch):
    lab("propose", "--n", 1)
    write("table.csv", "id,x,y", *(f"r{row},{row},{row % 7}" for row in range(70)))
    # What a figure shows is tested elsewhere, and drawing it is slow.
    monkeypatch.setattr(
        sections, "charts_of", lambda _: {"front": [], "progress": [], "landscape": [], "why": []}
    )
    return lab


def files():
    return {path: path.read_bytes() for path in Path().rglob("*") if path.is_file()}


@pytest.mark.parametrize(("words", "name"), WRITERS, ids=[f"{words[0]} {name}" for words, name in WRITERS])
def test_only_our_own_unedited_output_is_replaced(started, words, name):
    def is_kept(*options):
        before = files()
        error = started.error(*words, *options)
        assert files() == before
        assert name in error.cause
        return error.fields

    file = Path(write(name, "id,rate", "1,850"))
    assert is_kept() == ["force"]
    started(*words, "--force")
    assert b"1,850" not in file.read_bytes()[:20]
    started("pick", 2)
    written = file.stat().st_ino
    started(*words)
    assert file.stat().st_ino != written
    file.write_bytes(file.read_bytes() + b"\n")
    assert is_kept() == ["force"]
    shutil.copy("lab.db", file)
    assert is_kept("--force") == []


def test_a_filled_in_bench_sheet_outlives_every_command(started):
    started("sheet")
    book = openpyxl.load_workbook("round-1.xlsx")
    rate = next(cell for cell in book.active[7] if cell.value.startswith("rate"))
    rate.offset(row=1).value = 850
    book.save("round-1.xlsx")
    for words in (["sheet"], ["export"], ["screen", "--csv"], ["report", "--html"], ["backup"]):
        started.refused(*words, "round-1.xlsx")
    started("import", "round-1.xlsx")
    assert [value for _, value in started.values()] == [850]


def test_every_file_in_the_way_is_named_at_once(lab):
    write("out-changes.csv", "mine")
    write("out-monomers.csv", "mine too")
    campaign = Campaign.open("lab.db")
    with pytest.raises(LabError, match=r"out-changes\.csv, out-monomers\.csv already exist"):
        campaign.export("out.csv")
    assert not Path("out.csv").exists()
    assert len(campaign.export("out.csv", force=True)) == 3


@pytest.mark.parametrize(
    ("words", "name", "slow"),
    [
        (["screen", "--csv", "out.csv"], "out.csv", (ranking, "Forecast")),
        (["report", "--html", "out.html"], "out.html", (publishing, "gather")),
        (["report", "--html", "out.html", "--figures", "."], "heat-map.svg", (publishing, "gather")),
        ([*REPLAY, "--out", "."], "curves.png", (replay, "run_all")),
        (["demo"], "demo.html", (demo, "start")),
    ],
)
def test_the_refusal_comes_before_the_slow_work(started, monkeypatch, words, name, slow):
    monkeypatch.setattr(*slow, lambda *_, **__: pytest.fail("the work began"))
    write(name, "mine")
    assert f"{name} already exists" in started.refused(*words)


def test_every_figure_is_looked_for_beforehand_and_other_files_are_left(trained, monkeypatch):
    monkeypatch.setattr(Chart, "image", lambda chart, kind: f"{chart.name} as {kind}".encode())
    make_folder(Path("figures"))
    write("figures/pxrd.png", "mine")
    trained("report", "--figures", "figures")
    names = {path.name for path in Path("figures").iterdir()}
    assert len(names) > 30
    ours = {
        name for name in names if sections.FIGURE_FILE.fullmatch(name) or sections.PAPER_FILE.fullmatch(name)
    }
    assert names - ours == {"captions.csv", "pxrd.png"}
    sections.check_figures(Path("figures"), force=False)
    assert Path("figures/pxrd.png").read_text() == "mine\n"


def test_a_file_saved_while_we_work_is_kept(tmp_path):
    path = tmp_path / "out.csv"
    with pytest.raises(LabError, match="already exists"), replacing(path) as draft:
        draft.write_text("ours")
        path.write_text("theirs")
    assert [file.read_text() for file in tmp_path.iterdir()] == ["theirs"]


def test_a_link_is_judged_by_what_it_leads_to(lab):
    Path("link.xlsx").symlink_to(write("mine.xlsx", "mine"))
    assert lab.error("export", "link.xlsx").fields == ["force"]
    lab("export", "link.xlsx", "--force")
    lab("export", "mine.xlsx")
    assert Path("link.xlsx").is_symlink()
    Path("campaign.csv").symlink_to("lab.db")
    assert lab.error("export", "campaign.csv", "--force").fields == []


def test_our_output_is_known_when_moved_or_without_the_cache(lab, monkeypatch, tmp_path):
    Path("blank.xlsx").touch()  # As mktemp leaves it.
    lab("export", "blank.xlsx")
    Path("blank.xlsx").rename("moved.xlsx")
    monkeypatch.setenv("LAB_CACHE", str(tmp_path / "another"))
    lab("record", 1, 5)
    lab("export", "moved.xlsx")
    assert openpyxl.load_workbook("moved.xlsx")["measurements"]["B2"].value == "COF-1"


def test_without_a_ledger_a_file_is_written_once_and_then_kept(lab, monkeypatch):
    monkeypatch.setenv("LAB_LEDGER", "monomers.csv/ledger")
    lab("export")
    assert "Set LAB_LEDGER" in lab.refused("export")
    lab("export", "--force")


def test_a_replay_leaves_an_edited_run_alone(started):
    first = started.json(*REPLAY)
    [run] = Path("replay").glob("runs/*/*.json")
    run.write_text("my notes")
    assert started.json(*REPLAY)["summary"] == first["summary"]
    assert run.read_text() == "my notes"
    started(*REPLAY, "--force")
    assert started.json(*REPLAY)["resumed"] == 1


def test_the_demo_replaces_only_a_demo_that_nobody_worked_in(lab, monkeypatch):
    monomers = library_draft([Path(write_monomers())])
    monkeypatch.setattr(demo, "library_draft", lambda: monomers)
    monkeypatch.setattr(demo, "page_for", lambda snapshot, _: snapshot.pool.setup.identity)
    monkeypatch.setattr(demo, "_make_and_assay_batch", lambda *_, **__: None)
    write("demo.html", "mine")
    lab("demo", "--rounds", 1, "--force")
    first = dump("demo.db")
    lab("demo", "--rounds", 1)
    assert dump("demo.db") != first
    lab("exclude", 1, "--db", "demo.db")
    assert lab.error("demo", "--force").fields == ["folder"]
    shutil.copy("lab.db", "demo.db")
    assert lab.error("demo", "--force").fields == ["folder"]


def test_a_folder_that_denies_writing_is_tried_once(started, monkeypatch, tmp_path):
    """As on Windows, where os.access says yes, and tempfile then tries one name after another."""
    denied, touch = tmp_path / "denied", Path.touch
    denied.mkdir()

    def deny(path, *arguments, **options):
        if Path(path).absolute().parent == denied:
            raise PermissionError(13, "Access is denied")
        return touch(path, *arguments, **options)

    monkeypatch.setattr(Path, "touch", deny)
    monkeypatch.setattr(tempfile, "_get_candidate_names", lambda: pytest.fail("tempfile was used"))
    for words in (["report", "--figures"], ["demo", "--folder"], [*REPLAY, "--out"]):
        assert "Access is denied" in started.refused(*words, "denied")
    assert "Access is denied" in started.refused("screen", "--csv", "denied/out.csv")
    monkeypatch.setenv("LAB_CACHE", str(tmp_path / "cache"))
    assert [cache.cached("test", [], lambda x=x: {"x": np.array([x])})["x"][0] for x in (7, 8)] == [7, 7]
