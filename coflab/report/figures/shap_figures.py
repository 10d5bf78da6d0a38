"""Figures of the SHAP values: a summary over many candidates, and the contributions for the best ones."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.colors import LinearSegmentedColormap
from matplotlib.figure import Figure
from matplotlib.transforms import blended_transform_factory, offset_copy

from coflab.chem.drawing import svg
from coflab.loop.outputs.model_outputs import Coloured, Contribution, Explanation, Feature, Importance
from coflab.loop.report_data.assembly import ReportData
from coflab.report import explanation_phrases, words
from coflab.report.descriptions import GOLDEN, Spot
from coflab.report.figures import chart
from coflab.report.figures.chart import Chart, Points, Waiting, sketch

SUMMARISED = 8  # Named features in the summary.
ITEMISED = 5  # Named features for one candidate.
ROW = 0.6  # Inches: the height of a group's drawing.
BOTTOM_MARGIN, TOP_MARGIN = 0.46, 0.04  # Inches.
STAMP_HEIGHT = 0.12  # Inches.
NAME_GAP, PICTURE_WIDTH = 0.1, 1.0  # Inches, to the left of the rows.
MOLECULES_WIDTH = 0.45  # The share of a figure's width that a candidate's molecules take.
MOST_DRAWN = 4  # Of a pool candidate's molecules, beside its contributions.
BAND_UNITS = {"CB": "V ({} scale)", "VB": "V ({} scale)", "band gap": "eV"}
AMOUNT = LinearSegmentedColormap.from_list("amount", [chart.SKY, "#5a4fa2", "#b0134f"])


def summary(report_data: ReportData) -> Chart | Waiting:
    """Draw what each leading feature adds to the predictions of a representative set of candidates."""
    name, title = "shap-summary", "What moves the predictions"
    shap = report_data.shap
    if isinstance(shap, str):
        return Waiting(name, title, shap)
    listed = explanation_phrases.leading(shap.overall, SUMMARISED)
    keys = shap.keys
    figure, axes = _new_rows(report_data, ROW * max(len(listed), 3) + 0.8, left=0.345, right=1.0)
    _name_rows(figure, axes, [_summary_row(report_data, importance) for importance in listed])
    spots = []
    for y, importance in enumerate(listed):
        shares, values = np.array(importance.contributions), np.array(importance.values, dtype=float)
        ys = y + 0.56 * ((GOLDEN * np.argsort(np.argsort(shares))) % 1 - 0.5)
        axes.scatter(
            shares, ys, s=20, color=_amount_colours(values), edgecolor="white", linewidth=0.3, zorder=3
        )
        axes.axhline(y + 0.5, color="#e8ecf0", linewidth=0.8)
        spots += [
            Spot(share, at, key, f"this feature adds {words.signed(share)}")
            for share, at, key in zip(shares.tolist(), ys.tolist(), keys, strict=True)
        ]
    _finish(report_data, axes)
    bar = chart.colour_bar(axes, ScalarMappable(cmap=AMOUNT), shrink=0.45, aspect=22, pad=0.02, fraction=0.1)
    bar.set_ticks([0, 1], labels=["least", "most"])
    bar.set_label("how much of the feature", labelpad=-14)
    caption = (
        f"What each feature adds to the predictions for {len(keys)} {report_data.noun}s. "
        "Those that the measured values support come first, and the evidence says how well. "
        "They describe the model, not causes. "
        "A grey row has no one amount."
    )
    if report_data.band_scale:
        caption += f" CB and VB are potentials on the {report_data.band_scale} scale."
    table = (
        _row(report_data, key, Contribution(importance.feature, value, share))
        for importance in shap.overall.features
        for key, value, share in zip(keys, importance.values, importance.contributions, strict=True)
    )
    return Chart(name, title, caption, figure, table, {axes: Points.of(spots)})


def _amount_colours(values: np.ndarray) -> np.ndarray | str:
    """Return a colour for each amount of a feature, or grey if they are unknown or all the same."""
    if np.ptp(values) > 0:
        return AMOUNT((values - values.min()) / np.ptp(values))
    return chart.PALE


def leaders(report_data: ReportData) -> list[Chart]:
    """Draw the contributions to the prediction of each of the best measured candidates."""
    if isinstance(report_data.shap, str):
        return []
    explained = report_data.shap.leaders
    return [_leader(report_data, rank, key, why) for rank, (key, why) in enumerate(explained.items(), 1)]


def _leader(report_data: ReportData, rank: int, key: int, why: Explanation) -> Chart:
    parts = explanation_phrases.itemised(why, ITEMISED)
    drawn = why.coloured[:MOST_DRAWN]
    shares = [part.contribution for part in parts]
    height = ROW * max(len(parts), ITEMISED + 1) + 0.4
    left = 0.76 if drawn else 0.56
    figure, axes = _new_rows(report_data, height, left=left, right=0.96)
    _draw_molecules(figure, axes, drawn)
    rows = [
        (part.feature, _amount(report_data, part), explanation_phrases.evidence(part.feature))
        for part in parts
    ]
    _name_rows(figure, axes, rows)
    bars = axes.barh(range(len(shares)), shares, 0.5, color=list(map(_colour, parts)))
    axes.bar_label(bars, [words.signed(share) for share in shares], padding=3, fontsize=8)
    axes.use_sticky_edges = False
    axes.margins(x=0.3)
    axes.locator_params(axis="x", nbins=3)
    _finish(report_data, axes)
    title = f"Why {words.name(report_data, key)} ({words.made_of(report_data, key)})"
    caption = (
        f"From a typical prediction of {words.estimate(why.baseline)}, the bars add up to the model's "
        f"{words.in_unit(report_data, words.estimate(why.predicted))}; {words.progress_of(report_data, key)}."
    )
    if drawn:
        caption += " Groups are blue where they add to that, and orange where they subtract."
    baseline = Contribution(Feature("baseline", "", "typical prediction", ""), None, why.baseline)
    table = (_row(report_data, key, part) for part in [baseline, *why.features])
    return Chart(f"contributions-{rank}", title, caption, figure, table)


def _colour(part: Contribution) -> str:
    if part.feature.is_rest:
        return chart.PALE
    if part.contribution > 0:
        return chart.BLUE
    return chart.ORANGE


def _new_rows(report_data: ReportData, height: float, left: float, right: float) -> tuple[Figure, Axes]:
    """Return a figure whose axes span these shares of its width.

    The margins do not depend on the data, so they are set here, which saves running a layout engine.
    """
    figure = chart.new_figure(report_data, chart.FULL, height)
    figure.set_layout_engine(None)
    top = 1 - TOP_MARGIN / height
    if report_data.about.simulated:
        top = 0.98 - STAMP_HEIGHT / height  # The stamp hangs from 0.98, as any title of a figure does.
    figure.subplots_adjust(left=left, right=right, bottom=BOTTOM_MARGIN / height, top=top)
    return figure, figure.subplots()


def _draw_molecules(figure: Figure, axes: Axes, drawn: list[Coloured]) -> None:
    """Draw a candidate's tinted molecules at the left of the figure, two to a line."""
    transform = blended_transform_factory(figure.transFigure, axes.transAxes)
    columns, lines = min(len(drawn), 2), (len(drawn) + 1) // 2
    for index, coloured in enumerate(drawn):
        x, y = MOLECULES_WIDTH * (index % 2 + 0.5) / columns, 1 - (index // 2 + 0.45) / lines
        picture = svg(coloured.molecule.smiles, 520 // columns, 320 // lines, coloured.weights)
        sketch(axes, picture, 0.66, (x, y), transform)
        label = words.clipped(words.label(coloured.molecule), 28)
        axes.text(x, y - 0.5 / lines, label, ha="center", va="center", fontsize=8, transform=transform)


def _name_rows(figure: Figure, axes: Axes, rows: list[tuple[Feature, str, str]]) -> None:
    """Label each row with its feature, the feature's drawing and two remarks."""
    axes.set_ylim(max(len(rows), 1) - 0.5, -0.5)
    indent = NAME_GAP
    if any(feature.picture for feature, _, _ in rows):
        indent += PICTURE_WIDTH
    pictures = offset_copy(axes.get_yaxis_transform(), figure, x=-NAME_GAP - 0.45 * PICTURE_WIDTH)
    names = offset_copy(axes.get_yaxis_transform(), figure, x=-indent)
    for y, (feature, *remarks) in enumerate(rows):
        if feature.picture:
            sketch(axes, svg(feature.picture, 104, 68), 0.6, (0, y), pictures)
        # Line by line, since matplotlib aligns a block for its own font and not the browser's.
        lines = [(words.clipped(str(feature), 38), 8.5, chart.INK)]
        lines += [(remark, 7.5, chart.GREY) for remark in remarks if remark]
        for index, (line, size, colour) in enumerate(lines):
            at = y + 0.26 * (index - (len(lines) - 1) / 2)
            axes.text(0, at, line, ha="right", va="center", fontsize=size, color=colour, transform=names)


def _finish(report_data: ReportData, axes: Axes) -> None:
    axes.axvline(0, color=chart.GREY, linewidth=0.8)
    axes.spines["left"].set_visible(False)
    axes.yaxis.set_visible(False)
    chart.label(axes.xaxis, words.heading(report_data, "SHAP value"))


def _summary_row(report_data: ReportData, importance: Importance) -> tuple[Feature, str, str]:
    feature = importance.feature
    direction = ""
    if importance.direction:
        if feature.kind == "descriptor":
            more = "higher"
        else:
            more = "more"
        direction = (
            f"{more} {importance.direction} the {words.clipped(report_data.problem.objective.name, 20)}"
        )
    return feature, direction, explanation_phrases.evidence_and_holders(feature)


def _amount(report_data: ReportData, part: Contribution) -> str:
    """Return how much of the feature the candidate has, in words."""
    if part.value is None:
        return ""
    if part.feature.is_structural:
        return explanation_phrases.amount(part)
    if part.feature.kind == "condition":
        amount = f"{part.value:g}" if part.value else "none"
        return f"{amount} in the standard conditions"
    if report_data.band_scale and part.feature.name in BAND_UNITS:
        return f"{words.estimate(part.value)} {BAND_UNITS[part.feature.name].format(report_data.band_scale)}"
    return words.estimate(part.value)


def _row(report_data: ReportData, key: int, part: Contribution) -> chart.Row:
    return chart.row(report_data, key) | {
        "kind": part.feature.kind,
        "feature": part.feature.label,
        "SMARTS": part.feature.smarts,
        "in": part.feature.component,
        "evidence": part.feature.support.evidence,
        "measured holders": part.feature.support.holders,
        "feature value": part.value,
        words.heading(report_data, "SHAP value"): part.contribution,
    }
