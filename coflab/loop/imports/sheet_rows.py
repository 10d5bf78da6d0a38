"""From the rows of a results file to records."""

from functools import cache

from coflab.arguments import checked_text
from coflab.conditions import Conditions
from coflab.db.records import BandEdges, Record, Sample
from coflab.errors import BadRow, LabError
from coflab.loop.imports.reconciling import Incoming
from coflab.loop.measurements.recording import draft
from coflab.loop.notebook import Notebook
from coflab.tables.results.row import ResultRow
from coflab.tables.sheets.table import Table


def _spelled(stated: Conditions) -> str:
    """The keys of rows are stored, so conditions that came later are left out where they are blank."""
    values = [*vars(stated).values()]
    return "|".join(map(str, values if any(values[6:]) else values[:6]))


class Findings:
    """What one file says: its `rows`, its `bad` rows, and how many are still `blank`."""

    def __init__(self, notebook: Notebook, table: Table[ResultRow], source: str) -> None:
        self._problem, self._source = notebook.problem, source
        self._sample = notebook.pool.identifier(table, source, {*notebook.latest_proposal, *notebook.own})
        self._spelled = cache(_spelled)
        # Another lab's blank is unknown; ours is the standard.
        self._conditions = cache(lambda stated: stated if source else notebook.filled_in(stated))
        self.rows: list[Incoming] = []
        self.bad: list[BadRow] = list(table.problems)
        self.blank = 0
        for row in table.rows:
            try:
                self.rows += (found := self._read(row))
                self.blank += not found
            except LabError as error:
                self.bad.append(error.at(row.line))
        self.notes = self._sample.notes

    def _read(self, row: ResultRow) -> list[Incoming]:
        """None for a row that is still pending; two for one with a rate and bands."""
        sample = Sample(None, row.control) if row.control else self._sample(row)
        checked_text(sample.name, "sample name")
        details = {"note": checked_text(row.note, "note"), "made_by": checked_text(row.by, "name")}
        drafts: list[tuple[Record, Conditions]] = []
        if row.rate:
            run = {
                "conditions": self._conditions(row.conditions),
                "assay": row.assay,
                "cycle": row.cycle or 1,
            }
            drafts.append((draft(row.rate, sample, **run, **details), row.conditions))
        if row.bands:
            self._problem.need_frameworks("bands")
        for finding in (row.failure, row.bands):
            if finding and not row.control:
                drafts.append((record := draft(finding, sample, **details), record.conditions))
        about = f"{sample.structure or sample.candidate}|{sample.name}|{sample.source}|{sample.doi}"
        # A failure shares a rate's key, so a cell edited from one to the other is seen as a change.
        key, bands_key = f"{about}|{row.cycle or 1}|{self._spelled(row.conditions)}", f"{about}|bands"
        exported = None if self._source else row.record
        return [
            Incoming(row.line, bands_key if isinstance(record, BandEdges) else key, record, stated, exported)
            for record, stated in drafts
        ]
