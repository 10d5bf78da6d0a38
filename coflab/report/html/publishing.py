"""Writing the HTML report and its figures. Nothing is stored in the campaign.

The figures are imported only where they are used, so that matplotlib can load in a second process while the
model trains in this one.
"""

import os
import sys
from contextlib import ExitStack
from functools import partial
from pathlib import Path

from coflab.errors import LabError
from coflab.loop.parallel import second_core
from coflab.loop.report_data.assembly import ReportData, advise, gather
from coflab.loop.state.snapshot import Snapshot
from coflab.loop.training.forecast import Forecast
from coflab.progress import Track
from coflab.report.figures.panels import Panels
from coflab.report.html.page import render
from coflab.sheets.safe_writing import check_replaceable, make_folder, replacing

PAGE_SUFFIXES = (".html", ".htm")


def publish(
    snapshot: Snapshot,
    track: Track,
    round: int | None,
    html: Path | None,
    figures: Path | None,
    *,
    force: bool,
) -> list[str]:
    """Write the page, the folder of figures or both, and return their paths with the page first.

    A path that cannot be used is refused before any slow work.
    """
    with ExitStack() as writing:
        if html and figures and html.absolute().parent == figures.absolute():
            make_folder(figures)
        if html:
            check_replaceable([html], force=True)  # Its other faults come first, since --force mends none.
            if html.suffix.lower() not in PAGE_SUFFIXES and html.exists() and html.stat().st_size:
                raise LabError(f"{html} is not a web page, and would be lost.", "End the name with .html.")
        draft = writing.enter_context(replacing(html, force=force)) if html else None
        if figures:
            if html and Path(os.path.realpath(figures)).is_relative_to(os.path.realpath(html)):
                raise LabError(f"{html} cannot be both the page and a folder.", "Choose two names.")
            make_folder(figures)
            from coflab.report.figures.sections import check_figures

            check_figures(figures, force=force)
        if draft:
            report_data, page = _page(snapshot, track, round)
            draft.write_text(page, encoding="utf-8")
        else:
            report_data = gather(snapshot, Forecast(snapshot, track), round)
        if figures:
            from coflab.report.figures.sections import write_figures

            write_figures(report_data, figures, track, force=force)
    return [str(path) for path in (html, figures) if path]


def page_for(snapshot: Snapshot, track: Track) -> str:
    """Return the HTML report of the whole campaign."""
    return _page(snapshot, track, None)[1]


def _page(snapshot: Snapshot, track: Track, round: int | None) -> tuple[ReportData, str]:
    """Build the page. A second core loads matplotlib during training, and draws during validation."""
    with second_core(wanted="matplotlib" not in sys.modules) as start:
        start(_load_figures)
        forecast = Forecast(snapshot, track)
        report_data = gather(snapshot, forecast, round)
        drawing = start(partial(_panels, report_data))
        advice = advise(forecast, report_data.waiting)
    return report_data, render(report_data, advice, drawing, track)


def _load_figures() -> None:
    from coflab.report.figures.sections import warm_up

    warm_up()


def _panels(report_data: ReportData) -> Panels:
    from coflab.report.figures.sections import panels_of

    return panels_of(report_data)
