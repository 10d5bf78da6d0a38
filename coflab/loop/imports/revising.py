"""What a row of a sheet changes in the record that it was paired with."""

import re
from dataclasses import replace
from math import isclose

from coflab.domain.conditions import Conditions
from coflab.domain.records import Record, Synthesis
from coflab.loop.imports.reconciling import Pair
from coflab.loop.state.snapshot import Snapshot
from coflab.sheets.formats.grid import printable

_FOLDED = re.compile(r"(?:^|; )(?:recipe|PXRD|BET): ")


def with_details(snapshot: Snapshot, pair: Pair) -> Record:
    """The stored record with the row's details. What it once had and lost was amended, and stays so."""
    (_, _, new, stated, _), stored = pair
    versions, is_alike = snapshot.versions[stored.number], type(new) is type(stored)
    details = {
        name: value
        for name in (("note", "error", "assay", "cycle", "recipe") if is_alike else ["note"])
        if (value := getattr(new, name, None))
        and not any(_same(value, getattr(old, name, None)) for old in versions)
    }
    if "note" in details and any(_once_folded(new.note, old.note) for old in versions):
        details.pop("note", None)
    if new.sample.name and not any(_same(new.sample.name, old.sample.name) for old in versions):
        details["sample"] = stored.sample._replace(name=new.sample.name)
    if is_alike and not any(_holds(stated, old.conditions) for old in versions):
        details["conditions"] = stated.over(stored.conditions)
    if details.keys() & {"conditions", "cycle"}:
        return snapshot.judged(stored, **details)
    return replace(stored, **details) if details else stored


def only_adds(stored: Record, revised: Record) -> bool:
    """A note, an error bar, raw readings, a sample's name or a lamp written up later are not corrections."""
    same_cycle = getattr(stored, "cycle", 1) == getattr(revised, "cycle", 1)
    return (
        same_cycle
        and getattr(stored, "recipe", None) in (None, getattr(revised, "recipe", None))
        and stored.sample.name in ("", revised.sample.name)
        and _holds(stored.conditions, revised.conditions)
    )


def completed(pair: Pair) -> Synthesis | None:
    """The stored synthesis with what the row adds, such as a PXRD run later. None if they disagree."""
    old, new = pair.stored, pair.row.record
    if not (isinstance(old, Synthesis) and isinstance(new, Synthesis)):
        return None
    if (old.recipe and new.recipe not in (None, old.recipe)) or (
        old.reason and new.reason not in ("", old.reason)
    ):
        return None
    seen = old if old.reason or not new.reason else new
    return replace(old, recipe=old.recipe or new.recipe, grade=seen.grade, reason=seen.reason)


def corrected(snapshot: Snapshot, pair: Pair) -> Record:
    """The stored record with the row's finding. A blank condition still means the standard of its day."""
    new, old = pair.row.record, with_details(snapshot, pair)
    if new.finding == old.finding:
        return old
    kept = {name: getattr(old, name) for name in ("number", "sample", "round", "proposal")}
    if type(new) is type(old):
        kept |= {name: getattr(old, name) for name in ("conditions", "standard") if hasattr(old, name)}
    return replace(snapshot.judged(new), **kept, note=new.note or old.note)


def _once_folded(note: str, stored: str) -> bool:
    """Whether a stored note is this one with the recipe, PXRD or BET that earlier releases added to it."""
    parts = _FOLDED.split(stored, maxsplit=1)
    return len(parts) > 1 and _same(_FOLDED.split(note, maxsplit=1)[0], parts[0])


def _holds(stated: Conditions, conditions: Conditions) -> bool:
    return all(
        value is None or _same(value, getattr(conditions, name)) for name, value in vars(stated).items()
    )


def _same(one: object, other: object) -> bool:
    """As far as a spreadsheet keeps a number or a text."""
    if isinstance(one, float) and isinstance(other, float):
        return isclose(one, other, rel_tol=1e-12)
    if isinstance(one, str) and isinstance(other, str):
        return printable(one).lstrip("0").split() == printable(other).lstrip("0").split()
    return one == other
