"""Never losing a record: parallel callers, kills, full disks, and files that are not what they should be."""

import json
import os
import resource
import shutil
import signal
import sqlite3
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

import pytest
from bench import PROCESS, dump, write, write_monomers

from coflab import Campaign, LabError
from coflab.db import schema
from coflab.db.file import CampaignFile
from coflab.loop.propose import propose

FIXTURES = Path(__file__).parents[1] / "fixtures"


def in_parallel(commands):
    running = [
        subprocess.Popen([*PROCESS, *words], stdout=subprocess.PIPE, stderr=subprocess.PIPE)
        for words in commands
    ]
    printed = [process.communicate() for process in running]
    assert [process.returncode for process in running] == [0] * len(running), printed
    return [out for out, _ in printed]


def test_twenty_parallel_records_all_land_even_in_an_empty_folder(empty):
    printed = in_parallel([["record", str(number), str(100 + number)] for number in range(1, 21)])
    assert sorted(empty.values()) == sorted((f"COF-{number}", 100 + number) for number in range(1, 21))
    assert sum(b"Created" in out for out in printed) == 1
    assert [path.name for path in Path().iterdir()] == ["lab.db"]


def test_parallel_proposals_never_share_a_cof(trained):
    batches = [json.loads(out) for out in in_parallel([["propose", "--n", "6", "--json"]] * 2)]
    assert len({entry["id"] for batch in batches for entry in batch}) == 12
    assert sorted(batch[0]["round"] for batch in batches) == [1, 2]


def test_what_changes_during_training_is_respected(lab, monkeypatch):
    first, second = (entry["id"] for entry in lab.json("propose", "--n", 2, "--dry-run"))
    choose = propose.choose

    def interrupted(*arguments):
        monkeypatch.setattr(propose, "choose", choose)
        other = Campaign.open("lab.db")
        other.record(first, 5)
        other.exclude(second)
        other.add_monomers("O=Cc1ccc(C=O)o1")
        return choose(*arguments)

    monkeypatch.setattr(propose, "choose", interrupted)
    assert not {first, second} & {entry["id"] for entry in lab.json("propose")}


@pytest.mark.parametrize("delay", [0.0, 0.013, 0.11])
def test_a_kill_keeps_every_acknowledged_record(lab, delay):
    script = (
        "from coflab import Campaign\n"
        "campaign = Campaign.open('lab.db')\n"
        "for value in range(1, 10_000):\n"
        "    campaign.record(1, value)\n"
        "    print(value, flush=True)\n"
    )
    with subprocess.Popen([sys.executable, "-c", script], stdout=subprocess.PIPE) as process:
        first = process.stdout.readline()
        time.sleep(delay)
        process.kill()
        acknowledged = [int(word) for word in (first + process.stdout.read()).split()]
    stored = [value for _, value in lab.values()]
    assert stored[: len(acknowledged)] == acknowledged != []
    assert len(stored) <= len(acknowledged) + 1


def test_a_kill_in_the_middle_of_an_import_stores_none_of_it(lab):
    lab("record", 1, 5)
    size = Path("lab.db").stat().st_size
    write("big.csv", "id,rate,note", *(f"{row % 36 + 1},{row},{'x' * 200}" for row in range(20_000)))
    script = (
        "import os, signal\n"
        "from coflab import Campaign\n"
        "from coflab.db.store import Store\n"
        "append = Store.append_records\n"
        "Store.append_records = lambda *a: (append(*a), os.kill(os.getpid(), signal.SIGKILL))\n"
        "Campaign.open('lab.db').import_file('big.csv')\n"
    )
    assert subprocess.run([sys.executable, "-c", script]).returncode == -signal.SIGKILL
    assert Path("lab.db").stat().st_size > size  # The half-written rows did reach the file.
    assert lab.values() == [("COF-1", 5)]


@pytest.mark.parametrize("words", [["import", "big.csv"], ["backup"], ["export", "out.csv"]])
def test_a_full_disk_is_a_clear_refusal(lab, words):
    lab("record", 1, 5)
    write("big.csv", "id,rate", *(f"{row % 36 + 1},{row}" for row in range(5000)))
    before, files = dump(), set(Path().iterdir())
    room = Path("lab.db").stat().st_size + 8192 if words[0] == "import" else 200

    def fill_up():
        resource.setrlimit(resource.RLIMIT_FSIZE, (room, room))

    run = subprocess.run([*PROCESS, *words], capture_output=True, text=True, preexec_fn=fill_up)
    assert run.returncode == 1
    assert "Traceback" not in run.stderr
    assert "full" in run.stderr or "room" in run.stderr
    assert (dump(), set(Path().iterdir())) == (before, files)


def execute(statement):
    with closing(sqlite3.connect("lab.db")) as connection:
        connection.executescript(statement)


def foreign(path):
    path.unlink()
    execute("PRAGMA journal_mode = WAL; CREATE TABLE samples (name TEXT)")


def scribbled(path):
    content = path.read_bytes()
    path.write_bytes(content[: len(content) // 2] + b"\xff" * (len(content) - len(content) // 2))


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda path: path.write_text("id,rate\n1,5\n" * 50), "not a coflab campaign"),
        (lambda path: path.write_bytes(b""), "not a coflab campaign"),
        (foreign, "not a coflab campaign"),
        (lambda path: path.write_bytes(path.read_bytes()[:10_000]), "damaged"),
        (scribbled, "damaged"),
        (lambda path: execute("DROP TABLE records"), "damaged"),
        (
            lambda path: execute("DROP TABLE parameters"),
            "damaged",
        ),
        (lambda path: execute("PRAGMA user_version = 99"), "newer coflab"),
    ],
)
def test_a_file_that_is_not_right_is_left_untouched(lab, spoil, cause):
    spoil(Path("lab.db"))
    for words in (["status"], ["record", 1, 5], ["propose"]):
        assert cause in lab.refused(*words)
    assert {path.name for path in Path().iterdir()} == {"lab.db", "monomers.csv"}


def test_a_file_with_its_end_cut_off_is_refused(lab):
    lab("record", 1, 850.5, "--note", "the last page " * 400)  # Long enough for a page of its own.
    live, whole = Campaign.open("lab.db"), Path("lab.db").read_bytes()
    for cut in [*range(1, 31), 4095, 4096, 4097, *range(5000, len(whole), 3001), len(whole) - 20]:
        Path("lab.db").write_bytes(whole[:-cut])
        for use in (lambda: Campaign.open("lab.db"), live.status, lambda: live.record(2, 5), live.backup):
            with pytest.raises(LabError, match=r"damaged.*lab restore"):
                use()
        assert Path("lab.db").read_bytes() == whole[:-cut]
    Path("lab.db").write_bytes(whole[:-1])
    assert "cut off" in lab.refused("history")


@pytest.mark.parametrize("put", [shutil.copy, os.replace])
@pytest.mark.parametrize("kind", ["older", "overtaken", "another"])
def test_an_open_campaign_notices_that_its_file_was_replaced(lab, put, kind):
    live = Campaign.open("lab.db")
    live.record(1, 5)
    live.backup("copy.db")
    live.record(2, 6)
    right = live.backup("right.db")
    if kind == "overtaken":  # As long as the right file, and then longer.
        for value in (7, 8):
            Campaign.open("copy.db").record(2, value)
    elif kind == "another":
        Path("copy.db").unlink()
        Campaign.create("copy.db", monomers=write_monomers())
    put("copy.db", "lab.db")
    before = dump()
    for use in (live.status, live.monomers, live.propose, live.backup, lambda: live.record(3, 7)):
        with pytest.raises(LabError, match="another campaign" if kind == "another" else "an older copy"):
            use()
    assert dump() == before
    assert Campaign.open("lab.db").status()["candidates"] == 36
    put(right, "lab.db")
    assert live.history()["value"].tolist() == [5, 6]


def test_a_campaign_remembers_what_it_made_and_what_it_read(empty):
    made = Campaign.create("lab.db", monomers=write_monomers())
    reader = Campaign.open("lab.db")
    shutil.copy("lab.db", "older.db")
    empty("monomers", "add", "O=Cc1ccc(C=O)o1")
    assert reader.status()["candidates"] == 42
    shutil.copy("older.db", "lab.db")
    empty("monomers", "add", "O=Cc1ccc(C=O)cn1")  # As many monomers as before, but not the same.
    with pytest.raises(LabError, match="older copy"):
        reader.monomers()
    Campaign.create("other.db", monomers="monomers.csv").path.replace("lab.db")
    with pytest.raises(LabError, match="another campaign"):
        made.status()


def test_a_swap_during_a_write_is_not_acknowledged(lab):
    shutil.copy("lab.db", "copy.db")
    with pytest.raises(LabError, match="replaced"), CampaignFile.open(Path("lab.db")).writing() as store:
        Path("copy.db").replace("lab.db")
        store.log("ann", "note", "lost")


def test_threads_and_a_vacuum_are_not_taken_for_a_swap(lab):
    live = Campaign.open("lab.db")
    with ThreadPoolExecutor(4) as threads:
        list(threads.map(lambda number: (live.record(number, 5), live.status()), range(1, 13)))
    execute("VACUUM")
    assert live.status()["measurements"] == 12


def test_every_connection_that_writes_asks_macos_for_a_full_sync(empty, monkeypatch):
    settings = []

    class Watched(sqlite3.Connection):
        def close(self):
            settings.append(self.execute("PRAGMA fullfsync").fetchone()[0])
            super().close()

    connect = sqlite3.connect
    monkeypatch.setattr(sqlite3, "connect", lambda *a, **k: connect(*a, **k, factory=Watched))
    campaign = Campaign.create("lab.db", monomers=write_monomers())
    campaign.record(1, 5)
    campaign.backup()
    assert len(settings) >= 4
    assert set(settings) == {1}


def test_a_read_only_file_can_be_read_and_not_written(lab):
    lab("record", 1, 5)
    Path("lab.db").chmod(0o444)
    assert "read-only" in lab.refused("record", 2, 5)
    assert "read-only" in lab.refused("propose")
    assert len(lab.json("propose", "--dry-run")) == 8
    assert lab.values() == [("COF-1", 5)]


def test_not_even_sql_can_rewrite_a_record(lab):
    lab("record", 1, 5)
    for statement in ("UPDATE records SET value = 6", "DELETE FROM records"):
        with pytest.raises(sqlite3.IntegrityError, match="append-only"):
            execute(statement)


def test_a_backup_is_whole_and_overwrites_nothing(lab):
    lab("record", 1, 5)
    copies = [lab.json("backup")["path"] for _ in range(2)]
    assert copies[0] != copies[1]
    assert dump(copies[0]) == dump()
    assert lab.json("status", "--db", copies[1])["measurements"] == 1
    assert "never overwritten" in lab.refused("backup", "lab.db")


def test_a_migration_is_backed_up_first_and_is_all_or_nothing(lab, monkeypatch):
    lab("record", 1, 5)
    before, version = dump(), schema.format_version()

    def step(db):
        db.execute("CREATE TABLE newer (x)")

    monkeypatch.setattr(schema, "MIGRATIONS", [*schema.MIGRATIONS, step, step])  # The second one fails.
    assert lab.run("status").code == 1
    assert dump() == before
    schema.MIGRATIONS.pop()
    assert lab.values() == [("COF-1", 5)]
    assert "CREATE TABLE newer (x);" in dump()
    assert [dump(copy) for copy in Path().glob(f"lab-format{version}-*.db")] == [before]


@pytest.fixture
def outdated(lab, monkeypatch):
    """A campaign with one value, and a coflab whose format has a table and a column more."""
    lab("record", 1, 5)

    def step(db):
        db.execute("CREATE TABLE newer (x)")
        db.execute("ALTER TABLE records ADD COLUMN newer")

    monkeypatch.setattr(schema, "MIGRATIONS", [*schema.MIGRATIONS, step])
    return lab


@pytest.mark.parametrize("locked", ["file", "folder"])
def test_an_older_format_that_cannot_be_written_is_read_whole(outdated, monkeypatch, locked):
    before, files = Path("lab.db").read_bytes(), set(Path().iterdir())
    with monkeypatch.context() as patch:
        if locked == "file":
            Path("lab.db").chmod(0o444)
        else:  # A folder's mode does not hold an administrator back.
            patch.setattr(os, "access", lambda path, _: not Path(path).is_dir())
        live = Campaign.open("lab.db")
        assert outdated.values() == [("COF-1", 5)]
        assert len(outdated.json("propose", "--dry-run")) == 8
        assert "read-only" in outdated.refused("record", 2, 6)
        with CampaignFile.open(Path("lab.db")).reading() as store:
            assert store._db.execute("SELECT value, newer FROM records").fetchall() == [(5, None)]
    assert (Path("lab.db").read_bytes(), set(Path().iterdir())) == (before, files)
    Path("lab.db").chmod(0o644)
    live.record(2, 6)
    assert "CREATE TABLE newer (x);" in dump()
    assert (len(live.history()), len(list(Path().glob("lab-format*.db")))) == (2, 1)


def test_parallel_callers_migrate_once_and_back_up_side_by_side(outdated):
    before = dump()
    with ThreadPoolExecutor(6) as threads:
        list(threads.map(lambda number: Campaign.open("lab.db").record(number, 6), range(2, 8)))
        copies = set(threads.map(lambda _: Campaign.open("lab.db").backup(), range(6)))
    assert [dump(copy) for copy in Path().glob("lab-format*.db")] == [before]
    assert (len(outdated.values()), len(copies)) == (7, 6)


def test_nothing_is_migrated_without_its_backup(outdated, monkeypatch):
    def no_room(*_):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr("coflab.db.file._publish", no_room)
    assert "No space" in outdated.refused("record", 2, 6)
    assert outdated.values() == [("COF-1", 5)]


def test_a_migration_that_runs_out_of_space_leaves_no_backups(empty, monkeypatch):
    shutil.copy(FIXTURES / "format-1.db", "lab.db")
    migrate, before = schema.migrate, dump()

    def on_a_full_disk(db, version):
        if db.execute("PRAGMA database_list").fetchone()[2]:  # A copy in memory has no file.
            db.execute("PRAGMA max_page_count = 1")  # SQLite takes it as "no more than now".
        migrate(db, version)

    monkeypatch.setattr(schema, "migrate", on_a_full_disk)
    assert empty.values() == empty.values() != []
    assert "disk is full" in empty.refused("record", 2, 600)
    assert ([path.name for path in Path().iterdir()], dump()) == (["lab.db"], before)


def test_the_demo_does_not_migrate_a_campaign_in_its_way(outdated):
    Path("lab.db").rename("demo.db")
    assert outdated.error("demo").fields == ["folder"]


@pytest.mark.parametrize("version", range(1, schema.format_version() + 1))
def test_every_released_format_opens_whole(empty, version):
    """Each fixture's rates are made up. Beside it is what its own release printed for it."""
    shutil.copy(FIXTURES / f"format-{version}.db", "lab.db")
    printed_then = json.loads((FIXTURES / f"format-{version}.json").read_text(encoding="utf-8"))

    def holds(then, now):
        if isinstance(then, dict) and isinstance(then.get("monomers"), str):  # See the changelog.
            then = {("title" if key == "monomers" else key): value for key, value in then.items()}
        if isinstance(then, dict):
            return all(holds(value, now[key]) for key, value in then.items())
        if isinstance(then, list):
            return len(then) == len(now) and all(map(holds, then, now))
        return then == now or (then, now) == ("other conditions", "cycled")  # See the changelog.

    for command, then in printed_then.items():
        assert holds(then, empty.json(*command.split())), command
    assert empty.json("import", FIXTURES / "format-1.csv")["added"] == 0
    assert empty.json("propose", "--n", 2)[0]["predicted"] > 0
