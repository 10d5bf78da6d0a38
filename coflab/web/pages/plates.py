"""Quick tests: laying out a plate, its map, its results coming back, and their agreement with full ones."""

import secrets
from io import BytesIO
from pathlib import Path
from tempfile import TemporaryDirectory

from flask import Blueprint, redirect, render_template, request, send_file, url_for
from flask.typing import ResponseReturnValue

from coflab.campaign import Campaign
from coflab.errors import LabError
from coflab.loop.outputs.quick_outputs import TierSummary, Workload
from coflab.loop.outputs.record_outputs import Imported
from coflab.loop.quick_tests.plating import workloads
from coflab.report import words
from coflab.report.descriptions import MEASURED, QuickAgainstFull, quick_against_full
from coflab.web import charts, forms, site
from coflab.web.forms import given, text
from coflab.web.site import Outcome
from coflab.wording import counted

pages = Blueprint("plates", __name__)
LISTED = 400  # The most rows that a preview shows.
PASTED = "pasted.txt"


@pages.app_template_global()
def quick_workloads() -> list[Workload]:
    """Return what each tier has waiting, for the pages that lead here. There may be no tier."""
    return workloads(site.campaign().transactions.read())


@pages.get("/bench/plates")
def show() -> ResponseReturnValue:
    """Show each tier's pending tests and its plates, with the form that lays out a new one."""
    return render_template("quick/plates.html", workloads=quick_workloads())


@pages.post("/bench/plates")
def lay_out() -> ResponseReturnValue:
    """Lay a tier's pending tests out, and go on to the first of the new plates."""

    def step(campaign: Campaign) -> Outcome:
        laid = campaign.plate(
            tier=text("tier"),
            format=given("rack") or given("format"),
            reference=given("reference"),
            references=forms.whole("references"),
            blanks=forms.whole("blanks"),
            add=forms.several("add"),
            seed=forms.whole("seed"),
            scale=given("scale"),
            concentration=given("concentration"),
        ).typed
        numbers = " and ".join(str(new.plate) for new in laid.plates)
        return Outcome(f"Laid out plate {numbers}.", laid.notes)

    upcoming = max((well.plate for well in site.campaign().transactions.read().wells), default=0) + 1
    return forms.submit(step, url_for("plates.plate", number=upcoming), show, "format")


@pages.get("/bench/plates/<int:number>")
def plate(number: int) -> ResponseReturnValue:
    """Show one plate's map, stocks and volumes, ready to print."""
    found = site.campaign().plate(number).typed
    return render_template(
        "quick/plate.html", plate=found.plates[0], notes=found.notes, workloads=quick_workloads()
    )


@pages.post("/bench/plates/<int:number>")
def change(number: int) -> ResponseReturnValue:
    """Work a plate's volumes out afresh, or discard it."""

    def discard(campaign: Campaign) -> Outcome:
        said, *notes = campaign.discard_plate(number, reason=text("reason")).typed.notes
        return Outcome(said, notes)

    def rescale(campaign: Campaign) -> Outcome:
        campaign.plate(number, scale=given("scale"), concentration=given("concentration"))
        return Outcome("The volumes were worked out afresh.")

    if text("form") == "discard":
        return forms.submit(discard, url_for("plates.show"), lambda: plate(number))
    return forms.submit(rescale, url_for("plates.plate", number=number), lambda: plate(number), "scale")


@pages.post("/bench/tests/cancel")
def cancel() -> ResponseReturnValue:
    """Cancel every pending test of one tier."""

    def step(campaign: Campaign) -> Outcome:
        cancelled = campaign.cancel_typed(tier=text("tier"))
        return Outcome(f"Cancelled {counted(len(cancelled), 'quick test')}.")

    return forms.submit(step, url_for("plates.show"), show)


@pages.get("/bench/plates/<int:number>.xlsx")
def sheet(number: int) -> ResponseReturnValue:
    """Send a plate's workbook."""
    with TemporaryDirectory() as folder:
        path = Path(folder) / f"plate-{number}.xlsx"
        site.campaign().plate(number, sheet=path)
        return send_file(BytesIO(path.read_bytes()), as_attachment=True, download_name=path.name)


@pages.get("/bench/tests")
def results() -> ResponseReturnValue:
    """Show the place to drop or paste results."""
    return render_template("quick/results.html", workloads=quick_workloads())


@pages.post("/bench/tests")
def receive() -> ResponseReturnValue:
    """Keep what was dropped or pasted, and go on to its preview."""
    try:
        if text("form") == "paste":
            key = _keep_pasted()
        else:
            key = forms.upload()[0]
    except LabError as error:
        return forms.refuse(error, results, "pasted")
    return redirect(url_for("plates.preview", key=key, tier=given("tier"), plate=given("plate")), 303)


@pages.get("/bench/tests/<key>")
def preview(key: str) -> ResponseReturnValue:
    """Show what the results would be, or why they cannot be read yet. Nothing is stored."""
    path = _path(key)
    campaign = site.campaign()
    found = error = None
    try:
        found = _import(campaign, path, dry_run=True)
    except LabError as refusal:
        error = refusal
    return render_template(
        "quick/preview.html",
        name=path.name,
        key=key,
        found=found,
        error=error,
        workloads=quick_workloads(),
        curves=list(campaign.transactions.read().calibrations),
    )


@pages.post("/bench/tests/<key>")
def confirm(key: str) -> ResponseReturnValue:
    """Store the results as they were previewed."""

    def step(campaign: Campaign) -> Outcome:
        done = _import(campaign, _path(key), dry_run=False)
        counts = f"{done.added:,} added, {done.amended:,} amended, {done.unchanged:,} already stored"
        return Outcome(f"Imported {done.file}: {counts}.", done.notes)

    return forms.submit(
        step, url_for("plates.show"), lambda: render_template("trouble.html", back=forms.here())
    )


@pages.get("/progress/quick-tests")
def agreement() -> ResponseReturnValue:
    """Show each tier's chart of quick against full values. Progress loads this later, as it needs a model."""
    found = site.served().waited_for(site.campaign(), site.judged_tiers)
    drawn = []
    for tier in found.tiers:
        described = quick_against_full(found.scale, tier)
        drawn.append((described, _chart(described, tier)))
    return render_template("quick/agreement.html", drawn=drawn)


def _chart(described: QuickAgainstFull, tier: TierSummary) -> charts.Chart:
    points = [
        charts.Point(
            spot.x, spot.y, value=None, id=pair.id, title=words.clipped(pair.title, charts.TITLE_LENGTH)
        )
        for spot, pair in zip(described.series[MEASURED], tier.points, strict=True)
    ]
    return charts.Chart(kind="pairs", x=described.x_label, y=described.y_label, series={MEASURED: points})


def _keep_pasted() -> str:
    """Save what was pasted as if it were an uploaded file, and return its key."""
    if not text("pasted"):
        raise LabError("Nothing was pasted.", "Copy the grid or the list into the box.")
    served = site.served()
    key = secrets.token_hex(12)
    path = Path(served.scratch.name) / key / PASTED
    path.parent.mkdir()
    # It is not stripped, since a grid starts with an empty corner.
    path.write_bytes(request.form["pasted"].encode("utf-8-sig", errors="replace"))
    served.uploads.put(key, lambda: path)
    return key


def _path(key: str) -> Path:
    if not (path := site.served().uploads.get(key)):
        raise LabError("Those results are no longer here.", "Drop or paste them again, at `lab plate`.")
    return path


def _import(campaign: Campaign, path: Path, *, dry_run: bool) -> Imported:
    """Import the results as the preview's form says."""
    campaign.transactions.listed = LISTED
    return campaign.import_file(
        path,
        tier=given("tier"),
        plate=forms.whole("plate"),
        grid=forms.whole("grid"),
        no_solid=text("no_solid"),
        column=given("column"),
        unit=given("unit"),
        calibration=text("calibration"),
        blank=given("blank"),
        dilution=given("dilution"),
        time=given("time"),
        volume=given("volume"),
        mass=given("mass"),
        decimal=given("decimal"),
        amend=bool(text("amend")),
        replicate=bool(text("replicate")),
        confirm=bool(text("confirm")),
        dry_run=dry_run,
    ).typed
