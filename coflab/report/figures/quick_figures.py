"""The figure of each tier's quick values against the full ones."""

from coflab.loop.outputs.quick_outputs import TierSummary
from coflab.loop.report_data.assembly import ReportData
from coflab.report.descriptions import MEASURED
from coflab.report.figures import chart
from coflab.report.figures.chart import Chart, Points, Waiting
from coflab.report.quick_descriptions import quick_against_full


def tiers(report_data: ReportData) -> list[Chart | Waiting]:
    """Draw one figure for each tier, with its verdict as the caption."""
    return [
        _tier(report_data, f"quick-against-full-{at}", tier) for at, tier in enumerate(report_data.tiers, 1)
    ]


def _tier(report_data: ReportData, name: str, tier: TierSummary) -> Chart | Waiting:
    described = quick_against_full(report_data.about, tier)
    spots = described.series[MEASURED]
    if len(spots) < 2:
        return Waiting(name, described.title, described.caption)
    figure, axes = chart.new_plot(report_data, chart.HALF, 4.5)
    chart.mark(axes, spots, MEASURED, label=None)
    chart.label(axes.xaxis, described.x_label)
    chart.label(axes.yaxis, described.y_label)
    axes.locator_params(nbins=6)
    axes.grid()
    table = [
        chart.row(report_data, spot.key) | {described.x_label: spot.x, described.y_label: spot.y}
        for spot in spots
    ]
    return Chart(name, described.title, described.caption, figure, table, points={axes: Points.of(spots)})
