"""Which monomer or COF some words mean.

Start at `Naming.find`. `Naming` reads what names a COF, and asks `MonomerLookup` about each monomer. RDKit
and Java are started only for a name that no list holds.
"""

import json
import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from contextlib import suppress
from difflib import get_close_matches
from functools import cache, cached_property, lru_cache
from itertools import count, product
from typing import NamedTuple

from coflab import limits
from coflab.chem import catalogue, monomer_names
from coflab.chem.linkages import (
    ALDEHYDE,
    AMINE,
    CHAIN,
    DRAWN,
    UNIT,
    a_role,
    answers_to,
    linkage_among,
    net_of,
    read_linkage,
    route_of,
    sides,
)
from coflab.chem.monomer_names import SUGGESTIONS, is_cas, spelling, without_form
from coflab.db.rows import Monomer, Name
from coflab.domain.spelling import cof_number
from coflab.errors import LISTED_ROWS, LabError, UnclearName
from coflab.pool.base import CITED, Ambiguous, NeedsJava, NoMonomer, Pool, UnknownName
from coflab.pool.cofs.cof_spec import MOST_MONOMERS, NEW, RATIO, CofSpec, combined
from coflab.pool.cofs.library import CofLibrary, framework_of

# Names of COFs.
COF = "COF"  # The kind of a remembered name.
LONGEST_NAME = 100
REMEMBERED = 2**16  # More than the built-in library has COFs.
_PLUS = re.compile(r"\+(?![^\[]*\])(?!\))")  # Not the charge of a SMILES, nor a (+)-isomer.
_QUALIFIED = re.compile(r"(.+?)(?: |(?=\([0-9]+:))\(([^()]+)\)")
_OTHER = {AMINE: ALDEHYDE, ALDEHYDE: AMINE}

# Names of monomers.
MONOMER = "monomer"  # The kind of a remembered name.
_WORD = re.compile(r"[a-z]{6}|[A-Z]{10}")  # Shorter than any systematic name of a monomer.
_SYSTEMATIC = re.compile(
    r"(?i)[0-9][-'\]].*[a-z]{5}|[a-z]{3}(amine|aldehyde|hydrazide|nitrile|anhydride)|boronic"
)
_systematic: dict[str, str | None] = {}  # Java takes a second to start, so its answers are kept.


class Citation(NamedTuple):
    """A row that gives a name beside a structure. `cof` is text that `Naming.written` reads back."""

    name: str
    doi: str
    cof: str

    @classmethod
    def of(cls, name: str, doi: str, cof: CofSpec) -> "Citation":
        """Return the citation of a COF under this name in the paper with this DOI."""
        return cls(name, doi.casefold(), cof.in_full)


class Naming:
    """Reads the ids, names, lists of monomers and repeat units by which people refer to a COF."""

    def __init__(self, pool: CofLibrary) -> None:
        self._pool = pool
        self.monomers = MonomerLookup(pool)
        self._refusals = count()
        # An import reads each of its COFs twice. Where a number will do, it is far lighter to keep.
        self.cof = lru_cache(REMEMBERED)(self._cof)
        self.number_for = lru_cache(REMEMBERED)(lambda text: pool.number_for(self._cof(text)))

    def find(self, typed: object) -> int:
        """Return the number for an id, a name, or monomers joined by +."""
        text = str(typed).strip()
        size = self._pool.size
        if (number := cof_number(text)) is None:
            return self.number_for(text) or self._pool.number(self.cof(text))
        if not 1 <= number <= size:
            raise LabError(f"Unknown id '{text}': ids run from COF-1 to COF-{size}.", "Check the id.")
        return number

    def _cof(self, text: str, linkage: str | None = None, ratio: str = "") -> CofSpec:
        """Return the COF for any text but an id. A `linkage` or `ratio` completes monomers, not a name."""
        if len(text) > MOST_MONOMERS * limits.SMILES_LENGTH:
            raise LabError(f"That id has {len(text):,} characters, which is over the limit.", "Check it.")
        if number := self.own(text):
            return self._pool.spec(number)
        words, its_linkage, its_ratio = split_cof(text)
        if its_linkage and linkage and not answers_to(its_linkage, linkage):
            raise LabError(f"'{text[:80]}' is not of the {linkage} linkage that is given too.", "Keep one.")
        linkage = its_linkage or linkage
        # A nitrile or a boronic acid needs no partner.
        links_to_itself = its_linkage and len(sides(route_of(its_linkage))) == 1
        if len(words) > 1 or (links_to_itself and self.monomers.is_smiles(words[0])):
            cof = self._joined(words, linkage, its_ratio or ratio)
            if its_ratio and ratio and self.of(words, linkage, ratio).identity != cof.identity:
                raise LabError(f"'{text[:80]}' is not in the ratio {ratio} that is given too.", "Keep one.")
            return cof
        if its_linkage:
            parent = self.cof(words[0])
            return combined(parent.monomers, linkage, ":".join(map(str, parent.ratio)))
        return self._by_published_name(text, linkage, ratio)

    def _joined(self, words: Sequence[str], linkage: str | None, ratio: str) -> CofSpec:
        """Return the COF of monomers that were joined by +. For a mistyped pair, offer the whole pair."""
        try:
            return self.of(words, linkage, ratio)
        except (NeedsJava, NoMonomer):
            raise
        except UnknownName as unknown:
            word = unknown.unclear.name
            if not (word and len(words) == 2 and self._is_shown()):
                raise
            if not (near := self._near_cofs(words, linkage, ratio)):
                raise
            cause = f"No monomer is called '{word[:80]}'.{_offering(near[:SUGGESTIONS])}"
            raise UnknownName(cause, unknown.fix, unclear=unknown.unclear) from None

    def _near_cofs(self, words: Sequence[str], linkage: str | None, ratio: str) -> list[str]:
        """Return the titles of the frameworks that these words would mean if their slips were mended."""
        lookup = self.monomers
        options = []
        for word in words:
            if lookup.listed(word):
                options.append([word])
            else:
                options.append(lookup.near(word))
        titles = []
        for names in product(*options):
            with suppress(LabError):
                cof = self.of(names, linkage, ratio)
                if net_of(cof.route, cof.monomers) != CHAIN:
                    titles.append(cof.title)
        return list(dict.fromkeys(titles))

    def _by_published_name(self, text: str, linkage: str | None, ratio: str) -> CofSpec:
        if citations := self.cited.get(spelling(text)):
            return self.only_meaning(text, citations)
        if indexed := catalogue.cofs_named(text):
            return self.indexed(text, indexed)
        # TAPB-PDA is how most COFs are named. Only names that are on a list count, and only one reading.
        stem = re.sub(r"(?i)^cof[- _]|[- _]cof$", "", text)
        halves = [[stem[: dash.start()], stem[dash.end() :]] for dash in re.finditer("[-–/_]", stem)][:20]
        known = [pair for pair in halves if all(half and self.monomers.listed(half) for half in pair)]
        if len(known) == 1:
            return self.of(known[0], linkage, ratio)
        if self.monomers.listed(text):  # A nitrile needs no partner.
            return self.of([text], linkage, ratio)
        raise self._unknown(text, halves, linkage, ratio)

    def own(self, name: str) -> int | None:
        """Return the number of the COF that the group calls so, or None."""
        if not self._own:
            return None
        return self._own.get(spelling(name))

    def of(
        self, words: Sequence[str], linkage: str | None = None, ratio: str = "", columns: Sequence[str] = ()
    ) -> CofSpec:
        """Return the COF of these monomers. `columns` are the roles under which the first words stand.

        A word with several meanings is settled by its column or by its partner.
        """
        try:
            return self._of(words, linkage, ratio, columns, any_meaning=False)
        except LabError:
            # The meaning that the group gave a name such as PDA may not fit, where another does.
            return self._of(words, linkage, ratio, columns, any_meaning=True)

    def _of(
        self,
        words: Sequence[str],
        linkage: str | None,
        ratio: str,
        columns: Sequence[str],
        *,
        any_meaning: bool,
    ) -> CofSpec:
        lookup = self.monomers
        options = []
        if len(words) > MOST_MONOMERS:
            cause = f"That is {len(words)} monomers, and the limit is {MOST_MONOMERS}."
            raise LabError(cause, "Draw the COF, and enter it with `lab add $repeat_unit SMILES`.")
        for word, column in zip(words, [*columns, *[""] * len(words)], strict=False):
            if any_meaning:
                found = lookup.meanings(word)
            else:
                found = lookup.remembered(word) or lookup.meanings(word)
            if not (placed := [monomer for monomer in found if monomer.role != _OTHER.get(column)]):
                cause = f"{word} is {a_role(found[0].role)}, but stands in the place of the {column}."
                raise LabError(cause, "Swap the two, or mend it.")
            options.append([monomer for monomer in placed if monomer.role == column] or placed)
        fitting = []
        refusals = []
        for monomers in product(*options):
            try:
                fitting.append(combined(monomers, linkage, ratio))
            except LabError as refusal:
                refusals.append(refusal)
        if not fitting:
            raise refusals[0]
        for word, meanings in zip(words, options, strict=True):
            possible = [monomer for monomer in meanings if any(monomer in cof.monomers for cof in fitting)]
            if len(possible) > 1:
                raise lookup.question(word, possible)
        return fitting[0]

    def drawn(self, repeat_unit: str, linkage: str = "", *, capped: bool = False) -> CofSpec:
        """Return the COF for a repeat unit. If it cleaves into monomers, or they build it, it is their COF.

        Any other unit needs a `*`, unless it may be `capped`, as another lab's fragment is.
        """
        from coflab.chem.frameworks import drawn, read_unit
        from coflab.chem.molecules import identity

        unit = read_unit(repeat_unit)
        notes = list[str]()
        with suppress(LabError):
            linkage = read_linkage(linkage)
        if cof := self._built_as(unit, notes):
            if linkage and not answers_to(actual := linkage_among(cof.monomers, cof.route), linkage):
                cause = (
                    f"That repeat unit is {cof.title}, whose linkage is {actual} and not '{linkage[:80]}'."
                )
                raise LabError(cause, "Mend one of them.")
            return cof
        kind = linkage or DRAWN
        monomer = Monomer(
            UNIT, NEW, unit, identity(unit), f"{kind} repeat unit", kind=kind, mass=drawn(unit).mass
        )
        known = self._pool.by_key.get(monomer.key, monomer)
        if known.role != UNIT or not (capped or "*" in unit):
            raise LabError("That is a molecule, not a repeat unit.", "Put a * on each bond where it is cut.")
        return CofSpec(DRAWN, (known,), notes=tuple(notes))

    def _built_as(self, unit: str, notes: list[str]) -> CofSpec | None:
        """Return the COF with this very unit, or None. `notes` gains those that only look like it."""
        from coflab.chem.features.lookalikes import lookalikes
        from coflab.chem.frameworks import cleave, condense, holds_link
        from coflab.chem.molecules import identity

        pool = self._pool
        key = identity(unit)
        if mixture := self._mixtures.get(key):
            return mixture
        # A new monomer that holds a link of its own is more likely a piece of a mixture.
        pair = cleave(unit)
        if pair and all(identity(part) in pool.by_key or not holds_link(part) for part in pair):
            return self.of(pair)
        for route, smiles in lookalikes(unit, [part.smiles for part in pool.monomers if part.role != UNIT]):
            cof = self.of(smiles, route)
            if identity(condense(*smiles, route=route).repeat_unit) == key:
                return cof
            notes.append(f"Warning: this looks like {cof.title}, cut elsewhere. If it is, use that instead.")
        return None

    @cached_property
    def _mixtures(self) -> dict[str, CofSpec]:
        from coflab.chem.molecules import identity

        cofs = (self._pool.spec(block.first) for block in self._pool.blocks.blocks if block.ratio)
        return {identity(framework_of(cof).repeat_unit): cof for cof in cofs}

    def give_name(self, name: str, number: int) -> tuple[list[Name], list[str]]:
        """Return the rows to store so that a COF has this name, and warnings for the user."""
        pool = self._pool
        if len(name) > LONGEST_NAME or not re.search(r"[^\W\d_]", name) or not name.isprintable():
            cause = f"'{name[:40]}' cannot be a name."
            raise LabError(cause, f"Use one line with a letter in it, of {LONGEST_NAME} characters at most.")
        taken = self.own(name)
        notes = []
        if taken not in (None, number):
            cause = f"'{name}' is already the name of {pool.candidate(taken)}."
            raise LabError(cause, "Choose another, or free it with `lab name $forget NAME`.")
        if cof_number(name) == number or (taken and pool.candidate(number).name == name):
            return [], []
        if cof_number(name) is not None:
            notes.append(
                f"Warning: typed as an id, {name} means coflab's own {name}. For yours, type "
                f"{pool.label(number)} or its monomers."
            )
        elif not taken and (other := self._cof_or_none(name)) and pool.number_for(other) != number:
            if len(split_cof(name)[0]) > 1:
                raise LabError(f"'{name}' spells the monomers of another COF.", "Choose another name.")
            notes.append(f"Warning: {name} would otherwise mean {other.title}. Here it is now yours.")
        return [Name(COF, name, str(number))], notes

    def _cof_or_none(self, text: str) -> CofSpec | None:
        with suppress(LabError):
            return self.cof(text)
        return None

    @cached_property
    def cited(self) -> dict[str, list[Citation]]:
        """What the group's literature tables mean by each name, by its spelling."""
        return _stored_citations(self._pool)

    def only_meaning(self, text: str, citations: Sequence[Citation]) -> CofSpec:
        """Return the one COF that these rows of literature tables give for a name."""
        cofs = [self.written(citation.cof) for citation in citations]
        if len({cof.identity for cof in cofs}) > 1:
            said = (
                f"{cof.title} ({cited.doi or 'no DOI'})" for cof, cited in zip(cofs, citations, strict=True)
            )
            raise _several(text, said)
        return cofs[0]

    def written(self, text: str) -> CofSpec:
        """Return the COF of a `Citation`, which is a repeat unit, or SMILES joined by +."""
        words, linkage, ratio = split_cof(text)
        if linkage:
            return self.of(words, linkage, ratio)
        return self.drawn(text, capped=True)

    def indexed(self, text: str, cofs: Sequence[catalogue.NamedCof]) -> CofSpec:
        """Return the one COF that these entries of the index give for a name."""
        pairs = [[self._by_skeleton(key) for key in cof.monomers] for cof in cofs]
        if len(cofs) > 1:
            meanings = []
            for cof, pair in zip(cofs, pairs, strict=True):
                meaning = ""
                if all(pair):
                    meaning = " + ".join(monomer.short_name for monomer in pair if monomer)
                if cof.doi:
                    meaning += f" ({cof.doi})"
                meanings.append(meaning)
            raise _several(text, meanings)
        if not all(pairs[0]):
            raise LabError(
                f"{cofs[0].name} ({cofs[0].doi}) is made of a monomer that coflab does not ship.",
                "Enter its monomers' SMILES and its name with `lab add SMILES SMILES $name NAME`.",
            )
        return combined([monomer for monomer in pairs[0] if monomer], cofs[0].route)

    def _by_skeleton(self, skeleton: str) -> Monomer | None:
        keys = [
            key for key in (*self._pool.by_key, *monomer_names.library_keys()) if key.startswith(skeleton)
        ]
        if not keys:
            return None
        return self.monomers.single(keys[0])

    def _is_shown(self) -> bool:
        """Count a refusal, and return whether it is among the few of a file that are ever shown."""
        return next(self._refusals) <= LISTED_ROWS

    def _unknown(self, text: str, halves: list[list[str]], linkage: str | None, ratio: str) -> LabError:
        """Return the refusal of a name. `halves` are the ways to read it as two monomers."""
        if not self._is_shown():
            return UnknownName(f"Unknown id '{text[:80]}'.", "Check it.")
        known = [*catalogue.published_names(), *(entry.name for entry in self._pool.names_of(COF))]
        folded = {_folded(name): name for name in known if cof_number(name) is None}
        likely = [pair for pair in halves if len(halves) == 1 or any(map(self.monomers.listed, pair))]
        near = [title for pair in likely for title in self._near_cofs(pair, linkage, ratio)[:1]]
        near += [folded[entry] for entry in get_close_matches(_folded(text[:100]), folded, SUGGESTIONS, 0.7)]
        hint = _offering(near[:SUGGESTIONS])
        doubtful_name = ""
        if cof_number(text) is None:
            doubtful_name = text
        return UnknownName(
            f"Unknown id '{text[:80]}': ids run from COF-1 to COF-{self._pool.size}.{hint}",
            "Give an id, the monomers as in TAPB+TFB, or a name that is published or was given with `lab "
            "name`.",
            unclear=UnclearName(doubtful_name),
        )

    @cached_property
    def _own(self) -> dict[str, int]:
        return {spelling(given.name): int(given.subject) for given in self._pool.names_of(COF)}


def _several(name: str, meanings: Iterable[str]) -> Ambiguous:
    return Ambiguous(
        f"Papers use '{name}' for several COFs: {'; '.join(meaning.strip() for meaning in meanings)}.",
        "Give its monomers, or tell the campaign once, with `lab add MONOMER MONOMER $name NAME`.",
        unclear=UnclearName(name),
    )


def _folded(name: str) -> str:
    return name.casefold().replace("l", "1").replace("0", "o")  # As they are mistaken for each other.


def split_cof(text: str) -> tuple[list[str], str | None, str]:
    """Return the monomers, linkage and ratio of text such as "TAPB + PDA + DMTP (thiazole, 8:3:9)"."""
    linkage = None
    ratio = ""
    if qualified := _QUALIFIED.fullmatch(text):
        with suppress(LabError):  # The brackets belong to a monomer's name.
            for part in re.split(", ", qualified[2]):
                if RATIO.fullmatch(part):
                    ratio = part
                else:
                    linkage = read_linkage(part)
            text = qualified[1]
    return [word.strip() for word in _PLUS.split(text)], linkage, ratio


def _stored_citations(pool: CofLibrary) -> dict[str, list[Citation]]:
    """Return what the tables that were imported earlier mean by each name, by its spelling."""
    found: dict[str, list[Citation]] = defaultdict(list)
    for kind in dict.fromkeys(name.kind for name in pool.names if name.kind.startswith(CITED)):
        for name in pool.names_of(kind):
            found[spelling(name.name)] += [
                Citation(name.name, *meaning) for meaning in json.loads(name.subject)
            ]
    return dict(found)


class MonomerLookup:
    """Finds monomers by name or structure. One that the campaign lacks has the position `NEW`."""

    def __init__(self, pool: Pool) -> None:
        self._pool = pool
        self._refusals = count()
        self.meanings = cache(self._meanings)

    def single(self, typed: str) -> Monomer:
        """Return the only monomer that a name can mean, when there is no column or partner to settle it."""
        found = self.remembered(typed) or self.meanings(typed.strip())
        if len(found) > 1:
            raise self.question(typed.strip(), found)
        return found[0]

    def remembered(self, typed: str) -> list[Monomer]:
        """Return the monomer that the group said this name means, as a list of one or none."""
        if self._answers and (key := self._answers.get(spelling(typed))):
            return [self._pool.by_key[key]]
        return []

    def question(self, text: str, options: Iterable[Monomer]) -> Ambiguous:
        """Return the refusal that asks which of these monomers is meant."""
        said = [monomer.name or monomer.smiles for monomer in options]
        return Ambiguous(
            f"'{text}' could be {' or '.join(said)}.",
            "Write the one that you mean in full, or tell the campaign once, with `lab name MONOMER NAME`.",
            unclear=UnclearName(text, tuple(said)),
        )

    def prepare(self, texts: Iterable[str]) -> None:
        """Put a whole sheet's unlisted names to OPSIN at once."""
        words = {text for text in texts if _WORD.search(text) and text not in _systematic}
        unlisted = [text for text in words if not (self.listed(text) or self._drawn(text))]
        if unlisted:
            from coflab.chem.molecules import systematic

            _systematic.update(dict.fromkeys(unlisted) | systematic(unlisted))

    def is_smiles(self, text: str) -> bool:
        """Return whether the text is a SMILES, and not a listed name or an InChI."""
        return not text.startswith("InChI=") and not self.listed(text) and bool(self._drawn(text))

    def listed(self, text: str) -> list[Monomer]:
        """Return what a word can mean according to the lists of names.

        The group's own names come first. A built-in abbreviation shares its place only with a published one
        of another role.
        """
        pool = self._pool
        text = text[: limits.SMILES_LENGTH]
        called = [monomer for monomer in pool.called(text) if monomer.role != UNIT]
        own = [
            monomer
            for monomer in called
            if text.casefold() == pool.monomer_id(monomer).casefold() or _is_renamed(monomer)
        ]
        if own := own or self._own_names.get(spelling(without_form(text)[0]), []):
            return list({monomer.key: monomer for monomer in own}.values())
        published = []
        for meaning in monomer_names.meanings(text):
            with suppress(LabError):  # Such as TPA for triphenylamine, which is no monomer.
                published.append(self._monomer(meaning.key, meaning.smiles, meaning.name))
        if exact := [monomer for monomer in called if monomer.abbreviation == text]:
            return exact + [monomer for monomer in published if monomer.role != exact[0].role]
        if found := published or called or self.remembered(text):
            return found
        if text in pool.by_key:
            return [pool.by_key[text]]
        return []

    def near(self, text: str) -> list[str]:
        """Return the known names that a mistyped one may stand for, the likeliest first."""
        return monomer_names.did_you_mean(text[:200], [*self._own_spellings, *self._answered])

    def _meanings(self, text: str) -> list[Monomer]:
        if len(text) > limits.SMILES_LENGTH:
            raise LabError(
                f"That monomer is over the limit of {limits.SMILES_LENGTH:,} characters.", "Check it."
            )
        if found := self.listed(text):
            return found
        from coflab.chem.molecules import identity

        if smiles := self._drawn(text):
            try:
                return [self._monomer(identity(smiles), smiles)]
            except LabError as unfit:
                if not (text.isalpha() and text.isupper()):  # BPS is a SMILES only by chance.
                    raise NoMonomer(unfit.cause, unfit.fix) from None
        self.prepare([text])
        if smiles := _systematic.get(text):
            try:
                return [self._monomer(identity(smiles), smiles, without_form(text)[0])]
            except LabError as unfit:
                raise NoMonomer(f"'{text[:80]}' is no monomer: {unfit.cause}", unfit.fix) from None
        raise self._unknown(text)

    def _drawn(self, text: str) -> str | None:
        from coflab.chem.molecules import structure_of

        return structure_of(text)

    def _monomer(self, key: str, smiles: str, name: str = "") -> Monomer:
        if (known := self._pool.by_key.get(key)) and known.role != UNIT:
            return known
        from coflab.pool.cofs.numbering import new_monomer

        monomer = new_monomer(smiles)
        return monomer._replace(name=monomer.name or name)

    def _unknown(self, text: str) -> LabError:
        if is_cas(text):
            cause = (
                f"No monomer has the CAS number {text} yet: coflab knows only those of your own inventory."
            )
            return UnknownName(cause, "Import that with `lab stock import`, or give a name or a SMILES.")
        has_smiles_marks = re.search(r"[=#@]|c[0-9]|[A-Z]\(", text)
        has_words = re.search(r"[ ,]|[a-z]{6}", text.replace("c", "C"))
        if has_smiles_marks and not has_words:
            from coflab.chem.molecules import read_smiles

            try:
                read_smiles(text)
            except LabError as invalid:
                return invalid
        from coflab.chem.molecules import has_java

        hint = ""
        if next(self._refusals) < LISTED_ROWS:  # A file's later refusals are never shown.
            hint = _offering(self.near(text))
        if _SYSTEMATIC.search(text) and not has_java():
            return NeedsJava(
                f"'{text[:80]}' is no listed name, and Java, which reads systematic ones, is missing.{hint}",
                "Install Java so that `java -version` works, or give the SMILES.",
                unclear=UnclearName(text),
            )
        return UnknownName(
            f"No monomer is called '{text[:80]}'.{hint}",
            "Give its SMILES, or an id or name from `lab monomers`. Teach one with `lab name MONOMER NAME`.",
            unclear=UnclearName(text),
        )

    @cached_property
    def _answered(self) -> dict[str, str]:
        return {given.name: given.subject for given in self._pool.names_of(MONOMER)}

    @cached_property
    def _answers(self) -> dict[str, str]:
        return {spelling(name): key for name, key in self._answered.items()}

    @cached_property
    def _own_spellings(self) -> dict[str, Monomer]:
        renamed = (
            monomer for monomer in self._pool.monomers if monomer.role != UNIT and _is_renamed(monomer)
        )
        return {name: monomer for monomer in renamed for name in (monomer.name, monomer.abbreviation) if name}

    @cached_property
    def _own_names(self) -> dict[str, list[Monomer]]:
        spelt: dict[str, list[Monomer]] = {}
        for name, monomer in self._own_spellings.items():
            spelt.setdefault(spelling(name), []).append(monomer)
        return spelt


def _is_renamed(monomer: Monomer) -> bool:
    """Return whether a monomer's names are the group's, and not the built-in library's."""
    return (monomer.name, monomer.abbreviation) not in _built_in_names()


@cache
def _built_in_names() -> set[tuple[str, str]]:

    return {(entry.name, entry.abbreviation) for entry in catalogue.builtin_monomers()}


def _offering(options: list[str]) -> str:
    """Return the question that follows a refusal and offers these names, or a blank if there are none."""
    if not options:
        return ""
    either = " or ".join(f"'{option}'" for option in options)
    return f" Did you mean {either}?"
