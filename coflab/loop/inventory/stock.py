"""The stock list: what is on the shelf, what can be bought, and what cannot be had."""

import re
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any, Unpack

from coflab.arguments import File, ReadingWords, Typed, checked_text
from coflab.chem.catalogue.spellings import is_cas, without_form
from coflab.db.rows import Monomer, Stock
from coflab.db.store import Store
from coflab.domain.spelling import as_text
from coflab.errors import BadRow, LabError, Line, refuse_rows
from coflab.loop.desk import Desk
from coflab.loop.imports.memory import Memory
from coflab.loop.notebook import Notebook
from coflab.loop.results.inventory import Stocked, StockEntry
from coflab.sheets.stock import StockRow, parse_lead_time, parse_price, parse_status, read_stock
from coflab.sheets.table.reading import parse_answers
from coflab.wording import counted, listed_lines

SOLD_AS = "The bottle is labelled: "
_BOUND = re.compile("(?i)hydr|salt|sul(f|ph)ate|hcl|hbr|h2o|h2so4")


def set_stock(
    desk: Desk,
    *monomers: str,
    status: str | None = None,
    price: Typed = None,
    lead_time: Typed = None,
    note: str = "",
) -> Stocked:
    """Mark monomers as on the "shelf", to "buy" or "unavailable". What is not restated is kept."""
    if not monomers or (status, price, lead_time) == (None, None, None):
        raise LabError(
            "There is nothing to set.",
            "Name the monomers, and give a $status (shelf, buy or unavailable) or a $price.",
        )
    stated = {
        "status": None if status is None else parse_status(status),
        "price": None if price is None else parse_price(as_text(price)),
        "lead_days": None if lead_time is None else parse_lead_time(as_text(lead_time)),
        "note": checked_text(note, "note") or None,
    }
    terms: dict[str, Any] = {key: value for key, value in stated.items() if value is not None}
    with desk.write() as (notebook, store):
        entries, rows = {}, [StockRow(Line(0), str(one), "buy") for one in monomers]
        notebook, notes = _with_bottles(desk, notebook, store, rows, built_in_only=False, dry_run=False)
        for monomer in map(notebook.pool.find_monomer, monomers):
            old = notebook.stock.get(monomer.key) or Stock(monomer.key, "buy", None, None, "", 0)
            entries[monomer] = old._replace(**terms)
        named = ", ".join(monomer.short_name for monomer in entries)
        change = desk.log(
            store, "stock", f"{named}: {', '.join(f'{key} {value}' for key, value in terms.items())}"
        )
        store.append([entry._replace(change=change) for entry in entries.values()])
    return Stocked(stock_entries(notebook, entries.values()), len(entries), notes=notes)


def import_stock(
    desk: Desk,
    path: File,
    *,
    dry_run: bool = False,
    skip_unknown: bool = False,
    forget: bool = False,
    **reading: Unpack[ReadingWords],
) -> Stocked:
    """Read a stock list. Monomers that it does not mention keep their entries."""
    memory = Memory(desk, f"stock: {Path(path).name}")
    table = read_stock(Path(path), memory.asked(parse_answers(**reading), forget))
    with desk.write(dry_run) as (notebook, store):
        notebook, added = _with_bottles(desk, notebook, store, table.rows, skip_unknown, dry_run)
        entries: dict[Monomer, Stock] = {}
        lines: dict[Monomer, Line] = {}
        problems, unknown = list(table.problems), []
        for row in table.rows:
            try:
                monomer = row.first(notebook.pool.find_monomer)
            except LabError as error:
                unknown.append(
                    BadRow(row.line, error.cause, f"{error.fix} Or pass $skip_unknown.", error.doubt)
                )
                continue
            for name in row.other_names:
                if (named := notebook.pool.known_as(name)) and monomer.key not in {one.key for one in named}:
                    cause = f"{name} is {named[0].name or named[0].smiles} here, not {row.monomer}."
                    problems.append(BadRow(row.line, cause, "Mend one of them."))
            note = "; ".join(filter(None, [row.note, _sold_as(row, monomer)]))
            entry = Stock(monomer.key, row.status, row.price, row.lead_days, note, 0)
            if entries.setdefault(monomer, entry)[:4] != entry[:4]:
                cause = f"{lines[monomer]} says otherwise of the same monomer."
                problems.append(BadRow(row.line, cause, "Keep one of the rows."))
            lines.setdefault(monomer, row.line)
        refuse_rows(table.name, problems if skip_unknown else problems + unknown)
        # An unchanged row is not written again, or a monomer bought since would count as new once more.
        changed = [e for e in entries.values() if notebook.stock.get(e.monomer, ())[:-1] != e[:-1]]
        if changed and not dry_run:
            change = desk.log(store, "stock", f"{counted(len(changed), 'monomer')} from {table.name}")
            store.append([entry._replace(change=change) for entry in changed])
        if not dry_run:
            memory.keep(store, table.reading)
    notes = [*table.warnings, *added]
    if wrong := [row.line for row in table.rows if row.cas and not is_cas(row.cas)]:
        notes.append(f"Warning: not a valid CAS number, and so not remembered: {listed_lines(wrong)}.")
    if unknown:
        notes.append(f"Skipped, as not in the library: {listed_lines([row.line for row in unknown])}.")
    stock = stock_entries(notebook, entries.values())
    return Stocked(stock, len(changed), dry_run, table.reading.ignored, table.reading, notes)


def _with_bottles(
    desk: Desk, notebook: Notebook, store: Store, rows: Sequence[StockRow], built_in_only: bool, dry_run: bool
) -> tuple[Notebook, list[str]]:
    """A bottle of a monomer that the library lacks adds it."""
    if not notebook.pool.is_library:
        return notebook, []
    growth = notebook.pool.growing.with_bottles(rows, built_in_only)
    what = f"{counted(len(growth.monomers), 'monomer')} and {counted(len(growth.names), 'CAS number')}"
    return notebook.grown(growth) if dry_run else desk.grow(
        notebook, store, growth, "add", what
    ), growth.notes


def _sold_as(row: StockRow, monomer: Monomer) -> str:
    """A salt or a hydrate weighs more than the monomer, which the bench sheet has to say."""
    names = row.monomer, *row.other_names
    forms = [form for name in names if _BOUND.search(form := without_form(name)[1])]
    forms += [name for name in names if " " not in name and name.count(".") > monomer.smiles.count(".")]
    return f"{SOLD_AS}{forms[0]}" if forms else ""


def stock_entries(notebook: Notebook, entries: Iterable[Stock] | None = None) -> list[StockEntry]:
    pool = notebook.pool
    listed = notebook.stock.values() if entries is None else entries
    return [
        StockEntry(pool.molecule(pool.by_key[e.monomer]), e.status, e.price, e.lead_days, e.note)
        for e in listed
    ]
