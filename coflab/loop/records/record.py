"""Recording what was found: a rate, other properties, a failed synthesis or band edges.

`record`, `record_cycles`, `fail` and `bands` each read what was typed, and hand it to `store_finding`. That
locks the file, builds the records (see `new_records.py`) and writes them with `Store.append_records`.
"""

import math
import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from numbers import Real
from typing import Any, NamedTuple, Unpack

from coflab.arguments import ConditionWords, Id, Series, Typed, checked_text, whole_number
from coflab.db.store import Store
from coflab.domain.conditions import Conditions
from coflab.domain.lists import split_numbers
from coflab.domain.properties import (
    CRYSTALLINITY,
    KNOWN,
    RETENTION,
    Named,
    Quantity,
    read_name,
    read_quantity,
    split_unit,
)
from coflab.domain.reactions import H2O2
from coflab.domain.records import BandEdges, FailedSynthesis, Measurement, Property, Record, Sample, Synthesis
from coflab.domain.spelling import as_text, infer_decimal, quoted
from coflab.domain.units import Rate, parse_rate, parse_value, split_rate
from coflab.errors import LabError
from coflab.loop.objectives.objective_values import headline
from coflab.loop.outputs.record_outputs import Recorded
from coflab.loop.records import new_records, remarks
from coflab.loop.records.entries import entry_of
from coflab.loop.records.new_records import draft, name_and_unit, recipe_of, synthesis_of
from coflab.loop.records.quick_records import record_quick
from coflab.loop.records.raw_readings import (
    Raw,
    Reading,
    as_left_out,
    as_list,
    is_meant_to_be_low,
    read_reading,
    read_yield,
)
from coflab.loop.state.snapshot import Snapshot
from coflab.loop.state.transactions import Transactions
from coflab.pool.problem import Problem
from coflab.sheets.values.assay_conditions import parse_conditions
from coflab.sheets.values.outcomes import OUTCOMES, Failure, is_chemical, is_file_name, parse_outcome
from coflab.sheets.values.potentials import Bands, parse_bands

# How to state each condition that a note may hint at.
_EXAMPLE_OPTIONS = {
    "agent": '$agent "10% ethanol"',
    "o2_fraction": "$gas air",
    "light": "$light dark",
    "ph": "$ph 3",
    "water": "$water seawater",
    "cocatalyst": '$cocatalyst "3 wt% Pt"',
    "other": '$other "temperature: 40 °C"',
    "cycle": "$cycle 2",
}
_PLAIN_NOTE_HINT = "To keep the note as mere text, add $plain_note."

LAST_CYCLE = 1000
# What to do if the same thing is entered a second time.
_IF_REPEATED: dict[type, str] = {
    Measurement: "If this is a second assay with the same result, add $replicate.",
    FailedSynthesis: "If this was another attempt, name it with $sample.",
    BandEdges: "If this is another sample, name it with $sample.",
    Synthesis: "If this is another sample, name it with $sample.",
    Property: "If this is a second measurement with the same result, add $replicate.",
}
# The word for a change in the log, where it is not "record".
_ACTIONS: dict[type, str] = {FailedSynthesis: "fail", BandEdges: "bands"}


class Extras(NamedTuple):
    """What was entered beside the main finding: other properties, the recipe, and words on the PXRD."""

    quantities: Sequence[Quantity] = ()
    recipe: str = ""
    pxrd: str = ""

    @property
    def has_assayed_property(self) -> bool:
        """Whether any of the properties depends on the conditions of an assay, as an AQY does."""
        names = [quantity.named.name for quantity in self.quantities]
        return any(KNOWN[name].is_assayed for name in names if name in KNOWN)

    @property
    def is_only_retention(self) -> bool:
        """Whether there is nothing but a retention, which is by its nature of a later cycle."""
        names = {quantity.named.name for quantity in self.quantities}
        return names == {RETENTION} and not (self.recipe or self.pxrd)


class _Noted(NamedTuple):
    conditions: Conditions
    cycle: int | None
    remarks: list[str]


def record(
    transactions: Transactions,
    id: Id,
    value: Typed | Mapping[str, Typed] = None,
    *,
    also: Mapping[str, Typed] | None = None,
    tier: str | None = None,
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
    leave_out: Series = None,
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
    if tier is not None:
        assay = {"times": times, "h2o2": h2o2, "made": made, "volume": volume, "mass": mass}
        assay |= {"absorbance": absorbance, "blank": blank, "dilution": dilution, "calibration": calibration}
        beam_words = {"wavelength": wavelength, "power": power, "intensity": intensity, "area": area}
        details: dict[str, object] = {"also": also, "recipe": recipe, "pxrd": pxrd}
        if cycle != 1:
            details["cycle"] = cycle
        others = {
            "leave_out": leave_out,
            **details,
            **assay,
            **beam_words,
            "electrons": electrons,
            **conditions,
        }
        return record_quick(
            transactions, id, value, tier, sample=sample, note=note, replicate=replicate, others=others
        )
    problem = transactions.real_pool().problem
    value, extras = read_extras(transactions, problem, value, also, recipe, pxrd)
    raw = Raw(
        times=as_list(times),
        made=as_list(_product_readings(problem, h2o2, made)),
        absorbance=as_list(absorbance),
        blank=as_list(blank),
        dilution=as_list(dilution),
        calibration=as_text(calibration),
        volume=as_text(volume),
        mass=as_text(mass),
        leave_out=as_left_out(leave_out),
    )
    light = [as_text(typed) for typed in (wavelength, power, intensity, area)]
    cycle = whole_number(cycle, "cycle", 1, LAST_CYCLE)
    stated = parse_conditions(**conditions)

    # A run under light of one wavelength is stored as an AQY, which is a property, and not as a rate.
    # Properties, a recipe or a PXRD may also be recorded alone. Otherwise there must be a rate.
    aqy = reading = None
    if any(light) or electrons is not None:
        aqy = read_yield(transactions, value, raw, light, electrons)
        extras = extras._replace(quantities=[aqy.quantity, *extras.quantities])
    elif value is not None or raw.has_readings or not any(extras):
        reading = read_reading(transactions, value, raw, problem)

    note = checked_text(note, "note")
    notes: list[str] = []
    if problem.conditions and not plain_note and (reading or extras.has_assayed_property):
        stated_cycle = cycle if cycle > 1 else None
        noted = with_note(note, stated, stated_cycle)
        stated, notes = noted.conditions, noted.remarks
        cycle = noted.cycle or 1
    if reading:
        stated = stated.over(Conditions(loading=reading.loading))
        confirm = confirm or is_meant_to_be_low(problem, value, reading.rate)
    elif cycle > 1 and not extras.is_only_retention:
        raise LabError(
            f"Only a rate can be of cycle {cycle}. This would count as a finding on the fresh powder.",
            "Give the used powder a name of its own with $sample, and leave out $cycle.",
        )
    if aqy:
        stated = stated.over(Conditions(light=f"{aqy.quantity.named.wavelength:g} nm", loading=aqy.loading))
        note = "; ".join(filter(None, [note, aqy.working]))
        notes = [*aqy.notes, *notes]
    recorded = store_finding(
        transactions,
        id,
        finding=reading,
        stated=stated,
        sample=sample,
        note=note,
        cycle=cycle,
        replicate=replicate,
        extras=extras,
        confirm=confirm,
    )
    return replace(recorded, notes=[*notes, *recorded.notes])


def _product_readings(problem: Problem, h2o2: Series, made: Series) -> Series:
    """Return the concentrations of the product. `h2o2` names them only in a campaign for H2O2."""
    if h2o2 is None:
        return made
    if made is not None or problem.reaction != H2O2:
        raise LabError(
            f"This campaign is for {problem.reaction.product}.", "Give its readings with $made alone."
        )
    return h2o2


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
    """Store a finding about one sample, with its `extras`, in one transaction.

    `stated` are the conditions that were given, and the rest are the standard's. `later` are the rates of
    the cycles that followed. A record that is stored already is refused, unless it is a `replicate`.
    """
    if isinstance(finding, Rate):
        finding = Reading(finding)
    sample_name = checked_text(sample, "sample name")
    note = checked_text(note, "note")

    with transactions.write() as (snapshot, store):
        if isinstance(finding, Bands):
            snapshot.problem.need_frameworks("bands")
        snapshot, notes = transactions.admit(snapshot, store, typed_id)
        number = snapshot.pool.find(typed_id)
        drafts = _draft_all(snapshot, Sample(number, sample_name), finding, stated, cycle, later, extras)
        fresh = drafts
        if not replicate:
            fresh = _without_repeats(snapshot, drafts)
        new = _append(transactions, snapshot, store, fresh, note)
        after = Snapshot(store, snapshot.pool)
        # This stores any confirmations, or raises `Unconfirmed`, which undoes the write.
        after, slip_warnings = remarks.settle(transactions, snapshot, after, store, new, confirm=confirm)

    if isinstance(finding, Reading):
        notes += finding.notes
    notes += remarks.on_record(snapshot, after, new[0])
    notes += slip_warnings
    notes += new_records.remarks_on_properties(
        snapshot, [record for record in drafts if isinstance(record, Property)]
    )
    if is_file_name(extras.pxrd):
        notes.append(
            "Warning: only the file's name was kept. "
            "Run `lab pxrd ID FILE`, or drop the file on the sample's page."
        )
    if any(isinstance(record, Synthesis | FailedSynthesis) for record in new):
        notes += remarks.on_powder(after, number)
    state = None
    if isinstance(finding, Failure):
        state = after.state(number)
    return Recorded(
        entry=entry_of(after, new[0]),
        best=after.best(),
        headline=headline(after),
        notes=notes,
        state=state,
        also=[entry_of(after, record) for record in new[1:]],
    )


def _draft_all(
    snapshot: Snapshot,
    sample: Sample,
    finding: Reading | Failure | Bands | None,
    stated: Conditions,
    cycle: int,
    later: Sequence[Rate],
    extras: Extras,
) -> list[Record]:
    """Return the records of one entry: the finding, any later cycles, the properties and the synthesis."""
    drafts: list[Record] = []
    if isinstance(finding, Reading):
        conditions = snapshot.filled_in(stated)
        drafts.append(draft(finding.rate, sample, conditions=conditions, assay=finding.assay, cycle=cycle))
        for later_cycle, rate in enumerate(later, cycle + 1):
            drafts.append(draft(rate, sample, conditions=conditions, cycle=later_cycle))
    elif isinstance(finding, Failure):
        drafts.append(draft(finding, sample, recipe=recipe_of(snapshot, sample, extras.recipe)))
    elif isinstance(finding, Bands):
        drafts.append(draft(finding, sample))

    properties = new_records.Properties(snapshot)
    drafts += [properties.draft(quantity, sample, stated) for quantity in extras.quantities]

    if not isinstance(finding, Failure | Bands):
        synthesis = synthesis_of(snapshot, sample, extras.recipe, extras.pxrd)
        if synthesis:
            drafts.append(synthesis)
    return drafts


def _without_repeats(snapshot: Snapshot, drafts: list[Record]) -> list[Record]:
    """Drop the drafts that are stored already. If all are, refuse: the entry was probably made twice."""

    def identity(record: Record) -> tuple[object, ...]:
        return (
            record.sample,
            record.conditions,
            getattr(record, "cycle", 1),
            record.finding,
            getattr(record, "recipe", None),
        )

    number = drafts[0].sample.candidate or 0
    # A synthesis may fail in the same way again once it has been retried.
    has_failed = any(failure.sample.candidate == number for failure in snapshot.failures)
    if isinstance(drafts[0], FailedSynthesis) and not has_failed:
        return drafts
    stored = {identity(old): old for old in snapshot.own.get(number, [])}
    fresh: list[Record] = []
    for record in drafts:
        # Once a run departs from the stored one, a later cycle that equals a stored one does so by chance.
        has_departed = bool(fresh) and isinstance(record, Measurement)
        if has_departed or identity(record) not in stored:
            fresh.append(record)
    if fresh:
        return fresh
    old = stored[identity(drafts[0])]
    cause = f"{snapshot.pool.label(number)} already has this very record ({old}, record {old.number})."
    raise LabError(cause, _IF_REPEATED[type(old)])


def _append(
    transactions: Transactions, snapshot: Snapshot, store: Store, drafts: list[Record], note: str
) -> list[Record]:
    """Log the change, number the drafts and write them to the database. The first takes the `note`."""
    first, *others = drafts
    label = snapshot.pool.label(first.sample.candidate or 0)
    action = _ACTIONS.get(type(first), "record")
    change = transactions.log(store, action, f"{label}: {'; '.join(map(str, drafts))}")
    next_number = len(snapshot.versions) + 1
    records = [
        snapshot.placed(record, number, change=change)
        for number, record in enumerate([replace(first, note=note), *others], next_number)
    ]
    store.append_records(records, change)
    return records


def record_cycles(
    transactions: Transactions,
    id: Id,
    rates: str | Sequence[float | str],
    *,
    also: Mapping[str, Typed] | None = None,
    recipe: str = "",
    pxrd: str = "",
    sample: str = "",
    note: str = "",
    plain_note: bool = False,
    replicate: bool = False,
    confirm: bool = False,
    **conditions: Unpack[ConditionWords],
) -> Recorded:
    """Store a whole recycling run, from its first cycle on, with any details of its sample."""
    problem = transactions.real_pool().problem
    first, *later = _read_cycles(problem, checked_text(as_list(rates), "list of rates"))
    value, extras = read_extras(transactions, problem, None, also, recipe, pxrd)
    if value is not None:
        raise LabError(f"The {problem.objective.name} is given twice.", "Give it among the cycles alone.")
    stated = parse_conditions(**conditions)
    reading = Reading(first)
    if not plain_note:
        noted = with_note(checked_text(note, "note"), stated, cycle=1)
        stated = noted.conditions
        reading = Reading(first, notes=noted.remarks)
    return store_finding(
        transactions,
        id,
        finding=reading,
        stated=stated,
        sample=sample,
        note=note,
        replicate=replicate,
        extras=extras,
        later=later,
        confirm=confirm,
    )


def _read_cycles(problem: Problem, text: str) -> list[Rate]:
    """Read the rate of each cycle. A unit at the end of the list holds for those that have none."""
    items = split_numbers(text)
    is_one_decimal = re.fullmatch(r"[0-9]+,[0-9]{1,2}", text)
    if is_one_decimal or not 2 <= len(items) <= LAST_CYCLE:
        raise LabError(
            f"{quoted(text)} is not a run of cycles.",
            f"Give from 2 to {LAST_CYCLE:,} rates, as in 1500 1480 1390.",
        )
    if "" in items:
        raise LabError(
            f"Cycle {items.index('') + 1} has no rate.",
            "Fill it in, or record the later cycles one at a time, each with its $cycle.",
        )
    decimal = infer_decimal(items, None)
    if not problem.quantity.has_units:
        return [parse_value(item, decimal=decimal) for item in items]
    _, unit = split_rate(items[-1], decimal)
    return [parse_rate(item, unit=unit, decimal=decimal, reaction=problem.reaction) for item in items]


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
    reason = checked_text(reason, "reason")
    note = checked_text(note, "note")
    failure = _read_failure(outcome, reason, mishap=mishap)
    if outcome is not None:  # The outcome is then the record's reason, and the words go into its note.
        note = "; ".join(filter(None, [reason, note]))
    return store_finding(
        transactions.unless_simulated(),
        id,
        failure,
        sample=sample,
        note=note,
        extras=Extras(recipe=checked_text(recipe, "recipe")),
    )


def _read_failure(outcome: str | None, reason: str, *, mishap: bool | None) -> Failure:
    """Return the named outcome, or else the one that the words of the reason point to."""
    if outcome is None:
        if not reason:
            raise LabError(
                "Nothing says what went wrong.", f"Give $outcome and one of {', '.join(OUTCOMES)}."
            )
        if mishap is None:
            return Failure(reason, chemical=is_chemical(reason))
        return Failure(reason, chemical=not mishap)
    failure = parse_outcome(outcome)
    if mishap == failure.chemical:
        raise LabError(
            f'The outcome "{failure.reason}" already says whether chemistry was at fault.',
            "Give $outcome alone.",
        )
    return failure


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
    edges = parse_bands(cb=cb, vb=vb, gap=gap, reference=reference, ph=ph, computed=computed)
    return store_finding(transactions.unless_simulated(), id, edges, sample=sample, note=note)


def read_extras(
    transactions: Transactions,
    problem: Problem,
    value: Typed | Mapping[str, Typed],
    also: Mapping[str, Typed] | None,
    recipe: str,
    pxrd: str,
) -> tuple[Typed, Extras]:
    """Separate the value of the first objective, wherever it was given, from everything else.

    None and NaN are blanks, as they are in a row of a data frame.
    """
    first = Named(problem.objective.name)
    is_cof = bool(problem.conditions)
    is_bare = _entries(value) is None
    given = _named_values(first.name, value, also)
    pxrd = checked_text(pxrd, "PXRD")
    first_values = []
    quantities: dict[tuple[str, float | None], Quantity] = {}
    for name, typed in given:
        named, unit = _read_property_name(transactions, name, is_cof=is_cof)
        text = checked_text(as_text(typed), "value")
        if named.key == first.key:
            # A bare value that is blank is passed on, to be refused where it is read.
            if typed is not None and (text or is_bare):
                first_values.append(typed)
        elif is_cof and named.key in (CRYSTALLINITY, "pxrd") and text[:1].isalpha():
            pxrd = "; ".join(filter(None, [pxrd, text]))
        elif text or isinstance(typed, str):
            is_number = isinstance(typed, Real) and math.isfinite(typed)
            decimal = "." if is_number else None
            quantity = read_quantity(named, text, unit, decimal=decimal, known=is_cof)
            key = named.key, quantity.named.wavelength
            if key in quantities:
                raise LabError(f"{quantity.named} is given twice.", "Record one value at a time.")
            quantities[key] = quantity
    if len(first_values) > 1:
        raise LabError(f"The {first} is given twice.", "Record one value at a time.")
    extras = Extras(quantities=list(quantities.values()), recipe=checked_text(recipe, "recipe"), pxrd=pxrd)
    if extras.recipe or extras.pxrd:
        problem.need_frameworks("recipes and PXRD")
    return next(iter(first_values), None), extras


def _named_values(first_name: str, value: Any, also: Any) -> list[tuple[str, Any]]:
    """Return (name, value) for all that was given. A bare `value` is of the first objective."""
    if also is None:
        also = {}
    others = _entries(also)
    if others is None:
        raise LabError("The other properties have no names.", 'Give $also as in {"BET": 900}.')
    entries = _entries(value)
    if entries is None:
        entries = [(first_name, value)]
    return entries + others


def _read_property_name(transactions: Transactions, typed: str, *, is_cof: bool) -> tuple[Named, str]:
    """Return the property that a name means, and the unit that the name ends in, if any."""
    name = checked_text(typed, "name")
    unit = ""
    if split_unit(name)[1]:  # Only then is the campaign worth reading.
        name, unit = name_and_unit(transactions.read(), name)
    return read_name(name, known=is_cof), unit


def _entries(given: Any) -> list[tuple[str, Any]] | None:
    """Return the entries of a mapping or of a pandas Series (which is no `Mapping`), or else None."""
    if not hasattr(given, "items"):
        return None
    return list(given.items())


def with_note(note: str, stated: Conditions, cycle: int | None) -> _Noted:
    """Return the `stated` conditions and cycle, with whatever the note adds to them.

    A note that disagrees with them, or that hints at conditions which cannot be read, is refused.
    """
    if not note:
        return _Noted(stated, cycle, [])
    from coflab.sheets.values.free_text import read_note

    said = read_note(note)
    try:
        conditions = stated.with_noted(said.conditions)
    except LabError as error:
        raise LabError(
            f"The note {quoted(note)} disagrees with the rest. {error.cause}",
            f"Correct one. {_PLAIN_NOTE_HINT}",
        ) from None
    cycle = cycle or said.cycle
    if topics := said.left_open(conditions, cycle):
        raise LabError(
            f"The note {quoted(note)} may give the conditions of this assay.",
            f"If so, state them, as with {_EXAMPLE_OPTIONS[topics[0]]}. {_PLAIN_NOTE_HINT}",
        )
    notes = []
    if conditions != stated:
        notes.append(f"Conditions taken from the note: {said.conditions}.")
    return _Noted(conditions, cycle, notes)
