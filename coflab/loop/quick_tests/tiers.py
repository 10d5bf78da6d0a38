"""Declaring, listing and removing tiers: the cheaper, rougher ways to measure the first objective."""

import math
from numbers import Real

from coflab import limits
from coflab.arguments import Typed, checked_text
from coflab.db.rows import DroppedTest, Tier
from coflab.domain.spelling import keyword, parse_number, quoted
from coflab.errors import LabError
from coflab.loop import build_outputs
from coflab.loop.outputs.quick_outputs import Pair, Tiers, TierSummary
from coflab.loop.state.quick_tests import (
    find_tier,
    is_called,
    pending_tests,
    quick_results,
    quick_values,
    tested,
    unanswered_tests,
)
from coflab.loop.state.snapshot import Snapshot
from coflab.loop.state.transactions import Transactions
from coflab.loop.training.forecast import Forecast
from coflab.loop.training.tier_trust import tier_trust
from coflab.pool.problem import Problem
from coflab.wording import counted

LOWEST_COST = 0.001  # Below this, one round's effort would buy many thousands of tests.
LONGEST_NAME = 40
# In a batch's `tier` column, these names could be mistaken for a full experiment.
RESERVED_NAMES = ("full", "none", "null", "nan")


def tiers(snapshot: Snapshot, notes: list[str] | None = None, forecast: Forecast | None = None) -> Tiers:
    """Return each tier with its counts, and with how far its results can be trusted.

    Judging that needs a model, once enough candidates have both results. Pass a `forecast` to reuse its own.
    """
    pool = snapshot.pool
    summaries = []
    if snapshot.tiers:
        pending = [proposal.tier for proposal in pending_tests(snapshot)]
        for trust in tier_trust(snapshot, forecast):
            done = tested(snapshot, trust.name)
            with_value = {value.candidate for value in quick_values(snapshot, trust.name)}
            points = [
                Pair(
                    number=number,
                    id=pool.label(number),
                    title=pool.candidate(number).full_title,
                    quick=quick,
                    full=full,
                )
                for number, quick, full in trust.points
            ]
            summaries.append(
                TierSummary(
                    name=trust.name,
                    cost=trust.cost,
                    agreement=trust.agreement,
                    low=trust.low,
                    high=trust.high,
                    unit=trust.unit,
                    tested=len(done),
                    no_solid=len(done - with_value),
                    pending=pending.count(trust.name),
                    pairs=trust.pairs,
                    verdict=trust.verdict,
                    points=points,
                )
            )
    return Tiers(tiers=summaries, notes=notes or [], scale=build_outputs.scale(pool))


def add_tier(
    transactions: Transactions, name: str, *, cost: Typed, unit: str | None = None, reason: str = ""
) -> Tiers:
    """Declare a tier, or give one a new cost. A `unit` that is left out stays as it was."""
    name = _checked_name(name)
    share = checked_cost(cost)
    with transactions.write() as (snapshot, store):
        check_no_tier_column(snapshot.problem)
        # A tier that was removed keeps its results, so its spelling and its unit come back with it.
        old = next((tier for tier in reversed(store.read(Tier)) if is_called(tier, name)), None)
        new = Tier(name=name, cost=share, unit=_checked_unit(unit), removed=False, change=0)
        if old:
            new = _replacing(snapshot, old, new, keep_unit=unit is None)
        if new.name not in snapshot.tiers and len(snapshot.tiers) >= limits.TIERS:
            raise LabError(
                f"A campaign has at most {limits.TIERS} tiers, and this one has {', '.join(snapshot.tiers)}.",
                "Remove one first, with `lab tiers remove NAME`.",
            )
        what = f"{new.name}: cost {new.cost:g}"
        if new.unit:
            what += f", in {new.unit}"
        store.append([new._replace(change=transactions.log(store, "tier", what, reason))])
        after = Snapshot(store, snapshot.pool)
    notes = []
    if old and not old.removed and old.cost != new.cost:
        notes.append(f"The cost of {new.name} was {old.cost:g}.")
    if old and old.removed and (count := len(quick_results(after, new.name))):
        notes.append(f"It has {counted(count, 'result')} from before it was removed, which count again.")
    return tiers(after, notes)


def check_no_tier_column(problem: Problem) -> None:
    """Refuse a pool with a column called "tier", which batches and files of results need for quick tests."""
    for name in [*problem.inputs, *problem.known, *(objective.name for objective in problem.objectives)]:
        if keyword(name) == "tier":
            raise LabError(
                f"This pool has a column called {quoted(name)}, and quick tests need that name to tell their "
                "rows from full experiments.",
                "Rename the column in your table, to grade or the like, and start again from that table.",
            )


def remove_tier(transactions: Transactions, name: str, *, reason: str = "") -> Tiers:
    """Stop using a tier, and cancel its pending tests. Its results stay in the history."""
    with transactions.write() as (snapshot, store):
        tier = find_tier(snapshot, checked_text(name, "name"))
        pending = sum(proposal.tier == tier.name for proposal in pending_tests(snapshot))
        change = transactions.log(store, "tier", f"{tier.name} removed", reason)
        store.append([tier._replace(removed=True, change=change)])
        store.append(
            [
                DroppedTest(proposal.id, change)
                for proposal in unanswered_tests(snapshot)
                if proposal.tier == tier.name and proposal.id not in snapshot.dropped_tests
            ]
        )
        after = Snapshot(store, snapshot.pool)
    note = f"Removed {tier.name}"
    if pending:
        note += f", and cancelled {counted(pending, 'pending test')}"
    note += "."
    if quick_results(after, tier.name):
        note += " Its results stay in the history, and count again if you add it back."
    return tiers(after, [note])


def _replacing(snapshot: Snapshot, old: Tier, new: Tier, *, keep_unit: bool) -> Tier:
    """Return the row that takes the place of `old`, and refuse one that would change what its values mean."""
    new = new._replace(name=old.name)
    if keep_unit:
        new = new._replace(unit=old.unit)
    if old.unit and keyword(new.unit) != keyword(old.unit) and quick_results(snapshot, old.name):
        raise LabError(
            f"The results of {old.name} are stored in {old.unit}.",
            "Leave out $unit, or declare a tier of another name.",
        )
    if new == old._replace(change=0):
        raise LabError(f"The tier {old.name} is declared already.", "`lab tiers` lists them all.")
    return new


def _checked_name(typed: object) -> str:
    name = " ".join(checked_text(typed, "name").split())
    if not keyword(name) or len(name) > LONGEST_NAME or not name.isprintable():
        fix = f"Give it a name of 1 to {LONGEST_NAME} characters, such as plate."
        raise LabError(f"{quoted(name)} cannot be the name of a tier.", fix)
    if keyword(name) in RESERVED_NAMES:
        raise LabError(f"{quoted(name)} would be taken for a full experiment.", "Choose another name.")
    return name


def _checked_unit(typed: str | None) -> str:
    unit = " ".join(checked_text(typed, "unit").split())
    if len(unit) > LONGEST_NAME:
        raise LabError(f"{quoted(unit)} is too long for a unit.", "Give $unit as in µM or µmol/h/g.")
    return unit


def checked_cost(typed: Typed) -> float:
    """Read a cost from a number, or from text such as "0.1", "10%" or "1/10"."""
    share = math.nan
    if isinstance(typed, Real) and not isinstance(typed, bool):
        share = float(typed)
    elif isinstance(typed, str):
        part, _, whole = typed.strip().replace("%", "/100").partition("/")
        try:
            share = parse_number(part.strip()) / parse_number(whole.strip() or "1")
        except (LabError, ZeroDivisionError):
            share = math.nan
    if not LOWEST_COST <= share < 1:
        raise LabError(
            f"Cannot use the cost {quoted(str(typed))}.",
            f"Give $cost as a share of one full experiment's, from {LOWEST_COST:g} to below 1. If ten tests "
            "are as much work as one full experiment, it is 0.1.",
        )
    return share
