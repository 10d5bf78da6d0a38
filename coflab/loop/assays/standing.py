"""Which assays are pending, and which conditions have done best. None of it needs a model."""

from collections import defaultdict
from statistics import fmean, geometric_mean

from coflab.db.rows import Task
from coflab.domain.conditions import Conditions
from coflab.loop.assays.tasks import RECIPE
from coflab.loop.assays.varying import as_words, differences
from coflab.loop.notebook import Notebook
from coflab.loop.results.assays import Planned, Tried
from coflab.loop.results.common import Prediction

MOST_SETTINGS = 200  # Each is compared with the others, and a log of loadings may hold thousands.


def planned(notebook: Notebook, task: Task) -> Planned:
    pool, conditions = notebook.pool, task.conditions or notebook.standard
    words, usual = as_words(conditions), as_words(notebook.standard)
    return Planned(
        pool.candidate(task.candidate),
        task.sample,
        task.kind,
        words,
        under=str(conditions),
        changes=differences(conditions, notebook.standard),
        departures={
            name: value
            for name, value in words.items()
            if value != usual.get(name)
            or (name == "agent_fraction" and value and words["agent"] != usual["agent"])
        },
        prediction=Prediction(task.predicted, task.low, task.high),
        reason=task.reason,
        round=task.round,
        simulated=pool.setup.simulated,
    )


def pending_assays(notebook: Notebook) -> list[Planned]:
    return [planned(notebook, task) for task in notebook.pending_tasks if task.kind != RECIPE]


def conditions_tried(notebook: Notebook) -> list[Tried]:
    """Each setting is judged within COFs, so that it gets no credit for having been tried on the best."""
    others = [
        one for one in notebook.instructive if not (one.sample.source or notebook.is_standard(one.conditions))
    ]
    settings: dict[Conditions, Conditions] = {}
    for conditions in [*dict.fromkeys(one.conditions for one in others)][:MOST_SETTINGS]:
        alike = (
            one for one in settings.values() if one.answered_by(conditions) and conditions.answered_by(one)
        )
        settings[conditions] = next(alike, conditions)
    values: dict[Conditions, dict[int, list[float]]] = defaultdict(lambda: defaultdict(list))
    for record in others:
        if record.conditions in settings:
            values[settings[record.conditions]][record.sample.candidate or 0].append(record.value)
    standard, tried = {one.number: one.value for one in notebook.ranking()} if values else {}, []
    for conditions, by_candidate in values.items():
        means = {number: fmean(some) for number, some in by_candidate.items()}
        ratios = [mean / standard[number] for number, mean in means.items() if standard.get(number)]
        factor = None if not ratios else geometric_mean(ratios) if min(ratios) > 0 else 0.0
        best = max(means, key=means.__getitem__)
        tried.append(Tried(str(conditions), factor, len(ratios), notebook.pool.candidate(best), means[best]))
    return sorted(tried, key=lambda one: (one.factor is None, -(one.factor or 0), -one.value))
