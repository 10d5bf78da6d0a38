"""The next batch: previewed within limits, adjusted pick by pick, and then accepted."""

from dataclasses import replace

from flask import Blueprint, render_template, request, url_for
from flask.typing import ResponseReturnValue

from coflab.errors import Conflict, LabError
from coflab.loop.options import Settings
from coflab.session import Session
from coflab.web import forms, site
from coflab.web.forms import Outcome
from coflab.wording import counted

pages = Blueprint("batch", __name__)
ASSAYS = 6


def _settings() -> Settings:
    asked = forms.whole("n")
    return Settings(
        Settings.n if asked is None else asked,
        dry_run=True,
        explore=forms.number("explore"),
        in_stock_only=bool(forms.text("in_stock_only")),
        max_new_monomers=forms.whole("max_new_monomers"),
        budget=forms.number("budget"),
        linkage=[one for one in request.values.getlist("linkage") if one] or None,
        novel_only=bool(forms.text("novel_only")),
        keep=request.values.getlist("keep") or None,
        without=request.values.getlist("without") or None,
    )


def _basis(lab: Session) -> str:
    """What must stay as it is for a preview to hold: ids that are not stored yet, or points from ranges."""
    return str(lab.revision if lab.pool.problem.ranges else lab.pool.size)


@pages.get("/batch")
def show() -> ResponseReturnValue:
    lab = site.lab()
    try:
        settings = _settings()
        basis, batch = forms.slow(repr(settings), lambda lab: (_basis(lab), lab.propose(settings)))
    except LabError as error:
        return forms.refuse(error, lambda: render_template("batch.html", batch=None), form="limits")
    picks = [*batch.batch]
    if (
        place := request.args.get("place", type=int)
    ) is not None:  # A new pick takes the swapped one's place.
        picks.insert(min(abs(place), len(picks)), picks.pop())
    return render_template(
        "batch.html", batch=batch, picks=picks, basis=basis, is_library=lab.pool.is_library
    )


@pages.post("/batch")
def accept() -> ResponseReturnValue:
    """Just what was shown, whatever has been recorded since."""

    def step(lab: Session) -> Outcome:
        settings, shown = replace(_settings(), dry_run=False), request.form.getlist("shown")
        if forms.text("basis") != _basis(lab):
            raise Conflict("The campaign has changed since this batch was chosen.", "Preview it again.")
        if not lab.pool.problem.ranges:
            settings = replace(settings, n=len(shown), keep=shown, without=None)
        opened = lab.propose(settings)
        return Outcome(f"Round {opened.round} is open, with {len(opened.batch)} to make.")

    return forms.submit(step, url_for("bench.show"), lambda: render_template("batch.html", batch=None))


@pages.get("/batch/assays")
def assays() -> ResponseReturnValue:
    try:
        asked = forms.whole("assays")
        settings = Settings(assays=ASSAYS if asked is None else asked, dry_run=True)
        revision, found = forms.slow(repr(settings), lambda lab: (lab.revision, lab.assays(settings)))
    except LabError as error:
        return forms.refuse(error, lambda: render_template("assays.html", found=None), form="limits")
    return render_template("assays.html", found=found, revision=revision, asked=settings.assays)


@pages.post("/batch/assays")
def accept_assays() -> ResponseReturnValue:
    def step(lab: Session) -> Outcome:
        if forms.whole("revision") != lab.revision:
            raise Conflict("The campaign has changed since these were chosen.", "Look at them again.")
        stored = lab.assays(Settings(assays=forms.whole("assays") or ASSAYS))
        return Outcome(f"{counted(len(stored.assays), 'assay')} went to the bench.")

    return forms.submit(step, url_for("bench.show"), lambda: render_template("assays.html", found=None))
