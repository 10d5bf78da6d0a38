"""Matching the rows of a sheet with the records already stored, and what each row changes in its record.

`reconcile` does the matching. A row is identified by its key (COF, sample, conditions as written) and its
place among rows with that key. Rows are first paired by what they say, so sorting a sheet or adding a repeat
or a column doubles nothing. `settle_changes` then makes each changed row a correction, a repeat or a refusal.
"""

import re
from collections import defaultdict, deque
from collections.abc import Callable, Collection, Hashable, Iterable
from dataclasses import dataclass, field, replace
from functools import cache
from itertools import chain
from math import isclose
from typing import NamedTuple

from coflab.db.rows import SheetRow, Task
from coflab.domain.conditions import Conditions
from coflab.domain.records import FailedSynthesis, Measurement, Property, Record, Synthesis, is_another_run
from coflab.errors import BadRow, LabError, Line
from coflab.loop.state.snapshot import Snapshot
from coflab.loop.state.tasks import RECIPE, belongs
from coflab.sheets.formats.grid import printable
from coflab.sheets.table.questions import SAME_SHEET
from coflab.wording import exact

_LIGHT_IN_KEY = 9  # After four parts for the sample, the cycle, and four other conditions.

Index = dict[Hashable, deque[int]]

_FOLDED = re.compile(r"(?:^|; )(?:recipe|PXRD|BET): ")


class Incoming(NamedTuple):
    """One record that a sheet gives, with its line and the key that identifies its row."""

    line: Line
    key: str
    record: Record
    stated: Conditions  # As written, before the standard filled them in.
    exported: int | None  # The number of the record that this row was exported from.


class Pair(NamedTuple):
    """A row of the sheet and the stored record that it was matched with."""

    row: Incoming
    stored: Record  # Its latest version.


@dataclass
class Reconciled:
    """The rows of a sheet, sorted by how they compare with what is stored."""

    new: list[Incoming] = field(default_factory=list)
    unchanged: list[Pair] = field(default_factory=list)  # They may still differ in their details.
    changed: list[Pair] = field(default_factory=list)
    doubtful: list[Pair] = field(default_factory=list)  # Among the unchanged, those that could be repeats.
    from_elsewhere: list[Pair] = field(default_factory=list)  # Unchanged, but not brought in by this file.
    missing: list[Record] = field(default_factory=list)  # Live, from this file, and no longer in it.


def reconcile(
    snapshot: Snapshot,
    known: list[SheetRow],
    sheet: str,
    rows: list[Incoming],
    extras: list[Incoming],
    *,
    replicate: bool,
    is_bench_sheet: bool,
) -> Reconciled:
    """Match a sheet's rows with the stored records. `known` links the rows of earlier imports to theirs.

    Results and `extras` are matched apart, since a sheet of new rates may repeat every BET of an old one.
    """
    of_extras = [link for link in known if is_extra(snapshot.versions[link.record][0])]
    of_results = [link for link in known if not is_extra(snapshot.versions[link.record][0])]
    found = _reconcile(snapshot, of_results, sheet, rows, replicate=replicate, is_bench_sheet=is_bench_sheet)
    more = _reconcile(snapshot, of_extras, sheet, extras, replicate=replicate, is_bench_sheet=is_bench_sheet)
    # A recipe may have come from a proposal, and not from the sheet.
    more.missing = [record for record in more.missing if isinstance(record, Property)]
    return Reconciled(**{name: some + getattr(more, name) for name, some in vars(found).items()})


def sheet_of(known: list[SheetRow], name: str, rows: list[Incoming]) -> str:
    """Return the name for this file's links. Files of one name are one sheet only if they share COFs."""
    subjects: dict[str, set[str]] = defaultdict(set)
    for link in known:
        if link.sheet == name or link.sheet.startswith(f"{name} #"):
            subjects[link.sheet].add(link.key.partition("|")[0])
    if not subjects:
        return name
    present = {row.key.partition("|")[0] for row in rows}
    sheet = max(reversed(subjects), key=lambda sheet: len(subjects[sheet] & present))
    if len(subjects[sheet] & present) >= SAME_SHEET * min(len(subjects[sheet]), len(present)):
        return sheet
    return f"{name} #{len(subjects) + 1}"


def is_extra(record: Record) -> bool:
    """Return whether a record is a property or a synthesis, which a row gives beside its result."""
    return isinstance(record, Property | Synthesis)


def _reconcile(
    snapshot: Snapshot,
    known: list[SheetRow],
    sheet: str,
    rows: list[Incoming],
    *,
    replicate: bool,
    is_bench_sheet: bool,
) -> Reconciled:
    if not (snapshot.versions and (rows or known)):
        return Reconciled(new=rows)
    awaited = _awaited(snapshot, known, sheet, rows, is_bench_sheet=is_bench_sheet)
    if awaited:
        rows = [row for row in rows if row not in awaited]
    sheets = _Sheets(snapshot, known, sheet, rows)
    matching = _Matching(snapshot, rows)
    alike, differing = _pairs(snapshot, sheets, matching)
    result = Reconciled(new=matching.waiting + awaited, changed=differing)
    for pair in alike:
        # The sheet may have gone back to a value that it replaced.
        is_outdated = pair.stored.finding != pair.row.record.finding
        if is_outdated and not pair.row.exported and _last_set_by_import(snapshot, pair.stored):
            result.changed.append(pair)
        else:
            result.unchanged.append(pair)
    _sort_out_repeats(snapshot, sheets, result, replicate=replicate, is_bench_sheet=is_bench_sheet)
    result.new.sort(key=lambda row: (row.line.worksheet, row.line))
    gone = (snapshot.versions[number][-1] for number in sheets.linked if number not in matching.claimed)
    live = (record for record in gone if not record.retracted)
    result.missing = [record for record in live if is_distinctive(record) or sheets.brought_in(record)]
    return result


def _sort_out_repeats(
    snapshot: Snapshot, sheets: "_Sheets", result: Reconciled, *, replicate: bool, is_bench_sheet: bool
) -> None:
    """Move to `result.new` the unchanged rows that are really a second run with the same finding."""
    has_changes = bool(result.changed)
    kept = []
    for pair in result.unchanged:
        row, stored = pair
        may_answer = is_bench_sheet and _assays_for(snapshot, row)
        if not may_answer and (row.exported or is_distinctive(row.record) or sheets.brought_in(stored)):
            kept.append(pair)
            if not (row.exported or stored.number in sheets.linked or is_extra(stored)):
                result.from_elsewhere.append(pair)
            continue
        # "<50" or "amorphous" from elsewhere: the same run written down again, or a second one.
        pending = snapshot.pending.get(stored.sample.candidate or 0)
        answers_pending = bool(pending and pending.change > snapshot.first_change(stored))
        was_settled = stored.number in sheets.linked
        if (replicate and not (was_settled and has_changes)) or (answers_pending and not was_settled):
            result.new.append(row)
        else:
            kept.append(pair)
            if not was_settled:
                result.doubtful.append(pair)
    result.unchanged = kept


def _assays_for(snapshot: Snapshot, row: Incoming) -> list[Task]:
    """Return the pending assays that a row spells out."""
    sample = row.record.sample
    if row.exported or sample.source or row.stated == Conditions():
        return []
    tasks = (task for task in snapshot.pending_tasks if task.candidate == sample.candidate)
    return [task for task in tasks if task.kind != RECIPE and belongs(row.record, task)]


def _awaited(
    snapshot: Snapshot, known: list[SheetRow], sheet: str, rows: list[Incoming], *, is_bench_sheet: bool
) -> list[Incoming]:
    """Return the rows that answer pending assays. They are new however much they are like earlier ones."""

    def is_stored(row: Incoming, tasks: list[Task]) -> bool:
        finding = row.record.finding
        since = 0
        if is_bench_sheet:
            since = min(task.change for task in tasks)
        links = [link for link in known if link.key == row.key]
        # A lab's own sheet may hold what was typed in at any time; a bench sheet, only since it was asked.
        typed = [
            record.number
            for record in snapshot.own.get(tasks[0].candidate, [])
            if snapshot.first_change(record) > since and any(belongs(record, task) for task in tasks)
        ]
        return any(link.sheet == sheet for link in links) or any(
            record.finding == finding
            for number in [*typed, *(link.record for link in links)]
            for record in snapshot.versions[number]
        )

    asked = ((row, _assays_for(snapshot, row)) for row in rows if snapshot.pending_tasks)
    return [row for row, tasks in asked if tasks and not is_stored(row, tasks)]


def is_distinctive(record: Record) -> bool:
    """Return whether two runs are unlikely to give this very finding, unlike "<50" or "amorphous"."""
    if isinstance(record, Measurement):
        return bool(record.value and not record.bound)
    return not isinstance(record, FailedSynthesis)


class _Sheets:
    """Which stored records came from this file, under its present name or an earlier one."""

    def __init__(self, snapshot: Snapshot, known: list[SheetRow], sheet: str, rows: list[Incoming]) -> None:
        said = {_statement(row.record) for row in rows}
        members: dict[str, set[int]] = defaultdict(set)
        first: dict[int, str] = {}
        for link in known:
            members[link.sheet].add(link.record)
            first.setdefault(link.record, link.sheet)
        versions = snapshot.versions
        telling = {number for number in first if is_distinctive(versions[number][0])}
        keys = {row.key for row in rows}
        # A "<20" under other conditions is no sign of the same file.
        comparable = telling | {link.record for link in known if link.key in keys}
        repeated = {
            number
            for number in comparable
            if any(_statement(version) in said for version in versions[number])
        }

        def is_same(numbers: set[int]) -> bool:
            return bool(numbers) and len(numbers & repeated) >= SAME_SHEET * len(numbers)

        self.names = {sheet} | {name for name, numbers in members.items() if is_same(numbers)}
        self.linked = dict.fromkeys(link.record for link in known if link.sheet == sheet)
        self.is_unchanged = is_same(set(self.linked))  # It has the name and most of the rows that it had.
        self._brought = {
            number
            for number in self.linked
            if first[number] == sheet and snapshot.changes[versions[number][0].change].action == "import"
        }
        self._brought.update(
            *(numbers for name, numbers in members.items() if name != sheet and is_same(numbers & telling))
        )
        self.links = sorted(known, key=lambda link: (link.sheet != sheet, link.record not in self._brought))
        self.own_links = [link for link in self.links if link.sheet in self.names]

    def brought_in(self, record: Record) -> bool:
        return record.number in self._brought


class _Matching:
    """Pairs rows with records in passes, each looser than the last. A record is claimed once."""

    def __init__(self, snapshot: Snapshot, rows: list[Incoming]) -> None:
        self._versions = snapshot.versions
        self.waiting = rows
        self.claimed: set[int] = set()
        recipes = (task for task in snapshot.tasks if task.kind == RECIPE)
        self._screened = {(task.candidate, task.sample.casefold()) for task in recipes}

    def pair(
        self,
        entries: Iterable[tuple[Hashable, int]],
        keys: Callable[[Incoming], Iterable[Hashable]],
        *,
        any_day: bool = False,
    ) -> list[Pair]:
        """`entries` are record numbers, each under a key. `keys` gives those that a row may go by.

        A row with another date or person is another assay, unless `any_day` is set.
        """
        if not self.waiting:
            return []
        index: Index = defaultdict(deque)
        for key, number in entries:
            index[key].append(number)
        pairs = []
        left = []
        for row in self.waiting:
            for key in keys(row):
                if key in index and (found := self._claim(index[key], row, any_day=any_day)):
                    pairs.append(Pair(row, self._versions[found][-1]))
                    break
            else:
                left.append(row)
        self.waiting = left
        return pairs

    def _claim(self, numbers: deque[int], row: Incoming, *, any_day: bool) -> int | None:
        sample = row.record.sample
        if numbers and (sample.candidate, name := sample.name.casefold()) in self._screened:
            # A screen's sample is a new synthesis, however much its outcome is like an earlier one's.
            numbers = deque(
                other for other in numbers if self._versions[other][-1].sample.name.casefold() == name
            )
        occasion = row.record.date, row.record.made_by
        if numbers and any(occasion) and not (any_day or row.exported):
            return self._claim_on(numbers, occasion)
        while numbers:
            if (number := numbers.popleft()) not in self.claimed:
                self.claimed.add(number)
                return number
        return None

    def _claim_on(self, numbers: deque[int], occasion: tuple[str, str]) -> int | None:
        for number in numbers:
            stored = self._versions[number][-1]
            if number not in self.claimed and not is_another_run(occasion, (stored.date, stored.made_by)):
                numbers.remove(number)
                self.claimed.add(number)
                return number
        return None


def _pairs(snapshot: Snapshot, sheets: _Sheets, matching: _Matching) -> tuple[list[Pair], list[Pair]]:
    """Return the rows that say what a record says or once said, and the rows that have changed since.

    The order of the passes matters: each takes its rows and records away from those that follow.
    """
    versions = _versions(snapshot.versions.values())
    alike = []
    if any(row.exported for row in matching.waiting):
        alike = matching.pair(
            (((version.number, _statement(version)), version.number) for version in versions),
            lambda row: [(row.exported, _statement(row.record))],
        )
    alike += _alike_by_key(snapshot, sheets, matching)
    alike += _alike_by_content(snapshot, versions, matching)
    alike += _alike_within_sheet(snapshot, sheets, matching)
    return alike, _differing(versions, sheets, matching)


def _versions(histories: Collection[list[Record]]) -> list[Record]:
    """Return the current versions and then the older ones, since a sheet may still show a replaced value."""
    return [history[-1] for history in histories] + [old for history in histories for old in history[:-1]]


def _alike_by_key(snapshot: Snapshot, sheets: _Sheets, matching: _Matching) -> list[Pair]:
    """Pair the rows that an earlier import linked to a record, under the same key and finding."""
    pairs = []
    # Two failures of one COF may differ in their recipes alone.
    if failures := [version for version in snapshot.of_kind(FailedSynthesis) if version.recipe]:
        keys = {link.record: link.key for link in sheets.own_links}
        pairs = matching.pair(
            (
                ((keys.get(version.number), version.finding, version.recipe), version.number)
                for version in failures
            ),
            lambda row: [(row.key, row.record.finding, getattr(row.record, "recipe", None))],
        )
    history = snapshot.versions
    current = ((link, history[link.record][-1]) for link in sheets.links)
    older = ((link, old) for link in sheets.links for old in history[link.record][:-1])
    return pairs + matching.pair(
        (((link.key, version.finding), link.record) for link, version in chain(current, older)),
        lambda row: [(row.key, row.record.finding)],
    )


def _alike_by_content(snapshot: Snapshot, versions: list[Record], matching: _Matching) -> list[Pair]:
    """Pair the rows that have a record's finding, sample and conditions, wherever that record came from."""

    @cache
    def once_standard(stated: Conditions) -> list[Conditions]:
        """Return the stated conditions as each standard, past or present, would have filled them in."""
        found = []
        for standard in reversed(snapshot.standards):
            try:
                found.append(stated.over(standard))
            except LabError:
                continue
        return found

    def contents(row: Incoming, sample: str | None) -> list[Hashable]:
        record = row.record
        earlier = []
        if is_distinctive(record) and not record.sample.source:
            earlier = once_standard(row.stated)
        return [_content(record, sample, conditions) for conditions in [record.conditions, *earlier]]

    pairs = matching.pair(
        ((_content(version, version.sample.name), version.number) for version in versions),
        lambda row: contents(row, row.record.sample.name),
    )
    # Another lab's row was stored before it had a citation.
    outside = (version for version in versions if version.sample.source)
    pairs += matching.pair(
        ((_content(version, version.sample.name), version.number) for version in outside),
        lambda row: [_content(_uncited(row.record), row.record.sample.name)],
    )
    # The sample has a name on one side only. In these keys, None stands for any name.
    return pairs + matching.pair(
        ((_content(version, None if version.sample.name else ""), version.number) for version in versions),
        lambda row: contents(row, "" if row.record.sample.name else None),
    )


def _alike_within_sheet(snapshot: Snapshot, sheets: _Sheets, matching: _Matching) -> list[Pair]:
    """Pair the rows whose value this same file gave before, though what stands beside it was edited."""
    history = snapshot.versions
    # The conditions or the sample were changed.
    pairs = matching.pair(
        ((_statement(version), link.record) for link in sheets.own_links for version in history[link.record]),
        lambda row: [_statement(row.record)],
    )
    if not sheets.is_unchanged:
        return pairs
    # A date or a name was put right.
    return pairs + matching.pair(
        ((_statement(version), number) for number in sheets.linked for version in history[number]),
        lambda row: [_statement(row.record)],
        any_day=True,
    )


def _differing(versions: list[Record], sheets: _Sheets, matching: _Matching) -> list[Pair]:
    """Pair the rows that stand in a record's place, in an export or in this file, with another finding."""
    pairs = matching.pair(
        (((version.number, _subject(version), _family(version)), version.number) for version in versions),
        lambda row: [(row.exported, _subject(row.record), _family(row.record))],
    )
    keyed = [(link.key, link.record) for link in sheets.own_links]
    pairs += matching.pair(keyed, lambda row: [row.key])
    # The sample has been given a name since.
    pairs += matching.pair(keyed, lambda row: [row.key.replace(f"|{row.record.sample.name}|", "||", 1)])
    # The heading was reworded, which changed both the lamp and the unit.
    return pairs + matching.pair(
        ((_without_light(key), number) for key, number in keyed), lambda row: [_without_light(row.key)]
    )


def _uncited(record: Record) -> Record:
    return replace(record, sample=record.sample._replace(doi=""))


def _without_light(key: str) -> Hashable:
    parts = key.split("|")
    return (*parts[:_LIGHT_IN_KEY], *parts[_LIGHT_IN_KEY + 1 :])


def _last_set_by_import(snapshot: Snapshot, record: Record) -> bool:
    """Return whether a record got its present finding from an import, and not from someone's amendment."""
    setting = record
    for version in reversed(snapshot.versions[record.number]):
        if version.finding != record.finding:
            break
        setting = version
    return snapshot.changes[setting.change].action == "import"


def _subject(record: Record) -> Hashable:
    sample = record.sample
    return sample.structure or sample.candidate or sample.name.casefold(), sample.source, sample.doi


def _family(record: Record) -> str:
    """Return what a record can be edited into. Two copies of a campaign give one number to unlike records."""
    if isinstance(record, Measurement | FailedSynthesis):
        return "result"
    return record.kind


def _statement(record: Record) -> Hashable:
    """Return a key for a record's material and finding, whatever its sample and conditions."""
    return _subject(record), record.finding


def _content(record: Record, sample: str | None, conditions: Conditions | None = None) -> Hashable:
    """Return a key for what a record says, of which sample, and from which kind of run."""
    run = None
    if isinstance(record, Measurement | Property):
        run = (conditions or record.conditions, getattr(record, "cycle", 1))
    return _statement(record), sample, run


def settle_changes(
    snapshot: Snapshot, found: Reconciled, *, amend: bool, replicate: bool, problems: list[BadRow]
) -> list[Incoming]:
    """Make each changed row of `found` a correction, a repeat, or one of the `problems`.

    Return the rows whose stored records only gain details, which need no permission.
    """
    completed = []
    unchanged = []
    differing = []
    for pair in found.changed:
        if joined := _completed_synthesis(pair):
            unchanged.append(pair)
            if joined != pair.stored and not joined.retracted:
                completed.append(pair.row._replace(record=joined))
        else:
            differing.append(pair)
    found.changed = differing
    for pair in found.unchanged:
        row, stored = pair
        revised = stored
        if not stored.retracted and stored.finding == row.record.finding:
            revised = _with_details(snapshot, pair)
        if revised is stored or revised == stored:
            unchanged.append(pair)
        elif _only_adds(stored, revised):
            unchanged.append(pair)
            completed.append(row._replace(record=revised))
        else:
            found.changed.append(pair)
    found.unchanged = unchanged
    if replicate:
        found.new += [row for row, _ in found.changed]
        found.new.sort(key=lambda row: (row.line.worksheet, row.line))
        found.changed = []
    elif not amend:
        problems += [_conflict(snapshot, pair) for pair in found.changed]
    return completed


def _conflict(snapshot: Snapshot, pair: Pair) -> BadRow:
    stored = pair.stored
    new = corrected(snapshot, pair)
    was = str(stored)
    if stored.retracted:
        was += " (since retracted)"
    now = str(new)
    if stored.finding == new.finding:
        was, now = (f"{now} ({_run_details(record)})" for record in (stored, new))
    elif (
        was == now and isinstance(stored, Measurement | Property) and isinstance(new, Measurement | Property)
    ):
        was, now = exact(stored.value), exact(new.value)  # They differ only in digits that are not shown.
    cause = f"{snapshot.pool.subject(stored.sample).label} was imported as {was} and now reads {now}."
    return BadRow(
        pair.row.line, cause, "Pass $amend if this corrects it, or $replicate if it is another assay."
    )


def _run_details(record: Record) -> str:
    cycle = getattr(record, "cycle", 1)
    details = []
    if record.sample.name:
        details.append(f"sample {record.sample.name}")
    if cycle > 1:
        details.append(f"cycle {cycle}")
    details.append(str(record.conditions))
    details.append(str(getattr(record, "recipe", None) or ""))
    return ", ".join(detail for detail in details if detail not in ("", "not stated"))


def _with_details(snapshot: Snapshot, pair: Pair) -> Record:
    """Return the stored record with the row's details, except those that were amended away."""
    (_, _, new, stated, _), stored = pair
    versions = snapshot.versions[stored.number]
    is_alike = type(new) is type(stored)
    names = ["note"]
    if is_alike:
        names += ["error", "assay", "cycle", "recipe"]
    details = {}
    for name in names:
        value = getattr(new, name, None)
        if value and not any(_same(value, getattr(old, name, None)) for old in versions):
            details[name] = value
    if "note" in details and any(_once_folded(new.note, old.note) for old in versions):
        details.pop("note", None)
    if new.sample.name and not any(_same(new.sample.name, old.sample.name) for old in versions):
        details["sample"] = stored.sample._replace(name=new.sample.name)
    if is_alike and not any(_holds(stated, old.conditions) for old in versions):
        details["conditions"] = stated.over(stored.conditions)
    if details.keys() & {"conditions", "cycle"}:
        return snapshot.judged(stored, **details)
    if details:
        return replace(stored, **details)
    return stored


def _only_adds(stored: Record, revised: Record) -> bool:
    """Return whether a revision only fills in blanks, such as a note, a sample's name or a lamp."""
    same_cycle = getattr(stored, "cycle", 1) == getattr(revised, "cycle", 1)
    return (
        same_cycle
        and getattr(stored, "recipe", None) in (None, getattr(revised, "recipe", None))
        and stored.sample.name in ("", revised.sample.name)
        and _holds(stored.conditions, revised.conditions)
    )


def _completed_synthesis(pair: Pair) -> Synthesis | None:
    """Return the stored synthesis with what the row adds, such as a later PXRD, or None if they differ."""
    old = pair.stored
    new = pair.row.record
    if not (isinstance(old, Synthesis) and isinstance(new, Synthesis)):
        return None
    if old.recipe and new.recipe not in (None, old.recipe):
        return None
    if old.reason and new.reason not in ("", old.reason):
        return None
    joined = replace(old, recipe=old.recipe or new.recipe)
    if new.reason and not old.reason:
        return replace(joined, grade=new.grade, reason=new.reason)
    return joined


def corrected(snapshot: Snapshot, pair: Pair) -> Record:
    """Return the stored record with the row's finding. A blank condition keeps its old standard."""
    new = pair.row.record
    old = _with_details(snapshot, pair)
    if new.finding == old.finding:
        return old
    kept = {name: getattr(old, name) for name in ("number", "sample", "round", "proposal")}
    if type(new) is type(old):
        kept |= {name: getattr(old, name) for name in ("conditions", "standard") if hasattr(old, name)}
    return replace(snapshot.judged(new), **kept, note=new.note or old.note)


def _once_folded(note: str, stored: str) -> bool:
    """Return whether a stored note is this one plus the recipe, PXRD or BET that earlier releases added."""
    parts = _FOLDED.split(stored, maxsplit=1)
    return len(parts) > 1 and _same(_FOLDED.split(note, maxsplit=1)[0], parts[0])


def _holds(stated: Conditions, conditions: Conditions) -> bool:
    """Return whether the `conditions` have every value that is `stated`."""
    return all(
        value is None or _same(value, getattr(conditions, name)) for name, value in vars(stated).items()
    )


def _same(first: object, second: object) -> bool:
    """Return whether two values are equal, as far as a spreadsheet preserves a number or a text."""
    if isinstance(first, float) and isinstance(second, float):
        return isclose(first, second, rel_tol=1e-12)
    if isinstance(first, str) and isinstance(second, str):
        return printable(first).lstrip("0").split() == printable(second).lstrip("0").split()
    return first == second
