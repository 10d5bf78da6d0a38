"""Importing a file of results, this lab's or another's: all of it or nothing."""

from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Unpack

from coflab.arguments import File, ReadingWords, checked_text
from coflab.db.rows import SheetRow
from coflab.db.store import Store
from coflab.domain.records import Measurement, Property, Record, Synthesis
from coflab.errors import OR_SKIP, LabError, Line, refuse_rows
from coflab.loop import build_outputs
from coflab.loop.imports import revising
from coflab.loop.imports.reading_hints import RememberedAnswers, expected
from coflab.loop.imports.reconciling import Reconciled, is_extra, reconcile, sheet_of
from coflab.loop.imports.revising import Entered
from coflab.loop.imports.sheet_rows import Findings
from coflab.loop.outputs.record_outputs import Imported, ImportedRow
from coflab.loop.records.property_records import remarks
from coflab.loop.records.remarks import settle
from coflab.loop.state.snapshot import Snapshot
from coflab.loop.state.transactions import Transactions
from coflab.pool.base import SIMULATED
from coflab.sheets.results.result_row import ResultRow
from coflab.sheets.table.questions import Reading, ReadingOptions, parse_answers
from coflab.sheets.table.read_table import Table
from coflab.wording import counted, listed_lines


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
        _check_origin(snapshot, table, source)
        if growth := snapshot.pool.with_results(table, source, grow=grow):
            snapshot = snapshot.grown(growth)
        findings = Findings(snapshot, table, source, rework=bool(calibration))
        changes = _changes(snapshot, store, table, findings, memory, amend=amend, replicate=replicate)
        if not dry_run:
            growth.save(store)
            if changes.records or growth:
                change = transactions.log(store, "import", table.name, reason or f"from {table.name}")
                store.append_records(changes.records, change)
            store.append(changes.links)
            memory.keep(store, table.reading)
        after = snapshot.including(changes.records)
        writable = None if dry_run else store
        after, slips = settle(transactions, snapshot, after, writable, changes.records, confirm=confirm)
    imported = _summary(snapshot, after, table, findings, changes, transactions.listed, dry_run=dry_run)
    notes = [*slips, *table.warnings, *growth.notes, *imported.notes]
    return replace(imported, notes=notes, has_slips=bool(slips))


@dataclass(frozen=True)
class _Changes:
    """What an import would store."""

    matched: Reconciled
    added: Entered
    corrected: Entered
    completed: Entered  # Stored records that only gain details.
    links: list[SheetRow]  # Which record each row stands for, for the next import of the sheet.

    @property
    def amended(self) -> Entered:
        return self.corrected + self.completed

    @cached_property
    def records(self) -> list[Record]:
        return [record for _, record in self.added + self.amended]


def _changes(
    snapshot: Snapshot,
    store: Store,
    table: Table[ResultRow],
    findings: Findings,
    memory: RememberedAnswers,
    *,
    amend: bool,
    replicate: bool,
) -> _Changes:
    """Compare the file's findings with what is stored, and refuse the file if any row is bad."""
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
    completed = revising.settle_changes(
        snapshot, found, amend=amend, replicate=replicate, problems=findings.bad
    )
    _check_rows(table, findings)
    first = len(snapshot.versions) + 1
    change = snapshot.next_change
    live = [pair for pair in found.changed if not pair.stored.retracted]
    return _Changes(
        matched=found,
        added=[
            (row.line, snapshot.placed(row.record, number, change=change))
            for number, row in enumerate(found.new, first)
        ],
        corrected=[(pair.row.line, revising.corrected(snapshot, pair)) for pair in live],
        completed=completed,
        links=_links(known, sheet, found, first),
    )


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
        notes += remarks(snapshot, properties)[:listed]
    added, amended, unchanged = _counts(findings, changes.added, changes.amended)
    echoed = _first_rows(changes.added, listed) + _first_rows(changes.amended, listed)
    return Imported(
        file=table.name,
        source=findings.source or None,
        dry_run=dry_run,
        added=added,
        amended=amended,
        unchanged=unchanged,
        blank=findings.blank,
        ignored=table.reading.ignored,
        reading=table.reading,
        unit=snapshot.problem.objective.unit,
        rows=[_echo(snapshot, after, line, record) for line, record in echoed],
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


def _counts(findings: Findings, added: Entered, amended: Entered) -> tuple[int, int, int]:
    """Count the added, amended and unchanged rows. Extras count only on a row that has no result."""
    new, revised = ([line for line, record in some if not is_extra(record)] for some in (added, amended))
    if not findings.extras:
        return len(new), len(revised), len(findings.rows) - len(new) - len(revised)
    alone = {row.line for row in findings.extras} - {row.line for row in findings.rows}
    new += alone & {line for line, _ in added}
    revised += {line for line, _ in added + amended} - {*new, *revised}
    return len(new), len(revised), len(findings.rows) + len(alone) - len(new) - len(revised)


def _as_first_spelled(snapshot: Snapshot, source: str) -> str:
    spellings = {versions[0].sample.source for versions in snapshot.versions.values()}
    return next((spelling for spelling in spellings if spelling.casefold() == source.casefold()), source)


def _check_origin(snapshot: Snapshot, table: Table[ResultRow], source: str) -> None:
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
    if table.campaign not in (None, ours) and not source:
        raise LabError(
            f"{table.name} was written by another campaign ({table.campaign}; this is {ours}), where the ids "
            "may mean other things.",
            "Import it there, or as outside data by naming its lab with $source NAME.",
        )


def _cites_papers(table: Table[ResultRow]) -> bool:
    """Return whether the results come from several papers, and none from a person of this lab."""
    results = [row for row in table.rows if row.rate]
    return len({row.doi for row in results}) > 1 and all(row.doi and not row.by for row in results)


def _links(known: list[SheetRow], sheet: str, found: Reconciled, first: int) -> list[SheetRow]:
    links = [SheetRow(sheet, row.key, number) for number, row in enumerate(found.new, first)]
    links += [SheetRow(sheet, row.key, stored.number) for row, stored in found.unchanged + found.changed]
    stored = set(known)
    return [link for link in links if link not in stored] if stored else links


def _first_rows(entered: Entered, most: int) -> Entered:
    """Return the first `most` records, each with the extras of its line."""
    lines = {line for line, _ in entered[:most]}
    extras = [(line, record) for line, record in entered[most:] if is_extra(record) and line in lines]
    return sorted(entered[:most] + extras, key=lambda entry: (entry[0].worksheet, entry[0]))


def _echo(snapshot: Snapshot, after: Snapshot, line: Line, record: Record) -> ImportedRow:
    was = str(earlier[-1]) if (earlier := snapshot.versions.get(record.number)) else None
    return ImportedRow(
        candidate=snapshot.pool.subject(record.sample),
        finding=str(record),
        value=getattr(record, "value", None),
        was=was,
        conditions=build_outputs.unusual(after, record),
        is_extra=is_extra(record),
        line=line,
    )


LISTED = 20
SEVERAL = 3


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
    if stale := [r.line for r, s in found.unchanged if not s.retracted and s.finding != r.record.finding]:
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


def on_columns(reading: Reading) -> list[str]:
    """Say how to keep the ignored columns of numbers."""
    options = dict.fromkeys(
        c.could_keep for sheet in reading.worksheets for c in sheet.columns if c.could_keep
    )
    listed = " or ".join(list(options)[:SEVERAL])
    if not options:
        return []
    return [f"Not every column of numbers was used. To keep one as a property, pass {listed}."]


def on_values(snapshot: Snapshot, after: Snapshot, entered: list[tuple[Line, Record]]) -> list[str]:
    """Point out controls, repeats, and values under other conditions than the standard.

    `entered` are this lab's new and changed findings, which `snapshot` lacks and `after` has.
    """
    notes = []
    controls = []
    rates = []
    for entry in entered:
        line, record = entry
        if not isinstance(record, Measurement):
            continue
        if snapshot.control(record):
            controls.append(line)
        else:
            rates.append(entry)
    if controls:
        notes.append(f"Kept as controls, which train nothing and are never best: {listed_lines(controls)}.")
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
            "Change the standard with `lab conditions`."
        )
    return notes
