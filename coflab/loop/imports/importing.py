"""Importing a file of results, this lab's or another's: all of it or nothing."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import chain
from pathlib import Path
from typing import Unpack

from coflab.arguments import File, ReadingWords, checked_text
from coflab.db.rows import SheetRow
from coflab.db.store import Store
from coflab.domain.records import Measurement, Property, QuickTest, Record, Synthesis
from coflab.domain.spelling import keyword
from coflab.errors import OR_SKIP, LabError, Line, refuse_rows
from coflab.loop.imports.export_tables import Attachments, ExportedIds, attached_subjects, on_moved
from coflab.loop.imports.reconciling import (
    Incoming,
    Reconciled,
    corrected,
    is_extra,
    reconcile,
    settle_changes,
    sheet_of,
)
from coflab.loop.imports.sheet_rows import Findings, RememberedAnswers, expected
from coflab.loop.outputs.record_outputs import Imported, ImportedRow
from coflab.loop.records.entries import unusual_conditions
from coflab.loop.records.new_records import remarks_on_properties
from coflab.loop.records.remarks import settle
from coflab.loop.state.snapshot import Snapshot
from coflab.loop.state.transactions import Transactions
from coflab.pool.base import SIMULATED
from coflab.sheets.results.result_row import ResultRow
from coflab.sheets.table.layout import IGNORE
from coflab.sheets.table.questions import Reading, ReadingOptions, parse_answers
from coflab.sheets.table.read_table import Table
from coflab.sheets.writing import NOT_READ_BACK
from coflab.wording import counted, listed_lines

LISTED = 20  # The most records that a note names.
SEVERAL = 3  # The most options that a note offers.


def import_file(
    transactions: Transactions,
    path: File,
    *,
    source: str | None = None,
    column: str | None = None,
    amend: bool = False,
    replicate: bool = False,
    confirm: bool = False,
    grow: bool = False,
    forget: bool = False,
    dry_run: bool = False,
    reason: str = "",
    calibration: str = "",
    **reading: Unpack[ReadingWords],
) -> Imported:
    """Import a sheet of results: this lab's, or with `source` another's.

    A sheet that has grown may be imported again, and only its new rows are added. A changed value is refused,
    unless `amend` makes it a correction or `replicate` a repeat. One bad row stops the whole file.
    """
    named = checked_text(source, "source")
    answers = parse_answers(**reading)
    if source is not None and not named:
        raise LabError("The source's name is blank.", "Name where the rows come from.")
    if column:
        answers = replace(answers, columns={column: "rate", **answers.columns})
    if amend and replicate:
        raise LabError("A changed value is either a correction or a repeat.", "Choose $amend or $replicate.")
    memory = RememberedAnswers.of_results(transactions.unless_simulated(), named, Path(path).name)
    asked = memory.asked(answers, forget=forget)
    table = _read(transactions, Path(path), asked, calibration, is_literature=bool(named))
    with transactions.write(dry_run=dry_run) as (snapshot, store):
        source = _as_first_spelled(snapshot, named)
        is_foreign = _check_origin(snapshot, table, source)
        numbers = {row.line: row.record for row in table.rows if row.record}  # In the export, if it is one.
        ids = ExportedIds(snapshot, store, is_foreign=is_foreign)
        subjects = [ids.as_ours(row) for row in attached_subjects(table)]
        everything = table
        if table.is_export and not source:
            table = replace(table, rows=[ids.as_ours(row) for row in table.rows])
            everything = replace(table, rows=table.rows + subjects)
        if growth := snapshot.pool.with_results(everything, source, grow=grow):
            snapshot = snapshot.grown(growth)
        findings = Findings(snapshot, table, source, rework=bool(calibration), is_foreign=is_foreign)
        changes = _changes(
            snapshot, store, table, findings, memory, numbers, amend=amend, replicate=replicate
        )
        attached = Attachments(
            snapshot,
            store,
            table,
            findings,
            subjects,
            is_foreign=is_foreign,
            amend=amend,
            replicate=replicate,
        )
        if table.attached:
            changes = _with_attached(snapshot, changes, attached, numbers)
        _check_rows(table, findings)
        on_ids = ids.notes(snapshot, findings)
        if not dry_run:
            growth.save(store)
            if changes.records or growth or attached.has_layouts:
                change = transactions.log(store, "import", table.name, reason or f"from {table.name}")
                attached.save(change)
                store.append_records(changes.records, change)
            store.append(changes.links)
            memory.keep(store, table.reading)
        after = snapshot.including(changes.records)
        writable = None if dry_run else store
        after, slips = settle(transactions, snapshot, after, writable, changes.records, confirm=confirm)
    imported = _summary(snapshot, after, table, findings, changes, transactions.listed, dry_run=dry_run)
    notes = [
        *slips,
        *table.warnings,
        *growth.notes,
        *imported.notes,
        *on_ids,
        *attached.notes,
        *on_export(table, source),
    ]
    return replace(imported, notes=notes, has_slips=bool(slips))


@dataclass(frozen=True)
class _Changes:
    """What an import would store."""

    matched: Reconciled
    added: list[Incoming]  # Each with its record as it is to be stored, as are the next two.
    corrected: list[Incoming]
    completed: list[Incoming]  # Those whose stored records only gain details.
    links: Iterable[SheetRow]  # Which record each row stands for, for the next import of the sheet.
    # The quick tests and scans of an export.
    others_added: Sequence[Incoming] = ()
    others_corrected: Sequence[Incoming] = ()
    others_unchanged: int = 0

    @property
    def amended(self) -> list[Incoming]:
        return self.corrected + self.completed

    @cached_property
    def records(self) -> list[Record]:
        return [
            row.record for row in chain(self.added, self.amended, self.others_added, self.others_corrected)
        ]


def _changes(
    snapshot: Snapshot,
    store: Store,
    table: Table[ResultRow],
    findings: Findings,
    memory: RememberedAnswers,
    numbers: Mapping[Line, int],
    *,
    amend: bool,
    replicate: bool,
) -> _Changes:
    """Compare the file's findings with what is stored. `numbers` are those of an export's records."""
    known = store.read(SheetRow)
    sheet = sheet_of(known, f"{findings.source}/{table.name}", findings.rows + findings.extras)
    found = reconcile(
        snapshot,
        known,
        sheet,
        findings.rows,
        findings.extras,
        replicate=replicate,
        is_bench_sheet=bool(table.campaign) and not table.is_export,
    )
    _check_remembered_answers(memory, table, found)
    if table.reading.answers.sheets:
        found.missing = []  # They may stand on another worksheet.
    completed = settle_changes(snapshot, found, amend=amend, replicate=replicate, problems=findings.bad)
    if numbers:  # Of two outcomes of one sample the later holds, whichever tables they are in.
        found.new.sort(key=lambda row: numbers.get(row.line, 0))
    added = [
        _numbered(snapshot, row, number) for number, row in enumerate(found.new, len(snapshot.versions) + 1)
    ]
    live = [pair for pair in found.changed if not pair.stored.retracted]
    return _Changes(
        matched=found,
        added=added,
        corrected=[pair.row._replace(record=corrected(snapshot, pair)) for pair in live],
        completed=completed,
        links=_links(known, sheet, added, found),
    )


def _with_attached(
    snapshot: Snapshot, changes: _Changes, attached: Attachments, numbers: Mapping[Line, int]
) -> _Changes:
    """Return the changes with the raw readings, quick tests and scans of an export."""
    pairs = [
        *changes.matched.unchanged,
        *changes.matched.changed,
        *((row, row.record) for row in changes.added),
    ]
    stored_as = {numbers[row.line]: record.number for row, record in pairs if row.line in numbers}
    attached.read(len(snapshot.versions) + len(changes.added) + 1, stored_as)
    return replace(
        changes,
        added=attached.with_readings(changes.added, numbers),
        corrected=attached.with_readings(changes.corrected, numbers),
        others_added=attached.added,
        others_corrected=attached.corrected,
        others_unchanged=attached.unchanged,
    )


def _numbered(snapshot: Snapshot, row: Incoming, number: int) -> Incoming:
    """Return a new row with its record in its place. A value that was drafted there needs no change."""
    if row.record.number == number:
        return row
    return row._replace(record=snapshot.placed(row.record, number, change=snapshot.next_change))


def _summary(
    snapshot: Snapshot,
    after: Snapshot,
    table: Table[ResultRow],
    findings: Findings,
    changes: _Changes,
    listed: int,
    *,
    dry_run: bool,
) -> Imported:
    """Say what became of the file's rows. The first `listed` of them are echoed."""
    stored = changes.records
    properties = [record for record in stored if isinstance(record, Property)]
    notes = [*findings.notes, *on_matching(changes.matched), *on_columns(table.reading)]
    if not findings.source:
        notes += on_values(snapshot, after, changes.added + changes.corrected)
        notes += remarks_on_properties(snapshot, properties)[:listed]
    if table.is_export:
        notes += on_moved(snapshot, chain(changes.added, changes.others_added))
    added, amended, unchanged = _counts(findings, changes.added, changes.amended)
    echoed = _first_rows(changes.added, listed) + _first_rows(changes.amended, listed)
    echoed += [*changes.others_added, *changes.others_corrected][: max(listed - len(echoed), 0)]
    return Imported(
        file=table.name,
        source=findings.source or None,
        dry_run=dry_run,
        added=added + len(changes.others_added),
        amended=amended + len(changes.others_corrected),
        unchanged=unchanged + changes.others_unchanged,
        blank=findings.blank,
        ignored=table.reading.ignored,
        reading=table.reading,
        unit=snapshot.problem.objective.unit,
        rows=[_echo(snapshot, after, row.line, row.record) for row in echoed],
        notes=notes,
        properties=len(properties),
        syntheses=sum(isinstance(record, Synthesis) for record in stored),
    )


def _read(
    transactions: Transactions, path: Path, asked: ReadingOptions, calibration: str, *, is_literature: bool
) -> Table[ResultRow]:
    from coflab.sheets.results.reader import read_results  # Its patterns are slow to compile.

    hints = expected(transactions.read(), checked_text(calibration, "calibration"))
    columns = transactions.pool.result_columns()
    table = read_results(path, asked, pool=columns, literature=is_literature, expected=hints)
    has_absorbances = any(row.assay and row.assay.absorbances for row in table.rows)
    if calibration and not has_absorbances and not table.problems:
        raise LabError(f"{table.name} has no absorbances for a curve to apply to.", "Leave out $calibration.")
    return table


def _check_remembered_answers(memory: RememberedAnswers, table: Table[ResultRow], found: Reconciled) -> None:
    if memory.went_by_name(table.reading) and not (found.unchanged or found.changed):
        raise LabError(
            f"There are answers on record for a file called {table.name}, but it had other rows.",
            "Pass $forget, and give again whichever of them hold for this file too.",
        )


def _check_rows(table: Table[ResultRow], findings: Findings) -> None:
    refuse_rows(table.name, findings.bad, OR_SKIP)
    if not (findings.rows or findings.extras or findings.blank or table.is_export):
        raise LabError(
            " ".join([f"{table.name} has no rows of results.", *table.notes]),
            "Check that it is the right file.",
        )


def _counts(findings: Findings, added: list[Incoming], amended: list[Incoming]) -> tuple[int, int, int]:
    """Count the added, amended and unchanged rows. Extras count only on a row that has no result."""
    if not findings.extras:
        return len(added), len(amended), len(findings.rows) - len(added) - len(amended)
    new = [row.line for row in added if not is_extra(row.record)]
    revised = [row.line for row in amended if not is_extra(row.record)]
    alone = {row.line for row in findings.extras} - {row.line for row in findings.rows}
    new += alone & {row.line for row in added}
    revised += {row.line for row in added + amended} - {*new, *revised}
    return len(new), len(revised), len(findings.rows) + len(alone) - len(new) - len(revised)


def _as_first_spelled(snapshot: Snapshot, source: str) -> str:
    """Return a source's name with the capitals that it is stored with, if it is known."""
    spellings = {versions[0].sample.source for versions in snapshot.versions.values()}
    return next((spelling for spelling in spellings if spelling.casefold() == source.casefold()), source)


def _check_origin(snapshot: Snapshot, table: Table[ResultRow], source: str) -> bool:
    """Refuse a file that does not belong here. Return whether another campaign's is taken as our own."""
    if table.campaign and table.campaign.startswith(SIMULATED):
        raise LabError(
            f"{table.name} holds simulated data, which never enters a real campaign.", "Give another file."
        )
    ours = snapshot.pool.setup.identity
    if table.campaign == ours and source:
        raise LabError(
            f"{table.name} came from this campaign, so it is not an outside source.", "Leave out $source."
        )
    if not source and not table.is_export and _cites_papers(table):
        raise LabError(
            f"Every row of {table.name} cites a paper, so it looks like literature, not your results.",
            "Say where it is from with $source NAME. If you measured them here, set the column of papers "
            "aside with $map HEADING=ignore.",
        )
    if table.campaign in (None, ours) or source:
        return False
    mapped = {keyword(heading): keyword(name) for heading, name in table.reading.answers.columns.items()}
    if table.is_export and mapped.get("campaign") == IGNORE:
        return True
    fix = "Import it there, or as outside data by naming its lab with $source NAME."
    if table.is_export:
        fix += ' If these are your own results, moved to a new campaign, pass $map "campaign=ignore".'
    raise LabError(
        f"{table.name} was written by another campaign ({table.campaign}; this is {ours}), where the ids "
        "may mean other things.",
        fix,
    )


def _cites_papers(table: Table[ResultRow]) -> bool:
    """Return whether the results come from several papers, and none from a person of this lab."""
    results = [row for row in table.rows if row.rate]
    return all(row.doi and not row.by for row in results) and len({row.doi for row in results}) > 1


def _links(known: list[SheetRow], sheet: str, added: list[Incoming], found: Reconciled) -> Iterator[SheetRow]:
    """Yield the links from the sheet's rows to their records, without those that are `known` already."""
    for row in added:
        yield SheetRow(sheet, row.key, row.record.number)
    stored = set(known)
    for row, record in chain(found.unchanged, found.changed):
        if (link := SheetRow(sheet, row.key, record.number)) not in stored:
            yield link


def _first_rows(rows: list[Incoming], most: int) -> list[Incoming]:
    """Return the first `most` rows, each with the extras of its line."""
    lines = {row.line for row in rows[:most]}
    extras = [row for row in rows[most:] if row.line in lines and is_extra(row.record)]
    return sorted(rows[:most] + extras, key=lambda row: (row.line.worksheet, row.line))


def _echo(snapshot: Snapshot, after: Snapshot, line: Line, record: Record) -> ImportedRow:
    """Describe a row that was stored, for the summary."""
    was = None
    if earlier := snapshot.versions.get(record.number):
        was = str(earlier[-1])
    if isinstance(record, QuickTest):
        conditions = "a quick test"
    else:
        conditions = unusual_conditions(after, record)
    return ImportedRow(
        candidate=snapshot.pool.subject(record.sample),
        finding=str(record),
        value=getattr(record, "value", None),
        was=was,
        conditions=conditions,
        is_extra=is_extra(record),
        line=line,
    )


def on_matching(found: Reconciled) -> list[str]:
    """Say which rows were skipped and why, and which earlier rows have gone from the file."""
    notes = []
    if kept := [pair for pair in found.unchanged + found.changed if pair.stored.retracted]:
        lines = listed_lines([pair.row.line for pair in kept])
        if kept[0].stored.sample.source:
            notes.append(
                f"Retracted rows stay retracted: {lines}. To bring them in, give --source another name."
            )
        else:
            notes.append(f"Retracted rows stay retracted: {lines}. Enter a value afresh with `lab record`.")
    live = [pair for pair in found.unchanged if not pair.stored.retracted]
    if stale := [row.line for row, stored in live if stored.finding != row.record.finding]:
        notes.append(
            "The file still shows values that were amended since, and the amendments stand: "
            f"{listed_lines(stale)}."
        )
    if again := [row.line for row, stored in found.doubtful if not stored.retracted]:
        notes.append(
            f"The same result was already stored from elsewhere, so it was not added: {listed_lines(again)}. "
            "If it is another run, pass --replicate."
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
            f"read (record {numbers}). They stay stored. Withdraw one with `lab retract --record N`."
        )
    return notes


def on_export(table: Table[ResultRow], source: str) -> list[str]:
    """Say what an export does not bring back."""
    if not table.is_export:
        return []
    notes = []
    if table.reading.format == "text" and len(table.reading.worksheets) == 1:
        notes.append(
            "Only this table of the export was read. Any others, such as failures and scans, are read "
            "with its first file if they lie in the same folder, and an xlsx export holds them all."
        )
    if source:
        notes.append(
            "Another lab's controls, raw readings, quick tests, PXRD patterns and spectra are not kept."
        )
    return [*notes, NOT_READ_BACK]


def on_columns(reading: Reading) -> list[str]:
    """Say how to keep the ignored columns of numbers."""
    columns = [column for sheet in reading.worksheets for column in sheet.columns]
    options = dict.fromkeys(column.could_keep for column in columns if column.could_keep)
    if not options:
        return []
    listed = " or ".join(list(options)[:SEVERAL])
    return [f"Not every column of numbers was used. To keep one as a property, pass {listed}."]


def on_values(snapshot: Snapshot, after: Snapshot, entered: list[Incoming]) -> list[str]:
    """Point out controls, repeats, and values under other conditions than the standard.

    `entered` are this lab's new and changed findings, which `snapshot` lacks and `after` has.
    """
    controls, again, other = [], [], []
    for row in entered:
        record = row.record
        if not isinstance(record, Measurement):
            continue
        if snapshot.control(record):
            controls.append(row.line)
        elif not after.is_standard(record.conditions):
            other.append(row.line)
        elif (
            record.sample.candidate in snapshot.measured
            and record.number not in snapshot.versions
            and after.counts(record)
        ):
            again.append(row.line)
    notes = []
    if controls:
        notes.append(f"Kept as controls, which train nothing and are never best: {listed_lines(controls)}.")
    if again:
        notes.append(
            f"Added as repeats beside earlier values of the same {snapshot.pool.noun}: {listed_lines(again)}."
        )
    if other:
        notes.append(
            f"Not under the standard conditions, so not counted for best so far: {listed_lines(other)}. "
            "Change the standard with `lab conditions`."
        )
    return notes
