"""What the chemist decides: chemical rules, exclusions, claims and cancellations."""

from collections.abc import Sequence

from coflab.arguments import Id, one_of, several
from coflab.chem.chemical_rules import Rule, chemical_rules
from coflab.chem.linkages import DRAWN
from coflab.db.rows import (
    Cancellation,
    Claim,
    DroppedTask,
    DroppedTest,
    Exclusion,
    Proposal,
    QuickProposal,
    RuleSwitch,
    Task,
)
from coflab.errors import Conflict, LabError
from coflab.loop import build_outputs
from coflab.loop.outputs.batch_outputs import Awaited
from coflab.loop.outputs.round_outputs import Claimed
from coflab.loop.outputs.setup_outputs import Ban, Bans, RuleEntry, Rules
from coflab.loop.state.quick_tests import find_tier, pending_tests
from coflab.loop.state.snapshot import Snapshot
from coflab.loop.state.transactions import Transactions
from coflab.loop.supply import RULED_OUT, Vetting
from coflab.pool.base import Pool, UnknownName
from coflab.wording import counted


def cancel(
    transactions: Transactions,
    *ids: Id,
    round: int | None = None,
    all: bool = False,
    tier: str | None = None,
    reason: str = "",
    force: bool = False,
) -> list[Awaited]:
    """Release pending work, which can then be proposed again. Another's claim yields only to `force`."""
    all = all or (tier is not None and not ids and round is None)
    if [bool(ids), round is not None, all].count(True) != 1:
        raise LabError("It is not clear what to cancel.", "Give some ids, or $round N, or $all.")
    with transactions.write() as (snapshot, store):
        pool = snapshot.pool
        numbers = list(dict.fromkeys(pool.find(typed) for typed in ids))
        tests = pending_tests(snapshot)
        waiting: list[Proposal | Task | QuickProposal] = [
            *snapshot.pending.values(),
            *snapshot.pending_tasks,
            *tests,
        ]
        if tier is not None:
            name = find_tier(snapshot, tier).name
            waiting = [test for test in tests if test.tier == name]
        pending = {work.candidate for work in waiting}
        if idle := [pool.label(number) for number in numbers if number not in pending]:
            raise LabError(f"Not pending, so nothing was cancelled: {', '.join(idle)}.", "See `lab status`.")
        if numbers:
            dropped = [work for number in numbers for work in waiting if work.candidate == number]
        else:
            dropped = [work for work in waiting if all or work.round == round]
        if not dropped:
            where = "" if all else " in that round"
            raise LabError(f"Nothing is pending{where}.", "See `lab status`.")
        overruled = _overruled(transactions, snapshot, [work.candidate for work in dropped], force=force)
        labels = ", ".join(pool.label(work.candidate) for work in dropped)
        change = transactions.log(store, "cancel", labels + overruled, reason)
        store.append([Cancellation(work.id, change) for work in dropped if isinstance(work, Proposal)])
        store.append([DroppedTask(work.id, change) for work in dropped if isinstance(work, Task)])
        store.append([DroppedTest(work.id, change) for work in dropped if isinstance(work, QuickProposal)])
    return [build_outputs.awaited(pool, work) for work in dropped]


def exclude(
    transactions: Transactions,
    id: Id | None = None,
    *,
    monomer: str | None = None,
    substructure: str | None = None,
    lift: bool = False,
    reason: str = "",
) -> Bans:
    """Ban a candidate, substructure, monomer or label, or `lift` the ban. With none named, list the bans."""
    named = sum(given is not None for given in (id, monomer, substructure))
    if named > 1 or (lift and not named):
        raise LabError("A ban is of one thing.", "Give an id, or $monomer, or $substructure.")
    with transactions.write(dry_run=not named) as (snapshot, store):
        pool = snapshot.pool
        after = snapshot
        notes = []
        if named:
            kind, subject = _subject(pool, id, monomer, substructure)
            what = _in_words(pool, kind, subject)
            is_banned = any((ban.kind, ban.subject) == (kind, subject) for ban in snapshot.exclusions)
            if lift and not is_banned:
                raise LabError(f"{what} is not excluded.", "`lab exclude` lists what is.")
            if is_banned and not lift:
                raise LabError(f"{what} is already excluded.", "`lab exclude` lists what is.")
            if lift:
                action, done = "allow", "Allowed"
            else:
                action, done = "exclude", "Excluded"
            change = transactions.log(store, action, what, reason)
            store.append([Exclusion(kind, subject, lifted=lift, change=change)])
            after = Snapshot(store, pool)
            affected = counted(int((after.excluded != snapshot.excluded).sum()), pool.noun)
            notes.append(f"{done} {what}, which affects {affected}.")
        notes += build_outputs.barred_notes(after)
        return Bans(bans(after), int(after.excluded.sum()), notes)


def bans(snapshot: Snapshot) -> list[Ban]:
    """Describe each exclusion that is in force, with who made it, when and why."""
    described = []
    for exclusion in snapshot.exclusions:
        change = snapshot.changes[exclusion.change]
        described.append(
            Ban(
                kind=exclusion.kind,
                what=_in_words(snapshot.pool, exclusion.kind, exclusion.subject),
                who=change.who,
                when=change.at,
                why=change.why,
                subject=_as_typed(snapshot.pool, exclusion),
            )
        )
    return described


def _subject(pool: Pool, id: object, monomer: str | None, substructure: str | None) -> tuple[str, str]:
    """Return the kind and the subject of a ban, as they are stored."""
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

    if not matches([molecule.smiles for molecule in pool.monomers], substructure).any():
        raise LabError(
            f"No monomer contains {substructure}, so that would exclude nothing.", "Check the pattern."
        )
    return "substructure", substructure.strip()


def _as_typed(pool: Pool, ban: Exclusion) -> str:
    """Return what to type in order to lift a ban."""
    if ban.kind == "candidate":
        return pool.label(int(ban.subject))
    if ban.subject in pool.by_key:
        return pool.monomer_id(pool.by_key[ban.subject])
    return ban.subject


def _in_words(pool: Pool, kind: str, subject: str) -> str:
    if kind == "candidate":
        return str(pool.candidate(int(subject)))
    if kind == "monomer" and subject not in pool.by_key:
        return subject
    if kind == "monomer":
        monomer = pool.by_key[subject]
        return f"monomer {pool.monomer_id(monomer)} ({pool.molecule(monomer)})"
    return f"substructure {subject}"


def rules(
    transactions: Transactions, *, off: Sequence[str] = (), on: Sequence[str] = (), reason: str = ""
) -> Rules:
    """List the rules that keep unsound COFs out of batches, after switching some `off` or back `on`."""
    names = [rule.name for rule in chemical_rules()]
    to_stop = [one_of(name, "rule", names) for name in several(off)]
    to_start = [one_of(name, "rule", names) for name in several(on)]
    if both := set(to_stop) & set(to_start):
        raise LabError(f"The rule {both.pop()} cannot be both off and on.", "Give it to $off or to $on.")
    with transactions.write(dry_run=not (to_stop or to_start)) as (snapshot, store):
        snapshot.problem.need_frameworks("chemical rules")
        if switches := dict.fromkeys(to_stop, "off") | dict.fromkeys(to_start, "on"):
            what = ", ".join(f"{name} {position}" for name, position in switches.items())
            change = transactions.log(store, "rules", what, reason)
            store.append([RuleSwitch(name, position == "on", change) for name, position in switches.items()])
            snapshot = Snapshot(store, snapshot.pool)
    pool = snapshot.pool
    vetting = Vetting(snapshot)
    searched = pool.numbers[pool.proposable() & pool.of_linkages([*pool.problem.linkages, DRAWN])]
    entries = [
        RuleEntry(
            name=rule.name,
            question=rule.question,
            reason=rule.reason,
            when=rule.when or "always",
            prior=rule.chance,
            chance=round(vetting.chance_under(rule), 2),
            effect=_effect(vetting, rule),
            cofs=int(vetting.objects_to(rule, searched).sum()),
        )
        for rule in vetting.rules
    ]
    return Rules(entries, ruled_out=int(vetting.ruled_out(searched).sum()), searched=len(searched))


def _effect(vetting: Vetting, rule: Rule) -> str:
    if vetting.is_switched_off(rule):
        return "switched off"
    if not vetting.is_in_force(rule):
        return "does not apply"
    if vetting.rules_out(rule):
        return RULED_OUT
    if vetting.is_overturned(rule):
        return "overturned"
    return "ranked lower"


def claim(transactions: Transactions, *ids: Id, release: bool = False, force: bool = False) -> list[Claimed]:
    """Put your name on pending candidates, or `release` them. Another's claim yields only to `force`."""
    with transactions.write() as (snapshot, store):
        pool = snapshot.pool
        if not (numbers := list(dict.fromkeys(map(pool.find, ids)))):
            raise LabError("Nothing is named.", "Give the id of something that is pending.")
        waiting = {*snapshot.pending, *(task.candidate for task in snapshot.pending_tasks)}
        for number in numbers:
            if number not in waiting:
                raise LabError(f"{pool.label(number)} is not pending.", "`lab status` lists what is.")
        overruled = _overruled(transactions, snapshot, numbers, force=force)
        labels = ", ".join(map(pool.label, numbers))
        if release:
            owner, logged = None, "released"
        else:
            owner = logged = transactions.user
        change = transactions.log(store, "claim", f"{labels}: {logged}{overruled}")
        store.append([Claim(number, owner or "", change) for number in numbers])
    return [Claimed(pool.candidate(number), owner) for number in numbers]


def _overruled(transactions: Transactions, snapshot: Snapshot, numbers: Sequence[int], *, force: bool) -> str:
    """Refuse to touch what others have claimed, and name them. With `force`, return words for the log."""
    claimed: dict[str, list[str]] = {}
    for number in dict.fromkeys(numbers):
        owner = snapshot.owner(number)
        if owner and owner.casefold() != transactions.user.casefold():
            claimed.setdefault(owner, []).append(snapshot.pool.label(number))
    if not claimed:
        return ""
    if not force:
        cause = " ".join(f"{owner} has claimed {', '.join(labels)}." for owner, labels in claimed.items())
        raise Conflict(cause, "To overrule that, use $force.")
    return f" (overruling {', '.join(claimed)})"
