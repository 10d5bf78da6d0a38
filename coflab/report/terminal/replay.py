"""The result of a replay, in the terminal and as a plot."""

from operator import add, sub
from pathlib import Path

from coflab.loop.outputs.model_outputs import Replayed
from coflab.report.terminal import printing as out
from coflab.wording import counted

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
    out.say(f"Replay of {data.rows:,} rows: mean ± s.e. over {counted(data.seeds, 'seed')}{noise}", "bold")
    methods = [end.method for end in data.summary]
    steps: dict[int, list[str]] = {}
    for point in data.curves:
        found = (
            (point.hits, point.hits_error, 1) if point.front is None else (point.front, point.front_error, 2)
        )
        steps.setdefault(point.experiments, []).append(_spread(*found))
    hits = f"the {data.hits_in_table} rows at or above the 98th percentile"
    if data.targets[1:]:
        out.say(
            f"Share of the front of {' and '.join(data.targets)} found, as hypervolume above the medians:"
        )
    else:
        out.say(f"Hits found, of {hits}:")
    out.table(
        ["experiments>", *(f"{method}>" for method in methods)],
        [[step, *hits] for step, hits in steps.items()],
    )
    if data.targets[1:]:
        out.say(f"\nWhat follows is of {data.targets[0]} alone. Hits are {hits}.")
    out.say(f"\nAfter {max(steps)} experiments (best found runs from the median, 0, to the table's best, 1):")
    rows = [
        [
            end.method,
            _spread(end.hits, end.hits_error, 1),
            _spread(end.best, end.best_error, 2),
            "–" if end.coverage is None else f"{end.coverage:.0%}",
        ]
        for end in data.summary
    ]
    out.table(["method", "hits>", "best found>", "80% intervals held>"], rows)
    out.ignored(data.ignored)
    out.notes(data.notes)
    if data.resumed:
        out.say(f"Resumed: {counted(data.resumed, 'run')} had been saved earlier.")
    out.wrote(data.written, f"open {data.written[-1]}")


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
