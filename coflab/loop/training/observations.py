"""From a snapshot's measurements to the observations that the model learns from."""

import math
from collections.abc import Callable, Collection, Hashable, Iterable, Sequence
from dataclasses import replace
from functools import cache, cached_property
from typing import NamedTuple

import numpy as np

from coflab.arrays import Observations, QuickResults
from coflab.db.rows import Tier
from coflab.domain.conditions import NEUTRAL_PH, Conditions
from coflab.domain.properties import unit_key
from coflab.domain.records import Measurement, Record
from coflab.domain.spelling import is_doi
from coflab.loop.state.quick_tests import quick_values
from coflab.loop.state.snapshot import Snapshot
from coflab.loop.training.condition_coverage import setup_of
from coflab.model_summary import Memo
from coflab.pool.encoding import Encoding
from coflab.surrogate.readiness import enough_to_predict

LOADING_STEP, PH_STEP = 1.5, 2.0  # The width of a class of loadings, as a factor, and of pH values.
POOL_SAMPLE = 400  # Candidates that show how quick values would be spread over the whole pool.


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
        return record.sample.source or f"this lab at {setup_of(record.conditions)}"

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


class Origin(NamedTuple):
    """What an outside value may owe to where it was measured. Like loadings and pH values share a class."""

    paper: str | None = None
    light: str | None = None
    loading: int | None = None
    ph: int | None = None
    water: str | None = None
    other: str | None = None


OURS = Origin()


def _paper(record: Record) -> str:
    """Return the DOI, or else the citation with its table, since every review has its own "[12]"."""
    citation = record.sample.doi
    if citation and not is_doi(citation):
        return f"{record.sample.source} {citation}"
    return citation


def _origin(record: Record) -> Origin:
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
    return Origin(
        paper=_paper(record).casefold() or None,
        light=light or None,
        loading=loading,
        ph=ph,
        water=conditions.water,
        other=conditions.other,
    )


def _sources(snapshot: Snapshot, records: list[Measurement]) -> np.ndarray:
    """Number each outside table, and each other pH, light or loading used in this lab. The standard is 0."""
    setups = [setup_of(snapshot.standard)]

    @cache
    def setup(stated: Conditions) -> Conditions:
        conditions = setup_of(stated)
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
