"""Arguments on Windows, and output that cannot be written. All rates are made up."""

import errno
import os
import subprocess
import sys
from contextlib import redirect_stderr, redirect_stdout
from pathlib import Path
from types import SimpleNamespace

import pytest
import typer.core
from bench import PROCESS, write

from coflab.cli import main
from coflab.db.file import CampaignFile

full_disk = pytest.mark.skipif(not Path("/dev/full").exists(), reason="this system has no /dev/full")


@pytest.fixture
def windows(monkeypatch, tmp_path):
    monkeypatch.setattr(typer.core, "os", SimpleNamespace(**{**vars(os), "name": "nt"}))
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    Path("home").mkdir()


def test_text_is_not_expanded_on_windows(lab, windows):
    notes = ["~", "~5 mg", "~/5 mg", "*", "$HOME", "*.csv"]
    for number, note in enumerate(notes, 1):
        lab("record", number, 5, "--note", note)
    assert [entry["note"] for entry in lab.json("history")] == notes


def test_a_path_may_still_start_at_home(lab, windows):
    lab("backup", "~/copy.db")
    write("home/rates.csv", "id,rate", "1,5")
    lab("import", "~/rates.csv", "--db", "~/copy.db")
    assert lab.json("status", "--db", "home/copy.db")["measurements"] == 1
    lab("backup", "~5mg.db")
    assert lab.json("status", "--db", "~5mg.db")["measurements"] == 0


@pytest.mark.parametrize("words", [[], ["record"], ["stock"], ["stock", "import"]])
def test_the_help_names_no_python_type(empty, words):
    assert "--help" in (shown := empty(*words, "--help")) and "<bool>" not in shown


def closed_pipe():
    reader, writer = os.pipe()
    os.close(reader)
    return os.fdopen(writer, "w")


def full():
    return Path("/dev/full").open("w")


@pytest.mark.parametrize(
    ("target", "options"),
    [pytest.param(full, [], marks=full_disk), (closed_pipe, []), (closed_pipe, ["--json"])],
)
def test_a_record_that_cannot_be_printed_says_that_it_was_stored(lab, target, options):
    with target() as out:
        run = subprocess.run([*PROCESS, "record", "1", "5", *options], stdout=out, stderr=subprocess.PIPE)
    [line] = run.stderr.decode().splitlines()
    assert run.returncode == 74
    assert "could not be written" in line
    assert f"the change was stored in {Path('lab.db').absolute()}" in line
    assert lab.values() == [("COF-1", 5)]


@pytest.fixture
def unprinted(monkeypatch, capsys):
    def run(target, *words):
        monkeypatch.setattr("sys.argv", ["lab", *words])
        with target() as out, redirect_stdout(out), pytest.raises(SystemExit) as stop:
            main()
        return stop.value.code, capsys.readouterr().err

    return run


@full_disk
@pytest.mark.parametrize(
    ("command", "stored"),
    [
        ("propose", True),
        ("record 1 5 --json", True),
        ("init --monomers monomers.csv --db new.db", True),
        ("propose --dry-run", False),
        ("status --json", False),
        ("monomers", False),
        ("backup", False),
        ("--help", False),
        ("--version", False),
    ],
)
def test_every_command_says_whether_it_stored_anything(lab, unprinted, command, stored):
    code, message = unprinted(full, *command.split())
    assert code == 74
    assert os.strerror(errno.ENOSPC) in message
    assert ("was stored" in message, "changed no record" in message) == (stored, not stored)


@full_disk
def test_a_campaign_that_was_just_created_counts_as_stored(empty, unprinted):
    write("rates.csv", "id,rate", "1,5")
    assert "changed no record" in unprinted(full, "import", "rates.csv", "--dry-run")[1]
    assert f"stored in {Path('lab.db').absolute()}." in unprinted(full, "import", "rates.csv")[1]


def test_a_reader_that_has_seen_enough_is_no_error_to_report(lab, unprinted):
    assert unprinted(closed_pipe, "monomers") == (74, "")
    code, message = unprinted(closed_pipe, "record", "99", "5")
    assert (code, message[:6]) == (1, "Error:")


@pytest.mark.parametrize("target", [pytest.param(full, marks=full_disk), closed_pipe])
def test_a_warning_that_cannot_be_printed_loses_no_record(lab, monkeypatch, target):
    monkeypatch.setattr(CampaignFile, "warnings", lambda self: ["Warning: a conflicted copy."])
    monkeypatch.setattr("sys.argv", ["lab", "record", "1", "5"])
    with target() as err, redirect_stderr(err), pytest.raises(SystemExit) as stop:
        main()
    assert not stop.value.code
    assert lab.values() == [("COF-1", 5)]


def test_ctrl_c_during_the_imports_leaves_quietly():
    script = (
        "import sys, coflab.__main__ as process\n"
        "class Pressed:\n"
        "    def find_spec(self, name, *_):\n"
        "        if name == 'typer': raise KeyboardInterrupt\n"
        "sys.meta_path.insert(0, Pressed())\n"
        "process.run()"
    )
    run = subprocess.run([PROCESS[0], "-c", script, "--version"], capture_output=True)
    assert (run.returncode, run.stdout, run.stderr) == (130, b"", b"")


def test_a_mistyped_command_is_compared_with_all_of_them(empty):
    assert "status" in empty.refused("statsu")


def test_a_command_gives_numpy_one_thread(empty, monkeypatch):
    monkeypatch.delenv("OMP_NUM_THREADS")
    script = (
        "import atexit, threadpoolctl, coflab.__main__;"
        "atexit.register(lambda: print({pool['num_threads'] for pool in threadpoolctl.threadpool_info()}));"
        "coflab.__main__.run()"
    )
    done = subprocess.run([sys.executable, "-c", script, "init"], capture_output=True, text=True, check=True)
    assert done.stdout.splitlines()[-1] == "{1}"
