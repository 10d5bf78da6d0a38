"""What a reader expects of its kind of table."""

import re
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass

from coflab.sheets.table.headings import Column, Field

_TOTAL = re.compile(r"((grand )?totals?|sum|summe|average|mean):?", re.IGNORECASE)
_GROUP = re.compile(
    r"(?i)(\w+[ -])?(\w*(amines|aldehydes)|hydrazides|monomers|linkers|ligands|fridge|freezer)( ?\(.*\))?"
    r"|amine|aldehyde|(round|week|plate|shelf|cabinet) \w+|[^:]+ ?:"
)


@dataclass(frozen=True)
class Layout:
    fields: Sequence[Field]
    identities: Collection[str]  # The keys that say what a row is about.
    usable: Callable[[set[str]], bool]  # Whether these keys make a header.
    advice: Callable[[set[str]], tuple[str, str]]  # What the file lacks if they do not, and the fix.
    worksheets: str  # A pattern for the names of the worksheets that are meant for this reader.
    # Whether columns leave no doubt that their worksheet is of this kind.
    certain: Callable[[Sequence[Column]], bool] = lambda columns: True
    sums_up: Callable[[str], object] = _TOTAL.fullmatch  # Whether a label is that of a summary row.
    is_section: Callable[[str], object] = _GROUP.fullmatch  # Whether a cell alone in its row is a subtitle.
    smi: Sequence[str] = ()  # The headings that a .smi file is given.
    bare: str = ""  # The heading that a single column is given if it has none.
    # Whether these cells, from the top of a column, can only be ids, whatever their heading is.
    holds_ids: Callable[[Sequence[str]], bool] = lambda cells: False
    unit_in: Callable[[str], str] = lambda title: ""  # The unit of results that a title names.
    hint: Callable[[Sequence[str]], str] = lambda headings: ""  # What to add to the advice, given these.
