"""A sample's page: how it was made, all that was measured of it, and its history."""

from flask import Blueprint, g, render_template
from flask.typing import ResponseReturnValue

from coflab.domain.curves import SIGNALS
from coflab.domain.records import Sample
from coflab.loop.characterisation.patterns import stored_patterns
from coflab.loop.characterisation.spectra import stored_spectra
from coflab.loop.records.samples import is_same_sample, sample_records
from coflab.loop.state.snapshot import Snapshot
from coflab.sheets.values.outcomes import OUTCOMES
from coflab.web import forms, record_editor, site
from coflab.web.forms import text

pages = Blueprint("samples", __name__)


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
    return sample_page(snapshot, sample, number)


def sample_page(snapshot: Snapshot, sample: Sample, editing: int | None) -> str:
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
