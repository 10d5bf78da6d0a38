"""A COF's three questions in words, for the terminal and the pages alike."""

from typing import NamedTuple

from coflab.chem.chemical_rules import CRYSTALLISE, WORK
from coflab.loop.outputs.setup_outputs import Assessment, Objection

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
