"""Importing a sheet: dropped, looked at, settled and only then confirmed."""

from collections.abc import Callable
from pathlib import Path

from flask import Blueprint, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue

from coflab.arguments import ReadingWords
from coflab.errors import LabError
from coflab.loop.outputs.record_outputs import Imported
from coflab.loop.outputs.setup_outputs import Stocked
from coflab.session import Session
from coflab.web import forms, site
from coflab.web.forms import Outcome, given, text
from coflab.wording import counted

pages = Blueprint("imports", __name__)
LISTED, DOUBTS = 300, 10


@pages.get("/import")
def begin() -> ResponseReturnValue:
    site.lab()
    return render_template("import.html")


@pages.post("/import")
def upload() -> ResponseReturnValue:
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
    from coflab.loop.search.file_preview import Glimpse, peek

    path, read, kind, encoding = _path(key), _reading(key, dry_run=True), _kind(), given("encoding")

    def look(lab: Session) -> tuple[Imported | Stocked | None, LabError | None, list[Glimpse]]:
        glimpses = peek(lab, path, is_stock=kind == "stock", encoding=encoding)
        try:
            return read(lab), None, glimpses
        except LabError as error:
            return None, error, glimpses

    found, error, glimpses = forms.slow((key, forms.here()), look)
    raised = dict.fromkeys([error.doubt, *(row.doubt for row in error.rows)] if error else [])
    doubts = [doubt for doubt in raised if doubt.name and not doubt.is_of_sheet][:DOUBTS]
    # An answer keeps its field, or reading the file again would lose it.
    questions: dict[str, tuple[str, ...]] = dict.fromkeys(_prefixed("answer:"), ())
    questions |= {doubt.name: doubt.meanings for doubt in list(raised)[:LISTED] if doubt.is_of_sheet}
    return render_template(
        "import-preview.html", name=path.name, key=key, kind=kind, glimpses=glimpses, found=found,
        error=error, doubts=doubts, questions=questions,
        monomers=site.lab().monomers()[:2000] if doubts else [],
    )  # fmt: skip


@pages.post("/import/<key>")
def confirm(key: str) -> ResponseReturnValue:
    def step(lab: Session) -> Outcome:
        done = _reading(key, dry_run=False)(lab)
        if isinstance(done, Stocked):
            return Outcome(f"Updated the stock of {counted(done.changed, 'monomer')}.", done.notes)
        return Outcome(
            f"Imported {done.file}: {done.added:,} added, {done.amended:,} amended, {done.unchanged:,} "
            "already stored.",
            done.notes,
        )

    stock = url_for("settings.show", part="shelf")
    then = (
        url_for("start.results")
        if text("then")
        else stock
        if _kind() == "stock"
        else url_for("progress.show")
    )
    return forms.submit(step, then, lambda: render_template("trouble.html", back=forms.here()))


@pages.post("/import/<key>/name")
def teach(key: str) -> ResponseReturnValue:
    back = forms.here().replace("/name?", "?", 1)

    def step(lab: Session) -> Outcome:
        taught = lab.name(text("subject"), text("name"))
        return Outcome(f"{text('name')} now means {taught.names[-1].means}.", taught.notes)

    return forms.submit(step, back, lambda: render_template("trouble.html", back=back))


def _kind() -> str:
    return "stock" if text("kind") == "stock" else "results"


def _path(key: str) -> Path:
    if not (path := site.served().uploads.get(key)):
        raise LabError("That file is no longer here.", "Send it again, at `lab import`.")
    return path


def _prefixed(prefix: str) -> dict[str, str]:
    """The filled fields whose names start with `prefix`, by the rest of their names."""
    names = (name for name in request.args if name.startswith(prefix) and text(name))
    return {name.removeprefix(prefix): text(name) for name in names}


def _reading(key: str, *, dry_run: bool) -> Callable[[Session], Imported | Stocked]:
    """All that it needs of the request is taken now, since it may run after that has ended."""
    path, ticked, source, kind = (
        _path(key),
        {name for name in request.args if text(name)},
        given("source"),
        _kind(),
    )
    confirm, status = "confirm" in request.form, given("status")
    how: ReadingWords = {
        "columns": _prefixed("column:"),
        "answers": _prefixed("answer:"),
        "sheets": request.args.getlist("sheet"),
        "decimal": given("decimal"),
        "encoding": given("encoding"),
        "unit": given("unit"),
    }

    def read(lab: Session) -> Imported | Stocked:
        lab.listed = LISTED
        if kind == "stock":
            return lab.import_stock(
                path, dry_run=dry_run, skip_unknown="skip_unknown" in ticked, status=status, **how
            )
        amend, replicate, grow = (one in ticked for one in ("amend", "replicate", "grow"))
        return lab.import_file(
            path,
            source=source,
            amend=amend,
            replicate=replicate,
            grow=grow,
            confirm=confirm,
            dry_run=dry_run,
            **how,
        )

    return read
