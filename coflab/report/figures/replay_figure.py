"""The picture of a replay: each method's curves, with their standard errors."""

from pathlib import Path

import numpy as np

from coflab.loop.outputs.model_outputs import Replayed
from coflab.wording import counted

# Okabe and Ito's colours, with a marker each so that the plot also reads in grey.
STYLES = {
    "tiers": ("#D55E00", "D"),
    "coflab": ("#0072B2", "o"),
    "greedy": ("#E69F00", "s"),
    "nets": ("#009E73", "^"),
    "random": ("#666666", "x"),
}
# The label of each panel, by the field of `Point` that it shows.
AXES = {"hits": "hits found (98th percentile or better)", "best": "best found (0 = median, 1 = table's best)"}
FRONT_AXIS = {"front": "share of the trade-off front found"}


def plot_curves(data: Replayed, path: Path) -> None:
    """Save one panel each for the hits, the best value and, with several targets, the front."""
    from matplotlib.figure import Figure  # Slow to import, and not needed just to read a table.

    has_front = len(data.targets) > 1
    panels = FRONT_AXIS | AXES if has_front else AXES
    x_label = "experiments"
    if data.tiers:
        x_label = "effort, in full experiments"
    figure = Figure(figsize=(5 * len(panels), 4), layout="constrained")
    for axes, (key, label) in zip(figure.subplots(1, len(panels)), panels.items(), strict=True):
        for end in data.summary:
            points = [point for point in data.curves if point.method == end.method]
            colour, marker = STYLES[end.method]
            steps = [point.experiments for point in points]
            means = np.array([getattr(point, key) or 0 for point in points])
            errors = np.array([getattr(point, f"{key}_error") or 0 for point in points])
            axes.plot(steps, means, color=colour, marker=marker, label=end.method)
            axes.fill_between(steps, means - errors, means + errors, color=colour, alpha=0.18, linewidth=0)
        axes.set(xlabel=x_label, ylabel=label)
        if has_front and key in AXES:
            axes.set_title(data.targets[0], parse_math=False)
        axes.spines[["top", "right"]].set_visible(False)
    figure.axes[0].legend(frameon=False)
    title = f"Replay: mean and standard error over {counted(data.seeds, 'seed')}"
    if data.noise:
        title += f", {data.noise:.0%} simulated noise"
    figure.suptitle(title)
    figure.savefig(path, dpi=150)
