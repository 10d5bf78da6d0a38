"""Every figure of a report, by section, for the page and as files."""

import re
from pathlib import Path
from typing import NamedTuple

from markupsafe import Markup

from coflab.arguments import Track
from coflab.loop.outputs.common import About
from coflab.loop.report_data.assembly import ReportData
from coflab.report.figures import explanation_figures, landscape_figures, progress_figures
from coflab.report.figures.chart import Chart, Row, Waiting, styled
from coflab.sheets.writing import check_replaceable, replacing, write_tables

Charts = dict[str, list[Chart | Waiting]]
WIDE = 6  # Inches: a wider figure has a row of the page to itself.
IMAGES = ("svg", "png")
CAPTIONS = "captions.csv"
# Every name that a figure may take. Which of them are drawn is only known once the model is trained.
FIGURE_FILE = re.compile(
    r"(front|progress|predicted-against-measured|intervals|heat-map|map|mean-against-deviation|shap-summary"
    r"|contributions-\d+|quick-against-full-\d|bands|trends|top-([a-z-]+s|column-\d+))\.(svg|png|csv)"
)
PAPER_FILE = re.compile(
    r"paper-(time-course|cycling|aqy|controls|pxrd|bands|cofs|literature)\.(svg|pdf|csv)|paper\.html"
)


class Panel(NamedTuple):
    """One figure of the page, already drawn."""

    name: str
    title: str
    caption: str
    svg: str = ""  # Blank for a figure that has nothing to show yet.
    is_wide: bool = False


class Panels(NamedTuple):
    """All the figures by section, with what the page needs in order to answer to hovering."""

    sections: dict[str, list[Panel]]
    places: dict[str, dict[str, object]]  # The places of each figure's points and cells, by its name.
    keys: list[int]  # The candidates at those places: the heat map's, then tried ones, then the rest.


def charts_of(report_data: ReportData) -> Charts:
    """Draw the figures that apply to this campaign, by section of the page."""
    with styled():
        sections: dict[str, list[Chart | Waiting | None]] = {
            "front": [progress_figures.trade_offs(report_data)],
            "progress": [
                progress_figures.by_round(report_data),
                progress_figures.parity(report_data),
                progress_figures.coverage(report_data),
                *progress_figures.tiers(report_data),
            ],
            "landscape": [
                landscape_figures.heat_map(report_data),
                landscape_figures.chemical_map(report_data),
                landscape_figures.spread(report_data),
            ],
            "why": [
                explanation_figures.shap_summary(report_data),
                *explanation_figures.shap_leaders(report_data),
                explanation_figures.band_diagram(report_data),
                explanation_figures.trends(report_data),
            ],
        }
    return {section: [chart for chart in charts if chart] for section, charts in sections.items()}


def panels_of(report_data: ReportData) -> Panels:
    """Draw the figures, and return them as the plain values that the page takes."""
    charts = charts_of(report_data)
    sections = {section: [*map(_panel, some)] for section, some in charts.items()}
    drawn = [chart for some in charts.values() for chart in some if isinstance(chart, Chart)]
    cells: list[int] = []
    points: list[int] = []
    for chart in drawn:
        if chart.cells:
            _, lines = chart.cells
            cells += [key for line in lines for key in line if key]
        for some in chart.points.values():
            points += some.keys
    points.sort(key=lambda key: key not in report_data.states)
    places = {chart.name: chart.hover() for chart in drawn if chart.points or chart.cells}
    return Panels(sections, places, list(dict.fromkeys(cells + points)))


def _panel(chart: Chart | Waiting) -> Panel:
    if isinstance(chart, Waiting):
        return Panel(*chart)
    is_wide = chart.figure.get_figwidth() > WIDE
    return Panel(chart.name, chart.title, chart.caption, svg=Markup(chart.inline()), is_wide=is_wide)


def check_figures(folder: Path, *, force: bool) -> None:
    """Refuse now what writing the figures would refuse after the slow work."""
    earlier = [
        path
        for path in sorted(folder.glob("*"))
        if FIGURE_FILE.fullmatch(path.name) or PAPER_FILE.fullmatch(path.name)
    ]
    check_replaceable([*earlier, folder / CAPTIONS], force=force)


def write_figures(report_data: ReportData, folder: Path, track: Track, *, force: bool) -> list[Row]:
    """Write each figure to `folder` as SVG and PNG, with its data as CSV.

    Return the rows for captions.csv: this run's figures, and what the missing ones are waiting for.
    """
    sections = charts_of(report_data)
    with styled():
        sections["landscape"] += landscape_figures.top_molecules(report_data)
    names = [chart.name for some in sections.values() for chart in some if isinstance(chart, Chart)]
    files = [folder / f"{name}.{kind}" for name in names for kind in (*IMAGES, "csv")]
    check_replaceable([*files, folder / CAPTIONS], force=force)
    captions: list[Row] = []
    in_order = [(section, chart) for section, charts in sections.items() for chart in charts]
    for section, chart in track(in_order, "Writing the figures"):
        if section == "progress":
            basis = f"the record and stored predictions through round {report_data.through}"
        else:
            basis = f"the model and all data of {report_data.written}"
        named: Row = {"figure": chart.name, "written": isinstance(chart, Chart), "title": chart.title}
        captions.append(named | {"based on": basis, "caption": chart.caption})
        if isinstance(chart, Chart):
            for kind in IMAGES:
                with replacing(folder / f"{chart.name}.{kind}", force=force) as draft:
                    draft.write_bytes(chart.image(kind))
            write_table(report_data.about, folder / f"{chart.name}.csv", list(chart.table), force=force)
    return captions


def write_table(about: About, path: Path, rows: list[Row], *, force: bool) -> None:
    """Write rows as CSV, each of which says so if the campaign is simulated."""
    if about.simulated:
        rows = [row | {"simulated": True} for row in rows]
    write_tables(path, {path.stem: rows}, force=force)
