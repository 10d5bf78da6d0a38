"""One result as a sheet gives it, and results that a workbook gives twice."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from math import isclose
from statistics import fmean

from coflab.domain.conditions import Conditions
from coflab.domain.occasions import is_another_run
from coflab.domain.properties import Quantity
from coflab.domain.rates import Rate
from coflab.domain.raw_assay import Assay
from coflab.domain.spelling import quoted
from coflab.errors import LabError, Line
from coflab.sheets.table.sheet import Sheet
from coflab.sheets.values.ids import cof_number
from coflab.sheets.values.outcomes import Failure
from coflab.sheets.values.potentials import Bands


@dataclass(frozen=True)
class ResultRow:
    """One result. With no rate or failure, its COF is still pending."""

    line: Line
    id: str = ""
    amine: str = ""
    aldehyde: str = ""
    monomers: tuple[str, ...] = ()  # Of any role. A cell may hold several, joined by +.
    places: tuple[int, ...] = ()  # The column of each of those cells that is filled.
    ratio: str = ""
    unit: str = ""
    linkage: str = ""
    name: str = ""
    control: str = ""  # What was run in place of a candidate, such as "blank" or "g-C3N4".
    parts: Mapping[str, str | float] = field(default_factory=dict)  # Under a pool's own columns.
    rate: Rate | None = None
    assay: Assay | None = None
    conditions: Conditions = field(default_factory=Conditions)
    sample: str = ""
    note: str = ""
    cycle: int | None = None
    failure: Failure | None = None
    bands: Bands | None = None
    properties: tuple[Quantity, ...] = ()
    recipe: str = ""
    pxrd: str = ""
    doi: str = ""
    by: str = ""
    date: str = ""
    record: int | None = None  # Its number in the campaign that exported it.


ROUNDED = 0.002  # A mean as it is usually written down.
REWORKED = 0.2  # A rate that someone worked out from the same readings in their own way.


class Restated:
    """Is shown each worksheet's rows in turn."""

    def __init__(self) -> None:
        self._earlier: dict[object, list[ResultRow]] = defaultdict(list)

    def fresh(self, sheet: Sheet, rows: list[ResultRow]) -> list[ResultRow]:
        """The rows without copies of earlier ones. Means and reworked rates are asked about."""
        if not rows or not rows[0].line.worksheet:
            return rows
        kept, copied = [], set()
        here: dict[object, list[ResultRow]] = defaultdict(list)
        for row in rows:
            # A limit or a zero may well come up twice.
            if not row.rate or row.rate.bound or not row.rate.value:
                kept.append(row)
                continue
            cof = cof_number(row.id) or row.id or row.unit
            made_of = row.amine, row.aldehyde, row.monomers, row.ratio, row.linkage * (not row.id)
            about: object = (cof, made_of, row.control, *row.parts.values(), row.cycle or 1)
            copies = (one for one in self._earlier[about] if id(one) not in copied and _is_copy(row, one))
            if original := next(copies, None):
                copied.add(id(original))
                sheet.leave_out(row.line, f"a copy of {original.line}", [row.id, f"{row.rate.value:g}"])
                if (row.bands and row.bands != original.bands) or row.properties or row.recipe or row.pxrd:
                    # Only its rate is a copy.
                    kept.append(replace(row, rate=None, assay=None))
            else:
                kept.append(row)
                here[about].append(row)
        for about, new in here.items():
            old = self._earlier[about]
            is_named = sheet.asked.now.sheets or sheet.asked.before.sheets
            if old and not is_named and (_sums_up(new, old) or _sums_up(old, new)):
                both = f"{sheet.name} and worksheet {quoted(old[0].line.worksheet)}"
                cause = f"{both} seem to give the same assays of {new[0].id or 'one COF'}"
                raise LabError(f"{cause}, once as a mean or a rate.", "Name each one to read with $sheet.")
            old += new
        return kept


def _is_copy(row: ResultRow, other: ResultRow) -> bool:
    same_sample = row.sample == other.sample or "" in (row.sample, other.sample)
    is_same_run = not is_another_run((row.date, row.by), (other.date, other.by))
    return (
        _value(row) == _value(other)
        and same_sample
        and is_same_run
        and row.conditions.matches(other.conditions)
    )


def _sums_up(summary: list[ResultRow], rows: list[ResultRow]) -> bool:
    first, *more = summary
    if more or first.assay or not all(first.conditions.matches(row.conditions) for row in rows):
        return False
    is_raw = any(row.assay for row in rows)
    is_near = isclose(_value(first), fmean(map(_value, rows)), rel_tol=REWORKED if is_raw else ROUNDED)
    return is_near and (is_raw or len(rows) > 1)


def _value(row: ResultRow) -> float:
    return row.rate.value if row.rate else 0.0
