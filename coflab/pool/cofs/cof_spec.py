"""A COF as its route and monomers, whether or not the campaign has it yet."""

import re
from collections.abc import Mapping, Sequence
from fractions import Fraction
from functools import lru_cache
from math import lcm
from typing import NamedTuple

from coflab.chem.linking import linkages
from coflab.chem.linking.linkages import (
    DRAWN,
    ROUTES,
    answers_to,
    linkage_among,
    route_among,
    route_of,
    sides,
)
from coflab.db.rows import Monomer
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


class _Reactant(NamedTuple):
    role: str
    kind: str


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
