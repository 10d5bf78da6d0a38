"""Settings: the shelf, objectives, conditions, exclusions and the rest, and copies of the campaign."""

from collections.abc import Callable
from datetime import date
from io import BytesIO
from pathlib import Path
from tempfile import TemporaryDirectory

from flask import Blueprint, abort, render_template, request, send_file, url_for
from flask.typing import ResponseReturnValue

from coflab.campaign import Campaign
from coflab.web import forms, site
from coflab.web.forms import given, number, text
from coflab.web.site import Outcome

pages = Blueprint("settings", __name__)
PAGE = 100
# What each part lists, and whether a user's pool has it too.
PARTS: dict[str, tuple[Callable[[Campaign], object], bool]] = {
    "shelf": (Campaign.stock_typed, True),
    "objectives": (Campaign.objectives_typed, True),
    "plan": (lambda campaign: campaign.plan().typed, True),
    "conditions": (lambda campaign: (campaign.conditions().typed, campaign.vary().typed), False),
    "exclusions": (lambda campaign: campaign.exclude().typed, True),
    "linkages": (lambda campaign: campaign.linkages().typed, False),
    "rules": (lambda campaign: campaign.rules().typed, False),
    "recipes": (lambda campaign: campaign.recipes().typed, False),
    "calibration": (lambda campaign: campaign.calibration().typed, False),
    "names": (lambda campaign: campaign.name().typed, False),
    "copies": (lambda campaign: campaign.path.name, True),
}


def _exclude(campaign: Campaign) -> object:
    kind = text("kind")
    subject = text("subject")
    return campaign.exclude(
        subject if kind == "candidate" else None,
        monomer=subject if kind == "monomer" else None,
        substructure=subject if kind == "substructure" else None,
        lift=bool(text("lift")),
        reason=text("reason"),
    ).typed


# Each form's step, and its main field.
CHANGES: dict[str, tuple[Callable[[Campaign], object], str]] = {
    "stock": (
        lambda campaign: (
            campaign.set_stock(
                text("monomer"),
                status=given("status"),
                price=given("price"),
                lead_time=given("lead_time"),
                note=text("note"),
            ).typed
        ),
        "monomer",
    ),
    "objective": (
        lambda campaign: campaign.add_objective_typed(
            text("name"),
            unit=given("unit"),
            minimize=text("goal") == "min",
            at_least=number("at_least"),
            at_most=number("at_most"),
        ),
        "name",
    ),
    "remove": (lambda campaign: campaign.remove_objective_typed(text("name")), ""),
    "plan": (
        lambda campaign: campaign.plan(forms.whole("experiments"), clear=not text("experiments")).typed,
        "experiments",
    ),
    "standard": (
        lambda campaign: campaign.conditions(reset=bool(text("reset")), **forms.conditions()).typed,
        "",
    ),
    "vary": (
        lambda campaign: campaign.vary(text("name"), *forms.several("values"), fix=bool(text("fix"))).typed,
        "values",
    ),
    "exclude": (_exclude, "subject"),
    "linkage": (
        lambda campaign: (
            campaign.linkages(add=request.form.getlist("add"), remove=request.form.getlist("remove")).typed
        ),
        "",
    ),
    "rule": (
        lambda campaign: campaign.rules(off=request.form.getlist("off"), on=request.form.getlist("on")).typed,
        "",
    ),
    "recipe": (
        lambda campaign: (
            campaign.recipes(
                linkage=[text("linkage")],
                name=text("name") or "usual",
                set=None if text("remove") else text("set"),
                remove=bool(text("remove")),
            ).typed
        ),
        "set",
    ),
    "curve": (
        lambda campaign: (
            campaign.calibration(
                standards=text("standards"), absorbance=text("absorbance"), wavelength=given("wavelength")
            ).typed
        ),
        "standards",
    ),
    "name": (
        lambda campaign: campaign.name(given("subject"), given("name"), forget=given("forget")).typed,
        "subject",
    ),
}


@pages.get("/settings", defaults={"part": "shelf"})
@pages.get("/settings/<part>")
def show(part: str) -> ResponseReturnValue:
    """Show one part of the settings."""
    campaign = site.campaign()
    is_library = campaign.transactions.pool.is_library
    parts = [name for name, (_, pools_have_it) in PARTS.items() if pools_have_it or is_library]
    if part not in parts:
        abort(404)
    monomers = campaign.monomers_typed()[:2000] if part in ("shelf", "names") else []
    return render_template(
        f"settings/{part}.html",
        part=part,
        parts=parts,
        found=PARTS[part][0](campaign),
        monomers=monomers,
        change=url_for("settings.change", part=part),
        size=PAGE,
    )


@pages.post("/settings/<part>")
def change(part: str) -> ResponseReturnValue:
    """Store the change that one of the settings' forms asks for."""
    if text("do") not in CHANGES:
        abort(400)
    step, field = CHANGES[text("do")]
    return forms.submit(
        lambda campaign: Outcome("Saved.", getattr(step(campaign), "notes", ())),
        url_for("settings.show", part=part),
        lambda: show(part),
        field,
    )


@pages.get("/copy/<any(export, backup):kind>")
def copy(kind: str) -> ResponseReturnValue:
    """Send the campaign as a workbook, or as a copy of its file."""
    campaign = site.campaign()
    name = f"{campaign.path.stem}-{date.today()}.{'xlsx' if kind == 'export' else 'db'}"
    with TemporaryDirectory() as folder:
        path = Path(folder) / name
        if kind == "export":
            campaign.export(path)
        else:
            campaign.backup(path)
        return send_file(BytesIO(path.read_bytes()), as_attachment=True, download_name=name)


@pages.get("/literature.xlsx")
def literature_template() -> ResponseReturnValue:
    """Send an empty table to fill from the literature."""
    with TemporaryDirectory() as folder:
        (path,) = site.campaign().template(Path(folder) / "literature.xlsx")
        return send_file(BytesIO(path.read_bytes()), as_attachment=True, download_name=path.name)
