"""The stock list: what is on the shelf, what can be bought, and what cannot be had."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from itertools import compress
from pathlib import Path
from typing import Any, Unpack

from coflab import limits
from coflab.arguments import File, ReadingWords, Typed, checked_text, one_of, several
from coflab.chem.catalogue import MADE, supply_labels
from coflab.chem.monomer_names import is_cas, without_form
from coflab.db.rows import Monomer, Stock
from coflab.db.store import Store
from coflab.domain.inventory import Status, parse_lead_time, parse_status, parse_typed_price
from coflab.domain.lists import split_entries, split_list, split_lists
from coflab.domain.spelling import as_text, keyword, quoted
from coflab.errors import OR_SKIP, BadRow, LabError, Line, refuse_rows
from coflab.loop.imports.sheet_rows import INVENTORIES, RememberedAnswers
from coflab.loop.outputs.setup_outputs import Stocked, StockEntry
from coflab.loop.state.snapshot import Snapshot
from coflab.loop.state.transactions import Transactions
from coflab.loop.supply import last_use
from coflab.pool.base import Ambiguous, NeedsJava, NoMonomer, NotInLibrary, Pool, first_known
from coflab.sheets.stock_list import StockRow, read_stock
from coflab.sheets.table.questions import parse_answers
from coflab.wording import counted, listed_lines

NAMED_AT_ONCE = 20  # Skipped rows in one note.
# A monomer has the first of these that any of its bottles has.
_PRECEDENCE = ("shelf", "buy", "make", "unavailable", "empty")
_SKIPPED: dict[type, str] = {
    NotInLibrary: "Warning: skipped, as monomers that the library lacks (add them with `lab monomers add`)",
    NeedsJava: "Warning: skipped, because Java, which reads systematic names, is missing",
    NoMonomer: "Skipped, as chemicals that cannot be monomers",
}
_UNRECOGNISED = "Skipped, as names that were not recognised (teach one with `lab name`)"
# Each term that can be cleared: its field in `Stock`, how it is read, and its value when it is blank.
_TERMS: dict[str, tuple[str, Callable[[str], object], object]] = {
    "price": ("price", parse_typed_price, None),
    "lead_time": ("lead_days", parse_lead_time, None),
    "note": ("note", str, ""),
}
SOLD_AS = "The bottle is labelled: "
_SALT_OR_HYDRATE = re.compile("(?i)(?<!an)hydr|salt|sul(f|ph)ate|hcl|hbr|h2o|h2so4")


def set_stock(
    transactions: Transactions,
    *monomers: str,
    status: str | None = None,
    price: Typed = None,
    lead_time: Typed = None,
    note: str = "",
    clear: Sequence[str] = (),
) -> Stocked:
    """Mark monomers as on the "shelf", to "buy", to "make" or "unavailable". What is not restated is kept.

    `clear` names the terms to take off: "price", "lead_time" or "note".
    """
    terms = _read_terms(status, price, lead_time, note, clear)
    if not (monomers and terms):
        raise LabError(
            "There is nothing to set.",
            "Name the monomers, and give a $status (shelf, buy, make or unavailable) or a $price.",
        )
    with transactions.write() as (snapshot, store):
        names = [row.called for row in _typed_bottles(snapshot.pool, monomers)]
        rows = [StockRow(Line(0), (name,)) for name in names]
        snapshot, notes = _add_missing_monomers(
            transactions, snapshot, store, rows, built_in_only=False, dry_run=False
        )
        entries = {}
        for monomer in map(snapshot.pool.find_monomer, names):
            old = snapshot.stock.get(monomer.key) or Stock(monomer.key, _off_the_shelf(monomer))
            # A bottle used since its status was stated counts as at hand, so a price keeps that date.
            earlier_status = None
            if "status" not in terms:
                earlier_status = old.status_change
            entries[monomer] = old._replace(**terms, earlier_status=earlier_status)
        said = [_term_in_words(field, value) for field, value in terms.items()]
        _append(transactions, store, f"{_named(entries)}: {', '.join(said)}", entries.values())
    return Stocked(stock_entries(snapshot, entries.values()), len(entries), notes=notes)


def _term_in_words(field: str, value: object) -> str:
    if value in (None, ""):
        return f"{field} cleared"
    return f"{field} {value}"


def _read_terms(
    status: str | None, price: Typed, lead_time: Typed, note: str, clear: Sequence[str]
) -> dict[str, Any]:
    """Return the fields of `Stock` that are to change, with their new values."""
    cleared = {
        one_of(re.sub("[- ]", "_", name), "term", _TERMS) for name in split_lists(map(str, several(clear)))
    }
    typed = {"price": as_text(price), "lead_time": as_text(lead_time), "note": checked_text(note, "note")}
    terms: dict[str, Any] = {}
    if status is not None:
        terms["status"] = parse_status(status)
    for name, text in typed.items():
        field, parse, blank = _TERMS[name]
        if text and name in cleared:
            raise LabError(f"The {name.replace('_', ' ')} is both given and cleared.", "Leave one out.")
        if name in cleared or (keyword(text) == "none" and name != "note"):
            terms[field] = blank
        elif text:
            terms[field] = parse(text)
    return terms


def remove_stock(transactions: Transactions, *monomers: str) -> Stocked:
    """Take monomers off the stock list, so that their supply is estimated again. Return what they had."""
    with transactions.write() as (snapshot, store):
        pool = snapshot.pool
        found = list(dict.fromkeys(pool.find_monomer(row.called) for row in _typed_bottles(pool, monomers)))
        if not found:
            raise LabError("Nothing is named.", "Name the monomers to take off the stock list.")
        if unlisted := [monomer for monomer in found if monomer.key not in snapshot.stock]:
            raise LabError(f"Not on the stock list: {_named(unlisted)}.", "`lab stock` lists what is.")
        entries = [snapshot.stock[monomer.key] for monomer in found]
        removed = [entry._replace(removed=True) for entry in entries]
        _append(transactions, store, f"{_named(found)}: removed", removed)
    notes = []
    used = _used(snapshot)
    if at_hand := [monomer for monomer in found if monomer in used]:
        notes.append(
            f"Used here before, and so still taken to be at hand: {_named(at_hand)}. If one has run out, "
            "mark it as to buy with `lab stock set`."
        )
    return Stocked(stock_entries(snapshot, entries), len(entries), notes=notes)


def change_shelf(
    transactions: Transactions, add: Sequence[str], remove: Sequence[str], *, skip_unknown: bool = False
) -> Stocked:
    """Put the monomers in some typed lists on the shelf and take others off it, all in one change.

    `changed` counts those that moved, and `stock` is the whole shelf afterwards.
    """
    with transactions.write() as (snapshot, store):
        rows = _typed_bottles(snapshot.pool, add)
        snapshot, notes = _add_missing_monomers(
            transactions, snapshot, store, rows, built_in_only=skip_unknown, dry_run=False
        )
        pool = snapshot.pool
        bottles, skipped, problems = _match_bottles(pool, rows, skip_unknown=skip_unknown)
        refuse_rows("The list", problems)
        shelf = {pool.by_key[key] for key, entry in snapshot.stock.items() if entry.status == "shelf"}
        new = {
            monomer: _dated(snapshot, _merged(snapshot, _entry(monomer, listed), listed))
            for monomer, listed in bottles.items()
            if monomer not in shelf
        }
        gone = {
            monomer: _taken_off(snapshot, monomer)
            for monomer in map(pool.find_monomer, remove)
            if monomer in shelf and monomer not in bottles
        }
        moves = [
            f"{place}: {_named(moved)}"
            for place, moved in (("Put on the shelf", new), ("Taken off the shelf", gone))
            if moved
        ]
        if moves:
            _append(transactions, store, ". ".join(moves), [*new.values(), *gone.values()])
    after = snapshot.stock | {entry.monomer: entry for entry in (new | gone).values()}
    stock = stock_entries(snapshot, [entry for entry in after.values() if entry.status == "shelf"])
    notes = [*(f"{move}." for move in moves), *notes, *_on_skipped(pool, skipped)]
    return Stocked(stock, len(new) + len(gone), notes=notes)


def _taken_off(snapshot: Snapshot, monomer: Monomer) -> Stock:
    """Return the entry for a monomer that has left the shelf. It stays listed if it has terms or was used."""
    old = snapshot.stock[monomer.key]
    # With no entry, a monomer that has been used would go on counting as at hand.
    says_more = old.price is not None or old.lead_days is not None or old.note or monomer in _used(snapshot)
    return old._replace(status=_off_the_shelf(monomer), earlier_status=None, removed=not says_more)


def _off_the_shelf(monomer: Monomer) -> Status:
    """Return the status of a monomer of which nothing is known, except that there is no bottle of it."""
    if supply_labels().get(monomer.key) == MADE:
        return "make"
    return "buy"


def _used(snapshot: Snapshot) -> set[Monomer]:
    return set(compress(snapshot.pool.monomers, last_use(snapshot)))


def _typed_bottles(pool: Pool, lists: Iterable[str]) -> list[StockRow]:
    """Return a row for each name in some typed lists, with the line that it stands on."""
    lines = [line for text in lists for line in str(text).splitlines()]
    if len(lines) > limits.MONOMERS:
        raise LabError(f"That is over the limit of {limits.MONOMERS:,} monomers.", "Give fewer.")
    rows = []
    for number, line in enumerate(lines, 1):
        for entry in split_entries(checked_text(line, "line")):
            # A supplier's label has commas too: "Terephthalaldehyde, ReagentPlus, 99%".
            if pool.known_as(entry):
                names = [entry]
            else:
                names = split_list(entry)
            rows += [StockRow(Line(number), (name,), called=name) for name in names]
    return rows


def _append(transactions: Transactions, store: Store, what: str, entries: Iterable[Stock]) -> None:
    change = transactions.log(store, "stock", what)
    store.append([entry._replace(change=change) for entry in entries])


def _named(monomers: Iterable[Monomer]) -> str:
    return ", ".join(monomer.short_name for monomer in monomers)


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
    memory = RememberedAnswers(transactions, INVENTORIES, Path(path).name)
    unstated = None
    if status is not None:
        unstated = parse_status(status)
    table = read_stock(Path(path), memory.asked(parse_answers(**reading), forget=forget), unstated)
    if not (table.rows or table.problems or table.campaign):
        raise LabError(
            " ".join([f"{table.name} lists no bottles.", *table.notes]), "Check that it is the right file."
        )
    with transactions.write(dry_run=dry_run) as (snapshot, store):
        rows = _bottle_by_bottle(snapshot.pool, table.rows)
        snapshot, added = _add_missing_monomers(
            transactions, snapshot, store, rows, built_in_only=skip_unknown, dry_run=dry_run
        )
        bottles, skipped, problems = _match_bottles(snapshot.pool, rows, skip_unknown=skip_unknown)
        refuse_rows(table.name, [*table.problems, *problems], OR_SKIP)
        entries = [_merged(snapshot, _entry(monomer, listed), listed) for monomer, listed in bottles.items()]
        changed = [_dated(snapshot, entry) for entry in entries if entry != snapshot.stock.get(entry.monomer)]
        if changed and not dry_run:
            _append(transactions, store, f"{counted(len(changed), 'monomer')} from {table.name}", changed)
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


def _bottle_by_bottle(pool: Pool, rows: Iterable[StockRow]) -> list[StockRow]:
    """Split each row whose only name is a list of known monomers, such as "TAPB, TFB, Tp"."""
    bottles = []
    for row in rows:
        names = []
        if row.names == (row.called,) and "," in row.called:
            names = split_list(row.called)
        if len(names) > 1 and not pool.known_as(row.called) and all(map(pool.known_as, names)):
            bottles += [replace(row, names=(name,), called=name) for name in names]
        else:
            bottles.append(row)
    return bottles


def _merged(snapshot: Snapshot, entry: Stock, bottles: Sequence[StockRow]) -> Stock:
    """Return a monomer's new entry, with whatever its list says nothing about kept from the stored one."""
    old = snapshot.stock.get(entry.monomer)
    if old is None:
        return entry
    stated = {field for bottle in bottles for field in bottle.stated}
    if entry.note:
        stated.add("note")
    return old._replace(**{field: getattr(entry, field) for field in stated})


def _dated(snapshot: Snapshot, entry: Stock) -> Stock:
    """Return the entry with the date of its stored status, if the list only repeats that status.

    With a new date, a monomer that has been bought and used since would count as still to be bought.
    """
    old = snapshot.stock.get(entry.monomer)
    if old and old.status == entry.status:
        return entry._replace(earlier_status=old.status_change)
    return entry._replace(earlier_status=None)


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
                fix = f"{error.fix} Or leave it out with $skip_unknown."
                problems.append(BadRow(row.line, error.cause, fix, error.unclear))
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
    for bottle in deciding:
        if sold_as := _sold_as(bottle, monomer):
            notes.append(sold_as)
            break
    note = "; ".join(dict.fromkeys(filter(None, notes)))
    if state == "empty" and terms.price is None:
        state = _off_the_shelf(monomer)
    elif state == "empty":
        state = "buy"
    return Stock(monomer.key, status=state, price=terms.price, lead_days=terms.lead_days, note=note)


def _on_bottles(bottles: Mapping[Monomer, Sequence[StockRow]]) -> list[str]:
    """Return the warnings about the bottles that were read, and name the monomers that have run out."""
    rows = [row for listed in bottles.values() for row in listed]
    notes = [f"Warning: {row.line}: {row.warning}" for row in rows if row.warning]
    if wrong := [row.line for row in rows if row.cas and not is_cas(row.cas)]:
        notes.append(f"Warning: not a valid CAS number, and so not remembered: {listed_lines(wrong)}.")
    gone = [monomer for monomer, listed in bottles.items() if all(row.state == "empty" for row in listed)]
    if names := _named(gone):
        notes.append(
            f"Not on the shelf, and so taken as to buy or make: {names}. Change that with `lab stock set`."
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
    if not forms:
        return ""
    return f"{SOLD_AS}{forms[0]}"


def stock_entries(snapshot: Snapshot, entries: Iterable[Stock] | None = None) -> list[StockEntry]:
    """Describe these entries for the user, or else the whole stock list."""
    pool = snapshot.pool
    if entries is None:
        entries = snapshot.stock.values()
    return [
        StockEntry(
            pool.molecule(pool.by_key[entry.monomer]), entry.status, entry.price, entry.lead_days, entry.note
        )
        for entry in entries
    ]
