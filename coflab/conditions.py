"""The conditions of an assay."""

from dataclasses import dataclass

NO_AGENT = "none"


@dataclass(frozen=True)
class Conditions:
    """`None` means not stated. Pure water is `agent=NO_AGENT`, with a fraction of 0."""

    agent: str | None = None
    agent_fraction: float | None = None  # of the liquid, 0 to 1
    o2_fraction: float | None = None  # of the gas, 0 to 1
    ph: float | None = None
    light: str | None = None
    loading: float | None = None  # catalyst, g/L
