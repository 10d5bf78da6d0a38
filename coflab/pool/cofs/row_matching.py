"""Which COF a row of a results file means, and when its id may not be one of ours."""

import re
from collections import defaultdict
from collections.abc import Collection, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cache, cached_property
from typing import NamedTuple

from coflab.chem.catalogue import published
from coflab.chem.catalogue.builtin_monomers import published_namesake
from coflab.chem.catalogue.monomer_names import spelling
from coflab.chem.linking.linkages import ALDEHYDE, AMINE, DRAWN, answers_to, read_linkage
from coflab.db.rows import Name
from coflab.domain.records import Sample
from coflab.domain.spelling import keyword, quoted
from coflab.errors import LabError
from coflab.pool.base import Growth, Pool, UnknownName
from coflab.pool.cofs.cited_names import Citation, CitedNames, names_to_store
from coflab.pool.cofs.cof_spec import CofSpec
from coflab.pool.cofs.library import CofPool, framework_of, linkage_of
from coflab.pool.cofs.naming import split_cof
from coflab.sheets.results.result_row import ResultRow
from coflab.sheets.table.table import Table
from coflab.sheets.values.ids import cof_number, counts_up

LISTED = 20


class Said(NamedTuple):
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
    def of(cls, row: ResultRow) -> "Said":
        cells = row.amine, row.aldehyde, row.monomers, row.unit, row.linkage, row.ratio
        return cls(row.id, *cells, row.places if row.ratio else ())

    @property
    def placed(self) -> list[tuple[str, str]]:
        """Each monomer with the role that its column names, if any, in the order of the sheet."""
        cells = [(self.amine, AMINE), (self.aldehyde, ALDEHYDE), *((cell, "") for cell in self.others)]
        cells = [one for one in cells if one[0]]
        if self.places:
            cells = [one for _, one in sorted(zip(self.places, cells, strict=True))]
        return [(word, role) for cell, role in cells for word in split_cof(cell)[0]]

    @property
    def has_structure(self) -> bool:
        return bool(self.words or self.unit)

    @property
    def words(self) -> list[str]:
        return [word for word, _ in self.placed]

    @property
    def columns(self) -> list[str]:
        return [role for _, role in self.placed]


class CofRows:
    """Sheets repeat themselves, so every look-up is remembered."""

    def __init__(self, pool: CofPool, source: str, rows: Sequence[ResultRow], notes: list[str]) -> None:
        self._pool, self._source, self._rows, self._notes = pool, source, rows, notes
        self._outside_by_name = cache(self._find_outside_by_name)
        self._cof, self._sample = cache(self._find_cof), cache(self._find_sample)
        self._read: dict[str, str] = {}  # What each abbreviation was taken for.
        self._names_read: dict[str, str] = {}  # And each name of a COF in an outside table.

    @property
    def notes(self) -> list[str]:
        notes = list(self._notes)
        for kind, meanings in (("Published names", self._names_read), ("Abbreviations", self._read)):
            read = [f"{word}: {meaning}" for word, meaning in meanings.items()]
            if read:
                shown = [*read[:LISTED], "…"] if len(read) > LISTED else read
                notes.append(f"{kind} were read as: {'; '.join(shown)}.")
        return notes

    def __call__(self, row: ResultRow) -> Sample:
        said = Said.of(row)
        if self._source and not said.has_structure:
            sample = self._outside_by_name(row.name or row.id, row.doi, row.linkage)
        else:
            sample = self._sample(said)
        if row.name and (row.amine or row.monomers) and not row.linkage:
            _check_name(row.name, self._cof(said))
        if self._source:
            return sample._replace(name=row.sample or row.name or row.id, source=self._source, doi=row.doi)
        return sample._replace(name=row.sample) if row.sample else sample

    def growth(self) -> Growth:
        """The COFs and names of the rows that the campaign lacks. A bad row is reported later.

        Another lab's COF gets no id, but its published name is remembered.
        """
        named = dict.fromkeys((Said.of(row), row.name) for row in self._rows if not row.control)
        if words := {word for said, _ in named for word in said.words}:
            self._pool.naming.monomers.prepare(words)
        if self._source:
            return Growth(names=names_to_store(self._pool, self._source, self._citations))
        cofs: dict[Said, CofSpec] = {}
        missing: dict[Said, CofSpec] = {}
        for said, name in named:
            if name or cof_number(said.id) is None:
                with suppress(LabError):
                    if not self._pool.number_for(cof := self._cof(said)):
                        framework_of(cof)
                        missing[said] = cof
                    cofs[said] = cof
        growth = self._pool.growing.with_cofs([*missing.values()]) if missing else Growth()
        pool = self._pool.grown(growth) if missing else self._pool
        names: dict[str, Name] = {}
        notes = list(growth.notes)
        for said, name in named:
            for given in filter(None, (name, said.id * self._is_new_name(said))) if said in cofs else ():
                with suppress(LabError):
                    notes += _naming(pool, given, pool.number(cofs[said]), names)
        kept = [one for one in reversed(names.values()) if one.subject]  # The first in the sheet is shown.
        notes += _shared(pool, kept)
        more = len(notes) - LISTED
        notes = notes[:LISTED] + [f"There are {more:,} more remarks on names."] * (more > 0)
        return replace(growth, names=kept, notes=notes)

    def _is_new_name(self, said: Said) -> bool:
        return said.has_structure and cof_number(said.id) is None and len(split_cof(said.id)[0]) == 1

    @cached_property
    def _citations(self) -> list[Citation]:
        """The rows of an outside table that give both a name and a structure."""
        citations = []
        for name, doi, said in dict.fromkeys(
            (row.name or row.id, row.doi, Said.of(row)) for row in self._rows
        ):
            if name and said.has_structure:
                with suppress(LabError):
                    citations.append(Citation.of(name, doi, self._cof(said)))
        return citations

    @cached_property
    def _cited_names(self) -> CitedNames:
        bare = ((row.name or row.id, row.doi) for row in self._rows if not Said.of(row).has_structure)
        return CitedNames(self._pool, self._citations, bare)

    def _find_outside_by_name(self, name: str, doi: str, linkage: str) -> Sample:
        if not name:
            raise LabError("it names no COF.", "Give its published name, or its monomers.")
        cof = self._cited_names.cof(name, doi, self._linkage(linkage))
        self._check_linkage(linkage, cof)
        if len(split_cof(name)[0]) == 1:
            self._names_read[name] = cof.title
        return self._pool.outside_sample(cof)

    def _find_sample(self, said: Said) -> Sample:
        if self._source:
            return self._pool.outside_sample(self._cof(said))
        if not any(said[1:]) and cof_number(said.id) is not None:
            return Sample(self._pool.find(said.id))
        return Sample(self._pool.number(self._cof(said)))

    def _find_cof(self, said: Said) -> CofSpec:
        """Beside a structure, another lab's id or name is passed over: such names collide with our ids."""
        pool, is_id, has_structure = self._pool, cof_number(said.id) is not None, said.has_structure
        if not (said.id or has_structure):
            raise LabError("it names no COF.", "Give an id, or its monomers.")
        named = None
        if said.id and not self._source:
            try:
                named = pool.wanted(pool.find(said.id)) if is_id else self._named(said)
            except UnknownName:
                if not has_structure:
                    raise
        cof = named if named and self._agrees(named, said) else self._by_structure(said, named)
        if cof.ratio and said.ratio:  # Of any other COF, a ratio only says how it was made.
            cof = self._in_ratio(cof, said, is_fixed=is_id and not self._source)
        self._check_linkage(said.linkage, cof)
        if said.unit and said.words and cof.route != DRAWN and self._drawn(said).identity != cof.identity:
            raise LabError(
                f"its repeat unit is not the one that coflab builds from {cof.title}.",
                "If the material was changed after it formed, leave out its monomers. Otherwise leave out "
                "the unit.",
            )
        for word in said.words:
            meant = (one for one in cof.monomers if one in self._options(word) and one.name)
            if (
                len(word) <= 12
                and (monomer := next(meant, None))
                and word not in (monomer.smiles, monomer.name)
            ):
                self._read[word] = monomer.name
        return cof

    def _drawn(self, said: Said) -> CofSpec:
        return self._pool.naming.drawn(said.unit, said.linkage, capped=bool(self._source or said.words))

    def _named(self, said: Said) -> CofSpec:
        return self._pool.naming.cof(said.id, self._linkage(said.linkage))

    def _options(self, word: str) -> list[object]:
        lookup = self._pool.naming.monomers
        with suppress(LabError):
            return [*lookup.remembered(word), *lookup.meanings(word)]
        return []

    def _agrees(self, cof: CofSpec, said: Said) -> bool:
        """Whether each monomer that the row gives is one of the COF's, in its own column."""
        if said.unit and not said.words:
            return said.unit == framework_of(cof).repeat_unit
        for word, column in said.placed:
            able = [one for one in cof.monomers if {one.role, column} != {AMINE, ALDEHYDE}]
            if not any(word in (one.smiles, one.name) for one in able):
                options = self._options(word)
                # A column of another heading may hold anything, so beside an id it may name nothing.
                if (options or column or cof_number(said.id) is None) and not any(
                    one in options for one in able
                ):
                    return False
                self._notes += [f"Warning: {quoted(word)} beside {said.id} names no monomer."] * (not options)
        return True

    def _by_structure(self, said: Said, named: CofSpec | None) -> CofSpec:
        if named:
            with suppress(LabError):
                if not said.words and self._drawn(said).identity == named.identity:
                    return named
            raise LabError(
                f"the id and the structure disagree: {said.id} is {named.title} here, not made of "
                f"{' + '.join(said.words) or said.unit}.",
                "Mend one of them. If the column holds names, not ids, pass $map HEADING=name.",
            )
        if said.unit and len(said.words) < 2:
            return self._drawn(said)
        _, linkage, ratio = split_cof(said.others[0]) if said.others else ((), None, "")
        return self._pool.naming.of(said.words, self._linkage(said.linkage) or linkage, ratio, said.columns)

    def _in_ratio(self, cof: CofSpec, said: Said, *, is_fixed: bool) -> CofSpec:
        typed, _, its_ratio = split_cof(said.id)
        given = next(
            one
            for one in (said.placed, [(word, "") for word in typed], [(m.smiles, "") for m in cof.monomers])
            if len(one) == len(cof.monomers)
        )
        words, columns = zip(*given, strict=True)
        mixed = self._pool.naming.of(words, linkage_of(cof.route, cof.monomers), said.ratio, columns)
        if mixed.identity != cof.identity and (is_fixed or its_ratio or self._pool.naming.own(said.id)):
            raise LabError(
                f"{said.id} is {cof.title} here, not in the ratio {said.ratio}.", "Mend one of them."
            )
        return mixed

    def _linkage(self, written: str) -> str | None:
        try:
            return read_linkage(written) if written else None
        except LabError as unknown:
            raise LabError(unknown.cause, f"{unknown.fix} Or pass $map linkage=ignore.") from None

    def _check_linkage(self, written: str, cof: CofSpec) -> None:
        """A COF that was converted after condensing is another material."""
        actual = linkage_of(cof.route, cof.monomers)
        if written and cof.route != DRAWN and not answers_to(actual, self._linkage(written) or actual):
            raise LabError(
                f"its linkage is {quoted(written)}, but it names {cof.title} with the {actual} linkage, "
                "which is another material.",
                "Give its monomers in place of the id or name, or pass $map linkage=ignore.",
            )


def _check_name(name: str, cof: CofSpec) -> None:
    """A name that papers gave to a conversion, beside only the monomers of its parent."""
    skeletons = {published.skeleton(one.key) for one in cof.monomers}
    routes = {one.route for one in published.named(name) if set(one.monomers) == skeletons}
    if routes and cof.route not in routes:
        cause = f"{name} is published with the {routes.pop()} linkage, but the row gives {cof.title}."
        raise LabError(cause, 'Say which you made, in a column "linkage".')


def _shared(pool: CofPool, names: Sequence[Name]) -> list[str]:
    """Pt@TpPa-1 beside the monomers of TpPa-1 would pass for a repeat of it."""
    called: dict[int, list[str]] = defaultdict(list)
    for one in reversed(names):
        called[int(one.subject)].append(one.name)
    for number, some in called.items():
        some[:0] = filter(None, [pool.candidate(number).name])
    return [
        f"Warning: {', '.join(some[:LISTED])} are all {pool.label(number)}, so their values count as "
        "repeats. If they are different materials, give each its linkage or repeat unit."
        for number, some in called.items()
        if some[1:]
    ]


def _naming(pool: CofPool, name: str, number: int, names: dict[str, Name]) -> list[str]:
    """Enter a name that is free among `names`. One that is not never stops its row from being stored."""
    if pool.naming.own(name) == number:
        return []
    earlier = names.get(spelling(name))
    if earlier and earlier.subject in (str(number), ""):
        return []
    if earlier:
        names[spelling(name)] = earlier._replace(subject="")
        return [f"Warning: '{name}' stands beside several COFs, so it was not kept as a name."]
    try:
        given, notes = pool.naming.naming(name, number)
    except LabError as taken:
        return [f"Warning: {taken.cause} {pool.label(number)} was stored without that name."]
    names.update({spelling(name): one for one in given})
    return notes


# By chance, one id in 500 of the built-in library has a namesake.
NAMESAKE_SHARE = 0.25
TELLING = 42  # A lower number is also what anyone would pick first.
COUNTED_ROWS = 3
MOST_EXAMPLES = 3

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
    notes = [note for number in namesakes[:MOST_EXAMPLES] for note in pool.remarks(number)]
    if is_count and len(strange) > COUNTED_ROWS:
        notes.append("Warning: the ids count up from 1, as row numbers do. Check the monomers shown.")
    return notes


def _material(row: ResultRow, *, is_count: bool) -> str:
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
