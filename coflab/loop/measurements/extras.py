"""What is typed beside a value: other properties, a recipe, and how the sample came out."""

import math
from collections.abc import Mapping, Sequence
from numbers import Real
from typing import Any, NamedTuple

from coflab.arguments import Typed, checked_text
from coflab.domain.properties import (
    CRYSTALLINITY,
    Named,
    Quantity,
    read_name,
    read_quantity,
    split_unit,
)
from coflab.domain.spelling import as_text
from coflab.errors import LabError
from coflab.loop.desk import Desk
from coflab.loop.objectives.properties import name_and_unit


class Extras(NamedTuple):
    quantities: Sequence[Quantity] = ()
    recipe: str = ""
    pxrd: str = ""


def read_extras(
    desk: Desk, value: Typed | Mapping[str, Typed], also: Mapping[str, Typed] | None, recipe: str, pxrd: str
) -> tuple[Typed, Extras]:
    """The value of the first objective, wherever it was given, and the rest. None and NaN are blanks."""
    problem = desk.pool.problem
    first, is_cof = Named(problem.objective.name), bool(problem.conditions)
    by_name = _by_name(value)
    if (more := _by_name({} if also is None else also)) is None:
        raise LabError("The other properties have no names.", 'Give $also as in {"BET": 900}.')
    given = [*([(first.name, value)] if by_name is None else by_name), *more]
    found: dict[tuple[str, float | None], Quantity] = {}
    values, pxrd = [], checked_text(pxrd, "PXRD")
    for name, typed in given:
        name, unit = checked_text(name, "name"), ""
        if split_unit(name)[1]:  # Only then is the campaign worth reading.
            name, unit = name_and_unit(desk.read(), name)
        named, text = read_name(name, is_cof), checked_text(as_text(typed), "value")
        if named.key == first.key:
            values += [typed] * (typed is not None and (bool(text) or by_name is None))
        elif is_cof and named.key in (CRYSTALLINITY, "pxrd") and text[:1].isalpha():
            pxrd = "; ".join(filter(None, [pxrd, text]))
        elif text or isinstance(typed, str):
            is_number = isinstance(typed, Real) and math.isfinite(typed)
            quantity = read_quantity(named, text, unit, decimal="." if is_number else None, known=is_cof)
            if found.setdefault((named.key, quantity.named.wavelength), quantity) is not quantity:
                raise LabError(f"{quantity.named} is given twice.", "Record one value at a time.")
    if values[1:]:
        raise LabError(f"The {first} is given twice.", "Record one value at a time.")
    extras = Extras(list(found.values()), checked_text(recipe, "recipe"), pxrd)
    if extras.recipe or extras.pxrd:
        problem.need_frameworks("recipes and PXRD")
    return values[0] if values else None, extras


def _by_name(given: Any) -> list[tuple[str, Any]] | None:
    """The entries of a mapping or of a pandas Series, which is none."""
    return list(given.items()) if hasattr(given, "items") else None
