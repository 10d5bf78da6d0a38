"""From the rows of a results file to records, and from the tables that an export has beside them."""

from collections import defaultdict
from collections.abc import Hashable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from functools import cache, cached_property, partial
from itertools import count, takewhile
from math import isclose

import numpy as np

from coflab import limits
from coflab.arguments import checked_text, one_of
from coflab.db.rows import Plate, Tier, Well, WellReading
from coflab.db.store import Store
from coflab.domain.conditions import Conditions
from coflab.domain.curves import SIGNALS, Curve, parse_wavelength
from coflab.domain.plates import BLANK, REFERENCE, TEST, parse_format, parse_well
from coflab.domain.quick_values import parse_quick
from coflab.domain.rates import Rate
from coflab.domain.raw_assay import Assay, assay_rate, fit_assay
from coflab.domain.records import (
    FailedSynthesis,
    Measurement,
    PowderPattern,
    QuickTest,
    Record,
    Sample,
    Scan,
    Spectrum,
    Synthesis,
)
from coflab.domain.spelling import cof_number, keyword, quoted
from coflab.domain.tauc import POWERS, TaucChoice
from coflab.errors import BadRow, LabError, Line
from coflab.loop.imports.reconciling import Incoming
from coflab.loop.records.drafts import draft, redraft_synthesis
from coflab.loop.records.property_records import Properties
from coflab.loop.records.quick_records import placed, reaction_of
from coflab.loop.records.recipe_entry import recipe_of, synthesis_of
from coflab.loop.records.samples import is_same_sample
from coflab.loop.state.snapshot import Snapshot
from coflab.sheets.instruments.columns import in_order
from coflab.sheets.instruments.patterns import check_angles
from coflab.sheets.plates.plate_sheet import RESULT_HEADING
from coflab.sheets.results.result_row import ResultRow
from coflab.sheets.table.read_table import AttachedRow, Table
from coflab.wording import listed_lines


def _spelled(stated: Conditions) -> str:
    """Return conditions as part of a row's key.

    Keys are stored, so the conditions that later releases added are left out where they are blank.
    """
    values = [*vars(stated).values()]
    length = next(length for length in (6, 10, len(values)) if not any(values[length:]))
    return "|".join(map(str, values[:length]))


class Findings:
    """What one file says: its `rows`, the `extras` beside them, its `bad` rows, and how many are `blank`."""

    def __init__(self, snapshot: Snapshot, table: Table[ResultRow], source: str, *, rework: bool) -> None:
        """Without `rework`, absorbances that are stored already keep the curve of their day."""
        self._snapshot = snapshot
        self._problem = snapshot.problem
        self.source = source
        self._is_export = table.is_export
        self._rework = rework
        self.sample_of = snapshot.pool.identifier(table, source, {*snapshot.latest_proposal, *snapshot.own})
        self._spelled = cache(_spelled)
        self._text = cache(checked_text)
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
        exported = None if self.source else row.record
        # A failure shares a rate's key, so a cell edited from one to the other is seen as a change.
        key = f"{_about(sample)}|{row.cycle or 1}|{self._spelled(row.conditions)}"
        if row.rate:
            record: Record = self._measurement(row, row.rate, sample, note, by)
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

    def _measurement(self, row: ResultRow, rate: Rate, sample: Sample, note: str, by: str) -> Measurement:
        """Return a row's value as it will be stored if all the rows are new, which spares a copy of each."""
        snapshot = self._snapshot
        if (assay := row.assay) and assay.absorbances and not self._rework:
            assay = self._calibrated.get(_readings(sample, assay), assay)
            rate = assay_rate(assay)[0]
        conditions = self._conditions(row.conditions)
        cycle = row.cycle or 1
        round, proposal = snapshot.round_and_proposal(sample)
        return Measurement(
            sample=sample,
            value=rate.value,
            error=rate.error,
            bound=rate.bound,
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
        if is_alone and not self._is_export:
            sample = self._only_sample(named)
        else:
            sample = named
        drafts: list[tuple[str, Record, Conditions]] = []
        for quantity in row.properties:
            if not self._problem.conditions and self._properties.unit_of(quantity.named) == "":
                quantity = quantity._replace(unit="")  # A pool's values are taken as they stand.
            record = self._properties.draft(quantity, sample, row.conditions)
            if record.conditions != Conditions():
                stated = row.conditions
            else:
                stated = Conditions()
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
        if len(made) == 1 and not (sample.name or sample.source):
            return made.pop()
        return sample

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


AGAIN = "Export the campaign again."


def as_ours(snapshot: Snapshot, row: ResultRow, *, is_foreign: bool) -> ResultRow:
    """Return a row of an export without the numbers that mean nothing in this campaign.

    Those are another campaign's ids and records, and the id of a COF that was added to a copy of this one.
    """
    if (row.amine or row.monomers or row.unit) and (
        is_foreign or (cof_number(row.id) or 0) > snapshot.pool.size
    ):
        row = replace(row, id="")
    if is_foreign:
        return replace(row, record=None)
    return row


def attached_subjects(table: Table[ResultRow]) -> list[ResultRow]:
    """Return the sample of each quick test, well and scan of an export, as a row with no result."""
    subjects = []
    for row in (row for name in ("quick tests", "wells", "scans") for row in table.attached.get(name, [])):
        if id := row.text("id") or row.text("scan of"):
            others = takewhile(bool, (row.text(f"monomer {place} SMILES") for place in count(1)))
            subject = ResultRow(line=row.line, id=id, sample=row.text("sample") or row.text("scanned sample"))
            if "linkage" in row.cells:  # It is a COF. A pool's rows go by their ids alone.
                subject.amine, subject.aldehyde = row.text("amine SMILES"), row.text("aldehyde SMILES")
                subject.monomers, subject.ratio = tuple(others), row.text("ratio")
                subject.unit, subject.linkage = row.text("repeat unit"), row.text("linkage")
                subject.name = row.text("name")
            subjects.append(subject)
    return subjects


class Attachments:
    """What an export holds beside its results, and the campaign lacks: readings, quick tests and scans.

    `added` and `corrected` are the records to store, and `save` stores the curves, tiers and plates.
    Faults join the `bad` rows of the `findings`.
    """

    def __init__(
        self,
        snapshot: Snapshot,
        store: Store,
        table: Table[ResultRow],
        findings: Findings,
        subjects: list[ResultRow],
        *,
        is_foreign: bool,
        amend: bool,
        replicate: bool,
    ) -> None:
        self._snapshot = snapshot
        self._store = store
        self._tables = defaultdict(list, table.attached)
        self._findings = findings
        self._subjects = {subject.line: subject for subject in subjects}
        self._is_foreign, self._amend, self._replicate = is_foreign, amend, replicate
        self._next_number = len(snapshot.versions) + 1
        self.added: list[Incoming] = []
        self.corrected: list[Incoming] = []
        self.unchanged = 0
        self._tiers: list[Tier] = []
        self._plates: list[Plate] = []
        self._wells: list[Well] = []
        self._readings: list[WellReading] = []
        self._curves: list[Curve] = []
        self._left_out: dict[str, list[Line]] = defaultdict(list)  # By the reason.

    @property
    def has_layouts(self) -> bool:
        """Whether there is something to `save` even if no record is new."""
        return bool(self._tiers or self._plates or self._readings)

    @property
    def notes(self) -> list[str]:
        """Which tiers and plates are new, and what could not be brought back."""
        notes = [f"Added the tier {tier.name}, at a cost of {tier.cost:g}." for tier in self._tiers]
        if self._plates:
            notes.append(f"Added the map of plate {', '.join(str(plate.number) for plate in self._plates)}.")
        return notes + [f"Warning: {why}: {listed_lines(lines)}." for why, lines in self._left_out.items()]

    def with_readings(self, new: list[Incoming], numbers: Mapping[Line, int]) -> list[Incoming]:
        """Return the new rows, each value with its raw readings. `numbers` are as in the export."""
        readings: dict[int | None, list[AttachedRow]] = defaultdict(list)
        for row in self._tables["assays"]:
            with self._faults_of(row):
                readings[row.whole("record")].append(row)
        completed = list(new)
        for place, (line, _, record, *_) in enumerate(new):
            if isinstance(record, Measurement) and (points := readings.get(numbers.get(line))):
                with self._faults_of(points[0]):
                    if assay := _assay_behind(record.value, points):
                        completed[place] = new[place]._replace(record=replace(record, assay=assay))
                    else:
                        self._left_out["kept without raw readings, which give another value"].append(line)
        return completed

    def read(self, first: int, stored_as: Mapping[int, int]) -> None:
        """Find the new quick tests and scans, and number them from `first`.

        `stored_as` gives the number here of each record of the export.
        """
        self._next_number = first
        known = self._known_tiers()
        self._read_tests(known, self._read_plates(known))
        for row in self._tables["scans"]:
            with self._faults_of(row):
                self._read_scan(row, stored_as)

    def save(self, change: int) -> None:
        """Store all but the records."""
        store = self._store
        store.append(tier._replace(change=change) for tier in self._tiers)
        store.append(plate._replace(change=change) for plate in self._plates)
        store.append(self._wells)
        store.append(self._readings)
        for curve in self._curves:
            store.add_curve(curve)

    @contextmanager
    def _faults_of(self, row: AttachedRow) -> Iterator[None]:
        try:
            yield
        except LabError as error:
            self._findings.bad.append(error.at(row.line))

    def _sample(self, row: AttachedRow) -> Sample:
        if row.line not in self._subjects:
            raise LabError("The row does not say what was measured.", AGAIN)
        sample = self._findings.sample_of(self._subjects[row.line])
        return sample._replace(name=checked_text(sample.name, "sample name"))

    def _add(self, row: AttachedRow, record: Record) -> int:
        self.added.append(Incoming(row.line, "", record, Conditions(), None))
        self._next_number += 1
        return record.number

    def _known_tiers(self) -> dict[str, Tier]:
        """Return the tier here of each one in the export, and add those that are new."""
        known = {keyword(tier.name): tier for tier in self._store.read(Tier)}
        for row in self._tables["tiers"]:
            with self._faults_of(row):
                name, cost = checked_text(row.text("called"), "name"), row.number("cost")
                if keyword(name) in known:
                    continue
                if not (name and 0 < cost < 1):
                    raise LabError("A tier needs a name, and a cost between 0 and 1.", AGAIN)
                if len(self._snapshot.tiers) + len(self._tiers) >= limits.TIERS:
                    cause = f"A campaign has at most {limits.TIERS} tiers, so {quoted(name)} cannot be added."
                    raise LabError(cause, "Remove one first, with `lab tiers remove NAME`.")
                unit = checked_text(row.text("unit"), "unit")
                known[keyword(name)] = Tier(name=name, cost=cost, unit=unit, removed=False, change=0)
                self._tiers.append(known[keyword(name)])
        return known

    def _read_plates(self, tiers: Mapping[str, Tier]) -> dict[tuple[int, str], AttachedRow]:
        """Add the plates whose numbers are free. Return the row of each well that is mapped alike here."""
        maps: dict[int, dict[Well, AttachedRow]] = defaultdict(dict)
        for row in self._tables["wells"]:
            with self._faults_of(row):
                role = one_of(row.text("role"), "role", [TEST, REFERENCE, BLANK])
                if role == BLANK:
                    candidate = None
                else:
                    candidate = self._sample(row).candidate
                well = Well(row.whole("plate"), parse_well(row.text("well")), role, candidate, proposal=None)
                maps[well.plate][well] = row
        here: dict[int, set[Well]] = defaultdict(set)
        for well in self._snapshot.wells:
            here[well.plate].add(well._replace(proposal=None))
        for row in self._tables["plates"]:
            with self._faults_of(row):
                number, tier = row.whole("plate"), tiers.get(keyword(row.text("of tier")))
                if tier and maps[number] and not here[number]:
                    self._plates.append(_plate(row, tier))
                    self._wells += maps[number]
                    here[number] = set(maps[number])
        alike = {
            well: row
            for number, wells in maps.items()
            if here[number] == set(wells)
            for well, row in wells.items()
        }
        for well, row in alike.items():
            at = well.plate, well.well
            if well.role == BLANK and "read as" in row.cells and at not in self._snapshot.readings:
                with self._faults_of(row):
                    working = row.text("worked out from")
                    self._readings.append(WellReading(*at, None, row.number("read as"), working=working))
        return {(well.plate, well.well): row for well, row in alike.items()}

    def _read_tests(self, tiers: Mapping[str, Tier], wells: Mapping[tuple[int, str], AttachedRow]) -> None:
        """Add the quick tests that no stored one has ever matched. `wells` come from `_read_plates`."""
        snapshot = self._snapshot
        unclaimed: dict[Hashable, list[int]] = defaultdict(list)
        for number, versions in snapshot.versions.items():
            for said in {(test.sample, test.finding) for test in versions if isinstance(test, QuickTest)}:
                unclaimed[said].append(number)
        claimed: set[int] = set()
        waiting = []
        for row in self._tables["quick tests"]:
            if not (tier := tiers.get(keyword(row.text("tier")))):
                self._left_out["not imported, since there is no such tier"].append(row.line)
                continue
            with self._faults_of(row):
                test = self._test(row, tier)
                numbers = unclaimed[test.sample, test.finding]
                if number := next((number for number in numbers if number not in claimed), 0):
                    claimed.add(number)
                    self.unchanged += 1
                else:
                    waiting.append((row, test))
        for row, test in waiting:
            with self._faults_of(row):
                if self._exported_from(row, test) - claimed:
                    self.unchanged += 1
                else:
                    self._enter_test(row, test, wells, claimed)

    def _exported_from(self, row: AttachedRow, test: QuickTest) -> set[int]:
        """Return the row's record number if it has this result here too, whatever its sample is called."""
        if self._is_foreign:
            versions = []
        else:
            versions = self._snapshot.versions.get(row.whole("record"), [])
        said = test.sample.candidate, test.finding
        return {old.number for old in versions if (old.sample.candidate, old.finding) == said}

    def _test(self, row: AttachedRow, tier: Tier) -> QuickTest:
        reaction = reaction_of(self._snapshot.problem)
        value, bound = parse_quick(
            row.text(RESULT_HEADING),
            tier.unit,
            reaction,
            written_in=row.text("unit"),
            decimal=row.mark(RESULT_HEADING),
        )
        return QuickTest(
            sample=self._sample(row),
            tier=tier.name,
            value=value,
            bound=bound,
            note=checked_text(row.text("note"), "note"),
            made_by=checked_text(row.text("by"), "name"),
        )

    def _enter_test(
        self,
        row: AttachedRow,
        test: QuickTest,
        wells: Mapping[tuple[int, str], AttachedRow],
        claimed: set[int],
    ) -> None:
        """Take a test that is not stored as new, or as a change to the one of its well or its number."""
        snapshot = self._snapshot
        if "plate" in row.cells:
            at = (row.whole("plate"), row.text("well"))
        else:
            at = None
        well = at if at in wells else None
        read = snapshot.readings.get(well) if well else None
        if self._is_foreign:
            number = 0
        else:
            number = row.whole("record")
        old = snapshot.versions.get((read and read.record) or number, [None])[-1]
        if (
            isinstance(old, QuickTest)
            and (old.sample, old.tier) == (test.sample, test.tier)
            and (read or not (old.number in claimed or self._replicate))
        ):
            if old.retracted:
                self.unchanged += 1
                return
            if not self._amend:
                label = snapshot.pool.subject(test.sample).label
                fix = "To correct it, pass $amend." + ("" if read else " For a second test, pass $replicate.")
                raise LabError(
                    f"{label} has {old.result} (record {old.number}), and the file says {test.result}.", fix
                )
            revised = replace(old, value=test.value, bound=test.bound)
            self.corrected.append(Incoming(row.line, "", revised, Conditions(), None))
            number = old.number
        else:
            number = self._add(row, placed(snapshot, test, self._next_number))
        if well:
            dilution, working = row.optional("diluted by") or 1.0, row.text("worked out from")
            self._readings.append(
                WellReading(*well, number, wells[well].optional("read as"), dilution, working)
            )
        elif at:
            why = "kept apart from their plates, whose maps differ here, so no drift is allowed for"
            self._left_out[why].append(row.line)

    def _read_scan(self, row: AttachedRow, stored_as: Mapping[int, int]) -> None:
        snapshot = self._snapshot
        snapshot.problem.need_frameworks("patterns and spectra")
        curve, quantity = self._curve(row)
        sample, file = self._sample(row), checked_text(row.text("file"), "file name")
        scan: Scan
        if "transition" in row.cells:
            transition = one_of(row.text("transition"), "transition", POWERS)
            if "fit from (eV)" in row.cells:
                ends = (row.number("fit from (eV)"), row.number("fit to (eV)"))
            else:
                ends = ()
            fit = TaucChoice(transition, *ends)
            scan = Spectrum(sample=sample, curve=curve.digest, file=file, quantity=quantity, fit=fit)
        else:
            is_stated = row.text("X-rays (Å)") not in ("", "not stated")
            if is_stated:
                wavelength = parse_wavelength(str(row.number("X-rays (Å)")))
            else:
                wavelength = None
            scan = PowderPattern(sample=sample, curve=curve.digest, file=file, wavelength=wavelength)
        if any(self._is_same_scan(old, scan, curve) for old in self._stored_scans):
            self.unchanged += 1
            return
        if "gave record" in row.cells:
            result = stored_as.get(row.whole("gave record"))
        else:
            result = None
        note, by = checked_text(row.text("remark"), "note"), checked_text(row.text("by"), "name")
        scan = replace(scan, result=result, note=note, made_by=by)
        self._add(row, snapshot.placed(scan, self._next_number))
        self._curves.append(curve)

    def _curve(self, scan: AttachedRow) -> tuple[Curve, str]:
        """Return a scan's points, and what its readings are."""
        is_spectrum = "transition" in scan.cells
        table = "spectra" if is_spectrum else "patterns"
        name, rows = f"record {scan.whole('record')}", self._tables[table]
        x = f"{name}: {'nm' if is_spectrum else '2θ (°)'}"
        points = [row for row in rows if x in row.cells]
        quantities = SIGNALS if is_spectrum else ["intensity"]
        quantity = next((word for word in quantities if points and f"{name}: {word}" in points[0].cells), "")
        if not quantity:
            raise LabError(f"The export's table of {table} lacks the points of {name}.", AGAIN)
        try:
            columns = [[row.number(heading) for row in points] for heading in (x, f"{name}: {quantity}")]
        except LabError as error:
            raise LabError(f"Among the {table}, a point of {name} is damaged. {error.cause}", AGAIN) from None
        curve = in_order(f"The curve of {name}", *np.array(columns))
        if not is_spectrum:
            check_angles(f"The curve of {name}", curve.x)
        elif curve.x[0] <= 0:
            raise LabError(f"The spectrum of {name} starts at {curve.x[0]:g} nm.", AGAIN)
        return curve, quantity

    @cached_property
    def _stored_scans(self) -> list[Scan]:
        """Every version of every scan, so that one that was moved or retracted does not come back."""
        return [
            scan
            for versions in self._snapshot.versions.values()
            for scan in versions
            if isinstance(scan, Scan)
        ]

    def _is_same_scan(self, old: Scan, new: Scan, curve: Curve) -> bool:
        if old.kind != new.kind or not is_same_sample(old.sample, new.sample):
            return False
        if old.curve == new.curve or old.file != new.file:
            return old.curve == new.curve
        # A spreadsheet program that saves the export again keeps only 15 digits.
        points = self._store.curve(old.curve)
        return len(points.x) == len(curve.x) and np.allclose(points, curve, rtol=1e-9, atol=0)


def _plate(row: AttachedRow, tier: Tier) -> Plate:
    scale, millimolar = row.number("scale"), row.number("stocks (mM)")
    if min(scale, millimolar) <= 0:
        raise LabError("A plate's scale and the concentration of its stocks must be above 0.", AGAIN)
    return Plate(
        number=row.whole("plate"),
        tier=tier.name,
        format=parse_format(row.text("format")).name,
        seed=row.whole("seed"),
        scale=scale,
        scale_unit=one_of(row.text("scale in"), "scale", ["mg", "mmol"]),
        millimolar=millimolar,
    )


def _assay_behind(value: float, points: list[AttachedRow]) -> Assay | None:
    """Return the assay that these rows of an export spell out, or None if it does not give the value."""
    first = points[0]
    level = next((heading for heading in first.cells if heading.endswith(" (µM)")), "concentration (µM)")
    assay = Assay(
        minutes=tuple(point.number("time (min)") for point in points),
        micromolar=tuple(point.number(level) for point in points),
        volume_ml=first.number("volume (mL)"),
        mass_mg=first.number("catalyst (mg)"),
    )
    if "absorbance" in first.cells:
        assay = replace(
            assay,
            absorbances=tuple(point.number("absorbance") for point in points),
            blanks=tuple(point.optional("blank") for point in points),
            dilutions=tuple(point.number("dilution") for point in points),
            curve=first.text("curve"),
            slope=first.optional("slope (per µM)"),
            intercept=first.optional("intercept"),
        )
    marked = tuple(number for number, point in enumerate(points, 1) if "left out" in point.cells)
    # The export does not say whether the fit left a reading out by itself, or someone chose to.
    for left_out in (None, marked, ()):
        if isclose(fit_assay(chosen := replace(assay, left_out=left_out)).rate.value, value, rel_tol=1e-9):
            return chosen
    return None
