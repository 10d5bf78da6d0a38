"""Entering a result: a value, a limit, a raw assay, a recycling run or a failure."""

from typing import Any

from flask import Blueprint, abort, g, render_template, request, url_for
from flask.typing import ResponseReturnValue

from coflab.campaign import Campaign
from coflab.domain.recipes import CRYSTALLINE, GRADES
from coflab.domain.spelling import quoted
from coflab.errors import LabError
from coflab.loop.browse import look_ups
from coflab.loop.outputs.model_outputs import Work
from coflab.loop.outputs.record_outputs import Entry, Recorded
from coflab.loop.records.raw_readings import Raw, fit_of, read_reading
from coflab.loop.state.snapshot import Snapshot
from coflab.report import words
from coflab.report.round_phrases import on_candidate
from coflab.sheets.values.outcomes import OUTCOMES
from coflab.web import forms, record_editor, site
from coflab.web.forms import given, text
from coflab.web.site import Outcome

pages = Blueprint("entry", __name__)
RAW = ("times", "made", "absorbance", "blank", "dilution", "calibration", "volume", "mass")
# Each kind of result is a tab of the form. These are their own fields, with the words for each.
TABS = {
    "value": {"value": "the value"},
    "limit": {"limit": "the detection limit"},
    "raw": {
        "times": "the times",
        "made": "the concentrations",
        "absorbance": "the absorbances",
        "blank": "the blank",
        "dilution": "the dilution",
        "volume": "the volume",
        "mass": "the catalyst mass",
    },
    "cycles": {"cycles": "the cycles"},
    "failure": {"outcome": "the failure"},
}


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
        earlier = look_ups.live_entries(snapshot, text("for"))
    asked = _asked_for(snapshot)
    others = [objective for objective in campaign.objectives_typed().objectives[1:] if not objective.known]
    out_of_sight = ""
    if forms.refused("entry"):
        out_of_sight = _out_of_sight(asked)
    return render_template(
        "entry.html",
        candidate=candidate,
        asked=asked,
        earlier=earlier,
        standard=snapshot.standard,
        outcomes=OUTCOMES,
        curves=list(snapshot.calibrations),
        others=others,
        out_of_sight=out_of_sight,
    )


def _asked_for(snapshot: Snapshot) -> Work | None:
    """Return the pending work that the form was opened for, if any."""
    if not text("for"):
        return None
    wanted = snapshot.pool.find(text("for")), forms.whole("task")
    pending = look_ups.pending_work(snapshot)
    return next((work for work in pending if (work.proposed.number, work.task) == wanted), None)


def _hidden_by(kind: str) -> dict[str, str]:
    """Return the fields of other kinds of result, which this tab hides, with the words for each."""
    hidden: dict[str, str] = {}
    for tab, fields in TABS.items():
        if tab != kind:
            hidden |= fields
    if kind in ("cycles", "failure"):
        hidden["cycle"] = "the cycle"
    return hidden


def _out_of_sight(asked: Work | None) -> str:
    """List what was typed into fields that the chosen tab hides, and that would therefore not be stored."""
    kind = text("kind")
    hidden = _hidden_by(kind)
    if kind == "failure":
        hidden |= {name: name.removeprefix("also:") for name in request.form if name.startswith("also:")}
        hidden |= {"property": "the property", "property_value": "the property’s value"}
        if text("pxrd") != text("outcome"):
            hidden["pxrd"] = "the PXRD"
        planned = asked.conditions if asked else {}  # The form filled these in by itself.
        changed = [name for name in forms.CONDITIONS if text(name) != str(planned.get(name, ""))]
        hidden |= {name: forms.in_words(name) for name in changed}
    return ", ".join(f"{label} {quoted(text(name))}" for name, label in hidden.items() if text(name))


@pages.post("/bench/entry")
def enter() -> ResponseReturnValue:
    """Store what was entered: a value, a detection limit, a raw assay, a recycling run or a failure."""
    kind = text("kind")
    if kind not in TABS:
        abort(400)

    def step(campaign: Campaign) -> Outcome:
        campaign.transactions.asks = True
        _check_tab(campaign, kind)
        if kind == "failure":
            return stored(_record_failure(campaign))
        if kind == "cycles":
            return stored(_record_cycles(campaign))
        return stored(_record_measurement(campaign, kind))

    main_field = {"raw": "made", "failure": "outcome"}.get(kind, kind)
    then = url_for("bench.show")
    if kind == "failure" or text("pxrd") in GRADES[:CRYSTALLINE]:  # The bench then offers other recipes.
        then = url_for("bench.show", failed=text("id"))

    def again() -> ResponseReturnValue:
        if g.refused.field in _hidden_by(kind):  # No one would see the refusal there.
            g.refused = g.refused._replace(field=main_field)
        return entry()

    return forms.submit(step, then, again, main_field)


def _check_tab(campaign: Campaign, kind: str) -> None:
    """Refuse a form whose chosen tab is empty, and ask before dropping what was typed under another."""
    hidden = _out_of_sight(_asked_for(campaign.transactions.read()))
    # The tick repeats the list, so it is no answer once the list has changed.
    if hidden and text("drop") != hidden:
        raise forms.FormQuestion(
            f"Only the chosen kind of result is stored, and you also gave {hidden}.",
            "Choose the kind that you mean, or tick the box below to store this one alone.",
        )
    if kind == "failure" and not text("outcome"):
        raise LabError("Nothing says what happened.", "Choose it from the menu.")
    if kind == "limit" and not text("limit"):
        raise LabError("There is no limit.", "Type the lowest value that you could have detected.")
    if kind == "raw" and not (text("times") or text("made") or text("absorbance")):
        raise LabError("There are no readings.", "Type or paste the times, and a reading for each.")


def _record_failure(campaign: Campaign) -> Recorded:
    return campaign.fail(
        text("id"), outcome=given("outcome"), recipe=text("recipe"), sample=text("sample"), note=text("note")
    ).typed


def _record_cycles(campaign: Campaign) -> Recorded:
    return campaign.record_cycles(
        text("id"),
        text("cycles"),
        also=_properties(),
        recipe=text("recipe"),
        pxrd=text("pxrd"),
        replicate=bool(text("replicate")),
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
    elif kind == "limit":
        value = f"<{text('limit').lstrip('<≤= ')}"
    elif kind == "raw":
        raw = {name: given(name) for name in RAW} | {"calibration": _calibration()}
        raw["leave_out"] = record_editor.readings_to_leave_out()

    return campaign.record(
        text("id"),
        value,
        also=_properties(),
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


def _properties() -> dict[str, str]:
    """Return the other properties that were typed, by name."""
    also = {
        name.removeprefix("also:"): text(name)
        for name in request.form
        if name.startswith("also:") and text(name)
    }
    if text("property") or text("property_value"):
        also[text("property")] = text("property_value")
    return also


def _calibration() -> str:
    """Return the chosen calibration curve, which only counts if absorbances were entered."""
    if not text("absorbance"):
        return ""
    return text("calibration")


def _retained(entry: Entry) -> list[str]:
    """Say how much of its rate was kept in the recycling run that this record is part of, if any."""
    if entry.origin or not entry.candidate.id:
        return []
    snapshot = site.campaign().transactions.read()
    return [
        f"It kept {retention.last.bound or ''}{words.estimate(retention.percent)}% of its rate by cycle "
        f"{retention.last.cycle}."
        for retention in snapshot.retentions(snapshot.pool.find(entry.candidate.id))
        if any(run.number == entry.record for run in retention.runs)
    ]


def stored(result: Recorded, verb: str = "Recorded") -> Outcome:
    """Put a stored record into words, for the page that follows."""
    entry = result.entry
    notes = [f"Also: {other.finding}." for other in result.also if other.measured.cycle == 1]
    if later := [other.finding for other in result.also if other.measured.cycle > 1]:
        notes.append(f"Later cycles: {'; '.join(later)}.")
    notes += _retained(entry)
    if entry.measured.bound:
        notes.append("That is a limit: the true value lies somewhere below it.")
    if entry.setback and not entry.setback.chemical:
        notes.append("The chemistry was not at fault, so it can be proposed again.")
    if entry.prediction.predicted is not None:
        notes.append(f"It was predicted at {words.expected(entry.prediction)}.")
    has_value = entry.measured.value is not None
    is_ranked = has_value and entry.standard and entry.measured.slip != "held"
    if is_ranked and (said := on_candidate(result.headline, entry.scale.problem, entry.candidate)):
        notes.append(said)
    said = f"{verb} {entry.candidate}: {entry.finding}"
    if has_value:
        said += f" {entry.scale.unit}"
    return Outcome(f"{said.rstrip()}.", notes + result.notes, record=entry.record)


@pages.post("/bench/fit")
def fit() -> ResponseReturnValue:
    """Show the line through a raw assay while it is being typed. Nothing is stored."""
    typed = {name: text(name) for name in RAW} | {"calibration": _calibration()}
    try:
        reading = read_reading(
            site.campaign().transactions, None, Raw(**typed, leave_out=record_editor.readings_to_leave_out())
        )
        return render_template("fit.html", fit=fit_of(reading))
    except LabError as error:
        return render_template("fit.html", fit=None, error=error)
