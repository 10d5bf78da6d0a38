"""Results in words that the terminal, the report and the pages share."""

from typing import NamedTuple

from coflab.chem.chemical_rules import CRYSTALLISE, WORK
from coflab.loop.outputs.model_outputs import Contribution, Explanation, Feature, Importance, Overall
from coflab.loop.outputs.setup_outputs import Assessment, Objection
from coflab.wording import rounded

RULES_ORIGIN = (
    "The rules, and which monomers are sold, are model-labelled: written by a language model, and not "
    "checked by a chemist. Your results and your stock list override them."
)
LIKELY, POSSIBLE = 0.6, 0.3  # The chances are rules of thumb, so they are shown as words.


class Answer(NamedTuple):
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
    return "uncertain" if chance >= POSSIBLE else "unlikely"


# Shares of the largest contribution that earn a row: for a named feature, and for the rest of a molecule.
SLIGHT, WEIGHTY = 0.02, 0.5


def leading(overall: Overall, most: int) -> list[Importance]:
    """The first named features, and then what they leave."""
    named = [one for one in overall.features if not one.feature.is_rest]
    first = [
        one for one in named if one.importance >= SLIGHT * named[0].importance or _supported(one.feature)
    ]
    return first[:most] + [one for one in overall.features if one.feature.is_rest]


def itemised(why: Explanation, most: int) -> list[Contribution]:
    """The largest named contributions, any molecule that matters beyond them, and one row for the others."""
    largest, (*parts, last) = max(abs(one.contribution) for one in why.features), why.features
    first = [one for one in parts if _telling(one) and abs(one.contribution) > SLIGHT * largest][:most]
    first += [one for one in parts if one.feature.is_rest and abs(one.contribution) > WEIGHTY * largest]
    rest = why.predicted - why.baseline - sum(one.contribution for one in first)
    return [*first, Contribution(last.feature, None, rest)]


def stated(one: Contribution) -> str:
    """The feature, with how much of it the candidate has."""
    if one.value is None:
        return str(one.feature)
    if one.feature.is_structural:
        return f"{one.feature}: {amount(one)}"
    if one.feature.kind == "condition" and not one.value:
        return f"{one.feature}: none"
    return f"{one.feature} = {rounded(one.value)}"


def amount(one: Contribution) -> str:
    """Of a group or a linkage. Having fewer than usual counts as a lack, so then the usual count is given."""
    if not one.value or not one.feature.smarts:
        return "present" if one.value else "absent"
    return f"×{one.value:g}" + (f", usually {one.usual:.1f}" if one.usual and one.usual >= 1 else "")


def signed(value: float) -> str:
    return ("+" if value > 0 else "") + rounded(value)


def _telling(one: Contribution) -> bool:
    """A candidate lacks most groups. That is worth a row only where the group is known to matter."""
    lacking = one.feature.is_structural and not one.value
    return one.feature.support.evidence in ("clear", "likely") if lacking else not one.feature.is_rest


def _supported(feature: Feature) -> bool:
    return feature.support.evidence != "none"
