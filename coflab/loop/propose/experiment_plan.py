"""How many experiments the group means to run. The fewer are left, the less a batch explores."""

from collections import Counter

from coflab import limits
from coflab.arguments import whole_number
from coflab.db.rows import ExperimentPlan
from coflab.errors import LabError
from coflab.loop.outputs.batch_outputs import PlanProgress
from coflab.loop.state.quick_tests import pending_tests, tested
from coflab.loop.state.snapshot import Snapshot
from coflab.loop.state.transactions import Transactions


def plan(transactions: Transactions, experiments: int | None = None, *, clear: bool = False) -> PlanProgress:
    """Set the number of `experiments` that are planned, or `clear` it. With neither, only return the plan.

    The number includes those so far. A quick test counts at its cost, so ten at 0.1 are one experiment.
    """
    if experiments is None and not clear:
        return plan_progress(transactions.read())
    if experiments is not None and clear:
        raise LabError("A plan cannot be both set and cleared.", "Leave out the number, or $clear.")
    planned = None
    if experiments is not None:
        planned = whole_number(experiments, "experiments", 1, limits.ROWS)
    with transactions.write() as (snapshot, store):
        new = _progress(snapshot, planned)
        if planned is not None and planned <= new.started:
            cause = (
                f"The plan counts the {len(snapshot.started):,} that are measured, failed or pending already"
            )
            if new.in_tests:
                cause += f", and quick tests that cost as much as {new.in_tests:,} more"
            raise LabError(f"{cause}.", f"For {planned:,} more, give {new.started + planned:,}.")
        change = transactions.log(store, "plan", f"{planned or 'no number of'} experiments")
        store.append([ExperimentPlan(experiments=planned, change=change)])
    return new


def plan_progress(snapshot: Snapshot) -> PlanProgress:
    """Return how many experiments are planned, how many are started, and how many are left."""
    return _progress(snapshot, snapshot.planned)


def reminder(snapshot: Snapshot, effort: float) -> list[str]:
    """Return a note if a batch of this effort, in full experiments, reaches the end of the plan."""
    now = plan_progress(snapshot)
    if now.left is None or now.left > effort:
        return []
    if now.left:
        note = f"This is the last batch, with {now.left:,} of the {now.planned:,} planned experiments left."
    else:
        note = f"All {now.planned:,} planned experiments are used, so this batch was chosen as with no plan."
    if now.in_tests:
        note += f" Quick tests count at their cost, and have taken {now.in_tests:,}."
    return [f"{note} To go on, raise the number with `lab plan`."]


def _progress(snapshot: Snapshot, planned: int | None) -> PlanProgress:
    """Return how a plan of so many experiments stands, with quick tests counted at their cost."""
    pending = Counter(test.tier for test in pending_tests(snapshot))
    # A tier's cost covers its plates' references, so each candidate counts once however many wells it had.
    costs = [
        tier.cost * (len(tested(snapshot, name)) + pending[name]) for name, tier in snapshot.tiers.items()
    ]
    in_tests = round(sum(costs))
    started = len(snapshot.started) + in_tests
    left = None
    if planned is not None:
        left = max(planned - started, 0)
    return PlanProgress(
        planned=planned, started=started, left=left, in_tests=in_tests, tiers=list(snapshot.tiers)
    )
