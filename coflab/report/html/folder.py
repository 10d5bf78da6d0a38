"""The figures as files: SVG and PNG, each with its data as CSV."""

from pathlib import Path
from typing import Any

from coflab.report.html.chart import Chart, Waiting, styled
from coflab.report.html.landscape import top_molecules
from coflab.report.html.page import Charts, Track, basis
from coflab.report.terminal import Data
from coflab.tables.export import write_tables
from coflab.tables.output import replacing


def write_figures(dossier: Data, charts: Charts, folder: Path, track: Track) -> None:
    """captions.csv lists this run's figures, and what the missing ones are waiting for."""
    with styled():
        sections = {**charts, "landscape": [*charts["landscape"], *top_molecules(dossier)]}
    captions = []
    for section, chart in track([(s, one) for s in sections for one in sections[s]], "Writing the figures"):
        drawn = isinstance(chart, Chart)
        captions.append(
            {
                "figure": chart.name,
                "written": drawn,
                "title": chart.title,
                "based on": basis(dossier, section),
            }
            | {"caption": chart.waiting if isinstance(chart, Waiting) else chart.caption}
        )
        if drawn:
            for kind in ("svg", "png"):
                with replacing(folder / f"{chart.name}.{kind}") as draft:
                    draft.write_bytes(chart.image(kind))
            _write_table(dossier, folder / f"{chart.name}.csv", list(chart.table))
    _write_table(dossier, folder / "captions.csv", captions)


def _write_table(dossier: Data, path: Path, rows: list[dict[str, Any]]) -> None:
    write_tables(
        path, {path.stem: [row | {"simulated": True} for row in rows] if dossier["simulated"] else rows}
    )
