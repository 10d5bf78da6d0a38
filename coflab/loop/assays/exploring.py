"""Which other conditions to try, and on which powder."""

import math
from collections.abc import Sequence
from statistics import median

import numpy as np

from coflab.acquisition.batch import choose_batch
from coflab.arrays import Rows
from coflab.db.records import Measurement, Sample
from coflab.db.rows import Task
from coflab.domain.conditions import NEUTRAL_PH, NO_COCATALYST, PURE, Conditions
from coflab.loop.assays.tasks import CONDITIONS
from coflab.loop.assays.varying import differences, settings
from coflab.loop.notebook import Notebook
from coflab.surrogate.assays import AssayModel, likeness
from coflab.surrogate.readiness import FEWEST_CANDIDATES, Z80

EXPLORE = 1.5  # Standard deviations. An assay is cheap, so it can be bolder than a synthesis.
MOST_ROWS = 400
SOFTENING = 0.03  # Of the median rate, added before taking logarithms so that zeros stay finite.


def explore(
    notebook: Notebook, powders: Sequence[Sample], believed: Sequence[Measurement], n: int, seed: int
) -> list[Task]:
    """The best `n` assays of these powders, by the upper bound on their rate."""
    numbers = {one.candidate for one in powders}
    ours = [one for one in believed if not one.sample.source]
    runs = sorted(ours, key=lambda one: (one.sample.candidate not in numbers, notebook.counts(one)))[
        :MOST_ROWS
    ]
    awaited = [
        (Sample(t.candidate, t.sample), t.conditions)
        for t in notebook.pending_tasks
        if t.kind == CONDITIONS and t.conditions
    ]
    done = [(one.sample, one.conditions) for one in runs]
    offered = [
        (powder, setting)
        for setting in [one for one in settings(notebook, seed) if not notebook.is_standard(one)]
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
    is_informed = sum(not notebook.counts(one) for one in runs) >= FEWEST_CANDIDATES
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
        said = ["untried so far" if is_new else f"untried on this {notebook.pool.noun}", hope * is_informed]
        reason = f"to try {differences(setting, notebook.standard)}: {'; '.join(filter(None, said))}"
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
