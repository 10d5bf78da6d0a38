"""The headline and a round's quick tests in words, the same for the terminal, the pages and the report."""

from collections import Counter, defaultdict
from collections.abc import Sequence

from coflab.domain.properties import RETENTION
from coflab.loop.outputs.batch_outputs import Batch, Chosen, RoundTests
from coflab.loop.outputs.common import Basis, Goal, Headline, Leader
from coflab.loop.state.cycling import DECAYS
from coflab.pool.candidates import Candidate
from coflab.pool.problem import Problem
from coflab.wording import counted, rounded

WAITING = {
    Basis.NOTHING: "nothing measured yet",
    Basis.ONLY_LIMITS: "every value is below its detection limit",
    Basis.NONE_QUALIFIES: "nothing meets the thresholds yet",
}

# Quick tests.
ASSUMED = "In this simulation, the test's cost and its agreement with full results are assumptions."
CAUTION = "caution: "  # It starts that phrase of a reason.


def headline_title(headline: Headline, problem: Problem, when: str = "so far") -> str:
    """Return what the lead is called, such as "Best balance so far"."""
    if headline.basis == Basis.BALANCED:
        return f"Best balance {when}"
    if headline.basis == Basis.WITHIN_THRESHOLDS:
        return f"Best {when} within the thresholds"
    if headline.basis == Basis.INCOMPLETE:
        if headline.highest:
            return f"{highest_title(problem, when)} with no threshold missed"
        return highest_title(problem, when)
    return f"Best {when}"


def highest_title(problem: Problem, when: str = "so far") -> str:
    """Return what the best in the first objective alone is called, such as "Highest rate so far"."""
    return f"{problem.top[0].upper()}{problem.top[1:]} {when}"


def headline_grounds(headline: Headline) -> str:
    """Return a sentence on how the lead was chosen, or "" if its title says it all."""
    if headline.basis == Basis.INCOMPLETE:
        return "It leads only for now: nothing is on the trade-off front yet."
    if headline.basis not in (Basis.BALANCED, Basis.WITHIN_THRESHOLDS):
        return ""
    if headline.compared == 1:
        return "It is the only one with a value of every objective."
    if headline.basis == Basis.BALANCED:
        return "Of the trade-off front, it falls least short of the best in its weakest goal."
    return ""


def further_objectives(headline: Headline, leader: Leader) -> str:
    """List a candidate's values of the other objectives, and any threshold that it misses."""
    missed_first = [goal for goal in headline.objectives[:1] if goal.name in leader.misses]
    return "; ".join(_value(goal, leader) for goal in [*missed_first, *headline.objectives[1:]])


def decay(leader: Leader) -> str:
    """Say how a candidate loses its rate, unless its retention is an objective and shows that already."""
    retention = leader.values.get(RETENTION)
    if retention is not None and retention < DECAYS:
        return ""
    return leader.mean.decay or ""


def _value(goal: Goal, leader: Leader) -> str:
    value = leader.values[goal.name]
    if value is None:
        return f"{goal.name} not measured"
    number = f"{float(rounded(value, 4)):.10g}"
    if goal.name in leader.upper_limits:
        number = f"<{number}"
    said = f"{goal.name} {number} {goal.unit}".rstrip().replace(" %", "%")
    if goal.name in leader.misses:
        return f"{said}, which misses “{goal.goal}”"
    return said


def on_candidate(headline: Headline, problem: Problem, candidate: Candidate) -> str:
    """Return a sentence for a candidate that leads in some way, or "" for any other."""
    if headline.lead and headline.lead.mean.candidate == candidate:
        leader = headline.lead
        called = headline_title(headline, problem)
    elif headline.highest and headline.highest.mean.candidate == candidate:
        leader = headline.highest
        called = highest_title(problem)
    else:
        return ""
    if called.startswith("Best so far"):
        verb = "is"
    else:
        verb = "has"
    sentence = f"It {verb} the {called[0].lower()}{called[1:]}"
    if others := further_objectives(headline, leader):
        sentence += f" ({others})"
    if loss := decay(leader):
        sentence += f", but {loss}"
    return f"{sentence}."


def effort_spent(batch: Batch) -> str:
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


def round_contents(batch: Batch) -> str:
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


def cautions_of_tests(tests: Sequence[Chosen]) -> dict[str, list[Chosen]]:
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
    return [*(chosen.details.buy or ()), *(chosen.details.make or ())]


def quick_test_tally(tests: RoundTests) -> str:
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
