"""Exploring: all candidates as a list and as charts, a page for each, and new monomers."""

from functools import lru_cache

from flask import Blueprint, Response, render_template, request, url_for
from flask.typing import ResponseReturnValue
from markupsafe import Markup

from coflab.errors import LabError
from coflab.loop.explain import explain
from coflab.loop.outputs.common import Prediction
from coflab.loop.outputs.model_outputs import Explanation, Query, Shown
from coflab.loop.predict import show
from coflab.session import Session
from coflab.web import charts, forms, site
from coflab.web.forms import Outcome, given, text
from coflab.web.jobs import Busy

pages = Blueprint("explore", __name__)
DRAWING = (200, 160)
LARGE = 100_000  # So many take long to rank, and the list goes by the last ranking meanwhile.


@pages.get("/explore")
def candidates() -> ResponseReturnValue:
    served = site.served()
    query = Query(
        text("q"), text("substructure"), text("linkage"), text("state"), bool(text("on_shelf")),
        text("sort") or Query.sort, request.args.get("page", 1, type=int),
    )  # fmt: skip
    try:
        try:
            page, job = forms.slow(query, lambda lab: served.candidate_search(lab).page(query)), None
        except Busy as busy:
            earlier = served.candidate_searches.get(site.lab().file.path)
            if not earlier or len(earlier.numbers) < LARGE or earlier.snapshot.revision == busy.job.revision:
                raise
            page, job = earlier.page(query), busy.job
    except LabError as error:
        return forms.refuse(error, lambda: render_template("explore.html", page=None), form="search")
    return render_template("explore.html", page=page, ranking=job)


@pages.get("/explore/<any('heat-map', map):name>")
def chart(name: str) -> ResponseReturnValue:
    served, draw = site.served(), charts.heat_map if name == "heat-map" else charts.chemical_map
    return render_template(
        "chart.html", name=name, chart=forms.slow(name, lambda lab: draw(served.candidate_search(lab)))
    )


@pages.get("/explore/front")
def front() -> ResponseReturnValue:
    found = site.lab().status().trade_off
    return render_template("front.html", front=found, charts=charts.front(found))


@pages.get("/cof")
def cof() -> ResponseReturnValue:
    id = text("id")

    def look(lab: Session) -> tuple[Shown, dict[str, Prediction], list[str]]:
        shown = lab.show(id)
        return shown, *show.expected(lab, id)

    shown, expected, notes = forms.slow(("cof", id), look)
    return render_template("cof.html", shown=shown, expected=expected, notes=notes)


@pages.get("/cof/why")
def why() -> ResponseReturnValue:
    from coflab.report.attribution_svg import portrait

    id = text("id")

    def draw(lab: Session) -> Markup:
        snapshot = lab.read()
        found = explain.explained(show.covering(lab, snapshot, number := snapshot.pool.find(id)), number)
        assert isinstance(found.account, Explanation)
        return Markup(portrait(found.account, found))  # Built as XML, so every text in it is escaped.

    return render_template("why.html", id=id, picture=forms.slow(("why", id), draw))


@pages.post("/cof")
def act() -> ResponseReturnValue:
    id, form = text("id"), text("form")

    def step(lab: Session) -> Outcome:
        if form == "pick":
            picked = lab.pick(id)
            return Outcome(f"Added to round {picked.proposed.round}.", picked.notes)
        if form == "retry":
            plan = lab.retry(id).plan
            return Outcome(
                "It can be made again.",
                [plan.promise, f"{len(plan.screen)} other recipes are on the bench.", *plan.notes]
                if plan
                else [],
            )
        if form == "name":
            return Outcome("Named.", lab.name(id, text("name")).notes)
        return Outcome("Done.", lab.exclude(id, lift=form == "allow").notes)

    back = url_for("explore.cof", id=id)
    return forms.submit(step, back, lambda: render_template("trouble.html", back=back))


@pages.get("/monomer")
def monomer() -> ResponseReturnValue:
    served, typed = site.served(), text("monomer")
    try:
        return render_template(
            "monomer.html",
            page=forms.slow(("monomer", typed), lambda lab: served.candidate_search(lab).monomer(typed)),
        )
    except LabError as error:
        return forms.refuse(error, new, "monomer", "monomer")


@pages.get("/new")
def new() -> ResponseReturnValue:
    site.lab().pool.problem.need_frameworks("monomers to add")
    return render_template("new.html")


@pages.get("/new/ideas")
def ideas() -> ResponseReturnValue:
    return render_template("ideas.html", ideas=forms.slow("ideas", lambda lab: lab.suggest(8)))


@pages.post("/new")
def add() -> ResponseReturnValue:
    def step(lab: Session) -> Outcome:
        if text("form") == "adopt":
            added = lab.add_monomers(text("monomer"), name=text("name"))
            return Outcome(
                f"Added as {added.added[0].id}, with {added.first_id} to {added.last_id}.", added.notes
            )
        words = filter(None, map(text, ("first", "second", "third")))
        shown = lab.add(
            *words,
            linkage=given("linkage"),
            name=given("name"),
            ratio=given("ratio"),
            repeat_unit=given("repeat_unit"),
        )
        return Outcome(f"{shown.candidate} is in the campaign.", shown.notes, id=shown.candidate.id)

    then = (
        url_for("explore.monomer", monomer=text("monomer"))
        if text("form") == "adopt"
        else url_for("explore.new")
    )
    return forms.submit(step, then, new, "first")


@pages.get("/structure.svg")
def structure() -> Response:
    return Response(
        _drawn(text("smiles")), mimetype="image/svg+xml", headers={"Cache-Control": "private, max-age=86400"}
    )


@lru_cache(maxsize=2048)
def _drawn(smiles: str) -> str:
    from coflab.chem.drawing import svg

    return svg(smiles, *DRAWING)
