"""Typed results as plain values: the one way from them to JSON, DataFrames and exported tables."""

from collections.abc import Mapping, Sequence
from dataclasses import fields, is_dataclass
from functools import cache
from typing import Annotated, Any, TypeVar

T = TypeVar("T")
Inline = Annotated[T, "inline"]  # The field's own keys are merged into its owner's. None adds no keys.
Hidden = Annotated[T, "hidden"]  # The field is for views only, and `plain` leaves it out.
_SIMPLE = str | int | float


def plain(value: object) -> Any:
    """Return the value with every dataclass in it turned into a dict, and every tuple into a list."""
    if value is None or isinstance(value, _SIMPLE):
        return value
    if isinstance(value, Mapping):
        return {key: plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [plain(item) for item in value]
    if not is_dataclass(value):
        return value
    flat: dict[str, Any] = {}
    for name, is_inline in _shown(value.__class__):
        part = plain(getattr(value, name))
        if not is_inline:
            part = {name: part}
        for key, item in (part or {}).items():
            # A None must not overwrite a pool's column of the same name.
            if item is not None or key not in flat:
                flat[key] = item
    return flat


def table(rows: Sequence[object]) -> list[dict[str, Any]]:
    """Return the rows as dicts that all have the same keys, with None where a row lacks one."""
    flat = plain(rows)
    keys = dict.fromkeys(key for row in flat for key in row)
    return [keys | row for row in flat]


@cache
def _shown(kind: Any) -> list[tuple[str, bool]]:
    """Return the name of each field of a dataclass that is not `Hidden`, and whether it is `Inline`."""
    marks = {field.name: getattr(field.type, "__metadata__", ()) for field in fields(kind)}
    return [(name, "inline" in mark) for name, mark in marks.items() if "hidden" not in mark]
