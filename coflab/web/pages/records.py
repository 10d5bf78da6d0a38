"""The history of changes, and correcting a record."""

from flask import Blueprint, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue

from coflab.campaign import Campaign
from coflab.errors import LabError
from coflab.loop.records.corrections import EditConflict
from coflab.loop.records.history import search
from coflab.web import forms, record_editor, site
from coflab.web.forms import text
from coflab.web.pages.entry import stored
from coflab.web.pages.samples import sample_page
from coflab.web.site import Outcome

record_pages = Blueprint("records", __name__)
PAGE = 48


@record_pages.get("/history")
def history() -> ResponseReturnValue:
    """List every change, newest first, or those that match a search."""
    rows = search(site.campaign().transactions.read(), text("q"))
    page, last = forms.paged(len(rows), PAGE)
    return render_template("history.html", rows=rows[(page - 1) * PAGE : page * PAGE], page=page, last=last)


@record_pages.get("/record/<int:number>")
def record(number: int) -> ResponseReturnValue:
    """Lead to the page of a record's sample, with its forms open unless one has just been sent."""
    snapshot = site.campaign().transactions.read()
    sample = record_editor.latest(snapshot, number).sample
    done = forms.given("done")
    editing = anchor = None
    if not done:
        editing = number
        anchor = f"record-{number}"
    # A blank, a reference catalyst and another lab's sample have no address but that of their records.
    if sample.source or not sample.candidate:
        return sample_page(snapshot, sample, editing)
    id = snapshot.pool.label(sample.candidate)
    sent = forms.given("sent")  # Without it, the browser would keep the draft of what was just stored.
    return redirect(
        url_for(
            "samples.show", id=id, sample=sample.name, record=editing, done=done, sent=sent, _anchor=anchor
        )
    )


def _again(number: int) -> ResponseReturnValue:
    """Draw a record's forms again, after one was refused."""
    snapshot = site.campaign().transactions.read()
    return sample_page(snapshot, record_editor.latest(snapshot, number).sample, number)


@record_pages.post("/record/<int:number>/confirm")
def confirm(number: int) -> ResponseReturnValue:
    """Accept a value that looks like a slip."""

    def step(campaign: Campaign) -> Outcome:
        result = campaign.confirm(record=number, version=forms.whole("version")).typed
        (confirmed,) = result.confirmed
        return Outcome(f"Confirmed {confirmed.candidate}: {confirmed.finding}.", result.notes)

    return forms.submit(step, url_for("progress.show"), lambda: _again(number))


@record_pages.post("/record/<int:number>")
def correct(number: int) -> ResponseReturnValue:
    """Change the fields of a record that were changed in its form, and no others."""

    def step(campaign: Campaign) -> Outcome:
        snapshot = campaign.transactions.read()
        changes = record_editor.changed(snapshot, record_editor.seen_version(snapshot, number))
        if not (changes or text("restore")):
            return Outcome(f"Record {number} stays as it was.")
        campaign.transactions.asks = True
        try:
            amended = campaign.amend(
                record=number,
                reason=text("reason"),
                version=forms.whole("version"),
                whole_sample=bool(text("whole_sample")),
                restore=bool(text("restore")),
                confirm=bool(text("confirm")),
                plain_note=bool(text("plain_note")),
                **record_editor.as_arguments(changes),
            ).typed
        except EditConflict as conflict:
            raise EditConflict(
                conflict.cause, "What you typed is still in the form.", conflict.clashes
            ) from None
        verb = "Corrected"
        if text("restore"):
            verb = "Brought back"
        return stored(amended, verb)._replace(record=None)

    return forms.submit(step, url_for("records.record", number=number), lambda: _again(number))


@record_pages.post("/record/<int:number>/retract")
def retract(number: int) -> ResponseReturnValue:
    """Retract a record and whatever was ticked to go with it, unless someone has changed it meanwhile."""

    def step(campaign: Campaign) -> Outcome:
        result = campaign.retract(
            record=number,
            reason=text("reason"),
            along=request.form.getlist("along"),
            version=forms.whole("version") or 0,
        ).typed
        gone = result.retracted[0]
        notes = [f"With it went: {found.what}." for found in result.along]
        return Outcome(f"Retracted {gone.candidate}: {gone.finding}.", notes + result.notes)

    return forms.submit(step, url_for("records.record", number=number), lambda: _again(number))


@record_pages.post("/record/<int:number>/fit")
def fit(number: int) -> ResponseReturnValue:
    """Show the line through a raw assay while it is being corrected. Nothing is stored."""
    snapshot = site.campaign().transactions.read()
    try:
        seen = record_editor.seen_version(snapshot, number)
        found = record_editor.trial(snapshot, seen, record_editor.changed(snapshot, seen))
    except LabError as error:
        return render_template("fit.html", fit=None, error=error)
    return render_template("fit.html", fit=found)
