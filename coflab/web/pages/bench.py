"""The bench: what is pending and whose it is, what failed, and the bench sheet."""

from functools import partial
from io import BytesIO
from pathlib import Path
from tempfile import TemporaryDirectory

from flask import Blueprint, abort, render_template, send_file, url_for
from flask.typing import ResponseReturnValue

from coflab.campaign import Campaign
from coflab.errors import LabError
from coflab.loop.bench.status import Unsuccessful, unsuccessful
from coflab.loop.browse import look_ups
from coflab.loop.outputs.model_outputs import Work
from coflab.loop.outputs.record_outputs import Entry, Screen
from coflab.loop.state.snapshot import Snapshot
from coflab.web import forms, site
from coflab.web.forms import text
from coflab.web.site import Outcome
from coflab.wording import counted

pages = Blueprint("bench", __name__)
PAGE = 48
SCALE = "30 mg"


@pages.get("/bench")
def show() -> ResponseReturnValue:
    """List the pending work, everyone's or only the visitor's own, and what has failed.

    The candidate that `failed` names comes first, with the recipes that could be tried next.
    """
    campaign = site.campaign()
    snapshot = campaign.transactions.read()
    pending = look_ups.pending_work(snapshot)
    shown = pending
    if text("mine"):
        shown = [work for work in pending if (work.owner or "").casefold() == site.user().casefold()]
    page, last = forms.paged(len(shown), PAGE)
    setbacks = unsuccessful(snapshot)
    featured = None
    if text("failed"):
        number = snapshot.pool.find(text("failed"))
        featured = next((setback for setback in setbacks if setback.number == number), None)
    return render_template(
        "bench.html",
        work=shown[(page - 1) * PAGE : page * PAGE],
        so_far=partial(_so_far, snapshot),
        total=len(pending),
        rounds=sorted({work.proposed.round for work in pending if not work.task}, reverse=True),
        page=page,
        last=last,
        setbacks=[setback for setback in setbacks if setback is not featured],
        featured=featured,
        offer=_offer(campaign, featured),
        owner=next((work.owner for work in pending if work.proposed.candidate.id == text("id")), None),
    )


def _so_far(snapshot: Snapshot, work: Work) -> list[Entry]:
    """Return what has been recorded of a proposed synthesis since its round began or it last failed.

    A rate under other conditions, a property or a grade leaves it pending, though the powder exists.
    """
    found: list[Entry] = []
    if work.task:
        return found
    for entry in look_ups.live_entries(snapshot, work.proposed.candidate.label):
        if entry.setback:
            found.clear()
        elif entry.round >= work.proposed.round:
            found.append(entry)
    return found


def _offer(campaign: Campaign, setback: Unsuccessful | None) -> Screen | None:
    """Return the screen that a retry would lay out, or None if there is no call for one."""
    if setback is None or setback.waiting:
        return None
    try:
        return campaign.retry(setback.candidate.label, dry_run=True).typed.plan
    except LabError:  # It crystallised poorly, and every known recipe has been tried.
        return None


@pages.post("/bench")
def act() -> ResponseReturnValue:
    """Claim, release, cancel or retry a candidate, as the form says. A refusal shows on its card."""
    steps = {"claim": _claim, "cancel": _cancel, "retry": _retry}
    if text("form") not in steps:
        abort(400)
    # A claim comes back to its card, which may be far down a phone's page.
    then = url_for(
        "bench.show", mine=forms.given("mine"), page=forms.given("page"), _anchor=forms.given("card")
    )
    return forms.submit(steps[text("form")], then, show, form="card")


def _claim(campaign: Campaign) -> Outcome:
    (claimed,) = campaign.claim_typed(text("id"), release=text("do") == "release", force=_overrules(campaign))
    if claimed.owner:
        return Outcome(f"{claimed.candidate} is yours.")
    return Outcome(f"{claimed.candidate} is free to claim.")


def _cancel(campaign: Campaign) -> Outcome:
    cancelled, *_ = campaign.cancel_typed(text("id"), force=_overrules(campaign))
    return Outcome(f"Nothing is pending for {cancelled.candidate} any more.", id=cancelled.candidate.id)


def _overrules(campaign: Campaign) -> bool:
    """Return whether the visitor has agreed to overrule the very person who holds the claim now."""
    snapshot = campaign.transactions.read()
    return snapshot.owner(snapshot.pool.find(text("id"))) == text("overrules")


def _retry(campaign: Campaign) -> Outcome:
    retried = campaign.retry(text("id")).typed
    if not (retried.plan and retried.plan.screen):
        return Outcome(f"{retried.candidate} can be proposed again.", id=retried.candidate.id)
    recipes = counted(len(retried.plan.screen), "other recipe")
    return Outcome(f"The bench now has {recipes} for {retried.candidate}.")


@pages.get("/bench/sheet")
def sheet() -> ResponseReturnValue:
    """Send a round's bench sheet as a workbook, or show it as a page to print."""
    from coflab.loop.bench.sheet_contents import bench_sheet

    campaign = site.campaign()
    round = forms.whole("round")
    scale = text("scale") or SCALE
    try:
        if text("as") == "page":
            snapshot = campaign.transactions.read()
            return render_template(
                "sheet.html",
                sheet=bench_sheet(snapshot, round, scale),
                pending=look_ups.pending_work(snapshot),
                so_far=partial(_so_far, snapshot),
            )
        with TemporaryDirectory() as folder:
            path = Path(folder) / "sheet.xlsx"
            written = campaign.sheet(path, round=round, scale=scale).typed
            return send_file(
                BytesIO(path.read_bytes()), as_attachment=True, download_name=f"round-{written.round}.xlsx"
            )
    except LabError as error:
        return forms.refuse(error, show, "scale")
