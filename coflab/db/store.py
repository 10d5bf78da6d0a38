"""Reading and appending rows and records, inside a transaction that `CampaignFile` opened."""

import json
import sqlite3
import zlib
from collections.abc import Callable, Iterable, Sequence
from dataclasses import fields
from datetime import UTC, datetime
from functools import cache, partial
from operator import attrgetter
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

Row = TypeVar("Row", bound=tuple[Any, ...])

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
_DATACLASS_COLUMNS: dict[str, Any] = {
    "assay": Assay,
    "recipe": Recipe,
    "conditions": Conditions,
    "fit": TaucChoice,
}  # Stored as JSON too.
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


class Store:
    """The tables of one campaign. Rows can be read and appended, but never changed or deleted."""

    def __init__(self, db: sqlite3.Connection) -> None:
        self._db = db

    def read(self, kind: type[Row]) -> list[Row]:
        """Return every row of the table that holds `kind`, oldest first."""
        row_type: Any = kind
        found = self._select(_TABLES[kind], row_type._fields)
        return [row_type._make(row) for row in _recode(found, row_type._fields, _loads)]

    def append(self, new: Sequence[tuple[Any, ...]]) -> None:
        """Append rows of one kind."""
        if new:
            row_type: Any = type(new[0])
            self._insert(_TABLES[row_type], row_type._fields, _recode(new, row_type._fields, _dumps))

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
        return [Conditions(*row) for row in self._select("standards", _CONDITIONS)]

    def set_standard(self, conditions: Conditions, change: int) -> None:
        """Make these the standard conditions from now on."""
        self._insert("standards", [*_CONDITIONS, "change"], [(*_condition_cells(conditions), change)])

    def records(self) -> list[Record]:
        """Return every version of every record, oldest first."""
        samples = self._samples()
        shared_conditions = cache(Conditions)  # Most rows have the same conditions.
        columns = ["kind", "sample", *_CONDITIONS, *_RECORD_COLUMNS]
        records = []
        for kind, sample_id, *cells in self._select("records", columns):
            stored = dict(zip(_RECORD_COLUMNS, cells[len(_CONDITIONS) :], strict=True))
            stored["sample"] = samples[sample_id]
            stored["conditions"] = shared_conditions(*cells[: len(_CONDITIONS)])
            records.append(_decode_record(kind, stored))
        return records

    def append_records(self, records: Sequence[Record], change: int) -> None:
        """Append records, or new versions of them, together with any samples that are new."""
        sample_ids = {sample: number for number, sample in self._samples().items()}
        known = len(sample_ids)
        for record in records:
            sample_ids.setdefault(record.sample, len(sample_ids) + 1)
        new_samples = [(number, *sample) for sample, number in sample_ids.items() if number > known]
        self._insert("samples", ["id", *Sample._fields], new_samples)
        encoded = [_encode_record(record, sample_ids[record.sample], change) for record in records]
        self._insert("records", ["kind", "sample", *_CONDITIONS, *_RECORD_COLUMNS], encoded)

    def curve(self, digest: str) -> Curve:
        """Return the points of the scans that have this digest."""
        (points,) = self._db.execute("SELECT points FROM curves WHERE digest = ?", [digest]).fetchone()
        return Curve(*np.array(json.loads(zlib.decompress(points))))

    def add_curve(self, curve: Curve) -> None:
        """Store a scan's points, unless the very same are stored already."""
        if not self._count("curves", "digest = ?", [curve.digest]):
            points = zlib.compress(json.dumps(np.array(curve).tolist()).encode())
            self._insert("curves", ["digest", "points"], [(curve.digest, points)])

    def _samples(self) -> dict[int, Sample]:
        return {row[0]: Sample(*row[1:]) for row in self._select("samples", ["id", *Sample._fields])}

    def _count(self, table: str, where: str = "TRUE", parameters: Sequence[object] = ()) -> int:
        return self._db.execute(f"SELECT count(*) FROM {table} WHERE {where}", parameters).fetchone()[0]

    def _select(self, table: str, columns: Sequence[str]) -> list[tuple[Any, ...]]:
        return self._db.execute(f"SELECT {_quoted(columns)} FROM {table} ORDER BY rowid").fetchall()

    def _insert(self, table: str, columns: Sequence[str], values: Iterable[Sequence[Any]]) -> None:
        """Insert rows with one statement."""
        # sqlite3 binds None and bool several times slower than other values, and records are mostly those.
        filled = {
            name: map(int, cells) if isinstance(cells[0], bool) else cells
            for name, cells in zip(columns, zip(*values, strict=True), strict=False)
            if cells.count(None) < len(cells)
        }
        if filled:
            statement = (
                f"INSERT INTO {table} ({_quoted(list(filled))}) VALUES ({', '.join('?' * len(filled))})"
            )
            self._db.executemany(statement, zip(*filled.values(), strict=True))


def _encode_record(record: Record, sample_id: int, change: int) -> Sequence[object]:
    """Return a record's row: its kind, its sample, its conditions and then `_RECORD_COLUMNS`."""
    cells = {name: getattr(record, name, blank) for name, blank in _RECORD_COLUMNS.items()}
    cells["change"] = change
    for name in ("assay", "recipe", "fit"):
        if cells[name]:
            cells[name] = _dumps(name, cells[name])
    return record.kind, sample_id, *_condition_cells(record.conditions), *cells.values()


def _decode_record(kind: str, stored: dict[str, Any]) -> Record:
    """Build a record from those of the `stored` cells that its kind has fields for."""
    for name in ("assay", "recipe", "fit"):
        if stored[name]:
            stored[name] = _loads(name, stored[name])
    stored["chemical"] = kind == "failure"
    record_type = _RECORD_TYPES[kind]
    values = {
        name: bool(stored[name]) if name in _BOOLEAN_COLUMNS else stored[name]
        for name in record_type.__dataclass_fields__
    }
    return record_type(**values)


def _quoted(columns: Sequence[str]) -> str:
    # Brackets, because SQLite reads an unknown name in double quotes as a string.
    return ", ".join(f"[{column}]" for column in columns)


def _dumps(column: str, value: object) -> str:
    return json.dumps(value, default=vars)


def _loads(column: str, stored: str) -> Any:
    value = json.loads(stored)
    if value is None or column not in _DATACLASS_COLUMNS:
        return value
    return _DATACLASS_COLUMNS[column](
        **{key: tuple(item) if isinstance(item, list) else item for key, item in value.items()}
    )


def _recode(
    found: Iterable[Sequence[Any]], columns: Sequence[str], convert_json: Callable[[str, Any], Any]
) -> Iterable[Sequence[Any]]:
    """Pass the JSON columns of each row through `convert_json`, and make booleans, which SQLite lacks."""
    converters: dict[str, Callable[[Any], Any]] = {}
    for column in columns:
        if column in _JSON_COLUMNS:
            converters[column] = partial(convert_json, column)
        elif column in _BOOLEAN_COLUMNS:
            converters[column] = bool
    if not converters:
        return found
    return (
        [
            converters[column](cell) if column in converters else cell
            for column, cell in zip(columns, row, strict=True)
        ]
        for row in found
    )
