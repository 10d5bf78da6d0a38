"""Terminal views of the model: its validation, its explanations and its replays."""

from operator import add, sub
from pathlib import Path

from coflab.loop.explain.explain import some_of
from coflab.loop.outputs.common import Scale
from coflab.loop.outputs.model_outputs import Explained, Explanation, Feature, Overall, Replayed, Validated
from coflab.report import phrases
from coflab.report.terminal import printing
from coflab.wording import counted, rounded

LISTED = 8
BAR = 8


def validated(data: Validated) -> None:
    if data.scores:
        printing.heading(
            f"Grouped cross-validation on {data.scores[0].count} values", simulated=data.scale.simulated
        )
        rows = [
            [
                one.name,
                printing.estimate(one.rmse),
                _shown(one.rank_correlation, ".2f"),
                _shown(one.coverage, ".0%"),
            ]
            for one in data.scores
        ]
        printing.table(["model", "RMSE>", "rank correlation>", "80% held>"], rows)
        if data.scale.unit:
            printing.say(f"RMSE is in {data.scale.unit}.", "dim")
    printing.say(data.verdict, "bold")
    printing.next_step("lab screen" if data.trusted else "lab propose, to gather more data")


def explained(data: Explained) -> None:
    if isinstance(data.account, Explanation):
        _one(data.account, data.scale)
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


def _one(why: Explanation, scale: Scale) -> None:
    predicted = printing.in_unit(rounded(why.predicted), scale)
    printing.heading(f"Why {why.candidate} is predicted at {predicted}", simulated=scale.simulated)
    listed = phrases.itemised(why, LISTED)
    largest = max(abs(one.contribution) for one in listed) or 1.0
    rows = [
        [
            phrases.stated(one),
            phrases.signed(one.contribution),
            ("+" if one.contribution > 0 else "−") * round(BAR * abs(one.contribution) / largest),
            *_support(one.feature),
        ]
        for one in listed
    ]
    rows.append(["a typical prediction (baseline)", rounded(why.baseline, 4), "", "", ""])
    rows.append(["predicted", rounded(why.predicted, 4), "", "", ""])
    printing.table(["feature", "adds>", "", "evidence", "held by>"], rows)
    _twins([one.feature for one in listed])


def _overall(overall: Overall, scale: Scale) -> None:
    printing.heading(
        f"What moves the predictions, over {overall.explained} candidates", simulated=scale.simulated
    )
    rows = [
        [one.feature, one.direction, rounded(one.importance), *_support(one.feature)]
        for one in phrases.leading(overall, LISTED)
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


def _twins(listed: list[Feature]) -> None:
    for feature in listed:
        if feature.support.alike and feature.support.evidence != "none":
            printing.say(f"So far {feature.label} cannot be told from {some_of(feature.support.alike)}.")


def _shown(value: float | None, form: str) -> str:
    return "–" if value is None else format(value, form)


# Okabe and Ito's colours, with a marker each so that the plot also reads in grey.
STYLES = {
    "coflab": ("#0072B2", "o"),
    "greedy": ("#E69F00", "s"),
    "nets": ("#009E73", "^"),
    "random": ("#666666", "x"),
}
AXES = {"hits": "hits found (98th percentile or better)", "best": "best found (0 = median, 1 = table's best)"}
FRONT_AXIS = {"front": "share of the trade-off front found"}


def replayed(data: Replayed) -> None:
    noise = f", with {data.noise:.0%} simulated noise" if data.noise else ""
    printing.say(
        f"Replay of {data.rows:,} rows: mean ± s.e. over {counted(data.seeds, 'seed')}{noise}", "bold"
    )
    methods = [end.method for end in data.summary]
    steps: dict[int, list[str]] = {}
    for point in data.curves:
        found = (
            (point.hits, point.hits_error, 1) if point.front is None else (point.front, point.front_error, 2)
        )
        steps.setdefault(point.experiments, []).append(_spread(*found))
    hits = f"the {data.hits_in_table} rows at or above the 98th percentile"
    if data.targets[1:]:
        printing.say(
            f"Share of the front of {' and '.join(data.targets)} found, as hypervolume above the medians:"
        )
    else:
        printing.say(f"Hits found, of {hits}:")
    printing.table(
        ["experiments>", *(f"{method}>" for method in methods)],
        [[step, *hits] for step, hits in steps.items()],
    )
    if data.targets[1:]:
        printing.say(f"\nWhat follows is of {data.targets[0]} alone. Hits are {hits}.")
    printing.say(
        f"\nAfter {max(steps)} experiments (best found runs from the median, 0, to the table's best, 1):"
    )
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
    printing.ignored(data.ignored)
    printing.notes(data.notes)
    if data.resumed:
        printing.say(f"Resumed: {counted(data.resumed, 'run')} had been saved earlier.")
    printing.wrote(data.written, f"open {data.written[-1]}")


def plot(data: Replayed, path: Path) -> None:
    from matplotlib.figure import Figure

    panels = FRONT_AXIS | AXES if data.targets[1:] else AXES
    figure = Figure(figsize=(5 * len(panels), 4), layout="constrained")
    for axes, (key, label) in zip(figure.subplots(1, len(panels)), panels.items(), strict=True):
        for end in data.summary:
            points = [point for point in data.curves if point.method == end.method]
            colour, marker = STYLES[end.method]
            steps = [point.experiments for point in points]
            means, errors = (
                [getattr(point, name) or 0 for point in points] for name in (key, f"{key}_error")
            )
            axes.plot(steps, means, color=colour, marker=marker, label=end.method)
            low, high = (list(map(edge, means, errors)) for edge in (sub, add))
            axes.fill_between(steps, low, high, color=colour, alpha=0.18, linewidth=0)
        axes.set(xlabel="experiments", ylabel=label)
        if data.targets[1:] and key in AXES:
            axes.set_title(data.targets[0], parse_math=False)
        axes.spines[["top", "right"]].set_visible(False)
    figure.axes[0].legend(frameon=False)
    noise = f", {data.noise:.0%} simulated noise" if data.noise else ""
    figure.suptitle(f"Replay: mean and standard error over {counted(data.seeds, 'seed')}{noise}")
    figure.savefig(path, dpi=150)


def _spread(mean: float, error: float | None, places: int) -> str:
    return f"{mean:.{places}f}" + ("" if error is None else f" ± {error:.{places}f}")
