"""Progress: the rounds, whether to trust the model, the whole report, and the figures for a paper."""

from collections.abc import Iterator
from datetime import date
from importlib.resources import files
from io import BytesIO
from pathlib import Path
from tempfile import TemporaryDirectory
from threading import Lock
from typing import TYPE_CHECKING, NamedTuple
from zipfile import ZIP_DEFLATED, ZipFile

from flask import (
    Blueprint,
    Response,
    abort,
    redirect,
    render_template,
    request,
    send_file,
    url_for,
)
from flask.typing import ResponseReturnValue
from werkzeug.wsgi import FileWrapper

from coflab.campaign import Campaign
from coflab.errors import LabError
from coflab.loop.bench import status
from coflab.loop.outputs.round_outputs import Report, Status
from coflab.loop.report_data.assembly import validation_of
from coflab.loop.report_data.paper import MOST_COFS, choose, with_records
from coflab.web import charts, forms, messages, site
from coflab.web.site import Busy, RecentCache

if TYPE_CHECKING:
    from coflab.report.html.paper_files import Paper

pages = Blueprint("progress", __name__)
ROUNDS = 4  # On one page.
ENTRIES = 48  # Shown for one round.
OFFERED = 18  # The best COFs, which can be ticked for a paper. Any other is typed.
BUNDLE = "paper.zip"
MENU = b"<nav>"  # Where the report's menu begins.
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
    transactions = site.campaign().transactions
    snapshot = transactions.read()
    report = transactions.remembered(Report, snapshot, lambda: status.report(snapshot))
    page, last = forms.paged(len(report.rounds), ROUNDS)
    rounds = report.rounds[::-1][(page - 1) * ROUNDS : page * ROUNDS]
    return render_template(
        "progress.html",
        report=report,
        chart=charts.by_round(report),
        status=transactions.remembered(Status, snapshot, lambda: status.status(snapshot)),
        rounds=rounds,
        page=page,
        last=last,
        most=ENTRIES,
    )


@pages.get("/progress/trust")
def trust() -> ResponseReturnValue:
    """Show the cross-validation, and its verdict on whether to trust the model."""
    found = forms.slow("trust", lambda campaign: validation_of(site.present_forecast(campaign)))
    return render_template("trust.html", trust=found)


class Written(NamedTuple):
    """The whole report, and the revision of the campaign that it was written for.

    It takes megabytes, so it is kept once, as bytes that are ready to send, and no request needs to copy it.
    """

    pieces: list[bytes]  # As `lab report --html` writes it, and `split_at_advice`.
    revision: int


def _written() -> Written:
    def write(campaign: Campaign) -> Written:
        from coflab.report.html.page import split_at_advice
        from coflab.report.html.publishing import page_for

        with _drawing:
            forecast = site.present_forecast(campaign)
            page = page_for(forecast.snapshot, campaign.transactions.track, forecast).encode()
        return Written(split_at_advice(page), forecast.snapshot.revision)

    return forms.slow(("report", date.today()), write)


@pages.get("/report")
def report() -> ResponseReturnValue:
    """Show the whole report as `lab report --html` writes it, but with links in place of commands."""
    if written := _awaited.get(forms.text("ready")):
        _awaited.forget(forms.text("ready"))
    else:
        written = _written()
    if "at" in request.args:
        # This ends a wait. The address that opens the result serves once, so that a reload is up to date.
        key = forms.once()
        _awaited.put(key, lambda: written)
        return redirect(url_for("progress.report", ready=key))
    is_out_of_date = written.revision != site.campaign().transactions.revision
    links = render_template("report-links.html", revision=written.revision, is_out_of_date=is_out_of_date)
    pieces = _with_links(written.pieces, links)
    return Response(
        _in_blocks(pieces), headers={"Content-Security-Policy": REPORT_POLICY}, direct_passthrough=True
    )


def _with_links(saved: list[bytes], links: str) -> list[bytes]:
    """Return the report's pieces with links in place of commands, and the server's `links` in the menu."""
    from coflab.report.html.page import advice_in

    pieces = saved.copy()
    pieces[1::2] = [messages.worded_alone(advice_in(piece)).encode() for piece in saved[1::2]]
    head = next(at for at, piece in enumerate(pieces) if MENU in piece)
    pieces[head] = pieces[head].replace(MENU, MENU + links.encode(), 1)
    return pieces


def _in_blocks(pieces: list[bytes]) -> Iterator[bytes]:
    """Yield the pieces in small blocks, since the server copies whatever it is given at once."""
    for piece in pieces:
        yield from FileWrapper(BytesIO(piece))


@pages.get("/report/save")
def save_report() -> ResponseReturnValue:
    """Send the report that is being looked at as a file, which has no link to this server."""
    try:
        saved = b"".join(_written().pieces)
    except Busy:  # It has been forgotten, as after a restart.
        return redirect(url_for("progress.report"))
    name = f"report-{date.today()}.html"
    return send_file(BytesIO(saved), "text/html", as_attachment=True, download_name=name)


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
        return Drawn(paper=written, files=contents, revision=snapshot.revision)

    return forms.slow(("paper", *numbers), draw, is_light=True)


@pages.get("/paper")
def paper() -> ResponseReturnValue:
    """Show the figures and tables for a paper, as `lab report --figures` writes them, for the chosen COFs."""
    snapshot = site.campaign().transactions.read()
    snapshot.problem.need_frameworks("figures for a paper")
    pool = snapshot.pool
    ticked = request.args.getlist("cof")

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
    if not numbers:
        return page(ids, numbers, None)
    return page(ids, numbers, _drawn(numbers))


@pages.get("/paper/<name>")
def paper_file(name: str) -> ResponseReturnValue:
    """Send one file of the paper that is being looked at, or all of them in a zip."""
    ids = request.args.getlist("cof")
    try:
        contents = _drawn(choose(site.campaign().transactions.read(), ids)).files
    except Busy:  # It has been forgotten, as after a restart.
        return redirect(url_for("progress.paper", cof=ids))
    if name == BUNDLE:
        bundle = BytesIO()
        with ZipFile(bundle, "w", ZIP_DEFLATED) as archive:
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
