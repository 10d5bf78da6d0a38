"""Whether two rows tell of one run, judged by its date and by who did it."""

import re
from calendar import month_abbr

_MONTHS = {name.casefold(): number for number, name in enumerate(month_abbr) if name}
_TIME_OF_DAY = re.compile(r"[ T]+[0-9]{1,2}:[0-9]{2}.*")


def is_another_run(first: tuple[str, str], second: tuple[str, str]) -> bool:
    """Return whether two (date, person) pairs are of different runs. Only what both state counts."""
    (date, person), (other_date, other_person) = first, second
    if date and other_date and date != other_date and _day(date) != _day(other_date):
        return True
    return bool(person and other_person) and person.casefold().split() != other_person.casefold().split()


def _day(date: str) -> list[int]:
    """Return a date's numbers, sorted, since a spreadsheet saves 2026-01-04 as 04/01/26 or as 1/4/2026."""
    parts = re.findall(r"[0-9]+|[a-z]{3}", _TIME_OF_DAY.sub("", date).casefold())
    numbers = [int(part[-2:]) for part in parts if part.isdigit()]
    months = [_MONTHS[part] for part in parts if part in _MONTHS]
    return sorted(numbers + months)
