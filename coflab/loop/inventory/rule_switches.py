"""Listing the chemical rules as they stand in a campaign, and switching them off or on."""

from collections.abc import Sequence

from coflab.arguments import one_of, several
from coflab.chem.chemical_rules import Rule, chemical_rules
from coflab.chem.linking.linkages import DRAWN
from coflab.db.rows import RuleSwitch
from coflab.errors import LabError
from coflab.loop.desk import Desk
from coflab.loop.inventory.vetting import RULED_OUT, Vetting
from coflab.loop.notebook import Notebook
from coflab.loop.results.inventory import RuleEntry, Rules


def rules(desk: Desk, *, off: Sequence[str] = (), on: Sequence[str] = (), reason: str = "") -> Rules:
    """List the rules that keep unsound COFs out of batches, after switching some `off` or back `on`."""
    names = [rule.name for rule in chemical_rules()]
    to_stop, to_start = ([one_of(name, "rule", names) for name in several(given)] for given in (off, on))
    if both := set(to_stop) & set(to_start):
        raise LabError(f"The rule {both.pop()} cannot be both off and on.", "Give it to $off or to $on.")
    with desk.write(dry_run=not (to_stop or to_start)) as (notebook, store):
        notebook.problem.need_frameworks("chemical rules")
        if switches := dict.fromkeys(to_stop, False) | dict.fromkeys(to_start, True):
            what = ", ".join(f"{name} {'on' if is_on else 'off'}" for name, is_on in switches.items())
            change = desk.log(store, "rules", what, reason)
            store.append([RuleSwitch(name, is_on, change) for name, is_on in switches.items()])
            notebook = Notebook(store, notebook.pool)
    pool, vetting = notebook.pool, Vetting(notebook)
    searched = pool.numbers[pool.proposable() & pool.of_linkages([*pool.problem.linkages, DRAWN])]
    entries = [
        RuleEntry(
            name=rule.name,
            question=rule.question,
            reason=rule.reason,
            when=rule.when or "always",
            prior=rule.chance,
            chance=round(vetting.chances[rule], 2),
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
