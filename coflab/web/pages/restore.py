"""Restoring a backup: chosen, looked at, and only then put in the campaign's place.

These pages work without a campaign, since the one that is to be replaced may be damaged or missing.
"""

from datetime import UTC, datetime, timedelta
from pathlib import Path

from flask import Blueprint, redirect, render_template, request, session, url_for
from flask.typing import ResponseReturnValue

from coflab.campaign import Campaign
from coflab.db import file_changes
from coflab.db.rows import Change
from coflab.errors import Conflict, LabError
from coflab.web import forms, site
from coflab.web.site import Outcome

restore_pages = Blueprint("restore", __name__, url_prefix="/restore")
ANNOUNCED_FOR = timedelta(days=14)
LISTED = 20  # Of the copies beside the campaign.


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
