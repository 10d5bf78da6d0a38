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
        """Return a form that is equal for recipes that differ only in remarks, or in what they leave to
        `usual`.

        The text stays, and nothing is filled in, where it may hold the solvents, catalyst or heat.
        """
        usual = usual or Recipe()
        lacks = any(getattr(usual, name) and getattr(self, name) in ("", None) for name in _ESSENTIAL)
        if self.text and (lacks or self == Recipe(text=self.text)):
            return self
        full = self.over(usual)
        is_sealed = {*full.method.split(", ")} <= {SEALED, "solvothermal", ""}
        return replace(full, method=SEALED if is_sealed else full.method, text="")

    def __str__(self) -> str:
        heat = "" if self.celsius is None else f"{self.celsius:g} °C"
        placed = ", ".join(filter(None, [self.method, self.solvents, self.catalyst, heat, self._time]))
        return "; ".join(filter(None, [placed, self.text and f"{TEXT_MARK} {self.text}"]))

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
