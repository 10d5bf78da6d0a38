"""Numbers and names as the page and its figures print them."""

import re
from collections.abc import Callable, Iterable
from functools import lru_cache

from coflab.loop.outputs.common import Mean, Prediction, Proposed
from coflab.loop.outputs.round_outputs import Outcome
from coflab.loop.outputs.setup_outputs import Goal, Placed
from coflab.loop.report_data.assembly import ReportData
from coflab.pool.candidates import Molecule
from coflab.sheets.formats.grid import printable
from coflab.wording import exact, rounded

SIMULATED = "SIMULATED DATA: not real measurements"
NAME_LENGTH = 48
PROGRAMS = {"rdkit": "RDKit", "torch": "PyTorch", "gpytorch": "GPyTorch", "botorch": "BoTorch"}
PROGRAMS |= {"python": "Python", "numpy": "NumPy", "scipy": "SciPy"}
_DIRECTION_MARKS = re.compile("[\u202a-\u202e\u2066-\u2069]")  # One would turn the rest of a line round.


@lru_cache(maxsize=4096)
def clipped(text: str, length: int = NAME_LENGTH) -> str:
    """A user's text on one line, short enough that no entry can swamp the page."""
    line = " ".join(_DIRECTION_MARKS.sub("", printable(text)).split())
    return line if len(line) <= length else line[: length - 1] + "…"


def estimate(value: float | None) -> str:
    return "–" if value is None else _estimate(f"{value:.2e}")


@lru_cache(maxsize=4096)
def _estimate(three_digits: str) -> str:
    """A whole library's estimates are only a few thousand different ones."""
    return _typeset(rounded(float(three_digits)))


def signed(value: float) -> str:
    return ("+" if value > 0 else "") + estimate(value)


def entered(value: float, bound: str | None = None, count: int = 1) -> str:
    """A value as it was entered, or a mean to a sensible number of digits."""
    if count > 1 or len(exact(value)) > 9:
        value = float(f"{value:.5g}")
    return (bound or "") + _typeset(exact(value))


def measured(found: Mean | Outcome) -> str:
    return "–" if found.value is None else entered(found.value, found.bound, found.count)


def interval(found: Prediction) -> str:
    return f"{estimate(found.low)}{' to ' if (found.low or 0) < 0 else '–'}{estimate(found.high)}"


def expected(found: Prediction) -> str:
    return f"{estimate(found.predicted)} ({interval(found)})"


def ruler(proposals: Iterable[Proposed], found: Iterable[float | None] = ()) -> Callable[[float], str]:
    """Where a value lies along the bars of these cards, which share one scale."""
    ends = [end for one in proposals for end in (one.prediction.low, one.prediction.high)]
    values = [value for value in [*ends, *found] if value is not None]
    low, high = min(values, default=0), max(values, default=0)
    return lambda value: f"{100 * (value - low) / ((high - low) or 1):.1f}%"


def chance(share: float) -> str:
    """A simulation cannot tell a small chance from none."""
    return "under 1%" if share < 0.01 else "over 99%" if share > 0.99 else f"{share:.0%}"


def listed(items: list[str]) -> str:
    return " and ".join(filter(None, [", ".join(items[:-1]), *items[-1:]]))


def formulae(text: str) -> str:
    """Our own gases, H2O2 and H2O with their subscripts."""
    return re.sub(r"\b(H2O2|H2O|O2|CO2|H2)\b", lambda found: found[0].replace("2", "₂"), text)


def software(versions: Iterable[dict[str, str]]) -> str:
    used: dict[str, dict[str, None]] = {}
    for one in versions:
        for program, version in one.items():
            used.setdefault(PROGRAMS.get(program, program), {})[version] = None
    return ", ".join(f"{program} {' and '.join(found)}" for program, found in used.items())


def heading(report_data: ReportData, text: str) -> str:
    """With the unit, where one is known."""
    return f"{text} ({report_data.about.unit})" if report_data.about.unit else text


def objective(goal: Goal) -> str:
    return clipped(goal.name) + f" ({clipped(goal.unit, 24)})" * bool(goal.unit)


def value(goal: Goal, number: float | None) -> str:
    shown = "not measured" if number is None else f"{_typeset(rounded(number, 4))} {clipped(goal.unit, 24)}"
    return shown.rstrip().replace(" %", "%")


def values(report_data: ReportData, placed: Placed) -> str:
    """Of the objectives after the first."""
    others = report_data.front.objectives[1:]
    return ", ".join(f"{clipped(goal.name)} {value(goal, placed.values[goal.name])}" for goal in others)


def quantity(report_data: ReportData, adjective: str) -> str:
    return heading(report_data, f"{adjective} {report_data.problem.quantity.label}")


def in_unit(report_data: ReportData, number: str) -> str:
    return f"{number} {report_data.about.unit.replace(' ', chr(0xA0))}".strip()


def name(report_data: ReportData, key: int) -> str:
    return clipped(report_data.roster.name(key))


def label(molecule: Molecule) -> str:
    return molecule.abbreviation or molecule.name or molecule.id or molecule.role


def settings(report_data: ReportData, key: int) -> str:
    numbers = {column: f"{value:g}" for column, value in report_data.roster.settings(key).items()}
    return ", ".join(
        f"{column} {text}" for column, text in (report_data.roster.labels(key) | numbers).items()
    )


def made_of(report_data: ReportData, key: int) -> str:
    labels = [clipped(label(molecule)) for molecule in report_data.roster.made_of(key)]
    return ", ".join(filter(None, [" + ".join(labels), clipped(settings(report_data, key), 200)]))


def standing(report_data: ReportData, key: int) -> str:
    """What this lab has found for a candidate, if anything."""
    if mean := report_data.means.get(key):
        return f"measured {measured(mean)}" + f" (mean of {mean.count})" * (mean.count > 1)
    return report_data.states.get(key, "")


def picked_from_a_sample(report_data: ReportData) -> str:
    """For the top monomers, if not every pair was scored."""
    searched = not isinstance(report_data.landscape, str) and report_data.landscape.searched
    return (
        " These means are exact, but the leaders were picked from a sample, so one may be missing." * searched
    )


def never_proposed(report_data: ReportData) -> str:
    return f"{'a chain' if report_data.problem.linkages else 'unavailable'}, never proposed"


def _typeset(number: str) -> str:
    grouped = re.sub(r"^-?\d{4,}", lambda whole: f"{int(whole[0]):,}", number)
    return grouped.replace("-", "−")
