"""How a COF is made, and how well it came out. `sheets/values/` reads both from words."""

from dataclasses import dataclass, replace

SEALED = "sealed tube"
GRADES = ("no solid", "amorphous", "poorly crystalline", "crystalline")
NO_SOLID, AMORPHOUS, POOR, CRYSTALLINE = range(len(GRADES))
_ESSENTIAL = ("solvents", "catalyst", "celsius")
TEXT_MARK = "note:"  # Whatever follows it is only text.
USUAL_NAME = "usual"  # Of the house recipe that syntheses start from.
SCREEN_SIZE = 4  # Recipes in a screen, by default.


@dataclass(frozen=True)
class Recipe:
    """The solvents, catalyst, temperature, time and method of a synthesis. A blank or None is not known."""

    solvents: str = ""
    catalyst: str = ""
    celsius: float | None = None
    hours: float | None = None
    method: str = ""
    text: str = ""  # The words that have no place above.

    def over(self, base: "Recipe") -> "Recipe":
        """Return this recipe, with whatever it leaves unstated taken from `base`."""
        stated = {name: value for name, value in vars(self).items() if value not in ("", None)}
        return replace(replace(base, **stated), text=", ".join(filter(None, [base.text, self.text])))

    def procedure(self, usual: "Recipe | None") -> "Recipe":
        """Return this recipe without its remarks and filled in from `usual`, so that two can be compared.

        A recipe is returned unchanged if its free text may hold the solvents, catalyst or temperature.
        """
        usual = usual or Recipe()
        lacks = any(getattr(usual, name) and getattr(self, name) in ("", None) for name in _ESSENTIAL)
        if self.text and (lacks or self == Recipe(text=self.text)):
            return self
        full = self.over(usual)
        method = full.method
        if set(method.split(", ")) <= {SEALED, "solvothermal", ""}:
            method = SEALED
        return replace(full, method=method, text="")

    def __str__(self) -> str:
        parts = [self.method, self.solvents, self.catalyst, self._temperature, self._time]
        words = ", ".join(part for part in parts if part)
        if not self.text:
            return words
        if not words:
            return f"{TEXT_MARK} {self.text}"
        return f"{words}; {TEXT_MARK} {self.text}"

    @property
    def _temperature(self) -> str:
        if self.celsius is None:
            return ""
        return f"{self.celsius:g} °C"

    @property
    def _time(self) -> str:
        if self.hours is None:
            return ""
        minutes = round(self.hours * 60)
        if minutes < 60 and in_hours(minutes, 1 / 60) == self.hours:
            return f"{minutes} min"
        return f"{self.hours:g} h"


def in_hours(count: float, unit: float) -> float:
    """Return `count` times a `unit` of hours, rounded as printed, so that a recipe reads back as itself."""
    return float(f"{count * unit:g}")
