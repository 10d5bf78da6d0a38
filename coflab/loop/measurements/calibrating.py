"""The calibration curves that turn an absorbance into a concentration."""

from coflab.db.rows import Calibration
from coflab.loop.desk import Desk


def calibration(desk: Desk) -> list[Calibration]:
    """The stored curves."""
    return list(desk.read().calibrations.values())
