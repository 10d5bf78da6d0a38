"""The figures as files: SVG and PNG, each with its data as CSV."""

import re
from pathlib import Path

from coflab.loop.report_data.assembly import ReportData
from coflab.progress import Track
from coflab.sheets.export import Cell, write_tables
from coflab.sheets.output import check_replaceable, replacing

IMAGES = ("svg", "png")
CAPTIONS = "captions.csv"
# Every name that a figure may take. Which of them are drawn is only known once the model is trained.
FIGURE_FILE = re.compile(
    r"(front|progress|predicted-against-measured|intervals|heat-map|map|mean-against-deviation|shap-summary"
    r"|contributions-\d+|bands|trends|top-([a-z-]+s|column-\d+))\.(svg|png|csv)"
)


def check_figures(folder: Path, force: bool) -> None:
    """Refuse now what `write_figures` would refuse after the slow work."""
    earlier = [path for path in sorted(folder.glob("*")) if FIGURE_FILE.fullmatch(path.name)]
    check_replaceable([*earlier, folder / CAPTIONS], force)


def write_figures(report_data: ReportData, folder: Path, track: Track, force: bool) -> None:
    """captions.csv lists this run's figures, and what the missing ones are waiting for."""
    from coflab.report.html.figures.chart import Chart, Row, styled
    from coflab.report.html.figures.landscape import top_molecules
    from coflab.report.html.figures.sections import charts_of

    sections = charts_of(report_data)
    with styled():
        sections["landscape"] += top_molecules(report_data)
    names = [chart.name for some in sections.values() for chart in some if isinstance(chart, Chart)]
    files = [folder / f"{name}.{kind}" for name in names for kind in (*IMAGES, "csv")]
    check_replaceable([*files, folder / CAPTIONS], force)
    record = f"the record and stored predictions through round {report_data.through}"
    captions: list[Row] = []
    for section, chart in track([(s, one) for s in sections for one in sections[s]], "Writing the figures"):
        basis = record if section == "progress" else f"the model and all data of {report_data.written}"
        named: Row = {"figure": chart.name, "written": isinstance(chart, Chart), "title": chart.title}
        captions.append(named | {"based on": basis, "caption": chart.caption})
        if isinstance(chart, Chart):
            for kind in IMAGES:
                with replacing(folder / f"{chart.name}.{kind}", force) as draft:
                    draft.write_bytes(chart.image(kind))
            _write_table(report_data, folder / f"{chart.name}.csv", list(chart.table), force)
    _write_table(report_data, folder / CAPTIONS, captions, force)


def _write_table(report_data: ReportData, path: Path, rows: list[dict[str, Cell]], force: bool) -> None:
    stamped = [row | {"simulated": True} for row in rows] if report_data.about.simulated else rows
    write_tables(path, {path.stem: stamped}, force=force)
