"""The figures for a paper: time course, cycling, AQY, controls, powder patterns and bands."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from matplotlib.patches import Patch
from matplotlib.ticker import MaxNLocator
from numpy.typing import ArrayLike

from coflab.chem.crystal.reflections import first_peak
from coflab.domain.curves import CU_K_ALPHA, KUBELKA_MUNK, REFLECTANCE, Curve, radiation
from coflab.domain.diffraction import broadened
from coflab.domain.properties import AQY
from coflab.loop.characterisation.patterns import MATCH
from coflab.loop.report_data.paper import (
    AGENT,
    CONTROL,
    KINDS,
    OTHER,
    STANDARD,
    Absorption,
    Bar,
    PaperData,
    Pattern,
)
from coflab.loop.report_data.replicates import Finding, Summary
from coflab.report import words
from coflab.report.figures import chart, explanation_figures
from coflab.report.figures.chart import Chart, Row, Waiting
from coflab.report.paper import journal_style
from coflab.wording import counted

# The figures of activity.
AMOUNT = "µmol g⁻¹"
BAR_COLOURS = {STANDARD: chart.SKY, CONTROL: chart.PALE, AGENT: chart.ORANGE, OTHER: chart.GREEN}
SPECTRUM: dict[str, Any] = {"facecolor": "#e8ecf0", "edgecolor": chart.GREY, "linewidth": 0.6}
PLOTTED_AS = {REFLECTANCE: "Kubelka–Munk function", KUBELKA_MUNK: "Kubelka–Munk function"}
VISIBLE = (350, 750)  # nm: the least that is shown of a spectrum.
BAR_HEIGHT = 0.135  # Inches, for a label of one line.
LABEL_WIDTH = 1.05  # Inches, beside a bar.
MOST_BARS = 12  # For one COF, and for the blanks and references together.
MOST_MARKED = 40  # Readings of one curve. With more, as from a logger, the markers would hide the line.
REFERENCES = "Blanks and reference catalysts"
NO_TIME_COURSE = (
    "It needs an assay's raw readings at two or more times. Enter them with "
    '`lab record ID --times "0 15 30" --made "0 125 250" --volume 25 --mass 5`.'
)
NO_CYCLING = "It needs a recycling run from its first cycle on. Enter one with `lab cycles ID 310 295 280`."
NO_YIELD = 'It needs an AQY with its wavelength. Enter one with `lab record ID --also "AQY at 420 nm=1.4%"`.'
NO_CONTROL = (
    "It needs a run in the dark, under another gas or with a scavenger as its agent. Enter one with "
    "`lab record ID VALUE --light dark`."
)

# The powder patterns and the band diagram.
LAST_ANGLE = 35  # Degrees for Cu Kα, which takes in the stacking peak.
PEAK_WIDTH = 0.25  # Degrees for Cu Kα, at half height: what the simulated lines are broadened to.
MEASURED_HEIGHT, MODEL_HEIGHT = 0.58, 0.3  # Of each COF's part of the stack.
NO_PATTERN = "It needs a measured powder pattern. Add one with `lab pxrd ID FILE`."
MOST_BANDS_IN_COLUMN = 3
BAND_MARGINS = 1.55  # Inches, for the axis and the names of the couples.
NO_BAND = (
    "It needs a measured band edge or gap, since estimates alone are no figure for a paper. Enter them with "
    '`lab bands ID --cb "-0.6 V vs NHE" --gap 2.3 --ph 7`.'
)


class _Stack(NamedTuple):
    """The axes on which patterns are stacked, from the angle `low` to `high`."""

    axes: Axes
    low: float
    high: float
    inches: float  # The height of one unit of y.

    def draw(self, curve: Curve, name: str, base: float, height: float, colour: str) -> None:
        """Draw a curve with its name just above its right end. Together they fill the `height`."""
        is_shown = (self.low <= curve.x) & (curve.x <= self.high)
        angles, counts = curve.x[is_shown], curve.y[is_shown]
        levels = (counts - counts.min()) / (np.ptp(counts) or 1)
        name = journal_style.wrapped(name, 2.0)
        share = (journal_style.width_of(name) + 0.1) / (journal_style.SINGLE - 0.3)
        under_name = levels[angles > self.high - share * (self.high - self.low)].max(initial=0.01)
        room = max(height - journal_style.height_of([name]) / self.inches, height / 4)
        scale = min(height, room / under_name)
        self.axes.plot(angles, base + scale * levels, color=colour, linewidth=0.6)
        at = base + scale * under_name + 0.01
        self.axes.text(0.99, at, name, ha="right", va="bottom", transform=self.axes.get_yaxis_transform())


def time_course(data: PaperData) -> Chart | Waiting:
    """Draw the product against time, for each gram of catalyst so that different vessels compare."""
    reaction = data.about.problem.reaction
    name, title = "paper-time-course", f"{reaction.formula} against time"
    if not data.time_courses:
        return Waiting(name, title, NO_TIME_COURSE)
    figure = journal_style.new_figure(data, journal_style.SINGLE, 2.4)
    axes = figure.subplots()
    legend: dict[str, Artist] = {}
    table: list[Row] = []
    heading = f"{reaction.product} ({AMOUNT})"
    for course in data.time_courses:
        style = journal_style.series(list(data.cofs).index(course.number))
        points = list(course.points.values())
        every = 1 + len(points) // MOST_MARKED
        spreads = [point.spread or np.nan for point in points]
        marks: dict[str, Any] = {"markevery": every, "errorevery": every, **style, **journal_style.ERROR_BAR}
        axes.errorbar(list(course.points), [point.value for point in points], spreads, **marks)
        legend[journal_style.labelled(data, course.number, points[0].departure)] = Line2D([], [], **style)
        cof = journal_style.named(data, course.number)
        for minutes, point in course.points.items():
            table.append(
                cof | {"time (min)": minutes} | journal_style.columns_of(point, heading) | {"left out": False}
            )
        for minutes, amount in course.left_out:
            axes.plot(minutes, amount, "x", color=style["color"])
            table.append(cof | {"time (min)": minutes, heading: amount, "left out": True})
    chart.label(axes.xaxis, "time (min)")
    chart.label(axes.yaxis, f"{words.clipped(reaction.formula, 24)} ({AMOUNT})")
    journal_style.add_legend(figure, legend)
    summaries = [point for course in data.time_courses for point in course.points.values()]
    on_strays = ""
    if any(course.left_out for course in data.time_courses):
        on_strays = "A cross (×) is a reading that is left out of the mean and of the rate."
    caption = journal_style.caption(
        data,
        f"{reaction.formula} made per gram of catalyst against time. The lines only join the points.",
        journal_style.error_bars(summaries, "run"),
        on_strays,
        journal_style.under(data.conditions["time courses"], summaries),
        journal_style.key(data, (course.number for course in data.time_courses)),
    )
    return Chart(name, title, caption, figure, table, style=journal_style.STYLE)


def cycling(data: PaperData) -> Chart | Waiting:
    """Draw the rate of each cycle as a bar, in a panel for each COF."""
    name, title = "paper-cycling", "Cycling"
    if not data.cycling:
        return Waiting(name, title, NO_CYCLING)
    titles = [journal_style.labelled(data, run.number, run.retention.departure) for run in data.cycling]
    figure, panels = journal_style.panels(data, titles, "cycle", _rate_label(data))
    most_ticks = 6 if len(panels) > 1 else 12
    for axes, run in zip(panels, data.cycling, strict=True):
        for cycle, summary in run.cycles.items():
            _draw_bar(axes, cycle, summary, chart.SKY, is_upright=True)
        last = max(run.cycles)
        axes.set_xlim(0.4, last + 0.6)
        axes.xaxis.set_major_locator(MaxNLocator(most_ticks, integer=True, steps=[1, 2, 5, 10]))
        kept = f"{journal_style.percent(run.retention)}% retained"
        axes.text(0.98, 0.98, kept, transform=axes.transAxes, ha="right", va="top")
    summaries = [summary for run in data.cycling for summary in run.cycles.values()]
    panels[0].set_ylim(0, 1.2 * _highest(summaries))
    on_gaps = on_others = ""
    if any(len(run.cycles) < max(run.cycles) for run in data.cycling):
        on_gaps = "A cycle that is left blank was not recorded."
    if others := sum(run.not_shown for run in data.cycling):
        on_others = f"Not shown: {counted(others, 'recycling run')}, shorter or under other conditions."
    caption = journal_style.caption(
        data,
        f"The rate of {data.about.problem.reaction.formula} production in successive cycles.",
        "The share retained is the rate in the last cycle over that in the first.",
        on_gaps,
        journal_style.error_bars(summaries, "run"),
        _on_dots(summaries),
        on_others,
        journal_style.under(data.conditions["cycling"], summaries),
        journal_style.key(data, (run.number for run in data.cycling)),
    )
    table = [
        journal_style.named(data, run.number)
        | {"cycle": cycle}
        | journal_style.columns_of(summary, _rate_heading(data))
        for run in data.cycling
        for cycle, summary in run.cycles.items()
    ]
    return Chart(name, title, caption, figure, table, style=journal_style.STYLE)


def quantum_yield(data: PaperData) -> Chart | Waiting:
    """Draw the AQY against wavelength in a panel for each COF, in front of its spectrum if it has one."""
    name, title = "paper-aqy", "AQY against wavelength"
    by_cof = {
        cof: [found for found in data.properties.of(cof, AQY) if found.named.wavelength] for cof in data.cofs
    }
    by_cof = {cof: yields for cof, yields in by_cof.items() if yields}
    if not by_cof:
        return Waiting(name, title, NO_YIELD)
    titles = [journal_style.label(data, cof) for cof in by_cof]
    figure, panels = journal_style.panels(data, titles, "wavelength (nm)", "AQY (%)")
    drawn = [found for yields in by_cof.values() for found in yields]
    summaries = [found.summary for found in drawn]
    departures = sorted(dict.fromkeys(summary.departure for summary in summaries), key=bool)
    styles = {departure: journal_style.series(index) for index, departure in enumerate(departures)}
    wavelengths = [found.named.wavelength or 0 for found in drawn]
    spectra = {cof: data.spectra[cof] for cof in by_cof if cof in data.spectra}
    span = min(wavelengths) - 40, max(wavelengths) + 40
    if spectra:
        span = min(span[0], VISIBLE[0]), max(span[1], VISIBLE[1])
    table: list[Row] = []
    most_ticks = 3 if len(panels) > 1 else 6
    for axes, (cof, yields) in zip(panels, by_cof.items(), strict=True):
        for found in yields:
            _draw_yield(axes, found, styles[found.summary.departure])
            place: Row = {"series": AQY, "wavelength (nm)": found.named.wavelength}
            table.append(
                journal_style.named(data, cof) | place | journal_style.columns_of(found.summary, "AQY (%)")
            )
        if cof in spectra:
            table += _draw_spectrum(
                axes, spectra[cof], span, journal_style.named(data, cof), is_named=len(panels) == 1
            )
        axes.set_xlim(span)
        axes.xaxis.set_major_locator(MaxNLocator(most_ticks, steps=[1, 2, 5, 10]))
    panels[0].set_ylim(0, 1.12 * _highest(summaries))
    legend: dict[str, Artist] = {
        words.annotated(AQY, journal_style.conditions(departure)): Line2D([], [], linestyle="", **style)
        for departure, style in styles.items()
    }
    if spectra:
        legend["normalised absorption"] = Patch(**SPECTRUM)
    if list(legend) != [AQY]:
        journal_style.add_legend(figure, legend)
    caption = journal_style.caption(
        data,
        f"Apparent quantum yield (AQY) of {data.about.problem.reaction.formula} against wavelength.",
        _on_spectra(spectra.values()),
        journal_style.error_bars(summaries, "measurement"),
        journal_style.under(data.properties.conditions[AQY], summaries),
        journal_style.key(data, by_cof),
    )
    return Chart(name, title, caption, figure, table, style=journal_style.STYLE)


def _draw_spectrum(
    axes: Axes, absorption: Absorption, span: tuple[float, float], cof: Row, *, is_named: bool
) -> list[Row]:
    """Draw a spectrum behind a panel, scaled to its highest point within the `span`, and return its rows."""
    nanometres, levels = absorption.curve
    is_shown = (span[0] <= nanometres) & (nanometres <= span[1])
    nanometres, levels = nanometres[is_shown], levels[is_shown] / (levels[is_shown].max(initial=0) or 1)
    behind = axes.twinx()
    behind.fill_between(nanometres, levels, **SPECTRUM)
    behind.set(ylim=(0, 1.08), yticks=[], zorder=-1)
    if is_named:  # Small panels have no room for a second axis, so the legend speaks for them.
        behind.set(yticks=[0, 0.5, 1], ylabel="normalised absorption")
        behind.spines["right"].set_visible(True)
    axes.patch.set_visible(False)
    return [
        cof | {"series": "absorption", "wavelength (nm)": wavelength, "normalised absorption": level}
        for wavelength, level in zip(nanometres.tolist(), levels.tolist(), strict=True)
    ]


def _on_spectra(spectra: Iterable[Absorption]) -> str:
    """Say what the shaded curves are, or return a blank if there are none."""
    kinds = sorted({PLOTTED_AS.get(absorption.spectrum.quantity, "absorbance") for absorption in spectra})
    if not kinds:
        return ""
    return (
        f"The shaded curve is the UV-vis spectrum, as the {' or '.join(kinds)} scaled to its highest point."
    )


def _draw_yield(axes: Axes, found: Finding, style: dict[str, Any]) -> None:
    wavelength, summary = found.named.wavelength or 0, found.summary
    if summary.bound:
        axes.plot(wavelength, summary.value, color=style["color"], **journal_style.LIMIT)
    else:
        axes.errorbar(
            wavelength, summary.value, summary.spread, clip_on=False, **style, **journal_style.ERROR_BAR
        )


def controls(data: PaperData) -> Chart | Waiting:
    """Draw each COF's controls and scavenger tests under its standard rate, and then any blanks."""
    name, title = "paper-controls", "Controls and scavengers"
    if not data.controls:
        return Waiting(name, title, NO_CONTROL)
    groups: dict[str, list[Bar]] = defaultdict(list)
    for bar in data.controls:
        groups[_group_of(data, bar)].append(bar)
    shown = {heading: bars[:MOST_BARS] for heading, bars in groups.items()}
    columns = _in_columns([_Block(heading, bars) for heading, bars in shown.items()])
    height = max(sum(block.height for block in column) for column in columns)
    width = journal_style.SINGLE
    if len(columns) > 1:
        width = journal_style.DOUBLE
    figure = journal_style.new_figure(data, width, height + 0.45)
    summaries = [bar.summary for bars in shown.values() for bar in bars]
    for axes, column in zip(figure.subplots(1, len(columns), squeeze=False)[0], columns, strict=True):
        top = 0.0
        for block in column:
            block.draw(axes, top)
            top += block.height
        axes.set(ylim=(height, 0), xlim=(0, 1.5 * _highest(summaries)), yticks=[])
        axes.spines["left"].set_visible(False)
        axes.locator_params(axis="x", nbins=4)
        chart.label(axes.xaxis, _rate_label(data))
    kinds = {bar.kind for bars in shown.values() for bar in bars}
    journal_style.add_legend(
        figure, {kind: Patch(color=BAR_COLOURS[kind]) for kind in KINDS if kind in kinds}
    )
    on_hidden = ""
    if hidden := len(data.controls) - len(summaries):
        on_hidden = f"Not shown, but in the data: {counted(hidden, 'further experiment')}."
    caption = journal_style.caption(
        data,
        f"The rate of {data.about.problem.reaction.formula} production in control and scavenger experiments.",
        f"The standard conditions are {journal_style.conditions(data.conditions['controls'])}, "
        "and each label says what was changed.",
        journal_style.error_bars(summaries, "run"),
        _on_dots(summaries),
        on_hidden,
        journal_style.key(data, (bar.material for bar in data.controls if isinstance(bar.material, int))),
    )
    table = [_control_row(data, bar) for bar in data.controls]
    return Chart(name, title, caption, figure, table, style=journal_style.STYLE)


def _group_of(data: PaperData, bar: Bar) -> str:
    """Return the heading under which a bar is drawn."""
    if isinstance(bar.material, int):
        return journal_style.label(data, bar.material)
    return REFERENCES


def _control_row(data: PaperData, bar: Bar) -> Row:
    row: Row = {"name": bar.material}
    if isinstance(bar.material, int):
        row = journal_style.named(data, bar.material)
    row |= {"kind": bar.kind, "changed": bar.summary.departure}
    return row | journal_style.columns_of(bar.summary, _rate_heading(data))


class _Block:
    """A heading and the labelled bars under it, on an axis that counts inches from the top."""

    def __init__(self, heading: str, bars: Sequence[Bar]) -> None:
        self.heading = journal_style.wrapped(heading, 1.65)
        self.bars = bars
        self.labels = [journal_style.wrapped(_bar_label(bar), LABEL_WIDTH) for bar in bars]
        self.heights = [BAR_HEIGHT + journal_style.LINE * label.count("\n") for label in self.labels]
        self.heading_height = journal_style.height_of([self.heading]) + 0.02
        self.height = self.heading_height + sum(self.heights) + 0.06

    def draw(self, axes: Axes, top: float) -> None:
        """Draw the block with its heading at `top`."""
        axes.text(0, top, self.heading, va="top", fontweight="bold")
        top += self.heading_height
        axes.vlines(0, top, top + sum(self.heights), color="black", linewidth=0.6, clip_on=False)
        offset: dict[str, Any] = {"textcoords": "offset points", "va": "center_baseline"}
        for bar, label, height in zip(self.bars, self.labels, self.heights, strict=True):
            middle, summary = top + height / 2, bar.summary
            _draw_bar(axes, middle, summary, BAR_COLOURS[bar.kind], is_upright=False)
            axes.annotate(label, (0, middle), (-5, 0), ha="right", **offset)
            if summary.bound:
                value = journal_style.number(summary)
            else:
                value = words.entered(float(f"{summary.value:.3g}"))
            if summary.n > 1:
                value += f" (n = {summary.n})"
            axes.annotate(value, (_highest([summary], 0), middle), (4, 0), **offset)
            top += height


def _bar_label(bar: Bar) -> str:
    departure = journal_style.conditions(bar.summary.departure)
    if isinstance(bar.material, int):
        return departure or STANDARD
    return words.joined(", ", words.clipped(bar.material), departure)


def _in_columns(blocks: list[_Block]) -> list[list[_Block]]:
    """Return the blocks in one column if they fit a page, and otherwise in two of about the same height."""
    ends = np.cumsum([block.height for block in blocks])
    if ends[-1] < journal_style.PAGE_HEIGHT - 1 or len(blocks) == 1:
        return [blocks]
    split = 1 + int(np.abs(ends[:-1] - ends[-1] / 2).argmin())
    return [blocks[:split], blocks[split:]]


def _draw_bar(axes: Axes, place: float, summary: Summary, colour: str, *, is_upright: bool) -> None:
    """Draw a mean as a bar with its spread and its replicates. A limit gets a triangle and no bar."""
    thickness = 0.7 if is_upright else 0.75 * BAR_HEIGHT

    def plot(places: ArrayLike, values: ArrayLike, **style: Any) -> None:
        if is_upright:
            axes.plot(places, values, **style)
        else:
            axes.plot(values, places, **style)

    if summary.bound:
        marker = "v" if is_upright else "<"
        plot(place, summary.value, color="black", **journal_style.LIMIT | {"marker": marker})
        return
    style: dict[str, Any] = {
        "color": colour,
        "edgecolor": "black",
        "linewidth": 0.4,
        "error_kw": journal_style.ERROR_BAR,
    }
    if is_upright:
        axes.bar(place, summary.value, thickness, yerr=summary.spread, **style)
    else:
        axes.barh(place, summary.value, thickness, xerr=summary.spread, **style)
    if summary.n > 1:
        places = place + 0.3 * thickness * np.linspace(-1, 1, summary.n)
        plot(places, [replicate.value for replicate in summary.replicates], **journal_style.REPLICATE)


def _on_dots(summaries: Sequence[Summary]) -> str:
    if any(each.n > 1 and not each.bound for each in summaries):
        return "Dots are the single runs."
    return ""


def _highest(summaries: Sequence[Summary], if_zero: float = 1.0) -> float:
    """Return how far these values, their error bars and their replicates reach."""
    reach = [summary.value + (summary.spread or 0) for summary in summaries]
    reach += [
        replicate.value for summary in summaries if not summary.bound for replicate in summary.replicates
    ]
    return max(reach) or if_zero


def _rate_label(data: PaperData) -> str:
    return f"{words.clipped(data.about.problem.reaction.formula, 16)} rate ({data.about.unit})"


def _rate_heading(data: PaperData) -> str:
    return f"rate ({data.about.unit})"


def diffraction(data: PaperData) -> Chart | Waiting:
    """Stack the COFs' measured patterns, each over that of its idealised model."""
    name, title = "paper-pxrd", "Powder X-ray diffraction"
    patterns, wavelength = data.patterns
    if not patterns:
        return Waiting(name, title, NO_PATTERN)
    degree = wavelength / CU_K_ALPHA
    starts = [pattern.curve.x[0] for pattern in patterns.values()]
    models = [pattern.model for pattern in patterns.values() if pattern.model]
    # A first peak that lies before a scan's start is still shown, so that the reader sees what was missed.
    low = max(min([*starts, *(first_peak(model.lines).two_theta - degree for model in models)]), 0)
    high = min(
        max(pattern.curve.x[-1] for pattern in patterns.values()),
        max(LAST_ANGLE * degree, max(starts) + 10 * degree),
    )
    height = min(1.2 + 0.85 * len(patterns), journal_style.PAGE_HEIGHT - 0.6)
    figure = journal_style.new_figure(data, journal_style.SINGLE, height)
    axes = figure.subplots()
    stack = _Stack(axes, low, high, inches=(height - 0.5) / len(patterns))
    table: list[Row] = []
    for base, (number, pattern) in enumerate(reversed(patterns.items())):
        curves = {"measured": pattern.curve}
        stack.draw(
            pattern.curve,
            journal_style.label(data, number),
            base + MODEL_HEIGHT + 0.04,
            MEASURED_HEIGHT,
            chart.BLUE,
        )
        if pattern.model:
            angles = np.arange(low, high, 0.02 * degree).round(4)
            positions, heights = np.array(
                [(line.two_theta, line.intensity) for line in pattern.model.lines]
            ).T
            simulated = Curve(angles, broadened(positions, heights, angles, PEAK_WIDTH * degree).round(4))
            curves[f"idealised model, {pattern.model}"] = simulated
            model = f"idealised model ({pattern.model.net}, {pattern.model.stacking})"
            stack.draw(simulated, model, base, MODEL_HEIGHT, "black")
        cof: Row = journal_style.named(data, number) | {
            "sample": pattern.reading.filed.sample,
            "wavelength (Å)": wavelength,
        }
        table[:0] = [
            cof | {"curve": kind, "2θ (°)": angle, "intensity": intensity}
            for kind, curve in curves.items()
            for angle, intensity in zip(curve.x.tolist(), curve.y.tolist(), strict=True)
        ]
    axes.set(xlim=(low, high), ylim=(-0.04, len(patterns)), yticks=[], ylabel="normalised intensity")
    chart.label(axes.xaxis, f"2θ (°), {radiation(wavelength)}")
    legend = {"measured": Line2D([], [], color=chart.BLUE)}
    on_models = ""
    if models:
        legend["simulated"] = Line2D([], [], color="black")
        on_models = (
            "Under each is the pattern simulated for an idealised model of flat, ordered layers, with the "
            f"net and stacking given and lines {PEAK_WIDTH * degree:.2g}° wide. It is not a refined "
            "structure."
        )
    journal_style.add_legend(figure, legend)
    caption = journal_style.caption(
        data,
        "Measured powder X-ray diffraction patterns, each scaled to fit and with its background.",
        on_models,
        *(
            _on_pattern(journal_style.label(data, number), pattern, wavelength)
            for number, pattern in patterns.items()
        ),
        journal_style.key(data, patterns),
    )
    return Chart(name, title, caption, figure, table, style=journal_style.STYLE)


def _on_pattern(label: str, pattern: Pattern, wavelength: float) -> str:
    """Say which sample a pattern is of, and whatever else its reader should know."""
    reading, remarks = pattern.reading, []
    if reading.filed.sample:
        remarks.append(f"is of sample {words.clipped(reading.filed.sample)}")
    if reading.wavelength_assumed:
        remarks.append("is assumed to be for Cu Kα")
    elif reading.wavelength != wavelength:
        remarks.append(f"was converted from {radiation(reading.wavelength)}")
    if not pattern.model:
        remarks.append("has no model to compare with")
    elif reading.verdict != MATCH:
        remarks.append("is not shown to match its model")
    if not remarks:
        return ""
    return f"The pattern of {label} {words.listed(remarks)}."


def bands(data: PaperData) -> Chart | Waiting:
    """Draw the report's band diagram for the chosen COFs, once any of them has a recorded band."""
    name, title = "paper-bands", "Band diagram"
    known = {number: cof.chemistry for number, cof in data.cofs.items() if cof.chemistry}
    cofs = list(known.values())
    if all(origin == "estimated" for cof in cofs for origin in cof.bands.origin.values()):
        return Waiting(name, title, NO_BAND)
    if len(cofs) <= MOST_BANDS_IN_COLUMN:
        width = journal_style.SINGLE
    else:
        width = journal_style.DOUBLE
    room = 0.88 * (width - BAND_MARGINS) / (len(cofs) + 0.2)
    names = [journal_style.label(data, number) for number in known]
    is_slanted = max(journal_style.wrapped(text, room).count("\n") for text in names) > 2
    if is_slanted:
        names = [journal_style.wrapped(text, 1.3) for text in names]
        names_height = 1.2
    else:
        names = [journal_style.wrapped(text, room) for text in names]
        names_height = journal_style.height_of(names)
    figure = journal_style.new_figure(data, width, 2.5 + names_height)
    axes = figure.subplots()
    legend = explanation_figures.draw_bands(axes, cofs, names, places=len(cofs), font_size=journal_style.FONT)
    if is_slanted:
        axes.tick_params(axis="x", labelrotation=90)
    journal_style.add_legend(figure, legend)
    caption = journal_style.caption(
        data,
        "Conduction band (CB) and valence band (VB) edges.",
        explanation_figures.band_caption(cofs),
        journal_style.key(data, known),
    )
    table = [
        journal_style.named(data, number) | row
        for number, row in zip(known, explanation_figures.band_rows(cofs), strict=True)
    ]
    return Chart(name, title, caption, figure, table, style=journal_style.STYLE)
