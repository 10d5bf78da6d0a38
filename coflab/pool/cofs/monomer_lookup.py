"""Which monomers a word can mean. RDKit and Java are started only for one that no list of names holds."""

import re
from collections.abc import Iterable
from contextlib import suppress
from functools import cache, cached_property
from itertools import count

from coflab import limits
from coflab.chem.catalogue import monomer_names
from coflab.chem.catalogue.monomer_names import is_cas, spelling, without_form
from coflab.chem.linking.linkages import UNIT
from coflab.db.rows import Monomer
from coflab.errors import LISTED_ROWS, Doubt, LabError
from coflab.pool.base import Ambiguous, NeedsJava, NoMonomer, Pool, UnknownName

MONOMER = "monomer"  # The kind of a remembered name.
_WORD = re.compile(r"[a-z]{6}|[A-Z]{10}")  # Shorter than any systematic name of a monomer.
_SYSTEMATIC = re.compile(
    r"(?i)[0-9][-'\]].*[a-z]{5}|[a-z]{3}(amine|aldehyde|hydrazide|nitrile|anhydride)|boronic"
)
_systematic: dict[str, str | None] = {}  # Java takes a second to start, so its answers are kept.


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
            doubt=Doubt(text, tuple(said)),
        )

    def prepare(self, texts: Iterable[str]) -> None:
        """Put a whole sheet's unlisted names to OPSIN at once."""
        words = {text for text in texts if _WORD.search(text) and text not in _systematic}
        unlisted = [text for text in words if not (self.listed(text) or self._drawn(text))]
        if unlisted:
            from coflab.chem.catalogue.structures import systematic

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
        from coflab.chem.catalogue.structures import structure_of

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
        from coflab.chem.catalogue.structures import has_java

        hint = ""
        if next(self._refusals) < LISTED_ROWS:  # A file's later refusals are never shown.
            hint = offering(self.near(text))
        if _SYSTEMATIC.search(text) and not has_java():
            return NeedsJava(
                f"'{text[:80]}' is no listed name, and Java, which reads systematic ones, is missing.{hint}",
                "Install Java so that `java -version` works, or give the SMILES.",
                doubt=Doubt(text),
            )
        return UnknownName(
            f"No monomer is called '{text[:80]}'.{hint}",
            "Give its SMILES, or an id or name from `lab monomers`. Teach one with `lab name MONOMER NAME`.",
            doubt=Doubt(text),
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
    from coflab.chem.catalogue.builtin_monomers import builtin

    return {(entry.name, entry.abbreviation) for entry in builtin()}


def offering(options: list[str]) -> str:
    """Return the question that follows a refusal and offers these names, or a blank if there are none."""
    if not options:
        return ""
    either = " or ".join(f"'{option}'" for option in options)
    return f" Did you mean {either}?"
