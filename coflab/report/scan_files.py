"""Writing a scan's figure to a file. matplotlib is imported only if one is asked for."""

from dataclasses import replace
from pathlib import Path
from typing import TypeVar

from coflab.arguments import File
from coflab.errors import LabError
from coflab.loop.outputs.characterisation_outputs import PatternReading, SpectrumReading
from coflab.sheets.writing import check_replaceable, replacing

Reading = TypeVar("Reading", PatternReading, SpectrumReading)


def check_plot(plot: File | None, *, force: bool) -> None:
    """Refuse a path that a figure could not be written to. Call it before anything is stored."""
    if plot is None:
        return
    if Path(plot).suffix.casefold() not in (".svg", ".png", ".pdf"):
        raise LabError(
            f"The format of {plot} is not known.", "End the name for $plot with .svg, .png or .pdf."
        )
    check_replaceable([Path(plot)], force=force)


def with_plot(reading: Reading, plot: File | None, *, force: bool) -> Reading:
    """Draw a scan in the file `plot`, if one is named, and return the reading with that name."""
    if plot is None:
        return reading
    from coflab.report.characterisation_figures import image

    with replacing(Path(plot), force=force) as draft:
        draft.write_bytes(image(reading, draft.suffix[1:].casefold()))
    return replace(reading, plot=str(plot))
