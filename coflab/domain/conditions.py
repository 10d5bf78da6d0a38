"""The conditions of an assay, and when two sets of them count as the same."""

import math
import re
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

from coflab.errors import LabError

NO_AGENT = NO_COCATALYST = "none"
PURE = "pure water"
AIR = 0.21
NEUTRAL_PH = 7.0
PH_TOLERANCE = 1.5  # Unbuffered pure water reads anywhere from pH 5.5 to 7.
PH_AS_SET = 0.4
LOADING_TOLERANCE = 0.1  # Relative: 4.6 mg weighed out for a nominal 5 mg.
FRACTION_TOLERANCE = 0.05  # Relative: air is quoted as 20% or 21% O2.
OPTIONAL = ("ph", "light", "loading")  # Where a standard is silent on one, any value of it counts.
DARK = re.compile(r"dark(ness)?|(no|without) (light|lamp|illumination|irradiation)|(lights?|lamp) off")
_UNLIT = re.compile(rf"\b({DARK.pattern}|foil)\b|^(off|no|none|false|0( .*)?)$")
_LIT_LATER = re.compile(r"\b(then|after|before|pre|followed|nm|xe|led|sun)\b")  # "30 min dark, then Xe"


@dataclass(frozen=True)
class Conditions:
    """The liquid, gas, light and catalyst loading of an assay.

    `None` means not stated. Pure water is `agent=NO_AGENT`, with a fraction of 0.
    """

    agent: str | None = None
    agent_fraction: float | None = None  # of the liquid, 0 to 1
    o2_fraction: float | None = None  # of the gas, 0 to 1
    ph: float | None = None
    light: str | None = None
    loading: float | None = None  # catalyst, g/L
    agent_molarity: float | None = None  # mol/L, in place of a fraction
    co2_fraction: float | None = None  # of the gas
    cocatalyst: str | None = None
    cocatalyst_wt: float | None = None  # wt% of the catalyst
    water: str | None = None  # Such as "seawater". It is pure unless this or the standard says otherwise.
    other: str | None = None  # Those that a group names itself: "stirring: 600 rpm; temperature: 40 °C"

    @property
    def named(self) -> dict[str, str]:
        """The group's own conditions, by name."""
        if not self.other:
            return {}
        return dict(part.split(": ", 1) for part in self.other.split("; "))

    @property
    def control(self) -> str:
        """What makes this a control run ("dark" or "no O2"), or "" if it is not one."""
        light = (self.light or "").casefold()
        if light and _UNLIT.search(light) and (not _LIT_LATER.search(light) or light.endswith("off")):
            return "dark"
        if self.o2_fraction == 0 and not self.co2_fraction:
            return "no O2"
        return ""

    def over(self, base: "Conditions") -> "Conditions":
        """Return these conditions, with whatever they leave unstated taken from `base`."""
        stated = {name: value for name, value in vars(self).items() if value is not None}
        # Stating either of a pair replaces both.
        gases = ("o2_fraction", "co2_fraction")
        agent_amounts = ("agent_fraction", "agent_molarity")
        restated = [name for pair in (gases, agent_amounts) if stated.keys() & pair for name in pair]
        # The amount of another agent or cocatalyst says nothing.
        if self.agent not in (None, base.agent):
            restated += agent_amounts
        if self.cocatalyst not in (None, base.cocatalyst):
            restated.append("cocatalyst_wt")
        stated |= {name: getattr(self, name) for name in restated}
        if self.other and base.other:
            stated["other"] = as_other(base.named | self.named)
        if self.agent_fraction == 0:
            stated["agent"] = NO_AGENT
        merged = Conditions(**{**vars(base), **stated})
        if merged.agent == NO_AGENT and (merged.agent_fraction or merged.agent_molarity):
            raise LabError("An agent fraction needs its agent.", "Name it too, such as ethanol.")
        return merged

    def joined(self, other: "Conditions") -> "Conditions":
        """Combine two statements about one run, and refuse if they disagree."""
        ours, theirs = vars(self) | self.named, vars(other) | other.named
        shared = [name for name in ours if ours[name] is not None and theirs.get(name) is not None]
        disagree = {name for name in shared if ours[name] != theirs[name]}
        if self.control == other.control == "dark":
            disagree.discard("light")
        if disagree - {"other"}:
            raise LabError(f"Two sets of conditions are given: {self}, and {other}.", "Keep one.")
        stated = {name: value for name, value in vars(self).items() if value is not None}
        return replace(replace(other, **stated), other=as_other(self.named | other.named))

    def with_noted(self, noted: "Conditions") -> "Conditions":
        """Combine these with a note's conditions. The note may describe the same lamp in other words."""
        if self.light and noted.control != "dark":
            noted = replace(noted, light=None)
        return self.joined(noted)

    def beside(self, standard: "Conditions") -> "Conditions":
        """Return these conditions as they are stored: pure water goes unsaid, unless the standard differs."""
        if self.water == PURE and standard.water is None:
            return replace(self, water=None)
        return self

    def matches(self, other: "Conditions") -> bool:
        """Return whether rates under the two sets of conditions can be compared directly."""
        return (
            (self.agent, self.control) == (other.agent, other.control)
            and _close(self.agent_fraction, other.agent_fraction, FRACTION_TOLERANCE)
            and _close(self.o2_fraction, other.o2_fraction, FRACTION_TOLERANCE)
            and self.same_setup(other)
        )

    def answered_by(self, run: "Conditions") -> bool:
        """Return whether a run was made as these ask. It must state any light or loading that they do."""
        is_near = self.ph is None or run.ph is None or abs(self.ph - run.ph) <= PH_AS_SET
        is_stated = all(getattr(run, name) or not getattr(self, name) for name in ("light", "loading"))
        return self.matches(run) and is_near and is_stated and self.named.keys() <= run.named.keys()

    def has(self, name: str, value: Any) -> bool:
        """Return whether these state that pH, light or loading, within the usual tolerance."""
        return getattr(self, name) is not None and replace(self, **{name: value}).answered_by(self)

    def same_setup(self, other: "Conditions") -> bool:
        """Return whether everything agrees but the agent, its fraction and the O2, which the model sees.

        The pH, the light, the loading and the group's own conditions count as far as both state them.
        """
        ours, theirs = self.named, other.named
        return (
            (self.water or PURE) == (other.water or PURE)
            and all(_squeezed(ours[name]) == _squeezed(theirs[name]) for name in ours.keys() & theirs.keys())
            and (self.cocatalyst or NO_COCATALYST) == (other.cocatalyst or NO_COCATALYST)
            and _close(self.cocatalyst_wt, other.cocatalyst_wt, LOADING_TOLERANCE)
            and _close(self.agent_molarity, other.agent_molarity, FRACTION_TOLERANCE)
            and _close(self.co2_fraction or 0, other.co2_fraction or 0, FRACTION_TOLERANCE)
            and (self.ph is None or other.ph is None or abs(self.ph - other.ph) <= PH_TOLERANCE)
            and (self.light is None or other.light is None or _squeezed(self.light) == _squeezed(other.light))
            and (
                None in (self.loading, other.loading)
                or _close(self.loading, other.loading, LOADING_TOLERANCE)
            )
        )

    @property
    def liquid(self) -> str | None:
        """The sacrificial agent and its amount in words, such as "10% ethanol"."""
        if self.agent == NO_AGENT:
            if self.water not in (None, PURE):
                return "no agent"
            return PURE
        if self.agent and self.agent_molarity:
            return f"{self.agent_molarity:g} M {self.agent}"
        if self.agent and self.agent_fraction is not None:
            return f"{self.agent_fraction * 100:g}% {self.agent}"
        return self.agent

    @property
    def gas(self) -> str | None:
        """The gas in words, such as "air" or "5% CO2"."""
        if self.co2_fraction:
            if self.co2_fraction == 1:
                return "CO2"
            return f"{self.co2_fraction * 100:g}% CO2"
        if self.o2_fraction is None:
            return None
        return {1: "O2", AIR: "air", 0: "no O2"}.get(self.o2_fraction, f"{self.o2_fraction * 100:g}% O2")

    @property
    def promoter(self) -> str | None:
        """The cocatalyst with its amount."""
        if self.cocatalyst == NO_COCATALYST:
            return "no cocatalyst"
        if self.cocatalyst_wt:
            return f"{self.cocatalyst_wt:g} wt% {self.cocatalyst}"
        return self.cocatalyst

    def __str__(self) -> str:
        parts = [self.liquid, self.water]
        if self.agent == NO_AGENT:
            parts = [self.water or PURE]
        parts.append(self.gas)
        if self.ph is not None:
            parts.append(f"pH {self.ph:g}")
        parts.append(self.light)
        if self.loading is not None:
            parts.append(f"{self.loading:.3g} g/L")
        parts += [self.promoter, self.other]
        return ", ".join(part for part in parts if part) or "not stated"


PURE_WATER = Conditions(agent=NO_AGENT, agent_fraction=0.0, o2_fraction=1.0, ph=NEUTRAL_PH)


def as_other(named: Mapping[str, str]) -> str | None:
    """Return a group's own conditions in the one spelling that `Conditions.other` stores."""
    return "; ".join(f"{name}: {value}" for name, value in sorted(named.items())) or None


def _close(first: float | None, second: float | None, tolerance: float) -> bool:
    if first is None or second is None:
        return first is second
    return math.isclose(first, second, rel_tol=tolerance)


def _squeezed(text: str) -> str:
    """Return the text in lower case and without spaces."""
    return "".join(text.casefold().split())
