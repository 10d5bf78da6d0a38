"""The remarks that the user gets after an import."""

from coflab.domain.records import Measurement, Record
from coflab.errors import Line
from coflab.loop.imports.reconciling import Reconciled
from coflab.loop.state.snapshot import Snapshot
from coflab.sheets.table.questions import Reading
from coflab.wording import counted, listed_lines

LISTED = 20
SEVERAL = 3


def on_matching(found: Reconciled) -> list[str]:
    """Say which rows were skipped and why, and which earlier rows have gone from the file."""
    notes = []
    if kept := [pair for pair in found.unchanged + found.changed if pair.stored.retracted]:
        advice = (
            "Another --source name brings them in"
            if kept[0].stored.sample.source
            else "`lab record` enters a value"
        )
        notes.append(
            f"Retracted rows stay retracted: {listed_lines([pair.row.line for pair in kept])}. {advice} "
            "afresh."
        )
    if stale := [r.line for r, s in found.unchanged if not s.retracted and s.finding != r.record.finding]:
        notes.append(
            "The file still shows values that were amended since, and the amendments stand: "
            f"{listed_lines(stale)}."
        )
    if again := [row.line for row, stored in found.doubtful if not stored.retracted]:
        notes.append(
            f"The same result was already stored from elsewhere, so it was not added: {listed_lines(again)}. "
            "If it is another run, import again with --replicate."
        )
    if twins := [pair for pair in found.from_elsewhere if not pair.stored.retracted]:
        lines = listed_lines([pair.row.line for pair in twins])
        records = ", ".join(str(pair.stored.number) for pair in twins[:LISTED])
        notes.append(
            f"Stored already from elsewhere, and so skipped: {lines} (record {records}). If one is another "
            "assay with the very same value, add it with `lab record --replicate`."
        )
    named = {pair.row.line for pair in found.from_elsewhere + found.doubtful}
    if known := [pair.row.line for pair in found.unchanged if pair.row.line not in named]:
        notes.append(f"Imported before, and so skipped: {listed_lines(sorted(known))}.")
    if found.missing:
        numbers = ", ".join(str(record.number) for record in found.missing[:LISTED])
        notes.append(
            f"{counted(len(found.missing), 'row')} imported earlier can no longer be found among the rows "
            f"read (record {numbers}). They stay stored; `lab retract --record N` withdraws one."
        )
    return notes


def on_columns(reading: Reading) -> list[str]:
    """Say how to keep the ignored columns of numbers."""
    options = dict.fromkeys(
        c.could_keep for sheet in reading.worksheets for c in sheet.columns if c.could_keep
    )
    listed = " ".join(list(options)[:SEVERAL])
    if not options:
        return []
    return [f"To keep an ignored column of numbers as a property, import again with {listed}."]


def on_values(snapshot: Snapshot, after: Snapshot, entered: list[tuple[Line, Record]]) -> list[str]:
    """Point out controls, repeats, and values under other conditions than the standard.

    `entered` are this lab's new and changed findings, which `snapshot` lacks and `after` has.
    """
    notes = []
    rates = [(line, record) for line, record in entered if isinstance(record, Measurement)]
    if controls := [line for line, record in rates if snapshot.control(record)]:
        notes.append(f"Kept as controls, which train nothing and are never best: {listed_lines(controls)}.")
    rates = [(line, record) for line, record in rates if not snapshot.control(record)]
    if again := [
        line
        for line, record in rates
        if record.number not in snapshot.versions
        and record.sample.candidate in snapshot.measured
        and after.counts(record)
    ]:
        notes.append(
            f"Added as repeats beside earlier values of the same {snapshot.pool.noun}: {listed_lines(again)}."
        )
    if other := [line for line, record in rates if not after.is_standard(record.conditions)]:
        notes.append(
            f"Not under the standard conditions, so not counted for best so far: {listed_lines(other)}. "
            "`lab conditions` changes the standard."
        )
    return notes
