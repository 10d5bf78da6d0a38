"""What callers pass in, and the checks on it that are made before anything is stored."""

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from numbers import Integral, Real
from os import PathLike
from typing import Any, TypedDict

from coflab import limits
from coflab.errors import LabError

LARGEST_SEED = 2**32 - 1
File = str | PathLike[str]
Id = str | int
Typed = str | float | None  # A value as a person would type it, such as 12.5 or "12.5 mmol/g/h".
Series = str | float | Sequence[float] | None  # Readings, as a list or as text such as "0 15 30".

# A function that shows the progress of a slow loop, given its steps and a description.
Track = Callable[[Iterable[Any], str], Iterable[Any]]


class ConditionWords(TypedDict, total=False):
    """Assay conditions as a chemist would type them. Whatever is left out is the campaign's standard."""

    agent: str | None
    agent_fraction: Typed
    gas: Typed
    ph: Typed
    light: str | None
    loading: Typed
    cocatalyst: str | None
    water: str | None
    other: str | None  # The group's own, such as "temperature: 40 °C; stirring: 600 rpm".


class ReadingWords(TypedDict, total=False):
    """How to read a file, where coflab should not work that out for itself."""

    sheets: Sequence[str]
    columns: Mapping[str, str] | None  # A heading, and the field that it holds.
    unit: str | None
    decimal: str | None
    encoding: str | None
    answers: Mapping[str, str] | None  # Words that were asked about, and what they mean.
    skip_rows: Sequence[int | str]  # Lines to leave out, such as 7, or "Round 2:7" in a workbook.


class QuickWords(TypedDict, total=False):
    """What a file of quick results is about, and how its wells were assayed."""

    tier: str | None
    plate: int | None
    grid: int | None  # Which of several in the file, from 1.
    no_solid: str | Sequence[str]  # Wells.
    blank: Typed  # An absorbance.
    dilution: Typed
    time: Typed  # In min. With the next two, in mL and mg, it turns a concentration into a rate.
    volume: Typed
    mass: Typed


class ImportWords(ReadingWords, QuickWords, total=False):
    """All the further options of an import."""


def several(given: Any) -> list[Any]:
    """Return an argument as a list. None gives an empty list, and one text or path a list of one."""
    if given is None:
        return []
    if isinstance(given, str | PathLike):
        return [given]
    return list(given)


def checked_text(text: object, what: str) -> str:
    """Return the text stripped and safe to store. If it is too long, the refusal calls it `what`."""
    if text is None:
        return ""
    # A terminal in another encoding hands over lone surrogates, which SQLite cannot store.
    clean = str(text).strip().encode(errors="replace").decode()
    if len(clean) > limits.TEXT_LENGTH:
        raise LabError(f"The {what} is over the limit of {limits.TEXT_LENGTH:,} characters.", "Shorten it.")
    return clean


def whole_number(value: object, field: str, low: int, high: int) -> int:
    """Return the value as an int from `low` to `high`, or refuse it and name the input `field`."""
    if isinstance(value, bool) or not isinstance(value, Integral) or not low <= int(value) <= high:
        raise LabError(f"Cannot use {value!r}.", f"Give ${field} a whole number from {low:,} to {high:,}.")
    return int(value)


def amount(value: object, field: str, high: float = 1e12) -> float:
    """Return the value as a float from 0 to `high`, or refuse it and name the input `field`."""
    if isinstance(value, bool) or not isinstance(value, Real) or not 0 <= float(value) <= high:
        raise LabError(f"Cannot use {value!r}.", f"Give ${field} a number from 0 to {high:,.0f}.")
    return float(value)


def one_of(value: str, what: str, choices: Collection[str]) -> str:
    """Return the value in lower case if it is among the `choices`, and otherwise refuse it."""
    choice = str(value).casefold()
    if choice not in choices:
        raise LabError(f"Unknown {what} '{value}'.", f"Choose from {', '.join(choices)}.")
    return choice


def checked_seed(seed: object) -> int:
    """Return a valid random seed. None stands for 0."""
    if seed is None:
        return 0
    return whole_number(seed, "seed", 0, LARGEST_SEED)


def untracked(steps: Iterable[Any], description: str) -> Iterable[Any]:
    """Return the steps as they are. This is the `Track` to use when nobody is watching."""
    return steps
