"""The forms and pictures of a sample's powder patterns and UV-vis spectra, which are parts of its page."""

from collections.abc import Callable

from flask import Blueprint, Response, url_for
from flask.typing import ResponseReturnValue

from coflab.campaign import Campaign
from coflab.domain.records import Spectrum
from coflab.web import forms, record_editor, site
from coflab.web.forms import given, text
from coflab.web.pages.samples import show
from coflab.web.site import Outcome

scan_pages = Blueprint("scans", __name__)


def _submit(step: Callable[[Campaign], Outcome], part: str) -> ResponseReturnValue:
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

    return _submit(step, "pxrd")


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

    return _submit(step, "uvvis")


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
