"""The figures of the materials themselves: stacked powder patterns, and the band diagram."""

from coflab.loop.report_data.paper import PaperData
from coflab.report.figures import band_figures
from coflab.report.figures.chart import Chart, Waiting
from coflab.report.paper import layout, phrases

MOST_BANDS_IN_COLUMN = 3
BAND_MARGINS = 1.55  # Inches, for the axis and the names of the couples.
NO_BAND = (
    "It needs a measured band edge or gap, since estimates alone are no figure for a paper. Enter them with "
    '`lab bands ID --cb "-0.6 V vs NHE" --gap 2.3 --ph 7`.'
)


def bands(data: PaperData) -> Chart | Waiting:
    """Draw the report's band diagram for the chosen COFs, once any of them has a recorded band."""
    name, title = "paper-bands", "Band diagram"
    known = {number: cof.chemistry for number, cof in data.cofs.items() if cof.chemistry}
    cofs = list(known.values())
    if all(origin == "estimated" for cof in cofs for origin in cof.bands.origin.values()):
        return Waiting(name, title, NO_BAND)
    width = layout.SINGLE if len(cofs) <= MOST_BANDS_IN_COLUMN else layout.DOUBLE
    room = 0.88 * (width - BAND_MARGINS) / (len(cofs) + 0.2)
    names = [phrases.label(data, number) for number in known]
    is_slanted = max(layout.wrapped(text, room).count("\n") for text in names) > 2
    names = [layout.wrapped(text, 1.3 if is_slanted else room) for text in names]
    figure = layout.new_figure(data, width, 2.5 + (1.2 if is_slanted else layout.height_of(names)))
    axes = figure.subplots()
    legend = band_figures.draw_bands(axes, cofs, names, places=len(cofs), font_size=layout.FONT)
    if is_slanted:
        axes.tick_params(axis="x", labelrotation=90)
    layout.add_legend(figure, legend)
    caption = phrases.caption(
        data,
        "Conduction band (CB) and valence band (VB) edges.",
        band_figures.band_caption(cofs),
        phrases.key(data, known),
    )
    table = [
        layout.named(data, number) | row
        for number, row in zip(known, band_figures.band_rows(cofs), strict=True)
    ]
    return Chart(name, title, caption, figure, table, style=layout.STYLE)
