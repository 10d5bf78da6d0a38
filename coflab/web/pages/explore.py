"""Exploring: all candidates as a list and as charts, a page and a structure for each, and new monomers."""

from functools import lru_cache

from flask import Blueprint, Response, g, render_template, request, url_for
from flask.typing import ResponseReturnValue
from markupsafe import Markup

from coflab.campaign import Campaign
from coflab.errors import Conflict, LabError
from coflab.loop.browse.look_ups import candidate_page
from coflab.loop.crystal_structure import as_cif, cif_name
from coflab.loop.explain import explain
from coflab.loop.objectives import objective_values
from coflab.loop.outputs.characterisation_outputs import Structure
from coflab.loop.outputs.model_outputs import Explanation, Page, Query
from coflab.loop.predict import show
from coflab.web import charts, forms, site
from coflab.web.forms import given, text
from coflab.web.site import Busy, Outcome

pages = Blueprint("explore", __name__)
DRAWING = (200, 160)
COLOURED = (300, 240)

structure_pages = Blueprint("structures", __name__)


@pages.get("/explore")
def candidates() -> ResponseReturnValue:
    """List one page of the candidates that match the search."""
    try:
        query = Query(
            text=text("q"),
            substructure=text("substructure"),
            linkage=text("linkage"),
            state=text("state"),
            min_pore=forms.number("min_pore"),
            max_pore=forms.number("max_pore"),
            on_shelf=bool(text("on_shelf")),
            sort=text("sort") or Query.sort,
            page=request.args.get("page", 1, type=int),
        )
        page, awaited = _search(query)
    except LabError as error:
        return forms.refuse(error, lambda: render_template("explore.html", page=None), "q", "search")
    status = 202 if awaited else 200
    return render_template("explore.html", page=page, awaited=awaited), status


def _search(query: Query) -> tuple[Page | None, int | None]:
    """Return the page of candidates and, if that is out of date, the revision whose ranking to wait for.

    A browser that already shows the old page, and asks whether the new one is ready, gets none until it is.
    """
    served = site.served()
    campaign = site.campaign()
    key = query, campaign.transactions.pool.problem  # Under other objectives, the list has other columns.
    try:
        page = forms.slow(
            key,
            lambda campaign: served.candidate_search(campaign).page(query),
            is_light=query.sort == Query.sort and served.is_ranked(campaign),
        )
    except Busy as busy:
        if request.headers.get("HX-Trigger") == "ranking":
            return None, busy.job.revision
        if not (earlier := forms.earlier(key)):
            raise
        return earlier, busy.job.revision
    if g.is_out_of_date:
        return page, campaign.transactions.revision
    return page, None


@pages.get("/explore/<any('heat-map', map):name>")
def chart(name: str) -> ResponseReturnValue:
    """Show all candidates as a heat map of monomers, or as a map of chemical space."""
    served = site.served()
    if name == "heat-map":
        draw = charts.heat_map
    else:
        draw = charts.chemical_map
    drawn = forms.slow(name, lambda campaign: draw(served.candidate_search(campaign)))
    return render_template("chart.html", name=name, chart=drawn)


@pages.get("/explore/front")
def front() -> ResponseReturnValue:
    """Show the trade-off between the objectives."""
    found = objective_values.front(objective_values.Scores(site.campaign().transactions.read()))
    return render_template("front.html", front=found, charts=charts.front(found))


@pages.get("/cof")
def cof() -> ResponseReturnValue:
    """Show one candidate, with what the model now predicts for it and what was measured."""
    id = text("id")
    is_fitted = site.served().is_fitted(site.campaign())
    page = forms.slow(
        ("cof", id), lambda campaign: candidate_page(campaign.transactions, id), is_light=is_fitted
    )
    return render_template("cof.html", page=page)


@pages.get("/cof/why")
def why() -> ResponseReturnValue:
    """Draw a candidate's molecules, coloured by what each group adds to its prediction."""
    from coflab.chem.drawing import svg
    from coflab.report.attribution_svg import LISTED, contributions_svg

    id = text("id")

    def draw(campaign: Campaign) -> tuple[Explanation, Markup, list[Markup]]:
        snapshot = campaign.transactions.read()
        number = snapshot.pool.find(id)
        found = explain.explained(show.covering(campaign.transactions, snapshot, number), number)
        account = found.account
        assert isinstance(account, Explanation)
        # The picture is built as XML, so every text in it is escaped, and a molecule's drawing has none.
        molecules = [Markup(svg(part.molecule.smiles, *COLOURED, part.weights)) for part in account.coloured]
        return account, Markup(contributions_svg(account, found)), molecules

    account, picture, molecules = forms.slow(("why", id), draw)
    return render_template("why.html", why=account, picture=picture, molecules=molecules, listed=LISTED)


@pages.post("/cof")
def act() -> ResponseReturnValue:
    """Pick, retry, name or exclude a candidate, as the form says."""
    served = site.served()
    id = text("id")
    form = text("form")

    def step(campaign: Campaign) -> Outcome:
        if form == "pick":
            picked = served.waited_for(campaign, lambda campaign: campaign.pick(id)).typed
            return Outcome(f"Added to round {picked.proposed.round}.", picked.notes)
        if form == "retry":
            plan = campaign.retry(id).typed.plan
            notes = []
            if plan:
                notes = [plan.promise, f"{len(plan.screen)} other recipes are on the bench.", *plan.notes]
            return Outcome("It can be made again.", notes)
        if form == "name":
            return _rename(campaign, id)
        return Outcome("It will not be proposed.", campaign.exclude(id).typed.notes)

    back = url_for("explore.cof", id=id)

    def again() -> ResponseReturnValue:
        if form == "name":
            return cof()
        return render_template("trouble.html", back=back)

    return forms.submit(step, back, again, "name")


def _rename(campaign: Campaign, id: str) -> Outcome:
    """Give a COF the name in the form, or withdraw its name, but only if the user changed that field."""

    def current_name() -> str:
        pool = campaign.transactions.read().pool
        return pool.candidate(pool.find(id)).name or ""

    typed = text("name")
    shown = text("shown_name")
    stored = current_name()
    if typed in (shown, stored):
        return Outcome("Nothing was changed.")
    if stored != shown:
        if stored:
            done = f"named it '{stored}'"
        else:
            done = "removed its name"
        raise Conflict(f"Someone has {done} since you opened this page.", "Save again to use yours instead.")
    if typed:
        return Outcome(f"{id} is now called {typed}.", campaign.name(id, typed).typed.notes)
    campaign.name(forget=stored)
    notes = []
    if earlier := current_name():
        notes.append(f"It keeps its earlier name, {earlier}.")
    return Outcome(f"{id} is no longer called {stored}.", notes)


@pages.get("/monomer")
def monomer() -> ResponseReturnValue:
    """Show one monomer and its best partners."""
    served = site.served()
    typed = text("monomer")
    try:
        page = forms.slow(
            ("monomer", typed), lambda campaign: served.candidate_search(campaign).monomer(typed)
        )
        return render_template("monomer.html", page=page)
    except LabError as error:
        return forms.refuse(error, new, "monomer", "monomer")


@pages.get("/new")
def new() -> ResponseReturnValue:
    """Show the forms for adding a monomer or a COF."""
    site.campaign().transactions.pool.problem.need_frameworks("monomers to add")
    return render_template("new.html")


@pages.get("/new/ideas")
def ideas() -> ResponseReturnValue:
    """Suggest monomers that are not in the library."""
    found = forms.slow("ideas", lambda campaign: campaign.suggest_typed(8))
    return render_template("ideas.html", ideas=found)


@pages.post("/new")
def add() -> ResponseReturnValue:
    """Add a monomer to the library, or find or create a COF."""

    def step(campaign: Campaign) -> Outcome:
        if text("form") == "adopt":
            added = campaign.add_monomers(text("monomer"), name=text("name")).typed
            return Outcome(
                f"Added as {added.added[0].id}, with {added.first_id} to {added.last_id}.", added.notes
            )
        monomers = [text(name) for name in ("first", "second", "third") if text(name)]
        shown = campaign.add(
            *monomers,
            linkage=given("linkage"),
            name=given("name"),
            ratio=given("ratio"),
            repeat_unit=given("repeat_unit"),
        ).typed
        return Outcome(f"{shown.candidate} is in the campaign.", shown.notes, id=shown.candidate.id)

    if text("form") == "adopt":
        then = url_for("explore.monomer", monomer=text("monomer"))
    else:
        then = url_for("explore.new")
    return forms.submit(step, then, new, "first")


@pages.get("/structure.svg")
def structure() -> Response:
    """Draw the molecule of a SMILES."""
    return Response(
        _drawn(text("smiles")), mimetype="image/svg+xml", headers={"Cache-Control": "private, max-age=86400"}
    )


@lru_cache(maxsize=2048)
def _drawn(smiles: str) -> str:
    from coflab.chem.drawing import svg

    return svg(smiles, *DRAWING)


def _asked_for() -> Structure:
    return site.campaign().structure(text("id"), stacking=given("stacking") or "AA", net=given("net")).typed


@structure_pages.get("/cof/structure")
def panel() -> ResponseReturnValue:
    """Show the structure, or say why it is not built."""
    try:
        return render_template("structure.html", id=text("id"), built=_asked_for())
    except LabError as error:
        return render_template("structure.html", id=text("id"), refusal=error)


@structure_pages.get("/cof/layer.svg")
def layer() -> Response:
    """Draw the layer with its pore."""
    from coflab.report.characterisation_figures import layer_svg

    return Response(layer_svg(_asked_for()), mimetype="image/svg+xml")


@structure_pages.get("/cof/pattern.svg")
def pattern() -> Response:
    """Draw the simulated powder pattern."""
    from coflab.report.characterisation_figures import pattern_svg

    return Response(pattern_svg(_asked_for()), mimetype="image/svg+xml")


@structure_pages.get("/cof/structure.cif")
def cif() -> Response:
    """Download the structure."""
    built = _asked_for()
    headers = {"Content-Disposition": f'attachment; filename="{cif_name(built)}.cif"'}
    return Response(as_cif(built), mimetype="chemical/x-cif", headers=headers)
