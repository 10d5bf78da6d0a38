"""The pool of a campaign on a user's table.

Modules that need RDKit, pandas or SciPy are imported only when they are used, to keep light commands quick.
"""

from collections.abc import Collection, Sequence
from typing import cast

from coflab.db.rows import PoolRow
from coflab.pool.base import Growth, Pool, RowIdentifier
from coflab.pool.encoding import Encoding, Known
from coflab.pool.table.candidate_table import CandidateTable
from coflab.pool.table.row_lookup import TableRows, rows_for_results
from coflab.sheets.results.fields import PoolColumns
from coflab.sheets.results.result_row import ResultRow
from coflab.sheets.table.questions import ReadingOptions
from coflab.sheets.table.read_table import Table


class TablePool(CandidateTable):
    """A user's table of candidates, which can be encoded, extended, and matched with files of results."""

    def encode(self, known: Known) -> Encoding:
        """Return the table as arrays for the surrogate."""
        from coflab.pool.table.table_encoding import TableEncoding

        return TableEncoding(self, known)

    def with_candidates(self, source: object, asked: ReadingOptions) -> Growth:
        """Return the rows of a file or DataFrame that the pool does not have yet."""
        from coflab.pool.table.building import more_candidates

        return more_candidates(self, source, asked)

    def with_results(self, table: Table[ResultRow], source: str, *, grow: bool) -> Growth:
        """Return new rows for results outside the pool, if they are another lab's or `grow` is set."""
        if source or grow:
            return rows_for_results(self, table, outside=bool(source))
        return Growth()

    def grown(self, growth: Growth) -> Pool:
        """Return a new pool that also has these rows, molecules and labels."""
        rows = [*self.rows, *cast(Sequence[PoolRow], growth.ids)]
        return TablePool(self.setup, self.problem, [*self.stored, *growth.monomers], rows)

    def result_columns(self) -> PoolColumns:
        """Return the pool's inputs, which a results file may give beside an id or in place of one."""
        problem = self.problem

        def is_result(heading: str) -> bool:
            from coflab.pool.table import column_survey

            return heading not in problem.inputs and column_survey.is_result(heading)

        return PoolColumns(
            molecules=problem.roles,
            numbers=problem.numeric,
            has_id=self.is_taken,
            categories=problem.categorical,
            is_result=is_result,
        )

    def identifier(self, table: Table[ResultRow], source: str, familiar: Collection[int]) -> RowIdentifier:
        """Return the function that finds each result's row, by its id or by the pool's own columns."""
        return TableRows(self, source, self.blanks_in(table))
