"""Writing the HTML report and its figures. Nothing is stored in the campaign."""

import os
import tempfile
from contextlib import ExitStack
from pathlib import Path

from coflab.errors import LabError
from coflab.loop.dossier.gathering import gather
from coflab.loop.notebook import Notebook
from coflab.progress import Track
from coflab.report.html.folder import write_figures
from coflab.report.html.page import charts_of, render
from coflab.tables.output import replacing

PAGE_SUFFIXES = (".html", ".htm")


def publish(
    notebook: Notebook, track: Track, round: int | None, html: Path | None, figures: Path | None
) -> list[str]:
    """Returns what was written, the page first. A path that cannot be used is refused before any work."""
    with ExitStack() as writing:
        if html and figures and html.absolute().parent == figures.absolute():
            make_folder(figures)
        draft = writing.enter_context(replacing(html)) if html else None
        if html and html.suffix.lower() not in PAGE_SUFFIXES and html.exists() and html.stat().st_size:
            raise LabError(f"{html} is not a web page, and would be lost. End the name with .html.")
        if figures:
            if html and Path(os.path.realpath(figures)).is_relative_to(os.path.realpath(html)):
                raise LabError(f"{html} cannot be both the page and a folder. Choose two names.")
            make_folder(figures)
        dossier = gather(notebook, track, round)
        charts = charts_of(dossier)
        if draft:
            draft.write_text(render(dossier, charts, track), encoding="utf-8")
        if figures:
            write_figures(dossier, charts, figures, track)
    return [str(path) for path in (html, figures) if path]


def page_for(notebook: Notebook, track: Track) -> str:
    dossier = gather(notebook, track, None)
    return render(dossier, charts_of(dossier), track)


def make_folder(folder: Path) -> None:
    """Make it if it is missing, and check that it takes a file."""
    try:
        folder.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=folder).close()
    except FileExistsError:
        raise LabError(f"{folder} is a file. Give the name of a folder.") from None
    except OSError as error:
        raise LabError(
            f"The folder {folder} cannot be written to ({error.strerror}). Choose another."
        ) from None
