"""Reading a file that lists monomers."""

from dataclasses import dataclass
from pathlib import Path

from coflab import limits
from coflab.domain.spelling import is_blank, quoted
from coflab.errors import LabError, Line
from coflab.sheets.table.layout import Field, Layout
from coflab.sheets.table.questions import ReadingOptions
from coflab.sheets.table.read_table import Table, read_table
from coflab.sheets.table.sheet import FilledRow

# Patterns for headings, which an inventory shares.
SMILES = r"((monomer|canonical|isomeric) )?smiles( string| code)?"
INCHI = r"(standard |std )?(inchi|in ch ?i)"
NAME = r"((monomer|chemical|compound|full|iupac|common) )?name"
ABBREVIATION = r"abbreviation|abbrev|abbr|acronym|short( name)?"

_LAYOUT = Layout(
    fields=[
        Field("smiles", SMILES),
        Field("smiles", r"structure"),
        Field("smiles", INCHI),
        Field("name", NAME),
        Field("name", r"monomer|compound"),
        Field("abbreviation", ABBREVIATION),
    ],
    identities=["smiles", "name", "abbreviation"],
    is_usable=lambda keys: "smiles" in keys,
    advice=lambda keys: ('has no column "smiles".', "Head the monomers so, or pass $map HEADING=smiles."),
    worksheets="monomers",
    smi_headings=["smiles", "name"],
)


@dataclass(frozen=True)
class MonomerRow:
    """One monomer as its file gives it. The SMILES is not parsed yet."""

    line: Line
    smiles: str
    name: str = ""
    abbreviation: str = ""


def read_monomers(path: str | Path, asked: ReadingOptions | None = None) -> Table[MonomerRow]:
    """Return the monomers in the file's order.

    A row with no SMILES is a problem, since skipping it would shift every later id.
    """
    table = read_table(path, _LAYOUT, asked, lambda sheet: sheet.read(_monomer, unmerged=["smiles"]))
    if len(table.rows) > limits.MONOMERS:
        fix = f"Shorten it to the limit of {limits.MONOMERS:,}."
        raise LabError(f"{table.name} has {len(table.rows):,} monomers.", fix)
    return table


def checked_smiles(text: str, heading: str) -> str:
    """Return the cell, or refuse one that is blank or over the length limit."""
    if is_blank(text):
        raise LabError(f"The SMILES under {quoted(heading)} is missing.", "Fill it in, or delete the row.")
    if len(text) > limits.SMILES_LENGTH:
        raise LabError(f"{quoted(text)} is over {limits.SMILES_LENGTH:,} characters long.", "Check it.")
    return text


def _monomer(record: FilledRow) -> MonomerRow:
    name, abbreviation = (" ".join(record.stated(key).split()) for key in ("name", "abbreviation"))
    return MonomerRow(record.line, checked_smiles(record.stated("smiles"), "smiles"), name, abbreviation)
