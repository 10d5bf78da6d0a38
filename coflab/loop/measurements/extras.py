"""What is typed beside a value: other properties, a recipe, and how the sample came out."""

import math
from collections.abc import Mapping, Sequence
from numbers import Real
from typing import NamedTuple

from coflab.arguments import Typed, checked_text
from coflab.errors import LabError
from coflab.pool.problem import Problem
from coflab.tables.values.properties import CRYSTALLINITY, Named, Quantity, read_name, read_quantity
from coflab.tables.values.spelling import as_text


class Extras(NamedTuple):
    quantities: Sequence[Quantity] = ()
    recipe: str = ""
    pxrd: str = ""


def read_extras(
    problem: Problem, value: Typed | Mapping[str, Typed], also: Mapping[str, Typed], recipe: str, pxrd: str
) -> tuple[Typed, Extras]:
    """The value of the first objective, wherever it was given, and the rest. None and NaN are blanks."""
    first, is_cof = Named(problem.objective.name), bool(problem.conditions)
    given = [*(value.items() if isinstance(value, Mapping) else [(first.name, value)]), *also.items()]
    found: dict[tuple[str, float | None], Quantity] = {}
    values, pxrd = [], checked_text(pxrd, "PXRD")
    for name, typed in given:
        named, text = read_name(checked_text(name, "name"), is_cof), checked_text(as_text(typed), "value")
        if named.key == first.key:
            values += [typed] * (typed is not None and (bool(text) or not isinstance(value, Mapping)))
        elif is_cof and named.key in (CRYSTALLINITY, "pxrd") and text[:1].isalpha():
            pxrd = "; ".join(filter(None, [pxrd, text]))
        elif text or isinstance(typed, str):
            is_number = isinstance(typed, Real) and math.isfinite(typed)
            quantity = read_quantity(named, text, decimal="." if is_number else None, known=is_cof)
            if found.setdefault((named.key, quantity.named.wavelength), quantity) is not quantity:
                raise LabError(f"{quantity.named} is given twice.", "Record one value at a time.")
    if values[1:]:
        raise LabError(f"The {first} is given twice.", "Record one value at a time.")
    extras = Extras(list(found.values()), checked_text(recipe, "recipe"), pxrd)
    if extras.recipe or extras.pxrd:
        problem.need_frameworks("recipes and PXRD")
    return values[0] if values else None, extras
