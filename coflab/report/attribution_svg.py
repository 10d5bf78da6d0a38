"""One candidate's molecules, coloured by contribution, as an SVG file that stands alone."""

from dataclasses import replace
from pathlib import Path
from xml.etree.ElementTree import Element, SubElement, fromstring, tostring

from coflab.arguments import Id
from coflab.chem.drawing import LOWERS, RAISES, svg
from coflab.errors import LabError
from coflab.loop.outputs.model_outputs import Contribution, Explained, Explanation
from coflab.report import explanation_phrases
from coflab.report.words import SIMULATED, clipped, label
from coflab.sheets.writing import check_replaceable, replacing
from coflab.wording import rounded

WIDTH, MARGIN, MOLECULE, ROW, BAR = 860, 20, 300, 50, 110  # Pixels.
LISTED = 6
INK, GREY, PALE = "#1b2733", "#66727f", "#c9d1d9"


def check_attribution_svg(id: Id | None, path: Path, *, force: bool) -> None:
    """Refuse a picture that could not be written, before the model is trained for it."""
    if id is None:
        raise LabError("The picture is of one candidate.", "Give its id, or leave out $svg.")
    if path.suffix.lower() != ".svg":
        raise LabError(f"{path} is not the name of an SVG file.", "Give $svg a name that ends in .svg.")
    check_replaceable([path], force=force)


def write_attribution_svg(data: Explained, path: Path, *, force: bool) -> Explained:
    """Write the picture of one candidate's explanation, and return `data` with its path."""
    assert isinstance(data.account, Explanation)
    with replacing(path, force=force) as draft:
        draft.write_text(contributions_svg(data.account, data), encoding="utf-8")
    return replace(data, written=str(path))


def contributions_svg(why: Explanation, data: Explained) -> str:
    """Return the SVG text: the coloured molecules, and below them a bar for each contribution."""
    page = Element("svg", {"xmlns": "http://www.w3.org/2000/svg", "font-family": "sans-serif"})
    SubElement(page, "rect", width="100%", height="100%", fill="white")
    title = (
        f"Why {clipped(str(why.candidate), 50)} is predicted at {rounded(why.predicted)} {data.scale.unit}"
    )
    _text(page, MARGIN, 30, title, 17)
    if data.scale.simulated:
        _text(page, MARGIN, 48, SIMULATED, 12, "#D55E00")
    y = _molecules(page, why, 56)
    y = _bars(page, why, y + 10)
    key = "Blue raises the prediction and orange lowers it. This describes the model, not causes."
    _text(page, MARGIN, y + 22, f"From a typical prediction of {rounded(why.baseline)}. {key}", 12, GREY)
    page.attrib |= {"width": str(WIDTH), "height": str(y + 40), "viewBox": f"0 0 {WIDTH} {y + 40}"}
    return tostring(page, "unicode")


def _molecules(page: Element, why: Explanation, top: int) -> int:
    """Draw the molecules two to a line, and return the y at which they end."""
    width = WIDTH
    if len(why.coloured) > 1:
        width //= 2
    for index, coloured in enumerate(why.coloured):
        x, y = index % 2 * width, top + index // 2 * (MOLECULE + 24)
        _place(page, x, y, svg(coloured.molecule.smiles, width, MOLECULE, coloured.weights))
        caption = f"{clipped(coloured.molecule.role, 20)}: {clipped(label(coloured.molecule), 36)}"
        _text(page, x + width // 2, y + MOLECULE + 12, caption, 13, anchor="middle")
    return top + (len(why.coloured) + 1) // 2 * (MOLECULE + 24)


def _bars(page: Element, why: Explanation, top: int) -> int:
    """Draw a row for each contribution, and return the y at which they end."""
    parts = explanation_phrases.itemised(why, LISTED)
    axis = WIDTH - BAR - 80
    largest = max(abs(part.contribution) for part in parts) or 1.0
    for index, part in enumerate(parts):
        y = top + index * ROW
        feature = part.feature
        if feature.picture:
            _place(page, MARGIN, y, svg(feature.picture, 80, ROW - 6))
        _text(page, MARGIN + 92, y + 21, clipped(explanation_phrases.stated(part), 56), 14)
        if not feature.is_rest:
            _text(page, MARGIN + 92, y + 36, explanation_phrases.evidence_and_holders(feature), 11, GREY)
        length = BAR * part.contribution / largest
        box = {
            "x": f"{axis + min(length, 0):.1f}",
            "y": str(y + 12),
            "width": f"{abs(length):.1f}",
            "height": "20",
        }
        SubElement(page, "rect", box, fill=_bar_colour(part))
        _text(
            page, axis + round(max(length, 0)) + 6, y + 27, explanation_phrases.signed(part.contribution), 13
        )
    return top + len(parts) * ROW


def _bar_colour(part: Contribution) -> str:
    if part.feature.is_rest:
        return PALE
    channels = RAISES if part.contribution > 0 else LOWERS
    return "#" + bytes(round(255 * channel) for channel in channels).hex()


def _place(page: Element, x: int, y: int, picture: str) -> None:
    group = SubElement(page, "g", transform=f"translate({x} {y})")
    for shape in fromstring(picture):
        SubElement(group, "path", shape.attrib)


def _text(
    page: Element, x: int, y: int, text: str, size: int, colour: str = INK, anchor: str = "start"
) -> None:
    style = {"font-size": str(size), "fill": colour, "text-anchor": anchor}
    SubElement(page, "text", style, x=str(x), y=str(y)).text = text
