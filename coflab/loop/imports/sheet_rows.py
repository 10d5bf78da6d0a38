"""Reading a sheet with what the campaign knows, and turning its rows into records.

`Findings` holds the records of one file. `expected` and `RememberedAnswers` tell the reader of sheets what
the campaign already knows.
"""

import json
from collections.abc import Hashable
from dataclasses import asdict, replace
from functools import cache, cached_property, partial
from statistics import median

from coflab.arguments import checked_text
from coflab.db.rows import SheetAnswers
from coflab.db.store import Store
from coflab.domain.conditions import Conditions
from coflab.domain.properties import CRYSTALLINITY, KNOWN, Quantity, read_name
from coflab.domain.raw_assay import Assay, assay_rate
from coflab.domain.records import FailedSynthesis, Measurement, Property, Record, Sample, Synthesis
from coflab.domain.units import Rate
from coflab.errors import BadRow, LabError
from coflab.loop.imports.reconciling import Incoming
from coflab.loop.records.new_records import Properties, draft, recipe_of, redraft_synthesis, synthesis_of
from coflab.loop.records.raw_readings import curves_of
from coflab.loop.state.snapshot import Snapshot
from coflab.loop.state.transactions import Transactions
from coflab.sheets.results.fields import CampaignFacts, KnownProperty
from coflab.sheets.results.result_row import ResultRow
from coflab.sheets.table.questions import Answers, Reading, ReadingOptions, Remembered
from coflab.sheets.table.read_table import Table

INVENTORIES = "stock: "  # The kind of sheet under which answers about inventories are remembered.


class Findings:
    """What one file says: its `rows`, the `extras` beside them, its `bad` rows, and how many are `blank`."""

    def __init__(
        self, snapshot: Snapshot, table: Table[ResultRow], source: str, *, rework: bool, is_foreign: bool
    ) -> None:
        """Take the rows out of `table` one by one, so that a long sheet is never held twice.

        A file that `is_foreign` is another campaign's export, taken as our own results. Without `rework`,
        absorbances that are stored already keep the calibration that they were stored with.
        """
        self._snapshot = snapshot
        self._problem = snapshot.problem
        self.source = source
        self._is_export = table.is_export
        self._rework = rework
        self._has_our_numbers = not (source or is_foreign)  # Of records, if it is an export.
        self.sample_of = snapshot.pool.identifier(table, source, {*snapshot.latest_proposal, *snapshot.own})
        self._spelled = cache(_spelled)
        self._text = cache(checked_text)
        self._conditions = cache(partial(_stored_conditions, snapshot, source))
        self._properties = Properties(snapshot)
        self._recipe = cache(partial(recipe_of, snapshot))
        self._synthesis = cache(partial(synthesis_of, snapshot))
        self._said: set[Hashable] = set()
        self.rows: list[Incoming] = []
        self.extras: list[Incoming] = []  # Properties and syntheses.
        self.bad: list[BadRow] = list(table.problems)
        self.blank = 0
        table.rows.reverse()
        while table.rows:
            row = table.rows.pop()
            try:
                self._read(row)
            except LabError as error:
                self.bad.append(error.at(row.line))
        self.notes = self.sample_of.notes

    def _read(self, row: ResultRow) -> None:
        if row.conditions.water:
            row = replace(row, conditions=row.conditions.beside(self._snapshot.standard))
        if row.control:
            sample = Sample(None, row.control)
        else:
            sample = self.sample_of(row)
        self._text(sample.name, "sample name")
        before = len(self.rows)
        self._add_results(row, sample)
        found = len(self.rows) > before
        has_extras = bool(row.properties or row.recipe or row.pxrd)
        # A sample's name alone may answer a recipe that was proposed for it, but only beside a finding.
        if not row.control and (has_extras or (found and row.sample and self._snapshot.tasks)):
            self._add_extras(row, sample, is_alone=not found)
        self.blank += not (found or has_extras)

    def _add_results(self, row: ResultRow, sample: Sample) -> None:
        """Add no record for a row that is still pending, and two for one with a rate and bands."""
        note, by = self._text(row.note, "note"), self._text(row.by, "name")
        exported = row.record if self._has_our_numbers else None
        # A failure shares a rate's key, so a cell edited from one to the other is seen as a change.
        key = f"{_about(sample)}|{row.cycle or 1}|{self._spelled(row.conditions)}"
        if row.rate:
            record = self._measurement(row, row.rate, sample, note, by)
            self.rows.append(Incoming(row.line, key, record, row.conditions, exported))
        if row.failure and not row.control:
            stored = self._exported(row)
            if stored:
                recipe = stored.recipe
            else:
                recipe = self._recipe(sample, row.recipe)
            record = draft(row.failure, sample, recipe=recipe, note=note, made_by=by, date=row.date)
            self.rows.append(Incoming(row.line, key, record, record.conditions, exported))
        if row.bands:
            self._problem.need_frameworks("bands")
            if not row.control:
                record = draft(row.bands, sample, note=note, made_by=by, date=row.date)
                key = f"{_about(sample)}|bands"
                self.rows.append(Incoming(row.line, key, record, record.conditions, exported))

    def _measurement(self, row: ResultRow, rate: Rate, sample: Sample, note: str, by: str) -> Record:
        """Return a row's value as it will be stored if all the rows are new, which spares a copy of each."""
        snapshot = self._snapshot
        if (assay := row.assay) and assay.absorbances and not self._rework:
            assay = self._calibrated.get(_readings(sample, assay), assay)
            rate = assay_rate(assay)[0]
        if row.record:
            conditions = self._conditions(row.conditions, is_exported=True)
        else:
            conditions = self._conditions(row.conditions)
        cycle = row.cycle or 1
        round, proposal = snapshot.round_and_proposal(sample)
        return draft(
            rate,
            sample,
            conditions=conditions,
            cycle=cycle,
            assay=assay,
            note=note,
            made_by=by,
            date=row.date,
            number=len(snapshot.versions) + len(self.rows) + 1,
            round=round,
            proposal=proposal,
            standard=snapshot.would_count(sample, conditions, cycle),
            change=snapshot.next_change,
        )

    def _add_extras(self, row: ResultRow, named: Sample, *, is_alone: bool) -> None:
        """Add a row's properties and synthesis. A row that `is_alone` has no rate, failure or bands."""
        sample = named
        if is_alone and not self._is_export:
            sample = self._only_sample(named)
        drafts = [self._property(row, quantity, sample) for quantity in row.properties]
        if made := self._how_made(row, sample):
            drafts.append(("synthesis", made, Conditions()))
        exported = row.record if self._has_our_numbers else None
        note = ""
        if is_alone:
            note = row.note
        for what, extra, stated in drafts:
            # What is repeated on each replicate or cycle of a sample was found once.
            if (said := (sample, extra.conditions, extra.finding, exported)) not in self._said:
                self._said.add(said)
                extra = replace(extra, note=note, made_by=row.by)
                self.extras.append(Incoming(row.line, f"{_about(named)}|{what}", extra, stated, exported))
            note = ""  # It goes with the first alone.

    def _property(self, row: ResultRow, quantity: Quantity, sample: Sample) -> tuple[str, Record, Conditions]:
        """Return the end of a property's key, its record, and those stated conditions that apply to it."""
        if not self._problem.conditions and self._properties.unit_of(quantity.named) == "":
            quantity = quantity._replace(unit="")  # A pool's values are taken as they stand.
        record = self._properties.draft(quantity, sample, row.conditions)
        stated = Conditions()
        if record.conditions != stated:  # It comes from an assay, as an AQY does.
            stated = row.conditions
            if row.record:
                record = replace(record, conditions=self._conditions(stated, is_exported=True))
        return f"{record.named.key}|{record.wavelength}|{self._spelled(stated)}", record, stated

    def _how_made(self, row: ResultRow, sample: Sample) -> Record | None:
        """Return the synthesis that a row tells of, if any. A failure carries its own recipe."""
        is_ours = not (self.source or self._is_export)
        may_answer_recipe = row.sample and is_ours and self._problem.linkages
        if row.failure or not (row.recipe or row.pxrd or may_answer_recipe):
            return None
        stored = self._exported(row)
        if isinstance(stored, Synthesis):
            return redraft_synthesis(stored, sample)
        return self._synthesis(sample, row.recipe, row.pxrd)

    def _only_sample(self, sample: Sample) -> Sample:
        """Return the named sample of a COF that was made only once, since a later finding is about it."""
        made = {record.sample for record in self._snapshot.own.get(sample.candidate or 0, [])}
        if len(made) == 1 and not (sample.name or sample.source):
            return made.pop()
        return sample

    def _exported(self, row: ResultRow) -> Synthesis | FailedSynthesis | None:
        """Return the stored record whose recipe the row spells out, so that it need not be parsed."""
        if not self._has_our_numbers:
            return None
        for version in self._snapshot.versions.get(row.record or 0, []):
            if (
                isinstance(version, Synthesis | FailedSynthesis)
                and str(version.recipe or "") == row.recipe
                and (row.failure or version.reason == row.pxrd)
            ):
                return version
        return None

    @cached_property
    def _calibrated(self) -> dict[Hashable, Assay]:
        """The stored assays that have absorbances, by their candidate and their readings."""
        records = (record for versions in self._snapshot.versions.values() for record in versions)
        raw = (record for record in records if isinstance(record, Measurement))
        return {
            _readings(record.sample, record.assay): record.assay
            for record in raw
            if record.assay and record.assay.absorbances
        }


def expected(snapshot: Snapshot, curve: str) -> CampaignFacts:
    """Return the campaign's objectives, properties, curves and typical value, for the reader of sheets."""
    problem = snapshot.problem
    is_cof = bool(snapshot.problem.conditions)
    stored = {record.quantity: record.unit for record in snapshot.of_kind(Property)}
    kept = {read_name(name, known=is_cof).key: KnownProperty(name, unit) for name, unit in stored.items()}
    for objective in problem.objectives[1:]:
        named = read_name(objective.name, known=is_cof)
        kept[named.key] = KnownProperty(
            named.name, objective.unit or stored.get(named.name, ""), is_objective=True
        )
    properties = [
        column._replace(is_known=is_cof and (column.name in KNOWN or key == CRYSTALLINITY))
        for key, column in kept.items()
    ]
    values = [record.value for record in snapshot.measurements]
    typical = None
    if values:
        typical = median(values)
    return CampaignFacts(
        reaction=problem.reaction,
        objective=problem.objective.name,
        properties=properties,
        curves=curves_of(snapshot),
        curve=curve,
        standard=snapshot.standard,
        typical=typical,
    )


class RememberedAnswers:
    """The answers that the user gave on how to read earlier sheets, so that they need not be given again."""

    def __init__(self, transactions: Transactions, kind: str, name: str) -> None:
        """Only sheets of one `kind`, such as those of one source, are taken for each other."""
        self._name = f"{kind}{name}".casefold()
        with transactions.file.reading() as store, transactions.file.decoding():
            self._sheets = {
                sheet: Remembered(sheet, Answers(**json.loads(answers)), json.loads(rows))
                for sheet, answers, rows in store.read(SheetAnswers)
                if sheet.startswith(kind.casefold())
            }

    @classmethod
    def of_results(cls, transactions: Transactions, source: str, name: str) -> "RememberedAnswers":
        """Return the answers about one source's results. This lab's own have a blank `source`."""
        return cls(transactions, f"{source}/", name)

    def asked(self, now: Answers, *, forget: bool) -> ReadingOptions:
        """Return the answers given `now`, with the remembered sheets that this file may turn out to be."""
        remembered = [
            sheet for sheet in reversed(self._sheets.values()) if sheet.rows or sheet.sheet == self._name
        ]
        if forget:  # The sheet must still be recognised, so that its answers are replaced.
            remembered = [sheet._replace(answers=Answers()) for sheet in remembered]
        return ReadingOptions(now, remembered=sorted(remembered, key=lambda sheet: not sheet.rows))

    def went_by_name(self, reading: Reading) -> bool:
        """Return whether the answers were taken from a sheet whose rows are not on record."""
        return reading.remembered and not self._sheets[reading.recalled].rows

    def keep(self, store: Store, reading: Reading) -> None:
        """Store the answers that this reading used, unless there are none or they are stored already."""
        sheet = reading.recalled
        if not sheet:
            if reading.answers == Answers():
                return
            sheet = f"{self._name} #{len(self._sheets) + 1}"
        kept = Remembered(sheet, reading.answers, reading.known_by)
        if kept != self._sheets.get(sheet):
            store.append([SheetAnswers(sheet, json.dumps(asdict(kept.answers)), json.dumps(kept.rows))])


def _stored_conditions(
    snapshot: Snapshot, source: str, stated: Conditions, *, is_exported: bool = False
) -> Conditions:
    """Return a row's conditions as they are stored. In this lab's own sheet, a blank means the standard.

    Another lab's blank is unknown. An exported record states all the conditions that it had, and must not
    gain a cocatalyst or a lamp that has joined the standard since.
    """
    if source:
        return stated
    if is_exported and stated != Conditions():
        snapshot.problem.need_conditions()
        return stated.over(Conditions())
    return snapshot.filled_in(stated)


def _spelled(stated: Conditions) -> str:
    """Return conditions as part of a row's key.

    Keys are stored, so the conditions that later releases added are left out where they are blank.
    """
    values = [*vars(stated).values()]
    length = next(length for length in (6, 10, len(values)) if not any(values[length:]))
    return "|".join(map(str, values[:length]))


def _about(sample: Sample) -> str:
    """Return the part of a row's key that names its sample."""
    return f"{sample.structure or sample.candidate}|{sample.name}|{sample.source}|{sample.doi}"


def _readings(sample: Sample, assay: Assay) -> Hashable:
    """Return a key that is equal for the same absorbances, whichever calibration was applied to them."""
    return sample.candidate, replace(assay, micromolar=(), curve="", slope=None, intercept=None)
