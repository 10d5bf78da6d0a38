"""Typed results as plain values: the one way from them to JSON, dicts, DataFrames and exported tables."""

from collections.abc import Mapping, Sequence
from dataclasses import fields, is_dataclass
from functools import cache
from typing import TYPE_CHECKING, Annotated, Any, Generic, TypeVar

if TYPE_CHECKING:
    import pandas as pd

T = TypeVar("T")
Inline = Annotated[T, "inline"]  # The field's own keys are merged into its owner's. None adds no keys.
Hidden = Annotated[T, "hidden"]  # The field is for views only, and `plain` leaves it out.
_SIMPLE = str | int | float


class Result(dict[str, Any], Generic[T]):
    """A result as a dict of plain values.

    `typed` is the dataclass that it was made from, which is what the terminal and the pages draw.
    """

    def __init__(self, typed: T) -> None:
        super().__init__(plain(typed))
        self.typed = typed

    def __reduce__(self) -> tuple[Any, ...]:
        """Pickle as an ordinary dict, so that a saved result does not depend on coflab's own classes."""
        return dict, (dict(self),)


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


def as_frame(items: Sequence[object], about: object = None, columns: Sequence[str] = ()) -> "pd.DataFrame":
    """Return a DataFrame with a row for each item, and the fields of `about` in its `attrs`.

    `columns` names the columns that the frame has when there are no items.
    """
    import pandas as pd

    rows = plain(items)
    if rows:
        frame = pd.DataFrame(rows)
    else:
        frame = pd.DataFrame(columns=list(columns))
    for column in frame.columns:
        # Missing text or counts stay None, as in the JSON. pandas would make them NaN, and the counts floats.
        if frame[column].hasnans and not any(isinstance(row.get(column), float) for row in rows):
            frame[column] = pd.Series([row.get(column) for row in rows], dtype=object)
    frame.attrs = {"notes": [], **(plain(about) or {})}
    return frame


def field_as_frame(result: object, field: str, columns: Sequence[str] = ()) -> "pd.DataFrame":
    """Return the list in one field of `result` as a DataFrame, with its other fields in `attrs`."""
    frame = as_frame(getattr(result, field), result, columns)
    del frame.attrs[field]
    return frame
