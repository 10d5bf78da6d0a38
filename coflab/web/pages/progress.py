"""Progress: the rounds, whether to trust the model, and the whole report."""

from importlib.resources import files
from threading import Lock

from flask import Blueprint, Response, redirect, render_template, request
from flask.typing import ResponseReturnValue

from coflab.campaign import Campaign
from coflab.loop.explain.explain import validated
from coflab.loop.training.forecast import forecast_for
from coflab.web import charts, forms, site

pages = Blueprint("progress", __name__)
ROUNDS = 4  # On one page.
ENTRIES = 48  # Shown for one round.
# The report states a narrower policy of its own, with the hash of its script.
REPORT_POLICY = (
    "default-src 'none'; img-src data:; style-src 'unsafe-inline'; script-src 'unsafe-inline'; "
    "frame-ancestors 'none'"
)
_drawing = Lock()  # matplotlib's settings are global.


@pages.get("/progress")
def show() -> ResponseReturnValue:
    """Show the best so far and the rounds, newest first."""
    campaign = site.campaign()
    report = campaign.report().typed
    page, last = forms.paged(len(report.rounds), ROUNDS)
    rounds = report.rounds[::-1][(page - 1) * ROUNDS : page * ROUNDS]
    return render_template(
        "progress.html",
        report=report,
        chart=charts.by_round(report),
        status=campaign.status().typed,
        rounds=rounds,
        page=page,
        last=last,
        most=ENTRIES,
    )


@pages.get("/progress/trust")
def trust() -> ResponseReturnValue:
    """Show the cross-validation, and its verdict on whether to trust the model."""

    def validate(campaign: Campaign) -> object:
        return validated(forecast_for(campaign.transactions, campaign.transactions.read()))

    return render_template("trust.html", trust=forms.slow("trust", validate))


@pages.get("/report")
def report() -> ResponseReturnValue:
    """Send the whole report, as `lab report --html` writes it."""

    def write(campaign: Campaign) -> str:
        from coflab.report.html.publishing import page_for

        with _drawing:
            return page_for(campaign.transactions.read(), campaign.transactions.track)

    page = forms.slow("report", write)
    if "HX-Request" in request.headers:  # This came from the progress page, so open the report in its place.
        return redirect(forms.here(at=forms.given("at")))
    return Response(page, headers={"Content-Security-Policy": REPORT_POLICY})


@pages.get("/report.css")
def style() -> Response:
    """Send the report's style sheet, which the pages share."""
    text = (files("coflab.report.html") / "templates" / "page.css").read_text("utf-8")
    return Response(text, mimetype="text/css", headers={"Cache-Control": "private, max-age=3600"})
