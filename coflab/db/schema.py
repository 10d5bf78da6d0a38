"""The tables of a campaign file, and the migrations that bring older formats up to date."""

from __future__ import annotations

import json
import sqlite3
from collections.abc import Callable
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from sqlite_utils import Database

APPLICATION_ID = 0x434F464C  # "COFL": tells our files from other SQLite files.

_CONDITIONS = """agent TEXT, agent_fraction REAL, o2_fraction REAL, ph REAL, light TEXT, loading REAL,
        agent_molarity REAL, co2_fraction REAL, cocatalyst TEXT, cocatalyst_wt REAL, water TEXT, other TEXT"""
_CHANGE = "change INTEGER NOT NULL REFERENCES changes"

TABLES = {
    "changes": """
        id INTEGER PRIMARY KEY, at TEXT NOT NULL, who TEXT NOT NULL,
        action TEXT NOT NULL, what TEXT NOT NULL, why TEXT NOT NULL""",
    "campaign": """
        identity TEXT NOT NULL,
        library TEXT NOT NULL CHECK (library IN ('built-in', 'own', 'pool')),
        simulated INTEGER NOT NULL""",
    "objectives": """
        name TEXT NOT NULL, unit TEXT NOT NULL, maximize INTEGER NOT NULL, at_least REAL, at_most REAL,
        removed INTEGER NOT NULL DEFAULT 0""",
    "reactions": "name TEXT NOT NULL, product TEXT NOT NULL, electrons REAL, molar_mass REAL",
    "parameters": "name TEXT NOT NULL, kind TEXT NOT NULL, low REAL, high REAL",
    "linkages": "name TEXT NOT NULL, searched INTEGER NOT NULL DEFAULT 1",
    "monomers": """
        role TEXT NOT NULL, position INTEGER NOT NULL, smiles TEXT NOT NULL, key TEXT NOT NULL,
        name TEXT NOT NULL, abbreviation TEXT NOT NULL, kind TEXT NOT NULL, groups INTEGER NOT NULL,
        shape TEXT NOT NULL, mass REAL, usage TEXT NOT NULL,
        PRIMARY KEY (role, position)""",
    "blocks": "first INTEGER PRIMARY KEY, route TEXT NOT NULL, choices TEXT NOT NULL, ratio TEXT NOT NULL",
    "names": "kind TEXT NOT NULL, name TEXT NOT NULL, subject TEXT NOT NULL",
    "pool_rows": """
        number INTEGER PRIMARY KEY, id TEXT NOT NULL UNIQUE, parts TEXT NOT NULL,
        availability REAL NOT NULL""",
    "standards": f"{_CONDITIONS}, {_CHANGE}",
    "rounds": f"""
        number INTEGER PRIMARY KEY, seed INTEGER NOT NULL, settings TEXT NOT NULL,
        versions TEXT NOT NULL, model TEXT NOT NULL, {_CHANGE}""",
    "proposals": f"""
        id INTEGER PRIMARY KEY, round INTEGER NOT NULL, candidate INTEGER NOT NULL, own INTEGER NOT NULL,
        predicted REAL, low REAL, high REAL, availability REAL NOT NULL, reason TEXT NOT NULL,
        memo TEXT NOT NULL, {_CHANGE}""",
    "cancellations": f"proposal INTEGER PRIMARY KEY REFERENCES proposals, {_CHANGE}",
    "retries": f"candidate INTEGER NOT NULL, {_CHANGE}",
    "tasks": f"""
        id INTEGER PRIMARY KEY, round INTEGER NOT NULL, candidate INTEGER NOT NULL, sample TEXT NOT NULL,
        kind TEXT NOT NULL, conditions TEXT NOT NULL, recipe TEXT NOT NULL,
        predicted REAL, low REAL, high REAL, reason TEXT NOT NULL, {_CHANGE}""",
    "dropped_tasks": f"task INTEGER PRIMARY KEY REFERENCES tasks, {_CHANGE}",
    "tiers": f"""
        name TEXT NOT NULL, cost REAL NOT NULL, unit TEXT NOT NULL, removed INTEGER NOT NULL, {_CHANGE}""",
    "quick_proposals": f"""
        id INTEGER PRIMARY KEY, round INTEGER NOT NULL, candidate INTEGER NOT NULL, tier TEXT NOT NULL,
        reason TEXT NOT NULL, {_CHANGE}""",
    "dropped_tests": f"test INTEGER PRIMARY KEY REFERENCES quick_proposals, {_CHANGE}",
    "plates": f"""
        number INTEGER NOT NULL, tier TEXT NOT NULL, format TEXT NOT NULL, seed INTEGER NOT NULL,
        scale REAL NOT NULL, scale_unit TEXT NOT NULL, millimolar REAL NOT NULL, removed INTEGER NOT NULL,
        {_CHANGE}""",
    "wells": """
        plate INTEGER NOT NULL, well TEXT NOT NULL, role TEXT NOT NULL, candidate INTEGER,
        proposal INTEGER REFERENCES quick_proposals""",
    "well_readings": """
        plate INTEGER NOT NULL, well TEXT NOT NULL, record INTEGER, reading REAL, dilution REAL NOT NULL,
        working TEXT NOT NULL""",
    "claims": f"candidate INTEGER NOT NULL, owner TEXT NOT NULL, {_CHANGE}",
    "plans": f"experiments INTEGER, {_CHANGE}",
    "submissions": "key TEXT NOT NULL UNIQUE",
    "variations": f"name TEXT NOT NULL, words TEXT NOT NULL, {_CHANGE}",
    "house_recipes": f"linkage TEXT NOT NULL, name TEXT NOT NULL, recipe TEXT NOT NULL, {_CHANGE}",
    "calibrations": f"""
        name TEXT NOT NULL, wavelength REAL, slope REAL NOT NULL, intercept REAL NOT NULL,
        points TEXT NOT NULL, {_CHANGE}""",
    "samples": """
        id INTEGER PRIMARY KEY, candidate INTEGER, name TEXT NOT NULL, source TEXT NOT NULL,
        doi TEXT NOT NULL, structure TEXT NOT NULL, amine TEXT NOT NULL, aldehyde TEXT NOT NULL,
        unit TEXT NOT NULL""",
    # OR, because SQLite would build a table for IN on every row of a long import.
    "records": f"""
        id INTEGER PRIMARY KEY, number INTEGER NOT NULL, sample INTEGER NOT NULL REFERENCES samples,
        {_CONDITIONS},
        kind TEXT NOT NULL CHECK (
            kind = 'rate' OR kind = 'bands' OR kind = 'failure' OR kind = 'mishap' OR kind = 'property'
            OR kind = 'synthesis' OR kind = 'quick' OR kind = 'pxrd' OR kind = 'uvvis'),
        value REAL CHECK (kind = 'quick' OR (value IS NOT NULL) = (kind = 'rate' OR kind = 'property')),
        error REAL, tier TEXT, curve TEXT, file TEXT, result INTEGER, fit TEXT,
        quantity TEXT, unit TEXT, wavelength REAL, recipe TEXT, grade INTEGER,
        bound TEXT CHECK (bound = '<'), cycle INTEGER NOT NULL, assay TEXT,
        cb REAL, vb REAL, gap REAL, computed INTEGER NOT NULL, reason TEXT NOT NULL, note TEXT NOT NULL,
        date TEXT NOT NULL DEFAULT '',
        made_by TEXT NOT NULL, round INTEGER NOT NULL, proposal INTEGER REFERENCES proposals,
        standard INTEGER NOT NULL, retracted INTEGER NOT NULL, {_CHANGE}""",
    # The points of a scan, as zlib-compressed JSON. They are apart, so that a snapshot need not read them.
    "curves": "digest TEXT NOT NULL UNIQUE, points BLOB NOT NULL",
    "confirmations": f"record INTEGER NOT NULL, value REAL NOT NULL, {_CHANGE}",
    "sheet_rows": "sheet TEXT NOT NULL, key TEXT NOT NULL, record INTEGER NOT NULL",
    "sheet_answers": "sheet TEXT NOT NULL, answers TEXT NOT NULL, rows TEXT NOT NULL DEFAULT '[]'",
    "exclusions": f"""
        kind TEXT NOT NULL CHECK (kind IN ('candidate', 'monomer', 'substructure')),
        subject TEXT NOT NULL, lifted INTEGER NOT NULL, {_CHANGE}""",
    "rule_switches": f"rule TEXT NOT NULL, active INTEGER NOT NULL, {_CHANGE}",
    "stock": f"""
        monomer TEXT NOT NULL, status TEXT NOT NULL CHECK (status IN ('shelf', 'buy', 'make', 'unavailable')),
        price REAL, lead_days REAL, note TEXT NOT NULL, {_CHANGE},
        earlier_status INTEGER, removed INTEGER NOT NULL DEFAULT 0""",
}

# What else makes a row unique, besides its rowid.
_UNIQUE = {
    "monomers": ("role", "position"),
    "pool_rows": ("id",),
    "submissions": ("key",),
    "curves": ("digest",),
}


# Abbreviations that format 2 changed, by InChIKey. In papers, the old one means another compound.
RENAMED = {
    "NOESMJBODNBEAM-UHFFFAOYSA-N": ("TAPPy", "TAP-pyridine"),
    "JDSHMPZPIAZGSV-UHFFFAOYSA-N": ("Tt", "Melamine"),
    "RPHKINMPYFJSCF-UHFFFAOYSA-N": ("TAB", "Ph-(NH2)3"),
    "JLNAABCOOXPFPR-UHFFFAOYSA-N": ("BPTA", "BP-(PhNH2)4"),
    "XKJBXSCILQAQMW-UHFFFAOYSA-N": ("TTF-TA", "TTF-NH2"),
    "YBRVSVVVWCFQMG-UHFFFAOYSA-N": ("MDA", "4,4'-MDA"),
    "XPAQFJJCWGSXGJ-UHFFFAOYSA-N": ("DABA", "DABAN"),
    "WDVSHHCDHLJJJR-UHFFFAOYSA-N": ("Acr", "Proflavine"),
    "CPNAVTYCORRLMH-UHFFFAOYSA-N": ("DPP", "DA-phenanthridine"),
    "PKWIYNIDEDLDCJ-UHFFFAOYSA-N": ("DAT", "DA-triazole"),
    "JVODNHZESHSUJN-UHFFFAOYSA-N": ("BT-DA", "BT-(PhNH2)2"),
    "UCTJKKQHECFBMA-UHFFFAOYSA-N": ("TFPPy", "TFP-pyridine"),
    "HHWUZMJLDIFWBD-UHFFFAOYSA-N": ("TFPP", "TFP-phosphine"),
    "GWMVJHHSKAJGSW-UHFFFAOYSA-N": ("BPTCA", "BP-(CHO)3"),
    "NAAGEIPGMZPBFY-UHFFFAOYSA-N": ("BTA", "BP-(CHO)4"),
    "YGHMZQVOFVDADV-UHFFFAOYSA-N": ("TPDA", "TerPh-(CHO)2"),
    "FKXMXNDETYDIBZ-UHFFFAOYSA-N": ("BDBA", "Diyne-(PhCHO)2"),
    "RXAXZMANGDHIJX-UHFFFAOYSA-N": ("BTDA", "2TDA"),
}
# Shapes that format 2 changed, because the old one gave a wrong net.
RESHAPED = {
    "XDTZQQXBFDIDSL-UHFFFAOYSA-N": "oblong",
    "LVPYYSKDNVAARK-UHFFFAOYSA-N": "rectangular",
    "XKJBXSCILQAQMW-UHFFFAOYSA-N": "oblong",
    "XQZATXQFEOWOEV-UHFFFAOYSA-N": "rhombic",
    "ZGLHKEJAGHMUHR-UHFFFAOYSA-N": "oblong",
    "YMUHRYZFAYRYCD-UHFFFAOYSA-N": "oblong",
    "RLELZGCAYDJDTI-UHFFFAOYSA-N": "oblong",
    "KNSVRJTTXGBOJR-UHFFFAOYSA-N": "rectangular",
    "HPVDCPGIWARHER-UHFFFAOYSA-N": "rectangular",
    "IUQFLKMWSWBJHE-UHFFFAOYSA-N": "other",
    "MYFMYUMBJOVSJX-UHFFFAOYSA-N": "linear",
    "LMMDAVGBDHGOCP-UHFFFAOYSA-N": "linear",
    "RXAXZMANGDHIJX-UHFFFAOYSA-N": "linear",
    "ORANPXFOQQUFFY-UHFFFAOYSA-N": "linear",
}


def format_version() -> int:
    """Return the number of the format that this coflab writes."""
    return len(MIGRATIONS) + 1


def create(db: sqlite3.Connection) -> None:
    """Create every table in an empty database, and mark the file as a campaign of today's format."""
    for table, columns in TABLES.items():
        db.execute(f"CREATE TABLE {table} ({columns})")
        protect(db, table)
    db.execute(f"PRAGMA application_id = {APPLICATION_ID}")
    db.execute(f"PRAGMA user_version = {format_version()}")


def protect(db: sqlite3.Connection | Database, table: str) -> None:
    """Make `table` append-only, so that neither we nor a database browser can lose a row."""
    keys: list[tuple[str, ...]] = [("rowid",)]
    if table in _UNIQUE:
        keys.append(_UNIQUE[table])
    taken = " OR ".join(
        f"EXISTS (SELECT 1 FROM {table} WHERE {' AND '.join(f'{column} = NEW.{column}' for column in key)})"
        for key in keys
    )
    # INSERT OR REPLACE deletes the row in its way without firing a DELETE trigger.
    triggers = {"update": ("UPDATE", ""), "delete": ("DELETE", ""), "replace": ("INSERT", f"WHEN {taken} ")}
    for name, (event, when) in triggers.items():
        db.execute(
            f"CREATE TRIGGER IF NOT EXISTS {table}_no_{name} BEFORE {event} ON {table} {when}"
            "BEGIN SELECT RAISE(ABORT, 'a campaign is append-only: use lab amend or lab retract'); END"
        )


def migrate(connection: sqlite3.Connection, version: int) -> None:
    """Bring a file of format `version` up to today's, inside the caller's transaction."""
    from sqlite_utils import Database  # It loads pandas, and only migrations need it.

    db = Database(connection, execute_plugins=False)
    for step in MIGRATIONS[version - 1 :]:
        step(db)
    db.execute(f"PRAGMA user_version = {format_version()}")


def _to_format_2(db: Database) -> None:
    """Split the campaign's one row into tables, and correct some built-in monomers."""
    setup = next(db["campaign"].rows)
    db["campaign"].drop()
    for table, rows in _format_2_rows(**setup).items():
        db.execute(f"CREATE TABLE {table} ({TABLES[table]})")
        db.table(table).insert_all(dict(zip(db[table].columns_dict, row, strict=False)) for row in rows)
    db.execute("DROP TRIGGER IF EXISTS monomers_no_update")
    for key, (old, new) in RENAMED.items():
        db.execute("UPDATE monomers SET abbreviation = ? WHERE key = ? AND abbreviation = ?", (new, key, old))
    for key, shape in RESHAPED.items():
        db.execute("UPDATE monomers SET shape = ? WHERE key = ? AND shape != ''", (shape, key))
    for table in TABLES.keys() & set(db.table_names()):
        protect(db, table)


def _format_2_rows(
    identity: str, library: str, maximize: int, simulated: int, roles: str, numeric: str
) -> dict[str, list[tuple[object, ...]]]:
    """Return the rows of each table that format 2 added, from the one row that described a campaign."""
    if library == "pool":
        objective = ("value", "", maximize)
        conditions, linkages = [], []
    else:
        objective = ("rate", "µmol h⁻¹ g⁻¹", maximize)
        conditions = ["agent", "agent_fraction", "o2_fraction", "ph", "light", "loading"]
        linkages = ["imine", "β-ketoenamine", "hydrazone", "azine"]
    parameters = {"molecule": json.loads(roles), "number": json.loads(numeric), "condition": conditions}
    return {
        "campaign": [(identity, library, simulated)],
        "objectives": [objective],
        "parameters": [(name, kind) for kind, names in parameters.items() for name in names],
        "linkages": [(name,) for name in linkages],
        "sheet_answers": [],
    }


def _to_format_3(db: Database) -> None:
    """Replace the rectangles of imines by blocks that any linkage can use, and add names."""
    tables = {
        "blocks": [_format_3_block(**row) for row in db["id_blocks"].rows],
        "linkages": list(db["linkages"].rows),
        "names": [],
    }
    for table in ("id_blocks", "linkages"):
        db[table].drop()
    for table, rows in tables.items():
        db.execute(f"CREATE TABLE {table} ({TABLES[table]})")
        db.table(table).insert_all(rows)
        protect(db, table)


def _format_3_block(
    first: int, amine_start: int, amines: int, aldehyde_start: int, aldehydes: int
) -> dict[str, object]:
    """Return the row of `blocks` for a rectangle of amines × aldehydes, with its monomers listed by id."""
    choices = [
        [f"{letter}{position + 1}" for position in range(start, start + count)]
        for letter, start, count in (("A", amine_start, amines), ("B", aldehyde_start, aldehydes))
    ]
    return {"first": first, "route": "imine", "choices": json.dumps(choices), "ratio": "[]"}


def _extend_tables(db: Database) -> None:
    """Create the tables that the file lacks, and rebuild those that have since gained a column or a value.

    A table that others refer to cannot be rebuilt like this, because SQLite would follow its renaming.
    """
    for table, definition in TABLES.items():
        statement = f"CREATE TABLE {table} ({definition})"
        if not db[table].exists():
            db.execute(statement)
        elif db[table].schema.split() != statement.split():
            columns = ", ".join(f"[{column}]" for column in db[table].columns_dict)
            db.execute(f"ALTER TABLE {table} RENAME TO old")
            db.execute(statement)
            db.execute(f"INSERT INTO {table} ({columns}) SELECT {columns} FROM old ORDER BY rowid")
            db.execute("DROP TABLE old")
        protect(db, table)


# MIGRATIONS[i] turns format i + 1 into format i + 2, inside one transaction. A step that rebuilds a table
# must call `protect` again, because sqlite-utils' transform() drops triggers.
MIGRATIONS: list[Callable[[Database], None]] = [
    _to_format_2,
    _to_format_3,
    _extend_tables,
    _extend_tables,
    _extend_tables,
]
