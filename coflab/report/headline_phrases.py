"""The headline in words, the same for the terminal, the pages and the report."""

from coflab.domain.properties import RETENTION
from coflab.loop.outputs.headline_outputs import Basis, Headline, Standing
from coflab.loop.outputs.setup_outputs import Goal
from coflab.loop.state.cycling import DECAYS
from coflab.pool.candidates import Candidate
from coflab.pool.problem import Problem
from coflab.wording import rounded

WAITING = {
    Basis.NOTHING: "nothing measured yet",
    Basis.ONLY_LIMITS: "every value is below its detection limit",
    Basis.NONE_QUALIFIES: "nothing meets the thresholds yet",
}


def title(headline: Headline, problem: Problem, when: str = "so far") -> str:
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


def grounds(headline: Headline) -> str:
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


def further(headline: Headline, standing: Standing) -> str:
    """List a candidate's values of the other objectives, and any threshold that it misses."""
    missed_first = [goal for goal in headline.objectives[:1] if goal.name in standing.misses]
    return "; ".join(_value(goal, standing) for goal in [*missed_first, *headline.objectives[1:]])


def decay(standing: Standing) -> str:
    """Say how a candidate loses its rate, unless its retention is an objective and shows that already."""
    retention = standing.values.get(RETENTION)
    if retention is not None and retention < DECAYS:
        return ""
    return standing.mean.decay or ""


def _value(goal: Goal, standing: Standing) -> str:
    value = standing.values[goal.name]
    if value is None:
        return f"{goal.name} not measured"
    number = f"{float(rounded(value, 4)):.10g}"
    if goal.name in standing.upper_limits:
        number = f"<{number}"
    said = f"{goal.name} {number} {goal.unit}".rstrip().replace(" %", "%")
    if goal.name in standing.misses:
        return f"{said}, which misses “{goal.goal}”"
    return said


def on_candidate(headline: Headline, problem: Problem, candidate: Candidate) -> str:
    """Return a sentence for a candidate that leads in some way, or "" for any other."""
    if headline.lead and headline.lead.mean.candidate == candidate:
        standing = headline.lead
        called = title(headline, problem)
    elif headline.highest and headline.highest.mean.candidate == candidate:
        standing = headline.highest
        called = highest_title(problem)
    else:
        return ""
    if called.startswith("Best so far"):
        verb = "is"
    else:
        verb = "has"
    sentence = f"It {verb} the {called[0].lower()}{called[1:]}"
    if others := further(headline, standing):
        sentence += f" ({others})"
    if loss := decay(standing):
        sentence += f", but {loss}"
    return f"{sentence}."
