"""Building records from what was found, whether it was typed, imported or corrected.

A draft has no number or round yet: `Snapshot.placed` gives it those. Two kinds of record depend on what the
campaign holds, and are built by `Properties.draft` (a property and its unit) and `synthesis_of` (a recipe).
"""

from dataclasses import replace
from typing import Any

from coflab.domain.conditions import Conditions
from coflab.domain.rates import Rate
from coflab.domain.raw_assay import Assay
from coflab.domain.records import BandEdges, FailedSynthesis, Measurement, Record, Sample, Synthesis
from coflab.sheets.values.outcomes import Failure
from coflab.sheets.values.potentials import Bands


def draft(finding: Rate | Failure | Bands, sample: Sample, **details: Any) -> Record:
    """Return the record of a finding about `sample`. `details` are its other fields, such as `note`."""
    if isinstance(finding, Rate):
        return Measurement(sample=sample, **_rate_fields(finding), **details)
    if isinstance(finding, Failure):
        return FailedSynthesis(sample=sample, reason=finding.reason, chemical=finding.chemical, **details)
    return BandEdges(
        sample=sample,
        conditions=Conditions(ph=finding.ph),
        cb=finding.cb,
        vb=finding.vb,
        gap=finding.gap,
        computed=finding.computed,
        **details,
    )


def with_rate(old: Measurement, rate: Rate, assay: Assay | None) -> Measurement:
    """Return a measurement with a corrected rate, and the raw assay that gave that rate, if one did."""
    return replace(old, **_rate_fields(rate), assay=assay)


def redraft_synthesis(stored: Synthesis, sample: Sample) -> Synthesis:
    """Return a draft for `sample` with the recipe and grade of a stored record, as an export repeats them."""
    return Synthesis(sample=sample, recipe=stored.recipe, grade=stored.grade, reason=stored.reason)


def _rate_fields(rate: Rate) -> dict[str, Any]:
    return {"value": rate.value, "error": rate.error, "bound": rate.bound}
