"""Matching the rows of a sheet with the records already stored, so that a sheet can come in again.

A row is identified by its key (COF, sample, conditions as written) and its place among rows with that key.
Rows are first paired by what they say, so sorting a sheet or inserting a repeat changes nothing.
"""

from collections import Counter, defaultdict, deque
from dataclasses import dataclass, field
from typing import NamedTuple

from coflab.db.rows import Record, SheetRow
from coflab.loop.listing import finding
from coflab.loop.notebook import Notebook

SAME_SHEET = 0.5  # A file that repeats this share of an earlier file's rows is that file, renamed.


class Incoming(NamedTuple):
    line: int
    key: str
    record: Record


@dataclass
class Reconciled:
    new: list[Incoming] = field(default_factory=list)
    unchanged: list[tuple[Incoming, Record]] = field(default_factory=list)  # with the record's latest version
    changed: list[tuple[Incoming, Record]] = field(default_factory=list)
    missing: list[Record] = field(default_factory=list)  # live, from this file, and no longer in it


def reconcile(notebook: Notebook, known: list[SheetRow], sheet: str, rows: list[Incoming]) -> Reconciled:
    result = Reconciled()
    claimed: set[int] = set()
    # A sheet may still show a value that was since replaced, so old versions count too, after current ones.
    # A row is found by its key, or else by its content: it may have been typed in, or worded otherwise.
    by_key: dict[tuple[str, str], deque[int]] = defaultdict(deque)
    by_content: dict[tuple[object, ...], deque[int]] = defaultdict(deque)
    ours_first = sorted(known, key=lambda row: row.sheet != sheet)
    for age in (slice(-1, None), slice(-1)):
        for row in ours_first:
            for version in notebook.versions[row.record][age]:
                by_key[row.key, finding(version)].append(row.record)
        for versions in notebook.versions.values():
            for version in versions[age]:
                by_content[_content(version)].append(version.number)

    def claim(numbers: deque[int] | None) -> Record | None:
        while numbers:
            if (number := numbers.popleft()) not in claimed:
                claimed.add(number)
                return notebook.versions[number][-1]
        return None

    unmatched = []
    for incoming in rows:
        stored = None
        if notebook.versions:
            stored = claim(by_key.get((incoming.key, finding(incoming.record))))
            stored = stored or claim(by_content.get(_content(incoming.record)))
        if stored is None:
            unmatched.append(incoming)
        elif finding(stored) != finding(incoming.record) and _last_set_by_import(notebook, stored):
            result.changed.append((incoming, stored))  # The sheet has gone back to a value that it replaced.
        else:
            result.unchanged.append((incoming, stored))

    sizes = Counter(row.sheet for row in known)
    repeated = Counter(row.sheet for row in known if row.record in claimed)
    same_sheet = {sheet} | {name for name, count in repeated.items() if count >= SAME_SHEET * sizes[name]}
    left: dict[str, deque[int]] = defaultdict(deque)
    for row in known:
        if row.sheet in same_sheet and row.record not in claimed:
            left[row.key].append(row.record)
    for incoming in unmatched:
        if stored := claim(left.get(incoming.key)):
            result.changed.append((incoming, stored))
        else:
            result.new.append(incoming)
    gone = dict.fromkeys(row.record for row in known if row.sheet == sheet and row.record not in claimed)
    result.missing = [notebook.versions[n][-1] for n in gone if not notebook.versions[n][-1].retracted]
    return result


def _last_set_by_import(notebook: Notebook, record: Record) -> bool:
    setting = record
    for version in reversed(notebook.versions[record.number]):
        if finding(version) != finding(record):
            break
        setting = version
    return notebook.changes[setting.change].action == "import"


def _content(record: Record) -> tuple[object, ...]:
    sample = record.sample
    about = (sample.structure or sample.candidate, sample.name, sample.source, sample.doi)
    return (about, record.conditions, record.cycle, finding(record))
