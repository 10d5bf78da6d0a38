"""Progress: the rounds, whether to trust the model, and the whole report."""

from importlib.resources import files
from threading import Lock

from flask import Blueprint, Response, redirect, render_template, request
from flask.typing import ResponseReturnValue

from coflab.loop.explain.explain import validated
from coflab.loop.training.forecast import forecast_for
from coflab.session import Session
from coflab.web import charts, forms, site

pages = Blueprint("progress", __name__)
ROUNDS, ENTRIES = 4, 48
# The report states a narrower policy of its own, with the hash of its script.
REPORT_POLICY = (
    "default-src 'none'; img-src data:; style-src 'unsafe-inline'; script-src 'unsafe-inline'; "
    "frame-ancestors 'none'"
)
_drawing = Lock()  # matplotlib's settings are global.


@pages.get("/progress")
def show() -> ResponseReturnValue:
    lab = site.lab()
    report = lab.report()
    page, last = forms.paged(len(report.rounds), ROUNDS)
    rounds = report.rounds[::-1][(page - 1) * ROUNDS : page * ROUNDS]
    return render_template(
        "progress.html",
        report=report,
        chart=charts.by_round(report),
        status=lab.status(),
        rounds=rounds,
        page=page,
        last=last,
        most=ENTRIES,
    )


@pages.get("/progress/trust")
def trust() -> ResponseReturnValue:
    return render_template(
        "trust.html", trust=forms.slow("trust", lambda lab: validated(forecast_for(lab, lab.read())))
    )


@pages.get("/report")
def report() -> ResponseReturnValue:
    def write(lab: Session) -> str:
        from coflab.report.html.publishing import page_for

        with _drawing:
            return page_for(lab.read(), lab.track)

    page = forms.slow("report", write)
    if "HX-Request" in request.headers:  # The one who waited is sent to it as a page of its own.
        return redirect(forms.here(at=forms.given("at")))
    return Response(page, headers={"Content-Security-Policy": REPORT_POLICY})


@pages.get("/report.css")
def style() -> Response:
    text = (files("coflab.report.html") / "templates" / "page.css").read_text("utf-8")
    return Response(text, mimetype="text/css", headers={"Cache-Control": "private, max-age=3600"})
