"""Which COFs count as published: those in the group's own literature tables, and those in coflab's index."""

from collections import defaultdict
from functools import lru_cache

import numpy as np

from coflab.chem.catalogue.published import Publication
from coflab.chem.catalogue.spellings import spelling
from coflab.loop.notebook import Notebook


@lru_cache(maxsize=1)
def listed_outside(notebook: Notebook) -> dict[int, list[Publication]]:
    """Return where the imported tables report each COF. A row with no name goes by its table's."""
    if not notebook.pool.is_library:
        return {}
    listed: dict[int, dict[Publication, None]] = defaultdict(dict)
    for sample in dict.fromkeys(record.sample for record in notebook.live if record.sample.source):
        if number := notebook.pool.candidate_of(sample):
            listed[number][Publication(sample.name or f"a COF in {sample.source}", sample.doi or None)] = None
    return {number: list(publications) for number, publications in listed.items()}


def publications(notebook: Notebook, number: int) -> list[Publication]:
    """Return the papers that report a COF, those of the group's own tables first.

    An entry of the index gives way to a row of those tables that cites the same paper for this COF, or
    that gives the same name in the same paper to any COF.
    """
    making, listed = notebook.pool.making(number), listed_outside(notebook)
    own = listed.get(number, [])
    cited = {paper.doi.casefold() for paper in own if paper.doi}
    named = {_name_in_paper(paper) for papers in listed.values() for paper in papers}
    indexed = making.published if making else []
    return own + [
        paper
        for paper in indexed
        if (paper.doi or "").casefold() not in cited and _name_in_paper(paper) not in named
    ]


def is_published(notebook: Notebook) -> np.ndarray:
    """Return (size,) whether each COF is in the index or in one of the group's tables."""
    published = notebook.pool.is_published()
    published[np.array(list(listed_outside(notebook)), dtype=int) - 1] = True
    return published


def _name_in_paper(paper: Publication) -> tuple[str, str]:
    return spelling(paper.name), (paper.doi or "").casefold()
