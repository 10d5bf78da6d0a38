"""Changing the standard conditions, and saying what that does to the values that count."""

from collections.abc import Collection, Sequence
from dataclasses import replace
from typing import Unpack

from coflab.arguments import ConditionWords, several
from coflab.domain.conditions import NO_AGENT, Conditions
from coflab.domain.lists import split_lists
from coflab.domain.spelling import as_text, keyword
from coflab.errors import LabError
from coflab.loop.objectives.objective_values import headline
from coflab.loop.outputs.common import Mean
from coflab.loop.outputs.setup_outputs import StandardChange
from coflab.loop.state.snapshot import Snapshot
from coflab.loop.state.transactions import Transactions
from coflab.sheets.values.assay_conditions import condition_key, parse_conditions
from coflab.wording import counted

# Words that unset a condition. An agent, a cocatalyst or a gas can really be absent, and is read as usual.
_UNSET = ("none", "no", "any", "unset", "not set")
_CAN_BE_ABSENT = ("agent", "cocatalyst", "gas")


def standard_conditions(
    transactions: Transactions,
    *,
    reset: bool = False,
    clear: Sequence[str] = (),
    dry_run: bool = False,
    reason: str = "",
    **conditions: Unpack[ConditionWords],
) -> StandardChange:
    """Return the standard conditions, after unsetting those in `clear` and setting any that are given."""
    typed = {name: as_text(value) for name, value in conditions.items()}  # type: ignore[arg-type]
    unset = {name for name, text in typed.items() if keyword(text) in _UNSET and name not in _CAN_BE_ABSENT}
    stated = parse_conditions(**{name: text for name, text in typed.items() if name not in unset})
    unset |= set(map(condition_key, split_lists(several(clear))))
    is_change = reset or bool(unset) or stated != Conditions()
    with transactions.write(dry_run=dry_run or not is_change) as (snapshot, store):
        snapshot.problem.need_conditions()
        usual = snapshot.problem.reaction.standard
        base = usual if reset else snapshot.standard
        standard = stated.over(_without(base, unset, usual)).beside(usual)
        if standard.agent_fraction is None and not standard.agent_molarity:
            raise LabError(
                f"Nothing says how much {standard.agent}.", "Give that too, such as $agent_fraction 10%."
            )
        changed = standard != snapshot.standard
        if changed and not dry_run:
            change = transactions.log(store, "conditions", f"{snapshot.standard} → {standard}", reason)
            store.set_standard(standard, change)
    after = snapshot
    notes = []
    if changed:
        after = snapshot.under(standard)
        notes = _effects(snapshot, after)
    matching = sum(after.is_standard(record.conditions) for record in snapshot.measurements)
    return StandardChange(
        setting=standard,
        conditions=str(standard),
        changed=changed,
        standard_measurements=matching,
        other_measurements=len(snapshot.measurements) - matching,
        dry_run=dry_run,
        before=str(snapshot.standard),
        leaving=len(_counting(snapshot) - _counting(after)),
        joining=len(_counting(after) - _counting(snapshot)),
        best_before=_best(snapshot),
        best=_best(after),
        notes=notes,
    )


def _without(standard: Conditions, names: Collection[str], usual: Conditions) -> Conditions:
    """Unset some conditions. Every assay has a gas, so that goes back to the reaction's `usual` one."""
    if "agent" in names:
        standard = replace(standard, agent=NO_AGENT, agent_fraction=0.0, agent_molarity=None)
    elif "agent_fraction" in names and standard.agent != NO_AGENT:
        standard = replace(standard, agent_fraction=None, agent_molarity=None)
    if "gas" in names:
        standard = replace(standard, o2_fraction=usual.o2_fraction, co2_fraction=usual.co2_fraction)
    if "cocatalyst" in names:
        standard = replace(standard, cocatalyst=None, cocatalyst_wt=None)
    return replace(
        standard, **{name: None for name in ("ph", "light", "loading", "water", "other") if name in names}
    )


def _counting(snapshot: Snapshot) -> set[int]:
    """Return the numbers of the records that count for the best so far."""
    return {record.number for record in snapshot.measurements if snapshot.counts(record)}


def _effects(before: Snapshot, after: Snapshot) -> list[str]:
    """Say what a change of standard does, in words that hold both before and after it is made."""
    notes = []
    if control := after.problem.reaction.control(after.standard):
        notes.append(f"Warning: runs like these are usually controls ({control}).")
    if not before.measurements:
        return notes
    counted_before, counted_after = _counting(before), _counting(after)
    if leaving := counted_before - counted_after:
        notes.append(
            f"Warning: this takes {len(leaving):,} of {counted(len(counted_before), 'value')} out of the "
            "best so far. Nothing is deleted, and changing back undoes it."
        )
    if joining := counted_after - counted_before:
        notes.append(f"This brings {counted(len(joining), 'value')} into the best so far.")
    if not (leaving or joining):
        notes.append(f"This changes nothing in which values count: {len(counted_after):,} do.")
    if reopened := before.measured - after.measured:
        notes.append(
            f"It leaves {counted(len(reopened), after.pool.noun)} with no value under the standard, and so "
            "open to be proposed again."
        )
    old, new = _described(before), _described(after)
    if old == new:
        notes.append(f"The best so far stays {new}.")
    else:
        notes.append(f"The best so far goes from {old} to {new}.")
    return notes


def _best(snapshot: Snapshot) -> Mean | None:
    """Return the candidate that the status leads with, which respects any thresholds."""
    if lead := headline(snapshot).lead:
        return lead.mean
    return None


def _described(snapshot: Snapshot) -> str:
    if (best := _best(snapshot)) is None:
        return "nothing"
    value = f"{best.bound or ''}{best.value:,.6g} {snapshot.problem.objective.unit}"
    return f"{best.candidate} at {value.strip()}"
