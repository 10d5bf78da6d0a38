"""The reaction that a campaign is for: its product, and the standard conditions of its assay."""

import re
import unicodedata
from dataclasses import dataclass, replace
from typing import NamedTuple

from coflab.domain.conditions import NO_AGENT, PURE_WATER, Conditions
from coflab.errors import LabError

LONGEST_NAME = 40
MOST_ELECTRONS, HEAVIEST = 50, 5000


class Product(NamedTuple):
    """A product that coflab knows, with the electrons that go into one molecule and its mass in g/mol."""

    spelt: str  # A pattern for its names in a heading, in lower case.
    electrons: int
    molar_mass: float
    is_gas: bool


PRODUCTS = {
    "H2O2": Product("h2o2|hydrogen peroxide|peroxide", electrons=2, molar_mass=34.0147, is_gas=False),
    "H2": Product("h2|hydrogen(?! ?peroxide)", electrons=2, molar_mass=2.01588, is_gas=True),
    "CO": Product("co|carbon monoxide", electrons=2, molar_mass=28.0101, is_gas=True),
    "HCOOH": Product("hcooh|hco2h|formic acid|formate|hcoo", electrons=2, molar_mass=46.0254, is_gas=False),
    "HCHO": Product("hcho|ch2o|formaldehyde", electrons=4, molar_mass=30.026, is_gas=False),
    "CH3OH": Product("ch3oh|methanol|meoh", electrons=6, molar_mass=32.0419, is_gas=False),
    "CH4": Product("ch4|methane", electrons=8, molar_mass=16.0425, is_gas=True),
    "C2H4": Product("c2h4|ethylene|ethene", electrons=12, molar_mass=28.0532, is_gas=True),
}
FROM_CO2 = ("CO", "HCOOH", "HCHO", "CH3OH", "CH4", "C2H4")
_PROCESSES = {"h2o2": "hpr", "h2": "her", "co2": "co2 ?rr|co2 (?:photo)?reduction"}
_STANDARDS = {
    "h2o2": PURE_WATER,
    "h2": Conditions(
        agent="ascorbic acid", o2_fraction=0.0, agent_molarity=0.1, cocatalyst="Pt", cocatalyst_wt=3.0
    ),
    "co2": Conditions(agent=NO_AGENT, agent_fraction=0.0, o2_fraction=0.0, co2_fraction=1.0),
}
_SUBSCRIPTS = str.maketrans("0123456789", "₀₁₂₃₄₅₆₇₈₉")
_FACT = re.compile(r"(?i)([0-9]+(?:\.[0-9]+)?) ?(?:(e-?|electrons?)|g ?/ ?mol)")
_OWN = 'Write it like "ammonia" or "ammonia, 3 electrons, 17.03 g/mol".'


@dataclass(frozen=True)
class Reaction:
    """What the catalyst is to make, and the conditions under which it is usually assayed."""

    name: str
    product: str  # In plain letters, for headings and messages.
    formula: str  # With subscripts, for figures.
    standard: Conditions
    has_trends: bool = False  # Whether the paper's trends apply.
    electrons: float | None = None  # For one molecule of the product.
    molar_mass: float | None = None

    @property
    def is_own(self) -> bool:
        """Whether the user defined it, and it is not built in."""
        return self.name not in _STANDARDS

    @property
    def is_gas(self) -> bool:
        """Whether the product is known to be a gas."""
        return not self.is_own and PRODUCTS[self.product].is_gas

    @property
    def spelt(self) -> str:
        """A pattern for the product's names, as words in lower case."""
        words = r"\W+".join(re.findall(r"[^\W_]+", self.product.casefold()))
        known = (
            product.spelt
            for product in PRODUCTS.values()
            if re.fullmatch(product.spelt, self.product.casefold())
        )
        return f"(?:{next(known, words)})"

    @property
    def process(self) -> str:
        """A pattern for the names of the reaction itself, such as "her" for hydrogen evolution."""
        return f"(?:{_PROCESSES.get(self.name, self.spelt)})"

    def is_named_in(self, words: str) -> bool:
        """Return whether words in lower case name this product or reaction."""
        return _mentions(f"{self.spelt}|{self.process}", words)

    def rival_in(self, words: str) -> bool:
        """Return whether words in lower case name another product or reaction, and not this product."""
        others = [product.spelt for product in PRODUCTS.values()]
        others += [spelt for name, spelt in _PROCESSES.items() if name != self.name]
        return _mentions("|".join(others), words) and not _mentions(self.spelt, words)

    def control(self, conditions: Conditions) -> str:
        """Return what makes a run a control (no light, or none of the gas that is consumed), or ""."""
        if conditions.light and conditions.control == "dark":
            return "dark"
        if self.name == "h2o2" and conditions.o2_fraction == 0:
            return "no O2"
        if self.name == "co2" and conditions.gas and not conditions.co2_fraction:
            return "no CO2"
        return ""


def _mentions(pattern: str, words: str) -> bool:
    return re.search(rf"(?<![a-z0-9])(?:{pattern})(?![a-z0-9]|-[a-z])", words) is not None


def _built_in(name: str, product: str) -> Reaction:
    return Reaction(
        name=name,
        product=product,
        formula=product.translate(_SUBSCRIPTS),
        standard=_STANDARDS[name],
        has_trends=name == "h2o2",
        electrons=PRODUCTS[product].electrons,
        molar_mass=PRODUCTS[product].molar_mass,
    )


H2O2 = _built_in("h2o2", "H2O2")


def read_reaction(text: str | None) -> Reaction:
    """Read "h2", "co2", "co2:CH4", or a product of the user's own with its electrons and molar mass."""
    if text is None:
        return H2O2
    if not isinstance(text, str):
        raise LabError(f"{text!r} is not a reaction.", "Give h2o2, h2, co2 or a product's name.")
    name, *facts = re.split(
        r" ?(?:;|,(?! ?[0-9]+-)) ?", " ".join(unicodedata.normalize("NFKC", text).split())
    )
    if built_in := _named(name.casefold()):
        if facts:
            raise LabError(f"The electrons and mass of {built_in.product} are known.", "Give the name alone.")
        return built_in
    if not re.search(r"[^\W\d_]", name) or len(name) > LONGEST_NAME or not name.isprintable():
        raise LabError(f"{name[:80]!r} cannot be the name of a product.", _OWN)
    if re.fullmatch(r"h2(02|0|o)|ho2|c02.*", name.casefold()):
        raise LabError(f"{name!r} looks like a slip.", "Write h2o2, h2 or co2, with the letter o.")
    reaction = stored_reaction(f"own:{name}", name, electrons=None, molar_mass=None)
    for fact in facts:
        reaction = _with_fact(reaction, fact)
    return reaction


def _with_fact(reaction: Reaction, fact: str) -> Reaction:
    """Return the reaction with a fact such as "3 electrons" or "17.03 g/mol", and refuse any other words."""
    if found := _FACT.fullmatch(fact):
        number, is_electrons = float(found[1]), bool(found[2])
        if is_electrons and 0 < number <= MOST_ELECTRONS:
            return replace(reaction, electrons=number)
        if not is_electrons and 0 < number <= HEAVIEST:
            return replace(reaction, molar_mass=number)
    raise LabError(f"{fact[:80]!r} is not a count of electrons or a molar mass.", _OWN)


def _named(words: str) -> Reaction | None:
    """Return the built-in reaction that the words name, or None if they name a product of the user's own."""
    words = re.sub(r" (evolution|production|generation|(photo)?synthesis)$", "", words)
    for name in ("h2o2", "h2"):
        if re.fullmatch(f"{PRODUCTS[name.upper()].spelt}|{_PROCESSES[name]}", words):
            return _built_in(name, name.upper())
    parts = re.fullmatch(
        r"(?:co2|carbon dioxide)(?: ?rr| reduction)?(?:(?: ?[:/=] ?|[ -]to[ -]| )(.*))?", words
    )
    if parts:
        product_words = parts[1] or "co"
    elif re.fullmatch(f"{PRODUCTS['CO'].spelt}|{PRODUCTS['CH4'].spelt}", words):
        product_words = words
    else:
        return None
    for product in FROM_CO2:
        if re.fullmatch(PRODUCTS[product].spelt, product_words):
            return _built_in("co2", product)
    fix = f"Choose from {', '.join(FROM_CO2)}. For another, give its name alone and then set the gas."
    raise LabError(f"{product_words[:80]!r} is not a product of CO2 that coflab knows.", fix)


def stored_reaction(name: str, product: str, electrons: float | None, molar_mass: float | None) -> Reaction:
    """Return the reaction that a campaign's `reactions` row describes."""
    if name in _STANDARDS:
        return _built_in(name, product)
    formula = product
    if re.fullmatch(r"([A-Z][a-z]?[0-9]*)+", product):  # A formula such as NH3, and not a name.
        formula = product.translate(_SUBSCRIPTS)
    return Reaction(
        name=name,
        product=product,
        formula=formula,
        standard=Conditions(agent=NO_AGENT, agent_fraction=0.0),
        electrons=electrons,
        molar_mass=molar_mass,
    )
