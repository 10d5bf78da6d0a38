"""The form that corrects a record: what it shows, what was changed in it, and which readings are left out.

The form carries the version of the record that it was filled in from. Only the fields that differ from that
version are sent to `amend`, which merges them with whatever others have changed since.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from flask import g, request

from coflab.domain.raw_assay import AUTOMATIC, Fit, fit_assay
from coflab.domain.records import Measurement, Record
from coflab.errors import LabError
from coflab.loop.outputs.record_outputs import Dependent, Entry
from coflab.loop.records.corrections import RATE_FIELDS, Clash, EditConflict, fields_of, reread, version_of
from coflab.loop.records.entries import entry_of
from coflab.loop.records.raw_readings import RAW_FIELDS, fit_of
from coflab.loop.records.samples import companions, dependents
from coflab.loop.state.snapshot import Snapshot
from coflab.sheets.values.assay_conditions import CONDITIONS
from coflab.web import forms
from coflab.web.forms import text

FORM = "amend"


@dataclass(frozen=True, kw_only=True)
class Editor:
    """What the forms that correct and retract one record are drawn from."""

    entry: Entry  # As it is now.
    is_retracted: bool
    version: int  # The one that the fields were filled in from.
    values: Mapping[str, str]  # By the name of each field that the form has.
    clashes: Sequence[Clash]
    fit: Fit | None
    fit_error: LabError | None
    dependents: list[Dependent]
    has_companions: bool  # Whether its sample has other records.
    has_new_conditions: bool  # Whether any were typed into a form that was refused.


def editor(snapshot: Snapshot, number: int) -> Editor:
    """Return the forms for a record, with all that was typed if the correction has just been refused."""
    now = seen = latest(snapshot, number)
    versions = snapshot.versions[number]
    refusal = forms.refused(FORM)
    changes: dict[str, str] = {}
    clashes: Sequence[Clash] = ()
    if refusal:
        seen = seen_version(snapshot, number)
        changes = changed(snapshot, seen)
    if refusal and isinstance(refusal.error, EditConflict):
        # The form is filled in afresh from today's version, with this person's changes on top.
        clashes = refusal.error.clashes
        if any(clash.inputs == RATE_FIELDS for clash in clashes) and not changes.get("value"):
            earlier = fields_of(snapshot, seen)
            changes = {name: earlier[name] for name in RATE_FIELDS if name in earlier} | changes
        seen = now
        g.merged = {**request.form.to_dict(), **fields_of(snapshot, now), **changes}
    fit = fit_error = None
    try:
        fit = trial(snapshot, seen, changes)
    except LabError as error:
        fit_error = error
    depending: list[Dependent] = []
    if not now.retracted:
        depending = dependents(snapshot, now)
    return Editor(
        entry=entry_of(snapshot, now),
        is_retracted=now.retracted,
        version=next(count for count, version in enumerate(versions, 1) if version is seen),
        values=fields_of(snapshot, seen) | changes,
        clashes=clashes,
        fit=fit,
        fit_error=fit_error,
        dependents=depending,
        has_companions=bool(companions(snapshot, now)),
        has_new_conditions=bool(changes.keys() & {*CONDITIONS}),
    )


def latest(snapshot: Snapshot, number: int) -> Record:
    """Return the latest version of a record, live or retracted."""
    if number not in snapshot.versions:
        raise LabError(f"There is no record {number}.", "`lab history` lists them.")
    return snapshot.versions[number][-1]


def seen_version(snapshot: Snapshot, number: int) -> Record:
    """Return the version of a record that the form which was sent had been filled in from."""
    return version_of(snapshot, latest(snapshot, number).number, forms.whole("version") or 0)


def changed(snapshot: Snapshot, seen: Record) -> dict[str, str]:
    """Return the fields of the form that differ from the version `seen`, and any that must go with them."""
    shown = fields_of(snapshot, seen)
    sent = {name: text(name).replace("\r\n", "\n") for name in [*shown, *RAW_FIELDS] if name in request.form}
    if "times" in sent:
        sent["leave_out"] = readings_to_leave_out() or AUTOMATIC
    changes = {name: typed for name, typed in sent.items() if not _is_as_shown(typed, shown.get(name, ""))}
    if "times" in sent and not sent.get("value"):
        changes.pop("value", None)
        if text("refit") or changes.keys() & {"made", "absorbance"}:
            changes["leave_out"] = sent["leave_out"]  # As the ticks show it.
    if "cb" in shown:
        if text("reference") not in ("", "NHE"):
            changes |= {edge: sent[edge] for edge in ("cb", "vb") if sent.get(edge)}
        if changes.get("cb") or changes.get("vb"):
            changes["reference"] = text("reference")
    # Where both changed a field, the person may have chosen to keep the other's.
    conceded = [name for key in request.form if key.startswith("keep:") for name in text(key).split()]
    return {name: typed for name, typed in changes.items() if name not in conceded}


def _is_as_shown(typed: str, shown: str) -> bool:
    """Return whether a field came back untouched. A single-line field drops the line breaks in its text."""
    shown = shown.replace("\r\n", "\n").replace("\r", "\n").strip()
    return typed in (shown, shown.replace("\n", ""))


def as_arguments(changes: Mapping[str, str]) -> dict[str, Any]:
    """Return changed fields as keyword arguments for `Campaign.amend`."""
    if "cycle" not in changes:
        return dict(changes)
    cycle = forms.whole("cycle")
    if cycle is None:
        cycle = 1
    return {**changes, "cycle": cycle}


def trial(snapshot: Snapshot, seen: Record, changes: Mapping[str, str]) -> Fit | None:
    """Return the line through a record's raw assay as it would be corrected, or None if it has none."""
    if not isinstance(seen, Measurement):
        return None
    if reading := reread(snapshot, seen, {name: changes[name] for name in RAW_FIELDS if name in changes}):
        if not reading.assay:
            return None
        return fit_of(reading)
    if not seen.assay:
        return None
    return fit_assay(seen.assay, snapshot.problem.reaction.product)


def ticked_readings() -> list[str]:
    """Return the numbers of the readings that are ticked to be left out."""
    return sorted(request.form.getlist("leave_out"), key=lambda number: (len(number), number))


def readings_to_leave_out() -> str:
    """Return the ticks as `leave_out` takes them, or "" while they are still those that the fit suggested.

    So a reading that was flagged while it was mistyped counts again as soon as it is corrected.
    """
    numbers = " ".join(ticked_readings())
    if numbers == request.form.get("suggested", ""):
        return ""
    return numbers or "none"
