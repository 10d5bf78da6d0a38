"""The records, and every change that was made to them."""

import re
from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import replace
from functools import cache

from coflab.arguments import Id, checked_text
from coflab.domain.records import Measurement, Property, Record, Synthesis
from coflab.domain.spelling import keyword
from coflab.errors import LabError
from coflab.loop import build_outputs
from coflab.loop.outputs.record_outputs import Audit, AuditRow, History
from coflab.loop.records.corrections import difference
from coflab.loop.records.entries import entry_of, unusual_conditions
from coflab.loop.records.quick_records import of_tier
from coflab.loop.state.snapshot import Snapshot
from coflab.loop.state.transactions import Transactions
from coflab.wording import change_tag


def history(
    transactions: Transactions,
    id: Id | None = None,
    *,
    all: bool = False,
    source: str | None = None,
    controls: bool = False,
    properties: bool = False,
    tier: str | None = None,
    find: str | None = None,
) -> History | Audit:
    """List this lab's live measurements, `controls` or `properties`, a `source`'s rows, or `all` changes.

    With `find`, list the changes that have all its words.
    """
    snapshot = transactions.read()
    if find is not None:
        if controls or properties or source is not None or tier is not None:
            raise LabError(
                "A search goes through changes of every kind.", "Give its words alone, or with an id."
            )
        return Audit(search(snapshot, checked_text(find, "search"), id)[::-1], build_outputs.about(snapshot))
    if all:
        return audit(snapshot, id)
    records: Sequence[Record] = snapshot.measurements
    if controls:
        records = snapshot.controls
    if source is not None:
        records = source_records(snapshot, source)
    if properties:
        if source is None:
            records = [record for record in snapshot.live if not record.sample.source]
        records = [record for record in records if isinstance(record, Property | Synthesis)]
    if tier is not None:
        records = of_tier(snapshot, tier)
    if id is not None:
        number = snapshot.pool.find(id)
        records = [record for record in records if record.sample.candidate == number]
    return History(
        [entry_of(snapshot, record) for record in records],
        build_outputs.about(snapshot),
        properties,
        of_tier=tier is not None,
    )


def source_records(snapshot: Snapshot, source: str) -> list[Record]:
    """Return the live records that were imported from an outside source, and refuse if there are none."""
    name = source.strip().casefold()
    records = [record for record in snapshot.live if name and record.sample.source.casefold() == name]
    if not records:
        sources = ", ".join(sorted({record.sample.source for record in snapshot.live} - {""})) or "none"
        raise LabError(
            f"No live rows come from a source called '{source}'. The sources are: {sources}.",
            "Name one of them.",
        )
    return records


def audit(snapshot: Snapshot, id: object = None) -> Audit:
    """List who changed what, when and why: a row for each version of a record, and for each other change."""
    label = None
    if id is not None:
        label = snapshot.pool.label(snapshot.pool.find(id))
    written: dict[int, list[AuditRow]] = defaultdict(list)
    for row in changes_to(snapshot, snapshot.versions):
        written[row.change].append(row)
    rows = []
    for change in snapshot.changes:
        rows += written.get(change) or [_row(snapshot, change)]
    if label is not None:
        rows = [row for row in rows if label in (row.id, *row.what.replace(",", " ").split())]
    return Audit(rows, build_outputs.about(snapshot))


def changes_to(snapshot: Snapshot, numbers: Collection[int]) -> list[AuditRow]:
    """Return a row for each version of the records with these numbers, oldest first."""
    rows = []
    for number in numbers:
        versions = snapshot.versions[number]
        for before, record in zip([None, *versions], versions, strict=False):
            subject = snapshot.pool.subject(record.sample)
            value, cycle = None, 1
            if isinstance(record, Measurement):
                value, cycle = record.value, record.cycle
            row = replace(
                _row(snapshot, record.change),
                what=f"{subject.label}: {difference(snapshot, before, record)}",
                id=subject.id,
                record=number,
                value=value,
                bound=getattr(record, "bound", None),
                source=record.sample.source,
                live=record is versions[-1] and not record.retracted,
                sample=record.sample.name,
                note=record.note,
                title=subject.full_title,
                cycle=cycle,
            )
            rows.append(row)
    return sorted(rows, key=lambda row: row.change)


def _row(snapshot: Snapshot, change: int) -> AuditRow:
    number, at, who, action, what, why = snapshot.changes[change]
    simulated = snapshot.pool.setup.simulated
    return AuditRow(change=number, when=at, who=who, action=action, what=what, why=why, simulated=simulated)


def search(snapshot: Snapshot, words: str, id: Id | None = None) -> list[AuditRow]:
    """Return the changes that have all the `words`, newest first.

    A word may be anywhere in a change or its reason. For a record, it may also be in the note, the sample's
    name, the conditions, the source, any name of a monomer, or a name that the COF was published under.
    """
    from coflab.loop.state.publications import publications

    pool = snapshot.pool
    patterns = [_word_pattern(word) for word in keyword(words).replace("+", " ").split()]

    @cache
    def names_of(candidate: int) -> str:
        monomers = pool.made_of(candidate)
        names = [f"{monomer.abbreviation} {monomer.name} {monomer.smiles}" for monomer in monomers]
        return " ".join(names + [paper.name for paper in publications(snapshot, candidate)])

    def has_words(row: AuditRow) -> bool:
        parts = [row.when[:10], row.who, row.action, row.what, row.why, row.sample, row.note, row.title]
        parts.append(change_tag(row.action))
        if row.record:
            record = snapshot.versions[row.record][-1]
            sample = record.sample
            parts += [sample.name, sample.source, sample.doi, record.made_by]
            parts.append(unusual_conditions(snapshot, record))
            parts.append(str(getattr(record, "recipe", None) or ""))
            if sample.candidate and pool.monomers:
                parts.append(names_of(sample.candidate))
        text = keyword(" ".join(parts))
        return all(pattern.search(text) for pattern in patterns)

    rows = audit(snapshot, id).entries[::-1]
    if patterns:
        return list(filter(has_words, rows))
    return rows


def _word_pattern(word: str) -> re.Pattern[str]:
    """Return the pattern that finds a word. COF-1 is not found in COF-12, though 150 is in 1500."""
    pattern = re.escape(word)
    if re.fullmatch(r"[^0-9].*[0-9]", word):
        pattern += "(?![0-9])"
    return re.compile(pattern)
