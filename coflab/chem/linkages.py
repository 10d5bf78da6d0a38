"""The linking groups, the linkages that they form, and the nets that follow. It needs no RDKit.

Recipes and precedents are a model's summary of usual practice. None is a prediction or a measured rate.
"""

import re
from collections.abc import Collection, Sequence
from functools import cache
from itertools import product
from math import gcd, lcm
from typing import NamedTuple, Protocol

from coflab.domain.recipes import SEALED, Recipe
from coflab.errors import LabError

AMINE, ALDEHYDE, METHYL, ACETONITRILE = "amine", "aldehyde", "activated methyl", "acetonitrile"
ANHYDRIDE, BORONIC_ACID, CATECHOL, NITRILE = "anhydride", "boronic acid", "catechol", "nitrile"
UNIT = "repeat unit"  # Stands where monomers would, for a COF that was drawn whole.
IMINE, DRAWN = "imine", "drawn"


class Role(NamedTuple):
    """A sort of monomer, defined by its linking group."""

    letter: str  # Starts its monomers' ids.
    group: str
    stand_in: str = ""  # A small molecule with one such group, which caps a partner.
    written: str = ""  # The group as SMILES from its bearer, where it hangs by one bond.


ROLES = {
    AMINE: Role("A", "NH2", "Nc1ccccc1", "N"),
    ALDEHYDE: Role("B", "CHO", "O=Cc1ccccc1", "C=O"),
    METHYL: Role("C", "activated CH3", "Cc1ccncc1", "C"),
    ACETONITRILE: Role("D", "CH2CN", "N#CCc1ccccc1", "CC#N"),
    ANHYDRIDE: Role("E", "cyclic anhydride", "O=C1OC(=O)c2ccccc12"),
    BORONIC_ACID: Role("F", "B(OH)2", "OB(O)c1ccccc1", "B(O)O"),
    CATECHOL: Role("G", "catechol", "Oc1ccccc1O"),
    NITRILE: Role("H", "CN", "N#Cc1ccccc1", "C#N"),
    UNIT: Role("U", "*"),
}
# Each pattern matches the linking atom and then the atom that bears it. The first that fits names the group,
# and a molecule with groups of several roles takes the first role of which it has two.
GROUPS = (
    (AMINE, "hydrazide", "[NH2D1+0]-[#7;$([#7]~[#6,#16]=[O,S])]"),
    (AMINE, "hydrazine", "[NH2D1+0]-[NX3H2,$([NX2]=[#6;!$([#6]-[#7])])]"),
    (AMINE, "substituted hydrazine", "[NH2D1+0]-[#7]"),
    (AMINE, "amine", "[NH2D1+0]-[#6;!$([#6]=[O,S])]"),
    (ALDEHYDE, "aldehyde", "[CH1D2;$(C=[OX1])]-[#6]"),
    (ANHYDRIDE, "anhydride", "[#8D2;R](~[#6]=O)~[#6]=O"),
    (BORONIC_ACID, "boronic acid", "[BD3;$(B([OH])[OH])]-[#6]"),
    (CATECHOL, "catechol", "[OH]-c:c-[OH]"),
    (ACETONITRILE, "acetonitrile", "[CH2D2;$(C-C#N)]-a"),
    # Ortho or para to a ring nitrogen, or between two nitriles.
    (METHYL, "activated methyl", "[CH3]-[$(c:[nX2,n+,o+]),$([c;r6]:a:a:[nX2,n+,o+;r6]),$(c(:c-C#N):c-C#N)]"),
    (NITRILE, "nitrile", "[CD2;$(C#[ND1])]-a"),
)


class Closing(NamedTuple):
    """An amine that closes a ring with its own ortho group, as SMARTS, and how that is usually done."""

    amine: str
    recipe: Recipe


class Linkage(NamedTuple):
    """A way in which monomers join.

    `reaction` is SMARTS with a reactant for each of `roles`, which starts with the linking atom. Atoms with
    no number leave, or come from a reagent. Of several reactions, the first that fits is used.
    """

    roles: tuple[str, ...]  # The groups that make one link.
    reaction: tuple[str, ...]
    leaves: str  # What each link gives off, in words.
    recipe: Recipe | None  # None where only the `closing` amines have a usual one.
    spelt: str  # A pattern for what people call it.
    kinds: tuple[str, ...] = ()  # Of the monomers that form it, where that is not every one of their role.
    precedent: float = 1.0  # How routinely it has been got crystalline, beside the imine.
    cut: int = 0  # The group behind which a repeat unit is cut.
    route: str = ""  # The linkage whose ids it shares, where only the monomers' kinds set it apart.
    converts: bool = False  # Made from the imine of the same monomers, so it is never detected.
    also_called: str = ""  # A wider name that people use for it.
    closing: Closing | None = None


_PAIR = (AMINE, ALDEHYDE)  # Roles.
_PLAIN = ("amine", "aldehyde")  # Kinds.
_CONDENSATION = ("[NH2:1].[CH1:2]=O>>[N:1]=[C:2]",)
_CONVERTED = "from the imine COF"
_SOLVOTHERMAL = Recipe("mesitylene/1,4-dioxane 1:1", "6 M acetic acid", 120, 72, SEALED)


def _azole(atom: str) -> tuple[str, str]:
    """Return the reactions that close an azole: on an ortho SH or OH, or else with a reagent's atom."""
    return (
        f"[NH2:1]~[c:2]~[c:3]~[{atom}H:4].[CH1:5]=O>>[N:1]=[C:5]-[{atom}:4]",
        f"[NH2:1]~[c:2]~[cH:3].[CH1:5]=O>>[N:1]=[C:5]-{atom}-[c:3]",
    )


LINKAGES = {
    IMINE: Linkage(
        roles=_PAIR,
        reaction=_CONDENSATION,
        leaves="H2O",
        recipe=_SOLVOTHERMAL,
        spelt=r"(?<![a-z])(poly)?imine|schiff|c=n",
        kinds=_PLAIN,
    ),
    "β-ketoenamine": Linkage(
        roles=_PAIR,
        reaction=_CONDENSATION,
        leaves="H2O",
        recipe=_SOLVOTHERMAL,
        spelt="enamine|keto(.?amine)?",
        kinds=("amine", "hydrazide", "hydrazine", "substituted hydrazine", "ketoenol"),
        route=IMINE,
        also_called=IMINE,
    ),
    "hydrazone": Linkage(
        roles=_PAIR,
        reaction=_CONDENSATION,
        leaves="H2O",
        recipe=_SOLVOTHERMAL,
        spelt="hydrazone",
        kinds=("hydrazide", "substituted hydrazine", "aldehyde"),
        route=IMINE,
        also_called=IMINE,
    ),
    "azine": Linkage(
        roles=_PAIR,
        reaction=_CONDENSATION,
        leaves="H2O",
        recipe=_SOLVOTHERMAL,
        spelt="(?<![a-z])azine",
        kinds=("hydrazine", "aldehyde"),
        route=IMINE,
        also_called=IMINE,
    ),
    "vinylene": Linkage(
        roles=(METHYL, ALDEHYDE),
        reaction=("[CH3:1].[CH1:2]=O>>[C:1]=[C:2]",),
        leaves="H2O",
        recipe=Recipe("mesitylene/1,4-dioxane 1:1", "trifluoroacetic acid", 150, 72, SEALED),
        spelt="(?<!cyano)(?<!cyano.)vinyl|olefin|alkene|c=c|sp2|aldol|knoevenagel",
        kinds=(METHYL, "aldehyde"),
        precedent=0.7,
    ),
    "cyanovinylene": Linkage(
        roles=(ACETONITRILE, ALDEHYDE),
        reaction=("[CH2:1].[CH1:2]=O>>[C:1]=[C:2]",),
        leaves="H2O",
        recipe=Recipe("1,4-dioxane", "4 M KOH", 110, 72, SEALED),
        spelt="cyano.?vinyl|acrylonitrile|cyanostilbene",
        kinds=(ACETONITRILE, "aldehyde"),
        precedent=0.65,
        also_called="vinylene",
    ),
    "imide": Linkage(
        roles=(AMINE, ANHYDRIDE),
        reaction=("[NH2:1].[#8](~[#6:2]=[O:4])~[#6:3]=[O:5]>>[C:2]-[N:1]-[C:3]",),
        leaves="H2O",
        recipe=Recipe("NMP/mesitylene 1:1", "isoquinoline", 200, 120, SEALED),
        spelt="imide",
        kinds=("amine", "hydrazine", ANHYDRIDE),
        precedent=0.7,
    ),
    "boronate ester": Linkage(
        roles=(CATECHOL, BORONIC_ACID),
        reaction=("[OH:1]~[c:2]~[c:3]~[OH:4].[B:5]([OH])[OH]>>[O:1]-[B:5]-[O:4]",),
        leaves="2 H2O",
        recipe=Recipe("mesitylene/1,4-dioxane 1:1", "", 100, 72, SEALED),
        spelt="boronate|boronic ester|dioxaborole",
        cut=1,
    ),
    "triazine": Linkage(
        roles=(NITRILE,) * 3,
        reaction=("[C:1]#[N:2].[C:3]#[N:4].[C:5]#[N:6]>>[C:1]1=[N:2]-[C:3]=[N:4]-[C:5]=[N:6]-1",),
        leaves="nothing",
        recipe=Recipe("", "triflic acid", 250, 12, SEALED),
        spelt="triazine|ctf",
        precedent=0.55,
    ),
    "thiazole": Linkage(
        roles=_PAIR,
        reaction=_azole("S"),
        leaves="H2O and 2 H",
        recipe=Recipe("", "excess S8", 350, 3, "tube furnace", f"{_CONVERTED}, under argon"),
        spelt="thiazole",
        kinds=_PLAIN,
        precedent=0.7,
        cut=1,
        converts=True,
        closing=Closing("[NH2]c:c[SH]", Recipe("DMF", "air as the oxidant", 120, 72, SEALED)),
    ),
    "oxazole": Linkage(
        roles=_PAIR,
        reaction=_azole("O"),
        leaves="H2O and 2 H",
        recipe=None,
        spelt="oxazole",
        kinds=_PLAIN,
        precedent=0.7,
        cut=1,
        converts=True,
        closing=Closing("[NH2]c:c[OH]", Recipe("NMP/mesitylene 1:1", "benzimidazole", 185, 120, SEALED)),
    ),
    "amide": Linkage(
        roles=_PAIR,
        reaction=("[NH2:1].[CH1:2]=[O:3]>>[N:1]-[C:2]",),
        leaves="2 H",
        recipe=Recipe(
            "1,4-dioxane", "NaClO2, acetic acid and 2-methyl-2-butene", 25, 48, "stirred", _CONVERTED
        ),
        spelt="(?<![a-z])(poly)?amide",
        kinds=_PLAIN,
        precedent=0.7,
        converts=True,
    ),
    "secondary amine": Linkage(
        roles=_PAIR,
        reaction=("[NH2:1].[CH1:2]=O>>[N:1]-[C:2]",),
        leaves="O",
        recipe=Recipe("methanol", "NaBH4 and terephthalic acid", 25, 12, "stirred", _CONVERTED),
        spelt="(?<![a-z])(?<!keto.)amine|reduced",
        kinds=_PLAIN,
        precedent=0.7,
        converts=True,
    ),
}

# A route is the linkages that share a block of ids, by the name of the first.
ROUTES = {name: linkage for name, linkage in LINKAGES.items() if not linkage.route}
_CHANGED = re.compile(r"azole|quinol|convert|oxidi[sz]ed|→|->")
# Words that may stand beside a linkage's name without making it another material.
_FILLER = re.compile(
    r"link(age|ed)s?|bond(s|ed)?|type|based|cofs?|frameworks?|covalent|[23]d|b|β|beta|base|carbon|c|form|ring"
    r"|secondary|ester|tautomer|condensation|conjugated|post|synthe\w+|conver\w+|oxidi[sz]ed|derived|from|to|via|by"
    r"|as|made|the|an?|of|and|or|pristine|parent|plain|hcb|sql|kgm|dia"
)

CHAIN = "chain"
UNKNOWN = "unknown"
SQL_OR_KGM = "sql or kgm"
MOST_LINKS = 240  # In the repeat unit of a mixture: enough for 1:19 in a honeycomb.

_RODS = ("linear", "bent")
_PLANAR = ("square", "oblong", "rectangular", "rhombic")
# By its three-letter RCSR symbol, each net with the nodes and the partners that most often form it, and its
# precedent: a model's judgement of how routinely it has been crystallised, not a measured rate.
_NETS = {
    "hcb": (("trigonal",), (*_RODS, "trigonal"), 1.0),
    "kgm": (("rhombic",), ("linear",), 0.8),
    SQL_OR_KGM: (("rhombic", "rectangular"), _RODS, 0.85),
    "sql": (_PLANAR, (*_RODS, *_PLANAR), 0.9),
    "dia": (("tetrahedral",), ("linear", "tetrahedral"), 0.7),
    "ctn": (("tetrahedral",), ("trigonal",), 0.45),
    "pts": (("tetrahedral",), _PLANAR, 0.55),
    "hxl": (("hexagonal",), ("linear",), 0.5),
    "kgd": (("hexagonal",), ("trigonal",), 0.5),
    "acs": (("prismatic",), ("linear",), 0.35),
    "ceq": (("prismatic",), ("trigonal",), 0.35),
    "stp": (("prismatic",), _PLANAR, 0.4),
}
_PRECEDENT = {name: precedent for name, (_, _, precedent) in _NETS.items()} | {UNKNOWN: 0.25, CHAIN: 0.0}


class Reactant(Protocol):
    """What decides the linkage that a monomer forms."""

    @property
    def role(self) -> str:
        """A key of `ROLES`."""

    @property
    def kind(self) -> str:
        """The sort of group within that role, such as "hydrazide"."""


class Node(Protocol):
    """What decides the net that a monomer forms."""

    @property
    def role(self) -> str:
        """A key of `ROLES`."""

    @property
    def groups(self) -> int:
        """The number of linking groups."""

    @property
    def shape(self) -> str:
        """How the groups are arranged, as `condensation.shape_of` names it."""


class _Ring(NamedTuple):
    """The ring that a monomer's own groups close, as a node of the net."""

    groups: int
    role: str = ""
    shape: str = "trigonal"


def route_of(linkage: str) -> str:
    """Return the route that a linkage belongs to, or `DRAWN` for one that coflab does not build."""
    if linkage not in LINKAGES:
        return DRAWN
    return LINKAGES[linkage].route or linkage


@cache
def linkages_of(route: str) -> tuple[str, ...]:
    """Return the linkages that share this route, such as the imine, β-ketoenamine, hydrazone and azine."""
    return tuple(name for name in LINKAGES if route_of(name) == route)


def sides(route: str) -> list[str]:
    """Return the distinct roles of a route's monomers."""
    if route in ROUTES:
        return list(dict.fromkeys(ROUTES[route].roles))
    return [UNIT]


def route_among(monomers: Sequence[Reactant], requested: str | None = None) -> str:
    """Return the `requested` route, or else the one that these monomers take when heated together.

    Raise an error if the monomers do not have the roles that the route needs.
    """
    roles = {monomer.role for monomer in monomers}
    direct = (
        name for name, linkage in ROUTES.items() if set(linkage.roles) == roles and not linkage.converts
    )
    route = requested or next(direct, None)
    if route and set(sides(route)) == roles:
        return route
    raise _no_route(monomers, requested)


def _no_route(monomers: Sequence[Reactant], requested: str | None) -> LabError:
    """Return an error that says which monomers would have formed a COF."""
    if not monomers:
        return LabError("No monomer is named.", "Give one to three, by name or SMILES.")
    given = " and ".join(a_role(monomer.role) for monomer in monomers)
    if requested and len(monomers) > 1:
        return LabError(f"{given.capitalize()} form no {requested}.", f"Give {_needs(requested)}.")
    if requested:
        return LabError(f"{given.capitalize()} alone forms no {requested}.", f"Give {_needs(requested)}.")
    roles = {monomer.role for monomer in monomers}
    if roles == {BORONIC_ACID}:
        cause = "A boronic acid alone gives a boroxine, as in COF-1, and coflab does not build boroxines."
    elif len(monomers) > 1:
        cause = f"coflab builds no COF from {given}."
    else:
        cause = f"coflab builds no COF from {given} alone."
    routes = [name for name, linkage in ROUTES.items() if roles & set(linkage.roles) and not linkage.converts]
    return LabError(
        cause,
        f"Give {', or '.join(map(_needs, routes))}. "
        "Any other COF can be drawn, and entered with `lab add $repeat_unit SMILES`.",
    )


def _needs(route: str) -> str:
    return f"{' with '.join(map(a_role, sides(route)))} ({route})"


def linkage_among(monomers: Sequence[Reactant], route: str) -> str:
    """Return the linkage that the monomers form by this route. A mixture goes by its first of each role."""
    if route == DRAWN:
        return monomers[0].kind
    firsts = {monomer.role: monomer.kind for monomer in reversed(monomers)}
    linkage = linkage_for(route, firsts.values())
    unfit = [monomer.kind for monomer in monomers if not linkage_for(route, [monomer.kind])]
    if unfit or not linkage:
        kind = unfit[0]
        if kind == "ketoenol":
            kind = "aldehyde that gives β-ketoenamines"
        raise LabError(f"{a_role(kind).capitalize()} forms no {route}.", "Choose another monomer or linkage.")
    return linkage


def linkage_for(route: str, kinds: Collection[str]) -> str | None:
    """Return the linkage that monomers of these kinds form by this route, or None.

    For a single kind, it is the first linkage that this kind can form.
    """
    fitting = (name for name in linkages_of(route) if set(kinds) <= set(LINKAGES[name].kinds or kinds))
    return next(fitting, None)


def read_linkage(text: str) -> str:
    """Return the linkage that a chemist's words name, such as "thiazole (S8, post-synthetic)"."""
    words = text.casefold().replace("²", "2").replace("_", " ")
    named = [name for name, linkage in LINKAGES.items() if re.search(linkage.spelt, words)]
    if not _says_no_more(words, named):
        raise LabError(
            f"'{text[:80]}' says more than a linkage, and may mean another material.",
            f"Write just one of {', '.join(LINKAGES)}. Any other COF can be given as its repeat unit.",
        )
    if converted := [name for name in named if LINKAGES[name].converts]:
        named = converted
    elif _CHANGED.search(words):
        named = []
    wider_names = {LINKAGES[name].also_called for name in named}
    named = [name for name in named if name not in wider_names]
    fix = f"Choose from {', '.join(LINKAGES)}. Any other COF can be given as its repeat unit."
    if not named:
        raise LabError(f"'{text[:80]}' names no linkage that coflab builds.", fix)
    if len(named) == 1:
        return named[0]
    if len({route_of(name) for name in named}) > 1:
        raise LabError(f"'{text[:80]}' names more than one linkage.", fix)
    return route_of(named[0])


def _says_no_more(words: str, named: Sequence[str]) -> bool:
    """Return whether the words hold nothing but the `named` linkages and filler.

    Reagents may follow any name but an imine's, where they would tell of a conversion.
    """
    if not named:
        return True
    spelt = "|".join(LINKAGES[name].spelt for name in named)
    head = re.split(r"[(,;:]", words)[0]
    if any(route_of(name) != IMINE and re.search(LINKAGES[name].spelt, head) for name in named):
        words = head
    left = re.findall(r"\w+", re.sub(rf"\w*?({spelt})\w*", " ", words))
    return all(map(_FILLER.fullmatch, left))


def answers_to(actual: str, said: str) -> bool:
    """Return whether a COF with the `actual` linkage may be called by the name `said`."""
    return said == actual or (actual in LINKAGES and said == LINKAGES[actual].also_called)


def a_role(role: str) -> str:
    """Return the role with its indefinite article, as in "an amine"."""
    if role[0] in "aeiou":
        return f"an {role}"
    return f"a {role}"


def net_of(route: str, monomers: Sequence[Node]) -> str:
    """Return the likely net: "chain" if every monomer is ditopic, and "unknown" if no one net is usual."""
    if route not in ROUTES:
        return UNKNOWN
    by_side: list[list[Node]] = [
        [monomer for monomer in monomers if monomer.role == role] for role in sides(route)
    ]
    if len(by_side) == 1:
        by_side.append([_Ring(len(ROUTES[route].roles))])
    nets = {_net(*pair) for pair in product(*by_side)}
    if len(nets) != 1:
        return UNKNOWN
    return nets.pop()


def _net(first: Node, second: Node) -> str:
    if first.groups == second.groups == 2:
        return CHAIN
    for name, (nodes, partners, _) in _NETS.items():
        for node, partner in ((first, second), (second, first)):
            if node.shape in nodes and partner.shape in partners:
                return name
    return UNKNOWN


def net_precedent(net: str) -> float:
    """Return how routinely a net is made, from 0 for a chain to 1 for the honeycomb of most COFs."""
    return _PRECEDENT.get(net, _PRECEDENT[UNKNOWN])


def amounts(route: str, monomers: Sequence[Node], shares: Sequence[int] = ()) -> tuple[int, ...]:
    """Return the fewest molecules of each monomer that leave no group over.

    `shares` are molar ratios between the monomers of one role.
    """
    if route not in ROUTES:
        return (1,)
    roles = ROUTES[route].roles
    parts = list(zip(monomers, shares or [1] * len(monomers), strict=True))
    common = {role: gcd(*(share for monomer, share in parts if monomer.role == role)) for role in roles}
    parts = [(monomer, share // common[monomer.role]) for monomer, share in parts]
    groups = {
        role: sum(monomer.groups * share for monomer, share in parts if monomer.role == role)
        for role in roles
    }
    links = lcm(*(groups[role] // gcd(groups[role], roles.count(role)) for role in roles))
    if len(monomers) > len(groups) and links > MOST_LINKS:
        raise LabError(
            f"That ratio needs a repeat unit of {links:,} links, and the limit is {MOST_LINKS}.",
            "Round it to small whole numbers, such as 1:5 for 17:83.",
        )
    return tuple(
        share * links * roles.count(monomer.role) // groups[monomer.role] for monomer, share in parts
    )
