"""Every figure of a report, by section."""

from markupsafe import Markup
from matplotlib.figure import Figure

from coflab.loop.report_data.assembly import ReportData
from coflab.report.html.figures import front, landscape, progress, properties, shap
from coflab.report.html.figures.chart import Chart, Waiting, styled
from coflab.report.html.panels import Panel, Panels

Charts = dict[str, list[Chart | Waiting]]
WIDE = 6  # Inches: a wider figure has a row of the page to itself.


def charts_of(report_data: ReportData) -> Charts:
    """The figures that apply to this campaign, by section."""
    with styled():
        sections: dict[str, list[Chart | Waiting | None]] = {
            "front": [front.trade_offs(report_data)],
            "progress": [
                progress.by_round(report_data),
                progress.parity(report_data),
                progress.coverage(report_data),
            ],
            "landscape": [
                landscape.heat_map(report_data),
                landscape.chemical_map(report_data),
                landscape.spread(report_data),
            ],
            "why": [
                shap.summary(report_data),
                *shap.leaders(report_data),
                properties.band_diagram(report_data),
                properties.trends(report_data),
            ],
        }
    return {section: [chart for chart in charts if chart] for section, charts in sections.items()}


def panels_of(report_data: ReportData) -> Panels:
    charts = charts_of(report_data)
    sections = {section: [*map(_panel, some)] for section, some in charts.items()}
    drawn = [chart for some in charts.values() for chart in some if isinstance(chart, Chart)]
    cells = [key for chart in drawn if chart.cells for line in chart.cells[1] for key in line if key]
    points = [spot.key for chart in drawn for spots in chart.spots.values() for spot in spots]
    points.sort(key=lambda key: key not in report_data.states)
    places = {chart.name: chart.hover() for chart in drawn if chart.spots or chart.cells}
    return Panels(sections, places, list(dict.fromkeys(cells + points)))


def rehearse() -> None:
    """A first figure loads the fonts and the renderers, which can be done before there is data."""
    with styled():
        (figure := Figure(layout="constrained")).subplots().scatter([0], [0], label="0", rasterized=True)
        Chart("", "", "", figure, []).inline()


def _panel(chart: Chart | Waiting) -> Panel:
    if isinstance(chart, Waiting):
        return Panel(*chart)
    is_wide = chart.figure.get_figwidth() > WIDE
    return Panel(chart.name, chart.title, chart.caption, Markup(chart.inline()), is_wide)
