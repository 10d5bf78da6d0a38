"""Results in words that the terminal, the report and the pages share."""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING, NamedTuple

from coflab.chem.chemical_rules import CRYSTALLISE, WORK
from coflab.loop.outputs.common import Assessment, Objection
from coflab.wording import rounded

if TYPE_CHECKING:
    from coflab.loop.outputs.model_outputs import Contribution, Explanation, Feature, Importance, Overall

RULES_ORIGIN = (
    "The rules, and which monomers are sold, are model-labelled: written by a language model, and not "
    "checked by a chemist. Your results and your stock list override them."
)
LIKELY, POSSIBLE = 0.6, 0.3  # The chances are rules of thumb, so they are shown as words.
# Shares of the largest contribution that earn a row: for a named feature, and for the rest of a molecule.
SLIGHT, WEIGHTY = 0.02, 0.5


class Answer(NamedTuple):
    """One of the three questions about a COF, with its verdict and the rules that object."""

    question: str
    verdict: str
    objections: list[Objection]


def answers(assessment: Assessment) -> list[Answer]:
    """Return whether the monomers can be had, whether the COF will crystallise, and whether it can work."""
    supply = "; ".join(f"{name}: {route}" for name, route in assessment.supply.items())
    found = [Answer("monomers", supply or "not known for a drawn COF", [])]
    for title, question, chance in (
        ("crystallises", CRYSTALLISE, assessment.crystallises),
        ("can work", WORK, assessment.works),
    ):
        objections = [objection for objection in assessment.objections if objection.question == question]
        found.append(Answer(title, _verdict(question, chance, objections), objections))
    return found


def in_one_line(assessment: Assessment) -> str:
    """Return the three answers without their reasons, for a row of a batch."""
    routes = " and ".join(dict.fromkeys(assessment.supply.values())) or "not known"
    others = (f"{answer.question}: {answer.verdict}" for answer in answers(assessment)[1:])
    return "; ".join([f"monomers: {routes}", *others])


def _verdict(question: str, chance: float, objections: list[Objection]) -> str:
    if any(objection.rules_out for objection in objections):
        return "ruled out"
    if question == WORK and not objections:
        return "no objection"  # No rule can promise that a COF will work.
    if chance >= LIKELY:
        return "likely"
    if chance >= POSSIBLE:
        return "uncertain"
    return "unlikely"


def leading(overall: Overall, most: int) -> list[Importance]:
    """Return up to `most` of the named features that matter, and then those for the remainder."""
    named = [item for item in overall.features if not item.feature.is_rest]
    first = [
        item for item in named if item.importance >= SLIGHT * named[0].importance or _supported(item.feature)
    ]
    return first[:most] + [item for item in overall.features if item.feature.is_rest]


def itemised(why: Explanation, most: int) -> list[Contribution]:
    """Return the rows to show for one candidate, which add up to its prediction less the baseline.

    They are up to `most` named contributions, the remainder of any molecule that matters beyond them, and one
    row for all else.
    """
    largest = max(abs(part.contribution) for part in why.features)
    *parts, last = why.features
    first = [part for part in parts if _earns_a_row(part) and abs(part.contribution) > SLIGHT * largest][
        :most
    ]
    first += [part for part in parts if part.feature.is_rest and abs(part.contribution) > WEIGHTY * largest]
    rest = why.predicted - why.baseline - sum(part.contribution for part in first)
    return [*first, replace(last, value=None, contribution=rest, usual=None)]


def stated(part: Contribution) -> str:
    """Return the feature in words, with how much of it the candidate has."""
    if part.value is None:
        return str(part.feature)
    if part.feature.is_structural:
        return f"{part.feature}: {amount(part)}"
    if part.feature.kind == "condition" and not part.value:
        return f"{part.feature}: none"
    return f"{part.feature} = {rounded(part.value)}"


def amount(part: Contribution) -> str:
    """Return how much of a group or a linkage the candidate has.

    Having fewer than usual counts as a lack, so the usual count is given too.
    """
    if not part.value:
        return "absent"
    if not part.feature.smarts:
        return "present"
    if part.usual and part.usual >= 1:
        return f"×{part.value:g}, usually {part.usual:.1f}"
    return f"×{part.value:g}"


def evidence(feature: Feature) -> str:
    """Say how well the measured values support a feature, or return "" for a remainder."""
    if feature.is_rest:
        return ""
    return f"evidence: {feature.support.evidence}"


def evidence_and_holders(feature: Feature) -> str:
    """Return the `evidence`, and for a group or a linkage how many measured materials have it."""
    if feature.is_structural:
        return f"{evidence(feature)}; in {feature.support.holders} of {feature.support.materials} measured"
    return evidence(feature)


def signed(value: float) -> str:
    """Format a rounded value, with a plus sign if it is positive."""
    if value > 0:
        return f"+{rounded(value)}"
    return rounded(value)


def _earns_a_row(part: Contribution) -> bool:
    """Return whether to list a contribution. A missing group is listed only if it is known to matter."""
    if part.feature.is_structural and not part.value:
        return part.feature.support.evidence in ("clear", "likely")
    return not part.feature.is_rest


def _supported(feature: Feature) -> bool:
    return feature.support.evidence != "none"
