"""What one round taught, read off the measured values and the stored predictions alone."""

from collections import defaultdict
from statistics import median
from typing import Any

import numpy as np

from coflab.loop.listing import best_entry
from coflab.loop.notebook import Average, Notebook

Data = dict[str, Any]
FEWEST_FOR_MEDIAN = 3


def lessons(notebook: Notebook, rounds: list[Data], only_round: int | None) -> Data | str:
    """Of `only_round`, or else of the latest round that has an outcome."""
    asked = [one for one in rounds if only_round in (None, one["round"])]
    answered = [one for one in asked if one["measured"] or one["failed"]]
    if not answered:
        if pending := sum(one["pending"] for one in asked):
            return f"Waiting for a result, with {pending} pending. Enter each with `lab record ID VALUE`."
        if only_round is not None:
            return f"Round {only_round} has no result under the standard conditions."
        return "Waiting for the first result. Open a round with `lab propose --n 8`."
    this = answered[-1]
    number, entries = this["round"], this["entries"]
    measured = [entry for entry in entries if entry["outcome"] == "measured"]
    earlier = [
        e for one in rounds if one["round"] < number for e in one["entries"] if e["outcome"] == "measured"
    ]
    judged = [entry for entry in measured if entry["held"] is not None]
    missed = [entry for entry in judged if not entry["held"]]
    sign = 1 if notebook.pool.setup.maximize else -1
    return {
        "round": number,
        "best": this["best"],
        "best_before": best_entry(notebook, number - 1),
        "top": max((e for e in measured if not e["bound"]), key=lambda e: sign * e["value"], default=None),
        "ends": [end(measured, key=lambda entry: entry["value"]) for end in (min, max) if measured],
        "median": _median(measured),
        "median_before": _median(earlier),
        "held": len(judged) - len(missed),
        "checked": len(judged),
        "surprise": max(missed, key=lambda entry: abs(entry["value"] - entry["predicted"]), default=None),
        "swap": _clearest_swap(notebook, number, {entry["key"] for entry in measured}),
        "failed": [entry for entry in entries if entry["outcome"] == "failed"],
        "pending": this["pending"],
    }


def _median(entries: list[Data]) -> float | None:
    """None where there are too few values, or a detection limit leaves the middle unknown."""
    if len(entries) < FEWEST_FOR_MEDIAN:
        return None
    middle = median(entry["value"] for entry in entries)
    lowest = median(-np.inf if entry["bound"] else entry["value"] for entry in entries)
    return middle if middle == lowest else None


def _clearest_swap(notebook: Notebook, through: int, fresh: set[int]) -> Data | None:
    """The largest difference between two candidates that differ in one molecule, one of them `fresh`."""
    pool = notebook.pool
    if len(pool.setup.roles) + len(pool.setup.numeric) < 2:
        return None
    ranking = [one for one in notebook.ranking(through) if not one.bound]
    positions = pool.positions(np.array([one.candidate for one in ranking], dtype=int)).tolist()
    series: dict[tuple[Any, ...], list[tuple[Average, int]]] = defaultdict(list)
    for one, parts in zip(ranking, positions, strict=True):
        settings = pool.details(one.candidate).values() if pool.setup.numeric else ()
        for slot, part in enumerate(parts):
            series[slot, *parts[:slot], *parts[slot + 1 :], *settings].append((one, part))
    swaps = [
        (abs(better.mean - worse.mean), slot, better, worse)
        for (slot, *_), members in series.items()
        for member in members
        if member[0].candidate in fresh
        for (better, new), (worse, old) in ((members[0], member), (member, members[-1]))
        if new != old and better.mean != worse.mean
    ]
    if not swaps:
        return None
    _, slot, better, worse = max(swaps, key=lambda swap: swap[0])
    ends = {"better": better, "worse": worse}
    return {"slot": slot} | {
        name: {"key": one.candidate, "value": one.mean, "bound": None, "count": one.values}
        for name, one in ends.items()
    }
