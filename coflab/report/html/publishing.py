"""Writing the HTML report and its figures. Nothing is stored in the campaign.

Validation needs the most memory, so it comes before the figures' data is gathered and matplotlib is imported.
"""

import os
from collections.abc import Sequence
from contextlib import AbstractContextManager, ExitStack
from pathlib import Path
from typing import TYPE_CHECKING

from coflab.arguments import Id, Track
from coflab.errors import LabError
from coflab.loop.outputs.round_outputs import ForPaper
from coflab.loop.report_data.assembly import advise, gather
from coflab.loop.report_data.paper import choose, gather_paper
from coflab.loop.state.snapshot import Snapshot
from coflab.loop.state.transactions import Transactions
from coflab.loop.training.forecast import Forecast, forecast_for
from coflab.report.html.page import PAPER_PAGE, render
from coflab.sheets.writing import check_replaceable, make_folder, replacing

if TYPE_CHECKING:
    from coflab.report.figures.chart import Row
    from coflab.report.html.paper_files import Paper

PAGE_SUFFIXES = (".html", ".htm")


def publish(
    transactions: Transactions,
    snapshot: Snapshot,
    round: int | None,
    html: Path | None,
    figures: Path | None,
    *,
    cofs: Sequence[Id],
    force: bool,
) -> tuple[list[str], ForPaper | None]:
    """Write the page, the folder of figures or both.

    Return their paths with the page first, and what the folder holds for a paper on these `cofs`. A path or a
    COF that cannot be used is refused before any slow work.
    """
    if cofs and not figures:
        raise LabError("COFs are chosen for the figures of a paper.", "Give $figures a folder too.")
    track = transactions.track
    for_paper = None
    has_paper = figures and (cofs or snapshot.problem.linkages)
    numbers = choose(snapshot, cofs) if has_paper else []
    with ExitStack() as writing:
        draft = None
        if html:
            draft = writing.enter_context(_draft_of_page(html, figures, force=force))
        if figures:
            make_folder(figures)
            from coflab.report.figures.sections import check_figures

            check_figures(figures, force=force)
        forecast = forecast_for(transactions, snapshot)
        advice = advise(forecast) if draft else None
        report_data = gather(snapshot, forecast, round, for_tables=bool(figures))
        if draft and advice:
            draft.write_text(render(report_data, advice, track), "utf-8")
        if figures:
            from coflab.report.figures.sections import CAPTIONS, write_figures, write_table

            captions = write_figures(report_data, figures, track, force=force)
            if has_paper:
                paper = publish_paper(transactions, snapshot, numbers, figures, captions, force=force)
                remarks = [remark for number in numbers for remark in snapshot.pool.remarks(number)]
                for_paper = ForPaper(paper.cofs, paper.left_out, paper.notes + remarks)
            else:
                write_table(report_data.about, figures / CAPTIONS, captions, force=force)
    return [str(path) for path in (html, figures) if path], for_paper


def _draft_of_page(html: Path, figures: Path | None, *, force: bool) -> AbstractContextManager[Path]:
    """Return the context in which the page is written. It may go in a folder of figures that is new."""
    if figures and html.absolute().parent == figures.absolute():
        make_folder(figures)
    _check_page(html, figures)
    return replacing(html, force=force)


def _check_page(html: Path, figures: Path | None) -> None:
    """Refuse a path for the page that not even `force` would make usable."""
    check_replaceable([html], force=True)
    if html.suffix.lower() not in PAGE_SUFFIXES and html.exists() and html.stat().st_size:
        raise LabError(f"{html} is not a web page, and would be lost.", "End the name with .html.")
    if figures:
        page, folder = Path(os.path.realpath(html)), Path(os.path.realpath(figures))
        if folder.is_relative_to(page):
            raise LabError(f"{html} cannot be both the page and a folder.", "Choose two names.")
        if page == folder / PAPER_PAGE:
            raise LabError(f"{html} is where the figures for a paper are shown.", "Choose another name.")


def publish_paper(
    transactions: Transactions,
    snapshot: Snapshot,
    numbers: Sequence[int],
    folder: Path,
    other_captions: Sequence["Row"] = (),
    *,
    force: bool = False,
) -> "Paper":
    """Write the figures and tables for a paper on these COFs, and the captions of all in the folder."""
    from coflab.report.figures.sections import CAPTIONS, write_table
    from coflab.report.html.paper_files import write_paper

    data = gather_paper(transactions, snapshot, numbers)
    paper = write_paper(data, folder, transactions.track, force=force)
    write_table(data.about, folder / CAPTIONS, [*other_captions, *paper.captions], force=force)
    return paper


def page_for(snapshot: Snapshot, track: Track, forecast: Forecast | None = None) -> str:
    """Return the HTML report of the whole campaign. A `forecast` of this snapshot saves fitting another."""
    forecast = forecast or Forecast(snapshot, track)
    advice = advise(forecast)
    return render(gather(snapshot, forecast, None), advice, track)
