"""Every figure of a report, by section."""

from markupsafe import Markup
from matplotlib.figure import Figure

from coflab.loop.dossier.gathering import Dossier
from coflab.report.html.figures import front, landscape, progress, properties, shap
from coflab.report.html.figures.chart import Chart, Waiting, styled
from coflab.report.html.panels import Panel, Panels

Charts = dict[str, list[Chart | Waiting]]
WIDE = 6  # Inches: a wider figure has a row of the page to itself.


def charts_of(dossier: Dossier) -> Charts:
    """The figures that apply to this campaign, by section."""
    with styled():
        sections: dict[str, list[Chart | Waiting | None]] = {
            "front": [front.trade_offs(dossier)],
            "progress": [progress.by_round(dossier), progress.parity(dossier), progress.coverage(dossier)],
            "landscape": [
                landscape.heat_map(dossier),
                landscape.chemical_map(dossier),
                landscape.spread(dossier),
            ],
            "why": [
                shap.summary(dossier),
                *shap.leaders(dossier),
                properties.band_diagram(dossier),
                properties.trends(dossier),
            ],
        }
    return {section: [chart for chart in charts if chart] for section, charts in sections.items()}


def panels_of(dossier: Dossier) -> Panels:
    charts = charts_of(dossier)
    sections = {section: [*map(_panel, some)] for section, some in charts.items()}
    drawn = [chart for some in charts.values() for chart in some if isinstance(chart, Chart)]
    cells = [key for chart in drawn if chart.cells for line in chart.cells[1] for key in line if key]
    points = [spot.key for chart in drawn for spots in chart.spots.values() for spot in spots]
    points.sort(key=lambda key: key not in dossier.states)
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
