"""Progress: the rounds, whether to trust the model, the whole report, and the figures for a paper."""

from datetime import date
from importlib.resources import files
from io import BytesIO
from pathlib import Path
from tempfile import TemporaryDirectory
from threading import Lock
from typing import TYPE_CHECKING, NamedTuple
from zipfile import ZIP_DEFLATED, ZipFile

from flask import Blueprint, Response, abort, redirect, render_template, request, send_file, url_for
from flask.typing import ResponseReturnValue

from coflab.campaign import Campaign
from coflab.errors import LabError
from coflab.loop.explain.explain import validated
from coflab.loop.report_data.paper import MOST_COFS, choose, with_records
from coflab.loop.training.forecast import forecast_for
from coflab.report import headline_phrases
from coflab.web import charts, forms, site
from coflab.web.jobs import Busy, RecentCache

if TYPE_CHECKING:
    from coflab.report.html.paper_files import Paper

pages = Blueprint("progress", __name__)
ROUNDS = 4  # On one page.
ENTRIES = 48  # Shown for one round.
OFFERED = 18  # The best COFs, which can be ticked for a paper. Any other is typed.
BUNDLE = "paper.zip"
# The report states a narrower policy of its own, with the hash of its script.
REPORT_POLICY = (
    "default-src 'none'; img-src data:; style-src 'unsafe-inline'; script-src 'unsafe-inline'; "
    "frame-ancestors 'none'"
)
_drawing = Lock()  # matplotlib's settings are global.
_awaited: RecentCache[str, "Written"] = RecentCache(8)  # Reports that are about to be opened.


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
        phrases=headline_phrases,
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


class Written(NamedTuple):
    """The whole report, and the revision of the campaign that it was written for."""

    page: str
    revision: int


def _written() -> Written:
    def write(campaign: Campaign) -> Written:
        from coflab.report.html.publishing import page_for

        with _drawing:
            snapshot = campaign.transactions.read()
            return Written(page_for(snapshot, campaign.transactions.track), snapshot.revision)

    return forms.slow(("report", date.today()), write)


@pages.get("/report")
def report() -> ResponseReturnValue:
    """Show the whole report as `lab report --html` writes it, with links to go back and to save it."""
    if written := _awaited.get(forms.text("ready")):
        _awaited.forget(forms.text("ready"))
    else:
        written = _written()
    if "at" in request.args:
        # This ends a wait. The address that opens the result serves once, so that a reload is up to date.
        key = forms.once()
        _awaited.put(key, lambda: written)
        return redirect(url_for("progress.report", ready=key))
    links = render_template("report-links.html", revision=written.revision)
    page = written.page.replace("<nav>", f"<nav>{links}", 1)
    return Response(page, headers={"Content-Security-Policy": REPORT_POLICY})


@pages.get("/report/save")
def save_report() -> ResponseReturnValue:
    """Send the report that is being looked at as a file, which has no link to this server."""
    try:
        page = _written().page
    except Busy:  # It has been forgotten, as after a restart.
        return redirect(url_for("progress.report"))
    name = f"report-{date.today()}.html"
    return send_file(BytesIO(page.encode()), "text/html", as_attachment=True, download_name=name)


class Drawn(NamedTuple):
    """The figures and tables for a paper, their files by name, and the revision that they were drawn for."""

    paper: "Paper"
    files: dict[str, bytes]
    revision: int


def _drawn(numbers: list[int]) -> Drawn:
    def draw(campaign: Campaign) -> Drawn:
        from coflab.report.html.publishing import publish_paper

        with _drawing, TemporaryDirectory() as folder:
            snapshot = campaign.transactions.read()
            written = publish_paper(campaign.transactions, snapshot, numbers, Path(folder))
            contents = {path.name: path.read_bytes() for path in sorted(Path(folder).iterdir())}
        return Drawn(written, contents, snapshot.revision)

    return forms.slow(("paper", *numbers), draw)


@pages.get("/paper")
def paper() -> ResponseReturnValue:
    """Show the figures and tables for a paper, as `lab report --figures` writes them, for the chosen COFs."""
    snapshot = site.campaign().transactions.read()
    snapshot.problem.need_frameworks("figures for a paper")
    pool, ticked = snapshot.pool, request.args.getlist("cof")

    def page(ids: list[str], numbers: list[int], drawn: Drawn | None) -> str:
        offered = dict.fromkeys([*numbers, *with_records(snapshot)[:OFFERED]])
        return render_template(
            "for-the-paper.html",
            offered=[pool.candidate(number) for number in offered],
            ids=ids,
            paper=drawn and drawn.paper,
            revision=drawn and drawn.revision,
            most=MOST_COFS,
            bundle=BUNDLE,
        )

    try:
        numbers = choose(snapshot, [*ticked, *forms.several("more")])
    except LabError as error:
        return forms.refuse(error, lambda: page(ticked, [], None), "more")
    ids = [pool.label(number) for number in numbers]
    if forms.text("more"):  # What was typed comes back ticked.
        return redirect(url_for("progress.paper", cof=ids))
    return page(ids, numbers, _drawn(numbers) if numbers else None)


@pages.get("/paper/<name>")
def paper_file(name: str) -> ResponseReturnValue:
    """Send one file of the paper that is being looked at, or all of them in a zip."""
    ids = request.args.getlist("cof")
    try:
        contents = _drawn(choose(site.campaign().transactions.read(), ids)).files
    except Busy:  # It has been forgotten, as after a restart.
        return redirect(url_for("progress.paper", cof=ids))
    if name == BUNDLE:
        with ZipFile(bundle := BytesIO(), "w", ZIP_DEFLATED) as archive:
            for member, content in contents.items():
                archive.writestr(member, content)
        contents = {BUNDLE: bundle.getvalue()}
    if name not in contents:
        abort(404)
    return send_file(BytesIO(contents[name]), as_attachment=True, download_name=name)


@pages.get("/report.css")
def style() -> Response:
    """Send the report's style sheet, which the pages share."""
    text = (files("coflab.report.html") / "templates" / "page.css").read_text("utf-8")
    return Response(text, mimetype="text/css", headers={"Cache-Control": "private, max-age=3600"})
