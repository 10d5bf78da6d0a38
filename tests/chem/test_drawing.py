import io
import xml.etree.ElementTree as ET

import pytest
from chem.spellings import SMILES
from PIL import Image

from coflab.chem.drawing import png, svg, symbols
from coflab.errors import LabError


def tints(picture):
    """Whether each tinted atom is more blue than red."""
    found = []
    for shape in ET.fromstring(picture):
        if "fill:#" in shape.get("style") and "C" in shape.get("d"):  # Letters have no cubic curves.
            red, _, blue = bytes.fromhex(shape.get("style").partition("fill:#")[2][:6])
            found += [blue > red] * shape.get("d").count("M")
    return sorted(found)


def test_a_picture_is_one_small_svg_element_with_every_bond():
    picture = svg("C1CCCCC1", 200, 150)
    assert picture.startswith("<svg") and ET.fromstring(picture).get("viewBox") == "0 0 200 150"
    assert max(path.get("d").count("M") for path in ET.fromstring(picture)) == 6
    assert len(svg(SMILES["TAPP"], 200, 150)) < 10_000


def test_a_symbol_holds_the_same_shapes():
    reused, whole = map(ET.fromstring, [*symbols({"m1": "NN"}, 200, 150), svg("NN", 200, 150)])
    assert (reused.tag, reused.attrib) == ("symbol", {"viewBox": "0 0 200 150", "id": "m1"})
    assert [shape.attrib for shape in reused] == [shape.attrib for shape in whole] != []


def test_atoms_are_tinted_by_sign_unless_they_hardly_matter():
    assert tints(svg("NCCCCO", 400, 300, {0: 1.0, 2: 0.01, 3: 0.5, 5: -1.0})) == [False, True, True]


def test_png_has_the_size_asked_for():
    image = Image.open(io.BytesIO(png(SMILES["EB"], 180, 120)))
    assert image.size == (180, 120) and image.convert("L").getextrema()[0] < 100


def test_what_is_no_structure_is_refused():
    for draw in (svg, png):
        with pytest.raises(LabError):
            draw("<script>", 100, 100)
