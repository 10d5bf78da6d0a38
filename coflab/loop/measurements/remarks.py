"""What a careful colleague would point out when a value is entered."""

import shlex
from collections.abc import Sequence

from coflab.db.records import Measurement, Record
from coflab.loop import slips
from coflab.loop.notebook import Notebook
from coflab.sheets.values.phrases import phrase_or_none
from coflab.wording import exact, rounded

EXPLAINED_SLIPS, NAMED_SLIPS = 4, 40  # A whole sheet in the wrong unit would otherwise bury all else.


def on_record(notebook: Notebook, record: Record) -> list[str]:
    """`notebook` is as it stood before `record`."""
    pool, number = notebook.pool, record.sample.candidate or 0
    if not isinstance(record, Measurement):
        return pool.remarks(number)
    notes = pool.remarks(number, record.value)
    waiting = " Its proposal stays pending." * (number in notebook.pending)
    if control := notebook.control(record):
        return [*notes, f"Kept as a control ({control}): it trains nothing and is never best.{waiting}"]
    named = phrase_or_none(record.sample.name) if len(record.sample.name) > 2 else None
    if named and (said := notebook.problem.reaction.control(named)):
        option = "--light dark" if said == "dark" else "--gas N2"
        notes.append(
            f"Warning: this reads like a control ({said}), but counts as a result. `lab amend --record "
            f"{record.number} {option}` corrects it."
        )
    if record.cycle > 1:
        notes.append("A recycling run is kept apart: it counts neither for the model nor for best so far.")
    elif not notebook.including([record]).counts(record):
        notes.append(
            f"These are not the standard conditions ({notebook.standard}), so the value informs the model "
            f"but does not count for best so far.{waiting} `lab conditions` changes the standard."
        )
    return notes


def on_powder(notebook: Notebook, number: int) -> list[str]:
    if not (powder := notebook.unassayed(number)):
        return []
    command = [
        "lab",
        "record",
        notebook.pool.label(number),
        "VALUE",
        *["--sample", powder.name] * bool(powder.name),
    ]
    return [f"{powder.name or 'A sample'} is crystalline, and has no rate yet: `{shlex.join(command)}`."]


def on_slips(notebook: Notebook, records: Sequence[Measurement], is_stored: bool = True) -> list[str]:
    """Warnings that say why each of these likely slips is doubted, what follows, and how to settle it."""
    records = sorted(records, key=lambda record: not notebook.slips[record].is_held)
    warnings = []
    for record in records[:EXPLAINED_SLIPS]:
        if notebook.slips[record].is_held:
            effect = "It is left out of the best so far and of the model until it is confirmed."
        else:
            effect = "It counts as it stands."
        remedy = _remedy(notebook, record) if is_stored else ""
        warnings.append(f"Warning: {suspicion(notebook, record, is_stored)} {effect} {remedy}".rstrip())
    if more := records[EXPLAINED_SLIPS:]:
        named = ", ".join(cited(notebook, record, is_stored) for record in more[:NAMED_SLIPS])
        if len(more) > NAMED_SLIPS:
            named += f" and {len(more) - NAMED_SLIPS:,} more"
        warnings.append(f"Warning: these look like slips too: {named}. `lab status` lists them.")
    return warnings


def cited(notebook: Notebook, record: Measurement, is_stored: bool = True) -> str:
    words = f"{exact(record.value)} for {notebook.pool.subject(record.sample).label}"
    if record.cycle > 1:
        words += f" in cycle {record.cycle}"
    if record.sample.source:
        words += f" from {record.sample.source}"
    return f"{words} (record {record.number})" if is_stored else words


def suspicion(notebook: Notebook, record: Measurement, is_stored: bool = True) -> str:
    """Why a value looks like a slip, and the question that follows."""
    slip = notebook.slips[record]
    is_larger = abs(record.value) > abs(slip.beside)
    ratio = abs(record.value / slip.beside if is_larger else slip.beside / record.value)
    if slip.against == slips.USUAL:
        low, high = notebook.problem.quantity.usual or (0, 0)
        cause = f"is very {'high' if is_larger else 'low'}, as most rates lie between {low:g} and {high:g}"
    else:
        size = "larger" if is_larger else "smaller"
        cause = f"is {rounded(ratio, 2)} times {size} than {slip.against}, {rounded(slip.beside, 4)}"
    # A later cycle that is only a few times its first is more likely a digit too many.
    if notebook.problem.quantity.has_units and (
        slip.against != slips.FIRST_CYCLE or ratio > slips.BETWEEN_REPEATS
    ):
        meant = record.value / slips.SLIP if is_larger else record.value * slips.SLIP
        question = f"Is it a factor-of-1000 slip (mmol and µmol, or mg and g) for {exact(meant)}?"
    else:
        question = "Is it a slip of unit or decimal point?"
    return f"{cited(notebook, record, is_stored)} {cause}. {question}"


def _remedy(notebook: Notebook, record: Measurement) -> str:
    confirm = f"`lab confirm --record {record.number}`"
    if record.sample.source:
        correct = f"run `lab retract --record {record.number}` and import the right value"
    else:
        label = shlex.quote(notebook.pool.subject(record.sample).label)
        correct = f"correct it with `lab amend {label} VALUE --record {record.number}`"
        if notebook.slips[record].is_held:
            return f"If it is a slip, {correct}. If it is real, repeat the assay, or run {confirm}."
    return f"If it is a slip, {correct}. If it is real, run {confirm}."
