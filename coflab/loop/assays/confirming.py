"""Assays under the standard conditions: a first one, a repeat of a doubtful winner, or a cycling test."""

import math
from collections import Counter
from statistics import NormalDist, variance

import numpy as np

from coflab.acquisition.pareto import gains_of, is_beaten, meets
from coflab.db.records import Sample
from coflab.db.rows import Objective, Task
from coflab.domain.properties import RETENTION
from coflab.loop.assays.tasks import CYCLING, FIRST, REPEAT
from coflab.loop.notebook import Notebook
from coflab.loop.objectives.front import front
from coflab.loop.objectives.scores import Scores
from coflab.loop.predictions.forecast import Forecast
from coflab.loop.recipes.attempts import best_made
from coflab.surrogate.readiness import Z80
from coflab.wording import exact

USUAL_SCATTER, USUAL_WEIGHT = 0.12, 3  # Of the logarithm of a rate, until this lab's repeats outweigh it.
DOUBT = 0.15  # A chance of changing the answer that is worth an afternoon.
MOST_REPEATS, RIVALS = 3, 3
QUANTILES = np.array([NormalDist().inv_cdf((at + 0.5) / 50) for at in range(50)])


def powder_of(notebook: Notebook, number: int) -> Sample:
    """Of the samples that came out best, the one with the most assays, or of those the latest."""
    assays = best_made(notebook, [*filter(notebook.counts, notebook.own[number])])
    uses = Counter(one.sample for one in reversed(assays))
    return uses.most_common(1)[0][0]


def first_assays(notebook: Notebook) -> list[Task]:
    """Of crystalline powders that have no rate, and that no pending proposal asks one of."""
    wanted = [one for one in notebook.own if notebook.unassayed(one) and one not in notebook.pending]
    return _tasks(notebook, FIRST, dict.fromkeys(wanted, "it came out crystalline, and has no rate yet"))


def repeats(notebook: Notebook) -> list[Task]:
    """Most pressing first."""
    ranking, noun, reasons = notebook.ranking(), notebook.pool.noun, dict[int, str]()
    for record, slip in notebook.slips.items():
        if slip.is_held and notebook.counts(record):
            reasons[record.sample.candidate or 0] = f"{exact(record.value)} is so high that it may be a slip"
    leader, scatter = next(iter(ranking), None), _scatter(notebook)
    if leader and leader.count == 1:
        reasons.setdefault(leader.number, "the best so far rests on one assay")
    for rival in ranking[1 : 1 + RIVALS]:
        if leader and min(leader.value, rival.value) > 0:
            sd = scatter * math.sqrt(1 / leader.count + 1 / rival.count)
            less_sure = min(rival, leader, key=lambda one: one.count)
            if (
                NormalDist().cdf(math.log(rival.value / leader.value) / sd) > DOUBT
                and less_sure.count < MOST_REPEATS
            ):
                pair = f"{leader.candidate.label} and {rival.candidate.label}"
                reasons.setdefault(less_sure.number, f"{pair} are within the scatter of an assay")
    once = {one.number for one in ranking if one.count == 1}
    for member in front(Scores(notebook)).members:
        if member.number in once:
            reasons.setdefault(member.number, f"this {noun}'s place on the front rests on one assay")
    return _tasks(notebook, REPEAT, {number: f"to repeat: {why}" for number, why in reasons.items()})


def cycling_tests(notebook: Notebook, forecast: Forecast) -> list[Task]:
    """Where a retention could change the front. If it is no objective, only for the best, which may decay."""
    scores = Scores(forecast.notebook)
    wanted = next((one for one in notebook.problem.objectives if scores.named(one).name == RETENTION), None)
    tested = scores.means(wanted or Objective(RETENTION, "%", True))
    rates = scores.means(notebook.problem.objective)
    if not wanted:
        reasons = {
            number: "the best so far has never been reused" for number in [*rates][:1] if number not in tested
        }
    elif wanted in forecast.outlooks.steering:
        chances = _chances(forecast, wanted, [number for number in rates if number not in tested])
        ranked = sorted(
            (one for one in chances if chances[one] > DOUBT), key=lambda one: -chances[one] * rates[one]
        )
        reasons = {
            one: f"about a {max(min(round(chances[one], 1), 0.9), 0.2):.0%} chance that it joins the front"
            for one in ranked
        }
    else:
        contenders = [one.number for one in front(scores).contenders]
        reasons = {
            number: "with a good retention it joins the front"
            if number in contenders
            else "one of the best with no retention yet"
            for number in rates
            if number not in tested
        }
    return _tasks(notebook, CYCLING, {number: f"to cycle it: {why}" for number, why in reasons.items()})


def _chances(forecast: Forecast, retention: Objective, numbers: list[int]) -> dict[int, float]:
    """That each would be on the measured front, once its retention were known."""
    if not numbers:
        return {}
    outlooks, untested = forecast.outlooks, np.array(numbers)
    aims, at = outlooks.steering, outlooks.steering.index(retention)
    theirs = outlooks.values(np.setdiff1d(outlooks.made, untested))
    rivals = gains_of(aims, theirs[meets(aims, theirs)])
    predicted, low, high = outlooks.columns(retention, untested).T
    values = np.repeat(outlooks.values(untested), len(QUANTILES), axis=0)
    reach = np.where(QUANTILES < 0, (predicted - low)[:, None], (high - predicted)[:, None])
    values[:, at] = (predicted[:, None] + reach * QUANTILES / Z80).ravel()
    joins = meets(aims, values) & ~is_beaten(gains_of(aims, values), rivals)
    return dict(zip(numbers, joins.reshape(len(numbers), -1).mean(axis=1).tolist(), strict=True))


def _scatter(notebook: Notebook) -> float:
    logs = [
        [math.log(one.value) for one in records if notebook.ranks(one) and one.value and not one.bound]
        for records in notebook.own.values()
    ]
    repeated = [(len(some) - 1, variance(some)) for some in logs if some[1:]] + [
        (USUAL_WEIGHT, USUAL_SCATTER**2)
    ]
    return math.sqrt(
        sum(freedom * one for freedom, one in repeated) / sum(freedom for freedom, _ in repeated)
    )


def _tasks(notebook: Notebook, kind: str, reasons: dict[int, str]) -> list[Task]:
    waiting = {task.candidate for task in notebook.pending_tasks if task.kind == kind}
    if kind != FIRST:  # A poorer powder is not worth an afternoon while a crystalline one awaits its own.
        waiting |= set(filter(notebook.unassayed, reasons))
    return [
        Task(
            0,
            0,
            number,
            (notebook.unassayed(number) or powder_of(notebook, number)).name,
            kind,
            notebook.standard,
            None,
            None,
            None,
            None,
            reason,
            0,
        )
        for number, reason in reasons.items()
        if number not in waiting and not notebook.excluded[number - 1]
    ]
