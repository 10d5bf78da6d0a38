"""Settings: the shelf, objectives, conditions and the rest, and making or restoring a copy of the campaign.

The `restore_pages` work without a campaign, since the one that is to be replaced may be damaged or missing.
"""

from collections.abc import Callable
from datetime import UTC, date, datetime, timedelta
from io import BytesIO
from pathlib import Path
from tempfile import TemporaryDirectory

from flask import Blueprint, abort, g, redirect, render_template, request, send_file, session, url_for
from flask.typing import ResponseReturnValue

from coflab.campaign import Campaign
from coflab.db import file_changes
from coflab.db.rows import Change
from coflab.errors import Conflict, LabError
from coflab.web import forms, settings_forms, site
from coflab.web.forms import text
from coflab.web.site import Outcome

restore_pages = Blueprint("restore", __name__, url_prefix="/restore")
ANNOUNCED_FOR = timedelta(days=14)
LISTED = 20  # Of the copies beside the campaign.

pages = Blueprint("settings", __name__)
pages.register_blueprint(restore_pages)
pages.record_once(lambda state: state.app.jinja_env.globals.update(settings_forms=settings_forms))
PAGE = 100
# What each part lists, and whether a user's pool has it too.
PARTS: dict[str, tuple[Callable[[Campaign], object], bool]] = {
    "shelf": (Campaign.stock_typed, True),
    "objectives": (Campaign.objectives_typed, True),
    "tiers": (lambda campaign: forms.slow("tiers", site.judged_tiers), True),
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


@restore_pages.app_template_global()
def copies_beside() -> list[Path]:
    """Return the backups, and the files that restores have set aside, in the campaign's folder."""
    return file_changes.backups(site.served().path)[:LISTED]


@restore_pages.app_template_global()
def unseen_restore() -> Change | None:
    """Return the latest restore, if it is recent and this visitor has not dismissed the notice of it."""
    restore = site.last_restore()
    if restore is None or session.get("restore") == site.restore_mark():
        return None
    if datetime.now(UTC) - datetime.fromisoformat(restore.at) < ANNOUNCED_FOR:
        return restore
    return None


@restore_pages.post("/seen")
def dismiss() -> ResponseReturnValue:
    """Stop showing this visitor the notice of the restore that they have read about."""
    session["restore"] = forms.text("mark")[:40]
    return ""


@restore_pages.get("")
def begin() -> ResponseReturnValue:
    """Ask for a backup."""
    return render_template("restore.html", found=None)


@restore_pages.post("")
def upload() -> ResponseReturnValue:
    """Keep the uploaded backup, and go on to its preview."""
    try:
        key, _ = forms.upload()
    except LabError as error:
        return forms.refuse(error, begin, "file")
    return redirect(url_for(".preview", upload=key), 303)


@restore_pages.get("/preview")
def preview() -> ResponseReturnValue:
    """Say what the backup holds, and what it lacks. Nothing is stored."""
    try:
        found = Campaign.restore(site.served().path, backup=_chosen(), dry_run=True).typed
    except LabError as error:
        return forms.refuse(error, begin, form="backup")
    return render_template("restore.html", found=found)


@restore_pages.post("/preview")
def confirm() -> ResponseReturnValue:
    """Restore the backup that was previewed, once however often the form is sent."""
    served = site.served()
    if forms.text("who"):
        session["user"] = forms.text("who")[: forms.LONGEST_NAME]

    def restore() -> Outcome:
        if not site.user():
            raise LabError("Every change is signed, and you have given no name.", "Fill in $who.")
        backup = _chosen()
        now = Campaign.restore(served.path, backup=backup, dry_run=True).typed
        if str(len(now.lacking)) != forms.text("lacking"):
            raise Conflict("The campaign has changed since you looked.", "Check what the backup lacks now.")
        done = Campaign.restore(
            served.path, backup=backup, user=site.user(), reason=forms.text("reason")
        ).typed
        notes = done.notes[:1]
        if done.kept:
            notes.append(
                f"The campaign as it was is kept as {done.kept.name}, in the same folder. To undo this, "
                "choose it under `lab restore`."
            )
        return Outcome(f"Restored {backup.name}.", notes)

    key = site.submission()
    try:
        served.outcomes.put(key, restore)
    except LabError as error:
        return forms.refuse(error, preview)
    session["restore"] = site.restore_mark()  # Whoever restored it needs no notice.
    return redirect(url_for("settings.show", part="copies", done=key), 303)


def _chosen() -> Path:
    """Return the backup that the request is about: an upload, or one of the copies beside the campaign."""
    if session.get("demo"):
        raise LabError("You are in the simulated demo, which has no backups.", "Leave the demo first.")
    beside = {path.name: path for path in copies_beside()}
    uploaded = site.served().uploads.get(request.args.get("upload", ""))
    found = uploaded or beside.get(request.args.get("copy", ""))
    if not found:
        raise LabError("That file is no longer here.", "Choose it again.")
    return found
