"""Working out what each column of a user's table holds, and which columns are the model's inputs."""

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace

from coflab.chem.molecules import as_smiles, read_smiles
from coflab.domain.spelling import is_blank, keyword, plain, quoted
from coflab.domain.units import looks_like_unit
from coflab.errors import LabError
from coflab.pool.candidates import RESERVED
from coflab.pool.declaration import Plan
from coflab.pool.table.candidate_table import LONGEST_LABEL, MOST_LABELS, label_key
from coflab.sheets.pool_file import Columns, heads, means_nothing, no_headings

Cells = Mapping[str, Sequence[str]]  # Each column's cells as text, by its heading.
SAMPLED = 40  # Distinct cells that say what a column holds.
MOSTLY = 0.8  # Of them, so that a mistyped SMILES is refused and does not make its column words.
SHORT = 3  # "Co", "CO" and "II" would pass for SMILES, so some must be longer.
FEW_ROWS = 20  # From here on, words that hardly ever repeat are remarks.
MOST_WORDS = 5  # In the average label.
SMILES = "SMILES"
NUMBERS = "numbers"
WORDS = "words"

# Patterns for a heading's words.
_RESULT = re.compile(
    r"\b(yield|conv|conversion|selectivity|ee|er|dr|to[nf]|score|results?|(?<!ph )value|outcome|response"
    r"|target|output|objective|activity|efficiency|purity|her|aqy|measured|observed|observations?|predicted|isolated"
    r"|evolved|produced|product|status|hit|success|active|grade|error|sd|crystallinity|appearance"
    r"|(?<!flow )(?<!feed )(?<!stir )(?<!stirring )(?<!heating )rate|[mun]?mol( g)?( per)? h)\b|^(y|h2)\b"
)
_SETTING = re.compile(
    r"\b(temp|temperature|(?<!retention )time|duration|eq|equivs?|equivalents?|conc|concentration|molarity"
    r"|loading|pressure|ph|volume|amount|dose|flow|stirring|rpm|power)\b|^t\b| (ml|ul|mg|bar|mol %|wt %)$"
)
_REMARK = re.compile(
    r"\b(notes?|comments?|remarks?|description|doi|references?|ref|url|date|cas|inchi|inchikey|smiles)\b"
)
_IDENTITY = re.compile(r"\b(id|names?|labels?|code|no|number|entry|run|exp|experiment|well|vial|sample)$")
# Where and by whom something is run, which labels an experiment and does not describe it.
_PLACE = re.compile(
    r"(source |dest |destination )?(plate|well|vial|tube|rack|tray|slot"
    r"|barcode|snapshot|operator|chemist|user)"
    r"( (id|no|number|name|label|code|barcode|position|row|col|column|page))?"
    r"|(rxn|reaction|exp|experiment|run|batch|sample|entry) (id|no|number|code|label)"
)
_MAYBE_PLACE = re.compile(r"pos|position|location|loc|row|col|column|reactor|cell")
_COORDINATE = re.compile(r"(?i)(p(late)?[ _-]?\d+[ _:-]*)?[a-p]?[ -]?\d{0,2}")
_NAMING = re.compile(
    r"\b(smiles|inchi|names?|abbreviation|abbr|label|canonical|isomeric|compound|molecule|of)\b"
)
_NUMBER = re.compile(r"[<>~≈+$€£-]? ?[.,]?\d[\d.,' ]*(?:[eE][-+]?\d+)?(?: ?±.*)? ?(.*)")
_LEFT_OUT = {
    "result": "Taken for results, and so not inputs: {}. --{goal} makes one a goal.",
    "range": "Not read, as a range takes its place: {}.",
    "reserved": "Not inputs, as coflab uses these names itself: {}. Rename one to use it.",
    "place": "Taken for labels of the runs, and so not inputs: {}. --categorical makes one an input.",
    "remark": "Taken for names or remarks, and so not inputs: {}. --categorical makes one an input.",
    SMILES: "SMILES that are not inputs: {}. --smiles makes one an input.",
    NUMBERS: "Numbers that are not inputs: {}. --numeric makes one an input, and --known a known cost.",
    "unfilled": "Not known beforehand, as it lacks a number on some row: {}. It is to be measured.",
}


class Survey:
    """Sorts the columns that the user did not name into inputs and the rest, with a note on each choice.

    Every such column starts as spare. Each step takes some of the spare ones, so the order of steps matters.
    """

    def __init__(self, plan: Plan, named: Columns, cells: Cells) -> None:
        self._plan = plan
        self._named = named
        self._cells = cells
        self._kinds = {name: _kind(column) for name, column in cells.items() if name not in named.named}
        self._spare = [name for name, kind in self._kinds.items() if kind]
        self._smiles = list(named.smiles)
        self._categories: list[str] = []
        self._numbers: list[str] = []
        self._left_out: dict[str, list[str]] = defaultdict(list)  # By the keys of `_LEFT_OUT`.
        self._notes: list[str] = []

    def settled(self) -> Columns:
        """Return the named columns together with those that were detected. Call this once."""
        named = self._named
        goal_option = "target" if named.results else "objective"
        may_take_numbers = not named.numeric and (self._plan.is_detailed or not named.smiles)

        spans = self._plan.ranges
        self._leave("range", [name for name in self._spare if any(heads(name, span.name) for span in spans)])
        self._leave("place", [name for name in self._spare if self._is_place(name)])
        known = self._take_known()
        self._leave("result", [name for name in self._spare if is_result(name)])
        self._leave(
            "reserved", [name for name in self._spare if name in RESERVED and not _heads_remarks(name)]
        )

        self._take_molecules()
        words = {name: self._cells[name] for name in self._spare_of_kind(WORDS)}
        names = name_columns(self._smiles, words, self._cells)
        self._take(list(names.values()), "Names of the molecules")
        self._leave("remark", [name for name in self._spare_of_kind(WORDS) if self._is_remark(name)])
        categories = [name for name in self._spare_of_kind(WORDS) if self._is_category(name)]
        self._categories += self._take(categories)
        if may_take_numbers:
            settings = [name for name in self._spare_of_kind(NUMBERS) if _SETTING.search(_words(name))]
            self._numbers += self._take(settings, "Numeric settings")
        self._take_words_that_tell_twins_apart()
        self._leave("remark", self._spare_of_kind(WORDS))
        if may_take_numbers:
            self._refuse_unclear_numbers(goal_option)
        self._leave(NUMBERS, self._spare_of_kind(NUMBERS))

        left_out = [
            _LEFT_OUT[why].format(", ".join(headings), goal=goal_option)
            for why, headings in self._left_out.items()
            if headings
        ]
        return replace(
            named,
            smiles=self._smiles,
            numeric=[*named.numeric, *self._numbers],
            categorical=[*named.categorical, *self._categories],
            known=[*named.known, *known],
            optional=self._categories,
            names=names,
            notes=[*self._notes, *left_out],
        )

    @property
    def results(self) -> list[str]:
        """The columns of numbers that were left out because they look like results."""
        return [name for name in self._left_out["result"] if self._kinds[name] == NUMBERS]

    def _take_known(self) -> list[str]:
        """Take the objectives' columns, and return those that are known beforehand.

        A table that also holds the first objective lists finished experiments, so it has no such column.
        """
        goals = [objective.name for objective in self._plan.objectives]
        of_goals = [name for name in self._spare if any(heads(name, goal) for goal in goals)]
        like_first = [
            name for name in self._spare if goals and f" {_words(goals[0])} " in f" {_words(name)} "
        ]
        of_first = [name for name in like_first if name not in of_goals or heads(name, goals[0])]
        self._take([*of_goals, *of_first])
        if self._named.results:
            return []
        if of_first:
            unread = ", ".join(dict.fromkeys([*of_first, *of_goals]))
            self._notes.append(
                f"The table holds results already: {unread}. They were not read, so enter them with "
                "`lab import`. To count one as known beforehand, name it with --known."
            )
            return []
        filled = [
            name
            for name in of_goals
            if self._kinds[name] == NUMBERS and not any(map(is_blank, self._cells[name]))
        ]
        self._left_out["unfilled"] += [name for name in of_goals if name not in filled]
        return filled

    def _take_molecules(self) -> None:
        if not (self._named.smiles or self._named.numeric):
            self._smiles += self._take(self._molecules(), "Molecules")
        elif self._smiles and self._has_twins():
            # Beside "ligand_smiles", a "base_inchi" is an input too, if only it tells rows apart.
            inchis = [name for name in self._spare_of_kind(SMILES) if "inchi" in name.casefold()]
            taken = [self._cells[name] for name in self._smiles]
            independent = [
                name for name in inchis if not any(_go_together(self._cells[name], cells) for cells in taken)
            ]
            self._smiles += self._take(independent, "Molecules")
        self._leave(SMILES, self._spare_of_kind(SMILES))

    def _take_words_that_tell_twins_apart(self) -> None:
        for name in self._spare_of_kind(WORDS):
            only_names_rows = _IDENTITY.search(_words(name)) and self._inputs
            if self._has_twins() and not only_names_rows and self._label_count(name) <= MOST_LABELS:
                self._categories += self._take([name])

    def _refuse_unclear_numbers(self, goal_option: str) -> None:
        """Refuse to guess if rows still have the same inputs, and some numbers might tell them apart."""
        unclear = [name for name in self._spare_of_kind(NUMBERS) if not _IDENTITY.search(_words(name))]
        if unclear and self._has_twins() and (self._inputs or not self._plan.ranges):
            raise LabError(
                f"It cannot be told whether {', '.join(map(quoted, unclear))} holds settings or results.",
                f"Name every numeric setting with $numeric, and each result with ${goal_option}.",
            )

    @property
    def _inputs(self) -> list[str]:
        named = self._named
        return [*self._smiles, *named.categorical, *named.numeric, *self._categories, *self._numbers]

    def _has_twins(self) -> bool:
        """Return whether the inputs so far fail to tell every two rows apart."""
        rows = list(zip(*(self._cells[name] for name in self._inputs), strict=True))
        return not self._inputs or len(set(rows)) < len(rows)

    def _label_count(self, name: str) -> int:
        return len({label_key(cell) for cell in set(self._cells[name])})

    def _molecules(self) -> list[str]:
        """Return the columns of structures, without an InChI that only restates a column of SMILES."""
        columns = self._spare_of_kind(SMILES)
        for name in columns:
            if len(name) > 2 and _is_smiles(name):
                raise no_headings("The table", list(self._cells))
        drawn = [name for name in columns if not any(cell.startswith("InChI=") for cell in self._cells[name])]
        return [
            name
            for name in columns
            if name in drawn
            or not any(_go_together(self._cells[name], self._cells[other]) for other in drawn)
        ]

    def _is_place(self, name: str) -> bool:
        if _MAYBE_PLACE.fullmatch(_words(name)):
            return all(map(_COORDINATE.fullmatch, set(self._cells[name])))
        return bool(_PLACE.fullmatch(_words(name)))

    def _is_category(self, name: str) -> bool:
        rows = len(self._cells[name])
        if rows < FEW_ROWS:
            return self._label_count(name) < rows or not _IDENTITY.search(_words(name))
        return self._label_count(name) <= min(rows // 2, MOST_LABELS)

    def _is_remark(self, name: str) -> bool:
        texts = set(self._cells[name])
        is_prose = sum(len(text.split()) for text in texts) > MOST_WORDS * len(texts)
        return _heads_remarks(name) or is_prose or max(map(len, texts)) > LONGEST_LABEL

    def _spare_of_kind(self, kind: str) -> list[str]:
        """Return the spare columns of one kind."""
        return [name for name in self._spare if self._kinds[name] == kind]

    def _take(self, names: list[str], noted_as: str = "") -> list[str]:
        """Remove these columns from the spare ones, and return them."""
        self._spare = [name for name in self._spare if name not in names]
        if noted_as and names:
            self._notes.append(f"{noted_as}: {', '.join(names)}.")
        return names

    def _leave(self, why: str, names: list[str]) -> None:
        self._left_out[why] += self._take(names)


def is_result(heading: str) -> bool:
    """Return whether a heading sounds like something measured, such as a yield or a rate."""
    return bool(_RESULT.search(_words(heading)))


def name_columns(roles: Sequence[str], spare: Cells, cells: Cells) -> dict[str, str]:
    """Return the column among `spare` that names each role's SMILES, as "ligand" does "ligand_smiles"."""
    found: dict[str, str] = {}
    for role in roles:
        for heading, names in spare.items():
            stem = stem_of(heading)
            is_its = stem == stem_of(role) or (len(roles) == 1 and not stem)
            if is_its and heading not in found.values():
                # Two labels for one structure, as with two grades of a catalyst, are a category.
                is_single = len(set(zip(cells[role], names, strict=True))) == len(set(cells[role]))
                if is_single or "name" in _words(heading):
                    found.setdefault(role, heading)
    return found


def _go_together(cells: Sequence[str], others: Sequence[str]) -> bool:
    """Return whether each of two columns determines the other."""
    return len(set(cells)) == len(set(others)) == len(set(zip(cells, others, strict=True)))


def _words(heading: str) -> str:
    spaced = re.sub(r"(?<=[a-z]{2})(?=[A-Z])", " ", heading)
    return " ".join(re.findall(r"[^\W_]+|%", keyword(spaced)))


def stem_of(heading: str) -> str:
    """Return what a column is about, which is "ligand" for "ligand_smiles" or "name of ligand"."""
    return " ".join(_NAMING.sub("", _words(heading)).split())


def _heads_remarks(heading: str) -> bool:
    return bool(_REMARK.search(_words(heading)))


def _kind(cells: Sequence[str]) -> str:
    """Return whether a column holds SMILES, NUMBERS or WORDS, or a blank if it holds nothing."""
    texts = [text for text in dict.fromkeys(cells) if not is_blank(text)]
    texts = [text for text in texts if not means_nothing(text)] or texts
    texts = texts[:: max(len(texts) // SAMPLED, 1)]
    if not texts:
        return ""
    units = [found[1] for text in texts if (found := _NUMBER.fullmatch(plain(text)))]
    has_one_unit = len(units) == len(texts) and len(set(units)) == 1 and looks_like_unit(units[0])
    if has_one_unit or 2 * units.count("") > len(texts):
        return NUMBERS
    structures = [*filter(_is_smiles, texts)]
    is_mostly = len(structures) >= MOSTLY * len(texts)
    if is_mostly and max(map(len, structures)) > SHORT:
        return SMILES
    return WORDS


def _is_smiles(text: str) -> bool:
    try:
        read_smiles(as_smiles(text))
    except LabError:
        return False
    return True
