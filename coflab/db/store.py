"""Reads and appends, inside a transaction that `CampaignFile` opened."""

import json
from collections.abc import Iterable, Sequence
from dataclasses import fields
from datetime import UTC, datetime
from functools import cache, partial
from operator import attrgetter
from typing import Any, TypeVar

from sqlite_utils import Database

from coflab.db import rows
from coflab.domain.conditions import Conditions
from coflab.domain.raw_assay import Assay
from coflab.domain.recipes import Recipe
from coflab.domain.records import BandEdges, FailedSynthesis, Measurement, Property, Record, Sample, Synthesis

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
    rows.Claim: "claims",
    rows.Horizon: "plans",
    rows.Submission: "submissions",
    rows.Variation: "variations",
    rows.HouseRecipe: "house_recipes",
    rows.Calibration: "calibrations",
}
_VALUES: dict[str, Any] = {"assay": Assay, "recipe": Recipe, "conditions": Conditions}  # Stored as JSON too.
_JSON_COLUMNS = {"parts", "versions", "memo", "choices", "ratio", "words", "points", *_VALUES}
_FLAGS = {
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
_spread = attrgetter(*_CONDITIONS)
# All kinds of record share one table. These are its other columns, with what a kind that lacks one stores.
_RECORD: dict[str, Any] = {
    **dict.fromkeys(["number", "value", "error", "bound", "assay", "cb", "vb", "gap", "note", "made_by"]),
    **dict.fromkeys(
        ["round", "proposal", "retracted", "change", "quantity", "unit", "wavelength", "recipe", "grade"]
    ),
    **{"cycle": 1, "computed": False, "reason": "", "standard": False, "date": ""},
}
_KINDS: dict[str, Any] = {
    "rate": Measurement,
    "bands": BandEdges,
    "property": Property,
    "synthesis": Synthesis,
    "failure": FailedSynthesis,
    "mishap": FailedSynthesis,
}


class Store:
    def __init__(self, db: Database) -> None:
        self._db = db

    def read(self, kind: type[Row]) -> list[Row]:
        """Every row of the table that holds `kind`, oldest first."""
        row_type: Any = kind
        found = self._select(_TABLES[kind], row_type._fields)
        return [row_type._make(row) for row in _recode(found, row_type._fields, _loads)]

    def append(self, new: Sequence[tuple[Any, ...]]) -> None:
        """Append rows of one kind."""
        if new:
            row_type: Any = type(new[0])
            self._insert(_TABLES[row_type], row_type._fields, _recode(new, row_type._fields, _dumps))

    def count(self, kind: type[Row]) -> int:
        return self._db.table(_TABLES[kind]).count

    def has(self, submission: rows.Submission) -> bool:
        return bool(self._db.table("submissions").count_where("key = ?", submission))

    def revision(self) -> int:
        """It changes with whatever a model or a batch depends on."""
        return self._db.table("changes").count_where("action != 'claim'")

    def log(self, who: str, action: str, what: str, why: str = "") -> int:
        """Note a change, and return the id that its rows refer to."""
        now = datetime.now(UTC).isoformat(timespec="seconds")
        change = rows.Change(self.count(rows.Change) + 1, now, who, action, what, why)
        self.append([change])
        return change.id

    def standards(self) -> list[Conditions]:
        """Every standard that the campaign has had, today's last."""
        return [Conditions(*row) for row in self._select("standards", _CONDITIONS)]

    def set_standard(self, conditions: Conditions, change: int) -> None:
        self._insert("standards", [*_CONDITIONS, "change"], [(*_spread(conditions), change)])

    def records(self) -> list[Record]:
        """Every version of every record, oldest first."""
        samples, conditions = self._samples(), cache(Conditions)  # Most rows share theirs.
        found = []
        for kind, sample, *cells in self._select("records", ["kind", "sample", *_CONDITIONS, *_RECORD]):
            stored = dict(zip(_RECORD, cells[len(_CONDITIONS) :], strict=True))
            stored |= {"sample": samples[sample], "conditions": conditions(*cells[: len(_CONDITIONS)])}
            stored |= {name: _loads(name, stored[name]) for name in ("assay", "recipe") if stored[name]}
            stored["chemical"] = kind == "failure"
            names = _KINDS[kind].__dataclass_fields__
            found.append(_KINDS[kind](**{n: bool(stored[n]) if n in _FLAGS else stored[n] for n in names}))
        return found

    def append_records(self, records: Sequence[Record], change: int) -> None:
        ids = {sample: number for number, sample in self._samples().items()}
        known = len(ids)
        for record in records:
            ids.setdefault(record.sample, len(ids) + 1)
        new = [(number, *sample) for sample, number in ids.items() if number > known]
        self._insert("samples", ["id", *Sample._fields], new)

        def flat(record: Record) -> Sequence[object]:
            cells = {name: getattr(record, name, blank) for name, blank in _RECORD.items()}
            cells |= {name: _dumps(name, cells[name]) for name in ("assay", "recipe") if cells[name]}
            cells["change"] = change
            return record.kind, ids[record.sample], *_spread(record.conditions), *cells.values()

        self._insert("records", ["kind", "sample", *_CONDITIONS, *_RECORD], map(flat, records))

    def _samples(self) -> dict[int, Sample]:
        return {row[0]: Sample(*row[1:]) for row in self._select("samples", ["id", *Sample._fields])}

    def _select(self, table: str, columns: Sequence[str]) -> list[tuple[Any, ...]]:
        return self._db.execute(f"SELECT {_quoted(columns)} FROM {table} ORDER BY rowid").fetchall()

    def _insert(self, table: str, columns: Sequence[str], values: Iterable[Sequence[Any]]) -> None:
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
            self._db.conn.executemany(statement, zip(*filled.values(), strict=True))


def _quoted(columns: Sequence[str]) -> str:
    # Brackets, because SQLite reads an unknown name in double quotes as a string.
    return ", ".join(f"[{column}]" for column in columns)


def _dumps(column: str, value: object) -> str:
    return json.dumps(value, default=vars)


def _loads(column: str, stored: str) -> Any:
    value = json.loads(stored)
    if value is None or column not in _VALUES:
        return value
    return _VALUES[column](
        **{key: tuple(one) if isinstance(one, list) else one for key, one in value.items()}
    )


def _recode(found: Iterable[Sequence[Any]], columns: Sequence[str], code: Any) -> Iterable[Sequence[Any]]:
    """Pass the JSON columns through `code`. SQLite has no booleans of its own."""
    codes = [
        partial(code, column) if column in _JSON_COLUMNS else bool if column in _FLAGS else None
        for column in columns
    ]
    if not any(codes):
        return found
    return ([one(cell) if one else cell for cell, one in zip(row, codes, strict=True)] for row in found)
