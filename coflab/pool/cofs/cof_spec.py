"""A COF as its route and monomers, and the map between those and its number.

`combined` checks some monomers and returns their `CofSpec`. `Blocks` holds the numbers: a block numbers every
combination of some lists of monomers in row-major order, so a library of a million COFs takes a few rows.
"""

import re
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Mapping, Sequence
from fractions import Fraction
from functools import cached_property, lru_cache
from math import lcm, prod
from typing import NamedTuple

import numpy as np

from coflab.chem import linkages
from coflab.chem.linkages import DRAWN, ROUTES, answers_to, linkage_among, route_among, route_of, sides
from coflab.db.rows import Block, Monomer
from coflab.errors import LabError
from coflab.wording import counted

NEW = -1  # The position of a monomer that the campaign does not have.
MOST_MONOMERS = 3
RATIO = re.compile(r"[0-9]{0,6}[.,]?[0-9]{1,6} ?%?( ?[:/] ?[0-9]{0,6}[.,]?[0-9]{1,6} ?%?)+")
NEAR = 0.03  # How far a typed ratio may be from balancing the groups, as rounding would put it.


class CofSpec(NamedTuple):
    """A COF as its route and monomers, with `notes` on what was assumed in reading it."""

    route: str
    monomers: tuple[Monomer, ...]
    ratio: tuple[int, ...] = ()  # Of each monomer in the repeat unit, where two share a role.
    notes: tuple[str, ...] = ()

    @property
    def title(self) -> str:
        """The monomers joined by +, which can be typed in place of an id."""
        monomers = " + ".join(monomer.short_name for monomer in self.monomers)
        return f"{monomers} {qualifier(self.route, self.ratio)}".rstrip()

    @property
    def in_full(self) -> str:
        """The SMILES joined by +, with the route and any ratio. Unlike names, it has one meaning anywhere."""
        text = "+".join(monomer.smiles for monomer in self.monomers)
        if self.route == DRAWN:
            return text
        if not self.ratio:
            return f"{text} ({self.route})"
        return f"{text} ({self.route}, {':'.join(map(str, self.ratio))})"

    @property
    def identity(self) -> tuple[object, ...]:
        """A key that is equal for the same COF, in whatever order its monomers are given."""
        keys = [monomer.key for monomer in self.monomers]
        return self.route, frozenset(zip(keys, self.ratio or (0, 0), strict=False))


class _Reactant(NamedTuple):
    role: str
    kind: str


def combined(monomers: Sequence[Monomer], linkage: str | None = None, ratio: str = "") -> CofSpec:
    """Return the COF that these monomers form, or refuse with the reason why they form none."""
    if len({monomer.key for monomer in monomers}) < len(monomers):
        raise LabError("The same monomer is given twice.", "Give each once.")
    route = _route(tuple(_Reactant(monomer.role, monomer.kind) for monomer in monomers), linkage)
    shares, notes = _shares(route, monomers, ratio)
    order = sorted(range(len(monomers)), key=lambda i: sides(route).index(monomers[i].role))
    return CofSpec(
        route=route,
        monomers=tuple(monomers[i] for i in order),
        ratio=tuple(shares[i] for i in order if shares),
        notes=notes,
    )


@lru_cache(maxsize=1024)
def _route(monomers: tuple[_Reactant, ...], linkage: str | None) -> str:
    """Return the route by which such monomers give the `linkage`, or their own if none is asked for."""
    try:
        route = route_among(monomers)
    except LabError:
        route = route_among(monomers, linkage and route_of(linkage))
    if linkage and not answers_to(actual := linkage_among(monomers, route), linkage):
        if sides(route_of(linkage)) != sides(route) or route_of(linkage) == route:
            cause = f"These monomers give the {actual} linkage, not the {linkage}."
            raise LabError(cause, "Mend the monomers or the linkage.")
        route = route_of(linkage)
    linkage_among(monomers, route)
    return route


def _shares(route: str, monomers: Sequence[Monomer], ratio: str) -> tuple[tuple[int, ...], tuple[str, ...]]:
    """Return the amount of each monomer in a mixture's repeat unit, and a note if it was assumed.

    `ratio` is molar. It lists all the monomers, or those that share a role, in the order given.
    """
    roles = [monomer.role for monomer in monomers]
    mixed = [i for i, role in enumerate(roles) if roles.count(role) > 1]
    if not ratio and not mixed:
        return (), ()
    if not ratio:
        both = " and ".join(monomers[i].short_name for i in mixed)
        note = f"No ratio was given, so {both} are taken in equal moles. Another ratio is another COF."
        return linkages.amounts(route, monomers), (note,)
    given = _read_ratio(ratio)
    if len(given) not in (len(monomers), len(mixed)):
        cause = f"The ratio {ratio} has {len(given)} parts, for {counted(len(monomers), 'monomer')}."
        raise LabError(cause, "Give one number for each monomer, or for each of two that share a role.")
    is_whole = len(given) == len(monomers)
    if is_whole:
        shares = given
    else:
        by_place = dict(zip(mixed, given, strict=True))
        shares = [by_place.get(i, 1) for i in range(len(monomers))]
    amounts = linkages.amounts(route, monomers, shares)
    scales = [part / amount for part, amount in zip(given, amounts, strict=False)]
    if is_whole and max(scales) > (1 + NEAR) * min(scales):
        names = " : ".join(monomer.short_name for monomer in monomers)
        raise LabError(
            f"The ratio {ratio} of {names} leaves linking groups "
            f"over: {':'.join(map(str, amounts))} balances them.",
            "Give that, or draw the COF and enter it with `lab add $repeat_unit SMILES`.",
        )
    if not mixed:
        return (), ()
    return amounts, ()


def _read_ratio(text: str) -> list[int]:
    """Read a ratio such as "1:3", "0.5/1.5" or "25%:75%" as whole numbers."""
    parts = []
    if RATIO.fullmatch(text.strip()):
        words = re.split("[:/]", text.replace("%", "").replace(",", "."))
        parts = [Fraction(word.strip()) for word in words]
    if not (parts and all(parts)):
        raise LabError(f"Cannot use the ratio '{text[:80]}'.", "Give moles above zero, as in 1:3 or 8:3:9.")
    denominator = lcm(*(part.denominator for part in parts))
    return [int(part * denominator) for part in parts]


def qualifier(route: str, ratio: Sequence[int]) -> str:
    """Return, in brackets, what a list of the monomers would leave unsaid: a conversion or a ratio."""
    is_plain = route == DRAWN or (len(sides(route)) > 1 and not ROUTES[route].converts)
    details = []
    if not is_plain:
        details.append(route)
    if ratio:
        details.append(":".join(map(str, ratio)))
    if not details:
        return ""
    return f"({', '.join(details)})"


def in_order(cof: CofSpec, by_key: Mapping[str, Monomer]) -> tuple[list[Monomer], list[int]]:
    """Return the library's own monomers and the ratio, in the order in which a block lists them."""
    monomers = [by_key[monomer.key] for monomer in cof.monomers]
    roles = sides(cof.route)
    order = sorted(range(len(monomers)), key=lambda i: (roles.index(monomers[i].role), monomers[i].position))
    return [monomers[i] for i in order], [cof.ratio[i] for i in order if cof.ratio]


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
