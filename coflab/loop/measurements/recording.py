"""Recording one finding: a rate, a failed synthesis, or band positions."""

import math
from collections.abc import Sequence
from dataclasses import replace
from numbers import Real
from typing import Any, Unpack

import numpy as np

from coflab.arguments import ConditionWords, Id, Typed, checked_text, whole_number
from coflab.conditions import Conditions
from coflab.db.records import BandEdges, FailedSynthesis, Measurement, Record, Sample
from coflab.errors import LabError
from coflab.loop import listing
from coflab.loop.desk import Desk
from coflab.loop.measurements import remarks
from coflab.loop.notebook import Notebook
from coflab.loop.results.records import Recorded
from coflab.pool.problem import Problem
from coflab.tables.values.assay import Assay, assay_rate, parse_assay
from coflab.tables.values.conditions import parse_conditions
from coflab.tables.values.outcomes import OUTCOMES, Failure, is_chemical, parse_outcome
from coflab.tables.values.potentials import Bands, parse_bands
from coflab.tables.values.rates import Rate
from coflab.tables.values.spelling import as_text
from coflab.tables.values.units import MASS, VOLUME

LAST_CYCLE = 1000
# What to do if the same thing is entered a second time.
_IF_REPEATED: dict[type, str] = {
    Measurement: "If this is a second assay with the same result, add $replicate.",
    FailedSynthesis: "If this was another attempt, name it with $sample.",
    BandEdges: "If this is another sample, name it with $sample.",
}
_ACTIONS: dict[type, str] = {Measurement: "record", FailedSynthesis: "fail", BandEdges: "bands"}


def record(
    desk: Desk,
    id: Id,
    value: Typed = None,
    *,
    sample: str = "",
    note: str = "",
    cycle: int = 1,
    replicate: bool = False,
    times: str | Sequence[float] | None = None,
    h2o2: str | Sequence[float] | None = None,
    volume: Typed = None,
    mass: Typed = None,
    **conditions: Unpack[ConditionWords],
) -> Recorded:
    """Store a `value`, or the rate from a raw assay (`times` in min, `h2o2` in µM, mL and mg)."""
    finding, loading = _read_reading(desk.real().pool.problem, value, times, h2o2, volume, mass)
    stated = parse_conditions(**conditions).over(Conditions(loading=loading))
    run = whole_number(cycle, "cycle", 1, LAST_CYCLE)
    return store_finding(desk, id, finding, stated, sample, note, run, replicate)


def fail(
    desk: Desk,
    id: Id,
    reason: str = "",
    *,
    outcome: str | None = None,
    mishap: bool | None = None,
    sample: str = "",
    note: str = "",
) -> Recorded:
    """Note a failed synthesis, by a named `outcome`. Without one, the words of the `reason` decide."""
    reason, note = checked_text(reason, "reason"), checked_text(note, "note")
    failure = _read_failure(outcome, reason, mishap)
    note = note if outcome is None else "; ".join(filter(None, [reason, note]))
    return store_finding(desk.real(), id, failure, sample=sample, note=note)


def bands(
    desk: Desk,
    id: Id,
    *,
    cb: Typed = None,
    vb: Typed = None,
    gap: Typed = None,
    reference: str | None = None,
    ph: Typed = None,
    computed: bool = False,
    sample: str = "",
    note: str = "",
) -> Recorded:
    """Store band edges against `reference` (NHE, RHE with `ph`, Ag/AgCl, SCE or vacuum), or a gap."""
    bands = parse_bands(cb=cb, vb=vb, gap=gap, reference=reference, ph=ph, computed=computed)
    return store_finding(desk.real(), id, bands, sample=sample, note=note)


def read_value(
    problem: Problem, value: object, volume_ml: float | None = None, mass_mg: float | None = None
) -> Rate:
    """A number, or text as a paper would print it."""
    if isinstance(value, Real) and not isinstance(value, bool) and math.isfinite(value):
        text, decimal = repr(float(value)), "."
    elif isinstance(value, str):
        text, decimal = checked_text(value, "value"), None
    else:
        raise LabError(f"{value!r} is not a measured value.", "Give a finite number.")
    return problem.parse(text, decimal, volume_ml, mass_mg)


def _read_reading(
    problem: Problem, value: object, times: object, h2o2: object, volume: Typed, mass: Typed
) -> tuple[Rate | Assay, float | None]:
    """A value or a raw assay, and the catalyst loading if the volume and mass give it."""
    volume_ml = None if volume is None else VOLUME.parse_positive(as_text(volume))
    mass_mg = None if mass is None else MASS.parse_positive(as_text(mass))
    loading = mass_mg / volume_ml if mass_mg and volume_ml else None
    if times is None and h2o2 is None:
        if value is None:
            raise LabError(
                "There is no value.", "Give it, or a raw assay with $times, $h2o2, $volume and $mass."
            )
        return read_value(problem, value, volume_ml, mass_mg), loading
    if value is not None:
        raise LabError("A record has a rate or a raw assay, not both.", "Leave one out.")
    if times is None or h2o2 is None or loading is None:
        raise LabError("The raw assay is incomplete.", "Give all of $times, $h2o2, $volume and $mass.")
    return parse_assay(_series(times), _series(h2o2), as_text(volume), as_text(mass)), loading


def _series(readings: object) -> str:
    return "; ".join(as_text(one) for one in np.atleast_1d(np.asarray(readings)).tolist())


def _read_failure(outcome: str | None, reason: str, mishap: bool | None) -> Failure:
    """A named outcome, or else the one that the words of the reason point to."""
    if outcome is None:
        if not reason:
            raise LabError(
                "Nothing says what went wrong.", f"Give $outcome and one of {', '.join(OUTCOMES)}."
            )
        return Failure(reason, is_chemical(reason) if mishap is None else not mishap)
    failure = parse_outcome(outcome)
    if mishap == failure.chemical:
        raise LabError(
            f'The outcome "{failure.reason}" already says whether chemistry was at fault.',
            "Give $outcome alone.",
        )
    return failure


def draft(finding: Rate | Failure | Bands, sample: Sample, **details: Any) -> Record:
    """The record of a finding, which has no place in the campaign yet."""
    if isinstance(finding, Rate):
        return Measurement(sample=sample, **vars(finding), **details)
    if isinstance(finding, Failure):
        return FailedSynthesis(sample=sample, **finding._asdict(), **details)
    levels = {name: value for name, value in vars(finding).items() if name != "ph"}
    return BandEdges(sample=sample, conditions=Conditions(ph=finding.ph), **levels, **details)


def store_finding(
    desk: Desk,
    typed_id: object,
    finding: Rate | Assay | Failure | Bands,
    stated: Conditions = Conditions(),
    sample: str = "",
    note: str = "",
    cycle: int = 1,
    replicate: bool = False,
) -> Recorded:
    assay = finding if isinstance(finding, Assay) else None
    finding, notes = assay_rate(finding) if isinstance(finding, Assay) else (finding, [])
    name, note = checked_text(sample, "sample name"), checked_text(note, "note")
    with desk.write() as (notebook, store):
        if isinstance(finding, Bands):
            notebook.problem.need_frameworks("bands")
        notebook, added = desk.admit(notebook, store, typed_id)
        number, notes = notebook.pool.find(typed_id), added + notes
        new = draft(finding, Sample(number, name), note=note)
        if isinstance(new, Measurement):
            new = replace(new, conditions=notebook.filled_in(stated), assay=assay, cycle=cycle)
        # A synthesis may fail in the same way again once it has been retried.
        if not replicate and (number in notebook.failed or not isinstance(new, FailedSynthesis)):
            _refuse_repeat(notebook, new)
        change = desk.log(store, _ACTIONS[type(new)], f"{notebook.pool.label(number)}: {new}")
        new = replace(notebook.placed(new, len(notebook.versions) + 1), change=change)
        store.append_records([new], change)
        after = Notebook(store, notebook.pool)
    state = after.state(number) if isinstance(new, FailedSynthesis) else None
    return Recorded(listing.entry(after, new), after.best(), notes + remarks.on_record(notebook, new), state)


def _refuse_repeat(notebook: Notebook, new: Record) -> None:
    def run(record: Record) -> tuple[object, ...]:
        return record.sample, record.conditions, getattr(record, "cycle", 1), record.finding

    for old in notebook.own.get(new.sample.candidate or 0, []):
        if run(old) == run(new):
            label = notebook.pool.subject(new.sample).label
            raise LabError(
                f"{label} already has this very record ({old}, record {old.number}).", _IF_REPEATED[type(new)]
            )
