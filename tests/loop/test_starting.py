"""Finding and creating the campaign file."""

import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path

import pytest
from bench import ALDEHYDES, AMINES, write


def test_the_four_commands_work_in_an_empty_folder(empty):
    first = empty.run("propose", "--n", 8)
    assert "Created ./lab.db from the built-in library" in first.out
    assert "no prediction yet" in first.out
    recorded = empty("record", "COF-343", "12978.7")
    assert "12978.7" in recorded
    assert "another structure" in recorded
    second = empty.json("propose", "--n", 8)
    assert len({entry["id"] for entry in second}) == 8
    assert all(entry["id"] + " " not in first.out for entry in second)
    assert "12978.7" in empty("report")
    status = empty.json("status")
    assert (status["measurements"], status["pending"], status["rounds"]) == (1, 16, 2)
    assert status["candidates"] >= 10_881


def test_the_first_batch_is_varied_and_easy_to_make(empty):
    batch = empty.json("propose")
    assert len({entry["amine"] for entry in batch}) == len({entry["aldehyde"] for entry in batch}) == 8
    assert all(entry["predicted"] is entry["low"] is entry["high"] is None for entry in batch)
    library = empty.json("screen", "--top", 100_000)["candidates"]
    ease = sorted(entry["availability"] for entry in library)
    assert min(entry["availability"] for entry in batch) > ease[len(ease) // 2]

    def mean(key, ids):
        values = [entry[key] for entry in library if ids is None or entry["id"] in ids]
        return sum(values) / len(values)

    picked = {entry["id"] for entry in batch}
    assert mean("logp_per_atom", picked) < mean("logp_per_atom", None)


def test_a_published_name_is_told_apart_from_our_id(empty):
    assert "published COF is also called COF-300" in empty("record", "300", "10")
    assert "published COF is also called COF-366" in empty("show", "366")


@pytest.mark.parametrize(
    "words",
    [("record", "COF-99999999", "5"), ("record", "COF-1", "much"), ("import", "absent.csv"), ("status",)],
)
def test_a_refusal_leaves_an_empty_folder_empty(empty, words):
    empty.refused(*words)
    assert list(Path().iterdir()) == []


def test_a_dry_run_creates_nothing(empty):
    assert len(empty.json("propose", "--dry-run", "--n", 3)) == 3
    assert list(Path().iterdir()) == []


def test_only_init_creates_a_named_file(empty, monkeypatch):
    assert "lab init" in empty.refused("record", "1", "5", "--db", "other.db")
    monkeypatch.setenv("LAB_DB", "other.db")
    assert "other.db" in empty.refused("propose")
    empty("init")
    assert [path.name for path in Path().iterdir()] == ["other.db"]


def test_the_option_beats_the_variable_on_either_side_of_the_command(lab, monkeypatch):
    lab("backup", "odd name #1?.db")
    monkeypatch.setenv("LAB_DB", "lab.db")
    lab("record", "1", "5", "--db", "odd name #1?.db")
    lab("--db", "odd name #1?.db", "record", "2", "6")
    assert lab.values() == []
    assert lab.json("status", "--db", "odd name #1?.db")["measurements"] == 2


def test_a_subfolder_does_not_start_a_second_campaign_by_accident(lab, monkeypatch, tmp_path):
    Path("round1").mkdir()
    monkeypatch.chdir("round1")
    assert str(tmp_path) in lab.refused("record", "1", "5")
    assert list(Path().iterdir()) == []


def test_init_never_overwrites(lab):
    assert "already exists" in lab.refused("init")


def test_ids_run_row_by_row_whatever_the_order_of_roles(empty):
    rows = [ALDEHYDES["TFB"], AMINES["TAPB"], ALDEHYDES["BDA"], ALDEHYDES["Tp"], AMINES["Pa"]]
    empty("init", "--monomers", write("m.csv", "smiles", *rows))
    shown = empty.json("show", 4)  # The second amine with the first aldehyde: COF-LZU1.
    assert (shown["amine"], shown["aldehyde"], shown["formula"]) == (
        AMINES["Pa"],
        ALDEHYDES["TFB"],
        "C36H24N6",
    )
    assert empty.json("show", 6)["linkage"] == "β-ketoenamine"
    assert empty.json("status")["candidates"] == 6


def test_a_monomer_file_loads_whole_or_not_at_all(empty):
    file = write("m.csv", "smiles", AMINES["Pa"], "c1cc(N)ccc1N", "Nc1ccccc1", "C1CC", ALDEHYDES["TFB"])
    assert list(empty.bad_rows("init", "--monomers", file)) == [3, 4, 5]
    assert "no aldehyde" in empty.refused("init", "--monomers", write("m.csv", "smiles", AMINES["Pa"]))
    assert not Path("lab.db").exists()


@pytest.mark.parametrize("words", [["record", "1", "500"], ["status"], ["history"], ["report"], ["--help"]])
def test_light_commands_import_nothing_heavy(lab, words):
    lab.measure(3, 4, 7, 8, 9)
    lab("exclude", "--substructure", "F")
    lab("propose")
    run = subprocess.run(
        [sys.executable, "-X", "importtime", "-m", "coflab", *words],
        capture_output=True,
        text=True,
        check=True,
    )
    imported = {line.split("|")[-1].strip() for line in run.stderr.splitlines()}
    assert "typer" in imported
    assert not imported & {"torch", "rdkit", "scipy", "sklearn", "matplotlib", "pandas", "sqlite_utils"}
    other_steps = {"propose.propose", "imports.importing", "quick_tests.plating", "outputs.model_outputs"}
    assert all(find_spec(f"coflab.loop.{step}") for step in other_steps)
    assert not imported & {f"coflab.loop.{step}" for step in other_steps}
