"""The figures and tables for a paper as files, with one page that shows them all under their captions."""

from pathlib import Path
from typing import NamedTuple

from markupsafe import Markup

from coflab.arguments import Track
from coflab.loop.report_data.paper import PaperData
from coflab.pool.candidates import Candidate
from coflab.report.figures.chart import Chart, Row, Waiting, styled
from coflab.report.figures.sections import PAPER_FILE, Panel, write_table
from coflab.report.html.page import PAPER_PAGE, environment
from coflab.report.paper import figures, journal_style, tables
from coflab.report.paper.tables import Table
from coflab.sheets.writing import holds_work, replacing

VECTORS = ("svg", "pdf")
FIGURES = (
    figures.time_course,
    figures.cycling,
    figures.quantum_yield,
    figures.controls,
    figures.diffraction,
    figures.bands,
)


class Paper(NamedTuple):
    """The figures and tables that were written, as a page shows them."""

    cofs: list[Candidate]
    panels: list[Panel]
    tables: list[Table]
    notes: list[str]

    @property
    def left_out(self) -> list[str]:
        """A line for each figure or table that has no data, which says what to record."""
        parts: list[Panel | Table] = [panel for panel in self.panels if not panel.svg]
        parts += [table for table in self.tables if not table.rows]
        return [f"Left out: {part.title}. {part.caption}" for part in parts]

    @property
    def captions(self) -> list[Row]:
        """The rows for the folder's list of captions."""
        parts: list[tuple[Panel | Table, bool]] = [(panel, bool(panel.svg)) for panel in self.panels]
        parts += [(table, bool(table.rows)) for table in self.tables]
        basis = "all the records of the chosen COFs"
        return [
            {
                "figure": part.name,
                "written": written,
                "title": part.title,
                "based on": basis,
                "caption": part.caption,
            }
            for part, written in parts
        ]


def write_paper(data: PaperData, folder: Path, track: Track, *, force: bool) -> Paper:
    """Write each figure as SVG and PDF with its data as CSV, each table as CSV, and the page."""
    written = set()

    def write(name: str, content: bytes) -> None:
        written.add(name)
        with replacing(folder / name, force=force) as draft:
            draft.write_bytes(content)

    def write_rows(name: str, rows: list[Row]) -> None:
        written.add(f"{name}.csv")
        write_table(data.about, folder / f"{name}.csv", rows, force=force)

    panels = []
    for draw in track(FIGURES, "Drawing the figures for the paper"):
        with styled(journal_style.STYLE):
            chart: Chart | Waiting = draw(data)
        if isinstance(chart, Waiting):
            panels.append(Panel(*chart))
            continue
        for kind in VECTORS:
            write(f"{chart.name}.{kind}", chart.image(kind))
        write_rows(chart.name, list(chart.table))
        is_wide = chart.figure.get_figwidth() > journal_style.SINGLE
        panels.append(Panel(chart.name, chart.title, chart.caption, Markup(chart.inline()), is_wide))
    notes = journal_style.cautions(data)
    if letters := journal_style.unprintable(journal_style.label(data, cof) for cof in data.cofs):
        notes.append(f"The PDFs cannot print {letters}. Use the SVGs, or names in Latin or Greek letters.")
    paper = Paper(
        cofs=[cof.candidate for cof in data.cofs.values()],
        panels=panels,
        tables=[tables.cofs(data), tables.literature(data)],
        notes=notes,
    )
    for table in paper.tables:
        if table.rows:
            write_rows(table.name, [{**row} for row in table.rows])
    if paper.cofs:
        write(
            PAPER_PAGE, environment().get_template(PAPER_PAGE).render(paper=paper, about=data.about).encode()
        )
    _remove_earlier(folder, written)
    return paper


def _remove_earlier(folder: Path, written: set[str]) -> None:
    """Remove what only an earlier run wrote, unless it was edited. It would show other COFs or old values."""
    for path in folder.iterdir():
        if PAPER_FILE.fullmatch(path.name) and path.name not in written and not holds_work(path):
            path.unlink()
