"""The empty table that a group fills from the literature. It has headings only: coflab ships no rates."""

from pathlib import Path

from coflab.domain.reactions import Reaction
from coflab.sheets.export import write_tables


def write_literature_template(path: Path, reaction: Reaction, force: bool) -> list[Path]:
    """Write the headings as a workbook or as CSV, by the file's ending, and return the file."""
    headings = [
        *("name", "amine", "aldehyde", "linkage", f"{reaction.product} rate (µmol/h/g)"),
        *("sacrificial agent", "agent fraction (%)", "gas", "pH", "light", "loading (g/L)"),
        *(["cocatalyst"] if reaction.standard.cocatalyst else []),
        *("DOI", "note"),
    ]
    return write_tables(path, {"literature": []}, columns={"literature": headings}, force=force)
