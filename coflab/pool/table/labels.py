"""The labels of a category, and when two spellings are one label."""

import re
from collections import defaultdict
from collections.abc import Iterable

from coflab.db.rows import Monomer
from coflab.domain.spelling import keyword, plain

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
