"""What each column of a user's table holds, and when two spellings are one label."""

import re
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace

from coflab.chem.catalogue.structures import as_smiles
from coflab.chem.molecules import read_smiles
from coflab.db.rows import Monomer
from coflab.domain.spelling import is_blank, keyword, plain, quoted
from coflab.domain.units import looks_like_unit
from coflab.errors import LabError
from coflab.pool.candidates import RESERVED
from coflab.pool.plan import Plan
from coflab.sheets.pool import Columns, heads, means_nothing, no_headings

MOST_LABELS = 1000  # Of one category. The model compares every two of them.
LONGEST_LABEL = 200
BLANK = "(blank)"
_SYMBOLS = (
    "[HBCNOFPSKVYIWU]|A[lrsgu]|B[eria]|C[alroudse]|Dy|E[ur]|Fe|G[aed]|H[eofg]|I[nr]|Kr|L[iau]|M[gno]|N[eaibd]"
    "|Os|P[drtb]|R[buhe]|S[icerbnm]|T[ieblmah]|Xe|Yb|Z[nr]"
)
_FORMULA = re.compile(rf"(?:{_SYMBOLS}|[\d() ])+")


def label_key(text: str) -> str:
    """Without case and spaces. A whole number is the same with the zeros that a spreadsheet adds."""
    if re.fullmatch(r"none|-*", keyword(text)):
        return BLANK
    return re.sub(r"^(-?\d+)[.,]0+$", r"\1", keyword(text).replace(" ", ""))


class Labels:
    """Those of one category. They are stored like a column's molecules, with a name and no SMILES."""

    def __init__(self, category: str, stored: Iterable[Monomer] = ()) -> None:
        self.category, self.stored = category, list[Monomer]()
        self._by_key: dict[str, list[Monomer]] = defaultdict(list)
        for one in stored:
            self._keep(one)

    @property
    def names(self) -> list[str]:
        return [one.name for one in self.stored]

    def find(self, text: str) -> int | None:
        """The label's position. Case counts only between formulas, since Co is not CO."""
        alike, letters = self._by_key.get(label_key(text), []), plain(text).replace(" ", "")
        same = [one for one in alike if plain(one.name).replace(" ", "") == letters]
        if not same and re.search(r"[^\W\d]", letters) and _FORMULA.fullmatch(letters):
            alike = [one for one in alike if not _FORMULA.fullmatch(plain(one.name))]
        found = same or alike
        return found[0].position if len(found) == 1 else None

    def add(self, text: str) -> int:
        if (position := self.find(text)) is None:
            position = len(self.stored)
            self._keep(Monomer(self.category, position, "", "", " ".join(text.split()), kind="label"))
        return position

    def _keep(self, label: Monomer) -> None:
        self.stored.append(label)
        self._by_key[label_key(label.name)].append(label)


Cells = Mapping[str, Sequence[str]]
SAMPLED = 40  # Distinct cells that say what a column holds.
MOSTLY = 0.8  # Of them, so that a mistyped SMILES is refused and does not make its column words.
SHORT = 3  # "Co", "CO" and "II" would pass for SMILES, so some must be longer.
FEW_ROWS = 20  # From here on, words that hardly ever repeat are remarks.
MOST_WORDS = 5  # In the average label.
SMILES, NUMBERS, WORDS = "SMILES", "numbers", "words"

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
    def __init__(self, plan: Plan, named: Columns, cells: Cells) -> None:
        self._plan, self._named, self._cells = plan, named, cells
        self._kinds = {name: _kind(some) for name, some in cells.items() if name not in named.named}
        self._spare = [name for name, kind in self._kinds.items() if kind]
        self._smiles, self._words, self._numbers = [*named.smiles], list[str](), list[str]()
        self._left: dict[str, list[str]] = defaultdict(list)
        self._notes: list[str] = []

    def settled(self) -> Columns:
        named, goal = self._named, "target" if self._named.results else "objective"
        self._leave(
            "range", [one for one in self._spare if any(heads(one, r.name) for r in self._plan.ranges)]
        )
        self._leave("place", [name for name in self._spare if self._is_place(name)])
        known = self._known()
        self._leave("result", [one for one in self._spare if is_result(one)])
        self._leave("reserved", [one for one in self._spare if one in RESERVED and not _is_passive(one)])
        if not (named.smiles or named.numeric):
            self._smiles += self._taken(self._molecules(), "Molecules")
        elif self._smiles and self._has_twins():
            # Beside "ligand_smiles", a "base_inchi" is an input too, if only it tells rows apart.
            inchis = [name for name in self._of(SMILES) if "inchi" in name.casefold()]
            own = [self._cells[name] for name in self._smiles]
            apart = [
                name for name in inchis if not any(_go_together(self._cells[name], cells) for cells in own)
            ]
            self._smiles += self._taken(apart, "Molecules")
        self._leave(SMILES, self._of(SMILES))
        names = name_columns(self._smiles, {one: self._cells[one] for one in self._of(WORDS)}, self._cells)
        self._taken([*names.values()], "Names of the molecules")
        self._leave("remark", [one for one in self._of(WORDS) if self._is_remark(one)])
        self._words += self._taken([one for one in self._of(WORDS) if self._is_category(one)])
        if is_free := not named.numeric and (self._plan.is_detailed or not named.smiles):
            settings = [one for one in self._of(NUMBERS) if _SETTING.search(_words(one))]
            self._numbers += self._taken(settings, "Numeric settings")
        for one in self._of(WORDS):
            is_name = _IDENTITY.search(_words(one))
            if self._has_twins() and not (is_name and self._inputs) and self._labels(one) <= MOST_LABELS:
                self._words += self._taken([one])
        self._leave("remark", self._of(WORDS))
        doubtful = [one for one in self._of(NUMBERS) if not _IDENTITY.search(_words(one))]
        if is_free and doubtful and self._has_twins() and (self._inputs or not self._plan.ranges):
            raise LabError(
                f"It cannot be told whether {', '.join(map(quoted, doubtful))} holds settings or results.",
                f"Name every numeric setting with $numeric, and each result with ${goal}.",
            )
        self._leave(NUMBERS, self._of(NUMBERS))
        left = (_LEFT_OUT[why].format(", ".join(some), goal=goal) for why, some in self._left.items() if some)
        return replace(
            named,
            smiles=self._smiles,
            numeric=[*named.numeric, *self._numbers],
            categorical=[*named.categorical, *self._words],
            known=[*named.known, *known],
            optional=self._words,
            names=names,
            notes=[*self._notes, *left],
        )

    @property
    def results(self) -> list[str]:
        """The numbers that were left out for looking like results."""
        return [one for one in self._left["result"] if self._kinds[one] == NUMBERS]

    def _known(self) -> list[str]:
        """The columns of objectives other than the first, unless the table is a finished one."""
        goals = [one.name for one in self._plan.objectives]
        own = [one for one in self._spare if any(heads(one, goal) for goal in goals)]
        like_first = [one for one in self._spare if goals and f" {_words(goals[0])} " in f" {_words(one)} "]
        first = [one for one in like_first if one not in own or heads(one, goals[0])]
        self._taken([*own, *first])
        if first or self._named.results:
            hidden = ", ".join(dict.fromkeys([*first, *own]))
            self._notes += [
                f"The table holds results already: {hidden}. They were not read, and none counts as known "
                "beforehand unless named with --known. `lab import` enters them."
            ] * bool(first and not self._named.results)
            return []
        is_full = [
            one for one in own if self._kinds[one] == NUMBERS and not any(map(is_blank, self._cells[one]))
        ]
        self._left["unfilled"] += [one for one in own if one not in is_full]
        return is_full

    @property
    def _inputs(self) -> list[str]:
        return [*self._smiles, *self._named.categorical, *self._named.numeric, *self._words, *self._numbers]

    def _has_twins(self) -> bool:
        rows = [*zip(*(self._cells[name] for name in self._inputs), strict=True)]
        return not self._inputs or len(set(rows)) < len(rows)

    def _labels(self, name: str) -> int:
        return len({label_key(cell) for cell in set(self._cells[name])})

    def _molecules(self) -> list[str]:
        """The columns of structures, without an InChI that only restates a column of SMILES."""
        columns = self._of(SMILES)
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
            return self._labels(name) < rows or not _IDENTITY.search(_words(name))
        return self._labels(name) <= min(rows // 2, MOST_LABELS)

    def _is_remark(self, name: str) -> bool:
        texts = set(self._cells[name])
        is_prose = sum(len(text.split()) for text in texts) > MOST_WORDS * len(texts)
        return _is_passive(name) or is_prose or max(map(len, texts)) > LONGEST_LABEL

    def _of(self, kind: str) -> list[str]:
        return [name for name in self._spare if self._kinds[name] == kind]

    def _taken(self, names: list[str], what: str = "") -> list[str]:
        self._spare = [name for name in self._spare if name not in names]
        self._notes += [f"{what}: {', '.join(names)}."] * bool(what and names)
        return names

    def _leave(self, why: str, names: list[str]) -> None:
        self._left[why] += self._taken(names)


def is_result(heading: str) -> bool:
    return bool(_RESULT.search(_words(heading)))


def name_columns(roles: Sequence[str], spare: Cells, cells: Cells) -> dict[str, str]:
    """For each column of SMILES, the one among `spare` that names it, as "ligand" does "ligand_smiles"."""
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
    """Whether each of two columns tells what the other holds."""
    return len(set(cells)) == len(set(others)) == len(set(zip(cells, others, strict=True)))


def _words(heading: str) -> str:
    spaced = re.sub(r"(?<=[a-z]{2})(?=[A-Z])", " ", heading)
    return " ".join(re.findall(r"[^\W_]+|%", keyword(spaced)))


def stem_of(heading: str) -> str:
    """What a column is about: "ligand", for "ligand_smiles" or "name of ligand"."""
    return " ".join(_NAMING.sub("", _words(heading)).split())


def _is_passive(heading: str) -> bool:
    return bool(_REMARK.search(_words(heading)))


def _kind(cells: Sequence[str]) -> str:
    """Blank for a column that holds nothing."""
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
    return SMILES if is_mostly and max(map(len, structures)) > SHORT else WORDS


def _is_smiles(text: str) -> bool:
    try:
        read_smiles(as_smiles(text))
    except LabError:
        return False
    return True
