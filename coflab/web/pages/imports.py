"""Importing a sheet: dropped, looked at, settled and only then confirmed.

All that the user has said of a file is kept in the preview's address, so it survives a reload and Back.
"""

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple
from urllib.parse import urlencode

from flask import Blueprint, g, redirect, render_template, request, session, url_for
from flask.typing import ResponseReturnValue

from coflab.arguments import ReadingWords
from coflab.campaign import Campaign
from coflab.errors import LISTED_ROWS, BadRow, LabError, Line, UnclearName
from coflab.loop.outputs.record_outputs import Imported
from coflab.loop.outputs.setup_outputs import GivenName, Stocked
from coflab.sheets.formats.grid import SKIPPED
from coflab.sheets.table.questions import NONE, SAME, Reading
from coflab.web import forms, messages, site
from coflab.web.forms import given, text
from coflab.web.site import Outcome, without_locals
from coflab.wording import counted

if TYPE_CHECKING:
    from coflab.loop.browse.file_preview import FilePreview

pages = Blueprint("imports", __name__)
LISTED = 300  # The most rows that a preview shows.
MOST_UNCLEAR = 10  # The most unknown names that it asks about.
ANSWER_TITLES = {SAME: "the same as above", NONE: "the standard conditions"}
_NOT_ANSWERS = ("csrf_token", "once", "in_demo", "who", "forget_name")


class Menu(NamedTuple):
    """The menu that says what one column holds."""

    name: str
    label: str
    reading: str  # What the column is taken for while the menu is left alone.
    examples: list[str]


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
    from coflab.loop.browse.file_preview import preview_file

    path = _path(key)
    read = _reading(key, dry_run=True)
    kind = _kind()
    source = given("source")
    forget = bool(text("forget"))
    how = _how()

    def look(campaign: Campaign) -> tuple[Imported | Stocked | None, LabError | None, "FilePreview"]:
        file = preview_file(
            campaign.transactions, path, is_stock=kind == "stock", source=source, forget=forget, **how
        )
        try:
            return read(campaign), None, file
        except LabError as error:
            return None, without_locals(error), file

    found, error, file = forms.slow((key, forms.here()), look, is_light=True)
    if refused := session.pop("name_refused", None):
        name, cause, fix = refused
        g.refused = forms.Refused("how", f"means:{name}", LabError(cause, fix))
    campaign = site.campaign()
    bad_rows: list[BadRow] = []
    if error:
        bad_rows = list(error.rows[:LISTED_ROWS])
    reading = found.reading if found else None
    taught = _taught(campaign)
    unclear_names = _unknown_names(error, taught)
    monomers = []
    if unclear_names:
        monomers = campaign.monomers_typed()[:2000]
    read_sheets = list(dict.fromkeys(table.worksheet for table in file.tables if table.is_read))
    return render_template(
        "import-preview.html",
        name=path.name,
        key=key,
        kind=kind,
        file=file,
        found=found,
        error=error,
        bad_rows=bad_rows,
        unclear_names=unclear_names,
        taught=taught,
        questions=_questions(error, bad_rows, file),
        menus=_menus(file, reading),
        read_sheets=read_sheets,
        explained=messages.explained,
        chosen_sheets=how["sheets"],
        row_name=lambda line: _row_name(line, read_sheets),
        skipped=_skipped(reading),
        skipped_reason=SKIPPED,
        again=_upload_page(),
        curves=_curves(campaign),
        monomers=monomers,
    )


@pages.post("/import/<key>/answers")
def answer(key: str) -> ResponseReturnValue:
    """Teach or forget any names that the form gives, and read the file again with all its answers."""
    meanings = _prefixed("means:")
    forgotten = text("forget_name")
    answers = [
        (name, value)
        for name, value in request.form.items(multi=True)
        if value.strip() and name not in (*_NOT_ANSWERS, f"means:{forgotten}")
    ]
    answers += [("taught", name) for name in meanings]
    back = f"{url_for('imports.preview', key=key)}?{urlencode(answers)}"
    if text("who"):
        session["user"] = text("who")[: forms.LONGEST_NAME]
    if not (meanings or forgotten):
        return redirect(back, 303)

    def step(submitting: Campaign) -> Outcome:
        # A submission allows one write, and each name takes its own. Teaching one twice changes nothing.
        campaign = Campaign(submitting.transactions.acting(submitting.transactions.user))
        said = []
        notes = []
        if forgotten:
            submitting.name(forget=forgotten)
            said.append(f"{forgotten} is forgotten.")
        for name, subject in meanings.items():
            try:
                names = campaign.name(subject, name).typed
            except LabError as error:  # It is shown beside its field, and the other names still count.
                session.setdefault("name_refused", [name, error.cause[:1000], error.fix[:1000]])
                continue
            said += [f"{name} now means {entry.means}." for entry in _called(names.names, [name])]
            notes += names.notes
        return Outcome(" ".join(said) or "No name was remembered.", notes)

    return forms.submit(step, back, lambda: render_template("trouble.html", back=back))


@pages.post("/import/<key>")
def confirm(key: str) -> ResponseReturnValue:
    """Import the file as it was previewed."""

    def step(campaign: Campaign) -> Outcome:
        done = _reading(key, dry_run=False)(campaign)
        notes = done.notes + _forget_typos(campaign)
        if isinstance(done, Stocked):
            said = f"Updated the stock of {counted(done.changed, 'monomer')}."
        else:
            counts = f"{done.added:,} added, {done.amended:,} amended, {done.unchanged:,} already stored"
            said = f"Imported {done.file}: {counts}."
        if skipped := _skipped(done.reading):
            said += f" Skipped {counted(len(skipped), 'row')}."
        return Outcome(said, notes)

    if text("then"):  # The import is a step in starting a campaign.
        then = url_for("start.results")
    elif _kind() == "stock":
        then = url_for("settings.show", part="shelf")
    else:
        then = url_for("progress.show")
    return forms.submit(step, then, lambda: render_template("trouble.html", back=forms.here()))


def _forget_typos(submitting: Campaign) -> list[str]:
    """Forget the names that were taught only so that this file could be read, and say so."""
    campaign = Campaign(submitting.transactions.acting(submitting.transactions.user))  # Each is a write.
    typos = _called(_taught(campaign), request.args.getlist("typo"))
    for typo in typos:
        campaign.name(forget=typo.name)
    return [f"{typo.name} was read as {typo.means}, and is not kept as a name." for typo in typos]


def _kind() -> str:
    if text("kind") == "stock":
        return "stock"
    return "results"


def _upload_page() -> str:
    """Return the address of the page that this file was sent from."""
    if text("then"):
        if _kind() == "stock":
            return url_for("start.shelf", inventory=1)
        return url_for("start.results")
    if _kind() == "stock":
        return url_for("settings.show", part="shelf")
    return url_for("imports.begin")


def _path(key: str) -> Path:
    if not (path := site.served().uploads.get(key)):
        if _kind() == "stock":
            fix = "Send it again with `lab stock`."
        else:
            fix = "Send it again with `lab import`."
        raise LabError("That file is no longer here.", fix)
    return path


def _prefixed(prefix: str) -> dict[str, str]:
    """Return the filled fields whose names start with `prefix`, keyed by the rest of their names."""
    names = (name for name in [*request.args, *request.form] if name.startswith(prefix) and text(name))
    return {name.removeprefix(prefix): text(name) for name in names}


def _how() -> ReadingWords:
    """Return what the user has said on how to read the file."""
    ticked = request.args.getlist("sheet")
    # Ticks that the page itself set are no choice, and would stop the importer from choosing afresh.
    if ticked == request.args.getlist("likely_sheet"):
        ticked = []
    return {
        "columns": _prefixed("column:"),
        "answers": _prefixed("answer:"),
        "sheets": ticked,
        "skip_rows": list(dict.fromkeys(request.args.getlist("skip_row"))),
        "decimal": given("decimal"),
        "encoding": given("encoding"),
        "unit": given("unit"),
    }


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
    calibration = text("calibration")
    how = _how()

    def read(campaign: Campaign) -> Imported | Stocked:
        campaign.transactions.listed = LISTED
        if kind == "stock":
            return campaign.import_stock(
                path,
                dry_run=dry_run,
                skip_unknown="skip_unknown" in ticked,
                status=status,
                forget="forget" in ticked,
                **how,
            ).typed
        return campaign.import_file(
            path,
            source=source,
            amend="amend" in ticked,
            replicate="replicate" in ticked,
            grow="grow" in ticked,
            forget="forget" in ticked,
            calibration=calibration,
            confirm=confirm,
            dry_run=dry_run,
            **how,
        ).typed

    return read


def _curves(campaign: Campaign) -> list[str]:
    """Return the names of the calibration curves that a sheet of absorbances could be read by."""
    if _kind() == "stock" or not campaign.transactions.pool.problem.conditions:
        return []
    return [curve.name for curve in campaign.calibration().typed.curves]


def _unknown_names(error: LabError | None, taught: list[GivenName]) -> list[UnclearName]:
    """Return the first few names in a refused file that the campaign could be taught."""
    if not error:
        return []
    raised = [error.unclear, *(row.unclear for row in error.rows)]
    by_name = {unclear.name: unclear for unclear in raised if unclear.name and not unclear.is_of_sheet}
    # A meaning that was refused keeps its field, even while another fault hides the rows.
    for name in _prefixed("means:"):
        if not _called(taught, [name]):
            by_name.setdefault(name, UnclearName(name))
    return list(by_name.values())[:MOST_UNCLEAR]


def _called(names: list[GivenName], wanted: list[str]) -> list[GivenName]:
    """Return those of the group's names that are `wanted`, however either is spelt."""
    from coflab.chem.monomer_names import spelling

    spelt = set(map(spelling, wanted))
    return [entry for entry in names if spelling(entry.name) in spelt]


def _taught(campaign: Campaign) -> list[GivenName]:
    """Return the names that were taught for this file and still hold, so that one can be taken back."""
    wanted = request.args.getlist("taught")
    if not wanted:
        return []
    return _called(campaign.name().typed.names, wanted)


def _questions(
    error: LabError | None, bad_rows: list[BadRow], file: "FilePreview"
) -> dict[str, list[tuple[str, str]]]:
    """Return the words to ask about, each with the menu of its answers, or with none if any can be typed.

    Words that were answered keep their field, so that the answer can be changed or taken back.
    """
    faults: list[LabError | BadRow] = []
    if error:
        faults = [error, *bad_rows]
    choices: dict[str, tuple[str, ...]] = {}
    for words, meaning in (dict(file.remembered.words) | _prefixed("answer:")).items():
        if meaning in (SAME, NONE):
            choices[words] = (SAME, NONE)
        else:
            choices[words] = ()
    for fault in faults:
        for part in messages.split_remedies(fault.fix):
            if isinstance(part, messages.Input) and part.name == "answer" and part.subject:
                choices.setdefault(part.subject, ())
        if fault.unclear.is_of_sheet:
            choices[fault.unclear.name] = fault.unclear.meanings
    return {
        words: [(choice, ANSWER_TITLES.get(choice, choice)) for choice in offered]
        for words, offered in choices.items()
    }


def _menus(file: "FilePreview", reading: Reading | None) -> list[Menu]:
    """Return a menu for each column of the tables that are read, or of all tables if none is."""
    settled = _column_uses(reading)
    menus: dict[str, Menu] = {}
    for table in [table for table in file.tables if table.is_read] or file.tables:
        for seen in table.columns:
            if seen.meaning:
                guess = f"Taken for {seen.meaning}"
            else:
                guess = "Not recognised"
            taken = settled.get((table.worksheet, seen.number, " ".join(seen.heading.split())), guess)
            # A heading is mapped for every worksheet at once, so it gets one menu.
            label = seen.name
            if seen.heading and seen.name == f"column {seen.number}":
                label = f"{seen.heading} ({seen.name})"
            menus.setdefault(
                seen.name, Menu(name=seen.name, label=label, reading=taken, examples=seen.examples)
            )
    for name in _prefixed("column:"):
        menu = menus.get(name, Menu(name=name, label=name, reading="", examples=[]))
        menus[name] = menu._replace(reading="Work it out")  # Choosing this takes the answer back.
    return list(menus.values())


def _column_uses(reading: Reading | None) -> dict[tuple[str, int, str], str]:
    """Say what the import made of each column, by the column's worksheet, number and heading."""
    if not reading:
        return {}
    uses = {}
    for sheet in reversed(reading.worksheets):
        for column in sheet.columns:
            if not column.meaning:
                use = "Not used"
            elif column.unit:
                use = f"✓ {column.meaning}, in {column.unit}"
            else:
                use = f"✓ {column.meaning}"
            uses[sheet.name, column.number, column.heading] = use
    return uses


def _row_name(line: Line, read_sheets: list[str]) -> str:
    """Return the name by which to skip a line. It has the worksheet, in case others are ticked later."""
    worksheet = line.worksheet
    if not worksheet and read_sheets:
        worksheet = read_sheets[0]
    if worksheet:
        return f"{worksheet}:{line.number}"
    return str(line.number)


def _skipped(reading: Reading | None) -> dict[str, str]:
    """Return the start of each skipped row's text, by the name that skips it."""
    if not reading:
        return {}
    skipped = {}
    for sheet in reading.worksheets:
        for row in sheet.left_out:
            if row.reason == SKIPPED:
                skipped[_row_name(Line(row.line), [sheet.name])] = row.text
    return skipped
