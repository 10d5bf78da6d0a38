"""A COF's built structure: the part of its page that is loaded afterwards, its pictures and its CIF."""

from flask import Blueprint, Response, render_template
from flask.typing import ResponseReturnValue

from coflab.errors import LabError
from coflab.loop.crystal_structure import as_cif, cif_name
from coflab.loop.outputs.characterisation_outputs import Structure
from coflab.web import site
from coflab.web.forms import given, text

structure_pages = Blueprint("structures", __name__)


def _asked_for() -> Structure:
    return site.campaign().structure(text("id"), stacking=given("stacking") or "AA", net=given("net")).typed


@structure_pages.get("/cof/structure")
def panel() -> ResponseReturnValue:
    """Show the structure, or say why it is not built."""
    try:
        return render_template("structure.html", id=text("id"), built=_asked_for())
    except LabError as error:
        return render_template("structure.html", id=text("id"), refusal=error)


@structure_pages.get("/cof/layer.svg")
def layer() -> Response:
    """Draw the layer with its pore."""
    from coflab.report.characterisation_figures import layer_svg

    return Response(layer_svg(_asked_for()), mimetype="image/svg+xml")


@structure_pages.get("/cof/pattern.svg")
def pattern() -> Response:
    """Draw the simulated powder pattern."""
    from coflab.report.characterisation_figures import pattern_svg

    return Response(pattern_svg(_asked_for()), mimetype="image/svg+xml")


@structure_pages.get("/cof/structure.cif")
def cif() -> Response:
    """Download the structure."""
    built = _asked_for()
    headers = {"Content-Disposition": f'attachment; filename="{cif_name(built)}.cif"'}
    return Response(as_cif(built), mimetype="chemical/x-cif", headers=headers)
