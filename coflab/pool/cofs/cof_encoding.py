"""The arrays for COFs: the library's, and other labs' structures beside them.

Start at `CofEncoding`. It maps COFs to rows of features with `_Parts`, takes measured band edges from
`_RecordedBands`, and encodes assay conditions with `ConditionColumns`.
"""

from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Hashable, Iterable, Sequence
from dataclasses import replace
from functools import cache, cached_property
from itertools import chain
from statistics import fmean
from typing import NamedTuple
from weakref import WeakKeyDictionary

import numpy as np

from coflab.acquisition import feasibility
from coflab.arguments import Track
from coflab.arrays import Component, Cuts, Rows
from coflab.cache import Arrays
from coflab.chem.bands import NERNST_SLOPE, BandData, BandModel, fit_bands, unlike_training, verdicts
from coflab.chem.feature_cache import for_all
from coflab.chem.features.cof_features import PROPERTY_NAMES, CofFeatures
from coflab.chem.features.fragments import SIDES, Piece
from coflab.chem.linkages import DRAWN, IMINE, LINKAGES, ROUTES, UNIT, net_of, net_precedent, sides
from coflab.chem.trends import POLAR_CORE, absorption, favoured_place, trend
from coflab.db.rows import Block, Monomer
from coflab.domain.conditions import NEUTRAL_PH, NO_AGENT, NO_COCATALYST, Conditions
from coflab.domain.records import BANDS, BandEdges, Sample
from coflab.pool.cofs.library import CofLibrary, framework_of, linkage_of
from coflab.pool.encoding import (
    NONE_MADE,
    BandAccount,
    ByBand,
    Chemistry,
    Couple,
    Encoding,
    Known,
    Stoichiometry,
    Trend,
)

BAND_NAMES = ("CB", "VB", "band gap")
MEASURED_ERROR = 0.1  # V: what we allow for a Mott–Schottky or Tauc reading.
DRAWN_PRECEDENT = 0.7  # Its net is unknown to us, but not to the chemist who drew it.
CHUNK = 100_000  # Pairs encoded at a time, to bound memory.
MOST_AUGMENTED = 1000  # Structures. With more, their cuts take long and teach the networks nothing.
TRENDS = (
    Trend("charge_disparity", "charge disparity (e)", 1, "high charge disparity", "charge disparity"),
    Trend("logp_per_atom", "MolLogP per heavy atom", -1, "low logP", "MolLogP"),
)

EDGES = ("cb", "vb")

# For `ConditionColumns`.
NAMED = 12  # The commonest agents and cocatalysts get a column each; the rest share one.
OTHER_AGENT = "another agent"
OTHER_COCATALYST = "another cocatalyst"
HEAVY_LOADING = 10.0  # wt%. Like the other columns, that of the cocatalyst then runs from 0 to about 1.


class _EdgePh(NamedTuple):
    """The pH at which edges hold. It is `assumed` if their measurement stated none."""

    ph: float
    assumed: bool


class _KnownBands(NamedTuple):
    """One structure's recorded bands, by their names in `BANDS`."""

    values: dict[str, float]
    at: _EdgePh


class _Features(NamedTuple):
    """A pool's features, with the parts of its mixtures by their numbers."""

    inputs: object  # The molecules and the routes that they cover.
    features: CofFeatures
    blends: dict[int, tuple[int, int]]


# A new result seldom brings a new molecule, so the next encoding of a pool mostly has the same features.
_LATEST_FEATURES: WeakKeyDictionary[CofLibrary, _Features] = WeakKeyDictionary()


class CofEncoding(Encoding):
    """Encodes a COF as the features of its two sides, its descriptors and bands, and its conditions."""

    properties = ("logp_per_atom", "charge_disparity", *BANDS)

    def __init__(self, pool: CofLibrary, known: Known) -> None:
        self.pool = pool
        self._standard = known.standard
        self._band_records = known.bands
        self._track = known.track
        if pool.problem.reaction.has_trends:
            self.trends = TRENDS
        recorded = [record.sample for record in [*known.measurements, *known.bands]]
        self._parts = _Parts(
            pool, recorded + [sample for sample, _ in known.asked], known.routes, known.track
        )
        self.features = self._parts.features
        self._columns = ConditionColumns(
            [known.standard, *(conditions for _, conditions in known.asked)],
            (r.conditions for r in known.measurements),
        )
        # Linkages share their cores' fragments and descriptors. This lets each have a level of its own too.
        components = self.features.space.components
        if self._parts.is_varied:
            components += (Component("linkage", np.eye(len(self._parts.routes)), None),)
        self.space = replace(
            self.features.space,
            components=components,
            property_names=(*PROPERTY_NAMES, *BAND_NAMES),
            condition_names=self._columns.names,
        )
        self._recorded = _RecordedBands(known.bands, known.standard, self._parts.of_sample)

    def rows(self, numbers: np.ndarray) -> Rows:
        """Return the rows of these COFs under the standard conditions."""
        standard = self._columns([self._standard])
        return self._rows(self._parts.of_numbers(numbers), np.repeat(standard, len(numbers), axis=0))

    def sample_rows(self, samples: Sequence[Sample], conditions: Sequence[Conditions]) -> Rows:
        """Return the rows of these samples, each under its own conditions."""
        return self._rows(self._parts.of_samples(samples), self._columns(conditions))

    def monomer_rows(self, numbers: np.ndarray) -> Rows:
        """Return rows in which a monomer is the same part whatever its partner."""
        nothing = np.empty((len(numbers), 0))
        return Rows(self._parts.of_numbers(numbers, partnered=False), nothing, nothing)

    def structure(self, sample: Sample) -> Hashable:
        """Return the sample's parts, which are the same whoever made the COF."""
        return self._parts.of_sample(sample)

    def cuts(self, samples: Sequence[Sample]) -> Cuts | None:
        """Return the capped cuts of each sample's repeat unit, unless the samples are very many."""
        if len(samples) > MOST_AUGMENTED:
            return None
        return self.features.cuts_of(self._parts.of_samples(samples)[:, :2])

    @cached_property
    def band_model(self) -> BandModel:
        """The model of band edges, fitted to the recorded bands too if there are any."""
        records = self._band_records
        if not records:
            return fit_bands(None)
        parts = self._parts.of_samples([record.sample for record in records])
        cb, vb, gap = (np.array([getattr(record, band) for record in records], dtype=float) for band in BANDS)
        shifts = np.array([self._recorded.shift_of(record) for record in records])
        computed = np.array([record.computed for record in records], dtype=bool)
        group = np.unique(parts, axis=0, return_inverse=True)[1].ravel()
        return fit_bands(BandData(self._band_inputs(parts), cb + shifts, vb + shifts, gap, computed, group))

    @property
    def band_scale(self) -> str:
        """The scale of the band model's estimates."""
        return self.band_model.scale

    def chemistry(self, sample: Sample) -> Chemistry:
        """Describe a COF. Its own edges are given as measured, and estimates are at the common pH."""
        from coflab.chem.frameworks import condense, drawn

        recorded = self._recorded
        model = self.band_model
        parts = self._parts.of_sample(sample)
        known, at = recorded.known.get(parts, ({}, recorded.common))
        inputs = self._band_inputs(np.array([parts]))
        levels = ByBand(*_completed(known, *model.estimate(inputs)[0].tolist()))
        origins = {band: self._origin(band, known) for band in BANDS}
        is_estimated = [origin == "estimated" for origin in origins.values()]
        errors = tuple(np.where(is_estimated, model.errors, MEASURED_ERROR).tolist())
        judged = verdicts(levels.cb, levels.vb, errors, model.scale, at.ph, self.pool.problem.reaction)
        couples = [Couple(couple.name, couple.potential, couple.band, couple.verdict) for couple in judged]
        if sample.candidate:
            made = framework_of(self.pool.spec(sample.candidate))
        elif sample.unit:
            made = drawn(sample.unit)
        else:
            made = condense(sample.amine, sample.aldehyde)
        outside = []
        if any(is_estimated):
            outside = self._unlike_training(sample, made.linkage, inputs[0])
        rows = self.sample_rows([sample], [self._standard])
        log_p, disparity = (self.column(rows, key).item() for key in ("logp_per_atom", "charge_disparity"))
        stoichiometry = Stoichiometry(
            linkage=made.linkage, net=made.net, formula=made.formula, mass=made.mass, ratio=made.amounts
        )
        bands = BandAccount(
            origin=origins,
            error=ByBand(*errors),
            scale=model.scale,
            method=model.method,
            ph=at.ph,
            ph_assumed=at.assumed,
            couples=couples,
            outside_training=outside,
        )
        return Chemistry(
            repeat_unit=made.repeat_unit,
            stoichiometry=stoichiometry,
            logp_per_atom=log_p,
            charge_disparity=disparity,
            levels=levels,
            bands=bands,
        )

    def _origin(self, band: str, known: dict[str, float]) -> str:
        """Say where a band's value comes from, for a COF whose recorded bands are `known`."""
        if band in known:
            return self._recorded.sources[band]
        if len(known) > 1:  # Any two of the CB, the VB and the gap fix the third.
            return "derived"
        return "estimated"

    def feasibility(self, numbers: np.ndarray, made: np.ndarray = NONE_MADE) -> np.ndarray:
        """Return (n,) the chance that each COF forms, from its net's precedent and its weakest amine.

        An amine that has linked in this lab is not weak. If that was in a β-ketoenamine, it counts only for
        those.
        """
        is_ketoenamine = self.pool.by_geometry(_is_ketoenamine, numbers)
        ends = self._ends(numbers)
        linked, linked_otherwise = np.zeros((2, len(self.pool.monomers)), dtype=bool)
        linked[self._ends(made)] = True
        linked_otherwise[self._ends(made[~self.pool.by_geometry(_is_ketoenamine, made)])] = True
        is_proven = linked_otherwise[ends] | (linked[ends] & is_ketoenamine[:, None])
        weakest = np.where(is_proven, 1.0, self.trait("nucleophilicity", numbers)).min(axis=1)
        return feasibility.condensation(self.pool.by_geometry(_precedent, numbers), weakest, is_ketoenamine)

    def ease(self) -> np.ndarray:
        """Return (m,) an estimate from each monomer's synthetic accessibility and how commonly it is used."""
        return feasibility.estimated_ease(self._traits["sa_score"], [m.usage for m in self.pool.monomers])

    def promise(self, numbers: np.ndarray, rows: Rows) -> np.ndarray:
        """Return (n,) a prior score from the paper's trends, or from the gap for another reaction."""
        if not self.trends:
            return absorption(self.column(rows, "gap"))
        favoured = self.favoured_families(numbers) >= 0
        polarity = self.column(rows, "charge_disparity"), self.column(rows, "logp_per_atom")
        return trend(
            *polarity, self.trait("donor", numbers), favoured, self.pool.by_geometry(linkage_of, numbers)
        )

    def favoured_families(self, numbers: np.ndarray) -> np.ndarray:
        """Return (n, 2) the place of each monomer's family among the favoured ones, or -1."""
        if not self.trends:
            return super().favoured_families(numbers)
        families, which = np.unique(self._traits["family"], return_inverse=True)
        places = [np.array([favoured_place(side, family) for family in families])[which] for side in SIDES]
        return np.column_stack(
            [of_side[ends] for of_side, ends in zip(places, self._ends(numbers).T, strict=True)]
        )

    def trait(self, name: str, numbers: np.ndarray) -> np.ndarray:
        """Return (n, 2) a trait of each COF's first and last monomers."""
        return self._traits[name][self._ends(numbers)]

    def family(self, monomer: Monomer) -> str:
        """Return the chemical family of a monomer's core."""
        return str(self._traits["family"][self.pool.index_of(monomer)])

    def pairing(self, number: int) -> str:
        """Describe a donor–acceptor pair, or return a blank for any other COF."""
        donor, core = self._traits["donor"], self._traits["core"]
        ends = self._ends(np.array([number]))[0]
        acceptor_end, donor_end = sorted(ends, key=lambda monomer: donor[monomer])
        if not self.trends or donor[donor_end] < POLAR_CORE or donor[acceptor_end] > -POLAR_CORE:
            return ""
        return f"donor–acceptor pair ({core[donor_end]} → {core[acceptor_end]})"

    @cached_property
    def _traits(self) -> Arrays:
        """Each field of `Traits`, as an (m,) array over the pool's monomers."""
        key = (f"{monomer.role} {monomer.smiles}" for monomer in self.pool.monomers)
        return for_all("library-traits", key, self._work_out_traits)

    def _work_out_traits(self) -> Arrays:
        from coflab.chem.features.monomer_traits import Traits, stored_traits

        traits = []
        for role, monomers in self.pool.by_role.items():
            traits += stored_traits(role, [monomer.smiles for monomer in monomers], self._track)
        return {name: np.array([getattr(entry, name) for entry in traits]) for name in Traits._fields}

    def _ends(self, numbers: np.ndarray) -> np.ndarray:
        """Return (n, 2) the indices of each candidate's first monomer and its last."""
        return self.pool.indices(numbers)[:, [0, -1]]

    def _unlike_training(self, sample: Sample, linkage: str, inputs: np.ndarray) -> list[str]:
        given = [record.sample for record in self._band_records]
        reasons = unlike_training(inputs, self._band_inputs(self._parts.of_samples(given)))
        if self._parts.route_of(sample) not in {IMINE, *map(self._parts.route_of, given)} - {DRAWN}:
            if linkage == DRAWN:
                what = "drawn repeat unit"
            else:
                what = f"{linkage} COF"
            reasons.insert(0, f"they were fitted to imines and their kin, and to no {what}")
        return reasons

    def _rows(self, parts: np.ndarray, conditions: np.ndarray) -> Rows:
        properties = np.empty((len(parts), len(self.space.property_names)))
        for start in range(0, len(parts), CHUNK):
            chunk = parts[start : start + CHUNK]
            polarity, inputs = self.features.properties_and_band_inputs(chunk[:, :2])
            properties[start : start + CHUNK] = np.hstack([polarity, self._bands(chunk, inputs)])
        return Rows(parts, properties, conditions)

    def _bands(self, parts: np.ndarray, inputs: np.ndarray) -> np.ndarray:
        bands = self.band_model.estimate(inputs)
        if recorded := self._recorded.known:
            # Both parts are packed into one integer, so that NumPy can find the recorded COFs quickly.
            codes = [table[:, 0] << 32 | table[:, 1] for table in (parts, np.array(list(recorded)))]
            for row in np.flatnonzero(np.isin(*codes)):
                known, at = recorded[tuple(parts[row].tolist())]
                bands[row] = _completed(known, *bands[row])
                bands[row, :2] += self._recorded.shift(at)
        return bands

    def _band_inputs(self, parts: np.ndarray) -> np.ndarray:
        return self.features.band_inputs(parts[:, :2])


def _precedent(route: str, monomers: Sequence[Monomer]) -> float:
    if route == DRAWN:
        return DRAWN_PRECEDENT
    return net_precedent(net_of(route, monomers)) * LINKAGES[route].precedent


def _is_ketoenamine(route: str, monomers: Sequence[Monomer]) -> bool:
    return linkage_of(route, monomers) == "β-ketoenamine"


def _completed(known: dict[str, float], cb: float, vb: float, gap: float) -> tuple[float, float, float]:
    """Return the CB, VB and gap. Known values replace estimates, and one known edge moves the other."""
    gap = known.get("gap", gap)
    if "cb" in known:
        cb = known["cb"]
        vb = known.get("vb", cb + gap)
    elif "vb" in known:
        vb = known["vb"]
        cb = vb - gap
    return cb, vb, known.get("gap", vb - cb)


class _Parts:
    """Maps COFs and samples to their parts, which are rows of the two sides' features.

    Only the `routes` in play are covered, so a campaign of imines pays nothing for other linkages.
    """

    def __init__(
        self, pool: CofLibrary, samples: Sequence[Sample], asked: Collection[str], track: Track
    ) -> None:
        self._pool = pool
        samples = list(dict.fromkeys(samples))
        numbers = np.array([entry.candidate for entry in samples if entry.candidate], dtype=int)
        in_play = {*asked, *pool.routes(numbers).tolist()}
        self.routes = [route for route in [*ROUTES, DRAWN] if route in in_play or route in (IMINE, DRAWN)]
        self.is_varied = len(self.routes) > 2
        amines, aldehydes, units = (
            {entry.key: entry.smiles for entry in pool.by_role.get(role, ())} for role in (*SIDES, UNIT)
        )
        for sample in (entry for entry in samples if not entry.candidate):
            if sample.unit:
                units.setdefault(sample.structure, sample.unit)
            elif sample.structure:
                amine_key, aldehyde_key = sample.structure.split()
                amines.setdefault(amine_key, sample.amine)
                aldehydes.setdefault(aldehyde_key, sample.aldehyde)
        self._index = [{key: row for row, key in enumerate(keys)} for keys in (amines, aldehydes, units)]
        blocks = [block for block in pool.blocks.blocks if block.route in self.routes]
        pieces = _pieces_by_monomer(pool, blocks)
        listed = list(dict.fromkeys(piece for own_pieces in pieces.values() for piece in own_pieces))
        covered = [*amines.values()], [*aldehydes.values()], [*units.values()]
        latest = _LATEST_FEATURES.get(pool)
        if latest is None or latest.inputs != (covered, self.routes):
            latest = _Features((covered, self.routes), CofFeatures(*covered, track, listed), blends={})
        self.features, self._blends = latest.features, latest.blends
        self._positions = np.array([entry.position for entry in pool.monomers])
        self._rows = {route: np.full((len(pool.monomers), 2), -1) for route in self.routes}
        for (route, index), own_pieces in pieces.items():
            for piece in own_pieces:
                self._rows[route][index, piece.side] = self.features.piece_parts[piece]
        for block in blocks:
            if block.ratio and block.first not in self._blends:
                self._blends[block.first] = self._blend(block.first)
        _LATEST_FEATURES[pool] = latest  # Only once it is complete, since the pages' threads share it.
        self._of_number = dict(
            zip(numbers.tolist(), map(tuple, self.of_numbers(numbers).tolist()), strict=True)
        )
        self.of_sample = cache(self._of_sample)

    def of_numbers(self, numbers: np.ndarray, *, partnered: bool = True) -> np.ndarray:
        """Return (n, 2 or 3) parts. Unless `partnered`, a monomer has one row whatever it is linked to."""
        codes = self._pool.by_block(lambda block: [*self.routes, block.route].index(block.route), numbers)
        assert codes.max(initial=0) < len(self.routes), "this linkage was not asked for"
        ends = self._pool.indices(numbers)[:, [0, -1]]
        parts = np.empty((len(numbers), 2), dtype=int)
        for code in np.flatnonzero(np.bincount(codes)).tolist():
            parts[codes == code] = self._of_ends(self.routes[code], ends[codes == code], partnered=partnered)
        for row in np.flatnonzero(np.isin(numbers, list(self._blends))):
            parts[row] = self._blends[numbers[row]]
        if self.is_varied:
            return np.column_stack([parts, codes])
        return parts

    def of_samples(self, samples: Sequence[Sample]) -> np.ndarray:
        """Return (n, 2 or 3) parts. The third is the route, where there is more than the imine."""
        width = 3 if self.is_varied else 2
        return np.array([*map(self.of_sample, samples)], dtype=int).reshape(-1, width)

    def route_of(self, sample: Sample) -> str:
        """Return a sample's route. One from outside the library is an imine or a drawn unit."""
        if sample.candidate:
            return self._pool.blocks.of(sample.candidate).route
        if sample.unit:
            return DRAWN
        return IMINE

    def _of_sample(self, sample: Sample) -> tuple[int, ...]:
        if sample.candidate:
            found = self._of_number.get(sample.candidate)
            return found or tuple(self.of_numbers(np.array([sample.candidate]))[0].tolist())
        if sample.unit:
            parts = self.features.unit_parts(np.array([self._index[2][sample.structure]]))
        else:
            amines, aldehydes, _ = self._index
            amine, aldehyde = sample.structure.split()
            parts = self.features.parts(np.array([amines[amine]]), np.array([aldehydes[aldehyde]]))
        if self.is_varied:
            return (*parts[0].tolist(), self.routes.index(self.route_of(sample)))
        return tuple(parts[0].tolist())

    def _of_ends(self, route: str, ends: np.ndarray, *, partnered: bool = True) -> np.ndarray:
        """Return (n, 2) parts for the (n, 2) monomers `ends`, which link by this route."""
        first, last = self._positions[ends].T
        if route == DRAWN:
            return self.features.unit_parts(first)
        if route != IMINE:
            return self._rows[route][ends, [0, 1]]
        if partnered:
            return self.features.parts(first, last)
        any_partner = np.zeros_like(first)
        return np.column_stack(
            [self.features.parts(first, any_partner)[:, 0], self.features.parts(any_partner, last)[:, 1]]
        )

    def _blend(self, number: int) -> tuple[int, int]:
        """Return a mixture's parts: a blend of its pairs, each weighted by its share of the links."""
        route, monomers, ratio, _ = self._pool.spec(number)
        roles = [monomer.role for monomer in monomers]
        indices = [*map(self._pool.index_of, monomers)]
        mixed = [i for i, role in enumerate(roles) if roles.count(role) > 1]
        other = [i for i in range(len(roles)) if i not in mixed]
        ends = np.array([[indices[end] for end in sorted([i, *(other or [i])])] for i in mixed])
        links = np.array([monomers[i].groups * ratio[i] for i in mixed])
        return self.features.blend(self._of_ends(route, ends), links / links.sum())


def _pieces_by_monomer(pool: CofLibrary, blocks: Sequence[Block]) -> dict[tuple[str, int], list[Piece]]:
    """Return the pieces for each route and index of a monomer. Imines and drawn units need none."""
    pieces = {}
    for block in blocks:
        if block.route in (IMINE, DRAWN):
            continue
        for id in chain(*block.choices):
            index = pool.blocks.index[id]
            pieces[block.route, index] = _pieces(block.route, pool.monomers[index])
    return pieces


def _pieces(route: str, monomer: Monomer) -> list[Piece]:
    if len(sides(route)) == 1:
        return [Piece(route, 0, ""), Piece(route, 1, monomer.smiles)]
    return [Piece(route, sides(route).index(monomer.role), monomer.smiles)]


class _RecordedBands:
    """The recorded bands of each structure. The models see every edge at one pH, which is `common`."""

    def __init__(
        self, records: Sequence[BandEdges], standard: Conditions, structure: Callable[[Sample], Hashable]
    ) -> None:
        self._unstated = _EdgePh(NEUTRAL_PH, assumed=True)
        if standard.ph is not None:
            self._unstated = _EdgePh(standard.ph, assumed=True)
        measured = [record for record in records if not record.computed]
        uses = Counter(self._ph_of(record) for record in measured if _has_edge(record))
        self.common = min(uses, key=lambda at: (-uses[at], self._distance(at)), default=self._unstated)
        # Which given values are on the scale of each feature. DFT's count only until any is measured.
        self.sources = dict.fromkeys(BANDS, "computed")
        if any(map(_has_edge, measured)):
            self.sources |= dict.fromkeys(EDGES, "measured")
        if any(map(_gives_gap, measured)):
            self.sources["gap"] = "measured"
        grouped = defaultdict(list)
        for record in records:
            grouped[structure(record.sample)].append(record)
        self.known = {key: known for key, group in grouped.items() if (known := self._known(group)).values}

    def shift(self, at: _EdgePh) -> float:
        """Return what an edge measured `at` one pH gains at the common pH, if it is fixed against RHE."""
        return NERNST_SLOPE * (at.ph - self.common.ph)

    def shift_of(self, record: BandEdges) -> float:
        """Return the `shift` for the pH at which a record was measured."""
        return self.shift(self._ph_of(record))

    def _known(self, records: list[BandEdges]) -> _KnownBands:
        """Average one structure's bands, preferring this lab's values and the pH nearest the assay's."""
        given = {}
        for band, source in self.sources.items():
            on_scale = [record for record in records if record.computed == (source == "computed")]
            given[band] = _own_first([record for record in on_scale if getattr(record, band) is not None])
        with_edges = _own_first([record for band in EDGES for record in given[band]])
        at = min(map(self._ph_of, with_edges), key=self._distance, default=self.common)
        for band in EDGES:
            given[band] = [record for record in given[band] if self._ph_of(record).ph == at.ph]
        means = {
            band: fmean(getattr(record, band) for record in given[band]) for band in given if given[band]
        }
        return _KnownBands(values=means, at=at)

    def _ph_of(self, record: BandEdges) -> _EdgePh:
        ph = record.conditions.ph
        if record.computed:
            return self.common
        if ph is None:
            return self._unstated
        return _EdgePh(ph, assumed=False)

    def _distance(self, at: _EdgePh) -> tuple[bool, float, float]:
        """Return a key that sorts a stated pH before an assumed one, and then by nearness to the assay's."""
        return at.assumed, abs(at.ph - self._unstated.ph), at.ph


def _has_edge(record: BandEdges) -> bool:
    return record.cb is not None or record.vb is not None


def _gives_gap(record: BandEdges) -> bool:
    return record.gap is not None or (record.cb is not None and record.vb is not None)


def _own_first(records: list[BandEdges]) -> list[BandEdges]:
    """Return this lab's own records, or all of them if it has none."""
    return [record for record in records if not record.sample.source] or records


class ConditionColumns:
    """The agent (one-hot), its fraction and the O2 fraction, with NaN where another lab did not say.

    A molarity, CO2 and a cocatalyst have columns only where some conditions have them.
    """

    def __init__(self, expected: Iterable[Conditions], seen: Iterable[Conditions]) -> None:
        expected = list(expected)
        counts = Counter(seen)
        every = [*expected, *counts]
        self._agents = _one_hot_columns("agent", expected, counts, OTHER_AGENT)
        self._cocatalysts = _one_hot_columns("cocatalyst", expected, counts, OTHER_COCATALYST)
        # An unstated cocatalyst is taken as none. But if the standard conditions have one, only another lab
        # would leave it unstated, and that lab may well have used one too.
        self._unstated_cocatalyst: str | None = NO_COCATALYST
        if expected and expected[0].cocatalyst in self._cocatalysts:
            self._unstated_cocatalyst = None
        optional = {
            "agent molarity": any(conditions.agent_molarity for conditions in every),
            "CO2 fraction": any(conditions.co2_fraction for conditions in every),
            "cocatalyst loading": any(conditions.cocatalyst_wt for conditions in every),
        }
        self._optional = [name for name, is_used in optional.items() if is_used]
        cocatalysts = map(_cocatalyst_column, self._cocatalysts)
        self.names = (*self._agents, "agent fraction", "O2 fraction", *cocatalysts, *self._optional)
        self._row = cache(self._encode)

    def __call__(self, conditions: Sequence[Conditions]) -> np.ndarray:
        """Return the (n, len(names)) columns for these conditions."""
        rows = [self._row(setting) for setting in conditions]
        return np.array(rows, dtype=float).reshape(-1, len(self.names))

    def _encode(self, conditions: Conditions) -> list[float | None]:
        """Return one row, with None for whatever was not stated."""
        # An agent is given as a fraction or as a molarity, and the other column is then zero.
        fraction, molarity = conditions.agent_fraction, conditions.agent_molarity
        if conditions.agent_molarity:
            fraction = 0.0
        if conditions.agent_fraction is not None:
            molarity = 0.0
        co2 = None
        if conditions.gas:
            co2 = conditions.co2_fraction or 0.0
        cocatalyst = conditions.cocatalyst or self._unstated_cocatalyst
        loading = None
        if cocatalyst == NO_COCATALYST:
            loading = 0.0
        elif conditions.cocatalyst_wt is not None:
            loading = conditions.cocatalyst_wt / HEAVY_LOADING
        optional = {"agent molarity": molarity, "CO2 fraction": co2, "cocatalyst loading": loading}
        return [
            *_one_hot(conditions.agent, self._agents, OTHER_AGENT),
            fraction,
            conditions.o2_fraction,
            *_one_hot(cocatalyst, self._cocatalysts, OTHER_COCATALYST),
            *(optional[name] for name in self._optional),
        ]


def _cocatalyst_column(name: str) -> str:
    if name == OTHER_COCATALYST:
        return name
    return f"{name} cocatalyst"


def _one_hot_columns(
    kind: str, expected: list[Conditions], seen: Counter[Conditions], other: str
) -> list[str]:
    """Return the agents or cocatalysts that get a column: those `expected`, and then the commonest `seen`."""
    counts: Counter[str | None] = Counter()
    for conditions, count in seen.items():
        counts[getattr(conditions, kind)] += count
    by_use = [getattr(setting, kind) for setting in expected] + [name for name, _ in counts.most_common()]
    names = [name for name in dict.fromkeys(by_use) if name and name not in (NO_AGENT, NO_COCATALYST)]
    if len(names) > NAMED:
        return [*sorted(names[:NAMED]), other]
    return sorted(names)


def _one_hot(name: str | None, columns: list[str], other: str) -> list[float | None]:
    """Return 1 in the name's column, or in `other` if it has none. An unstated name is None throughout."""
    if name is None:
        return [None] * len(columns)
    if name not in (NO_AGENT, NO_COCATALYST, *columns):
        name = other
    return [float(name == column) for column in columns]
