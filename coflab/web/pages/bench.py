"""The bench: what is pending and whose it is, entering results, and correcting them."""

from io import BytesIO
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from flask import Blueprint, render_template, request, send_file, url_for
from flask.typing import ResponseReturnValue

from coflab.campaign import Campaign
from coflab.errors import LabError
from coflab.loop.outputs.record_outputs import Recorded
from coflab.loop.records.history import audit
from coflab.loop.records.raw_readings import Raw
from coflab.loop.search import pending_work
from coflab.report import words
from coflab.sheets.values.outcomes import OUTCOMES
from coflab.web import forms, site
from coflab.web.forms import given, text
from coflab.web.site import Outcome

pages = Blueprint("bench", __name__)
PAGE = 48
SCALE = "30 mg"
RAW = ("times", "made", "absorbance", "blank", "dilution", "calibration", "volume", "mass")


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


@pages.get("/bench/entry")
def entry() -> ResponseReturnValue:
    """Show the form for entering a result, filled in for the candidate and the task if those are given."""
    campaign = site.campaign()
    snapshot = campaign.transactions.read()
    candidate = None
    earlier = []
    if text("for"):
        pool = campaign.transactions.pool
        candidate = pool.candidate(pool.find(text("for")))
        earlier = pending_work.entries(snapshot, text("for"))
    pending = [work for work in pending_work.pending(snapshot) if work.proposed.candidate == candidate]
    asked = next((work for work in pending if work.task == forms.whole("task")), None)
    others = [objective for objective in campaign.objectives_typed().objectives[1:] if not objective.known]
    return render_template(
        "entry.html",
        candidate=candidate,
        asked=asked,
        earlier=earlier,
        standard=snapshot.standard,
        outcomes=OUTCOMES,
        curves=list(snapshot.calibrations),
        others=others,
    )


@pages.post("/bench/entry")
def enter() -> ResponseReturnValue:
    """Store what was entered: a value, a detection limit, a raw assay, a recycling run or a failure."""
    kind = text("kind")

    def step(campaign: Campaign) -> Outcome:
        campaign.transactions.asks = True
        if kind == "failure":
            return _stored(_record_failure(campaign))
        if kind == "cycles":
            return _stored(_record_cycles(campaign))
        return _stored(_record_measurement(campaign, kind))

    main_field = {"raw": "made", "failure": "outcome"}.get(kind, kind)
    return forms.submit(step, url_for("bench.show"), entry, main_field)


def _record_failure(campaign: Campaign) -> Recorded:
    return campaign.fail(
        text("id"), outcome=given("outcome"), recipe=text("recipe"), sample=text("sample"), note=text("note")
    ).typed


def _record_cycles(campaign: Campaign) -> Recorded:
    return campaign.record_cycles(
        text("id"),
        text("cycles"),
        sample=text("sample"),
        note=text("note"),
        plain_note=bool(text("plain_note")),
        confirm=bool(text("confirm")),
        **forms.conditions(),
    ).typed


def _record_measurement(campaign: Campaign, kind: str) -> Recorded:
    """Record the form's value, limit or raw assay, whichever `kind` says, and any other properties."""
    value = None
    raw: dict[str, Any] = {}
    if kind == "value":
        value = given("value")
    elif kind == "limit" and text("limit"):
        value = f"<{text('limit').lstrip('<')}"
    elif kind == "raw":
        raw = {name: given(name) for name in RAW} | {"calibration": _calibration()}

    also = {
        name.removeprefix("also:"): text(name)
        for name in request.form
        if name.startswith("also:") and text(name)
    }
    if text("property") or text("property_value"):
        also[text("property")] = text("property_value")
    return campaign.record(
        text("id"),
        value,
        also=also,
        recipe=text("recipe"),
        pxrd=text("pxrd"),
        sample=text("sample"),
        note=text("note"),
        cycle=forms.whole("cycle") or 1,
        replicate=bool(text("replicate")),
        plain_note=bool(text("plain_note")),
        confirm=bool(text("confirm")),
        **raw,
        **forms.conditions(),
    ).typed


def _calibration() -> str:
    """Return the chosen calibration curve, which only counts if absorbances were entered."""
    return text("calibration") if text("absorbance") else ""


def _stored(result: Recorded, verb: str = "Recorded") -> Outcome:
    """Put a stored record into words, for the page that follows."""
    entry = result.entry
    notes = []
    for other in result.also:
        label = f"Cycle {other.measured.cycle}" if other.measured.cycle > 1 else "Also"
        notes.append(f"{label}: {other.finding}.")
    if entry.prediction.predicted is not None:
        notes.append(f"It was predicted at {words.expected(entry.prediction)}.")
    has_value = entry.measured.value is not None
    is_ranked = has_value and entry.standard and entry.measured.slip != "held"
    if is_ranked and result.best and result.best.candidate == entry.candidate:
        notes.append("It is the best so far" + (f", but {result.best.decay}." if result.best.decay else "."))
    unit = entry.scale.unit if has_value else ""
    said = f"{verb} {entry.candidate}: {entry.finding} {unit}".rstrip() + "."
    return Outcome(said, notes + result.notes, record=entry.record)


@pages.post("/bench/fit")
def fit() -> ResponseReturnValue:
    """Show the line through a raw assay while it is being typed. Nothing is stored."""
    typed = {name: text(name) for name in RAW} | {"calibration": _calibration()}
    try:
        return render_template("fit.html", fit=pending_work.trial(site.campaign().transactions, Raw(**typed)))
    except LabError as error:
        return render_template("fit.html", fit=None, error=error)


@pages.get("/history")
def history() -> ResponseReturnValue:
    """List every change, newest first, or those that match a search."""
    search = text("q").casefold()
    changes = audit(site.campaign().transactions.read()).entries
    rows = [
        change
        for change in reversed(changes)
        if search in f"{change.who} {change.action} {change.what}".casefold()
    ]
    page, last = forms.paged(len(rows), PAGE)
    return render_template("history.html", rows=rows[(page - 1) * PAGE : page * PAGE], page=page, last=last)


@pages.get("/record/<int:number>")
def record(number: int) -> ResponseReturnValue:
    """Show one record with its earlier versions, and the forms that correct it."""
    found, changes = pending_work.record(site.campaign().transactions.read(), number)
    assay = found.measured.assay
    return render_template("record.html", entry=found, changes=changes, fit=assay and pending_work.fit(assay))


@pages.post("/record/<int:number>/confirm")
def confirm(number: int) -> ResponseReturnValue:
    """Accept a value that looks like a slip."""

    def step(campaign: Campaign) -> Outcome:
        result = campaign.confirm(record=number, version=forms.whole("version")).typed
        (confirmed,) = result.confirmed
        return Outcome(f"Confirmed {confirmed.candidate}: {confirmed.finding}.", result.notes)

    return forms.submit(step, url_for("progress.show"), lambda: record(number))


@pages.post("/record/<int:number>")
def correct(number: int) -> ResponseReturnValue:
    """Amend or retract a record, unless someone has changed it since it was shown."""

    def step(campaign: Campaign) -> Outcome:
        version = forms.whole("version") or 0
        reason = text("reason")
        if text("form") == "retract":
            (gone,) = campaign.retract(record=number, reason=reason, version=version).typed.retracted
            return Outcome(f"Retracted {gone.candidate}: {gone.finding}.")
        campaign.transactions.asks = True
        amended = campaign.amend(
            None,
            given("value"),
            record=number,
            reason=reason,
            version=version,
            move_to=given("move_to"),
            sample=request.form.get("sample"),
            note=request.form.get("note"),
            cycle=forms.whole("cycle"),
            recipe=given("recipe"),
            pxrd=given("pxrd"),
            confirm=bool(text("confirm")),
            plain_note=bool(text("plain_note")),
            **forms.conditions(),
        ).typed
        return _stored(amended, "Corrected")._replace(record=None)

    return forms.submit(step, url_for("bench.record", number=number), lambda: record(number), "value")
