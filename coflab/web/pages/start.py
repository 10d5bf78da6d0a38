"""Starting: a new campaign step by step, the demo, and who is at the screen."""

import re
from functools import partial
from typing import NamedTuple

from flask import Blueprint, g, redirect, render_template, request, session, url_for
from flask.typing import ResponseReturnValue

from coflab.campaign import Campaign
from coflab.chem.linkages import UNIT
from coflab.chem.monomer_names import names_by_key
from coflab.errors import Conflict, LabError
from coflab.pool.candidates import Molecule
from coflab.web import forms, settings_forms, site
from coflab.web.pages import bench, progress
from coflab.web.site import Outcome
from coflab.wording import to_the_minute

pages = Blueprint("start", __name__)
DEMO_ROUNDS = 3
SHOWN = 200  # Of a group's own monomers, before a search.
SEARCHED = 1000  # Any further monomer of a large library can still be typed.
OWN_PAGE = re.compile(r"/(?![/\\])[!-~]*")  # To a browser, two slashes begin another site's address.
LIBRARIES = {"built-in": "the built-in library", "own": "their own monomers", "pool": "their own table"}


class Bottle(NamedTuple):
    """A monomer that can be ticked as on the shelf."""

    molecule: Molecule
    names: list[str]  # All that a search finds it by.
    is_usual: bool  # Whether it is shown before a search.


@pages.get("/")
def home() -> ResponseReturnValue:
    """Show whichever page comes next: the start, the bench, or the progress."""
    if not (campaign := site.opened()):
        return begin()
    status = campaign.status().typed
    if not (status.rounds or status.measurements):
        if campaign.transactions.pool.is_library:
            return shelf()
        return results()
    # The page is drawn at this address, but its links and forms lead to its own.
    if status.pending and not status.about.simulated:
        g.page_path = url_for("bench.show")
        return bench.show()
    g.page_path = url_for("progress.show")
    return progress.show()


@pages.get("/start")
def begin() -> ResponseReturnValue:
    """Show the form for starting a campaign."""
    return render_template("start.html", exists=site.served().path.exists())


@pages.post("/start")
def create() -> ResponseReturnValue:
    """Start a campaign on the built-in library, on a file of monomers, or on the user's own pool."""
    served = site.served()
    key = site.submission()
    source = forms.text("library")
    session.pop("demo", None)
    session["user"] = forms.text("who")[: forms.LONGEST_NAME]
    try:
        # A second click waits here for the first, and then finds its outcome.
        served.outcomes.put(key, lambda: Outcome("The campaign is started.", _create(source).opening_notes()))
    except LabError as error:
        if started := served.opened(served.path):
            return forms.refuse(_started_already(started), begin)
        if source == "built-in":
            return forms.refuse(error, begin, "product")
        return forms.refuse(error, begin, "file")
    if source == "pool":
        return redirect(url_for("start.results", done=key), 303)
    return redirect(url_for("start.shelf", done=key), 303)


def _create(source: str) -> Campaign:
    path = site.served().path
    file = None
    if source not in ("", "built-in"):
        _, file = forms.upload()
    if source != "pool":
        return Campaign.create(
            path,
            monomers=file,
            skip_unusable=bool(file and forms.text("skip_unusable")),
            reaction=forms.given("product") or forms.given("reaction"),
            user=site.user(),
        )
    raised = forms.several("objective")
    lowered = forms.several("lower")
    if both := [name for name in raised if name in lowered]:
        raise LabError(f"{both[0]} is to be both raised and lowered.", "Take it out of $lower.")
    objectives = dict.fromkeys(raised, "max") | dict.fromkeys(lowered, "min")
    return Campaign.create(
        path,
        file,
        numeric=forms.several("numeric"),
        known=forms.several("known"),
        objectives=objectives or None,
        user=site.user(),
    )


def _started_already(campaign: Campaign) -> Conflict:
    """Return the refusal for a Start that came second, which says what the first one started."""
    snapshot = campaign.transactions.read()
    first = snapshot.changes[1]
    problem = snapshot.problem
    if snapshot.pool.is_library:
        goal = problem.reaction.product
    else:
        goal = problem.objective.name
    return Conflict(
        f"{first.who} started the campaign first, at {to_the_minute(first.at)} UTC: for {goal}, on "
        f"{LIBRARIES[snapshot.pool.setup.library]}. Your choices were not used.",
        "Join that one, or run coflab in another folder for your own.",
    )


@pages.get("/start/shelf")
def shelf() -> ResponseReturnValue:
    """Ask which monomers are on the shelf. The usual ones are shown, and a search finds the others."""
    campaign = site.campaign()
    pool = campaign.transactions.pool
    listed = {entry.molecule.id for entry in campaign.stock_typed() if entry.status == "shelf"}
    is_own = pool.setup.library == "own"
    bottles = []
    for place, monomer in enumerate(pool.monomers):
        molecule = pool.molecule(monomer)
        if monomer.role != UNIT and (place < SEARCHED or molecule.id in listed):
            names = [monomer.abbreviation, monomer.name, *names_by_key().get(monomer.key, [])]
            if is_own:
                is_usual = place < SHOWN
            else:
                is_usual = monomer.usage == "common"
            distinct = list(dict.fromkeys(name for name in names if name))
            bottles.append(Bottle(molecule=molecule, names=distinct, is_usual=is_usual))
    return render_template("start-shelf.html", bottles=bottles, listed=listed)


@pages.post("/start/shelf")
def tick() -> ResponseReturnValue:
    """Put the typed and ticked monomers on the shelf, and take the unticked ones off it."""
    return forms.submit(settings_forms.change_shelf, url_for("start.results"), shelf)


@pages.get("/start/results")
def results() -> ResponseReturnValue:
    """Offer to import earlier results into a new campaign."""
    return render_template("start-results.html", status=site.campaign().status().typed)


@pages.post("/demo")
def ask_for_demo() -> ResponseReturnValue:
    """Enter the demo, or leave it."""
    session.pop("demo", None)
    if forms.text("leave"):
        return redirect(url_for("start.home"), 303)
    session["wants_demo"] = "quick" if forms.text("quick") else "usual"
    return redirect(url_for("start.demo"), 303)


@pages.get("/demo")
def demo() -> ResponseReturnValue:
    """Run the demo if its file does not exist yet, and switch this visitor to it."""
    from coflab.simulation.demo import run_demo

    served = site.served()
    if not session.get("wants_demo"):  # A mere link must not write files.
        return begin()
    kind = session["wants_demo"]
    if not (path := site.demo_path(kind)).exists():
        awaited = request.args.get("at", type=int)
        run = partial(run_demo, path.parent, DEMO_ROUNDS, 0, quick_tests=kind == "quick")
        served.jobs.finished(path, 0, awaited, run, is_light=True).future.result()
    if not ((found := served.opened(path)) and found.transactions.pool.setup.simulated):
        raise LabError(
            f"{path.name} in this folder is not a demo.", "Rename it, or run `lab demo` elsewhere."
        )
    session["demo"] = kind
    return redirect(url_for("progress.show"), 303)


@pages.get("/who")
def who() -> ResponseReturnValue:
    """Ask for the visitor's name."""
    return render_template("who.html")


@pages.post("/who")
def sign() -> ResponseReturnValue:
    """Remember the visitor's name, with which their changes are signed."""
    session["user"] = forms.text("who")[: forms.LONGEST_NAME]
    back = forms.text("back")
    if not OWN_PAGE.fullmatch(back):
        back = url_for("start.home")
    return redirect(back, 303)
