"""How a COF is made."""

from dataclasses import dataclass

GRADES = ("no solid", "amorphous", "poorly crystalline", "crystalline")


@dataclass(frozen=True)
class Recipe:
    """What is blank or None is not known."""

    solvents: str = ""
    catalyst: str = ""
    celsius: float | None = None
    hours: float | None = None
    method: str = "sealed tube"

    def __str__(self) -> str:
        heat = [
            f"{value:g} {unit}"
            for value, unit in ((self.celsius, "°C"), (self.hours, "h"))
            if value is not None
        ]
        return ", ".join(filter(None, [self.method, self.solvents, self.catalyst, *heat]))
