"""Ids in a sheet that may not be ours: row numbers, or the names of published COFs."""

import re
from collections.abc import Collection

from coflab.chem.catalogue import published
from coflab.chem.catalogue.builtin_monomers import published_namesake
from coflab.domain.spelling import keyword, quoted
from coflab.errors import LabError
from coflab.pool.base import Pool
from coflab.sheets.results.row import ResultRow
from coflab.sheets.table.table import Table
from coflab.sheets.values.ids import cof_number, counts_up

# By chance, one id in 500 of the built-in library has a namesake.
NAMESAKE_SHARE = 0.25
TELLING = 42  # A lower number is also what anyone would pick first.
COUNTED_ROWS = 3
LISTED = 3

_MATERIAL = re.compile(r"COF|CTF|^Tp[A-Z-]|^[A-Z][A-Za-z]*[A-Z][a-z]*[-+ ]+[A-Z][A-Za-z]*[A-Z]")
_SAMPLE_CODE = re.compile(r"(?i)(sample|batch|run|lot|rep|[a-z]{1,3})?[-_ #]*([0-9].*)?")


def check_ids(pool: Pool, table: Table[ResultRow], familiar: Collection[int]) -> list[str]:
    """Refuse ids that clearly mean something else, until the user vouches for them. Returns notes."""
    # Monomers beside an id settle what it means, and so does our having proposed it.
    rows = {
        number: row
        for row in reversed(table.rows)
        if (number := cof_number(row.id)) is not None
        and not (row.amine or row.aldehyde or row.unit or row.monomers)
    }
    rows = dict(reversed(rows.items()))
    strange = {number: row for number, row in rows.items() if number not in familiar}
    if not strange or table.campaign or "id" in map(keyword, table.reading.answers.columns.values()):
        return []
    heading = next(
        c.heading for sheet in table.reading.worksheets for c in sheet.columns if c.meaning == "id"
    )
    vouch = f"If they are this campaign's ids, pass $map {quoted(f'{heading}=id')}."
    is_count = counts_up(sorted(rows))
    for row in strange.values():
        if name := _material(row, is_count and len(rows) > 1):
            raise LabError(
                f"In {table.name}, the column {quoted(heading)} seems to number the rows: {row.line} calls "
                f"{row.id} {quoted(name)}, which here would be {_described(pool, row)}.",
                "Give each COF's id from `lab screen`, or its monomers under "
                f'"amine" and "aldehyde". {vouch}',
            )
    is_bare = all(row.id.isdigit() for row in rows.values())
    is_once_each = is_count and len({row.line for row in table.rows if row.id}) == len(rows)
    if is_bare and is_once_each and len(strange) >= COUNTED_ROWS:
        raise LabError(
            f"In {table.name}, the column {quoted(heading)} counts 1, 2, 3, as row numbers do. As an id, the "
            f"first would be {_described(pool, rows[min(rows.keys() - {0})])}.",
            f'Give each COF\'s id from `lab screen`, or its monomers under "amine" and "aldehyde". {vouch}',
        )
    namesakes = [n for n, row in strange.items() if not row.id.isdigit() and published_namesake(n)]
    is_common = len(namesakes) >= max(2, NAMESAKE_SHARE * len(rows)) and max(namesakes) >= TELLING
    others = {row.id for row in table.rows if row.id and cof_number(row.id) is None}
    if is_common or (namesakes and any(map(published.named, others))):
        names, first = ", ".join(rows[n].id for n in namesakes[:8]), _described(pool, rows[namesakes[0]])
        raise LabError(
            f"In {table.name}, {names} may be the names of published COFs, but here an id only numbers a "
            f"pair of monomers: {first}.",
            'For published COFs, give their monomers under "amine" and "aldehyde" in place of the ids. '
            f"{vouch}",
        )
    notes = [note for number in namesakes[:LISTED] for note in pool.remarks(number)]
    if is_count and len(strange) > COUNTED_ROWS:
        notes.append("Warning: the ids count up from 1, as row numbers do. Check the monomers shown.")
    return notes


def _material(row: ResultRow, is_count: bool) -> str:
    """A name beside the id that is a material's, and not a sample's."""
    is_bare = "cof" not in row.id.casefold()
    for name in filter(None, (row.name, row.sample)):
        if re.search(rf"(?i)cof\W?0*{cof_number(row.id)}(?![0-9])", name):
            continue
        if (_MATERIAL.search(name) and (is_bare or is_count)) or (
            is_bare and is_count and not _SAMPLE_CODE.fullmatch(name)
        ):
            return name
    return ""


def _described(pool: Pool, row: ResultRow) -> str:
    number = cof_number(row.id) or 0
    return str(pool.candidate(number)) if 1 <= number <= pool.size else "no COF"
