"""The next batch: previewed within limits, adjusted pick by pick, and then accepted."""

from dataclasses import replace

from flask import Blueprint, render_template, request, url_for
from flask.typing import ResponseReturnValue

from coflab.campaign import Campaign
from coflab.errors import Conflict, LabError
from coflab.loop.round_settings import Settings
from coflab.web import forms, site
from coflab.web.site import Outcome
from coflab.wording import counted

pages = Blueprint("batch", __name__)
ASSAYS = 6


def _settings() -> Settings:
    asked = forms.whole("n")
    return Settings(
        n=Settings.n if asked is None else asked,
        dry_run=True,
        explore=forms.number("explore"),
        in_stock_only=bool(forms.text("in_stock_only")),
        max_new_monomers=forms.whole("max_new_monomers"),
        budget=forms.number("budget"),
        linkage=[name for name in request.values.getlist("linkage") if name] or None,
        novel_only=bool(forms.text("novel_only")),
        keep=request.values.getlist("keep") or None,
        without=request.values.getlist("without") or None,
    )


def _basis(campaign: Campaign) -> str:
    """Return a token that changes when a preview can no longer be accepted.

    A preview may hold ids that are not stored yet, which depend on the pool's size, or points drawn from
    ranges, which depend on the whole campaign.
    """
    pool = campaign.transactions.pool
    return str(campaign.transactions.revision if pool.problem.ranges else pool.size)


@pages.get("/batch")
def show() -> ResponseReturnValue:
    """Preview the next batch within the limits that were given. Nothing is stored."""
    campaign = site.campaign()
    try:
        settings = _settings()
        basis, batch = forms.slow(
            repr(settings), lambda campaign: (_basis(campaign), campaign.propose_typed(settings))
        )
    except LabError as error:
        return forms.refuse(error, lambda: render_template("batch.html", batch=None), form="limits")
    picks = [*batch.batch]
    place = request.args.get("place", type=int)
    if place is not None:  # A new pick takes the place of the one that was swapped out.
        picks.insert(min(abs(place), len(picks)), picks.pop())
    return render_template(
        "batch.html", batch=batch, picks=picks, basis=basis, is_library=campaign.transactions.pool.is_library
    )


@pages.post("/batch")
def accept() -> ResponseReturnValue:
    """Open a round with exactly the batch that was shown, whatever has been recorded since."""

    def step(campaign: Campaign) -> Outcome:
        settings = replace(_settings(), dry_run=False)
        shown = request.form.getlist("shown")
        if forms.text("basis") != _basis(campaign):
            raise Conflict("The campaign has changed since this batch was chosen.", "Preview it again.")
        if not campaign.transactions.pool.problem.ranges:
            settings = replace(settings, n=len(shown), keep=shown, without=None)
        opened = campaign.propose_typed(settings)
        return Outcome(f"Round {opened.round} is open, with {len(opened.batch)} to make.")

    return forms.submit(step, url_for("bench.show"), lambda: render_template("batch.html", batch=None))


@pages.get("/batch/assays")
def assays() -> ResponseReturnValue:
    """Preview assays of powders that exist already. Nothing is stored."""
    try:
        asked = forms.whole("assays")
        settings = Settings(assays=ASSAYS if asked is None else asked, dry_run=True)
        revision, found = forms.slow(
            repr(settings),
            lambda campaign: (campaign.transactions.revision, campaign.propose_assays_typed(settings)),
        )
    except LabError as error:
        return forms.refuse(error, lambda: render_template("assays.html", found=None), form="limits")
    return render_template("assays.html", found=found, revision=revision, asked=settings.assays)


@pages.post("/batch/assays")
def accept_assays() -> ResponseReturnValue:
    """Store the assays that were shown, unless the campaign has changed since."""

    def step(campaign: Campaign) -> Outcome:
        if forms.whole("revision") != campaign.transactions.revision:
            raise Conflict("The campaign has changed since these were chosen.", "Look at them again.")
        stored = campaign.propose_assays_typed(Settings(assays=forms.whole("assays") or ASSAYS))
        return Outcome(f"{counted(len(stored.assays), 'assay')} went to the bench.")

    return forms.submit(step, url_for("bench.show"), lambda: render_template("assays.html", found=None))
