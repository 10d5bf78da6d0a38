"""The forms in which `Campaign` hands its results over: dicts and DataFrames of plain values."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, Generic, TypeVar

from coflab.serialising import plain

if TYPE_CHECKING:
    import pandas as pd

T = TypeVar("T")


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
