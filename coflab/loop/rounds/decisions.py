"""The chemist's say: standard conditions, cancelling and excluding."""

from typing import Unpack

from coflab.arguments import ConditionWords, Id
from coflab.db.rows import Cancellation, DroppedTask, Exclusion, Proposal, Task
from coflab.domain.conditions import Conditions
from coflab.errors import LabError
from coflab.loop import listing
from coflab.loop.desk import Desk
from coflab.loop.notebook import Notebook
from coflab.loop.results.inventory import Ban, Bans, Standard
from coflab.loop.results.rounds import Awaited
from coflab.pool.base import Pool, UnknownName
from coflab.sheets.values.conditions import parse_conditions
from coflab.wording import counted


def standard_conditions(
    desk: Desk, *, reset: bool = False, reason: str = "", **conditions: Unpack[ConditionWords]
) -> Standard:
    """The standard conditions, after changing any that are given."""
    stated = parse_conditions(**conditions)
    with desk.write(dry_run=stated == Conditions() and not reset) as (notebook, store):
        notebook.problem.need_conditions()
        usual = notebook.problem.reaction.standard
        standard = stated.over(usual if reset else notebook.standard).beside(usual)
        if standard.agent_fraction is None and not standard.agent_molarity:
            raise LabError(
                f"Nothing says how much {standard.agent}.", "Give that too, such as $agent_fraction 10%."
            )
        changed = standard != notebook.standard
        if changed:
            change = desk.log(store, "conditions", f"{notebook.standard} → {standard}", reason)
            store.set_standard(standard, change)
        after = Notebook(store, notebook.pool) if changed else notebook
    matching = sum(after.is_standard(record.conditions) for record in notebook.measurements)
    return Standard(standard, str(standard), changed, matching, len(notebook.measurements) - matching)


def cancel(
    desk: Desk, *ids: Id, round: int | None = None, all: bool = False, reason: str = ""
) -> list[Awaited]:
    """Release pending syntheses, assays and recipes, which can then be proposed again."""
    if [bool(ids), round is not None, all].count(True) != 1:
        raise LabError("It is not clear what to cancel.", "Give some ids, or $round N, or $all.")
    with desk.write() as (notebook, store):
        pool = notebook.pool
        numbers = list(dict.fromkeys(pool.find(typed) for typed in ids))
        waiting: list[Proposal | Task] = [*notebook.pending.values(), *notebook.pending_tasks]
        if idle := [pool.label(n) for n in numbers if n not in {one.candidate for one in waiting}]:
            raise LabError(f"Not pending, so nothing was cancelled: {', '.join(idle)}.", "See `lab status`.")
        dropped = [one for number in numbers for one in waiting if one.candidate == number]
        if not (dropped := dropped or [one for one in waiting if all or one.round == round]):
            raise LabError(f"Nothing is pending{'' if all else ' in that round'}.", "See `lab status`.")
        change = desk.log(store, "cancel", ", ".join(pool.label(one.candidate) for one in dropped), reason)
        store.append([Cancellation(one.id, change) for one in dropped if isinstance(one, Proposal)])
        store.append([DroppedTask(one.id, change) for one in dropped if isinstance(one, Task)])
    return [listing.awaited(pool, one) for one in dropped]


def exclude(
    desk: Desk,
    id: Id | None = None,
    *,
    monomer: str | None = None,
    substructure: str | None = None,
    lift: bool = False,
    reason: str = "",
) -> Bans:
    """Ban a candidate, substructure, monomer or label, or `lift` the ban. With none named, list the bans."""
    named = sum(one is not None for one in (id, monomer, substructure))
    if named > 1 or (lift and not named):
        raise LabError("A ban is of one thing.", "Give an id, or $monomer, or $substructure.")
    with desk.write(dry_run=not named) as (notebook, store):
        pool, after, notes = notebook.pool, notebook, []
        if named:
            kind, subject = _subject(pool, id, monomer, substructure)
            what = _in_words(pool, kind, subject)
            if any((kind, subject) == banned[:2] for banned in notebook.exclusions) != lift:
                raise LabError(
                    f"{what} is {'not' if lift else 'already'} excluded.", "`lab exclude` lists what is."
                )
            change = desk.log(store, "allow" if lift else "exclude", what, reason)
            store.append([Exclusion(kind, subject, lift, change)])
            after = Notebook(store, pool)
            affected = counted(int((after.excluded != notebook.excluded).sum()), pool.noun)
            notes.append(f"{'Allowed' if lift else 'Excluded'} {what}, which affects {affected}.")
        notes += listing.on_barred(after)
        return Bans(bans(after), int(after.excluded.sum()), notes)


def bans(notebook: Notebook) -> list[Ban]:
    made = ((one, notebook.changes[one.change]) for one in notebook.exclusions)
    return [
        Ban(
            one.kind,
            _in_words(notebook.pool, one.kind, one.subject),
            by.who,
            by.at,
            by.why,
            _as_typed(notebook.pool, one),
        )
        for one, by in made
    ]


def _subject(pool: Pool, id: object, monomer: str | None, substructure: str | None) -> tuple[str, str]:
    if monomer is not None:
        try:
            return "monomer", pool.find_monomer(monomer).key
        except UnknownName:
            # A category's labels are stored like molecules, and are banned like them.
            if label := pool.find_label(monomer):
                return "monomer", label
            raise
    if substructure is None:
        return "candidate", str(pool.find(id))
    from coflab.chem.molecules import matches

    if not matches([one.smiles for one in pool.monomers], substructure).any():
        raise LabError(
            f"No monomer contains {substructure}, so that would exclude nothing.", "Check the pattern."
        )
    return "substructure", substructure.strip()


def _as_typed(pool: Pool, ban: Exclusion) -> str:
    if ban.kind == "candidate":
        return pool.label(int(ban.subject))
    return pool.monomer_id(pool.by_key[ban.subject]) if ban.subject in pool.by_key else ban.subject


def _in_words(pool: Pool, kind: str, subject: str) -> str:
    if kind == "candidate":
        return str(pool.candidate(int(subject)))
    if kind == "monomer" and subject not in pool.by_key:
        return subject
    if kind == "monomer":
        monomer = pool.by_key[subject]
        return f"monomer {pool.monomer_id(monomer)} ({pool.molecule(monomer)})"
    return f"substructure {subject}"
