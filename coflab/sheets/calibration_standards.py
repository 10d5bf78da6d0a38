"""Reading a file of calibration standards: a column of concentrations, and one of absorbances."""

from functools import partial
from pathlib import Path
from typing import NamedTuple

from coflab.domain.raw_assay import (
    is_concentration_unit,
    parse_absorbance,
    parse_concentration,
    wavelength_in,
)
from coflab.domain.reactions import Reaction
from coflab.domain.spelling import quoted
from coflab.errors import LabError, refuse_rows
from coflab.sheets.results.fields import ABSORBANCE, ABSORBANCE_FIELD
from coflab.sheets.table.layout import Field, Layout
from coflab.sheets.table.read_table import read_table
from coflab.sheets.table.sheet import FilledRow, Sheet

_LACK = (
    "has no header row with a concentration and an absorbance.",
    'Head them "concentration (µM)" and "A350".',
)


class Standards(NamedTuple):
    """The points of a calibration curve, and the wavelength in nm if a heading gives it."""

    points: list[list[float]]  # Each as µM and absorbance.
    wavelength: float | None
    notes: list[str]


def read_standards(path: Path, reaction: Reaction) -> Standards:
    """Return the standards in a file. One bad row refuses the whole file."""
    names = f"((c|conc|concentration)( of)? )?({reaction.spelt}|standards?|c|conc|concentration)"
    level = Field(
        "level", f"{names}( conc| concentration)?", partial(is_concentration_unit, reaction=reaction)
    )
    needed = {"level", ABSORBANCE}
    layout = Layout(
        fields=[level, ABSORBANCE_FIELD],
        identities=["level"],
        is_usable=needed.issubset,
        advice=lambda keys: _LACK,
        worksheets="calibration",
    )
    wavelengths = set()

    def points(sheet: Sheet) -> list[list[float]]:
        column = sheet.columns["level"]
        wavelengths.add(wavelength_in(sheet.columns[ABSORBANCE].heading))
        if not column.unit and any(cell[-1:].isdigit() for cell in sheet.values(column)):
            sheet.warnings.append(f"The column {quoted(column.heading)} has no unit, so µM is assumed.")

        def point(record: FilledRow) -> list[float] | None:
            if not record.cells:
                return None
            if not all(map(record.stated, needed)):
                raise LabError("The standard lacks its concentration or its absorbance.", "Fill it in.")
            cells = record.cells
            marks = record.decimals
            micromolar = parse_concentration(cells["level"], column.unit, marks["level"], None, reaction)
            return [micromolar, parse_absorbance(cells[ABSORBANCE])]

        return sheet.read(point)

    table = read_table(path, layout, None, points)
    refuse_rows(table.name, table.problems)
    return Standards(table.rows, wavelengths.pop(), table.notes)
