"""Everything in a campaign, as tables."""

import json
from collections.abc import Mapping
from pathlib import Path

from coflab.arguments import File
from coflab.chem.linking.linkages import DRAWN
from coflab.loop import listing
from coflab.loop.desk import Desk
from coflab.loop.inventory.naming import given_names
from coflab.loop.inventory.stock import stock_entries
from coflab.loop.measurements.history import audit
from coflab.loop.results.records import Entry
from coflab.loop.results.rounds import RoundReport
from coflab.loop.rounds.decisions import bans
from coflab.loop.rounds.progress import report
from coflab.plain import plain
from coflab.pool.candidates import key_of
from coflab.tables.export import Cell, write_tables

Row = dict[str, Cell]
BAND_HEADINGS = {"cb": "CB (V vs NHE)", "vb": "VB (V vs NHE)", "gap": "gap (eV)"}
CONDITION_HEADINGS = ("agent", "agent fraction", "O2 fraction", "pH", "light", "loading (g/L)")


def export(desk: Desk, path: File, *, force: bool = False) -> list[Path]:
    """Write everything as xlsx, or as CSV files. Returns the files written."""
    notebook = desk.read()
    pool, rounds = notebook.pool, report(notebook).rounds
    entries = [listing.entry(notebook, record) for record in notebook.live]
    ours = [one for one in entries if not one.origin]
    rates = [one for one in ours if one.measured.value is not None]
    tables: Mapping[str, list[Row]] = {
        "measurements": [_rate(one) for one in rates if one.candidate.id],
        "assays": [row for one in rates if one.candidate.id for row in _readings(one)],
        "controls": [_rate(one) | {"id": one.sample, "sample": ""} for one in rates if not one.candidate.id],
        "failures": [_subject(one) | _failure(one) | _provenance(one) for one in ours if one.setback],
        "bands": [_subject(one) | _bands(one) | _provenance(one) for one in ours if one.edges],
        "literature": [_outside(one) for one in entries if one.origin],
        "proposals": [
            plain(entry) | {"notes": "; ".join(entry.notes)} for one in rounds for entry in one.entries
        ],
        "rounds": [_round(one) for one in rounds],
        "changes": plain(audit(notebook).entries),
        "exclusions": plain(bans(notebook)),
        "stock": plain(stock_entries(notebook)),
        "monomers": [plain(pool.molecule(monomer)) for monomer in pool.monomers],
        "names": plain(given_names(pool)),
        **({} if pool.is_library else {"pool": [plain(pool.candidate(n)) for n in pool.numbers.tolist()]}),
    }
    # Every row names its campaign, so a sheet cannot stray into another, nor simulated data pass for real.
    stamp: Row = {"campaign": pool.setup.identity}
    stamped = {name: [stamp | row | stamp for row in rows] for name, rows in tables.items()}
    headings = (
        {} if notebook.measurements else {"measurements": [*stamp, "id", pool.problem.quantity.heading]}
    )
    return write_tables(Path(path), stamped, columns=headings, force=force)


def _subject(entry: Entry) -> Row:
    candidate = entry.candidate
    smiles = {f"{role} SMILES": candidate.columns.get(key_of(role)) for role in entry.scale.problem.roles}
    subject: Row = {"id": candidate.id, **smiles, "sample": entry.sample}
    if candidate.geometry and not entry.origin:
        subject |= {"name": candidate.name, "linkage": candidate.geometry.linkage}
        if candidate.route == DRAWN:
            subject["repeat unit"] = candidate.components[0].value
        elif None in smiles.values():
            subject |= dict.fromkeys(smiles) | {"ratio": ":".join(map(str, candidate.ratio))}
            subject |= {f"monomer {at} SMILES": one.value for at, one in enumerate(candidate.components, 1)}
    return subject


def _provenance(entry: Entry) -> Row:
    return {name: getattr(entry, name) for name in ("note", "by", "round", "recorded", "record")}


def _rate(entry: Entry) -> Row:
    run, heading = entry.measured, entry.scale.problem.quantity.heading
    value: Row = {heading: run.value, "error": run.error, "bound": run.bound, "cycle": run.cycle}
    if entry.setting:
        value |= zip(CONDITION_HEADINGS, vars(entry.setting).values(), strict=False)
    return _subject(entry) | value | _provenance(entry)


def _failure(entry: Entry) -> Row:
    return {"kind": entry.kind, **{name: getattr(entry.setback, name) for name in ("outcome", "reason")}}


def _bands(entry: Entry) -> Row:
    levels = {heading: getattr(entry.edges, band, None) for band, heading in BAND_HEADINGS.items()}
    method = ("DFT" if entry.edges.computed else "measured") if entry.edges else None
    ph = entry.setting.ph if entry.edges and entry.setting else None
    return {**levels, "method": method, "band pH": ph}


def _outside(entry: Entry) -> Row:
    origin = dict(zip(("source", "DOI", "repeat unit"), plain(entry.origin).values(), strict=True))
    return _rate(entry) | origin | {"failure": entry.setback.reason if entry.setback else ""} | _bands(entry)


def _readings(entry: Entry) -> list[Row]:
    if not (assay := entry.measured.assay):
        return []
    vessel = {"volume (mL)": assay.volume_ml, "catalyst (mg)": assay.mass_mg}
    return [
        {**_subject(entry), "record": entry.record, "time (min)": minute, "H2O2 (µM)": level, **vessel}
        for minute, level in zip(assay.minutes, assay.micromolar, strict=True)
    ]


def _round(one: RoundReport) -> Row:
    opening = plain(one.opening)
    counts = {key: getattr(one, key) for key in ("proposed", "measured", "failed", "pending")}
    stored = {
        key: json.dumps(opening.pop(key), ensure_ascii=False) for key in ("settings", "versions", "model")
    }
    return {"round": one.round, **opening, **counts, **stored}
