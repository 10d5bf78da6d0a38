"""What a row of a sheet changes in the record that it was paired with."""

import re
from dataclasses import replace
from math import isclose

from coflab.domain.conditions import Conditions
from coflab.domain.records import Measurement, Property, Record, Synthesis
from coflab.errors import BadRow
from coflab.loop.imports.reconciling import Incoming, Pair, Reconciled
from coflab.loop.state.snapshot import Snapshot
from coflab.sheets.formats.grid import printable
from coflab.wording import exact

_FOLDED = re.compile(r"(?:^|; )(?:recipe|PXRD|BET): ")


def settle_changes(
    snapshot: Snapshot, found: Reconciled, *, amend: bool, replicate: bool, problems: list[BadRow]
) -> list[Incoming]:
    """Make each changed row of `found` a correction, a repeat, or one of the `problems`.

    Return the rows whose stored records only gain details, which need no permission.
    """
    completed = []
    unchanged = []
    differing = []
    for pair in found.changed:
        if joined := _completed_synthesis(pair):
            unchanged.append(pair)
            if joined != pair.stored and not joined.retracted:
                completed.append(pair.row._replace(record=joined))
        else:
            differing.append(pair)
    found.changed = differing
    for pair in found.unchanged:
        row, stored = pair
        revised = stored
        if not stored.retracted and stored.finding == row.record.finding:
            revised = _with_details(snapshot, pair)
        if revised is stored or revised == stored:
            unchanged.append(pair)
        elif _only_adds(stored, revised):
            unchanged.append(pair)
            completed.append(row._replace(record=revised))
        else:
            found.changed.append(pair)
    found.unchanged = unchanged
    if replicate:
        found.new += [row for row, _ in found.changed]
        found.new.sort(key=lambda row: (row.line.worksheet, row.line))
        found.changed = []
    elif not amend:
        problems += [_conflict(snapshot, pair) for pair in found.changed]
    return completed


def _conflict(snapshot: Snapshot, pair: Pair) -> BadRow:
    stored = pair.stored
    new = corrected(snapshot, pair)
    was = str(stored)
    if stored.retracted:
        was += " (since retracted)"
    now = str(new)
    if stored.finding == new.finding:
        was, now = (f"{now} ({_run_details(record)})" for record in (stored, new))
    elif (
        was == now and isinstance(stored, Measurement | Property) and isinstance(new, Measurement | Property)
    ):
        was, now = exact(stored.value), exact(new.value)  # They differ only in digits that are not shown.
    cause = f"{snapshot.pool.subject(stored.sample).label} was imported as {was} and now reads {now}."
    return BadRow(
        pair.row.line, cause, "Pass $amend if this corrects it, or $replicate if it is another assay."
    )


def _run_details(record: Record) -> str:
    cycle = getattr(record, "cycle", 1)
    details = []
    if record.sample.name:
        details.append(f"sample {record.sample.name}")
    if cycle > 1:
        details.append(f"cycle {cycle}")
    details.append(str(record.conditions))
    details.append(str(getattr(record, "recipe", None) or ""))
    return ", ".join(detail for detail in details if detail not in ("", "not stated"))


def _with_details(snapshot: Snapshot, pair: Pair) -> Record:
    """Return the stored record with the row's details, except those that were amended away."""
    (_, _, new, stated, _), stored = pair
    versions = snapshot.versions[stored.number]
    is_alike = type(new) is type(stored)
    names = ["note"]
    if is_alike:
        names += ["error", "assay", "cycle", "recipe"]
    details = {}
    for name in names:
        value = getattr(new, name, None)
        if value and not any(_same(value, getattr(old, name, None)) for old in versions):
            details[name] = value
    if "note" in details and any(_once_folded(new.note, old.note) for old in versions):
        details.pop("note", None)
    if new.sample.name and not any(_same(new.sample.name, old.sample.name) for old in versions):
        details["sample"] = stored.sample._replace(name=new.sample.name)
    if is_alike and not any(_holds(stated, old.conditions) for old in versions):
        details["conditions"] = stated.over(stored.conditions)
    if details.keys() & {"conditions", "cycle"}:
        return snapshot.judged(stored, **details)
    if details:
        return replace(stored, **details)
    return stored


def _only_adds(stored: Record, revised: Record) -> bool:
    """Return whether a revision only fills in blanks, such as a note, a sample's name or a lamp."""
    same_cycle = getattr(stored, "cycle", 1) == getattr(revised, "cycle", 1)
    return (
        same_cycle
        and getattr(stored, "recipe", None) in (None, getattr(revised, "recipe", None))
        and stored.sample.name in ("", revised.sample.name)
        and _holds(stored.conditions, revised.conditions)
    )


def _completed_synthesis(pair: Pair) -> Synthesis | None:
    """Return the stored synthesis with what the row adds, such as a later PXRD, or None if they differ."""
    old = pair.stored
    new = pair.row.record
    if not (isinstance(old, Synthesis) and isinstance(new, Synthesis)):
        return None
    if old.recipe and new.recipe not in (None, old.recipe):
        return None
    if old.reason and new.reason not in ("", old.reason):
        return None
    joined = replace(old, recipe=old.recipe or new.recipe)
    if new.reason and not old.reason:
        return replace(joined, grade=new.grade, reason=new.reason)
    return joined


def corrected(snapshot: Snapshot, pair: Pair) -> Record:
    """Return the stored record with the row's finding. A blank condition keeps its old standard."""
    new = pair.row.record
    old = _with_details(snapshot, pair)
    if new.finding == old.finding:
        return old
    kept = {name: getattr(old, name) for name in ("number", "sample", "round", "proposal")}
    if type(new) is type(old):
        kept |= {name: getattr(old, name) for name in ("conditions", "standard") if hasattr(old, name)}
    return replace(snapshot.judged(new), **kept, note=new.note or old.note)


def _once_folded(note: str, stored: str) -> bool:
    """Return whether a stored note is this one plus the recipe, PXRD or BET that earlier releases added."""
    parts = _FOLDED.split(stored, maxsplit=1)
    return len(parts) > 1 and _same(_FOLDED.split(note, maxsplit=1)[0], parts[0])


def _holds(stated: Conditions, conditions: Conditions) -> bool:
    """Return whether the `conditions` have every value that is `stated`."""
    return all(
        value is None or _same(value, getattr(conditions, name)) for name, value in vars(stated).items()
    )


def _same(first: object, second: object) -> bool:
    """Return whether two values are equal, as far as a spreadsheet preserves a number or a text."""
    if isinstance(first, float) and isinstance(second, float):
        return isclose(first, second, rel_tol=1e-12)
    if isinstance(first, str) and isinstance(second, str):
        return printable(first).lstrip("0").split() == printable(second).lstrip("0").split()
    return first == second
