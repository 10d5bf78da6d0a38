"""Terminal views of the model: its validation, its explanations and its replays."""

from coflab.loop.explain.explain import some_of
from coflab.loop.outputs.common import Scale
from coflab.loop.outputs.model_outputs import Explained, Explanation, Feature, Overall, Replayed, Validated
from coflab.report import explanation_phrases
from coflab.report.terminal import printing
from coflab.wording import counted, rounded

LISTED = 8
BAR = 8  # Characters in the bar of the largest contribution.


def validated(data: Validated) -> None:
    """Print the cross-validation scores of each model, and the verdict."""
    if data.scores:
        printing.heading(
            f"Grouped cross-validation on {data.scores[0].count} values", simulated=data.scale.simulated
        )
        rows = [
            [
                score.name,
                printing.estimate(score.rmse),
                printing.number(score.rank_correlation, ".2f"),
                printing.number(score.coverage, ".0%"),
            ]
            for score in data.scores
        ]
        printing.table(["model", "RMSE>", "rank correlation>", "80% held>"], rows)
        if data.scale.unit:
            printing.say(f"RMSE is in {data.scale.unit}.", "dim")
    printing.say(data.verdict, "bold")
    if data.trusted:
        printing.next_step("lab screen")
    else:
        printing.next_step("lab propose, to gather more data")


def explained(data: Explained) -> None:
    """Print the contributions to one prediction, or what moves the predictions overall."""
    if isinstance(data.account, Explanation):
        _of_candidate(data.account, data.scale)
    else:
        _overall(data.account, data.scale)
    printing.say(
        f"Contributions are in {data.scale.unit or 'your own units'}, and describe the model, not causes. "
        "The evidence (clear, likely, possible or none) is that of the measured values.",
        "dim",
    )
    printing.further(data.objectives)
    printing.notes(data.notes)
    if data.written:
        printing.say(f"Wrote {data.written}")
    elif data.scale.problem.roles:
        if isinstance(data.account, Explanation):
            label = data.account.candidate.id
        else:
            label = "ID"
        printing.next_step(f"lab explain {label} --svg why.svg colours the structure")


def _of_candidate(why: Explanation, scale: Scale) -> None:
    predicted = printing.in_unit(rounded(why.predicted), scale)
    printing.heading(f"Why {why.candidate} is predicted at {predicted}", simulated=scale.simulated)
    listed = explanation_phrases.itemised(why, LISTED)
    largest = max(abs(part.contribution) for part in listed) or 1.0
    rows = [
        [
            explanation_phrases.stated(part),
            explanation_phrases.signed(part.contribution),
            _bar(part.contribution, largest),
            *_support(part.feature),
        ]
        for part in listed
    ]
    rows.append(["a typical prediction (baseline)", rounded(why.baseline, 4), "", "", ""])
    rows.append(["predicted", rounded(why.predicted, 4), "", "", ""])
    printing.table(["feature", "adds>", "", "evidence", "held by>"], rows)
    _confounded([part.feature for part in listed])


def _bar(contribution: float, largest: float) -> str:
    length = round(BAR * abs(contribution) / largest)
    if contribution > 0:
        return "+" * length
    return "−" * length


def _overall(overall: Overall, scale: Scale) -> None:
    printing.heading(
        f"What moves the predictions, over {overall.explained} candidates", simulated=scale.simulated
    )
    rows = [
        [item.feature, item.direction, rounded(item.importance), *_support(item.feature)]
        for item in explanation_phrases.leading(overall, LISTED)
    ]
    printing.table(["feature", "more of it", "mean |SHAP|>", "evidence", "held by>"], rows)
    for finding in overall.findings:
        printing.say(finding)


def _support(feature: Feature) -> list[str]:
    """Return the cells for the evidence on a feature, and for how many measured materials have it."""
    support = feature.support
    held_by = ""
    if support.holders is not None:
        held_by = f"{support.holders} of {support.materials}"
    return [support.evidence or "", held_by]


def _confounded(listed: list[Feature]) -> None:
    """Name the features that the data cannot yet tell from others."""
    for feature in listed:
        if feature.support.alike and feature.support.evidence != "none":
            printing.say(f"So far {feature.label} cannot be told from {some_of(feature.support.alike)}.")


def replayed(data: Replayed) -> None:
    """Print each method's results after every batch of a replay, and at its end."""
    title = f"Replay of {data.rows:,} rows: mean ± s.e. over {counted(data.seeds, 'seed')}"
    if data.noise:
        title += f", with {data.noise:.0%} simulated noise"
    printing.say(title, "bold")
    if data.tiers:
        costs = " and ".join(f"{name} at {cost:g}" for name, cost in data.tiers.items())
        printing.say(
            f"The method tiers may also test {costs} of a full experiment. Every method spends the same "
            "effort, and only full experiments count as finds."
        )
    _replay_curves(data)
    _replay_ends(data)
    printing.ignored(data.ignored)
    printing.notes(data.notes)
    if data.resumed:
        printing.say(f"Resumed: {counted(data.resumed, 'run')} had been saved earlier.")
    printing.wrote(data.written, f"open {data.written[-1]}")


def _replay_curves(data: Replayed) -> None:
    """Print what each method had found after every batch."""
    methods = [end.method for end in data.summary]
    steps: dict[int, list[str]] = {}
    for point in data.curves:
        if point.front is None:
            found = _spread(point.hits, point.hits_error, places=1)
        else:
            found = _spread(point.front, point.front_error, places=2)
        steps.setdefault(point.experiments, []).append(found)
    hits = f"the {data.hits_in_table} rows at or above the 98th percentile"
    if len(data.targets) > 1:
        printing.say(
            f"Share of the front of {' and '.join(data.targets)} found, as hypervolume above the medians:"
        )
    else:
        printing.say(f"Hits found, of {hits}:")
    spent = "effort>" if data.tiers else "experiments>"
    printing.table(
        [spent, *(f"{method}>" for method in methods)],
        [[step, *cells] for step, cells in steps.items()],
    )
    if len(data.targets) > 1:
        printing.say(f"\nWhat follows is of {data.targets[0]} alone. Hits are {hits}.")


def _replay_ends(data: Replayed) -> None:
    """Print how each method stood after the last batch."""
    last = max(point.experiments for point in data.curves)
    if data.tiers:
        spent = f"an effort of {last}"
    else:
        spent = f"{last} experiments"
    printing.say(f"\nAfter {spent} (best found runs from the median, 0, to the table's best, 1):")
    rows = [
        [
            end.method,
            _spread(end.hits, end.hits_error, places=1),
            _spread(end.best, end.best_error, places=2),
            printing.number(end.coverage, ".0%"),
        ]
        for end in data.summary
    ]
    printing.table(["method", "hits>", "best found>", "80% intervals held>"], rows)
    for end in data.summary:
        if end.method == "tiers":
            tests = " and ".join(f"{count:,.0f} of {name}" for name, count in end.tests.items())
            printing.say(
                f"On average, tiers ran {end.full:.1f} full experiments, and as quick tests {tests}."
            )


def _spread(mean: float, error: float | None, places: int) -> str:
    if error is None:
        return f"{mean:.{places}f}"
    return f"{mean:.{places}f} ± {error:.{places}f}"
