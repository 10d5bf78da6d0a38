"""Importing the results of quick tests, from a list or a plate reader's grid: all of them or none."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from statistics import fmean, median, stdev
from typing import NamedTuple, Unpack, cast

from coflab.arguments import File, ImportWords, QuickWords, ReadingWords, checked_text, several, whole_number
from coflab.db.rows import Tier, Well, WellReading
from coflab.domain.plates import NO_SOLID, REFERENCE, parse_well
from coflab.domain.raw_assay import parse_absorbance
from coflab.domain.records import QuickTest, Sample
from coflab.domain.spelling import as_text, keyword
from coflab.errors import BadRow, LabError, Line, refuse_rows
from coflab.loop.outputs.quick_outputs import TestsImported
from coflab.loop.outputs.record_outputs import ImportedRow
from coflab.loop.quick_tests import file_rows
from coflab.loop.quick_tests.file_rows import (
    Assayed,
    Conversion,
    Converted,
    Located,
    holds_absorbances,
    number_in,
)
from coflab.loop.quick_tests.plating import solid_mg
from coflab.loop.records.quick_records import placed, reaction_of, sample_in
from coflab.loop.state.quick_tests import drifts, pending_tests, result_of, waiting_wells, wells_of
from coflab.loop.state.snapshot import Snapshot
from coflab.loop.state.transactions import Transactions
from coflab.sheets.quick_results import (
    QuickFile,
    QuickRow,
    is_overflow,
    is_unread,
    read_quick_file,
    signs_of_quick_tests,
)
from coflab.sheets.table.questions import parse_answers
from coflab.sheets.values.outcomes import says_pending
from coflab.wording import counted, rounded

NAMED = 12  # The most wells that one note names.
SCATTERED = 0.3  # Replicates of a reference whose standard deviation is above this share of their mean.


class _Options(NamedTuple):
    """What a file was said to be about, and what to do with values that differ from the stored ones."""

    tier: str | None
    plate: int | None
    amend: bool
    replicate: bool


class _Result(NamedTuple):
    """One row's result, with where it belongs."""

    at: Located
    converted: Converted

    def draft(self, tier: str) -> QuickTest:
        """Return it as a record. Where there is no well to keep the working with, it goes in the note."""
        row, well = self.at.row, self.at.well
        value, bound = self.converted.result
        if well:
            sample = sample_in(well)
            note = row.note
        else:
            sample = Sample(self.at.candidate, row.sample or row.well)
            note = "; ".join(part for part in (row.note, self.converted.working) if part)
        return QuickTest(sample=sample, tier=tier, value=value, bound=bound, note=note)


@dataclass
class _Changes:
    """What storing a file would do."""

    new: list[_Result] = field(default_factory=list)
    changed: list[tuple[_Result, QuickTest]] = field(default_factory=list)  # With the record as it stands.
    unchanged: int = 0
    retracted: int = 0  # Of the unchanged.
    diluted: int = 0  # Of the unchanged: wells that were read before at another dilution.


def is_of_quick_tests(transactions: Transactions, path: File, how: ImportWords, source: str | None) -> bool:
    """Return whether an import is of quick results, as its options or the file itself may say.

    Quick values must never be stored as full ones, so a file that could hold either is refused.
    """
    given = [name for name in QuickWords.__annotations__ if how.get(name) is not None]
    if given and source is not None:
        raise LabError("Quick tests are this lab's own.", f"Leave out $source or ${given[0]}.")
    if given or source is not None:
        return bool(given)
    with transactions.file.reading() as store:
        names = {tier.name for tier in store.read(Tier)}
        has_plates = bool(store.count(Well))
    if not names:
        return False
    signs = signs_of_quick_tests(Path(path), names)
    # A pool's own column, or one that the user has mapped, means something else.
    other_columns = set(map(keyword, [*transactions.pool.problem.inputs, *(how.get("columns") or ())]))
    if (signs.names_tier and "tier" not in other_columns) or (has_plates and signs.has_grid):
        return True
    if has_plates and signs.has_wells and "well" not in other_columns:
        raise LabError(
            f"{Path(path).name} has a column of wells, so it may hold quick results.",
            'If it does, give $tier NAME. If they are full results, pass $map "well=ignore".',
        )
    return False


def reading_words(how: ImportWords) -> ReadingWords:
    """Return the options that say how to read any file, without those for quick tests."""
    return cast(
        ReadingWords, {name: word for name, word in how.items() if name not in QuickWords.__annotations__}
    )


def import_tests(
    transactions: Transactions,
    path: File,
    *,
    column: str | None = None,
    amend: bool = False,
    replicate: bool = False,
    confirm: bool = False,
    dry_run: bool = False,
    reason: str = "",
    calibration: str = "",
    is_simulated: bool = False,
    **how: Unpack[ImportWords],
) -> TestsImported:
    """Store the quick results in a file. What is stored already is skipped, and one bad row stops it all.

    A simulated campaign takes only a file that `is_simulated`.
    """
    if not is_simulated:
        transactions.unless_simulated()
    if amend and replicate:
        raise LabError("A changed value is either a correction or a repeat.", "Choose $amend or $replicate.")
    options = _Options(
        tier=how.pop("tier", None), plate=how.pop("plate", None), amend=amend, replicate=replicate
    )
    no_solid, grid = how.pop("no_solid", ()), how.pop("grid", None)
    assayed = Assayed(
        unit=checked_text(how.pop("unit", None), "unit") or None,
        calibration=checked_text(calibration, "calibration"),
        blank=how.pop("blank", None),
        dilution=how.pop("dilution", None),
        time=how.pop("time", None),
        volume=how.pop("volume", None),
        mass=how.pop("mass", None),
    )
    file = _read(transactions, Path(path), column, grid, how)
    with transactions.write(dry_run=dry_run) as (snapshot, store):
        _check_campaign(snapshot, file)
        tier = file_rows.tier_of(snapshot, file, options.tier, options.plate)
        rows, notes = file_rows.rows_of_tier(file, tier, was_named=options.tier is not None)
        file = replace(file, rows=rows)
        is_absorbance = holds_absorbances(snapshot, tier, file, assayed)
        conversion = Conversion(snapshot, tier, file, assayed, is_absorbance=is_absorbance)
        rows = [replace(row, is_absorbance=is_absorbance) for row in rows]
        located, bad, remarks = file_rows.match_rows(snapshot, tier, file, rows, options.plate)
        located = _with_no_solid(snapshot, located, no_solid)

        blanks = {}
        if is_absorbance:
            blanks = _blanks(snapshot, located, assayed)
        results = _convert(snapshot, conversion, located, blanks, bad)
        changes = _reconcile(snapshot, tier, file.name, results, options, bad)
        refuse_rows(file.name, [*file.problems, *bad])
        if not located:
            raise LabError(
                f"{file.name} has no results of {tier.name} tests.", "Check that it is the right file."
            )
        if not confirm:
            _check_references(snapshot, conversion, located, changes)

        records, readings = _to_store(snapshot, tier, located, changes)
        takes_unit = bool(records) and conversion.unit != tier.unit
        if takes_unit:
            notes.append(f"The tier {tier.name} had no unit, so its results are kept in {conversion.unit}.")
        if (records or readings) and not dry_run:
            change = transactions.log(store, "import", file.name, reason or f"from {file.name}")
            store.append_records(records, change)
            store.append(readings)
            if takes_unit:
                store.append([tier._replace(unit=conversion.unit, change=change)])

    after = snapshot.including(records)
    after.readings = snapshot.readings | {(each.plate, each.well): each for each in readings}
    plates = sorted({at.plate for at in located if at.plate})
    notes += [*file.warnings, *remarks, *_notes_on_conversion(conversion, results, blanks)]
    notes += [*_notes_on_gaps(after, tier, located, changes), *_notes_on_references(after, tier, plates)]
    listed = [(result, None) for result in changes.new] + [(result, old) for result, old in changes.changed]
    if plates and not dry_run and len(listed) > transactions.listed:
        notes.append(f"`lab plate {plates[0]}` shows the result of every well.")
    return TestsImported(
        file=file.name,
        source=None,
        dry_run=dry_run,
        added=len(changes.new),
        amended=len(changes.changed),
        unchanged=changes.unchanged,
        blank=sum(bool(at.candidate) for at in located) - len(results),
        ignored=file.reading.ignored,
        reading=file.reading,
        unit=conversion.unit,
        rows=[_listed(snapshot, tier, result, old) for result, old in listed[: transactions.listed]],
        notes=notes,
        tier=tier.name,
        plates=plates,
    )


def _read(
    transactions: Transactions, path: Path, column: str | None, grid: int | None, reading: ReadingWords
) -> QuickFile:
    answers = parse_answers(**reading)
    if column:
        answers = replace(answers, columns={column: "value", **answers.columns})
    if grid is not None:
        grid = whole_number(grid, "grid", 1, 1000)
    snapshot = transactions.read()
    problem = snapshot.problem
    names = [problem.objective.name, problem.reaction.product, "quick"]
    names += [name for name in snapshot.tiers if name.casefold() not in ("plate", "rack", "well", "vial")]
    return read_quick_file(path, answers, names, grid)


def _check_campaign(snapshot: Snapshot, file: QuickFile) -> None:
    if file.campaign not in (None, snapshot.pool.setup.identity):
        cause = f"{file.name} was written by another campaign, where the ids may mean other things."
        raise LabError(cause, "Import it there.")


def _with_no_solid(
    snapshot: Snapshot, located: list[Located], no_solid: str | Sequence[str]
) -> list[Located]:
    """Put "no solid" in place of whatever the file has for the wells that the user named."""
    typed = " ".join(map(str, several(no_solid)))
    named = {parse_well(word) for word in re.split(r"[\s,;]+", checked_text(typed, "list of wells")) if word}
    if not named:
        return located
    plates = {at.plate for at in located if at.plate}
    if len(plates) != 1:
        raise LabError(
            "The file is not of one plate.", f'Leave out $no_solid, and write "{NO_SOLID}" in its rows.'
        )
    wells = [
        well for well in snapshot.wells if well.plate in plates and well.well in named and well.candidate
    ]
    if unknown := sorted(named - {well.well for well in wells}):
        raise LabError(f"Nothing was to be made in {', '.join(unknown)}.", "Check $no_solid against the map.")
    lines = {at.well: at.row.line for at in located}
    marked = [
        Located(QuickRow(line=lines.get(well, Line(0)), text=NO_SOLID, decimal=None), well.candidate, well)
        for well in wells
    ]
    return [at for at in located if at.well not in wells] + marked


def _blanks(snapshot: Snapshot, located: list[Located], assayed: Assayed) -> dict[int | None, float]:
    """Return the absorbance to take off on each plate: as given, or else the median of its blank wells."""
    plates = {at.plate for at in located}
    if assayed.blank is not None:
        return dict.fromkeys(plates, parse_absorbance(as_text(assayed.blank)))
    now: dict[int | None, list[float]] = defaultdict(list)
    for at in located:
        if not at.candidate and (number := number_in(at.row)) is not None:
            now[at.plate].append(number)
    before: dict[int | None, list[float]] = defaultdict(list)
    for (plate, _), reading in snapshot.readings.items():
        if reading.record is None and reading.reading is not None and reading.working:
            before[plate].append(reading.reading)
    return {plate: median(now[plate] or before[plate]) for plate in plates if now[plate] or before[plate]}


def _convert(
    snapshot: Snapshot,
    conversion: Conversion,
    located: list[Located],
    blanks: dict[int | None, float],
    bad: list[BadRow],
) -> list[_Result]:
    """Return the result of each row that has one, and add the rows that cannot be read to `bad`."""
    results = []
    for at in located:
        text = at.row.text
        if not at.candidate or is_unread(text) or says_pending(text) or is_overflow(text):
            continue
        mg = None
        if conversion.needs_mass and at.plate:
            mg = solid_mg(snapshot, snapshot.plates[at.plate], at.candidate)
        try:
            results.append(_Result(at, conversion.convert(at.row, blanks.get(at.plate), mg)))
        except LabError as error:
            cause = error.cause
            if at.well:
                cause = f"Well {at.well.well}: {cause}"
            bad.append(BadRow(at.row.line, cause, error.fix))
    return results


def _reconcile(
    snapshot: Snapshot, tier: Tier, name: str, results: list[_Result], options: _Options, bad: list[BadRow]
) -> _Changes:
    """Sort the results into new, changed and unchanged ones, and add those that are refused to `bad`."""
    changes = _Changes()
    pairs = _by_well_or_record(snapshot, tier, results, bad)
    loose = [result for result in results if not (result.at.well or result.at.row.record)]
    pairs += _by_id(snapshot, tier, name, loose, [old for _, old in pairs if old])
    for result, old in pairs:
        test, well = result.draft(tier.name), result.at.well
        if old is None:
            changes.new.append(result)
        elif old.retracted or old.finding == test.finding:
            changes.unchanged += 1
            changes.retracted += old.retracted
        elif options.amend:
            changes.changed.append((result, old))
        elif any(version.finding == test.finding for version in snapshot.versions[old.number]):
            changes.unchanged += 1  # It was corrected here since, and the file was not.
        elif well and snapshot.readings[well.plate, well.well].dilution != result.converted.dilution:
            changes.unchanged += 1
            changes.diluted += 1
        elif options.replicate and not well:
            changes.new.append(result)
        else:
            bad.append(_contradiction(snapshot, result.at, test, old))
    changes.new = _on_their_wells(snapshot, tier, changes.new, options.plate)
    return changes


def _contradiction(snapshot: Snapshot, at: Located, new: QuickTest, old: QuickTest) -> BadRow:
    """Return the refusal of a row whose result differs from the stored one."""
    fix = "To correct it, pass $amend."
    if at.well:
        name = sample_in(at.well).name
        where = name[0].upper() + name[1:]
    else:
        where = snapshot.pool.subject(new.sample).label
        fix += " For a second test, pass $replicate."
    cause = f"{where} has {old.result} (record {old.number}), and the file says {new.result}."
    return BadRow(at.row.line, cause, fix)


def _by_well_or_record(
    snapshot: Snapshot, tier: Tier, results: list[_Result], bad: list[BadRow]
) -> list[tuple[_Result, QuickTest | None]]:
    """Pair each result that names its well, or its record in an export, with what is stored for that."""
    pairs: list[tuple[_Result, QuickTest | None]] = []
    seen: dict[Well | str, _Result] = {}
    for result in results:
        row, well = result.at.row, result.at.well
        if not (well or row.record):
            continue
        first = seen.setdefault(well or row.record, result)
        if first is not result:
            if first.converted.result != result.converted.result:
                if well:
                    what = f"Well {well.well}"
                else:
                    what = f"Record {row.record}"
                bad.append(
                    BadRow(row.line, f"{what} has another result on {first.at.row.line}.", "Keep one.")
                )
        elif well:
            pairs.append((result, result_of(snapshot, well)))
        elif old := _named_record(snapshot, tier, result.at):
            pairs.append((result, old))
        else:
            cause = f"Record {row.record} is no {tier.name} test of this candidate."
            bad.append(BadRow(row.line, cause, "For a new result, leave its record's number blank."))
    return pairs


def _named_record(snapshot: Snapshot, tier: Tier, at: Located) -> QuickTest | None:
    """Return the record whose number a row gives, if that is this tier's test of the row's candidate."""
    if not at.row.record.isdecimal():
        return None
    versions = snapshot.versions.get(int(at.row.record))
    if not versions:
        return None
    latest = versions[-1]
    if isinstance(latest, QuickTest) and latest.tier == tier.name and latest.sample.candidate == at.candidate:
        return latest
    return None


def _by_id(
    snapshot: Snapshot, tier: Tier, name: str, results: list[_Result], taken: list[QuickTest]
) -> list[tuple[_Result, QuickTest | None]]:
    """Pair each result that has only an id with a stored one that it repeats or contradicts, if there is one.

    It repeats a record of the same value, unless a round has asked for the test again and the file is
    another. It contradicts a record that a file of this name gave, unless the test was asked for again.
    """
    stored = _unpaired(snapshot, tier, {test.number for test in taken})
    asked = {test.candidate: test.change for test in pending_tests(snapshot) if test.tier == tier.name}

    def is_from_this_file(test: QuickTest) -> bool:
        return any(
            snapshot.changes[version.change].what == name for version in snapshot.versions[test.number]
        )

    def is_asked_again(test: QuickTest) -> bool:
        return asked.get(test.sample.candidate or 0, 0) > snapshot.first_change(test)

    def is_repeated(result: _Result, test: QuickTest) -> bool:
        finding = result.draft(tier.name).finding
        has_value = any(version.finding == finding for version in snapshot.versions[test.number])
        return has_value and (is_from_this_file(test) or not is_asked_again(test))

    def is_contradicted(_: _Result, test: QuickTest) -> bool:
        return is_from_this_file(test) and not is_asked_again(test) and not test.retracted

    found: dict[int, QuickTest] = {}
    for fits in (is_repeated, is_contradicted):
        for index, result in enumerate(results):
            if index in found:
                continue
            sample = result.at.row.sample
            unpaired = stored[result.at.candidate]
            for test in unpaired:
                if sample.casefold() in ("", test.sample.name.casefold()) and fits(result, test):
                    found[index] = test
                    unpaired.remove(test)
                    break
    return [(result, found.get(index)) for index, result in enumerate(results)]


def _unpaired(snapshot: Snapshot, tier: Tier, taken: set[int]) -> dict[int | None, list[QuickTest]]:
    """Return a tier's records by candidate, retracted ones too, apart from those whose numbers are taken."""
    stored: dict[int | None, list[QuickTest]] = defaultdict(list)
    for *_, test in snapshot.versions.values():
        if isinstance(test, QuickTest) and test.tier == tier.name and test.number not in taken:
            stored[test.sample.candidate].append(test)
    return stored


def _on_their_wells(snapshot: Snapshot, tier: Tier, new: list[_Result], plate: int | None) -> list[_Result]:
    """Assign each result that has only an id to its waiting well, so that its plate's drift applies."""
    waiting = waiting_wells(snapshot, tier.name)
    open_plates = {well.plate for well in waiting if plate in (None, well.plate)}
    references = [well for well in wells_of(snapshot, tier.name) if well.role == REFERENCE]
    taken = {result.at.well for result in new}
    free: dict[int | None, list[Well]] = defaultdict(list)
    for well in [*waiting, *references]:
        if well.plate in open_plates and well not in taken and not result_of(snapshot, well):
            free[well.candidate].append(well)
    settled = []
    for result in new:
        wells = free[result.at.candidate]
        is_loose = not (result.at.well or result.at.row.well or result.at.row.sample)
        if is_loose and len({well.plate for well in wells}) == 1:
            result = result._replace(at=result.at._replace(well=wells.pop(0)))
        settled.append(result)
    return settled


def _is_reference(at: Located) -> bool:
    return at.well is not None and at.well.role == REFERENCE


def _check_references(
    snapshot: Snapshot, conversion: Conversion, located: list[Located], changes: _Changes
) -> None:
    """Refuse a plate whose blanks look as active as its references: its wells are probably not as mapped."""
    if not (reaction_of(snapshot.problem) and snapshot.problem.objective.maximize):
        return
    stored = [*changes.new, *(result for result, _ in changes.changed)]
    sign = 1
    if conversion.curve and conversion.curve.slope < 0:
        sign = -1  # The product bleaches the reagent, so a lower absorbance is more active.
    plates = {result.at.plate for result in stored if result.at.row.well and result.at.plate}
    for plate in plates:
        blanks = []
        known = []  # The readings of references that were measured in full.
        for at in located:
            if at.plate != plate or (number := number_in(at.row)) is None:
                continue
            if not at.candidate:
                blanks.append(number)
            elif _is_reference(at) and at.candidate in snapshot.measured:
                known.append(number)
        if blanks and known and sign * median(known) <= sign * median(blanks):
            raise LabError(
                f"On plate {plate}, the reference reads {rounded(median(known))} and the blank "
                f"{rounded(median(blanks))}. This may be another plate, or this one turned round.",
                "Check $plate. If it is right as it stands, pass $confirm.",
            )


def _to_store(
    snapshot: Snapshot, tier: Tier, located: list[Located], changes: _Changes
) -> tuple[list[QuickTest], list[WellReading]]:
    """Return the new records and versions, and the readings of their wells and of the blanks."""
    pairs = [
        (result, placed(snapshot, result.draft(tier.name), number))
        for number, result in enumerate(changes.new, len(snapshot.versions) + 1)
    ]
    for result, old in changes.changed:
        value, bound = result.converted.result
        note = result.draft(tier.name).note or old.note
        pairs.append((result, replace(old, value=value, bound=bound, note=note)))
    readings = [
        WellReading(
            plate=at.well.plate,
            well=at.well.well,
            record=test.number,
            reading=number_in(at.row),
            dilution=converted.dilution,
            working=converted.working,
        )
        for (at, converted), test in pairs
        if at.well
    ]
    for at in located:
        if at.well and not at.candidate and (number := number_in(at.row)) is not None:
            key = at.well.plate, at.well.well
            if key not in snapshot.readings or (pairs and snapshot.readings[key].reading != number):
                working = "absorbance" if at.row.is_absorbance else ""
                readings.append(WellReading(*key, record=None, reading=number, working=working))
    return [test for _, test in pairs], readings


def _listed(snapshot: Snapshot, tier: Tier, result: _Result, old: QuickTest | None) -> ImportedRow:
    test = result.draft(tier.name)
    where = test.sample.name
    if _is_reference(result.at):
        where += f" ({REFERENCE})"
    return ImportedRow(
        candidate=snapshot.pool.subject(test.sample),
        finding=test.result,
        was=old.result if old else None,
        conditions=where,
        line=result.at.row.line,
    )


def _names(places: Sequence[Located]) -> str:
    """List the first few rows by their wells, or else by their ids or lines."""
    names = []
    for at in places[:NAMED]:
        if at.well:
            names.append(at.well.well)
        else:
            names.append(at.row.id or str(at.row.line))
    listed = ", ".join(names)
    if len(places) > NAMED:
        listed += f" and {len(places) - NAMED} more"
    return listed


def _notes_on_conversion(
    conversion: Conversion, results: list[_Result], blanks: dict[int | None, float]
) -> list[str]:
    """Return notes on how the numbers were turned into results."""
    notes = []
    if conversion.is_absorbance:
        if blanks:
            taken_off = ", ".join(f"{blank:.4g}" for blank in blanks.values())
            steps = f"the blank ({taken_off}) taken off"
        else:
            steps = "no blank to take off"
        if conversion.account:
            steps += f", {conversion.account}"
        notes.append(f"Read as absorbances: {steps}.")
    if clipped := [result.at for result in results if result.converted.is_clipped]:
        notes.append(
            f"Below the blank, and taken as 0: {_names(clipped)}. A well with no solid is not a zero: "
            'write "no solid" for it, or name it with --no-solid.'
        )
    if beyond := [result.at for result in results if result.converted.is_beyond_curve]:
        notes.append(f"Warning: darker than the response is known to be linear for: {_names(beyond)}.")
    return notes


def _notes_on_gaps(after: Snapshot, tier: Tier, located: list[Located], changes: _Changes) -> list[str]:
    """Return notes on the rows that gave no new result, and on the tests that still wait."""
    notes = []
    overflowed = [at for at in located if at.candidate and is_overflow(at.row.text)]
    too_dark = [at for at in overflowed if not (at.well and result_of(after, at.well))]
    if too_dark:
        notes.append(
            f"Warning: too dark to read, so still pending, and perhaps the best: {_names(too_dark)}. "
            "Dilute and read again, then import that with --dilution."
        )
    if changes.diluted:
        kept = counted(changes.diluted, "well")
        notes.append(
            f"Kept the values of {kept} from an earlier reading at another dilution. --amend replaces them."
        )
    if changes.retracted:
        notes.append(f"Left {counted(changes.retracted, 'result')} retracted.")
    if left := sum(test.tier == tier.name for test in pending_tests(after)):
        notes.append(f"Still pending: {counted(left, f'{tier.name} test')}.")
    return notes


def _notes_on_references(after: Snapshot, tier: Tier, plates: list[int]) -> list[str]:
    """Return notes on the drift of these plates, and warnings where a reference cannot be relied on."""
    notes = []
    found: dict[tuple[int, int], list[float | None]] = defaultdict(list)
    for well in wells_of(after, tier.name):
        if well.role != REFERENCE or well.plate not in plates:
            continue
        test = result_of(after, well)
        if test and not test.retracted:
            found[well.plate, well.candidate or 0].append(test.value)
    for (plate, number), results in found.items():
        values = [value for value in results if value is not None]
        reference = f"the reference {after.pool.label(number)} on plate {plate}"
        if len(values) < len(results):
            notes.append(f"Warning: {reference} gave no solid in some wells. Check the plate's synthesis.")
        elif len(values) > 1 and min(values) >= 0 and stdev(values) > SCATTERED * fmean(values):
            notes.append(
                f"Warning: {reference} scatters from {rounded(min(values))} to {rounded(max(values))}."
            )
    for plate, drift in drifts(after, tier.name).items():
        if plate in plates:
            notes.append(
                f"By its references, plate {plate} reads {drift} beside the average plate. "
                "The model allows for that."
            )
    return notes
