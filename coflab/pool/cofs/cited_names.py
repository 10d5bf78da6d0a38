"""What the name of a COF means in another lab's table, where a row gives no structure.

Papers reuse short names, and some look like our ids. So a name is taken only where its DOI, the group's own
word, or the name itself leaves no doubt. The group's tables outrank coflab's index.
"""

import json
from collections import defaultdict
from collections.abc import Iterable, Sequence

from coflab.chem.catalogue import published
from coflab.chem.catalogue.monomer_names import spelling
from coflab.db.rows import Name
from coflab.domain.spelling import cof_number, is_doi
from coflab.errors import Doubt, LabError
from coflab.pool.base import CITED, Ambiguous, UnknownName
from coflab.pool.cofs.cof_spec import CofSpec
from coflab.pool.cofs.library import CofLibrary
from coflab.pool.cofs.naming import Citation, Naming

GIVE_MONOMERS = 'Give its monomers in that row, under "amine" and "aldehyde".'


def names_to_store(pool: CofLibrary, source: str, citations: Iterable[Citation]) -> list[Name]:
    """Return the published names that a table teaches the campaign. One with no DOI may be any vial's."""
    meanings: dict[str, dict[tuple[str, str], None]] = defaultdict(dict)
    for name, doi, cof in citations:
        if is_doi(doi) and cof_number(name) is None:
            meanings[name][doi, cof] = None
    names = [Name(CITED + source, name, json.dumps(list(cofs))) for name, cofs in meanings.items()]
    stored = set(pool.names_of(CITED + source))
    return [name for name in names if name not in stored]


class CitedNames:
    """Reads the names of one outside table.

    `citations` are its rows with a structure, and `bare` holds the name and DOI of each row without one.
    """

    def __init__(
        self, pool: CofLibrary, naming: Naming, citations: Sequence[Citation], bare: Iterable[tuple[str, str]]
    ) -> None:
        self._pool = pool
        self._naming = naming
        self._citations: dict[str, list[Citation]] = defaultdict(list)
        for citation in citations:
            self._citations[spelling(citation.name)].append(citation)
        self._papers: dict[str, set[str]] = defaultdict(set)
        for name, doi in bare:
            self._papers[spelling(name)].add(doi.casefold())

    def cof(self, name: str, doi: str, linkage: str | None) -> CofSpec:
        """Return the COF that this paper calls so, or raise the question that would settle it."""
        naming = self._naming
        spelt = spelling(name)
        doi = doi.casefold()
        cited = self._citations.get(spelt) or naming.cited.get(spelt, [])
        if same_paper := [citation for citation in cited if citation.doi == doi]:
            return naming.only_meaning(name, same_paper)
        if indexed := [cof for cof in published.named(name) if doi and (cof.doi or "").casefold() == doi]:
            return naming.indexed(name, indexed)
        is_reused = cof_number(name) is not None or published.is_generic(name)
        if is_reused and len(self._papers[spelt]) > 1:
            raise Ambiguous(
                f"'{name}' stands for several papers here, which may each mean another COF.", GIVE_MONOMERS
            )
        if number := naming.own(name):
            return self._pool.spec(number)
        if is_reused:
            raise self._question(name, cited)
        if cited:
            return naming.only_meaning(name, cited)
        try:
            return naming.cof(name, linkage)
        except UnknownName as unknown:
            cause = f"no COF that coflab knows is published as '{name[:80]}'."
            raise UnknownName(cause, GIVE_MONOMERS, doubt=unknown.doubt) from None

    def _question(self, name: str, cited: list[Citation]) -> LabError:
        if cof_number(name) is not None:
            cause = f"'{name}' may be a paper's own name or one of this campaign's ids, which are unrelated."
            return Ambiguous(cause, GIVE_MONOMERS)
        dois = [citation.doi for citation in cited] + [cof.doi for cof in published.named(name)]
        papers = dict.fromkeys(doi for doi in dois if doi)
        cause = f"papers reuse short names such as '{name}', so it does not say which COF this is."
        if papers:
            cause += f" coflab knows it only from {' and '.join(papers)}."
        return Ambiguous(cause, GIVE_MONOMERS, doubt=Doubt(name))
