"""The building blocks of the terminal views: paragraphs, tables, numbers and questions.

Everything is printed as rich's `Text`, or rich would read the [nH] of a SMILES as markup.

`print_table` lays tables out itself, because rich's own `Table` measures and wraps every cell several times,
which takes seconds for a long history. Here rich wraps only the cells that are too wide, and the others are
just padded.
"""

import re
import sys
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import zip_longest
from typing import Any, NamedTuple

from rich.cells import cell_len
from rich.console import Console
from rich.segment import Segment, Segments
from rich.text import Text

from coflab.loop.outputs.common import Mean, Prediction, Scale
from coflab.report.round_phrases import highest_title
from coflab.wording import counted, rounded, shown

SIMULATED = "SIMULATED DATA: a demonstration, with no real measurement."
# Control and direction characters in a user's text could rewrite what the terminal shows.
_UNPRINTABLE = re.compile("[\x00-\x09\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")

# Tables.
WIDEST_UNWRAPPED = 20  # Ids and numbers stay on one line, unless they are wider than this.
NARROWEST = 2  # The width of a Chinese character.
GAP = 2  # Between columns.

Line = list[Segment]


class Column(NamedTuple):
    """A column's heading, and whether its cells are numbers, which are aligned to the right."""

    heading: Text
    is_numeric: bool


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


def print_table(
    console: Console, columns: Sequence[Column], rows: Sequence[Sequence[Text]], *, spaced: bool
) -> None:
    """Print the rows under their headings, within the console's width. `spaced` sets the rows apart."""
    headings = [Text(column.heading.plain, style="bold") for column in columns]
    widths = _widths(columns, [headings, *rows], console.width)
    lines = _row_lines(console, columns, widths, headings, from_below=True)
    lines.append([Segment("─" * (sum(widths) + GAP * (len(widths) - 1)))])
    for number, row in enumerate(rows):
        if spaced and number:
            lines.append([])
        lines += _row_lines(console, columns, widths, row)
    with console.capture() as captured:
        console.print(Segments(part for line in lines for part in (*line, Segment.line())), crop=False)
    console.file.writelines(line.rstrip() + "\n" for line in captured.get().splitlines())


def _widths(columns: Sequence[Column], rows: Sequence[Sequence[Text]], room: int) -> list[int]:
    """Return each column's width. Until they fit, the widest of those that may wrap is narrowed."""
    widths = [
        max(cell_len(line) for cell in cells for line in cell.plain.split("\n"))
        for cells in zip(*rows, strict=True)
    ]
    everything = range(len(columns))
    wrapping = [
        at for at in everything if widths[at] > WIDEST_UNWRAPPED or (at > 0 and not columns[at].is_numeric)
    ]
    excess = sum(widths) + GAP * (len(widths) - 1) - room
    # In a very narrow window, the ids and numbers must wrap too.
    for places in (wrapping, everything):
        while excess > 0 and places:
            widest = max(places, key=lambda at: widths[at])
            if widths[widest] <= NARROWEST:
                break
            widths[widest] -= 1
            excess -= 1
    return widths


def _row_lines(
    console: Console,
    columns: Sequence[Column],
    widths: Sequence[int],
    row: Sequence[Text],
    *,
    from_below: bool = False,
) -> list[Line]:
    """Return the lines of one row. Its cells start on its first line, or `from_below` end on its last."""
    cells = [list(_cell_lines(console, cell, width)) for cell, width in zip(row, widths, strict=True)]
    if from_below:
        height = max(map(len, cells))
        cells = [[[]] * (height - len(cell)) + cell for cell in cells]
    lines = []
    for parts in zip_longest(*cells, fillvalue=Line()):
        line: Line = []
        for column, width, part in zip(columns, widths, parts, strict=True):
            spare = width - Segment.get_line_length(part)
            if column.is_numeric:
                line += [Segment(" " * spare), *part, Segment(" " * GAP)]
            else:
                line += [*part, Segment(" " * (spare + GAP))]
        lines.append(line)
    return lines


def _cell_lines(console: Console, cell: Text, width: int) -> Iterator[Line]:
    """Yield a cell's lines. Plain text that fits does not go through rich."""
    words = cell.plain
    if not (cell.style or cell.spans or "\n" in words) and cell_len(words) <= width:
        yield [Segment(words)]
        return
    for line in cell.wrap(console, width, overflow="fold"):
        line.rstrip()
        yield list(Segment.apply_style(line.render(console), console.get_style(line.style)))
