"""The bench: what is pending and whose it is, and the bench sheet."""

from io import BytesIO
from pathlib import Path
from tempfile import TemporaryDirectory

from flask import Blueprint, render_template, send_file, url_for
from flask.typing import ResponseReturnValue

from coflab.campaign import Campaign
from coflab.errors import LabError
from coflab.loop.search import pending_work
from coflab.web import forms, site
from coflab.web.forms import text
from coflab.web.site import Outcome

pages = Blueprint("bench", __name__)
PAGE = 48
SCALE = "30 mg"


@pages.get("/bench")
def show() -> ResponseReturnValue:
    """List the pending work: everyone's, or only the visitor's own."""
    pending = pending_work.pending(site.campaign().transactions.read())
    shown = pending
    if text("mine"):
        shown = [work for work in pending if (work.owner or "").casefold() == site.user().casefold()]
    page, last = forms.paged(len(shown), PAGE)
    rounds = sorted({work.proposed.round for work in pending if not work.task}, reverse=True)
    shown = shown[(page - 1) * PAGE : page * PAGE]
    return render_template("bench.html", work=shown, total=len(pending), rounds=rounds, page=page, last=last)


@pages.post("/bench/claim")
def claim() -> ResponseReturnValue:
    """Claim a pending candidate, take it over from someone else, or release it."""

    def step(campaign: Campaign) -> Outcome:
        (claimed,) = campaign.claim_typed(
            text("id"), release=text("do") == "release", force=text("do") == "take"
        )
        return Outcome(f"{claimed.candidate} is {'yours' if claimed.owner else 'free to claim'}.")

    return forms.submit(step, url_for("bench.show"), show)


@pages.post("/bench/cancel")
def cancel() -> ResponseReturnValue:
    """Cancel whatever is pending for one candidate."""

    def step(campaign: Campaign) -> Outcome:
        return Outcome(f"Nothing is pending for {campaign.cancel_typed(text('id'))[0].candidate} any more.")

    return forms.submit(step, url_for("bench.show"), show)


@pages.get("/bench/sheet")
def sheet() -> ResponseReturnValue:
    """Send a round's bench sheet as a workbook, or show it as a page to print."""
    from coflab.loop.bench.sheet_contents import bench_sheet

    campaign = site.campaign()
    round = forms.whole("round")
    scale = text("scale") or SCALE
    try:
        if text("as") == "page":
            return render_template(
                "sheet.html", sheet=bench_sheet(campaign.transactions.read(), round, scale)
            )
        with TemporaryDirectory() as folder:
            path = Path(folder) / "sheet.xlsx"
            written = campaign.sheet(path, round=round, scale=scale).typed
            return send_file(
                BytesIO(path.read_bytes()), as_attachment=True, download_name=f"round-{written.round}.xlsx"
            )
    except LabError as error:
        return forms.refuse(error, show, "scale")
