"""The bench: what is pending and whose it is, entering results, and correcting them."""

from io import BytesIO
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from flask import Blueprint, render_template, request, send_file, url_for
from flask.typing import ResponseReturnValue

from coflab.errors import LabError
from coflab.loop.outputs.record_outputs import Recorded
from coflab.loop.records.history import audit
from coflab.loop.records.raw_readings import Raw
from coflab.loop.records.record import record_cycles
from coflab.loop.search import pending_work
from coflab.report.html import words
from coflab.session import Session
from coflab.sheets.values.outcomes import OUTCOMES
from coflab.web import forms, site
from coflab.web.forms import Outcome, given, text

pages = Blueprint("bench", __name__)
PAGE = 48
SCALE = "30 mg"
RAW = ("times", "made", "absorbance", "blank", "dilution", "calibration", "volume", "mass")


@pages.get("/bench")
def show() -> ResponseReturnValue:
    pending = pending_work.pending(site.lab().read())
    shown = [
        one for one in pending if not text("mine") or (one.owner or "").casefold() == site.user().casefold()
    ]
    page, last = forms.paged(len(shown), PAGE)
    rounds = sorted({one.proposed.round for one in pending if not one.task}, reverse=True)
    shown = shown[(page - 1) * PAGE : page * PAGE]
    return render_template("bench.html", work=shown, total=len(pending), rounds=rounds, page=page, last=last)


@pages.post("/bench/claim")
def claim() -> ResponseReturnValue:
    def step(lab: Session) -> Outcome:
        (one,) = lab.claim(text("id"), release=text("do") == "release", force=text("do") == "take")
        return Outcome(f"{one.candidate} is {'yours' if one.owner else 'free to claim'}.")

    return forms.submit(step, url_for("bench.show"), show)


@pages.post("/bench/cancel")
def cancel() -> ResponseReturnValue:
    def step(lab: Session) -> Outcome:
        return Outcome(f"Nothing is pending for {lab.cancel(text('id'))[0].candidate} any more.")

    return forms.submit(step, url_for("bench.show"), show)


@pages.get("/bench/sheet")
def sheet() -> ResponseReturnValue:
    from coflab.loop.bench.sheet_contents import bench_sheet

    lab, round, scale = site.lab(), forms.whole("round"), text("scale") or SCALE
    try:
        if text("as") == "page":
            return render_template("sheet.html", sheet=bench_sheet(lab.read(), round, scale))
        with TemporaryDirectory() as folder:
            written = lab.sheet(path := Path(folder) / "sheet.xlsx", round=round, scale=scale)
            return send_file(
                BytesIO(path.read_bytes()), as_attachment=True, download_name=f"round-{written.round}.xlsx"
            )
    except LabError as error:
        return forms.refuse(error, show, "scale")


@pages.get("/bench/entry")
def entry() -> ResponseReturnValue:
    lab, candidate, earlier = site.lab(), None, []
    snapshot = lab.read()
    if text("for"):
        candidate, earlier = (
            lab.pool.candidate(lab.pool.find(text("for"))),
            pending_work.entries(snapshot, text("for")),
        )
    pending = [one for one in pending_work.pending(snapshot) if one.proposed.candidate == candidate]
    asked = next((one for one in pending if one.task == forms.whole("task")), None)
    return render_template(
        "entry.html", candidate=candidate, asked=asked, earlier=earlier, standard=snapshot.standard,
        outcomes=OUTCOMES, curves=[*snapshot.calibrations],
        others=[one for one in lab.objectives().objectives[1:] if not one.known],
    )  # fmt: skip


@pages.post("/bench/entry")
def enter() -> ResponseReturnValue:
    kind = text("kind")

    def step(lab: Session) -> Outcome:
        lab.asks, confirm = True, bool(text("confirm"))
        id, about = text("id"), {name: text(name) for name in ("recipe", "sample", "note")}
        if kind == "failure":
            return _stored(lab.fail(id, outcome=given("outcome"), mishap=None, **about))
        if kind == "cycles":
            recorded = record_cycles(
                lab, id, text("cycles"), sample=about["sample"], note=about["note"],
                plain_note=bool(text("plain_note")), confirm=confirm, **forms.conditions(),
            )  # fmt: skip
            return _stored(recorded)
        value = {"value": given("value"), "limit": given("limit") and f"<{text('limit').lstrip('<')}"}.get(
            kind
        )
        also = {
            name.removeprefix("also:"): typed
            for name in request.form
            if name.startswith("also:") and (typed := text(name))
        }
        if text("property") or text("property_value"):
            also[text("property")] = text("property_value")
        raw = {name: given(name) for name in RAW if name != "calibration"} if kind == "raw" else {}
        more: dict[str, Any] = {**about, **raw, **forms.conditions()}
        return _stored(
            lab.record(
                id, value, also=also, pxrd=text("pxrd"), cycle=forms.whole("cycle") or 1,
                replicate=bool(text("replicate")), plain_note=bool(text("plain_note")), confirm=confirm,
                calibration=text("calibration") * bool(raw.get("absorbance")), **more,
            )
        )  # fmt: skip

    return forms.submit(
        step, url_for("bench.show"), entry, {"raw": "made", "failure": "outcome"}.get(kind, kind)
    )


def _stored(result: Recorded, verb: str = "Recorded") -> Outcome:
    entry, notes = (
        result.entry,
        [
            f"{f'Cycle {one.measured.cycle}' if one.measured.cycle > 1 else 'Also'}: {one.finding}."
            for one in result.also
        ],
    )
    unit = f" {entry.scale.unit}" * (entry.measured.value is not None)
    if entry.prediction.predicted is not None:
        notes.append(f"It was predicted at {words.expected(entry.prediction)}.")
    is_ranked = entry.standard and entry.measured.slip != "held"
    if result.best and result.best.candidate == entry.candidate and is_ranked and unit:
        notes.append("It is the best so far" + (f", but {result.best.decay}." if result.best.decay else "."))
    return Outcome(
        f"{verb} {entry.candidate}: {entry.finding}{unit}".rstrip() + ".", notes + result.notes, entry.record
    )


@pages.post("/bench/fit")
def fit() -> ResponseReturnValue:
    """The line through a raw assay as it is typed. Nothing is stored."""
    typed = {name: text(name) for name in RAW} | {
        "calibration": text("calibration") * bool(text("absorbance"))
    }
    try:
        return render_template("fit.html", fit=pending_work.trial(site.lab(), Raw(**typed)))
    except LabError as error:
        return render_template("fit.html", fit=None, error=error)


@pages.get("/history")
def history() -> ResponseReturnValue:
    wanted = text("q").casefold()
    rows = [
        one
        for one in reversed(audit(site.lab().read()).entries)
        if wanted in f"{one.who} {one.action} {one.what}".casefold()
    ]
    page, last = forms.paged(len(rows), PAGE)
    return render_template("history.html", rows=rows[(page - 1) * PAGE : page * PAGE], page=page, last=last)


@pages.get("/record/<int:number>")
def record(number: int) -> ResponseReturnValue:
    found, changes = pending_work.record(site.lab().read(), number)
    assay = found.measured.assay
    return render_template("record.html", entry=found, changes=changes, fit=assay and pending_work.fit(assay))


@pages.post("/record/<int:number>/confirm")
def confirm(number: int) -> ResponseReturnValue:
    def step(lab: Session) -> Outcome:
        result = lab.confirm(record=number, version=forms.whole("version"))
        (confirmed,) = result.confirmed
        return Outcome(f"Confirmed {confirmed.candidate}: {confirmed.finding}.", result.notes)

    return forms.submit(step, url_for("progress.show"), lambda: record(number))


@pages.post("/record/<int:number>")
def correct(number: int) -> ResponseReturnValue:
    def step(lab: Session) -> Outcome:
        version, reason = forms.whole("version") or 0, text("reason")
        if text("form") == "retract":
            (gone,) = lab.retract(record=number, reason=reason, version=version).retracted
            return Outcome(f"Retracted {gone.candidate}: {gone.finding}.")
        lab.asks = True
        amended = lab.amend(
            None, given("value"), record=number, reason=reason, version=version, move_to=given("move_to"),
            sample=request.form.get("sample"), note=request.form.get("note"), cycle=forms.whole("cycle"),
            recipe=given("recipe"), pxrd=given("pxrd"), confirm=bool(text("confirm")),
            plain_note=bool(text("plain_note")), **forms.conditions(),
        )  # fmt: skip
        return _stored(amended, "Corrected")._replace(record=None)

    return forms.submit(step, url_for("bench.record", number=number), lambda: record(number), "value")
