"""Reading back what an export holds beside its results: raw readings, quick tests, plates and scans."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from functools import cached_property
from itertools import count, takewhile
from math import isclose

import numpy as np

from coflab import limits
from coflab.arguments import checked_text, one_of
from coflab.db.rows import Block, Plate, Tier, Well, WellReading
from coflab.db.store import Store
from coflab.domain.conditions import Conditions
from coflab.domain.curves import SIGNALS, Curve, parse_wavelength
from coflab.domain.plates import BLANK, REFERENCE, TEST, parse_format, parse_quick, parse_well
from coflab.domain.raw_assay import Assay, fit_assay
from coflab.domain.records import (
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
from coflab.errors import LabError, Line
from coflab.loop.imports.reconciling import Incoming, is_distinctive
from coflab.loop.imports.sheet_rows import Findings
from coflab.loop.records.quick_records import placed, reaction_of
from coflab.loop.records.samples import is_same_sample
from coflab.loop.state.snapshot import Snapshot
from coflab.sheets.bench_sheet import RESULT_HEADING
from coflab.sheets.instruments import check_angles, in_order
from coflab.sheets.results.result_row import ResultRow
from coflab.sheets.table.read_table import AttachedRow, Table
from coflab.wording import counted, listed_lines

AGAIN = "Export the campaign again."
LISTED = 20
_TO_CORRECT = "To correct it, pass $amend."


class ExportedIds:
    """Sets aside the ids of an export that may mean other COFs here, so that those rows go by structure.

    That is every id of another campaign. In a copy of this one, it is those of the COFs that got an id only
    when they were first used, since each copy gives the next free one.
    """

    def __init__(self, snapshot: Snapshot, store: Store, *, is_foreign: bool) -> None:
        self._is_foreign = is_foreign
        single = (block for block in store.read(Block) if all(len(choice) == 1 for choice in block.choices))
        self._first_unsure = next((block.first for block in single), snapshot.pool.size + 1)
        self._set_aside: dict[str, ResultRow] = {}

    def as_ours(self, row: ResultRow) -> ResultRow:
        """Return the row, without its id if that cannot be trusted."""
        if not (row.amine or row.monomers or row.unit):
            return row
        if self._is_foreign:
            return replace(row, id="")
        if (cof_number(row.id) or 0) < self._first_unsure:
            return row
        self._set_aside[row.id] = replace(row, id="")
        return self._set_aside[row.id]

    def notes(self, snapshot: Snapshot, findings: Findings) -> list[str]:
        """Say which COFs of a copy have other ids here."""
        others = []
        for id, row in self._set_aside.items():
            number = findings.sample_of(row).candidate
            if number and number != cof_number(id):
                others.append(f"{id} is {snapshot.pool.label(number)}")
        if not others:
            return []
        return [f"Matched by their structures, which have other ids here: {', '.join(others[:LISTED])}."]


def on_moved(snapshot: Snapshot, added: Iterable[Incoming]) -> list[str]:
    """Warn of new rows that look like stored records, which a copy of the campaign moved to another COF."""
    notes = []
    for line, _, new, _, exported in added:
        if exported is None or exported not in snapshot.versions:
            continue
        old = snapshot.versions[exported][-1]
        has_moved = old.finding == new.finding and old.sample.candidate != new.sample.candidate
        if has_moved and not old.retracted and _is_rare(new):
            was, now = (snapshot.pool.subject(record.sample).label for record in (old, new))
            notes.append(
                f"Warning: {line} gives {now} the very result that {was} has here ({old}). If it was moved "
                f"in the other copy, run `lab retract --record {old.number}`."
            )
    if len(notes) > LISTED:
        return [*notes[:LISTED], f"Warning: the same holds for {counted(len(notes) - LISTED, 'more row')}."]
    return notes


def _is_rare(record: Record) -> bool:
    """Return whether two COFs are unlikely to share this finding, unlike "no solid" or "crystalline"."""
    if isinstance(record, QuickTest):
        return bool(record.value and not record.bound)
    return is_distinctive(record) and not isinstance(record, Synthesis)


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
        self._file_name = table.name
        self._findings = findings
        self._subjects = {subject.line: subject for subject in subjects}
        self._is_foreign = is_foreign
        self._amend = amend
        self._replicate = replicate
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
        self._retracted: list[Line] = []
        self._claimed: set[int] = set()  # The stored records that a row has been matched with.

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
        if self._retracted:
            notes.append(f"Retracted rows stay retracted: {listed_lines(self._retracted)}.")
        return notes + [f"Warning: {why}: {listed_lines(lines)}." for why, lines in self._left_out.items()]

    def with_readings(self, rows: list[Incoming], numbers: Mapping[Line, int]) -> list[Incoming]:
        """Return the rows, each value with its raw readings. `numbers` are their records' in the export."""
        completed = []
        for row in rows:
            record = row.record
            points = self._assay_points.get(numbers.get(row.line))
            if points and isinstance(record, Measurement) and not record.assay:
                with self._faults_of(points[0]):
                    if assay := _assay_behind(record.value, points):
                        row = row._replace(record=replace(record, assay=assay))
                    else:
                        self._left_out["kept without raw readings, which give another value"].append(row.line)
            completed.append(row)
        return completed

    @cached_property
    def _assay_points(self) -> dict[int | None, list[AttachedRow]]:
        """The rows of raw readings, by the number of their record in the export."""
        points: dict[int | None, list[AttachedRow]] = defaultdict(list)
        for row in self._tables["assays"]:
            with self._faults_of(row):
                points[row.whole("record")].append(row)
        return points

    def read(self, first: int, stored_as: Mapping[int, int]) -> None:
        """Find the new quick tests and scans, and number them from `first`.

        `stored_as` gives the number here of each record of the export.
        """
        self._next_number = first
        known = self._known_tiers()
        self._read_tests(known, self._read_plates(known))
        self._read_scans(stored_as)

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
        """Note a refusal as a fault of this row, and go on with the next."""
        try:
            yield
        except LabError as error:
            self._findings.bad.append(error.at(row.line))

    def _sample(self, row: AttachedRow) -> Sample:
        if row.line not in self._subjects:
            raise LabError("The row does not say what was measured.", AGAIN)
        sample = self._findings.sample_of(self._subjects[row.line])
        return sample._replace(name=checked_text(sample.name, "sample name"))

    def _number_here(self, row: AttachedRow) -> int | None:
        """Return the row's record number, unless it is another campaign's."""
        if self._is_foreign or "record" not in row.cells:
            return None
        return row.whole("record")

    def _add(self, row: AttachedRow, record: Record) -> None:
        self.added.append(Incoming(row.line, "", record, Conditions(), self._number_here(row)))
        self._next_number += 1

    def _settle(self, row: AttachedRow, new: Record, revised: Record, fix: str = _TO_CORRECT) -> bool:
        """Store what a row changes in the record that it was matched with. Return whether there was anything.

        `revised` is that record with any new result. A note, or a name for a sample that had none, is simply
        added, and other changes need `amend`. What the record said in an earlier version is no change.
        """
        versions = self._snapshot.versions[revised.number]
        old = versions[-1]
        self._claimed.add(old.number)
        if not any(is_same_sample(version.sample, new.sample) for version in versions):
            revised = replace(revised, sample=old.sample._replace(name=new.sample.name or old.sample.name))
        if new.note and not any(version.note.split() == new.note.split() for version in versions):
            revised = replace(revised, note=new.note)
        if old.retracted:
            self._retracted.append(row.line)
        if old.retracted or revised == old:
            self.unchanged += 1
            return False
        is_renamed = old.sample.name not in ("", revised.sample.name)
        has_changed = revised.finding != old.finding or str(revised) != str(old)
        if (is_renamed or has_changed) and not self._amend:
            was, now = (_in_full(record, with_sample=is_renamed) for record in (old, revised))
            label = self._snapshot.pool.subject(old.sample).label
            raise LabError(f"{label} has {was} (record {old.number}), and the file says {now}.", fix)
        self.corrected.append(Incoming(row.line, "", revised, Conditions(), None))
        return True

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
        maps = self._plate_maps()
        here: dict[int, set[Well]] = defaultdict(set)  # Discarded plates keep their numbers.
        for well in self._snapshot.wells:
            here[well.plate].add(well._replace(proposal=None))
        tier_of = {number: plate.tier for number, plate in self._snapshot.plates.items()}
        for row in self._tables["plates"]:
            with self._faults_of(row):
                number, tier = row.whole("plate"), tiers.get(keyword(row.text("of tier")))
                if not (tier and maps[number]):
                    continue
                if not here[number]:
                    self._plates.append(_plate(row, tier))
                    self._wells += maps[number]
                    here[number] = set(maps[number])
                    tier_of[number] = tier.name
                elif tier_of.get(number) != tier.name or here[number] != set(maps[number]):
                    why = "not imported, since the plate of that number differs here, or was discarded"
                    self._left_out[why].append(row.line)
                    tier_of.pop(number, None)
        alike = {}
        for number, wells in maps.items():
            if number in tier_of and here[number] == set(wells):
                for well, row in wells.items():
                    alike[number, well.well] = row
                    self._read_blank(well, row)
        return alike

    def _plate_maps(self) -> dict[int, dict[Well, AttachedRow]]:
        """Return the export's wells, each with its row, by plate."""
        maps: dict[int, dict[Well, AttachedRow]] = defaultdict(dict)
        for row in self._tables["wells"]:
            with self._faults_of(row):
                role = one_of(row.text("role"), "role", [TEST, REFERENCE, BLANK])
                candidate = None
                if role != BLANK:
                    candidate = self._sample(row).candidate
                well = Well(row.whole("plate"), parse_well(row.text("well")), role, candidate, proposal=None)
                maps[well.plate][well] = row
        return maps

    def _read_blank(self, well: Well, row: AttachedRow) -> None:
        """Add the reading of a blank well, which has no test to bring it along."""
        at = well.plate, well.well
        if well.role == BLANK and "read as" in row.cells and at not in self._snapshot.readings:
            with self._faults_of(row):
                working = row.text("worked out from")
                self._readings.append(WellReading(*at, None, row.number("read as"), working=working))

    def _read_tests(self, tiers: Mapping[str, Tier], wells: Mapping[tuple[int, str], AttachedRow]) -> None:
        """Match the quick tests with those that are stored, and add the rest.

        `wells` come from `_read_plates`. Rows that say what a record says, or once said, are matched first.
        """
        unmatched = []
        for row in self._tables["quick tests"]:
            if not (tier := tiers.get(keyword(row.text("tier")))):
                self._left_out["not imported, since there is no such tier"].append(row.line)
                continue
            with self._faults_of(row):
                test = self._test(row, tier)
                if old := self._identical_test(test):
                    self._settle(row, test, old)
                else:
                    unmatched.append((row, test))
        # An earlier export of the same copy came in by one of these changes, perhaps under other numbers.
        snapshot = self._snapshot
        changes = {snapshot.versions[number][0].change for number in self._claimed}
        changes.update(change.id for change in snapshot.changes.values() if change.what == self._file_name)
        imports = {change for change in changes if snapshot.changes[change].action == "import"}
        for row, test in unmatched:
            with self._faults_of(row):
                self._enter_test(row, test, wells, imports)

    @cached_property
    def _stored_tests(self) -> dict[tuple[int | None, str], list[QuickTest]]:
        """The latest version of each test, live ones first, under each candidate and tier that it has had."""
        found: dict[tuple[int | None, str], list[QuickTest]] = defaultdict(list)
        for versions in sorted(self._snapshot.versions.values(), key=lambda versions: versions[-1].retracted):
            if isinstance(test := versions[-1], QuickTest):
                for candidate in {version.sample.candidate for version in versions}:
                    found[candidate, test.tier].append(test)
        return found

    def _unclaimed_tests(self, test: QuickTest) -> Iterator[QuickTest]:
        """Yield the stored tests of the same candidate and tier that no row has been matched with."""
        stored = self._stored_tests[test.sample.candidate, test.tier]
        return (old for old in stored if old.number not in self._claimed)

    def _identical_test(self, test: QuickTest) -> QuickTest | None:
        """Return an unclaimed test that has, or once had, this very sample and result."""
        for old in self._unclaimed_tests(test):
            for version in self._snapshot.versions[old.number]:
                if (version.sample, version.finding) == (test.sample, test.finding):
                    return old
        return None

    def _edited_test(self, row: AttachedRow, test: QuickTest, imports: set[int]) -> QuickTest | None:
        """Return the stored test that a row gives with another result or sample name, if there is one.

        It has the row's record number, or else it came in by one of the earlier `imports`.
        """
        number = self._number_here(row)
        for old in sorted(self._unclaimed_tests(test), key=lambda old: old.number != number):
            came_before = self._snapshot.first_change(old) in imports and not old.retracted
            is_alike = old.sample == test.sample or self._once_gave(old, test)
            if is_alike and (old.number == number or came_before):
                return old
        return None

    def _once_gave(self, old: QuickTest, test: QuickTest) -> bool:
        """Return whether any version of a stored test has this result."""
        return any(version.finding == test.finding for version in self._snapshot.versions[old.number])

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
        imports: set[int],
    ) -> None:
        """Take a test that is not stored as a change to one that is, or else as new."""
        at = None
        if "plate" in row.cells:
            at = (row.whole("plate"), row.text("well"))
        old, fix = None, _TO_CORRECT
        if at and at in wells:
            old = self._test_in(at, test)
        if not (old or self._replicate):
            old = self._edited_test(row, test, imports)
            fix += " For a second test, pass $replicate."
        if old:
            number = old.number
            revised = old
            if not self._once_gave(old, test):
                revised = replace(old, value=test.value, bound=test.bound)
            if not self._settle(row, test, revised, fix):
                return
        else:
            number = self._next_number
            self._add(row, placed(self._snapshot, test, number))
            if test.tier not in self._snapshot.tiers and all(test.tier != new.name for new in self._tiers):
                self._left_out["kept, but not used, since their tier was removed here"].append(row.line)
        if at and at in wells:
            dilution, working = row.optional("diluted by") or 1.0, row.text("worked out from")
            self._readings.append(WellReading(*at, number, wells[at].optional("read as"), dilution, working))
        elif at:
            why = "kept apart from their plates, whose maps differ here, so no drift is allowed for"
            self._left_out[why].append(row.line)

    def _test_in(self, at: tuple[int, str], test: QuickTest) -> QuickTest | None:
        """Return the stored test of a well, if it is of the same candidate and tier as this one."""
        reading = self._snapshot.readings.get(at)
        stored = self._stored_tests[test.sample.candidate, test.tier]
        return next((old for old in stored if reading and old.number == reading.record), None)

    def _read_scans(self, stored_as: Mapping[int, int]) -> None:
        """Match the scans with those that are stored, by their points, and add the rest."""
        unmatched = []
        for row in self._tables["scans"]:
            with self._faults_of(row):
                scan, curve = self._scan(row, stored_as)
                alike = self._scans_with_points(scan, curve)
                if old := next((old for old in alike if is_same_sample(old.sample, scan.sample)), None):
                    self._settle_scan(row, scan, old.number)
                else:
                    unmatched.append((row, scan, curve, alike))
        for row, scan, curve, alike in unmatched:
            with self._faults_of(row):
                # The sample may have been given another name.
                live = (old.number for old in alike if not self._snapshot.versions[old.number][-1].retracted)
                if number := next((number for number in live if number not in self._claimed), None):
                    self._settle_scan(row, scan, number)
                else:
                    self._add(row, self._snapshot.placed(scan, self._next_number))
                    self._curves.append(curve)

    def _scan(self, row: AttachedRow, stored_as: Mapping[int, int]) -> tuple[Scan, Curve]:
        """Return the scan that a row describes, and its points."""
        self._snapshot.problem.need_frameworks("patterns and spectra")
        curve, quantity = self._curve(row)
        sample, file = self._sample(row), checked_text(row.text("file"), "file name")
        scan: Scan
        if "transition" in row.cells:
            fit = TaucChoice(one_of(row.text("transition"), "transition", POWERS))
            if "fit from (eV)" in row.cells:
                fit = TaucChoice(fit.transition, row.number("fit from (eV)"), row.number("fit to (eV)"))
            scan = Spectrum(sample=sample, curve=curve.digest, file=file, quantity=quantity, fit=fit)
        else:
            wavelength = None
            if row.text("X-rays (Å)") not in ("", "not stated"):
                wavelength = parse_wavelength(str(row.number("X-rays (Å)")))
            scan = PowderPattern(sample=sample, curve=curve.digest, file=file, wavelength=wavelength)
        result = None
        if "gave record" in row.cells:
            result = stored_as.get(row.whole("gave record"))
        note, by = checked_text(row.text("remark"), "note"), checked_text(row.text("by"), "name")
        return replace(scan, result=result, note=note, made_by=by), curve

    def _settle_scan(self, row: AttachedRow, scan: Scan, number: int) -> None:
        """Give a stored scan the row's wavelength or fit, and the result that was confirmed from it."""
        versions = [version for version in self._snapshot.versions[number] if isinstance(version, Scan)]
        revised = versions[-1]
        # Their words are compared, since a spreadsheet program does not keep every digit.
        is_reread = str(replace(scan, file=revised.file)) not in map(str, versions)
        if is_reread and isinstance(scan, Spectrum) and isinstance(revised, Spectrum):
            revised = replace(revised, quantity=scan.quantity, fit=scan.fit)
        elif is_reread and isinstance(scan, PowderPattern) and isinstance(revised, PowderPattern):
            revised = replace(revised, wavelength=scan.wavelength or revised.wavelength)
        if scan.result and (is_reread or revised.result is None):
            revised = replace(revised, result=scan.result)
        self._settle(row, scan, revised)

    def _curve(self, scan: AttachedRow) -> tuple[Curve, str]:
        """Return a scan's points, and what its readings are."""
        is_spectrum = "transition" in scan.cells
        quantities: Iterable[str]
        if is_spectrum:
            table, axis, quantities = "spectra", "nm", SIGNALS
        else:
            table, axis, quantities = "patterns", "2θ (°)", ["intensity"]
        name = f"record {scan.whole('record')}"
        x = f"{name}: {axis}"
        points = [row for row in self._tables[table] if x in row.cells]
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
        """Every version of every scan, so that one that was moved or retracted does not come back.

        Those of live records come first.
        """
        scans = []
        for versions in sorted(self._snapshot.versions.values(), key=lambda versions: versions[-1].retracted):
            scans += [version for version in versions if isinstance(version, Scan)]
        return scans

    def _scans_with_points(self, scan: Scan, curve: Curve) -> list[Scan]:
        """Return the versions of stored scans that are of the same kind and COF, and have these points."""
        return [old for old in self._stored_scans if self._has_same_points(old, scan, curve)]

    def _has_same_points(self, old: Scan, new: Scan, curve: Curve) -> bool:
        if (old.kind, old.sample.candidate) != (new.kind, new.sample.candidate):
            return False
        if old.curve == new.curve:
            return True
        if old.file != new.file:
            return False
        # A spreadsheet program that saves the export again keeps only 15 digits.
        points = self._store.curve(old.curve)
        return len(points.x) == len(curve.x) and np.allclose(points, curve, rtol=1e-9, atol=0)


def _in_full(record: Record, *, with_sample: bool) -> str:
    """Describe a quick test or a scan in a refusal."""
    words = str(record)
    if isinstance(record, QuickTest):
        words = record.result
    if with_sample:
        words += f" for the sample {quoted(record.sample.name)}"
    return words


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
