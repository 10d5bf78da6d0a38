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
    Fitted,
    History,
    Imported,
    ImportedRow,
    Recorded,
    Retracted,
)
from coflab.report.terminal import objective_views, printing
from coflab.sheets.table.questions import Answers, ColumnReading, Reading
from coflab.wording import counted, rounded, to_the_minute, with_error

Row = TypeVar("Row")
LISTED = 2000  # More rows than this take too long to lay out, and nobody reads them on a screen.
LISTED_SLIPS = 40
LISTED_LEFT_OUT = 12  # Rows left out, on each worksheet. --json has them all.
SEPARATORS = {",": "commas", ";": "semicolons", "\t": "tabs", "|": "bars", " ": "spaces"}


def recorded(data: Recorded) -> None:
    """Print what was recorded, how it compares with its prediction, and what follows from it."""
    entry, setback = data.entry, data.entry.setback
    _print_record("Recorded", entry)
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
        what = setback.outcome
        if what == "mishap":
            what = "a mishap"
        printing.say(f"Counted as {what}: the model learns nothing from it, and it can be proposed again.")
    printing.notes([*data.notes, *_note_on_left_out(entry)])
    if entry.edges:
        printing.next_step(f"lab show {entry.candidate.id}")
    else:
        printing.next_step("lab status for what is pending, or lab propose")


def amended(data: Recorded) -> None:
    """Print a corrected record, and what it was before."""
    _print_record("Amended", data.entry)
    printing.facts(("with it", f"{extra.finding} (record {extra.record})") for extra in data.also)
    remark = "The old version stays in the full history."
    if data.was != data.entry.finding:
        remark = f"It was {data.was}. {remark}"
    printing.say(remark)
    if not (data.entry.trait or data.entry.kind == "synthesis"):
        objective_views.headline(data.headline, data.entry.scale)
    printing.notes([*data.notes, *_note_on_left_out(data.entry)])
    printing.next_step("lab history --all")


def _note_on_left_out(entry: Entry) -> list[str]:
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
        _print_record("Confirmed", first)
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
        _print_record("Retracted", first)
    printing.facts(("with it", found.what) for found in data.along)
    if not (first.trait or first.kind == "synthesis"):
        printing.say(printing.best_so_far(data.best, first.scale))
    printing.notes(data.notes)
    printing.next_step("lab history --all")


def _print_record(verb: str, entry: Entry) -> None:
    """Print one record in full, under a heading that starts with the verb."""
    candidate, run = entry.candidate, entry.measured
    if run.value is None:
        said = entry.finding
    else:
        said = printing.in_unit(_finding(entry), entry.scale)
    printing.heading(
        f"{verb} {candidate.id or ''} ({candidate.full_title}): {said}", simulated=entry.scale.simulated
    )
    printing.facts(_facts(entry))


def _facts(entry: Entry) -> list[tuple[str, object]]:
    """Return the labelled lines of one record. Some are blank."""
    run = entry.measured
    lines: list[tuple[str, object]] = []
    if entry.scale.problem.linkages:
        lines += entry.candidate.components
    if _is_assayed(entry) and entry.setting:
        lines.append(("conditions", entry.conditions))
    lines.append(("edges", _edge_reference(entry)))
    if run.assay:
        lines += [("raw assay", _readings(run.assay)), ("calibration", _calibrated(run.assay))]
    if entry.made and entry.setback:
        lines.append(("recipe", entry.made.recipe))
    lines.append(("sample", entry.sample))
    if run.cycle > 1:
        lines.append(("cycle", run.cycle))
    lines.append(("note", entry.note))
    record = f"{entry.record}, round {entry.round}"
    if entry.own:
        record += ", your own pick"
    lines.append(("record", record))
    if entry.version > 1:
        lines.append(("version", entry.version))
    return lines


def _is_assayed(entry: Entry) -> bool:
    """Return whether a record comes from an assay: it is a rate, or a property with conditions."""
    has_conditions = entry.setting not in (None, Conditions())
    return entry.measured.value is not None or bool(entry.trait and has_conditions)


def _readings(assay: Assay) -> str:
    points = fit_assay(assay).points
    times = printing.first_few([f"{point.minutes:g}" for point in points], 12, separator=" ")
    levels = []
    for point in points:
        if point.is_left_out:
            levels.append(f"[{point.micromolar:g}]")
        else:
            levels.append(f"{point.micromolar:g}")
    words = f"{printing.first_few(levels, 12, separator=' ')} µM at {times} min"
    words += f"; {assay.mass_mg:g} mg in {assay.volume_ml:g} mL"
    if any(point.is_left_out for point in points):
        return f"{words}; brackets mark what is left out"
    return words


def _calibrated(assay: Assay) -> str:
    if not assay.absorbances:
        return ""
    levels = printing.first_few([rounded(level) for level in assay.micromolar], 12, separator=" ")
    return f"{assay.curve}, which gives {levels} µM"


def calibrations(data: Calibrations) -> None:
    """Print the calibration curves."""
    if data.stored:
        printing.say(f"Stored the curve {data.stored}", "bold")
    else:
        printing.say(f"{counted(len(data.curves), 'calibration curve')} for {data.product}", "bold")
    if data.curves:
        printing.table(["name", "nm>", "line", "standards", "R²>"], map(_curve_row, data.curves))
    printing.notes(data.notes)
    if data.curves:
        printing.next_step("lab import FILE, or lab record ID --absorbance")
    else:
        printing.next_step('lab calibration --standards "0 50 100" --absorbance "0 0.4 0.8" --wavelength 350')


def _curve_row(curve: Fitted) -> list[object]:
    wavelength = standards = "–"
    if curve.wavelength:
        wavelength = f"{curve.wavelength:g}"
    if curve.standards:
        standards = f"{len(curve.standards)}, {curve.low:g} to {curve.high:g} µM"
    return [curve.name, wavelength, curve, standards, printing.number(curve.r_squared, ".4f")]


def _finding(entry: Entry) -> str:
    run = entry.measured
    if run.value is None:
        return entry.finding
    return with_error(run.value, run.error, run.bound)


def _edge_ph(entry: Entry) -> str:
    if entry.edges and entry.setting and entry.setting.ph is not None:
        return f"pH {entry.setting.ph:g}"
    return ""


def _edge_reference(entry: Entry) -> str:
    """Say what a record's band edges are referred to. A gap alone needs no reference."""
    if not entry.edges or (entry.edges.cb is None and entry.edges.vb is None):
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
    if data.dry_run:
        title = f"Dry run of {data.file}"
    else:
        title = f"Imported {data.file}"
    if data.source:
        title += f" as outside data from {data.source}"
    printing.say(f"{title}: {', '.join(counts)}.", "bold")
    show_reading(data.reading)
    extras = []
    if data.properties:
        extras.append(counted(data.properties, "property", "properties"))
    if data.syntheses:
        extras.append(counted(data.syntheses, "recipe or PXRD result", "recipes or PXRD results"))
    printing.facts([("includes", " and ".join(extras))])
    rows_above = [None, *data.rows]
    shown = sum(not _continues(row, above) for row, above in zip(data.rows, rows_above, strict=False))
    if data.rows:
        if data.unit and not all(row.is_extra for row in data.rows):
            heading = data.unit
        else:
            heading = "value"
        printing.table(["id", "monomers", f"{heading}>"], map(_imported_row, data.rows, rows_above))
    if (more := data.added + data.amended - shown) > 0:
        printing.say(f"and {more:,} more.")
    printing.ignored(data.ignored)
    printing.notes(data.notes)
    if data.dry_run:
        printing.next_step("nothing was stored; run it again without --dry-run")
    elif isinstance(data, TestsImported):
        printing.next_step("lab tiers, or lab propose --effort 8")
    else:
        printing.next_step("lab report, or lab propose")


def _continues(row: ImportedRow, above: ImportedRow | None) -> bool:
    """Whether a row is a further finding from the same line of the file as the row above."""
    return row.is_extra and above is not None and above.line == row.line


def _imported_row(row: ImportedRow, above: ImportedRow | None) -> list[object]:
    if not row.was:
        was = ""
    elif row.was == row.finding:
        was = "details added"
    else:
        was = f"was {row.was}"
    if _continues(row, above):
        return ["", "", printing.stacked(row.finding, was)]
    monomers = printing.stacked(row.candidate.full_title, row.conditions)
    return [row.candidate.id or "–", monomers, printing.stacked(row.finding, was)]


def history(data: History | Audit) -> None:
    """Print the live records, or the audit trail of every change."""
    if isinstance(data, Audit):
        return _audit(data)
    if data.of_properties:
        title = f"{counted(len(data.entries), 'record')} of properties and syntheses"
        unit = ""
    elif data.of_tier:
        title = counted(len(data.entries), "quick result")
        unit = ""
    elif data.entries and data.entries[0].origin:
        title = counted(len(data.entries), "outside row")
        unit = data.about.unit
    else:
        title = counted(len(data.entries), "measurement")
        unit = data.about.unit
    printing.heading(title, simulated=data.about.simulated)
    if data.entries:
        headings = ["id", "monomers", f"{unit or 'value'}>", "round>", "record>", "date>"]
        printing.table(headings, map(_history_row, _latest(data.entries)))
        printing.next_step("lab report")
    elif data.of_properties:
        printing.next_step("lab record ID --also BET=850")
    else:
        printing.next_step("lab record ID VALUE")


def _latest(entries: Sequence[Row]) -> Sequence[Row]:
    if len(entries) > LISTED:
        printing.say(f"These are the last {LISTED:,}. `lab export` and --json give all {len(entries):,}.")
    return entries[-LISTED:]


def _history_row(entry: Entry) -> list[object]:
    remarks = details(entry)
    if entry.measured.assay:
        remarks.append(_readings(entry.measured.assay))
    if entry.version > 1:
        remarks.append(f"version {entry.version}")
    monomers = printing.stacked(entry.candidate.full_title, *remarks)
    return [
        entry.candidate.id or "–",
        monomers,
        _finding(entry),
        entry.round,
        entry.record,
        entry.recorded[:10],
    ]


def details(entry: Entry) -> list[str]:
    """Return what sets a record apart from a plain value under the standard conditions."""
    run = entry.measured
    phrases = []
    if entry.origin:
        phrases.append(entry.origin.source)
    if run.control:
        phrases.append("control")
    phrases.append(run.doubt)
    if _is_assayed(entry) and not entry.standard:
        phrases.append(entry.conditions)
    phrases.append(_edge_ph(entry))
    if entry.sample not in ("", entry.candidate.title):
        phrases.append(f"sample {entry.sample}")
    if run.cycle > 1:
        phrases.append(f"cycle {run.cycle}")
    if entry.measured_on:
        phrases.append(f"measured {entry.measured_on}")
    phrases.append(entry.note)
    return [phrase for phrase in phrases if phrase]


def _audit(data: Audit) -> None:
    printing.heading("Every change, oldest first (times in UTC)", simulated=data.about.simulated)
    rows = [
        [
            to_the_minute(change.when),
            change.who,
            change.action,
            printing.stacked(change.what, change.why),
            change.record,
        ]
        for change in _latest(data.entries)
    ]
    printing.table(["when", "who", "action", "what, and why", "record>"], rows)
    printing.next_step("lab amend or lab retract to correct a record")


def show_reading(reading: Reading) -> None:
    """Print how a file was read: its format, worksheets and columns, and the rows that were left out."""
    sheets = [sheet for sheet in reading.worksheets if not sheet.skipped]
    columns = [column for sheet in sheets for column in sheet.columns if column.meaning]
    lines = [("read as", _file_format(reading, columns))]
    for sheet in reading.worksheets:
        if sheet.name and sheet.skipped:
            lines.append(("worksheet", f"{sheet.name}: not read, as {sheet.skipped}"))
        elif sheet.name:
            lines.append(("worksheet", f"{sheet.name}: {counted(sheet.rows, 'row')}"))
    lines.append(("columns", "; ".join(dict.fromkeys(map(_column, columns)))))
    if reading.remembered:
        lines.append(("remembered", f"{_options(reading.answers)} (--forget drops this)"))
    printing.facts(lines)
    for sheet in sheets:
        where = ""
        if len(sheets) > 1:
            where = f' of "{sheet.name}"'
        printing.notes(
            f"Left out line {row.line}{where} ({row.text}): {row.reason}."
            for row in sheet.left_out[:LISTED_LEFT_OUT]
        )
        if (more := len(sheet.left_out) - LISTED_LEFT_OUT) > 0:
            printing.notes([f"Left out {more:,} more, which --json lists."])


def _file_format(reading: Reading, columns: Sequence[ColumnReading]) -> str:
    """Name a file's encoding or format, its separator, and the decimal marks of these columns."""
    parts = [reading.encoding or reading.format]
    if reading.separator:
        parts.append(f"separated by {SEPARATORS.get(reading.separator, reading.separator)}")
    marks = []
    for column in columns:
        if column.decimal == ",":
            marks.append("comma")
        elif column.decimal:
            marks.append("point")
    if marks:
        parts.append(f"decimal {' and '.join(dict.fromkeys(marks))}")
    return ", ".join(parts)


def _column(column: ColumnReading) -> str:
    """Say what a column was read as, and in which unit if its heading does not say."""
    heading, meaning = column.heading or f"column {column.number}", column.meaning or ""
    if heading.casefold() == meaning.casefold():
        said = meaning
    else:
        said = f"{heading} → {meaning}"
    if not column.unit or column.unit_from == "the heading":
        return said
    if column.unit_from == "assumed":
        return f"{said} in {column.unit} (assumed)"
    return f"{said} in {column.unit} (from {column.unit_from})"


def _options(answers: Answers) -> str:
    """Write the answers that are remembered for a file as the options that gave them."""
    options = [f'--sheet "{title}"' for title in answers.sheets]
    options += [f'--map "{heading}={name}"' for heading, name in answers.columns.items()]
    options += [f'--answer "{words}={meaning}"' for words, meaning in answers.words.items()]
    options += [f"--skip-row ({text})" for text in answers.skipped]
    parts = {"unit": answers.unit, "decimal": answers.decimal, "encoding": answers.encoding}
    return " ".join(options + [f"--{part} {answer}" for part, answer in parts.items() if answer])
