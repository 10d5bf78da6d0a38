"""The next batch: previewed within limits, adjusted pick by pick, and then accepted.

The whole draft is in the page's address, so it outlives a reload, Back and a restart of the server:

- `keep` are the picks that stay for now, and `pin` those that also stay when the limits change,
- `without` are those that were swapped out, and `place` is where the last of them stood,
- `refused` is the code of a preview that came too late to be accepted.

Each pick goes by its id, or by its structure if its id is not stored yet. Quick tests are chosen around the
full experiments, so they are neither pinned nor swapped. A draft of assays has only `keep` and `refused`.
"""

from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple
from urllib.parse import urlencode

from flask import Blueprint, Response, abort, g, make_response, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue

from coflab.campaign import Campaign
from coflab.errors import LabError
from coflab.loop.outputs.batch_outputs import Batch, Chosen
from coflab.loop.propose import drafts
from coflab.loop.round_settings import BATCH_SIZE, Settings
from coflab.report import round_phrases
from coflab.web import forms, site
from coflab.web.site import Outcome
from coflab.wording import counted

pages = Blueprint("batch", __name__)
ASSAYS = 6


class Preview(NamedTuple):
    """A batch, with what has become of the picks that it was asked to keep."""

    batch: Batch
    kept: dict[str, str]  # The key of each one that stayed, by its key in the address.
    lapsed: list[str]  # A note on each one that can no longer be proposed.


class Card(NamedTuple):
    """One pick, as the page shows it."""

    chosen: Chosen
    key: str  # Its id, or its structure if that id is not stored yet.
    is_pinned: bool


@pages.app_template_filter()
def full_name(smiles: str) -> str:
    """Return the full name of the campaign's monomer with this SMILES, or "" if it has none."""
    if "full_names" not in g:
        g.full_names = {
            monomer.smiles: monomer.name for monomer in site.campaign().transactions.pool.monomers
        }
    name: str = g.full_names.get(smiles, "")
    return name


def _listed(name: str) -> list[str]:
    return list(dict.fromkeys(filter(None, request.args.getlist(name))))


def _size() -> tuple[int | None, float | None]:
    """Return the number of full experiments to ask for, and the effort if that is to set the size instead."""
    if "n" in request.args or not site.campaign().transactions.read().tiers:
        return forms.whole("n"), None
    if forms.text("full_only"):
        return forms.whole("effort"), None
    effort = forms.number("effort")
    if effort is None:
        effort = BATCH_SIZE
    return None, effort


def _settings() -> Settings:
    n, effort = _size()
    return Settings(
        n=n,
        effort=effort,
        dry_run=True,
        explore=forms.number("explore"),
        in_stock_only=bool(forms.text("in_stock_only")),
        max_new_monomers=forms.whole("max_new_monomers"),
        budget=forms.price("budget"),
        linkage=_listed("linkage") or None,
        novel_only=bool(forms.text("novel_only")),
        keep=[*_listed("keep"), *_listed("pin")] or None,
        without=_listed("without") or None,
    )


def _propose(campaign: Campaign, settings: Settings) -> Preview:
    """Choose the batch. A pick that can no longer be proposed gives up its place, and the others stay."""
    kept, lapsed = drafts.still_open(campaign.transactions.read(), settings.keep or [])
    batch = campaign.propose_typed(replace(settings, keep=[*kept.values()]))
    return Preview(batch=batch, kept=kept, lapsed=lapsed)


def _cards(preview: Preview) -> list[Card]:
    pinned = {preview.kept.get(key) for key in _listed("pin")}
    cards = []
    for chosen in preview.batch.experiments:
        key = preview.batch.unstored.get(chosen.candidate.label, chosen.candidate.label)
        cards.append(Card(chosen, key, is_pinned=key in pinned))
    place = request.args.get("place", type=int)
    # A new pick takes the place of the one that was swapped out.
    if place is not None and cards and cards[-1].key not in preview.kept.values():
        cards.insert(min(abs(place), len(cards)), cards.pop())
    return cards


def _page(template: str, **shown: object) -> Response:
    """Draw a preview. If it follows one that was refused, say who has changed what."""
    stale = None
    if drafts.CODE.fullmatch(code := forms.text("refused")):
        stale = drafts.refusal(site.campaign().transactions.read(), code)
    status = 409 if stale else 200
    return make_response(render_template(template, stale=stale, **shown), status)


def _accept(
    step: Callable[[Campaign], Outcome], then: str, show: Callable[[], ResponseReturnValue], **kept: object
) -> ResponseReturnValue:
    """Store a draft and go on to `then`. If it is stale, go to a preview whose address has `kept` added."""

    def again() -> ResponseReturnValue:
        if isinstance(g.refused.error, drafts.StaleDraft):
            abort(redirect(forms.here(refused=forms.text("code"), **kept), 303))
        return show()

    return forms.submit(step, then, again)


@pages.get("/batch")
def show() -> ResponseReturnValue:
    """Preview the next batch within the limits that were given. Nothing is stored."""
    is_library = site.campaign().transactions.pool.is_library
    try:
        settings = _settings()
        preview = forms.slow(repr(settings), lambda campaign: _propose(campaign, settings))
    except LabError as error:
        return forms.refuse(error, lambda: _page("batch.html", batch=None), form="limits")
    return _page(
        "batch.html", batch=preview.batch, cards=_cards(preview), lapsed=preview.lapsed, is_library=is_library
    )


@pages.get("/batch/adjust")
def adjust() -> ResponseReturnValue:
    """Pin, unpin or swap out one pick, and preview the batch with all the others in their places."""
    draft = {name: values for name, values in request.args.lists() if name not in ("toggle", "swap")}
    keep = _listed("keep")
    pinned = _listed("pin")
    if (key := request.args.get("toggle")) in keep:
        if key in pinned:
            draft["pin"] = [other for other in pinned if other != key]
        else:
            draft["pin"] = [*pinned, key]
    elif (key := request.args.get("swap")) in keep:
        draft["keep"] = [other for other in keep if other != key]
        draft["without"] = [*_listed("without"), key]
        draft["place"] = [str(keep.index(key))]
    return redirect(f"{url_for('batch.show')}?{urlencode(draft, doseq=True)}", 303)


@pages.post("/batch")
def accept() -> ResponseReturnValue:
    """Open a round with exactly the batch that was shown, unless the campaign has changed since."""

    def step(campaign: Campaign) -> Outcome:
        settings = replace(_settings(), dry_run=False, accept=forms.text("code"))
        opened = site.served().waited_for(campaign, lambda campaign: _propose(campaign, settings)).batch
        notes = []
        if opened.tests and opened.experiments:
            notes.append("The full experiments have a sheet of their own. Print it with `lab sheet`.")
        return Outcome(f"Round {opened.round} is open, with {round_phrases.round_contents(opened)}.", notes)

    if forms.text("has_tests"):
        then = url_for("plates.show")
    else:
        then = url_for("bench.show")
    return _accept(step, then, show, keep=request.form.getlist("shown"), place=None)


def _assay_settings() -> Settings:
    asked = forms.whole("assays")
    if asked is None:
        asked = ASSAYS
    return Settings(assays=asked, dry_run=True, keep=_listed("keep") or None)


@pages.get("/batch/assays")
def assays() -> ResponseReturnValue:
    """Preview assays of powders that exist already. Nothing is stored."""
    try:
        settings = _assay_settings()
        found = forms.slow(repr(settings), lambda campaign: campaign.propose_assays_typed(settings))
    except LabError as error:
        return forms.refuse(error, lambda: _page("assays.html", found=None), form="limits")
    return _page("assays.html", found=found)


@pages.post("/batch/assays")
def accept_assays() -> ResponseReturnValue:
    """Store exactly the assays that were shown, unless the campaign has changed since."""

    def step(campaign: Campaign) -> Outcome:
        settings = replace(_assay_settings(), dry_run=False, accept=forms.text("code"))
        stored = site.served().waited_for(campaign, lambda campaign: campaign.propose_assays_typed(settings))
        return Outcome(f"{counted(len(stored.assays), 'assay')} went to the bench.")

    return _accept(step, url_for("bench.show"), assays, keep=request.form.getlist("shown"))
