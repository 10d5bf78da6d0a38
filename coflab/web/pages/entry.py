"""Entering a result: a value, a limit, a raw assay, a recycling run or a failure."""

from typing import Any

from flask import Blueprint, render_template, request, url_for
from flask.typing import ResponseReturnValue

from coflab.campaign import Campaign
from coflab.errors import LabError
from coflab.loop.outputs.record_outputs import Recorded
from coflab.loop.records.raw_readings import Raw, fit_of, read_reading
from coflab.loop.search import pending_work
from coflab.report import words
from coflab.report.headline_phrases import on_candidate
from coflab.sheets.values.outcomes import OUTCOMES
from coflab.web import fit_ticks, forms, site
from coflab.web.forms import given, text
from coflab.web.site import Outcome

pages = Blueprint("entry", __name__)
RAW = ("times", "made", "absorbance", "blank", "dilution", "calibration", "volume", "mass")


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
            return stored(_record_failure(campaign))
        if kind == "cycles":
            return stored(_record_cycles(campaign))
        return stored(_record_measurement(campaign, kind))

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
        raw["leave_out"] = fit_ticks.chosen()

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


def stored(result: Recorded, verb: str = "Recorded") -> Outcome:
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
    if is_ranked and (said := on_candidate(result.headline, entry.scale.problem, entry.candidate)):
        notes.append(said)
    unit = entry.scale.unit if has_value else ""
    said = f"{verb} {entry.candidate}: {entry.finding} {unit}".rstrip() + "."
    return Outcome(said, notes + result.notes, record=entry.record)


@pages.post("/bench/fit")
def fit() -> ResponseReturnValue:
    """Show the line through a raw assay while it is being typed. Nothing is stored."""
    typed = {name: text(name) for name in RAW} | {"calibration": _calibration()}
    try:
        reading = read_reading(site.campaign().transactions, None, Raw(**typed, leave_out=fit_ticks.chosen()))
        return render_template("fit.html", fit=fit_of(reading))
    except LabError as error:
        return render_template("fit.html", fit=None, error=error)
