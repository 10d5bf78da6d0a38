"""Figures of the SHAP values, with every fragment drawn."""

from textwrap import fill

import numpy as np
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.colors import LinearSegmentedColormap

from coflab.chem.drawing import fragment_svg, svg
from coflab.report.html import chart as ch
from coflab.report.html import words
from coflab.report.html.chart import Chart, Spot, Waiting
from coflab.report.html.progress import GOLDEN
from coflab.report.html.sketch import sketch
from coflab.report.terminal import Data

SUMMARISED, ITEMISED = 12, 6
FEWEST_FRAGMENTS = 3  # Descriptors often lead, but fragments are what a chemist can design with.
ROW = 0.56  # Inches: the height of a fragment's drawing.
MOST_DRAWN = 4  # Of a pool candidate's molecules, beside its contributions.
AMOUNT = LinearSegmentedColormap.from_list("amount", [ch.SKY, "#5a4fa2", "#b0134f"])


def summary(dossier: Data) -> Chart | Waiting:
    name, title, shap = "shap-summary", "What moves the predictions", dossier["shap"]
    if isinstance(shap, str):
        return Waiting(name, title, shap)
    features, keys = _leading(shap["features"], SUMMARISED), shap["keys"]
    figure = ch.new_figure(dossier, ch.FULL, ROW * max(len(features), 3) + 0.8)
    names, axes = figure.subplots(1, 2, width_ratios=[3, 7], sharey=True)
    _name_rows(names, features, [_direction(dossier, feature) for feature in features])
    spots = []
    for y, feature in enumerate(features):
        shares, values = np.array(feature["contributions"]), np.array(feature["values"], dtype=float)
        ys = y + 0.56 * ((GOLDEN * np.argsort(np.argsort(shares))) % 1 - 0.5)
        colours = AMOUNT((values - values.min()) / np.ptp(values)) if np.ptp(values) > 0 else ch.PALE
        axes.scatter(shares, ys, s=20, color=colours, edgecolor="white", linewidth=0.3, zorder=3)
        axes.axhline(y + 0.5, color="#e8ecf0", linewidth=0.8)
        spots += [
            Spot(share, at, key, f"this feature adds {words.signed(share)}")
            for share, at, key in zip(shares.tolist(), ys.tolist(), keys, strict=True)
        ]
    _finish(dossier, axes)
    bar = figure.colorbar(ScalarMappable(cmap=AMOUNT), ax=axes, shrink=0.45, aspect=22, pad=0.02)
    bar.set_ticks([0, 1], labels=["least", "most"])
    bar.set_label("how much of the feature", labelpad=-14)
    bar.ax.spines[:].set_visible(False)
    caption = (
        f"SHAP values for {len(keys)} {dossier['noun']}s, measured and untried, with the weightiest features "
        "first. A grey dot stands for many descriptors at once. They describe the model, not causes."
    )
    if any(feature["kind"] == "fragment" for feature in features):
        caption += (
            " In a fragment the centre is shaded, aromatic bonds are half dashed, and a wavy line leads on."
        )
    table = [
        ch.row(dossier, key) | _feature_row(dossier, feature, value, share)
        for feature in shap["features"]
        for key, value, share in zip(keys, feature["values"], feature["contributions"], strict=True)
    ]
    return Chart(name, title, caption, figure, table, {axes: spots})


def leaders(dossier: Data) -> list[Chart]:
    explained = [] if isinstance(dossier["shap"], str) else dossier["shap"]["leaders"]
    return [_leader(dossier, rank, one) for rank, one in enumerate(explained, 1)]


def _leader(dossier: Data, rank: int, leader: Data) -> Chart:
    key, features = leader["key"], _leading(leader["features"], ITEMISED)
    shares = [feature["contribution"] for feature in features]
    if others := len(leader["features"]) - len(features):
        shares.append(sum(feature["contribution"] for feature in leader["features"]) - sum(shares))
        features = [*features, {"kind": "rest", "label": f"{others} smaller features", "component": ""}]
    pictures = _highlighted(dossier, leader)
    figure = ch.new_figure(dossier, ch.FULL, ROW * (ITEMISED + 1) + 0.4)
    structure, names, axes = figure.subplots(1, 3, width_ratios=[4.4 if pictures else 0.01, 2.9, 3.3])
    structure.set_axis_off()
    for index, picture in enumerate(pictures):
        sketch(structure, picture, 0.66, (0.5, 1 - (index + 0.5) / len(pictures)))
    _name_rows(names, features, [_amount(feature) for feature in features])
    axes.sharey(names)
    bars = axes.barh(range(len(shares)), shares, 0.5, color=[ch.BLUE if s > 0 else ch.ORANGE for s in shares])
    axes.bar_label(bars, [words.signed(share) for share in shares], padding=3, fontsize=8)
    axes.use_sticky_edges = False
    axes.margins(x=0.25)
    axes.locator_params(axis="x", nbins=4)
    _finish(dossier, axes)
    title = f"Why {words.name(dossier, key)} ({words.made_of(dossier, key)})"
    caption = (
        f"From an average prediction of {words.estimate(leader['baseline'])}, the bars add up to the model's "
        f"{words.in_unit(dossier, words.estimate(leader['predicted']))}; {words.standing(dossier, key)}."
    )
    if pictures:
        where = "the repeat unit" if leader["repeat_unit"] else "the molecules"
        caption += (
            f" On {where}, blue atoms are in fragments that raise the prediction, and orange ones lower it."
        )
    baseline = {"kind": "baseline", "name": "", "label": "average prediction", "component": ""}
    table = [
        ch.row(dossier, key) | _feature_row(dossier, feature, feature["value"], feature["contribution"])
        for feature in [baseline | {"value": None, "contribution": leader["baseline"]}, *leader["features"]]
    ]
    return Chart(f"contributions-{rank}", title, caption, figure, table)


def _highlighted(dossier: Data, leader: Data) -> list[str]:
    present = [one for one in leader["features"] if one["kind"] == "fragment" and one["value"]]
    if leader["repeat_unit"]:
        return [svg(leader["repeat_unit"], 460, 380, {one["name"]: one["contribution"] for one in present})]
    molecules = [dossier["molecules"][part] for part in dossier["candidates"][leader["key"]]["parts"]]
    return [
        svg(
            molecule["smiles"],
            460,
            380 // min(len(molecules), MOST_DRAWN),
            {one["name"]: one["contribution"] for one in present if one["component"] == molecule["role"]},
        )
        for molecule in molecules[:MOST_DRAWN]
    ]


def _leading(features: list[Data], count: int) -> list[Data]:
    """The first `count`, in order, but with room kept for the first few fragments."""
    fragments = [index for index, feature in enumerate(features) if feature["kind"] == "fragment"]
    kept = list(dict.fromkeys([*fragments[:FEWEST_FRAGMENTS], *range(len(features))]))[:count]
    return [features[index] for index in sorted(kept)]


def _name_rows(axes: Axes, features: list[Data], remarks: list[str]) -> None:
    axes.set(xlim=(0, 1), ylim=(max(len(features), 1) - 0.5, -0.5))
    axes.set_axis_off()
    for y, (feature, remark) in enumerate(zip(features, remarks, strict=True)):
        where, title = words.clipped(feature["component"], 20), words.clipped(feature["label"], 34)
        right = 1.0
        if feature["kind"] == "fragment":
            sketch(axes, fragment_svg(feature["name"], 120, 72), 0.52, (0.84, y))
            title, right = f"in the {where}" if where else "fragment", 0.66
        elif where and feature["component"] != feature["label"]:
            title = f"{where}: {title}"
        text = axes.text(
            right, y, fill(title, 30), ha="right", va="bottom" if remark else "center", fontsize=8.5
        )
        note = axes.text(right, y + 0.05, remark, ha="right", va="top", fontsize=7.5, color=ch.GREY)
        text.set_in_layout(False)
        note.set_in_layout(False)


def _finish(dossier: Data, axes: Axes) -> None:
    axes.axvline(0, color=ch.GREY, linewidth=0.8)
    axes.spines["left"].set_visible(False)
    axes.yaxis.set_visible(False)
    ch.label(axes.xaxis, ch.column(dossier, "SHAP value"))


def _direction(dossier: Data, feature: Data) -> str:
    return (
        f"more {feature['direction']} the {'rate' if dossier['unit'] else 'value'}"
        if feature["direction"]
        else ""
    )


def _amount(feature: Data) -> str:
    if feature.get("value") is None:
        return ""
    if feature["kind"] == "fragment":
        return "present" if feature["value"] else "absent"
    return f"= {words.estimate(feature['value'])}"


def _feature_row(dossier: Data, feature: Data, value: float | None, share: float) -> dict[str, object]:
    return {
        "kind": feature["kind"],
        "feature": feature["label"],
        "SMARTS": feature["name"] if feature["kind"] == "fragment" else None,
        "in": feature["component"],
        "feature value": value,
        ch.column(dossier, "SHAP value"): share,
    }
