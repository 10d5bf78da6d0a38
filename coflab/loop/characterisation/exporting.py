"""The scans of a campaign, as tables for its export."""

from coflab.domain.records import PowderPattern, Scan, Spectrum
from coflab.loop.characterisation.scans import curve_of
from coflab.loop.state.snapshot import Snapshot
from coflab.loop.state.transactions import Transactions
from coflab.sheets.export import Cell

Row = dict[str, Cell]


def scan_tables(transactions: Transactions, snapshot: Snapshot) -> dict[str, list[Row]]:
    """Return a table that lists the live scans, and one of points for each kind, if there are any scans.

    Each scan has two columns side by side, as plotting programs want them.
    """
    tables: dict[str, list[Row]] = {}
    for scan in snapshot.of_kind(Scan):
        label = snapshot.pool.subject(scan.sample).label
        row: Row = {
            "record": scan.number,
            "scan of": label,
            "scanned sample": scan.sample.name,
            "file": scan.file,
        }
        if isinstance(scan, PowderPattern):
            table, axes = "patterns", ("2θ (°)", "intensity")
            row["X-rays (Å)"] = scan.wavelength or "not stated"
        else:
            assert isinstance(scan, Spectrum)
            table, axes = "spectra", ("nm", scan.quantity)
            row |= {
                "transition": scan.fit.transition,
                "fit from (eV)": scan.fit.low,
                "fit to (eV)": scan.fit.high,
            }
        tables.setdefault("scans", []).append(row | {"gave record": scan.result, "remark": scan.note})
        curve = curve_of(transactions, scan)
        points = tables.setdefault(table, [])
        points += [{} for _ in range(len(curve.x) - len(points))]
        x_heading, y_heading = (f"record {scan.number}: {axis}" for axis in axes)
        for point, x, y in zip(points, curve.x.tolist(), curve.y.tolist(), strict=False):
            point |= {x_heading: x, y_heading: y}
    return tables
