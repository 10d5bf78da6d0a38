"""The assays that are worth running: repeats and cycling tests, and other conditions."""

import math
from collections import Counter
from collections.abc import Sequence
from statistics import NormalDist, median, variance

import numpy as np

from coflab.acquisition.batch import choose_batch
from coflab.acquisition.pareto import gains_of, is_beaten, meets
from coflab.arrays import Rows
from coflab.db.rows import Objective, Task
from coflab.domain.conditions import NEUTRAL_PH, NO_COCATALYST, PURE, Conditions
from coflab.domain.properties import RETENTION
from coflab.domain.records import Measurement, Sample
from coflab.loop.assays.variations import differences, settings
from coflab.loop.objectives.objective_values import Scores, front
from coflab.loop.state.snapshot import Snapshot
from coflab.loop.state.syntheses import best_made
from coflab.loop.state.tasks import CONDITIONS, CYCLING, FIRST, REPEAT
from coflab.loop.training.forecast import Forecast
from coflab.surrogate.assay_model import AssayModel, likeness
from coflab.surrogate.readiness import FEWEST_CANDIDATES, Z80
from coflab.wording import exact

USUAL_SCATTER, USUAL_WEIGHT = 0.12, 3  # Of the logarithm of a rate, until this lab's repeats outweigh it.
DOUBT = 0.15  # A chance of changing the answer that is worth an afternoon.
MOST_REPEATS, RIVALS = 3, 3
QUANTILES = np.array([NormalDist().inv_cdf((at + 0.5) / 50) for at in range(50)])


def powder_of(snapshot: Snapshot, number: int) -> Sample:
    """Of the samples that came out best, the one with the most assays, or of those the latest."""
    assays = best_made(snapshot, [*filter(snapshot.counts, snapshot.own[number])])
    uses = Counter(one.sample for one in reversed(assays))
    return uses.most_common(1)[0][0]


def first_assays(snapshot: Snapshot) -> list[Task]:
    """Of crystalline powders that have no rate, and that no pending proposal asks one of."""
    wanted = [one for one in snapshot.own if snapshot.unassayed(one) and one not in snapshot.pending]
    return _tasks(snapshot, FIRST, dict.fromkeys(wanted, "it came out crystalline, and has no rate yet"))


def repeats(snapshot: Snapshot) -> list[Task]:
    """Most pressing first."""
    ranking, noun, reasons = snapshot.ranking(), snapshot.pool.noun, dict[int, str]()
    for record, slip in snapshot.slips.items():
        if slip.is_held and snapshot.counts(record):
            reasons[record.sample.candidate or 0] = f"{exact(record.value)} is so high that it may be a slip"
    leader, scatter = next(iter(ranking), None), _scatter(snapshot)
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
    for member in front(Scores(snapshot)).members:
        if member.number in once:
            reasons.setdefault(member.number, f"this {noun}'s place on the front rests on one assay")
    return _tasks(snapshot, REPEAT, {number: f"to repeat: {why}" for number, why in reasons.items()})


def cycling_tests(snapshot: Snapshot, forecast: Forecast) -> list[Task]:
    """Where a retention could change the front. If it is no objective, only for the best, which may decay."""
    scores = Scores(forecast.snapshot)
    wanted = next((one for one in snapshot.problem.objectives if scores.named(one).name == RETENTION), None)
    tested = scores.means(wanted or Objective(RETENTION, "%", True))
    rates = scores.means(snapshot.problem.objective)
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
    return _tasks(snapshot, CYCLING, {number: f"to cycle it: {why}" for number, why in reasons.items()})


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


def _scatter(snapshot: Snapshot) -> float:
    logs = [
        [math.log(one.value) for one in records if snapshot.ranks(one) and one.value and not one.bound]
        for records in snapshot.own.values()
    ]
    repeated = [(len(some) - 1, variance(some)) for some in logs if some[1:]] + [
        (USUAL_WEIGHT, USUAL_SCATTER**2)
    ]
    return math.sqrt(
        sum(freedom * one for freedom, one in repeated) / sum(freedom for freedom, _ in repeated)
    )


def _tasks(snapshot: Snapshot, kind: str, reasons: dict[int, str]) -> list[Task]:
    waiting = {task.candidate for task in snapshot.pending_tasks if task.kind == kind}
    if kind != FIRST:  # A poorer powder is not worth an afternoon while a crystalline one awaits its own.
        waiting |= set(filter(snapshot.unassayed, reasons))
    return [
        Task(
            0,
            0,
            number,
            (snapshot.unassayed(number) or powder_of(snapshot, number)).name,
            kind,
            snapshot.standard,
            None,
            None,
            None,
            None,
            reason,
            0,
        )
        for number, reason in reasons.items()
        if number not in waiting and not snapshot.excluded[number - 1]
    ]


EXPLORE = 1.5  # Standard deviations. An assay is cheap, so it can be bolder than a synthesis.
MOST_ROWS = 400
SOFTENING = 0.03  # Of the median rate, added before taking logarithms so that zeros stay finite.


def explore(
    snapshot: Snapshot, powders: Sequence[Sample], believed: Sequence[Measurement], n: int, seed: int
) -> list[Task]:
    """The best `n` assays of these powders, by the upper bound on their rate."""
    numbers = {one.candidate for one in powders}
    ours = [one for one in believed if not one.sample.source]
    runs = sorted(ours, key=lambda one: (one.sample.candidate not in numbers, snapshot.counts(one)))[
        :MOST_ROWS
    ]
    awaited = [
        (Sample(t.candidate, t.sample), t.conditions)
        for t in snapshot.pending_tasks
        if t.kind == CONDITIONS and t.conditions
    ]
    done = [(one.sample, one.conditions) for one in runs]
    offered = [
        (powder, setting)
        for setting in [one for one in settings(snapshot, seed) if not snapshot.is_standard(one)]
        for powder in powders
        if not any(
            sample.candidate == powder.candidate and setting.answered_by(run)
            for sample, run in done + awaited
        )
    ]
    if not (offered and runs):
        return []
    everything = [*done, *awaited, *offered]
    samples = {sample: at for at, sample in enumerate(dict.fromkeys(sample for sample, _ in everything))}
    places = {setting: at for at, setting in enumerate(dict.fromkeys(setting for _, setting in everything))}

    def rows(assays: Sequence[tuple[Sample, Conditions]]) -> Rows:
        parts = np.array(
            [(one.candidate, samples[one], places[setting]) for one, setting in assays], dtype=int
        )
        return Rows(parts.reshape(-1, 3), *np.empty((2, len(assays), 0)))

    rates = np.array([one.value / 2 if one.bound else one.value for one in runs])
    floor = SOFTENING * (np.median(rates) or rates.max() or 1.0)
    model = AssayModel(_likeness(list(places)), rows(done), np.log(rates + floor))
    picks = choose_batch(
        model,
        rows(offered),
        n,
        pending=rows(awaited),
        rule="ucb",
        explore=EXPLORE,
        bonus=np.zeros(len(offered)),
        seed=seed,
    )
    is_informed = sum(not snapshot.counts(one) for one in runs) >= FEWEST_CANDIDATES
    tasks, best = [], rates.max()
    for pick in picks:
        (powder, setting), (sd,) = offered[pick.index], model.moments(rows([offered[pick.index]]))[1]
        reach = Z80 * math.sqrt(sd**2 + model.noise)
        predicted, low, high = (max(math.exp(pick.mean + step) - floor, 0.0) for step in (0, -reach, reach))
        is_new = not any(setting.answered_by(run) for _, run in done)
        if not is_new and high < best:
            continue
        hope = (
            "predicted above any rate so far"
            if predicted > best
            else "could beat every rate so far" * bool(high > best)
        )
        said = ["untried so far" if is_new else f"untried on this {snapshot.pool.noun}", hope * is_informed]
        reason = f"to try {differences(setting, snapshot.standard)}: {'; '.join(filter(None, said))}"
        expected: tuple[float | None, float | None, float | None] = (
            (predicted, low, high) if is_informed else (None, None, None)
        )
        tasks.append(
            Task(0, 0, powder.candidate or 0, powder.name, CONDITIONS, setting, None, *expected, reason, 0)
        )
    return tasks


def _likeness(found: Sequence[Conditions]) -> np.ndarray:
    """A lengthscale is 3 units of pH, a factor of e² in an amount or a loading, or all of the oxygen."""

    def logs(amounts: Sequence[float | None]) -> list[float]:
        given = [math.log(one) / 2 for one in amounts if one]
        middle = median(given) if given else 0.0
        return [math.log(one) / 2 if one else middle for one in amounts]

    labels = [
        (
            one.agent or "",
            one.light or "",
            one.cocatalyst or NO_COCATALYST,
            one.water or PURE,
            one.other or "",
        )
        for one in found
    ]
    levels = [
        [(NEUTRAL_PH if one.ph is None else one.ph) / 3 for one in found],
        [one.co2_fraction or one.o2_fraction or 0.0 for one in found],
        logs([one.agent_molarity or one.agent_fraction for one in found]),
        logs([one.loading for one in found]),
        logs([one.cocatalyst_wt for one in found]),
    ]
    return likeness(np.array(labels), np.array(levels).T)
