"""The grade that a chemist's words for a PXRD pattern give. Doubtful or conflicting words give none."""

import re
from functools import lru_cache

from coflab.domain.recipes import AMORPHOUS, CRYSTALLINE, NO_SOLID, POOR
from coflab.domain.spelling import keyword

_PATTERN = r"(p?xrd|pattern|peaks?|reflections?|crystallinity|order|diffraction)"
_VERY = r"((very|quite|fairly|rather|really) )?"


def _praise(adjectives: str) -> str:
    """Words that say nothing of a pattern when they stand by anything else: "good yield", "low angle"."""
    said = rf"{_VERY}({adjectives})"
    return rf"{said} {_PATTERN}|{_PATTERN}( is| was|:)? {said}(?! ?-?\w)|(?<![^,;])(?<!\w) ?{said}(?=[,;]|$)"


# Each takes its words away from those after it, so "poorly crystalline" is not also "crystalline".
_GRADED = (
    (NO_SOLID, r"no (solid|product|precipitate|powder)|clear solution"),
    (POOR, r"not (very|well|highly|fully) crystalline|not (very )?sharp|(mostly|largely|partly) amorphous"),
    (AMORPHOUS, r"(not|non)[- ]?crystalline|(did not|didn't|failed to) crystalli[sz]e"),
    (AMORPHOUS, r"amorph(ous)?|featureless"),
    (AMORPHOUS, rf"no ((p?xrd|sharp|bragg|clear|long[- ]range) )?{_PATTERN}(?! (at|of|from|for))"),
    (AMORPHOUS, rf"{_VERY}(broad )?(halo|hump)"),
    (POOR, r"((poor|weak|partial)(ly)?|barely|slightly|partly|moderately|semi|low|less)[- ]?crystalline"),
    (POOR, _praise("poor|low|moderate|medium|some|partial") + r"|broad(ened)?|weak"),
    (CRYSTALLINE, _praise("good|high|excellent|strong|intense") + r"|crystalline|sharp|well[- ]resolved"),
    (CRYSTALLINE, r"single[- ]crystals?|match(es|ed)? (the )?simulat\w+"),
)  # fmt: skip
# Peaks of something else, a doubt, or a denial that the patterns above did not take.
_UNSURE = (
    r"\?|n't|\b(not|non|no longer|never|nor|maybe|perhaps|possibly|probably|expect\w*|should|if|lost|loss"
    r"|after|wrong|unknown|monomers?|starting|salt|impurit\w+|pending)\b"
)


@lru_cache(maxsize=1024)
def grade_of(words: str) -> int | None:
    """An index into `GRADES`."""
    left, found = keyword(words).replace("_", " "), set()
    for grade, pattern in _GRADED:
        left, count = re.subn(rf"(?<!\w)(?:{pattern})(?!\w)", "@", left)
        found |= {grade} if count else set()
    is_sure = len(found) == 1 and not re.search(rf"{_UNSURE}|\bno @", left)
    return found.pop() if is_sure else None
