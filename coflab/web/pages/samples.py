"""A sample's page, with its scans and the corrections of its records, and the history of changes."""

from collections.abc import Callable

from flask import Blueprint, Response, g, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue

from coflab.campaign import Campaign
from coflab.domain.curves import SIGNALS
from coflab.domain.records import Sample, Spectrum
from coflab.errors import LabError
from coflab.loop.characterisation.patterns import stored_patterns
from coflab.loop.characterisation.spectra import stored_spectra
from coflab.loop.records.corrections import EditConflict
from coflab.loop.records.history import search
from coflab.loop.records.samples import is_same_sample, sample_records
from coflab.loop.state.snapshot import Snapshot
from coflab.sheets.values.outcomes import OUTCOMES
from coflab.web import forms, record_editor, site
from coflab.web.forms import given, text
from coflab.web.pages.entry import stored
from coflab.web.site import Outcome

pages = Blueprint("samples", __name__)

scan_pages = Blueprint("scans", __name__)

record_pages = Blueprint("records", __name__)
PAGE = 48  # Rows of the history.


@pages.get("/sample")
def show() -> ResponseReturnValue:
    """Show the sample of candidate `id` that is called `sample`, with the forms for one `record` open."""
    snapshot = site.campaign().transactions.read()
    sample = Sample(snapshot.pool.find(text("id")), text("sample"))
    number = forms.whole("record")
    if number is not None:
        now = record_editor.latest(snapshot, number).sample
        if not is_same_sample(now, sample):  # The record has been moved since the link was drawn.
            sample = now
    return _sample_page(snapshot, sample, number)


def _sample_page(snapshot: Snapshot, sample: Sample, editing: int | None) -> str:
    """Draw a sample's page, with the forms for the record that is being edited, if one is."""
    transactions = site.campaign().transactions
    patterns = stored_patterns(transactions, snapshot, sample)
    spectra = stored_spectra(transactions, snapshot, sample)
    g.standing_notes = {
        note for readings in (patterns, spectra) for reading in readings for note in reading.notes
    }
    records = sample_records(snapshot, sample)
    editor = None
    if editing is not None:
        editor = record_editor.editor(snapshot, editing)
    return render_template(
        "sample.html",
        sample=records,
        editor=editor,
        patterns=patterns,
        spectra=spectra,
        signals=list(SIGNALS),
        outcomes=OUTCOMES,
        curves=list(snapshot.calibrations),
    )


def _submit_scan(step: Callable[[Campaign], Outcome], part: str) -> ResponseReturnValue:
    """Carry out a form, and come back to the `part` of its sample's page that it is in."""
    return forms.submit(step, url_for("samples.show", id=text("id"), sample=text("sample"), part=part), show)


@scan_pages.post("/sample/pxrd")
def pattern() -> ResponseReturnValue:
    """Keep a dropped pattern, or give a stored one its wavelength or its verdict."""

    def step(campaign: Campaign) -> Outcome:
        number = forms.whole("scan")
        file = verdict = None
        if number is None:
            _, file = forms.upload()
        if text("form").startswith("verdict"):
            verdict = text("verdict")
        reading = campaign.pxrd(
            text("id"),
            file,
            sample=text("sample"),
            record=number,
            wavelength=given("wavelength"),
            column=given("column"),
            verdict=verdict,
        ).typed
        filed = reading.filed
        if text("verdict"):
            return Outcome(f"Recorded {filed.candidate}: {filed.confirmed}.", reading.notes)
        return Outcome(f"Kept {filed.file}. The suggested verdict is: {reading.verdict}.", reading.notes)

    return _submit_scan(step, "pxrd")


@scan_pages.post("/sample/uvvis")
def spectrum() -> ResponseReturnValue:
    """Keep a dropped spectrum, or fit a stored one again, or record its gap."""

    def step(campaign: Campaign) -> Outcome:
        number = forms.whole("scan")
        file = fit_range = None
        if number is None:
            _, file = forms.upload()
        else:
            fit_range = text("fit")
        reading = campaign.uvvis(
            text("id"),
            file,
            sample=text("sample"),
            record=number,
            transition=given("transition"),
            fit=fit_range,
            signal=given("signal"),
            column=given("column"),
            confirm=bool(text("confirm")),
        ).typed
        filed = reading.filed
        if text("confirm"):
            return Outcome(f"Recorded {filed.candidate}: {filed.confirmed}.", reading.notes)
        if reading.gap is None:
            found = "no gap"
        else:
            found = f"a gap of {reading.gap:.2f} eV, which is yours to confirm"
        return Outcome(f"Kept {filed.file}. Its Tauc plot gives {found}.", reading.notes)

    return _submit_scan(step, "uvvis")


@scan_pages.get("/scan/<int:number>.svg")
def picture(number: int) -> Response:
    """Draw a pattern over its simulated ones, or a spectrum's Tauc plot."""
    from coflab.report.characterisation_figures import image

    campaign = site.campaign()
    snapshot = campaign.transactions.read()
    scan = record_editor.latest(snapshot, number)
    # A version of a record holds all that its picture needs, until a restore gives its id to another COF.
    key = campaign.path, site.restore_mark(), scan
    pictures = site.served().pictures
    if not (drawn := pictures.get(key)):
        id = snapshot.pool.subject(scan.sample).label
        if isinstance(scan, Spectrum):
            drawn = image(campaign.uvvis(id, record=number).typed, "svg")
        else:
            drawn = image(campaign.pxrd(id, record=number).typed, "svg")
        pictures.put(key, lambda: drawn)
    return Response(drawn, mimetype="image/svg+xml")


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
        return _sample_page(snapshot, sample, editing)
    id = snapshot.pool.label(sample.candidate)
    sent = forms.given("sent")  # Without it, the browser would keep the draft of what was just stored.
    return redirect(
        url_for(
            "samples.show", id=id, sample=sample.name, record=editing, done=done, sent=sent, _anchor=anchor
        )
    )


def _record_again(number: int) -> ResponseReturnValue:
    """Draw a record's forms again, after one was refused."""
    snapshot = site.campaign().transactions.read()
    return _sample_page(snapshot, record_editor.latest(snapshot, number).sample, number)


@record_pages.post("/record/<int:number>/confirm")
def confirm(number: int) -> ResponseReturnValue:
    """Accept a value that looks like a slip."""

    def step(campaign: Campaign) -> Outcome:
        result = campaign.confirm(record=number, version=forms.whole("version")).typed
        (confirmed,) = result.confirmed
        return Outcome(f"Confirmed {confirmed.candidate}: {confirmed.finding}.", result.notes)

    return forms.submit(step, url_for("progress.show"), lambda: _record_again(number))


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

    return forms.submit(step, url_for("records.record", number=number), lambda: _record_again(number))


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

    return forms.submit(step, url_for("records.record", number=number), lambda: _record_again(number))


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
