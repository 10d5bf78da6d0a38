"""Everything in a campaign, as tables."""

import json
from collections.abc import Mapping, Sequence
from pathlib import Path

from coflab.arguments import File
from coflab.chem.linkages import DRAWN
from coflab.db.rows import Task, Tier, Well
from coflab.domain.conditions import Conditions
from coflab.domain.raw_assay import fit_assay
from coflab.domain.reactions import H2O2
from coflab.domain.records import Property, QuickTest, Scan, Synthesis
from coflab.loop.bench.status import report
from coflab.loop.characterisation.scans import scan_tables
from coflab.loop.outputs.record_outputs import Entry
from coflab.loop.outputs.round_outputs import Outcome, RoundReport
from coflab.loop.records.entries import entry_of
from coflab.loop.records.history import audit
from coflab.loop.records.raw_readings import curves_of
from coflab.loop.setup.decisions import bans
from coflab.loop.setup.pool_changes import given_names
from coflab.loop.setup.stock import stock_entries
from coflab.loop.state.quick_tests import drifts, pending_tests, unanswered_tests
from coflab.loop.state.snapshot import Snapshot
from coflab.loop.state.transactions import Transactions
from coflab.plain_values import plain
from coflab.pool.candidates import Candidate, key_of
from coflab.sheets.bench_sheet import RESULT_HEADING
from coflab.sheets.writing import Cell, write_tables

Row = dict[str, Cell]
BAND_HEADINGS = {"cb": "CB (V vs NHE)", "vb": "VB (V vs NHE)", "gap": "gap (eV)"}
CONDITION_HEADINGS = ("agent", "agent fraction", "O2 fraction", "pH", "light", "loading (g/L)")
# These are written only where they are used.
LATER_HEADINGS = (
    "agent (M)",
    "CO2 fraction",
    "cocatalyst",
    "cocatalyst (wt%)",
    "water",
    "other conditions",
)
PLATE_HEADINGS = ("plate", "well", "drift of the plate", "worked out from", "diluted by")  # Of a quick test.
OPTIONAL_TABLES = (
    "quick tests",
    "tiers",
    "proposed tests",
    "plates",
    "wells",
    "scans",
    "patterns",
    "spectra",
)


def export(transactions: Transactions, path: File, *, force: bool = False) -> list[Path]:
    """Write the whole campaign as one xlsx file or as CSV files, and return the files written."""
    snapshot = transactions.read()
    pool = snapshot.pool
    rounds = report(snapshot).rounds
    entries = [entry_of(snapshot, record) for record in snapshot.live]
    ours = [entry for entry in entries if not entry.origin]
    rates = [entry for entry in ours if entry.measured.value is not None]
    tables: dict[str, list[Row]] = {
        "measurements": [_rate(entry) for entry in rates if entry.candidate.id],
        "assays": [row for entry in rates for row in _readings(entry)],
        "controls": [
            _rate(entry) | {"id": entry.sample, "sample": ""} for entry in rates if not entry.candidate.id
        ],
        "failures": [
            _subject(entry) | _failure(entry) | _provenance(entry) for entry in ours if entry.setback
        ],
        "bands": [_subject(entry) | _bands(entry) | _provenance(entry) for entry in ours if entry.edges],
        "properties": [
            _property(snapshot, record) for record in snapshot.of_kind(Property) if not record.sample.source
        ],
        "syntheses": [
            _synthesis(snapshot, record) for record in snapshot.of_kind(Synthesis) if not record.sample.source
        ],
        **_quick_tests(transactions, snapshot),
        "literature": [_outside(entry) for entry in entries if entry.origin],
        "proposals": [_outcome(entry) for each in rounds for entry in each.entries],
        "tasks": [_task(snapshot, task) for task in snapshot.tasks],
        "rounds": [_round(each) for each in rounds],
        "changes": plain(audit(snapshot).entries),
        "exclusions": plain(bans(snapshot)),
        "stock": plain(stock_entries(snapshot)),
        "monomers": [plain(pool.molecule(monomer)) for monomer in pool.monomers],
        "names": plain(given_names(pool)),
        **_settings(snapshot),
        **_scans(transactions, snapshot),
    }
    if (candidates := pool.given_candidates()) is not None:
        tables["pool"] = [plain(candidate) for candidate in candidates]
    if Path(path).suffix.lower() != ".xlsx":  # An earlier export's files of these tables must not stay.
        tables |= {name: [] for name in OPTIONAL_TABLES if name not in tables}
    # Every row names its campaign, so a sheet cannot stray into another, nor simulated data pass for real.
    stamp: Row = {"campaign": pool.setup.identity}
    for rows in tables.values():
        rows[:] = (stamp | row | stamp for row in rows)
    headings = {}
    if not snapshot.measurements:
        headings["measurements"] = [*stamp, "id", pool.problem.quantity.heading]
    return write_tables(Path(path), tables, columns=headings, force=force)


def _subject(entry: Entry) -> Row:
    return _identity(entry.candidate, entry.scale.problem.roles, entry.sample, is_ours=not entry.origin)


def _identity(candidate: Candidate, roles: Sequence[str], sample: str = "", *, is_ours: bool = True) -> Row:
    """Return the cells by which a candidate and its sample are known, in another campaign too."""
    smiles = {f"{role} SMILES": candidate.columns.get(key_of(role)) for role in roles}
    subject: Row = {"id": candidate.id, **smiles, "sample": sample}
    if candidate.geometry and is_ours:
        subject |= {"name": candidate.name, "linkage": candidate.geometry.linkage}
        if candidate.route == DRAWN:
            subject["repeat unit"] = candidate.components[0].value
        elif None in smiles.values():
            subject |= dict.fromkeys(smiles) | {"ratio": ":".join(map(str, candidate.ratio))}
            subject |= {f"monomer {at} SMILES": part.value for at, part in enumerate(candidate.components, 1)}
    return subject


def _provenance(entry: Entry) -> Row:
    row: Row = {name: getattr(entry, name) for name in ("note", "by", "round", "recorded", "record")}
    if entry.measured_on:
        row["measured on"] = entry.measured_on
    return row


def _rate(entry: Entry) -> Row:
    run = entry.measured
    heading = entry.scale.problem.quantity.heading
    value: Row = {heading: run.value, "error": run.error, "bound": run.bound, "cycle": run.cycle}
    return _subject(entry) | value | _conditions(entry.setting) | _provenance(entry)


def _conditions(setting: Conditions | None) -> Row:
    if not setting:
        return {}
    cells = zip((*CONDITION_HEADINGS, *LATER_HEADINGS), vars(setting).values(), strict=True)
    return {heading: cell for heading, cell in cells if cell is not None or heading in CONDITION_HEADINGS}


def _property(snapshot: Snapshot, record: Property) -> Row:
    entry = entry_of(snapshot, record)
    value: Row = {name: getattr(record, name) for name in ("value", "unit", "error", "bound")}
    return (
        _subject(entry)
        | {"property": str(record.named)}
        | value
        | _conditions(entry.setting)
        | _provenance(entry)
    )


def _synthesis(snapshot: Snapshot, record: Synthesis) -> Row:
    entry = entry_of(snapshot, record)
    made: Row = {
        "recipe used": str(record.recipe or ""),
        "PXRD": record.reason,
        "grade": None,
    }
    if entry.made:
        made["grade"] = entry.made.grade
    return _subject(entry) | made | _provenance(entry)


def _quick_tests(transactions: Transactions, snapshot: Snapshot) -> Mapping[str, list[Row]]:
    """Return the tables of quick tests, or none if the campaign has never had a tier."""
    tests = snapshot.of_kind(QuickTest)
    if not (snapshot.tiers or tests or snapshot.quick_proposals):
        return {}
    label = snapshot.pool.label
    readings = {reading.record: reading for reading in snapshot.readings.values()}
    drift = {plate: str(found) for tier in snapshot.tiers for plate, found in drifts(snapshot, tier).items()}
    with transactions.file.reading() as store:
        units = {tier.name: tier.unit for tier in store.read(Tier)}  # Those of removed tiers too.
    results = []
    for test in tests:
        entry = entry_of(snapshot, test)
        result: Row = {"tier": test.tier, RESULT_HEADING: test.value, "unit": units[test.tier]}
        if test.bound or test.value is None:
            result[RESULT_HEADING] = test.result
        on_plate: Sequence[Cell] = [None] * len(PLATE_HEADINGS)
        if read := readings.get(test.number):
            on_plate = [read.plate, read.well, drift.get(read.plate), read.working, read.dilution]
        result.update(zip(PLATE_HEADINGS, on_plate, strict=True))
        results.append(_subject(entry) | result | _provenance(entry))
    states = dict.fromkeys((test.id for test in unanswered_tests(snapshot)), "lapsed")
    states |= dict.fromkeys(snapshot.dropped_tests, "cancelled")
    states |= dict.fromkeys((test.id for test in pending_tests(snapshot)), "pending")
    return {
        "quick tests": results,
        "tiers": [
            {"called": tier.name, "cost": tier.cost, "unit": tier.unit} for tier in snapshot.tiers.values()
        ],
        "proposed tests": [
            {
                "round": test.round,
                "id": label(test.candidate),
                "of tier": test.tier,
                "reason": test.reason,
                "state": states.get(test.id, "done"),
            }
            for test in snapshot.quick_proposals
        ],
        "plates": [
            {
                "plate": plate.number,
                "of tier": plate.tier,
                "format": plate.format,
                "seed": plate.seed,
                "scale": plate.scale,
                "scale in": plate.scale_unit,
                "stocks (mM)": plate.millimolar,
            }
            for plate in snapshot.plates.values()
        ],
        "wells": [_well(snapshot, well) for well in snapshot.wells if well.plate in snapshot.plates],
    }


def _well(snapshot: Snapshot, well: Well) -> Row:
    read = snapshot.readings.get((well.plate, well.well))
    row: Row = {
        "plate": well.plate,
        "format": snapshot.plates[well.plate].format,
        "well": well.well,
        "role": well.role,
        "id": None,
        "read as": None,
        "worked out from": None,
    }
    if read:
        row |= {"read as": read.reading, "worked out from": read.working}
    if well.candidate:
        row |= _identity(snapshot.pool.candidate(well.candidate), snapshot.problem.roles)
        del row["sample"]
    return row


def _scans(transactions: Transactions, snapshot: Snapshot) -> Mapping[str, list[Row]]:
    """Return the tables of scans and their points, with each scan's monomers and who stored it."""
    tables = scan_tables(transactions, snapshot)
    for row, scan in zip(tables.get("scans", []), snapshot.of_kind(Scan), strict=True):
        entry = entry_of(snapshot, scan)
        row |= {heading: cell for heading, cell in _subject(entry).items() if heading not in ("id", "sample")}
        row["by"] = entry.by
    return tables


def _outcome(outcome: Outcome) -> Row:
    """Return what came of a proposal, without the lists of its runs, which the measurements hold."""
    cells = {key: cell for key, cell in plain(outcome).items() if key not in ("recycling", "unranked")}
    return cells | {"notes": "; ".join(outcome.notes)}


def _task(snapshot: Snapshot, task: Task) -> Row:
    if task.id in snapshot.dropped:
        state = "dropped"
    elif task in snapshot.pending_tasks:
        state = "pending"
    else:
        state = "done"
    cells: Row = {
        name: getattr(task, name) for name in ("round", "sample", "kind", "predicted", "low", "high")
    }
    asked: Row = {"conditions": str(task.conditions or ""), "recipe": str(task.recipe or "")}
    return {
        "task": task.id,
        "id": snapshot.pool.label(task.candidate),
        **cells,
        **asked,
        "reason": task.reason,
        "state": state,
    }


def _settings(snapshot: Snapshot) -> Mapping[str, list[Row]]:
    """Return a table for each kind of setting. It is empty where the group has kept the default."""
    problem = snapshot.problem
    reaction = snapshot.problem.reaction
    objectives = []
    if len(problem.objectives) > 1:
        for objective in problem.objectives:
            objectives.append({key: cell for key, cell in objective._asdict().items() if key != "removed"})
    reactions = []
    if reaction != H2O2:
        made: Row = {name: getattr(reaction, name) for name in ("product", "electrons", "molar_mass")}
        reactions.append(made | {"standard conditions": str(snapshot.standard)})
    house = {(item.linkage, item.name): item.recipe for item in snapshot.house_recipes}
    return {
        "objectives": objectives,
        "reaction": reactions,
        "variations": [
            {"condition": name, "varies over": "; ".join(words)}
            for name, words in snapshot.variations.items()
            if words
        ],
        "house recipes": [
            {"for linkage": linkage, "called": name, "house recipe": str(recipe)}
            for (linkage, name), recipe in house.items()
            if recipe
        ],
        "calibrations": [
            {
                "curve": item.name,
                "wavelength (nm)": item.wavelength,
                "slope (per µM)": item.slope,
                "intercept": item.intercept,
            }
            | dict(zip(("standard (µM)", "absorbance"), point, strict=False))
            for item in curves_of(snapshot)
            for point in item.standards or [()]
        ],
    }


def _failure(entry: Entry) -> Row:
    row: Row = {"kind": entry.kind} | {name: getattr(entry.setback, name) for name in ("outcome", "reason")}
    if entry.made:
        row["recipe used"] = str(entry.made.recipe)
    return row


def _bands(entry: Entry) -> Row:
    row: Row = {heading: getattr(entry.edges, band, None) for band, heading in BAND_HEADINGS.items()}
    row |= {"method": None, "band pH": None}
    if entry.edges:
        row["method"] = "DFT" if entry.edges.computed else "measured"
        if entry.setting:
            row["band pH"] = entry.setting.ph
    return row


def _outside(entry: Entry) -> Row:
    """Return another lab's record of any kind as a row of the literature."""
    origin = dict(zip(("source", "DOI", "repeat unit"), plain(entry.origin).values(), strict=True))
    row = _rate(entry) | origin | {"failure": ""} | _bands(entry)
    if entry.setback:
        row["failure"] = entry.setback.reason
    if entry.trait or entry.kind == "synthesis":
        row["finding"] = entry.finding
    return row


def _readings(entry: Entry) -> list[Row]:
    if not (assay := entry.measured.assay):
        return []
    vessel = {"volume (mL)": assay.volume_ml, "catalyst (mg)": assay.mass_mg}
    heading = f"{entry.scale.problem.reaction.product} (µM)"
    rows: list[Row] = [
        {**_subject(entry), "record": entry.record, "time (min)": minute, heading: level, **vessel}
        for minute, level in zip(assay.minutes, assay.micromolar, strict=True)
    ]
    for point in fit_assay(assay).points:
        if point.is_left_out:
            rows[point.number - 1]["left out"] = "yes"
    curve: Row = {"curve": assay.curve, "slope (per µM)": assay.slope, "intercept": assay.intercept}
    for row, *raw in zip(rows, assay.absorbances, assay.blanks, assay.dilutions, strict=False):
        row |= dict(zip(("absorbance", "blank", "dilution"), raw, strict=True)) | curve
    return rows


def _round(summary: RoundReport) -> Row:
    provenance = plain(summary.provenance)
    counts = {key: getattr(summary, key) for key in ("proposed", "measured", "failed", "pending")}
    stored = {
        key: json.dumps(provenance.pop(key), ensure_ascii=False) for key in ("settings", "versions", "model")
    }
    return {"round": summary.round, **provenance, **counts, **stored}
