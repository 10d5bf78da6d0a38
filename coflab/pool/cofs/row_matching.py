"""Which COF a row of a results file means, by its id, its structure or a paper's name for it.

`CofRows` finds each row's COF, and `check_ids` refuses a column of ids that clearly means something else.

`_CitedNames` reads the names in another lab's table. Papers reuse short names, and some look like our ids. So
a name is taken only where its DOI, the group's own word, or the name itself leaves no doubt. The group's
tables outrank coflab's index.
"""

import json
import re
from collections import defaultdict
from collections.abc import Collection, Hashable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cache, cached_property
from operator import attrgetter
from typing import NamedTuple

from coflab.chem import catalogue
from coflab.chem.linkages import ALDEHYDE, AMINE, DRAWN, answers_to, read_linkage
from coflab.chem.monomer_names import spelling
from coflab.db.rows import Name
from coflab.domain.records import Sample
from coflab.domain.spelling import cof_number, counts_up, is_doi, keyword, quoted
from coflab.errors import LabError, UnclearName
from coflab.pool.base import CITED, Ambiguous, Growth, Pool, UnknownName
from coflab.pool.cofs.cof_spec import CofSpec
from coflab.pool.cofs.library import CofLibrary, framework_of, linkage_of
from coflab.pool.cofs.naming import Citation, Naming, split_cof
from coflab.sheets.results.result_row import ResultRow
from coflab.sheets.table.read_table import Table

LISTED = 20
LONGEST_ABBREVIATION = 12
NAMESAKE_SHARE = 0.25  # By chance, one id in 500 of the built-in library has a namesake.
TELLING = 42  # A lower number is also what anyone would pick first.
COUNTED_ROWS = 3
MOST_EXAMPLES = 3

_MATERIAL = re.compile(r"COF|CTF|^Tp[A-Z-]|^[A-Z][A-Za-z]*[A-Z][a-z]*[-+ ]+[A-Z][A-Za-z]*[A-Z]")
_SAMPLE_CODE = re.compile(r"(?i)(sample|batch|run|lot|rep|[a-z]{1,3})?[-_ #]*([0-9].*)?")
# The cells of a row that name its material. Rows that agree in these are about one COF.
_naming_cells = attrgetter(
    "id", "name", "doi", "amine", "aldehyde", "monomers", "unit", "linkage", "ratio", "places", "control"
)

GIVE_MONOMERS = 'Give its monomers in that row, under "amine" and "aldehyde".'


class _CofCells(NamedTuple):
    """The cells that say which COF a row is about."""

    id: str
    amine: str
    aldehyde: str
    others: tuple[str, ...]
    unit: str
    linkage: str
    ratio: str
    places: tuple[int, ...]

    @classmethod
    def of(cls, row: ResultRow) -> "_CofCells":
        """Return those cells of a row of results."""
        places = row.places if row.ratio else ()  # The columns' order matters only to a ratio.
        return cls(row.id, row.amine, row.aldehyde, row.monomers, row.unit, row.linkage, row.ratio, places)

    @property
    def placed(self) -> list[tuple[str, str]]:
        """Each monomer with the role that its column names, if any, in the order of the sheet."""
        if not (self.amine or self.aldehyde or self.others):
            return []
        cells = [(self.amine, AMINE), (self.aldehyde, ALDEHYDE), *((cell, "") for cell in self.others)]
        cells = [entry for entry in cells if entry[0]]
        if self.places:
            cells = [entry for _, entry in sorted(zip(self.places, cells, strict=True))]
        return [(word, role) for cell, role in cells for word in split_cof(cell)[0]]

    @property
    def has_structure(self) -> bool:
        """Whether the row gives monomers or a repeat unit."""
        return bool(self.words or self.unit)

    @property
    def words(self) -> list[str]:
        """The monomers as they are written."""
        return [word for word, _ in self.placed]

    @property
    def columns(self) -> list[str]:
        """The role that each monomer's column names, or a blank."""
        return [role for _, role in self.placed]


class CofRows:
    """The `RowIdentifier` of a COF library. Sheets repeat themselves, so every look-up is cached."""

    def __init__(
        self, pool: CofLibrary, naming: Naming, source: str, rows: Sequence[ResultRow], notes: list[str]
    ) -> None:
        self._pool = pool
        self._naming = naming
        self._source = source
        self._every_row = rows
        if source:  # A row's name is then sought among all the rows, also those that the caller is done with.
            self._every_row = list(rows)
        self._notes = notes
        self._outside_by_name = cache(self._find_outside_by_name)
        self._outside = cache(lambda cells: pool.outside_sample(self._cof(cells)))
        self._cof = cache(self._find_cof)
        self._samples: dict[Hashable, Sample] = {}  # By the cells that name a row's material.
        self._read: dict[str, str] = {}  # What each abbreviation was taken for.
        self._names_read: dict[str, str] = {}  # And each name of a COF in an outside table.

    @cached_property
    def _rows(self) -> Collection[ResultRow]:
        """One row for each way in which the sheet names a material."""
        return dict(zip(map(_naming_cells, self._every_row), self._every_row, strict=True)).values()

    @property
    def notes(self) -> list[str]:
        """Warnings on the ids, and what each name and abbreviation was taken to mean."""
        notes = list(self._notes)
        for kind, meanings in (("Published names", self._names_read), ("Abbreviations", self._read)):
            read = [f"{word}: {meaning}" for word, meaning in meanings.items()]
            if len(read) > LISTED:
                read = [*read[:LISTED], "…"]
            if read:
                notes.append(f"{kind} were read as: {'; '.join(read)}.")
        return notes

    def __call__(self, row: ResultRow) -> Sample:
        """Return the sample that a row of results is about."""
        cells = _naming_cells(row)
        sample = self._samples.get(cells)
        if not sample:
            sample = self._samples[cells] = self._unnamed_sample(row)
        if row.sample:
            return sample._replace(name=row.sample)
        return sample

    def _unnamed_sample(self, row: ResultRow) -> Sample:
        """Return the row's sample as it would be with no name of its own."""
        cells = _CofCells.of(row)
        if self._source and not cells.has_structure:
            sample = self._outside_by_name(row.name or row.id, row.doi, row.linkage)
        else:
            sample = self._find_sample(cells)
        if row.name and (row.amine or row.monomers) and not row.linkage:
            _check_name(row.name, self._cof(cells))
        if self._source:
            return sample._replace(name=row.name or row.id, source=self._source, doi=row.doi)
        return sample

    def growth(self) -> Growth:
        """Return the COFs and names of the rows that the campaign lacks. A bad row is reported later.

        Another lab's COF gets no id, but its published name is remembered.
        """
        rows = (row for row in self._rows if not (row.control or self._adds_nothing(row)))
        named = dict.fromkeys((_CofCells.of(row), row.name) for row in rows)
        if words := {word for cells, _ in named for word in cells.words}:
            self._naming.monomers.prepare(words)
        if self._source:
            return Growth(names=_names_to_store(self._pool, self._source, self._citations))
        cofs: dict[_CofCells, CofSpec] = {}
        missing: dict[_CofCells, CofSpec] = {}
        for cells, name in named:
            if name or cof_number(cells.id) is None:
                with suppress(LabError):
                    if not self._pool.number_for(cof := self._cof(cells)):
                        framework_of(cof)
                        missing[cells] = cof
                    cofs[cells] = cof
        growth, pool, naming = Growth(), self._pool, self._naming
        if missing:
            growth = pool.with_cofs([*missing.values()])
            pool = pool.grown(growth)
            naming = Naming(pool)
        names: dict[str, Name] = {}
        notes = list(growth.notes)
        for given, cof in self._given_names(named, cofs):
            with suppress(LabError):
                notes += _enter_name(pool, naming, given, pool.number(cof), names)
        # They are reversed so that the first in the sheet is stored last, which makes it the one shown.
        kept = [entry for entry in reversed(names.values()) if entry.subject]
        notes += _shared(pool, kept)
        if len(notes) > LISTED:
            notes = [*notes[:LISTED], f"There are {len(notes) - LISTED:,} more remarks on names."]
        return replace(growth, names=kept, notes=notes)

    def _adds_nothing(self, row: ResultRow) -> bool:
        """Return whether a row of our own has just an id or the like, which is no new COF's."""
        if self._source or row.name or not row.id or any(_CofCells.of(row)[1:]):
            return False
        try:
            return cof_number(row.id) is not None or bool(self._naming.number_for(row.id))
        except LabError:
            return True

    def _given_names(
        self, named: Iterable[tuple[_CofCells, str]], cofs: Mapping[_CofCells, CofSpec]
    ) -> Iterator[tuple[str, CofSpec]]:
        """Yield each name that a row gives its COF, in the column of names or in that of ids."""
        for cells, name in named:
            if cells not in cofs:
                continue
            if name:
                yield name, cofs[cells]
            if cells.id and self._is_new_name(cells):
                yield cells.id, cofs[cells]

    def _is_new_name(self, cells: _CofCells) -> bool:
        return cells.has_structure and cof_number(cells.id) is None and len(split_cof(cells.id)[0]) == 1

    @cached_property
    def _citations(self) -> list[Citation]:
        """The rows of an outside table that give both a name and a structure."""
        citations = []
        for name, doi, cells in dict.fromkeys(
            (row.name or row.id, row.doi, _CofCells.of(row)) for row in self._rows
        ):
            if name and cells.has_structure:
                with suppress(LabError):
                    citations.append(Citation.of(name, doi, self._cof(cells)))
        return citations

    @cached_property
    def _cited_names(self) -> "_CitedNames":
        bare = ((row.name or row.id, row.doi) for row in self._rows if not _CofCells.of(row).has_structure)
        return _CitedNames(self._pool, self._naming, self._citations, bare)

    def _find_outside_by_name(self, name: str, doi: str, linkage: str) -> Sample:
        if not name:
            raise LabError("it names no COF.", "Give its published name, or its monomers.")
        cof = self._cited_names.cof(name, doi, self._linkage(linkage))
        self._check_linkage(linkage, cof)
        if len(split_cof(name)[0]) == 1:
            self._names_read[name] = cof.title
        return self._pool.outside_sample(cof)

    def _find_sample(self, cells: _CofCells) -> Sample:
        if self._source:
            return self._outside(cells)
        if cells.id and not any(cells[1:]):
            return Sample(self._naming.find(cells.id))
        return Sample(self._pool.number(self._cof(cells)))

    def _find_cof(self, cells: _CofCells) -> CofSpec:
        """Return a row's COF. Another lab's id is ignored beside a structure, as it may collide with ours."""
        pool = self._pool
        is_id = cof_number(cells.id) is not None
        has_structure = cells.has_structure
        if not (cells.id or has_structure):
            raise LabError("it names no COF.", "Give an id, or its monomers.")
        named = None
        if cells.id and not self._source:
            try:
                if is_id:
                    named = pool.spec(self._naming.find(cells.id))
                else:
                    named = self._named(cells)
            except UnknownName:
                if not has_structure:
                    raise
        if named and self._agrees(named, cells):
            cof = named
        else:
            cof = self._by_structure(cells, named)
        if cof.ratio and cells.ratio:  # Of any other COF, a ratio only says how it was made.
            cof = self._in_ratio(cof, cells, is_fixed=is_id and not self._source)
        self._check_linkage(cells.linkage, cof)
        if cells.unit and cells.words and cof.route != DRAWN and self._drawn(cells).identity != cof.identity:
            raise LabError(
                f"its repeat unit is not the one that coflab builds from {cof.title}.",
                "If the material was changed after it formed, leave out its monomers. Otherwise leave out "
                "the unit.",
            )
        self._note_abbreviations(cells, cof)
        return cof

    def _note_abbreviations(self, cells: _CofCells, cof: CofSpec) -> None:
        for word in cells.words:
            if len(word) > LONGEST_ABBREVIATION:
                continue
            meant = (option for option in cof.monomers if option in self._options(word) and option.name)
            monomer = next(meant, None)
            if monomer and word not in (monomer.smiles, monomer.name):
                self._read[word] = monomer.name

    def _drawn(self, cells: _CofCells) -> CofSpec:
        return self._naming.drawn(cells.unit, cells.linkage, capped=bool(self._source or cells.words))

    def _named(self, cells: _CofCells) -> CofSpec:
        return self._naming.cof(cells.id, self._linkage(cells.linkage))

    def _options(self, word: str) -> list[object]:
        lookup = self._naming.monomers
        with suppress(LabError):
            return [*lookup.remembered(word), *lookup.meanings(word)]
        return []

    def _agrees(self, cof: CofSpec, cells: _CofCells) -> bool:
        """Return whether each monomer that the row gives is one of the COF's, in its own column."""
        if cells.unit and not cells.words:
            return cells.unit == framework_of(cof).repeat_unit
        for word, column in cells.placed:
            able = [monomer for monomer in cof.monomers if {monomer.role, column} != {AMINE, ALDEHYDE}]
            if not any(word in (monomer.smiles, monomer.name) for monomer in able):
                options = self._options(word)
                # A column of another heading may hold anything, so beside an id it may name nothing.
                must_match = options or column or cof_number(cells.id) is None
                if must_match and not any(monomer in options for monomer in able):
                    return False
                if not options:
                    self._notes.append(f"Warning: {quoted(word)} beside {cells.id} names no monomer.")
        return True

    def _by_structure(self, cells: _CofCells, named: CofSpec | None) -> CofSpec:
        if named:
            with suppress(LabError):
                if not cells.words and self._drawn(cells).identity == named.identity:
                    return named
            raise LabError(
                f"the id and the structure disagree: {cells.id} is {named.title} here, not made of "
                f"{' + '.join(cells.words) or cells.unit}.",
                "Mend one of them. If the column holds names, not ids, pass $map HEADING=name.",
            )
        if cells.unit and len(cells.words) < 2:
            return self._drawn(cells)
        linkage, ratio = None, ""
        if cells.others:
            _, linkage, ratio = split_cof(cells.others[0])
        return self._naming.of(cells.words, self._linkage(cells.linkage) or linkage, ratio, cells.columns)

    def _in_ratio(self, cof: CofSpec, cells: _CofCells, *, is_fixed: bool) -> CofSpec:
        typed, _, its_ratio = split_cof(cells.id)
        # The ratio is in the order of the row's monomers, or else of those in its id, or else of the COF's.
        given = cells.placed
        if len(given) != len(cof.monomers):
            given = [(word, "") for word in typed]
        if len(given) != len(cof.monomers):
            given = [(monomer.smiles, "") for monomer in cof.monomers]
        words, columns = zip(*given, strict=True)
        mixed = self._naming.of(words, linkage_of(cof.route, cof.monomers), cells.ratio, columns)
        if mixed.identity != cof.identity and (is_fixed or its_ratio or self._naming.own(cells.id)):
            raise LabError(
                f"{cells.id} is {cof.title} here, not in the ratio {cells.ratio}.", "Mend one of them."
            )
        return mixed

    def _linkage(self, written: str) -> str | None:
        if not written:
            return None
        try:
            return read_linkage(written)
        except LabError as unknown:
            raise LabError(unknown.cause, f"{unknown.fix} Or pass $map linkage=ignore.") from None

    def _check_linkage(self, written: str, cof: CofSpec) -> None:
        """Refuse a linkage that is not the COF's, since a converted COF is another material."""
        if not written or cof.route == DRAWN:
            return
        actual = linkage_of(cof.route, cof.monomers)
        if not answers_to(actual, self._linkage(written) or actual):
            raise LabError(
                f"its linkage is {quoted(written)}, but it names {cof.title} with the {actual} linkage, "
                "which is another material.",
                "Give its monomers in place of the id or name, or pass $map linkage=ignore.",
            )


def _check_name(name: str, cof: CofSpec) -> None:
    """Refuse a name that papers gave to a converted COF, if the row describes only its parent."""
    skeletons = {catalogue.skeleton(entry.key) for entry in cof.monomers}
    routes = {entry.route for entry in catalogue.cofs_named(name) if set(entry.monomers) == skeletons}
    if routes and cof.route not in routes:
        cause = f"{name} is published with the {routes.pop()} linkage, but the row gives {cof.title}."
        raise LabError(cause, 'Say which you made, in a column "linkage".')


def _shared(pool: CofLibrary, names: Sequence[Name]) -> list[str]:
    """Warn of a COF with several names: Pt@TpPa-1 beside the monomers of TpPa-1 would pass for a repeat."""
    called: dict[int, list[str]] = defaultdict(list)
    for name in reversed(names):
        called[int(name.subject)].append(name.name)
    for number, some in called.items():
        if stored := pool.candidate(number).name:
            some.insert(0, stored)
    return [
        f"Warning: {', '.join(some[:LISTED])} are all {pool.label(number)}, so their values count as "
        "repeats. If they are different materials, give each its linkage or repeat unit."
        for number, some in called.items()
        if len(some) > 1
    ]


def _enter_name(
    pool: CofLibrary, naming: Naming, name: str, number: int, names: dict[str, Name]
) -> list[str]:
    """Add a name to `names` if it is free, and return any warnings. A clash never stops the row."""
    if naming.own(name) == number:
        return []
    earlier = names.get(spelling(name))
    if earlier and earlier.subject in (str(number), ""):
        return []
    if earlier:
        names[spelling(name)] = earlier._replace(subject="")
        return [f"Warning: '{name}' stands beside several COFs, so it was not kept as a name."]
    try:
        given, notes = naming.give_name(name, number)
    except LabError as taken:
        return [f"Warning: {taken.cause} {pool.label(number)} was stored without that name."]
    names.update({spelling(name): entry for entry in given})
    return notes


def check_ids(pool: Pool, table: Table[ResultRow], familiar: Collection[int]) -> list[str]:
    """Refuse ids that clearly mean something else, until the user vouches for them, and return notes."""
    # Monomers beside an id settle what it means, and so does our having proposed it.
    number_of = cache(cof_number)
    rows = {
        number: row
        for row in reversed(table.rows)
        if (number := number_of(row.id)) is not None
        and not (row.amine or row.aldehyde or row.unit or row.monomers)
    }
    rows = dict(reversed(rows.items()))
    strange = {number: row for number, row in rows.items() if number not in familiar}
    if not strange or table.campaign or "id" in map(keyword, table.reading.answers.columns.values()):
        return []
    columns = (column for sheet in table.reading.worksheets for column in sheet.columns)
    heading = next(column.heading for column in columns if column.meaning == "id")
    vouch = f"If they are this campaign's ids, pass $map {quoted(f'{heading}=id')}."
    is_count = counts_up(sorted(rows))
    for row in strange.values():
        if name := _material(row, is_count=is_count and len(rows) > 1):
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
    namesakes = [n for n, row in strange.items() if not row.id.isdigit() and catalogue.published_namesake(n)]
    is_common = len(namesakes) >= max(2, NAMESAKE_SHARE * len(rows)) and max(namesakes) >= TELLING
    others = {row.id for row in table.rows if row.id and number_of(row.id) is None}
    if is_common or (namesakes and any(map(catalogue.cofs_named, others))):
        names = ", ".join(rows[n].id for n in namesakes[:8])
        first = _described(pool, rows[namesakes[0]])
        raise LabError(
            f"In {table.name}, {names} may be the names of published COFs, but here an id only numbers a "
            f"pair of monomers: {first}.",
            'For published COFs, give their monomers under "amine" and "aldehyde" in place of the ids. '
            f"{vouch}",
        )
    notes = [note for number in namesakes[:MOST_EXAMPLES] for note in pool.remarks(number)]
    if is_count and len(strange) > COUNTED_ROWS:
        notes.append("Warning: the ids count up from 1, as row numbers do. Check the monomers shown.")
    return notes


def _material(row: ResultRow, *, is_count: bool) -> str:
    """Return the name beside the id if it looks like a material's and not a sample's, or else a blank."""
    is_bare = "cof" not in row.id.casefold()
    for name in filter(None, (row.name, row.sample)):
        is_material = (is_bare or is_count) and _MATERIAL.search(name)
        is_no_code = is_bare and is_count and not _SAMPLE_CODE.fullmatch(name)
        # This comes last, since each id needs its own pattern.
        if (is_material or is_no_code) and not re.search(rf"(?i)cof\W?0*{cof_number(row.id)}(?![0-9])", name):
            return name
    return ""


def _described(pool: Pool, row: ResultRow) -> str:
    number = cof_number(row.id) or 0
    if 1 <= number <= pool.size:
        return str(pool.candidate(number))
    return "no COF"


def _names_to_store(pool: CofLibrary, source: str, citations: Iterable[Citation]) -> list[Name]:
    """Return the published names that a table teaches the campaign. One with no DOI may be any vial's."""
    meanings: dict[str, dict[tuple[str, str], None]] = defaultdict(dict)
    for name, doi, cof in citations:
        if is_doi(doi) and cof_number(name) is None:
            meanings[name][doi, cof] = None
    names = [Name(CITED + source, name, json.dumps(list(cofs))) for name, cofs in meanings.items()]
    stored = set(pool.names_of(CITED + source))
    return [name for name in names if name not in stored]


class _CitedNames:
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
        if indexed := [
            cof for cof in catalogue.cofs_named(name) if doi and (cof.doi or "").casefold() == doi
        ]:
            return naming.indexed(name, indexed)
        is_reused = cof_number(name) is not None or catalogue.is_generic(name)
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
            raise UnknownName(cause, GIVE_MONOMERS, unclear=unknown.unclear) from None

    def _question(self, name: str, cited: list[Citation]) -> LabError:
        if cof_number(name) is not None:
            cause = f"'{name}' may be a paper's own name or one of this campaign's ids, which are unrelated."
            return Ambiguous(cause, GIVE_MONOMERS)
        dois = [citation.doi for citation in cited] + [cof.doi for cof in catalogue.cofs_named(name)]
        papers = dict.fromkeys(doi for doi in dois if doi)
        cause = f"papers reuse short names such as '{name}', so it does not say which COF this is."
        if papers:
            cause += f" coflab knows it only from {' and '.join(papers)}."
        return Ambiguous(cause, GIVE_MONOMERS, unclear=UnclearName(name))
