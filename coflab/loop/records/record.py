"""Recording what was found: a rate, other properties, a failed synthesis or band edges."""

import math
import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from numbers import Real
from typing import Any, NamedTuple, Unpack

from coflab.arguments import ConditionWords, Id, Typed, checked_text, whole_number
from coflab.domain.conditions import Conditions
from coflab.domain.properties import (
    CRYSTALLINITY,
    Named,
    Quantity,
    read_name,
    read_quantity,
    split_unit,
)
from coflab.domain.rates import Rate
from coflab.domain.reactions import H2O2
from coflab.domain.records import BandEdges, FailedSynthesis, Measurement, Property, Record, Sample, Synthesis
from coflab.domain.spelling import as_text, quoted
from coflab.errors import LabError
from coflab.loop import listing
from coflab.loop.objectives import property_records
from coflab.loop.objectives.property_records import name_and_unit
from coflab.loop.outputs.record_outputs import Recorded
from coflab.loop.recipes.recipe_entry import recipe_of, synthesis_of
from coflab.loop.records import remarks
from coflab.loop.records import remarks as confirming
from coflab.loop.records.raw_readings import (
    Raw,
    Reading,
    Series,
    as_list,
    is_meant_to_be_low,
    read_reading,
    read_value,
    read_yield,
)
from coflab.loop.state.snapshot import Snapshot
from coflab.loop.state.transactions import Transactions
from coflab.sheets.values.conditions import parse_conditions
from coflab.sheets.values.free_text import read_note
from coflab.sheets.values.outcomes import OUTCOMES, Failure, is_chemical, parse_outcome
from coflab.sheets.values.potentials import Bands, parse_bands


class Extras(NamedTuple):
    quantities: Sequence[Quantity] = ()
    recipe: str = ""
    pxrd: str = ""


def read_extras(
    transactions: Transactions,
    value: Typed | Mapping[str, Typed],
    also: Mapping[str, Typed] | None,
    recipe: str,
    pxrd: str,
) -> tuple[Typed, Extras]:
    """The value of the first objective, wherever it was given, and the rest. None and NaN are blanks."""
    problem = transactions.pool.problem
    first, is_cof = Named(problem.objective.name), bool(problem.conditions)
    by_name = _by_name(value)
    if (more := _by_name({} if also is None else also)) is None:
        raise LabError("The other properties have no names.", 'Give $also as in {"BET": 900}.')
    given = [*([(first.name, value)] if by_name is None else by_name), *more]
    found: dict[tuple[str, float | None], Quantity] = {}
    values, pxrd = [], checked_text(pxrd, "PXRD")
    for name, typed in given:
        name, unit = checked_text(name, "name"), ""
        if split_unit(name)[1]:  # Only then is the campaign worth reading.
            name, unit = name_and_unit(transactions.read(), name)
        named, text = read_name(name, known=is_cof), checked_text(as_text(typed), "value")
        if named.key == first.key:
            values += [typed] * (typed is not None and (bool(text) or by_name is None))
        elif is_cof and named.key in (CRYSTALLINITY, "pxrd") and text[:1].isalpha():
            pxrd = "; ".join(filter(None, [pxrd, text]))
        elif text or isinstance(typed, str):
            is_number = isinstance(typed, Real) and math.isfinite(typed)
            quantity = read_quantity(named, text, unit, decimal="." if is_number else None, known=is_cof)
            if found.setdefault((named.key, quantity.named.wavelength), quantity) is not quantity:
                raise LabError(f"{quantity.named} is given twice.", "Record one value at a time.")
    if values[1:]:
        raise LabError(f"The {first} is given twice.", "Record one value at a time.")
    extras = Extras(list(found.values()), checked_text(recipe, "recipe"), pxrd)
    if extras.recipe or extras.pxrd:
        problem.need_frameworks("recipes and PXRD")
    return values[0] if values else None, extras


def _by_name(given: Any) -> list[tuple[str, Any]] | None:
    """The entries of a mapping or of a pandas Series, which is none."""
    return list(given.items()) if hasattr(given, "items") else None


_OPTIONS = {
    "agent": '$agent "10% ethanol"',
    "o2_fraction": "$gas air",
    "light": "$light dark",
    "ph": "$ph 3",
    "water": "$water seawater",
    "cocatalyst": '$cocatalyst "3 wt% Pt"',
    "other": '$other "temperature: 40 °C"',
    "cycle": "$cycle 2",
}
_KEEP = "To keep the note as mere text, add $plain_note."


class Noted(NamedTuple):
    conditions: Conditions
    cycle: int | None
    remarks: list[str]


def with_note(note: str, stated: Conditions, cycle: int | None) -> Noted:
    """The `stated` conditions and cycle, with whatever the note adds to them."""
    said = read_note(note)
    try:
        conditions = stated.with_noted(said.conditions)
    except LabError as error:
        raise LabError(
            f"The note {quoted(note)} disagrees with the rest. {error.cause}", f"Correct one. {_KEEP}"
        ) from None
    cycle = cycle or said.cycle
    if topics := said.left_open(conditions, cycle):
        raise LabError(
            f"The note {quoted(note)} may give the conditions of this assay.",
            f"If so, state them, as with {_OPTIONS[topics[0]]}. {_KEEP}",
        )
    remarks = []
    if conditions != stated:
        remarks.append(f"Conditions taken from the note: {said.conditions}.")
    return Noted(conditions, cycle, remarks)


LAST_CYCLE = 1000
# What to do if the same thing is entered a second time.
_IF_REPEATED: dict[type, str] = {
    Measurement: "If this is a second assay with the same result, add $replicate.",
    FailedSynthesis: "If this was another attempt, name it with $sample.",
    BandEdges: "If this is another sample, name it with $sample.",
    Synthesis: "If this is another sample, name it with $sample.",
    Property: "If this is a second measurement with the same result, add $replicate.",
}
_ACTIONS: dict[type, str] = {FailedSynthesis: "fail", BandEdges: "bands"}


def record(
    transactions: Transactions,
    id: Id,
    value: Typed | Mapping[str, Typed] = None,
    *,
    also: Mapping[str, Typed] | None = None,
    recipe: str = "",
    pxrd: str = "",
    sample: str = "",
    note: str = "",
    plain_note: bool = False,
    cycle: int = 1,
    replicate: bool = False,
    confirm: bool = False,
    times: Series = None,
    h2o2: Series = None,
    volume: Typed = None,
    mass: Typed = None,
    made: Series = None,
    absorbance: Series = None,
    blank: Series = None,
    dilution: Series = None,
    calibration: str = "",
    wavelength: Typed = None,
    power: Typed = None,
    intensity: Typed = None,
    area: Typed = None,
    electrons: Typed = None,
    **conditions: Unpack[ConditionWords],
) -> Recorded:
    """Store a `value`, or the rate from a raw assay (`times` in min, `h2o2` or `made` in µM, mL and mg).

    An `absorbance` may stand for the concentrations. With a `wavelength` and a `power` in mW, what is stored
    is the AQY. Other properties go by name in `also`, or in a `value` that is a mapping or a Series.
    With `confirm`, a value that looks like a slip is believed. Conditions in the `note` are used, unless it
    is a `plain_note`.
    """
    problem = transactions.real().pool.problem
    value, extras = read_extras(transactions, value, also, recipe, pxrd)
    if h2o2 is not None and (made is not None or problem.reaction != H2O2):
        raise LabError(
            f"This campaign is for {problem.reaction.product}.", "Give its readings with $made alone."
        )
    lists = map(as_list, (times, made if h2o2 is None else h2o2, absorbance, blank, dilution))
    raw = Raw(*lists, *map(as_text, (calibration, volume, mass)))
    light, run = (
        [*map(as_text, (wavelength, power, intensity, area))],
        whole_number(cycle, "cycle", 1, LAST_CYCLE),
    )
    stated, reading = parse_conditions(**conditions), None
    if any(light) or electrons is not None:
        found = read_yield(transactions, value, raw, light, electrons)
        extras = extras._replace(quantities=[found.quantity, *extras.quantities])
        note = "; ".join(filter(None, [checked_text(note, "note"), found.working]))
        stated = stated.over(
            Conditions(light=f"{found.quantity.named.wavelength:g} nm", loading=found.loading)
        )
        result = store_finding(
            transactions, id, None, stated, sample, note, run, replicate=replicate, extras=extras
        )
        return replace(result, notes=[*found.notes, *result.notes])
    if value is not None or raw.has_readings or not any(extras):
        reading = read_reading(transactions, value, raw)
        if problem.conditions and not plain_note:
            noted = with_note(checked_text(note, "note"), stated, run if run > 1 else None)
            stated, run = noted.conditions, noted.cycle or 1
            reading = reading._replace(notes=[*reading.notes, *noted.remarks])
        stated = stated.over(Conditions(loading=reading.loading))
        confirm = confirm or is_meant_to_be_low(problem, value, reading.rate)
    return store_finding(
        transactions,
        id,
        reading,
        stated,
        sample,
        note,
        run,
        replicate=replicate,
        extras=extras,
        confirm=confirm,
    )


def record_cycles(
    transactions: Transactions,
    id: Id,
    rates: str,
    *,
    sample: str = "",
    note: str = "",
    plain_note: bool = False,
    confirm: bool = False,
    **conditions: Unpack[ConditionWords],
) -> Recorded:
    """Store a whole recycling run, from its first cycle on."""
    typed = re.split(r",? +| *; *", checked_text(rates, "rates"))
    if not 2 <= len(typed) <= LAST_CYCLE:
        raise LabError(
            f"'{rates[:80]}' is not a run of cycles.", "Give two or more rates, as in 1500 1480 1390."
        )
    problem = transactions.real().pool.problem
    first, *later = (read_value(problem, one) for one in typed)
    stated, reading = parse_conditions(**conditions), Reading(first)
    if not plain_note:
        noted = with_note(checked_text(note, "note"), stated, cycle=1)
        stated, reading = noted.conditions, Reading(first, notes=noted.remarks)
    return store_finding(transactions, id, reading, stated, sample, note, later=later, confirm=confirm)


def fail(
    transactions: Transactions,
    id: Id,
    reason: str = "",
    *,
    outcome: str | None = None,
    mishap: bool | None = None,
    recipe: str = "",
    sample: str = "",
    note: str = "",
) -> Recorded:
    """Note a failed synthesis, by a named `outcome`. Without one, the words of the `reason` decide."""
    reason, note = checked_text(reason, "reason"), checked_text(note, "note")
    failure = _read_failure(outcome, reason, mishap=mishap)
    note = note if outcome is None else "; ".join(filter(None, [reason, note]))
    return store_finding(
        transactions.real(),
        id,
        failure,
        sample=sample,
        note=note,
        extras=Extras(recipe=checked_text(recipe, "recipe")),
    )


def bands(
    transactions: Transactions,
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
    return store_finding(transactions.real(), id, bands, sample=sample, note=note)


def _read_failure(outcome: str | None, reason: str, *, mishap: bool | None) -> Failure:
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
    transactions: Transactions,
    typed_id: object,
    finding: Rate | Reading | Failure | Bands | None,
    stated: Conditions = Conditions(),
    sample: str = "",
    note: str = "",
    cycle: int = 1,
    *,
    replicate: bool = False,
    extras: Extras = Extras(),
    later: Sequence[Rate] = (),
    confirm: bool = False,
) -> Recorded:
    """`later` are the rates of the cycles that followed."""
    finding = Reading(finding) if isinstance(finding, Rate) else finding
    notes = list(finding.notes) if isinstance(finding, Reading) else []
    name, note = checked_text(sample, "sample name"), checked_text(note, "note")
    with transactions.write() as (snapshot, store):
        if isinstance(finding, Bands):
            snapshot.problem.need_frameworks("bands")
        snapshot, added = transactions.admit(snapshot, store, typed_id)
        number, notes = snapshot.pool.find(typed_id), added + notes
        made, drafts = Sample(number, name), list[Record]()
        if isinstance(finding, Reading):
            under = snapshot.filled_in(stated)
            drafts.append(draft(finding.rate, made, conditions=under, assay=finding.assay, cycle=cycle))
            drafts += [
                draft(one, made, conditions=under, cycle=at) for at, one in enumerate(later, cycle + 1)
            ]
        elif isinstance(finding, Failure):
            drafts.append(draft(finding, made, recipe=recipe_of(snapshot, made, extras.recipe)))
        elif finding:
            drafts.append(draft(finding, made))
        drafting = property_records.Properties(snapshot)
        traits = [drafting.draft(one, made, stated) for one in extras.quantities]
        drafts += traits
        if not isinstance(finding, Failure | Bands):
            drafts += filter(None, [synthesis_of(snapshot, made, extras.recipe, extras.pxrd)])
        drafts = _without_repeats(snapshot, drafts, replicate=replicate)
        what = f"{snapshot.pool.label(number)}: {'; '.join(map(str, drafts))}"
        change, first = (
            transactions.log(store, _ACTIONS.get(type(drafts[0]), "record"), what),
            len(snapshot.versions) + 1,
        )
        drafts[0] = replace(drafts[0], note=note)
        new = [replace(snapshot.placed(one, at), change=change) for at, one in enumerate(drafts, first)]
        store.append_records(new, change)
        slips = confirming.settle(transactions, snapshot, store, new, confirm=confirm)
        after = Snapshot(store, snapshot.pool)
    state = after.state(number) if isinstance(finding, Failure) else None
    notes += remarks.on_record(snapshot, new[0]) + slips + property_records.remarks(snapshot, traits)
    if any(isinstance(one, Synthesis | FailedSynthesis) for one in new):
        notes += remarks.on_powder(after, number)
    entry, *others = (listing.entry(after, one) for one in new)
    return Recorded(entry, after.best(), notes, state, also=others)


def _without_repeats(snapshot: Snapshot, drafts: list[Record], *, replicate: bool) -> list[Record]:
    """Beside something new, what is stored already is only restated. Alone, it is a slip or a repeat."""

    def run(record: Record) -> tuple[object, ...]:
        return (
            record.sample,
            record.conditions,
            getattr(record, "cycle", 1),
            record.finding,
            getattr(record, "recipe", None),
        )

    number = drafts[0].sample.candidate or 0
    # A synthesis may fail in the same way again once it has been retried.
    has_failed = any(one.sample.candidate == number for one in snapshot.failures)
    if replicate or (isinstance(drafts[0], FailedSynthesis) and not has_failed):
        return drafts
    stored = {run(old): old for old in snapshot.own.get(number, [])}
    if fresh := [one for one in drafts if run(one) not in stored]:
        return fresh
    old, label = stored[run(drafts[0])], snapshot.pool.label(number)
    raise LabError(
        f"{label} already has this very record ({old}, record {old.number}).", _IF_REPEATED[type(old)]
    )
