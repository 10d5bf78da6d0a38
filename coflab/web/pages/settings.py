"""Settings: the shelf, objectives, conditions, exclusions and the rest, and copies of the campaign."""

from collections.abc import Callable
from datetime import date
from io import BytesIO
from pathlib import Path
from tempfile import TemporaryDirectory

from flask import Blueprint, abort, g, render_template, request, send_file, url_for
from flask.typing import ResponseReturnValue

from coflab.campaign import Campaign
from coflab.web import edits, forms, settings_forms, site
from coflab.web.forms import text
from coflab.web.pages.restore import restore_pages

pages = Blueprint("settings", __name__)
pages.register_blueprint(restore_pages)
pages.record_once(
    lambda state: state.app.jinja_env.globals.update(edits=edits, settings_forms=settings_forms)
)
PAGE = 100
# What each part lists, and whether a user's pool has it too.
PARTS: dict[str, tuple[Callable[[Campaign], object], bool]] = {
    "shelf": (Campaign.stock_typed, True),
    "objectives": (Campaign.objectives_typed, True),
    "tiers": (lambda campaign: forms.slow("tiers", site.tiers), True),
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


@pages.get("/settings", defaults={"part": "shelf"})
@pages.get("/settings/<part>")
def show(part: str) -> ResponseReturnValue:
    """Show one part of the settings."""
    campaign = site.campaign()
    is_library = campaign.transactions.pool.is_library
    parts = [name for name, (_, pools_have_it) in PARTS.items() if pools_have_it or is_library]
    if part not in parts:
        abort(404)
    monomers = []
    if part in ("shelf", "names"):
        monomers = campaign.monomers_typed()
    read_part, _ = PARTS[part]
    return render_template(
        f"settings/{part}.html",
        part=part,
        parts=parts,
        found=read_part(campaign),
        monomers=monomers[:2000],
        edited=next((molecule for molecule in monomers if molecule.id == request.args.get("edit")), None),
        change=url_for("settings.change", part=part),
        size=PAGE,
    )


@pages.post("/settings/<part>")
def change(part: str) -> ResponseReturnValue:
    """Store the change that one of the settings' forms asks for."""
    if text("do") not in settings_forms.STEPS:
        abort(400)
    step, field = settings_forms.STEPS[text("do")]
    then = url_for("settings.show", part=part)
    if text("back") == "monomer":
        then = url_for("explore.monomer", monomer=text("monomer"))

    def again() -> ResponseReturnValue:
        # Every row of a table has that form, and the refusal is shown above them all.
        if forms.refused("row"):
            g.row_error = g.pop("refused").error
        return show(part)

    return forms.submit(step, then, again, field)


@pages.get("/copy/<any(export, backup):kind>")
def copy(kind: str) -> ResponseReturnValue:
    """Send the campaign as a workbook, or as a copy of its file."""
    campaign = site.campaign()
    stem = f"{campaign.path.stem}-{date.today()}"
    with TemporaryDirectory() as folder:
        if kind == "export":
            path = Path(folder) / f"{stem}.xlsx"
            site.served().waited_for(campaign, lambda campaign: campaign.export(path))
        else:
            path = Path(folder) / f"{stem}.db"
            campaign.backup(path)
        return send_file(BytesIO(path.read_bytes()), as_attachment=True, download_name=path.name)


@pages.get("/literature.xlsx")
def literature_template() -> ResponseReturnValue:
    """Send an empty table to fill from the literature."""
    with TemporaryDirectory() as folder:
        (path,) = site.campaign().template(Path(folder) / "literature.xlsx")
        return send_file(BytesIO(path.read_bytes()), as_attachment=True, download_name=path.name)
