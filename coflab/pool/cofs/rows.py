"""Which COF a row of a results file means."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cache
from typing import NamedTuple

from coflab.chem.catalogue.spellings import spelling
from coflab.chem.linking.linkages import ALDEHYDE, AMINE, DRAWN, answers_to, read_linkage
from coflab.db.records import Sample
from coflab.db.rows import Name
from coflab.errors import LabError
from coflab.pool.base import Growth, UnknownName
from coflab.pool.cofs.library import CofPool, framework_of, linkage_of
from coflab.pool.cofs.naming import split_cof
from coflab.pool.cofs.wanted import NEW, Wanted
from coflab.tables.results.row import ResultRow
from coflab.tables.values.ids import cof_number
from coflab.tables.values.spelling import quoted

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

    @classmethod
    def of(cls, row: ResultRow) -> "Said":
        return cls(row.id, row.amine, row.aldehyde, row.monomers, row.unit, row.linkage, row.ratio)

    @property
    def words(self) -> list[str]:
        return [word for word in (self.amine, self.aldehyde) if word] + [
            word for cell in self.others for word in split_cof(cell)[0]
        ]

    @property
    def columns(self) -> list[str]:
        return [role for role, word in ((AMINE, self.amine), (ALDEHYDE, self.aldehyde)) if word]


class CofRows:
    """Sheets repeat themselves, so every look-up is remembered."""

    def __init__(self, pool: CofPool, source: str, notes: list[str]) -> None:
        self._pool, self._source, self._notes = pool, source, notes
        self._cof, self._sample = cache(self._find_cof), cache(self._find_sample)
        self._read: dict[str, str] = {}  # What each abbreviation was taken for.

    @property
    def notes(self) -> list[str]:
        read = [f"{word}: {name}" for word, name in self._read.items()]
        note = f"Abbreviations were read as: {'; '.join(read[:LISTED])}{'; …' * (len(read) > LISTED)}."
        return self._notes + [note] * bool(read)

    def __call__(self, row: ResultRow) -> Sample:
        sample = self._sample(Said.of(row))
        if self._source:
            return sample._replace(name=row.sample or row.name or row.id, source=self._source, doi=row.doi)
        return sample._replace(name=row.sample) if row.sample else sample

    def growth(self, rows: Sequence[ResultRow]) -> Growth:
        """The COFs and names of this lab's rows that the campaign lacks. A bad row is reported later."""
        named = dict.fromkeys((Said.of(row), row.name) for row in rows if not row.control)
        if words := {word for said, _ in named for word in said.words}:
            self._pool.naming.monomers.prepare(words)
        cofs: dict[Said, Wanted] = {}
        for said, name in named if not self._source else ():
            if name or cof_number(said.id) is None:
                with suppress(LabError):
                    if not self._pool.number_for(cof := self._cof(said)):
                        framework_of(cof)
                    cofs[said] = cof
        missing = [cof for cof in cofs.values() if not self._pool.number_for(cof)]
        growth = self._pool.growing.with_cofs(missing) if missing else Growth()
        pool = self._pool.grown(growth) if missing else self._pool
        names: dict[str, Name] = {}
        notes = list(growth.notes)
        for said, name in named:
            for given in (name, said.id * self._is_new_name(said)) if said in cofs else ():
                with suppress(LabError):
                    notes += _naming(pool, given, pool.number(cofs[said]), names)
        more = len(notes) - LISTED
        notes = notes[:LISTED] + [f"There are {more:,} more remarks on names."] * (more > 0)
        return replace(growth, names=list(reversed(names.values())), notes=notes)  # The first is shown.

    def _is_new_name(self, said: Said) -> bool:
        has_structure = bool(said.words or said.unit)
        return has_structure and cof_number(said.id) is None and len(split_cof(said.id)[0]) == 1

    def _find_sample(self, said: Said) -> Sample:
        if self._source:
            return self._pool.outside_sample(self._cof(said))
        if not any(said[1:]) and cof_number(said.id) is not None:
            return Sample(self._pool.find(said.id))
        return Sample(self._pool.number(self._cof(said)))

    def _find_cof(self, said: Said) -> Wanted:
        """Another lab's COF goes by structure alone, since published names collide with our ids."""
        pool, is_id = self._pool, cof_number(said.id) is not None
        has_structure = bool(said.words or said.unit)
        if self._source and not has_structure:
            cause = "another lab's id or name means nothing here."
            raise LabError(cause, "Give its monomers or its repeat unit.")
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
        self._check_linkage(said.linkage, cof)
        for word in said.words:
            meant = (one for one in cof.monomers if one in self._options(word) and one.name)
            if len(word) <= 12 and (monomer := next(meant, None)) and word not in (monomer.smiles, monomer.name):
                self._read[word] = monomer.name
        return cof

    def _named(self, said: Said) -> Wanted:
        return self._pool.naming.cof(said.id, self._linkage(said.linkage), said.ratio)

    def _options(self, word: str) -> list[object]:
        lookup = self._pool.naming.monomers
        with suppress(LabError):
            return [*(lookup.remembered(word) or lookup.meanings(word))]
        return []

    def _agrees(self, cof: Wanted, said: Said) -> bool:
        """Whether each monomer that the row gives is one of the COF's, in its own column."""
        if said.unit and not said.words:
            return said.unit == framework_of(cof).repeat_unit
        columns = [*said.columns, *[""] * len(said.words)]
        return not said.ratio and all(
            any(
                {one.role, column} != {AMINE, ALDEHYDE} and (word in (one.smiles, one.name) or one in self._options(word))
                for one in cof.monomers
            )
            for word, column in zip(said.words, columns, strict=False)
        )

    def _by_structure(self, said: Said, named: Wanted | None) -> Wanted:
        naming = self._pool.naming
        _, its_linkage, its_ratio = split_cof(said.others[0]) if said.others else ((), None, "")
        try:
            if said.unit and len(said.words) < 2:
                cof = naming.drawn(said.unit, said.linkage)
            else:
                words = said.words or [one.smiles for one in named.monomers if named] if named else said.words
                linkage = self._linkage(said.linkage) or its_linkage
                cof = naming.of(words, linkage, said.ratio or its_ratio, said.columns)
        except LabError:
            if not named:
                raise
            cof = None
        if named and (cof is None or cof.identity != named.identity):
            given = " + ".join(said.words) or said.unit or "those monomers"
            raise LabError(
                f"the id and the structure disagree: {said.id} is {named.title} here, not made of "
                f"{given}{f' in the ratio {said.ratio}' * bool(said.ratio)}.",
                "Mend one of them. If the column holds names, not ids, pass $map HEADING=name.",
            )
        assert cof
        return cof

    def _linkage(self, written: str) -> str | None:
        try:
            return read_linkage(written) if written else None
        except LabError as unknown:
            raise LabError(unknown.cause, f"{unknown.fix} Or pass $map linkage=ignore.") from None

    def _check_linkage(self, written: str, cof: Wanted) -> None:
        """A COF that was converted after condensing is another material."""
        actual = linkage_of(cof.route, cof.monomers)
        if written and cof.route != DRAWN and not answers_to(actual, self._linkage(written) or actual):
            raise LabError(
                f"its linkage is {quoted(written)}, but it names {cof.title} with the {actual} linkage, which "
                "is another material.",
                "Give its monomers in place of the id or name, or pass $map linkage=ignore.",
            )


def _naming(pool: CofPool, name: str, number: int, names: dict[str, Name]) -> list[str]:
    """Enter a name that is free among `names`. One that is not never stops its row from being stored."""
    if not name or pool.naming.own(name) == number:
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
