"""What later formats add to a campaign file, in a new one and in a migrated one."""

import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest
from bench import dump, write

from coflab.chem.catalogue import builtin_monomers
from coflab.chem.monomers import read_monomer
from coflab.db import schema

FIXTURES = Path(__file__).parents[1] / "fixtures"


@pytest.mark.parametrize("version", range(1, schema.format_version() + 1))
def test_no_row_can_be_replaced(empty, version):
    shutil.copy(FIXTURES / f"format-{version}.db", "lab.db")
    empty("import", write("a.csv", "id,rate", "2,1.5"), "--unit", "mmol/h/g")
    empty("name", 2, "Ours")
    before = dump()
    filled = {line.split('"')[1] for line in before if line.startswith("INSERT")}
    with closing(sqlite3.connect("lab.db")) as db:
        tables = [table for table in schema.TABLES if db.execute(f"SELECT 1 FROM {table}").fetchone()]
        attempts = ["INSERT OR REPLACE INTO monomers SELECT * FROM monomers"]
        for table in tables:
            columns = ", ".join(f"[{row[1]}]" for row in db.execute(f"PRAGMA table_info({table})"))
            attempts.append(f"REPLACE INTO {table} (rowid, {columns}) SELECT rowid, * FROM {table}")
        for statement in attempts:
            with pytest.raises(sqlite3.IntegrityError, match="append-only"):
                db.execute(statement)
        db.commit()
    assert (len(tables), dump()) == (len(filled), before)


def test_a_migrated_file_has_the_schema_of_a_new_one(lab):
    shutil.copy(FIXTURES / "format-1.db", "old.db")
    lab("status", "--db", "old.db")
    new, old = ({line for line in dump(path) if line.startswith("CREATE")} for path in ("lab.db", "old.db"))
    assert old == new


def test_wrong_abbreviations_and_shapes_are_mended_in_older_files(empty):
    shutil.copy(FIXTURES / "format-1.db", "lab.db")
    wrong = [
        ("amine", "NOESMJBODNBEAM-UHFFFAOYSA-N", "TAPPy"),
        ("amine", "XQZATXQFEOWOEV-UHFFFAOYSA-N", "mine"),
    ]
    with closing(sqlite3.connect("lab.db")) as db:
        for position, (role, key, short) in enumerate(wrong, 6):
            row = (role, position, key, short)
            db.execute(
                "INSERT INTO monomers VALUES (?, ?, 'NN', ?, '', ?, 'amine', 4, 'rectangular', 1, '')", row
            )
        db.execute("INSERT INTO id_blocks VALUES (43, 6, 2, 0, 7)")
        db.commit()
    assert [one["abbreviation"] for one in empty.json("monomers")[6:8]] == ["TAP-pyridine", "mine"]
    assert empty.json("record", 52, 5)["net"] == "kgm"  # DBCTA with terephthalaldehyde


def test_the_mended_monomers_are_as_a_new_campaign_has_them():
    library = {
        (found := read_monomer(entry.smiles)).key: (entry.abbreviation, found.shape)
        for entry in builtin_monomers()
    }
    assert {key: library[key][0] for key in schema.RENAMED} == {k: v[1] for k, v in schema.RENAMED.items()}
    assert {key: library[key][1] for key in schema.RESHAPED} == schema.RESHAPED
