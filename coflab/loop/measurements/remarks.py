"""What a careful colleague would point out when a value is entered."""

import shlex
from collections.abc import Iterator, Sequence

from coflab.db.records import Measurement, Record
from coflab.loop.notebook import Notebook
from coflab.sheets.values.phrases import implied
from coflab.wording import exact, rounded

OWN_YARDSTICK = 5  # Values needed before the campaign's own range is used.
SLIP = 1000
FAR_OUT = 15  # How far outside the usual range a value must lie to be suspected.
FAR_FROM_OWN = 100  # The same, against this COF's prediction or earlier values.


def on_record(notebook: Notebook, record: Record) -> list[str]:
    """`notebook` is as it stood before `record`."""
    pool, number = notebook.pool, record.sample.candidate or 0
    if not isinstance(record, Measurement):
        return pool.remarks(number)
    notes = pool.remarks(number, record.value)
    waiting = " Its proposal stays pending." * (number in notebook.pending)
    if control := notebook.control(record):
        return [*notes, f"Kept as a control ({control}): it trains nothing and is never best.{waiting}"]
    control_in, texts = notebook.problem.reaction.control, (record.note, record.sample.name)
    hinted = (control_in(implied(text)) for text in texts if len(text) > 2)
    if said := next(filter(None, hinted), ""):
        option = "--light dark" if said == "dark" else "--gas N2"
        notes.append(
            f"Warning: this reads like a control ({said}), but counts as a result. `lab amend --record "
            f"{record.number} {option}` corrects it."
        )
    if record.cycle > 1:
        notes.append("A recycling run is kept apart: it counts neither for the model nor for best so far.")
    elif not notebook.counts(record):
        notes.append(
            f"These are not the standard conditions ({notebook.standard}), so the value informs the model "
            f"but does not count for best so far.{waiting} `lab conditions` changes the standard."
        )
    for _, warning in slips(notebook, [record]):
        notes.append(f"{warning} It was stored; `lab amend {pool.label(number)} VALUE` corrects it.")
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


def slips(notebook: Notebook, new: Sequence[Measurement]) -> Iterator[tuple[Measurement, str]]:
    """The new rates that look a factor of 1000 off, each with a warning. `notebook` lacks them."""
    if not (published := notebook.problem.quantity.usual):
        return
    replaced = {record.number for record in new}
    new = [record for record in new if not notebook.control(record)]
    stored = [r for r in notebook.measurements if r.number not in replaced and not notebook.control(r)]
    usual = _own_range(stored if len(stored) >= OWN_YARDSTICK or len(new) == 1 else stored + new) or published
    own: dict[int | None, tuple[float, ...]] = {}

    def widen(record: Measurement) -> None:
        if record.value and record.cycle == 1:
            known = (*own.get(record.sample.candidate, ()), record.value)
            own[record.sample.candidate] = min(known), max(known)

    for record in stored:
        widen(record)
    for record in new:
        predicted = [notebook.proposals[record.proposal].predicted or 0.0] if record.proposal else []
        if warning := _slip(record, usual, own.get(record.sample.candidate) or predicted):
            yield record, warning
        else:
            widen(record)


def _own_range(records: Sequence[Measurement]) -> tuple[float, float] | None:
    """The middle 80% of the rates, so that earlier slips do not widen it."""
    values = sorted(record.value for record in records if record.value)
    if len(values) < OWN_YARDSTICK:
        return None
    trimmed = max(len(values) // 10, 1)
    return values[trimmed], values[-1 - trimmed]


def _slip(record: Measurement, usual: tuple[float, float], own: Sequence[float]) -> str | None:
    """A warning if the rate looks a factor of 1000 off the usual range, or this COF's own values."""
    value = record.value
    if not value or record.bound or (not own and usual[0] <= value <= usual[1]):
        return None
    yardsticks = [(*usual, FAR_OUT)]
    if known := [one for one in own if one > 0]:
        yardsticks.insert(0, (min(known), max(known), FAR_FROM_OWN))
    for low, high, factor in yardsticks:
        if value * factor < low or value > high * factor:
            meant = value * SLIP if value < low else value / SLIP
            expected = rounded(low) if low == high else f"{rounded(low)} to {rounded(high)}"
            return (
                f"Warning: {exact(value)} is far from the expected {expected}. Is it a factor-of-1000 slip "
                f"(mmol and µmol, or mg and g) for {exact(meant)}?"
            )
    return None
