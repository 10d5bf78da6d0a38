"""The stock list: what is on the shelf, what can be bought, and what cannot be had."""

import re
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any, Unpack

from coflab.arguments import File, ReadingWords, Typed, checked_text
from coflab.chem.catalogue.builtin_monomers import MADE, supply_labels
from coflab.chem.catalogue.monomer_names import is_cas, without_form
from coflab.db.rows import Monomer, Stock
from coflab.db.store import Store
from coflab.domain.spelling import as_text, quoted
from coflab.domain.supply import parse_lead_time, parse_price, parse_status
from coflab.errors import BadRow, LabError, Line, refuse_rows
from coflab.loop.imports.reading_hints import RememberedAnswers
from coflab.loop.outputs.setup_outputs import Stocked, StockEntry
from coflab.loop.state.snapshot import Snapshot
from coflab.loop.state.transactions import Transactions
from coflab.pool.base import Ambiguous, NeedsJava, NoMonomer, NotInLibrary, Pool, first_known
from coflab.sheets.stock_list import StockRow, read_stock
from coflab.sheets.table.questions import parse_answers
from coflab.wording import counted, listed_lines

NAMED_AT_ONCE = 20  # Skipped rows in one note.
# A monomer has the first of these that any of its bottles has.
_PRECEDENCE = ("shelf", "buy", "make", "unavailable", "empty")
_SKIPPED: dict[type, str] = {
    NotInLibrary: "Warning: skipped, as monomers that the library lacks and `lab monomers add` can add",
    NeedsJava: "Warning: skipped, because Java, which reads systematic names, is missing",
    NoMonomer: "Skipped, as chemicals that cannot be monomers",
}
_UNRECOGNISED = "Skipped, as names that were not recognised (`lab name` teaches one)"
SOLD_AS = "The bottle is labelled: "
_SALT_OR_HYDRATE = re.compile("(?i)(?<!an)hydr|salt|sul(f|ph)ate|hcl|hbr|h2o|h2so4")


def set_stock(
    transactions: Transactions,
    *monomers: str,
    status: str | None = None,
    price: Typed = None,
    lead_time: Typed = None,
    note: str = "",
) -> Stocked:
    """Mark monomers as on the "shelf", to "buy", to "make" or "unavailable". What is not restated is kept."""
    if not monomers or (status, price, lead_time) == (None, None, None):
        raise LabError(
            "There is nothing to set.",
            "Name the monomers, and give a $status (shelf, buy, make or unavailable) or a $price.",
        )
    stated = {
        "status": None if status is None else parse_status(status),
        "price": None if price is None else parse_price(as_text(price)),
        "lead_days": None if lead_time is None else parse_lead_time(as_text(lead_time)),
        "note": checked_text(note, "note") or None,
    }
    terms: dict[str, Any] = {key: value for key, value in stated.items() if value is not None}
    with transactions.write() as (snapshot, store):
        entries = {}
        rows = [StockRow(Line(0), (str(name),)) for name in monomers]
        snapshot, notes = _add_missing_monomers(
            transactions, snapshot, store, rows, built_in_only=False, dry_run=False
        )
        for monomer in map(snapshot.pool.find_monomer, monomers):
            old = snapshot.stock.get(monomer.key) or Stock(monomer.key, status="buy")
            entries[monomer] = old._replace(**terms)
        named = ", ".join(monomer.short_name for monomer in entries)
        listed_terms = ", ".join(f"{key} {value}" for key, value in terms.items())
        change = transactions.log(store, "stock", f"{named}: {listed_terms}")
        store.append([entry._replace(change=change) for entry in entries.values()])
    return Stocked(stock_entries(snapshot, entries.values()), len(entries), notes=notes)


def import_stock(
    transactions: Transactions,
    path: File,
    *,
    dry_run: bool = False,
    skip_unknown: bool = False,
    status: str | None = None,
    forget: bool = False,
    **reading: Unpack[ReadingWords],
) -> Stocked:
    """Read a list of bottles. Monomers that it does not mention keep their entries.

    `status` is for the rows that do not give their own.
    """
    memory = RememberedAnswers(transactions, "stock: ", Path(path).name)
    unstated = None if status is None else parse_status(status)
    table = read_stock(Path(path), memory.asked(parse_answers(**reading), forget=forget), unstated)
    if not (table.rows or table.problems or table.campaign):
        raise LabError(
            " ".join([f"{table.name} lists no bottles.", *table.notes]), "Check that it is the right file."
        )
    with transactions.write(dry_run=dry_run) as (snapshot, store):
        snapshot, added = _add_missing_monomers(
            transactions, snapshot, store, table.rows, built_in_only=skip_unknown, dry_run=dry_run
        )
        bottles, skipped, problems = _match_bottles(snapshot.pool, table.rows, skip_unknown=skip_unknown)
        refuse_rows(table.name, [*table.problems, *problems])
        entries = [_entry(monomer, rows) for monomer, rows in bottles.items()]
        # An unchanged row is not written again, or a monomer bought since would count as new once more.
        changed = [entry for entry in entries if not _is_stored(snapshot, entry)]
        if changed and not dry_run:
            change = transactions.log(store, "stock", f"{counted(len(changed), 'monomer')} from {table.name}")
            store.append([entry._replace(change=change) for entry in changed])
        if not dry_run:
            memory.keep(store, table.reading)
    notes = [*table.warnings, *added, *_on_bottles(bottles), *_on_skipped(snapshot.pool, skipped)]
    stock = stock_entries(snapshot, entries)
    return Stocked(
        stock=stock,
        changed=len(changed),
        dry_run=dry_run,
        ignored=table.reading.ignored,
        reading=table.reading,
        notes=notes,
    )


def _is_stored(snapshot: Snapshot, entry: Stock) -> bool:
    stored = snapshot.stock.get(entry.monomer)
    return stored is not None and stored._replace(change=entry.change) == entry


def _match_bottles(
    pool: Pool, rows: Sequence[StockRow], *, skip_unknown: bool
) -> tuple[dict[Monomer, list[StockRow]], list[tuple[StockRow, LabError]], list[BadRow]]:
    """Return each monomer's bottles, the skipped rows with their causes, and the rows to be mended."""
    bottles: dict[Monomer, list[StockRow]] = defaultdict(list)
    skipped, problems = [], []
    for row in rows:
        try:
            monomer = first_known(row.names, pool.find_monomer)
        except Ambiguous as question:  # Every meaning is a monomer, so it is not skipped as unknown.
            problems.append(question.at(row.line))
            continue
        except LabError as error:
            if skip_unknown:
                skipped.append((row, error))
            else:
                problems.append(
                    BadRow(row.line, error.cause, f"{error.fix} Or pass $skip_unknown.", error.doubt)
                )
            continue
        bottles[monomer].append(row)
        if row.fault:
            problems.append(row.fault)
        for name in row.names:
            if (named := pool.known_as(name)) and monomer.key not in {meaning.key for meaning in named}:
                other, own = named[0].name or named[0].smiles, monomer.name or monomer.smiles
                cause = f"{name} is {other} here, not {own}."
                problems.append(BadRow(row.line, cause, "Mend one of them."))
    return bottles, skipped, problems


def _entry(monomer: Monomer, bottles: Sequence[StockRow]) -> Stock:
    """Return one entry for all of a monomer's bottles. Of several offers, the cheapest gives the terms."""
    state = min((bottle.state for bottle in bottles), key=_PRECEDENCE.index)
    deciding = [bottle for bottle in bottles if bottle.state == state]
    priced = [bottle for bottle in deciding if bottle.price is not None]
    priced = priced or [bottle for bottle in bottles if bottle.price is not None]
    terms = min(priced, key=lambda bottle: bottle.price or 0.0, default=deciding[0])
    notes = [bottle.note for bottle in deciding]
    notes.append(next(filter(None, (_sold_as(bottle, monomer) for bottle in deciding)), ""))
    note = "; ".join(dict.fromkeys(filter(None, notes)))
    if state == "empty":
        is_home_made = terms.price is None and supply_labels().get(monomer.key) == MADE
        state = "make" if is_home_made else "buy"
    return Stock(monomer.key, status=state, price=terms.price, lead_days=terms.lead_days, note=note)


def _on_bottles(bottles: Mapping[Monomer, Sequence[StockRow]]) -> list[str]:
    """Return the warnings about the bottles that were read, and name the monomers that have run out."""
    rows = [row for listed in bottles.values() for row in listed]
    notes = [f"Warning: {row.line}: {row.warning}" for row in rows if row.warning]
    if wrong := [row.line for row in rows if row.cas and not is_cas(row.cas)]:
        notes.append(f"Warning: not a valid CAS number, and so not remembered: {listed_lines(wrong)}.")
    gone = [monomer for monomer, listed in bottles.items() if all(row.state == "empty" for row in listed)]
    if names := ", ".join(monomer.short_name for monomer in gone):
        notes.append(
            f"Not on the shelf, and so taken as to buy or make: {names}. `lab stock set` changes that."
        )
    return notes


def _starts_like_a_monomer(pool: Pool, name: str) -> bool:
    words = name.split()[:4]
    return any(pool.known_as(" ".join(words[:count]).rstrip(",;:")) for count in range(1, len(words)))


def _on_skipped(pool: Pool, skipped: Sequence[tuple[StockRow, LabError]]) -> list[str]:
    """Name every row that was skipped, under its cause."""
    by_cause: dict[str, list[str]] = defaultdict(list)
    for row, error in skipped:
        cause = _SKIPPED.get(type(error), _UNRECOGNISED)
        if cause == _UNRECOGNISED and _starts_like_a_monomer(pool, row.called):
            cause = (
                "Warning: skipped, though they start with a monomer's name, as the rest was not understood"
            )
        by_cause[cause].append(f"{quoted(row.called or row.names[0])} ({row.line})")
    return [
        f"{cause}: {', '.join(names[start : start + NAMED_AT_ONCE])}."
        for cause, names in sorted(by_cause.items(), reverse=True)
        for start in range(0, len(names), NAMED_AT_ONCE)
    ]


def _add_missing_monomers(
    transactions: Transactions,
    snapshot: Snapshot,
    store: Store,
    rows: Sequence[StockRow],
    *,
    built_in_only: bool,
    dry_run: bool,
) -> tuple[Snapshot, list[str]]:
    """Add the bottles' monomers that the library lacks. Return the snapshot with them, and notes."""
    if not snapshot.pool.is_library:
        return snapshot, []
    growth = snapshot.pool.growing.with_bottles(rows, built_in_only=built_in_only)
    if dry_run:
        return snapshot.grown(growth), growth.notes
    what = f"{counted(len(growth.monomers), 'monomer')} and {counted(len(growth.names), 'CAS number')}"
    return transactions.grow(snapshot, store, growth, "add", what), growth.notes


def _sold_as(row: StockRow, monomer: Monomer) -> str:
    """Return a note if the bottle holds a salt or a hydrate, which weighs more than the monomer."""
    names = row.names
    forms = [form for name in names if _SALT_OR_HYDRATE.search(form := without_form(name)[1])]
    forms += [name for name in names if " " not in name and name.count(".") > monomer.smiles.count(".")]
    return f"{SOLD_AS}{forms[0]}" if forms else ""


def stock_entries(snapshot: Snapshot, entries: Iterable[Stock] | None = None) -> list[StockEntry]:
    """Describe these entries for the user, or else the whole stock list."""
    pool = snapshot.pool
    listed = snapshot.stock.values() if entries is None else entries
    return [
        StockEntry(
            pool.molecule(pool.by_key[entry.monomer]), entry.status, entry.price, entry.lead_days, entry.note
        )
        for entry in listed
    ]
