"""Terminal views of the record: what was entered, corrected or imported."""

from collections.abc import Sequence
from typing import TypeVar

from coflab.domain.conditions import Conditions
from coflab.domain.raw_assay import Assay, fit_assay
from coflab.loop.outputs.quick_outputs import TestsImported
from coflab.loop.outputs.record_outputs import (
    Audit,
    Calibrations,
    Confirmed,
    Entry,
    History,
    Imported,
    ImportedRow,
    Recorded,
    Retracted,
)
from coflab.report.terminal import objective_views, printing
from coflab.wording import counted, rounded, with_error

Row = TypeVar("Row")
LISTED = 2000  # More rows than this take too long to lay out, and nobody reads them on a screen.
LISTED_SLIPS = 40


def recorded(data: Recorded) -> None:
    """Print what was recorded, how it compares with its prediction, and what follows from it."""
    entry, setback = data.entry, data.entry.setback
    _echo("Recorded", entry)
    printing.facts(("also", f"{extra.finding} (record {extra.record})") for extra in data.also)
    if entry.measured.value is not None:
        printing.say(_against_prediction(entry, entry.measured.value))
        objective_views.headline(data.headline, entry.scale)
    elif entry.quick and entry.quick.quick_value is None:
        printing.say("This is no zero and no failure: it makes crystallising a little less likely.")
    elif entry.quick:
        printing.say("A quick value informs the search, and is never best so far.")
    elif setback and setback.chemical and data.state == "open":
        printing.say(
            f"Counted as a chemical failure ({setback.outcome}) of this sample. Another crystallised."
        )
    elif setback and setback.chemical:
        printing.say(
            f"Counted as a chemical failure ({setback.outcome}): its relatives rank lower, and it is not "
            f"proposed again until `lab retry {entry.candidate.id}`. If chemistry was not at fault, run "
            f"`lab amend --record {entry.record} --outcome mishap`."
        )
    elif setback:
        what = "a mishap" if setback.outcome == "mishap" else setback.outcome
        printing.say(f"Counted as {what}: the model learns nothing from it, and it can be proposed again.")
    printing.notes([*data.notes, *_putting_back(entry)])
    onward = "lab status for what is pending, or lab propose"
    printing.next_step(f"lab show {entry.candidate.id}" if entry.edges else onward)


def amended(data: Recorded) -> None:
    """Print a corrected record, and what it was before."""
    _echo("Amended", data.entry)
    printing.facts(("with it", f"{extra.finding} (record {extra.record})") for extra in data.also)
    changed = f"It was {data.was}. " if data.was != data.entry.finding else ""
    printing.say(f"{changed}The old version stays in the full history.")
    if not (data.entry.trait or data.entry.kind == "synthesis"):
        objective_views.headline(data.headline, data.entry.scale)
    printing.notes([*data.notes, *_putting_back(data.entry)])
    printing.next_step("lab history --all")


def _putting_back(entry: Entry) -> list[str]:
    """Return how to overrule the fit, if it left a reading out by itself."""
    assay = entry.measured.assay
    if not assay or assay.left_out is not None:
        return []
    if not any(point.is_left_out for point in fit_assay(assay).points):
        return []
    return [f"To keep the reading that is left out: `lab amend --record {entry.record} --leave-out none`."]


def confirmed(data: Confirmed) -> None:
    """Print the values that were confirmed, and the best so far."""
    first = data.confirmed[0]
    if len(data.confirmed) > 1:
        printing.heading(
            f"Confirmed {counted(len(data.confirmed), 'value')}", simulated=first.scale.simulated
        )
    else:
        _echo("Confirmed", first)
    printing.say(printing.best_so_far(data.best, first.scale))
    printing.notes(data.notes)
    printing.next_step("lab propose")


def unconfirmed(entries: Sequence[Entry]) -> None:
    """Print a table of the values that look like slips, if there are any."""
    if not entries:
        return
    rows = [
        [entry.record, entry.candidate.label, printing.stacked(_finding(entry), *details(entry))]
        for entry in entries[:LISTED_SLIPS]
    ]
    printing.say()
    printing.table(["record>", "to confirm", "value"], rows)
    if len(entries) > LISTED_SLIPS:
        printing.say(f"and {len(entries) - LISTED_SLIPS:,} more, which `lab history` marks.")
    printing.notes(
        ["These look like slips: `lab amend --record N` corrects one, and `lab confirm` keeps it."]
    )


def retracted(data: Retracted) -> None:
    """Print what was retracted, and the best so far without it."""
    first, count = data.retracted[0], len(data.retracted)
    if count > 1 and first.origin and not data.along:
        printing.heading(
            f"Retracted {counted(count, 'row')} of {first.origin.source}", simulated=first.scale.simulated
        )
    else:
        _echo("Retracted", first)
    printing.facts(("with it", found.what) for found in data.along)
    if not (first.trait or first.kind == "synthesis"):
        printing.say(printing.best_so_far(data.best, first.scale))
    printing.notes(data.notes)
    printing.next_step("lab history --all")


def _echo(verb: str, entry: Entry) -> None:
    """Print one record in full, under a heading that starts with the verb."""
    candidate, run = entry.candidate, entry.measured
    own = ", your own pick" if entry.own else ""
    said = entry.finding if run.value is None else printing.in_unit(_finding(entry), entry.scale)
    printing.heading(
        f"{verb} {candidate.id or ''} ({candidate.full_title}): {said}", simulated=entry.scale.simulated
    )
    printing.facts(
        [
            *(candidate.components if entry.scale.problem.linkages else ()),
            ("conditions", entry.conditions if _is_assayed(entry) and entry.setting else None),
            ("edges", _reference(entry)),
            ("raw assay", run.assay and _readings(run.assay)),
            ("calibration", _calibrated(run.assay)),
            ("recipe", entry.made and entry.setback and entry.made.recipe),
            ("sample", entry.sample),
            ("cycle", run.cycle if run.cycle > 1 else None),
            ("note", entry.note),
            ("record", f"{entry.record}, round {entry.round}{own}"),
            ("version", entry.version if entry.version > 1 else None),
        ]
    )


def _is_assayed(entry: Entry) -> bool:
    return entry.measured.value is not None or bool(entry.trait and entry.setting not in (None, Conditions()))


def _readings(assay: Assay) -> str:
    points = fit_assay(assay).points
    times = printing.first_few([f"{point.minutes:g}" for point in points], 12, separator=" ")
    levels = [f"[{point.micromolar:g}]" if point.is_left_out else f"{point.micromolar:g}" for point in points]
    words = f"{printing.first_few(levels, 12, separator=' ')} µM at {times} min"
    words += f"; {assay.mass_mg:g} mg in {assay.volume_ml:g} mL"
    return f"{words}; brackets mark what is left out" if any(point.is_left_out for point in points) else words


def _calibrated(assay: Assay | None) -> str:
    if not assay or not assay.absorbances:
        return ""
    levels = printing.first_few([rounded(level) for level in assay.micromolar], 12, separator=" ")
    return f"{assay.curve}, which gives {levels} µM"


def calibrations(data: Calibrations) -> None:
    """Print the calibration curves."""
    stored = f"Stored the curve {data.stored}" if data.stored else ""
    printing.say(stored or counted(len(data.curves), "calibration curve") + f" for {data.product}", "bold")
    rows = [
        [
            curve.name,
            f"{curve.wavelength:g}" if curve.wavelength else "–",
            curve,
            f"{len(curve.standards)}, {curve.low:g} to {curve.high:g} µM" if curve.standards else "–",
            "–" if curve.r_squared is None else f"{curve.r_squared:.4f}",
        ]
        for curve in data.curves
    ]
    if rows:
        printing.table(["name", "nm>", "line", "standards", "R²>"], rows)
    printing.notes(data.notes)
    first = 'lab calibration --standards "0 50 100" --absorbance "0 0.4 0.8" --wavelength 350'
    printing.next_step("lab import FILE, or lab record ID --absorbance" if rows else first)


def _finding(entry: Entry) -> str:
    run = entry.measured
    if run.value is None:
        return entry.finding
    return with_error(run.value, run.error, run.bound)


def _edge_ph(entry: Entry) -> str:
    ph = entry.setting.ph if entry.edges and entry.setting else None
    return "" if ph is None else f"pH {ph:g}"


def _reference(entry: Entry) -> str:
    if not entry.edges or entry.edges.cb is entry.edges.vb is None:
        return ""
    if ph := _edge_ph(entry):
        return f"against NHE, at {ph}"
    if entry.edges.computed:
        return "against NHE"
    return "against NHE, with no pH given: `lab show` says which it assumes"


def _against_prediction(entry: Entry, value: float) -> str:
    expected = entry.prediction
    if expected.low is None or expected.high is None:
        return "There is no stored prediction to compare it with."
    if value < expected.low:
        place = "below"
    elif entry.measured.bound:
        place = "not to be placed against"
    elif value > expected.high:
        place = "above"
    else:
        place = "inside"
    where = f"this is {place} the 80% interval, {printing.interval(expected)}"
    return f"Predicted {printing.estimate(expected.predicted)}: {where}."


def imported(data: Imported) -> None:
    """Print how a file was read, and the rows that it added or corrected."""
    others = {"amended": data.amended, "already stored": data.unchanged, "still blank": data.blank}
    counts = [f"{data.added:,} added", *(f"{count:,} {words}" for words, count in others.items() if count)]
    source = f" as outside data from {data.source}" if data.source else ""
    printing.say(
        f"{'Dry run of' if data.dry_run else 'Imported'} {data.file}{source}: {', '.join(counts)}.", "bold"
    )
    printing.show(data.reading)
    extras = []
    if data.properties:
        extras.append(counted(data.properties, "property", "properties"))
    if data.syntheses:
        extras.append(counted(data.syntheses, "recipe or PXRD result", "recipes or PXRD results"))
    printing.facts([("includes", " and ".join(extras))])
    shown = sum(not _continues(*pair) for pair in zip(data.rows, [None, *data.rows], strict=False))
    if data.rows:
        heading = data.unit if data.unit and not all(row.is_extra for row in data.rows) else "value"
        printing.table(["id", "monomers", f"{heading}>"], map(_imported_row, data.rows, [None, *data.rows]))
    if (more := data.added + data.amended - shown) > 0:
        printing.say(f"and {more:,} more.")
    printing.ignored(data.ignored)
    printing.notes(data.notes)
    again = "nothing was stored; run it again without --dry-run"
    onward = "lab report, or lab propose"
    if isinstance(data, TestsImported):
        onward = "lab tiers, or lab propose --effort 8"
    printing.next_step(again if data.dry_run else onward)


def _continues(row: ImportedRow, above: ImportedRow | None) -> bool:
    """Whether a row is a further finding from the same line of the file as the row above."""
    return row.is_extra and above is not None and above.line == row.line


def _imported_row(row: ImportedRow, above: ImportedRow | None) -> list[object]:
    was = row.was and ("details added" if row.was == row.finding else f"was {row.was}")
    if _continues(row, above):
        return ["", "", printing.stacked(row.finding, was)]
    monomers = printing.stacked(row.candidate.full_title, row.conditions)
    return [row.candidate.id or "–", monomers, printing.stacked(row.finding, was)]


def history(data: History | Audit) -> None:
    """Print the live records, or the audit trail of every change."""
    if isinstance(data, Audit):
        return _audit(data)
    noun = "outside row" if data.entries and data.entries[0].origin else "measurement"
    if data.of_properties:
        title = f"{counted(len(data.entries), 'record')} of properties and syntheses"
        unit = ""
    elif data.of_tier:
        title = counted(len(data.entries), "quick result")
        unit = ""
    else:
        title = counted(len(data.entries), noun)
        unit = data.about.unit
    printing.heading(title, simulated=data.about.simulated)
    if data.entries:
        headings = ["id", "monomers", f"{unit or 'value'}>", "round>", "record>", "date>"]
        printing.table(headings, map(_history_row, _latest(data.entries)))
        printing.next_step("lab report")
    else:
        printing.next_step("lab record ID --also BET=850" if data.of_properties else "lab record ID VALUE")


def _latest(entries: Sequence[Row]) -> Sequence[Row]:
    if len(entries) > LISTED:
        printing.say(f"These are the last {LISTED:,}. `lab export` and --json give all {len(entries):,}.")
    return entries[-LISTED:]


def _history_row(entry: Entry) -> list[object]:
    assay = entry.measured.assay
    version = f"version {entry.version}" if entry.version > 1 else ""
    monomers = printing.stacked(
        entry.candidate.full_title, *details(entry), assay and _readings(assay), version
    )
    return [
        entry.candidate.id or "–",
        monomers,
        _finding(entry),
        entry.round,
        entry.record,
        entry.recorded[:10],
    ]


def details(entry: Entry) -> list[str]:
    """Return what sets a record apart from a plain value under the standard conditions. Some are blank."""
    run = entry.measured
    return [
        entry.origin.source if entry.origin else "",
        "control" if run.control else "",
        run.doubt,
        entry.conditions if _is_assayed(entry) and not entry.standard else "",
        _edge_ph(entry),
        f"sample {entry.sample}" if entry.sample not in ("", entry.candidate.title) else "",
        f"cycle {run.cycle}" if run.cycle > 1 else "",
        f"measured {entry.measured_on}" if entry.measured_on else "",
        entry.note,
    ]


def _audit(data: Audit) -> None:
    printing.heading("Every change, oldest first (times in UTC)", simulated=data.about.simulated)
    rows = [
        [
            change.when[:16].replace("T", " "),
            change.who,
            change.action,
            printing.stacked(change.what, change.why),
            change.record,
        ]
        for change in _latest(data.entries)
    ]
    printing.table(["when", "who", "action", "what, and why", "record>"], rows)
    printing.next_step("lab amend or lab retract to correct a record")
