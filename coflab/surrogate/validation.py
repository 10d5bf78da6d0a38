"""Grouped cross-validation on a campaign's own data, and what it says about trusting the model."""

import math
from collections.abc import Callable, Iterable
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from coflab.arrays import FEWEST_CANDIDATES, Z80, Observations, Space, enough_to_predict, group_means, groups
from coflab.errors import LabError
from coflab.model_summary import Score

FOLDS = 5
FEWEST_SCORED = FEWEST_CANDIDATES + 2  # So that every fold leaves enough to fit a model.
BASELINE = "predict the mean"
TITLES = {"gp": "Gaussian process", "nets": "ten networks with descriptors", "ensemble": "full ensemble"}
LUCK = 1.96  # Standard errors that chance exceeds once in 40 times.
USEFUL_CORRELATION = 0.3  # Below this, even a real trend barely changes which candidates come top.


class Verdict(NamedTuple):
    """Whether to trust the model, and the reason in words."""

    trusted: bool
    text: str


def cross_validate(
    space: Space,
    observations: Observations,
    *,
    model: str,
    seed: int,
    ablation: bool = False,
    track: Callable[[list[np.ndarray]], Iterable[np.ndarray]] = iter,
) -> list[Score]:
    """Return the scores of the baseline, of the paper's ablation if asked, and then of `model`.

    They are on this lab's values, in real units. A structure's assays, cuts and outside rows are held out
    together, and all fitting is inside the fold, except that with hundreds of rows the folds share the first
    one's hyperparameters. `track` wraps the loop over the folds.
    """
    scored = (observations.source == 0) & ~observations.below
    structures = np.unique(observations.candidate[scored])
    if len(structures) < FEWEST_SCORED:
        needed = f"Validation needs this lab's values for {FEWEST_SCORED} candidates"
        raise LabError(f"{needed}, and there are {len(structures)}.", "Record more first.")
    if np.ptp(observations.values[scored]) == 0:
        raise LabError(
            "Validation needs values that differ, and these are all the same.", "Record more first."
        )
    from coflab.surrogate.ensemble import PAPER, EarlierFit, Model
    from coflab.surrogate.networks import NetworkDesign

    variants = {}
    if ablation:
        variants["one plain network"] = ("nets", NetworkDesign(members=1, augmented=False, fused=False))
        variants["ten networks with augmentation"] = ("nets", NetworkDesign(fused=False))
        variants |= {TITLES[kind]: (kind, PAPER) for kind in ("nets", "gp") if kind != model}
    variants[TITLES[model]] = (model, PAPER)

    condition = groups(observations.source, *np.nan_to_num(observations.rows.conditions, nan=-1.0).T)[0]
    estimates = {name: np.zeros((3, len(scored))) for name in (BASELINE, *variants)}
    folds = np.array_split(np.random.default_rng(seed).permutation(structures), FOLDS)
    learned: dict[str, EarlierFit] = {}  # In the latest fold.
    for fold in track(folds):
        held = np.isin(observations.candidate, fold)
        asked = np.flatnonzero(held & scored)
        rest = _without(observations, held)
        baseline = _baseline(observations.values, condition, scored & ~held, asked)
        estimates[BASELINE][:, asked] = baseline
        repeat, first = groups(observations.candidate[asked], condition[asked])
        for name, (kind, design) in variants.items():
            estimates[name][:, asked] = baseline
            if enough_to_predict(rest):
                fitted = Model(space, rest, kind, seed, design, learned.get(name))
                found = fitted.predict(observations.rows[asked[first]])
                learned[name] = fitted.learned
                del fitted  # Otherwise two models would be held at once.
                estimates[name][:, asked] = np.array([found.predicted, found.low, found.high])[:, repeat]
    facts = observations.values[scored], observations.candidate[scored], condition[scored]
    return [_score(name, found[:, scored], *facts) for name, found in estimates.items()]


def verdict(scores: list[Score]) -> Verdict:
    """Judge the last of the scores. Trust needs a ranking beyond luck, and errors below the baseline's."""
    baseline = scores[0]
    model = scores[-1]
    correlation = model.rank_correlation
    count = model.count
    if correlation is None or model.rmse is None or not baseline.rmse:
        return Verdict(
            trusted=False, text="Do not trust the model yet: there are too few comparable values to test it."
        )
    # Fisher's standard error, with its variance doubled: each value is both predicted and a predictor.
    needed = max(math.tanh(LUCK * math.sqrt(2 / max(count - 3, 1))), USEFUL_CORRELATION)
    ranking = f"rank correlation {correlation:.2f} on {count} held-out candidates"
    if correlation < needed:
        return Verdict(
            trusted=False,
            text=f"Do not trust the model yet: its ranking ({ranking}) is short of the {needed:.2f} that "
            "would be both useful and beyond luck. Treat its proposals as exploration, and check again next "
            "round.",
        )
    if model.rmse >= baseline.rmse:
        return Verdict(
            trusted=False,
            text=f"Use the model's order but not yet its numbers: it ranks better than luck ({ranking}), but "
            "its errors are no smaller than those from always predicting the mean.",
        )
    gain = 1 - model.rmse / baseline.rmse
    return Verdict(
        trusted=True,
        text=f"The model can be trusted to guide the search: it ranks better than luck ({ranking}), and its "
        f"errors are {gain:.0%} smaller than those from always predicting the mean.{_on_intervals(model)}",
    )


def _on_intervals(model: Score) -> str:
    """Return a sentence on how often the intervals held, with a space before it."""
    if model.coverage is None:
        return ""
    leeway = max(LUCK * math.sqrt(0.8 * 0.2 / model.count), 0.1)
    held = f" Its 80% intervals held {model.coverage:.0%} of the time"
    if abs(model.coverage - 0.8) <= leeway:
        return f"{held}."
    fault = "narrow" if model.coverage < 0.8 else "wide"
    return f"{held}, so they are too {fault} on these candidates."


def _without(observations: Observations, held: np.ndarray) -> Observations:
    """Return the other rows. Stored predictions go, since their models had seen the held-out rows."""
    return replace(observations.among(~held), memos=(None,) * int((~held).sum()))


def _baseline(values: np.ndarray, condition: np.ndarray, known: np.ndarray, asked: np.ndarray) -> np.ndarray:
    """Return (3, asked) the mean of the `known` values and an 80% interval, under like conditions if any."""
    estimates = np.empty((3, len(asked)))
    for setting in np.unique(condition[asked]):
        alike = known & (condition == setting)
        if alike.sum() < 2:
            alike = known
        mean, half_width = values[alike].mean(), Z80 * values[alike].std()
        estimates[:, condition[asked] == setting] = [[mean], [mean - half_width], [mean + half_width]]
    return estimates


def _score(
    name: str, estimates: np.ndarray, values: np.ndarray, candidate: np.ndarray, condition: np.ndarray
) -> Score:
    """Score (3, n) the predictions and the ends of their intervals against the (n,) `values`."""
    predicted, low, high = estimates
    rmse = float(np.hypot.reduce(predicted - values) / math.sqrt(len(values)))
    coverage = float(((low <= values) & (values <= high)).mean())
    repeat, first = groups(candidate, condition)
    # Within conditions, or knowing that an agent raises every rate would pass for knowing the COFs.
    guessed = _ranks(group_means(predicted, repeat), condition[first])
    found = _ranks(group_means(values, repeat), condition[first])
    size = np.linalg.norm(guessed) * np.linalg.norm(found)
    correlation = None
    if size and name != BASELINE:
        correlation = float(guessed @ found / size)
    count = len(np.unique(candidate))
    return Score(name, rmse=rmse, rank_correlation=correlation, coverage=coverage, count=count)


def ranks(values: np.ndarray) -> np.ndarray:
    """Return (n,) ranks from -0.5 to 0.5, with ties sharing theirs."""
    ordered = np.sort(values)
    under, up_to = np.searchsorted(ordered, values, "left"), np.searchsorted(ordered, values, "right")
    return (under + up_to) / (2 * len(values)) - 0.5


def _ranks(values: np.ndarray, condition: np.ndarray) -> np.ndarray:
    """Return (n,) the ranks within each condition."""
    found = np.zeros(len(values))
    for setting in np.unique(condition):
        found[condition == setting] = ranks(values[condition == setting])
    return found
