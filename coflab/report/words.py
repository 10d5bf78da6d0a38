"""Numbers and names as the HTML report, its figures and the web pages print them."""

import re
from collections.abc import Callable, Iterable
from functools import lru_cache

from coflab.loop.outputs.common import Front, Goal, Mean, Placed, Prediction, Proposed, Scale
from coflab.loop.outputs.round_outputs import Outcome
from coflab.loop.report_data.assembly import ReportData
from coflab.pool.candidates import Molecule
from coflab.sheets.formats.grid import printable
from coflab.wording import rounded, shown, with_error

SIMULATED = "SIMULATED DATA: not real measurements"
NAME_LENGTH = 48
PROGRAMS = {"rdkit": "RDKit", "torch": "PyTorch", "gpytorch": "GPyTorch", "botorch": "BoTorch"}
PROGRAMS |= {"python": "Python", "numpy": "NumPy", "scipy": "SciPy"}
_DIRECTION_MARKS = re.compile("[\u202a-\u202e\u2066-\u2069]")  # One would turn the rest of a line round.


@lru_cache(maxsize=4096)
def clipped(text: str, length: int = NAME_LENGTH) -> str:
    """Return a user's text on one line, short enough that no entry can swamp the page."""
    line = " ".join(_DIRECTION_MARKS.sub("", printable(text)).split())
    if len(line) <= length:
        return line
    return line[: length - 1] + "…"


def estimate(value: float | None) -> str:
    """Format a model's number to three significant digits, or as a dash if there is none."""
    if value is None:
        return "–"
    return _estimate(f"{value:.2e}")


@lru_cache(maxsize=4096)
def _estimate(three_digits: str) -> str:
    """Format a rounded number. It is cached, as a whole library has only a few thousand different ones."""
    return _typeset(rounded(float(three_digits)))


def signed(value: float) -> str:
    """Format an estimate, with a plus sign if it is positive."""
    if value > 0:
        return f"+{estimate(value)}"
    return estimate(value)


def entered(value: float, bound: str | None = None, count: int = 1) -> str:
    """Format a value as it was entered, or a mean of `count` values to five significant digits."""
    return (bound or "") + _typeset(shown(value, count=count))


def plus_minus(value: float, error: float | None, bound: str | None = None) -> str:
    """Format a value with its error, if it has one, both rounded to the precision of the error."""
    return (bound or "") + " ± ".join(map(_typeset, with_error(value, error).split(" ± ")))


def measured(found: Mean | Outcome) -> str:
    """Format a measured mean, or a dash if there is none."""
    if found.value is None:
        return "–"
    return entered(found.value, found.bound, found.count)


def interval(found: Prediction) -> str:
    """Format an 80% interval as "low–high", or with "to" if it starts below zero."""
    if (found.low or 0) < 0:
        return f"{estimate(found.low)} to {estimate(found.high)}"
    return f"{estimate(found.low)}–{estimate(found.high)}"


def expected(found: Prediction) -> str:
    """Format a prediction, followed by its interval in brackets."""
    return f"{estimate(found.predicted)} ({interval(found)})"


def ruler(proposals: Iterable[Proposed], found: Iterable[float | None] = ()) -> Callable[[float], str]:
    """Return a function that places a value along a card's bar, as a CSS percentage.

    The bars share one scale, which spans the intervals of all the proposals and the values `found`.
    """
    ends = [end for proposal in proposals for end in (proposal.prediction.low, proposal.prediction.high)]
    values = [value for value in [*ends, *found] if value is not None]
    low, high = min(values, default=0), max(values, default=0)
    return lambda value: f"{100 * (value - low) / ((high - low) or 1):.1f}%"


def chance(share: float) -> str:
    """Format a probability as a percentage, but never as 0 or 100%: sampling cannot show certainty."""
    if share < 0.01:
        return "under 1%"
    if share > 0.99:
        return "over 99%"
    return f"{share:.0%}"


def joined(separator: str, *parts: str) -> str:
    """Join those of the parts that are not blank."""
    return separator.join(part for part in parts if part)


def annotated(text: str, remark: str) -> str:
    """Return the text followed by a remark or a unit in brackets, unless that is blank."""
    if not remark:
        return text
    return f"{text} ({remark})"


def listed(items: list[str]) -> str:
    """Join items as "a, b and c"."""
    return joined(" and ", ", ".join(items[:-1]), *items[-1:])


def formulae(text: str) -> str:
    """Give subscripts to the formulae that coflab itself writes, such as H2O2 and CO2."""
    return re.sub(r"\b(H2O2|H2O|O2|CO2|H2)\b", lambda found: found[0].replace("2", "₂"), text)


def software(versions: Iterable[dict[str, str]]) -> str:
    """List each program with all of its versions that were used."""
    used: dict[str, dict[str, None]] = {}
    for recorded in versions:
        for program, version in recorded.items():
            used.setdefault(PROGRAMS.get(program, program), {})[version] = None
    return ", ".join(f"{program} {' and '.join(found)}" for program, found in used.items())


def heading(report_data: ReportData, text: str) -> str:
    """Return the text followed by the campaign's unit in brackets, if it has one."""
    return annotated(text, report_data.about.unit)


def objective(goal: Goal) -> str:
    """Return an objective's name, followed by its unit in brackets if it has one."""
    return annotated(clipped(goal.name), clipped(goal.unit, 24))


def value(goal: Goal, placed: Placed) -> str:
    """Format a candidate's value of an objective with its unit, or say that it was not measured."""
    if (number := placed.values[goal.name]) is None:
        return "not measured"
    text = entered(float(rounded(number, 4)))
    if goal.name in placed.upper_limits:
        text = f"<{text}"
    return f"{text} {clipped(goal.unit, 24)}".rstrip().replace(" %", "%")


def all_values(front: Front, placed: Placed) -> str:
    """List a candidate's value of each objective."""
    return ", ".join(f"{clipped(goal.name)} {value(goal, placed)}" for goal in front.objectives)


def axis_label(scale: Scale, adjective: str) -> str:
    """Return the label for an axis of the first objective. `adjective` is "measured" or "predicted"."""
    return annotated(f"{adjective} {scale.problem.quantity.label}", scale.unit)


def in_unit(report_data: ReportData, number: str) -> str:
    """Return a formatted number followed by the campaign's unit, which never breaks across lines."""
    return f"{number} {report_data.about.unit.replace(' ', chr(0xA0))}".strip()


def name(report_data: ReportData, key: int) -> str:
    """Return a candidate's id, with whatever the drawings of its molecules do not show."""
    return clipped(report_data.roster.name(key))


def label(molecule: Molecule) -> str:
    """Return the shortest name that a molecule has."""
    return molecule.abbreviation or molecule.name or molecule.id or molecule.role


def settings(report_data: ReportData, key: int) -> str:
    """List a candidate's categorical and numeric inputs."""
    if not (report_data.problem.numeric or report_data.problem.categorical):
        return ""
    numbers = {column: f"{value:g}" for column, value in report_data.roster.settings(key).items()}
    return ", ".join(
        f"{column} {text}" for column, text in (report_data.roster.labels(key) | numbers).items()
    )


def made_of(report_data: ReportData, key: int) -> str:
    """List a candidate's molecules, and then its other inputs."""
    labels = [clipped(label(molecule)) for molecule in report_data.roster.made_of(key)]
    return joined(", ", " + ".join(labels), clipped(settings(report_data, key), 200))


def progress_of(report_data: ReportData, key: int) -> str:
    """Say how far a candidate has got in this lab: its measured mean, "pending", "failed" or ""."""
    if mean := report_data.means.get(key):
        if mean.count > 1:
            return f"measured {measured(mean)} (mean of {mean.count})"
        return f"measured {measured(mean)}"
    return report_data.states.get(key, "")


def picked_from_a_sample(report_data: ReportData) -> str:
    """Return a caveat for the top monomers if not every pair was scored, and otherwise ""."""
    if isinstance(report_data.landscape, str) or not report_data.landscape.searched:
        return ""
    return " These means are exact, but the leaders were picked from a sample, so one may be missing."


def never_proposed(report_data: ReportData) -> str:
    """Say why a cell of the heat map is never proposed."""
    if report_data.problem.linkages:
        return "a chain, never proposed"
    return "unavailable, never proposed"


def _typeset(number: str) -> str:
    """Add thousands separators and a true minus sign."""
    grouped = re.sub(r"^-?\d{4,}", lambda whole: f"{int(whole[0]):,}", number)
    return grouped.replace("-", "−")
