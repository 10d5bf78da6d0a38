"""The conditions that a typed note gives, which are used or asked about as those in a sheet are."""

from typing import NamedTuple

from coflab.domain.conditions import Conditions
from coflab.domain.spelling import quoted
from coflab.errors import LabError
from coflab.sheets.values.free_text import read_note

_OPTIONS = {
    "agent": '$agent "10% ethanol"',
    "o2_fraction": "$gas air",
    "light": "$light dark",
    "ph": "$ph 3",
    "water": "$water seawater",
    "cocatalyst": '$cocatalyst "3 wt% Pt"',
    "other": '$other "temperature: 40 °C"',
    "cycle": "$cycle 2",
}
_KEEP = "To keep the note as mere text, add $plain_note."


class Noted(NamedTuple):
    conditions: Conditions
    cycle: int | None
    remarks: list[str]


def with_note(note: str, stated: Conditions, cycle: int | None) -> Noted:
    """The `stated` conditions and cycle, with whatever the note adds to them."""
    said = read_note(note)
    try:
        conditions = stated.with_noted(said.conditions)
    except LabError as error:
        raise LabError(
            f"The note {quoted(note)} disagrees with the rest. {error.cause}", f"Correct one. {_KEEP}"
        ) from None
    cycle = cycle or said.cycle
    if topics := said.left_open(conditions, cycle):
        raise LabError(
            f"The note {quoted(note)} may give the conditions of this assay.",
            f"If so, state them, as with {_OPTIONS[topics[0]]}. {_KEEP}",
        )
    remarks = []
    if conditions != stated:
        remarks.append(f"Conditions taken from the note: {said.conditions}.")
    return Noted(conditions, cycle, remarks)
