"""Writing the HTML report and its figures. Nothing is stored in the campaign."""

import os
import sys
from contextlib import ExitStack
from functools import partial
from pathlib import Path

from coflab.errors import LabError
from coflab.loop.cluster import second_core
from coflab.loop.dossier.advice import advise
from coflab.loop.dossier.gathering import Dossier, gather
from coflab.loop.notebook import Notebook
from coflab.loop.predictions.forecast import Forecast
from coflab.progress import Track
from coflab.report.html.folder import check_figures, write_figures
from coflab.report.html.page import render
from coflab.report.html.panels import Panels
from coflab.sheets.output import check_replaceable, make_folder, replacing

PAGE_SUFFIXES = (".html", ".htm")


def publish(
    notebook: Notebook, track: Track, round: int | None, html: Path | None, figures: Path | None, force: bool
) -> list[str]:
    """Returns what was written, the page first. A path that cannot be used is refused before any work."""
    with ExitStack() as writing:
        if html and figures and html.absolute().parent == figures.absolute():
            make_folder(figures)
        if html:
            check_replaceable([html], force=True)  # Its other faults come first, since --force mends none.
            if html.suffix.lower() not in PAGE_SUFFIXES and html.exists() and html.stat().st_size:
                raise LabError(f"{html} is not a web page, and would be lost.", "End the name with .html.")
        draft = writing.enter_context(replacing(html, force)) if html else None
        if figures:
            if html and Path(os.path.realpath(figures)).is_relative_to(os.path.realpath(html)):
                raise LabError(f"{html} cannot be both the page and a folder.", "Choose two names.")
            make_folder(figures)
            check_figures(figures, force)
        if draft:
            dossier, page = _page(notebook, track, round)
            draft.write_text(page, encoding="utf-8")
        else:
            dossier = gather(notebook, Forecast(notebook, track), round)
        if figures:
            write_figures(dossier, figures, track, force)
    return [str(path) for path in (html, figures) if path]


def page_for(notebook: Notebook, track: Track) -> str:
    return _page(notebook, track, None)[1]


def _page(notebook: Notebook, track: Track, round: int | None) -> tuple[Dossier, str]:
    """matplotlib loads on another core while the model trains, and draws there while it is validated."""
    with second_core(wanted="matplotlib" not in sys.modules) as start:
        start(_load_figures)
        dossier = gather(notebook, forecast := Forecast(notebook, track), round)
        drawing = start(partial(_panels, dossier))
        advice = advise(forecast, dossier.waiting)
    return dossier, render(dossier, advice, drawing, track)


def _load_figures() -> None:
    from coflab.report.html.figures.sections import rehearse

    rehearse()


def _panels(dossier: Dossier) -> Panels:
    from coflab.report.html.figures.sections import panels_of

    return panels_of(dossier)
