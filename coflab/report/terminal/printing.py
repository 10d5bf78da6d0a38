"""The building blocks of the terminal views: paragraphs, tables, numbers and questions.

Everything is printed as rich's `Text`, or rich would read the [nH] of a SMILES as markup.
"""

import re
import sys
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

from rich.console import Console
from rich.text import Text

from coflab.loop.outputs.common import Mean, Prediction, Scale
from coflab.report.headline_phrases import highest_title
from coflab.report.terminal.tables import Column, print_table
from coflab.sheets.table.questions import Answers, ColumnReading, Reading
from coflab.wording import counted, rounded, shown

SIMULATED = "SIMULATED DATA: a demonstration, with no real measurement."
# Control and direction characters in a user's text could rewrite what the terminal shows.
_UNPRINTABLE = re.compile("[\x00-\x09\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")
LISTED = 12  # Rows left out, on each worksheet. --json has them all.
SEPARATORS = {",": "commas", ";": "semicolons", "\t": "tabs", "|": "bars", " ": "spaces"}


def text(content: object, style: str = "") -> Text:
    """Return any value as text that is safe to print. None becomes blank."""
    if isinstance(content, Text):
        return content
    if content is None:
        content = ""
    return Text(_UNPRINTABLE.sub(" ", str(content)), style=style)


def say(content: object = "", style: str = "", *, stderr: bool = False, wrap: bool = True) -> None:
    """Print one paragraph. It is wrapped only on a screen, so that piped output can be searched by line."""
    console = Console(stderr=stderr)
    console.print(text(content, style), soft_wrap=not (wrap and console.is_terminal))


def is_watched() -> bool:
    """Return whether a person can see a question and type the answer."""
    return sys.stdin is not None and sys.stdin.isatty() and sys.stdout.isatty()


def choose(question: str, answers: Sequence[str], default: str) -> str:
    """Ask until one of the `answers`, or its first letter, is typed. The end of input gives the default."""
    known = {"": default}
    for answer in answers:
        known[answer] = known[answer[0]] = answer
    while True:
        try:
            typed = input(f"{question} [{'/'.join(answers)}] ").strip().casefold()
        except EOFError:
            return default
        if typed in known:
            return known[typed]


def table(headings: Sequence[str], rows: Iterable[Sequence[object]], *, spaced: bool = False) -> None:
    """Print a table in which nothing is cut off.

    A heading that ends in ">" right-aligns its column. Those columns and the first do not wrap, unless they
    are very wide. `spaced` puts a blank line between the rows.
    """
    columns = [Column(text(heading.removesuffix(">")), heading.endswith(">")) for heading in headings]
    print_table(Console(), columns, [[text(cell) for cell in row] for row in rows], spaced=spaced)


def facts(pairs: Iterable[tuple[str, object]]) -> None:
    """Print the labelled values that are not blank. No line wraps, so that a SMILES can be copied whole."""
    stated = [(label, value) for label, value in pairs if value not in (None, "")]
    width = max((len(label) for label, _ in stated), default=0)
    for label, value in stated:
        say(text(f"  {label:<{width}}  ", "dim") + text(value), wrap=False)


def notes(remarks: Iterable[str], *, stderr: bool = False) -> None:
    """Print each remark in yellow, and warnings in bold."""
    for remark in remarks:
        say(remark, note_style(remark), stderr=stderr)


def note_style(note: str) -> str:
    """Return the style of a note: yellow, and bold if it is a warning."""
    if "Warning" in note:
        return "bold yellow"
    return "yellow"


def heading(title: str, *, simulated: bool, dry_run: bool = False) -> None:
    """Print a title, under a banner if the data is simulated. That of a dry run says that it is one."""
    if dry_run:
        title += " (dry run: nothing was stored)"
    if simulated:
        say(SIMULATED, "bold magenta")
    say(title, "bold")


def next_step(command: str) -> None:
    """Print the command that the user is likely to want next."""
    say(text("Next: ", "dim") + text(command, "bold"))


def stacked(first: object, *details: object) -> Text:
    """Return a table cell with its details dimmed beneath it. Blank details are left out."""
    if not any(details):
        return text(first)
    return Text("\n").join([text(first), *(text(detail, "dim") for detail in details if detail)])


def first_few(items: Sequence[str], most: int, separator: str = ", ") -> str:
    """Join the first `most` items, and end with an ellipsis if there are more."""
    if len(items) > most:
        items = [*items[:most], "…"]
    return separator.join(items)


def joined(parts: Iterable[str | None], separator: str) -> str:
    """Join the parts that are not blank."""
    return separator.join(part for part in parts if part)


def number(value: float | None, form: str, missing: str = "–") -> str:
    """Format a number by a specification such as ".2f", or return `missing` if there is none."""
    if value is None:
        return missing
    return format(value, form)


def estimate(value: float | None) -> str:
    """Format a model's number, or a dash if there is none."""
    if value is None:
        return "–"
    return rounded(value)


def interval(expected: Prediction) -> str:
    """Format an 80% interval, or a dash if there is none."""
    if expected.low is None or expected.high is None:
        return "–"
    low, high = rounded(expected.low), rounded(expected.high)
    if expected.low < 0:  # A dash would be confused with the minus signs.
        return f"{low} to {high}"
    return f"{low}–{high}"


def further(objectives: Mapping[str, Prediction]) -> None:
    """Print the predictions of the objectives after the first. One that is known has no interval."""
    for name, expected in objectives.items():
        if expected.predicted is None:
            continue
        sentence = f"Expected {name}: {estimate(expected.predicted)}"
        if expected.low != expected.high:
            sentence += f", 80% interval {interval(expected)}"
        say(f"{sentence}.")


def mean(value: float, bound: str | None, count: int) -> str:
    """Format a single value as it was entered, or a mean to five significant digits."""
    if count > 1:
        return f"{bound or ''}{rounded(value, 5)}"
    return shown(value, bound)


def in_unit(words: str, scale: Scale) -> str:
    """Return a formatted number followed by the campaign's unit, if it has one."""
    return f"{words} {scale.unit}".strip()


def units(scale: Scale, conditions: str | None = None) -> str:
    """Return a sentence for the foot of a table that gives the unit, or "" if there is none."""
    if not scale.unit:
        return ""
    sentence = f"{scale.problem.objective.name.capitalize()}s are in {scale.unit}"
    if conditions:
        sentence += f", in {conditions}"
    return f"{sentence}."


def best_so_far(best: Mean | None, scale: Scale) -> str:
    """Return a sentence that names the best candidate in the first objective, whatever the others say."""
    if best:
        said = leader(best, scale, "", best.decay)
    else:
        said = "none yet"
    return f"{highest_title(scale.problem)}: {said}."


def leader(best: Mean, scale: Scale, further: str, decay: str | None) -> str:
    """Name a candidate with its mean, any `further` values, and how it decays if it is known to."""
    if best.count > 1:
        count = f"mean of {best.count}"
    else:
        count = counted(1, "value")
    said = f"{best.candidate}, {in_unit(mean(best.value, best.bound, best.count), scale)} ({count})"
    if further:
        said += f"; {further}"
    if decay:
        said += f", but {decay}"
    return said


def wrote(things: Iterable[object], then: str, remarks: Iterable[str] = ()) -> None:
    """Print what was written, any remarks, and then the next step."""
    for thing in things:
        say(f"Wrote {thing}")
    notes(remarks)
    next_step(then)


def ignored(columns: Sequence[str]) -> None:
    """Print the columns of a file that were not used."""
    say(f"Ignored columns: {', '.join(columns) or 'none'}.", "dim")


def progress(steps: Iterable[Any], description: str) -> Iterator[Any]:
    """Yield the steps of a slow loop, with a progress bar on standard error if that is a terminal."""
    console = Console(stderr=True)
    if not console.is_terminal:
        yield from steps
        return
    from rich.markup import escape
    from rich.progress import BarColumn, Progress, TimeElapsedColumn

    total = None  # With no total, the bar only shows that work is going on.
    if isinstance(steps, Sequence) and len(steps) > 1:
        total = len(steps)
    with Progress(
        "{task.description}", BarColumn(), TimeElapsedColumn(), console=console, transient=True
    ) as bar:
        task = bar.add_task(escape(description), total=total)
        for step in steps:
            yield step
            bar.advance(task)


def show(reading: Reading) -> None:
    """Print how a file was read: its format, worksheets and columns, and the rows that were left out."""
    sheets = [sheet for sheet in reading.worksheets if not sheet.skipped]
    columns = [column for sheet in sheets for column in sheet.columns if column.meaning]
    lines = [("read as", _file_format(reading, columns))]
    for sheet in reading.worksheets:
        if sheet.name and sheet.skipped:
            lines.append(("worksheet", f"{sheet.name}: not read, as {sheet.skipped}"))
        elif sheet.name:
            lines.append(("worksheet", f"{sheet.name}: {counted(sheet.rows, 'row')}"))
    lines.append(("columns", "; ".join(dict.fromkeys(map(_column, columns)))))
    if reading.remembered:
        lines.append(("remembered", f"{_options(reading.answers)} (--forget drops this)"))
    facts(lines)
    for sheet in sheets:
        where = ""
        if len(sheets) > 1:
            where = f' of "{sheet.name}"'
        notes(
            f"Left out line {row.line}{where} ({row.text}): {row.reason}." for row in sheet.left_out[:LISTED]
        )
        if (more := len(sheet.left_out) - LISTED) > 0:
            notes([f"Left out {more:,} more, which --json lists."])


def _file_format(reading: Reading, columns: Sequence[ColumnReading]) -> str:
    """Name a file's encoding or format, its separator, and the decimal marks of these columns."""
    parts = [reading.encoding or reading.format]
    if reading.separator:
        parts.append(f"separated by {SEPARATORS.get(reading.separator, reading.separator)}")
    marks = []
    for column in columns:
        if column.decimal == ",":
            marks.append("comma")
        elif column.decimal:
            marks.append("point")
    if marks:
        parts.append(f"decimal {' and '.join(dict.fromkeys(marks))}")
    return ", ".join(parts)


def _column(column: ColumnReading) -> str:
    """Say what a column was read as, and in which unit if its heading does not say."""
    heading, meaning = column.heading or f"column {column.number}", column.meaning or ""
    if heading.casefold() == meaning.casefold():
        said = meaning
    else:
        said = f"{heading} → {meaning}"
    if not column.unit or column.unit_from == "the heading":
        return said
    if column.unit_from == "assumed":
        return f"{said} in {column.unit} (assumed)"
    return f"{said} in {column.unit} (from {column.unit_from})"


def _options(answers: Answers) -> str:
    """Write the answers that are remembered for a file as the options that gave them."""
    options = [f'--sheet "{title}"' for title in answers.sheets]
    options += [f'--map "{heading}={name}"' for heading, name in answers.columns.items()]
    options += [f'--answer "{words}={meaning}"' for words, meaning in answers.words.items()]
    options += [f"--skip-row ({text})" for text in answers.skipped]
    parts = {"unit": answers.unit, "decimal": answers.decimal, "encoding": answers.encoding}
    return " ".join(options + [f"--{part} {answer}" for part, answer in parts.items() if answer])
