"""From the rows of a results file to records."""

from collections.abc import Hashable
from dataclasses import replace
from functools import cache, cached_property, partial

from coflab.arguments import checked_text
from coflab.domain.conditions import Conditions
from coflab.domain.raw_assay import Assay, assay_rate
from coflab.domain.records import BandEdges, FailedSynthesis, Measurement, Record, Sample, Synthesis
from coflab.errors import BadRow, LabError
from coflab.loop.imports.reconciling import Incoming
from coflab.loop.records.drafts import draft, redraft_synthesis
from coflab.loop.records.property_records import Properties
from coflab.loop.records.recipe_entry import recipe_of, synthesis_of
from coflab.loop.state.snapshot import Snapshot
from coflab.sheets.results.result_row import ResultRow
from coflab.sheets.table.read_table import Table


def _spelled(stated: Conditions) -> str:
    """Return conditions as part of a row's key.

    Keys are stored, so the conditions that later releases added are left out where they are blank.
    """
    values = [*vars(stated).values()]
    count = next(count for count in (6, 10, len(values)) if not any(values[count:]))
    return "|".join(map(str, values[:count]))


class Findings:
    """What one file says: its `rows`, the `extras` beside them, its `bad` rows, and how many are `blank`."""

    def __init__(self, snapshot: Snapshot, table: Table[ResultRow], source: str, *, rework: bool) -> None:
        """Without `rework`, absorbances that are stored already keep the curve of their day."""
        self._snapshot = snapshot
        self._problem = snapshot.problem
        self.source = source
        self._is_export = table.is_export
        self._rework = rework
        self._sample = snapshot.pool.identifier(table, source, {*snapshot.latest_proposal, *snapshot.own})
        self._spelled = cache(_spelled)
        # Another lab's blank is unknown; ours is the standard.
        self._conditions = cache(lambda stated: stated if source else snapshot.filled_in(stated))
        self._properties = Properties(snapshot)
        self._recipe = cache(partial(recipe_of, snapshot))
        self._synthesis = cache(partial(synthesis_of, snapshot))
        self._said: set[Hashable] = set()
        self.rows: list[Incoming] = []
        self.extras: list[Incoming] = []  # Properties and syntheses.
        self.bad: list[BadRow] = list(table.problems)
        self.blank = 0
        for row in table.rows:
            try:
                self._read(row)
            except LabError as error:
                self.bad.append(error.at(row.line))
        self.notes = self._sample.notes

    def _read(self, row: ResultRow) -> None:
        if row.conditions.water:
            row = replace(row, conditions=row.conditions.beside(self._snapshot.standard))
        sample = Sample(None, row.control) if row.control else self._sample(row)
        checked_text(sample.name, "sample name")
        self.rows += (found := self._results(row, sample))
        has_extras = bool(row.properties or row.recipe or row.pxrd)
        # A sample's name alone may answer a recipe that was proposed for it, but only beside a finding.
        if not row.control and (has_extras or (found and row.sample and self._snapshot.tasks)):
            self._add_extras(row, sample, is_alone=not found)
        self.blank += not (found or has_extras)

    def _results(self, row: ResultRow, sample: Sample) -> list[Incoming]:
        """Return no record for a row that is still pending, and two for one with a rate and bands."""
        details = {
            "note": checked_text(row.note, "note"),
            "made_by": checked_text(row.by, "name"),
            "date": row.date,
        }
        drafts: list[tuple[Record, Conditions]] = []
        if rate := row.rate:
            if (assay := row.assay) and assay.absorbances and not self._rework:
                assay = self._calibrated.get(_readings(sample, assay), assay)
                rate = assay_rate(assay)[0]
            run = {"conditions": self._conditions(row.conditions), "assay": assay, "cycle": row.cycle or 1}
            drafts.append((draft(rate, sample, **run, **details), row.conditions))
        if row.failure and not row.control:
            stored = self._exported(row)
            recipe = stored.recipe if stored else self._recipe(sample, row.recipe)
            drafts.append((record := draft(row.failure, sample, recipe=recipe, **details), record.conditions))
        if row.bands:
            self._problem.need_frameworks("bands")
            if not row.control:
                drafts.append((record := draft(row.bands, sample, **details), record.conditions))
        # A failure shares a rate's key, so a cell edited from one to the other is seen as a change.
        about = _about(sample)
        key = f"{about}|{row.cycle or 1}|{self._spelled(row.conditions)}"
        bands_key = f"{about}|bands"
        exported = None if self.source else row.record
        return [
            Incoming(row.line, bands_key if isinstance(record, BandEdges) else key, record, stated, exported)
            for record, stated in drafts
        ]

    def _add_extras(self, row: ResultRow, named: Sample, *, is_alone: bool) -> None:
        sample = self._only_sample(named) if is_alone and not self._is_export else named
        drafts: list[tuple[str, Record, Conditions]] = []
        for quantity in row.properties:
            if not self._problem.conditions and self._properties.unit_of(quantity.named) == "":
                quantity = quantity._replace(unit="")  # A pool's values are taken as they stand.
            record = self._properties.draft(quantity, sample, row.conditions)
            stated = row.conditions if record.conditions != Conditions() else Conditions()
            drafts.append((f"{record.named.key}|{record.wavelength}|{self._spelled(stated)}", record, stated))
        is_ours = not (self.source or self._is_export)
        if not row.failure and (
            row.recipe or row.pxrd or (row.sample and is_ours and self._problem.linkages)
        ):
            stored = self._exported(row)
            if isinstance(stored, Synthesis):
                made = redraft_synthesis(stored, sample)
                drafts.append(("synthesis", made, Conditions()))
            elif told := self._synthesis(sample, row.recipe, row.pxrd):
                drafts.append(("synthesis", told, Conditions()))
        exported = None if self.source else row.record
        for at, (what, extra, stated) in enumerate(drafts):
            # What is repeated on each replicate or cycle of a sample was found once.
            if (said := (sample, extra.conditions, extra.finding, exported)) not in self._said:
                self._said.add(said)
                extra = replace(extra, note=row.note if is_alone and not at else "", made_by=row.by)
                self.extras.append(Incoming(row.line, f"{_about(named)}|{what}", extra, stated, exported))

    def _only_sample(self, sample: Sample) -> Sample:
        """Return the named sample of a COF that was made only once, since a later finding is about it."""
        made = {record.sample for record in self._snapshot.own.get(sample.candidate or 0, [])}
        return made.pop() if len(made) == 1 and not (sample.name or sample.source) else sample

    def _exported(self, row: ResultRow) -> Synthesis | FailedSynthesis | None:
        """Return the stored record whose recipe the row spells out, so that it need not be parsed."""
        for version in self._snapshot.versions.get(row.record or 0, []) if not self.source else []:
            if (
                isinstance(version, Synthesis | FailedSynthesis)
                and str(version.recipe or "") == row.recipe
                and (row.failure or version.reason == row.pxrd)
            ):
                return version
        return None

    @cached_property
    def _calibrated(self) -> dict[Hashable, Assay]:
        records = (record for versions in self._snapshot.versions.values() for record in versions)
        raw = (record for record in records if isinstance(record, Measurement))
        return {
            _readings(record.sample, record.assay): record.assay
            for record in raw
            if record.assay and record.assay.absorbances
        }


def _about(sample: Sample) -> str:
    return f"{sample.structure or sample.candidate}|{sample.name}|{sample.source}|{sample.doi}"


def _readings(sample: Sample, assay: Assay) -> Hashable:
    return sample.candidate, replace(assay, micromolar=(), curve="", slope=None, intercept=None)
