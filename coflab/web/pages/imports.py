"""Importing a sheet: dropped, looked at, settled and only then confirmed."""

from collections.abc import Callable
from pathlib import Path

from flask import Blueprint, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue

from coflab.arguments import ReadingWords
from coflab.campaign import Campaign
from coflab.errors import LabError
from coflab.loop.outputs.record_outputs import Imported
from coflab.loop.outputs.setup_outputs import Stocked
from coflab.web import forms, site
from coflab.web.forms import given, text
from coflab.web.site import Outcome
from coflab.wording import counted

pages = Blueprint("imports", __name__)
LISTED = 300  # The most rows, or questions, that a preview shows.
DOUBTS = 10  # The most unknown names that it asks about.


@pages.get("/import")
def begin() -> ResponseReturnValue:
    """Show the form for uploading a file."""
    site.campaign()
    return render_template("import.html")


@pages.post("/import")
def upload() -> ResponseReturnValue:
    """Keep the uploaded file, and go on to its preview."""
    try:
        key, _ = forms.upload()
    except LabError as error:
        return forms.refuse(error, begin, "file", "upload")
    return redirect(
        url_for("imports.preview", key=key, kind=given("kind"), then=given("then"), source=given("source")),
        303,
    )


@pages.get("/import/<key>")
def preview(key: str) -> ResponseReturnValue:
    """Show how the file would be read, and ask about whatever is unclear. Nothing is stored."""
    from coflab.loop.search.file_preview import SheetPreview, preview_file

    path = _path(key)
    read = _reading(key, dry_run=True)
    kind = _kind()
    encoding = given("encoding")

    def look(campaign: Campaign) -> tuple[Imported | Stocked | None, LabError | None, list[SheetPreview]]:
        glimpses = preview_file(campaign.transactions, path, is_stock=kind == "stock", encoding=encoding)
        try:
            return read(campaign), None, glimpses
        except LabError as error:
            return None, error, glimpses

    found, error, glimpses = forms.slow((key, forms.here()), look)
    raised = dict.fromkeys([error.doubt, *(row.doubt for row in error.rows)] if error else [])
    doubts = [doubt for doubt in raised if doubt.name and not doubt.is_of_sheet][:DOUBTS]
    # An answer keeps its field, or reading the file again would lose it.
    questions: dict[str, tuple[str, ...]] = dict.fromkeys(_prefixed("answer:"), ())
    questions |= {doubt.name: doubt.meanings for doubt in list(raised)[:LISTED] if doubt.is_of_sheet}
    return render_template(
        "import-preview.html",
        name=path.name,
        key=key,
        kind=kind,
        glimpses=glimpses,
        found=found,
        error=error,
        doubts=doubts,
        questions=questions,
        monomers=site.campaign().monomers_typed()[:2000] if doubts else [],
    )


@pages.post("/import/<key>")
def confirm(key: str) -> ResponseReturnValue:
    """Import the file as it was previewed."""

    def step(campaign: Campaign) -> Outcome:
        done = _reading(key, dry_run=False)(campaign)
        if isinstance(done, Stocked):
            return Outcome(f"Updated the stock of {counted(done.changed, 'monomer')}.", done.notes)
        return Outcome(
            f"Imported {done.file}: {done.added:,} added, {done.amended:,} amended, {done.unchanged:,} "
            "already stored.",
            done.notes,
        )

    if text("then"):  # The import is a step in starting a campaign.
        then = url_for("start.results")
    elif _kind() == "stock":
        then = url_for("settings.show", part="shelf")
    else:
        then = url_for("progress.show")
    return forms.submit(step, then, lambda: render_template("trouble.html", back=forms.here()))


@pages.post("/import/<key>/name")
def teach(key: str) -> ResponseReturnValue:
    """Store what an unknown name in the file means, and go back to the preview."""
    back = forms.here().replace("/name?", "?", 1)

    def step(campaign: Campaign) -> Outcome:
        taught = campaign.name(text("subject"), text("name")).typed
        return Outcome(f"{text('name')} now means {taught.names[-1].means}.", taught.notes)

    return forms.submit(step, back, lambda: render_template("trouble.html", back=back))


def _kind() -> str:
    return "stock" if text("kind") == "stock" else "results"


def _path(key: str) -> Path:
    if not (path := site.served().uploads.get(key)):
        place = "`lab stock`" if _kind() == "stock" else "`lab import`"
        raise LabError("That file is no longer here.", f"Send it again, at {place}.")
    return path


def _prefixed(prefix: str) -> dict[str, str]:
    """Return the filled fields whose names start with `prefix`, keyed by the rest of their names."""
    names = (name for name in request.args if name.startswith(prefix) and text(name))
    return {name.removeprefix(prefix): text(name) for name in names}


def _reading(key: str, *, dry_run: bool) -> Callable[[Campaign], Imported | Stocked]:
    """Return a function that imports the uploaded file as the form says.

    The form is read now, because the function may run after the request has ended.
    """
    path = _path(key)
    ticked = {name for name in request.args if text(name)}
    source = given("source")
    kind = _kind()
    confirm = "confirm" in request.form
    status = given("status")
    how: ReadingWords = {
        "columns": _prefixed("column:"),
        "answers": _prefixed("answer:"),
        "sheets": request.args.getlist("sheet"),
        "decimal": given("decimal"),
        "encoding": given("encoding"),
        "unit": given("unit"),
    }

    def read(campaign: Campaign) -> Imported | Stocked:
        campaign.transactions.listed = LISTED
        if kind == "stock":
            return campaign.import_stock(
                path, dry_run=dry_run, skip_unknown="skip_unknown" in ticked, status=status, **how
            ).typed
        return campaign.import_file(
            path,
            source=source,
            amend="amend" in ticked,
            replicate="replicate" in ticked,
            grow="grow" in ticked,
            confirm=confirm,
            dry_run=dry_run,
            **how,
        ).typed

    return read
