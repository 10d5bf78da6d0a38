"""Where each COF's features lie: its row in the component of either side, and its linkage."""

from collections.abc import Collection, Sequence
from functools import cache
from itertools import chain

import numpy as np

from coflab.chem.features.cof_features import CofFeatures
from coflab.chem.features.fragments import SIDES, Piece
from coflab.chem.linking.linkages import DRAWN, IMINE, ROUTES, UNIT, sides
from coflab.db.rows import Block, Monomer
from coflab.domain.records import Sample
from coflab.pool.cofs.library import CofLibrary
from coflab.progress import Track


class Parts:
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
        self.features = CofFeatures(
            [*amines.values()], [*aldehydes.values()], [*units.values()], track, listed
        )
        self._positions = np.array([entry.position for entry in pool.monomers])
        self._rows = {route: np.full((len(pool.monomers), 2), -1) for route in self.routes}
        for (route, index), own_pieces in pieces.items():
            for piece in own_pieces:
                self._rows[route][index, piece.side] = self.features.piece_parts[piece]
        self._blends = {block.first: self._blend(block.first) for block in blocks if block.ratio}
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
