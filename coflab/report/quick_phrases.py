"""Words for the quick tests of a round, which the terminal, the pages and the report share."""

from collections import Counter, defaultdict
from collections.abc import Sequence

from coflab.loop.outputs.round_outputs import Batch, Chosen, RoundTests
from coflab.wording import counted

ASSUMED = "In this simulation, the test's cost and its agreement with full results are assumptions."
CAUTION = "caution: "  # It starts that phrase of a reason.


def spending(batch: Batch) -> str:
    """Say what a round's effort went to, or return "" if its size was given as a number."""
    if batch.effort is None:
        return ""
    shares = []
    if batch.experiments:
        shares.append(f"{len(batch.experiments):,} on full experiments")
    spent = float(len(batch.experiments))
    for tier, tests in batch.tests.items():
        cost = batch.costs[tier]
        shares.append(f"{cost * len(tests):.4g} on {counted(len(tests), f'{tier} test')} at {cost:g} each")
        spent += cost * len(tests)
    if (left := round(batch.effort - spent, 6)) > 0:
        shares.append(f"{left:.4g} left over")
    return f"An effort of {batch.effort:g}: {'; '.join(shares)}."


def contents(batch: Batch) -> str:
    """Say what a round holds, as in "2 to make and 60 quick tests"."""
    parts = []
    if batch.experiments:
        parts.append(f"{len(batch.experiments)} to make")
    if batch.tests:
        parts.append(counted(sum(map(len, batch.tests.values())), "quick test"))
    return " and ".join(parts)


def by_purpose(tests: Sequence[Chosen]) -> dict[str, list[Chosen]]:
    """Group tests by why they were chosen. The order of ids keeps those of one amine together."""
    groups = defaultdict(list)
    for test in sorted(tests, key=lambda test: test.number):
        groups[test.reason.partition(";")[0]].append(test)
    return dict(sorted(groups.items()))


def cautions(tests: Sequence[Chosen]) -> dict[str, list[Chosen]]:
    """Return each caution in the reasons for these tests, with the tests that it is about."""
    groups = defaultdict(list)
    for test in sorted(tests, key=lambda test: test.number):
        for phrase in test.reason.split("; "):
            if phrase.startswith(CAUTION):
                groups[phrase.removeprefix(CAUTION)].append(test)
    return dict(groups)


def bottles_for_tests(batch: Batch) -> str:
    """Name the new monomers that only quick tests need, which a chemist may think twice about, or none."""
    for_experiments = {name for chosen in batch.experiments for name in _new_monomers(chosen)}
    uses = Counter(name for tests in batch.tests.values() for test in tests for name in _new_monomers(test))
    named = [
        f"{name} ({counted(count, 'test')})"
        for name, count in uses.most_common()
        if name not in for_experiments
    ]
    if not named:
        return ""
    return f"Needed only for quick tests: {', '.join(named)}."


def _new_monomers(chosen: Chosen) -> list[str]:
    return [*(chosen.aim.buy or ()), *(chosen.aim.make or ())]


def tally(tests: RoundTests) -> str:
    """Say how many tests of one tier a round had, and what became of them."""
    counts = {
        "with a value": tests.read,
        "with no solid": tests.no_solid,
        "pending": tests.pending,
        "dropped": tests.dropped,
    }
    fates = ", ".join(f"{count:,} {fate}" for fate, count in counts.items() if count)
    total = sum(counts.values())
    return f"{counted(total, f'{tests.tier} test')}: {fates}."
