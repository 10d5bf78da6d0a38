"""Whether the recorded rates can speak for a set of conditions.

The model takes the liquid, the gas and the cocatalyst as inputs, and learns their effects where one lab has
varied them. It takes pH, light, loading, the water and a group's own conditions as a setup, whose level it
knows only from this lab's own values in that setup.
"""

from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

from coflab.domain.conditions import Conditions
from coflab.domain.reactions import H2O2, Reaction
from coflab.domain.records import Measurement
from coflab.surrogate.readiness import FEWEST_CANDIDATES
from coflab.wording import counted

SETUP = ("ph", "light", "loading", "water", "other")
LISTED = 4
_LIQUID, _GAS = ("agent", "agent_fraction", "agent_molarity"), ("o2_fraction", "co2_fraction")
_COCATALYST = ("cocatalyst", "cocatalyst_wt")


class Evidence(NamedTuple):
    """Whether there are enough values to predict under some conditions, and what to tell the chemist.

    `anchors` are the values that set the prediction's level, where the standard setup's do not.
    """

    enough: bool
    notes: list[str]
    anchors: Collection[int] = ()  # record numbers


def evidence_for(
    asked: Conditions, standard: Conditions, records: Sequence[Measurement], reaction: Reaction = H2O2
) -> Evidence:
    """Return whether the `records` that the model learns from can speak for the conditions `asked`.

    `asked` is already filled in from the `standard`.
    """
    control = reaction.control(asked)
    if control not in ("", reaction.control(standard)):
        note = (
            f"There is no prediction for a control ({control}): the model learns nothing from such runs. "
            "Leave that condition out, or run the control and record it."
        )
        return Evidence(enough=False, notes=[note])
    ours = [record for record in records if not record.sample.source]
    changed = [name for name in SETUP if _departs(asked, standard, name)]
    anchors = [
        record
        for record in ours
        if setup_of(asked).same_setup(setup_of(record.conditions))
        and all(getattr(record.conditions, name) is not None for name in changed)
    ]
    if not anchors and (ours or changed):
        setup = Conditions(**{name: getattr(asked, name) for name in changed or SETUP})
        return _lacking(f"This lab has no value at {setup}", [record.conditions for record in ours])

    mixtures = {mixture_of(record.conditions) for record in anchors}
    if not anchors and asked.matches(standard):  # Another lab's silence may well mean our standard.
        enough = any(_could_be(record.conditions, asked) for record in records)
    else:
        series = _series(records)
        starts = mixtures or [mixture_of(standard)]
        enough = _covers(mixtures, asked) or any(_linked(start, asked, series) for start in starts)
    if not enough:
        return _lacking(
            f"No values so far show the effect of {mixture_of(asked)}",
            [record.conditions for record in records],
        )

    notes = _cautions(asked, standard, anchors, is_other_setup=bool(changed))
    if not changed:
        return Evidence(enough=True, notes=notes)
    return Evidence(enough=True, notes=notes, anchors={record.number for record in anchors})


def _cautions(
    asked: Conditions, standard: Conditions, anchors: list[Measurement], *, is_other_setup: bool
) -> list[str]:
    """Return notes on how far to trust a prediction, given this lab's values in the setup that is asked."""
    notes = []
    if not is_other_setup and any(getattr(asked, name) != getattr(standard, name) for name in SETUP):
        notes.append(
            f"This is too near the standard conditions ({standard}) for the model to tell them apart."
        )
    tested = {
        record.sample.candidate for record in anchors if _covers({mixture_of(record.conditions)}, asked)
    }
    if not asked.matches(standard) or is_other_setup:
        if not tested:
            notes.append("Nothing was measured here under just these conditions: their effect is inferred.")
        elif len(tested) < FEWEST_CANDIDATES:
            notes.append(
                f"The effect of these conditions rests on {counted(len(tested), 'COF')}, so trust this less "
                "than its interval suggests."
            )
    return notes


def _lacking(cause: str, seen: list[Conditions]) -> Evidence:
    """Return a refusal to predict for this `cause`, which lists some of the conditions that were `seen`."""
    kinds = list(dict.fromkeys(map(str, seen)))
    listed = "; ".join(kinds[:LISTED])
    if len(kinds) > LISTED:
        listed += "; and others"
    advice = "Assay a few of your COFs under these conditions and record them"
    if kinds:
        advice += f", or ask for conditions that have values: {listed}"
    return Evidence(enough=False, notes=[f"{cause}, so there is no prediction. {advice}."])


def _departs(asked: Conditions, standard: Conditions, name: str) -> bool:
    """Return whether this one of `SETUP` is so far from the standard as to make another setup."""
    value = getattr(asked, name)
    usual = getattr(standard, name)
    if value is None or usual is None:
        return value is not None
    return not Conditions(**{name: value}).same_setup(Conditions(**{name: usual}))


def mixture_of(conditions: Conditions) -> Conditions:
    """Return the conditions with only their liquid, gas and cocatalyst."""
    return replace(conditions, ph=None, light=None, loading=None, water=None, other=None)


def setup_of(conditions: Conditions) -> Conditions:
    """Return the conditions with only their pH, light, loading, water and the group's own conditions."""
    return Conditions(**{name: getattr(conditions, name) for name in SETUP})


def _could_be(stated: Conditions, asked: Conditions) -> bool:
    """Return whether all that is `stated` of a liquid, gas and cocatalyst agrees with what is `asked`."""
    given = {name: value for name, value in vars(mixture_of(stated)).items() if value is not None}
    if stated.gas:
        given["co2_fraction"] = stated.co2_fraction
    return replace(asked, **given).matches(asked)


def _series(records: Sequence[Measurement]) -> list[set[Conditions]]:
    """Return the mixtures tried in each setup of each lab. Between setups, the lamp may differ."""
    labs = defaultdict(set)
    for record in records:
        labs[record.sample.source, record.sample.doi].add(record.conditions)
    series = []
    for tried in labs.values():
        for setup in set(map(setup_of, tried)):
            in_setup = [conditions for conditions in tried if setup_of(conditions).same_setup(setup)]
            series.append(set(map(mixture_of, in_setup)))
    return series


def _covers(tried: Collection[Conditions], asked: Conditions) -> bool:
    """Return whether `asked` was tried, or lies between two tries that differ in one amount alone."""
    if any(map(asked.matches, tried)):
        return True
    for name in ("agent_fraction", "agent_molarity", *_GAS, "cocatalyst_wt"):
        amount = getattr(asked, name)
        alike = [
            getattr(mixture, name) for mixture in tried if replace(mixture, **{name: amount}).matches(asked)
        ]
        stated = [value for value in alike if value is not None]
        if amount is not None and stated and min(stated) <= amount <= max(stated):
            return True
    return False


def _linked(start: Conditions, asked: Conditions, series: list[set[Conditions]]) -> bool:
    """Return whether each change from `start`, of liquid, gas or cocatalyst, was made alone in a series."""
    for names in (_LIQUID, _GAS, _COCATALYST):
        before = {name: getattr(start, name) for name in names}
        after = {name: getattr(asked, name) for name in names}
        is_changed = not replace(start, **after).matches(start)
        if is_changed and not any(_shows_change(tried, before, after) for tried in series):
            return False
    return True


def _shows_change(tried: set[Conditions], before: dict[str, Any], after: dict[str, Any]) -> bool:
    """Return whether a series covers some mixture both with the fields `before` and with those `after`."""
    return any(
        _covers(tried, replace(mixture, **before)) and _covers(tried, replace(mixture, **after))
        for mixture in tried
    )
