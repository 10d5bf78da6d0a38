"""Which COFs count as published: those in the group's own literature tables, and those in coflab's index."""

from collections import defaultdict
from functools import lru_cache

import numpy as np

from coflab.chem.catalogue import Publication
from coflab.chem.monomer_names import spelling
from coflab.loop.state.snapshot import Snapshot


@lru_cache(maxsize=1)
def listed_outside(snapshot: Snapshot) -> dict[int, list[Publication]]:
    """Return where the imported tables report each COF. A row with no name goes by its table's."""
    if not snapshot.pool.is_library:
        return {}
    listed: dict[int, dict[Publication, None]] = defaultdict(dict)
    for sample in dict.fromkeys(record.sample for record in snapshot.live if record.sample.source):
        if number := snapshot.pool.candidate_of(sample):
            listed[number][Publication(sample.name or f"a COF in {sample.source}", sample.doi or None)] = None
    return {number: list(publications) for number, publications in listed.items()}


def publications(snapshot: Snapshot, number: int) -> list[Publication]:
    """Return the papers that report a COF, those of the group's own tables first.

    An entry of the index gives way to a row of those tables that cites the same paper for this COF, or
    that gives the same name in the same paper to any COF.
    """
    synthesis_notes, listed = snapshot.pool.synthesis_notes(number), listed_outside(snapshot)
    own = listed.get(number, [])
    if not (synthesis_notes and synthesis_notes.published):
        return list(own)
    indexed = synthesis_notes.published
    cited = {paper.doi.casefold() for paper in own if paper.doi}
    dois = {(paper.doi or "").casefold() for paper in indexed}
    rows = (paper for papers in listed.values() for paper in papers)
    named = {_name_in_paper(paper) for paper in rows if (paper.doi or "").casefold() in dois}
    return own + [
        paper
        for paper in indexed
        if (paper.doi or "").casefold() not in cited and _name_in_paper(paper) not in named
    ]


def is_published(snapshot: Snapshot) -> np.ndarray:
    """Return a (size,) mask of the COFs that are in the index or in one of the group's tables."""
    published = snapshot.pool.is_published()
    published[np.array(list(listed_outside(snapshot)), dtype=int) - 1] = True
    return published


def _name_in_paper(paper: Publication) -> tuple[str, str]:
    return spelling(paper.name), (paper.doi or "").casefold()
