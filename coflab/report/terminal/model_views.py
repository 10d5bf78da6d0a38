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
                _shown(score.rank_correlation, ".2f"),
                _shown(score.coverage, ".0%"),
            ]
            for score in data.scores
        ]
        printing.table(["model", "RMSE>", "rank correlation>", "80% held>"], rows)
        if data.scale.unit:
            printing.say(f"RMSE is in {data.scale.unit}.", "dim")
    printing.say(data.verdict, "bold")
    printing.next_step("lab screen" if data.trusted else "lab propose, to gather more data")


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
        label = data.account.candidate.id if isinstance(data.account, Explanation) else "ID"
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
            ("+" if part.contribution > 0 else "−") * round(BAR * abs(part.contribution) / largest),
            *_support(part.feature),
        ]
        for part in listed
    ]
    rows.append(["a typical prediction (baseline)", rounded(why.baseline, 4), "", "", ""])
    rows.append(["predicted", rounded(why.predicted, 4), "", "", ""])
    printing.table(["feature", "adds>", "", "evidence", "held by>"], rows)
    _confounded([part.feature for part in listed])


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
    holders = feature.support.holders
    return [
        feature.support.evidence or "",
        "" if holders is None else f"{holders} of {feature.support.materials}",
    ]


def _confounded(listed: list[Feature]) -> None:
    """Name the features that the data cannot yet tell from others."""
    for feature in listed:
        if feature.support.alike and feature.support.evidence != "none":
            printing.say(f"So far {feature.label} cannot be told from {some_of(feature.support.alike)}.")


def _shown(value: float | None, form: str) -> str:
    return "–" if value is None else format(value, form)


def replayed(data: Replayed) -> None:
    """Print each method's results after every batch of a replay, and at its end."""
    noise = f", with {data.noise:.0%} simulated noise" if data.noise else ""
    printing.say(
        f"Replay of {data.rows:,} rows: mean ± s.e. over {counted(data.seeds, 'seed')}{noise}", "bold"
    )
    if data.tiers:
        costs = " and ".join(f"{name} at {cost:g}" for name, cost in data.tiers.items())
        printing.say(
            f"The method tiers may also test {costs} of a full experiment. Every method spends the same "
            "effort, and only full experiments count as finds."
        )
    methods = [end.method for end in data.summary]
    steps: dict[int, list[str]] = {}
    for point in data.curves:
        if point.front is None:
            found = _spread(point.hits, point.hits_error, places=1)
        else:
            found = _spread(point.front, point.front_error, places=2)
        steps.setdefault(point.experiments, []).append(found)
    hits = f"the {data.hits_in_table} rows at or above the 98th percentile"
    if data.targets[1:]:
        printing.say(
            f"Share of the front of {' and '.join(data.targets)} found, as hypervolume above the medians:"
        )
    else:
        printing.say(f"Hits found, of {hits}:")
    printing.table(
        ["effort>" if data.tiers else "experiments>", *(f"{method}>" for method in methods)],
        [[step, *cells] for step, cells in steps.items()],
    )
    if data.targets[1:]:
        printing.say(f"\nWhat follows is of {data.targets[0]} alone. Hits are {hits}.")
    spent = f"an effort of {max(steps)}" if data.tiers else f"{max(steps)} experiments"
    printing.say(f"\nAfter {spent} (best found runs from the median, 0, to the table's best, 1):")
    rows = [
        [
            end.method,
            _spread(end.hits, end.hits_error, 1),
            _spread(end.best, end.best_error, 2),
            "–" if end.coverage is None else f"{end.coverage:.0%}",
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
    printing.ignored(data.ignored)
    printing.notes(data.notes)
    if data.resumed:
        printing.say(f"Resumed: {counted(data.resumed, 'run')} had been saved earlier.")
    printing.wrote(data.written, f"open {data.written[-1]}")


def _spread(mean: float, error: float | None, places: int) -> str:
    return f"{mean:.{places}f}" + ("" if error is None else f" ± {error:.{places}f}")
