"""The map between a COF's number and its monomers.

Numbers are stored as blocks. A block numbers every combination of some lists of monomers in row-major order,
so a library of a million COFs takes a few rows.
"""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Mapping, Sequence
from functools import cached_property
from math import prod

import numpy as np

from coflab.db.rows import Block


class Blocks:
    """All the blocks of a library. `index` gives each monomer's place in the pool, by its id."""

    def __init__(self, blocks: Sequence[Block], index: Mapping[str, int]) -> None:
        self.blocks = list(blocks)
        self.index = index
        self.size = sum(prod(map(len, block.choices)) for block in blocks)
        self._firsts = [block.first for block in blocks]

    def of(self, number: int) -> Block:
        """Return the block that a number lies in."""
        return self.blocks[bisect_right(self._firsts, number) - 1]

    def places(self, numbers: np.ndarray) -> np.ndarray:
        """Return (n,) the index of the block that each number lies in."""
        return np.searchsorted(self._firsts, numbers, side="right") - 1

    def indices(self, numbers: np.ndarray) -> np.ndarray:
        """Return (n, w) each candidate's monomers. One with fewer than w repeats its last."""
        return self._table.take(numbers - 1, axis=1).T

    def choices(self, block: Block) -> list[np.ndarray]:
        """Return the places in the pool of the monomers in each of a block's lists."""
        return [np.array([self.index[id] for id in ids], np.int32) for ids in block.choices]

    def number_of(self, route: str, ids: Sequence[str], ratio: Sequence[int]) -> int | None:
        """Return the number of the COF of these monomer ids, or None if it has none."""
        for place in self._holding[route, ids[0]]:
            block = self.blocks[place]
            within = 0
            if block.ratio != list(ratio) or len(block.choices) != len(ids):
                continue
            for choices, id in zip(self._orders[place], ids, strict=True):
                if id not in choices:
                    break
                within = within * len(choices) + choices[id]
            else:
                return block.first + within
        return None

    def missing(self, route: str, choices: Sequence[Sequence[str]]) -> list[list[list[str]]]:
        """Return rectangles that hold, once each, all combinations of one or two lists that lack an id."""
        rows, *columns = choices
        alike: dict[tuple[int, ...], list[str]] = defaultdict(list)
        for row in rows:
            places = tuple(place for place in self._holding[route, row] if not self.blocks[place].ratio)
            alike[places].append(row)
        found = []
        for places, alike_rows in alike.items():
            taken = {id for place in places for id in self.blocks[place].choices[-1]}
            lacking = [[id for id in column if id not in taken] for column in columns]
            if all(lacking) and (columns or not places):
                found.append([alike_rows, *lacking])
        return found

    @cached_property
    def _holding(self) -> dict[tuple[str, str], list[int]]:
        """The blocks of each route and first monomer."""
        holding = defaultdict(list)
        for place, block in enumerate(self.blocks):
            for id in block.choices[0]:
                holding[block.route, id].append(place)
        return holding

    @cached_property
    def _orders(self) -> list[list[dict[str, int]]]:
        return [
            [{id: position for position, id in enumerate(ids)} for ids in block.choices]
            for block in self.blocks
        ]

    @cached_property
    def _table(self) -> np.ndarray:
        """The (w, size) monomers of every COF. NumPy is many times quicker along the long side."""
        table = np.empty((max(2, *(len(block.choices) for block in self.blocks)), self.size), np.int32)
        for block in self.blocks:
            shape = [*map(len, block.choices)]
            slots = np.ix_(*self.choices(block))
            for slot, row in enumerate(table[:, block.first - 1 : block.first - 1 + prod(shape)]):
                row.reshape(shape)[:] = slots[min(slot, len(slots) - 1)]
        return table
