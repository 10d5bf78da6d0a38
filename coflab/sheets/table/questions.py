"""How a file was read, the questions that it raised, and the answers that settle them."""

import codecs
import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import islice
from typing import Literal, NamedTuple

from coflab.domain.conditions import Conditions
from coflab.domain.spelling import keyword, quoted
from coflab.domain.units import parse_unit
from coflab.errors import LabError, Line, UnclearName
from coflab.plain_values import Hidden
from coflab.sheets.formats.grid import Row
from coflab.sheets.values.assay_conditions import is_percent

# The answers to a question about some words, besides the conditions that they stand for.
NOTE = "note"  # The words change nothing.
SKIP = "skip"  # Their rows are left out.
SAME = "same"  # A blank under a filled cell means the same as above.
NONE = "none"  # It means the standard conditions.
_UNTYPEABLE = r'[$"`\\!\x00-\x1f]'
_LONGEST = 80

_OF_MANY = {"ignore", "property", "condition", "conditions"}  # What several columns may be mapped to.
SAME_SHEET = 0.5  # A file that holds this share of an earlier one's rows is that sheet.
KNOWN_ROWS = 20  # How many rows are kept to know a sheet again.
SEARCHED_ROWS = 5000  # How many of a file's lines are searched for them.
_MARKS = {".": ".", "point": ".", "dot": ".", "period": ".", ",": ",", "comma": ","}


def subject_of(words: str) -> str:
    """Return the words as an answer names them: short, and safe to type into a shell."""
    return " ".join(re.sub(_UNTYPEABLE, " ", words[: 2 * _LONGEST]).split())[:_LONGEST].strip()


def answer_option(words: str, meaning: str) -> str:
    """Return the input that gives this answer, for a fix."""
    return f'$answer "{subject_of(words)}={meaning}"'


def conditions_or_note(words: str, likely: str = "", example: str = "temperature: 40 °C") -> str:
    """Return the fix that offers the two answers for words that may give conditions.

    Only `likely` conditions are offered ready to type.
    """
    if likely:
        offer = answer_option(words, likely)
    else:
        offer = f'{answer_option(words, "…")}, with the conditions in place of the dots, such as "{example}"'
    return f"If it gives conditions, pass {offer}. If not, pass {answer_option(words, NOTE)}."


def question(words: str, cause: str, fix: str, choices: Sequence[str] = ()) -> LabError:
    """Return a refusal that asks what some words mean.

    A page can offer a field for the answer, or a menu if the `choices` are all that there are.
    """
    return LabError(cause, fix, unclear=UnclearName(subject_of(words), tuple(choices), is_of_sheet=True))


@dataclass(frozen=True)
class Answers:
    """What the user said of a file. Whatever is blank is worked out from the file itself."""

    sheets: list[str] = field(default_factory=list)
    columns: Mapping[str, str] = field(default_factory=dict)  # A heading, and the field that it holds.
    unit: str = ""
    decimal: str = ""
    encoding: str = ""
    # For each answer, what the file itself said when it was given. It holds while the file says the same.
    given_for: dict[str, list[str]] = field(default_factory=dict)
    words: Mapping[str, str] = field(default_factory=dict)  # Words that were asked about, and their meaning.
    # Rows are named by their lines, but remembered by their text, since lines move as a sheet grows.
    skip_rows: Hidden[list[Line]] = field(default_factory=list)
    skipped: list[str] = field(default_factory=list)


class Remembered(NamedTuple):
    """The answers for one sheet, and some of the rows by which it is known, each as its words."""

    sheet: str
    answers: Answers
    rows: Sequence[Sequence[str]]


@dataclass
class ReadingOptions:
    """The answers given now, those remembered from the last time, and those that one reading has applied."""

    now: Answers = field(default_factory=Answers)
    before: Answers = field(default_factory=Answers)
    remembered: Sequence[Remembered] = ()  # Of all sheets, the latest first. `recall` picks among them.
    recalled: str = ""
    applied: dict[str, str] = field(default_factory=dict)
    given_for: dict[str, list[str]] = field(default_factory=dict)
    explained: dict[str, str] = field(default_factory=dict)
    raised: set[UnclearName] = field(default_factory=set)  # The questions that this reading has raised.
    skipped: dict[Line, str] = field(default_factory=dict)  # The text of each row that it has skipped.

    def recall(self, lines: Iterable[str]) -> None:
        """Take up the answers of the sheet whose rows are among these lines, whatever the file is called."""
        present = [set(words_of(line)) for line in islice(lines, SEARCHED_ROWS)]
        for sheet, answers, rows in self.remembered:
            found = sum(any(words.issuperset(row) for words in present) for row in rows)
            if found >= SAME_SHEET * len(rows):
                self.before = answers
                self.recalled = sheet
                return

    def lines_to_skip(self, title: str, rows: Sequence[Row]) -> set[int]:
        """Return the lines among a worksheet's rows that are to be skipped. They are noted as such.

        Those are the lines named now, and rows that still read as they did when they were skipped before.
        """
        named = {
            line.number for line in self.now.skip_rows if keyword(line.worksheet) in ("", keyword(title))
        }
        texts = {line: ", ".join(filter(None, cells)) for line, cells in rows}
        found = named & texts.keys()
        # Of two rows that read the same, only as many are skipped as were before.
        remembered = Counter(self.before.skipped)
        remembered.subtract([*self.skipped.values(), *(texts[line] for line in found)])
        for line, text in texts.items():
            if remembered[text] > 0 and line not in found:
                remembered[text] -= 1
                found.add(line)
        self.skipped |= {Line(line, title): texts[line] for line in sorted(found)}
        return found

    def meaning_of(self, words: str) -> str:
        """Return what the user said that these words mean, or "". The answer is noted as used."""
        if not self._words:
            return ""
        subject, meaning = self._words.get(keyword(subject_of(words)), ("", ""))
        if meaning:
            self.explained[subject] = meaning
        return meaning

    @cached_property
    def _words(self) -> dict[str, tuple[str, str]]:
        given = {**self.before.words, **self.now.words}
        return {keyword(subject_of(subject)): (subject, meaning) for subject, meaning in given.items()}

    @property
    def columns(self) -> dict[str, str]:
        """The mappings of headings given now, and the remembered ones that they do not overrule."""
        headings = set(map(keyword, self.now.columns))
        fields = set(map(keyword, self.now.columns.values()))
        kept = {
            heading: name
            for heading, name in self.before.columns.items()
            if keyword(heading) not in headings and keyword(name) not in fields - _OF_MANY
        }
        return kept | dict(self.now.columns)

    def answer(self, part: Literal["unit", "decimal", "encoding"], file_says: str) -> str:
        """Return the user's unit, decimal mark or encoding, or "". The answer is noted as used.

        A remembered answer holds only while the file says what it said when the answer was given.
        """
        still_holds = file_says in self.before.given_for.get(part, [])
        found: str = getattr(self.now, part)
        if not found and still_holds:
            found = getattr(self.before, part)
        if found:
            self.applied[part] = found
            self.given_for[part] = sorted({*self.given_for.get(part, []), file_says})
        return found


@dataclass(frozen=True)
class ColumnReading:
    """How one column was read, as the user is shown it."""

    number: int  # From 1.
    heading: str
    meaning: str | None  # None if it was not used.
    unit: str = ""
    unit_from: str = ""  # The heading, --unit, a title or comment, or "assumed".
    decimal: str | None = None  # None for text, and where no number shows it.
    could_keep: Hidden[str] = ""  # For numbers that were not used: the flag that makes them a property.


@dataclass(frozen=True)
class LeftOut:
    """A row that was not read, with the reason and the start of its text."""

    line: int
    reason: str
    text: str


@dataclass(frozen=True)
class WorksheetReading:
    """How one worksheet was read. A text file has one, with no name."""

    name: str
    skipped: str = ""  # Why it was not read.
    header_rows: Sequence[int] = ()
    columns: Sequence[ColumnReading] = ()
    rows: int = 0
    left_out: Sequence[LeftOut] = ()


@dataclass(frozen=True)
class Reading:
    """The account of how a file was read. Whatever leaves a row out or picks a unit must say so here."""

    format: str  # "text", "xlsx", "xls", "ods", or "frame" for a DataFrame
    encoding: str | None
    separator: str | None
    worksheets: Sequence[WorksheetReading]
    answers: Answers  # Those that were applied.
    remembered: bool  # Whether any of them came from an earlier time.
    recalled: Hidden[str] = ""  # The sheet that it was recognised as.
    known_by: Hidden[Sequence[Sequence[str]]] = ()  # Rows by which to recognise it again.

    @property
    def ignored(self) -> list[str]:
        """The names of the columns and worksheets that were not used."""
        unused = []
        for sheet in self.worksheets:
            unused += [column for column in sheet.columns if not column.meaning]
        columns = dict.fromkeys(column.heading or f"column {column.number} (no heading)" for column in unused)
        skipped = [f"worksheet {quoted(sheet.name)}" for sheet in self.worksheets if sheet.skipped]
        return [*columns, *skipped]


def words_of(row: str) -> list[str]:
    """Return the words and numbers by which a row is known again, in any encoding and beside new cells."""
    return re.findall(r"[a-z0-9.]+", row.lower())


def parse_answers(
    sheets: Sequence[str] = (),
    columns: Mapping[str, str] | None = None,
    unit: str | None = None,
    decimal: str | None = None,
    encoding: str | None = None,
    answers: Mapping[str, str] | None = None,
    skip_rows: Sequence[int | str] = (),
) -> Answers:
    """Return the answers that typed options give, or refuse one that is not understood."""
    mark = _decimal_mark(decimal)
    if unit and not (parse_unit(unit) or is_percent(unit)):
        raise LabError(f"{quoted(unit)} is not a unit.", "Give one like mmol/h/g, or mM for raw readings.")
    codec = _codec_name(encoding)
    if isinstance(sheets, str):
        sheets = [sheets]
    if isinstance(skip_rows, int | str):
        skip_rows = [skip_rows]
    return Answers(
        sheets=list(sheets),
        columns={str(heading).strip(): str(name).strip() for heading, name in (columns or {}).items()},
        unit=(unit or "").strip(),
        decimal=mark,
        encoding=codec,
        words={
            str(words).strip(): _parse_meaning(str(meaning)) for words, meaning in (answers or {}).items()
        },
        skip_rows=[_parse_line(row) for row in skip_rows],
    )


def _decimal_mark(typed: str | None) -> str:
    """Return "." or "," for a decimal mark as it was typed, or "" if none was."""
    if not typed:
        return ""
    if mark := _MARKS.get(typed.strip().casefold()):
        return mark
    raise LabError(f"{quoted(typed)} is not a decimal mark.", 'Give "." or ",".')


def _codec_name(typed: str | None) -> str:
    """Return Python's name for a text encoding as it was typed, or "" if none was."""
    if not typed:
        return ""
    try:
        "".encode(typed)
    except (LookupError, ValueError):
        fix = "Give one like utf-8, cp1252, cp1250 or gb18030."
        raise LabError(f"There is no encoding {quoted(typed)}.", fix) from None
    return codecs.lookup(typed).name


def _parse_line(typed: int | str) -> Line:
    """Return the line that is typed as 7, or with its worksheet as "Round 2:7"."""
    title, _, number = str(typed).rpartition(":")
    if not re.fullmatch("[0-9]{1,9}", number.strip()):
        fix = 'Give its line, such as 7, or its worksheet and line, such as "Round 2:7".'
        raise LabError(f"{quoted(str(typed))} names no row to skip.", fix)
    return Line(int(number), title.strip())


def _parse_meaning(typed: str) -> str:
    """Return a typed answer about some words as it is kept, or refuse one that is not understood."""
    from coflab.sheets.values.free_text import CYCLE, phrase_or_none

    word = keyword(typed)
    if word in (NOTE, SKIP, SAME, NONE):
        return word
    if re.fullmatch(r"< ?[0-9].*", word):  # A detection limit.
        return typed.strip()
    if not CYCLE.fullmatch(word) and phrase_or_none(typed, trusted=True) in (None, Conditions()):
        fix = f'Give {NOTE}, {SKIP}, {SAME}, {NONE}, or conditions: "10% ethanol", "stirring: 600 rpm".'
        raise LabError(f"The answer {quoted(typed)} is not understood.", fix)
    return typed.strip()
