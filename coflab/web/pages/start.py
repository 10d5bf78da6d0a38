"""Starting: a new campaign step by step, the demo, and who is at the screen."""

from flask import Blueprint, redirect, render_template, request, session, url_for
from flask.typing import ResponseReturnValue

from coflab.campaign import Campaign
from coflab.errors import LabError
from coflab.web import forms, site
from coflab.web.pages import bench, progress
from coflab.web.site import Outcome

pages = Blueprint("start", __name__)
DEMO_ROUNDS = 3


@pages.get("/")
def home() -> ResponseReturnValue:
    """Show whichever page comes next: the start, the bench, or the progress."""
    if not (campaign := site.opened()):
        return begin()
    status = campaign.status().typed
    if not (status.rounds or status.measurements):
        return shelf() if campaign.transactions.pool.is_library else results()
    return bench.show() if status.pending and not status.about.simulated else progress.show()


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
        file = None if source in ("", "built-in") else forms.upload()[1]
        reaction = forms.given("product") or forms.given("reaction")
        if source == "pool":
            goals = dict.fromkeys(forms.several("objective"), "max")
            goals |= dict.fromkeys(forms.several("lower"), "min")
            made = Campaign.create(
                served.path,
                file,
                numeric=forms.several("numeric"),
                known=forms.several("known"),
                objectives=goals or None,
                user=site.user(),
            )
        else:
            made = Campaign.create(
                served.path,
                monomers=file,
                skip_unusable=bool(file and forms.text("skip_unusable")),
                reaction=reaction,
                user=site.user(),
            )
        served.outcomes.put(key, lambda: Outcome("The campaign is started.", made.opening_notes()))
    except LabError as error:
        if not served.path.exists():  # Otherwise an earlier click, or a colleague, has started it.
            return forms.refuse(error, begin, "file" if source != "built-in" else "product")
        return redirect(url_for("start.home"), 303)
    return redirect(url_for("start.results" if source == "pool" else "start.shelf", done=key), 303)


@pages.get("/start/shelf")
def shelf() -> ResponseReturnValue:
    """Ask which of the usual monomers are on the shelf."""
    campaign = site.campaign()
    pool = campaign.transactions.pool
    listed = {entry.molecule.id for entry in campaign.stock_typed() if entry.status == "shelf"}
    is_own = pool.setup.library == "own"
    usual = [monomer for monomer in pool.monomers if is_own or monomer.usage == "common"][:200]
    return render_template("start-shelf.html", monomers=[*map(pool.molecule, usual)], listed=listed)


@pages.post("/start/shelf")
def tick() -> ResponseReturnValue:
    """Mark the ticked monomers as on the shelf."""

    def step(campaign: Campaign) -> Outcome:
        if not (ticked := request.form.getlist("monomer")):
            return Outcome("Nothing was ticked. The shelf can be listed later, under Settings.")
        return Outcome(f"{campaign.set_stock(*ticked, status='shelf').typed.changed} on the shelf.")

    return forms.submit(step, url_for("start.results"), shelf)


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
    session["wants_demo"] = True
    return redirect(url_for("start.demo"), 303)


@pages.get("/demo")
def demo() -> ResponseReturnValue:
    """Run the demo if its file does not exist yet, and switch this visitor to it."""
    from coflab.simulation.demo import run_demo

    served = site.served()
    if not session.get("wants_demo"):  # A mere link must not write files.
        return begin()
    if not (path := served.path.with_name(site.DEMO)).exists():
        awaited = request.args.get("at", type=int)
        served.jobs.result("demo", 0, awaited, lambda track: run_demo(path.parent, DEMO_ROUNDS, 0, track))
    if not ((found := served.opened(path)) and found.transactions.pool.setup.simulated):
        raise LabError(
            f"{site.DEMO} in this folder is not a demo.", "Rename it, or run `lab demo` elsewhere."
        )
    session["demo"] = True
    return redirect(url_for("progress.show"), 303)


@pages.get("/who")
def who() -> ResponseReturnValue:
    """Ask for the visitor's name."""
    return render_template("who.html")


@pages.post("/who")
def sign() -> ResponseReturnValue:
    """Remember the visitor's name, with which their changes are signed."""
    session["user"] = forms.text("who")[: forms.LONGEST_NAME]
    return redirect(url_for("start.home"), 303)
