"""Reading and appending rows and records, inside a transaction that `CampaignFile` opened."""

import json
import sqlite3
import zlib
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import fields
from datetime import UTC, datetime
from functools import cache, partial
from itertools import chain, starmap
from operator import attrgetter, itemgetter
from typing import Any, TypeVar

import numpy as np

from coflab.db import rows
from coflab.domain.conditions import Conditions
from coflab.domain.curves import Curve
from coflab.domain.raw_assay import Assay
from coflab.domain.recipes import Recipe
from coflab.domain.records import (
    BandEdges,
    FailedSynthesis,
    Measurement,
    PowderPattern,
    Property,
    QuickTest,
    Record,
    Sample,
    Spectrum,
    Synthesis,
)
from coflab.domain.tauc import TaucChoice

T = TypeVar("T")
Row = TypeVar("Row", bound=tuple[Any, ...])
Cells = list[tuple[Any, ...]]  # Rows as SQLite gives them.

_TABLES: dict[Any, str] = {
    rows.Setup: "campaign",
    rows.Objective: "objectives",
    rows.Parameter: "parameters",
    rows.Linkage: "linkages",
    rows.Change: "changes",
    rows.Monomer: "monomers",
    rows.Block: "blocks",
    rows.Name: "names",
    rows.PoolRow: "pool_rows",
    rows.Round: "rounds",
    rows.Proposal: "proposals",
    rows.Cancellation: "cancellations",
    rows.Retry: "retries",
    rows.Confirmation: "confirmations",
    rows.SheetRow: "sheet_rows",
    rows.SheetAnswers: "sheet_answers",
    rows.Exclusion: "exclusions",
    rows.RuleSwitch: "rule_switches",
    rows.Stock: "stock",
    rows.ReactionRow: "reactions",
    rows.Task: "tasks",
    rows.DroppedTask: "dropped_tasks",
    rows.Tier: "tiers",
    rows.QuickProposal: "quick_proposals",
    rows.DroppedTest: "dropped_tests",
    rows.Plate: "plates",
    rows.Well: "wells",
    rows.WellReading: "well_readings",
    rows.Claim: "claims",
    rows.ExperimentPlan: "plans",
    rows.Submission: "submissions",
    rows.Variation: "variations",
    rows.HouseRecipe: "house_recipes",
    rows.Calibration: "calibrations",
}
# The columns that hold a dataclass, which is stored as JSON.
_DATACLASS_COLUMNS: dict[str, Any] = {
    "assay": Assay,
    "recipe": Recipe,
    "conditions": Conditions,
    "fit": TaucChoice,
}
_JSON_COLUMNS = {"parts", "versions", "memo", "choices", "ratio", "words", "points", *_DATACLASS_COLUMNS}
_BOOLEAN_COLUMNS = {
    "active",
    "maximize",
    "simulated",
    "own",
    "lifted",
    "computed",
    "standard",
    "retracted",
    "searched",
    "removed",
}
_CONDITIONS = [field.name for field in fields(Conditions)]
_condition_cells = attrgetter(*_CONDITIONS)
# All kinds of record share one table. These are its other columns, with what a kind that lacks one stores.
_RECORD_COLUMNS: dict[str, Any] = {
    **dict.fromkeys(["number", "value", "error", "bound", "assay", "cb", "vb", "gap", "note", "made_by"]),
    **dict.fromkeys(
        [
            "round",
            "proposal",
            "retracted",
            "change",
            "quantity",
            "unit",
            "wavelength",
            "recipe",
            "grade",
            "tier",
        ]
    ),
    **dict.fromkeys(["curve", "file", "result", "fit"]),
    **{"cycle": 1, "computed": False, "reason": "", "standard": False, "date": ""},
}
_RECORD_ROW = ["kind", "sample", *_CONDITIONS, *_RECORD_COLUMNS]
_RECORD_TYPES: dict[str, Any] = {
    "rate": Measurement,
    "bands": BandEdges,
    "property": Property,
    "synthesis": Synthesis,
    "quick": QuickTest,
    "pxrd": PowderPattern,
    "uvvis": Spectrum,
    "failure": FailedSynthesis,
    "mishap": FailedSynthesis,
}


# The tables that grow with every result, and that every snapshot needs.
_KEPT_TABLES = ("changes", "proposals", "samples", "records")


class ReadSoFar(dict[str, list[Any]]):
    """The decoded rows of some tables of one file. Tables only grow, so no row needs to be read twice."""

    def __reduce__(self) -> tuple[Any, ...]:
        """Pickle as empty, since another process reads its own."""
        return ReadSoFar, ()


class Store:
    """The tables of one campaign. Rows can be read and appended, but never changed or deleted."""

    def __init__(self, db: sqlite3.Connection, so_far: ReadSoFar | None = None) -> None:
        self._db = db
        self._so_far = ReadSoFar() if so_far is None else so_far

    def read(self, kind: type[Row]) -> list[Row]:
        """Return every row of the table that holds `kind`, oldest first."""
        row_type: Any = kind
        columns = row_type._fields
        return self._read(
            _TABLES[kind], columns, lambda new: map(row_type._make, _recode(new, columns, _loads))
        )

    def append(self, new: Iterable[tuple[Any, ...]]) -> None:
        """Append rows of one kind."""
        remaining = iter(new)
        if first := next(remaining, None):
            row_type: Any = type(first)
            encoded = _recode(chain([first], remaining), row_type._fields, _dumps)
            self._insert_rows(_TABLES[row_type], row_type._fields, encoded)

    def count(self, kind: type[Row]) -> int:
        """Return the number of rows in the table that holds `kind`."""
        return self._count(_TABLES[kind])

    def has(self, submission: rows.Submission) -> bool:
        """Return whether this form has been stored already."""
        return bool(self._count("submissions", "key = ?", submission))

    def revision(self) -> int:
        """Return a number that rises with every change that a model or a batch depends on."""
        return self._count("changes", "action != 'claim'")

    def log(self, who: str, action: str, what: str, why: str = "") -> int:
        """Note a change, and return the id that its rows refer to."""
        now = datetime.now(UTC).isoformat(timespec="seconds")
        change = rows.Change(
            id=self.count(rows.Change) + 1, at=now, who=who, action=action, what=what, why=why
        )
        self.append([change])
        return change.id

    def standards(self) -> list[Conditions]:
        """Return every set of standard conditions that the campaign has had, with today's last."""
        return self._read("standards", _CONDITIONS, partial(starmap, Conditions))

    def set_standard(self, conditions: Conditions, change: int) -> None:
        """Make these the standard conditions from now on."""
        self._insert_rows("standards", [*_CONDITIONS, "change"], [(*_condition_cells(conditions), change)])

    def records(self) -> list[Record]:
        """Return every version of every record, oldest first."""
        return self._read("records", _RECORD_ROW, self._decode_records)

    def append_records(self, records: Sequence[Record], change: int) -> None:
        """Append records, or new versions of them, together with any samples that are new."""
        sample_ids = {sample: number for number, sample in self._samples().items()}
        known = len(sample_ids)
        for record in records:
            sample_ids.setdefault(record.sample, len(sample_ids) + 1)
        new_samples = ((number, *sample) for sample, number in sample_ids.items() if number > known)
        self._insert_rows("samples", ["id", *Sample._fields], new_samples)
        if columns := _record_columns(records, sample_ids, change):
            self._insert_rows("records", list(columns), zip(*columns.values(), strict=True))

    def curve(self, digest: str) -> Curve:
        """Return the points of the scans that have this digest."""
        (points,) = self._db.execute("SELECT points FROM curves WHERE digest = ?", [digest]).fetchone()
        return Curve(*np.array(json.loads(zlib.decompress(points))))

    def add_curve(self, curve: Curve) -> None:
        """Store a scan's points, unless the very same are stored already."""
        if not self._count("curves", "digest = ?", [curve.digest]):
            points = zlib.compress(json.dumps(np.array(curve).tolist()).encode())
            self._insert_rows("curves", ["digest", "points"], [(curve.digest, points)])

    def _samples(self) -> dict[int, Sample]:
        def decode(new: Cells) -> list[tuple[int, Sample]]:
            return [(row[0], Sample._make(row[1:])) for row in new]

        return dict(self._read("samples", ["id", *Sample._fields], decode))

    def _decode_records(self, new: Cells) -> Iterator[Record]:
        samples = self._samples()
        shared_conditions = cache(Conditions)  # Most rows have the same conditions.
        for row in new:
            kind, sample_id = row[:2]
            conditions = shared_conditions(*row[2 : 2 + len(_CONDITIONS)])
            yield _decoder(kind)(row, samples[sample_id], conditions)

    def _count(self, table: str, where: str = "TRUE", parameters: Sequence[object] = ()) -> int:
        return self._db.execute(f"SELECT count(*) FROM {table} WHERE {where}", parameters).fetchone()[0]

    def _read(self, table: str, columns: Sequence[str], decode: Callable[[Cells], Iterable[T]]) -> list[T]:
        """Return a whole table, oldest row first. Only rows that were not read before go to `decode`."""
        known = self._so_far.get(table, [])
        query = f"SELECT {_quoted(columns)} FROM {table} ORDER BY rowid LIMIT -1 OFFSET ?"
        new = self._db.execute(query, [len(known)]).fetchall()
        found = known
        if new:
            found = [*known, *decode(new)]
        # What this transaction has written may yet be undone.
        if table in _KEPT_TABLES and not self._db.total_changes:
            self._so_far[table] = found
        return list(found)

    def _insert_rows(self, table: str, columns: Sequence[str], new: Iterable[Sequence[Any]]) -> None:
        marks = ", ".join("?" * len(columns))
        self._db.executemany(f"INSERT INTO {table} ({_quoted(columns)}) VALUES ({marks})", new)


def _record_columns(
    records: Sequence[Record], sample_ids: Mapping[Sample, int], change: int
) -> dict[str, Iterable[Any]]:
    """Return the cells of these records, column by column, without the columns that they all leave empty.

    sqlite3 binds None and bool several times slower than other values, and records are mostly those.
    """
    held = {field.name for kind in set(map(type, records)) for field in fields(kind)}
    columns: dict[str, list[Any]] = {}
    for name, blank in _RECORD_COLUMNS.items():
        if name in held:
            columns[name] = [getattr(record, name, blank) for record in records]
        elif blank is not None:
            columns[name] = [blank] * len(records)
    for name in _JSON_COLUMNS.intersection(columns):
        columns[name] = [_dumps(name, cell) if cell else cell for cell in columns[name]]
    conditions = [record.conditions for record in records]
    columns |= {name: list(map(attrgetter(name), conditions)) for name in _CONDITIONS}
    columns["kind"] = [record.kind for record in records]
    columns["sample"] = [sample_ids[record.sample] for record in records]
    columns["change"] = [change] * len(records)
    filled: dict[str, Iterable[Any]] = {
        name: cells for name, cells in columns.items() if cells.count(None) < len(cells)
    }
    for name in _BOOLEAN_COLUMNS.intersection(filled):
        filled[name] = map(int, filled[name])
    return filled


@cache
def _decoder(kind: str) -> Callable[[Sequence[Any], Sample, Conditions], Record]:
    """Return the function that builds a record of this kind from the cells that it has fields for."""
    record_type = _RECORD_TYPES[kind]
    names = [field.name for field in fields(record_type) if field.name in _RECORD_COLUMNS]
    own_cells = itemgetter(*map(_RECORD_ROW.index, names))
    flags = _BOOLEAN_COLUMNS.intersection(names)
    as_json = _JSON_COLUMNS.intersection(names)
    implied = {}
    if record_type is FailedSynthesis:
        implied["chemical"] = kind == "failure"

    def decode(row: Sequence[Any], sample: Sample, conditions: Conditions) -> Record:
        values = dict(zip(names, own_cells(row), strict=True))
        for name in flags:
            values[name] = bool(values[name])
        for name in as_json:
            if values[name]:
                values[name] = _loads(name, values[name])
        return record_type(sample=sample, conditions=conditions, **values, **implied)

    return decode


def _quoted(columns: Sequence[str]) -> str:
    # Brackets, because SQLite reads an unknown name in double quotes as a string.
    return ", ".join(f"[{column}]" for column in columns)


def _dumps(column: str, value: object) -> str:
    return json.dumps(value, default=vars)


def _loads(column: str, stored: str) -> Any:
    value = json.loads(stored)
    if value is None or column not in _DATACLASS_COLUMNS:
        return value
    tuples = {key: tuple(item) for key, item in value.items() if isinstance(item, list)}  # JSON has none.
    return _DATACLASS_COLUMNS[column](**value | tuples)


def _recode(
    found: Iterable[Sequence[Any]], columns: Sequence[str], convert_json: Callable[[str, Any], Any]
) -> Iterable[Sequence[Any]]:
    """Pass the JSON columns of each row through `convert_json`, and make booleans, which SQLite lacks."""
    converters: dict[int, Callable[[Any], Any]] = {}  # By the column's place.
    for place, column in enumerate(columns):
        if column in _JSON_COLUMNS:
            converters[place] = partial(convert_json, column)
        elif column in _BOOLEAN_COLUMNS:
            converters[place] = bool
    if not converters:
        return found

    def converted(row: Sequence[Any]) -> list[Any]:
        cells = list(row)
        for place, convert in converters.items():
            cells[place] = convert(cells[place])
        return cells

    return map(converted, found)
