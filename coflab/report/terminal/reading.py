"""How a file was read, in a few lines."""

from coflab.report.terminal import printing as out
from coflab.sheets.table.reading import Answers, ColumnReading, Reading
from coflab.wording import counted

LISTED = 12  # Rows left out, on each worksheet. --json has them all.
SEPARATORS = {",": "commas", ";": "semicolons", "\t": "tabs", "|": "bars", " ": "spaces"}


def show(reading: Reading) -> None:
    sheets = [sheet for sheet in reading.worksheets if not sheet.skipped]
    columns = [column for sheet in sheets for column in sheet.columns if column.meaning]
    marks = dict.fromkeys("comma" if c.decimal == "," else "point" for c in columns if c.decimal)
    file = [reading.encoding or reading.format]
    if reading.separator:
        file.append(f"separated by {SEPARATORS.get(reading.separator, reading.separator)}")
    file += [f"decimal {' and '.join(marks)}"] * bool(marks)
    lines = [("read as", ", ".join(file))]
    for sheet in reading.worksheets:
        if sheet.name:
            about = f"not read, as {sheet.skipped}" if sheet.skipped else counted(sheet.rows, "row")
            lines.append(("worksheet", f"{sheet.name}: {about}"))
    lines.append(("columns", "; ".join(dict.fromkeys(map(_column, columns)))))
    if reading.remembered:
        lines.append(("remembered", f"{_options(reading.answers)} (--forget drops this)"))
    out.facts(lines)
    for sheet in sheets:
        where = f' of "{sheet.name}"' * (len(sheets) > 1)
        out.notes(
            f"Left out line {row.line}{where} ({row.text}): {row.reason}." for row in sheet.left_out[:LISTED]
        )
        if (more := len(sheet.left_out) - LISTED) > 0:
            out.notes([f"Left out {more:,} more, which --json lists."])


def _column(column: ColumnReading) -> str:
    heading, meaning = column.heading or f"column {column.number}", column.meaning or ""
    said = meaning if heading.casefold() == meaning.casefold() else f"{heading} → {meaning}"
    if not column.unit or column.unit_from == "the heading":
        return said
    origin = "assumed" if column.unit_from == "assumed" else f"from {column.unit_from}"
    return f"{said} in {column.unit} ({origin})"


def _options(answers: Answers) -> str:
    options = [f'--sheet "{title}"' for title in answers.sheets]
    options += [f'--map "{heading}={name}"' for heading, name in answers.columns.items()]
    options += [f'--answer "{words}={meaning}"' for words, meaning in answers.words.items()]
    parts = {"unit": answers.unit, "decimal": answers.decimal, "encoding": answers.encoding}
    return " ".join(options + [f"--{part} {answer}" for part, answer in parts.items() if answer])
