"""From a snapshot's measurements to the model's observations, and the conditions that those speak for.

`TrainingData` holds the observations, and `evidence_for` says whether they allow a prediction under other
conditions. The model takes the liquid, the gas and the cocatalyst as inputs, and learns their effects where
one lab has varied them. It takes pH, light, loading, the water and a group's own conditions as a setup, whose
level it knows only from this lab's own values in that setup.
"""

import math
from collections import defaultdict
from collections.abc import Callable, Collection, Hashable, Iterable, Sequence
from dataclasses import replace
from functools import cache, cached_property
from typing import Any, NamedTuple

import numpy as np

from coflab.arrays import FEWEST_CANDIDATES, Observations, QuickResults, enough_to_predict
from coflab.db.rows import Tier
from coflab.domain.conditions import NEUTRAL_PH, Conditions
from coflab.domain.properties import unit_key
from coflab.domain.reactions import H2O2, Reaction
from coflab.domain.records import Measurement, Record
from coflab.domain.spelling import is_doi
from coflab.loop.state.quick_tests import quick_values
from coflab.loop.state.snapshot import Snapshot
from coflab.model_summary import Memo
from coflab.pool.encoding import Encoding
from coflab.wording import counted

LOADING_STEP, PH_STEP = 1.5, 2.0  # The width of a class of loadings, as a factor, and of pH values.
POOL_SAMPLE = 400  # Candidates that show how quick values would be spread over the whole pool.

SETUP = ("ph", "light", "loading", "water", "other")
LISTED = 4
_LIQUID, _GAS = ("agent", "agent_fraction", "agent_molarity"), ("o2_fraction", "co2_fraction")
_COCATALYST = ("cocatalyst", "cocatalyst_wt")


class _Origin(NamedTuple):
    """What an outside value may owe to where it was measured. Like loadings and pH values share a class."""

    paper: str | None = None
    light: str | None = None
    loading: int | None = None
    ph: int | None = None
    water: str | None = None
    other: str | None = None


OURS = _Origin()


class Evidence(NamedTuple):
    """Whether there are enough values to predict under some conditions, and what to tell the chemist.

    `anchors` are the values that set the prediction's level, where the standard setup's do not.
    """

    enough: bool
    notes: list[str]
    anchors: Collection[int] = ()  # record numbers


class TrainingData:
    """The snapshot's measurements of the first objective, as arrays for the surrogate."""

    def __init__(self, snapshot: Snapshot, encoding: Encoding, numbers: Callable[[], np.ndarray]) -> None:
        """`numbers` gives the ids of the candidates that the encoding covers and that are worth making."""
        self._numbers = numbers
        self._snapshot = snapshot
        self._encoding = encoding

    @property
    def believed(self) -> list[Measurement]:
        """Return the measurements that the model learns from, in the order of `observations`."""
        return self._snapshot.instructive

    @cached_property
    def candidates(self) -> np.ndarray:
        """Return (n,) a code for each believed measurement, which is equal for those of one structure."""
        return codes(self._encoding.structure(record.sample) for record in self.believed)

    @cached_property
    def values(self) -> np.ndarray:
        """Return (n,) the believed values."""
        return np.array([record.value for record in self.believed], dtype=float)

    @cached_property
    def observations(self) -> Observations:
        """Return the inputs and values, with one row for each believed measurement."""
        snapshot = self._snapshot
        records = self.believed
        one_of_each = dict(zip(self.candidates.tolist(), (record.sample for record in records), strict=True))
        cuts = None
        if records:
            cuts = self._encoding.cuts(list(one_of_each.values()))
        return Observations(
            rows=self._encoding.sample_rows(
                [record.sample for record in records], [record.conditions for record in records]
            ),
            values=self.values,
            below=np.array([record.bound == "<" for record in records], dtype=bool),
            candidate=self.candidates,
            sample=codes(record.sample for record in records),
            source=_sources(snapshot, records),
            round=np.array([record.round for record in records], dtype=int),
            memos=tuple(self._stored_prediction(record) for record in records),
            cuts=cuts,
            maximize=snapshot.problem.objective.maximize,
            floor=snapshot.problem.quantity.floor,
            origin=origins(records),
            quick=self.quick,
        )

    def _stored_prediction(self, record: Measurement) -> Memo | None:
        """Return what was predicted when this result was proposed, if the result can test that."""
        if not (record.proposal and self._snapshot.counts(record)):
            return None
        proposal = self._snapshot.proposals.get(record.proposal)
        if proposal is None:
            return None
        return Memo.from_json(proposal.memo)

    @cached_property
    def quick(self) -> tuple[QuickResults, ...]:
        """Return the values of each tier that has enough of them for a model."""
        found = (self._quick_results(tier) for tier in self._snapshot.tiers.values())
        return tuple(results for results in found if results and enough_to_predict(results.observations))

    def _quick_results(self, tier: Tier) -> QuickResults | None:
        """Return a tier's values as arrays, or None if it has none."""
        tests = quick_values(self._snapshot, tier.name)
        if not tests:
            return None
        problem = self._snapshot.problem
        numbers = np.array([test.candidate for test in tests])
        values = np.array([test.value for test in tests])
        floor = problem.quantity.floor
        if floor is not None and values.min() < floor:  # A reading less its blank can be negative.
            floor = None
        observations = Observations(
            rows=self._encoding.rows(numbers),
            values=values,
            below=np.zeros(len(tests), dtype=bool),
            candidate=numbers,
            sample=np.arange(len(tests)),
            source=np.zeros(len(tests), dtype=int),
            round=np.zeros(len(tests), dtype=int),
            memos=(None,) * len(tests),
            maximize=problem.objective.maximize,
            floor=floor,
            are_rough=True,
        )
        sample = np.random.default_rng(0).permutation(self._numbers())[:POOL_SAMPLE]
        has_other_unit = bool(tier.unit) and unit_key(tier.unit) != unit_key(problem.objective.unit)
        return QuickResults(tier.name, observations, self._encoding.rows(sample), has_other_unit)

    def name_of(self, source: int) -> str:
        """Return the outside table, or the set-up of this lab, that has this code among the observations."""
        record = self.believed[int(np.argmax(self.observations.source == source))]
        return record.sample.source or f"this lab at {_setup_of(record.conditions)}"

    def anchor_on(self, numbers: Collection[int]) -> None:
        """Predict for the setup of these records. The standard setup then counts as another lab's would."""
        observations = self.observations
        source = np.where([record.number in numbers for record in self.believed], 0, observations.source + 1)
        self.observations = replace(
            observations, source=np.unique(source, return_inverse=True)[1], memos=(None,) * len(source)
        )


def codes(keys: Iterable[Hashable], first: Sequence[Hashable] = ()) -> np.ndarray:
    """Return (n,) a number for each key, in order of appearance. The keys in `first` are numbered first."""
    codes = {key: code for code, key in enumerate(first)}
    return np.array([codes.setdefault(key, len(codes)) for key in keys], dtype=int)


def origins(records: Sequence[Record]) -> np.ndarray:
    """Number the paper and each part of the set-up of each outside record, with 0 where it is silent."""
    keys = [_origin(record) for record in records]
    return np.column_stack([codes((key[at] for key in keys), first=[None]) for at in range(len(OURS))])


def _paper(record: Record) -> str:
    """Return the DOI, or else the citation with its table, since every review has its own "[12]"."""
    citation = record.sample.doi
    if citation and not is_doi(citation):
        return f"{record.sample.source} {citation}"
    return citation


def _origin(record: Record) -> _Origin:
    """Return the paper and the set-up of an outside record, or `OURS` for one of this lab."""
    if not record.sample.source:
        return OURS
    conditions = record.conditions
    light = "".join((conditions.light or "").casefold().split())
    loading = ph = None
    if conditions.loading:
        loading = round(math.log(conditions.loading, LOADING_STEP))
    if conditions.ph is not None:
        ph = round((conditions.ph - NEUTRAL_PH) / PH_STEP)
    return _Origin(
        paper=_paper(record).casefold() or None,
        light=light or None,
        loading=loading,
        ph=ph,
        water=conditions.water,
        other=conditions.other,
    )


def _sources(snapshot: Snapshot, records: list[Measurement]) -> np.ndarray:
    """Number each outside table, and each other pH, light or loading used in this lab. The standard is 0."""
    setups = [_setup_of(snapshot.standard)]

    @cache
    def setup(stated: Conditions) -> Conditions:
        conditions = _setup_of(stated)
        earlier = setups
        if snapshot.is_variation(stated):  # A variation is never the standard, which comes first.
            earlier = setups[1:]
        for known in earlier:
            if conditions.same_setup(known):
                return known
        setups.append(conditions)
        return conditions

    keys = (record.sample.source or setup(record.conditions) for record in records)
    return codes(keys, first=setups[:1])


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
        if _setup_of(asked).same_setup(_setup_of(record.conditions))
        and all(getattr(record.conditions, name) is not None for name in changed)
    ]
    if not anchors and (ours or changed):
        setup = Conditions(**{name: getattr(asked, name) for name in changed or SETUP})
        return _lacking(f"This lab has no value at {setup}", [record.conditions for record in ours])

    mixtures = {_mixture_of(record.conditions) for record in anchors}
    if not anchors and asked.matches(standard):  # Another lab's silence may well mean our standard.
        enough = any(_could_be(record.conditions, asked) for record in records)
    else:
        series = _series(records)
        starts = mixtures or [_mixture_of(standard)]
        enough = _covers(mixtures, asked) or any(_linked(start, asked, series) for start in starts)
    if not enough:
        return _lacking(
            f"No values so far show the effect of {_mixture_of(asked)}",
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
        record.sample.candidate for record in anchors if _covers({_mixture_of(record.conditions)}, asked)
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


def _mixture_of(conditions: Conditions) -> Conditions:
    """Return the conditions with only their liquid, gas and cocatalyst."""
    return replace(conditions, ph=None, light=None, loading=None, water=None, other=None)


def _setup_of(conditions: Conditions) -> Conditions:
    """Return the conditions with only their pH, light, loading, water and the group's own conditions."""
    return Conditions(**{name: getattr(conditions, name) for name in SETUP})


def _could_be(stated: Conditions, asked: Conditions) -> bool:
    """Return whether all that is `stated` of a liquid, gas and cocatalyst agrees with what is `asked`."""
    given = {name: value for name, value in vars(_mixture_of(stated)).items() if value is not None}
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
        for setup in set(map(_setup_of, tried)):
            in_setup = [conditions for conditions in tried if _setup_of(conditions).same_setup(setup)]
            series.append(set(map(_mixture_of, in_setup)))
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
