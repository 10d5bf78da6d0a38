"""Importing a file of results, this lab's or another's: all of it or nothing."""

from pathlib import Path
from typing import Any

from coflab.db.rows import Record, SheetRow
from coflab.db.store import Store
from coflab.errors import LabError, Problem, refuse_rows
from coflab.loop import remarks
from coflab.loop.desk import Desk
from coflab.loop.listing import finding, subject
from coflab.loop.notebook import Notebook
from coflab.loop.pools import SIMULATED, CofPool
from coflab.loop.reconciling import Incoming, Reconciled, reconcile
from coflab.loop.sheet_rows import RowReader
from coflab.tables.results import ResultRow, read_results
from coflab.tables.sheet import Table
from coflab.wording import counted

LISTED = 20  # Rows echoed, and warnings of one kind given, before the rest are only counted.


def import_results(
    desk: Desk,
    path: Path,
    *,
    source: str,
    column: str | None,
    amend: bool,
    replicate: bool,
    dry_run: bool,
    why: str,
) -> dict[str, Any]:
    if amend and replicate:
        raise LabError(
            "A changed value is either a correction (--amend) or a repeat (--replicate). Choose one."
        )
    is_pool = not isinstance(desk.pool, CofPool)
    table = read_results(path, pool=is_pool, literature=bool(source), value_column=column)
    with desk.write(dry_run) as (notebook, store):
        source = _as_first_spelled(notebook, source)
        _check_origin(notebook, table, source)
        reader, sheet = RowReader(notebook, source), f"{source}/{table.name}"
        rows, problems, blank = [], list(table.problems), 0
        for row in table.rows:
            try:
                records = reader.records(row)
            except LabError as error:
                problems.append(Problem(row.line, str(error)))
                continue
            rows += records
            blank += not records
        known = store.read(SheetRow)
        found = reconcile(notebook, known, sheet, rows)
        if replicate:
            found.new, found.changed = sorted(found.new + [row for row, _ in found.changed]), []
        elif not amend:
            problems += [Problem(row.line, _conflict(notebook, row, stored)) for row, stored in found.changed]
        refuse_rows(table.name, problems)
        if not (rows or blank):
            raise LabError(f"{table.name} has no rows of results. Check that it is the right file.")
        added, corrected = _versions(notebook, found)
        if not dry_run:
            _store(desk, store, table.name, why, added + corrected, _links(known, sheet, found, added))
    shown = added[:LISTED] + corrected[:LISTED]
    return {
        "file": table.name,
        "source": source or None,
        "dry_run": dry_run,
        "added": len(added),
        "amended": len(corrected),
        "unchanged": len(rows) - len(added) - len(corrected),
        "blank": blank,
        "ignored": table.ignored,
        "unit": notebook.pool.unit,
        "rows": [_echo(notebook, record) for record in shown],
        "notes": [*table.warnings, *_notes(notebook, found, source)],
    }


def _as_first_spelled(notebook: Notebook, source: str) -> str:
    spellings = {versions[0].sample.source for versions in notebook.versions.values()}
    return next((one for one in spellings if one.casefold() == source.casefold()), source)


def _check_origin(notebook: Notebook, table: Table[ResultRow], source: str) -> None:
    if table.campaign and table.campaign.startswith(SIMULATED):
        raise LabError(f"{table.name} holds simulated data, which never enters a real campaign.")
    ours = notebook.pool.setup.identity
    if table.campaign == ours and source:
        raise LabError(
            f"{table.name} came from this campaign, so it is not an outside source. Drop --source."
        )
    if table.campaign not in (None, ours) and not source:
        raise LabError(
            f"{table.name} was written by another campaign ({table.campaign}; this is {ours}), where the ids "
            "may mean other things. Import it there, or here as outside data with --source NAME."
        )


def _conflict(notebook: Notebook, row: Incoming, stored: Record) -> str:
    about = subject(notebook.pool, stored)
    was = finding(stored) + (" (since retracted)" if stored.retracted else "")
    return (
        f"{about['id'] or about['monomers']} was imported as {was} and now reads {finding(row.record)}. "
        "Pass --amend if this corrects it, or --replicate if it is another assay."
    )


def _versions(notebook: Notebook, found: Reconciled) -> tuple[list[Record], list[Record]]:
    """The new records, and the new versions of stored ones."""
    first = len(notebook.versions) + 1
    added = [notebook.placed(row.record, first + i) for i, row in enumerate(found.new)]
    corrected = []
    for row, stored in found.changed:
        if not stored.retracted:
            # A blank condition meant the standard of the day, so a rate keeps the ones it was stored with.
            kept = stored if stored.kind == row.record.kind else notebook.placed(row.record, stored.number)
            corrected.append(
                row.record._replace(
                    number=stored.number,
                    sample=stored.sample,
                    round=stored.round,
                    proposal=stored.proposal,
                    conditions=kept.conditions,
                    standard=kept.standard,
                )
            )
    for row, stored in found.unchanged:
        # A note, an error bar or raw readings written up later are additions, not a changed value.
        additions = {
            name: value
            for name in ("note", "error", "assay")
            if (value := getattr(row.record, name))
            and all(value != getattr(old, name) for old in notebook.versions[stored.number])
        }
        if additions and not stored.retracted and finding(stored) == finding(row.record):
            corrected.append(stored._replace(**additions))
    return added, corrected


def _links(known: list[SheetRow], sheet: str, found: Reconciled, added: list[Record]) -> list[SheetRow]:
    pairs = [*zip(found.new, added, strict=True), *found.unchanged, *found.changed]
    stored = set(known)
    links = (SheetRow(sheet, row.key, record.number) for row, record in pairs)
    return [link for link in links if link not in stored]


def _store(
    desk: Desk, store: Store, name: str, why: str, records: list[Record], links: list[SheetRow]
) -> None:
    if records:
        store.append_records(records, store.log(desk.user, "import", name, why or f"from {name}"))
    store.append(links)


def _echo(notebook: Notebook, record: Record) -> dict[str, Any]:
    earlier = notebook.versions.get(record.number)
    unusual = record.kind == "rate" and not notebook.is_standard(record.conditions)
    return {
        **subject(notebook.pool, record),
        "finding": finding(record),
        "was": finding(earlier[-1]) if earlier else None,
        "conditions": str(record.conditions) if unusual else "",
    }


def _notes(notebook: Notebook, found: Reconciled, source: str) -> list[str]:
    notes = []
    if kept := [str(row.line) for row, stored in found.unchanged + found.changed if stored.retracted]:
        notes.append(f"Retracted rows stay retracted: {_lines(kept)}. `lab record` enters a value afresh.")
    stale = [str(r.line) for r, s in found.unchanged if not s.retracted and finding(s) != finding(r.record)]
    if stale:
        notes.append(
            f"The file still shows values that were amended since, and the amendments stand: {_lines(stale)}."
        )
    if found.missing:
        numbers = ", ".join(str(record.number) for record in found.missing[:LISTED])
        notes.append(
            f"{counted(len(found.missing), 'row')} imported earlier can no longer be found in this file "
            f"(record {numbers}). They stay stored; `lab retract --record N` withdraws one."
        )
    rates = [row for row in found.new + [row for row, _ in found.changed] if row.record.kind == "rate"]
    if source:
        return notes
    again = [
        str(r.line)
        for r in found.new
        if r.record.sample.candidate in notebook.measured and notebook.counts(r.record)
    ]
    if again:
        notes.append(
            f"Added as repeats beside earlier values of the same {notebook.pool.noun}: {_lines(again)}."
        )
    if isinstance(notebook.pool, CofPool):
        if other := [str(row.line) for row in rates if not notebook.is_standard(row.record.conditions)]:
            notes.append(
                f"Not under the standard conditions, so not counted for best so far: {_lines(other)}."
            )
        usual = remarks.usual_range(notebook.measurements or [row.record for row in rates])
        slips = [f"Line {row.line}. {slip}" for row in rates if (slip := remarks.slip(row.record, usual))]
        notes += slips[:LISTED]
        if len(slips) > LISTED:
            notes.append(f"{len(slips) - LISTED:,} more values look as far out.")
    return notes


def _lines(lines: list[str]) -> str:
    more = f" and {len(lines) - LISTED:,} more" if len(lines) > LISTED else ""
    return f"line{'s' if len(lines) > 1 else ''} {', '.join(lines[:LISTED])}{more}"
