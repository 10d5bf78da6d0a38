"""How many experiments the group means to run, which sets how long exploring can still pay."""

from collections import Counter

from coflab import limits
from coflab.arguments import whole_number
from coflab.db.rows import ExperimentPlan
from coflab.errors import LabError
from coflab.loop.outputs.round_outputs import Schedule
from coflab.loop.state.quick_tests import pending_tests, quick_results
from coflab.loop.state.snapshot import Snapshot
from coflab.loop.state.transactions import Transactions


def plan(transactions: Transactions, experiments: int | None = None, *, clear: bool = False) -> Schedule:
    """Show how many `experiments` are planned in all, counting those so far; or set or `clear` that."""
    if experiments is None and not clear:
        return schedule(transactions.read())
    if experiments is not None and clear:
        raise LabError("A plan cannot be both set and cleared.", "Leave out the number, or $clear.")
    planned = None if experiments is None else whole_number(experiments, "experiments", 1, limits.ROWS)
    with transactions.write() as (snapshot, store):
        started = _effort_spent(snapshot)
        if planned is not None and planned <= started:
            raise LabError(
                f"The plan counts the {started:,} that are measured, failed or pending already.",
                f"For {planned:,} more, give {started + planned:,}.",
            )
        store.append(
            [
                ExperimentPlan(
                    planned, transactions.log(store, "plan", f"{planned or 'no number of'} experiments")
                )
            ]
        )
    return _schedule(planned, started)


def schedule(snapshot: Snapshot) -> Schedule:
    """Return how many experiments are planned, how many are started, and how many are left."""
    return _schedule(snapshot.planned, _effort_spent(snapshot))


def reminder(snapshot: Snapshot, picks: float) -> list[str]:
    """Return a note if a batch of so many picks reaches the end of the plan."""
    now = schedule(snapshot)
    if now.left is None or now.left > picks:
        return []
    said = (
        f"This is the last batch, with {now.left:,} of the {now.planned:,} planned experiments left."
        if now.left
        else f"All {now.planned:,} planned experiments are used, so this batch was chosen as with no plan."
    )
    return [f"{said} To go on, raise the number with `lab plan`."]


def _effort_spent(snapshot: Snapshot) -> int:
    """Return the experiments that are started, with quick tests counted at their cost."""
    pending = Counter(test.tier for test in pending_tests(snapshot))
    of_tests = sum(
        tier.cost * (len(quick_results(snapshot, name)) + pending[name])
        for name, tier in snapshot.tiers.items()
    )
    return len(snapshot.started) + round(of_tests)


def _schedule(planned: int | None, started: int) -> Schedule:
    return Schedule(planned, started, None if planned is None else max(planned - started, 0))
