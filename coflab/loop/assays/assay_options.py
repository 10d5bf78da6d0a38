"""The assays that are worth running: repeats and cycling tests, and other conditions."""

import math
from collections import Counter
from collections.abc import Sequence
from statistics import NormalDist, median, variance

import numpy as np

from coflab.acquisition.batch import choose_batch
from coflab.acquisition.pareto import gains_of, is_beaten, meets
from coflab.acquisition.rules import UCB_WITHOUT_TORCH
from coflab.arrays import FEWEST_CANDIDATES, Z80, Rows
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
from coflab.wording import exact

USUAL_SCATTER, USUAL_WEIGHT = 0.12, 3  # Of the logarithm of a rate, until this lab's repeats outweigh it.
WORTHWHILE_CHANCE = 0.15  # A chance of changing the answer that is worth an afternoon.
MOST_REPEATS, RIVALS = 3, 3
QUANTILES = np.array([NormalDist().inv_cdf((at + 0.5) / 50) for at in range(50)])

EXPLORE = 1.5  # Standard deviations. An assay is cheap, so it can be bolder than a synthesis.
MOST_ROWS = 400
SOFTENING = 0.03  # Of the median rate, added before taking logarithms so that zeros stay finite.


def powder_of(snapshot: Snapshot, number: int) -> Sample:
    """Return the sample to assay: of those that came out best, the most assayed, and then the latest."""
    assays = best_made(snapshot, [*filter(snapshot.counts, snapshot.own[number])])
    uses = Counter(assay.sample for assay in reversed(assays))
    return uses.most_common(1)[0][0]


def first_assays(snapshot: Snapshot) -> list[Task]:
    """Return assays of crystalline powders that have no rate, unless a pending proposal asks for one."""
    numbers = [
        number for number in snapshot.own if snapshot.unassayed(number) and number not in snapshot.pending
    ]
    return tasks_for(snapshot, FIRST, dict.fromkeys(numbers, "it came out crystalline, and has no rate yet"))


def repeats(snapshot: Snapshot) -> list[Task]:
    """Return the assays that are worth repeating, the most pressing first."""
    ranking = snapshot.ranking()
    noun = snapshot.pool.noun
    reasons: dict[int, str] = {}
    for record, slip in snapshot.slips.items():
        if slip.is_held and snapshot.counts(record):
            reasons[record.sample.candidate or 0] = f"{exact(record.value)} is so high that it may be a slip"
    leader = next(iter(ranking), None)
    scatter = _scatter(snapshot)
    if leader and leader.count == 1:
        reasons.setdefault(leader.number, f"the {snapshot.problem.top} so far rests on one assay")
    for rival in ranking[1 : 1 + RIVALS]:
        if leader and min(leader.value, rival.value) > 0:
            sd = scatter * math.sqrt(1 / leader.count + 1 / rival.count)
            chance_rival_wins = NormalDist().cdf(math.log(rival.value / leader.value) / sd)
            less_sure = min(rival, leader, key=lambda mean: mean.count)
            if chance_rival_wins > WORTHWHILE_CHANCE and less_sure.count < MOST_REPEATS:
                pair = f"{leader.candidate.label} and {rival.candidate.label}"
                reasons.setdefault(less_sure.number, f"{pair} are within the scatter of an assay")
    once = {mean.number for mean in ranking if mean.count == 1}
    for member in front(Scores(snapshot)).members:
        if member.number in once:
            reasons.setdefault(member.number, f"this {noun}'s place on the front rests on one assay")
    return tasks_for(snapshot, REPEAT, {number: f"to repeat: {why}" for number, why in reasons.items()})


def cycling_tests(snapshot: Snapshot, forecast: Forecast) -> list[Task]:
    """Return the cycling tests that could change the Pareto front.

    If retention is not an objective, only the best candidate so far is worth cycling.
    """
    scores = Scores(forecast.snapshot)
    retention = next(
        (objective for objective in snapshot.problem.objectives if scores.named(objective).name == RETENTION),
        None,
    )
    tested = scores.means(retention or Objective(RETENTION, "%", maximize=True))
    rates = scores.means(snapshot.problem.objective)
    untested = [number for number in rates if number not in tested]
    if not retention:
        best = next(iter(rates), None)
        reasons = {}
        if best is not None and best not in tested:
            reasons[best] = f"the {snapshot.problem.top} so far has never been reused"
    elif retention in forecast.objective_models.steering:
        chances = _chances(forecast, retention, untested)
        ranked = sorted(
            (number for number in chances if chances[number] > WORTHWHILE_CHANCE),
            key=lambda number: -chances[number] * rates[number],
        )
        reasons = {
            number: f"about a {_roughly(chances[number]):.0%} chance that it joins the front"
            for number in ranked
        }
    else:
        contenders = [contender.number for contender in front(scores).contenders]
        reasons = dict.fromkeys(untested, "one of the best with no retention yet")
        for number in untested:
            if number in contenders:
                reasons[number] = "with a good retention it joins the front"
    return tasks_for(snapshot, CYCLING, {number: f"to cycle it: {why}" for number, why in reasons.items()})


def _roughly(chance: float) -> float:
    """Round a chance to a tenth, and claim neither less than 20% nor more than 90%."""
    return max(min(round(chance, 1), 0.9), 0.2)


def _chances(forecast: Forecast, retention: Objective, numbers: list[int]) -> dict[int, float]:
    """Return the chance that each would be on the measured front, once its retention were known."""
    if not numbers:
        return {}
    objective_models = forecast.objective_models
    untested = np.array(numbers)
    steering = objective_models.steering
    at = objective_models.steering.index(retention)
    theirs = objective_models.values(np.setdiff1d(objective_models.made, untested))
    rivals = gains_of(steering, theirs[meets(steering, theirs)])
    predicted, low, high = objective_models.columns(retention, untested).T
    values = np.repeat(objective_models.values(untested), len(QUANTILES), axis=0)
    half_width = np.where(QUANTILES < 0, (predicted - low)[:, None], (high - predicted)[:, None])
    values[:, at] = (predicted[:, None] + half_width * QUANTILES / Z80).ravel()
    joins = meets(steering, values) & ~is_beaten(gains_of(steering, values), rivals)
    return dict(zip(numbers, joins.reshape(len(numbers), -1).mean(axis=1).tolist(), strict=True))


def _scatter(snapshot: Snapshot) -> float:
    """Return the sd of the logarithm of a rate between repeats, drawn towards the usual one."""
    repeated = []  # The degrees of freedom and the variance, for each candidate with repeats.
    for records in snapshot.own.values():
        logs = [
            math.log(record.value)
            for record in records
            if snapshot.ranks(record) and record.value and not record.bound
        ]
        if len(logs) > 1:
            repeated.append((len(logs) - 1, variance(logs)))
    repeated.append((USUAL_WEIGHT, USUAL_SCATTER**2))
    squares = sum(freedom * spread for freedom, spread in repeated)
    return math.sqrt(squares / sum(freedom for freedom, _ in repeated))


def tasks_for(snapshot: Snapshot, kind: str, reasons: dict[int, str]) -> list[Task]:
    """Return an assay of this kind for each candidate with a reason, unless it is pending or excluded."""
    waiting = {task.candidate for task in snapshot.pending_tasks if task.kind == kind}
    if kind != FIRST:  # A poorer powder is not worth an afternoon while a crystalline one awaits its own.
        waiting |= set(filter(snapshot.unassayed, reasons))
    return [
        Task(
            id=0,
            round=0,
            candidate=number,
            sample=(snapshot.unassayed(number) or powder_of(snapshot, number)).name,
            kind=kind,
            conditions=snapshot.standard,
            reason=reason,
        )
        for number, reason in reasons.items()
        if number not in waiting and not snapshot.excluded[number - 1]
    ]


def explore(
    snapshot: Snapshot,
    powders: Sequence[Sample],
    believed: Sequence[Measurement],
    n: int,
    seed: int,
    only: Sequence[tuple[Sample, Conditions]] = (),
) -> list[Task]:
    """Return the best `n` assays of these powders under other conditions, by UCB on their rate.

    If `only` names some, those are returned however unpromising, unless they are done or pending.
    """
    numbers = {powder.candidate for powder in powders}
    ours = [record for record in believed if not record.sample.source]
    # If there are too many, keep those of these powders, and then those under other conditions.
    ours.sort(key=lambda record: (record.sample.candidate not in numbers, snapshot.counts(record)))
    runs = ours[:MOST_ROWS]
    awaited = [
        (Sample(task.candidate, task.sample), task.conditions)
        for task in snapshot.pending_tasks
        if task.kind == CONDITIONS and task.conditions
    ]
    done = [(record.sample, record.conditions) for record in runs]
    other_settings = [setting for setting in settings(snapshot, seed) if not snapshot.is_standard(setting)]
    offered = [(powder, setting) for setting in other_settings for powder in powders]
    if only:
        offered = [assay for assay in offered if assay in only]
    tried = done + awaited
    offered = [(powder, setting) for powder, setting in offered if not _is_tried(powder, setting, tried)]
    if not (offered and runs):
        return []
    everything = [*done, *awaited, *offered]
    samples = {sample: at for at, sample in enumerate(dict.fromkeys(sample for sample, _ in everything))}
    places = {setting: at for at, setting in enumerate(dict.fromkeys(setting for _, setting in everything))}

    def rows(assays: Sequence[tuple[Sample, Conditions]]) -> Rows:
        parts = np.array(
            [(sample.candidate, samples[sample], places[setting]) for sample, setting in assays], dtype=int
        )
        return Rows(parts.reshape(-1, 3), *np.empty((2, len(assays), 0)))

    rates = np.array([record.value for record in runs], dtype=float)
    rates[[bool(record.bound) for record in runs]] /= 2  # An upper limit counts as half of itself.
    floor = SOFTENING * (np.median(rates) or rates.max() or 1.0)
    model = AssayModel(_likeness(list(places)), rows(done), np.log(rates + floor))
    picks = choose_batch(
        model,
        rows(offered),
        n,
        pending=rows(awaited),
        rule=UCB_WITHOUT_TORCH,
        explore=EXPLORE,
        bonus=np.zeros(len(offered)),
        seed=seed,
    )
    is_informed = sum(not snapshot.counts(record) for record in runs) >= FEWEST_CANDIDATES
    tasks = []
    best = rates.max()
    for pick in picks:
        powder, setting = offered[pick.index]
        (sd,) = model.moments(rows([offered[pick.index]]))[1]
        half_width = Z80 * math.sqrt(sd**2 + model.noise)
        predicted, low, high = (
            max(math.exp(pick.mean + step) - floor, 0.0) for step in (0, -half_width, half_width)
        )
        is_new = not any(setting.answered_by(run) for _, run in done)
        if not (is_new or only) and high < best:
            continue
        if is_new:
            why = "untried so far"
        else:
            why = f"untried on this {snapshot.pool.noun}"
        if is_informed and predicted > best:
            why += "; predicted above any rate so far"
        elif is_informed and high > best:
            why += "; could beat every rate so far"
        task = assay_under(powder, setting, f"to try {differences(setting, snapshot.standard)}: {why}")
        if is_informed:
            task = task._replace(predicted=predicted, low=low, high=high)
        tasks.append(task)
    return tasks


def assay_under(powder: Sample, setting: Conditions, reason: str = "") -> Task:
    """Return the task of assaying a powder under other conditions. Its id and round come later."""
    return Task(
        id=0,
        round=0,
        candidate=powder.candidate or 0,
        sample=powder.name,
        kind=CONDITIONS,
        conditions=setting,
        reason=reason,
    )


def _is_tried(powder: Sample, setting: Conditions, assays: Sequence[tuple[Sample, Conditions]]) -> bool:
    """Return whether one of the `assays` is of this powder's COF, under these conditions."""
    return any(sample.candidate == powder.candidate and setting.answered_by(run) for sample, run in assays)


def _likeness(found: Sequence[Conditions]) -> np.ndarray:
    """Return the (n, n) kernel between sets of conditions.

    One lengthscale is 3 units of pH, a factor of e² in an amount or a loading, or all of the oxygen.
    """

    def logs(amounts: Sequence[float | None]) -> list[float]:
        """Return the amounts in lengthscales. One that is not stated takes the median of the others."""
        given = {at: math.log(amount) / 2 for at, amount in enumerate(amounts) if amount}
        middle = median(given.values() or [0.0])
        return [given.get(at, middle) for at in range(len(amounts))]

    def ph_of(setting: Conditions) -> float:
        if setting.ph is None:
            return NEUTRAL_PH
        return setting.ph

    labels = [
        (
            setting.agent or "",
            setting.light or "",
            setting.cocatalyst or NO_COCATALYST,
            setting.water or PURE,
            setting.other or "",
        )
        for setting in found
    ]
    levels = [
        [ph_of(setting) / 3 for setting in found],
        [setting.co2_fraction or setting.o2_fraction or 0.0 for setting in found],
        logs([setting.agent_molarity or setting.agent_fraction for setting in found]),
        logs([setting.loading for setting in found]),
        logs([setting.cocatalyst_wt for setting in found]),
    ]
    return likeness(np.array(labels), np.array(levels).T)
