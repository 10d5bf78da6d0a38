"""The ticks under a raw assay's line (see fit.html), by which readings are left out and put back."""

from flask import request


def ticked() -> list[str]:
    """Return the numbers of the readings that are ticked to be left out."""
    return sorted(request.form.getlist("leave_out"), key=lambda number: (len(number), number))


def chosen() -> str:
    """Return the ticks as `leave_out` takes them, or "" while they are still those that the fit suggested.

    So a reading that was flagged while it was mistyped counts again as soon as it is corrected.
    """
    numbers = " ".join(ticked())
    if numbers == request.form.get("suggested", ""):
        return ""
    return numbers or "none"
