"""The history of changes, and correcting a record."""

from flask import Blueprint, render_template, request, url_for
from flask.typing import ResponseReturnValue

from coflab.campaign import Campaign
from coflab.loop.records.history import audit
from coflab.loop.search import pending_work
from coflab.web import forms, site
from coflab.web.forms import given, text
from coflab.web.pages.entry import stored
from coflab.web.site import Outcome

pages = Blueprint("records", __name__)
PAGE = 48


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
        return stored(amended, "Corrected")._replace(record=None)

    return forms.submit(step, url_for("records.record", number=number), lambda: record(number), "value")
