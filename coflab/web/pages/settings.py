"""Settings: the shelf, objectives, conditions, exclusions and the rest, and copies of the campaign."""

from collections.abc import Callable
from datetime import date
from io import BytesIO
from pathlib import Path
from tempfile import TemporaryDirectory

from flask import Blueprint, abort, render_template, request, send_file, url_for
from flask.typing import ResponseReturnValue

from coflab.session import Session
from coflab.web import forms, site
from coflab.web.forms import Outcome, given, number, text

pages = Blueprint("settings", __name__)
PAGE = 100
# What each part lists, and whether a user's pool has it too.
PARTS: dict[str, tuple[Callable[[Session], object], bool]] = {
    "shelf": (Session.stock, True),
    "objectives": (Session.objectives, True),
    "plan": (Session.plan, True),
    "conditions": (lambda lab: (lab.conditions(), lab.vary()), False),
    "exclusions": (Session.exclude, True),
    "linkages": (Session.linkages, False),
    "rules": (Session.rules, False),
    "recipes": (Session.recipes, False),
    "calibration": (Session.calibration, False),
    "names": (Session.name, False),
    "copies": (lambda lab: lab.file.path.name, True),
}


def _exclude(lab: Session) -> object:
    kind, subject = text("kind"), text("subject")
    id, monomer, part = (subject if kind == one else None for one in ("candidate", "monomer", "substructure"))
    return lab.exclude(id, monomer=monomer, substructure=part, lift=bool(text("lift")), reason=text("reason"))


# Each form's step, and its main field.
CHANGES: dict[str, tuple[Callable[[Session], object], str]] = {
    "stock": (
        lambda lab: lab.set_stock(
            text("monomer"),
            status=given("status"),
            price=given("price"),
            lead_time=given("lead_time"),
            note=text("note"),
        ),
        "monomer",
    ),
    "objective": (
        lambda lab: lab.add_objective(
            text("name"),
            unit=given("unit"),
            minimize=text("goal") == "min",
            at_least=number("at_least"),
            at_most=number("at_most"),
        ),
        "name",
    ),
    "remove": (lambda lab: lab.remove_objective(text("name")), ""),
    "plan": (lambda lab: lab.plan(forms.whole("experiments"), clear=not text("experiments")), "experiments"),
    "standard": (lambda lab: lab.conditions(reset=bool(text("reset")), **forms.conditions()), ""),
    "vary": (lambda lab: lab.vary(text("name"), *forms.several("values"), fix=bool(text("fix"))), "values"),
    "exclude": (_exclude, "subject"),
    "linkage": (
        lambda lab: lab.linkages(add=request.form.getlist("add"), remove=request.form.getlist("remove")),
        "",
    ),
    "rule": (lambda lab: lab.rules(off=request.form.getlist("off"), on=request.form.getlist("on")), ""),
    "recipe": (
        lambda lab: lab.recipes(
            linkage=[text("linkage")],
            name=text("name") or "usual",
            set=None if text("remove") else text("set"),
            remove=bool(text("remove")),
        ),
        "set",
    ),
    "curve": (
        lambda lab: lab.calibration(
            standards=text("standards"), absorbance=text("absorbance"), wavelength=given("wavelength")
        ),
        "standards",
    ),
    "name": (lambda lab: lab.name(given("subject"), given("name"), forget=given("forget")), "subject"),
}


@pages.get("/settings", defaults={"part": "shelf"})
@pages.get("/settings/<part>")
def show(part: str) -> ResponseReturnValue:
    lab = site.lab()
    if part not in (
        parts := [name for name, (_, of_pools) in PARTS.items() if of_pools or lab.pool.is_library]
    ):
        abort(404)
    monomers = lab.monomers()[:2000] if part in ("shelf", "names") else []
    return render_template(
        f"settings/{part}.html",
        part=part,
        parts=parts,
        found=PARTS[part][0](lab),
        monomers=monomers,
        change=url_for("settings.change", part=part),
        size=PAGE,
    )


@pages.post("/settings/<part>")
def change(part: str) -> ResponseReturnValue:
    if text("do") not in CHANGES:
        abort(400)
    step, field = CHANGES[text("do")]
    return forms.submit(
        lambda lab: Outcome("Saved.", getattr(step(lab), "notes", ())),
        url_for("settings.show", part=part),
        lambda: show(part),
        field,
    )


@pages.get("/copy/<any(export, backup):kind>")
def copy(kind: str) -> ResponseReturnValue:
    lab = site.lab()
    name = f"{lab.file.path.stem}-{date.today()}.{'xlsx' if kind == 'export' else 'db'}"
    with TemporaryDirectory() as folder:
        (lab.export if kind == "export" else lab.backup)(path := Path(folder) / name)
        return send_file(BytesIO(path.read_bytes()), as_attachment=True, download_name=name)


@pages.get("/literature.xlsx")
def literature_template() -> ResponseReturnValue:
    with TemporaryDirectory() as folder:
        (path,) = site.lab().template(Path(folder) / "literature.xlsx")
        return send_file(BytesIO(path.read_bytes()), as_attachment=True, download_name=path.name)
