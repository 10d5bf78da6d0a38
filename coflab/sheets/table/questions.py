"""Questions about words in a sheet, each of which is settled by one `--answer`."""

import re
from collections.abc import Sequence

from coflab.errors import Doubt, LabError

NOTE, SKIP = "note", "skip"  # The words change nothing; or their rows are left out.
SAME, NONE = "same", "none"  # What a blank under a filled cell means.
_UNTYPEABLE = re.compile(r'[$"`\\!\x00-\x1f]')
_LONGEST = 80


def subject_of(words: str) -> str:
    """The words as an answer names them: short, and safe to type into a shell."""
    return " ".join(_UNTYPEABLE.sub(" ", words[: 2 * _LONGEST]).split())[:_LONGEST].strip()


def answer_option(words: str, meaning: str) -> str:
    """The option that gives this answer, for a fix."""
    return f'$answer "{subject_of(words)}={meaning}"'


def conditions_or_note(words: str, likely: str = "", example: str = "temperature: 40 °C") -> str:
    """The two answers for words that may give conditions. Only `likely` ones are offered ready to type."""
    offer = answer_option(words, likely)
    if not likely:
        offer = f'{answer_option(words, "…")}, with the conditions in place of the dots, such as "{example}"'
    return f"If it gives conditions, pass {offer}. If not, pass {answer_option(words, NOTE)}."


def question(words: str, cause: str, fix: str, choices: Sequence[str] = ()) -> LabError:
    """A refusal for which a page can offer a field, or a menu if the `choices` are all that there are."""
    return LabError(cause, fix, doubt=Doubt(subject_of(words), tuple(choices), is_of_sheet=True))
