"""From the rows of a results file to records: which COF each row means, and what it says of it."""

from functools import cache

from coflab.conditions import Conditions
from coflab.db.rows import Monomer, Record, Sample
from coflab.errors import LabError
from coflab.loop.arguments import checked_text
from coflab.loop.notebook import Notebook
from coflab.loop.pools import CofPool, cof_pool
from coflab.loop.reconciling import Incoming
from coflab.loop.recording import bands_record, failure_kind, own_conditions, rate_record
from coflab.tables.results import ResultRow


class RowReader:
    """Reads one file's rows. Sheets repeat themselves, so every look-up is remembered."""

    def __init__(self, notebook: Notebook, source: str) -> None:
        self._pool, self._source = notebook.pool, source
        self._candidate = cache(self._find_candidate)
        self._structure = cache(self._find_structure)
        self._monomer = cache(self._find_monomer)
        self._spelled = cache(lambda stated: "|".join(map(str, vars(stated).values())))
        # Another lab's blank is unknown; ours is the standard.
        self._conditions = cache(lambda stated: stated if source else own_conditions(notebook, stated))

    def records(self, row: ResultRow) -> list[Incoming]:
        """None for a row that is still pending; two for one with a rate and bands."""
        if self._source and isinstance(self._pool, CofPool):
            sample = self._structure(row.amine, row.aldehyde, row.unit)
            sample = sample._replace(name=row.sample or row.name or row.id, source=self._source, doi=row.doi)
        else:
            number = self._candidate(row.id, row.amine, row.aldehyde, row.unit)
            sample = Sample(number, row.sample, self._source, row.doi if self._source else "")
        drafts = []
        if row.rate:
            drafts.append(
                rate_record(sample, self._conditions(row.conditions), row.rate, row.assay, row.cycle or 1)
            )
        if row.failure:
            reason = checked_text(row.failure, "reason")
            drafts.append(Record(0, sample, Conditions(), failure_kind(reason), reason=reason))
        if row.bands:
            cof_pool(self._pool, "bands")
            drafts.append(bands_record(sample, row.bands))
        if row.note or row.by:
            note, made_by = checked_text(row.note, "note"), checked_text(row.by, "name")
            drafts = [draft._replace(note=note, made_by=made_by) for draft in drafts]
        if sample.name:
            checked_text(sample.name, "sample name")
        about = f"{sample.structure or sample.candidate}|{sample.name}|{sample.source}|{sample.doi}"
        return [Incoming(row.line, f"{about}|{self._place(row, draft)}", draft) for draft in drafts]

    def _place(self, row: ResultRow, draft: Record) -> str:
        # A failure shares a rate's key, so a cell edited from one to the other is seen as a change.
        return "bands" if draft.kind == "bands" else f"{row.cycle or 1}|{self._spelled(row.conditions)}"

    def _find_candidate(self, typed_id: str, amine: str, aldehyde: str, unit: str) -> int:
        pool = self._pool
        if not isinstance(pool, CofPool):
            return pool.find(typed_id)
        number = pool.find(typed_id) if typed_id else None
        if unit and not (amine and aldehyde):
            amine, aldehyde = self._structure("", "", unit)[5:7]
            if not amine:
                raise LabError(
                    "the repeat unit is not a pair of the library. For another lab's row, use --source."
                )
        if number is None:
            if not (amine and aldehyde):
                raise LabError("it needs an id, or both monomers.")
            return pool.number_of(self._monomer(amine, "amine"), self._monomer(aldehyde, "aldehyde"))
        named = pool.made_of(number) if amine or aldehyde else []
        for text, expected in zip((amine, aldehyde), named, strict=False):
            if text and not self._names(text, expected):
                raise LabError(
                    f"the id and the {expected.role} disagree: {pool.label(number)} is "
                    f"{pool.describe(number)['monomers']} here, not made of {text}. Mend one of them."
                )
        return number

    def _names(self, text: str, monomer: Monomer) -> bool:
        try:
            return text in (monomer.smiles, monomer.name) or self._monomer(text, monomer.role) == monomer
        except LabError:
            return False

    def _find_monomer(self, text: str, role: str) -> Monomer:
        monomer = self._pool.find_monomer(text)
        if monomer.role != role:
            raise LabError(f"{text} is an {monomer.role}, but stands in the {role} column.")
        return monomer

    def _find_structure(self, amine: str, aldehyde: str, unit: str) -> Sample:
        """Another lab's COF goes by structure alone, since published names collide with our ids."""
        from coflab.loop.structures import structure_sample

        if not (unit or (amine and aldehyde)):
            raise LabError(
                "another lab's row needs both monomers' SMILES or a repeat unit: its id means nothing here."
            )
        return structure_sample(cof_pool(self._pool, "structures"), amine, aldehyde, unit)
