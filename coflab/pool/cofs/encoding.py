"""The arrays for COFs: the library's pairs, and other labs' structures beside them."""

from collections.abc import Hashable, Sequence
from dataclasses import replace
from functools import cache, cached_property

import numpy as np
from scipy.sparse import vstack

from coflab.acquisition import availability
from coflab.arrays import Cuts, Rows
from coflab.chem.bands import BandData, BandModel, fit_bands, verdicts
from coflab.chem.features.cofs import PROPERTY_NAMES, CofFeatures
from coflab.chem.frameworks import condense
from coflab.chem.linking.nets import net_precedent
from coflab.chem.trends import FAVOURED, POLAR_CORE, trend
from coflab.conditions import Conditions
from coflab.db.records import BANDS, Sample
from coflab.db.rows import Monomer
from coflab.pool.chemistry import BandAccount, ByBand, Chemistry, Couple, Stoichiometry
from coflab.pool.cofs.band_data import RecordedBands
from coflab.pool.cofs.condition_columns import ConditionColumns
from coflab.pool.cofs.library import CofPool, linkage_of, net_of
from coflab.pool.encoding import Encoding, Known, Trend

BAND_NAMES = ("CB", "VB", "band gap")
UNIT = -1  # In a pair's first place: the second is then the index of a repeat unit that has no monomers.
MEASURED_ERROR = 0.1  # V: what we allow for a Mott–Schottky or Tauc reading.
CHUNK = 100_000  # Pairs encoded at a time, to bound memory.

Pair = tuple[int, int]


class CofEncoding(Encoding):
    properties = ("logp_per_atom", "charge_disparity", *BANDS)
    trends = (
        Trend("charge_disparity", "charge disparity (e)", 1, "high charge disparity", "charge disparity"),
        Trend("logp_per_atom", "MolLogP per heavy atom", -1, "low logP", "MolLogP"),
    )

    def __init__(self, pool: CofPool, known: Known) -> None:
        self.pool, self._standard, self._band_records = pool, known.standard, known.bands
        amines, aldehydes = ({m.key: m.smiles for m in role} for role in (pool.amines, pool.aldehydes))
        units: dict[str, str] = {}
        recorded = [one.sample for one in [*known.measurements, *known.bands]]
        for sample in recorded + [one for one, _ in known.asked]:
            if sample.unit:
                units.setdefault(sample.structure, sample.unit)
            elif sample.structure:
                amine_key, aldehyde_key = sample.structure.split()
                amines.setdefault(amine_key, sample.amine)
                aldehydes.setdefault(aldehyde_key, sample.aldehyde)
        self._index = {key: i for keys in (amines, aldehydes, units) for i, key in enumerate(keys)}
        self.features = CofFeatures(
            list(amines.values()), list(aldehydes.values()), list(units.values()), known.track
        )
        self._columns = ConditionColumns(
            [known.standard, *(one for _, one in known.asked)], (r.conditions for r in known.measurements)
        )
        self.space = replace(
            self.features.space,
            property_names=(*PROPERTY_NAMES, *BAND_NAMES),
            condition_names=self._columns.names,
        )
        self._pair = cache(self._locate)
        self._recorded = RecordedBands(known.bands, known.standard, self._pair)

    def rows(self, numbers: np.ndarray) -> Rows:
        standard = self._columns([self._standard])
        return self._rows(self.pool.positions(numbers), np.repeat(standard, len(numbers), axis=0))

    def sample_rows(self, samples: Sequence[Sample], conditions: Sequence[Conditions]) -> Rows:
        return self._rows(self._pairs(samples), self._columns(conditions))

    def monomer_rows(self, numbers: np.ndarray) -> Rows:
        amines, aldehydes = self.pool.positions(numbers).T
        first, nothing = np.zeros_like(amines), np.empty((len(numbers), 0))
        parts = [self.features.parts(amines, first)[:, 0], self.features.parts(first, aldehydes)[:, 1]]
        return Rows(np.column_stack(parts), nothing, nothing)

    def structure(self, sample: Sample) -> Hashable:
        return self._pair(sample)

    def cuts(self, samples: Sequence[Sample]) -> Cuts:
        pairs, codes = self._pairs(samples), np.arange(len(samples))
        whole = pairs[:, 0] == UNIT
        found = []
        if not whole.all():
            found.append(self.features.cuts(pairs[~whole, 0], pairs[~whole, 1], codes[~whole]))
        if whole.any():
            found.append(self.features.unit_cuts(pairs[whole, 1], codes[whole]))
        fragments = vstack([one.fragments for one in found], format="csr")
        return Cuts(fragments, np.concatenate([one.candidate for one in found]))

    @cached_property
    def band_model(self) -> BandModel:
        records = self._band_records
        if not records:
            return fit_bands(None)
        pairs = self._pairs([record.sample for record in records])
        cb, vb, gap = (np.array([getattr(record, band) for record in records], dtype=float) for band in BANDS)
        shifts = np.array([self._recorded.shift_of(record) for record in records])
        computed = np.array([record.computed for record in records], dtype=bool)
        group = np.unique(pairs, axis=0, return_inverse=True)[1].ravel()
        return fit_bands(BandData(self._band_inputs(pairs), cb + shifts, vb + shifts, gap, computed, group))

    @property
    def band_scale(self) -> str:
        return self.band_model.scale

    def chemistry(self, sample: Sample) -> Chemistry:
        """A structure's own edges are as they were measured, and estimates are at the common pH."""
        recorded, model, pair = self._recorded, self.band_model, self._pair(sample)
        known, at = recorded.known.get(pair, ({}, recorded.common))
        levels = ByBand(*_completed(known, *model.estimate(self._band_inputs(np.array([pair])))[0].tolist()))
        unknown = "derived" if len(known) > 1 else "estimated"
        origins = {band: recorded.sources[band] if band in known else unknown for band in BANDS}
        stated = zip(origins.values(), model.errors, strict=True)
        errors = tuple(error if origin == "estimated" else MEASURED_ERROR for origin, error in stated)
        judged = verdicts(levels.cb, levels.vb, errors, model.scale, at.ph)
        couples = [Couple(one.name, one.potential, one.band, one.verdict) for one in judged]
        bands = BandAccount(origins, ByBand(*errors), model.scale, model.method, at.ph, at.assumed, couples)
        rows = self.sample_rows([sample], [self._standard])
        log_p, disparity = (self.column(rows, key).item() for key in ("logp_per_atom", "charge_disparity"))
        if sample.unit:
            return Chemistry(sample.unit, None, log_p, disparity, levels, bands)
        made = condense(*(str(part.value) for part in self.pool.subject(sample).components))
        counts = Stoichiometry(made.linkage, made.net, made.formula, made.mass, (made.amines, made.aldehydes))
        return Chemistry(made.repeat_unit, counts, log_p, disparity, levels, bands)

    def feasibility(self, numbers: np.ndarray) -> np.ndarray:
        precedent = self.pool.by_geometry(lambda *pair: net_precedent(net_of(*pair)), numbers)
        return availability.condensation(precedent, self.trait("nucleophilicity", numbers)[:, 0])

    def ease(self) -> np.ndarray:
        scores = [
            self.features.traits(role)["sa_score"][: len(some)] for role, some in self.pool.by_role.items()
        ]
        return availability.estimated_ease(np.concatenate(scores), [m.usage for m in self.pool.monomers])

    def promise(self, numbers: np.ndarray, rows: Rows) -> np.ndarray:
        slots = zip(self.pool.by_role, self.pool.positions(numbers).T, strict=True)
        favoured = np.column_stack(
            [np.isin(self.features.families(role), FAVOURED[role])[at] for role, at in slots]
        )
        polarity = self.column(rows, "charge_disparity"), self.column(rows, "logp_per_atom")
        return trend(
            *polarity, self.trait("donor", numbers), favoured, self.pool.by_geometry(linkage_of, numbers)
        )

    def trait(self, name: str, numbers: np.ndarray) -> np.ndarray:
        slots = zip(self.pool.by_role, self.pool.positions(numbers).T, strict=True)
        return np.column_stack([self.features.traits(role)[name][at] for role, at in slots])

    def family(self, monomer: Monomer) -> str:
        return self.features.families(monomer.role)[monomer.position]

    def pairing(self, number: int) -> str:
        (donor,) = self.trait("donor", np.array([number]))
        if max(donor) < POLAR_CORE or min(donor) > -POLAR_CORE:
            return ""
        cores = [self.features.cores(m.role)[m.position] for m in self.pool.made_of(number)]
        giver, taker = cores if donor[0] > 0 else reversed(cores)
        return f"donor–acceptor pair ({giver} → {taker})"

    def _rows(self, pairs: np.ndarray, conditions: np.ndarray) -> Rows:
        parts, properties = self._parts(pairs), np.empty((len(pairs), len(self.space.property_names)))
        for start in range(0, len(pairs), CHUNK):
            chunk = slice(start, start + CHUNK)
            properties[chunk] = np.hstack([self.features.properties(parts[chunk]), self._bands(pairs[chunk])])
        return Rows(parts, properties, conditions)

    def _parts(self, pairs: np.ndarray) -> np.ndarray:
        parts, whole = np.empty(pairs.shape, dtype=int), pairs[:, 0] == UNIT
        parts[whole] = self.features.unit_parts(pairs[whole, 1])
        parts[~whole] = self.features.parts(*pairs[~whole].T)
        return parts

    def _bands(self, pairs: np.ndarray) -> np.ndarray:
        bands = self.band_model.estimate(self._band_inputs(pairs))
        if recorded := self._recorded.known:
            stride = len(self._index)
            for row in np.flatnonzero(np.isin(pairs @ [stride, 1], np.array(list(recorded)) @ [stride, 1])):
                known, at = recorded[pairs[row, 0], pairs[row, 1]]
                bands[row] = _completed(known, *bands[row])
                bands[row, :2] += self._recorded.shift(at)
        return bands

    def _band_inputs(self, pairs: np.ndarray) -> np.ndarray:
        return self.features.band_inputs(self._parts(pairs))

    def _pairs(self, samples: Sequence[Sample]) -> np.ndarray:
        return np.array([self._pair(sample) for sample in samples], dtype=int).reshape(-1, 2)

    def _locate(self, sample: Sample) -> Pair:
        if sample.unit:
            return UNIT, self._index[sample.structure]
        keys = sample.structure.split() or [m.key for m in self.pool.made_of(sample.candidate or 0)]
        return self._index[keys[0]], self._index[keys[1]]


def _completed(known: dict[str, float], cb: float, vb: float, gap: float) -> tuple[float, float, float]:
    """Known values take precedence over the estimates, and one known edge carries the other with it."""
    gap = known.get("gap", gap)
    if "cb" in known or "vb" in known:
        cb = known["cb"] if "cb" in known else known["vb"] - gap
        vb = known.get("vb", cb + gap)
    return cb, vb, known.get("gap", vb - cb)
